//! A formula is stored so that it means what it does when it is typed into today's Excel.

use serde_json::json;

use super::workbook::Workbook;
use super::{Desk, SHEET, one_sheet, setting};
use crate::support::assert_has;

const SALES: [&str; 4] = ["Region|Sum", "North|10", "South|20", "North|30"];

/// The markup of the cell.
fn stored(desk: &mut Desk, formula: &str) -> String {
    desk.edit(json!({"cells": [{"cell": "D2", "formula": formula}]})).ok();
    let sheet = desk.part(SHEET);
    sheet.split(r#"<c r="D2""#).nth(1).unwrap().split("</c>").next().unwrap().to_owned()
}

#[test]
fn a_formula_is_marked_exactly_where_a_plain_one_could_mean_something_else() {
    let names = r#"<definedNames><definedName name="Sums">Data!$B$2:$B$4</definedName><definedName name="Rate">Data!$B$2</definedName></definedNames>"#;
    let mut desk = Desk::with(&one_sheet(&SALES).before("xl/workbook.xml", "</workbook>", names));
    for formula in [
        r#"SUM((A2:A4="North")*B2:B4)"#,
        r#"MAX(IF(A2:A4="North",B2:B4))"#,
        r#"SUMPRODUCT(IF(A2:A4="North",B2:B4))"#,
        r#"INDEX(B2:B4,MATCH(1,(A2:A4="North")*(B2:B4>10),0))"#,
        "SUM(LEN(A2:A4))",
        "SUM(Sums*2)",
        "SUM(1/COUNTIF(A2:A4,A2:A4))",
        "SUM(ROW(1:3))",
        "B2:B4",
        "IF(B2,B2:B4)",
        "INDEX(A2:B4,0,2)",
        "XLOOKUP(20,B2:B4,A2:B4)",
        "UNIQUE(A2:A4)",
        "LET(x,B2:B4,SUM(x*2))",
    ] {
        assert_has(&stored(&mut desk, formula), &[r#" cm="1""#, r#"<f t="array" ref="D2"#]);
    }
    for formula in [
        "SUM(B2:B4)*Rate",
        r#"SUMPRODUCT((A2:A4="North")*B2:B4)"#,
        r#"SUMIFS(B:B,A:A,A2&"*")"#,
        "INDEX(B2:B4,MATCH(A3,A2:A4,0))",
        "IFERROR(VLOOKUP(A2,A:B,2,FALSE),0)",
        "XLOOKUP(20,B2:B4,A2:A4)",
        "ROW()+COLUMN(B:B)",
    ] {
        let cell = stored(&mut desk, formula);
        assert!(cell.contains("<f>") && !cell.contains("cm="), "{cell}");
    }
    assert_has(&desk.part("xl/metadata.xml"), &[r#"fDynamic="1""#, r#"<rc t="1" v="0"/>"#]);
    assert_eq!(desk.part("[Content_Types].xml").matches("sheetMetadata+xml").count(), 1);
    assert_has(&desk.part("xl/_rels/workbook.xml.rels"), &[r#"/sheetMetadata" Target="metadata.xml""#]);
}

#[test]
fn names_and_signs_get_the_spelling_of_a_file() {
    let mut desk = Desk::with(&one_sheet(&SALES));
    for (typed, text) in [
        ("let(x,1,X*2)", "_xlfn.LET(_xlpm.x,1,_xlpm.X*2)"),
        ("LET(f,LAMBDA(k,k+1),f(2))+k", "_xlfn.LET(_xlpm.f,_xlfn.LAMBDA(_xlpm.k,_xlpm.k+1),_xlpm.f(2))+k"),
        ("LET(_xlpm.x,1,_xlpm.x)", "_xlfn.LET(_xlpm.x,1,_xlpm.x)"),
        ("GROUPBY(A2:A4,B2:B4,SUM)", "_xlfn.GROUPBY(A2:A4,B2:B4,_xleta.SUM)"),
        ("FILTER(B2:B4,B2:B4,TRUE)", "_xlfn._xlws.FILTER(B2:B4,B2:B4,TRUE)"),
        ("SUM(Data!F1#)+@B2:B4", "SUM(_xlfn.ANCHORARRAY(Data!F1))+_xlfn.SINGLE(B2:B4)"),
    ] {
        assert_has(&stored(&mut desk, typed), &[&format!(">{text}</f>")]);
    }
}

#[test]
fn the_mark_joins_metadata_of_another_kind() {
    let metadata = r#"<metadata><metadataTypes count="1"><metadataType name="XLRICHVALUE"/></metadataTypes><futureMetadata name="XLRICHVALUE"><bk/></futureMetadata><valueMetadata/></metadata>"#;
    let link = r#"<Relationship Id="m" Type="x/sheetMetadata" Target="m.xml"/>"#;
    let book = one_sheet(&SALES).with("xl/m.xml", metadata).before("xl/_rels/workbook.xml.rels", "</Rel", link);
    let mut desk = Desk::with(&book);
    for formula in ["B2:B4", "B2:B3"] {
        assert_has(&stored(&mut desk, formula), &[r#"cm="1""#]);
    }
    let added = r#"<cellMetadata count="1"><bk><rc t="2" v="0"/></bk></cellMetadata><valueMetadata/>"#;
    assert_has(&desk.part("xl/m.xml"), &[r#"<metadataTypes count="2">"#, added]);
}

#[test]
fn a_formula_that_has_spilled_is_replaced_with_all_its_results() {
    let sheet = r#"<row><c cm="1"><f t="array" ref="A1:A2">_xlfn.SEQUENCE(2,1,998)</f><v>998</v></c></row>
        <row><c><v>999</v></c><c><f>A2</f><v>999</v></c></row>"#;
    let mut desk = Desk::with(&Workbook::of(&[("Data", sheet)]));
    desk.assert_refused(setting("A2", "5"), &["a result of the formula in A1"]);
    desk.set("A1", "5").ok();
    assert!(!desk.part(SHEET).contains("999"), "{}", desk.part(SHEET));
}
