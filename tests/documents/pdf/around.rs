//! What is in a table or ties to it from outside is not left as loose text.

use super::accounts::{body, is_marked, row, words};
use super::draw::{at, lines, rule};
use super::whole::{EDGES, grid, months};

/// Lines of one cell, from `y` down.
pub fn cell(x: i32, y: i32, lines: &[&str]) -> String {
    lines.iter().zip(0..).map(|(line, index)| at(x, y - 12 * index, line)).collect()
}

fn duties() -> String {
    let long = ["The tenant keeps the house clean and", "tells the owner of any damage that it"];
    let long = [&long[..], &["has come to, within a week of finding", "it, and lets him in to mend it."]].concat();
    let short = ["The owner mends what he has been", "told of, and pays for it."];
    let one = |y: i32, label: &str| at(52, y, label) + &cell(130, y, &long) + &cell(330, y, &short);
    words(716, &[(130, "Tenant"), (330, "Owner")]) + &one(698, "House") + &one(642, "Garden")
}

#[test]
fn paragraphs_side_by_side_between_rules_or_stripes_are_cells() {
    let rules: String = [730, 710, 654, 598].map(|y| rule((48, y), (520, y))).concat();
    let stripes = "0.8 g 48 710 472 20 re f 48 598 472 56 re f 0 g\n".to_owned();
    for borders in [rules, stripes] {
        let read = lines(&(borders + &duties()));
        assert_eq!((read.len(), read[0].as_str()), (3, "|  | Tenant | Owner |"), "{read:#?}");
        assert!(read[2].starts_with("| Garden | The tenant") && read[2].contains("to mend it. | The owner"));
    }
}

#[test]
fn one_closed_row_of_long_cells_is_a_table() {
    let left = cell(
        55,
        700,
        &["loans to brokers that are", "not secured by any shares", "or by bonds, and those", "to makers"],
    );
    let right =
        cell(255, 700, &["shares of the clearing house", "and of the national bank", "and of the exchange", "itself"]);
    let read = lines(&(left + &right + &grid(&[50, 250, 450], &[715, 650])));
    assert!(read.len() == 1 && read[0].contains("to makers | shares of"), "{read:#?}");
}

#[test]
fn the_top_line_of_a_heading_that_stands_on_a_grid_is_in_it() {
    let head = at(255, 730, "Paid") + &words(718, &[(50, "Kind"), (255, "by us"), (320, "Left")]);
    let rows = [700, 682].map(|y| words(y, &[(50, "Rent"), (255, "12"), (320, "34")])).concat();
    assert_eq!(
        lines(&(head + &rows + &grid(&[45, 240, 305, 370], &[712, 694, 676])))[0],
        "| Kind | Paid by us | Left |"
    );
}

#[test]
fn figures_far_under_a_table_with_no_headings_of_their_own_are_its_rows() {
    let read = lines(&(months(714) + &body(700, &EDGES) + &at(50, 614, "Owed to") + &body(600, &EDGES)));
    assert_eq!(read[4..6], ["| Owed to |  |  |  |  |", "| Sales | 12 | 34 | 56 | 78 |"], "{read:#?}");
}

#[test]
fn a_table_that_is_given_as_printed_has_all_its_headings() {
    let twins = words(714, &[(283, "Jan"), (352, "Feb"), (422, "Jan"), (493, "Feb")]);
    let read = lines(&(words(775, &[(310, "North"), (450, "South")]) + &twins + &body(700, &EDGES)));
    assert!(read[0].starts_with("[The columns") && read[1].trim_start().starts_with("North  "), "{read:#?}");
}

#[test]
fn a_table_in_a_cell_comes_right_after_its_row() {
    let inner = words(670, &[(215, "Age"), (315, "Sum")]) + &words(652, &[(215, "Adult"), (315, "900")]);
    let outer =
        words(700, &[(55, "Death"), (205, "We pay:")]) + &inner + &words(610, &[(55, "Illness"), (205, "Nothing")]);
    let read = lines(&(outer + &grid(&[50, 200, 450], &[715, 625, 600]) + &grid(&[210, 310, 410], &[682, 664, 646])));
    assert_eq!(read, ["| Death | We pay: |", "| Age | Sum |", "| Adult | 900 |", "| Illness | Nothing |"]);
}

