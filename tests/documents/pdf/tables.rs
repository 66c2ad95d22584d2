use super::draw::{File, at, lines, rule};
use crate::documents::make::pdf;
use crate::documents::read;
use crate::support::assert_has;

const STATEMENT: [[&str; 4]; 4] = [
    ["Date", "Details", "Paid out", "Paid in"],
    ["01/02/2024", "Rent", "900.00", ""],
    ["03/02/2024", "Wages", "", "900.00"],
    ["04/02/2024", "Corner shop", "12.50", ""],
];
const PROSE: [&str; 4] = [
    "The tenant shall keep all of the rooms",
    "in good order and shall let the owner",
    "see them on any working day after a",
    "notice of one week has been given.",
];

/// Each cell's row, column and drawing, row by row.
fn cells() -> Vec<(i32, i32, String)> {
    let row = |(cells, row): ([&'static str; 4], i32)| {
        cells.into_iter().zip(0..).map(move |(cell, column)| (row, column, at(54 + 100 * column, 700 - 16 * row, cell)))
    };
    STATEMENT.into_iter().zip(0..).flat_map(row).collect()
}

fn grid(columns: i32, heights: &[i32]) -> String {
    let across = heights.iter().map(|y| rule((50, *y), (50 + 100 * columns, *y)));
    let down = (0..=columns).map(|column| 50 + 100 * column);
    across.chain(down.map(|x| rule((x, heights[0]), (x, heights[heights.len() - 1])))).collect()
}

fn statement() -> Vec<String> {
    STATEMENT.iter().map(|row| format!("| {} |", row.join(" | "))).collect()
}

fn prose(x: i32, y: i32) -> Vec<String> {
    PROSE.iter().cycle().take(8).zip(0..).map(|(line, index)| at(x, y - 12 * index, line)).collect()
}

#[test]
fn rows_are_as_they_look_and_empty_cells_keep_their_place_in_any_order_of_drawing() {
    let mut random = fastrand::Rng::with_seed(17);
    for rules in [String::new(), grid(4, &[712, 696, 680, 664, 648])] {
        for order in 0..6 {
            let mut cells = cells();
            match order {
                0 => {}
                1 => cells.sort_by_key(|(_, column, _)| *column),
                2 => cells.sort_by_key(|(row, column, _)| (*row, -column)),
                3 => cells.sort_by_key(|(row, column, _)| *row > 0 && *column > 0),
                _ => random.shuffle(&mut cells),
            }
            let content = cells.into_iter().map(|cell| cell.2).collect::<String>() + &rules;
            assert_eq!(lines(&content), statement(), "{content}");
        }
    }
}

#[test]
fn a_table_on_its_side_is_read_upright() {
    let content = format!("0 1 -1 0 760 20 cm {}", cells().into_iter().map(|cell| cell.2).collect::<String>());
    assert_eq!(lines(&content), statement());
    assert_eq!(File { content: &content, page: "/Rotate 270", ..File::default() }.lines(), statement());
}

#[test]
fn values_drawn_after_their_labels_join_them() {
    let beside = [at(50, 700, "Start:"), at(50, 686, "End:"), at(120, 686, "2025-12-31"), at(120, 700, "2024-01-01")];
    assert_eq!(lines(&beside.concat()), ["| Start: | 2024-01-01 |", "| End: | 2025-12-31 |"]);
    let on_blanks = [at(50, 700, "From __________ to __________"), at(146, 701, "June"), at(80, 701, "May")];
    assert_eq!(lines(&on_blanks.concat())[0].replace('\t', " "), "From May to June");
    let under = [at(50, 700, "Start"), at(50, 640, "End"), at(50, 620, "2025-12-31"), at(50, 680, "2024-01-01")];
    assert_eq!(lines(&under.concat()), ["Start", "2024-01-01", "End", "2025-12-31"]);
}

#[test]
fn columns_of_prose_stay_whole_under_a_table() {
    let mut cells = cells();
    cells.sort_by_key(|(_, column, _)| *column);
    let table: String = cells.into_iter().map(|cell| cell.2).collect();
    let columns: Vec<&str> = PROSE.iter().cycle().take(16).copied().collect();
    let read = lines(&(table + &prose(54, 630).concat() + &prose(254, 630).concat()));
    assert_eq!(read[..4], statement());
    assert_eq!(read[4..], columns);
    let across: String = prose(54, 630).into_iter().zip(prose(254, 630)).map(|(left, right)| left + &right).collect();
    assert_eq!(lines(&across), columns);
}

#[test]
fn an_index_and_a_list_are_no_tables() {
    let entries = ["abs, 1", "addition of numbers, 12", "all, 40", "zero, 3", "zone of the time, 7, 9", "zoom, 88"];
    let index = entries.iter().zip(0..).map(|(entry, n)| at(50 + n / 3 * 250, 700 - n % 3 * 12, entry));
    assert_eq!(lines(&index.collect::<String>()), entries);
    let list = (1..4).map(|n| at(50, 700 - 12 * n, &format!("{n}.")) + &at(70, 700 - 12 * n, "An item"));
    assert_eq!(lines(&list.collect::<String>()), ["1. An item", "2. An item", "3. An item"]);
}

#[test]
fn a_wrapped_cell_is_one_cell() {
    let content = [
        [at(54, 700, "Part"), at(154, 700, "Use"), at(254, 700, "Price")].concat(),
        [at(54, 684, "Bolt"), at(154, 684, "Holds the"), at(154, 673, "Frame on"), at(254, 684, "2.00")].concat(),
        [at(54, 657, "Nut"), at(154, 657, "Spare"), at(254, 657, "1.00")].concat(),
    ];
    let mut rows = ["| Part | Use | Price |", "| Bolt | Holds the Frame on | 2.00 |", "| Nut | Spare | 1.00 |"];
    assert_eq!(lines(&content.concat()), rows);
    // Its borders show that the line had room for more.
    rows[1] = "| Bolt | Holds the<br>Frame on | 2.00 |";
    assert_eq!(lines(&(content.concat() + &grid(3, &[712, 696, 669, 653]))), rows);
}

#[test]
fn rows_with_no_rules_between_them_stay_apart() {
    let content = cells().into_iter().map(|cell| cell.2).collect::<String>() + &grid(4, &[712, 696, 648]);
    assert_eq!(lines(&content), statement());
}

#[test]
fn a_table_whose_figures_fit_no_columns_says_so() {
    let row = |y, xs: &[i32]| at(50, y, "Sales") + &xs.iter().map(|x| at(*x, y, "1,000")).collect::<String>();
    let even: String = [700, 686, 672].map(|y| row(y, &[150, 185, 220])).concat();
    assert!(!lines(&even).concat().contains("uncertain"));
    let answer = File { content: &(even + &row(658, &[168, 203])), ..File::default() }.read();
    assert_has(answer.ok(), &["[The columns of this table are uncertain", "read_media_file"]);
}

#[test]
fn a_merged_cell_is_not_taken_for_an_empty_one() {
    let words = [at(54, 684, "North"), at(154, 700, "Oslo"), at(154, 684, "Bergen"), at(154, 668, "Molde")];
    let rules = grid(2, &[712, 664]) + &rule((150, 696), (250, 696)) + &rule((150, 680), (250, 680));
    assert_eq!(lines(&(words.concat() + &rules)), ["| North | Oslo |", "| ↑ | Bergen |", "| ↑ | Molde |"]);
}

#[test]
fn a_page_number_that_is_drawn_first_parts_no_text() {
    let content = [at(300, 30, "7"), prose(154, 700)[..2].concat(), at(50, 600, "End")];
    assert_eq!(lines(&content.concat()), [PROSE[0], PROSE[1], "End", "7"]);
}

#[test]
fn no_arrangement_of_words_and_rules_loses_or_repeats_a_word() {
    let mut random = fastrand::Rng::with_seed(4);
    let pages: Vec<(String, Vec<String>)> = (0..200)
        .map(|page| {
            let (mut drawn, mut words) = (Vec::new(), Vec::new());
            let (density, jitter) = (random.f64(), random.f64() * 4.0);
            for (row, column) in (0..14).flat_map(|row| (0..6).map(move |column| (row, column))) {
                let (x, y) = (50 + 80 * column, 700 - 14 * row);
                if random.f64() < density {
                    words.push(format!("{}{page}x{row}x{column}Z", ["A", "Account", "9"][random.usize(..3)]));
                    let (x, y) = (f64::from(x) + random.f64() * jitter, f64::from(y) + random.f64() * jitter / 2.0);
                    drawn.push(at(x, y, &words[words.len() - 1]));
                }
                if page % 2 == 0 && random.bool() {
                    drawn.push(rule((x - 3, y - 2), (x + 77, y - 2)) + &rule((x - 3, y - 2), (x - 3, y + 12)));
                }
            }
            if page % 3 == 0 {
                random.shuffle(&mut drawn);
            }
            (drawn.concat(), words)
        })
        .collect();
    // More would not fit in one reply.
    for pages in pages.chunks(20) {
        let answer = read("a.pdf", &pdf(&pages.iter().map(|(content, _)| content.as_str()).collect::<Vec<_>>()));
        for word in pages.iter().flat_map(|(_, words)| words) {
            assert_eq!(answer.ok().matches(word).count(), 1, "{word} in {}", answer.ok());
        }
    }
}

#[test]
fn labels_and_headings_outside_the_rules_belong_to_the_table() {
    let content: String = cells().into_iter().map(|cell| cell.2).collect();
    let under_headings = grid(4, &[696, 680, 664, 648]);
    let beside_labels = format!("1 0 0 1 100 0 cm {}", grid(3, &[712, 696, 680, 664, 648]));
    for rules in [under_headings, beside_labels] {
        assert_eq!(lines(&(content.clone() + &rules)), statement());
    }
}

#[test]
fn stretched_lines_and_program_code_are_no_tables() {
    let stretched =
        "BT /F 10 Tf 10 Tw 50 700 Td (any one may) Tj 0 -12 Td (pay the sum) Tj 0 -12 Td (due ten day) Tj ET";
    assert_eq!(lines(stretched), ["any one may", "pay the sum", "due ten day"]);
    let code = "BT /C 10 Tf 12 TL 50 700 Td (one  = 1   # first) ' (two  = 2   # next) ' (six  = 6   # last) ' ET";
    let file = File { content: code, fonts: "/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>", ..File::default() };
    assert_eq!(file.lines(), ["one  = 1   # first", "two  = 2   # next", "six  = 6   # last"]);
}

#[test]
fn a_list_of_figures_in_two_columns_is_read_down_each() {
    let entry = |n: i32| {
        let (x, y) = (50 + n / 10 * 220, 700 - n % 10 * 12);
        at(x, y, &format!("Substance number {n}")) + &at(x + 170, y, &format!("{}", 9000 + n))
    };
    let expected: Vec<String> = (0..20).map(|n| format!("Substance number {n}\t{}", 9000 + n)).collect();
    assert_eq!(lines(&(0..20).map(entry).collect::<String>()), expected);
}

#[test]
fn a_right_column_that_is_stored_first_is_read_second() {
    for count in [2, 3, 5, 12] {
        let column = |x: i32, word: &str| -> Vec<String> {
            let texts = PROSE.iter().cycle().take(count).map(|line| format!("{line} {word}"));
            texts.zip(0..).map(|(line, index)| at(x, 680 - 12 * index, &line)).collect()
        };
        let (left, right) = (column(50, "left").concat(), column(320, "right").concat());
        let (title, foot) = (at(250, 740, "Terms of the lease"), at(300, 40, "7"));
        let expected = lines(&format!("{title}{left}{right}{foot}"));
        assert!(expected[count].ends_with("left") && expected[count + 1].ends_with("right"), "{expected:#?}");
        assert_eq!(lines(&format!("{title}{right}{left}{foot}")), expected);
    }
}
