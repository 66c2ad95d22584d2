//! Reading, listing and searching.

use serde_json::json;

use super::project;
use crate::support::assert_has;

#[test]
fn files_are_read_by_relative_and_absolute_paths() {
    let disk = project();
    let mut server = disk.serve(&["project"]);
    for path in ["sub/b é.txt", "./empty/../sub/b é.txt", &disk.path("project/sub/b é.txt")] {
        assert_eq!(server.read(path).ok(), "needle\n");
    }
    assert_has(server.call("read_multiple_files", json!({"paths": ["a.txt", "sub/deep/c.md"]})).ok(), &["two", "too"]);
    assert_has(server.call("get_file_info", json!({"path": "a.txt"})).ok(), &["size: 10", "isFile: true"]);
    assert_has(server.read("missing.txt").error(), &["ENOENT"]);
    assert_has(server.read("a.txt/below").error(), &["ENOTDIR"]);
    assert_has(server.read("sub").error(), &["directory"]);
}

#[test]
fn folders_are_listed_and_searched() {
    let disk = project();
    let mut server = disk.serve(&["project"]);
    assert_eq!(server.call("list_directory", json!({"path": "."})).ok(), "[FILE] a.txt\n[DIR] empty\n[DIR] sub");
    assert_has(server.call("list_directory_with_sizes", json!({"path": "sub"})).ok(), &["b é.txt", "7 B"]);
    assert_has(server.call("directory_tree", json!({"path": "."})).ok(), &["deep", "c.md"]);
    let found = server.call("search_files", json!({"path": ".", "pattern": "sub/**/*.md"}));
    assert_eq!(std::path::Path::new(found.ok()), disk.top.join("project/sub/deep/c.md"));
    assert_has(server.call("grep_files", json!({"path": ".", "pattern": "needle"})).ok(), &["b é.txt", "a needle too"]);
}

#[test]
fn a_folder_larger_than_one_answer_of_the_system_is_listed_whole() {
    let disk = project();
    let names: Vec<_> = (0..300).map(|number| format!("{number:0>120}")).collect();
    names.iter().for_each(|name| drop(disk.write(&format!("project/empty/{name}"), "")));
    let pages = disk.serve(&["project"]).pages("list_directory", json!({"path": "empty"}));
    let listed: Vec<_> = pages.iter().flat_map(|page| page.lines()).map(|line| &line["[FILE] ".len()..]).collect();
    assert_eq!(listed, names);
}
