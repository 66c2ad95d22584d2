//! Which stored results a change makes stale.
//!
//! Formulas, defined names and pivot tables are all *dependents*: each reads some areas and fills one. Whatever reads
//! a changed cell is stale, and then the cells that it fills count as changed too. Names are given the cells of a
//! sheet that does not exist, one row each, so that the same search follows them.

use std::collections::HashMap;

use batas_documents::model::{Address, Area};

use super::areas::{Areas, Bounds};
use super::book::Book;
use super::formula::Form;
use super::formula::reads::{Read, reads, resized};
use super::formula::usage::may_spill;
use crate::office::sheets::xlsx::stored::{Element, StoredCell};
use crate::office::sheets::xlsx::tags::characters;
use crate::office::xml::is_true;

#[derive(Clone, Copy)]
enum Role {
    /// An array formula that `spills` takes as many cells as its result needs.
    Formula {
        has_result: bool,
        spills: bool,
    },
    Name,
    Pivot(u32),
}

struct Dependent {
    sheet: u32,
    fills: Bounds,
    role: Role,
}

/// What is stale on one sheet, in reading order.
#[derive(Default)]
pub(crate) struct StaleCells {
    pub cells: Vec<Address>,
    /// Those of array formulas and pivot tables.
    pub areas: Vec<Area>,
}

pub(crate) struct Stale {
    pub sheets: Vec<StaleCells>,
    /// By their indexes in the book.
    pub pivots: Vec<usize>,
    /// The sheet and cell of every formula that is affected, whether or not it had a result.
    pub formulas: Vec<(usize, Address)>,
}

pub(crate) struct Dependents<'a> {
    book: &'a Book<'a>,
    has_macros: bool,
    all: Vec<Dependent>,
    /// For each sheet, and last for the names, the areas that are read and by which dependent.
    read: Vec<Vec<(Bounds, u32)>>,
    /// Those that any change may affect.
    reading_anything: Vec<u32>,
    /// Those that moving any cell may affect.
    reading_places: Vec<u32>,
    /// What each shared formula reads, by its sheet and number, with the cell that it is written for.
    shared: HashMap<(usize, usize), (Address, Vec<Read>)>,
}

impl<'a> Dependents<'a> {
    /// Starts with the names and pivot tables. The formulas are added as their sheets are read.
    pub(crate) fn new(book: &'a Book<'a>) -> Self {
        let mut dependents = Self {
            book,
            has_macros: book.has_macros(),
            all: Vec::new(),
            read: vec![Vec::new(); book.sheets.len() + 1],
            reading_anything: Vec::new(),
            reading_places: Vec::new(),
            shared: HashMap::new(),
        };
        for (index, meanings) in book.names.iter().enumerate() {
            let read: Vec<_> = meanings.iter().flat_map(|it| reads(&it.formula, None, book)).collect();
            dependents.add(book.sheets.len(), name_cell(index), Role::Name, &read, None);
        }
        for (index, pivot) in book.pivots.iter().enumerate() {
            let (role, first) = (Role::Pivot(index as u32), pivot.area.first);
            let read: Vec<_> = pivot.sources.iter().flat_map(|it| reads(it, None, book)).collect();
            dependents.add(pivot.sheet, pivot.area, role, &read, Some(first));
        }
        dependents
    }

    pub(crate) fn add_cell(&mut self, sheet: usize, cell: &StoredCell) {
        let Some(formula) = &cell.formula else { return };
        let (tag, at) = (formula.tag, cell.at);
        let fills = filled(cell, formula);
        let spills = cell.tag.get("cm").is_some()
            && (fills.first != fills.last || may_spill(&characters(formula.content), self.book));
        let role = Role::Formula { has_result: cell.has_value(), spills };
        let shared_as = tag.number("si").filter(|_| tag.get("t") == Some("shared")).map(|number| (sheet, number));
        // A macro that reads more than its arguments asks to be calculated always. A spill that is blocked shows
        // an error until some cell is cleared.
        if (self.has_macros && is_true(tag.get("ca")))
            || (spills && (cell.tag.get("t") == Some("e") || !cell.has_value()))
        {
            self.reading_anything.push(self.all.len() as u32);
        }
        if let Some(key) = shared_as {
            let (first, reads) = match self.shared.remove(&key) {
                _ if !formula.content.is_empty() => (at, reads(&characters(formula.content), Some(sheet), self.book)),
                known => known.unwrap_or((at, vec![Read::Anything])),
            };
            self.add(sheet, fills, role, &reads, Some(first));
            self.shared.insert(key, (first, reads));
        } else if tag.get("t") == Some("dataTable") {
            // It tries the values beside it in the formulas beside it.
            let first =
                Address { row: fills.first.row.saturating_sub(1), column: fills.first.column.saturating_sub(1) };
            self.read[sheet].push((Bounds::of(Area { first, ..fills }), self.all.len() as u32));
            self.add(sheet, fills, role, &[], Some(at));
        } else {
            self.add(sheet, fills, role, &reads(&characters(formula.content), Some(sheet), self.book), Some(at));
        }
    }

