//! Sorts the text in a grid into the areas that its lines close off.
//!
//! An area of several rows or columns is one merged cell if it holds one text. If it holds a text for each row or
//! column, its lines were only left out, and it is divided.

use std::collections::BTreeMap;

use super::cell::Print;
use super::grid::{Grid, Span};
use super::levels::Levels;
use super::rules::{NEAR, PADDING};
use crate::pdf::content::Content;
use crate::pdf::pieces::{Phrase, Piece, Pieces, Row};
use crate::pdf::shapes::Sets;
use crate::pdf::spell::{is_ideograph, is_right_to_left};

pub(super) struct Area {
    pub rows: Span,
    pub columns: Span,
    /// In the order of drawing.
    pub members: Vec<usize>,
    /// Its lines alone show how far it reaches.
    pub is_box: bool,
}

/// Those that have text.
pub(super) fn areas(grid: &Grid, pieces: &Pieces, inside: &[usize]) -> Vec<Area> {
    let (rows, columns) = (grid.rows.cells(), grid.columns.cells());
    let mut sets = Sets::new(rows * columns);
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let own = row * columns + column;
        if column > 0 && !grid.columns.is_drawn(column, grid.rows.room(row)) {
            sets.join(own, own - 1);
        }
        if row > 0 && !grid.rows.is_drawn(row, grid.columns.room(column)) {
            sets.join(own, own - columns);
        }
    }
    let sorter = Sorter { grid, pieces, inside, levels: Levels::of(pieces, inside) };
    let mut texts: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for id in inside {
        texts.entry(sets.find(sorter.row(*id) * columns + sorter.column(*id))).or_default().push(*id);
    }
    let mut areas = Vec::new();
    for cells in sets.into_lists() {
        let Some(members) = texts.remove(&cells[0]) else { continue };
        let (first, last) = (cells[0], cells[cells.len() - 1]);
        let (rows, own) = ((first / columns, last / columns), (first % columns, last % columns));
        let is_rectangle = cells.iter().all(|cell| (own.0..=own.1).contains(&(cell % columns)))
            && cells.len() == (rows.1 - rows.0 + 1) * (own.1 - own.0 + 1);
        let whole = Area { rows, columns: own, members, is_box: true };
        if is_rectangle && !sorter.is_by_column(&whole) && !sorter.is_by_row(&whole) {
            areas.push(whole);
        } else {
            sorter.divide(&whole.members, &mut areas);
        }
    }
    areas
}

/// Whether no other text of the grid was drawn between two pieces.
pub(super) fn are_drawn_together(inside: &[usize], members: &[usize], from: usize, to: usize) -> bool {
    let count =
        |ids: &[usize]| ids.partition_point(|id| *id <= from.max(to)) - ids.partition_point(|id| *id < from.min(to));
    count(inside) == count(members)
}

struct Sorter<'a> {
    grid: &'a Grid,
    pieces: &'a Pieces<'a>,
    inside: &'a [usize],
    levels: Levels<'a>,
}

