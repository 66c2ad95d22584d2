//! The first pass over the sheets: the formulas that are to be run, each kind of them translated once.

use std::collections::{HashMap, HashSet};

use batas_documents::model::{Address, Area};
use memchr::memmem::Finder;

use super::translate::Pattern;
use super::{Doubt, Place};
use crate::failure::Outcome;
use crate::office::sheets::xlsx::stored::{StoredCell, Walk};
use crate::office::sheets::xlsx::tags::named;
use crate::office::xml::is_true;
use crate::workbook::SHEET_ROWS;
use crate::workbook::book::Book;
use crate::workbook::formula::usage::may_spill;
use crate::workbook::formula::{Form, SharedFormulas, formula_of, note_shared, pattern_of};
use crate::workbook::stale::filled;

pub(super) struct Formula {
    pub sheet: usize,
    pub fills: Area,
    pub text: String,
    pub form: Form,
    pub style: usize,
    /// The file asks for it to be calculated always.
    pub is_marked: bool,
    pub pattern: usize,
}

impl Formula {
    pub(super) fn place(&self) -> Place {
        (self.sheet, self.fills.first)
    }
}

#[derive(Default)]
pub(super) struct SheetFacts {
    pub rows: usize,
    pub has_hidden_rows: bool,
    pub merged: Vec<Area>,
}

#[derive(Default)]
pub(super) struct Formulas {
    pub all: Vec<Formula>,
    pub patterns: Vec<Result<Pattern, Doubt>>,
    pub sheets: Vec<SheetFacts>,
    /// The cells whose stored values are missing or not to be trusted, apart from those of `all`.
    pub unknown: Vec<(usize, Area)>,
    /// Of the formulas that are not run: the subtotals, which other subtotals pass over, and what has spilled.
    pub subtotals: HashSet<Place>,
    spills: HashMap<Place, Area>,
}

type Wanted<'a> = &'a dyn Fn(usize, &StoredCell) -> bool;

impl Formulas {
    pub(super) fn find(book: &Book, is_wanted: Wanted) -> Outcome<Self> {
        let mut found = Self::default();
        for sheet in 0..book.sheets.len() {
            let facts = book.walk(sheet, |walk| found.find_on(sheet, walk, is_wanted))?;
            found.sheets.push(facts.unwrap_or_default());
        }
        found.unknown.extend(book.pivots.iter().filter(|it| it.awaits_refresh).map(|it| (it.sheet, it.area)));
        let mut rows: Vec<_> = found.sheets.iter().map(|facts| facts.rows.clamp(2, SHEET_ROWS)).collect();
        for formula in &found.all {
            let may_spill = formula.form == Form::Spilling && may_spill(&formula.text, book);
            let end = if may_spill { SHEET_ROWS } else { formula.fills.last.row + 1 };
            rows[formula.sheet] = rows[formula.sheet].max(end);
        }
        let mut known = HashMap::new();
        for formula in &mut found.all {
            // What has spilled is named by its area, which is not the same for a copy.
            let own = formula.text.contains("ANCHORARRAY").then_some(formula.fills.first);
            let key = (formula.sheet, formula.form, own, pattern_of(&formula.text, formula.fills.first));
            formula.pattern = *known.entry(key).or_insert(found.patterns.len());
            if formula.pattern == found.patterns.len() {
                found.patterns.push(Pattern::of(formula, book, &found.spills, &rows));
            }
        }
        Ok(found)
    }

    fn find_on(&mut self, sheet: usize, mut walk: Walk, is_wanted: Wanted) -> Outcome<SheetFacts> {
        let (mut facts, mut shared) = (SheetFacts::default(), SharedFormulas::new());
        let start_of_formula = Finder::new(&format!("<{}f", walk.prefix)).into_owned();
        while let Some(row) = walk.next_row()? {
            facts.rows = row.index + 1;
            facts.has_hidden_rows |= row.tag.text.contains("hidden") && is_true(row.tag.get("hidden"));
            if start_of_formula.find(row.body.as_bytes()).is_none() {
                continue;
            }
            for cell in row.cells()? {
                note_shared(&cell, &mut shared);
                self.note(sheet, &cell, &shared, is_wanted);
            }
        }
        let tail = walk.tail()?;
        facts.merged = named(&tail, "mergeCell").filter_map(|tag| Area::parse(tag.get("ref")?)).collect();
        if named(&tail, "sheetCalcPr").any(|tag| is_true(tag.get("fullCalcOnLoad"))) {
            self.unknown.push((sheet, Area::ALL));
        }
        Ok(facts)
    }

    fn note(&mut self, sheet: usize, cell: &StoredCell, shared: &SharedFormulas, is_wanted: Wanted) {
        let Some(formula) = &cell.formula else { return };
        let (last, form) = (filled(cell, formula).last, Form::of(cell));
        let fills = Area {
            first: cell.at,
            last: Address { row: last.row.max(cell.at.row), column: last.column.max(cell.at.column) },
        };
        if is_wanted(sheet, cell) {
            let (text, is_marked) = (formula_of(cell, shared).unwrap_or_default(), is_true(formula.tag.get("ca")));
            self.all.push(Formula { sheet, fills, text, form, style: cell.style(), is_marked, pattern: 0 });
            return;
        }
        let first = formula.tag.number("si").and_then(|number| shared.get(&number));
        let text = first.map_or(formula.content, |(_, text)| text.as_str());
        if text.contains("SUBTOTAL(") || text.contains("AGGREGATE(") {
            self.subtotals.insert((sheet, cell.at));
        }
        if form == Form::Spilling {
            self.spills.insert((sheet, cell.at), fills);
        }
    }
}
