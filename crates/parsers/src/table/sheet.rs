//! A workbook's typed cells as rows of fields.

use batas_documents::model::{Area, Cell, Layout, Sheet, SheetSink, Value};
use batas_documents::query::Hints;
use batas_documents::{Part, Problem};

use super::cells::Cells;
use super::field::{Field, Grid};
use super::number::currency_of_format;
use crate::failure::{Outcome, refuse};
use crate::office::container::Container;
use crate::office::sheets::{self, Workbook};

/// Merged cells are listed after a sheet's rows, so finding them takes a second pass over it.
const MERGED_CELLS_UP_TO_BYTES: usize = 2 << 20;

pub(crate) fn sheets(bytes: &[u8]) -> Outcome<Vec<Sheet>> {
    let part = Part { outline_only: true, ..Part::default() };
    Ok(sheets::cells(&Container::open(bytes)?, &part, &mut Collector::default())?.sheets)
}

/// The sheet that `hints` name, or else the first that is visible. Also gives its name.
pub(crate) fn read_sheet(bytes: &[u8], hints: &Hints) -> Outcome<(String, Cells<'static>)> {
    let part = Part {
        sheet: hints.sheet.clone(),
        range: hints.range.clone().or_else(|| Some(Area::ALL.to_string())),
        ..Part::default()
    };
    let mut found = Collector { finds_merged: bytes.len() <= MERGED_CELLS_UP_TO_BYTES, ..Collector::default() };
    if let Workbook { refusal: Some(refusal), .. } = sheets::cells(&Container::open(bytes)?, &part, &mut found)? {
        return refuse(refusal);
    }
    let mut remarks = Vec::new();
    if found.fill_merged() {
        remarks.push("Text in cells that are merged downwards counts for each of their rows.".to_owned());
    }
    if found.hidden_rows > 0 {
        remarks.push(format!("Hidden rows are included: {}.", found.hidden_rows));
    }
    Ok((found.name, Cells::Sheet { rows: found.rows, remarks }))
}

#[derive(Default)]
struct Collector {
    finds_merged: bool,
    name: String,
    rows: Grid,
    merged: Vec<Area>,
    hidden_rows: usize,
}

impl Collector {
    /// A number is not repeated, or it would be summed twice. Says whether anything was filled.
    fn fill_merged(&mut self) -> bool {
        let mut has_filled = false;
        for area in &self.merged {
            let first = self.rows.partition_point(|(number, _)| *number <= area.first.row);
            let top = self.rows.get(first).filter(|(number, _)| *number == area.first.row + 1);
            let top = top.map(|(_, fields)| Field::at(fields, area.first.column).clone());
            let Some(label) = top.filter(|top| matches!(top, Field::Text(text) if super::number::read(text).is_none()))
            else {
                continue;
            };
            for (_, fields) in self.rows[first + 1..].iter_mut().take_while(|(number, _)| *number <= area.last.row + 1)
            {
                fields.resize(fields.len().max(area.first.column + 1), Field::Empty);
                (fields[area.first.column], has_filled) = (label.clone(), true);
            }
        }
        has_filled
    }
}

impl SheetSink for Collector {
    fn start_sheet(&mut self, _: usize, sheet: &Sheet, _: Area) -> Result<(), Problem> {
        self.name.clone_from(&sheet.name);
        Ok(())
    }

    fn cell(&mut self, cell: &Cell) -> Result<(), Problem> {
        let field = match cell.value {
            Value::Number(number) if !cell.style.format.is_date() => {
                Field::Number(number, currency_of_format(cell.style.format.code()))
            }
            Value::NotCalculated => Field::Unusable("a formula that is not calculated".into()),
            Value::Error(word) => Field::Unusable(word.to_owned().into()),
            _ => Field::text(cell.bare().into_owned().into()),
        };
        if self.rows.last().is_none_or(|(number, _)| *number != cell.at.row + 1) {
            let width = self.rows.last().map_or(0, |(_, fields)| fields.len());
            self.rows.push((cell.at.row + 1, Vec::with_capacity(width)));
        }
        if let Some((_, fields)) = self.rows.last_mut() {
            fields.resize(fields.len().max(cell.at.column + 1), Field::Empty);
            fields[cell.at.column] = field;
        }
        Ok(())
    }

    fn wants_formulas(&self) -> bool {
        false
    }

    fn wants_attachments(&self) -> bool {
        self.finds_merged
    }

    fn layout(&mut self, layout: Layout) {
        match layout {
            Layout::HiddenRow(_) => self.hidden_rows += 1,
            Layout::Merged(area) if area.first.row < area.last.row => self.merged.push(area),
            _ => {}
        }
    }
}
