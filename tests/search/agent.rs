//! The defaults of `--agent`.

use serde_json::json;

use super::{project, search};
use crate::support::{Disk, Server, assert_has};

fn python_project() -> (Disk, Server) {
    let disk = project(&[
        (".gitignore", ".venv\n"),
        (".git/config", ""),
        (".venv/lib/site.py", "needle"),
        ("logo.png", "\0"),
        ("src/app.py", "needle"),
    ]);
    let server = disk.serve(&["--agent", "project"]);
    (disk, server)
}

#[test]
fn a_tree_is_an_outline_that_obeys_ignore_files_unless_asked_otherwise() {
    let (_disk, mut server) = python_project();
    let tree = server.call("directory_tree", json!({"path": "."}));
    assert_eq!(tree.ok(), ".gitignore\nlogo.png\nsrc/\n  app.py");
    assert_has(tree.notice(), &["such as .venv.", "gitignore: false"]);
    let asked = server.call("directory_tree", json!({"path": ".", "gitignore": false, "format": "json"}));
    assert_has(asked.ok(), &["\"name\": \"site.py\""]);
}

#[test]
fn a_search_says_when_ignore_files_hid_a_match_and_only_then() {
    let (_disk, mut server) = python_project();
    for tool in ["search_files", "find_files"] {
        let hiding = server.call(tool, search("**/*.py", json!({})));
        assert!(hiding.ok().contains("app.py") && !hiding.ok().contains("site.py"));
        assert_has(hiding.notice(), &[".venv/lib/site.py", "gitignore: false"]);
        assert_eq!(server.call(tool, search("**/app.py", json!({}))).notice(), "");
        assert!(!server.call(tool, search("**/config*", json!({}))).notice().contains("hid"));
        assert_has(server.call(tool, search(".git/*", json!({}))).notice(), &[".git/config"]);
        assert_has(server.call(tool, search("**/*.py", json!({"gitignore": false}))).ok(), &["site.py"]);
    }
}

#[test]
fn what_a_search_skipped_is_told_only_if_it_may_explain_the_result() {
    let (_disk, mut server) = python_project();
    assert_eq!(server.call("grep_files", search("needle", json!({}))).notice(), "");
    assert_has(server.call("grep_files", search("absent", json!({}))).notice(), &["1 binary file", "includeIgnored"]);
    let dry_run = server.call("replace_in_files", search("needle", json!({"replacement": "pin", "dryRun": true})));
    assert!(dry_run.ok().ends_with("app.py\n1-needle\n1+pin") && dry_run.notice().is_empty());
}

#[test]
fn an_empty_folder_says_so_and_a_folder_of_folders_does_not_pass_for_empty() {
    let disk = project(&[("videos/2024/film", "large")]);
    disk.mkdir("project/empty");
    let (mut agent, mut program) = (disk.serve(&["--agent", "project"]), disk.serve(&["project"]));
    for tool in ["list_directory", "list_directory_with_sizes", "directory_tree"] {
        assert_eq!(agent.call(tool, json!({"path": "empty"})).notice(), "The folder is empty.");
        assert_eq!(program.call(tool, json!({"path": "empty"})).notice(), "The folder is empty.");
    }
    assert_eq!(agent.call("directory_tree", json!({"path": "videos", "excludePatterns": ["2024"]})).notice(), "");
    assert_has(
        agent.call("list_directory_with_sizes", json!({"path": "videos"})).notice(),
        &["leaves out", "find_files"],
    );
}

#[test]
fn ignore_files_above_a_subfolder_count_and_a_path_is_taken_back_as_it_was_given() {
    let (disk, mut server) = python_project();
    disk.write("project/src/deep/.venv/hidden.py", "needle");
    disk.write("project/~/home.py", "needle");
    for (path, count) in [(".", 2), ("src", 1), ("src/deep", 0)] {
        let found = server.call("grep_files", search("needle", json!({"path": path, "output": "files"})));
        let paths: Vec<_> = found.ok().lines().filter(|line| line.ends_with(".py")).collect();
        assert_eq!(paths.len(), count, "{path}");
        paths.iter().for_each(|path| assert_eq!(server.read(path).ok(), "needle"));
    }
}
