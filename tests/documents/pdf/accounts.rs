//! Tables of figures, and how they check themselves.

use super::draw::{File, at, lines, rule};
use crate::support::assert_has;

/// Accounts under two years. A total has the currency's sign at the left of each column.
fn accounts(sections: &[&str]) -> String {
    let top = 700 - 14 * sections.len() as i32;
    let titles: String = sections.iter().zip(0..).map(|(title, index)| at(50, 700 - 14 * index, title)).collect();
    let row = |y: i32, label: &str, sign: &str, amounts: [&str; 2]| {
        let amount = |(amount, x): (&str, i32)| at(x, y, sign) + &at(x + 60 - 5 * amount.len() as i32, y, amount);
        at(50, y, label) + &amounts.into_iter().zip([300, 380]).map(amount).collect::<String>()
    };
    let rows =
        [("At the start", "$", ["410", "2,650"]), ("Bought", "", ["30", "250"]), ("At the end", "$", ["440", "2,900"])];
    let body: String = rows
        .into_iter()
        .zip(0..)
        .map(|((label, sign, amounts), index)| row(top - 14 * index, label, sign, amounts))
        .collect();
    at(305, 714, "2031") + &at(385, 714, "2030") + &titles + &body
}

const ACCOUNTS: [&str; 4] = [
    "|  | 2031 | 2030 |",
    "| At the start | $410 | $2,650 |",
    "| Bought | 30 | 250 |",
    "| At the end | $440 | $2,900 |",
];

#[test]
fn an_amount_keeps_its_sign_and_stands_under_its_year() {
    assert_eq!(lines(&accounts(&[])), ACCOUNTS);
}

#[test]
fn shading_that_is_drawn_cell_by_cell_makes_no_borders() {
    let cells = [(48.0, 250.0), (298.0, 66.0), (364.0, 1.3), (365.3, 78.0), (443.3, 1.3)];
    let shade = |y: i32| cells.map(|(x, width)| format!("{x} {y} {width} 14 re f\n")).concat();
    let shading = format!("0.85 g {}{}{} 0 g {}", shade(696), shade(682), shade(668), rule((298, 682), (445, 682)));
    assert_eq!(lines(&(shading + &accounts(&[]))), ACCOUNTS);
}

#[test]
fn headings_stay_with_their_figures_past_the_titles_of_sections() {
    let page = accounts(&["Assets", "Current assets:"]);
    let sections = ["| Assets |  |  |", "| Current assets: |  |  |"];
    assert_eq!(lines(&page), [&ACCOUNTS[..1], &sections, &ACCOUNTS[1..]].concat());
}

/// A label, and figures that end at `edges`.
pub fn row(y: i32, label: &str, figures: &[&str], edges: &[i32]) -> String {
    let width = |figure: &str| figure.chars().map(|c| if c.is_ascii_digit() { 5.56 } else { 2.78 }).sum::<f64>();
    let figures = figures.iter().zip(edges).map(|(figure, edge)| at(f64::from(*edge) - width(figure), y, figure));
    at(50, y, label) + &figures.collect::<String>()
}

pub fn words(y: i32, words: &[(i32, &str)]) -> String {
    words.iter().map(|(x, word)| at(*x, y, word)).collect()
}

/// Three rows from `y` down, with a figure at each of `edges`.
pub fn body(y: i32, edges: &[i32]) -> String {
    let figures = [["12", "34", "56", "78", "9", "10"], ["21", "43", "65", "87", "8", "20"], ["33"; 6]];
    ["Sales", "Costs", "Total"].iter().zip(figures).zip(0..).map(|((a, b), n)| row(y - 14 * n, a, &b, edges)).collect()
}

#[test]
fn a_heading_that_is_centred_beside_its_figures_is_still_theirs() {
    let head = words(714, &[(240, "2031"), (340, "2030"), (435, "Change")]);
    let read = lines(&(head + &body(686, &[300, 400, 500])));
    assert_eq!(read[..2], ["|  | 2031 | 2030 | Change |", "| Sales | 12 | 34 | 56 |"]);
}

#[test]
fn a_heading_over_several_columns_is_in_the_first_of_them() {
    let edges = [250, 300, 350, 420, 470, 520];
    let leaves = |names: [&str; 6]| names.iter().zip(edges).map(|(name, x)| at(x - 22, 714, name)).collect::<String>();
    let (same, distinct) = (["Jan", "Feb", "Mar", "Jan", "Feb", "Mar"], ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]);
    let underlined = rule((225, 724), (352, 724)) + &rule((395, 724), (522, 724));
    let heads = [
        words(728, &[(276, "North"), (446, "South")]) + &leaves(distinct),
        words(728, &[(325, "North"), (495, "South")]) + &leaves(same),
        words(728, &[(325, "North"), (495, "South")]) + &leaves(distinct) + &underlined,
    ];
    for head in heads {
        assert_eq!(lines(&(head.clone() + &body(700, &edges)))[0], "|  | North |  |  | South |  |  |", "{head}");
    }
}

