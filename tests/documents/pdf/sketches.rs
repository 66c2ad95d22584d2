//! Tables that fail their audit, drawn as they look.

use super::accounts::is_marked;
use super::draw::{at, rule};

/// A character is 5 points wide and a line half of a text's height. Two spaces part texts, and dashes are a rule.
pub fn sketch(picture: &str) -> String {
    let mut content = String::new();
    for (line, y) in picture.lines().skip(1).zip((0..).map(|row| 730 - 6 * row)) {
        let mut x = 50;
        for part in line.split("  ") {
            let (text, start) = (part.trim(), x + 5 * i32::from(part.starts_with(' ')));
            content += &match text {
                "" => String::new(),
                _ if text.starts_with("---") => rule((start, y + 2), (start + 5 * text.len() as i32, y + 2)),
                _ => at(start, y, text),
            };
            x += 5 * (part.len() as i32 + 2);
        }
    }
    content
}

#[test]
fn cells_with_a_gap_in_one_place_are_marked() {
    let picture = "
Kind          Use and code of it        Price

Bolt          Frame   A12               12

Nut           Spare   B21               21

Pin           Kept for all uses         33

Cap           Kept for all uses         33

Rod           Kept for all uses         33";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn a_last_row_of_words_under_figures_is_marked() {
    let picture = "
                              2031        2030

Sales                           12          34

Costs                           21          43

Total                           33          77

Source                        Survey        Guess";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn words_that_are_above_the_rest_of_their_row_are_marked() {
    let picture = "
Name              Title             Date

Ann Lee           Chief clerk       In May

                  Deputy clerk
Bo Ek
                                    In June

Cy Oh             Chief clerk       In May";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn lists_side_by_side_that_are_not_level_are_marked() {
    let picture = "
Apples            Hammer            North

Pears
                  Pliers            South
Plums
                  Drill             East
Limes
                  Wrench            West";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn a_figure_with_no_label_that_no_rule_parts_from_the_one_above_is_marked() {
    let picture = "
Kind                 Old        New
----------------------------------------
Sales                12         34
----------------------------------------
Costs                21         43
----------------------------------------
Rent                 21         43
----------------------------------------
Fees                 21         43

                     5          6
----------------------------------------
Tax                  21         43
----------------------------------------
Land                 21         43
----------------------------------------
Cars                 21         43
----------------------------------------";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn figures_with_no_labels_and_few_neighbours_are_marked() {
    let picture = "
Kind        Old        New        Next       Last

Sales       12         34         56         78

            12                    56

                       34                    78

                                  56         78";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn headings_that_are_only_a_space_apart_are_marked() {
    let picture = "
Finding                    Rank Status

A check is missing         A    Mended

A name is unclear          B    Mended

A loop is slow             B    Known";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn figures_with_the_bracket_or_the_label_of_a_neighbour_are_marked() {
    let picture = |cell: &str| {
        format!(
            "
                          2031        2030

Sales                  120,000      34,000

Costs{cell:>25}      43,000

Total                  330,000      77,000"
        )
    };
    assert!(!is_marked(&sketch(&picture("210,000"))));
    assert!(is_marked(&sketch(&picture("Current 210,000"))));
    assert!(is_marked(&sketch(&picture("21,000 \\("))));
}

#[test]
fn labels_with_lines_above_and_below_their_figures_are_marked() {
    let group = "\nNorthern\n\nLakes              12        34\n\nDistrict\n\n\n";
    assert!(is_marked(&sketch(&format!("\nPlace             Men     Women\n\n{}", group.repeat(3)))));
}

#[test]
fn lists_that_are_drawn_one_after_another_are_not_paired_into_rows() {
    let list =
        |x: i32| (0..4).map(|n| at(x, 700 - 14 * n, ["Cheap", "Quick", "Simple", "Small"][n as usize])).collect();
    assert!(is_marked(&[50, 200, 350].map::<_, String>(list).concat()));
}

#[test]
fn a_menu_beside_a_table_is_not_its_labels() {
    let menu = [(726, "Home"), (692, "Photos"), (665, "Diary"), (636, "Leave")].map(|(y, it)| at(5, y, it)).concat();
    let week =
        |n: i32| (0..3).map(|day| at(90 + 50 * day, 696 - 28 * n, &(10 + 7 * n + day).to_string())).collect::<String>();
    let days = at(90, 724, "Mon") + &at(140, 724, "Tue") + &at(190, 724, "Wed");
    assert!(is_marked(&(days + &(0..3).map(week).collect::<String>() + &menu)));
}

#[test]
fn a_figure_that_the_line_between_two_rows_stops_short_of_is_marked() {
    let picture = |line: &str| {
        format!(
            "
Scheme              Saved       Spent
---------------------------------------

Turbine one          4692        7870
{line}

Turbine two          3153
---------------------------------------

Coating              6500         225
---------------------------------------

Steam                1185         540
---------------------------------------

Heat                 4435         199"
        )
    };
    assert!(is_marked(&sketch(&picture(&"-".repeat(28)))));
    assert!(!is_marked(&sketch(&picture(&"-".repeat(39)))));
}
