//! The paragraphs in a shape.

use batas_documents::model::{Font, Look, Script};
use roxmltree::Node;

use crate::Result;
use crate::office::counting::Numerals;
use crate::office::line::Line;
use crate::office::math;
use crate::office::package::Source;
use crate::office::trace::SLIDE_PARTS;
use crate::office::xml::{attribute, characters, content, find, name, number};
use crate::text::Text;

const DEPTHS: usize = 9;

/// `is_bulleted` is whether a paragraph that does not say otherwise is a list item.
pub(super) fn write<'a, 'i: 'a>(
    source: &Source,
    paragraphs: impl Iterator<Item = Node<'a, 'i>>,
    is_bulleted: bool,
    text: &mut Text,
) -> Result<()> {
    // At each depth: the kind of number and the first one, and how many items have had them.
    let mut counts: [Option<((&str, usize), usize)>; DEPTHS] = [None; DEPTHS];
    for paragraph in paragraphs {
        let mut line = source.new_line();
        runs(source, paragraph, &mut line);
        let line = source.finish(line, paragraph, SLIDE_PARTS);
        if line.trim().is_empty() {
            continue;
        }
        let depth = find(paragraph, &["pPr"]).and_then(|settings| number(settings, "lvl")).unwrap_or(0).min(DEPTHS - 1);
        let shared = || find(paragraph.parent()?, &["lstStyle", &format!("lvl{}pPr", depth + 1)]);
        let bullet = [find(paragraph, &["pPr"]), shared()].into_iter().flatten().find_map(|settings| {
            content(settings).find(|it| matches!(name(*it), "buNone" | "buChar" | "buBlip" | "buAutoNum"))
        });
        let before = counts[depth];
        counts[depth..].fill(None);
        match bullet.map(|bullet| (name(bullet), bullet)) {
            Some(("buAutoNum", bullet)) => {
                let list = (attribute(bullet, "type").unwrap_or_default(), number(bullet, "startAt").unwrap_or(1));
                let earlier = before.filter(|(other, _)| *other == list).map_or(0, |(_, count)| count);
                counts[depth] = Some((list, earlier + 1));
                text.item(depth, &numbered(list.0, list.1.saturating_add(earlier)), &line)?;
            }
            Some(("buChar" | "buBlip", bullet)) => {
                let font = bullet.parent().map(|settings| font(settings, "buFont")).unwrap_or_default();
                text.item(
                    depth,
                    &crate::office::line::bullet(attribute(bullet, "char").unwrap_or_default(), font),
                    &line,
                )?;
            }
            None if is_bulleted => text.item(depth, "-", &line)?,
            _ => text.line(&line)?,
        }
    }
    Ok(())
}

/// `scheme` is such as `alphaLcParenR`.
fn numbered(scheme: &str, count: usize) -> String {
    let numerals = match scheme.get(..7) {
        Some("alphaLc") => Numerals::LowerLetter,
        Some("alphaUc") => Numerals::UpperLetter,
        Some("romanLc") => Numerals::LowerRoman,
        Some("romanUc") => Numerals::UpperRoman,
        _ => Numerals::Decimal,
    };
    match numerals.spell(count) {
        number if scheme.ends_with("ParenBoth") => format!("({number})"),
        number if scheme.ends_with("ParenR") => format!("{number})"),
        number => format!("{number}."),
    }
}

fn runs(source: &Source, parent: Node, line: &mut Line) {
    let address = |run: Node| source.address(find(run, &["rPr", "hlinkClick"])?);
    for node in content(parent) {
        match name(node) {
            "t" => run(parent, node, line),
            "br" => line.element(node, |line| line.mark("\n", Look::default())),
            "oMath" | "oMathPara" => line.mark(&math::office(node), Look::default()),
            "pPr" | "rPr" | "endParaRPr" => {}
            _ => runs(source, node, line),
        }
        // Each run of a link names the address again.
        if let Some(own) = address(node).filter(|own| node.next_sibling_element().and_then(address) != Some(own)) {
            line.address(own);
        }
    }
}

fn run(run: Node, text: Node, line: &mut Line) {
    let stored = characters(text);
    let Some(settings) = find(run, &["rPr"]) else {
        return line.push_text(text, 0, &stored, Look::default());
    };
    let height = attribute(settings, "baseline").and_then(|height| height.trim_end_matches('%').parse().ok());
    let look = Look {
        script: Script::of_height(height.unwrap_or(0.0), 1.0),
        is_struck: attribute(settings, "strike").is_some_and(|strike| strike != "noStrike"),
        is_hidden: false,
        font: font(settings, "latin"),
    };
    // The symbol font draws only the private codes, and letters beside them stay letters.
    let symbol_font = Some(font(settings, "sym")).filter(|font| *font != Font::Letters).unwrap_or(look.font);
    let mut at = 0;
    for piece in stored.split_inclusive(Font::is_private) {
        let letters = piece.trim_end_matches(Font::is_private);
        line.push_text(text, at, letters, look);
        line.push_text(text, at + letters.len(), &piece[letters.len()..], Look { font: symbol_font, ..look });
        at += piece.len();
    }
}

fn font(settings: Node, element: &str) -> Font {
    find(settings, &[element]).and_then(|font| attribute(font, "typeface")).map(Font::named).unwrap_or_default()
}