#[test]
fn the_lines_of_a_heading_are_one_cell_and_two_tables_stay_two() {
    let first = words(725, &[(270, "June 30,"), (370, "June 30,")]) + &words(714, &[(278, "2031"), (378, "2030")]);
    let second = words(630, &[(228, "2031"), (313, "2030"), (378, "2029")]) + &body(616, &[250, 335, 400]);
    let read = lines(&(first + &body(700, &[300, 400]) + &at(50, 650, "By year:") + &second));
    assert_eq!(read[0], "|  | June 30, 2031 | June 30, 2030 |");
    assert_eq!(
        read[3..7],
        ["| Total | 33 | 33 |", "By year:", "|  | 2031 | 2030 | 2029 |", "| Sales | 12 | 34 | 56 |"]
    );
}

#[test]
fn leaders_and_footnote_marks_make_no_columns() {
    let leader = |y| at(78, y, &".".repeat(74));
    let mark = "BT /F 6 Tf 308 676 Td (1) Tj ET\n";
    let rows = [(700, "Sales", ""), (686, "Costs", ""), (672, "Total", mark)]
        .map(|(y, label, mark)| at(50, y, label) + &leader(y) + &at(289, y, "12") + mark + &at(389, y, "34"));
    let read = lines(&(words(714, &[(278, "2031"), (378, "2030")]) + &rows.concat()));
    assert_eq!(read, ["|  | 2031 | 2030 |", "| Sales | 12 | 34 |", "| Costs | 12 | 34 |", "| Total | 12 ^1 | 34 |"]);
}

#[test]
fn borders_that_hold_only_a_part_of_a_table_give_way_to_its_alignment() {
    let grid = |xs: &[i32], ys: &[i32]| {
        let across = ys.iter().map(|y| rule((xs[0], *y), (xs[xs.len() - 1], *y)));
        across.chain(xs.iter().map(|x| rule((*x, ys[0]), (*x, ys[ys.len() - 1])))).collect::<String>()
    };
    let table = words(728, &[(278, "2031"), (378, "2030"), (478, "2029")]) + &body(700, &[300, 400, 500]);
    let expected = lines(&table);
    assert_eq!(expected[..2], ["|  | 2031 | 2030 | 2029 |", "| Sales | 12 | 34 | 56 |"]);
    let without_headings = grid(&[45, 205, 305, 405, 505], &[711, 697, 683, 669]);
    let without_total = grid(&[45, 205, 305, 405, 505], &[740, 711, 697, 683]);
    for borders in [without_headings, without_total] {
        assert_eq!(lines(&(table.clone() + &borders)), expected, "{borders}");
    }
}

#[test]
fn figures_that_have_no_heading_of_their_own_are_given_as_printed() {
    let content = words(714, &[(278, "2031"), (478, "2030")]) + &body(700, &[300, 400, 500]);
    let answer = File { content: &content, ..File::default() }.read();
    assert_has(answer.ok(), &["[The columns of this table are uncertain", "read_media_file"]);
    let read: Vec<&str> = answer.ok().lines().skip_while(|line| !line.starts_with('[')).skip(1).collect();
    assert_eq!(read[1].split_whitespace().collect::<Vec<_>>(), ["Sales", "12", "34", "56"]);
    for (year, figure) in [("2031", "12"), ("2030", "56")] {
        let (year, figure) = (read[0].find(year).unwrap(), read[1].find(figure).unwrap());
        assert!((year..year + 4).contains(&figure), "{read:#?}");
    }
}

pub fn is_marked(content: &str) -> bool {
    lines(content).iter().any(|line| line.starts_with("[The columns of this table are uncertain"))
}

#[test]
fn two_numbers_in_one_cell_are_marked_unless_the_space_parts_thousands() {
    let table = |cell: &str| {
        let rows: String = [700, 686, 672].map(|y| row(y, "Sales", &["12", cell], &[300, 400])).concat();
        words(714, &[(278, "2031"), (378, "2030")]) + &rows
    };
    assert!(is_marked(&table("4.5 6.7")));
    assert_eq!(lines(&table("4 567"))[1], "| Sales | 12 | 4 567 |");
}

#[test]
fn a_group_whose_first_column_is_not_plain_is_marked() {
    let edges = [250, 300, 350, 400, 450];
    let leaves: String =
        ["Jan", "Feb", "Mar", "Apr", "May"].iter().zip(edges).map(|(it, x)| at(x - 18, 714, it)).collect();
    let table =
        |x: i32| words(728, &[(230, "Goods ordered"), (x, "Amounts paid in cash")]) + &leaves + &body(700, &edges);
    assert_eq!(lines(&table(345))[0], "|  | Goods ordered |  | Amounts paid in cash |  |  |");
    assert!(is_marked(&table(384)));
}

#[test]
fn headings_that_are_left_outside_their_table_are_given_with_it_as_printed() {
    let head = words(728, &[(215, "Kind of use"), (330, "Maker"), (440, "Colour")]);
    let rows = [700, 688, 676].map(|y| words(y, &[(50, "Bolt"), (200, "Frame"), (300, "Acme"), (400, "Grey")]));
    let page = head + &at(170, 714, "Parts that are kept in stock at all times") + &rows.concat();
    let read = lines(&page);
    assert!(is_marked(&page) && read[1].contains("Kind of use") && read[3].starts_with("Bolt  "), "{read:#?}");
}

