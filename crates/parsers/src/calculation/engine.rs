//! Gives IronCalc the cells that some formulas read, runs it, and takes its results as they come.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use batas_documents::model::{Address, Area};
use ironcalc_base::Model;
use ironcalc_base::expressions::parser::static_analysis::StaticResult;
use ironcalc_base::expressions::parser::{Node, Parser, new_parser_english};
use ironcalc_base::expressions::token::get_error_by_english_name;
use ironcalc_base::expressions::types::CellReferenceRC;
use ironcalc_base::language::get_default_language;
use ironcalc_base::types::{ArrayKind, Cell, FormulaValue, MergedCell, SpillValue, Worksheet};

use super::formulas::{Formula, Formulas};
use super::translate::Pattern;
use super::{Doubt, Place, Results};
use crate::damaged;
use crate::failure::Outcome;
use crate::office::sheets::xlsx::stored::{Held, StoredCell};
use crate::workbook::book::Book;
use crate::workbook::formula::Form;
use crate::workbook::formula::reads::Read;
use crate::workbook::{cells_of, size_of_area, spanning};

/// The engine cannot be stopped, so its work is reckoned beforehand, in cells that are looked at.
const MAX_WORK: usize = 30_000_000;
const WORK_OF_FORMULA: usize = 60;
const WORK_OF_ARRAY_CELL: usize = 8;
const MAX_LOADED_CELLS: usize = 3_000_000;
const TOO_LARGE: &str = "is beyond the amount that batas calculates in one call";

pub(super) fn knows(function: &str) -> bool {
    matches!(function, "ANCHORARRAY" | "SINGLE") || get_default_language().functions.lookup(function).is_some()
}

pub(super) struct Run {
    /// For each formula.
    pub results: Vec<Result<Results, Doubt>>,
    /// What the file has in the cells that they fill.
    pub stored: HashMap<Place, Held>,
}

struct Engine<'a> {
    book: &'a Book<'a>,
    model: Model<'static>,
    parser: Parser<'static>,
    /// The engine's number for each pattern that it has been given.
    numbers: HashMap<usize, Result<i32, Doubt>>,
    /// Of each sheet, the bounds of the cells that matter.
    needed: Vec<Option<Area>>,
    filled: HashSet<Place>,
    work: usize,
}

/// Without `runs_unproved`, a formula that would count only after a check is left out.
pub(super) fn run(book: &Book, formulas: &mut Formulas, runs_unproved: bool) -> Outcome<Run> {
    let mut engine = Engine::new(book, formulas)?;
    // The engine passes over a subtotal only if that is all of a cell's formula.
    let mut patterns = formulas.patterns.iter().flatten();
    let has_inner_subtotal = patterns.any(|it| is_subtotal(it) && !is_only_subtotal(it));
    let add = |formula: &Formula| {
        let pattern = formulas.patterns[formula.pattern].as_ref().map_err(Doubt::clone)?;
        pattern.unproved.clone().filter(|_| !runs_unproved).map_or(Ok(()), Err)?;
        let has_hidden_rows = |read: &Read| match read {
            Read::Cells(sheets, _) => sheets.clone().any(|sheet| formulas.sheets[sheet].has_hidden_rows),
            _ => true,
        };
        if is_subtotal(pattern) && (has_inner_subtotal || pattern.reads.iter().any(has_hidden_rows)) {
            return Err("is a subtotal that may have to leave out some rows".into());
        }
        engine.add(formula, pattern, formulas)
    };
    let added: Vec<Result<(), Doubt>> = formulas.all.iter().map(add).collect();
    let mut stored = HashMap::new();
    let outcome = match engine.load(formulas, &mut stored)? {
        true => catch_unwind(AssertUnwindSafe(|| engine.model.evaluate())).map_err(|_| "made the calculation fail"),
        false => Err(TOO_LARGE),
    };
    let outcome = outcome.map_err(Doubt::from);
    let results = |(formula, added): (&Formula, Result<(), Doubt>)| {
        added.and(outcome.clone()).map(|()| results(&engine.model.workbook.worksheets[formula.sheet], formula))
    };
    Ok(Run { results: formulas.all.iter().zip(added).map(results).collect(), stored })
}

fn is_subtotal(pattern: &Pattern) -> bool {
    pattern.functions.iter().any(|name| name == "SUBTOTAL")
}

fn is_only_subtotal(pattern: &Pattern) -> bool {
    pattern.text.starts_with("SUBTOTAL(") && pattern.text.ends_with(')') && pattern.functions.len() == 1
}

/// The engine counts from 1.
fn position(at: Address) -> (i32, i32) {
    (at.row as i32 + 1, at.column as i32 + 1)
}

fn width_and_height(Area { first, last }: Area) -> (i32, i32) {
    ((last.column - first.column) as i32 + 1, (last.row - first.row) as i32 + 1)
}

