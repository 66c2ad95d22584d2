//! Inserted and deleted rows and columns, and the columns of tables.

use serde_json::json;

use super::workbook::{Workbook, rows};
use super::{Desk, SHEET, one_sheet, setting};
use crate::documents::make::links;
use crate::support::assert_has;

const COLUMNS: &str = r#"<tableColumn id="1" name="Item"/><tableColumn id="2" name="Qty"/><tableColumn id="3" name="Twice"><calculatedColumnFormula>Sales[[#This Row],[Qty]]*2</calculatedColumnFormula></tableColumn>"#;

/// Its formulas have no results yet.
fn with_table() -> Desk {
    let data = rows(&["Item|Qty|Twice", "tea|1|=Sales[[#This Row],[Qty]]*2", "Total|=SUBTOTAL(109,Sales[Qty])"]);
    let sum = rows(&["=SUM(Sales[[Qty]:[Twice]])|=SUM(Sales[Twice])"]);
    let [data, sum] = [data, sum].map(|it| it.replace("<v>999</v>", ""));
    Desk::with(
        &Workbook::of(&[("Data", &data), ("Sum", &sum)]).with_table(r#"ref="A1:C3" totalsRowCount="1""#, COLUMNS),
    )
}

#[test]
fn everything_that_names_a_cell_follows_it() {
    let tail = r#"<mergeCells count="2"><mergeCell ref="C2:C3"/><mergeCell ref="C4:D5"/></mergeCells>
        <conditionalFormatting sqref="A2:A5"><cfRule><formula>A2&gt;$A$5</formula></cfRule></conditionalFormatting>
        <dataValidations count="1"><dataValidation sqref="B2"/></dataValidations>"#;
    let anchor = |from, to| {
        format!("<wsDr><twoCellAnchor><from><row>{from}</row></from><to><row>{to}</row></to></twoCellAnchor></wsDr>")
    };
    let note = |row| {
        format!("<v:shape><x:Anchor>1, 0, {row}, 2, 3, 0, {}, 2</x:Anchor><x:Row>{row}</x:Row><br></v:shape>", row + 4)
    };
    let sum = r#"<row><c><f>SUM(Data!A1:A5)</f><v>15</v></c><c><f>Data!A2</f><v>2</v></c><c><f>A2+ROW(Data!A5)</f><v>5</v></c></row>
        <row><c/><c><f t="shared" ref="B2:B3" si="0">Data!A3</f><v>3</v></c></row><row><c/><c><f t="shared" si="0"/><v>4</v></c></row>"#;
    let book = Workbook::of(&[("Data", &rows(&["1", "2", "3", "4", "5"])), ("Sum", sum), ("Apart", &rows(&["=A5"]))])
        .before(SHEET, "</worksheet>", tail)
        .before(
            "xl/workbook.xml",
            "</workbook>",
            r#"<definedNames><definedName name="All">Data!$A$1:$A$5</definedName></definedNames>"#,
        )
        .with(
            "xl/_rels/0.xml.rels",
            &links(&[("drawing", "drawing.xml"), ("comments", "notes.xml"), ("vmlDrawing", "notes.vml")]),
        )
        .with("xl/drawing.xml", &anchor(3, 9))
        .with("xl/_rels/drawing.xml.rels", &links(&[("chart", "chart.xml")]))
        .with("xl/chart.xml", "<chartSpace><f>Data!$A$2:$A$5</f></chartSpace>")
        .with(
            "xl/notes.xml",
            r#"<comments><commentList><comment ref="A2"/><comment ref="A4"/></commentList></comments>"#,
        )
        .with("xl/notes.vml", &(note(1) + &note(3)));
    let mut desk = Desk::with(&book);
    assert_has(
        desk.edit(json!({"deleteRows": "2"})).ok(),
        &["-Data!2:2: rows deleted", "+Sum!A1 → 13\n+Sum!B1 → #REF!\n+Sum!C1 → 4\n"],
    );
    let sheet = desk.part(SHEET);
    assert_has(
        &sheet,
        &[r#"<row r="2"><c r="A2" s="1"><v>3</v>"#, r#"<mergeCells count="1"><mergeCell ref="C3:D4"/>"#],
    );
    assert_has(&sheet, &[r#"sqref="A2:A4"><cfRule><formula>A2&gt;$A$4<"#]);
    assert!(!sheet.contains("dataValidation"));
    assert_has(
        &desk.part("xl/1.xml"),
        &["<f>SUM(Data!A1:A4)</f>", "<f>Data!#REF!</f>", "<f>Data!A2</f><v>3</v>", "<f>Data!A3</f><v>4</v>"],
    );
    assert_has(&desk.part("xl/workbook.xml"), &["Data!$A$1:$A$4"]);
    assert_has(&desk.part("xl/chart.xml"), &["Data!$A$2:$A$4"]);
    assert_has(&desk.part("xl/notes.xml"), &[r#"<commentList><comment ref="A3"/></commentList>"#]);
    assert_eq!((desk.part("xl/drawing.xml"), desk.part("xl/notes.vml")), (anchor(2, 8), note(2)));
    assert!(!desk.changed_parts().contains(&"xl/2.xml".to_owned()));

    let answer = desk.edit(json!({"insertRows": "2:3", "insertColumns": "A", "cells": [{"cell": "B2", "value": "7"}]}));
    assert_has(answer.ok(), &["+Sum!A1 → 20\n"]);
    assert_has(&desk.grid("Data"), &["| 2 |  | 7.00 |\n| 4 |  | 3.00 |"]);
    assert_has(&desk.part("xl/chart.xml"), &["Data!$B$4:$B$6"]);
}

#[test]
fn what_cannot_follow_refuses_the_edit() {
    let array = r#"<row><c><f t="array" ref="A1:A2">B1:B2</f></c></row><row r="1048576"><c><v>1</v></c></row>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", array)]));
    desk.assert_refused(json!({"deleteRows": "2"}), &["goes through A1:A2"]);
    desk.assert_refused(json!({"insertRows": "5"}), &["push A1048576 off"]);
    desk.assert_refused(json!({"insertRows": "B"}), &["does not name rows"]);
    desk.assert_refused(json!({"deleteColumns": "B2:C3"}), &["does not name columns"]);
    for (markup, why) in
        [("<scenarios/>", "xl/0.xml has <scenarios>"), (r#"<sheetProtection sheet="1"/>"#, "protected")]
    {
        desk.replace(&one_sheet(&["1"]).before(SHEET, "</worksheet>", markup));
        desk.assert_refused(json!({"insertRows": "1"}), &[why]);
    }
    with_table().assert_refused(json!({"deleteRows": "1"}), &["table Sales (A1:C3) without its heading"]);
}

#[test]
fn appended_rows_push_a_totals_row_down() {
    let mut desk = with_table();
    desk.edit(json!({"appendRows": "milk,2\nrice,3"})).ok();
    assert_has(&desk.grid("Data"), &["| 4 | rice | 3.00 | 6 {=Sales[[#This Row],[Qty]]*2} |\n| 5 | Total | 6 {="]);
    assert_has(
        &desk.part("xl/table.xml"),
        &[r#"<table ref="A1:C5" totalsRowCount="1""#, r#"<autoFilter ref="A1:C4"/>"#],
    );
}

#[test]
fn a_table_gains_renames_and_loses_columns() {
    let mut desk = with_table();
    let cells = json!([{"cell": "B1", "value": "No. [kg]"}, {"cell": "D1", "value": "2027"}, {"cell": "D2", "formula": "[@Twice]+1"}]);
    assert_has(desk.edit(json!({"cells": cells})).ok(), &["+Data!D1: \"2027\"\n", "+Data!D2 → 3\n"]);
    let table =
        [r#"<table ref="A1:D3""#, r#"name="No. [kg]""#, r#"<tableColumn id="4" name="2027"/>"#, "[No. '[kg']]]*2"];
    assert_has(&desk.part("xl/table.xml"), &table);
    assert_has(&desk.part("xl/1.xml"), &["SUM(Sales[[No. '[kg']]:[Twice]])"]);
    desk.assert_refused(setting("A1", "twice"), &["two columns called"]);
    desk.assert_refused(setting("A1", ""), &["heading of the table Sales"]);

    desk.edit(json!({"deleteColumns": "C", "insertColumns": "B"})).ok();
    assert_has(
        &desk.part("xl/table.xml"),
        &[r#"name="Item"/><tableColumn id="5" name="Column1"/><tableColumn id="2""#],
    );
    assert_has(&desk.grid("Data"), &["| 1 | Item | Column1 | No. "]);
    assert_has(&desk.part("xl/1.xml"), &["<f>SUM(Sales[No. '[kg']])</f><v>1</v>", "<f>SUM(#REF!)</f>"]);
}