#[test]
fn the_items_of_lists_in_two_cells_stay_apart() {
    let lists = at(55, 698, "Link") + &cell(155, 698, &["Off", "Green"]) + &cell(255, 698, &["Idle", "Joined"]);
    let rest = words(716, &[(55, "Lamp"), (155, "Light"), (255, "State")]) + &lists;
    let last = [664, 646].map(|y| words(y, &[(55, "Power"), (155, "On"), (255, "Fine")])).concat();
    let read = lines(&(rest + &last + &grid(&[50, 150, 250, 350], &[730, 710, 678, 658, 640])));
    assert_eq!(read[1], "| Link | Off<br>Green | Idle<br>Joined |");
}

#[test]
fn a_narrow_empty_column_that_is_closed_all_round_keeps_its_place() {
    let rows = [700, 682].map(|y| words(y, &[(55, "Plan"), (155, "May"), (235, "June")])).concat();
    assert_eq!(lines(&(rows + &grid(&[50, 150, 200, 230, 300], &[712, 694, 676])))[0], "| Plan | May |  | June |");
}

#[test]
fn a_grid_whose_empty_cells_are_filled_with_colour_is_marked() {
    let text = words(718, &[(105, "Value"), (205, "Growth")]) + &at(55, 700, "Large") + &at(55, 682, "Small");
    let table = text + &grid(&[50, 100, 200, 300], &[730, 712, 694, 676]);
    assert!(!is_marked(&table));
    assert!(is_marked(&("1 0 0 rg 100 694 100 18 re f 0 g\n".to_owned() + &table)));
}

#[test]
fn the_labels_of_a_chart_stay_beside_their_values() {
    let bars = [(700, "North", 90), (670, "South", 140), (640, "East", 200), (610, "West", 60)];
    let shapes = bars.map(|(y, _, length)| format!("0.5 g 100 {} {length} 26 re f 0 g\n", y - 9)).concat();
    let values = bars.map(|(y, _, length)| at(104 + length, y - 3, &length.to_string())).concat();
    let names = bars.map(|(y, name, _)| at(68, y + 3, name)).concat();
    let read = lines(&(shapes + &values + &names));
    let read: Vec<&str> =
        read.iter().filter(|line| !line.starts_with('[')).flat_map(|it| it.split_whitespace()).collect();
    assert_eq!(read, ["North", "90", "South", "140", "East", "200", "West", "60"]);
}

#[test]
fn headings_as_close_as_words_are_two_if_they_were_drawn_apart() {
    let text = at(50, 760, "It is a page on which the words are all parted by spaces, as on most.");
    let head = words(726, &[(279, "Own"), (327, "Hired")]) + &words(714, &[(243, "Management"), (303, "Management")]);
    let rows = [700, 686, 672].map(|y| row(y, "Sales", &["1,200,000", "3,400,000"], &[297, 357])).concat();
    assert_eq!(lines(&(text + &head + &rows))[1], "|  | Own Management | Hired Management |");
}

#[test]
fn stripes_that_run_through_a_cell_of_a_grid_are_marked() {
    let head = words(718, &[(55, "Door"), (255, "Price")]);
    let first = words(700, &[(55, "Plain oak door"), (255, "597")]) + &at(55, 686, "Fire doors");
    let rest = [666, 648].map(|y| words(y, &[(55, "Plain oak door"), (255, "490")])).concat();
    let table = head + &first + &rest + &grid(&[50, 250, 320], &[730, 712, 680, 660, 642]);
    assert!(!is_marked(&table));
    assert!(is_marked(&("0.8 g 50 680 270 16 re f 0 g\n".to_owned() + &table)));
}

#[test]
fn a_label_on_its_side_is_given_beside_its_rows() {
    let rows = [700, 686, 672].map(|y| at(100, y, "Rise") + &row(y, "", &["12"; 4], &EDGES)).concat();
    let turned = "BT /F 10 Tf 0 1 -1 0 62 676 Tm (Loans) Tj ET\n";
    let read = lines(&(words(714, &[(50, "Kind"), (100, "Risk")]) + &months(714) + &rows + turned));
    let place = read.iter().position(|line| line.trim() == "Loans");
    assert!(read[0].starts_with("[The columns") && matches!(place, Some(3 | 4)), "{read:#?}");
}

