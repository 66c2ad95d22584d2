//! The limits in the manual, at their edges, and input that would take without end.

use std::fs::File;

use serde_json::json;

use super::{brief, project, search, serve};
use crate::support::assert_has;

#[test]
fn a_pattern_that_would_take_minutes_is_refused_or_answered() {
    let line = "A".repeat(400_000);
    let disk = project(&[("line", &line)]);
    let mut server = serve(&disk, &[]);
    let quadratic = ".*[^A-Z]|[A-Z]";
    assert_has(server.call("replace_in_files", search(quadratic, json!({"replacement": "x"}))).error(), &["too long"]);
    assert_eq!(brief(server.call("grep_files", search(quadratic, json!({"output": "count"}))).ok()), "line:1");
    let each = server.call("grep_files", search(quadratic, json!({"output": "matches"})));
    assert_has(each.notice(), &["too long for this pattern (line)"]);

    let wide = r"[\w\W]".repeat(5400);
    for (pattern, options) in [(wide.clone(), json!({"ignoreCase": true})), (format!("(?i){wide}"), json!({}))] {
        assert_has(server.call("grep_files", search(&pattern, options)).error(), &["too large to ignore case"]);
    }
    assert_eq!(disk.read("project/line"), line);
}

#[test]
fn a_long_line_and_a_heavy_pattern_are_searched_if_that_is_quick_and_named_if_not() {
    let line = |letter: &str| format!("{} x=last\nlast", letter.repeat(100_000));
    let disk = project(&[("accents", &line("é")), ("plain", &line("c"))]);
    let mut server = serve(&disk, &[]);
    // The quick way of searching cannot tell where a word ends among letters beyond ASCII.
    let heavy = r"a[ab]{2000}z|\b(x=)?last";
    let found = server.call("grep_files", search(heavy, json!({"output": "matches"})));
    assert_eq!(brief(found.ok()), "accents 2:last plain 1:x=last 2:last");
    assert_has(found.notice(), &["too long for this pattern (accents)"]);
    server.call("replace_in_files", search(heavy, json!({"path": "plain", "replacement": "${1}first"}))).ok();
    assert!(disk.read("project/plain").ends_with("c x=first\nfirst"));
}

#[test]
fn each_limit_on_an_argument_holds_at_its_edge() {
    let disk = project(&[("a", "a"), ("b", "b")]);
    let mut server = serve(&disk, &[]);
    for over in [0, 1] {
        let many_globs = vec!["g".repeat(255); 256 + over];
        for (tool, arguments) in [
            ("grep_files", search(&"a".repeat((32 << 10) + over), json!({}))),
            ("grep_files", search(&r"[\d-]".repeat(200 + over), json!({"ignoreCase": true, "path": "b"}))),
            ("grep_files", search("a", json!({"context": 100 + over}))),
            ("grep_files", search("a", json!({"excludePatterns": many_globs}))),
            ("search_files", search(&format!("**/{}", "a".repeat((64 << 10) - 3 + over)), json!({}))),
            ("search_files", search(&format!("{{1..{}}}", 1000 + over), json!({}))),
            ("diff_files", json!({"oldPath": "a", "newPath": "b", "context": 100 + over})),
        ] {
            let answer = server.call(tool, arguments);
            assert_eq!(answer.is_error(), over == 1, "{tool}: {}", answer.text());
        }
    }
}

