//! Text that would spoil its file, and edits that miss.

use std::{
    fs,
    io::{Cursor, Write},
};

use serde_json::json;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::serve;
use crate::support::assert_has;

const NOTEBOOK: &str =
    "{\"cells\": [\n{\"cell_type\": \"code\", \"source\": []}\n], \"metadata\": {}, \"nbformat\": 4}";
/// 日本 and a line end.
const SHIFT_JIS: &[u8] = b"\x93\xfa\x96\x7b\n";

#[test]
fn a_write_that_drops_most_of_a_file_says_so_with_the_way_back() {
    let long = "line\n".repeat(400);
    let (disk, mut server) = serve(&[], &[("a", &long)]);
    assert_has(server.write("a", &long[..500]).notice(), &["drops most", "2000 bytes become 500", "undo_change"]);
    server.undo(None).ok();
    assert_eq!(disk.read("project/a"), long);
    assert_eq!(server.write("a", &long[..1500]).notice(), "");
    let step = server.apply(json!([{"op": "write", "path": "a", "content": ""}]));
    assert_has(step.notice(), &["Step 1", "drops most"]);
    disk.write("project/a", long);
    assert_has(disk.serve(&["--no-history", "project"]).write("a", "").notice(), &["drops most", "no history"]);
}

#[test]
fn a_change_that_breaks_a_valid_file_names_the_line() {
    let files = [("a.json", "\u{feff}{\n\"a\": 1,\n\"b\": 2\n}"), ("a.toml", "a = 1\nb = 2\n"), ("a.ipynb", NOTEBOOK)];
    let (_disk, mut server) = serve(&[], &files);
    for (path, old, new, what, line) in [
        ("a.json", "1,", "1", "valid JSON", "line 3."),
        ("a.toml", "b =", "a =", "valid TOML", "line 2."),
        ("a.ipynb", "\"source\"", "\"src\"", "a valid notebook", "line 2."),
        ("a.ipynb", "[]", "[", "a valid notebook", "line 2."),
    ] {
        assert_has(server.edit(path, old, new).notice(), &["no longer", what, line]);
        server.undo(None).ok();
    }
    assert_eq!(server.edit("a.json", "2", "3").notice(), "");
    assert_has(server.append("a.json", "\n{}").notice(), &["no longer valid JSON", "line 5."]);
    assert_eq!(server.edit("a.json", "3", "4").notice(), "", "it was broken before");
    assert_has(server.write("a.toml", "a = 1\n\nb").notice(), &["no longer valid TOML", "line 3."]);
}

#[test]
fn a_file_never_gets_two_encodings() {
    let (disk, mut server) = serve(&[], &[("utf8", "日本\n")]);
    let (path, late) = (disk.write("project/a", SHIFT_JIS), [&[b'x'; 40_000], SHIFT_JIS].concat());
    disk.write("project/late", late);
    let before = disk.snapshot("project");
    let text = |path, content, encoding| json!({"path": path, "content": content, "encoding": encoding});
    for name in ["a", "late"] {
        assert_has(server.append(name, "日本\n").error(), &["two encodings", "`encoding`"]);
    }
    assert_has(server.call("append_file", text("utf8", "日本\n", "shift_jis")).error(), &["is UTF-8"]);
    assert_has(server.call("write_file", text("a", "🙂", "shift_jis")).error(), &["has no"]);
    assert_has(server.call("write_file", text("new", "x", "klingon")).error(), &["Unknown encoding"]);
    assert_eq!(disk.snapshot("project"), before);

    server.call("append_file", text("a", "日本\n", "shift_jis")).ok();
    server.apply(json!([{"op": "append", "path": "a", "content": "日本\n", "encoding": "sjis"}])).ok();
    server.append("a", "ascii").ok();
    assert_eq!(fs::read(&path).unwrap(), [&SHIFT_JIS.repeat(3), &b"ascii"[..]].concat());
    for name in ["a", "new"] {
        assert!(!server.call("write_file", text(name, "日本\n", "shift_jis")).notice().contains("UTF-8"));
        assert_eq!(fs::read(disk.path(&format!("project/{name}"))).unwrap(), SHIFT_JIS);
    }
    assert_has(server.write("a", "日本\n").notice(), &["not UTF-8"]);
    server.call("write_file", text("wide", "é", "utf-16le")).ok();
    assert_eq!(server.read("wide").ok(), "é");
}

