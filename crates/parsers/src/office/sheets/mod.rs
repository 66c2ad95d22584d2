//! Workbooks: each sheet by name, a row to a line.
//!
//! A format's reader lists the sheets, and then hands the cells of those that are wanted to a
//! [`View`], in order. It asks the view as it goes whether more is wanted, so that the first rows
//! of a large sheet cost no more than those rows.

pub(crate) mod address;
mod attachments;
mod binary;
mod cell;
pub(crate) mod format;
pub(super) mod ods;
mod view;
pub(super) mod xls;
pub(super) mod xlsb;
pub(crate) mod xlsx;

use batas_documents::{Extract, Part};

use crate::Result;
use address::Area;
use view::View;

/// Merged cells are listed after a sheet's rows. In a part up to this size they are fetched first,
/// to be marked in their places.
const LOOK_AHEAD_BYTES: u64 = 8 << 20;
const END_NOT_READ: &str =
    "This sheet is large and lists its merged cells and links after its last row, so none are marked here.";
/// A refusal names no more sheets than this.
const MAX_NAMED: usize = 50;

pub(super) fn read(part: &Part, read: impl FnOnce(&mut View) -> Result<()>) -> Result<Extract> {
    let mut view = View::new(part);
    read(&mut view)?;
    Ok(view.into_extract())
}

struct Sheet {
    name: String,
    is_hidden: bool,
    /// The cells that it uses, if the file says so.
    used: Option<Area>,
}

/// The indexes of the sheets that are asked for and the cells to show of each, or why there are none.
fn choose(sheets: &[Sheet], part: &Part) -> std::result::Result<(Vec<usize>, Area), String> {
    if !part.pages.is_empty() {
        return Err("A workbook has no pages. Use sheet and range to read a part of it.".to_owned());
    }
    let (mut wanted, mut area) = (part.sheet.clone(), Area::ALL);
    if let Some(range) = &part.range {
        let (sheet, cells) =
            range.rsplit_once('!').map_or((None, range.as_str()), |(sheet, cells)| (Some(sheet), cells));
        wanted = wanted.or(sheet.map(|sheet| sheet.trim_matches('\'').replace("''", "'")));
        area = Area::parse(cells).ok_or("The range is not understood. Give one such as B2:F40, B2, B:D or 2:40.")?;
    }
    let index = match &wanted {
        None if part.range.is_none() => return Ok(((0..sheets.len()).collect(), area)),
        None => sheets.iter().position(|sheet| !sheet.is_hidden),
        Some(wanted) => sheets.iter().position(|sheet| sheet.name == *wanted).or_else(|| {
            sheets.iter().position(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase())
        }),
    };
    index.map(|index| (vec![index], area)).ok_or_else(|| {
        let names: Vec<_> = sheets.iter().take(MAX_NAMED).map(|sheet| format!("{:?}", sheet.name)).collect();
        let more = if sheets.len() > MAX_NAMED { " and more" } else { "" };
        format!("There is no sheet {:?}. The sheets are {}{more}.", wanted.unwrap_or_default(), names.join(", "))
    })
}
