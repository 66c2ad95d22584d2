//! Setting cells: what is stored, and what is refused.

use serde_json::json;

use super::workbook::{Workbook, rows};
use super::{Desk, SHEET, one_sheet, setting};
use crate::documents::make::links;
use crate::support::assert_has;

#[test]
fn only_the_cells_own_bytes_change() {
    let sheet = "\u{FEFF}<?xml version='1.0' encoding='UTF-8'?>\r\n<x:worksheet xmlns:x='m'><x:sheetData>\r\n \
        <!-- a > b --><x:row r='1' ht='30'><x:c><x:v>1</x:v></x:c> <x:c s='1'><x:v>2</x:v></x:c><x:c><x:v>3</x:v></x:c></x:row>\r\n\
        </x:sheetData><x:dataValidations/></x:worksheet>\r\n";
    let mut desk = Desk::with(&one_sheet(&[]).with(SHEET, sheet).with("xl/vbaProject.bin", "macros"));
    assert_has(desk.set("B1", "1200.5").ok(), &["-Data!B1: 2\n+Data!B1: 1200.5\n"]);
    assert_eq!(desk.changed_parts(), [SHEET]);
    assert_eq!(desk.part(SHEET), sheet.replace("<x:c s='1'><x:v>2<", r#"<x:c r="B1" s="1"><x:v>1200.5<"#));
    assert_has(&desk.grid("Data"), &["| 1 | 1 | 1,200.50 | 3 |"]);
}

#[test]
fn new_cells_go_in_order_in_the_style_of_their_row_or_column() {
    let sheet = r#"<row r="2" spans="2:2"><c r="B2"><v>0</v></c></row><row r="4" s="4" customFormat="1"/>"#;
    let head = r#"<dimension ref="B2"/><cols><col min="3" max="3" style="1"/></cols>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", sheet)]).before(SHEET, "<sheetData", head));
    let cells = ["C5", "A2", "C2", "A1", "C4"].map(|cell| json!({"cell": cell, "value": "1"}));
    desk.edit(json!({"cells": cells})).ok();
    let expected = [
        r#"<dimension ref="A1:C5"/>"#,
        r#"<sheetData><row r="1"><c r="A1"><v>1</v></c></row><row r="2"><c r="A2"><v>1</v></c><c r="B2"><v>0</v></c><c r="C2" s="1"><v>1</v></c></row>"#,
        r#"</row><row r="4" s="4" customFormat="1"><c r="C4" s="4"><v>1</v></c></row><row r="5"><c r="C5" s="1"><v>1</v></c></row></sheetData>"#,
    ];
    assert_has(&desk.part(SHEET), &expected);
}

#[test]
fn a_value_is_text_unless_it_plainly_is_something_else() {
    let text = |text: &str| format!(r#" t="inlineStr"><is><t xml:space="preserve">{text}</t></is>"#);
    let number = |number: &str| format!("><v>{number}</v>");
    let texts =
        ["007", "=1+1", "+4930123", "1E5", "4111111111111111", "1,200", "12%", " 5", "NaN", "2026-02-30", "14:30"];
    let mut cases: Vec<_> = texts.iter().map(|value| (0, *value, "", text(value))).collect();
    cases.extend([
        (0, "-12.50", "", number("-12.5")),
        (0, "1.5e-7", "", number("0.00000015")),
        (0, "TRUE", "", r#" t="b"><v>1</v>"#.to_owned()),
        (0, "12", "text", text("12")),
        (0, "007", "number", number("7")),
        (0, "a\r\u{1}_x0041_", "", text("a_x000D__x0001__x005F_x0041_")),
        (2, "2024-02-29", "", number("45351")),
        (2, "2024-02-29T18:00", "date", number("45351.75")),
        (3, "12", "", text("12")),
        (4, "7%", "", number("0.07")),
    ]);
    let styled = (1..).zip(&cases).map(|(row, (style, ..))| format!(r#"<row><c r="A{row}" s="{style}"/></row>"#));
    let mut desk = Desk::with(&Workbook::of(&[("Data", &styled.collect::<String>())]));
    let cells = (1..)
        .zip(&cases)
        .map(|(row, (_, value, kind, _))| json!({"cell": format!("A{row}"), "value": value, "type": kind}));
    desk.edit(json!({"cells": cells.collect::<Vec<_>>()})).ok();
    assert_eq!(desk.changed_parts(), [SHEET]);
    for (row, (style, _, _, stored)) in (1..).zip(cases) {
        let style = if style == 0 { String::new() } else { format!(r#" s="{style}""#) };
        assert_has(&desk.part(SHEET), &[&format!(r#"<c r="A{row}"{style}{stored}</c>"#)]);
    }
}

#[test]
fn numbers_and_truths_may_be_sent_as_json_has_them() {
    let mut desk = Desk::with(&one_sheet(&["1|2|3"]));
    let cells = json!([{"cell": "A1", "value": 2.5}, {"cell": "B1", "value": false}, {"cell": "C1", "value": "", "formula": "A1"}]);
    assert_has(desk.edit(json!({"cells": cells})).ok(), &["+Data!A1: 2.5\n+Data!B1: FALSE\n+Data!C1: =A1\n"]);
    assert_has(desk.set("A1", "1,200").notice(), &["A1 is stored as text where numbers were"]);
}

#[test]
fn a_date_gets_a_date_format_and_keeps_the_rest_of_its_style() {
    for (setting, day) in [("", "45351"), (r#"<workbookPr date1904="1"/>"#, "43889")] {
        let mut desk = Desk::with(&one_sheet(&["1|2"]).before("xl/workbook.xml", "<sheets>", setting));
        desk.edit(json!({"cells": [{"cell": "A1", "value": "2024-02-29"}, {"cell": "B1", "value": "2024-03-01"}]}))
            .ok();
        assert_has(&desk.part(SHEET), &[&format!(r#"<c r="A1" s="6"><v>{day}</v></c><c r="B1" s="6">"#)]);
        let added =
            r#"<xf numFmtId="14" fontId="1" applyNumberFormat="1"><alignment horizontal="right"/></xf></cellXfs>"#;
        assert_has(&desk.part("xl/styles.xml"), &[r#"<cellXfs count="7">"#, added]);
        assert_has(&desk.grid("Data"), &["| 2024-02-29 | 2024-03-01 |"]);
    }
}

#[test]
fn a_formula_is_stored_as_excel_needs_it_and_the_order_of_calculation_goes() {
    let book = one_sheet(&["Qty|Unit price", "1|2"]);
    let mut desk =
        Desk::with(&book.with_table(r#"ref="A1:B2""#, r#"<tableColumn name="Qty"/><tableColumn name="Unit price"/>"#));
    let formula = r#"=IF([@Qty]<>1,concat("a;b",'Data'!$A$1),SUM(sales[@[Unit price]],{1,2;3,4},-1E-3%,))"#;
    desk.edit(json!({"cells": [{"cell": "B2", "formula": formula}]})).ok();
    let stored = "<f>IF(Sales[[#This Row],[Qty]]&lt;&gt;1,_xlfn.CONCAT(&quot;a;b&quot;,'Data'!$A$1),\
        SUM(Sales[[#This Row],[Unit price]],{1,2;3,4},-1E-3%,))</f></c>";
    assert_has(&desk.part(SHEET), &[stored]);
    assert_eq!(desk.changed_parts(), ["[Content_Types].xml", SHEET, "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"]);
    assert!(!(desk.part("[Content_Types].xml") + &desk.part("xl/_rels/workbook.xml.rels")).contains("calcChain"));
}

#[test]
fn what_excel_could_not_open_is_refused() {
    let mut desk = Desk::with(&one_sheet(&["1"]));
    for (formula, why) in [
        ("SUM(A1;A2)", "semicolon"),
        ("SUM(A1", "never closed"),
        ("A1&\"x", "never closed"),
        ("A1+", "incomplete"),
        ("A1)", "character 3"),
        ("2 3", "character 3"),
        ("Plan!A1", "Plan, which does not exist"),
        ("[b.xlsx]Data!A1", "another file"),
        ("Costs[Sum]", "no such table"),
        ("LET(x1,1,x1)", "cannot use x1 as a name"),
        ("ROUND(A1)", "gives ROUND 1 argument, and it takes 2"),
        ("SUMIFS(A:A,A:A,1,A:A)", "4 arguments, and it takes 3, 5, 7 and so on"),
        ("IF(A1,1,2,3)", "it takes 2 to 3"),
        ("@+A1", "character 2"),
        (&format!("LEN(\"{}\")", "x".repeat(256)), "over 255 characters"),
        (&format!("{}1{}", "(".repeat(4000), ")".repeat(4000)), "too many levels"),
    ] {
        desk.assert_refused(
            json!({"cells": [{"cell": "A1", "value": "5"}, {"cell": "B1", "formula": formula}]}),
            &["B1", why],
        );
    }
    desk.assert_refused(setting("A1", &"x".repeat(32_768)), &["32767"]);
    for cell in ["A0", "A1048577", "XFE1", "A1:B1048577", "", "é"] {
        desk.assert_refused(setting(cell, "1"), &["not a cell or a range"]);
    }
    for kind in ["number", "date", "boolean"] {
        desk.assert_refused(
            json!({"cells": [{"cell": "A1", "value": "inf", "type": kind}]}),
            &["The value for A1 is not"],
        );
    }
    desk.assert_refused(json!({"cells": [{"cell": "A1", "value": "2"}, {"cell": "a1", "value": "3"}]}), &["twice"]);
    desk.assert_refused(json!({"cells": [{"cell": "A1"}]}), &["needs a value, a formula"]);
    desk.assert_refused(json!({"sheet": "Data", "cells": [{"cell": "Plan!A1", "value": "2"}]}), &["another sheet"]);
    desk.assert_refused(json!({"sheet": "a/b"}), &["would not accept the name"]);
}

#[test]
fn cells_that_belong_to_something_larger_are_refused_by_name() {
    let array = r#"<row r="5"><c r="A5"><f t="array" ref="A5:B6">A2*2</f><v>2</v></c><c r="B5"><v>2</v></c></row>"#;
    let book = Workbook::of(&[("Data", &(rows(&["Qty||merged", "1", "=SUM(A2)"]) + array))])
        .with_table(r#"ref="A1:A3" totalsRowCount="1""#, r#"<tableColumn name="Qty"/>"#)
        .before(SHEET, "</worksheet>", r#"<mergeCells><mergeCell ref="C1:D2"/></mergeCells>"#);
    let mut desk = Desk::with(&book);
    for (cell, why) in [
        ("D1", "merged cells C1:D2, which show only C1"),
        ("C2", "merged cells C1:D2"),
        ("A5", "array formula that fills A5:B6"),
        ("B6", "array formula that fills A5:B6"),
        ("A3", "totals row of the table Sales"),
    ] {
        desk.assert_refused(setting(cell, "5"), &[cell, why]);
    }
    assert_has(desk.set("C1", "5").ok(), &["+Data!C1: 5"]);
}

#[test]
fn protection_is_respected() {
    let book = Workbook::of(&[("Data", r#"<row><c><v>1</v></c><c s="5"><v>2</v></c></row>"#)])
        .before(SHEET, "</worksheet>", r#"<sheetProtection sheet="1"/>"#)
        .before("xl/workbook.xml", "<sheets>", r#"<workbookProtection lockStructure="1"/>"#);
    let mut desk = Desk::with(&book);
    desk.assert_refused(setting("A1", "5"), &["\"Data\" is protected, and A1 is locked"]);
    desk.assert_refused(json!({"appendRows": "5"}), &["is protected"]);
    desk.assert_refused(json!({"sheet": "New"}), &["structure is protected"]);
    assert_has(desk.set("B1", "5").ok(), &["+Data!B1: 5"]);
    desk.replace(&one_sheet(&["1"]).before("xl/workbook.xml", "<sheets>", r#"<fileSharing hashValue="x"/>"#));
    desk.assert_refused(setting("A1", "5"), &["password to modify"]);
}

#[test]
fn a_shared_formula_outlives_its_first_cell() {
    let sheet = r#"<row><c r="B1"><f t="shared" ref="B1:C2" si="0">A1&amp;$A$9</f><v>1</v></c></row>
        <row><c r="B2"><f t="shared" si="0"/><v>2</v></c></row>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", sheet)]));
    assert_has(desk.set("B1", "5").ok(), &["-Data!B1: =A1&$A$9"]);
    assert_has(&desk.part(SHEET), &[r#"<c r="B2"><f>A2&amp;$A$9</f><v>2</v></c>"#]);
}

#[test]
fn a_missing_sheet_is_made_and_another_case_is_not_missing() {
    let mut desk = Desk::with(&one_sheet(&["1"]));
    desk.edit(json!({"sheet": "DATA", "cells": [{"cell": "A1", "value": "2"}]})).ok();
    assert_eq!(desk.changed_parts(), [SHEET]);
    let answer = desk.edit(json!({"cells": [{"cell": "'R&D <1>'!B2", "value": "x"}], "appendRows": "1,2"}));
    assert_has(answer.notice(), &["The sheet \"R&D <1>\" is new. It comes after \"Data\"."]);
    assert_has(&desk.grid("R&D <1>"), &["| 2 |  | x |\n| 3 | 1 | 2 |"]);
    assert_has(&desk.part("[Content_Types].xml"), &["/xl/worksheets/sheet2.xml"]);
}

#[test]
fn a_workbook_with_no_folders_is_changed_and_read() {
    let book = one_sheet(&["1"])
        .with("_rels/.rels", &links(&[("officeDocument", "workbook.xml")]))
        .with("_rels/workbook.xml.rels", &links(&[("worksheet", SHEET)]))
        .with("workbook.xml", r#"<workbook xmlns:r="r"><sheets><sheet name="Top" r:id="r0"/></sheets></workbook>"#);
    let mut desk = Desk::with(&book);
    desk.set("B1", "x").ok();
    assert_has(&desk.grid("Top"), &["| 1.00 | x |"]);
}

#[test]
fn a_sheet_that_is_not_understood_is_left_alone() {
    let mut desk = Desk::with(&one_sheet(&[]));
    for sheet in [
        r#"<worksheet><sheetData><row r="2"/><row r="1"/></sheetData></worksheet>"#,
        r#"<worksheet><sheetData><row r="1"><c r="B1"/><c r="A1"/></row></sheetData></worksheet>"#,
        r#"<worksheet><sheetData><row r="1"><c r="A1"><v>1"#,
        r#"<?xml version="1.0" encoding="windows-1252"?><worksheet><sheetData/></worksheet>"#,
        "<chartsheet/>",
    ] {
        desk.replace(&one_sheet(&[]).with(SHEET, sheet));
        desk.assert_refused(setting("A1", "5"), &["nothing was changed"]);
    }
}

#[test]
fn an_amount_is_a_number_in_a_cell_of_its_currency() {
    let styles = r#"<styleSheet><cellXfs><xf/><xf numFmtId="44"/></cellXfs></styleSheet>"#;
    let sheet = r#"<row><c s="1"/><c s="1"/><c s="1"/><c s="1"/><c/></row>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", sheet)]).with("xl/styles.xml", styles));
    let values = ["$1,350.00", "($75)", "€5", "$1.350", "$5"];
    let cells = ('A'..).zip(values).map(|(column, value)| json!({"cell": format!("{column}1"), "value": value}));
    let stored = "+Data!A1: 1350\n+Data!B1: -75\n+Data!C1: \"€5\"\n+Data!D1: \"$1.350\"\n+Data!E1: \"$5\"\n";
    assert_has(desk.edit(json!({"cells": cells.collect::<Vec<_>>()})).ok(), &[stored]);
}

#[test]
fn a_link_goes_with_the_address_that_it_showed_and_stays_with_a_label() {
    let link = |id, to| format!(r#"<Relationship Id="{id}" Type="x/hyperlink" Target="{to}" TargetMode="External"/>"#);
    let targets = [link("a", "mailto:ann@old.example"), link("b", "https://example.org/")].concat();
    let list = r#"<hyperlinks xmlns:r="r"><hyperlink ref="A1" r:id="a"/><hyperlink ref="B1" r:id="b"/></hyperlinks>"#;
    let book = one_sheet(&["ann@old.example|Our site"])
        .before(SHEET, "</worksheet>", list)
        .with("xl/_rels/0.xml.rels", &format!("<Relationships>{targets}</Relationships>"));
    let mut desk = Desk::with(&book);
    assert_has(desk.set("A1", "ann@new.example").notice(), &["old address is removed from A1"]);
    assert!(!desk.grid("Data").contains("old.example") && !desk.part("xl/_rels/0.xml.rels").contains("old.example"));
    desk.set("B1", "www.example.org").ok();
    assert_has(&desk.grid("Data"), &["Link in B1"]);
    desk.set("B1", "example.com").ok();
    assert!(!desk.part(SHEET).contains("hyperlink"));
}
