//! Decoding text, and choosing lines.

use serde_json::{Value, json};

use crate::support::{Answer, Disk, assert_has};

fn read(content: impl AsRef<[u8]>, mut arguments: Value) -> Answer {
    let disk = Disk::new();
    arguments["path"] = disk.write("project/a.txt", content).into();
    disk.serve(&["project"]).call("read_text_file", arguments)
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_byte_order_mark_decides_the_encoding() {
    let marked = "\u{feff}halo\r\nдунь\n";
    for content in [marked.into(), utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes)] {
        let answer = read(&content, json!({"encoding": "windows-1251"}));
        assert_eq!((answer.ok(), answer.notice()), ("halo\r\nдунь\n", ""));
        assert_eq!(read(&content, json!({"tail": 1})).ok(), "дунь");
    }
}

#[test]
fn other_bytes_are_flagged_and_read_right_with_encoding() {
    let privet = b"\xcf\xf0\xe8\xe2\xe5\xf2";
    assert_has(read(privet, json!({})).notice(), &["U+FFFD", "`encoding`"]);
    let answer = read(privet, json!({"encoding": "windows-1251"}));
    assert_eq!((answer.ok(), answer.notice()), ("Привет", ""));
    assert_has(read(privet, json!({"encoding": "klingon"})).error(), &["Unknown encoding"]);
}

#[test]
fn binary_data_is_refused_with_the_tool_to_use() {
    assert_has(read(b"\x7fELF\x02\x01\0\0", json!({})).error(), &["read_media_file"]);
    assert_eq!(read(utf16("halo", u16::to_le_bytes), json!({"encoding": "utf-16le"})).ok(), "halo");
}

#[test]
fn head_tail_and_start_line_choose_lines() {
    for (arguments, expected) in [
        (json!({"head": 2}), "a\nb"),
        (json!({"head": 99}), "a\nb\nc\nd"),
        (json!({"tail": 2}), "c\nd"),
        (json!({"tail": 99}), "a\nb\nc\nd"),
        (json!({"startLine": 3}), "c\nd\n"),
        (json!({"startLine": 2, "head": 2, "lineNumbers": true}), "2\tb\n3\tc"),
        (json!({"tail": 1, "lineNumbers": true}), "4\td"),
    ] {
        assert_eq!(read("a\nb\nc\nd\n", arguments.clone()).ok(), expected, "{arguments}");
    }
    assert_has(read("a\nb\n", json!({"startLine": 3})).notice(), &["has 2 lines"]);
    assert_has(read("a\n", json!({"head": 1, "tail": 1})).error(), &["both head and tail"]);
    assert_eq!(read("", json!({"tail": 1})).ok(), "");
}

#[test]
fn a_version_changes_with_a_rewrite_of_the_same_size() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", "one");
    let mut server = disk.serve(&["project"]);
    let before = server.read(&file).field("version").as_str().unwrap().to_owned();
    assert_has(server.call("get_file_info", json!({"path": file})).ok(), &["size: 3\n", "isFile: true", &before]);
    server.call("write_file", json!({"path": file, "content": "two"})).ok();
    assert_ne!(*server.read(&file).field("version"), before);
}

#[test]
fn end_line_offset_and_limit_choose_lines_too() {
    let lines = |arguments| read("a\nb\nc\nd\n", arguments);
    for (arguments, expected) in [
        (json!({"startLine": 2, "endLine": 3}), "b\nc"),
        (json!({"endLine": 1}), "a"),
        (json!({"startLine": 4, "endLine": 99}), "d"),
        (json!({"offset": 2, "limit": 2}), "b\nc"),
        (json!({"offset": 0, "limit": 1}), "a"),
        (json!({"startLine": 2, "endLine": 3, "limit": 2}), "b\nc"),
    ] {
        let answer = lines(arguments.clone());
        assert_eq!((answer.ok(), answer.notice()), (expected, ""), "{arguments}");
    }
    assert_has(lines(json!({"startLine": 3, "endLine": 2})).error(), &["endLine (2) is before startLine (3)"]);
    assert_has(lines(json!({"startLine": 3, "offset": 2})).error(), &["`startLine` and `offset`"]);
    assert_has(lines(json!({"endLine": 3, "tail": 2})).error(), &["endLine and tail"]);
}

#[test]
fn carriage_returns_end_lines_where_there_is_no_line_feed() {
    let text = "\u{feff}one\rдва\u{d0d}\rthree\r";
    for content in [text.into(), utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)] {
        assert_eq!(read(&content, json!({"head": 1})).ok(), "one");
        assert_eq!(read(&content, json!({"tail": 2, "lineNumbers": true})).ok(), "2\tдва\u{d0d}\n3\tthree");
        assert_eq!(read(&content, json!({})).ok(), "one\rдва\u{d0d}\rthree\r");
    }
    let log = format!("{}\ndone\n", "50%\r".repeat(5000));
    assert_eq!(read(log, json!({"startLine": 2})).ok(), "done\n");
}

#[test]
fn a_file_that_is_not_text_is_named_for_what_it_is() {
    let database = [b"SQLite format 3\0".as_slice(), &[0; 100]].concat();
    let refusal = read(database, json!({})).error().to_owned();
    assert!(refusal.contains("an SQLite database") && !refusal.contains("read_media_file"), "{refusal}");
    let refusal = read(crate::documents::make::zip(&[("a.txt", "text")]), json!({})).error().to_owned();
    assert!(refusal.contains("an archive") && !refusal.contains("read_media_file"), "{refusal}");
    assert_has(read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", json!({})).error(), &["an image (image/png)", "read_media_file"]);
}

#[test]
fn an_empty_file_says_so() {
    let disk = Disk::new();
    disk.write("project/a.txt", "");
    let answer = disk.serve(&["project"]).read("a.txt");
    assert_eq!((answer.ok(), answer.notice()), ("", "The file is empty."));
}

#[test]
fn an_address_in_a_document_is_ignored_aloud_in_plain_text() {
    let answer = read("a\n", json!({"pages": "2", "sheet": ""}));
    assert_eq!(answer.ok(), "a\n");
    assert!(answer.notice().starts_with("Ignored `pages`") && !answer.notice().contains("`sheet`"));
}

#[test]
fn file_info_counts_the_lines_of_text_alone() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for (content, ending) in
        [("", "lines: 0"), ("a\nb", "lines: 2"), ("a\r\nb\r\n", "lines: 2"), ("a\rb\rc", "lines: 3")]
    {
        let answer = server.call("get_file_info", json!({"path": disk.write("project/a", content)}));
        assert_eq!(answer.ok().lines().last(), Some(ending), "{content:?}");
    }
    assert!(!server.call("get_file_info", json!({"path": disk.write("project/a", "a\n\0")})).ok().contains("lines"));
}
