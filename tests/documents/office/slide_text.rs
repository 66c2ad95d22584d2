//! The paragraphs of a .pptx slide are nested, parted and grouped as they look. Places are in points.

use super::slide_layout::{FILL, SENTENCE, doubt, drawn, label, slide, table, text, title};
use crate::support::assert_has;

pub(super) const COLOURS: &str = "colours in a table say what its words do not";

fn read(shapes: &[String]) -> String {
    slide(shapes).replace("--- Slide 1 ---\n", "")
}

/// Each paragraph is its level, its margin, its bullet if any, and its words.
fn outline(paragraphs: &[(usize, i64, &str, &str)]) -> String {
    let paragraph = |&(level, margin, bullet, words): &(usize, i64, &str, &str)| {
        let (indent, bullet) = match bullet {
            "" => (0, "<buNone/>".to_owned()),
            sign => (-20 * 12_700, format!("<buChar char='{sign}'/>")),
        };
        format!(
            "<p><pPr lvl='{level}' marL='{}' indent='{indent}'>{bullet}</pPr><r><t>{words}</t></r></p>",
            margin * 12_700
        )
    };
    let all: String = paragraphs.iter().map(paragraph).collect();
    read(&[text([50, 100, 800, 400], "x").replace("<p><r><t>x</t></r></p>", &all)])
}

#[test]
fn two_lines_of_a_title_are_joined_only_if_the_second_goes_on() {
    let broken = |between: &str, second: &str| read(&[title(&format!("Tea trade</t></r>{between}<t>{second}"))]);
    assert_eq!(broken("<br/><r>", "in Kent"), "# Tea trade in Kent\n");
    assert_eq!(broken("<br/><r>", "Ann Lee"), "Tea trade\nAnn Lee\n");
    assert_eq!(broken("<br/><r><rPr sz='1200'/>", "by Ann"), "Tea trade\nby Ann\n");
    assert_eq!(broken("<br/><br/><r>", "by Ann"), "Tea trade\n\nby Ann\n");
    assert_eq!(read(&[title("History of\nTea")]), "# History of Tea\n");
    assert_eq!(read(&[title("Part 1:\nTea")]), "# Part 1: Tea\n");
}

#[test]
fn an_item_that_was_pulled_out_of_its_list_is_no_part_of_it() {
    let items =
        |last| outline(&[(0, 20, "•", "Kent"), (1, 40, "•", "Hops"), (1, last, "•", "Tax"), (1, last, "•", "Law")]);
    assert_eq!(items(21), "- Kent\n  - Hops\n- Tax\n- Law\n");
    assert_eq!(items(35), "- Kent\n  - Hops\n  - Tax\n  - Law\n");
}

#[test]
fn a_paragraph_without_a_bullet_lies_where_its_margin_puts_it() {
    assert_eq!(outline(&[(0, 0, "", "if a:"), (0, 24, "", "b()"), (0, 0, "", "c()")]), "if a:\n  b()\nc()\n");
    assert_eq!(outline(&[(0, 20, "•", "Tea"), (0, 20, "", "is hot"), (1, 0, "", "Rum")]), "- Tea\n  is hot\nRum\n");
}

#[test]
fn an_equation_that_was_raised_as_text_is_an_exponent() {
    let raised = |words| format!("<r><rPr baseline='30000'/><t>{words}</t></r>");
    let power = format!("</r>{}<m><oMath>{}{}</oMath></m></p>", raised("-"), raised("λ"), raised("t"));
    assert_eq!(read(&[label(0, 100, "e").replace("</r></p>", &power)]), "e^(-λt)\n");
}

#[test]
fn a_space_is_no_bullet() {
    assert_eq!(outline(&[(0, 20, " ", "Drinks"), (0, 20, "•", "Tea")]), "Drinks\n- Tea\n");
}

#[test]
fn empty_lines_part_the_groups_in_a_slides_only_text() {
    let people = text([50, 100, 300, 300], "Ann\nSales\n \nBob\nLaw");
    assert_eq!(read(std::slice::from_ref(&people)), "Ann\nSales\n\nBob\nLaw\n");
    assert_eq!(read(&[text([50, 100, 300, 300], "Ann\n \nBob\n \nCy")]), "Ann\nBob\nCy\n");
    assert_has(&read(&[people, text([500, 100, 300, 300], "Cy\nTax")]), &["Sales\nBob\nLaw\n\nCy"]);
}

/// Four headings in two rows, each over its text.
fn four(behind: impl Fn(i64, i64) -> String, heading: &str) -> String {
    let one = |at: i64| {
        let (left, top) = (at % 2 * 300, 100 + at / 2 * 100);
        let head = label(left, top, &format!("Head {at}")).replace("<r>", heading);
        behind(left, top) + &head + &label(left, top + 35, &format!("Text {at}"))
    };
    read(&[(0..4).map(one).collect()])
}

#[test]
fn cards_in_two_rows_are_no_table() {
    let cards = four(|left, top| drawn([left, top, 280, 80], "rect", FILL, ""), "<r>");
    assert_has(&cards, &["Head 0\nText 0\n\nHead 1\nText 1\n\nHead 2\nText 2\n"]);
}

#[test]
fn a_badge_stays_with_the_heading_beside_it() {
    let card = |top| {
        let head = text([10, top, 200, 30], "Kent") + &text([300, top + 3, 90, 24], "Banned");
        drawn([0, top, 400, 100], "rect", FILL, "") + &head + &text([10, top + 35, 380, 50], SENTENCE)
    };
    assert_has(&read(&[card(100), card(220)]), &[&format!("Kent\nBanned\n{SENTENCE}\n\nKent")]);
}

#[test]
fn a_second_row_of_headings_starts_a_table() {
    assert_has(&four(|_, _| String::new(), "<r><rPr b='1'/>"), &["| Text 0 | Text 1 |\n\n| Head 2 | Head 3 |\n"]);
    assert_has(&four(|_, _| String::new(), "<r>"), &["| Text 0 | Text 1 |\n| Head 2 | Head 3 |\n"]);
}

#[test]
fn a_banner_across_the_foot_of_a_card_is_not_on_it() {
    let card = |top| {
        drawn([0, top, 900, 100], "rect", FILL, "") + &label(0, top, "Head") + &text([0, top + 35, 900, 30], SENTENCE)
    };
    let banner = drawn([0, 300, 900, 36], "rect", FILL, "") + &text([5, 300, 890, 36], "Take care");
    assert_has(&read(&[card(110), card(220), banner]), &["then\n\nTake care\n"]);
}

#[test]
fn colours_that_alone_tell_cells_apart_are_marked() {
    let row = |cell: &dyn Fn(&str) -> String, colours: [&str; 2]| {
        let cells = colours.map(|colour| cell(&format!("<solidFill><srgbClr val='{colour}'/></solidFill>"))).concat();
        doubt(&[table([0, 100, 600, 100]).replace("</tr>", &format!("{cells}</tr>"))])
    };
    let sign = |sign: char| {
        move |fill: &str| format!("<tc><txBody><p><r><rPr>{fill}</rPr><t>{sign}</t></r></p></txBody></tc>")
    };
    let empty = |fill: &str| format!("<tc><tcPr>{fill}</tcPr></tc>");
    assert_eq!(row(&sign('●'), ["FF0000", "00FF00"]), COLOURS);
    assert_eq!(row(&empty, ["FF0000", "00FF00"]), COLOURS);
    assert_eq!(
        row(&sign('●'), ["FF0000"; 2]) + &row(&empty, ["FF0000"; 2]) + &row(&sign('7'), ["FF0000", "00FF00"]),
        ""
    );
}
