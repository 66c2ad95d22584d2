//! The paragraphs in a shape.

use std::ops::Range;

use batas_documents::model::{Block, Font, Look, Marker, Origin, Paragraph, Script, Spans};
use roxmltree::Node;

use super::Drawing;
use super::levels::{Bullet, DEPTHS, Levels, numbered};
use crate::math;
use crate::office::scene::outline::LEAST_INDENT;
use crate::office::xml::{attribute, characters, children, content, find, name};

impl Drawing<'_> {
    pub(super) fn paragraphs<'a, 'i: 'a>(
        self,
        paragraphs: impl Iterator<Item = Node<'a, 'i>>,
        levels: &Levels,
    ) -> Vec<Block> {
        let (mut blocks, mut edges) = (Vec::new(), Vec::new());
        // At each depth: the kind of number and the first one, and how many items have had them.
        let mut counts: [Option<(Bullet, usize)>; DEPTHS] = Default::default();
        for paragraph in paragraphs {
            let mut spans = Spans::default();
            self.runs(paragraph, &mut spans);
            if spans.is_blank() {
                continue;
            }
            let (depth, level) = levels.of_paragraph(paragraph);
            let before = counts[depth].take();
            counts[depth..].fill(None);
            let marker = match &level.bullet {
                Some(list @ Bullet::Number { scheme, start }) => {
                    let earlier = before.filter(|(other, _)| other == list).map_or(0, |(_, count)| count);
                    counts[depth] = Some((list.clone(), earlier + 1));
                    Some(Marker::Number(numbered(scheme, start.saturating_add(earlier))))
                }
                Some(Bullet::Sign(marker)) => Some(marker.clone()),
                Some(Bullet::None) | None => None,
            };
            // Many layouts show what belongs under a line only by its indent.
            let nested = nesting(level.edge(), marker.is_some(), &mut edges);
            let item = match marker {
                Some(marker) => Some((depth.max(nested), Some(marker))),
                None => depth.checked_sub(1).filter(|_| !blocks.is_empty()).map(|above| (above, None)),
            };
            let paragraph = Paragraph { spans, element: self.is_editable.then(|| self.source.element(paragraph)) };
            blocks.push(Block::of_role(paragraph, None, item));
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
                // An equation knows no raised letters, so one that is only an exponent is read as text.
                "oMath" if is_shifted(node) => content(node).for_each(|run| {
                    to.push(&characters(run), Look { script: script(run), ..Look::default() });
                }),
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
        let is_hidden = self.hides(run);
        let Some(settings) = find(run, &["rPr"]) else { return push(&stored, Look { is_hidden, ..Look::default() }) };
        let look = Look {
            script: script(run),
            is_struck: attribute(settings, "strike").is_some_and(|strike| strike != "noStrike"),
            is_hidden,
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

/// A run of an equation has two sets of settings.
fn script(run: Node) -> Script {
    let height = children(run, "rPr").find_map(|look| attribute(look, "baseline")?.trim_end_matches('%').parse().ok());
    Script::of_height(height.unwrap_or(0.0), 1.0)
}

/// It is nothing but letters, some of which were raised or lowered as text is.
fn is_shifted(equation: Node) -> bool {
    content(equation).all(|it| name(it) == "r") && content(equation).any(|run| script(run) != Script::Level)
}

/// How many items a paragraph lies under by its indent alone, which is how many authors nest a list. `edges` are where
/// those items start.
fn nesting(edge: f64, is_item: bool, edges: &mut Vec<f64>) -> usize {
    edges.retain(|outer| outer + LEAST_INDENT < edge);
    let depth = edges.len();
    edges.extend((is_item && depth < DEPTHS).then_some(edge));
    depth
}

pub(super) fn font(settings: Node, element: &str) -> Font {
    find(settings, &[element]).and_then(|font| attribute(font, "typeface")).map(Font::named).unwrap_or_default()
}
