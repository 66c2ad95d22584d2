//! What the person writes after a change was cut short, and the signals that must not cut one short.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Child, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::rig::walk;
use crate::support::{Disk, assert_has};

const FILES: usize = 600;

/// Sends a signal as soon as a path is there, unless the process ends first.
pub fn signal_when_there(child: &mut Child, path: &Path, signal: Signal) {
    while path.symlink_metadata().is_err() && child.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    if child.try_wait().unwrap().is_none() {
        kill_process(Pid::from_child(child), signal).unwrap();
    }
}

/// Steps whose new names come after those of `first`.
fn then_many_files(first: Value) -> Value {
    let write = |number| json!({"op": "write", "path": format!("z/z/{number:04}"), "content": "new\n"});
    first.as_array().unwrap().iter().cloned().chain((0..FILES).map(write)).collect()
}

/// A folder in which a change of `steps` was killed after those, and before its end.
fn killed(steps: &Value, prepare: impl Fn(&Disk) -> Vec<String>) -> Disk {
    let attempt = |_| {
        let disk = Disk::new();
        disk.mkdir("project/z/z");
        let others = prepare(&disk);
        let mut server =
            disk.serve(&["project"].into_iter().chain(others.iter().map(String::as_str)).collect::<Vec<_>>());
        server.send_call("apply_changes", json!({"changes": then_many_files(steps.clone())}));
        signal_when_there(&mut server.child, &disk.top.join("project/z/z/0000"), Signal::KILL);
        server.finish();
        (!disk.exists(&format!("project/z/z/{:04}", FILES - 1))).then_some(disk)
    };
    (0..50).find_map(attempt).expect("the change always ended before the kill")
}

fn names(disk: &Disk) -> Vec<String> {
    let top = disk.top.join("project");
    walk(&top)[1..].iter().map(|path| path.strip_prefix(&top).unwrap().to_str().unwrap().to_owned()).collect()
}

#[test]
fn recovery_keeps_what_the_person_has_written_since_and_removes_the_rest() {
    let write = |path| json!({"op": "write", "path": path, "content": "new\n"});
    let steps =
        json!([write("edited"), write("same size"), write("new/own"), write("new/deep/edited"), write("other/own")]);
    let disk = killed(&steps, |_| Vec::new());
    let written = [("edited", "new\nmine\n"), ("same size", "old\n"), ("new/saved", "mine"), ("new/deep/edited", "")];
    for (path, text) in written {
        disk.write(&format!("project/{path}"), text);
    }
    disk.link("project/new/link", "saved");
    let output = disk.run(&["history"]);
    assert_has(&String::from_utf8_lossy(&output.stderr), &["edited was kept", "saved was kept"]);
    for (path, text) in written {
        assert_eq!(disk.read(&format!("project/{path}")), text);
    }
    let left = ["edited", "new", "new/deep", "new/deep/edited", "new/link", "new/saved", "same size", "z", "z/z"];
    assert_eq!(names(&disk), left);
}

#[test]
fn recovery_keeps_a_file_that_cannot_leave_a_new_folder() {
    let steps = json!([{"op": "move", "path": "report", "destination": "new/report"}]);
    let disk = killed(&steps, |disk| {
        disk.write("project/report", "the only copy");
        Vec::new()
    });
    disk.write("project/report", "another");
    disk.run(&["history"]);
    assert_eq!([disk.read("project/report"), disk.read("project/new/report")], ["another", "the only copy"]);
}

#[test]
fn recovery_tells_the_copies_of_a_move_between_disks_from_what_was_edited() {
    let Ok(other) = tempfile::tempdir_in("/dev/shm") else {
        return batas_testing::cannot_run("there is no second disk");
    };
    let from = other.path().canonicalize().unwrap().join("folder");
    let disk = killed(&json!([{"op": "move", "path": from, "destination": "folder"}]), |_| {
        fs::create_dir_all(&from).unwrap();
        ["edited", "untouched"].into_iter().for_each(|name| fs::write(from.join(name), "old").unwrap());
        vec![from.parent().unwrap().to_str().unwrap().to_owned()]
    });
    disk.write("project/folder/edited", "new");
    disk.run(&["history"]);
    assert_eq!(names(&disk), ["folder", "folder/edited", "z", "z/z"]);
    assert_eq!(disk.read("project/folder/edited"), "new");
    assert_eq!(["edited", "untouched"].map(|name| fs::read(from.join(name)).unwrap()), [b"old"; 2]);
}

#[test]
fn ctrl_c_and_sigterm_let_a_change_finish_first() {
    for (signal, is_server) in [(Signal::INT, false), (Signal::TERM, false), (Signal::INT, true), (Signal::TERM, true)]
    {
        let disk = Disk::new();
        let first = Path::new(&disk.mkdir("project/z/z")).join("0000");
        let mut server = disk.serve(if is_server { &["project"] } else { &["--stage", "project"] });
        if is_server {
            server.send_call("apply_changes", json!({"changes": then_many_files(json!([]))}));
            signal_when_there(&mut server.child, &first, signal);
            assert_eq!(server.child.wait().unwrap().signal(), Some(signal.as_raw()));
        } else {
            server.apply(then_many_files(json!([]))).ok();
            let mut command = disk.command(&["apply"]);
            let mut apply = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            signal_when_there(&mut apply, &first, signal);
            apply.wait().unwrap();
        }
        assert_eq!(names(&disk).len(), FILES + 2);
        assert!(names(&disk).iter().all(|name| !name.contains(".batas")));
    }
}

#[test]
fn an_apply_that_is_left_half_made_leaves_the_stage_as_it_was() {
    let attempt = |_| {
        let disk = Disk::new();
        disk.mkdir("project/z/z");
        disk.write("project/notes", "old\n");
        let rewrite = json!([{"op": "write", "path": "notes", "content": "staged\n"}]);
        disk.serve(&["project", "--stage"]).apply(then_many_files(rewrite)).ok();
        let mut applying = disk.command(&["apply"]).stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        signal_when_there(&mut applying, &disk.top.join("project/z/z/0000"), Signal::KILL);
        applying.wait().unwrap();
        (!disk.exists(&format!("project/z/z/{:04}", FILES - 1))).then_some(disk)
    };
    let disk = (0..50).find_map(attempt).expect("the apply always ended before the kill");
    disk.write("project/notes", "the person's\n");
    assert_has(&String::from_utf8_lossy(&disk.run(&["history"]).stdout), &["interrupted part-way"]);
    assert!(disk.run(&["apply", "--skip-conflicts"]).status.success());
    assert!(disk.read("project/notes") == "the person's\n" && disk.exists(&format!("project/z/z/{:04}", FILES - 1)));
}
