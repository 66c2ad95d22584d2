//! Whether a shape or picture of a .pptx slide lets nothing through.

use roxmltree::Node;

use super::canvas::Canvas;
use super::ground::own_fill;
use crate::office::package::Source;
use crate::office::scene::cover::is_opaque_picture;
use crate::office::scene::shape::{Kind, Outline, Shape};
use crate::office::xml::{attribute, descendants, find, is_true, name};

pub(super) fn is_opaque(shape: &Shape, source: &Source, canvas: &Canvas) -> bool {
    let node = shape.node;
    let lets_through = |it: Node| name(it).starts_with("alpha") && it.attributes().len() > 0 || name(it) == "clrChange";
    let is_plain = shape.solid_part().is_some() || (shape.outline == Outline::Unstated && shape.kind == Kind::Picture);
    if !is_plain || ["custGeom", "softEdge", "scene3d"].iter().any(|it| descendants(node, it).next().is_some()) {
        return false;
    }
    match find(node, &["blipFill"]).or(own_fill(node)) {
        Some(fill) if fill.descendants().any(lets_through) => false,
        Some(fill) if name(fill) == "blipFill" => is_filled_by_picture(fill, source).unwrap_or(false),
        Some(fill) => matches!(name(fill), "solidFill" | "gradFill" | "pattFill"),
        None if is_true(attribute(node, "useBgFill")) => true,
        None => find(node, &["style", "fillRef"]).is_some_and(|fill| {
            matches!(attribute(fill, "idx"), Some("1" | "2" | "3"))
                && canvas.ground.has_opaque_fills
                && !fill.descendants().any(lets_through)
        }),
    }
}

fn is_filled_by_picture(fill: Node, source: &Source) -> Option<bool> {
    // A picture that is cropped outwards, or stretched inwards, has an empty margin.
    let has_margin = |element, is_empty: fn(i64) -> bool| {
        let mut sides = descendants(fill, element).flat_map(|it| it.attributes());
        sides.any(|side| side.value().parse().is_ok_and(is_empty))
    };
    if has_margin("srcRect", |side| side < 0) || has_margin("fillRect", |side| side > 0) {
        return Some(false);
    }
    is_opaque_picture(&source.package.bytes(source.target(attribute(find(fill, &["blip"])?, "embed")?)?).ok()??)
}