    /// `written_for` is the cell from which the references count. A name has none.
    fn add(&mut self, sheet: usize, fills: Area, role: Role, reads: &[Read], written_for: Option<Address>) {
        let index = self.all.len() as u32;
        self.all.push(Dependent { sheet: sheet as u32, fills: Bounds::of(fills), role });
        for read in reads {
            let (sheets, area) = match (read, written_for) {
                (Read::Cells(sheets, cells), Some(from)) => (sheets.clone(), cells.moved(from, fills.first).area()),
                (Read::Cells(sheets, cells), None) => (sheets.clone(), cells.area_from_anywhere()),
                (Read::Resized(sheets, cells, like), Some(from)) => {
                    let like = like.map(|like| like.moved(from, fills.first).area());
                    (sheets.clone(), resized(cells.moved(from, fills.first).area(), like))
                }
                (Read::Resized(sheets, cells, _), None) => (sheets.clone(), resized(cells.area_from_anywhere(), None)),
                (Read::ThisRow(sheet, area), Some(_)) => {
                    let columns = (area.first.column, area.last.column);
                    (*sheet..=*sheet, Area::new((fills.first.row, fills.last.row), columns))
                }
                // With the row below, into which the table may grow.
                (Read::Columns(sheet, area) | Read::ThisRow(sheet, area), _) => {
                    (*sheet..=*sheet, Area { last: Address { row: area.last.row + 1, ..area.last }, ..*area })
                }
                (Read::Name(name), _) => (self.book.sheets.len()..=self.book.sheets.len(), name_cell(*name)),
                (Read::Place, _) => {
                    self.reading_places.push(index);
                    continue;
                }
                (Read::Anything, _) => {
                    self.reading_anything.push(index);
                    continue;
                }
            };
            // A range of sheets goes on naming the same cells when those of one sheet move.
            self.reading_places.extend((sheets.start() != sheets.end()).then_some(index));
            sheets.for_each(|sheet| self.read[sheet].push((Bounds::of(area), index)));
        }
    }

    /// A formula that has no result, such as one that the change itself sets.
    pub(crate) fn add_new(&mut self, sheet: usize, fills: Area, formula: &str, form: Form) {
        // It reads its own cells too, so that it counts as stale when those have changed.
        self.read[sheet].push((Bounds::of(fills), self.all.len() as u32));
        let role = Role::Formula { has_result: false, spills: form == Form::Spilling && may_spill(formula, self.book) };
        self.add(sheet, fills, role, &reads(formula, Some(sheet), self.book), Some(fills.first));
    }

    pub(crate) fn count_places_as_changed(&mut self) {
        self.reading_anything.append(&mut self.reading_places);
    }

    /// For each formula that was added, whether it reads one of these areas, directly or through others.
    pub(crate) fn added_that_read(mut self, areas: impl Iterator<Item = (usize, Area)>) -> Vec<bool> {
        self.affected(areas).split_off(self.book.names.len() + self.book.pivots.len())
    }

    /// What sums up the rows above `new`, and stops short of it.
    pub(crate) fn leaving_out(&self, sheet: usize, new: Area) -> Vec<String> {
        let mut named = Vec::new();
        for (read, index) in &self.read[sheet] {
            let (read, dependent) = (read.area(), &self.all[*index as usize]);
            let (at, is_elsewhere) = (dependent.fills.area().first, dependent.sheet as usize != sheet);
            let is_above = read.first.column <= new.last.column && new.first.column <= read.last.column;
            // The second is a range that earlier rows have outgrown already.
            let stops_short = read.last.row + 1 == new.first.row
                || (is_elsewhere && read.first.row <= 1 && read.last.row < new.first.row);
            let is_running_total = !is_elsewhere && at.row == read.last.row;
            let name = match dependent.role {
                _ if !is_above || !stops_short || is_running_total || read.first.row == read.last.row => continue,
                Role::Formula { .. } => format!("{}!{at}", self.book.sheets[dependent.sheet as usize].name),
                Role::Name => match &self.book.names[at.row][0].name {
                    built_in if built_in.starts_with("_xlnm.") => continue,
                    name => format!("the name {name}"),
                },
                Role::Pivot(pivot) => format!("the pivot table {}", self.book.pivots[pivot as usize].name),
            };
            named.push((*index, format!("{name} (reads {read})")));
        }
        named.dedup_by_key(|(index, _)| *index);
        named.into_iter().map(|(_, name)| name).collect()
    }

