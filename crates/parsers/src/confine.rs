//! Takes from the child everything but its input, its output and a bounded amount of memory.

type Outcome = Result<(), Box<dyn std::error::Error>>;

pub(super) fn confine() -> Outcome {
    // Landlock needs a descriptor for its rules, so it comes before the limit on those.
    #[cfg(target_os = "linux")]
    linux::deny_files()?;
    #[cfg(unix)]
    limit_resources()?;
    #[cfg(target_os = "linux")]
    linux::allow_only_computing()?;
    Ok(())
}

#[cfg(unix)]
fn limit_resources() -> Outcome {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    use batas_documents::limits::{CHILD_MEMORY_BYTES, CHILD_TIME};

    let lower = |resource, wanted: u64| {
        let limit = Some(wanted.min(getrlimit(resource).current.unwrap_or(u64::MAX)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })
    };
    for resource in [Resource::Core, Resource::Fsize, Resource::Nofile, Resource::Nproc] {
        lower(resource, 0)?;
    }
    // The server ends a slow child sooner; this is for one whose server has died.
    lower(Resource::Cpu, CHILD_TIME.as_secs() + 1)?;
    let memory = lower(Resource::As, CHILD_MEMORY_BYTES as u64);
    // macOS refuses a limit below what is already reserved, which is far more than this.
    if cfg!(target_os = "linux") {
        memory?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::BTreeMap;

    use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, Scope};
    use rustix::process::{DumpableBehavior, set_dumpable_behavior};
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    };

    use super::Outcome;

    /// Memory, hash seeds, the clock, and ways to end.
    const HARMLESS: [libc::c_long; 15] = [
        libc::SYS_brk,
        libc::SYS_mremap,
        libc::SYS_munmap,
        libc::SYS_madvise,
        libc::SYS_futex,
        libc::SYS_getrandom,
        libc::SYS_clock_gettime,
        libc::SYS_getpid,
        libc::SYS_gettid,
        libc::SYS_rt_sigaction,
        libc::SYS_rt_sigprocmask,
        libc::SYS_rt_sigreturn,
        libc::SYS_sigaltstack,
        libc::SYS_exit,
        libc::SYS_exit_group,
    ];

    /// A second wall where the kernel has it; the system call filter alone already opens nothing.
    pub(super) fn deny_files() -> Outcome {
        // A core dump that is piped to a collector ignores the size limit, and holds the document.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))?
            .handle_access(AccessNet::from_all(ABI::V6))?
            .scope(Scope::from_all(ABI::V6))?
            .create()?
            .restrict_self()?;
        Ok(())
    }

    pub(super) fn allow_only_computing() -> Outcome {
        let when = |argument, comparison, value: i32| {
            SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)?])
        };
        let descriptor = |number| when(0, SeccompCmpOp::Eq, number);
        let anonymous = when(3, SeccompCmpOp::MaskedEq(libc::MAP_ANONYMOUS as u64), libc::MAP_ANONYMOUS)?;
        let mut allowed = BTreeMap::from(HARMLESS.map(|call| (call, Vec::new())));
        // By number, so that the input cannot be written and an inherited descriptor is useless.
        allowed.insert(libc::SYS_read, vec![descriptor(0)?]);
        allowed.insert(libc::SYS_write, vec![descriptor(1)?, descriptor(2)?]);
        allowed.insert(libc::SYS_mmap, vec![anonymous]);
        // An error, not death: C libraries probe for files and go on without them.
        let refuse = SeccompAction::Errno(libc::EPERM as u32);
        let architecture = std::env::consts::ARCH.try_into()?;
        let filter = SeccompFilter::new(allowed, refuse, SeccompAction::Allow, architecture)?;
        Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests;
