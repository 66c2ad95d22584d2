//! What only Windows has.

use std::{
    fs::{self, File, OpenOptions},
    os::windows::fs::OpenOptionsExt,
    process::Command,
    thread,
    time::Duration,
};

use serde_json::json;

use super::{project, rules::assert_unchangeable};
use crate::support::{SECRET, assert_has};

const FOR_READING_AND_WRITING: u32 = 3;

/// As an editor or a virus scanner holds a file.
fn held(path: &str, shared: u32) -> File {
    OpenOptions::new().read(true).share_mode(shared).open(path).unwrap()
}

#[test]
fn a_change_waits_for_a_file_that_is_open_elsewhere() {
    let disk = project();
    let mut server = disk.serve(&["project"]);
    for (tool, arguments, shared) in [
        ("write_file", json!({"path": "a.txt", "content": "first"}), 0),
        ("write_file", json!({"path": "a.txt", "content": "second"}), FOR_READING_AND_WRITING),
        ("move_file", json!({"source": "a.txt", "destination": "b.txt"}), FOR_READING_AND_WRITING),
    ] {
        let holder = held(&disk.path("project/a.txt"), shared);
        let id = server.send_call(tool, arguments);
        thread::sleep(Duration::from_millis(200));
        drop(holder);
        crate::support::Answer(server.wait(id)).ok();
    }
    assert_eq!(disk.read("project/b.txt"), "second");
}

#[test]
fn a_file_that_stays_open_elsewhere_is_refused_with_the_cause() {
    let disk = project();
    let (before, mut server) = (disk.snapshot("project"), disk.serve(&["project"]));
    // The second holder would let batas write into the file, and could then read it half written.
    for shared in [0, FOR_READING_AND_WRITING] {
        let holder = held(&disk.path("project/a.txt"), shared);
        let refusal = server.call("write_file", json!({"path": "a.txt", "content": "new"}));
        drop(holder);
        assert_eq!(disk.snapshot("project"), before);
        assert_has(refusal.error(), &["another program has it open"]);
    }
}

#[test]
fn no_other_spelling_reaches_a_denied_file() {
    let disk = project();
    disk.write("project/.env", SECRET);
    let mut server = disk.serve(&["project", "--safe"]);
    let verbatim = format!(r"\\?\{}", disk.path("project/.env"));
    for path in [".env.", ".env ", ".env::$DATA", "ENV~1", r"sub\..\.env", r"..\outside\secret.txt", "NUL", &verbatim] {
        server.read(path).denied();
        assert_unchangeable(&disk, &mut server, path);
    }
    assert_eq!(server.read(&disk.path("project/sub/deep/c.md").to_uppercase()).ok(), "a needle too\n");
}

#[test]
fn a_junction_leads_nowhere_outside() {
    let disk = project();
    for (name, target) in [("out", "outside"), ("in", r"project\sub")] {
        let mut command = Command::new("cmd");
        command.args(["/c", "mklink", "/J"]).arg(disk.top.join("project").join(name)).arg(disk.top.join(target));
        assert!(command.output().unwrap().status.success());
    }
    let mut server = disk.serve(&["project"]);
    assert_eq!(server.read("in/deep/c.md").ok(), "a needle too\n");
    server.read("out/secret.txt").denied();
    assert_unchangeable(&disk, &mut server, "out/secret.txt");
    assert!(!server.call("grep_files", json!({"path": ".", "pattern": "SECRET"})).ok().contains(SECRET));
    server.call("delete_path", json!({"path": "out", "recursive": true})).ok();
    assert_eq!(disk.read("outside/secret.txt"), SECRET);
}

#[test]
fn streams_survive_an_edit_and_a_delete() {
    let disk = project();
    let stream = format!("{}:Zone.Identifier", disk.path("project/a.txt"));
    fs::write(&stream, "[ZoneTransfer]").unwrap();
    let mut server = disk.serve(&["project"]);
    server.call("write_file", json!({"path": "a.txt", "content": "new"})).ok();
    server.call("delete_path", json!({"path": "a.txt"})).ok();
    server.call("undo_change", json!({})).ok();
    assert_eq!(fs::read_to_string(stream).unwrap(), "[ZoneTransfer]");
}
