use std::fs;

use serde_json::json;

use super::{brief, make_fifo, project, random, search, serve, utf16};
use crate::{documents::make, support::assert_has};

#[test]
fn options_select_files_and_lines() {
    let disk = project(&[
        (".git/config", "cat\n"),
        (".gitignore", "out\n"),
        (".hidden", "cat\n"),
        ("a.rs", "cat\nconcat(x)\nCat"),
        ("out/c.rs", "cat\n"),
        ("src/b.md", "a cat\r\n\r\n"),
    ]);
    let mut server = serve(&disk, &[]);
    for (pattern, options, expected) in [
        ("cat", json!({}), ".hidden 1:cat a.rs 1:cat 2:concat(x) src/b.md 1:a cat"),
        ("cat", json!({"output": "count"}), ".hidden:1 a.rs:2 src/b.md:1"),
        ("cat", json!({"output": "files", "includeIgnored": true}), ".git/config .hidden a.rs out/c.rs src/b.md"),
        ("cat", json!({"path": "a.rs", "ignoreCase": true, "wholeWord": true}), "a.rs 1:cat 3:Cat"),
        ("t(", json!({"literal": true}), "a.rs 2:concat(x)"),
        ("cat", json!({"output": "files", "include": ["*.md", "*.rs"]}), "a.rs src/b.md"),
        ("cat", json!({"output": "files", "include": ["src/**"]}), "src/b.md"),
        ("cat", json!({"output": "files", "excludePatterns": ["src", ".*"]}), "a.rs"),
        (" cat$", json!({}), "src/b.md 1:a cat"),
        ("^$", json!({}), "src/b.md 2:"),
        (r"\Acon", json!({}), "a.rs 2:concat(x)"),
        (r"cat\s", json!({}), "No matches found"),
    ] {
        assert_eq!(
            brief(server.call("grep_files", search(pattern, options.clone())).ok()),
            expected,
            "{pattern} {options}"
        );
    }
    assert_has(server.call("grep_files", search("dog", json!({}))).notice(), &["1 ignored entry", "includeIgnored"]);
    assert_has(server.call("grep_files", search("cat", json!({"include": ["src"]}))).notice(), &["folder/**"]);
}

#[test]
fn context_is_right_across_blocks_and_pages() {
    let mut pick = random(7);
    let lines: Vec<_> =
        (0..4000).map(|_| ["hay🙂", "needle"][usize::from(pick(40) == 0)].repeat(1 + pick(20))).collect();
    let text = lines.join("\n");
    let disk = project(&[("plain", &text)]);
    disk.write("project/wide", utf16(&text, u16::to_be_bytes));
    let mut server = serve(&disk, &["--max-reply-bytes", "9000"]);
    for (name, context) in [("plain", 0), ("plain", 3), ("wide", 3), ("plain", 50)] {
        let (mut expected, mut last) = (format!("project/{name}"), None);
        for (index, line) in lines.iter().enumerate() {
            let near = &lines[index.saturating_sub(context)..lines.len().min(index + context + 1)];
            if near.iter().any(|line| line.starts_with('n')) {
                let gap =
                    if context > 0 && last.replace(index).is_some_and(|last| last + 1 < index) { "\n--" } else { "" };
                expected += &format!("{gap}\n{}{}{line}", index + 1, if line.starts_with('n') { ':' } else { '-' });
            }
        }
        let pages = server.pages("grep_files", search("needle", json!({"path": name, "context": context})));
        assert!(pages.concat() == expected, "{name} with context {context}");
    }
}

#[test]
fn a_line_of_any_length_is_cut_around_its_match() {
    let disk = project(&[]);
    let mut server = serve(&disk, &[]);
    // The second puts the match across the end of the first part of a line that is searched in parts.
    for before in [100_000, (2 << 20) - 1, 5 << 20] {
        disk.write("project/min.js", format!("{}needle{}\nneedle", "é".repeat(before), "é".repeat(40_000)));
        let answer = server.call("grep_files", search("needle", json!({})));
        assert_eq!(brief(answer.ok()), format!("min.js 1:…{}needle{}… 2:needle", "é".repeat(75), "é".repeat(172)));
    }
    disk.write("project/min.js", format!("x{}x", "y".repeat(9 << 20)));
    let answer = server.call("grep_files", search("^yy", json!({})));
    assert_eq!(answer.ok(), "No matches found");
    assert_has(answer.notice(), &["in parts"]);
}

#[test]
fn whatever_is_not_searched_is_counted() {
    let disk = project(&[("binary", "needle\0"), ("marked", "\u{feff}needle")]);
    disk.write("project/latin", b"needle caf\xe9");
    disk.write("project/paper.pdf", make::pdf_of(["hay", "a needle"]));
    disk.write("project/torn.pdf", "%PDF-1.4 needle");
    disk.link("project/link", "../outside/secret.txt");
    make_fifo(&disk.path("project/pipe"));
    let mut server = serve(&disk, &[]);
    let plain = server.call("grep_files", search("^needle|SECRET", json!({})));
    assert_eq!(brief(plain.ok()), "latin 1:needle caf\u{fffd} marked 1:needle");
    assert_has(plain.notice(), &["2 documents, 1 binary file, 1 link, 1 special file", "documents: true", "encoding"]);
    assert_has(server.call("grep_files", search("x", json!({"path": "pipe"}))).error(), &["FIFO"]);

    let all = server.call("grep_files", search("a needle", json!({"documents": true})));
    let line = server.read("paper.pdf").ok().lines().position(|line| line == "a needle").unwrap() + 1;
    assert_eq!(brief(all.ok()), format!("paper.pdf {line}:a needle"));
    assert_has(all.notice(), &["1 document with no readable text (torn.pdf)"]);
}

#[test]
fn a_bad_pattern_is_an_error_that_says_so() {
    let disk = project(&[("a", "a)(b")]);
    let mut server = serve(&disk, &[]);
    for (pattern, cause) in [
        ("foo(", "Invalid regex"),
        ("a)(b", "literal: true"),
        ("(?<=a)b", "look-behind"),
        (r"\p{Nothing}", "Unicode property"),
        (r"a\nb", "span lines"),
        (r"\w{1000}{1000}", "too large"),
        (&"(".repeat(5000), "Invalid regex"),
        (&"a".repeat(40_000), "too large"),
    ] {
        assert_has(server.call("grep_files", search(pattern, json!({}))).error(), &[cause]);
    }
    assert_has(server.call("grep_files", search("a", json!({"include": ["{a"]}))).error(), &["Invalid glob"]);
    assert_has(server.call("grep_files", search("a", json!({"context": 101}))).error(), &["at most 100"]);
}

#[test]
fn a_cursor_inside_a_file_names_it_and_says_what_became_of_it() {
    let lines = "needle\n".repeat(200);
    let disk = project(&[("log", &lines), ("next", &"a needle\n".repeat(200))]);
    let mut server = serve(&disk, &["--max-reply-bytes", "1500"]);
    let first = server.call("grep_files", search("needle", json!({})));
    let mut second = || server.call("grep_files", search("needle", json!({"cursor": first.field("nextCursor")})));
    let next_line = format!("{}:needle\n", first.ok().lines().count());
    assert_has(second().notice(), &["still from project/log"]);

    disk.write("project/log", lines.repeat(2));
    assert!(second().ok().starts_with(&next_line));
    assert_has(second().notice(), &["project/log has changed"]);

    fs::rename(disk.path("project/next"), disk.path("project/log")).unwrap();
    assert!(second().ok().starts_with("project/log\n1:a needle\n"));
    assert_has(second().notice(), &["project/log was replaced"]);
}
