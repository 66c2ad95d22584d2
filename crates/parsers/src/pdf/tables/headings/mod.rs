//! Puts the headings of a table of figures over the columns that the figures form.
//!
//! Headings are placed from the lowest line up, so that each knows what is under it. The head is doubtful unless
//! each column of figures comes out with a heading of its own.

mod check;
mod groups;
mod line;
mod place;

use hayro_interpret::kurbo::Rect;

use crate::pdf::content::Content;
use crate::pdf::pieces::{Pieces, Row};
use crate::pdf::shapes::Bands;
use crate::pdf::spell;
use crate::pdf::tables::cell::{Cell, Merged, Print};
use crate::pdf::tables::columns::{Column, MOST_COLUMNS, inked, parts, reached};
use line::Heading;
use place::place;

pub(super) struct Head {
    pub rows: Vec<Vec<Cell>>,
    pub is_doubtful: bool,
}

/// `below` is the baseline of the row after `rows`. A heading with no figures under it is given a column.
pub(super) fn read(pieces: &Pieces, rows: &[Row], below: f64, columns: &mut Vec<Column>, rules: &Bands<Rect>) -> Head {
    let line = |(index, row): (usize, &Row)| {
        let next = rows[index + 1..].iter().map(|row| row.baseline).find(|next| next - row.baseline > 0.8 * row.size);
        headings_of(pieces, row, next.unwrap_or(below), columns, rules)
    };
    let mut lines: Vec<Vec<Heading>> = rows.iter().enumerate().map(line).collect();
    lines.retain(|line| !line.is_empty());
    let mut index = lines.len();
    while index > 0 {
        let (upper, lower) = lines.split_at_mut(index);
        let lower: Vec<&Heading> = lower.iter().flatten().collect();
        index = match place(&mut upper[index - 1], &lower, columns) {
            Some((from, to)) if columns.len() < MOST_COLUMNS => {
                columns.insert(reached(columns, from, to).start, Column { from, to, members: Vec::new() });
                lines.len()
            }
            _ => index - 1,
        };
    }
    (1..columns.len()).for_each(|column| share_with_neighbour(&mut lines, columns, column));
    let is_doubtful = check::is_doubtful(&lines, columns);
    // A unit over the right end of a table is of all its figures.
    if let [top, _, ..] = lines.as_mut_slice()
        && let [unit] = top.as_mut_slice()
        && unit.columns.start + 1 == columns.len()
        && unit.text.letters.starts_with('(')
        && unit.text.letters.ends_with(')')
    {
        unit.columns = 0..columns.len();
        unit.prints.clear();
    }
    Head { rows: into_rows(lines, columns), is_doubtful }
}

/// An amount and its percentage may have one heading, which stands between them.
fn share_with_neighbour(lines: &mut [Vec<Heading>], columns: &[Column], bare: usize) {
    if lines.iter().flatten().any(|heading| heading.columns.contains(&bare)) {
        return;
    }
    for (own, both) in [(bare - 1, bare - 1..bare + 1), (bare + 1, bare..bare + 2)] {
        let Some(column) = columns.get(own).filter(|column| own > 0 && !column.members.is_empty()) else { continue };
        let middle = columns[both.start].from.midpoint(columns[both.end - 1].to);
        let is_between =
            |heading: &Heading| (heading.middle() - middle).abs() < 0.6 * (heading.middle() - column.middle()).abs();
        let mut headings: Vec<_> = lines.iter_mut().flatten().filter(|it| it.columns == (own..own + 1)).collect();
        if !headings.is_empty() && headings.iter().all(|heading| is_between(heading)) {
            return headings.iter_mut().for_each(|heading| heading.columns = both.clone());
        }
    }
}