    pub(crate) fn stale_after(mut self, sheet: usize, changed: impl Iterator<Item = Area>) -> Stale {
        let inputs = self.book.has_placeholders.then(|| self.inputs());
        let mut is_stale = self.affected(changed.map(|area| (sheet, area)));
        if let Some(inputs) = inputs {
            self.add_placeholders(&inputs, &mut is_stale);
        }
        let mut sheets: Vec<_> = self.book.sheets.iter().map(|_| StaleCells::default()).collect();
        let (mut pivots, mut formulas) = (Vec::new(), Vec::new());
        for (dependent, _) in self.all.iter().zip(is_stale).filter(|(_, is_stale)| *is_stale) {
            let (sheet, fills) = (dependent.sheet as usize, dependent.fills.area());
            formulas.extend(matches!(dependent.role, Role::Formula { .. }).then_some((sheet, fills.first)));
            match dependent.role {
                Role::Name | Role::Formula { has_result: false, .. } => {}
                Role::Formula { .. } if fills.first == fills.last => sheets[sheet].cells.push(fills.first),
                Role::Formula { .. } => sheets[sheet].areas.push(fills),
                Role::Pivot(pivot) => {
                    pivots.push(pivot as usize);
                    sheets[sheet].areas.push(self.book.pivots[pivot as usize].totals);
                }
            }
        }
        for sheet in &mut sheets {
            sheet.cells.sort_unstable();
            sheet.areas.sort_unstable_by_key(|area| area.first);
        }
        Stale { sheets, pivots, formulas }
    }

    /// For each dependent, whether it reads a changed cell, directly or through others.
    fn affected(&mut self, changed: impl Iterator<Item = (usize, Area)>) -> Vec<bool> {
        let mut read: Vec<_> = self.read.drain(..).map(Areas::new).collect();
        let (mut waiting, mut is_affected) = (self.reading_anything.clone(), vec![false; self.all.len()]);
        changed.for_each(|(sheet, area)| read[sheet].take_overlapping(area, &mut waiting));
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut is_affected[index as usize], true) {
                let dependent = &self.all[index as usize];
                let fills = dependent.fills.area();
                let may_grow = matches!(dependent.role, Role::Formula { spills: true, .. } | Role::Pivot(_));
                let reach = if may_grow { Area { first: fills.first, ..Area::ALL } } else { fills };
                read[dependent.sheet as usize].take_overlapping(reach, &mut waiting);
            }
        }
        is_affected
    }

    /// Each area that is read, after its dependent and its sheet, in the order of the dependents.
    fn inputs(&self) -> Vec<(u32, u32, Bounds)> {
        let mut inputs = Vec::with_capacity(self.read.iter().map(Vec::len).sum());
        for (sheet, read) in (0..).zip(&self.read) {
            inputs.extend(read.iter().map(|(area, dependent)| (*dependent, sheet, *area)));
        }
        inputs.sort_unstable_by_key(|(dependent, ..)| *dependent);
        inputs
    }

    /// LibreOffice believes the zeros that a library stores as results, and would work a wrong total out of them. So
    /// the formulas that a stale one reads must lose their results too.
    fn add_placeholders(&self, inputs: &[(u32, u32, Bounds)], is_stale: &mut [bool]) {
        let mut filled = vec![Vec::new(); self.book.sheets.len() + 1];
        let mut waiting = Vec::new();
        for (index, dependent) in (0..).zip(&self.all).filter(|(_, it)| !matches!(it.role, Role::Pivot(_))) {
            match is_stale[index as usize] || !self.reading_anything.is_empty() {
                true => waiting.push(index),
                false => filled[dependent.sheet as usize].push((dependent.fills, index)),
            }
        }
        let mut filled: Vec<_> = filled.into_iter().map(Areas::new).collect();
        while let Some(index) = waiting.pop() {
            is_stale[index as usize] = true;
            let own = inputs[inputs.partition_point(|(dependent, ..)| *dependent < index)..].iter();
            for (_, sheet, area) in own.take_while(|(dependent, ..)| *dependent == index) {
                filled[*sheet as usize].take_overlapping(area.area(), &mut waiting);
            }
        }
    }
}

fn name_cell(index: usize) -> Area {
    Area::of(Address { row: index, column: 0 })
}

/// The cells that hold a formula's results.
pub(crate) fn filled(cell: &StoredCell, formula: &Element) -> Area {
    let has_many = matches!(formula.tag.get("t"), Some("array" | "dataTable"));
    formula.tag.get("ref").filter(|_| has_many).and_then(Area::parse).unwrap_or(Area::of(cell.at))
}
