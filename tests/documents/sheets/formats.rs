//! Ranges, formats, and a workbook that does not exist yet.

use serde_json::json;

use super::{Desk, FILE, one_sheet};
use crate::support::assert_has;

const NEW_SHEET: &str = "xl/worksheets/sheet1.xml";

fn new_workbook() -> Desk {
    let mut desk = Desk::with(&one_sheet(&[]));
    std::fs::remove_file(desk.disk.path(FILE)).unwrap();
    let mut call = json!({"sheet": "Plan", "appendRows": "Item,Qty\ntea,1\nmilk,2", "dryRun": true});
    assert_has(desk.edit(call.clone()).ok(), &["+Plan!B3: 2\n"]);
    assert!(!desk.disk.exists(FILE));
    call["dryRun"] = false.into();
    assert_has(desk.edit(call).notice(), &["did not exist, so this is a new workbook"]);
    desk
}

#[test]
fn a_range_is_filled_as_excel_fills_it_and_is_summed_up() {
    let mut desk = new_workbook();
    let cells = json!([{"cell": "B4:B500", "value": "1"}, {"cell": "C2:C500", "formula": "SUM($B$2:B2)*2"}]);
    let answer = desk.edit(json!({"cells": cells}));
    assert_has(
        answer.ok(),
        &["+Plan!C2:C500: =SUM($B$2:B2)*2 (filled)\n+Plan!B4:B500: 1 (filled)\n", "+Plan!C500 → 1000\n"],
    );
    assert!(answer.ok().lines().count() < 15, "{}", answer.ok());
    assert_has(&desk.part(NEW_SHEET), &["<f>SUM($B$2:B499)*2</f><v>998</v>"]);
    desk.assert_refused(json!({"cells": [{"cell": "D:D", "value": "1"}]}), &["has no end"]);
    desk.assert_refused(json!({"cells": [{"cell": "A1:XFD99999", "value": "1"}]}), &["at most 1000000 cells"]);
}

#[test]
fn a_format_changes_only_what_it_names() {
    let mut desk = new_workbook();
    desk.edit(json!({"cells": [{"cell": "B4", "formula": "B2+B3"}]})).ok();
    let cells = json!([
        {"cell": "1:1", "format": {"bold": true, "fill": "#ffcc00", "align": "center"}},
        {"cell": "B:B", "format": {"numberFormat": "0.0%", "width": 20}},
        {"cell": "B2", "value": "50%", "format": {"color": "#FF0000", "italic": true, "wrap": true}},
    ]);
    assert_has(desk.edit(json!({"cells": cells})).ok(), &["+Plan!A1:B1: formatted\n", "+Plan!B:B: width 20\n"]);
    assert_has(&desk.grid("Plan"), &["| 1 | Item | Qty |\n| 2 | tea | 50.0% |", "| 250.0% {=B2+B3} |"]);
    assert_has(
        &desk.part(NEW_SHEET),
        &[r#"width="9" customWidth="1"/><col min="2" max="2" width="20" customWidth="1"/></cols>"#],
    );
    let styles = desk.part("xl/styles.xml");
    assert_has(
        &styles,
        &[
            r#"<numFmts count="1"><numFmt numFmtId="164" formatCode="0.0%"/></numFmts>"#,
            r#"<font><b/><sz val="11"/><name val="Calibri"/>"#,
            r#"<font><i/><sz val="11"/><color rgb="FFFF0000"/><name val="Calibri"/>"#,
            r#"<fgColor rgb="FFFFCC00"/>"#,
            r#"<alignment horizontal="center"/>"#,
            r#"<alignment wrapText="1"/>"#,
        ],
    );
    assert!(desk.edit(json!({"cells": [cells[0], cells[2]]})).field("change").is_null());
    desk.edit(json!({"cells": [{"cell": "A4", "format": {"fill": "#00FF00"}}]})).ok();
    assert_has(
        desk.call("read_text_file", json!({"view": "formats", "range": "A1:B4"})).ok(),
        &["| Qty [bold, fill #FFCC00, aligned center, 0.0%] |", "| 4 | [fill #00FF00] | 250.0% {=B2+B3} [0.0%] |"],
    );
    for (format, why) in [
        (json!({"fill": "red"}), "not a colour"),
        (json!({"numberFormat": "0 \"kg"}), "not a number format"),
        (json!({"numberFormat": "currency"}), "not a number format"),
        (json!({"width": 256}), "at most 255"),
    ] {
        desk.assert_refused(json!({"cells": [{"cell": "A1", "format": format}]}), &[why]);
    }
}
