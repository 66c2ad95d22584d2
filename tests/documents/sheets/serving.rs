//! A change to a workbook is a change like any other.

use serde_json::json;

use super::{Desk, FILE, one_sheet, setting};
use crate::support::assert_has;

fn printed(desk: &Desk, arguments: &[&str]) -> String {
    let output = desk.disk.run(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

const DIFF: [&str; 2] = ["@@ cells @@\n-Data!B2: 1\n+Data!B2: 5\n", "follow from other cells @@\n-Data!C2: 999 {=B2}"];

#[test]
fn it_can_be_previewed_compared_and_undone() {
    let mut desk = Desk::with(&one_sheet(&["Item", "tea|1|=B2"]));
    let preview = desk.edit(json!({"cells": [{"cell": "B2", "value": "5"}], "dryRun": true}));
    assert_has(preview.ok(), &["-Data!B2: 1\n+Data!B2: 5\n"]);
    assert!(desk.set("B2", "1").field("change").is_null());
    assert_eq!(desk.bytes(), desk.original);

    let version = preview.field("version");
    let made = desk.edit(json!({"cells": [{"cell": "B2", "value": "5"}], "expectedVersion": version}));
    assert_eq!(made.ok(), preview.ok());
    desk.assert_refused(json!({"appendRows": "x", "expectedVersion": version}), &["has changed since"]);
    assert_has(&printed(&desk, &["diff"]), &DIFF);
    desk.server.call("undo_change", json!({"id": made.field("change")})).ok();
    assert_eq!(desk.bytes(), desk.original);
}

#[test]
fn it_can_be_staged() {
    let mut desk = Desk::serving(&one_sheet(&["Item", "tea|1|=B2"]), &["--stage"]);
    desk.set("B2", "4").ok();
    assert_has(desk.set("B2", "5").ok(), &["-Data!B2: 4"]);
    assert_has(&desk.grid("Data"), &["| tea | 5.00 |"]);
    assert_eq!(desk.bytes(), desk.original);
    assert_has(&printed(&desk, &["diff", "--staged"]), &DIFF);
    printed(&desk, &["apply"]);
    assert_has(&desk.part(super::SHEET), &["<v>5</v>"]);
}

#[test]
fn it_goes_with_edit_file_and_spares_open_and_other_files() {
    let mut desk = Desk::serving(&one_sheet(&["1"]), &["--disable-tool", "edit_file"]);
    assert!(!desk.server.tool_names().contains(&"edit_sheet".to_owned()));
    let arguments = json!({"path": desk.disk.path(FILE), "appendRows": "2"});
    desk.server.request("tools/call", json!({"name": "edit_sheet", "arguments": arguments}));
    assert_eq!(desk.bytes(), desk.original);

    let mut desk = Desk::with(&one_sheet(&["1"]));
    let lock = desk.disk.write("project/~$book.xlsx", "");
    desk.assert_refused(setting("A1", "2"), &["is open in Microsoft Office"]);
    std::fs::remove_file(lock).unwrap();
    desk.disk.write(FILE, "a,b\n");
    desk.assert_refused(setting("A1", "2"), &["not an Office file"]);
    desk.disk.write(FILE, crate::documents::make::docx("<p/>"));
    desk.assert_refused(setting("A1", "2"), &["not an .xlsx or .xlsm workbook"]);
}
