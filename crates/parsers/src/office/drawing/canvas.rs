//! Where a slide's shapes lie.

use roxmltree::Node;

use super::arrange::Rectangle;
use crate::office::xml::{attribute, descendants, find};

#[derive(Clone, Default)]
pub(crate) struct Canvas {
    /// Width and height.
    pub size: Option<(f64, f64)>,
    /// The kind, index and place of each placeholder of the layout, and then of its master.
    placeholders: Vec<(String, Option<String>, Rectangle)>,
}

impl Canvas {
    pub(crate) fn of(presentation: Node) -> Self {
        let side = |wanted| attribute(find(presentation, &["sldSz"])?, wanted)?.parse().ok();
        Self { size: side("cx").zip(side("cy")), placeholders: Vec::new() }
    }

    /// From a layout or a master. A layout's index means nothing in its master.
    pub(in crate::office) fn add_placeholders(&mut self, root: Node, is_layout: bool) {
        self.placeholders.extend(descendants(root, "sp").filter_map(|shape| {
            let holder = find(shape, &["nvSpPr", "nvPr", "ph"])?;
            Some((
                kind(holder).to_owned(),
                attribute(holder, "idx").filter(|_| is_layout).map(str::to_owned),
                rectangle(shape)?,
            ))
        }));
    }

    pub(super) fn place(&self, shape: Node) -> Option<Rectangle> {
        rectangle(shape).or_else(|| {
            let holder = find(shape.first_element_child()?, &["nvPr", "ph"])?;
            let by_index = self
                .placeholders
                .iter()
                .find(|(_, index, _)| index.is_some() && index.as_deref() == attribute(holder, "idx"));
            let by_kind = || self.placeholders.iter().find(|(own, index, _)| index.is_none() && own == kind(holder));
            Some(by_index.or_else(by_kind)?.2)
        })
    }

    /// Whether a shape, or the group that it is in, lies wholly beside the slide. Authors keep hints and spares there.
    pub(in crate::office) fn is_beside(&self, shape: Node) -> bool {
        let outermost =
            shape.ancestors().find(|it| it.parent().is_some_and(|above| above.tag_name().name() == "spTree"));
        outermost.and_then(rectangle).zip(self.size).is_some_and(|(it, (width, height))| {
            let has_size = it.width > 0.0 && it.height > 0.0;
            has_size && (it.left >= width || it.top >= height || it.left + it.width <= 0.0 || it.top + it.height <= 0.0)
        })
    }
}

fn kind<'a>(holder: Node<'a, '_>) -> &'a str {
    match attribute(holder, "type") {
        Some("ctrTitle") => "title",
        None | Some("obj" | "subTitle") => "body",
        Some(other) => other,
    }
}

pub(super) fn rectangle(shape: Node) -> Option<Rectangle> {
    let place =
        [&["spPr", "xfrm"][..], &["grpSpPr", "xfrm"], &["xfrm"]].into_iter().find_map(|path| find(shape, path))?;
    let length = |element, wanted| attribute(find(place, &[element])?, wanted)?.parse().ok();
    Some(Rectangle {
        left: length("off", "x")?,
        top: length("off", "y")?,
        width: length("ext", "cx")?,
        height: length("ext", "cy")?,
    })
}