#[test]
fn other_line_ends_are_told_of_and_for_a_model_become_the_files_own() {
    let files = [("crlf", "a\r\nb\r\n"), ("lf", "a\nb\n"), ("cr", "a\rb\r"), ("mixed", "a\r\nb\n")];
    let (disk, mut server) = serve(&[], &files);
    assert_eq!(server.append("crlf", "c\r\n").notice(), "");
    assert_has(server.write("crlf", "x\n").notice(), &["CRLF"]);
    assert_eq!(disk.read("project/crlf"), "x\n");

    let (disk, mut server) = serve(&["--agent"], &files);
    for (name, given, expected) in [
        ("crlf", "x\ny\r\n", "x\r\ny\r\n"),
        ("lf", "x\r\ny\r\n", "x\ny\n"),
        ("cr", "x\ny\n", "x\ry\r"),
        ("mixed", "x\r\ny\n", "x\r\ny\n"),
        ("new", "x\r\ny\n", "x\r\ny\n"),
    ] {
        server.write(name, given).ok();
        assert_eq!(disk.read(&format!("project/{name}")), expected);
    }
    server.append("crlf", "z\n").ok();
    assert_eq!(disk.read("project/crlf"), "x\r\ny\r\nz\r\n");
}

#[test]
fn a_miss_by_quotes_or_dashes_says_so_and_gives_the_text_to_copy() {
    let prose = format!("Title\n{} She said “it’s 1–2” and left.\n    plain 'one'\n", "Words. ".repeat(100));
    let (_disk, mut server) = serve(&[], &[("a", &prose)]);
    assert_has(server.edit("a", "said \"it's 1-2\"", "x").error(), &["curly quote", "U+201C", "2: said “it’s 1–2”"]);
    assert_has(server.edit("a", "1-2", "x").error(), &["another dash"]);
    assert_has(server.edit("a", "\tplain ‘one’", "x").error(), &["straight quote", "line 3"]);
}

#[test]
fn a_later_edits_miss_cites_the_lines_on_disk() {
    let (_disk, mut server) = serve(&[], &[("a", "first\ntwice\nlet total = 1;\ntwice\n")]);
    let mut second = |old: &str| {
        let edits = json!([{"oldText": "first", "newText": "1\n2\n3\n4"}, {"oldText": old, "newText": "x"}]);
        server.call("edit_file", json!({"path": "a", "edits": edits})).error().to_owned()
    };
    assert_has(&second("let total = 2;"), &["Edit 2 of 2", "differ at line 3", "3: let total = 1;"]);
    assert_has(&second("twice"), &["at lines 2, 4."]);
    assert_has(&second("first\ntwice"), &["at line 1,", "an earlier edit"]);
}