impl<'a> Engine<'a> {
    fn new(book: &'a Book<'a>, formulas: &Formulas) -> Outcome<Self> {
        let mut model = Model::new_empty("", "en", "UTC", "en").map_err(damaged)?;
        let empty = model.workbook.worksheets.remove(0);
        model.parsed_formulas = book.sheets.iter().map(|_| Vec::new()).collect();
        for (index, (sheet, facts)) in book.sheets.iter().zip(&formulas.sheets).enumerate() {
            // Nothing spills into a table either.
            let blocked = facts.merged.iter().copied().chain(book.tables_on(index).map(|table| table.area));
            let merged = blocked.map(|area| {
                let ((row, column), (width, height)) = (position(area.first), width_and_height(area));
                MergedCell { row, column, width, height }
            });
            let (name, sheet_id) = (sheet.name.clone(), index as u32 + 1);
            model.workbook.worksheets.push(Worksheet {
                name,
                sheet_id,
                merged_cells: merged.collect(),
                ..empty.clone()
            });
        }
        let parser =
            new_parser_english(book.sheets.iter().map(|it| it.name.clone()).collect(), Vec::new(), HashMap::new());
        let needed = vec![None; book.sheets.len()];
        Ok(Self { book, model, parser, numbers: HashMap::new(), needed, filled: HashSet::new(), work: 0 })
    }

    fn set(&mut self, (sheet, at): Place, cell: Cell) {
        let (row, column) = position(at);
        self.model.workbook.worksheets[sheet].sheet_data.set_cell(row, column, cell);
    }

    fn parse(&mut self, text: &str, (sheet, at): Place) -> Result<i32, Doubt> {
        let (row, column) = position(at);
        let context = CellReferenceRC { sheet: self.book.sheets[sheet].name.clone(), row, column };
        // Without the brackets, the parser would stop in silence at whatever it does not expect.
        let node = self.parser.parse(&format!("({text})"), &context);
        if matches!(node, Node::ParseErrorKind { .. }) {
            return Err("is written in a way that batas does not calculate".into());
        }
        // The engine's own way in prints a formula and parses it again, and loses brackets on the way.
        self.model.workbook.worksheets[sheet].shared_formulas.push(String::new());
        self.model.parsed_formulas[sheet].push((Arc::new(node), StaticResult::Unknown));
        Ok(self.model.parsed_formulas[sheet].len() as i32 - 1)
    }

    fn add(&mut self, formula: &Formula, pattern: &Pattern, all: &Formulas) -> Result<(), Doubt> {
        let (sheet, at) = formula.place();
        if !self.numbers.contains_key(&formula.pattern) {
            let gives_one = formula.form == Form::Plain && !is_only_subtotal(pattern);
            let text = if gives_one { format!("_xlfn.SINGLE({})", pattern.text) } else { pattern.text.clone() };
            let number = self.parse(&text, (sheet, pattern.written_for));
            self.numbers.insert(formula.pattern, number);
        }
        let (f, s, v) = (self.numbers[&formula.pattern].clone()?, 0, FormulaValue::Unevaluated);
        let mut read = Vec::new();
        for one in &pattern.reads {
            match one {
                Read::Cells(sheets, cells) => read.push((*sheets.start(), cells.moved(pattern.written_for, at).area())),
                Read::Anything => read.extend((0..self.needed.len()).map(|sheet| (sheet, Area::ALL))),
                _ => {}
            }
        }
        let work = self.work.saturating_add(work(pattern, &read, all)).saturating_add(size_of_area(formula.fills));
        self.work = Some(work).filter(|work| *work <= MAX_WORK).ok_or(TOO_LARGE)?;
        let own = if formula.form == Form::Spilling { Area { first: at, ..Area::ALL } } else { formula.fills };
        for (sheet, area) in read.into_iter().chain([(sheet, own)]) {
            self.needed[sheet] = Some(self.needed[sheet].map_or(area, |needed| spanning(needed, area)));
        }
        for cell in cells_of(formula.fills) {
            self.filled.insert((sheet, cell));
            if formula.form == Form::Array {
                self.set((sheet, cell), Cell::SpillCell { s, a: position(at), v: SpillValue::Number(0.0) });
            }
        }
        let cell = match formula.form {
            Form::Plain => Cell::CellFormula { f, s, v },
            Form::Array => Cell::ArrayFormula { f, s, v, r: width_and_height(formula.fills), kind: ArrayKind::Cse },
            Form::Spilling => Cell::ArrayFormula { f, s, v, r: (1, 1), kind: ArrayKind::Dynamic },
        };
        self.set((sheet, at), cell);
        Ok(())
    }

