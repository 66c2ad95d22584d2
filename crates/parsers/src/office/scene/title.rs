//! What stands in the place of a slide's title. Some authors type all of the slide there, or use it as one more text box.

use std::collections::HashSet;

use batas_documents::model::Block;
use roxmltree::NodeId;

use super::MAX_SHAPES;
use super::shape::{Role, Shape};
use super::texts::{MAX_LABEL, Text};
use super::writing::{SIZE_UNIT, Writing};

/// A heading is given on one line, which would run the items of a list together.
pub(super) const MAX_LINES: usize = 2;

/// The titles that stand under running text, and are hardly larger than that.
pub(super) fn demoted(shapes: &[Shape]) -> HashSet<NodeId> {
    let texts = || shapes.iter().take(MAX_SHAPES).filter(|it| it.has_text() && it.role != Role::Footer);
    let is_prose = |it: &&Shape| it.writing.lines.iter().map(|it| it.words.chars().count()).sum::<usize>() > MAX_LABEL;
    let prose: Vec<_> = texts().filter(is_prose).map(|it| (it.ink(), it.writing.font.0 as f64)).collect();
    let is_low = |title: &&Shape| {
        let (own, own_size) = (title.ink(), title.writing.font.0 as f64);
        prose.iter().any(|(ink, size)| own_size < 1.2 * size && ink.gap_down(own).is_some_and(|gap| gap > 0.0))
    };
    texts().filter(|it| it.role == Role::Title).filter(is_low).map(|it| it.node.id()).collect()
}

/// A few words stand right before the title on its line. They may be its start, though they are read after it.
pub(super) fn is_led_into(shapes: &[Shape], texts: &[Text]) -> bool {
    let is_heading = |it: &&Shape| !texts.iter().any(|text| text.node == Some(it.node.id()));
    let mut titles = shapes.iter().filter(|it| it.role == Role::Title && it.has_text()).filter(is_heading);
    let is_few = |it: &&Shape| matches!(&it.writing.lines[..], [only] if only.words.chars().count() <= MAX_LABEL);
    let words: Vec<_> = shapes.iter().filter(|it| it.has_text() && it.role != Role::Footer).filter(is_few).collect();
    titles.any(|title| {
        let (ink, size) = (title.ink(), title.writing.font.0 as f64 * SIZE_UNIT);
        words.iter().any(|it| it.ink().is_left_of(ink) && ink.left - it.ink().right() < 3.0 * size)
    })
}

pub(in crate::office) fn blocks(mut content: Vec<Block>, writing: &Writing) -> Vec<Block> {
    content.retain(|block| !block.is_blank());
    let mut all = Vec::new();
    lines(&content, &mut all);
    let heading = |content| Block::Heading { level: 1, marker: None, content };
    match &all[..] {
        [] | [_] => vec![heading(content)],
        _ if all.len() <= MAX_LINES && !all.contains(&Line::Item) && !has_subtitle(writing) => {
            vec![heading(content)]
        }
        [Line::Plain, Line::Item, ..]
            if matches!(content.get(1), Some(Block::Item { .. })) && is_one_line(&content) =>
        {
            let list = content.split_off(1);
            [vec![heading(content)], list].concat()
        }
        _ => content,
    }
}

/// Its second line stands off from the first or starts anew, and so must not be run into it.
fn has_subtitle(writing: &Writing) -> bool {
    let mut lines = writing.lines.iter().filter(|line| line.has_words());
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    let last_word = first.words.split_whitespace().next_back().unwrap_or_default();
    // Such as "of" and "and". Punctuation keeps the two apart even on one line.
    let leads_on = (last_word.chars().count() <= 4 && last_word.starts_with(char::is_lowercase))
        || !last_word.ends_with(char::is_alphanumeric);
    let starts_anew = second.words.trim_start().starts_with(|it: char| it.is_uppercase() || it.is_numeric());
    first.size != second.size || writing.has_inner_space() || (starts_anew && !leads_on)
}

#[derive(PartialEq)]
enum Line {
    Plain,
    /// Its bullet may be typed.
    Item,
}

/// Of the first block.
fn is_one_line(blocks: &[Block]) -> bool {
    matches!(blocks.first(), Some(Block::Paragraph(first)) if !first.spans.letters().trim().contains('\n'))
}

fn lines(blocks: &[Block], to: &mut Vec<Line>) {
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => {
                let kind = |line: &str| match line.starts_with(['•', '▪', '●']) || line.starts_with("- ") {
                    true => Line::Item,
                    false => Line::Plain,
                };
                to.extend(paragraph.spans.letters().lines().map(str::trim).filter(|it| !it.is_empty()).map(kind));
            }
            Block::Item { marker, content, .. } => {
                let first = to.len();
                lines(content, to);
                if let Some(line) = to.get_mut(first).filter(|_| marker.is_some()) {
                    *line = Line::Item;
                }
            }
            _ => {}
        }
    }
}
