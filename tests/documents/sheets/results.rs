//! The results that an edit or a read calculates, and those that it withholds.

use serde_json::json;

use super::workbook::{Workbook, rows};
use super::{Desk, SHEET, one_sheet};
use crate::support::assert_has;

const SALES: [&str; 6] = ["Region|Sum|Day", "North|10|45351", "South|20", "North|30|45000", "|2.5", "0|7"];

/// What the reply gives for a new formula, and its notice.
fn result(desk: &mut Desk, formula: &str) -> (Option<String>, String) {
    let answer = desk.edit(json!({"cells": [{"cell": "F2", "formula": formula}], "dryRun": true}));
    let result = answer.ok().lines().find_map(|line| Some(line.split_once(" → ")?.1.to_owned()));
    (result, answer.0.to_string())
}

/// A sheet in which each formula has the result that follows it, as in `=A1*2→4`.
fn with_results(lines: &[&str]) -> String {
    let mut markup = rows(lines);
    while let Some((before, after)) = markup.split_once('→') {
        markup = format!("{before}</f><v>{}", after.replacen("</f><v>999", "", 1));
    }
    markup
}

#[test]
fn a_changed_input_gives_new_totals_in_the_reply_and_in_the_file() {
    let data = with_results(&["Item|Qty|Twice", "tea|1|=Sales[[#This Row],[Qty]]*2→2", "milk|2|=B3*2→4"]);
    let sum = with_results(&["=SUM(Sales[Twice])*Rate→12|=SUM(Data:Sum!B3)→2|=FACT(Data!B2+1)→2|=A1-C1→10"]);
    let book = Workbook::of(&[("Data", &data), ("Sum", &sum)])
        .with_table(
            r#"ref="A1:C3""#,
            r#"<tableColumn name="Item"/><tableColumn name="Qty"/><tableColumn name="Twice"/>"#,
        )
        .before(
            "xl/workbook.xml",
            "</workbook>",
            r#"<definedNames><definedName name="Rate">Data!$B$3</definedName></definedNames>"#,
        );
    let mut desk = Desk::with(&book);
    let answer = desk.set("B2", "3");
    assert_has(answer.ok(), &["-Sum!A1 → 12\n", "+Data!C2 → 6\n+Sum!A1 → 20\n+Sum!C1 → 24\n+Sum!D1 → -4\n"]);
    assert_has(&desk.part("xl/1.xml"), &["<f>SUM(Sales[Twice])*Rate</f><v>20</v>"]);
    assert_eq!(desk.changed_parts(), [SHEET, "xl/1.xml"]);
    assert_has(desk.set("B3", "5").ok(), &["+Sum!B1 → 5\n"]);
}

#[test]
fn a_result_that_is_not_reproduced_is_withheld_for_good_with_all_that_reads_it() {
    let mut desk = Desk::with(&Workbook::of(&[("Data", &with_results(&["1|=A1*2→3|=IF(B1,1,0)→1|=A1+1→2"]))]));
    let answer = desk.set("A1", "5");
    assert_has(answer.notice(), &["Data!B1 (had a stored result that batas could not reproduce); Data!C1 (may read"]);
    assert_has(&desk.grid("Data"), &["| [not calculated] {=A1*2} | [not calculated] {=IF(B1,1,0)} | 6 {=A1+1} |"]);
}