fn headings_of(pieces: &Pieces, row: &Row, next: f64, columns: &[Column], rules: &Bands<Rect>) -> Vec<Heading> {
    let mut line = Vec::new();
    let floor = (next - 0.5 * row.size).clamp(row.baseline, row.baseline + 1.5 * row.size);
    for phrase in &row.phrases {
        let glyphs = pieces.cell(&phrase.pieces);
        for part in parts(&glyphs, phrase, columns, true, pieces.has_spaces) {
            let Some((from, to)) = inked(part) else { continue };
            let x = from.midpoint(to);
            // A line that is only as long as the words stresses them.
            let is_border = |rule: &Rect| rule.width() > to - from + 0.2 * row.size;
            let rule = rules.touching(Rect::new(x, row.baseline, x, floor)).find(is_border);
            let content = Content::of(part);
            line.push(Heading {
                text: spell::line(part).without_tabs(),
                prints: Print::of(part, content).into_iter().collect(),
                has_year: content.has_year,
                from,
                to,
                baseline: row.baseline,
                size: phrase.size,
                order: phrase.order.0,
                rule: rule.map(|rule| pieces.between_walls(rule, x, phrase.rect.center().y)),
                columns: 0..0,
                is_sure: false,
                is_ambiguous: false,
            });
        }
    }
    line
}

/// Joins the lines of each heading, and puts a heading in the row above those that it stands over.
fn into_rows(lines: Vec<Vec<Heading>>, all: &[Column]) -> Vec<Vec<Cell>> {
    let columns = all.len();
    // From the lowest up, each by its top line and with its row.
    let mut whole: Vec<(Heading, usize)> = Vec::new();
    // When the label of the last line was drawn, if that line has all cells.
    let mut last_label = None;
    for line in lines.into_iter().rev() {
        // Two such lines are two rows, unless they were drawn cell by cell.
        let is_full = line.len() >= columns && line[0].columns.start == 0;
        let is_row = is_full && last_label.is_some_and(|order| order > line[line.len() - 1].order);
        last_label = is_full.then_some(line[0].order);
        let new = whole.len();
        // In a row of its own, the heading of one column would seem to be over all that follow.
        let is_lone =
            |heading: &Heading| heading.is_sure && heading.columns.len() == 1 && heading.columns.end < columns;
        let is_lone = matches!(line.as_slice(), [only] if is_lone(only) && only.rule.is_some());
        for mut heading in line {
            match whole.iter_mut().rfind(|(below, _)| heading.shares_column(below)) {
                Some((below, _)) if below.baseline == heading.baseline => {
                    below.text.append_after(' ', &heading.text);
                    below.prints.extend(heading.prints);
                }
                Some((below, _))
                    if below.columns == heading.columns && (heading.is_on(below) || is_lone) && !is_row =>
                {
                    spell::append(&mut heading.text, &below.text);
                    heading.prints.append(&mut below.prints);
                    *below = heading;
                }
                _ => {
                    let row =
                        whole.iter().filter(|(below, _)| heading.shares_column(below)).map(|(_, row)| row + 1).max();
                    whole.push((heading, row.unwrap_or(0)));
                }
            }
        }
        // Headings that end on one printed line stay in one row.
        let row = whole[new..].iter().map(|(_, row)| *row).max().unwrap_or(0);
        whole[new..].iter_mut().for_each(|(_, own)| *own = row);
    }
    let count = whole.iter().map(|(_, row)| row + 1).max().unwrap_or(0);
    let mut rows = vec![vec![Cell::default(); columns]; count];
    let is_covered = |row: usize, column: usize| whole.iter().any(|it| it.1 == row && it.0.columns.contains(&column));
    let is_of_figures = |heading: &Heading| heading.columns.start > 0 || !all[0].has_labels();
    // Empty cells would not show that the next column is not one of them.
    for (heading, row) in whole.iter().filter(|(it, row)| it.is_sure && is_of_figures(it) && *row > 0) {
        let stops_short = |next: &Column| heading.rule.is_some_and(|rule| rule.x1 < next.middle());
        if all.get(heading.columns.end).is_some_and(stops_short) && !is_covered(*row, heading.columns.end) {
            rows[count - 1 - row][heading.columns.clone()]
                .iter_mut()
                .skip(1)
                .for_each(|cell| cell.merged = Some(Merged::Left));
        }
    }
    for (heading, row) in whole {
        let cell = &mut rows[count - 1 - row][heading.columns.start];
        spell::append(&mut cell.text, &heading.text);
        cell.prints.extend(heading.prints);
    }
    rows
}
