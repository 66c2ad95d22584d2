//! How the text in a shape of an .odp slide looks.

use roxmltree::Node;

use super::styles::Styles;
use super::{place, repeats};
use crate::office::scene::contrast::Colour;
use crate::office::scene::writing::{Line, SIZE_UNIT, USUAL_SIZE, Writing};
use crate::office::xml::{attribute, is_true, name};

/// About a centimetre, for each list that a paragraph is in, where its style does not say.
const LIST_INDENT: f64 = 360_000.0;

pub(super) fn of(shape: Node, styles: &Styles) -> Writing {
    let setting = |wanted| styles.drawn(shape, wanted);
    // That of the nearest span, paragraph or shape that has it.
    let look = |node: Node, wanted| node.ancestors().find_map(|it| styles.drawn(it, wanted));
    let size =
        |node| look(node, "font-size").and_then(place::length).map_or(USUAL_SIZE, |it| (it / SIZE_UNIT) as usize);
    let is_frame = name(shape) == "frame";
    // The text of any other shape is a block, which may be placed as a whole.
    let block_side = match setting("textarea-horizontal-align") {
        Some("center") => Some(0.5),
        Some("right") => Some(1.0),
        _ => None,
    };
    let (mut lines, mut pieces, mut font) = (Vec::new(), Vec::new(), None);
    for paragraph in shape.descendants().filter(|it| matches!(name(*it), "p" | "h")) {
        let depth = paragraph.ancestors().filter(|it| name(*it) == "list").count();
        let side = match look(paragraph, "text-align") {
            Some("center") => 0.5,
            Some("end" | "right") => 1.0,
            _ => block_side.filter(|_| !is_frame).unwrap_or(0.0),
        };
        let texts = || paragraph.descendants().filter(|it| it.is_text() && it.text().is_some_and(has_letters));
        let first = texts().next();
        font = font.or(first.map(|it| (size(it), look(it, "font-weight") == Some("bold"))));
        let (indent, margin) = indents(paragraph, depth, styles);
        let all: Vec<_> = paragraph.descendants().collect();
        lines.extend(all.split(|it| name(*it) == "line-break").map(|own| {
            let first = own.iter().copied().find(|it| it.is_text() && it.text().is_some_and(has_letters));
            let size = size(first.or(paragraph.first_child()).unwrap_or(paragraph));
            Line {
                paragraph: paragraph.id(),
                words: own.iter().copied().map(words).collect(),
                size,
                indent,
                margin,
                side,
            }
        }));
        // The deeper levels of an outline have styles of their own, which the shape does not name.
        let owners = |text: Node<'_, '_>| text.ancestors().take_while(|it| depth < 2 || *it != shape).count();
        pieces.extend(texts().map(|text| (text.id(), colour(text, owners(text), styles))));
    }
    Writing {
        lines,
        font: font.unwrap_or_default(),
        pieces,
        anchor: match setting("textarea-vertical-align") {
            Some("middle") => 0.5,
            Some("bottom") => 1.0,
            _ => 0.0,
        },
        wraps: setting("wrap-option").map_or(is_frame, |it| is_frame || it == "wrap"),
        fits: ["auto-grow-height", "shrink-to-fit"].into_iter().any(|it| is_true(setting(it)))
            || setting("fit-to-size").is_some_and(|it| it != "false"),
        is_upright: setting("writing-mode").is_some_and(|it| it.starts_with("tb") || it.starts_with("bt")),
    }
}

/// Where a paragraph starts, and where it goes on after its first line. `depth` is the number of lists that it is in.
fn indents(paragraph: Node, depth: usize, styles: &Styles) -> (f64, f64) {
    let mut lists = paragraph.ancestors().filter(|it| name(*it) == "list");
    let style = lists.find_map(|list| styles.lists.get(attribute(list, "style-name")?));
    let guessed = depth as f64 * LIST_INDENT;
    let (bullet, text) = style.and_then(|style| style.indents(depth - 1)).unwrap_or((guessed, guessed));
    let [margin, first] = ["margin-left", "text-indent"]
        .map(|wanted| styles.drawn(paragraph, wanted).and_then(place::length).unwrap_or(0.0));
    let has_bullet =
        paragraph.prev_sibling_element().is_none() && paragraph.parent().is_some_and(|it| name(it) == "list-item");
    (margin + first + if has_bullet { bullet } else { text }, margin + text)
}

fn has_letters(words: &str) -> bool {
    !words.trim().is_empty()
}

/// As the styles of its nearest `owners` give it, unless something else makes it stand out.
fn colour(text: Node, owners: usize, styles: &Styles) -> Option<Colour> {
    let look = |wanted| text.ancestors().take(owners).find_map(|it| styles.drawn(it, wanted));
    let is_adorned = is_true(look("text-outline"))
        || look("text-shadow").is_some_and(|it| it != "none")
        || look("background-color").is_some_and(|it| it != "transparent")
        || text.parent().is_some_and(|it| name(it) == "a");
    Colour::of_digits(look("color").filter(|_| !is_adorned)?.strip_prefix('#')?)
}

fn words(node: Node) -> String {
    match name(node) {
        "tab" => "\t".to_owned(),
        "s" => " ".repeat(repeats(node, "c")),
        _ if node.is_text() => node.text().unwrap_or_default().replace('\n', " "),
        _ => String::new(),
    }
}
