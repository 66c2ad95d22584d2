//! Labels and signs that refer to a part of something else, which their place alone tells.

use super::Size;
use super::shape::{Kind, Outline, Role, Shape};
use super::texts::{Text, is_figure};
use super::writing::SIZE_UNIT;
use crate::office::drawing::rectangle::Rectangle;

pub(super) fn is_among(shapes: &[Shape], texts: &[Text], size: Size) -> bool {
    shapes.iter().any(|shape| is_annotated(shape, texts, shapes, size) || is_lined_with_pictures(shape, shapes))
        || is_collage(shapes, texts)
        || texts.iter().any(|text| is_lined_with_labels(text, texts) || is_lined_with_icons(text, shapes))
}

/// Small pictures that each stand before one line of a text.
fn is_lined_with_icons(text: &Text, shapes: &[Shape]) -> bool {
    let (ink, size) = (text.ink, text.font.0 as f64 * SIZE_UNIT);
    let margin = Rectangle { left: ink.left - 3.0 * size, width: 5.0 * size, ..ink };
    let is_icon = |it: &&Shape| it.kind == Kind::Picture && it.frame.height < 3.0 * size && margin.holds(it.frame);
    text.lines.len() > 1 && shapes.iter().filter(is_icon).nth(1).is_some()
}

/// Empty lines bring each part of a text level with a picture of its own.
fn is_lined_with_pictures(text: &Shape, shapes: &[Shape]) -> bool {
    if !text.writing.has_inner_space() {
        return false;
    }
    let ink = text.ink();
    let pictures = shapes.iter().filter(|it| it.kind == Kind::Picture).map(|it| it.frame);
    let beside: Vec<_> = pictures.filter(|it| ink.is_left_of(*it) || it.is_left_of(ink)).collect();
    beside.iter().any(|upper| beside.iter().any(|lower| upper.is_over(*lower)))
}

/// Three small lines of one size lie on a picture. A heading and its text on a card would differ.
fn is_captioned_within(picture: Rectangle, texts: &[Text]) -> bool {
    let is_small = |it: &&Text| it.lines.len() == 1 && picture.holds(it.ink) && 10.0 * it.ink.area() < picture.area();
    let sizes: Vec<_> = texts.iter().filter(is_small).map(|it| it.font.0).collect();
    sizes.len() > 2 && sizes.iter().all(|size| *size == sizes[0])
}

/// An arrow, a callout or a slanted line leads into a picture.
fn is_pointed_into(picture: &Shape, shapes: &[Shape]) -> bool {
    let points =
        |it: &&Shape| it.has_head || matches!(it.outline, Outline::Pointer | Outline::Callout) || it.is_slanted_line();
    let later = shapes.iter().skip_while(|it| it.node != picture.node);
    later.filter(points).any(|it| it.frame.touches(picture.frame))
}

/// A picture or drawing with labels on it, a table or chart with anything on it, or a sign on a text.
fn is_annotated(shape: &Shape, texts: &[Text], shapes: &[Shape], size: Size) -> bool {
    let frame = shape.frame;
    let mut on_it = texts.iter().filter(|text| text.node != Some(shape.node.id()) && frame.share_of(text.ink) > 0.8);
    let is_backdrop = size.is_some_and(|(width, height)| frame.width * frame.height > 0.7 * width * height);
    let has_labels = || {
        // Those along an edge name the parts next to them.
        let is_near =
            |it: &&Text| frame.resized(frame.width, frame.height + 3.5 * it.ink.height).share_of(it.ink) > 0.8;
        let labels: Vec<_> = texts.iter().filter(|text| text.is_label()).filter(is_near).collect();
        // A heading and its text on a card stand in one column.
        let is_spread = labels.iter().any(|it| labels[0].ink.gap_down(it.ink).is_none());
        labels.len() > 1 && is_spread && !is_backdrop
    };
    match shape.kind {
        Kind::Picture => {
            // A letter or a number well within it is no caption, and unlike one on an icon it is not all that it says.
            let inner = frame.resized(0.9 * frame.width, 0.9 * frame.height);
            let is_sign = |it: &Text| {
                (1..=3).contains(&it.letters()) && inner.holds(it.ink) && 20.0 * it.ink.area() < frame.area()
            };
            has_labels()
                || (!is_backdrop
                    && (is_pointed_into(shape, shapes) || on_it.any(is_sign) || is_captioned_within(frame, texts)))
        }
        Kind::Object => {
            let later = shapes.iter().filter(|it| it.node.id().get() > shape.node.id().get());
            let mut signs = later.filter(|it| !it.has_text() && it.role != Role::Footer && it.draws);
            on_it.next().is_some() || signs.any(|it| frame.holds(it.frame) && it.frame.share_of(frame) < 0.5)
        }
        Kind::Figure => {
            let is_sign = shape.draws && !shape.has_words && shape.role == Role::Free && shape.outline != Outline::Line;
            let is_drawing = matches!(shape.outline, Outline::Other | Outline::Unstated);
            // A ring or a bar may pick out some words of a longer text.
            let picks = |text: &Text| text.ink.share_of(frame) > 0.6 && frame.share_of(text.ink) < 0.5;
            is_sign && ((is_drawing && has_labels()) || texts.iter().any(|text| text.lines.len() > 2 && picks(text)))
        }
    }
}

/// Labels among far more pictures than they could be the captions of. Some of those are likely arrows.
fn is_collage(shapes: &[Shape], texts: &[Text]) -> bool {
    let pictures = shapes.iter().filter(|it| it.kind == Kind::Picture).count();
    texts.len() > 1 && texts.iter().all(Text::is_label) && pictures > 2 * texts.len()
}

/// A table or a list whose rows or columns have their labels or values in other boxes.
fn is_lined_with_labels(own: &Text, texts: &[Text]) -> bool {
    let (ink, is_table) = (own.ink, own.lines.is_empty());
    let labels = || texts.iter().filter(|it| it.is_label());
    let has_two = |side: &dyn Fn(Rectangle) -> bool| labels().filter(|it| side(it.ink)).nth(1).is_some();
    let is_near = |gap: Option<f64>, most: f64| gap.is_some_and(|gap| (-most / 4.0..most).contains(&gap));
    let is_row = |it: Rectangle, gap| it.height < ink.height / 2.0 && is_near(gap, ink.width / 4.0);
    let is_beside = has_two(&|it| is_row(it, it.gap_across(ink))) || has_two(&|it| is_row(it, ink.gap_across(it)));
    let is_above_or_below = has_two(&|it| is_near(it.gap_down(ink), 1.5 * it.height))
        || has_two(&|it| is_near(ink.gap_down(it), 1.5 * it.height));
    let has_values = |other: &Text| {
        let is_most = |text: &Text, is_kind: fn(&str) -> bool| {
            2 * text.lines.iter().filter(|line| is_kind(line)).count() > text.lines.len()
        };
        // One of them may start with a heading.
        other.lines.len() > 1
            && other.lines.len().abs_diff(own.lines.len()) < 2
            && ink.is_left_of(other.ink)
            && (is_most(own, |line| line.ends_with(':') || is_figure(line)) || is_most(other, is_figure))
    };
    (is_table && (is_beside || is_above_or_below)) || (own.lines.len() > 1 && texts.iter().any(has_values))
}
