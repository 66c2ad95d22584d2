//! Finds what a page shows without words: pictures, charts, ticked boxes and black bars.

use std::cell::LazyCell;

use batas_documents::model::Inline;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;

use super::canvas::{Canvas, Label};
use super::catalog::Tags;
use super::glyphs::{Glyph, Ink};
use super::objects::one_line;
use super::shapes::{Bands, Kind, Sets, Shape, THIN};
use super::tables;

// Sizes, in points.
/// Anything smaller is a dot or a part of a border.
const SMALLEST: f64 = 4.0;
/// Anything no taller stands in a line of text.
pub(super) const LINE_HIGH: f64 = 26.0;
/// Shapes within about this distance are one drawing.
const REACH: f64 = 10.0;
/// The most squares a side in the net that gathers shapes.
const NET: f64 = 200.0;
/// A page with more letters than this has its picture as a background.
const MOST_IN_A_STAMP: usize = 500;
/// Comparing them takes time by their square.
const MOST_BARS: usize = 200;
const PICTURE: &str = "Picture";
const DRAWING: &str = "Chart or drawing";
const NO_TEXT: &str = "This page is an image with no text.";

pub(super) fn find(page: &Page, canvas: &Canvas) -> Vec<(Rect, Inline)> {
    if canvas.shapes.is_empty() {
        return Vec::new();
    }
    let letters = LazyCell::new(|| {
        let inked = canvas.glyphs.iter().filter(|glyph| !glyph.letter.is_whitespace());
        Bands::new(canvas.bounds, inked.map(|glyph| (Rect::from_center_size(glyph.centre(), (0.0, 0.0)), glyph)))
    });
    let is_bare = |rect: Rect| letters.touching(rect).next().is_none();
    let tags = LazyCell::new(|| Tags::of(page));
    let mut described: Vec<(Rect, String)> = Vec::new();
    for (rect, label) in canvas.sections.iter().filter(|(rect, _)| rect.size().min_side() >= SMALLEST) {
        let text = match label {
            Label::Text(text) => Some(one_line(text)),
            Label::Number(number) => tags.alternative_text(*number),
        };
        match (described.last_mut(), text.filter(|text| text.contains(char::is_alphanumeric))) {
            (Some(last), Some(text)) if last.1 == text && last.0.inflate(REACH, REACH).overlaps(*rect) => {
                last.0 = last.0.union(*rect)
            }
            (_, text) => described.extend(text.map(|text| (*rect, text))),
        }
    }
    let told =
        Bands::new(canvas.bounds, described.iter().map(|(rect, _)| (rect.inflate(1.0, 1.0), rect.inflate(1.0, 1.0))));
    let is_untold = |shape: &&Shape| !told.at(shape.rect.center()).any(|rect| rect.contains_rect(shape.rect));
    let shapes: Vec<&Shape> = canvas.shapes.iter().filter(is_untold).collect();
    let mut marks: Vec<_> = described.iter().map(|(rect, text)| (*rect, Inline::mark(PICTURE, text))).collect();

    let mut pictures: Vec<&Shape> = shapes.iter().copied().filter(|shape| shape.kind == Kind::Picture).collect();
    // A picture in a cell is that cell's text, however tall it is and however near to the one in the next row.
    let cell_around = LazyCell::new(|| tables::cell_finder(canvas));
    let cell_of = |rect: Rect| (rect.size().min_side() >= SMALLEST && is_bare(rect)).then(|| cell_around(rect))?;
    let as_line =
        |rect: Rect| Rect::from_center_size(rect.center(), (rect.width(), rect.height().min(LINE_HIGH - 1.0)));
    marks.iter_mut().filter(|(rect, _)| cell_of(*rect).is_some()).for_each(|(rect, _)| *rect = as_line(*rect));
    let mut in_cells: Vec<&Shape> = pictures.extract_if(.., |it| cell_of(it.rect).is_some()).collect();
    in_cells.dedup_by_key(|it| cell_around(it.rect));
    marks.extend(in_cells.iter().map(|it| (as_line(it.rect), Inline::mark(PICTURE, ""))));
    for (rect, parts) in
        gather(&pictures, canvas.bounds, 1.0).into_iter().filter(|(rect, _)| rect.size().min_side() >= SMALLEST)
    {
        let is_scan = rect.area() > 0.7 * canvas.bounds.area();
        // Some programs put the text that they have recognised behind the scan.
        let is_in_front = is_scan
            && !canvas.glyphs.is_empty()
            && parts.iter().any(|it| it.after >= canvas.glyphs.len() && 2.0 * it.rect.area() > rect.area());
        let mark = match is_in_front || letters.touching(rect).any(|glyph| glyph.ink == Ink::None) {
            true => "Scanned image. Its text was recognised by a program, and may be wrong.",
            false if is_scan && canvas.glyphs.is_empty() => NO_TEXT,
            false if is_scan && canvas.glyphs.len() < MOST_IN_A_STAMP => {
                "A picture fills this page, as in a scan. Any text in it is not shown."
            }
            false => PICTURE,
        };
        marks.push((rect, Inline::mark(mark, "")));
    }

    if canvas.glyphs.is_empty() && marks.is_empty() && !pictures.is_empty() {
        marks.push((canvas.bounds, Inline::mark(NO_TEXT, "")));
    }

    let beside = |rect: Rect, reach: f64| letters.touching(rect.inflate(reach, 0.0)).next();
    let is_ink = |shape: &Shape| match shape.kind {
        Kind::Figure { .. } => !shape.is_white(),
        // The bars of a chart, unlike a highlight, have no words on them.
        Kind::Block | Kind::Panel => {
            !shape.is_white() && !letters.touching(shape.rect).any(|glyph| glyph.letter.is_alphabetic())
        }
        _ => false,
    };
    let is_part = |shape: &&Shape| {
        shape.kind != Kind::Picture && (is_ink(shape) || matches!(shape.kind, Kind::Frame | Kind::Rule))
    };
    let parts: Vec<&Shape> = shapes.iter().copied().filter(is_part).collect();
    let mut drawings = Vec::new();
    for (_, members) in gather(&parts, canvas.bounds, REACH) {
        let ink: Vec<&Shape> = members.iter().copied().filter(|shape| is_ink(shape)).collect();
        if is_drawing(&ink) || is_diagram(&members) {
            drawings.extend(members.iter().map(|shape| shape.rect).reduce(|a, b| a.union(b)));
        }
    }
    let drawn = Bands::new(canvas.bounds, drawings.iter().map(|rect| (*rect, ())));
    marks.extend(drawings.iter().map(|rect| (*rect, Inline::mark(DRAWING, ""))));

    // What is left over is small, and means something if it stands in a line of text.
    let is_small = |shape: &&Shape| shape.rect.height() <= LINE_HIGH && drawn.at(shape.rect.center()).next().is_none();
    let signs: Vec<&Shape> = parts.into_iter().filter(is_small).filter(|shape| shape.kind != Kind::Rule).collect();
    for (rect, members) in gather(&signs, canvas.bounds, 0.0).into_iter().flat_map(|(_, members)| by_line(members)) {
        if is_bare(rect)
            && let Some(neighbour) =
                beside(rect, 3.0 * LINE_HIGH).or_else(|| beside(rect.inflate(0.0, SMALLEST), canvas.bounds.width()))
        {
            let is_near = beside(rect, LINE_HIGH).is_some();
            marks.extend(sign(rect, &members, neighbour, is_near).map(|sign| (rect, sign)));
        }
    }
    marks
}