impl Sorter<'_> {
    fn row(&self, id: usize) -> usize {
        self.grid.rows.cell(self.pieces.all[id].rect.center().y)
    }

    /// Text that is too long for its cell runs on to the right.
    fn column(&self, id: usize) -> usize {
        let Piece { rect, size, .. } = self.pieces.all[id];
        self.grid.columns.cell(rect.center().x.min(rect.x0 + size))
    }

    fn reached(&self, from: f64, to: f64) -> Span {
        let first = self.grid.columns.cell(from.midpoint(to).min(from + NEAR));
        (first, self.grid.columns.cell(to - NEAR).max(first))
    }

    fn divide(&self, members: &[usize], areas: &mut Vec<Area>) {
        let mut parts: BTreeMap<(usize, Span), Vec<usize>> = BTreeMap::new();
        for id in members {
            let row = self.row(*id);
            parts
                .entry((row, self.grid.columns.merged(self.column(*id), self.grid.rows.room(row))))
                .or_default()
                .push(*id);
        }
        for ((row, columns), members) in parts {
            let part = Area { rows: (row, row), columns, members, is_box: false };
            if !self.is_by_column(&part) {
                areas.push(part);
                continue;
            }
            let mut texts: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            part.members.iter().for_each(|id| texts.entry(self.column(*id)).or_default().push(*id));
            areas.extend(texts.into_iter().map(|(column, members)| Area {
                columns: (column, column),
                members,
                ..part
            }));
        }
    }

    /// Whether an area has texts side by side in its columns, or one figure that keeps to a column.
    fn is_by_column(&self, area: &Area) -> bool {
        if area.columns.0 == area.columns.1 {
            return false;
        }
        let rows = self.pieces.rows(&area.members);
        let reached = |phrase: &Phrase| self.reached(phrase.rect.x0, phrase.rect.x1);
        let are_apart = |pair: &[Phrase]| {
            let is_sign = pair[0].content.is_bullet() && !pair[0].content.is_quantity() && !pair[1].content.is_value();
            let is_in_sentence = (pair[1].content.goes_on()
                || (rows.len() > 1 && is_right_to_left(pair[1].content.first)))
                && pair[1].rect.x0 - pair[0].rect.x1 < 3.0 * pair[0].size;
            let is_spread = self.grid.rows.has_rules(area.rows.0)
                && pair.iter().all(|it| it.content.length == 1 && is_ideograph(it.content.first));
            reached(&pair[0]).1 < reached(&pair[1]).0 && !is_sign && !is_in_sentence && !is_spread
        };
        let (start, end) = self.grid.columns.reach(area.columns);
        let keeps_to_column = |it: &Phrase| {
            let (first, last) = reached(it);
            let is_placed_in_all =
                (it.rect.center().x - start.midpoint(end)).abs() < it.size || it.rect.x0 - start < 1.5 * PADDING;
            it.content.is_figure() && first == last && !is_placed_in_all
        };
        rows.iter().any(|row| row.phrases.windows(2).any(are_apart))
            || (!rows.is_empty() && rows.iter().flat_map(|row| &row.phrases).all(keeps_to_column))
    }

    /// Whether an area has a text for each of its rows, or one figure that keeps to a row.
    fn is_by_row(&self, area: &Area) -> bool {
        if area.rows.0 == area.rows.1 {
            return false;
        }

        let line = |row: &Row| {
            let ids: Vec<usize> = row.pieces().collect();
            let glyphs = self.pieces.line(&ids);
            Some((Print::of(&glyphs, Content::of(&glyphs))?, ids[0], ids[ids.len() - 1]))
        };
        let lines: Vec<_> = self.pieces.rows(&area.members).iter().filter_map(line).collect();
        let (top, bottom) = self.grid.rows.reach(area.rows);
        if let [(only, id, _)] = lines.as_slice() {
            let is_centred = (only.baseline - 0.3 * only.size - top.midpoint(bottom)).abs() < only.size;
            let is_closed = [area.rows.0, area.rows.1 + 1].iter().all(|border| self.grid.rows.has_rules(*border));
            let is_far_down = self.row(*id) > area.rows.0;
            return !is_centred && (!is_closed || (is_far_down && only.content.is_figure()));
        }
        let (from, to) = self.grid.columns.reach(area.columns);
        let (mut changes, mut fresh, mut apart) = (0, 0, 0);
        for pair in lines.windows(2).filter(|pair| self.row(pair[0].1) != self.row(pair[1].1)) {
            let ((above, _, last), (below, first, _)) = (pair[0], pair[1]);
            let is_apart = !are_drawn_together(self.inside, &area.members, last, first);
            let are_figures = [above, below].iter().all(|it| it.content.is_figure() && it.content.letters == 0);
            let is_fresh = below.starts_item(&above, to - from - 2.0 * PADDING)
                || below.baseline - above.baseline > 1.6 * below.size;
            changes += 1;
            let is_full = above.to - above.from > 0.8 * (to - from) - PADDING;
            fresh += usize::from(is_fresh && !is_full && !below.content.goes_on());
            apart += usize::from(are_figures || (is_apart && !below.content.goes_on()));
        }
        let is_level = |line: &Print, test: fn(&Content) -> bool| {
            let mut level = self.levels.near(line.baseline, 0.15 * line.size);
            level.any(|(id, piece)| area.members.binary_search(&id).is_err() && test(&piece.content))
        };
        let prints = || lines.iter().map(|(line, ..)| line);
        let rows = area.rows.1 - area.rows.0;
        // A box beside two rows, or beside many with a line for few of them, is a note on them all.
        let is_sparse = area.columns.0 > 0
            && (2 * lines.len() <= rows + 1 || rows == 1)
            && prints().any(|it| it.content.letters > 0);
        let is_drawn_by_rows = 2 * apart > changes || (apart > 0 && fresh > 0);
        // Text that was drawn as one may still be typed so that each line is level with a row.
        let is_one_to_a_row = (changes + 1, fresh) == (lines.len(), changes)
            && 3 * changes >= rows
            && prints().all(|it| is_level(it, |_| true));
        // Accounts and forms rule their figures, and leave the labels in one box or in none.
        let labels = prints().filter(|it| !it.content.goes_on() && is_level(it, Content::is_quantity)).count();
        let room = self.grid.columns.room(area.columns.0);
        let is_open = ![area.rows.0, area.rows.1 + 1].iter().any(|border| self.grid.rows.is_drawn(*border, room));
        let is_first = area.columns.0 == 0;
        let are_labels = prints().filter(|it| it.content.has_leader).count() > 1
            || (is_first && fresh > 2 && 10 * fresh >= 7 * changes && 2 * fresh > rows)
            || (lines.len() > 3 && (is_open || 5 * labels > 3 * lines.len() || (is_first && labels > 2)));
        (!is_sparse && (is_drawn_by_rows || is_one_to_a_row)) || are_labels
    }
}
