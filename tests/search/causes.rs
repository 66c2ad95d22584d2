//! What a model asks for and means is found, or the reply says why it was not.

use serde_json::{Value, json};

use super::{brief, project, search, serve, utf16};
use crate::support::{Answer, Server, assert_has};

/// The same glob, to each tool that takes one. The files hold `x`.
fn by_glob(server: &mut Server, glob: &str) -> [Answer; 3] {
    [
        server.call("search_files", search(glob, json!({}))),
        server.call("find_files", search(glob, json!({}))),
        server.call("grep_files", search("x", json!({"include": [glob], "output": "files"}))),
    ]
}

#[test]
fn brackets_and_accents_in_a_glob_match_the_names_that_hold_them() {
    let names = ["app/[lang]/(shop)/cart/page.tsx", "app/[[...slug]].ts", "Mu\u{308}ller/a.md", "Zoë.md"];
    let disk = project(&names.map(|name| (name, "x")));
    let mut server = serve(&disk, &[]);
    let globs = ["app/[lang]/(shop)/**/*.tsx", "**/[[...slug]].ts", "Müller/*.md", "Zoe\u{308}.*"];
    for (glob, name) in globs.into_iter().zip(names) {
        for answer in by_glob(&mut server, glob) {
            assert_eq!(brief(answer.ok().split('\t').next().unwrap()), name, "{glob}");
        }
    }
    for answer in by_glob(&mut server, "app/[user-id]/*") {
        assert_has(answer.error(), &[r"write \["]);
    }
}

#[test]
fn a_glob_through_a_linked_folder_names_the_link() {
    let disk = project(&[("real/a.py", "x"), ("sub/b.txt", "")]);
    disk.link("project/lib", "real");
    disk.link("project/sub/way", "../real");
    disk.link("project/sub/exit", "../../outside");
    let mut server = serve(&disk, &[]);
    for (glob, link) in [("lib/**/*.py", "project/lib is a link"), ("sub/**/*.py", "project/sub/way is a link")] {
        for answer in by_glob(&mut server, glob) {
            assert_eq!(answer.ok(), "No matches found");
            assert_has(answer.notice(), &[link, "`path`"]);
        }
    }
}

#[test]
fn a_word_is_found_in_either_unicode_form_and_another_encoding_is_named() {
    let disk = project(&[("nfc", "Herr Müller"), ("nfd", "Herr Mu\u{308}ller"), ("other", "Herr Muller")]);
    disk.write("project/windows", b"\nHerr M\xfcller");
    let mut server = serve(&disk, &[]);
    for (pattern, options) in
        [("Müller", json!({})), ("Mu\u{308}ller", json!({"literal": true})), ("MÜ+L", json!({"ignoreCase": true}))]
    {
        let answer = server.call("grep_files", search(pattern, options));
        assert_eq!(brief(answer.ok()), "nfc 1:Herr Müller nfd 1:Herr Mu\u{308}ller");
        assert_has(answer.notice(), &["not UTF-8 (windows)", "`encoding`"]);
    }
    assert_eq!(brief(server.call("grep_files", search(r"M\xfc", json!({"output": "files"}))).ok()), "nfc");
    let decoded = server.call("grep_files", search("Müller", json!({"encoding": "windows-1252"})));
    assert_eq!(brief(decoded.ok()), "windows 2:Herr Müller");
    assert_has(server.call("grep_files", search("a", json!({"encoding": "klingon"}))).error(), &["Unknown encoding"]);
    let replaced = server.call("replace_in_files", search("Müller", json!({"replacement": "Meier"})));
    assert_has(replaced.notice(), &["not UTF-8 (windows)"]);
}

#[test]
fn lines_may_end_in_cr_alone() {
    let text = "hay\rneedle\r".repeat(200);
    let disk = project(&[("mac", &text)]);
    disk.write("project/wide", utf16(&text, u16::to_le_bytes));
    let mut server = serve(&disk, &["--max-reply-bytes", "700"]);
    let lines: String = (1..=200).map(|pair| format!(" {}:needle", 2 * pair)).collect();
    let found = server.pages("grep_files", search("^needle$", json!({})));
    assert_eq!(brief(&found.concat()), format!("mac{lines} wide{lines}"));
}

#[test]
fn finding_nothing_names_the_change_that_would_find_something() {
    let disk = project(&[("docs/README.md", "items[0] = loadAll()")]);
    let mut server = serve(&disk, &[]);
    let none = Value::Object(Default::default());
    for (tool, pattern, options, cause) in [
        ("grep_files", "items[0]", none.clone(), "with literal: true"),
        ("grep_files", "load|save", json!({"literal": true}), "without `literal`"),
        ("grep_files", r"load\|save", none.clone(), r"| for \|"),
        ("grep_files", "loadall", none.clone(), "with ignoreCase: true"),
        ("grep_files", "load", json!({"wholeWord": true}), "without `wholeWord`"),
        ("replace_in_files", "items[0]", json!({"replacement": ""}), "with literal: true"),
        ("search_files", "**/readme.*", none.clone(), "docs/README.md"),
        ("find_files", "readme", none.clone(), "*readme*"),
        ("find_files", "*.md,*.txt", none.clone(), "braces"),
    ] {
        assert_has(server.call(tool, search(pattern, options)).notice(), &[cause]);
    }
    assert_eq!(server.call("find_files", search("readme.md", json!({"minSize": 99}))).notice(), "");
    assert_eq!(server.call("grep_files", search("absent", none)).notice(), "");
}

#[test]
fn a_word_that_a_file_encodes_is_found_with_documents() {
    let mail = "From: a@example.com\r\nSubject: Hi\r\nContent-Transfer-Encoding: base64\r\n\r\nYSBuZWVkbGUK\r\n";
    let notebook = r#"{"cells": [{"cell_type": "markdown", "source": ["a ne\u0065dle"]}], "nbformat": 4}"#;
    let disk = project(&[("a.eml", mail), ("b.ipynb", notebook), ("c.rtf", r"{\rtf1 a nee{\b dle}}")]);
    let mut server = serve(&disk, &[]);
    let raw = server.call("grep_files", search("needle", json!({"documents": false})));
    assert_eq!(raw.ok(), "No matches found");
    assert_has(raw.notice(), &["documents: true"]);
    disk.write("project/torn.ipynb", "{ a needle");
    let found = server.call("grep_files", search("needle", json!({"documents": true, "output": "files"})));
    assert_eq!(brief(found.ok()), "a.eml b.ipynb c.rtf torn.ipynb");
}
