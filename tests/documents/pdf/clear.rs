//! A table with no borders is believed only if it is plain.

use super::accounts::{body, is_marked, row, words};
use super::draw::{File, at, lines, rule};
use super::sketches::sketch;
use super::whole::{EDGES, months};

#[test]
fn a_cell_that_reaches_under_the_next_column_is_marked() {
    let table = |cell: &str| {
        let rows = [(700, "Kind", "Use"), (686, "Bolt", "Frames"), (672, "Nut", "Spare"), (658, "Pin", cell)];
        rows.map(|(y, kind, it)| {
            words(y, &[(50, kind), (150, it), (if y == 658 { 285 } else { 250 }, "Steel of any sort")])
        })
        .concat()
    };
    assert!(!is_marked(&table("Kept")));
    assert!(is_marked(&table("Kept for all the other uses")));
}

#[test]
fn headings_that_are_only_a_space_apart_are_marked() {
    let head = |x: i32| words(714, &[(283, "Jan"), (x, "February"), (372, "Mar"), (493, "Apr")]);
    assert!(is_marked(&(head(329) + &body(700, &[300, 370, 400, 510]))));
}

#[test]
fn words_that_stand_apart_with_no_label_are_marked() {
    let picture = "
Item       Code          Price

Bolt       Frame            12

Nut        Spare            21



           Remark



Pin        Spare            33";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn labels_and_values_over_the_headings_are_marked() {
    let above = words(750, &[(50, "Office"), (283, "North")]) + &words(738, &[(50, "Field"), (283, "Schools")]);
    let table = at(50, 714, "Item") + &months(714) + &body(700, &EDGES);
    assert!(!is_marked(&table));
    assert!(is_marked(&(above + &table)));
}

#[test]
fn a_list_for_a_label_is_marked() {
    let picture = "
Task                 Date           Who

Write it             In May         Ann Lee

Meeting:

- Results

- Scope              In June        Everyone

- Plans

Submit               In July        Bo Ek";
    assert!(is_marked(&sketch(picture)));
}

#[test]
fn a_figure_that_is_torn_over_two_columns_is_marked() {
    let torn = words(644, &[(50, "Ours"), (289, "27"), (362, "3.3"), (378, "x 10"), (499, "12")]);
    let edges = [300, 370, 410, 510];
    let head = words(714, &[(283, "Jan"), (352, "Feb"), (392, "Mar"), (493, "Apr")]);
    assert!(is_marked(&(head + &body(700, &edges) + &row(658, "Other", &["9"; 4], &edges) + &torn)));
}

#[test]
fn a_narrower_table_under_the_first_columns_is_not_given_their_headings() {
    let rest = [(626, "Rate"), (612, "Growth"), (598, "Value")].map(|(y, it)| row(y, it, &["12"], &EDGES)).concat();
    assert!(is_marked(&(months(714) + &body(700, &EDGES) + &at(50, 644, "Terminal value") + &rest)));
}

#[test]
fn a_line_of_headings_keeps_the_few_values_under_it() {
    let head = words(700, &[(50, "Kind"), (150, "Goods"), (250, "Charges"), (350, "Base"), (450, "Tax")]);
    let kind = [686, 674, 662, 650, 638].map(|y| at(50, y, "Tax free")).concat();
    assert!(is_marked(&(head + &kind + &words(662, &[(352, "2000"), (455, "0")]))));
}

#[test]
fn a_seller_and_a_buyer_that_are_drawn_in_turns_stay_side_by_side() {
    let block = |x: i32, y: i32, text: [&str; 2]| at(x, y, text[0]) + &at(x, y - 12, text[1]);
    let names = block(50, 700, ["Name: Ann Lee", "Code: 111"]) + &block(300, 700, ["Name: Bo Ek", "Code: 222"]);
    let places = block(50, 670, ["Address", "North Road"]) + &block(300, 670, ["Address", "South Road"]);
    let read = lines(&(names + &places));
    assert!(read.iter().any(|line| line.starts_with("North Road") && line.ends_with("South Road")), "{read:#?}");
}

#[test]
fn a_unit_over_the_last_heading_is_of_the_whole_table() {
    let read =
        lines(&(at(466, 726, r"\(in lakhs\)") + &months(714) + &rule((45, 710), (515, 710)) + &body(700, &EDGES)));
    assert_eq!(read[..2], ["| (in lakhs) |  |  |  |  |", "|  | Jan | Feb | Mar | Apr |"]);
}

#[test]
fn a_title_that_could_pass_for_the_start_of_its_first_label_is_marked() {
    let part = |y: i32, label: &str| at(60, y, label) + &row(y, "", &["12"; 4], &EDGES);
    assert!(is_marked(
        &(months(714)
            + &body(700, &EDGES)
            + &at(50, 658, "With training")
            + &part(646, "no skill")
            + &part(634, "one skill"))
    ));
}

#[test]
fn the_limits_of_a_sum_are_no_table() {
    let sum = |x: i32| format!("BT /S 10 Tf {x} 686 Td (\\345) Tj ET\n");
    let content = words(700, &[(50, "100"), (150, "200"), (250, "300")])
        + &[50, 150, 250].map(sum).concat()
        + &words(672, &[(50, "101"), (150, "201"), (250, "301")]);
    let read =
        File { content: &content, fonts: "/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>", ..File::default() }.lines();
    assert!(!read.iter().any(|line| line.starts_with('|')), "{read:#?}");
}

#[test]
fn words_that_are_far_from_their_heading_are_marked() {
    let one = |y: i32| words(y, &[(50, "May 11"), (120, "Late payment fee"), (493, "500")]);
    let table =
        |x: i32| words(714, &[(50, "Date"), (x, "Abroad"), (475, "Amount")]) + &[700, 686, 672].map(one).concat();
    assert!(is_marked(&table(240)));
    assert!(!is_marked(&table(120)));
}
