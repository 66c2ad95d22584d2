use serde_json::json;

use super::{CHART, CHART_TEXT, links, links_after, read, read_with, zip};
use crate::support::{Disk, assert_has};

/// A workbook whose second sheet, Data, has these parts.
#[derive(Default)]
struct Book<'a> {
    settings: &'a str,
    /// The formats of the styles from 1 on. The style after them is struck out.
    formats: &'a [&'a str],
    strings: &'a str,
    sheet: &'a str,
    /// The kind and the content of each part that the sheet links to.
    attached: &'a [(&'a str, &'a str)],
    has_backslashes: bool,
}

impl Book<'_> {
    fn bytes(&self) -> Vec<u8> {
        let ids = || (164..).zip(self.formats);
        let formats: String = ids()
            .map(|(id, code)| format!("<numFmt numFmtId='{id}' formatCode='{}'/>", code.replace('<', "&lt;")))
            .collect();
        let styles: String = ids().map(|(id, _)| format!("<xf numFmtId='{id}'/>")).collect();
        let fonts = "<fonts><font/><font><strike/></font></fonts>";
        let sheets = r#"<sheets><sheet name="Old" state="hidden" r:id="r0"/><sheet name="Data" r:id="r1"/></sheets>"#;
        let attached: Vec<_> = self.attached.iter().map(|(kind, _)| (*kind, *kind)).collect();
        let mut parts = vec![
            ("_rels/.rels".to_owned(), links(&[("officeDocument", "xl/workbook.xml")])),
            ("xl/_rels/workbook.xml.rels".into(), links(&[("worksheet", "old.xml"), ("worksheet", "data.xml")])),
            ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="r">{sheets}{}</workbook>"#, self.settings)),
            (
                "xl/styles.xml".into(),
                format!("<s><numFmts>{formats}</numFmts>{fonts}<cellXfs><xf/>{styles}<xf fontId='1'/></cellXfs></s>"),
            ),
            ("xl/sharedStrings.xml".into(), format!("\u{FEFF}<sst>{}</sst>", self.strings)),
            ("xl/old.xml".into(), "<worksheet><sheetData/></worksheet>".into()),
            ("xl/data.xml".into(), format!(r#"<worksheet xmlns:r="r">{}</worksheet>"#, self.sheet)),
            ("xl/_rels/data.xml.rels".into(), links_after("https://example.com/", &attached)),
            ("xl/_rels/drawing.rels".into(), links(&[("chart", "chart.xml")])),
            ("xl/chart.xml".into(), CHART.into()),
        ];
        parts.extend(self.attached.iter().map(|(kind, content)| (format!("xl/{kind}"), (*content).to_owned())));
        if self.has_backslashes {
            parts.iter_mut().for_each(|(name, _)| *name = name.replace('/', "\\"));
        }
        zip(&parts.iter().map(|(name, content)| (name.as_str(), content.as_str())).collect::<Vec<_>>())
    }

    fn grid(&self) -> String {
        read_with("a.xlsx", &self.bytes(), json!({"sheet": "data"})).ok().replace("--- Sheet: Data ---\n", "")
    }

    /// The text of the second sheet, and the notice.
    fn whole(&self) -> (String, String) {
        let answer = read("a.xlsx", &self.bytes());
        (answer.ok().replace("--- Sheet: Old (hidden) ---\n\n--- Sheet: Data ---\n", ""), answer.notice().to_owned())
    }
}

fn rows(count: usize) -> String {
    (1..=count).map(|row| format!(r#"<row r="{row}"><c><v>{row}</v></c><c><v>0</v></c></row>"#)).collect()
}

#[test]
fn the_grid_shows_values_as_displayed() {
    let cases = [
        ("00000", "2134", "02134"),
        ("0%", "1", "100%"),
        ("\"$\"#,##0", "900", "$900"),
        ("0.00", "1.005", "1.01"),
        ("0.0", "-0.04", "0.0"),
        ("#,##0.00;[Red]\\(#,##0.00\\)", "-1234.567", "(1,234.57)"),
        ("#,##0.00\\ [$€-407]", "-1234567.891", "-1,234,567.89 €"),
        ("_(* #,##0_);_(* (#,##0);_(* \"-\"??_)", "0", "-"),
        ("0.0,,\"M\"", "1250000", "1.3M"),
        ("[<=9999999]###-####;(###) ###-####", "5551234567", "(555) 123-4567"),
        ("0.00E+00", "0.000099999", "1.00E-04"),
        ("##0.0E+0", "12345", "12.3E+3"),
        ("# ?/?", "2.3333", "2 1/3"),
        ("# ?/8", "0.5", "4/8"),
        ("General\" kg\"", "1.5", "1.5 kg"),
        (";;;", "7", "[hidden: 7]"),
        ("dddd d mmm yyyy", "45351", "Thursday 29 Feb 2024"),
        ("dd/mm/yy h:mm AM/PM", "45351.75", "29/02/24 6:00 PM"),
        ("[h]:mm:ss.0", "1.50001", "36:00:00.9"),
        ("yyyy", "1e300", &format!("{}", 1e300)),
    ];
    let cell = |(index, (_, value, _)): (usize, &(&str, &str, &str))| {
        format!("<row><c s='{}'><v>{value}</v></c></row>", index + 1)
    };
    let sheet = format!("<sheetData>{}</sheetData>", cases.iter().enumerate().map(cell).collect::<String>());
    let grid = Book { formats: &cases.map(|(code, ..)| code), sheet: &sheet, ..Book::default() }.grid();
    let expected: String = (1..).zip(cases).map(|(row, (.., shown))| format!("| {row} | {shown} |\n")).collect();
    assert_eq!(grid, format!("|  | A |\n{expected}"));
}

#[test]
fn the_grid_marks_what_is_hidden_or_merged_however_it_is_asked_for() {
    let sheet = r#"<cols><col min="2" max="2" hidden="1"/></cols><sheetData>
        <row r="1"><c r="A1" s="1"><v>1</v></c></row>
        <row r="3" hidden="1"><c r="B3"><f t="shared" ref="B3:C3" si="0">A1*$A$1</f><v>1</v></c><c r="C3"><f t="shared" si="0"/><v>0</v></c></row>
        </sheetData><mergeCells><mergeCell ref="A1:B1"/><mergeCell ref="A8:A9"/></mergeCells>"#;
    let book = Book { formats: &["0%"], sheet, ..Book::default() };
    assert_eq!(
        book.grid(),
        "|  | A | B (hidden) | C |\n| 1 | 100% [merged A1:B1] |\n| 3 (hidden) |  | 1 {=A1*$A$1} | 0 {=B1*$A$1} |\n\nMerged: A8:A9\n"
    );
    assert_eq!(book.whole().0, book.grid());
}

#[test]
fn grep_and_diff_files_see_the_grid_that_a_read_shows() {
    let disk = Disk::new();
    let book = |formula: &str| {
        let sheet = format!("<sheetData><row r='4'><c r='B4' s='1'>{formula}<v>0.15</v></c></row></sheetData>");
        Book { formats: &["0%"], sheet: &sheet, ..Book::default() }.bytes()
    };
    let old = disk.write("project/old.xlsx", book("<f>SUM(A1:A3)</f>"));
    let new = disk.write("project/new.xlsx", book(""));
    let mut server = disk.serve(&["project"]);
    for pattern in ["15%", "SUM"] {
        let found = server.call("grep_files", json!({"path": old, "pattern": pattern, "documents": true}));
        assert_has(&format!("{}{}", found.ok(), found.notice()), &["| 4 |  | 15% {=SUM(A1:A3)} |", "Data!B4"]);
    }
    assert_has(server.call("diff_files", json!({"oldPath": old, "newPath": new})).ok(), &["SUM(A1:A3)"]);
}

#[test]
fn a_stale_total_is_never_shown() {
    let cells = "<sheetData><row><c><v>5</v></c><c><f>SUM(A1:A9)</f><v>0</v></c></row></sheetData>";
    let with_request = format!(r#"{cells}<sheetCalcPr fullCalcOnLoad="1"/>"#);
    for (settings, sheet) in [
        (r#"<calcPr fullCalcOnLoad="1"/>"#, cells),
        (r#"<calcPr calcMode="manual" calcOnSave="0"/>"#, cells),
        ("", &with_request),
        ("", &cells.replace("<v>0</v>", "<v/>")),
    ] {
        let book = Book { settings, sheet, ..Book::default() };
        let (text, notice) = book.whole();
        let (result, remark) = if sheet == with_request {
            ("[not calculated]", "no up-to-date result")
        } else {
            ("5", "batas calculated")
        };
        assert_eq!(text, format!("|  | A | B |\n| 1 | 5 | {result} {{=SUM(A1:A9)}} |\n"));
        assert_has(&notice, &[remark]);
    }
}

#[test]
fn text_in_cells_keeps_its_meaning() {
    let strings = r#"<si/><si><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></si>
        <si><t>R&amp;D_x000A_東京</t><rPh><t>トウキョウ</t></rPh></si>"#;
    let sheet = "<sheetData><row><c t='s'><v>2</v></c><c t='s'><v>0</v></c><c t='s'><v>1</v></c><c s='1'><v>9</v></c></row></sheetData>";
    for has_backslashes in [false, true] {
        let book = Book { strings, sheet, has_backslashes, ..Book::default() };
        assert_eq!(book.whole().0, "|  | A | B | C | D |\n| 1 | R&D<br>東京 |  | 10^6 | ~~9~~ |\n");
    }
}

#[test]
fn what_lies_on_a_sheet_follows_its_rows() {
    let sheet = r#"<sheetData><row><c><v>1</v></c></row></sheetData><hyperlinks><hyperlink ref="A1" r:id="r0"/></hyperlinks>
        <controls><control r:id="r4"/></controls>"#;
    let attached = [
        (
            "comments",
            r#"<c><authors><author>Ann</author></authors><comment ref="B2" authorId="0"><t>Ann:</t><t> Too high</t></comment></c>"#,
        ),
        (
            "drawing",
            r#"<d xmlns:r="r"><graphicFrame><graphic><graphicData><chart r:id="r0"/></graphicData></graphic></graphicFrame></d>"#,
        ),
        (
            "vmlDrawing",
            r#"<xml><shape><textbox>Paid<br></textbox><ClientData ObjectType="Checkbox"><Anchor>2, 0, 4, 0</Anchor></ClientData></shape></xml>"#,
        ),
        ("ctrlProp", r#"<formControlPr objectType="CheckBox" checked="Checked"/>"#),
    ];
    assert_eq!(
        Book { sheet, attached: &attached, ..Book::default() }.whole().0,
        format!(
            "|  | A |\n| 1 | 1 |\n\nLink in A1: https://example.com/\nComment on B2: Ann: Too high\n{CHART_TEXT}Control at C5: ☒ Paid\n"
        )
    );
}

#[test]
fn rows_that_are_not_asked_for_are_not_parsed() {
    let damaged = r#"<row r="9000"><c t="s"><v>no such string</v></c></row>"#;
    let bytes = Book { sheet: &format!("<sheetData>{}{damaged}</sheetData>", rows(8000)), ..Book::default() }.bytes();
    assert_has(read_with("a.xlsx", &bytes, json!({"range": "9000:9000"})).error(), &["damaged"]);
    assert_has(read_with("a.xlsx", &bytes, json!({"head": 5})).ok(), &["| A | B |\n| 1 | 1 | 0 |"]);
    let range = read_with("a.xlsx", &bytes, json!({"range": "A7000:A7001"}));
    assert_eq!(range.ok(), "--- Sheet: Data ---\n|  | A |\n| 7000 | 7000 |\n| 7001 | 7001 |\n");
}

#[test]
fn a_large_sheet_has_its_merged_cells_at_its_end_and_says_so() {
    let padding = " ".repeat(8 << 20);
    let sheet =
        format!(r#"<sheetData>{}{padding}</sheetData><mergeCells><mergeCell ref="A1:B1"/></mergeCells>"#, rows(2));
    let bytes = Book { sheet: &sheet, ..Book::default() }.bytes();
    assert_has(read_with("a.xlsx", &bytes, json!({"range": "A1"})).notice(), &["none are marked"]);
    assert_has(read_with("a.xlsx", &bytes, json!({"sheet": "Data"})).ok(), &["| 2 | 2 | 0 |\n\nMerged: A1:B1\n"]);
}

#[test]
fn a_range_finds_the_formula_that_it_shares_with_an_earlier_row() {
    let first = r#"<row r="2"><c><f t="shared" ref="A2:A3" si="0">B2</f><v>0</v></c></row>"#;
    let sheet =
        format!(r#"<sheetData>{}{first}<row r="3"><c><f t="shared" si="0"/><v>4</v></c></row></sheetData>"#, rows(1));
    let bytes = Book { sheet: &sheet, ..Book::default() }.bytes();
    assert_has(read_with("a.xlsx", &bytes, json!({"range": "Data!A3"})).ok(), &["| 3 | 4 {=B3} |"]);
}

#[test]
fn paging_through_the_grid_gives_each_row_once() {
    let disk = Disk::new();
    let sheet = format!("<sheetData>{}<row><c r='D9001'><v>1</v></c></row></sheetData>", rows(9000));
    let path = disk.write("project/a.xlsx", Book { sheet: &sheet, ..Book::default() }.bytes());
    let pages = disk.serve(&["project"]).pages("read_text_file", json!({"path": path, "sheet": "Data"}));
    let expected: String = (1..=9000).map(|row| format!("| {row} | {row} | 0 |\n")).collect();
    let wider = "|  | A | B | C | D |\n| 9001 |  |  |  | 1 |\n";
    assert!(pages.len() > 1);
    assert!(pages.concat() == format!("--- Sheet: Data ---\n|  | A | B |\n{expected}{wider}"));
}

#[test]
fn a_part_that_does_not_exist_is_refused_with_those_that_do() {
    let bytes = Book::default().bytes();
    assert_has(
        read_with("a.xlsx", &bytes, json!({"sheet": "Dta"})).error(),
        &["no sheet \"Dta\"", "\"Old\", \"Data\""],
    );
    for range in ["B0", "B", "ZZZZ1", "A1:B2:C3"] {
        assert_has(read_with("a.xlsx", &bytes, json!({"range": range})).error(), &["B2:F40"]);
    }
}
