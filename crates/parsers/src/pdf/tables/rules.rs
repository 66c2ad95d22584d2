//! The lines that a page draws across and down, and the edges of its shading, which part rows as well as lines do.

use hayro_interpret::kurbo::{Point, Rect};

use crate::pdf::canvas::Canvas;
use crate::pdf::shapes::{Bands, Kind, Shape};

/// Lines this many points apart meet, or are the same line.
pub(super) const NEAR: f64 = 2.5;
/// A line down may stop this short on both sides of a line across, as in books.
pub(super) const PADDING: f64 = 6.5;
/// In points. A shorter line is not as wide as a table.
const NARROWEST: f64 = 100.0;
/// Each is compared with the others, and a page with more is a map.
const MOST_RULES: usize = 600;

/// A line at `at` on one axis, which runs from `from` to `to` on the other.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

impl Rule {
    pub(super) fn reaches(&self, position: f64, gap: f64) -> bool {
        self.from - gap <= position && position <= self.to + gap
    }

    pub(super) fn as_across(&self) -> Rect {
        Rect::new(self.from, self.at, self.to, self.at)
    }

    pub(super) fn as_down(&self) -> Rect {
        Rect::new(self.at, self.from, self.at, self.to)
    }
}

/// What a finished table is compared with.
pub(super) struct Drawn {
    pub page: Rect,
    /// The lines across that show.
    pub rules: Bands<Rect>,
    /// All lines across, and the edges of shading.
    pub borders: Bands<Rect>,
    /// Where one shaded cell meets the next.
    pub seams: Bands<Rect>,
}

impl Drawn {
    /// `parting` has the lines across, and the edges of shading.
    pub(super) fn of(canvas: &Canvas, parting: &[Rule]) -> Self {
        let bands = |rules: &[Rule]| Bands::new(canvas.bounds, rules.iter().map(|it| (it.as_across(), it.as_across())));
        let is_fill = |it: &&Shape| it.kind == Kind::Block && it.rect.height() > 2.0 * NEAR;
        let mut fills: Vec<Rect> = canvas.shapes.iter().filter(is_fill).map(|shape| shape.rect).collect();
        fills.sort_by_key(|fill| [fill.y0, fill.y1, fill.x0].map(|edge| edge.round() as i64));
        let meet = |a: Rect, b: Rect| (a.y0 - b.y0).abs() + (a.y1 - b.y1).abs() < 1.0 && (b.x0 - a.x1).abs() < 1.0;
        let seams =
            fills.windows(2).filter(|pair| meet(pair[0], pair[1])).map(|pair| Rect { x1: pair[1].x0, ..pair[1] });
        Self {
            page: canvas.bounds,
            rules: bands(&seen_across(canvas)),
            borders: bands(parting),
            seams: Bands::new(canvas.bounds, seams.map(|it| (it, it))),
        }
    }
}

/// The lines across the page, each in its whole length, from the top down.
pub(super) fn across(canvas: &Canvas) -> Vec<Rule> {
    across_if(canvas, |_| true)
}

/// A line in the colour of the shading on both its sides closes off a cell, but says nothing of a heading's reach.
fn seen_across(canvas: &Canvas) -> Vec<Rule> {
    let is_fill = |shape: &&Shape| shape.kind == Kind::Block && shape.colour.is_some() && !shape.is_white();
    let fills = Bands::new(canvas.bounds, canvas.shapes.iter().filter(is_fill).map(|fill| (fill.rect, fill.colour)));
    across_if(canvas, |line| {
        let (x, Rect { y0, y1, .. }) = (line.rect.center().x, line.rect);
        [y0 - 1.0, y1 + 1.0].iter().any(|y| fills.at(Point::new(x, *y)).next_back() != Some(line.colour))
    })
}

fn across_if(canvas: &Canvas, is_wanted: impl Fn(&Shape) -> bool) -> Vec<Rule> {
    let rects = canvas.shapes.iter().filter(|shape| shape.is_across() && is_wanted(shape)).map(|shape| shape.rect);
    joined(rects.map(|rect| Rule { at: rect.center().y, from: rect.x0, to: rect.x1 }).collect(), NEAR)
}

/// The lines down the page, each in its whole length, from left to right.
pub(super) fn down(canvas: &Canvas) -> Vec<Rule> {
    let rects = canvas.shapes.iter().filter(|shape| shape.is_down()).map(|shape| shape.rect);
    joined(rects.map(|rect| Rule { at: rect.center().x, from: rect.y0, to: rect.y1 }).collect(), PADDING)
}

/// Where the colour behind the text changes, going down the page.
pub(super) fn edges_of_shading(canvas: &Canvas) -> Vec<Rule> {
    let is_fill = |shape: &&Shape| matches!(shape.kind, Kind::Block | Kind::Panel) && shape.rect.height() > 2.0 * NEAR;
    let fills = || canvas.shapes.iter().filter(is_fill).take(4 * MOST_RULES);
    let paper = Bands::new(canvas.bounds, fills().map(|fill| (fill.rect, fill)));
    let colour =
        |x: f64, y: f64| paper.at(Point::new(x, y)).next_back().filter(|it| !it.is_white()).map(|it| it.colour);
    let edges = |rect: Rect| {
        let shows = move |y: &f64| colour(rect.center().x, y - 1.0) != colour(rect.center().x, y + 1.0);
        [rect.y0, rect.y1].into_iter().filter(shows).map(move |at| Rule { at, from: rect.x0, to: rect.x1 })
    };
    joined(fills().flat_map(|fill| edges(fill.rect)).collect(), NEAR)
}

/// Each set of rules across that have one width, from the top down.
pub(super) fn of_one_width(mut rules: Vec<Rule>) -> Vec<Vec<Rule>> {
    rules.retain(|rule| rule.to - rule.from > NARROWEST);
    rules.truncate(MOST_RULES);
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut sets: Vec<Vec<Rule>> = Vec::new();
    for rule in rules {
        let is_alike = |set: &&mut Vec<Rule>| (set[0].from - rule.from).abs().max((set[0].to - rule.to).abs()) < NEAR;
        match sets.iter_mut().find(is_alike) {
            Some(set) if rule.at - set[set.len() - 1].at < NEAR => {}
            Some(set) => set.push(rule),
            None => sets.push(vec![rule]),
        }
    }
    sets.retain(|set| set.len() > 1);
    sets
}

/// Makes one rule of those that continue each other, and sorts them.
fn joined(mut rules: Vec<Rule>, gap: f64) -> Vec<Rule> {
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut joined: Vec<Rule> = Vec::new();
    for same in rules.chunk_by_mut(|a, b| b.at - a.at < 0.6) {
        let (at, start) = (same[same.len() / 2].at, joined.len());
        same.sort_by(|a, b| a.from.total_cmp(&b.from));
        for rule in same {
            match joined[start..].last_mut().filter(|last| rule.from <= last.to + gap) {
                Some(last) => last.to = last.to.max(rule.to),
                None => joined.push(Rule { at, ..*rule }),
            }
        }
    }
    joined.retain(|rule| rule.to - rule.from > 2.0 * NEAR);
    joined
}