    /// Returns whether all the cells fit.
    fn load(&mut self, formulas: &mut Formulas, stored: &mut HashMap<Place, Held>) -> Outcome<bool> {
        let (book, mut count) = (self.book, 0);
        let mut package = book.links.package.clone();
        let mut strings = book.strings(&mut package)?;
        for sheet in 0..self.needed.len() {
            let Some(needed) = self.needed[sheet] else { continue };
            book.walk(sheet, |mut walk| {
                while let Some(row) =
                    walk.next_row()?.filter(|it| it.index <= needed.last.row && count <= MAX_LOADED_CELLS)
                {
                    let cells = if row.index < needed.first.row { Vec::new() } else { row.cells()? };
                    for cell in cells.iter().filter(|cell| needed.contains(cell.at)) {
                        let held = cell.held(&mut strings)?;
                        count += usize::from(held != Held::Nothing);
                        match self.filled.contains(&(sheet, cell.at)) {
                            true => drop(stored.insert((sheet, cell.at), held)),
                            false => self.load_cell(sheet, cell, held, formulas),
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(count <= MAX_LOADED_CELLS)
    }

    fn load_cell(&mut self, sheet: usize, stored: &StoredCell, held: Held, formulas: &mut Formulas) {
        let (place, s) = ((sheet, stored.at), 0);
        let cell = match held {
            Held::Nothing if stored.formula.is_none() => return,
            // It has no result, but nothing spills over it.
            Held::Nothing => Cell::NumberCell { v: 0.0, s },
            Held::Number(v)
                if formulas.subtotals.contains(&place)
                    && let Ok(f) = self.parse(&format!("SUBTOTAL(9,{v})"), place) =>
            {
                Cell::CellFormula { f, s, v: FormulaValue::Unevaluated }
            }
            Held::Number(v) => Cell::NumberCell { v, s },
            Held::Truth(v) => Cell::BooleanCell { v, s },
            Held::Text(text) => {
                self.model.workbook.shared_strings.push(text);
                Cell::SharedString { si: self.model.workbook.shared_strings.len() as i32 - 1, s }
            }
            // With `vm` the error stands for a picture or linked data.
            Held::Word(word) => match get_error_by_english_name(&word).filter(|_| stored.tag.get("vm").is_none()) {
                Some(ei) => Cell::ErrorCell { ei, s },
                None => return formulas.unknown.push((sheet, Area::of(stored.at))),
            },
        };
        self.set(place, cell);
    }
}

fn work(pattern: &Pattern, read: &[(usize, Area)], all: &Formulas) -> usize {
    let looks_up = pattern.functions.iter().any(|name| name == "VLOOKUP" || name == "INDEX");
    let cells = |(sheet, area): &(usize, Area)| {
        let rows = (area.last.row + 1).min(all.sheets[*sheet].rows).saturating_sub(area.first.row);
        match area.last.column - area.first.column + 1 {
            _ if *area == Area::ALL => rows,
            _ if pattern.has_arrays => size_of_area(*area).saturating_mul(WORK_OF_ARRAY_CELL),
            _ if looks_up => rows,
            columns => rows.saturating_mul(columns),
        }
    };
    let sum = read.iter().map(cells).fold(0, usize::saturating_add);
    let longest = read.iter().map(|(_, area)| size_of_area(*area)).max().unwrap_or(0);
    (if pattern.is_quadratic { sum.saturating_add(longest.saturating_mul(longest)) } else { sum })
        .saturating_add(pattern.empty_cells)
        .saturating_add(WORK_OF_FORMULA)
}

fn results(sheet: &Worksheet, formula: &Formula) -> Results {
    let cell = |at: Address| sheet.cell(position(at).0, position(at).1);
    let mut area = formula.fills;
    if let Some(Cell::ArrayFormula { r: (width, height), .. }) = cell(area.first).as_deref() {
        area.last =
            Address { row: area.first.row + *height as usize - 1, column: area.first.column + *width as usize - 1 };
    }
    let value = |at| match cell(at).as_deref() {
        Some(Cell::CellFormula { v, .. } | Cell::ArrayFormula { v, .. }) => match v {
            FormulaValue::Boolean(truth) => Held::Truth(*truth),
            FormulaValue::Number(number) => Held::Number(number + 0.0),
            FormulaValue::Text(text) => Held::Text(text.clone()),
            FormulaValue::Error { ei, .. } => Held::Word(ei.to_string()),
            FormulaValue::Unevaluated => Held::Word(String::new()),
        },
        Some(Cell::SpillCell { v, .. }) => match v {
            SpillValue::Boolean(truth) => Held::Truth(*truth),
            SpillValue::Number(number) => Held::Number(number + 0.0),
            SpillValue::Text(text) => Held::Text(text.clone()),
            SpillValue::Error(error) => Held::Word(error.to_string()),
        },
        _ => Held::Word(String::new()),
    };
    Results { area, values: cells_of(area).map(value).collect() }
}
