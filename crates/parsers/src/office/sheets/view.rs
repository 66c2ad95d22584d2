//! Turns cells into lines, in the plain view or as the grid.
//!
//! The text of a read that stops early is the start of the text of a whole one, so that a cursor
//! made for one is good for the other. Hence nothing that is written depends on `Part::lines`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use batas_documents::limits::TEXT_BYTES;
use batas_documents::{Extract, Outline, Part, Place, Problem};

use super::Sheet;
use super::address::{Address, Area, MAX_COLUMNS, letters};
use super::cell::{Cell, Value};
use crate::Result;
use crate::text::Text;

/// The grid's line of column letters is as wide as this many rows. A wider row gets a new one.
const ROWS_MEASURED: usize = 100;

/// What the plain view does not show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LeftOut {
    Formats,
    Merged,
    Hidden,
    Margins,
}

#[derive(Default)]
struct Row {
    index: usize,
    is_hidden: bool,
    /// From the first column that is shown.
    cells: Vec<String>,
}

/// What is known of the sheet that is being read.
#[derive(Default)]
struct Current {
    name: String,
    row: Row,
    /// Rows that wait for the line of column letters.
    waiting: Vec<Row>,
    /// The bytes in those and in `row`.
    held: usize,
    /// How many columns the last line of letters has.
    width: usize,
    last_written: Option<usize>,
    hidden_row: Option<usize>,
    hidden_columns: Vec<bool>,
    /// Those that are yet to be marked, by their first cells.
    merged: BTreeMap<Address, Area>,
    /// The lines that follow the rows, each with the cell that it is about.
    notes: Vec<(Option<Address>, String)>,
}

pub(in crate::office) struct View<'a> {
    part: &'a Part,
    pub(super) is_grid: bool,
    pub(super) is_1904: bool,
    /// The cells to show.
    pub(super) area: Area,
    sheets: Vec<Sheet>,
    current: Current,
    text: Text,
    left_out: BTreeSet<LeftOut>,
    pub(super) has_formulas: bool,
    is_cut: bool,
    refusal: Option<String>,
}

impl<'a> View<'a> {
    pub(super) fn new(part: &'a Part) -> Self {
        Self {
            part,
            is_grid: part.grid || part.sheet.is_some() || part.range.is_some(),
            is_1904: false,
            area: Area::ALL,
            sheets: Vec::new(),
            current: Current::default(),
            text: Text::default(),
            left_out: BTreeSet::new(),
            has_formulas: false,
            is_cut: false,
            refusal: None,
        }
    }

