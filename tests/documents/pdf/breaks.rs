//! The line breaks that a cell keeps.

use super::draw::{at, lines};
use super::whole::grid;

/// A cell with room for about 26 letters.
fn cell(text: &[&str]) -> String {
    let own: String = text.iter().zip(0..).map(|(line, n)| at(105, 682 - 12 * n, line)).collect();
    let table = [at(50, 700, "Step"), at(105, 700, "Result"), at(50, 682, "First"), own, at(50, 620, "Last")].concat();
    let read = lines(&(table + &at(105, 620, "None") + &grid(&[45, 100, 240], &[712, 694, 632, 614])));
    read[1].trim_start_matches("| First | ").trim_end_matches(" |").to_owned()
}

#[test]
fn lines_that_the_cell_broke_are_joined() {
    assert_eq!(
        cell(&["A long report for the Board of", "Directors of the company"]),
        "A long report for the Board of Directors of the company"
    );
}

#[test]
fn lines_that_the_writer_ended_stay_apart() {
    assert_eq!(cell(&["Ann Lee", "Bo Ek"]), "Ann Lee<br>Bo Ek");
    assert_eq!(cell(&["a b c", "d e f"]), "a b c<br>d e f");
}

#[test]
fn in_a_list_a_full_line_may_be_an_item_too() {
    let items = ["Plan", "Quality Assessment Report", "Project Status Update"];
    assert_eq!(cell(&items), items.join("<br>"));
    let signed = cell(&["- Plan", "- A report for the Board of", "Directors of the company", "- Update"]);
    assert_eq!(signed, "- Plan<br>- A report for the Board of Directors of the company<br>- Update");
}