#[test]
fn what_reads_as_a_document_is_never_written_as_text() {
    let (disk, mut server) = serve(&[], &[]);
    let body = "<w:document xmlns:w=\"http://schemas.openxmlformats.org/wordprocessingml/2006/main\">\
                <w:body><w:p><w:r><w:t>Hello</w:t></w:r></w:p></w:body></w:document>";
    for (padding, is_document) in [(100, true), (12_000, true), (16_000, true), (16_400, false)] {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [("padding", " ".repeat(padding)), ("word/document.xml", body.to_owned())] {
            zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        disk.write("project/nameless", zip.finish().unwrap().into_inner());
        let (before, read) = (disk.snapshot("project"), server.read("nameless"));
        assert_eq!(format!("{read:?}").contains("Word document"), is_document, "{padding}: {read:?}");
        for answer in
            [server.edit("nameless", "Bye", "x"), server.append("nameless", "x"), server.write("nameless", "x")]
        {
            assert!(!is_document || answer.is_error(), "{padding}");
        }
        assert_eq!(disk.snapshot("project") == before, is_document, "{padding}");
    }
}

#[test]
fn an_append_that_joins_the_last_line_says_so() {
    let (disk, mut server) = serve(&[], &[("ignore", "private-notes"), ("b", "x"), ("empty", "")]);
    disk.write("project/wide", b"\xff\xfea\0");
    for path in ["ignore", "wide"] {
        assert_has(server.append(path, "cache/\n").notice(), &["joined that line"]);
        assert_eq!(server.append(path, "more\n").notice(), "");
    }
    assert_eq!(server.append("b", "\ny").notice(), "");
    assert_eq!(server.append("empty", "y").notice(), "");
    assert_has(server.apply(json!([{"op": "append", "path": "b", "content": "z"}])).notice(), &["joined that line"]);
}

#[test]
fn an_edit_with_line_numbers_or_with_no_change_names_that_cause() {
    let (_disk, mut server) = serve(&[], &[("a", "fn main() {\n\n    run();\n}\n12: noon\n")]);
    let numbered = server.call("read_text_file", json!({"path": "a", "lineNumbers": true, "head": 3}));
    for old in [numbered.ok(), &numbered.ok()[2..], "3:    run();", "     3→    run();\n     4→}"] {
        assert_has(server.edit("a", old, "x").error(), &["line numbers in it"]);
    }
    assert!(!server.edit("a", "13: noon", "x").error().contains("line numbers"));
    assert_has(server.edit("a", "run", "run").notice(), &["oldText and newText are the same"]);
}

#[test]
fn edits_of_a_text_that_an_earlier_one_made_huge_are_refused_at_once() {
    let (disk, mut server) = serve(&[], &[("a", &format!("{}end", "x".repeat(2000)))]);
    let grow = json!({"oldText": "x", "newText": "y".repeat(10_000), "replaceAll": true});
    let edits: Vec<_> = [grow].into_iter().chain(vec![json!({"oldText": "end", "newText": "end."}); 1000]).collect();
    let answer = server.call("edit_file", json!({"path": "a", "edits": edits}));
    assert_has(answer.error(), &["After edit 1 the file has 20000003 bytes", "several calls"]);
    assert_eq!(disk.read("project/a").len(), 2003);
}

#[test]
fn text_never_gets_the_name_of_a_document() {
    let (disk, mut server) = serve(&[], &[("empty.pdf", ""), ("empty.docx", ""), ("text.docx", "plain")]);
    let before = disk.snapshot("project");
    for path in ["a.pdf", "a.PPTX", "a.odt", "a.xls", "empty.pdf"] {
        for answer in [server.write(path, "text"), server.append(path, "text")] {
            assert_has(answer.error(), &["no program would open", ".md"]);
        }
    }
    assert_eq!(disk.snapshot("project"), before);
    server.write("text.docx", "word").ok();
    for path in ["new.docx", "new.xlsx", "empty.docx"] {
        server.append(path, "word").ok();
    }
    for path in ["new.docx", "new.xlsx", "empty.docx", "text.docx"] {
        assert!(fs::read(disk.path(&format!("project/{path}"))).unwrap().starts_with(b"PK"));
        assert_has(server.read(path).ok(), &["word"]);
    }
}

#[test]
fn csv_becomes_a_workbook_by_its_own_separator_and_decimal_mark() {
    let (_disk, mut server) = serve(&[], &[]);
    let made = server.write("a.xlsx", "Tag;Betrag\n1.1.2025;-2.985,26\n2.1.2025;1.200\nSumme;=SUM(B2:B3)");
    assert_has(made.notice(), &["split at \";\"", "decimal comma", "=SUM(B2:B3)\" was kept as text"]);
    server.call("edit_sheet", json!({"path": "a.xlsx", "appendRows": "a, b\t7"})).ok();
    let grid = server.call("read_text_file", json!({"path": "a.xlsx", "sheet": "Sheet1"}));
    assert_has(&grid.ok().replace(' ', ""), &["|1.1.2025|-2985.26", "|2.1.2025|1200", "|a,b|7"]);
}

#[test]
fn a_file_is_written_back_in_the_encoding_that_it_was_read_in() {
    let (disk, mut server) = serve(&[], &[("misread", "é")]);
    let path = disk.write("project/a", SHIFT_JIS);
    for (name, encoding) in [("a", "shift_jis"), ("misread", "windows-1252")] {
        server.call("read_text_file", json!({"path": name, "encoding": encoding})).ok();
    }
    for count in [2, 3] {
        assert_eq!(server.write("a", &"日本\n".repeat(count)).notice(), "");
        assert_eq!(fs::read(&path).unwrap(), SHIFT_JIS.repeat(count));
    }
    server.write("misread", "à").ok();
    server.call("write_file", json!({"path": "a", "content": "é", "encoding": "utf-8"})).ok();
    server.write("a", "à").ok();
    assert_eq!(disk.read("project/a") + &disk.read("project/misread"), "àà");
}

#[test]
fn text_is_never_put_into_an_archive() {
    let (disk, mut server) = serve(&[], &[]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"line\n").unwrap();
    disk.write("project/log.gz", packed.finish().unwrap());
    let before = disk.snapshot("project");
    assert_eq!(server.read("log.gz").ok(), "line\n");
    for answer in [server.append("log.gz", "more\n"), server.write("log.gz", "more\n"), server.edit("log.gz", "l", "m")]
    {
        assert_has(answer.error(), &["would destroy the archive", "extract"]);
    }
    assert_eq!(disk.snapshot("project"), before);
}
