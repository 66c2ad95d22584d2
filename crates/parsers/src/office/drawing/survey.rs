//! All that a .pptx slide draws, as the shapes of a scene.

use std::collections::HashSet;

use roxmltree::Node;

use super::canvas::{Canvas, rectangle};
use super::ground::{draws, own_fill};
use super::rectangle::Rectangle;
use super::tone::{Tone, is_adorned};
use super::{has_head, has_words, is_footer, is_hidden, placeholder, properties};
use crate::office::scene::colour_code::{self, Cell};
use crate::office::scene::contrast::{Colour, Paint};
use crate::office::scene::shape::{Kind, Outline, Role, Shape};
use crate::office::scene::writing::{Line, USUAL_SIZE, Writing};
use crate::office::xml::{attribute, characters, children, content, descendants, find, is_true, name, number};

/// Half an inch, for each level of a text whose margins are not stated.
const USUAL_INDENT: f64 = 457_200.0;

/// From the bottom up.
pub(super) fn shapes<'a>(slide: Node<'a, 'a>, canvas: &Canvas) -> Vec<Shape<'a>> {
    let mut found = Vec::new();
    gather(slide, canvas, &mut found);
    let moving: HashSet<_> = descendants(slide, "spTgt").filter_map(|target| attribute(target, "spid")).collect();
    for shape in &mut found {
        let mut ids = shape.node.ancestors().filter_map(|it| attribute(properties(it)?, "id"));
        shape.moves = ids.any(|id| moving.contains(id));
    }
    found
}

fn gather<'a>(parent: Node<'a, 'a>, canvas: &Canvas, to: &mut Vec<Shape<'a>>) {
    for node in content(parent).filter(|node| !is_hidden(*node, Some(canvas))) {
        match name(node) {
            "sp" | "cxnSp" => to.extend(shape(node, Kind::Figure, canvas)),
            "pic" => to.extend(shape(node, Kind::Picture, canvas)),
            "graphicFrame" => to.extend(shape(node, Kind::Object, canvas)),
            "grpSp" => {
                let first = to.len();
                gather(node, canvas, to);
                for shape in &mut to[first..] {
                    shape.frame = out_of(node, shape.frame).unwrap_or(shape.frame);
                    shape.is_turned |= turn(node) != 0;
                }
            }
            "cSld" | "spTree" | "AlternateContent" | "Choice" => gather(node, canvas, to),
            _ => {}
        }
    }
}

fn shape<'a>(node: Node<'a, 'a>, kind: Kind, canvas: &Canvas) -> Option<Shape<'a>> {
    let is_dot =
        |end| matches!(find(node, &["spPr", "ln", end]).and_then(|it| attribute(it, "type")), Some("oval" | "diamond"));
    Some(Shape {
        node,
        kind,
        role: match placeholder(node) {
            None => Role::Free,
            Some("title" | "ctrTitle") => Role::Title,
            Some(_) if is_footer(node) => Role::Footer,
            Some(_) => Role::Placeholder,
        },
        outline: outline(node),
        frame: canvas.place(node)?,
        // An outline that stands on its head takes the same room.
        is_turned: turn(node) != 0 && (turn(node) != 180 || has_words(node)),
        moves: false,
        draws: draws(node),
        paint: paint(node, canvas),
        is_glued: ["stCxn", "endCxn"].iter().any(|end| descendants(node, end).next().is_some()),
        has_head: ["headEnd", "tailEnd"].into_iter().any(|end| has_head(node, end) && !is_dot(end)),
        has_words: has_words(node),
        is_colour_coded: kind == Kind::Object && colour_code::is_in(descendants(node, "tr").map(cells)),
        writing: writing(node, canvas),
    })
}

fn cells(row: Node) -> Vec<Cell> {
    let colour = |look: Option<Node>| -> String {
        let fill = look.and_then(|look| find(look, &["solidFill"]));
        fill.iter().flat_map(Node::descendants).filter_map(|it| attribute(it, "val")).collect()
    };
    let cell = |cell| Cell {
        words: descendants(cell, "t").map(characters).collect(),
        fill: colour(find(cell, &["tcPr"])),
        ink: colour(descendants(cell, "rPr").next()),
    };
    let is_covered = |cell: &Node| is_true(attribute(*cell, "hMerge")) || is_true(attribute(*cell, "vMerge"));
    children(row, "tc").filter(|cell| !is_covered(cell)).map(cell).collect()
}

fn outline(shape: Node) -> Outline {
    match find(shape, &["spPr", "prstGeom"]).and_then(|outline| attribute(outline, "prst")) {
        _ if name(shape) == "cxnSp" => Outline::Line,
        None => Outline::Unstated,
        Some("rect") => Outline::Box,
        Some(it) if it.starts_with("round") || it.starts_with("snip") => Outline::RoundBox,
        Some("ellipse") => Outline::Ellipse,
        Some(it) if it == "line" || (it.contains("Connector") && !it.starts_with("flow")) => Outline::Line,
        Some(it) if it.contains("Callout") => Outline::Callout,
        Some(it) if ["Arrow", "Brace", "Bracket"].iter().any(|kind| it.contains(kind)) => Outline::Pointer,
        Some(_) => Outline::Other,
    }
}