#[test]
fn each_limit_on_a_file_holds_at_its_edge() {
    let disk = project(&[("small", "b\n"), ("sub/a", "needle")]);
    let mut server = serve(&disk, &[]);
    // Text for as far as that is tested, and then a hole.
    let file_of = |bytes: u64| {
        let path = disk.write("project/large", format!("needle\n{}", "hay\n".repeat(5000)));
        File::options().write(true).open(path).unwrap().set_len(bytes).unwrap();
    };
    for over in [0, 1] {
        disk.write("project/sub/.ignore", format!("a\n{}", "#".repeat((256 << 10) - 2 + over as usize)));
        let ignoring = server.call("grep_files", search("needle", json!({"path": "sub"})));
        assert_eq!(ignoring.notice().contains("unusable ignore file"), over == 1);

        file_of((16 << 20) + over);
        let spanning =
            server.call("grep_files", search("needle", json!({"path": "large", "multiline": true, "output": "files"})));
        assert_eq!(spanning.notice().contains("16 MiB"), over == 1);

        file_of((32 << 20) + over);
        let compared = server.call("diff_files", json!({"oldPath": "small", "newPath": "large"}));
        assert_eq!(compared.ok().contains("32 MiB"), over == 1);

        file_of((64 << 20) + over);
        let replaced = server
            .call("replace_in_files", search("needle", json!({"path": "large", "replacement": "pin", "dryRun": true})));
        assert_eq!(replaced.text().contains("over 64 MiB"), over == 1, "{}", replaced.text());
    }
}

#[test]
fn one_replacement_takes_ten_thousand_files_and_no_more() {
    let disk = project(&[("0", "old")]);
    let add =
        |number: usize| std::fs::hard_link(disk.path("project/0"), disk.path(&format!("project/{number}"))).unwrap();
    (1..=10_000).for_each(add);
    let refused = serve(&disk, &[]).call("replace_in_files", search("old", json!({"replacement": "new"})));
    assert_has(refused.error(), &["Nothing was changed", "Narrow"]);
    assert_eq!(disk.read("project/0"), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn a_walk_goes_2048_levels_down_from_wherever_it_starts() {
    use rustix::fs::{Mode, OFlags, mkdirat, openat};

    let disk = project(&[(".gitignore", "hidden")]);
    let mut folder = File::open(disk.path("project")).unwrap();
    for depth in 1..=2049 {
        mkdirat(&folder, "d", Mode::RWXU).unwrap();
        folder = openat(&folder, "d", OFlags::DIRECTORY, Mode::empty()).unwrap().into();
        for name in ["file", "hidden"].into_iter().filter(|_| depth >= 2048) {
            let file = openat(&folder, name, OFlags::CREATE | OFlags::WRONLY, Mode::RWXU).unwrap();
            rustix::io::write(file, b"needle").unwrap();
        }
    }
    let mut server = serve(&disk, &[]);
    let deepest = format!("project/{}file", "d/".repeat(2048));
    for (tool, arguments) in [
        ("grep_files", search("needle", json!({"output": "files"}))),
        ("search_files", search("**/file", json!({}))),
        ("find_files", search("file", json!({}))),
    ] {
        assert_eq!(
            server.pages(tool, arguments).concat().lines().map(|line| line.split('\t').next()).collect::<Vec<_>>(),
            [Some(&*deepest)]
        );
    }
    let near_the_end = json!({"path": "d/".repeat(2048), "replacement": "pin", "includeIgnored": true});
    assert_eq!(server.call("replace_in_files", search("needle", near_the_end)).field("files"), 4);
    let inside = server.call("grep_files", search("pin", json!({"path": "d/".repeat(2049), "output": "files"})));
    assert_eq!(inside.ok(), deepest.replace("/file", "/d/file"));
    // The standard library would need a descriptor for each level.
    assert!(std::process::Command::new("rm").arg("-rf").arg(disk.path("project")).status().unwrap().success());
}

#[test]
fn a_glob_of_unclosed_classes_gets_its_answer() {
    let (disk, glob) = (project(&[("a", "x")]), format!("[{}", "[:".repeat(30_000)));
    let mut server = serve(&disk, &[]);
    assert_has(server.call("search_files", json!({"path": ".", "pattern": glob})).error(), &["too complex"]);
    assert_has(server.call("grep_files", json!({"pattern": "x", "include": [glob]})).error(), &["Invalid glob"]);
}
