//! Whether the areas of a grid hold more than one text each, so that its lines do not show all its cells.

use super::boxes::Area;
use super::cell::WIDEST_SPACE;
use super::grid::Grid;
use super::rules::NEAR;
use crate::pdf::pieces::{Phrase, Piece, Pieces, Row};
use crate::pdf::spell::{is_ideograph, is_right_to_left};

/// Whether a column of the grid has columns of its own: texts far from those before them, which line up.
pub(super) fn has_inner_columns(pieces: &Pieces, areas: &[Area]) -> bool {
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for area in areas.iter().filter(|area| area.members.len() > 1) {
        for row in pieces.rows(&area.members) {
            let is_numbered = |left: &Phrase, right: &Phrase| {
                left.content.is_value() && right.content.letters > 3 && area.columns.0 == 0
            };
            let is_typed = |left: &Phrase, right: &Phrase| {
                right.rect.x0 - left.rect.x1 < WIDEST_SPACE * right.size && left.content.length == right.content.length
            };
            for (_, right) in
                set_apart(&row).filter(|(left, right)| !is_numbered(left, right) && !is_typed(left, right))
            {
                starts.extend((!right.content.goes_on()).then_some(right.rect.x0));
                ends.extend(right.content.is_value().then_some(right.rect.x1));
            }
        }
    }
    [starts, ends].iter_mut().any(|edges| {
        edges.sort_by(f64::total_cmp);
        edges.windows(3).any(|same| same[2] - same[0] < 1.0)
    })
}

/// Whether an area has figures that stand apart, headings on their side that do, or text of the next column.
pub(super) fn has_several_texts(grid: &Grid, pieces: &Pieces, area: &Area) -> bool {
    let (_, end) = grid.columns.reach(area.columns);
    let are_figures = |pair: &[Phrase]| {
        pair.iter().all(|it| it.content.is_quantity()) && pair[1].rect.x0 - pair[0].rect.x1 > 0.75 * pair[1].size
    };
    if area.members.len() > 1 && pieces.rows(&area.members).iter().any(|row| row.phrases.windows(2).any(are_figures)) {
        return true;
    }
    let pieces = || area.members.iter().map(|id| &pieces.all[*id]);
    let are_two =
        |(a, b): (&Piece, &Piece)| !a.is_upright && !b.is_upright && (a.rect.x0 - b.rect.x0).abs() > 1.35 * a.size;
    let runs_over = |it: &Piece| it.rect.x1 > end + 2.0 * it.size && area.columns.0 > 0 && end < grid.rect.x1 - NEAR;
    pieces().zip(pieces().skip(1)).any(are_two) || pieces().any(runs_over)
}

/// Whether an area has two texts side by side, whose lines would be read in turns. A title that
/// `is_whole_row` may have a unit or a date at its far end.
pub(super) fn is_woven(pieces: &Pieces, area: &Area, is_whole_row: bool) -> bool {
    let is_under = |(left, right): (&Phrase, &Phrase), below: &Row| {
        let is_second = |it: &Phrase| it.rect.x0 > left.rect.x1 && it.order.0 == right.order.1 + 1;
        let is_first = |it: &Phrase| it.rect.x1 < right.rect.x0 && it.order.0 == left.order.1 + 1;
        below.phrases.iter().any(is_first) || below.phrases[1..].iter().any(is_second)
    };
    let rows = if area.members.len() > 1 { pieces.rows(&area.members) } else { Vec::new() };
    let are_two = |(left, right): (&Phrase, &Phrase)| {
        left.content.letters.min(right.content.letters) > 3 && right.rect.x0 - left.rect.x1 > 4.0 * left.size
    };
    (!is_whole_row && rows.iter().any(|row| row.phrases.len() == 2 && set_apart(row).any(are_two)))
        || rows.windows(2).any(|pair| {
            let phrases = pair[0].phrases.iter().zip(&pair[0].phrases[1..]);
            phrases
                .filter(|(left, _)| !left.content.is_bullet() && !is_right_to_left(left.content.first))
                .any(|it| is_under(it, &pair[1]))
        })
}

/// The phrases of a line that are far from the one before them, and not only by the stretching of a sentence.
fn set_apart(row: &Row) -> impl Iterator<Item = (&Phrase, &Phrase)> {
    row.phrases.iter().zip(&row.phrases[1..]).filter(|(left, right)| {
        let is_prefix = left.content.is_currency() || (left.content.is_bullet() && !left.content.is_quantity());
        let is_stretched = (right.content.goes_on() && left.content.letters > 0 && row.phrases.len() > 2)
            || (is_ideograph(left.content.last) && right.content.length == 1);
        let room = if left.content.is_value() && right.content.is_value() { 0.4 } else { 2.5 };
        !(is_prefix || is_stretched || right.content.is_mark) && right.rect.x0 - left.rect.x1 > room * right.size
    })
}