#[test]
fn new_formulas_give_what_excel_gives() {
    let mut desk = Desk::with(&one_sheet(&SALES));
    for (formula, expected) in [
        (r#"SUM((A2:A4="North")*B2:B4)"#, "40"),
        (r#"MAX(IF(A2:A4="North",B2:B4))"#, "30"),
        (r#"AVERAGE(IF(A2:A4="North",B2:B4))"#, "20"),
        (r#"COUNT(IF(A2:A4="North",B2:B4))"#, "2"),
        ("SUM(1/COUNTIF(A2:A4,A2:A4))", "2"),
        (r#"SUMPRODUCT(--ISNUMBER(SEARCH("or",A2:A4)))"#, "2"),
        ("SUMPRODUCT(--(MONTH(C2:C4)=1))", "1"),
        (r#"SUMIFS(B:B,A:A,A2,B:B,">10")"#, "30"),
        (r#"COUNTIF(A2:A4,"<>North")"#, "1"),
        ("LET(x,B2,x*2)", "20"),
        ("B4-(B3-B2)", "20"),
        ("VLOOKUP(0,A2:B6,2,FALSE)", "7"),
        (r#"IFERROR(VLOOKUP(A5,A2:B6,2,0),"none")"#, "\"none\""),
        ("VLOOKUP(25,B2:B4,1)", "20"),
        (r#"XLOOKUP("south",A:A,B:B)"#, "20"),
        (r#"TEXT(C2,"yyyy-mm")&"!""#, "\"2024-02!\""),
        ("@B2:B4", "10"),
        ("ISBLANK(C3:C3)", "TRUE"),
        ("MAX(B:B)+MATCH(7,$B:$B,0)", "36"),
        ("SUBTOTAL(9,B2:B4)", "60"),
        ("B2/C3", "#DIV/0!"),
        (r#"FILTER(A2:B4,A2:A4="North")"#, r#""North", 10; "North", 30"#),
    ] {
        let (found, answer) = result(&mut desk, formula);
        assert_eq!(found.as_deref(), Some(expected), "{formula}: {answer}");
    }
}

#[test]
fn what_the_engine_may_get_wrong_is_withheld_with_the_reason() {
    let mut desk = Desk::with(&one_sheet(&SALES));
    for (formula, reason) in [
        (r#"IFERROR(COUNTIF(A2:A6,"<>North"),0)"#, "may get wrong"),
        ("IFERROR(VLOOKUP(99,B:B,1),0)", "may get wrong"),
        ("XLOOKUP(0,A2:A6,B2:B6)", "may get wrong"),
        ("F2+1", "is circular"),
        ("MEDIAN(IF(B2:B4>10,B2:B4))", "MEDIAN on an array"),
        (r#"TEXT(B5,"0")"#, "TEXT with this format"),
        (r#"1/3&"""#, "unrounded number"),
        ("1000.1+0.2-1000.3", "zero but for rounding"),
        ("IFERROR(GROUPBY(A2:A4,B2:B4,SUM),0)", "not calculated"),
        ("IFERROR(NOSUCH(1),0)", "uses NOSUCH"),
        ("GAMMA(3)", "no earlier result"),
        (r#"TEXT(C2,"mmmm")"#, "no earlier result"),
        ("DATE(1900,1,99)", "may get wrong"),
        (r#"STDEV("1","2")"#, "STDEV on one value"),
        ("COUNTBLANK(G1:BZ999999)", "beyond the amount"),
        ("TODAY()", "more than the cells"),
        ("SUM(B2:INDEX(B:B,3))", "range of other ranges"),
        ("A2*2", "seems to give #VALUE!"),
        ("SUM((G:Z=1)*1)", "beyond the amount"),
    ] {
        let (found, answer) = result(&mut desk, formula);
        assert_eq!(found, None, "{formula}");
        assert_has(&answer, &[reason]);
    }
}

#[test]
fn results_spill_and_follow_their_inputs() {
    let mut desk = Desk::with(&one_sheet(&SALES));
    let cells = json!([{"cell": "E1", "formula": "FILTER(B2:B4,B2:B4>15)"}, {"cell": "G9", "formula": "SUM(E1#)+E3"}]);
    assert_has(desk.edit(json!({"cells": cells})).ok(), &["+Data!E1:E2 → 20; 30\n+Data!G9 → 50\n"]);
    assert_has(&desk.part(SHEET), &[r#"<f t="array" ref="E1:E2">"#, r#"<c r="E2"><v>30</v></c>"#]);
    assert_has(desk.set("B2", "16").ok(), &["+Data!E1:E3 → 16; 20; 30\n+Data!G9 → 96\n"]);
    assert_has(desk.set("B2:B3", "1").ok(), &["+Data!E1 → 30\n+Data!G9 → 30\n"]);
    assert_has(&desk.part(SHEET), &[r#"<c r="E2"></c>"#, r#"<c r="E3"></c>"#]);
    desk.set("E2", "in the way").ok();
    assert_has(desk.set("B2", "99").notice(), &["Data!E1, Data!G9 (has no room for its results"]);
    assert_has(desk.set("E2", "").ok(), &["+Data!E1:E2 → 99; 30\n"]);
}

#[test]
fn a_read_calculates_what_a_library_left_out_as_excel_would() {
    let book = one_sheet(&["1|=A1*2|=SUM(B1:B2)|=NOW()|=D1+1", "4|=SUM(A1:A2*2)"]);
    let mut desk = Desk::with(&book.before("xl/workbook.xml", "</workbook>", r#"<calcPr fullCalcOnLoad="1"/>"#));
    let read = desk.call("read_text_file", json!({}));
    // A plain formula takes the cell of its own row.
    assert_has(read.ok(), &["| 2 {=A1*2} | 10 {=SUM(B1:B2)} | [not calculated] {=NOW()} | [not calculated] {=D1+1} |"]);
    assert_has(read.notice(), &["batas calculated", "Data!D1 (uses NOW"]);
    assert_eq!(desk.bytes(), desk.original);
}

#[test]
fn a_subtotal_passes_over_stored_subtotals() {
    let sheet = with_results(&["1", "=SUBTOTAL(9,A1:A1)→1", "2", "=SUBTOTAL(9,A1:A3)→3"]);
    assert_has(Desk::with(&Workbook::of(&[("Data", &sheet)])).set("A3", "5").ok(), &["+Data!A4 → 6\n"]);
}

#[test]
fn a_column_of_lookups_in_whole_columns_is_within_the_limit() {
    let cells = json!([{"cell": "F2:F300", "formula": "VLOOKUP($A$3,$A:$B,2,FALSE)"}]);
    assert_has(Desk::with(&one_sheet(&SALES)).edit(json!({"cells": cells})).ok(), &["+Data!F300 → 20\n"]);
}
