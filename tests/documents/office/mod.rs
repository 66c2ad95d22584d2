mod binary;
mod opendocument;
mod sheets;
mod slide_layout;
mod slide_layout_odp;
mod slide_pictures;
mod slide_text;
mod slides;
mod word;

use serde_json::Value;

use super::make::{compound, docx, links, zip};
use super::read;
use crate::support::{Answer, Disk, assert_has};

/// A chart of two quarters, and its text.
const CHART: &str = r#"<chartSpace><chart><title><tx><p><t>Sales</t></p></tx></title><plotArea><barChart><ser>
    <tx><v>North</v></tx>
    <cat><strCache><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></strCache></cat>
    <val><numCache><formatCode>0%</formatCode><pt idx="1"><v>0.45</v></pt></numCache></val></ser>
    <ser><val><numRef><f>Data!B1:B2</f></numRef></val></ser></barChart>
    <valAx><title><tx><t>Share</t></tx></title></valAx></plotArea></chart></chartSpace>"#;
const CHART_TEXT: &str =
    "[Chart (bar): Sales]\nAxes: Share\n|  | North |\n| Q2 | 45% |\n[Series, values not shown: Data!B1:B2]\n";

/// What a new server answers when `read_text_file` has more arguments than the path.
fn read_with(name: &str, bytes: &[u8], mut arguments: Value) -> Answer {
    let disk = Disk::new();
    arguments["path"] = disk.write(&format!("project/{name}"), bytes).into();
    disk.serve(&["project"]).call("read_text_file", arguments)
}

/// A part of links, whose first leads out of the file and whose others are as in [`links`].
fn links_after(address: &str, others: &[(&str, &str)]) -> String {
    let all = links(&[&[("hyperlink", address)], others].concat());
    all.replacen("/>", r#" TargetMode="External"/>"#, 1)
}

#[test]
fn word_keeps_headings_numbers_and_rows() {
    let item = r#"<p><pPr><numPr><numId val="1"/></numPr></pPr><t>item</t><del><t>gone</t></del></p>"#;
    let body = format!(
        r#"<p><pPr><pStyle val="Heading2"/></pPr><t>Отчёт</t></p>{item}{item}<tbl><tr><tc><p><t>日本</t></p><p><t>a|b</t></p></tc><tc><p><t>R&amp;D</t></p></tc></tr></tbl>"#
    );
    assert_eq!(read("a.docx", &docx(&body)).ok(), "## Отчёт\niv) item\nv) item\n\n| 日本<br>a\\|b | R&D |\n");
}

#[test]
fn slides_come_in_the_order_shown() {
    let bytes = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "ppt/p.xml")])),
        ("ppt/_rels/p.xml.rels", &links(&[("slide", "1.xml"), ("slide", "/ppt/2.xml")])),
        ("ppt/p.xml", r#"<p xmlns:r="r"><sldIdLst><sldId id="9" r:id="r1"/><sldId r:id="r0"/></sldIdLst></p>"#),
        ("ppt/1.xml", "<sld><p><t>終</t></p></sld>"),
        ("ppt/2.xml", "<sld><p><t>План</t></p></sld>"),
    ]);
    assert_eq!(read("a.pptx", &bytes).ok(), "--- Slide 1 ---\nПлан\n\n--- Slide 2 ---\n終\n");
}

#[test]
fn sheets_keep_text_and_show_dates() {
    let bytes = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", &links(&[("worksheet", "worksheets/s.xml")])),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Счёт" sheetId="1" r:id="r0"/></sheets></workbook>"#,
        ),
        ("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#),
        (
            "xl/worksheets/s.xml",
            r#"<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>007</t></is></c><c r="B1" s="1"><v>45351</v></c><c r="D1"><v>0.30000000000000004</v></c></row><row r="1000000"><c r="A1000000"><f>D1*2</f></c></row></sheetData></worksheet>"#,
        ),
    ]);
    assert_eq!(
        read("a.xlsx", &bytes).ok(),
        "--- Sheet: Счёт ---\n|  | A | B | C | D |\n| 1 | 007 | 2024-02-29 |  | 0.3 |\n| 1000000 | 0.6 {=D1*2} |\n"
    );
}

