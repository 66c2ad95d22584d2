//! What the tools do under `--stage`.

use std::fs;

use serde_json::json;

use crate::{
    changes::rig::chmod,
    support::{Disk, Server, assert_has},
};

#[test]
fn every_reader_sees_the_stage_and_replies_say_that_it_is_one() {
    let disk = Disk::new();
    disk.write("project/old/kept.txt", "kept\n");
    disk.write("project/gone.txt", "needle\n");
    let (start, mut server) = (disk.portrait(), disk.serve_staged(&[]));
    assert_has(server.transfer("move_file", "old", "new").notice(), &["Staged", "batas apply"]);
    server.write("new/made.txt", "needle\n").ok();
    server.delete("gone.txt").ok();
    assert_eq!(disk.portrait(), start);

    disk.write("project/old/later.txt", "the person's\n");
    disk.write("project/old/kept.txt", "edited by the person\n");
    assert_eq!(server.read("new/kept.txt").ok(), "edited by the person\n");
    assert_eq!(server.read("new/later.txt").ok(), "the person's\n");
    server.read("old/kept.txt").error();
    for (tool, pattern) in [("grep_files", "needle"), ("search_files", "**/*.txt"), ("find_files", "*.txt")] {
        let found = server.call(tool, json!({"path": ".", "pattern": pattern}));
        assert!(found.ok().contains("new/made.txt") && !found.ok().contains("gone"), "{tool}: {}", found.ok());
    }
    let uri = format!("file://{}", disk.path("project/new/made.txt"));
    assert_eq!(server.request("resources/read", json!({"uri": uri}))["result"]["contents"][0]["text"], "needle\n");
}

#[test]
fn renaming_a_folder_copies_nothing_and_a_copy_keeps_what_it_was_made_from() {
    let disk = Disk::new();
    disk.write("project/large/data", vec![7; 1 << 20]);
    disk.write("project/original", "first\n");
    let mut server = disk.serve_staged(&[]);
    server.transfer("move_file", "large", "renamed").ok();
    assert!(fs::metadata(disk.history().join("stage")).unwrap().len() < 4096);
    server.transfer("copy_file", "original", "copy").ok();
    disk.write("project/original", "second\n");
    assert_eq!(server.read("copy").ok(), "first\n");
    disk.approve(&["apply"]);
    assert_eq!(disk.read("project/copy"), "first\n");
}

#[test]
fn a_version_holds_from_one_call_and_server_to_the_next_and_a_mode_is_kept() {
    let disk = Disk::new();
    chmod(disk.write("project/run", "one\n"), 0o750);
    let mut server = disk.serve_staged(&[]);
    let version = server.append("run", "two\n").field("version").clone();
    server.write("other", "other").ok();
    server.undo(None).ok();
    let mut second = disk.serve_staged(&[]);
    assert_has(second.call("get_file_info", json!({"path": "run"})).ok(), &["750"]);
    let write = json!({"path": "run", "content": "three\n", "expectedVersion": version});
    second.call("write_file", write.clone()).ok();
    assert_has(server.call("write_file", write).error(), &["has changed"]);
}

#[test]
fn an_undo_withdraws_a_change_or_merges_around_later_ones() {
    let disk = Disk::new();
    disk.write("project/file", "a\nb\nc\n");
    let mut server = disk.serve_staged(&[]);
    let first = server.edit("file", "a", "A").id();
    server.edit("file", "c", "C").ok();
    assert_has(server.call("list_changes", json!({"id": first})).ok(), &["edit_file", "-a", "+A"]);
    server.undo(first).ok();
    assert_eq!(server.read("file").ok(), "a\nb\nC\n");
    assert_has(server.undo(first).error(), &["already undone"]);
    assert_has(&server.changes(), &["undo of 1", "(undone by 3)"]);

    server.call("undo_change", json!({"since": first})).ok();
    disk.write("project/file", "the person's\n");
    assert_eq!(server.read("file").ok(), "the person's\n");
    assert_has(server.undo(None).error(), &["no staged change to undo"]);

    let made = server.write("made", "one\n").id();
    server.append("made", "two\n").ok();
    assert_has(server.undo(made).error(), &["never overwritten"]);
    assert_eq!(server.read("made").ok(), "one\ntwo\n");
}