#[test]
fn a_list_that_a_sentence_brings_in_is_not_put_under_the_headings_before_it() {
    let first = words(714, &[(278, "2031"), (378, "2030")]) + &body(700, &[300, 400]);
    let read = lines(&(first + &at(50, 645, "The payments that are still due are these:") + &body(620, &[400])));
    assert_eq!(read[3..6], ["| Total | 33 | 33 |", "The payments that are still due are these:", "Sales\t12"]);
}

/// A head of two lines, each of whose `cells` is centred over its figures and drawn whole or line by line.
fn wrapped_head(cells: &[(&str, &str)], is_drawn_whole: bool) -> String {
    let edges: Vec<i32> = (0..cells.len() as i32).map(|index| 200 + 65 * index).collect();
    let word = |y: i32, text: &str, edge: i32| at(edge - 6 - 5 * text.len() as i32 / 2, y, text);
    let parts = cells.iter().zip(&edges).map(|((top, bottom), edge)| (word(726, top, *edge), word(714, bottom, *edge)));
    let (tops, bottoms): (String, String) = parts.clone().unzip();
    let head = if is_drawn_whole { parts.map(|(top, bottom)| top + &bottom).collect() } else { tops + &bottoms };
    head + &body(700, &edges)
}

#[test]
fn the_first_word_of_one_heading_is_not_spread_over_its_neighbours() {
    let cells = [("", "Farms"), ("Small", "Homes"), ("", "Shops"), ("", "Farms"), ("Other", "Loans"), ("", "Total")];
    let read = lines(&wrapped_head(&cells, true));
    assert_eq!(read[0], "|  | Farms | Small Homes | Shops | Farms | Other Loans | Total |");
    assert!(is_marked(&wrapped_head(&cells, false)));
}

#[test]
fn a_word_that_may_head_one_column_or_all_is_marked() {
    let cells = [("", "Farms"), ("Small", "Homes"), ("", "Shops")];
    assert_eq!(lines(&wrapped_head(&cells, true))[0], "|  | Farms | Small Homes | Shops |");
    assert!(is_marked(&wrapped_head(&cells, false)));
}

#[test]
fn stripes_of_unlike_heights_are_no_chart() {
    let stripe =
        |(y, height)| [200, 260, 290].map(|x| format!("{x} {y} {} {height} re f\n", if x == 200 { 60 } else { 30 }));
    let wide = "320 696 45 14 re f 365 696 20 14 re f 385 696 75 14 re f\n";
    let stripes = [(696, 14), (668, 14)].map(|it| stripe(it).concat()).concat();
    let steps = "200 682 50 14 re f 250 682 70 14 re f 200 654 80 14 re f 280 654 40 14 re f\n";
    assert_eq!(lines(&format!("0.85 g {stripes}{wide}{steps} 0 g {}", accounts(&[]))), ACCOUNTS);
}

/// Each row has where its label starts, and its figure in both years.
fn tree(rows: &[(i32, &str, &str)]) -> Vec<String> {
    let one = |((x, label, figure), n): (&(i32, &str, &str), i32)| {
        words(700 - 14 * n, &[(*x, label), (308, figure), (388, figure)])
    };
    lines(&(words(714, &[(303, "2031"), (383, "2030")]) + &rows.iter().zip(0..).map(one).collect::<String>()))
}

#[test]
fn labels_keep_their_indents() {
    let read = tree(&[
        (50, "Fleet", "900"),
        (60, "Road", "600"),
        (70, "Vans", "250"),
        (70, "Cars", "350"),
        (60, "Rail", "300"),
        (50, "Land", "120"),
    ]);
    let labels: Vec<&str> = read[1..].iter().map(|row| row[2..].split(" |").next().unwrap()).collect();
    assert_eq!(labels, ["Fleet", "  Road", "    Vans", "    Cars", "  Rail", "Land"]);
}

#[test]
fn labels_that_are_flush_right_are_not_indented() {
    let read = tree(&[
        (50, "aaaaaaaaaaaaaaaa", "900"),
        (111, "aaaaa", "600"),
        (100, "aaaaaaa", "300"),
        (50, "aaaaaaaaaaaaaaaa", "120"),
    ]);
    assert_eq!(read[2..4], ["| aaaaa | 600 | 600 |", "| aaaaaaa | 300 | 300 |"]);
}

#[test]
fn labels_keep_their_indents_after_a_column_of_figures() {
    let one = |y: i32, x: i32, label: &str| words(y, &[(50, "120"), (x, label), (305, "340")]);
    let rows =
        one(700, 100, "Staff costs") + &one(686, 110, "Wages") + &one(672, 110, "Bonuses") + &one(658, 100, "Rent");
    let read = lines(&(words(714, &[(47, "2030"), (100, "Item"), (300, "2031")]) + &rows));
    assert_eq!(read[1..3], ["| 120 | Staff costs | 340 |", "| 120 |   Wages | 340 |"]);
}
