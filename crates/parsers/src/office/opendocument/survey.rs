//! All that an .odp slide draws, as the shapes of a scene.

use std::collections::HashSet;

use roxmltree::Node;

use super::styles::Styles;
use super::{objects, place, writing};
use crate::office::package::{Package, resolve};
use crate::office::scene::colour_code::{self, Cell};
use crate::office::scene::contrast::{Backdrop, Colour, Paint};
use crate::office::scene::cover::is_opaque_picture;
use crate::office::scene::shape::{Kind, Outline, Role, Shape};
use crate::office::scene::{Scene, Size};
use crate::office::xml::{attribute, children, content, descendants, find, is_true, name};

/// With the shapes that are switched off or lie beside the slide hidden.
pub(super) fn scene<'a>(slide: Node<'a, 'a>, master: Option<Node>, styles: &Styles, package: &Package) -> Scene<'a> {
    let size = master.and_then(size);
    let (mut shapes, mut hidden) = (Vec::new(), Vec::new());
    for outermost in content(slide) {
        let first = shapes.len();
        gather(outermost, styles, &mut shapes, &mut hidden);
        let own = &shapes[first..];
        if !own.is_empty() && own.iter().all(|it| !it.is_turned && it.writing.is_beside(it.frame, size)) {
            shapes.truncate(first);
            hidden.push(outermost);
        }
    }
    let moving: HashSet<_> =
        slide.descendants().filter_map(|it| attribute(it, "targetElement").or(attribute(it, "shape-id"))).collect();
    for shape in shapes.iter_mut().filter(|_| !moving.is_empty()) {
        // Its paragraphs may come one by one.
        let mut ids = shape.node.ancestors().chain(shape.node.descendants()).filter_map(|it| attribute(it, "id"));
        shape.moves = ids.any(|id| moving.contains(id));
    }
    let backdrop = backdrop(slide, master, styles);
    Scene::new(shapes, size, &backdrop, |shape| is_opaque(shape, styles, package)).without(&hidden)
}

pub(super) fn size(master: Node) -> Size {
    let wanted = attribute(master, "page-layout-name")?;
    let mut layouts = content(master.document().root_element()).flat_map(content);
    let layout = layouts.find(|it| name(*it) == "page-layout" && attribute(*it, "name") == Some(wanted))?;
    let side = |side| place::length(attribute(find(layout, &["page-layout-properties"])?, side)?);
    side("page-width").zip(side("page-height"))
}

fn backdrop(slide: Node, master: Option<Node>, styles: &Styles) -> Backdrop {
    let Some(master) = master else { return Backdrop::default() };
    let page = [slide, master].into_iter().find(|page| styles.drawn(*page, "fill").is_some_and(|it| it != "none"));
    let (mut shapes, white) = (Vec::new(), Paint::of(Colour::of_digits("FFFFFF")));
    content(master).for_each(|node| gather(node, styles, &mut shapes, &mut Vec::new()));
    Backdrop {
        paint: page.map_or(white, |page| paint(page, styles)),
        drawn: shapes
            .iter()
            .filter(|it| !matches!(it.paint, Paint::Clear))
            .map(|it| (Some(it.extent()), it.paint))
            .collect(),
    }
}

fn gather<'a>(node: Node<'a, 'a>, styles: &Styles, to: &mut Vec<Shape<'a>>, hidden: &mut Vec<Node<'a, 'a>>) {
    if matches!(attribute(node, "display"), Some("none" | "printer")) {
        hidden.push(node);
    } else if matches!(name(node), "g" | "a") {
        content(node).for_each(|inner| gather(inner, styles, to, hidden));
    } else if objects::is_shape(node) && !is_true(attribute(node, "placeholder")) {
        to.extend(shape(node, styles));
    }
}

pub(super) fn is_footer(shape: Node) -> bool {
    matches!(attribute(shape, "class"), Some("footer" | "header" | "date-time" | "page-number"))
}

