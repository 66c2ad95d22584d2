//! Checks a slide's reading against its look, and says so where the look tells something that the lines do not.

use std::collections::{HashMap, HashSet};

use batas_documents::model::Block;
use roxmltree::NodeId;

use super::shape::{Kind, Role, Shape};
use super::texts::{Text, as_read};
use super::ties::ties;
use super::writing::SIZE_UNIT;
use super::{MAX_SHAPES, Scene, annotation, arrangement, direction, title};
use crate::office::drawing::rectangle::Rectangle;

/// Cutting takes time by their square, and nobody reads more in a row.
const MAX_TEXTS: usize = 80;
/// Three points. Lengths that differ by less were meant to be the same.
const GRAIN: f64 = 38_100.0;

/// `named` are the lines whose two ends the reading names.
pub(super) fn of(blocks: &[Block], scene: &Scene, named: &HashSet<NodeId>) -> Option<&'static str> {
    let (shapes, size) = (&scene.shapes[..], scene.size);
    let texts = as_read(blocks, scene);
    if texts.len() > MAX_TEXTS || shapes.len() > MAX_SHAPES {
        Some("it has too many shapes to check their order")
    } else if shapes.iter().any(|shape| ties(shape, &texts, shapes, named)) {
        Some("lines or arrows tie its texts together")
    } else if texts.iter().any(|text| text.is_label() || text.node.is_none()) && has_scale(shapes, &texts) {
        Some("its labels belong to points on a line or to bars")
    } else if annotation::is_among(shapes, &texts, size) {
        Some("labels or shapes refer to parts of a picture, chart, table or text")
    } else if shapes.iter().any(|shape| has_insertion(shape, &texts, shapes) || has_inline_picture(shape, shapes)) {
        Some("a box, picture or table stands between the lines of a text")
    } else if shapes.iter().any(|it| is_lost_panel(it, &texts))
        || title::is_led_into(shapes, &texts)
        || direction::is_mixed(&texts, scene.sight.is_from_right)
        || !arrangement::is_known(&texts, shapes, size)
    {
        Some("the order of its texts may not tell which belong together")
    } else {
        None
    }
}

/// A line with three points on it, or three bars that start level and end unlike. Their places and lengths are facts.
fn has_scale(shapes: &[Shape], texts: &[Text]) -> bool {
    let is_sign = |it: &&Shape| it.kind == Kind::Figure && it.role != Role::Footer && it.draws;
    let signs: Vec<_> = shapes.iter().filter(is_sign).collect();
    let is_axis = |axis: Rectangle| {
        let (length, breadth) = (axis.width.max(axis.height), axis.width.min(axis.height));
        let is_point = |it: Rectangle| {
            let middle = it.resized(it.width / 4.0, it.height / 4.0);
            (2.0 * breadth..length / 6.0).contains(&it.width.max(it.height)) && middle.touches(axis)
        };
        breadth < length / 30.0 && signs.iter().filter(|it| is_point(it.frame)).nth(2).is_some()
    };
    // A card's size only suits its text.
    let is_bar = |it: &&&Shape| {
        let holds_prose = texts.iter().any(|text| !text.is_figure() && it.frame.share_of(text.ink) > 0.8);
        it.has_corners() && !it.has_text() && !holds_prose
    };
    let bars: Vec<_> = signs.iter().filter(is_bar).map(|it| it.frame).collect();
    // Each as where it starts, how broad and how long it is.
    let are_unlike = |measures: fn(&Rectangle) -> [f64; 3]| {
        let mut lengths: HashMap<_, HashSet<_>> = HashMap::new();
        for bar in &bars {
            let [start, breadth, length] = measures(bar).map(|it| (it / GRAIN).round() as i64);
            lengths.entry((start, breadth)).or_default().extend((breadth > 1).then_some(length));
        }
        lengths.values().any(|lengths| lengths.len() > 2)
    };
    signs.iter().any(|it| is_axis(it.frame))
        || are_unlike(|it| [it.left, it.height, it.width])
        || are_unlike(|it| [it.bottom(), it.width, it.height])
}

/// Empty lines make room in a text for another box or a picture, which is read only after all of it.
fn has_insertion(shape: &Shape, texts: &[Text], shapes: &[Shape]) -> bool {
    if !texts.iter().any(|text| text.node == Some(shape.node.id()) && text.lines.len() > 1) {
        return false;
    }
    let ink = shape.ink();
    let size = shape.writing.font.0 as f64 * SIZE_UNIT;
    let starts_within = |other: Rectangle, lead: f64| {
        (ink.top..ink.bottom()).contains(&(other.top + lead)) && ink.gap_down(other).is_some()
    };
    let has_box = texts.iter().any(|it| it.node != Some(shape.node.id()) && starts_within(it.ink, size / 2.0));
    // One that mostly lies lower, or at the ends of the lines, stands after the text or beside it.
    let is_inserted =
        |it: Rectangle| it.top > ink.top && it.left < ink.left + ink.width / 2.0 && starts_within(it, it.height / 2.0);
    let has_picture = shapes.iter().any(|it| it.kind != Kind::Figure && is_inserted(it.frame));
    shape.writing.has_inner_space() && (has_box || has_picture)
}

/// Spaces make room in a line for a formula or a sign. A formula may also end one of several lines.
fn has_inline_picture(shape: &Shape, shapes: &[Shape]) -> bool {
    let has_room = |words: &str| words.trim().contains("   ") || words.trim().contains('\t');
    let size = shape.writing.font.0 as f64 * SIZE_UNIT;
    let lines = &shape.writing.lines;
    let has_spaces = lines.iter().any(|line| has_room(&line.words));
    let has_lines = shape.writing.has_several_lines();
    let is_inline = |it: &Shape| {
        let may_be = (it.kind == Kind::Picture && has_spaces) || (it.kind == Kind::Object && (has_spaces || has_lines));
        may_be && it.frame.height < 4.0 * size && shape.ink().holds(it.frame)
    };
    shapes.iter().any(is_inline)
}

/// A frame with a caption, after which nothing tells where it ends.
fn is_lost_panel(shape: &Shape, texts: &[Text]) -> bool {
    if shape.kind != Kind::Figure || shape.role != Role::Free || !shape.draws {
        return false;
    }
    let is_inside = |text: &Text| shape.frame.share_of(text.ink) > 0.8;
    let count = texts.iter().filter(|text| is_inside(text)).count();
    shape.has_text() && count > 2 && count < texts.len()
}
