use serde_json::json;

use super::{brief, project, search, serve};
use crate::support::assert_has;

#[test]
fn globs_mean_what_they_do_in_the_reference() {
    let disk = project(&[".rc", "a.py", "a1", "a10", "café.md", "src/b.rs", "src/deep/c.py"].map(|name| (name, "")));
    let mut server = serve(&disk, &[]);
    for (pattern, expected) in [
        ("*", ".rc a.py a1 a10 café.md src"),
        ("**/*.py", "a.py src/deep/c.py"),
        ("src/**", "src/b.rs src/deep src/deep/c.py"),
        ("src/**/*.{rs,py}", "src/b.rs src/deep/c.py"),
        ("{**/*.rs,*.md}", "café.md src/b.rs"),
        ("{,src/deep/}?.py", "a.py src/deep/c.py"),
        ("caf?.md", "café.md"),
        ("*[éè]*", "café.md"),
        ("[!a-c]*", ".rc src"),
        ("a{1..9}", "a1"),
        ("a+([[:digit:]])", "a1 a10"),
        ("@(a|café).*", "a.py café.md"),
        ("!**/*.*", "a1 a10 src src/deep"),
        ("A.PY", "No matches found"),
        ("a[", "No matches found"),
    ] {
        assert_eq!(brief(server.call("search_files", search(pattern, json!({}))).ok()), expected, "{pattern}");
    }
    for (exclusion, expected) in [
        ("deep", "src src/b.rs"),
        ("*.rs", "src src/b.rs src/deep src/deep/c.py"),
        ("**/*.rs", "src src/deep src/deep/c.py"),
        ("**/deep/**", "src src/b.rs"),
        ("dee", "src src/b.rs src/deep src/deep/c.py"),
    ] {
        let found = server.call("search_files", search("src{,/**}", json!({"excludePatterns": [exclusion]})));
        assert_eq!(brief(found.ok()), expected, "{exclusion}");
    }
}

#[test]
fn a_glob_that_stands_for_millions_is_answered_and_a_bad_one_is_named() {
    let name = "ab".repeat(13);
    let disk = project(&[(&name, "")]);
    let mut server = serve(&disk, &[]);
    let mut find = |pattern: &str| server.call("search_files", search(pattern, json!({})));
    assert_eq!(brief(find(&format!("{}?", "{a,b}".repeat(25))).ok()), name);
    assert_eq!(find(&format!("{}c", "*a".repeat(200))).ok(), "No matches found");
    for (pattern, cause) in [
        ("!(a)".to_owned(), "extglob"),
        ("[z-a]".to_owned(), "malformed"),
        ("{1..999999999}".to_owned(), "range"),
        ("{1..999}".repeat(2000), "too complex"),
        ("{".repeat(60_000), "too complex"),
        ("[".repeat(60_000), "too complex"),
        (format!("{}{}", "{a,".repeat(100), "}".repeat(100)), "nested"),
        ("a".repeat(70_000), "64 KiB"),
    ] {
        assert_has(find(&pattern).error(), &["Invalid glob", cause]);
    }
}

#[test]
fn finding_nothing_says_when_a_deeper_search_would_find_something() {
    let disk = project(&[("src/a.py", "")]);
    let mut server = serve(&disk, &[]);
    let shallow = server.call("search_files", search("*.py", json!({})));
    assert_eq!(shallow.ok(), "No matches found");
    assert_has(shallow.notice(), &["\"**/*.py\""]);
    assert_eq!(server.call("search_files", search("*.rs", json!({}))).notice(), "");
}

#[test]
fn ignore_files_count_as_they_do_in_git() {
    let disk = project(&[
        (".git/info/exclude", "local\n"),
        (".gitignore", "\u{feff}*.log\r\n/top\r\nbuild/\r\nsrc/made.c\r\n"),
        ("src/.gitignore", "!kept.log\n"),
        ("src/.ignore", "quiet\n"),
        ("vendor/.git", "gitdir: elsewhere"),
    ]);
    for name in
        "a.log top local build/x src/top src/build src/made.c src/kept.log src/b.log src/quiet vendor/c.log".split(' ')
    {
        disk.write(&format!("project/{name}"), "");
    }
    let mut server = serve(&disk, &[]);
    let mut find =
        |path: &str| server.call("search_files", search("**/[!.]*", json!({"path": path, "gitignore": true})));
    let all = find(".");
    assert_eq!(brief(all.ok()), "src src/build src/kept.log src/top vendor vendor/c.log");
    assert_eq!(all.notice(), "Ignore files hid entries such as a.log. Pass gitignore: false to see them.");
    assert_eq!(brief(find("src").ok()), "src/build src/kept.log src/top");
    assert_eq!(brief(find("build").ok()), "build/x");
    let tree = server.call("directory_tree", json!({"path": ".", "format": "text", "depth": 1, "gitignore": true}));
    assert_eq!(brief(tree.ok()), ".gitignore src/ vendor/");
    assert_eq!(brief(server.call("search_files", search("*.log", json!({}))).ok()), "a.log");
}

#[test]
fn ignore_files_outside_the_boundary_or_denied_have_no_say() {
    let disk = project(&[("a.txt", ""), ("sub/b.txt", ""), (".ignore", "*.txt")]);
    disk.write(".gitignore", "*.txt");
    disk.link("project/sub/.gitignore", "../../.gitignore");
    let mut server = serve(&disk, &["--deny", ".ignore", "--sandbox", "off"]);
    assert_eq!(
        brief(server.call("search_files", search("**/*.txt", json!({"gitignore": true}))).ok()),
        "a.txt sub/b.txt"
    );
}

#[test]
fn a_source_archive_that_ignores_all_of_itself_is_still_searched() {
    let disk =
        project(&[(".gitignore", "*.o\n/*\n"), ("a.c", ""), ("a.o", ""), ("env/.gitignore", "*"), ("env/b.c", "")]);
    let mut server = serve(&disk, &[]);
    let mut find = || brief(server.call("search_files", search("**/?.?", json!({"gitignore": true}))).ok());
    assert_eq!(find(), "a.c");
    disk.mkdir("project/.git");
    assert_eq!(find(), "No matches found");
}