#[test]
fn a_menu_beside_a_table_is_not_passed_off_as_its_last_column() {
    let rules = [710, 696, 682, 668].map(|y| rule((48, y), (445, y))).concat();
    let menu = [(714, "Start"), (700, "Our plan"), (686, "Our risks"), (672, "Notes")].map(|(y, it)| at(500, y, it));
    let head = words(714, &[(283, "Jan"), (352, "Feb"), (422, "Mar")]);
    let read = lines(&(menu.concat() + &rules + &head + &body(700, &EDGES[..3])));
    assert!(!read.iter().any(|line| line.contains("| Our plan |")), "{read:#?}");
}

#[test]
fn rows_with_units_stay_apart_though_they_are_drawn_column_by_column() {
    let head = words(714, &[(50, "Kind"), (200, "This year"), (300, "Last year")]);
    let amounts = cell(200, 700, &["286.1m units", "0.9m units"]) + &cell(300, 700, &["334.7m units", "1.5m units"]);
    let read = lines(&(head + &cell(50, 700, &["Salmon eggs", "Lumpfish fry"]) + &amounts));
    assert_eq!(read[2], "| Lumpfish fry | 0.9m units | 1.5m units |");
}

#[test]
fn a_cell_of_several_columns_is_of_them_all() {
    let head = words(718, &[(55, "Cover"), (155, "Basic"), (255, "Plus")]);
    let both = words(700, &[(55, "Bonus"), (155, "A tenth more for each year with no claim")]);
    let each = words(682, &[(55, "Check"), (155, "None"), (255, "Yearly")]);
    let borders =
        grid(&[50, 150, 350], &[730, 712, 694, 676]) + &rule((250, 730), (250, 712)) + &rule((250, 694), (250, 676));
    assert_eq!(
        lines(&(head + &both + &each + &borders))[1],
        "| Bonus | A tenth more for each year with no claim | ← |"
    );
}

#[test]
fn the_heading_of_one_column_does_not_seem_to_be_over_the_rest() {
    let upper = at(272, 730, "Before") + &rule((255, 726), (315, 726));
    assert_eq!(lines(&(upper + &months(714) + &body(700, &EDGES)))[0], "|  | Before Jan | Feb | Mar | Apr |");
}

#[test]
fn a_label_of_several_lines_is_not_woven_into_its_text() {
    let text = at(170, 700, "If no such event has come about:")
        + &at(200, 678, "100%")
        + &at(170, 656, "Else the worst value.");
    let read = lines(&(cell(50, 700, &["Final", "payout on", "the notes"]) + &text));
    assert!(read.contains(&"100%".to_owned()), "{read:#?}");
}

#[test]
fn a_border_between_two_headings_makes_no_fraction() {
    let head = at(55, 712, "Symbol") + &at(141, 720, "Metres") + &words(704, &[(110, "Least"), (180, "Most")]);
    let rows = [688, 672].map(|y| words(y, &[(55, "A"), (110, "1.80"), (175, "1.90")])).concat();
    let borders =
        grid(&[50, 95, 217], &[732, 700, 684, 668]) + &rule((95, 715), (217, 715)) + &rule((160, 715), (160, 668));
    assert_eq!(lines(&(head + &rows + &borders))[1], "| ↑ | Least | Most |");
}

#[test]
fn a_sign_that_ends_a_heading_does_not_join_the_year_after_it() {
    let head = words(714, &[(50, "In"), (61, "$"), (278, "2031"), (348, "2030")]);
    assert_eq!(lines(&(head + &body(700, &EDGES[..2])))[0], "| In $ | 2031 | 2030 |");
}

#[test]
fn labels_that_no_rules_part_are_not_passed_off_as_a_heading() {
    let rows = [(700, "Coins"), (686, "Gains")].map(|(y, label)| row(y, label, &["12"; 4], &EDGES)).concat();
    let borders = grid(&[240, 305, 375, 445, 515], &[726, 710, 696, 682, 668]) + &grid(&[45, 240], &[726, 682, 668]);
    let read = lines(&(months(714) + &rows + &row(672, "", &["24"; 4], &EDGES) + &borders));
    assert_eq!(read[1], "| Coins | 12 | 12 | 12 | 12 |", "{read:#?}");
}
