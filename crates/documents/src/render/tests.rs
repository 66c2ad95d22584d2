use super::*;
use crate::Outline;
use crate::model::*;

const PLAIN: Look = Look { script: Script::Level, is_struck: false, is_hidden: false, font: Font::Letters };
const RAISED: Look = Look { script: Script::Raised, ..PLAIN };
const STRUCK: Look = Look { is_struck: true, ..PLAIN };

fn element(node: u32) -> Element {
    Element { part: 0, node }
}

/// Each piece is stored in an element of its own, numbered after the paragraph.
fn paragraph(node: u32, pieces: &[(&str, Look)]) -> Block {
    let mut spans = Spans::default();
    for ((text, look), node) in pieces.iter().zip(node + 1..) {
        spans.push_stored(text, *look, Some(Origin { element: element(node), bytes: 0..text.len() }));
    }
    Block::Paragraph(Paragraph { spans, element: Some(element(node)) })
}

fn mapped(blocks: &[Block]) -> (String, Map) {
    let mut renderer = Renderer::mapping();
    renderer.extend(blocks).unwrap();
    let text = renderer.finish().text;
    assert_eq!(text.trim(), text_of(blocks).unwrap(), "a map changes no text");
    renderer.into_map(text).unwrap()
}

/// The text of each stretch, with the node and the bytes that store it.
fn stretches(text: &str, map: &Map) -> Vec<String> {
    let stored = |origin: &Origin| format!("@{}:{:?}", origin.element.node, origin.bytes);
    map.stretches
        .iter()
        .map(|it| text[it.range.clone()].to_owned() + &it.origin().map(stored).unwrap_or_default())
        .collect()
}

#[test]
fn notation_goes_around_whole_words_however_they_are_split() {
    let hidden = Look { is_hidden: true, ..STRUCK };
    for (pieces, expected) in [
        (&[("10", PLAIN), ("1", RAISED), ("2", RAISED), (" m", PLAIN)][..], "10^12 m"),
        (&[("x", PLAIN), ("n", RAISED), ("y", PLAIN)], "x^(n)y"),
        (&[("1", PLAIN), ("st", RAISED), (" Price", PLAIN), ("*", RAISED)], "1st Price*"),
        (&[("a", PLAIN), (" no", STRUCK), ("t ", STRUCK), ("b", PLAIN), (" ", STRUCK), ("c", PLAIN)], "a ~~not~~ b c"),
        (&[("old ", hidden), ("new", PLAIN)], "[hidden: ~~old~~] new"),
        (&[("5 ", PLAIN), ("m", Look { font: Font::Symbol, ..PLAIN }), ("\u{F041}\u{1b}", PLAIN)], "5 µ[symbol]"),
    ] {
        assert_eq!(mapped(&[paragraph(0, pieces)]).0, format!("{expected}\n"));
    }
}

#[test]
fn a_link_that_shows_its_address_does_not_repeat_it() {
    let linked = |text: &str| {
        let mut spans = Spans::from(text);
        spans.link("https://a.example/");
        text_of(&[Block::of(spans)]).unwrap()
    };
    assert_eq!(
        ["terms", "terms ", "https://a.example"].map(linked),
        ["terms (https://a.example/)", "terms (https://a.example/)", "https://a.example"]
    );
}

#[test]
fn blocks_have_their_leads_and_labels() {
    let of = |text: &str| vec![Block::of(text)];
    let number = |number: &str| Some(Marker::Number(number.into()));
    let inner = Block::Item { depth: 0, marker: Some(Marker::Bullet), content: of("inner") };
    let blocks = [
        Block::Division(Division::Slide { number: 2, is_hidden: true }),
        Block::Heading { level: 1, marker: None, content: of("Two\nlines") },
        Block::Heading { level: 2, marker: number("1.1"), content: of("Terms") },
        Block::Item { depth: 1, marker: number("a)"), content: vec![Block::of("first"), inner] },
        Block::Item { depth: 0, marker: Some(Marker::Bullet), content: of(" ") },
        Block::Item { depth: 0, marker: number("2."), content: of("") },
        Block::Quote(of("said\nand done")),
        Block::labelled("Notes", of("")),
        Block::Note(Note {
            name: NoteName::Comment("0".into()),
            author: Some("Ann".into()),
            is_resolved: true,
            content: of("No"),
        }),
        Block::Hidden { condition: None, content: vec![Block::mark("Picture", "A  barn")] },
    ];
    let expected = "--- Slide 2 (hidden) ---\n# Two lines\n\n## 1.1 Terms\n  a) first\n  - inner\n2.\n> said\n> and done\n\
                    [^comment 0]: Ann: No [resolved]\n[hidden: [Picture: A barn]]\n";
    assert_eq!(mapped(&blocks).0, expected);
}

