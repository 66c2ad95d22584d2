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
    let one = |y: i32| words(y, &[(50, "Quality"), (158, "14.19"), (226, "14.41"), (300, "15.06")]);
    let table = |x: f64| {
        let head = at(50, 714, "Test") + &at(158, 714, "Llama") + &at(300, 714, "Other") + &at(x, 714, "Command line");
        head + &rule((x as i32 - 1, 722), (x as i32 - 1, 712)) + &[700, 686, 672].map(one).concat()
    };
    assert!(is_marked(&table(188.0)));
    assert!(!is_marked(&table(200.0)));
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
    let above = words(750, &[(50, "office"), (283, "All")]) + &words(738, &[(50, "region"), (283, "All")]);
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
    let one = |y: i32| words(y, &[(50, "Model"), (150, "24.6"), (200, "2,345"), (238, "2,345")]);
    let head = words(714, &[(50, "Name"), (148, "Score"), (207, "Old"), (243, "New")]);
    let torn = words(616, &[(50, "Ours"), (150, "27.3"), (220, "3.3 12,000")]);
    assert!(is_marked(&(head + &[700, 686, 672, 658, 644, 630].map(one).concat() + &torn)));
}

#[test]
fn a_narrower_table_under_the_first_columns_is_not_given_their_headings() {
    let rest = [(626, "Rate"), (612, "Growth"), (598, "Value")].map(|(y, it)| row(y, it, &["12"], &EDGES)).concat();
    assert!(is_marked(&(months(714) + &body(700, &EDGES) + &at(50, 644, "Terminal value") + &rest)));
}

#[test]
fn a_line_of_headings_keeps_the_few_values_under_it() {
    let head = words(700, &[(50, "Kind"), (150, "Goods"), (250, "Charges"), (350, "Base"), (450, "Tax")]);
    let kind = [686, 674, 662, 650, 638, 626, 614, 602, 590, 578, 566].map(|y| at(50, y, "Tax free")).concat();
    assert!(is_marked(&(head + &kind + &words(560, &[(352, "2000"), (455, "0")]))));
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

#[test]
fn pairs_of_labels_and_values_are_not_run_together_as_headings() {
    let pairs = [(700, "Paid by", "Transfer"), (688, "Terms", "Two weeks"), (676, "Due", "21.05")];
    let read = lines(&pairs.map(|(y, label, value)| words(y, &[(50, label), (200, value)])).concat());
    assert!(!read.concat().contains("Paid by Terms"), "{read:#?}");
}

#[test]
fn a_sentence_over_the_headings_is_marked() {
    let above = words(730, &[(50, "Basis"), (283, "The law on schools and the law on colleges")]);
    assert!(is_marked(&(above + &months(714) + &body(700, &EDGES))));
}

#[test]
fn the_titles_of_two_tables_in_one_cell_are_marked() {
    let labels = |y: i32| row(y, "A label that is long enough to reach far right", &["12"; 4], &EDGES);
    let titles = words(658, &[(50, "Cash"), (220, "Ratios")]);
    assert!(is_marked(
        &(months(714) + &[700, 686, 672].map(labels).concat() + &titles + &[644, 630].map(labels).concat())
    ));
}

#[test]
fn the_words_of_a_stretched_label_make_no_columns() {
    let first = words(700, &[(50, "HEAD"), (130, "PLANS"), (230, "Named"), (300, "ANN LEE")]);
    let one = |y: i32, label: &str| words(y, &[(50, label), (230, "Named"), (300, "UNKNOWN")]);
    let rest = one(680, "CODE") + &one(660, "TITLE") + &one(640, "SIGN");
    assert!(is_marked(&(one(720, "NAME") + &first + &rest)));
}