/// Parts shapes that are close together, but one under another, as the boxes in the rows of a checklist are.
fn by_line(mut shapes: Vec<&Shape>) -> Vec<(Rect, Vec<&Shape>)> {
    shapes.sort_by(|a, b| a.rect.y0.total_cmp(&b.rect.y0));
    let mut lines: Vec<(Rect, Vec<&Shape>)> = Vec::new();
    for shape in shapes {
        match lines.last_mut().filter(|(rect, _)| shape.rect.y0 < rect.y1 + 1.0) {
            Some((rect, members)) => {
                *rect = rect.union(shape.rect);
                members.push(shape);
            }
            None => lines.push((shape.rect, vec![shape])),
        }
    }
    lines
}

/// Whether a mark stands for lines and shapes, and not for a picture.
pub(super) fn is_drawn(mark: &Inline) -> bool {
    *mark == Inline::mark(DRAWING, "")
}

pub(super) fn is_picture(mark: &Inline) -> bool {
    matches!(mark, Inline::Mark { kind, .. } if kind == PICTURE)
}

fn is_drawing(ink: &[&Shape]) -> bool {
    let is_large = |shape: &&&Shape| shape.rect.size().max_side() > LINE_HIGH;
    let figures = || ink.iter().filter(|shape| matches!(shape.kind, Kind::Figure { .. }));
    let strokes = |shape: &&Shape| if let Kind::Figure { strokes, .. } = shape.kind { strokes } else { 0 };
    let blocks: Vec<&Shape> = ink.iter().copied().filter(|shape| strokes(shape) == 0).take(MOST_BARS).collect();
    let is_cell = |it: &Shape| blocks.iter().any(|other| other.colour == it.colour && are_in_row(it.rect, other.rect));
    let bars = blocks.iter().filter(|block| !is_cell(block)).map(|block| block.rect);
    let mut sizes: Vec<_> = figures().map(|shape| (shape.rect.width() as i64, shape.rect.height() as i64)).collect();
    let count = sizes.len();
    sizes.sort_unstable();
    sizes.dedup();
    // A column of ticks or bullets repeats one or two shapes.
    figures().filter(is_large).map(strokes).sum::<usize>() >= 2
        || (count >= 3 && sizes.len() >= 3)
        || count > 200
        || has_bars(bars)
}