#[test]
fn the_map_follows_text_through_notation_trimming_and_escapes() {
    let item = Block::Item {
        depth: 0,
        marker: Some(Marker::Number("3.".into())),
        content: vec![paragraph(20, &[("c\nd ", STRUCK)])],
    };
    let cell = |node, content| TableCell { element: Some(element(node)), ..TableCell::of(content) };
    let cells = vec![cell(2, vec![paragraph(10, &[(" a|b", PLAIN)]), item]), TableCell::default()];
    let (text, map) = mapped(&[Block::of("Title"), Block::Table(vec![Row { cells, element: Some(element(1)) }])]);
    assert_eq!(text, "Title\n| a\\|b<br>3. ~~c<br>d~~ |  |\n");
    assert_eq!(
        stretches(&text, &map),
        ["a@11:1..2", "\\|@11:2..3", "b@11:3..4", "~~", "c@21:0..1", "<br>@21:1..2", "d@21:2..3", "~~"]
    );
    let paragraphs: Vec<_> =
        map.paragraphs.iter().map(|it| (&text[it.lead..it.range.start], &text[it.range.clone()])).collect();
    assert_eq!(paragraphs, [("", "a\\|b"), ("3. ", "~~c<br>d~~")]);
    let cells: Vec<_> = map.rows[0].cells.iter().map(|cell| (&text[cell.range.clone()], cell.element)).collect();
    assert_eq!(cells, [("a\\|b<br>3. ~~c<br>d~~", Some(element(2))), ("", None)]);
}

#[test]
fn the_copies_of_a_header_are_mapped_after_the_text() {
    let header = |node| vec![paragraph(node, &[("Draft", PLAIN)])];
    let (text, map) = mapped(&[Block::Repeated { content: header(0), copies: vec![header(5)] }]);
    assert_eq!(stretches(&text, &map), ["Draft@1:0..5", "Draft@6:0..5"]);
    assert_eq!(map.copies, [(0..6, map.stretches[1].range.start)]);
}

#[test]
fn text_past_the_limit_is_refused() {
    let long = Block::of(&*"x".repeat(crate::limits::TEXT_BYTES));
    assert_eq!(Renderer::default().push(&long), Err(Problem::Expands));
}

fn cell<'a>(name: &str, value: Value<'a>, style: &'a Style) -> Cell<'a> {
    Cell { at: Address::parse(name).unwrap(), value, formula: None, style, is_1904: false, displayed: None }
}

#[test]
fn a_cell_has_a_stored_value_and_a_shown_one() {
    for (code, number, bare, displayed) in [
        ("0%", 0.0349, "0.0349", "3%"),
        ("d mmm yyyy", 45_351.0, "2024-02-29", "29 Feb 2024"),
        ("yyyy-mm-dd", 59.0, "1900-02-28", "1900-02-28"),
        ("yyyy-mm-dd", 61.0, "1900-03-01", "1900-03-01"),
        (";;;", 7.0, "7", "[hidden: 7]"),
    ] {
        let style = Style { format: Format::new(code), ..Style::default() };
        let cell = cell("A1", Value::Number(number), &style);
        assert_eq!((&*cell.bare(), &*shown(&cell)), (bare, displayed));
    }
}

fn grid(wanted_lines: Option<usize>, fill: impl FnOnce(&mut Grid)) -> Extract {
    let mut renderer = Renderer::default();
    let mut grid = Grid::new(&mut renderer, &crate::Part { lines: wanted_lines, ..Default::default() });
    grid.start_sheet(0, &Sheet { name: "Q1's".into(), is_hidden: false, used: None }, Area::ALL).unwrap();
    fill(&mut grid);
    Extract { outline: Outline { pages: None, sheets: vec![("Q1's".into(), None)] }, ..renderer.finish() }
}

#[test]
fn a_byte_of_the_grid_is_cited_by_its_cell() {
    let (style, text) = (Style::default(), [Run::plain("a|\u{7}b\\")]);
    let extract = grid(None, |grid| {
        grid.cell(&cell("A6", Value::Text(&text), &style)).unwrap();
        grid.cell(&Cell { formula: Some(Formula::of("1|2")), ..cell("C6", Value::Number(3.0), &style) }).unwrap();
        grid.cell(&cell("B7", Value::Truth(true), &style)).unwrap();
        grid.cell(&cell("A9", Value::Error("#N/A"), &style)).unwrap();
        grid.attachment(Address::parse("B2"), vec![Block::of("see | this")]);
        grid.end_sheet().unwrap();
    });
    let expected = "--- Sheet: Q1's ---\n|  | A | B | C |\n| 6 | a\\|b\\ |  | 3 {=1\\|2} |\n| 7 |  | TRUE |\n| 9 | #N/A |\n\nsee \\| this\n";
    assert_eq!(extract.text, expected);
    let cited = ["Sheet", "| 6", "b\\", "2}", "TRUE", "#N/A", "this"]
        .map(|word| extract.locate(expected.find(word).unwrap()).unwrap_or_default().replace("'Q1''s'!", ""));
    assert_eq!(cited, ["", "6:6", "A6", "C6", "B7", "A9", "B2"]);
}

#[test]
fn the_first_rows_of_a_grid_need_no_later_ones() {
    let style = Style::default();
    let read = |wanted_lines| {
        let mut given = 0;
        let extract = grid(wanted_lines, |grid| {
            while given < 2000 && !grid.has_enough() {
                given += 1;
                grid.cell(&cell(&format!("A{given}"), Value::Number(0.5), &style)).unwrap();
            }
        });
        (extract, given)
    };
    let ((start, given), (whole, _)) = (read(Some(5)), read(None));
    assert!(given < 110 && start.text.lines().count() > 5 && whole.text.starts_with(&start.text));
    assert_eq!(whole.locate(whole.text.find("| 1500 |").unwrap() + 10).unwrap(), "'Q1''s'!A1500");
}
