//! Landlock and seccomp.

use std::{fmt::Display, path::Path};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, make_bitflags,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::{Extras, WallError};
use crate::Policy;

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const RUN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | Execute});
/// Moving a FIFO or socket counts as making one.
const WRITE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | WriteFile | Truncate | RemoveFile | RemoveDir | Refer
        | MakeReg | MakeDir | MakeSym | MakeFifo | MakeSock
});

/// A set of kernel rules, ready to be applied to any number of threads.
pub struct Seal(RulesetCreated);

impl Seal {
    pub fn new(policies: &[&Policy], extras: &Extras) -> Result<Self, WallError> {
        Self::granting(WRITE, policies, extras)
    }

    /// As [`Self::new`], but every allowed directory can only be read.
    pub fn read_only(policies: &[&Policy], extras: &Extras) -> Result<Self, WallError> {
        Self::granting(READ, policies, extras)
    }

    /// `most` is what a writable directory gets.
    fn granting(most: BitFlags<AccessFs>, policies: &[&Policy], extras: &Extras) -> Result<Self, WallError> {
        let (abi, ruleset) = newest_ruleset().ok_or(WallError::Unsupported)?;
        let mut ruleset = ruleset.create().map_err(failed)?;
        let handled = AccessFs::from_all(abi);
        for policy in policies {
            for root in &policy.roots {
                let rights = if policy.read_only_rule(&root.real).is_some() { READ } else { most };
                ruleset = ruleset.add_rule(PathBeneath::new(&*root.handle, rights & handled)).map_err(failed)?;
            }
        }
        for (paths, rights) in [(&extras.read, READ), (&extras.write, WRITE), (&extras.run, RUN)] {
            for path in paths {
                let applicable = if Path::is_dir(path) { handled } else { AccessFs::from_file(abi) };
                let rule = PathBeneath::new(PathFd::new(path).map_err(failed)?, rights & applicable);
                ruleset = ruleset.add_rule(rule).map_err(failed)?;
            }
        }
        Ok(Self(ruleset))
    }

    /// Seals the calling thread for good, with every thread and process that it starts.
    pub fn apply(&self) -> Result<(), WallError> {
        let status = self.0.try_clone().map_err(failed)?.restrict_self().map_err(failed)?;
        match status.ruleset {
            RulesetStatus::FullyEnforced => Ok(()),
            other => Err(failed(format!("{other:?}"))),
        }
    }
}

/// The newest Landlock ABI whose file rights a seal uses on this kernel.
pub fn landlock_abi() -> Option<u8> {
    newest_ruleset().map(|(abi, _)| abi as u8)
}

/// Best-effort mode would drop rules silently, so each set of rights is asked for outright.
fn newest_ruleset() -> Option<(ABI, Ruleset)> {
    [ABI::V5, ABI::V3, ABI::V2].into_iter().find_map(|abi| {
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        Some((abi, ruleset.handle_access(AccessFs::from_all(abi)).ok()?))
    })
}

/// Refuses the calling thread, and all that it starts, new sockets and the ways of running code
/// that Landlock does not see.
pub fn forbid_sockets_and_foreign_code() -> Result<(), WallError> {
    let calls = [
        libc::SYS_socket,
        libc::SYS_connect,
        libc::SYS_io_uring_setup,
        libc::SYS_memfd_create,
        libc::SYS_execveat,
        libc::SYS_ptrace,
        libc::SYS_process_vm_writev,
        libc::SYS_open_by_handle_at,
        libc::SYS_bpf,
        libc::SYS_init_module,
        libc::SYS_finit_module,
    ];
    let second_argument = |comparison, value| {
        SeccompCondition::new(1, SeccompCmpArgLen::Dword, comparison, value)
            .and_then(|is| SeccompRule::new(vec![is]))
            .map_err(failed)
    };
    let of_type = |kind: i32| second_argument(SeccompCmpOp::MaskedEq(0xf), kind.unsigned_abs().into());
    let limited = [
        // Half of a datagram pair can send to any address.
        (libc::SYS_socketpair, vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?]),
        // This one types into the terminal that the server was started from.
        (libc::SYS_ioctl, vec![second_argument(SeccompCmpOp::Eq, libc::TIOCSTI as _)?]),
    ];
    // x86-64 may accept each call under a second number as well, that of the x32 ABI, which also has calls of its own.
    let only_x32 = (512..=547).filter(|_| cfg!(target_arch = "x86_64"));
    let rules = calls.into_iter().chain(only_x32).map(|call| (call, Vec::new())).chain(limited);
    let x32_bit = if cfg!(target_arch = "x86_64") { 0x4000_0000 } else { 0 };
    #[allow(clippy::useless_conversion, reason = "call numbers are narrower on 32-bit systems")]
    let rules = rules.flat_map(|(call, only_if)| [(call.into(), only_if.clone()), ((call | x32_bit).into(), only_if)]);
    let architecture = std::env::consts::ARCH.try_into().map_err(failed)?;
    let refuse = SeccompAction::Errno(libc::EPERM.unsigned_abs());
    let filter = SeccompFilter::new(rules.collect(), SeccompAction::Allow, refuse, architecture).map_err(failed)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter).map_err(failed)?).map_err(failed)
}

fn failed(cause: impl Display) -> WallError {
    WallError::Failed(cause.to_string())
}
