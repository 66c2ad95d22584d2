//! Under `--agent`, a file that was read is replaced only by one who has seen all that it holds.

use serde_json::json;

use super::serve;
use crate::support::{Answer, Server, assert_has};

fn read_head(server: &mut Server, path: &str) {
    server.call("read_text_file", json!({"path": path, "head": 1})).ok();
}

fn write_step(server: &mut Server, path: &str) -> Answer {
    server.apply(json!([{"op": "write", "path": path, "content": "new"}]))
}

#[test]
fn a_page_is_not_written_back_over_its_file_until_all_are_read() {
    let long = "line\n".repeat(1000);
    let (disk, mut server) = serve(&["--agent", "--max-reply-bytes", "2000"], &[("a", &long), ("b", &long)]);
    let page = server.read("a").ok().to_owned();
    server.call("read_multiple_files", json!({"paths": ["b"]})).ok();
    for answer in [server.write("a", &page), write_step(&mut server, "a"), server.write("b", &page)] {
        assert_has(answer.error(), &["only in part", "overwrite: true"]);
    }
    assert_eq!([disk.read("project/a"), disk.read("project/b")], [&*long; 2]);
    server.pages("read_text_file", json!({"path": "a"}));
    server.write("a", "new").ok();
    server.apply(json!([{"op": "write", "path": "b", "content": "forced", "overwrite": true}])).ok();
    server.write("b", "new").ok();
    assert_eq!([disk.read("project/a"), disk.read("project/b")], ["new"; 2]);
}

#[test]
fn ranges_of_lines_add_up_and_a_view_is_not_the_file() {
    let notebook = r#"{"cells": [{"cell_type": "code", "source": ["1"]}], "metadata": {}, "nbformat": 4}"#;
    let (disk, mut server) = serve(&["--agent"], &[("a", "\u{feff}1\n2\n3"), ("n.ipynb", notebook)]);
    read_head(&mut server, "a");
    server.call("read_text_file", json!({"path": "a", "tail": 1})).ok();
    server.write("a", "new").error();
    server.call("read_text_file", json!({"path": "a", "startLine": 2, "endLine": 2})).ok();
    server.write("a", "new").ok();

    disk.write("project/latin", b"caf\xe9");
    let before = disk.snapshot("project");
    for path in ["n.ipynb", "latin"] {
        let text = server.read(path).ok().to_owned();
        assert_has(server.write(path, &text).error(), &["view", "encoding"]);
    }
    assert_eq!(disk.snapshot("project"), before);
    server.call("read_text_file", json!({"path": "n.ipynb", "view": "raw"})).ok();
    server.write("n.ipynb", notebook).ok();
}

#[test]
fn what_someone_else_wrote_is_not_replaced_unseen() {
    let (disk, mut server) = serve(&["--agent"], &[("a", "one\n"), ("unread", "one\n")]);
    disk.link("project/link", "a");
    server.read("link").ok();
    disk.write("project/a", "one\nthe user's\n");
    assert_has(server.write("a", "new").error(), &["changed since you read it"]);
    server.edit("a", "one", "two").ok();
    write_step(&mut server, "a").error();
    assert_eq!(disk.read("project/a"), "two\nthe user's\n");
    server.call("write_file", json!({"path": "a", "content": "forced", "overwrite": true})).ok();
    server.write("a", "new").ok();
    server.write("unread", "new").ok();

    let mut program = disk.serve(&["project"]);
    program.read("a").ok();
    disk.write("project/a", "the user's again");
    program.write("a", "as released").ok();
}

#[test]
fn the_connections_own_changes_keep_a_read_current_and_a_part_a_part() {
    own_changes_keep_reads(&["--agent"]);
    own_changes_keep_reads(&["--agent", "--stage"]);
}

fn own_changes_keep_reads(flags: &[&str]) {
    let (disk, mut server) = serve(flags, &[("d/a", "one\n"), ("other", "other\n"), ("e/part", "1\n2\n")]);
    server.read("d/a").ok();
    server.edit("d/a", "one", "two").ok();
    server.append("d/a", "more\n").ok();
    server.replace("two", "three").ok();
    server.undo(None).ok();
    server.write("d/a", "four\n").ok();
    let edit = json!({"op": "edit", "path": "d/a", "edits": [{"oldText": "four", "newText": "five"}]});
    server.apply(json!([edit, {"op": "write", "path": "d/a", "content": "six"}])).ok();
    server.transfer("move_file", "d/a", "b").ok();
    server.transfer("move_file", "other", "d/a").ok();
    server.write("d/a", "new").ok();
    server.write("b", "new").ok();

    read_head(&mut server, "e/part");
    server.transfer("move_file", "e", "f").ok();
    assert_has(server.write("f/part", "new").error(), &["only in part"]);
    server.edit("f/part", "1", "one").ok();
    let moved = json!({"op": "move", "path": "f/part", "destination": "g"});
    server.apply(json!([moved, {"op": "write", "path": "g", "content": "new"}])).error();
    assert!(disk.run(&["apply"]).status.success());
    assert_eq!(disk.read("project/f/part"), "one\n2\n");
}