fn paint(shape: Node, canvas: &Canvas) -> Paint {
    let has_shadow = find(shape, &["spPr", "effectLst"]).is_some_and(|it| it.first_element_child().is_some());
    match own_fill(shape) {
        _ if name(shape) != "sp" || outline(shape) == Outline::Line => Paint::Unknown,
        Some(fill) if name(fill) == "solidFill" => Paint::of(canvas.ground.colour(&Tone::of(fill), shape)),
        // Without a fill, it is the letters that cast the shadow.
        _ if has_shadow => Paint::Unknown,
        Some(fill) if name(fill) == "noFill" => Paint::Clear,
        None if find(shape, &["style"]).is_none() && !canvas.inherits_paint(shape) => Paint::Clear,
        _ => Paint::Unknown,
    }
}

pub(super) fn writing(shape: Node, canvas: &Canvas) -> Writing {
    let Some(body) = find(shape, &["txBody"]).filter(|body| has_words(*body)) else { return Writing::default() };
    let (levels, settings) = (canvas.drawn_levels(shape), find(body, &["bodyPr"]));
    let setting = |wanted| attribute(settings?, wanted);
    let (mut lines, mut pieces) = (Vec::new(), Vec::new());
    for paragraph in children(body, "p") {
        let (depth, level) = levels.of_paragraph(paragraph);
        let size = paragraph.descendants().find_map(|look| number(look, "sz")).or(level.size).unwrap_or(USUAL_SIZE);
        let margin = level.margin.unwrap_or(depth as f64 * USUAL_INDENT);
        let (indent, side) = (margin + level.indent.unwrap_or(0.0), level.side.unwrap_or(0.0));
        let pieces_of_lines: Vec<_> = paragraph.descendants().filter(|it| matches!(name(*it), "t" | "br")).collect();
        lines.extend(pieces_of_lines.split(|it| name(*it) == "br").map(|texts| {
            let run = texts.iter().find(|text| has_words(**text)).and_then(Node::parent);
            let own_size = |run| find(run, &["rPr"]).and_then(|look| number(look, "sz")).or(level.size);
            let size = run.map_or(size, |run| own_size(run).unwrap_or(USUAL_SIZE));
            Line {
                paragraph: paragraph.id(),
                words: texts.iter().copied().map(characters).collect(),
                size,
                indent,
                margin,
                side,
            }
        }));
        let colour = |run: Node| -> Option<Colour> {
            let (look, inherited) = (find(run, &["rPr"]), levels.at(depth));
            // A shape's style comes between its runs and its layout.
            let tone = look.and_then(Tone::of_text);
            let tone = tone.as_ref().or(inherited.tone.as_deref().filter(|_| find(shape, &["style"]).is_none()))?;
            canvas.ground.colour(tone, shape).filter(|_| !inherited.is_adorned && !look.is_some_and(is_adorned))
        };
        let runs = descendants(paragraph, "t").filter(|text| has_words(*text)).filter_map(|text| text.parent());
        pieces.extend(runs.map(|run| (run.id(), colour(run))));
    }
    let look = descendants(body, "r").find(|run| has_words(*run)).and_then(|run| find(run, &["rPr"]));
    let size = look.and_then(|look| number(look, "sz")).or(levels.at(0).size).unwrap_or(USUAL_SIZE);
    Writing {
        lines,
        font: (size, look.is_some_and(|look| is_true(attribute(look, "b")))),
        pieces,
        anchor: canvas.anchor(shape),
        wraps: setting("wrap") != Some("none"),
        fits: settings.into_iter().flat_map(content).any(|it| matches!(name(it), "spAutoFit" | "normAutofit")),
        is_upright: setting("vert").is_some_and(|it| it != "horz"),
    }
}

/// In whole degrees.
fn turn(shape: Node) -> i64 {
    let frame = ["spPr", "grpSpPr"].into_iter().find_map(|owner| find(shape, &[owner, "xfrm"]));
    frame
        .and_then(|frame| attribute(frame, "rot")?.parse::<i64>().ok())
        .map_or(0, |turn| (turn / 60_000).rem_euclid(360))
}

/// A group has a scale of its own, and may be mirrored and turned. The nearest quarter turn is taken.
fn out_of(group: Node, inner: Rectangle) -> Option<Rectangle> {
    let (frame, outer) = (find(group, &["grpSpPr", "xfrm"])?, rectangle(group)?);
    let length = |element, wanted| attribute(find(frame, &[element])?, wanted)?.parse::<f64>().ok();
    let (width, height) = (length("chExt", "cx")?.max(1.0), length("chExt", "cy")?.max(1.0));
    let sign = |flip| if is_true(attribute(frame, flip)) { -1.0 } else { 1.0 };
    // As shares of the group, from its middle.
    let mut across = sign("flipH") * ((inner.left + inner.width / 2.0 - length("chOff", "x")?) / width - 0.5);
    let mut down = sign("flipV") * ((inner.top + inner.height / 2.0 - length("chOff", "y")?) / height - 0.5);
    let (mut wide, mut high) = (inner.width / width, inner.height / height);
    for _ in 0..(turn(group) + 45) / 90 {
        (across, down, wide, high) = (-down, across, high, wide);
    }
    let moved = Rectangle { left: outer.left + across * outer.width, top: outer.top + down * outer.height, ..outer };
    Some(moved.resized(wide * outer.width, high * outer.height))
}