    /// Calls `read` with the index of each sheet that is wanted.
    pub(super) fn each_sheet(
        &mut self,
        sheets: Vec<Sheet>,
        mut read: impl FnMut(usize, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let chosen = super::choose(&sheets, self.part);
        self.sheets = sheets;
        let (indexes, area) = match chosen {
            Ok(_) if self.part.outline_only => return Ok(()),
            Ok(chosen) => chosen,
            Err(refusal) => {
                self.refusal = Some(refusal);
                return Ok(());
            }
        };
        self.area = area;
        for index in indexes {
            if self.has_enough() {
                break;
            }
            let sheet = &self.sheets[index];
            self.current = Current { name: sheet.name.clone(), ..Current::default() };
            self.text.place(Place::Unknown);
            self.text.mark(&format!("Sheet: {}{}", sheet.name, if sheet.is_hidden { " (hidden)" } else { "" }))?;
            read(index, self)?;
            self.end_sheet()?;
        }
        Ok(())
    }

    /// Whether there are as many lines as were asked for. Reading then stops.
    pub(super) fn has_enough(&mut self) -> bool {
        self.is_cut |= self.part.lines.is_some_and(|lines| self.text.lines() > lines);
        self.is_cut
    }

    /// Whether nothing is wanted from this row on.
    pub(super) fn is_done_at(&mut self, row: usize) -> bool {
        row > self.area.last.row || self.has_enough()
    }

    /// Whether a cell's formula would be shown, which is worth knowing before it is put together.
    pub(super) fn wants_formula(&mut self, value: Value) -> bool {
        self.has_formulas = true;
        self.is_grid || matches!(value, Value::Missing)
    }

    pub(super) fn cell(&mut self, at: Address, cell: &Cell) -> Result<()> {
        if at.column >= MAX_COLUMNS {
            return Err(Problem::Damaged);
        }
        if !self.area.contains(at) {
            return Ok(());
        }
        let mut shown = if self.is_grid { cell.displayed(self.is_1904) } else { cell.plain(self.is_1904) };
        if shown.is_empty() {
            return Ok(());
        }
        if matches!(cell.value, Value::Missing) {
            self.text.remark("Some formulas have no up-to-date result in this file, so only the formula is shown.");
        }
        let is_row_hidden = self.current.hidden_row == Some(at.row);
        let merged = self.current.merged.remove(&at);
        if self.is_grid {
            shown.extend(merged.map(|area| format!(" [merged {area}]")));
        } else {
            self.left_out.extend(merged.map(|_| LeftOut::Merged));
            if is_row_hidden || self.is_column_hidden(at.column) {
                self.left_out.insert(LeftOut::Hidden);
            }
            if !self.left_out.contains(&LeftOut::Formats) && cell.loses_meaning(self.is_1904) {
                self.left_out.insert(LeftOut::Formats);
            }
        }
        if at.row != self.current.row.index {
            self.end_row()?;
        }
        self.current.held += shown.len();
        if self.current.held > TEXT_BYTES {
            return Err(Problem::Expands);
        }
        let (row, column) = (&mut self.current.row, at.column - self.area.first.column);
        (row.index, row.is_hidden) = (at.row, is_row_hidden);
        row.cells.resize(row.cells.len().max(column + 1), String::new());
        row.cells[column] = shown;
        Ok(())
    }

    /// To be said before the row's cells are given.
    pub(super) fn hide_row(&mut self, row: usize) {
        self.current.hidden_row = Some(row);
    }

    pub(super) fn hide_columns(&mut self, columns: RangeInclusive<usize>) {
        self.current.hidden_columns.resize(MAX_COLUMNS, false);
        let columns = *columns.start()..=*columns.end().min(&(MAX_COLUMNS - 1));
        self.current.hidden_columns.get_mut(columns).unwrap_or_default().fill(true);
    }

    fn is_column_hidden(&self, column: usize) -> bool {
        self.current.hidden_columns.get(column) == Some(&true)
    }

    /// Marked in its first cell if that is still to come, and otherwise after the rows.
    pub(super) fn merge(&mut self, area: Area) {
        if area.first != area.last && area.overlaps(self.area) {
            self.current.merged.insert(area.first, area);
        }
    }

    /// A line to follow the rows. One about no cell is given only with the whole sheet.
    pub(super) fn note(&mut self, about: Option<Area>, line: String) {
        if !line.is_empty() && about.map_or(self.area == Area::ALL, |about| about.overlaps(self.area)) {
            self.current.notes.push((about.map(|about| about.first), line));
        }
    }

    pub(super) fn link(&mut self, cells: Area, address: &str) {
        self.note(Some(cells), format!("Link in {cells}: {address}"));
    }

    /// A header or footer for printing. `kind` says which.
    pub(super) fn margin(&mut self, kind: &str, words: &str) {
        if !words.chars().any(char::is_alphanumeric) || matches!(words, "Page" | "Page of") {
            return;
        }
        let line = format!("Page {kind}: {words}");
        if !self.is_grid {
            self.left_out.insert(LeftOut::Margins);
        } else if self.current.notes.last().is_none_or(|(_, last)| *last != line) {
            self.note(None, line);
        }
    }

    pub(super) fn remark(&mut self, sentence: &str) {
        self.text.remark(sentence);
    }

    fn end_row(&mut self) -> Result<()> {
        let row = std::mem::take(&mut self.current.row);
        if !row.cells.iter().all(|cell| cell.trim().is_empty()) {
            self.current.waiting.push(row);
        }
        let is_measuring = self.is_grid && self.current.width == 0 && self.current.waiting.len() < ROWS_MEASURED;
        if is_measuring { Ok(()) } else { self.write_rows() }
    }

    fn write_rows(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.current.waiting);
        self.current.held = 0;
        let first_column = self.area.first.column;
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if self.is_grid && width > self.current.width {
            let titles = (first_column..first_column + width).map(|it| marked(letters(it), self.is_column_hidden(it)));
            let titles: Vec<_> = std::iter::once(String::new()).chain(titles).collect();
            self.text.place(Place::Unknown);
            self.text.row(&titles)?;
            (self.current.width, self.current.last_written) = (width, None);
        }
        for mut row in rows {
            let last = self.current.last_written.replace(row.index);
            if last.is_none_or(|last| last + 1 != row.index) {
                // Without row numbers, an empty line stands for the empty rows.
                if last.is_some() && !self.is_grid {
                    self.text.gap();
                }
                // The grid's first cell is the row's number, which lies before the first column.
                let column = first_column + usize::from(!self.is_grid);
                self.text.place(Place::Rows { sheet: self.current.name.clone(), row: row.index + 1, column });
            }
            if self.is_grid {
                row.cells.insert(0, marked((row.index + 1).to_string(), row.is_hidden));
            }
            self.text.row(&row.cells)?;
        }
        Ok(())
    }

