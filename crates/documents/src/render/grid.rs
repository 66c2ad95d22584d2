//! A sheet as its grid: column letters, row numbers, values as they are displayed, and formulas.

use std::collections::BTreeMap;

use super::blocks::{escape, hidden_if, push_cell};
use super::inline::mark;
use super::map::Mapped;
use super::{Renderer, Result, line_of};
use crate::limits::TEXT_BYTES;
use crate::model::{
    Address, Area, Block, Cell, Division, Formula, Layout, Look, MAX_COLUMNS, Sheet, SheetSink, Spans, Value, letters,
};
use crate::{Part, Place, Problem};

/// The line of column letters is as wide as this many rows. A wider row gets a new one.
const ROWS_MEASURED: usize = 100;
/// A byte is cited by a walk over the cells of its place, so a place ends with the row that passes this many.
const CELLS_IN_A_PLACE: usize = 1024;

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
    index: usize,
    first_column: usize,
    is_whole: bool,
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
    attachments: Vec<(Option<Address>, Vec<Block>)>,
}

/// Gives a [`Renderer`] the sheets of a workbook.
pub struct Grid<'a> {
    text: &'a mut Renderer,
    wanted_lines: Option<usize>,
    shows_formats: bool,
    sheet: Current,
}

impl<'a> Grid<'a> {
    pub fn new(text: &'a mut Renderer, part: &Part) -> Self {
        Self { text, wanted_lines: part.lines, shows_formats: part.shows_formats, sheet: Current::default() }
    }

    fn end_row(&mut self) -> Result<()> {
        let row = std::mem::take(&mut self.sheet.row);
        if !row.cells.iter().all(|cell| cell.trim().is_empty()) {
            self.sheet.waiting.push(row);
        }
        if self.sheet.width == 0 && self.sheet.waiting.len() < ROWS_MEASURED { Ok(()) } else { self.write_rows() }
    }

    fn write_rows(&mut self) -> Result<()> {
        let sheet = &mut self.sheet;
        sheet.held = 0;
        let width = sheet.waiting.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if width > sheet.width {
            let title = |column| hidden_if(sheet.hidden_columns.get(column) == Some(&true), letters(column));
            let titles = (sheet.first_column..sheet.first_column + width).map(title);
            self.text.place(Place::Unknown);
            self.text.push(&Block::Table(vec![std::iter::once(String::new()).chain(titles).collect()]))?;
            (sheet.width, sheet.last_written) = (width, None);
        }
        for row in sheet.waiting.drain(..) {
            let follows = sheet.last_written.replace(row.index).is_some_and(|last| last + 1 == row.index);
            let has_room =
                |place: &Place| matches!(place, Place::Rows { widths, .. } if widths.len() < CELLS_IN_A_PLACE);
            if !follows || !self.text.places.last().is_some_and(|(_, place)| has_room(place)) {
                let first = Address { row: row.index, column: sheet.first_column };
                self.text.place(Place::Rows { sheet: sheet.index, first, widths: Vec::new() });
            }
            let Some((_, Place::Rows { widths, .. })) = self.text.places.last_mut() else { continue };
            let (mut line, mut start, last) = (Mapped::from("|".to_owned()), 0, row.cells.len());
            let number = hidden_if(row.is_hidden, (row.index + 1).to_string());
            for (index, cell) in std::iter::once(number).chain(row.cells).enumerate() {
                push_cell(&mut line, cell.into());
                // The bar before a cell is that cell's, and the last one has the end of the line too.
                let end = if index == last { line.text.len() + 1 } else { line.text.len() - 1 };
                widths.push((end - std::mem::replace(&mut start, end)) as u32);
            }
            widths.push(0);
            self.text.lines.line(line)?;
        }
        Ok(())
    }
}

