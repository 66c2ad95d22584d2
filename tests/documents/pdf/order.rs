//! The order of a page's parts checks itself.

use super::draw::{at, lines, rule};
use super::whole::grid;

/// A title over two lines, in a column that starts at `x`.
fn part(x: i32, y: i32, name: &str) -> [String; 2] {
    let text = at(x, y - 24, &format!("All about {name} is told here")) + &at(x, y - 36, "In a few short lines");
    [at(x, y, name), text]
}

fn is_jumbled(read: &[String]) -> bool {
    read[0].starts_with("[The parts of this page are stored out of order")
}

#[test]
fn parts_that_are_stored_in_any_order_are_read_by_their_places_and_marked() {
    let places = [(50, 700, "Apples"), (50, 560, "Pears"), (330, 660, "Plums"), (330, 300, "Limes")];
    let [apples, pears, plums, limes] = places.map(|(x, y, name)| part(x, y, name));
    let in_order = lines(&[apples.concat(), pears.concat(), plums.concat(), limes.concat()].concat());
    assert!(!is_jumbled(&in_order), "{in_order:#?}");
    let mixed = [&apples[0], &limes[0], &apples[1], &pears[0], &plums[0], &pears[1], &limes[1], &plums[1]];
    let read = lines(&mixed.map(String::as_str).concat());
    assert!(is_jumbled(&read), "{read:#?}");
    assert_eq!(read[1..], in_order);
}

#[test]
fn a_short_table_is_read_after_the_long_one_on_its_left() {
    let table = |x: i32, name: &str, rows: i32| {
        let ys: Vec<i32> = (0..=rows).map(|n| 714 - 20 * n).collect();
        let cells: String =
            (0..rows).map(|n| at(x + 5, 700 - 20 * n, name) + &at(x + 105, 700 - 20 * n, "Kept")).collect();
        cells + &super::whole::grid(&[x, x + 100, x + 200], &ys)
    };
    let read = lines(&(table(320, "Late", 3) + &table(50, "Early", 12)));
    assert_eq!(read.last().unwrap(), "| Late | Kept |", "{read:#?}");
}

#[test]
fn a_line_across_the_page_ends_the_columns_above_it() {
    let block = |x: i32, y: i32, name: &str| {
        (0..4).map(|n| at(x, y - 12 * n, &format!("{name} has words that fill the line and"))).collect::<String>()
    };
    let page = [block(50, 700, "one"), block(50, 560, "six"), block(320, 700, "two"), block(320, 560, "ten")].concat();
    let read = lines(&(page + &rule((40, 620), (560, 620))));
    assert_eq!(read.iter().step_by(4).map(|line| &line[..3]).collect::<Vec<_>>(), ["one", "two", "six", "ten"]);
}

#[test]
fn one_line_with_the_captions_of_two_tables_is_marked() {
    let table = |x: i32| {
        let cells = [(700, "Kind", "Use"), (682, "Bolt", "Frame")].map(|(y, a, b)| at(x + 5, y, a) + &at(x + 65, y, b));
        cells.concat() + &grid(&[x, x + 60, x + 120], &[712, 694, 676])
    };
    let read = lines(&[at(50, 724, "Held"), at(300, 724, "Owed"), table(50), table(300)].concat());
    assert!(read[0].starts_with("[The parts of this page are stored out of order"), "{read:#?}");
}
