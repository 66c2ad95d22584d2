//! The cells that cannot be changed on their own without harm, and the sentence that says why.

use batas_documents::model::{Address, Area};

use super::survey::Survey;
use crate::edit::{Outcome, refuse};
use crate::workbook::areas::{Areas, Bounds};
use crate::workbook::book::Book;

#[derive(Clone, Copy)]
enum Obstacle<'a> {
    Merged(Area),
    Array(Area),
    Spill(Area),
    Totals(&'a str),
    Pivot(&'a str),
}

pub(super) struct Obstacles<'a> {
    all: Vec<Obstacle<'a>>,
    areas: Areas,
}

impl<'a> Obstacles<'a> {
    pub(super) fn on(sheet: usize, book: &'a Book, survey: &Survey) -> Self {
        let mut found = Vec::new();
        let row_of = |area: Area, row| Area::new((row, row), (area.first.column, area.last.column));
        // All but the first cell, which holds what a merged cell shows, or the formula that spills.
        let spills = survey.spills.values().map(|area| (*area, Obstacle::Spill(*area)));
        for (Area { first, last }, obstacle) in
            survey.merged.iter().map(|it| (*it, Obstacle::Merged(*it))).chain(spills)
        {
            if first.column < last.column {
                found.push((Area { first: Address { column: first.column + 1, ..first }, last }, obstacle));
            }
            if first.row < last.row {
                found.push((Area { first: Address { row: first.row + 1, ..first }, last }, obstacle));
            }
        }
        let fixed = survey.arrays.iter().filter(|array| !survey.spills.contains_key(&array.first));
        found.extend(fixed.map(|array| (*array, Obstacle::Array(*array))));
        for table in book.tables_on(sheet) {
            if table.has_totals {
                found.push((row_of(table.area, table.area.last.row), Obstacle::Totals(&table.name)));
            }
        }
        let pivots = book.pivots.iter().filter(|pivot| pivot.sheet == sheet);
        found.extend(pivots.map(|pivot| (pivot.area, Obstacle::Pivot(&pivot.name))));
        let areas = Areas::new(found.iter().map(|(area, _)| Bounds::of(*area)).zip(0..).collect());
        Self { all: found.into_iter().map(|(_, obstacle)| obstacle).collect(), areas }
    }

    pub(super) fn check(&mut self, at: Address) -> Outcome<()> {
        let mut found = Vec::new();
        self.areas.take_overlapping(Area::of(at), &mut found);
        let Some(index) = found.first() else { return Ok(()) };
        refuse(match self.all[*index as usize] {
            Obstacle::Merged(area) => {
                format!("{at} is covered by the merged cells {area}, which show only {}. Set that cell.", area.first)
            }
            Obstacle::Array(area) => {
                format!("{at} is part of the array formula that fills {area}. Change the cells that it reads instead.")
            }
            Obstacle::Spill(area) => {
                format!("{at} holds a result of the formula in {}, which fills {area}. Change that cell.", area.first)
            }
            Obstacle::Totals(table) => format!(
                "{at} is in the totals row of the table {table}, which the table itself defines. Change it in a \
                 spreadsheet program."
            ),
            Obstacle::Pivot(pivot) => {
                format!("{at} is part of the pivot table {pivot}. Change the cells that it sums up instead.")
            }
        })
    }
}
