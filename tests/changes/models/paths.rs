//! Slips in a path.

use serde_json::json;

use super::serve;
use crate::support::assert_has;

#[test]
fn a_straight_quote_finds_a_curly_one_and_is_no_way_past_a_rule() {
    let files = [("Owner’s manual.txt", "manual"), ("Bob’s/“a”", "quoted"), ("Eve’s", "denied")];
    let (disk, mut server) = serve(&["--deny", "Eve’s"], &files);
    assert_eq!(server.read("Owner's manual.txt").ok(), "manual");
    assert_eq!(server.read("Bob's/\"a\"").ok(), "quoted");
    server.read("Eve's").denied();
    server.write("Bob's/new", "x").ok();
    assert!(disk.exists("project/Bob’s/new") && !disk.exists("project/Bob's"));
}

#[test]
fn a_near_miss_is_answered_with_allowed_names_only() {
    let files = [("src/helpers.py", ""), ("README.md", ""), ("secrets.txt", "")];
    let (disk, mut server) = serve(&["--deny", "secrets.txt"], &files);
    disk.link("project/outward", "../outside/secret.txt");
    for (path, meant) in [
        ("src/helper.py", "src/helpers.py"),
        ("scr/helpers.py", "src/helpers.py"),
        ("src/helpers.js", "src/helpers.py"),
        ("readme", "README.md"),
    ] {
        assert_has(server.read(path).error(), &["ENOENT", &format!("did you mean {}/{meant}?", disk.path("project"))]);
    }
    for path in ["secret.txt", "outwards", "unrelated", "scr/absent"] {
        assert!(!server.read(path).error().contains("did you mean"), "{path}");
    }
    for answer in [
        server.edit("src/helper.py", "a", "b"),
        server.write("scr/new.py", ""),
        server.call("list_directory", json!({"path": "scr"})),
        server.call("read_multiple_files", json!({"paths": ["src/helper.py"]})),
        server.apply(json!([{"op": "delete", "path": "src/helper.py"}])),
    ] {
        assert_has(answer.text(), &["did you mean"]);
    }
    let hidden = disk.serve(&["--hide-paths", "project"]).read("src/helper.py");
    assert_has(hidden.error(), &["did you mean project/src/helpers.py?"]);
}

#[test]
fn a_file_uri_is_a_path_and_another_address_is_none() {
    let (disk, mut server) = serve(&["--agent"], &[("a b", "text")]);
    let uri = |path: &str| format!("file://{}", disk.path(path));
    assert_eq!(server.read(&uri("project/a%20b")).ok(), "text");
    server.call("create_directory", json!({"path": uri("project/d")})).ok();
    server.apply(json!([{"op": "move", "paths": [uri("project/a b")], "destination": uri("project/d/")}])).ok();
    assert_eq!(disk.read("project/d/a b"), "text");
    let before = disk.snapshot("");
    server.read(&uri("outside/secret.txt")).denied();
    server.write(&uri("project/%2e%2e/outside/new"), "x").denied();
    assert_has(server.write("file://host/a", "x").error(), &["another host"]);
    assert_has(server.write("s3://bucket/a", "x").error(), &["local files"]);
    assert_eq!(disk.snapshot(""), before);
}

#[test]
fn a_slip_is_understood_by_a_read_and_makes_no_stray_file() {
    let (disk, mut server) = serve(&["--agent"], &[("src/a b", "text")]);
    let (before, quoted) = (disk.snapshot("project"), format!("\"{}\"", disk.path("project/src/a b")));
    for path in [&quoted, "'src/a b'", "`src/a b`", "src/a b ", "src/a b\n", " src/a b", "src\\a b", "src/a\\ b"] {
        let read = server.read(path);
        assert_eq!(read.ok(), "text");
        assert_has(read.notice(), &["taken as src/a b"]);
        for answer in [
            server.write(path, "x"),
            server.delete(path),
            server.call("create_directory", json!({"path": path})),
            server.apply(json!([{"op": "copy", "path": "src", "destination": path}])),
        ] {
            assert_has(answer.error(), &["Did you mean src/a b?"]);
        }
    }
    assert_has(server.write("$HOME/a", "x").error(), &["variable"]);
    let transfers = ["move_file", "copy_file"].map(|tool| server.transfer(tool, "src/a b", "new/"));
    for answer in transfers.into_iter().chain([server.write("new/", "x")]) {
        assert_has(answer.error(), &["names a folder"]);
    }
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn an_odd_name_that_exists_or_is_insisted_on_is_taken_as_it_is() {
    let (disk, mut server) = serve(&[], &[("a", "plain"), ("a ", "spaced"), (" d/old", "")]);
    assert_eq!(server.read("a ").ok(), "spaced");
    for (path, name) in [("a ", "a "), (" d/new", " d/new"), ("'b'/.", "'b'"), ("c\\x2d", "c\\x2d")] {
        server.write(path, "new").ok();
        assert_eq!(disk.read(&format!("project/{name}")), "new");
    }
    assert_eq!(disk.read("project/a"), "plain");
}

#[test]
fn parents_are_made_for_a_model_and_the_tools_say_so() {
    let (disk, mut server) = serve(&["--agent"], &[("src/a", "text"), ("2024/a", "")]);
    server.write("w/x/a", "text").ok();
    server.append("p/a", "text").ok();
    server.transfer("copy_file", "src/a", "c/a").ok();
    server.transfer("move_file", "c/a", "m/a").ok();
    ["w/x/a", "p/a", "m/a"].iter().for_each(|path| assert_eq!(disk.read(&format!("project/{path}")), "text"));
    assert_has(server.write("scr/b", "").notice(), &["Did you mean src?"]);
    server.undo(None).ok();
    assert!(!disk.exists("project/scr") && !server.write("2025/a", "").notice().contains("mean"));
    for (flags, are_made) in
        [(&["--agent"][..], true), (&[], false), (&["--agent", "--disable-tool", "create_directory"], false)]
    {
        let (disk, mut server) = serve(flags, &[]);
        let tools = server.request("tools/list", json!({})).to_string();
        assert_eq!(tools.contains("parent directory must exist"), !are_made);
        assert_eq!((server.write("d/a", "").is_error(), disk.exists("project/d")), (!are_made, are_made));
    }
}

#[test]
fn the_name_of_an_allowed_directory_is_answered_with_its_path() {
    let (disk, mut server) = serve(&["--agent"], &[("src/a", "")]);
    assert_has(server.read("project/src/a").error(), &["ENOENT", "did you mean src/a?"]);
    let file = disk.write("Downloads/a", "text");
    let mut server = disk.serve(&["--agent", "project", "Downloads"]);
    assert_has(server.call("list_directory", json!({"path": "Downloads"})).error(), &[&disk.path("Downloads")]);
    for answer in [server.read("Downloads/a"), server.write("downloads/a", "x")] {
        assert_has(answer.error(), &["relative path starts in", &file]);
    }
    assert!(!disk.exists("project/downloads"));
    for path in ["./Downloads/a", "Downloads/b", "project/a"] {
        server.write(path, "x").ok();
        assert!(disk.exists(&format!("project/{path}")));
    }
}
