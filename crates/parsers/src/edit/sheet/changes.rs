//! Works out what each cell is to hold and in which style. Nothing is written here.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use batas_documents::model::{Address, Area};
use batas_documents::{CellEdit, ValueType};

use super::book::Book;
use super::formula::{Form, typed};
use super::obstacles::Obstacles;
use super::styles::Styles;
use super::survey::{SharedFormulas, Survey, formula_of, shared_number};
use super::{links, value};
use crate::edit::{Outcome, refuse};
use crate::failure::listed;
use crate::office::package::Source;
use crate::office::sheets::xlsx::stored::{Held, StoredCell};
use crate::office::sheets::xlsx::strings::Strings;

/// The reply's diff lists no more.
const CELLS_SHOWN: usize = 5000;

#[derive(Clone, PartialEq)]
pub(super) enum Content {
    Value(Held),
    Formula { text: String, form: Form },
}

pub(super) const NOTHING: Content = Content::Value(Held::Nothing);

#[derive(Clone, PartialEq)]
pub(super) struct Cell {
    pub style: usize,
    pub content: Content,
}

impl Cell {
    pub(super) fn read(stored: &StoredCell, shared: &SharedFormulas, strings: &mut Strings) -> Outcome<Self> {
        let content = match formula_of(stored, shared) {
            Some(text) => Content::Formula { text, form: Form::of(stored) },
            None => Content::Value(stored.held(strings)?),
        };
        Ok(Self { style: stored.style(), content })
    }
}

/// What changes on one sheet.
#[derive(Default)]
pub(super) struct Changes {
    pub cells: BTreeMap<Address, Cell>,
    /// The shared formulas whose first cell is replaced. Each of their other cells needs a copy of its own.
    pub unshared: SharedFormulas,
    /// The appended rows, and the tag of the row whose height and style they take.
    pub appended: Option<(Range<usize>, String)>,
    /// The cells that they fill.
    pub appended_area: Option<Area>,
    /// The tables that grow or get their first row, by their index in the book, each with its new area.
    pub tables: Vec<(usize, Area)>,
    /// The areas that replaced formulas had spilled into.
    pub unspilled: Vec<Area>,
    /// The cells that lose their link, in reading order, and the ids that no cell uses then.
    pub unlinked: Vec<Address>,
    pub unused_links: Vec<String>,
    /// A cell gains or loses a formula.
    pub moves_formulas: bool,
    /// A line for each changed cell.
    pub before: String,
    pub after: String,
    pub remarks: Vec<String>,
}

