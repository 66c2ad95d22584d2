use serde_json::json;

use super::{read, read_with, zip};
use crate::support::assert_has;

const STYLES: &str = r#"<automatic-styles>
    <style name="up" family="text"><text-properties text-position="super 58%"/></style>
    <style name="base" family="text"><text-properties text-line-through-type="single"/></style>
    <style name="gone" family="text" parent-style-name="base"/>
    <style name="unseen" family="text"><text-properties display="none"/></style>
    <style name="greek" family="text"><text-properties font-name="Symbol"/></style>
    <style name="off" family="table"><table-properties display="false"/></style>
    <list-style name="L"><list-level-style-number level="1" num-format="1" num-suffix="." start-value="4"/>
    <list-level-style-number level="2" num-format="a" display-levels="2"/></list-style></automatic-styles>"#;
const SPANS: &str = r#"<p>10<span style-name="up">6</span> shall <span style-name="gone">not</span> pay <span style-name="unseen">us</span> 5 <span style-name="greek">m</span>g</p>"#;
const SPANS_TEXT: &str = "10^6 shall ~~not~~ pay [hidden: us] 5 µg";
const EQUATION: &str = "<math><semantics><mrow><mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>x</mi><mn>2</mn></msup></mrow>\
    <annotation>1 over 2 x^2</annotation></semantics></math>";
const CHART: &str = r#"<d><body><chart><chart class="chart:bar"><title><p>Sales</p></title><table>
    <table-row><c/><c><p>North</p></c></table-row><table-row><c><p>Q1</p></c><c value="4.5"/></table-row>
    </table></chart></chart></body></d>"#;
const COMMENT: &str = "<annotation><creator>Ann</creator><date>2024</date><p>Too high</p></annotation>";

fn file(kind: &str, body: &str) -> Vec<u8> {
    let footer = "<d><master-page name='M'><footer><p>Private</p></footer></master-page></d>";
    zip(&[
        ("META-INF/manifest.xml", &format!(r#"<m><file-entry full-path="/" media-type="{kind}"/></m>"#)),
        ("content.xml", &format!("<d>{STYLES}<body><{kind}>{body}</{kind}></body></d>")),
        ("styles.xml", footer),
        ("Object 1/content.xml", EQUATION),
        ("Object 2/content.xml", CHART),
    ])
}

fn text(body: &str) -> String {
    let answer = read("a.odt", &file("text", body));
    answer.ok().strip_suffix("\n\n--- Page footer ---\nPrivate\n").unwrap().to_owned()
}

#[test]
fn spans_keep_their_meaning() {
    assert_eq!(text(SPANS), SPANS_TEXT);
    assert_eq!(text(r#"<section display="none"><p>Old terms</p></section>"#), "[hidden: Old terms]");
}

#[test]
fn lists_are_numbered_and_continued() {
    let item = |content: &str| format!("<list-item><p>x</p>{content}</list-item>");
    let first = format!(r#"<list style-name="L">{}</list>"#, item(&format!("<list>{}</list>", item("").repeat(2))));
    let next = format!(r#"<list style-name="L" continue-numbering="true">{}</list>"#, item(""));
    assert_eq!(text(&format!("{first}{next}{first}")), "4. x\n  4.a x\n  4.b x\n5. x\n4. x\n  4.a x\n  4.b x");
}

#[test]
fn frames_show_what_they_hold() {
    let frame = |content: &str| text(&format!("<p>See <frame>{content}</frame></p>"));
    assert_eq!(frame("<image/><desc>A red barn</desc>"), "See [Picture: A red barn]");
    assert_eq!(frame(r#"<object href="./Object 1"/><image/>"#), "See (1/2)x^2");
    assert_eq!(frame(r#"<object href="./Object 2"/>"#), "See\n[Chart (bar): Sales]\n|  | North |\n| Q1 | 4.5 |");
    assert_eq!(frame(r#"<object-ole href="./Object 3"/>"#), "See [Embedded object, not shown]");
}

#[test]
fn forms_comments_and_tracked_changes_are_there() {
    let forms = r#"<forms><form><checkbox id="a" label="Agree" current-state="checked"/><text id="b" name="City" current-value="Oslo"/></form></forms>"#;
    let body = format!(r#"{forms}<p><control control="a"/> <control control="b"/>{COMMENT}</p>"#);
    assert_eq!(text(&body), "☒ Agree [City: Oslo]\nComment: Ann: Too high");

    let changes = r#"<tracked-changes><changed-region id="c"><deletion/></changed-region></tracked-changes>"#;
    let body = format!(r#"{changes}<p>shall <change-start change-id="c"/>not <change-end change-id="c"/>pay</p>"#);
    assert_eq!(text(&body), "shall pay");
    assert_has(read("a.odt", &file("text", &body)).notice(), &["deletions: 1"]);
}

#[test]
fn a_document_type_is_allowed_but_entities_are_not() {
    let with = |doctype: &str| {
        let content = format!("<!DOCTYPE d {doctype}><d><body><p>text</p></body></d>");
        read("a.odt", &zip(&[("META-INF/manifest.xml", "<m/>"), ("content.xml", &content)]))
    };
    assert_eq!(with(r#"PUBLIC "-//OpenOffice.org//DTD" "office.dtd""#).ok(), "text\n");
    assert_has(with(r#"[<!ENTITY e "x">]"#).error(), &["damaged"]);
}

#[test]
fn pages_choose_slides() {
    let bytes = file(
        "presentation",
        &format!("<page><p>one</p></page><page>{COMMENT}<frame><text-box>{SPANS}</text-box></frame></page>"),
    );
    let expected = format!("--- Slide 2 ---\n{SPANS_TEXT}\nComment: Ann: Too high\n");
    assert_eq!(read_with("a.odp", &bytes, json!({"pages": "2"})).ok(), expected);
}

#[test]
fn a_sheet_has_a_grid() {
    let sheets = format!(
        r#"<table:table name="Old" style-name="off"><table-row/></table:table><table:table name="New">
        <table-column/><table-column visibility="collapse"/>
        <table-row><table-cell number-columns-spanned="2">{COMMENT}{SPANS}</table-cell><covered-table-cell/></table-row>
        <table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="1024"/></table-row>
        <table-row visibility="filter"><table-cell value-type="percentage" value="1"><p>100%</p></table-cell>
        <table-cell formula="of:=SUM([$Old.$A$1:.B2];&quot;a;b&quot;)" value="900"><p>$900</p></table-cell></table-row></table:table>"#
    );
    let bytes = file("spreadsheet", &sheets);
    let last = "| 1000002 (hidden) | 100% | $900 {=SUM(Old!$A$1:B2,\"a;b\")} |\n";
    let head = "--- Sheet: New ---\n|  | A | B (hidden) |\n";
    assert_eq!(
        read_with("a.ods", &bytes, json!({"sheet": "New"})).ok(),
        format!(
            "{head}| 1 | {SPANS_TEXT} [merged A1:B1] |\n{last}\nComment on A1: Ann: Too high\nPage footer: Private\n"
        )
    );
    assert_eq!(read_with("a.ods", &bytes, json!({"range": "A9:B2000000"})).ok(), format!("{head}{last}"));
    assert_has(read("a.ods", &bytes).ok(), &["--- Sheet: Old (hidden) ---", last]);
}
