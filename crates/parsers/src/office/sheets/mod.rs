//! Workbooks, as a stream of typed cells.
//!
//! A format's reader lists the sheets, and then hands the cells of those that are wanted to a [`SheetSink`], in order.
//! It asks as it goes whether more is wanted, so that the first rows of a large sheet cost no more than those rows.

mod attachments;
mod binary;
mod ods;
mod reading;
mod stored;
mod xls;
mod xlsb;
mod xlsb_records;
pub(crate) mod xlsx;

use batas_documents::model::SheetSink;
use batas_documents::render::{Grid, Renderer};
use batas_documents::{Extract, Outline, Part, Problem};

use super::container::Container;
use crate::Result;
use reading::Reading;
pub(crate) use reading::Workbook;
pub(crate) use stored::stored_cells;

/// Merged cells are listed after a sheet's rows. In a part up to this size they are fetched first,
/// to be marked in their places.
const LOOK_AHEAD_BYTES: u64 = 8 << 20;
const END_NOT_READ: &str =
    "This sheet is large and lists its merged cells and links after its last row, so none are marked here.";

/// Gives `sink` the cells that `part` asks for: those of every sheet, unless it names a sheet or a range.
pub(crate) fn cells(file: &Container, part: &Part, sink: &mut dyn SheetSink) -> Result<Workbook> {
    let mut reading = Reading::new(part, sink);
    match file {
        Container::Xlsx(package, main) => xlsx::read(package, main, &mut reading)?,
        Container::Xlsb(bytes, package, main) => xlsb::read(bytes, package, main, &mut reading)?,
        Container::Xls(bytes) => xls::read(bytes, &mut reading)?,
        Container::Ods(package) => ods::read(package, &mut reading)?,
        Container::Word(..) | Container::Slides(..) | Container::OpenDocument(_) => return Err(Problem::Unsupported),
    }
    Ok(reading.workbook)
}

pub(super) fn grid(file: &Container, part: &Part, text: &mut Renderer) -> Result<Extract> {
    let Workbook { sheets, is_cut, refusal } = cells(file, part, &mut Grid::new(text, part))?;
    let sheets = sheets.into_iter().map(|sheet| (sheet.name, sheet.used.map(|used| used.to_string())));
    Ok(Extract { outline: Outline { pages: None, sheets: sheets.collect() }, is_cut, refusal, ..text.finish() })
}