/// Whether text in `area` is set among the bars of a chart, which may have words on them.
pub(super) fn has_bars_in(canvas: &Canvas, area: Rect) -> bool {
    let is_bar = |shape: &&Shape| {
        matches!(shape.kind, Kind::Block | Kind::Panel | Kind::Picture)
            && !shape.is_white()
            && shape.rect.overlaps(area)
    };
    let blocks: Vec<Rect> = canvas.shapes.iter().filter(is_bar).map(|shape| shape.rect).take(MOST_BARS).collect();
    has_bars(blocks.iter().copied().filter(|block| !blocks.iter().any(|other| are_in_row(*block, *other))))
}

/// Shaded cells lie side by side, and bars have room between them.
fn are_in_row(a: Rect, b: Rect) -> bool {
    let is_next = (b.x0 - a.x1).abs() < 1.0 || (a.x0 - b.x1).abs() < 1.0;
    is_next && (a.y0 - b.y0).abs() + (a.y1 - b.y1).abs() < 1.0
}

/// Bars start on one line and differ in length, as shaded cells do not.
fn has_bars(blocks: impl Iterator<Item = Rect>) -> bool {
    let bars: Vec<Rect> = blocks.take(MOST_BARS).collect();
    let are_bars = |key: fn(&Rect) -> [f64; 3]| {
        bars.iter().map(key).any(|[base, thickness, _]| {
            let alike =
                bars.iter().map(key).filter(|bar| (bar[0] - base).abs() < 1.0 && (bar[1] - thickness).abs() < 1.0);
            let mut lengths: Vec<i64> = alike.map(|bar| (bar[2] / 2.0) as i64).collect();
            let count = lengths.len();
            lengths.sort_unstable();
            lengths.dedup();
            lengths.len() >= 3 && 2 * lengths.len() > count
        })
    };
    are_bars(|bar| [bar.y1, bar.width(), bar.height()]) || are_bars(|bar| [bar.x0, bar.height(), bar.width()])
}