pub(super) struct Planner<'a> {
    pub book: &'a Book<'a>,
    pub sheet: usize,
    pub survey: &'a Survey,
    styles: &'a mut Styles,
    strings: Strings<'a>,
    obstacles: Obstacles<'a>,
    /// Those of the sheet's part, if a cell has one.
    links: Option<Source<'a>>,
    pub changes: Changes,
    /// Where text that holds digits has come in place of a number, or below one.
    text_among_numbers: Option<Address>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        book: &'a Book,
        sheet: usize,
        survey: &'a Survey,
        styles: &'a mut Styles,
        strings: Strings<'a>,
    ) -> Self {
        let obstacles = Obstacles::on(sheet, book, survey);
        let part = book.sheets[sheet].part.as_ref().filter(|_| !survey.links.is_empty());
        let links = part.and_then(|part| book.links.package.source(part).ok());
        Self {
            book,
            sheet,
            survey,
            styles,
            strings,
            obstacles,
            links,
            changes: Changes::default(),
            text_among_numbers: None,
        }
    }

    /// The cells of a row by column, as the changes so far leave them.
    pub(super) fn row(&mut self, index: usize) -> Outcome<BTreeMap<usize, Cell>> {
        let mut cells = BTreeMap::new();
        for stored in self.survey.row(index).map(|row| row.cells()).transpose()?.unwrap_or_default() {
            cells.insert(stored.at.column, Cell::read(&stored, &self.survey.shared, &mut self.strings)?);
        }
        let whole = Address { row: index, column: 0 }..Address { row: index + 1, column: 0 };
        cells.extend(self.changes.cells.range(whole).map(|(at, cell)| (at.column, cell.clone())));
        Ok(cells)
    }

    /// `edits` are in reading order.
    pub(super) fn set_cells(&mut self, edits: &[(Address, &CellEdit)]) -> Outcome<()> {
        let survey = self.survey;
        for in_row in edits.chunk_by(|(a, _), (b, _)| a.row == b.row) {
            let stored = survey.row(in_row[0].0.row).map(|row| row.cells()).transpose()?.unwrap_or_default();
            for (at, edit) in in_row.iter().copied() {
                let stored = stored.binary_search_by_key(&at, |cell| cell.at).ok().map(|index| &stored[index]);
                let old = match stored {
                    Some(stored) => Cell::read(stored, &survey.shared, &mut self.strings)?,
                    None => Cell { style: survey.default_style(at), content: NOTHING },
                };
                let new = match (&edit.formula, &edit.value) {
                    (Some(formula), _) => Cell { style: old.style, content: self.formula(at, formula)? },
                    (None, value) => self.value(at, value.as_deref().unwrap_or_default(), edit.kind, &old)?,
                };
                if self.change(at, &old, new)?
                    && let Some(number) = stored.and_then(shared_number)
                    && let Some(shared) = survey.shared.get(&number).filter(|(first, _)| *first == at)
                {
                    self.changes.unshared.insert(number, shared.clone());
                }
            }
        }
        Ok(())
    }

    fn formula(&self, at: Address, formula: &str) -> Outcome<Content> {
        let around = self.book.tables_on(self.sheet).find(|table| table.area.contains(at));
        match typed::stored(formula, around, self.book) {
            Ok((text, needs_array)) => {
                Ok(Content::Formula { text, form: if needs_array { Form::Spilling } else { Form::Plain } })
            }
            Err(why) => refuse(format!("The formula for {at} {why}.")),
        }
    }

    /// A cell with this value in the style of another.
    pub(super) fn value(&mut self, at: Address, text: &str, kind: Option<ValueType>, like: &Cell) -> Outcome<Cell> {
        let (held, date) = value::read(text, kind, self.styles.get(like.style), self.book.is_1904)
            .or_else(|why| refuse(format!("The value for {at} {why}.")))?;
        let is_guessed_text = kind.is_none() && matches!(held, Held::Text(_));
        if is_guessed_text && matches!(like.content, Content::Value(Held::Number(_))) && text.contains(char::is_numeric)
        {
            self.text_among_numbers.get_or_insert(at);
        }
        let style = date.map_or(Ok(like.style), |format| self.styles.for_date(like.style, format))?;
        Ok(Cell { style, content: Content::Value(held) })
    }

    /// Returns whether that is a change.
    pub(super) fn change(&mut self, at: Address, old: &Cell, new: Cell) -> Outcome<bool> {
        if *old == new {
            return Ok(false);
        }
        self.obstacles.check(at)?;
        let name = &self.book.sheets[self.sheet].name;
        if self.survey.is_protected && !self.styles.get(old.style).is_unlocked {
            return refuse(format!(
                "The sheet {name:?} is protected, and {at} is locked. Ask the user to unprotect it."
            ));
        }
        self.changes.unspilled.extend(self.survey.spills.get(&at));
        if let (Content::Value(Held::Text(text)), Some(id)) = (&old.content, self.survey.links.get(&at))
            && old.content != new.content
            && self.links.as_ref().and_then(|links| links.target(id)).is_some_and(|target| links::shows(text, target))
        {
            self.changes.unlinked.push(at);
        }
        let is_formula = |cell: &Cell| matches!(cell.content, Content::Formula { .. });
        self.changes.moves_formulas |= is_formula(old) || is_formula(&new);
        if self.changes.cells.len() < CELLS_SHOWN {
            let [before, after] = [old, &new].map(|cell| self.shown(cell));
            for (lines, shown) in [(&mut self.changes.before, before), (&mut self.changes.after, after)] {
                if let Some(shown) = shown {
                    let _ = writeln!(lines, "{name}!{at}: {shown}");
                }
            }
        }
        self.changes.cells.insert(at, new);
        super::check_count(self.changes.cells.len())?;
        Ok(true)
    }

    /// Text is in quotes, so that it cannot be taken for a number or a formula.
    fn shown(&self, cell: &Cell) -> Option<String> {
        Some(match &cell.content {
            Content::Formula { text, .. } => format!("={}", text.replace('\n', " ")),
            Content::Value(Held::Nothing) => return None,
            Content::Value(Held::Number(number)) => {
                self.styles.get(cell.style).format.plain(*number, self.book.is_1904)
            }
            Content::Value(Held::Truth(truth)) => truth.to_string().to_uppercase(),
            Content::Value(Held::Text(text)) => serde_json::Value::from(text.as_str()).to_string(),
            Content::Value(Held::Word(word)) => word.clone(),
        })
    }

    pub(super) fn finish(mut self) -> Changes {
        for (index, table) in
            self.book.tables.iter().enumerate().filter(|(_, it)| it.sheet == self.sheet && it.is_empty)
        {
            let is_filled =
                self.changes.cells.range(table.area.first..=table.area.last).any(|(at, _)| table.area.contains(*at));
            if is_filled && self.changes.tables.iter().all(|(grown, _)| *grown != index) {
                self.changes.tables.push((index, table.area));
            }
        }
        if !self.changes.unlinked.is_empty() {
            let unlinked = &self.changes.unlinked;
            let kept = self.survey.links.iter().filter(|(at, _)| unlinked.binary_search(at).is_err());
            let kept: HashSet<_> = kept.map(|(_, id)| id).collect();
            let ids = unlinked.iter().map(|at| &self.survey.links[at]);
            self.changes.unused_links = ids.filter(|id| !kept.contains(id)).cloned().collect();
            let cells = listed(unlinked.iter().map(Address::to_string));
            self.changes.remarks.push(format!("The link to the old address is removed from {cells}."));
        }
        if let Some(at) = self.text_among_numbers {
            self.changes.remarks.push(format!(
                "{at} is stored as text where numbers were, so sums leave it out. A number is written like -1234.5, \
                 and a date like 2026-03-31."
            ));
        }
        if self.changes.cells.len() > CELLS_SHOWN {
            let count = self.changes.cells.len();
            self.changes.remarks.push(format!("The diff lists only the first {CELLS_SHOWN} of {count} cells."));
        }
        self.changes
    }
}
