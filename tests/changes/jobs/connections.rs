//! The model's own undo, and its view of what it did.

use serde_json::json;

use crate::support::{Disk, assert_has};

#[test]
fn a_connection_takes_back_its_own_change_and_is_told_the_id_of_anothers() {
    let disk = Disk::new();
    let (mut a, mut b) = (disk.serve(&["project"]), disk.serve(&["project"]));
    a.write("a", "text").ok();
    b.write("b", "text").ok();
    a.undo(None).ok();
    assert!(!disk.exists("project/a") && disk.exists("project/b"));
    let mut fresh = disk.serve(&["project"]);
    assert!(a.undo(None).is_error() && fresh.undo(None).is_error() && disk.exists("project/b"));
    b.finish();
    assert!(a.undo(None).is_error() && disk.exists("project/b"));
    assert_has(fresh.undo(None).error(), &["change 2", "`id`: 2"]);
    assert!(disk.exists("project/b"));
    fresh.undo(2).ok();
    assert!(!disk.exists("project/b"));
}

#[test]
fn since_takes_back_a_connections_changes_as_one() {
    let disk = Disk::new();
    let (mut a, mut b) = (disk.serve(&["project"]), disk.serve(&["project"]));
    a.write("a", "one\n\ntwo\n").ok();
    let first = a.edit("a", "one", "1").id();
    b.edit("a", "two", "2").ok();
    a.transfer("move_file", "a", "moved").ok();
    a.write("brief", "text").ok();
    a.undo(None).ok();
    let before = disk.portrait();
    let undo = a.call("undo_change", json!({"since": first})).id();
    assert!(disk.read("project/a") == "one\n\n2\n" && !disk.exists("project/moved"));
    assert_has(a.call("undo_change", json!({"since": first})).error(), &["no change still standing"]);
    a.undo(undo).ok();
    assert_eq!(disk.portrait(), before);
}

#[test]
fn a_changes_diff_is_shown_only_where_the_file_could_be_read() {
    let disk = Disk::new();
    disk.write("project/key.txt", "hunter2\n");
    let mut server = disk.serve(&["project"]);
    let arguments = json!({"id": server.write("key.txt", "new\n").id()});
    assert_has(server.call("list_changes", arguments.clone()).ok(), &["-hunter2\n+new\n"]);
    for options in [["--deny", "key.*"], ["--disable-tool", "read_text_file"]] {
        let answer = disk.serve(&[&["project"], &options[..]].concat()).call("list_changes", arguments.clone());
        assert!(answer.is_error() && !answer.0.to_string().contains("hunter2"), "{answer:?}");
    }
    let hidden = disk.serve(&["project", "--hide-paths"]).call("list_changes", arguments);
    assert!(hidden.ok().contains("+new") && !hidden.0.to_string().contains(&disk.path("project")));
}

#[test]
fn a_run_of_bare_undos_finds_a_change_that_was_brought_back_among_them() {
    for flags in [&["project"][..], &["project", "--stage"]] {
        let disk = Disk::new();
        let mut server = disk.serve(flags);
        (1..=5).for_each(|name| _ = server.write(&name.to_string(), "text").id());
        let undos = [5, 4, 3].map(|_| server.undo(None).id());
        server.undo(undos[1]).ok();
        server.write("6", "text").ok();
        for id in [10, 4, 2, 1] {
            assert_has(server.undo(None).ok(), &[&format!("change {id}: ")]);
        }
        assert_has(server.undo(None).error(), &["There is no"]);
    }
}