/// Boxes, with the heads of arrows between them.
fn is_diagram(shapes: &[&Shape]) -> bool {
    let is_box = |shape: &&&Shape| shape.kind == Kind::Frame && shape.rect.width() > LINE_HIGH;
    let boxes: Vec<Rect> = shapes.iter().filter(is_box).map(|shape| shape.rect).take(200).collect();
    let is_arrow = |shape: &&&Shape| {
        let around = boxes.iter().filter(|rect| rect.contains(shape.rect.center())).count();
        let is_at_box = boxes
            .iter()
            .any(|rect| rect.inflate(THIN, THIN).overlaps(shape.rect) && !rect.contains(shape.rect.center()));
        matches!(shape.kind, Kind::Figure { .. }) && around <= 1 && is_at_box
    };
    boxes.len() >= 2 && shapes.iter().any(|shape| is_arrow(&shape))
}

fn sign(rect: Rect, members: &[&Shape], neighbour: &Glyph, is_near: bool) -> Option<Inline> {
    let (width, height) = (rect.width() / neighbour.size, rect.height() / neighbour.size);
    let is_square = (0.55..1.9).contains(&height) && (width - height).abs() < 0.35;
    let is_figure = |shape: &&Shape| matches!(shape.kind, Kind::Figure { .. });
    let is_inner =
        |shape: &&Shape| shape.kind == Kind::Block && shape.is_dark() && shape.rect.width() < 0.85 * rect.width();
    if is_square && members.iter().any(|shape| shape.kind == Kind::Frame) {
        let is_ticked = members.iter().any(|shape| is_figure(shape) || is_inner(shape));
        let is_coloured = members.iter().any(|shape| shape.kind == Kind::Block);
        return (is_ticked || (is_near && !is_coloured)).then_some(Inline::Tick(is_ticked));
    }
    if members.iter().all(|shape| shape.kind == Kind::Block && shape.is_dark()) && height > 0.6 && width > 1.2 {
        return Some(Inline::mark("Black box", ""));
    }
    let is_dot =
        matches!(members, [Shape { kind: Kind::Figure { is_filled: true, .. }, .. }]) && width.max(height) < 0.5;
    match () {
        () if is_dot => (is_near && width.min(height) > 0.2).then(|| Inline::Text("•".to_owned(), None)),
        () => (members.iter().any(is_figure) && width.min(height) > 0.4).then(|| Inline::mark("Symbol", "")),
    }
}

/// Groups the shapes that come within about `reach` of each other, by the squares of a net that
/// they share. Each group comes with the box around it.
fn gather<'a>(shapes: &[&'a Shape], page: Rect, reach: f64) -> Vec<(Rect, Vec<&'a Shape>)> {
    if shapes.is_empty() {
        return Vec::new();
    }
    let side = reach.max(page.size().max_side() / NET);
    let (columns, rows) = ((page.width() / side) as usize + 1, (page.height() / side) as usize + 1);
    // The last shape in each square, counted from 1. Clearing the net takes longer than using it, so it is kept small.
    let mut owners = vec![0_u32; columns * rows];
    let mut sets = Sets::new(shapes.len());
    for (index, shape) in shapes.iter().enumerate() {
        let rect = shape.rect.inflate(reach / 2.0, reach / 2.0) - page.origin().to_vec2();
        let squares = |from: f64, to: f64, count: usize| (from / side) as usize..=((to / side) as usize).min(count - 1);
        let mut joined = 0;
        for row in squares(rect.y0, rect.y1, rows) {
            for column in squares(rect.x0, rect.x1, columns) {
                let owner = std::mem::replace(&mut owners[row * columns + column], index as u32 + 1);
                if owner != 0 && owner != joined {
                    sets.join(owner as usize - 1, index);
                    joined = owner;
                }
            }
        }
    }
    let group = |members: Vec<usize>| {
        let members: Vec<&Shape> = members.into_iter().map(|index| shapes[index]).collect();
        (members.iter().fold(members[0].rect, |rect, shape| rect.union(shape.rect)), members)
    };
    sets.into_lists().into_iter().map(group).collect()
}
