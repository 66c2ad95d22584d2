//! Compares a table's finished cells with the page, knowing nothing of how they were found.
//!
//! A reader of the cells takes a value to be of the row and column that it is in, and a heading to be over the empty
//! cells after it. Each check here looks for a place where the page says something else.

mod cells;
mod clear;
mod columns;
mod headings;
mod lines;
mod lists;
mod rows;

use std::cell::OnceCell;
use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::cell::{Cell, Print, Stretch, is_shared, stretch};
use super::levels::Levels;
use super::rules::Drawn;
use super::{Basis, Table};
use crate::pdf::glyphs::Glyph;
use crate::pdf::pieces::{Pieces, extent};
use crate::pdf::shapes::Bands;
use crate::pdf::spell::WORD_GAP;

pub(super) fn fails(pieces: &Pieces, table: &Table, drawn: &Drawn) -> bool {
    let audit = Audit::of(pieces, table, drawn);
    // Lines leave no doubt about which cell a text is in, but a cell may hold several texts, and a chart has lines too.
    if table.basis == Basis::Boxes {
        return audit.has_axis() || audit.boxes_differ() || audit.lists_differ();
    }
    audit.is_unclear()
        || audit.columns_differ()
        || audit.headings_differ()
        || audit.rows_differ()
        || audit.lists_differ()
        || audit.cells_differ()
        || audit.lines_differ()
}

struct Audit<'a> {
    pieces: &'a Pieces<'a>,
    rows: &'a [Vec<Cell>],
    is_ruled: bool,
    /// It stands where the head or foot of a page does.
    is_in_margin: bool,
    /// How many rows stand above the first figures, or one in a table of words.
    head: usize,
    /// For each column that is mostly figures, where those are.
    figures: Vec<Option<Stretch>>,
    rules: &'a Bands<Rect>,
    /// The rules and the edges of shading.
    borders: &'a Bands<Rect>,
    seams: &'a Bands<Rect>,
    members: &'a [usize],
    levels: OnceCell<Levels<'a>>,
}

fn has_figures(row: &[Cell]) -> bool {
    row[1..].iter().any(Cell::is_quantity)
}

fn prints(row: &[Cell]) -> impl Iterator<Item = &Print> {
    row.iter().flat_map(|cell| &cell.prints)
}

/// The columns that the cell at `column` seems to be over.
fn span(row: &[Cell], column: usize) -> Range<usize> {
    column..column + 1 + row[column + 1..].iter().take_while(|cell| cell.is_empty()).count()
}

impl<'a> Audit<'a> {
    fn of(pieces: &'a Pieces, table: &'a Table, Drawn { page, rules, borders, seams }: &'a Drawn) -> Self {
        let rows = table.rows.as_slice();
        let head = rows.iter().position(|row| has_figures(row)).unwrap_or(1);
        let figures = |column: usize| {
            let cells = || rows[head..].iter().map(|row| &row[column]);
            let (figures, words) = (cells().filter(|it| it.is_quantity()), cells().filter(|it| it.is_words()));
            stretch(figures.clone().flat_map(|cell| &cell.prints)).filter(|_| figures.count() > words.count())
        };
        Self {
            pieces,
            rows,
            is_ruled: table.is_ruled(),
            is_in_margin: !page.inflate(0.0, -0.13 * page.height()).overlaps(table.rect),
            head,
            figures: (0..rows[0].len()).map(figures).collect(),
            rules,
            borders,
            seams,
            members: &table.pieces,
            levels: OnceCell::new(),
        }
    }

    fn body(&self) -> &'a [Vec<Cell>] {
        &self.rows[self.head..]
    }

    fn columns(&self) -> Range<usize> {
        0..self.figures.len()
    }

    fn shared_rows(&self) -> impl Iterator<Item = &'a Vec<Cell>> + Clone {
        self.rows.iter().filter(|row| is_shared(row))
    }

    fn levels(&self) -> &Levels<'a> {
        self.levels.get_or_init(|| Levels::of(self.pieces, self.members))
    }

    /// The first and last piece of a line, in the order of drawing.
    fn drawn(&self, line: &Print) -> (usize, usize) {
        extent(self.levels().under(line).map(|(id, _)| (id, id)))
    }

    /// Where each word of a line stands.
    fn words(&self, line: &Print) -> Vec<Stretch> {
        let glyphs = self.levels().under(line).flat_map(|(_, piece)| &self.pieces.glyphs[piece.glyphs.clone()]);
        let inked: Vec<&Glyph> = glyphs.filter(|it| it.letter != ' ').collect();
        inked.chunk_by(|a, b| a.gap(b) <= WORD_GAP).map(|word| (word[0].start.x, word[word.len() - 1].end.x)).collect()
    }

    fn is_of_words(&self) -> bool {
        self.figures.iter().all(Option::is_none)
    }
}
