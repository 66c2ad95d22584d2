use serde_json::json;

use super::{BODY, Open};
use crate::support::assert_has;

const MARKDOWN: &str = "# Report\n\nSome **bold**, `a < b` and\n[a link](https://example.org/?a&b). <w:p>\n\n3. three\n   - inner\n\
    4. four\n\n> Quoted\n\n1. anew\n\n| A | B |\n|---|--:|\n| x<br>y | 1 |\n\n```\nif a:\n\tb\n```\n";

fn write(open: &mut Open, name: &str, content: &str) -> crate::support::Answer {
    open.path = open.disk.path(&format!("project/{name}"));
    open.server.call("write_file", json!({"path": open.path, "content": content}))
}

#[test]
fn a_new_document_reads_as_its_markdown_and_can_be_edited() {
    let mut open = Open::new("empty.docx", b"", &[]);
    for name in ["new.DOCX", "empty.docx"] {
        write(&mut open, name, MARKDOWN).ok();
        let expected = "# Report\nSome bold, a < b and a link (https://example.org/?a&b). <w:p>\n3. three\n  - inner\n4. four\n\
            Quoted\n1. anew\n\n| A | B |\n| x<br>y | 1 |\n\nif a:\n\tb\n";
        assert_eq!(open.text(), expected);
    }
    assert_has(
        &open.part(BODY),
        &["<w:b/></w:rPr><w:t xml:space=\"preserve\">bold<", "<w:tblHeader/>", "w:val=\"right\""],
    );
    open.edit("4. four", "4. four\n5. five\n## Part");
    assert_has(&open.text(), &["5. five\n\n## Part\n"]);

    let before = open.bytes();
    assert_has(write(&mut open, "empty.docx", "other").error(), &["would destroy", "edit_file"]);
    assert_eq!(open.bytes(), before);
    assert_has(write(&mut open, "picture.docx", "![A barn](barn.png)").notice(), &["not embedded"]);
}

#[test]
fn no_text_goes_under_another_documents_name() {
    let mut open = Open::new("a", b"", &[]);
    for name in ["a.pdf", "a.pptx", "a.doc", "a.odt", "a.xls"] {
        assert_has(write(&mut open, name, "text").error(), &["was not written", "Markdown"]);
    }
    assert_has(write(&mut open, "a.docx", "a\u{8}").error(), &["U+0008"]);
    assert_eq!(std::fs::read_dir(open.disk.path("project")).unwrap().count(), 1);
}
