//! What other systems and network disks answer, brought about here by a filter on system calls or by a lease.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    thread,
};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::{Disk, Server, assert_has};

/// A server for which these calls fail with `error`.
fn serve_without(disk: &Disk, calls: &[i64], error: i32) -> Server {
    let (calls, failure) = (calls.iter().map(|call| (*call, Vec::new())), SeccompAction::Errno(error.unsigned_abs()));
    let filter =
        SeccompFilter::new(calls.collect(), SeccompAction::Allow, failure, env::consts::ARCH.try_into().unwrap());
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    // The filter stays with this thread, and passes to the server that it starts.
    let start = || seccompiler::apply_filter(&filter).map(|()| disk.serve(&["project"])).unwrap();
    thread::scope(|scope| scope.spawn(start).join().unwrap())
}

/// As macOS finds on a network share, where the full sync is not supported.
#[test]
fn a_disk_without_the_usual_sync_gets_a_plain_one() {
    for calls in [&[libc::SYS_fdatasync][..], &[libc::SYS_fdatasync, libc::SYS_fsync]] {
        let disk = Disk::new();
        let mut server = serve_without(&disk, calls, libc::ENOTSUP);
        server.write("a", "one\n").ok();
        assert_eq!(server.append("a", "two").notice(), "");
        assert_eq!(disk.read("project/a"), "one\ntwo");
    }
}

#[test]
fn a_sync_that_really_fails_refuses_the_change() {
    let disk = Disk::new();
    disk.write("project/a", "old");
    let before = disk.portrait();
    assert_has(serve_without(&disk, &[libc::SYS_fsync], libc::EIO).write("a", "new").error(), &["Input/output"]);
    assert_eq!(disk.portrait(), before);
}

#[test]
fn a_state_folder_without_locks_is_named_as_the_cause() {
    let disk = Disk::new();
    let refused = serve_without(&disk, &[libc::SYS_flock], libc::ENOLCK).write("a", "text");
    assert_has(refused.error(), &["no file locks", "--state-dir"]);
    assert!(!refused.error().contains("make room") && !disk.exists("project/a"));
}

#[test]
fn a_lease_is_waited_for() {
    // F_SETLEASE is 1024 and F_WRLCK 1. The holder lets go a moment after it is asked to, as Samba does.
    const HOLDER: &str = r#"open(F, "+<", $ARGV[0]); $SIG{IO} = sub { select(undef, undef, undef, 0.2); exit };
        fcntl(F, 1024, 1) or die; $| = 1; print "held\n"; sleep 60"#;
    let disk = Disk::new();
    let (path, mut server) = (disk.write("project/a", "old"), disk.serve(&["project"]));
    for call in [(|server| server.read("a")) as fn(&mut Server) -> _, |server| server.write("a", "new")] {
        let mut holder = Command::new("perl").args(["-e", HOLDER, &path]).stdout(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(holder.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "held");
        call(&mut server).ok();
        holder.wait().unwrap();
    }
    assert_eq!(disk.read("project/a"), "new");
}
