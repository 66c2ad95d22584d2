use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use serde_json::{Value, json};

use super::{make_fifo, project, serve};
use crate::support::assert_has;

#[test]
fn links_and_fifos_list_as_files_and_reveal_nothing_outside() {
    let disk = project(&[("b.txt", &"x".repeat(1152)), ("A/x", ""), ("key.pem", "secret")]);
    disk.link("project/in", "b.txt");
    disk.link("project/out", "../outside/secret.txt");
    disk.link("project/to-key", "key.pem");
    make_fifo(&disk.path("project/pipe"));
    let mut server = serve(&disk, &["--safe"]);
    let listed = server.call("list_directory", json!({"path": "."}));
    assert_eq!(listed.ok(), "[DIR] A\n[FILE] b.txt\n[FILE] in\n[FILE] out\n[FILE] pipe\n[FILE] to-key");
    let expected = "\
[DIR] A                              \n\
[FILE] b.txt                             1.13 KB
[FILE] in                                1.13 KB
[FILE] out                               unknown
[FILE] pipe                                  0 B
[FILE] to-key                            unknown

Total: 5 files, 1 directories
Combined size: 2.25 KB (excludes 2 files of unknown size)";
    assert_eq!(server.call("list_directory_with_sizes", json!({"path": "."})).ok(), expected);
}

#[test]
fn sorting_by_size_puts_the_largest_first_and_the_unknown_last() {
    let disk = project(&[("a", ""), ("b", "333"), ("c", "1")]);
    disk.link("project/0", "nowhere");
    let answer = serve(&disk, &[]).call("list_directory_with_sizes", json!({"path": ".", "sortBy": "size"}));
    assert_eq!(answer.ok().lines().take(4).map(|line| &line[7..8]).collect::<String>(), "bca0");
}

#[test]
fn an_odd_name_cannot_pass_for_another_entry_and_can_be_read_as_listed() {
    let disk = project(&[("a\n[FILE] b", "first")]);
    let takes_any_bytes = fs::write(disk.top.join("project").join(OsStr::from_bytes(b"caf\xe9")), "second").is_ok();
    let mut server = serve(&disk, &[]);
    let listed = server.call("list_directory", json!({"path": "."}));
    let names: Vec<_> = listed.ok().lines().map(|line| &line["[FILE] ".len()..]).collect();
    assert_eq!(names, [r#""a\n[FILE] b""#, r#""caf\xe9""#][..1 + usize::from(takes_any_bytes)]);
    let found = server.call("search_files", json!({"path": ".", "pattern": "*"}));
    let contents: Vec<_> = found.ok().lines().map(|path| server.read(path).ok().to_owned()).collect();
    assert_eq!(contents, ["first", "second"][..names.len()]);
    let matched = server.call("grep_files", json!({"path": ".", "pattern": "s", "output": "files"}));
    assert_eq!(matched.ok(), found.ok());
}

#[test]
fn a_tree_is_the_reference_json_or_an_outline() {
    let disk = project(&[("src/deep/a \"b\"", ""), ("z", ""), ("  indented", ""), ("node_modules/x", "")]);
    disk.mkdir("project/src/empty");
    let mut server = serve(&disk, &[]);
    let folder = |name: &str, children: Value| json!({"name": name, "type": "directory", "children": children});
    let file = |name: &str| json!({"name": name, "type": "file"});
    let src = folder("src", json!([folder("deep", json!([file("a \"b\"")])), folder("empty", json!([]))]));
    let tree = server.call("directory_tree", json!({"path": ".", "excludePatterns": ["node_modules"]}));
    assert_eq!(tree.ok(), serde_json::to_string_pretty(&json!([file("  indented"), src, file("z")])).unwrap());
    assert_eq!(tree.field("truncated"), false);
    let outline = server.call("directory_tree", json!({"path": ".", "format": "text", "depth": 2}));
    assert_eq!(outline.ok(), "./  indented\nnode_modules/\n  x\nsrc/\n  deep/\n  empty/\nz");
}

#[test]
fn a_tree_drops_to_the_deepest_level_that_fits() {
    let disk = project(&[]);
    for number in 0..27 {
        disk.write(&format!("project/{}/{}/{}/file", number / 9, number / 3 % 3, number % 3), "");
    }
    let mut whole = serve(&disk, &[]);
    let mut to_depth = |depth: u64| whole.call("directory_tree", json!({"path": ".", "depth": depth})).ok().to_owned();
    for (limit, depth) in [(600, 1), (2000, 2), (6000, 3)] {
        let tree =
            serve(&disk, &["--max-reply-bytes", &limit.to_string()]).call("directory_tree", json!({"path": "."}));
        assert_eq!(tree.ok(), to_depth(depth));
        assert!(to_depth(depth + 1).len() > limit * 3 / 4);
        assert_has(tree.notice(), &[&format!("depth {depth}")]);
        assert_eq!(tree.field("truncated"), true);
    }
}

#[test]
fn a_first_level_that_does_not_fit_comes_in_pages_of_valid_json() {
    let disk = project(&[]);
    let names: Vec<_> = (10..60).map(|number| number.to_string()).collect();
    names.iter().for_each(|name| drop(disk.write(&format!("project/{name}/file"), "")));
    let mut server = serve(&disk, &["--max-reply-bytes", "1000"]);
    let (mut cursor, mut listed) = (json!(""), Vec::new());
    while cursor.is_string() {
        let page = server.call("directory_tree", json!({"path": ".", "cursor": cursor}));
        listed.extend(serde_json::from_str::<Vec<Value>>(page.ok()).unwrap());
        cursor = page.field("nextCursor").clone();
    }
    assert_eq!(listed, names.iter().map(|name| json!({"name": name, "type": "directory"})).collect::<Vec<_>>());
}
