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
    assert_has(plain.notice(), &["Skipped 2 documents.", "documents: true", "encoding"]);
    let nothing = server.call("grep_files", search("absent", json!({"documents": false})));
    assert_has(nothing.notice(), &["2 documents, 1 binary file, 1 link, 1 special file"]);
    assert_has(server.call("grep_files", search("x", json!({"path": "pipe"}))).error(), &["FIFO"]);

    let all = server.call("grep_files", search("a needle", json!({"documents": true})));
    let line = server.read("paper.pdf").ok().lines().position(|line| line == "a needle").unwrap() + 1;
    assert_eq!(brief(all.ok()), format!("paper.pdf [page 2] {line}:a needle"));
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
        (r"a\nb", "multiline: true"),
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

#[test]
fn matches_gives_the_matched_text_alone() {
    let disk = project(&[("a", "tax 3.50, total 12.00\nnone\r\n7.25\r\n")]);
    let mut server = serve(&disk, &[]);
    let mut matches = |pattern| server.pages("grep_files", json!({"pattern": pattern, "output": "matches"})).concat();
    assert_eq!(brief(&matches(r"\d+\.\d+")), "a 1:3.50 1:12.00 3:7.25");
    assert_eq!(brief(&matches("5*")), "a 1:5 3:5");

    // Each is found once, wherever the parts of a line of over 4 MiB end and overlap.
    let mut line = vec![b' '; 5 << 20];
    let starts = [32 << 10, (16 << 10) + 20, (16 << 10) + 1, (16 << 10) - 20, 2].map(|back| (4 << 20) - back);
    starts.iter().enumerate().for_each(|(nth, at)| line[*at..at + 4].fill(b'1' + nth as u8));
    disk.write("project/a", line);
    assert_eq!(brief(&matches("[0-9]+")), "a 1:1111 1:2222 1:3333 1:4444 1:5555");
}

#[test]
fn a_match_may_span_lines_whatever_their_ends() {
    let text = "one\nfn a(\n  x) fn b(\n)\ntwo\nthree\nfn c()";
    let disk = project(&[("lf", text), ("crlf", &text.replace('\n', "\r\n")), ("cr", &text.replace('\n', "\r"))]);
    disk.write("project/wide", utf16(text, u16::to_le_bytes));
    let mut server = serve(&disk, &[]);
    for name in ["lf", "crlf", "cr", "wide"] {
        for (pattern, mut options, expected) in [
            (r"\([^)]*\)", json!({}), "2:fn a( 3:  x) fn b( 4:) 7:fn c()"),
            (r"\([^)]*\)", json!({"output": "matches"}), "2:( 3:  x) 3:( 4:) 7:()"),
            (r"two\nthree\n", json!({"context": 1}), "4-) 5:two 6:three 7-fn c()"),
        ] {
            (options["path"], options["multiline"]) = (name.into(), true.into());
            let found = server.call("grep_files", search(pattern, options));
            assert_eq!(brief(found.ok()), format!("{name} {expected}"));
        }
    }
    assert_has(server.call("grep_files", search("one.*two", json!({"multiline": true}))).notice(), &["(?s)"]);
}

#[test]
fn without_a_path_the_first_directory_is_searched_and_the_others_are_mentioned() {
    let disk = project(&[("a", "needle")]);
    disk.write("other/b", "needle");
    assert_eq!(serve(&disk, &[]).call("grep_files", json!({"pattern": "needle"})).notice(), "");
    let answer = disk.serve(&["--hide-paths", "project", "other"]).call("grep_files", json!({"pattern": "needle"}));
    assert_eq!(brief(answer.ok()), "a 1:needle");
    assert_has(answer.notice(), &["Only the first"]);
}

#[test]
fn a_hit_in_a_document_names_its_page_or_cell() {
    let disk = project(&[]);
    disk.write("project/a.pdf", make::pdf_of(["rent", "hay", "more rent"]));
    let call = search("rent", json!({"documents": true}));
    let lines: Vec<_> = serve(&disk, &[]).read("a.pdf").ok().lines().map(str::to_owned).collect();
    let [first, second] = ["rent", "more rent"].map(|text| 1 + lines.iter().position(|line| line == text).unwrap());

    let agent = serve(&disk, &[]).call("grep_files", call);
    assert!(agent.ok().ends_with(&format!("a.pdf\n[page 1]\n{first}:rent\n[page 3]\n{second}:more rent")));
    assert_eq!(agent.notice(), "");
}