#[test]
fn opendocument_text_is_read() {
    let content =
        r#"<d><body><h outline-level="2">Тема</h><list><list-item><p>a<s c="2"/>b</p></list-item></list></body></d>"#;
    let bytes = zip(&[("META-INF/manifest.xml", "<m/>"), ("content.xml", content)]);
    assert_eq!(read("a.odt", &bytes).ok(), "## Тема\n- a  b\n");
}

#[test]
fn an_opendocument_spreadsheet_keeps_text_and_dates() {
    let mime = "application/vnd.oasis.opendocument.spreadsheet";
    let manifest = format!(r#"<m><file-entry full-path="/" media-type="{mime}"/></m>"#);
    let content = r#"<office:spreadsheet><table:table table:name="売上"><table:table-row><table:table-cell office:value-type="string"><text:p>007</text:p></table:table-cell><table:table-cell office:value-type="date" office:date-value="2024-02-29"/></table:table-row></table:table></office:spreadsheet>"#;
    let bytes = zip(&[("mimetype", mime), ("META-INF/manifest.xml", &manifest), ("content.xml", content)]);
    assert_eq!(read("a.ods", &bytes).ok(), "--- Sheet: 売上 ---\n|  | A | B |\n| 1 | 007 | 2024-02-29 |\n");
}

#[test]
fn an_excel_97_workbook_keeps_text_and_dates() {
    let record = |kind: u16, body: &[u8]| [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat();
    let begin = |part: u8| record(0x809, &[[0, 6, part, 0], [0; 4], [0; 4], [0; 4]].concat());
    let end = record(0x0A, &[]);
    let date_style = record(0xE0, &[&[0, 0, 14, 0][..], &[0; 16]].concat());
    let globals = |sheet_at: u32| {
        let sheet = record(0x85, &[&sheet_at.to_le_bytes()[..], b"\0\0\x02\x01\x14\x04\x30\x04"].concat());
        [begin(0x05), date_style.clone(), sheet, end.clone()].concat()
    };
    let text = record(0x204, b"\0\0\0\0\0\0\x03\0\x010\x000\x007\0");
    let date = record(0x203, &[&[0, 0, 1, 0, 0, 0][..], &45351f64.to_le_bytes()].concat());
    let workbook = [globals(globals(0).len() as u32), begin(0x10), text, date, end.clone()].concat();
    assert_eq!(
        read("a.xls", &compound("Workbook", &workbook)).ok(),
        "--- Sheet: Да ---\n|  | A | B |\n| 1 | 007 | 2024-02-29 |\n"
    );
}

#[test]
fn unreadable_files_name_their_cause() {
    assert_has(read("a.docx", &compound("EncryptedPackage", b"")).error(), &["Word document is encrypted"]);
    assert_has(read("a.doc", &compound("WordDocument", b"")).error(), &["97-2003"]);
    let mut bytes = docx("");
    assert_has(read("a.docx", &bytes[..bytes.len() / 2]).error(), &["is damaged"]);
    // The last entry of the directory is the document: make it declare a gigabyte.
    let entry = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    bytes[entry + 27] = 0x40;
    assert_has(read("a.docx", &bytes).error(), &["expands past the limit"]);
}

#[test]
fn a_small_file_that_stands_for_endless_text_is_refused() {
    let cell = format!(r#"<table-cell number-columns-repeated="256"><p>{}</p></table-cell>"#, "x".repeat(200_000));
    let content = format!("<d><body><table-row>{cell}</table-row></body></d>");
    let bytes = zip(&[("META-INF/manifest.xml", "<m/>"), ("content.xml", &content)]);
    assert_has(read("a.odt", &bytes).error(), &["expands past the limit"]);
}
