//! The kernel's wall alone: these threads open paths directly, as a bug in the first wall would.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    net::{TcpListener, TcpStream, UdpSocket},
    os::unix::net::{UnixDatagram, UnixListener, UnixStream},
    process::Command,
    thread,
};

use batas_boundary::{
    Policy,
    wall::{Extras, Seal, forbid_sockets_and_foreign_code, landlock_abi},
};

use crate::tree::{Tree, read, rename};

fn sealed(policy: &Policy, extras: &Extras, work: impl FnOnce() + Send) {
    if landlock_abi().is_none() {
        return batas_testing::cannot_run("this kernel has no Landlock");
    }
    let seal = Seal::new(&[policy], extras).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            seal.apply().unwrap();
            work();
        });
    });
}

#[track_caller]
fn refused<T>(outcome: io::Result<T>) {
    assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::PermissionDenied));
}

#[test]
fn a_sealed_thread_cannot_reach_outside() {
    let tree = Tree::new(&["p/f", "out/f", "out/empty/", "p/link -> ../out"]);
    sealed(&tree.policy(&[]), &Extras::default(), || {
        for out in ["out", "p/link", "p/../out"].map(|path| tree.at(path)) {
            refused(File::open(out.join("f")));
            refused(fs::read_dir(&out));
            refused(fs::write(out.join("f"), ""));
            refused(fs::write(out.join("new"), ""));
            refused(fs::create_dir(out.join("new")));
            refused(fs::remove_file(out.join("f")));
            refused(fs::remove_dir(out.join("empty")));
            refused(fs::rename(tree.at("p/f"), out.join("new")));
            refused(fs::rename(out.join("f"), tree.at("p/new")));
            assert!(fs::hard_link(out.join("f"), tree.at("p/new")).is_err());
        }
        refused(thread::scope(|scope| scope.spawn(|| File::open(tree.at("out/f"))).join().unwrap()));
        // The documented limit: Landlock does not cover metadata.
        assert!(tree.at("out/f").metadata().is_ok());
    });
    assert_eq!(fs::read_to_string(tree.at("out/f")).unwrap(), "out/f");
    assert_eq!(fs::read_dir(tree.at("out")).unwrap().count(), 2);
}

#[test]
fn a_sealed_thread_cannot_write_in_a_read_only_directory() {
    let tree = Tree::new(&["ro/f", "ro/rw/", "p/f"]);
    let marked = tree.policy(&["--read-only-dir=ro", "--writable-dir=ro/rw"]);
    let under_roots = tree.with_roots(&marked, &["ro"]);
    let all = tree.policy(&["ro", "--read-only"]);
    for (policy, has_exception) in [(marked, true), (under_roots, true), (all, false)] {
        sealed(&policy, &Extras::default(), || {
            assert_eq!(fs::read_to_string(tree.at("ro/f")).unwrap(), "ro/f");
            refused(File::options().append(true).open(tree.at("ro/f")));
            refused(fs::write(tree.at("ro/new"), ""));
            refused(fs::remove_file(tree.at("ro/f")));
            refused(fs::rename(tree.at("ro/f"), tree.at("ro/rw/f")));
            assert_eq!(fs::write(tree.at("ro/rw/new"), "").is_ok(), has_exception);
        });
    }
}

#[test]
fn the_wall_lets_through_what_the_policy_and_extras_allow() {
    let tree = Tree::new(&["p/d/f", "q/", "history/", "keys", "beside-keys"]);
    let policy = tree.policy(&["p", "q"]);
    let extras = Extras { read: vec![tree.at("keys")], write: vec![tree.at("history")], run: Vec::new() };
    sealed(&policy, &extras, || {
        rename(&policy, "d", "../q/d").unwrap();
        assert_eq!(read(&policy, "../q/d/f").unwrap(), "p/d/f");
        fs::write(tree.at("history/entry"), "").unwrap();
        fs::read(tree.at("keys")).unwrap();
        refused(fs::write(tree.at("keys"), ""));
        refused(fs::read(tree.at("beside-keys")));
    });
}

#[test]
fn a_sealed_thread_runs_no_foreign_program() {
    let tree = Tree::new(&[]);
    fs::copy("/bin/true", tree.at("p/program")).unwrap();
    // Libraries may be run, so that only the program itself is in the way.
    let libraries = ["/lib", "/lib64"].map(Into::into).into_iter().filter(|path: &std::path::PathBuf| path.exists());
    let own = ["/bin/false".into()];
    let extras = Extras { run: libraries.chain(own).collect(), ..Extras::default() };
    sealed(&tree.policy(&[]), &extras, || {
        forbid_sockets_and_foreign_code().unwrap();
        refused(Command::new("/bin/true").status());
        refused(Command::new(tree.at("p/program")).status());
        refused(rustix::fs::memfd_create("program", rustix::fs::MemfdFlags::CLOEXEC).map_err(io::Error::from));
        assert_eq!(Command::new("/bin/false").status().unwrap().code(), Some(1));
    });
}

#[test]
fn under_strict_there_are_no_new_sockets() {
    let tree = Tree::new(&[]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let _unix_listener = UnixListener::bind(tree.at("p/socket")).unwrap();
    let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sealed(&tree.policy(&[]), &Extras::default(), || {
        forbid_sockets_and_foreign_code().unwrap();
        refused(TcpStream::connect(listener.local_addr().unwrap()));
        refused(TcpListener::bind("127.0.0.1:0"));
        refused(UdpSocket::bind("127.0.0.1:0"));
        refused(UnixStream::connect(tree.at("p/socket")));
        // Half of such a pair could send to any datagram socket by its address.
        refused(UnixDatagram::pair());
        // What the server itself needs: its listener, and a pair for signals and children.
        listener.accept().unwrap();
        UnixStream::pair().unwrap();
    });
}