#[test]
fn an_undo_reaches_neither_history_nor_an_open_connections_work() {
    let disk = Disk::new();
    let on_disk = disk.serve(&["project"]).write("file", "on disk").id();
    let mut server = disk.serve_staged(&[]);
    server.undo(on_disk).error();
    server.undo(None).error();
    assert_eq!(disk.read("project/file"), "on disk");

    server.write("staged", "staged").ok();
    let mut second = disk.serve_staged(&[]);
    second.undo(None).error();
    disk.serve_staged(&["--protect", "staged"]).undo(1).denied();
    server.finish();
    assert_has(second.undo(None).error(), &["`id`: 1"]);
    second.undo(1).ok();
    second.read("staged").error();
}

#[test]
fn the_stage_counts_against_the_cap_and_outlasts_a_purge() {
    let disk = Disk::new();
    disk.write("project/large", vec![1; 200_000]);
    let mut server = disk.serve_staged(&["--history-bytes", "100000"]);
    server.write("first", &crate::changes::rig::noise_text(1, 60_000)).ok();
    assert_has(server.write("second", &"2".repeat(60_000)).error(), &["no room", "--history-bytes"]);
    assert_has(server.delete("large").error(), &["no room"]);
    server.read("second").error();
    disk.approve(&["history", "--purge"]);
    disk.approve(&["apply"]);
    assert_eq!(disk.read("project/first").len(), 60_000);
}

#[test]
fn what_could_not_be_applied_is_refused_at_once() {
    let disk = Disk::new();
    disk.write("project/closed/file", "text");
    chmod(disk.write("project/fixed", "text"), 0o444);
    chmod(disk.path("project/closed"), 0o555);
    let mut server = Server::start(disk.unprivileged(&["--stage", "project"]));
    server.write("closed/new", "text").error();
    server.write("fixed", "other").error();
    server.transfer("move_file", "closed/file", "out").error();
    server.delete("closed/file").error();
    server.apply(json!([{"op": "write", "path": format!("new/{}", "n".repeat(256)), "content": "text"}])).error();
    assert_eq!(server.changes(), "No changes");
    server.write("open", "text").ok();
    chmod(disk.path("project/closed"), 0o755);
}

#[test]
fn with_nowhere_to_stage_nothing_is_written() {
    let disk = Disk::new();
    assert_eq!(disk.run(&["--stage", "--no-history", "project"]).status.code(), Some(2));
    disk.write("blocked", "a file");
    let mut server = disk.serve_staged(&["--state-dir", "blocked/state", "--sandbox", "off"]);
    assert_has(server.write("new", "text").error(), &["state folder"]);
    assert!(!disk.exists("project/new"));
}

#[test]
fn an_archive_that_is_only_staged_can_be_read_and_extracted() {
    let disk = Disk::new();
    let mut server = disk.serve_staged(&[]);
    server.write("note.txt", "staged\n").ok();
    server.apply(json!([{"op": "pack", "path": "note.txt", "destination": "all.zip"}])).ok();
    assert_eq!(server.read("all.zip/note.txt").ok(), "staged\n");
    server.apply(json!([{"op": "extract", "path": "all.zip", "destination": "out"}])).ok();
    assert_eq!(disk.snapshot("project").len(), 1);
    disk.approve(&["apply"]);
    assert_eq!(disk.read("project/out/note.txt"), "staged\n");
}

#[test]
fn what_the_model_knew_of_a_staged_file_holds_once_it_is_applied_but_not_once_it_is_edited() {
    let disk = Disk::new();
    let mut server = disk.serve_staged(&["--agent"]);
    server.write("a", "first\n").ok();
    server.read("a").ok();
    assert!(!server.call("get_file_info", json!({"path": "a"})).ok().contains("1970"));
    disk.approve(&["apply"]);
    server.edit("a", "first", "other").ok();
    disk.approve(&["apply"]);
    server.write("a", "third\n").ok();
    disk.approve(&["apply"]);
    disk.write("project/a", "owner\n");
    assert_has(server.write("a", "fourth\n").error(), &["has changed since you read it"]);
}

#[test]
fn a_staged_deletions_diff_has_its_content() {
    let disk = Disk::new();
    disk.write("project/d/notes", "worth keeping\n");
    let mut server = disk.serve_staged(&[]);
    let id = server.delete("d").id();
    assert_has(server.call("list_changes", json!({"id": id})).ok(), &["deleted directory", "-worth keeping\n"]);
}
