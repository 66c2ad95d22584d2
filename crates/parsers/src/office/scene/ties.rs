//! Lines, arrows and braces that say what belongs together.

use std::collections::HashSet;

use roxmltree::NodeId;

use super::shape::{Kind, Outline, Shape};
use super::texts::Text;
use super::writing::SIZE_UNIT;

/// An arrow, a brace or a line that joins things, other than a connector that the reading gives in full.
pub(super) fn ties(shape: &Shape, texts: &[Text], shapes: &[Shape], named: &HashSet<NodeId>) -> bool {
    let frame = shape.frame;
    if named.contains(&shape.node.id()) {
        // A text on the line, such as "yes", belongs to it.
        let reach = frame.width.max(frame.height) / 4.0;
        let middle = frame.resized(reach, reach);
        let has_label = shapes.iter().any(|it| it.is_text_box() && !it.draws && it.frame.overlaps(middle));
        return shape.has_words || (has_label && are_several(texts));
    }
    let is_line = shape.outline == Outline::Line;
    let points = shape.has_head || (shape.outline == Outline::Pointer && !shape.has_text());
    let is_slanted = shape.is_slanted_line();
    // A rule lies at the edge of a text, or goes across all of it.
    let is_among_words = |text: &Text| {
        let (ink, margin) = (text.ink, text.font.0 as f64 * SIZE_UNIT);
        let is_short = frame.width < 0.8 * ink.width && frame.height < 0.8 * ink.height;
        let is_within = is_short && ink.resized(ink.width, ink.height - margin).holds(frame);
        !text.lines.is_empty() && if points || is_slanted { ink.touches(frame) } else { is_within }
    };
    // A rule runs along texts or between them. This one ends at them.
    let ends_at_boxes = || {
        let slack = frame.width.max(frame.height) / 20.0;
        let near = frame.resized(frame.width + slack, frame.height + slack);
        let is_end = |it: &&Shape| {
            let is_along = it.frame.resized(it.frame.width + slack, it.frame.height + slack).holds(frame);
            let is_framed = it.kind == Kind::Object || (it.is_text_box() && it.draws);
            is_framed && it.frame.touches(near) && !is_along
        };
        shapes.iter().filter(is_end).nth(1).is_some()
    };
    let joins = || {
        points
            || shape.outline == Outline::Callout
            || shape.is_glued
            || (is_line && (ends_at_boxes() || (is_slanted && texts.len() > 2)))
    };
    let joins_pictures = || {
        let slack = frame.width.max(frame.height) / 2.0;
        let near = frame.resized(frame.width + slack, frame.height + slack);
        let is_end = |it: &&Shape| it.kind == Kind::Picture && it.frame.touches(near) && !it.frame.surrounds(frame);
        shapes.iter().filter(is_end).nth(1).is_some()
    };
    ((is_line || points) && texts.iter().any(is_among_words))
        || (points && joins_pictures())
        || (are_several(texts) && joins())
}

/// A table of text boxes is several.
fn are_several(texts: &[Text]) -> bool {
    texts.len() > 1 || texts.iter().any(|text| text.node.is_none())
}
