//! Appended rows, and new workbooks.

use serde_json::json;

use super::workbook::{Workbook, rows};
use super::{Desk, FILE, SHEET, one_sheet};
use crate::support::assert_has;

const COLUMNS: &str = r#"<tableColumn name="Item"/><tableColumn name="Qty"/><tableColumn name="Twice">
    <calculatedColumnFormula>Sales[[#This Row],[Qty]]*2</calculatedColumnFormula></tableColumn>"#;

#[test]
fn rows_look_like_the_row_above_and_fill_rows_that_are_only_styled() {
    let sheet = r#"<row r="1" ht="30" customHeight="1" hidden="1"><c r="A1" s="3"/><c r="B1" s="1"><v>1</v></c><c r="C1" s="2"/></row><row r="3"><c r="B3" s="4"/></row>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", sheet)]));
    desk.edit(json!({"appendRows": "12,2\r\n\"a,\"\"b\"\"\nc\",0.5,2024-02-29\r\n"})).ok();
    let second = r#"<row r="2" ht="30" customHeight="1"><c r="A2" s="3" t="inlineStr"><is><t xml:space="preserve">12</t></is></c><c r="B2" s="1"><v>2</v></c><c r="C2" s="2"/></row>"#;
    assert_has(&desk.part(SHEET), &[second]);
    assert_has(&desk.grid("Data"), &["| 3 | a,\"b\"<br>c | 50% | 2024-02-29 |"]);
    assert_eq!(desk.changed_parts(), [SHEET]);
}

#[test]
fn rows_go_below_a_last_value_that_is_merged_over_several() {
    let merged = r#"<mergeCells><mergeCell ref="A1:B3"/></mergeCells>"#;
    let mut desk = Desk::with(&one_sheet(&["Title"]).before(SHEET, "</worksheet>", merged));
    assert_has(desk.edit(json!({"appendRows": "1"})).ok(), &["+Data!A4: 1\n"]);
}

#[test]
fn a_table_grows_with_its_formulas_and_its_totals_elsewhere_are_dropped() {
    let data = rows(&["Item|Qty|Twice", "tea|1|=Sales[[#This Row],[Qty]]*2"]);
    let book = Workbook::of(&[("Data", &data), ("Sum", &rows(&["=SUM(Sales[Qty])|=ROWS(Sales)|=Data!B2"]))]);
    let mut desk = Desk::with(&book.with_table(r#"ref="A1:C2""#, COLUMNS));
    assert_has(desk.edit(json!({"appendRows": "milk,2\nrice,3,"})).notice(), &["The table Sales now covers A1:C4."]);
    assert_has(&desk.part("xl/table.xml"), &[r#"<table ref="A1:C4" displayName="Sales"><autoFilter ref="A1:C4"/>"#]);
    let formula = "{=Sales[[#This Row],[Qty]]*2}";
    assert_has(&desk.grid("Data"), &[&format!("1.00 | 999 {formula}"), &format!("| rice | 3.00 | 6 {formula}")]);
    assert_has(&desk.grid("Sum"), &["[not calculated] {=SUM(Sales[Qty])} | [not calculated] {=ROWS(Sales)} | 999"]);
}

#[test]
fn an_empty_table_takes_its_first_row_without_the_style_of_its_heading() {
    let book = one_sheet(&["Item|2026|Twice"]).with_table(r#"ref="A1:C2" insertRow="1""#, COLUMNS);
    let mut desk = Desk::with(&book);
    desk.edit(json!({"appendRows": "tea,2"})).ok();
    assert_has(&desk.grid("Data"), &["| 2 | tea | 2 | 4 {="]);
    assert_has(&desk.part("xl/table.xml"), &[r#"<table ref="A1:C2" displayName"#]);
}

#[test]
fn a_table_further_right_takes_rows_with_or_without_the_margin() {
    let columns = r#"<tableColumn name="Qty"/><tableColumn name="Twice"><calculatedColumnFormula>B2*2</calculatedColumnFormula></tableColumn>"#;
    let mut desk = Desk::with(&one_sheet(&["|Qty|Twice", "|1|=B2*2"]).with_table(r#"ref="B1:C2""#, columns));
    assert_has(desk.edit(json!({"appendRows": "5"})).ok(), &["+Data!B3: 5\n+Data!C3: =B3*2\n"]);
    assert_has(desk.edit(json!({"appendRows": ",6"})).ok(), &["+Data!B4: 6\n+Data!C4: =B4*2\n"]);
}

#[test]
fn rows_that_cannot_join_a_table_say_so() {
    let book = || one_sheet(&["Item|Qty|Twice", "tea|1", "Total|=SUM(B2)"]);
    let mut desk = Desk::with(&book().with_table(r#"ref="A1:C2""#, COLUMNS));
    desk.assert_refused(json!({"appendRows": "a\n\"b\"c"}), &["Row 2 of the CSV"]);
    assert_has(desk.edit(json!({"appendRows": "milk,2"})).notice(), &["Sales (A1:C2) does not grow"]);
    assert_eq!(desk.changed_parts(), [SHEET]);
    desk.replace(&Workbook::of(&[("Data", r#"<row r="1048576"><c><v>1</v></c></row>"#)]));
    desk.assert_refused(json!({"appendRows": "1"}), &["do not fit"]);
}

#[test]
fn a_new_workbook_is_made_from_csv_and_never_replaces_one() {
    let mut desk = Desk::with(&one_sheet(&["1"]));
    let content = json!({"content": "\u{FEFF}Code,Day,Sum\n007,2024-02-29,12.5\n\n=1+1,<b>&,true\n"});
    desk.call("write_file", content.clone()).error();
    assert_eq!(desk.bytes(), desk.original);
    std::fs::remove_file(desk.disk.path(FILE)).unwrap();
    desk.call("write_file", content).ok();
    assert_has(
        &desk.grid("Sheet1"),
        &["| 1 | Code | Day | Sum |\n| 2 | 007 | 2024-02-29 | 12.5 |\n| 4 | =1+1 | <b>& | TRUE |\n"],
    );
    assert!(!desk.part("xl/worksheets/sheet1.xml").contains("<f>"));
}

#[test]
fn a_column_of_formulas_goes_on_and_a_total_that_misses_the_rows_is_named() {
    let data = rows(&["Item|Qty", "tea|1|=B2*2|=SUM($B$2:B2)", "milk|2|=B3*2|=SUM($B$2:B3)|=SUM(B2)"]);
    let sum = rows(&["=SUM(Data!B2:B3)|=SUM(Data!B:B)|=Data!B3"]);
    let mut desk = Desk::with(&Workbook::of(&[("Data", &data), ("Sum", &sum)]));
    for row in [4, 5] {
        let answer = desk.edit(json!({"appendRows": "rice,3"}));
        assert_has(
            answer.notice(),
            &["leave out the new rows, so extend them if they should not: Sum!A1 (reads B2:B3)."],
        );
        assert_has(&desk.part(SHEET), &[&format!("<f>B{row}*2</f>"), &format!("<f>SUM($B$2:B{row})</f>")]);
    }
    assert!(!desk.part(SHEET).contains("E4"));
}
