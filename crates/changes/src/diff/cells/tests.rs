use batas_documents::{StoredCell, StoredSheet, StoredWorkbook, model::Address};

use super::CellDiff;

/// Rows of cells between bars. `5=B2` is a formula with its result, and `5%` has a format.
fn workbook<'a>(sheets: &[(&'a str, &[&'a str])]) -> StoredWorkbook<'a> {
    let cell = |row, (column, text): (usize, &'a str)| {
        let (value, formula) = text.trim_end_matches('%').split_once('=').unwrap_or((text.trim_end_matches('%'), ""));
        let (at, is_text, format) =
            (Address { row, column }, value.parse::<f64>().is_err(), text.ends_with('%').into());
        (!text.is_empty()).then_some(StoredCell { at, value: value.trim_matches('\''), is_text, formula, format })
    };
    let sheet = |(name, rows): &(&'a str, &[&'a str])| {
        let cells = rows
            .iter()
            .enumerate()
            .flat_map(|(row, text)| text.split('|').enumerate().filter_map(move |it| cell(row, it)));
        StoredSheet { name, cells: cells.collect(), others: Vec::new() }
    };
    StoredWorkbook { sheets: sheets.iter().map(sheet).collect(), formats: vec!["", "0%"] }
}

fn printed(old: &[&str], new: &[&str]) -> String {
    CellDiff::of(&workbook(&[("Costs", old)]), &workbook(&[("Costs", new)])).print(usize::MAX).0
}

#[test]
fn edits_results_and_formats_are_listed_apart() {
    assert_eq!(
        printed(
            &["Item|Rate", "tea|0.0349%", "jam|7", "all|1=B2+B3|3=B2"],
            &["Item|Rate", "tea|0.0251%", "jam|'7'%", "all|2=B2+B3|3"]
        ),
        "@@ cells @@\n-Costs!B2: 0.0349\n+Costs!B2: 0.0251\n-Costs!B3: 7\n+Costs!B3: \"7\"\n-Costs!C4: 3 {=B2}\n+Costs!C4: 3\n\
         @@ results that follow from other cells @@\n-Costs!B4: 1 {=B2+B3}\n+Costs!B4: 2 {=B2+B3}\n\
         @@ formats @@\n-Costs!B3: plain\n+Costs!B3: 0%\n"
    );
}

#[test]
fn a_row_that_is_put_in_moves_the_others_and_their_formulas() {
    assert_eq!(
        printed(
            &["Item|Cost", "a|1|2=B2*2", "b|2|4=B3*2", "c|3|6=B4*2"],
            &["Item|Cost", "n|9", "a|1|2=B3*2", "b|2|4=B4*2", "c|3|6=B5*3"]
        ),
        "@@ cells @@\n+Costs!A2: n\n+Costs!B2: 9\n-Costs!C4: 6 {=B4*2}\n+Costs!C5: 6 {=B5*3}\n\
         @@ sheets, rows and what lies on them @@\n+Costs: Rows 2 to 4 are now rows 3 to 5\n"
    );
}

#[test]
fn a_cell_has_its_sheet_heading_and_label_and_sheets_are_followed_through_a_new_name() {
    let [old, new] =
        ["500", "900"].map(|rent| ["Budget".to_owned(), "Item|Jun|Jul".to_owned(), format!("Rent|500|{rent}")]);
    let [old, new] = [&old, &new].map(|rows| rows.each_ref().map(String::as_str));
    let diff =
        CellDiff::of(&workbook(&[("North", &old), ("S", &old)]), &workbook(&[("North", &old), ("Far South", &new)]));
    let [edit] = &diff.edits[..] else { panic!("{}", diff.print(usize::MAX).0) };
    assert_eq!([&edit.name, &edit.heading, &edit.label], ["'Far South'!C3", "Jul", "Rent"]);
    assert!(diff.print(usize::MAX).0.ends_with("-Sheet: S\n+Sheet: Far South\n"));
}
