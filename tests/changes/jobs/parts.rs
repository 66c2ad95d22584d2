//! Listing and undoing some paths of a change.

use serde_json::json;

use super::ok;
use crate::support::{Disk, Server, assert_has};

fn with_one_large_change(disk: &Disk, flags: &[&str]) -> Server {
    ["a", "b", "sub/c"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), format!("old {name}\n"))));
    let mut server = disk.serve(&[flags, &["project"]].concat());
    server.replace("old", "new").ok();
    server.write("later", "x").ok();
    server
}

fn contents(server: &mut Server) -> String {
    ["a", "b", "sub/c"].map(|name| server.read(name).ok().to_owned()).concat()
}

#[test]
fn a_tool_takes_back_some_paths_after_a_dry_run() {
    for flags in [&[][..], &["--stage"]] {
        let disk = Disk::new();
        let mut server = with_one_large_change(&disk, flags);
        let preview = server.call("undo_change", json!({"paths": ["sub"], "dryRun": true}));
        assert_has(preview.ok(), &["Dry run", "change 1: 1 file changed", "-new sub/c\n+old sub/c"]);
        assert_has(server.call("undo_change", json!({"dryRun": true})).ok(), &["change 2: 1 file deleted"]);
        assert_eq!(contents(&mut server), "new a\nnew b\nnew sub/c\n");
        assert_has(server.call("undo_change", json!({"id": 2, "paths": ["a"]})).error(), &["Nothing at `paths`"]);
        server.call("undo_change", json!({"paths": ["../outside"]})).denied();

        server.call("undo_change", json!({"paths": ["sub"]})).ok();
        server.call("undo_change", json!({"id": 1, "paths": ["a"]})).ok();
        assert_eq!(contents(&mut server) + server.read("later").ok(), "old a\nnew b\nold sub/c\nx");
        server.undo(Some(1)).ok();
        assert_eq!(contents(&mut server), "old a\nold b\nold sub/c\n");
    }
}

#[test]
fn a_dry_run_shows_no_text_where_reading_is_disabled() {
    let disk = Disk::new();
    let mut server = with_one_large_change(&disk, &["--disable-tool", "read_text_file"]);
    let preview = server.call("undo_change", json!({"id": 1, "dryRun": true}));
    assert!(preview.ok().contains("3 files changed") && !preview.ok().contains("old a"), "{}", preview.ok());
}

#[test]
fn a_path_narrows_the_list_a_diff_and_the_persons_undo_of_one_change() {
    let disk = Disk::new();
    let mut server = with_one_large_change(&disk, &[]);
    let listed = server.call("list_changes", json!({"path": "sub"}));
    assert!(listed.ok().starts_with("1 ") && listed.ok().lines().count() == 1, "{}", listed.ok());
    let diff = server.call("list_changes", json!({"id": 1, "path": "b"}));
    assert!(diff.ok().contains("+new b") && !diff.ok().contains("+new a"), "{}", diff.ok());
    assert_has(&ok(&disk, &["undo", "1", "--path", "b"]), &["part of change 1", "restore  b"]);
    assert_eq!(contents(&mut server), "new a\nold b\nnew sub/c\n");
}
