//! The paragraphs in a shape.

use std::ops::Range;

use batas_documents::model::{Block, Font, Look, Marker, Origin, Paragraph, Script, Spans};
use roxmltree::Node;

use super::Drawing;
use crate::math;
use crate::numerals::Numerals;
use crate::office::xml::{attribute, characters, content, find, name, number};

const DEPTHS: usize = 9;

impl Drawing<'_> {
    /// `is_bulleted` is whether a paragraph that does not say otherwise is a list item.
    pub(super) fn paragraphs<'a, 'i: 'a>(
        self,
        paragraphs: impl Iterator<Item = Node<'a, 'i>>,
        is_bulleted: bool,
    ) -> Vec<Block> {
        let mut blocks = Vec::new();
        // At each depth: the kind of number and the first one, and how many items have had them.
        let mut counts: [Option<((&str, usize), usize)>; DEPTHS] = [None; DEPTHS];
        for paragraph in paragraphs {
            let mut spans = Spans::default();
            self.runs(paragraph, &mut spans);
            if spans.is_blank() {
                continue;
            }
            let depth =
                find(paragraph, &["pPr"]).and_then(|settings| number(settings, "lvl")).unwrap_or(0).min(DEPTHS - 1);
            let shared = || find(paragraph.parent()?, &["lstStyle", &format!("lvl{}pPr", depth + 1)]);
            let bullet = [find(paragraph, &["pPr"]), shared()].into_iter().flatten().find_map(|settings| {
                content(settings).find(|it| matches!(name(*it), "buNone" | "buChar" | "buBlip" | "buAutoNum"))
            });
            let before = counts[depth];
            counts[depth..].fill(None);
            let marker = match bullet.map(|bullet| (name(bullet), bullet)) {
                Some(("buAutoNum", bullet)) => {
                    let list = (attribute(bullet, "type").unwrap_or_default(), number(bullet, "startAt").unwrap_or(1));
                    let earlier = before.filter(|(other, _)| *other == list).map_or(0, |(_, count)| count);
                    counts[depth] = Some((list, earlier + 1));
                    Some(Marker::Number(numbered(list.0, list.1.saturating_add(earlier))))
                }
                Some(("buChar" | "buBlip", bullet)) => {
                    let font = bullet.parent().map(|settings| font(settings, "buFont")).unwrap_or_default();
                    Some(Marker::bullet(attribute(bullet, "char").unwrap_or_default(), font))
                }
                None if is_bulleted => Some(Marker::Bullet),
                _ => None,
            };
            let paragraph = Paragraph { spans, element: self.is_editable.then(|| self.source.element(paragraph)) };
            blocks.push(Block::of_role(paragraph, None, marker.map(|marker| (depth, Some(marker)))));
        }
        blocks
    }

    fn origin(self, node: Node, bytes: Range<usize>) -> Option<Origin> {
        self.source.origin(node, bytes).filter(|_| self.is_editable)
    }

    fn runs(self, parent: Node, to: &mut Spans) {
        let address = |run: Node| self.source.address(find(run, &["rPr", "hlinkClick"])?);
        for node in content(parent) {
            match name(node) {
                "t" => self.run(parent, node, to),
                "br" => to.push_stored("\n", Look::default(), self.origin(node, 0..0)),
                "oMath" | "oMathPara" => to.add(math::office(&node.into()), Look::default()),
                "pPr" | "rPr" | "endParaRPr" => {}
                _ => self.runs(node, to),
            }
            // Each run of a link names the address again.
            if let Some(own) = address(node).filter(|own| node.next_sibling_element().and_then(address) != Some(own)) {
                to.link(own);
            }
        }
    }

    fn run(self, run: Node, text: Node, to: &mut Spans) {
        let (stored, mut at) = (characters(text), 0);
        let mut push = |piece: &str, look| {
            to.push_stored(piece, look, self.origin(text, at..at + piece.len()));
            at += piece.len();
        };
        let Some(settings) = find(run, &["rPr"]) else { return push(&stored, Look::default()) };
        let height = attribute(settings, "baseline").and_then(|height| height.trim_end_matches('%').parse().ok());
        let look = Look {
            script: Script::of_height(height.unwrap_or(0.0), 1.0),
            is_struck: attribute(settings, "strike").is_some_and(|strike| strike != "noStrike"),
            is_hidden: false,
            font: font(settings, "latin"),
        };
        // The symbol font draws only the private codes, and letters beside them stay letters.
        let symbol_font = Some(font(settings, "sym")).filter(|font| *font != Font::Letters).unwrap_or(look.font);
        for piece in stored.split_inclusive(Font::is_private) {
            let letters = piece.trim_end_matches(Font::is_private);
            push(letters, look);
            push(&piece[letters.len()..], Look { font: symbol_font, ..look });
        }
    }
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

fn font(settings: Node, element: &str) -> Font {
    find(settings, &[element]).and_then(|font| attribute(font, "typeface")).map(Font::named).unwrap_or_default()
}
