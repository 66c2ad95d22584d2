//! A workbook's cells as they are stored, for comparing.

use std::collections::HashMap;

use batas_documents::limits::CELLS_BYTES;
use batas_documents::model::{Address, Area, Block, Cell, Formula, Layout, Sheet, SheetSink, Value, letters};
use batas_documents::wire::CellRecord;
use batas_documents::{Part, Problem, StoredCell, render};

use super::super::container::Container;
use crate::{Result, damaged};

pub(crate) fn stored_cells(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut records = Records::default();
    super::cells(&Container::open(bytes)?, &Part::default(), &mut records)?;
    records.failure.map_or(Ok(records.bytes), Err)
}

#[derive(Default)]
struct Records {
    bytes: Vec<u8>,
    formats: HashMap<String, usize>,
    /// Of a method that cannot return one.
    failure: Option<Problem>,
}

impl Records {
    fn add(&mut self, record: &CellRecord) -> Result<()> {
        self.bytes = postcard::to_extend(record, std::mem::take(&mut self.bytes)).map_err(damaged)?;
        if self.bytes.len() > CELLS_BYTES { Err(Problem::Expands) } else { Ok(()) }
    }

    fn other(&mut self, text: Result<String>) {
        let added = text.and_then(|text| text.lines().try_for_each(|line| self.add(&CellRecord::Other(line))));
        self.failure = self.failure.or(added.err());
    }

    fn format_of(&mut self, cell: &Cell) -> Result<usize> {
        let code =
            Some(cell.style.format.code()).filter(|code| !code.is_empty() && !code.eq_ignore_ascii_case("General"));
        let struck = cell.style.look.is_struck.then_some("struck out");
        let parts = [code, struck, Some(&*cell.style.appearance).filter(|words| !words.is_empty())];
        let words = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if let Some(number) = self.formats.get(&words) {
            return Ok(*number);
        }
        self.add(&CellRecord::Format(&words))?;
        let number = self.formats.len();
        self.formats.insert(words, number);
        Ok(number)
    }
}

impl SheetSink for Records {
    fn start_sheet(&mut self, _: usize, sheet: &Sheet, _: Area) -> Result<()> {
        self.add(&CellRecord::Sheet(&sheet.name))?;
        if sheet.is_hidden { self.add(&CellRecord::Other("Hidden sheet")) } else { Ok(()) }
    }

    fn cell(&mut self, cell: &Cell) -> Result<()> {
        let value = match cell.value {
            // A run with a look of its own, such as a struck word, is part of what the text says.
            Value::Text(runs) if runs.iter().any(|run| run.look.is_some()) => render::shown(cell).into(),
            Value::NotCalculated | Value::Object => render::shown(cell).into(),
            _ => cell.bare(),
        };
        let formula = match cell.formula {
            None => String::new(),
            Some(Formula::Known { text, fills: None }) => text.to_owned(),
            Some(Formula::Known { text, fills: Some(cells) }) => format!("{text} [fills {cells}]"),
            Some(Formula::Unknown) => "[not shown]".to_owned(),
        };
        let (is_text, format) = (matches!(cell.value, Value::Text(_)), self.format_of(cell)?);
        self.add(&CellRecord::Cell(StoredCell { at: cell.at, value: &value, is_text, formula: &formula, format }))
    }

    fn layout(&mut self, layout: Layout) {
        self.other(Ok(match layout {
            Layout::HiddenRow(row) => format!("Hidden row {}", row + 1),
            Layout::HiddenColumns(columns) => {
                format!("Hidden columns {}:{}", letters(*columns.start()), letters(*columns.end()))
            }
            Layout::Merged(area) => format!("Merged {area}"),
        }));
    }

    fn attachment(&mut self, _: Option<Address>, content: Vec<Block>) {
        self.other(render::text_of(&content));
    }
}
