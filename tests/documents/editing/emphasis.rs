use serde_json::json;

use super::{Open, bold, item, paragraph, run};
use crate::support::assert_has;

#[test]
fn markdown_gives_bold_italics_and_links_only_when_asked() {
    let body = item(1, "pay and pay") + &item(1, "Term");
    let mut open = Open::word(&body);
    let new = "1. See *our* [terms](https://a.example/?b&c), 2 \\* 3\n2. **pay** and pay";
    open.edit_with(&[("1. pay and pay", new)], json!({"markdown": true})).ok();
    assert_eq!(open.text(), "1. See our terms (https://a.example/?b&c), 2 * 3\n2. pay and pay\n3. Term\n");
    assert_has(&open.body(), &[&(bold("pay") + &run(" and pay")), "<w:rPr><w:i/></w:rPr><w:t>our</w:t>"]);

    let mut open = Open::word(&body);
    assert_has(open.edit("Term", "**Term**").notice(), &["markdown: true"]);
    assert_has(&open.text(), &["2. **Term**"]);
}

#[test]
fn bold_on_old_words_can_be_rejected() {
    let mut open = Open::word(&paragraph("pay now"));
    open.edit_with(&[("pay", "**pay**")], json!({"markdown": true, "tracked": true})).ok();
    assert_has(&open.body(), &["<w:rPr><w:b/><w:rPrChange><w:rPr/></w:rPrChange></w:rPr><w:t>pay</w:t>"]);
}

#[test]
fn markdown_adds_a_table_where_its_lines_are() {
    let mut open = Open::word(&paragraph("Prices"));
    let new = "Prices\n\n|Item|Cost|\n|---|--:|\n|**Tea**|2|\n\nNet\n";
    open.refuses("Prices\n", new, "markdown: true");
    open.edit_with(&[("Prices\n", new)], json!({"markdown": true})).ok();
    assert_eq!(open.text(), "Prices\n\n| Item | Cost |\n| Tea | 2 |\n\nNet\n");
    assert_has(&open.body(), &[&bold("Tea")]);
}
