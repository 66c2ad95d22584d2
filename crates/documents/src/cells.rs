//! All that a workbook stores, cell by cell, on its way from the child. Two of these are compared for a diff.

use serde::{Deserialize, Serialize};

use crate::model::Address;

/// A reply to [`Job::Cells`](crate::wire::Job::Cells) is a run of these.
#[derive(Serialize, Deserialize)]
pub enum CellRecord<'a> {
    Sheet(&'a str),
    /// It has the next number, counting from 0.
    Format(&'a str),
    Cell(#[serde(borrow)] StoredCell<'a>),
    /// One line on what else the sheet holds, such as a comment or a hidden row.
    Other(&'a str),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StoredCell<'a> {
    pub at: Address,
    /// With no number format: `0.15` for 15%.
    pub value: &'a str,
    pub is_text: bool,
    /// Without its `=`. Empty if there is none.
    pub formula: &'a str,
    /// The number of its format.
    pub format: usize,
}

#[derive(Default)]
pub struct StoredWorkbook<'a> {
    pub sheets: Vec<StoredSheet<'a>>,
    /// In words, such as `0.00%, bold`.
    pub formats: Vec<&'a str>,
}

#[derive(Default)]
pub struct StoredSheet<'a> {
    pub name: &'a str,
    /// By row and then by column, each once.
    pub cells: Vec<StoredCell<'a>>,
    pub others: Vec<&'a str>,
}

impl<'a> StoredWorkbook<'a> {
    /// `None` if the child has talked nonsense.
    pub fn decode(mut reply: &'a [u8]) -> Option<Self> {
        let mut workbook = Self::default();
        while !reply.is_empty() {
            let record;
            (record, reply) = postcard::take_from_bytes(reply).ok()?;
            match record {
                CellRecord::Sheet(name) => workbook.sheets.push(StoredSheet { name, ..StoredSheet::default() }),
                CellRecord::Format(words) => workbook.formats.push(words),
                CellRecord::Cell(cell) => {
                    let is_sound = cell.format < workbook.formats.len() && crate::model::Area::ALL.contains(cell.at);
                    workbook.sheets.last_mut().filter(|_| is_sound)?.cells.push(cell);
                }
                CellRecord::Other(line) => workbook.sheets.last_mut()?.others.push(line),
            }
        }
        for sheet in &mut workbook.sheets {
            sheet.cells.sort_by_key(|cell| cell.at);
            sheet.cells.dedup_by_key(|cell| cell.at);
        }
        Some(workbook)
    }
}