    fn end_sheet(&mut self) -> Result<()> {
        if self.is_cut {
            return Ok(());
        }
        self.end_row()?;
        self.write_rows()?;
        let Current { name, merged, mut notes, last_written, .. } = std::mem::take(&mut self.current);
        if self.is_grid && !merged.is_empty() {
            let areas: Vec<_> = merged.values().map(Area::to_string).collect();
            notes.insert(0, (None, format!("Merged: {}", areas.join(", "))));
        } else if !merged.is_empty() {
            self.left_out.insert(LeftOut::Merged);
        }
        if last_written.is_none() && self.part.range.is_some() {
            self.text.remark("The cells of that range are empty.");
        }
        if last_written.is_some() && !notes.is_empty() {
            self.text.gap();
        }
        for (about, line) in notes {
            let place = about.map(|at| Place::Rows { sheet: name.clone(), row: at.row + 1, column: at.column + 1 });
            self.text.place(place.unwrap_or(Place::Unknown));
            // A line about a cell is cited as that cell, so it has to be one line, with no bars.
            self.text.line(&if about.is_some() { line.replace('\n', "<br>").replace('|', "\\|") } else { line })?;
        }
        Ok(())
    }

    pub(super) fn into_extract(mut self) -> Extract {
        let mut left_out: Vec<_> = self
            .left_out
            .iter()
            .map(|kind| match kind {
                LeftOut::Formats => "number formats (such as %, currency and leading zeros)",
                LeftOut::Merged => "which cells are merged",
                LeftOut::Hidden => "which rows or columns are hidden",
                LeftOut::Margins => "page headers and footers",
            })
            .collect();
        if !left_out.is_empty() {
            left_out.extend(self.has_formulas.then_some("formulas"));
            self.text.remark(format!(
                "This view leaves out: {}. Pass sheet to get the grid, which shows them.",
                left_out.join("; ")
            ));
        }
        let sheets = self.sheets.into_iter().map(|sheet| (sheet.name, sheet.used.map(|used| used.to_string())));
        let outline = Outline { pages: None, sheets: sheets.collect() };
        Extract { outline, is_cut: self.is_cut, refusal: self.refusal, ..self.text.into_extract() }
    }
}

fn marked(title: String, is_hidden: bool) -> String {
    if is_hidden { title + " (hidden)" } else { title }
}
