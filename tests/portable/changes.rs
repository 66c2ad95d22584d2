//! The changing tools.

use std::{fs, thread};

use serde_json::json;

use super::{change_and_undo, project};
use crate::support::assert_has;

#[test]
fn content_is_changed_and_put_back() {
    for flags in [&["project"][..], &["project", "--in-place"]] {
        let disk = &project();
        let server = &mut disk.serve(flags);
        let holds = |path, content| move || disk.read(path) == content;
        let write = json!({"path": "new.txt", "content": "new"});
        change_and_undo(disk, server, "write_file", write, holds("project/new.txt", "new"));
        let overwrite = json!({"path": "new.txt", "content": "newer"});
        change_and_undo(disk, server, "write_file", overwrite, holds("project/new.txt", "newer"));
        let append = json!({"path": "new.txt", "content": " still"});
        change_and_undo(disk, server, "append_file", append, holds("project/new.txt", "newer still"));
        let edit = json!({"path": "a.txt", "edits": [{"oldText": "one\ntwo", "newText": "1\n2"}]});
        change_and_undo(disk, server, "edit_file", edit, holds("project/a.txt", "1\r\n2\r\n"));
        let replace = json!({"path": "sub", "pattern": "needle", "replacement": "pin"});
        change_and_undo(disk, server, "replace_in_files", replace, holds("project/sub/deep/c.md", "a pin too\n"));
    }
}

#[test]
fn entries_are_made_moved_copied_and_deleted_and_put_back() {
    let disk = &project();
    let server = &mut disk.serve(&["project"]);
    let has = |path| move || disk.exists(path);
    let from_to = |source, destination| json!({"source": source, "destination": destination});
    change_and_undo(disk, server, "create_directory", json!({"path": "x/y/z"}), has("project/x/y/z"));
    change_and_undo(disk, server, "copy_file", from_to("a.txt", "x/copy.txt"), has("project/x/copy.txt"));
    change_and_undo(disk, server, "move_file", from_to("a.txt", "b"), has("project/b"));
    change_and_undo(disk, server, "move_file", from_to("b", "x/y/b"), has("project/x/y/b"));
    change_and_undo(disk, server, "move_file", from_to("sub", "x/moved"), has("project/x/moved/deep/c.md"));
    for path in ["x/copy.txt", "empty", "x"] {
        let is_gone = || !disk.exists(&format!("project/{path}"));
        change_and_undo(disk, server, "delete_path", json!({"path": path, "recursive": true}), is_gone);
    }
}

#[test]
fn nothing_is_moved_or_copied_over_what_exists() {
    let disk = project();
    let (before, mut server) = (disk.snapshot("project"), disk.serve(&["project"]));
    for (tool, source, destination) in [
        ("move_file", "a.txt", "sub/deep/c.md"),
        ("copy_file", "a.txt", "sub/deep/c.md"),
        ("move_file", "sub", "empty"),
    ] {
        assert_has(server.call(tool, json!({"source": source, "destination": destination})).error(), &["exists"]);
    }
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn a_file_is_replaced_whole_without_history_and_its_other_name_is_spared() {
    let disk = project();
    fs::hard_link(disk.path("outside/secret.txt"), disk.path("project/linked.txt")).unwrap();
    let (outside, mut server) = (disk.snapshot("outside"), disk.serve(&["project", "--no-history"]));
    for path in ["a.txt", "linked.txt"] {
        server.call("write_file", json!({"path": path, "content": "new"})).ok();
        assert_eq!(disk.read(&format!("project/{path}")), "new");
    }
    assert_eq!(disk.snapshot("outside"), outside);
}

#[test]
fn a_read_only_file_is_not_written_but_is_deleted_and_put_back() {
    let disk = &project();
    let path = disk.path("project/sub/deep/c.md");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let server = &mut disk.serve(&["project"]);
    server.call("write_file", json!({"path": path, "content": "new"})).error();
    server.call("delete_path", json!({"path": "sub", "recursive": true})).ok();
    assert_eq!(fs::read_dir(disk.path("project")).unwrap().count(), 2);
    server.call("undo_change", json!({})).ok();
    assert_eq!(disk.read("project/sub/deep/c.md"), "a needle too\n");
    assert!(fs::metadata(&path).unwrap().permissions().readonly());
}

#[test]
fn a_version_holds_until_the_file_changes() {
    let disk = project();
    let mut server = disk.serve(&["project"]);
    let first = server.read("a.txt").field("version").clone();
    let mut write = |content, version| {
        server.call("write_file", json!({"path": "a.txt", "content": content, "expectedVersion": version}))
    };
    let second = write("second", first.clone()).field("version").clone();
    write("stale", first).error();
    write("the third", second).ok();
    assert_eq!(disk.read("project/a.txt"), "the third");
}

#[test]
fn two_servers_lose_no_edit_to_one_file() {
    let disk = project();
    disk.write("project/list.txt", "END");
    thread::scope(|scope| {
        for name in ["a", "b"] {
            let disk = &disk;
            scope.spawn(move || {
                let mut server = disk.serve(&["project"]);
                for number in 0..10 {
                    let edits = json!([{"oldText": "END", "newText": format!("{name}{number} END")}]);
                    server.call("edit_file", json!({"path": "list.txt", "edits": edits})).ok();
                }
            });
        }
    });
    assert_eq!(disk.read("project/list.txt").split(' ').count(), 21);
}

#[test]
fn the_person_sees_and_undoes_a_change_while_the_server_runs() {
    let disk = project();
    let (before, mut server) = (disk.snapshot("project"), disk.serve(&["project"]));
    server.call("write_file", json!({"path": "a.txt", "content": "new"})).ok();
    assert_has(server.call("list_changes", json!({})).ok(), &["a.txt"]);
    assert_has(&String::from_utf8_lossy(&disk.run(&["history"]).stdout), &["a.txt"]);
    let undo = disk.run(&["undo"]);
    assert!(undo.status.success(), "{undo:?}");
    assert_eq!(disk.snapshot("project"), before);
}
