//! Small print at the foot of a slide, such as a footer or a number that was made as a text box. It belongs to none of
//! the texts over it.

use std::collections::HashSet;

use roxmltree::NodeId;

use super::Size;
use super::shape::{Kind, Shape};

/// On the left, in the middle and on the right. More are a row of something.
const MAX_TEXTS: usize = 3;
/// In hundredths of a point.
pub(super) const MAX_FONT: usize = 1400;

pub(super) fn small_print(shapes: &[Shape], size: Size) -> HashSet<NodeId> {
    let Some((_, height)) = size else { return HashSet::new() };
    let is_small_print = |it: &&Shape| {
        let is_one_line = it.writing.lines.iter().filter(|line| line.has_words()).count() == 1;
        it.is_text_box() && is_one_line && it.writing.font.0 <= MAX_FONT && it.ink().top > 0.88 * height
    };
    let found: Vec<_> = shapes.iter().filter(is_small_print).collect();
    // A caption or a last row stands close under the rest.
    let is_bound = |own: &&Shape| {
        let own = own.ink();
        let is_close = |gap: f64| (-own.height / 2.0..1.5 * own.height).contains(&gap);
        let mut others = shapes.iter().filter(|it| it.has_words || it.kind != Kind::Figure);
        others.any(|it| it.ink().gap_down(own).is_some_and(is_close))
    };
    if found.len() > MAX_TEXTS || found.iter().any(is_bound) {
        return HashSet::new();
    }
    found.iter().map(|it| it.node.id()).collect()
}
