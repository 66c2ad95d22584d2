//! Asking for a part of a document, and being told what else it holds.

use serde_json::json;

use super::make::{docx, links, pdf_of, zip};
use crate::support::{Disk, assert_has};

fn workbook(rows: usize) -> Vec<u8> {
    let sheet = |rows: usize| {
        let row = |n| {
            format!(r#"<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="B{n}"><f>A{n}*2</f><v>{}</v></c></row>"#, n * 2)
        };
        format!(
            r#"<worksheet><dimension ref="A1:B{rows}"/><sheetData>{}</sheetData></worksheet>"#,
            (1..=rows).map(row).collect::<String>()
        )
    };
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", &links(&[("worksheet", "worksheets/a.xml"), ("worksheet", "worksheets/b.xml")])),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="Orders" r:id="r0"/><sheet name="Notes" r:id="r1"/></sheets></workbook>"#,
        ),
        ("xl/worksheets/a.xml", &sheet(rows)),
        ("xl/worksheets/b.xml", &sheet(2)),
    ])
}

#[test]
fn pages_are_chosen_by_number() {
    let disk = Disk::new();
    disk.write("project/a.pdf", pdf_of((1..=9).map(|page| format!("text {page}"))));
    let mut server = disk.serve(&["project"]);
    let mut read = |pages: &str| server.call("read_text_file", json!({"path": "a.pdf", "pages": pages}));
    for (pages, expected) in [("3", &[3][..]), ("9, 2-3,3", &[2, 3, 9]), ("8-", &[8, 9])] {
        let expected: Vec<_> = expected.iter().map(|page| format!("--- Page {page} ---\ntext {page}\n")).collect();
        let answer = read(pages);
        assert_eq!(answer.ok(), expected.join("\n"));
        assert_has(answer.notice(), &["It has 9 pages"]);
    }
    assert_has(read("10").error(), &["9 pages"]);
    for pages in ["0", "5-3", "last"] {
        assert_has(read(pages).error(), &["Invalid `pages`"]);
    }
    assert!(!read("").notice().contains("It has"));
}

#[test]
fn a_long_document_says_what_it_holds_once_and_its_cursor_keeps_to_its_part() {
    let disk = Disk::new();
    disk.write("project/a.pdf", pdf_of((1..=300).map(|page| format!("text {page}"))));
    let mut server = disk.serve(&["--max-reply-bytes", "2048", "project"]);
    let first = server.call("read_text_file", json!({"path": "a.pdf", "pages": "101-"}));
    assert_has(first.notice(), &["It has 300 pages", "lines 1-"]);
    let cursor = first.field("nextCursor");
    let second = server.call("read_text_file", json!({"path": "a.pdf", "pages": "101-", "cursor": cursor}));
    assert!(second.ok().contains("text 2") && !second.notice().contains("It has"));
    assert_has(server.call("read_text_file", json!({"path": "a.pdf", "cursor": cursor})).error(), &["another part"]);
}

#[test]
fn a_sheet_or_a_range_gives_those_cells_of_the_grid() {
    let disk = Disk::new();
    disk.write("project/a.xlsx", workbook(9));
    let mut server = disk.serve(&["project"]);
    let part = server.call("read_text_file", json!({"path": "a.xlsx", "sheet": "Orders", "range": "B7:B8"}));
    assert!(part.ok().contains("=A7*2") && !part.ok().contains("=A6") && !part.ok().contains("=A9"), "{}", part.ok());
    assert_has(part.notice(), &["\"Orders\" (A1:B9), \"Notes\" (A1:B2)"]);
    assert_has(server.call("read_text_file", json!({"path": "a.xlsx", "sheet": "Sums"})).error(), &["Orders", "Notes"]);
    assert_has(disk.serve(&["--agent", "project"]).read("a.xlsx").ok(), &["=A9*2"]);
}

#[test]
fn lines_of_a_document_that_was_read_only_in_part_are_those_of_the_whole() {
    let disk = Disk::new();
    disk.write("project/a.xlsx", workbook(2000));
    let whole = disk.serve(&["project"]).pages("read_text_file", json!({"path": "a.xlsx"})).concat();
    let lines: Vec<_> = whole.lines().collect();
    let mut server = disk.serve(&["--max-reply-bytes", "2048", "project"]);
    for (first, count) in [(1, 3), (1, 4), (60, 5), (100, 700)] {
        let pages = server.pages("read_text_file", json!({"path": "a.xlsx", "startLine": first, "head": count}));
        assert_eq!(pages.concat(), lines[first - 1..][..count].join("\n"));
    }
    assert_eq!(server.pages("read_text_file", json!({"path": "a.xlsx"})).concat(), whole);
}

#[test]
fn file_info_gives_pages_and_sheets() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let mut last_line = |name: &str, bytes: Vec<u8>| {
        let path = disk.write(&format!("project/{name}"), bytes);
        server.call("get_file_info", json!({"path": path})).ok().lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line("a.pdf", pdf_of(["a", "b"])), "pages: 2");
    assert_eq!(last_line("a.xlsx", workbook(40)), "sheets: \"Orders\" (A1:B40), \"Notes\" (A1:B2)");
    assert!(last_line("b.pdf", b"%PDF-1.7\n".to_vec()).starts_with("version: "));
    assert!(last_line("a.docx", docx("")).starts_with("version: "));
}

#[test]
fn readers_and_writers_agree_on_a_document_with_no_extension() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let mut random = fastrand::Rng::with_seed(1);
    for (padding, is_document) in [(1000, true), (12_000, true), (30_000, false)] {
        let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(padding).collect();
        let bytes = zip(&[
            ("docProps/noise", &noise),
            ("_rels/.rels", &links(&[("officeDocument", "word/document.xml")])),
            ("word/document.xml", "<document><body><p><t>kept</t></p></body></document>"),
        ]);
        let path = disk.write("project/attachment", &bytes);
        assert_eq!(server.read(&path).text() == "kept\n", is_document, "{padding}");
        server.call("write_file", json!({"path": path, "content": "text", "overwrite": true}));
        assert_eq!(std::fs::read(&path).unwrap() == bytes, is_document, "{padding}");
    }
}