impl SheetSink for Grid<'_> {
    fn start_sheet(&mut self, index: usize, sheet: &Sheet, area: Area) -> Result<()> {
        self.sheet =
            Current { index, first_column: area.first.column, is_whole: area == Area::ALL, ..Current::default() };
        self.text.push(&Block::Division(Division::Titled(hidden_if(sheet.is_hidden, format!("Sheet: {}", sheet.name)))))
    }

    fn cell(&mut self, cell: &Cell) -> Result<()> {
        let mut text = with_formula(shown(cell), cell.formula);
        if self.shows_formats {
            let words = [&*cell.style.appearance, cell.style.format.code()].into_iter().filter(|it| !it.is_empty());
            match words.collect::<Vec<_>>().join(", ") {
                words if words.is_empty() => {}
                words => text += &format!("{}[{words}]", if text.is_empty() { "" } else { " " }),
            }
        }
        if text.is_empty() {
            return Ok(());
        }
        if cell.value == Value::NotCalculated {
            self.text.remark("Some formulas have no up-to-date result in this file, so only the formula is shown.");
        }
        text.extend(self.sheet.merged.remove(&cell.at).map(|area| format!(" [merged {area}]")));
        if cell.at.row != self.sheet.row.index {
            self.end_row()?;
        }
        self.sheet.held += text.len();
        if self.sheet.held > TEXT_BYTES {
            return Err(Problem::Expands);
        }
        let (row, column) = (&mut self.sheet.row, cell.at.column.saturating_sub(self.sheet.first_column));
        (row.index, row.is_hidden) = (cell.at.row, self.sheet.hidden_row == Some(cell.at.row));
        row.cells.resize(row.cells.len().max(column + 1), String::new());
        row.cells[column] = text;
        Ok(())
    }

    fn end_sheet(&mut self) -> Result<()> {
        self.end_row()?;
        self.write_rows()?;
        let Current { index, is_whole, merged, mut attachments, last_written, .. } = std::mem::take(&mut self.sheet);
        if !merged.is_empty() {
            let areas: Vec<_> = merged.values().map(Area::to_string).collect();
            attachments.insert(0, (None, vec![Block::labelled("Merged", vec![Block::of(&*areas.join(", "))])]));
        }
        if last_written.is_none() && !is_whole {
            self.text.remark("The cells of that range are empty.");
        }
        if last_written.is_some() && !attachments.is_empty() {
            self.text.lines.gap();
        }
        for (about, content) in attachments {
            self.text.place(about.map_or(Place::Unknown, |at| Place::SheetCell { sheet: index, at }));
            let mut lines = self.text.lines.trimmed(&content)?;
            // So that a search shows the cell's name on the line that it finds.
            if about.is_some() {
                escape(&mut lines);
            }
            self.text.lines.line(lines)?;
        }
        Ok(())
    }

    fn has_enough(&self) -> bool {
        self.text.has_more_than(self.wanted_lines)
    }

    fn layout(&mut self, layout: Layout) {
        match layout {
            Layout::HiddenRow(row) => self.sheet.hidden_row = Some(row),
            Layout::HiddenColumns(columns) => {
                self.sheet.hidden_columns.resize(MAX_COLUMNS, false);
                let columns = *columns.start()..=*columns.end().min(&(MAX_COLUMNS - 1));
                self.sheet.hidden_columns.get_mut(columns).unwrap_or_default().fill(true);
            }
            // Marked in its first cell if that is still to come, and otherwise after the rows.
            Layout::Merged(area) => drop(self.sheet.merged.insert(area.first, area)),
        }
    }

    fn attachment(&mut self, about: Option<Address>, content: Vec<Block>) {
        self.sheet.attachments.push((about, content));
    }

    fn remark(&mut self, sentence: &str) {
        self.text.remark(sentence);
    }
}

/// A cell's value as a spreadsheet program displays it, in the notation of all text.
pub fn shown(cell: &Cell) -> String {
    let (format, look) = (&cell.style.format, cell.style.look);
    let struck = |text: String| {
        if !look.is_struck {
            return text;
        }
        let mut spans = Spans::default();
        spans.push(&text, Look { is_struck: true, ..Look::default() });
        line_of(&spans)
    };
    let (displayed, value) = match (cell.displayed, cell.value) {
        (Some(displayed), _) => return line_of(displayed),
        (_, Value::NotCalculated) => return mark("not calculated", ""),
        (_, Value::Object) => return mark("Picture or linked data, not shown", ""),
        (_, Value::Number(number)) => match format.show(number, cell.is_1904) {
            displayed if displayed.is_empty() => (displayed, struck(cell.bare().into_owned())),
            displayed => return struck(displayed),
        },
        (_, Value::Text(runs)) => {
            let words = match runs {
                [run] if run.look.unwrap_or(look) == Look::default() && run.text.is_ascii() => run.text.clone(),
                _ => line_of(&runs.iter().fold(Spans::default(), |mut spans, run| {
                    spans.push(&run.text, run.look.unwrap_or(look));
                    spans
                })),
            };
            match format.show_text(&words).filter(|_| !words.is_empty()) {
                Some(displayed) => (displayed, words),
                None => return words,
            }
        }
        _ => return struck(cell.bare().into_owned()),
    };
    if displayed.is_empty() { mark("hidden", &value) } else { displayed }
}

fn with_formula(shown: String, formula: Option<Formula>) -> String {
    let space = if shown.is_empty() { "" } else { " " };
    match formula {
        None => shown,
        Some(Formula::Known { text, fills: None }) => format!("{shown}{space}{{={text}}}"),
        Some(Formula::Known { text, fills: Some(cells) }) => format!("{shown}{space}{{={text} [fills {cells}]}}"),
        Some(Formula::Unknown) => format!("{shown}{space}{{=[formula not shown]}}"),
    }
}
