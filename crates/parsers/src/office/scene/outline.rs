//! What a text's indents and empty lines say of its paragraphs. The depth that a file stores is only what its author
//! began with, before dragging the margins.

use std::collections::HashMap;

use batas_documents::model::Block;

use super::writing::Line;
use crate::office::drawing::levels::DEPTHS;

/// 12 points.
pub(in crate::office) const LEAST_INDENT: f64 = 152_400.0;
/// Margins that differ by less were meant to be the same.
const SLACK: f64 = LEAST_INDENT / 4.0;

/// A paragraph under which the next may lie.
struct Open<'a> {
    line: &'a Line,
    depth: usize,
    /// The depth that the file gives it, if it has a bullet or a number.
    stored: Option<usize>,
}

/// `content` is the paragraphs and items of one shape, and `lines` how they look.
pub(super) fn blocks(content: Vec<Block>, lines: &[Line], keeps_gaps: bool) -> Vec<Block> {
    let starts = starts(lines);
    // Where every paragraph has an empty line before it, that is only their spacing.
    let usual_space = starts.values().filter_map(|(_, space)| *space).min();
    let (mut blocks, mut open) = (Vec::new(), Vec::new());
    for block in content {
        let Some(&(line, space)) = node(&block).and_then(|node| starts.get(&node)) else {
            blocks.push(block);
            continue;
        };
        blocks.extend((keeps_gaps && space > usual_space).then_some(Block::Gap));
        match block {
            _ if line.side > 0.0 => blocks.push(block),
            Block::Item { depth, marker: Some(marker), content } => {
                blocks.push(Block::Item {
                    depth: depth_of_item(line, depth, &mut open),
                    marker: Some(marker),
                    content,
                });
            }
            Block::Item { content, .. } => blocks.extend(indented(line, content, &mut open)),
            _ => blocks.extend(indented(line, vec![block], &mut open)),
        }
    }
    blocks
}

/// By its node, each paragraph's first line with words, and how many empty paragraphs part it from the one before.
fn starts(lines: &[Line]) -> HashMap<u32, (&Line, Option<usize>)> {
    let (mut starts, mut space) = (HashMap::new(), None);
    for paragraph in lines.chunk_by(|a, b| a.paragraph == b.paragraph) {
        match paragraph.iter().find(|line| line.has_words()) {
            Some(line) => drop(starts.insert(line.paragraph.get(), (line, space.replace(0)))),
            None => space = space.map(|count| count + 1),
        }
    }
    starts
}

fn node(block: &Block) -> Option<u32> {
    match block {
        Block::Paragraph(paragraph) => Some(paragraph.element?.node),
        Block::Item { content, .. } => node(content.first()?),
        _ => None,
    }
}

/// An item that was pulled out of its list, into line with one further out, is that one's peer.
fn depth_of_item<'a>(line: &'a Line, stored: usize, open: &mut Vec<Open<'a>>) -> usize {
    let is_in_line =
        |it: &&Open| it.stored.is_some() && it.line.size == line.size && (it.line.margin - line.margin).abs() < SLACK;
    let has_left = open.iter().any(|it| it.stored == Some(stored) && it.line.margin > line.margin + 2.0 * SLACK);
    let is_peer = |it: &&Open| it.depth < stored && (has_left || it.stored == Some(stored));
    let depth = open.iter().filter(is_in_line).find(is_peer).map_or(stored, |peer| peer.depth);
    open.retain(|it| it.depth < depth);
    open.push(Open { line, depth, stored: Some(stored) });
    depth
}

/// A paragraph without a bullet lies under the last that starts further left, as a line of code does.
fn indented<'a>(line: &'a Line, content: Vec<Block>, open: &mut Vec<Open<'a>>) -> Vec<Block> {
    let peer = open.iter().find(|it| (it.line.indent - line.indent).abs() <= LEAST_INDENT).map(|it| it.depth);
    open.retain(|it| it.line.indent + LEAST_INDENT < line.indent);
    let depth = peer.or(open.last().map(|it| it.depth + 1)).unwrap_or(0).min(DEPTHS);
    open.retain(|it| it.depth < depth);
    open.push(Open { line, depth, stored: None });
    match depth.checked_sub(1) {
        Some(depth) => vec![Block::Item { depth, marker: None, content }],
        None => content,
    }
}
