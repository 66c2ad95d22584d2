//! Arguments as models really send them.

use serde_json::json;

use crate::support::{Disk, assert_has};

#[test]
fn nulls_strings_and_snake_case_are_understood() {
    let disk = Disk::new();
    disk.write("project/a.txt", "a\nb\nc\n");
    let mut server = disk.serve(&["project"]);
    for mut arguments in [
        json!({"head": "2"}),
        json!({"head": 2.0, "tail": null, "cursor": null}),
        json!({"head": 2, "start_line": "1", "line_numbers": "false"}),
    ] {
        arguments["path"] = "a.txt".into();
        let answer = server.call("read_text_file", arguments);
        assert_eq!((answer.ok(), answer.notice()), ("a\nb", ""));
    }
    assert_has(server.call("read_multiple_files", json!({"paths": "[\"a.txt\"]"})).ok(), &["a\nb\nc"]);
    let search = json!({"path": ".", "pattern": "*.txt", "excludePatterns": null});
    assert_has(server.call("search_files", search).ok(), &["a.txt"]);
    server.call("edit_file", json!({"path": "a.txt", "edits": r#"[{"old_text": "b", "new_text": "B"}]"#})).ok();
    assert_eq!(disk.read("project/a.txt"), "a\nB\nc\n");
}

#[test]
fn a_string_is_never_parsed_again() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for content in ["null", "[1,  2]", "\"quoted\"", "007"] {
        server.call("write_file", json!({"path": "a.json", "content": content})).ok();
        assert_eq!(disk.read("project/a.json"), content);
    }
}

#[test]
fn a_wrong_or_missing_argument_is_named() {
    let disk = Disk::new();
    disk.write("project/a.txt", "a");
    let mut server = disk.serve(&["project"]);
    for (arguments, name) in [
        (json!({}), "`path`"),
        (json!({"path": 7}), "`path`"),
        (json!({"path": "a.txt", "head": -1}), "`head`"),
        (json!({"path": "a.txt", "head": 1.5}), "`head`"),
        (json!({"path": "a.txt", "startLine": 0}), "`startLine`"),
        (json!({"path": "a.txt", "startLine": 1, "start_line": 2}), "`startLine`"),
    ] {
        assert_has(server.call("read_text_file", arguments).error(), &[name]);
    }
    assert_eq!(server.call("read_text_file", json!({"path": "a.txt", "head": 1e30})).ok(), "a");
}

#[test]
fn an_unknown_argument_stops_a_change_and_is_noted_on_a_read() {
    let disk = Disk::new();
    disk.write("project/a.txt", "old");
    let mut server = disk.serve(&["project"]);
    let answer = server.call("write_file", json!({"path": "a.txt", "content": "new", "dry_run": true}));
    assert_has(answer.error(), &["dry_run", "path, content"]);
    let edits = json!([{"oldText": "old", "newText": "new"}]);
    server.call("edit_file", json!({"path": "a.txt", "edits": edits, "dry_run": true})).ok();
    assert_eq!(disk.read("project/a.txt"), "old");

    let answer = server.call("read_text_file", json!({"path": "a.txt", "colour": 2}));
    assert_eq!(answer.ok(), "old");
    assert_has(answer.notice(), &["Ignored", "colour"]);
    assert_eq!(answer.field("notice"), answer.notice());
}

#[test]
fn an_empty_string_is_absent_where_it_can_mean_nothing_else() {
    let disk = Disk::new();
    disk.write("project/a.txt", "old");
    let mut server = disk.serve(&["project"]);
    let blanks = json!({"path": "a.txt", "encoding": "", "cursor": "", "head": "", "lineNumbers": ""});
    let answer = server.call("read_text_file", blanks);
    assert_eq!((answer.ok(), answer.notice()), ("old", ""));
    assert_has(server.call("grep_files", json!({"path": ".", "pattern": "old", "output": ""})).ok(), &["1:old"]);

    let edit = |name: &str| json!({"path": "a.txt", "edits": [{"oldText": "old", "newText": ""}], name: ""});
    assert_has(server.call("edit_file", edit("dryRun")).error(), &["`dryRun`"]);
    assert_eq!(disk.read("project/a.txt"), "old");
    server.call("edit_file", edit("encoding")).ok();
    assert_eq!(disk.read("project/a.txt"), "");
}

#[test]
fn an_argument_of_another_tool_is_answered_with_ours() {
    let disk = Disk::new();
    disk.write("project/a.txt", "old");
    let mut server = disk.serve(&["project"]);
    for (theirs, ours) in [
        ("glob", "include"),
        ("-A", "context"),
        ("-i", "ignoreCase"),
        ("output_mode", "output"),
        ("excludePattern", "excludePatterns"),
        ("IgnoreCase", "ignoreCase"),
    ] {
        let answer = server.call("grep_files", json!({"path": ".", "pattern": "old", theirs: "x"}));
        assert_has(answer.notice(), &[&format!("{theirs:?} (use `{ours}`)")]);
    }
    let unrelated = server.call("grep_files", json!({"path": ".", "pattern": "old", "zebra": 1}));
    assert_eq!(unrelated.notice(), "Ignored the unknown argument \"zebra\".");
    assert_has(server.call("read_text_file", json!({"file_path": "a.txt"})).error(), &["\"file_path\" (use `path`)"]);
    let edits = json!([{"old_string": "old", "new_string": "new"}]);
    assert_has(server.call("edit_file", json!({"path": "a.txt", "edits": edits})).error(), &["(use `oldText`)"]);
}
