//! A table in a cell of another is given right after the row that holds it.

use hayro_interpret::kurbo::Rect;

use super::rules::NEAR;
use super::{Cell, Table};
use crate::pdf::pieces::Pieces;

/// From a table to the text of the row above its cell, in points.
const FARTHEST: f64 = 40.0;

/// Parts each table after every row that has a table in it.
pub(super) fn part(pieces: &Pieces, tables: &mut Vec<Table>) {
    join_printed(pieces, tables);
    let rects: Vec<Rect> = tables.iter().map(|table| table.rect).collect();
    let top = |row: &[Cell]| {
        let prints = row.iter().flat_map(|cell| &cell.prints);
        prints.map(|print| print.baseline - 0.5 * print.size).reduce(f64::min)
    };
    // One that stands beside several rows is in no row, and would pass for more of them.
    let is_beside_rows = |inner: Rect| {
        let outer = tables.iter().filter(|it| it.rect != inner && it.rect.contains_rect(inner));
        outer.flat_map(|it| &it.rows).filter_map(|row| top(row)).filter(|y| (inner.y0..inner.y1).contains(y)).count()
            > 1
    };
    let beside: Vec<bool> = rects.iter().map(|rect| is_beside_rows(*rect)).collect();
    tables.iter_mut().zip(&beside).for_each(|(table, is_beside)| table.is_doubtful |= is_beside);
    let rects: Vec<Rect> = rects.into_iter().zip(beside).filter(|it| !it.1).map(|it| it.0).collect();
    let mut rests = Vec::new();
    for table in tables.iter_mut().filter(|table| table.is_ruled() && !table.is_doubtful) {
        let outer = table.rect;
        let mut ends: Vec<f64> =
            rects.iter().filter(|it| **it != outer && outer.contains_rect(**it)).map(|it| it.y1).collect();
        ends.sort_by(|a, b| b.total_cmp(a));
        for end in ends {
            let next =
                table.rows.iter().enumerate().find_map(|(index, row)| Some((index, top(row).filter(|y| *y > end)?)));
            let Some((index, y)) = next.filter(|(index, _)| *index > 0) else { continue };
            let below = table.pieces.extract_if(.., |id| pieces.all[*id].baseline > y).collect();
            let rect = Rect { y0: y, ..table.rect };
            rests.push(Table { pieces: below, rect, rows: table.rows.split_off(index), ..*table });
            table.rect.y1 = y;
        }
    }
    tables.extend(rests);
}

/// A table that is given as printed has no rows to put another after, so that one keeps its place among its lines. So does
/// one that lies partly over another.
fn join_printed(pieces: &Pieces, tables: &mut Vec<Table>) {
    let mut index = 0;
    while let Some(inner) = tables.get(index) {
        // A chart's labels may stand around a table that is no part of it.
        let has_text_over = |outer: &Table| {
            let over = Rect { y0: inner.rect.y0 - FARTHEST, ..inner.rect };
            outer.pieces.iter().any(|id| over.overlaps(pieces.all[*id].rect))
        };
        let is_around = |outer: &Table| {
            let is_astride = !outer.rows.is_empty()
                && outer.rect.inflate(-NEAR, -NEAR).overlaps(inner.rect)
                && !outer.rect.inflate(NEAR, NEAR).contains_rect(inner.rect);
            outer.rect.area() > inner.rect.area()
                && (is_astride
                    || (outer.is_doubtful && outer.rect.contains(inner.rect.center()) && has_text_over(outer)))
        };
        let Some(outer) = tables.iter().position(is_around) else {
            index += 1;
            continue;
        };
        let inner = tables.remove(index);
        tables[outer - usize::from(outer > index)].take_in(&inner.pieces, inner.rect);
    }
}
