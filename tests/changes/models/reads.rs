//! A file that was read is replaced only by one who has seen all that it holds.

use serde_json::{Value, json};

use super::serve;
use crate::{
    changes::rig::edit,
    support::{Answer, Server, assert_has},
};

fn read_head(server: &mut Server, path: &str) {
    server.call("read_text_file", json!({"path": path, "head": 1})).ok();
}

fn write_step(server: &mut Server, path: &str) -> Answer {
    server.apply(json!([{"op": "write", "path": path, "content": "new"}]))
}

#[test]
fn a_page_is_not_written_back_over_its_file_until_all_are_read() {
    let long = "line\n".repeat(1000);
    let (disk, mut server) = serve(&["--max-reply-bytes", "2000"], &[("a", &long), ("b", &long)]);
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
    let (disk, mut server) = serve(&[], &[("a", "one\n"), ("unread", "one\n")]);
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

    server.request("resources/read", json!({"uri": format!("file://{}", disk.path("project/unread"))}));
    disk.write("project/unread", "the user's");
    server.write("unread", "newer").error();
}

#[test]
fn the_connections_own_changes_keep_a_read_current_and_a_part_a_part() {
    own_changes_keep_reads(&[]);
    own_changes_keep_reads(&["--stage"]);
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

fn call_in(server: &mut Server, meta: &Value, tool: &str, arguments: Value) -> Answer {
    Answer(server.request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta})))
}

#[test]
fn one_conversation_does_not_erase_the_work_of_another() {
    for key in ["threadId", "vscode.conversationId"] {
        let (disk, mut server) = serve(&[], &[("a", "one\ntwo\n")]);
        let [first, second] = ["first", "second"].map(|name| json!({key: name}));
        call_in(&mut server, &first, "read_text_file", json!({"path": "a"})).ok();
        call_in(&mut server, &second, "edit_file", edit("a", "two", "2")).ok();
        call_in(&mut server, &second, "read_text_file", json!({"path": "a"})).ok();
        let write = json!({"path": "a", "content": "all new\n"});
        assert_has(call_in(&mut server, &first, "write_file", write.clone()).error(), &["changed since you read it"]);
        assert_eq!(disk.read("project/a"), "one\n2\n");
        call_in(&mut server, &second, "write_file", write).ok();
    }
}

#[test]
fn a_write_that_takes_back_an_edit_is_refused_until_the_file_is_read_again() {
    let edits: [fn(&mut Server) -> Answer; 4] = [
        |server| server.edit("a", "two", "2"),
        |server| server.append("a", "four\n"),
        |server| server.replace("two", "2"),
        |server| server.apply(json!([{"op": "edit", "path": "a", "edits": [{"oldText": "two\n", "newText": ""}]}])),
    ];
    for flags in [&[][..], &["--stage"]] {
        for edit in edits {
            let (_disk, mut server) = serve(flags, &[("a", "one\ntwo\nthree\n")]);
            server.read("a").ok();
            edit(&mut server).ok();
            let stale = "1\ntwo\nthree\n";
            let step = json!([{"op": "write", "path": "a", "content": stale}]);
            for answer in [server.write("a", stale), server.apply(step)] {
                assert_has(answer.error(), &["take back the edit near line", "overwrite: true"]);
            }
            assert!(server.read("a").ok().starts_with("one"));
            server.write("a", stale).ok();
        }
    }
    let (disk, mut server) = serve(&[], &[("a", "one\ntwo\n")]);
    server.read("a").ok();
    server.edit("a", "two", "2").ok();
    server.write("a", "1\n2\n").ok();
    server.write("a", "one\ntwo\n").ok();
    assert_eq!(disk.read("project/a"), "one\ntwo\n");
}

#[test]
fn a_write_over_a_file_that_was_never_read_says_what_it_replaced() {
    let (disk, mut server) = serve(&[], &[("a", "precious"), ("empty", "")]);
    assert_has(server.write("a", "other").notice(), &["replaced all of", "never read", "8 bytes", "undo_change"]);
    for path in ["a", "empty", "new", "new"] {
        assert_eq!(server.write(path, "mine").notice(), "");
    }
    disk.write("project/new", "the user's");
    assert_has(write_step(&mut server, "new").notice(), &["Step 1", "never read"]);
}

#[test]
fn a_file_that_had_no_room_in_the_reply_was_not_read() {
    let names: Vec<_> = (0..20).map(|number| number.to_string()).collect();
    let text = "x".repeat(100);
    let (_disk, mut server) =
        serve(&["--max-reply-bytes", "1000"], &names.iter().map(|name| (&**name, &*text)).collect::<Vec<_>>());
    let shown = server.call("read_multiple_files", json!({"paths": names})).ok().matches(&text).count();
    assert_eq!(server.write(&names[shown - 1], &text).notice(), "");
    assert_has(server.write(&names[shown], &text).notice(), &["never read"]);
}

#[test]
fn each_conversation_is_a_job_and_takes_back_only_its_own() {
    for flags in [&[][..], &["--stage"]] {
        let (disk, mut server) = serve(flags, &[]);
        let [first, second] = ["first", "second"].map(|name| json!({"threadId": name}));
        for (meta, path) in [(&first, "a"), (&second, "b"), (&first, "c"), (&second, "d")] {
            call_in(&mut server, meta, "write_file", json!({"path": path, "content": "x"})).ok();
        }
        call_in(&mut server, &first, "undo_change", json!({})).ok();
        assert!(disk.run(&[if flags.is_empty() { "history" } else { "apply" }]).status.success());
        let left = || ["a", "b", "c", "d"].map(|name| disk.exists(&format!("project/{name}")));
        assert_eq!(left(), [true, true, false, true]);
        if flags.is_empty() {
            assert!(disk.run(&["undo", "--job", "2"]).status.success());
            assert_eq!(left(), [true, false, false, false]);
        }
    }
}