fn shape<'a>(node: Node<'a, 'a>, styles: &Styles) -> Option<Shape<'a>> {
    let kind = match (name(node), content(node).next().map(name)) {
        ("frame", Some("image")) => Kind::Picture,
        ("frame", Some("text-box")) => Kind::Figure,
        ("frame" | "control", _) => Kind::Object,
        _ => Kind::Figure,
    };
    let outline = outline(node);
    let paint = if kind == Kind::Figure && outline != Outline::Line { paint(node, styles) } else { Paint::Unknown };
    let has_border = styles.drawn(node, "stroke").map_or(name(node) != "frame", |stroke| stroke != "none");
    let is_head = |end| {
        let is_dot = |head: &str| ["circle", "oval", "diamond", "square"].iter().any(|it| head.contains(it));
        styles.drawn(node, end).is_some_and(|head| !head.is_empty() && !is_dot(&head.to_lowercase()))
    };
    // The style of a closed shape may name heads too, which are not drawn.
    let is_open = outline == Outline::Line
        || (outline == Outline::Other && matches!(paint, Paint::Clear))
        || name(node) == "path";
    Some(Shape {
        node,
        kind,
        role: match attribute(node, "class") {
            None => Role::Free,
            Some("title") => Role::Title,
            Some(_) if is_footer(node) => Role::Footer,
            Some(_) => Role::Placeholder,
        },
        outline,
        frame: place::rectangle(node)?,
        is_turned: place::is_turned(node),
        moves: false,
        draws: has_border || !matches!(paint, Paint::Clear),
        paint,
        is_glued: ["start-shape", "end-shape"].iter().any(|end| attribute(node, end).is_some()),
        has_head: is_open && ["marker-start", "marker-end"].into_iter().any(is_head),
        has_words: !objects::words(node).is_empty(),
        is_colour_coded: kind == Kind::Object
            && colour_code::is_in(descendants(node, "table-row").map(|row| cells(row, styles))),
        writing: if kind == Kind::Object { Default::default() } else { writing::of(node, styles) },
    })
}

fn cells(row: Node, styles: &Styles) -> Vec<Cell> {
    let cell = |cell: Node| {
        let fill = styles.drawn(cell, "fill-color").filter(|_| styles.drawn(cell, "fill") != Some("none"));
        let ink = cell.descendants().filter_map(|it| styles.drawn(it, "color")).next_back();
        let [fill, ink] = [fill, ink].map(|colour| colour.unwrap_or_default().to_owned());
        Cell { words: objects::words(cell), fill, ink }
    };
    children(row, "table-cell").map(cell).collect()
}

/// LibreOffice has its own names for outlines, and keeps those of a file that came from PowerPoint.
fn outline(shape: Node) -> Outline {
    let given = find(shape, &["enhanced-geometry"]).and_then(|it| attribute(it, "type"));
    let given = given.unwrap_or(name(shape)).to_ascii_lowercase();
    match given.trim_start_matches("ooxml-") {
        "frame" | "rect" | "rectangle" | "mso-spt202" => Outline::Box,
        it if !it.contains("callout") && (it.starts_with("round") || it.starts_with("snip")) => Outline::RoundBox,
        "ellipse" | "circle" => Outline::Ellipse,
        "line" | "polyline" | "measure" | "mso-spt20" | "mso-spt32" | "mso-spt34" | "mso-spt38" => Outline::Line,
        it if it.contains("connector") && !it.starts_with("flow") => Outline::Line,
        it if it == "caption" || it.contains("callout") => Outline::Callout,
        it if ["arrow", "brace", "bracket"].iter().any(|kind| it.contains(kind)) => Outline::Pointer,
        _ => Outline::Other,
    }
}

/// Of a shape or a page.
fn paint(node: Node, styles: &Styles) -> Paint {
    let colour = || Colour::of_digits(styles.drawn(node, "fill-color")?.strip_prefix('#')?);
    match styles.drawn(node, "fill") {
        Some("solid") if !lets_through(node, styles) => Paint::of(colour()),
        // Without a fill, it is the letters that cast the shadow.
        _ if styles.drawn(node, "shadow") == Some("visible") => Paint::Unknown,
        Some("none") => Paint::Clear,
        None if name(node) == "frame" => Paint::Clear,
        _ => Paint::Unknown,
    }
}

fn lets_through(node: Node, styles: &Styles) -> bool {
    ["opacity", "image-opacity"].iter().any(|it| styles.drawn(node, it).is_some_and(|share| share != "100%"))
        || styles.drawn(node, "opacity-name").is_some_and(|gradient| !gradient.is_empty())
}

fn is_opaque(shape: &Shape, styles: &Styles, package: &Package) -> bool {
    let picture = || {
        // One that is cropped outwards has an empty margin.
        let is_whole = !styles.drawn(shape.node, "clip").is_some_and(|sides| sides.contains('-'));
        let part = resolve("", attribute(descendants(shape.node, "image").next().filter(|_| is_whole)?, "href")?);
        is_opaque_picture(&package.bytes(&part).ok()??)
    };
    let is_filled = match shape.kind {
        Kind::Figure => matches!(styles.drawn(shape.node, "fill"), Some("solid" | "gradient")),
        Kind::Picture => picture().unwrap_or(false),
        Kind::Object => false,
    };
    is_filled && shape.solid_part().is_some() && !lets_through(shape.node, styles)
}
