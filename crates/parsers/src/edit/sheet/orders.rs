//! What the caller's names of cells, ranges, rows and columns come to.

use batas_documents::model::{Address, Area, MAX_COLUMNS};
use batas_documents::{CellEdit, CellFormat, SheetEdit};

use super::check_count;
use crate::edit::{Outcome, refuse};
use crate::workbook::book::Book;
use crate::workbook::shift::Shift;
use crate::workbook::{SHEET_ROWS, cells_of, size_of_area, spanning};

/// The widest that Excel allows, in characters.
const MAX_WIDTH: u64 = 255;

/// What one of the caller's entries asks of one cell.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub at: Address,
    pub edit: &'a CellEdit,
    /// All the entry's cells.
    pub area: Area,
}

impl Order<'_> {
    pub(super) fn has_content(&self) -> bool {
        self.edit.value.is_some() || self.edit.formula.is_some()
    }
}

#[derive(Default)]
pub(super) struct Orders<'a> {
    /// In reading order, and for one cell in the caller's order.
    pub cells: Vec<Order<'a>>,
    /// The first and last column, and their width.
    pub widths: Vec<(usize, usize, u64)>,
}

/// The sheet's name, which a cell may give as in `Plan!B2`.
pub(super) fn sheet_name(edit: &SheetEdit) -> Outcome<Option<String>> {
    let mut sheet = edit.sheet.clone();
    for cell in &edit.cells {
        if let Some(own) = cell.cell.rsplit_once('!').map(|(own, _)| own.trim_matches('\'').replace("''", "'"))
            && sheet.get_or_insert_with(|| own.clone()).to_lowercase() != own.to_lowercase()
        {
            return refuse(format!("{} is on another sheet than the rest. Make one call for each sheet.", cell.cell));
        }
    }
    Ok(sheet)
}

pub(super) fn of<'a>(edits: &'a [CellEdit], book: &Book, sheet: usize) -> Outcome<Orders<'a>> {
    let (mut orders, mut used) = (Orders::default(), None);
    for edit in edits {
        let name = edit.cell.rsplit('!').next().unwrap_or_default();
        let is_whole = |area: Area| {
            area.last.row == Area::ALL.last.row
                || (area.last.column + 1 == MAX_COLUMNS && !name.contains(char::is_alphabetic))
        };
        let Some(mut area) = Area::parse(name).filter(|it| it.last.row < SHEET_ROWS || is_whole(*it)) else {
            return refuse(format!(
                "{:?} is not a cell or a range, such as B2 or B2:D9, up to XFD{SHEET_ROWS}.",
                edit.cell
            ));
        };
        match edit.format.width {
            Some(width @ ..=MAX_WIDTH) => orders.widths.push((area.first.column, area.last.column, width)),
            Some(_) => return refuse(format!("A column is at most {MAX_WIDTH} characters wide.")),
            None => {}
        }
        let has_content = Order { at: area.first, edit, area }.has_content();
        if !has_content && edit.format == (CellFormat { width: edit.format.width, ..CellFormat::default() }) {
            continue;
        }
        if is_whole(area) {
            if has_content {
                return refuse(format!("{name} has no end. Give a range such as B2:B40."));
            }
            let Area { last, .. } = *used.insert(used.map_or_else(|| used_cells(book, sheet), Ok)?);
            area.last.row = area.last.row.min(last.row).max(area.first.row);
            area.last.column = area.last.column.min(last.column).max(area.first.column);
        }
        check_count(orders.cells.len().saturating_add(size_of_area(area)))?;
        orders.cells.extend(cells_of(area).map(|at| Order { at, edit, area }));
    }
    orders.cells.sort_by_key(|order| order.at);
    let is_twice = |orders: &&[Order]| orders.iter().filter(|order| order.has_content()).count() > 1;
    match orders.cells.chunk_by(|one, other| one.at == other.at).find(is_twice).map(|it| it[0].at) {
        Some(at) => refuse(format!("{at} is given twice.")),
        None => Ok(orders),
    }
}

/// From A1 to the last row and column that hold something.
pub(super) fn used_cells(book: &Book, sheet: usize) -> Outcome<Area> {
    let mut used = Area::of(Address::default());
    book.walk(sheet, |mut walk| {
        while let Some(row) = walk.next_row()? {
            let last = row.cells()?.into_iter().rfind(|cell| cell.value.is_some() || cell.formula.is_some());
            used = last.map_or(used, |cell| spanning(used, Area::of(cell.at)));
        }
        Ok(())
    })?;
    Ok(used)
}

/// Deletions come first, so that inserted lines have the names that they were given.
pub(super) fn shifts(edit: &SheetEdit, sheet: usize) -> Outcome<Vec<Shift>> {
    let all = [
        (&edit.delete_rows, true, false),
        (&edit.delete_columns, false, false),
        (&edit.insert_rows, true, true),
        (&edit.insert_columns, false, true),
    ];
    let shift = |(lines, is_of_rows, is_insertion): (&String, bool, bool)| {
        let shift = Shift { sheet, is_of_rows, is_insertion, first: 0, count: 0 };
        let fits = |c: char| {
            matches!(c, ':' | '$' | ' ') || if is_of_rows { c.is_ascii_digit() } else { c.is_ascii_alphabetic() }
        };
        let range = if lines.contains(':') { lines.clone() } else { format!("{lines}:{lines}") };
        match Area::parse(&range).map(|area| shift.lines_of(area)) {
            Some((first, last)) if lines.chars().all(fits) && last < shift.limit() => {
                Ok(Shift { first, count: last - first + 1, ..shift })
            }
            _ if is_of_rows => refuse(format!("{lines:?} does not name rows. Give them as 5 or 5:7.")),
            _ => refuse(format!("{lines:?} does not name columns. Give them as C or C:D.")),
        }
    };
    all.into_iter().filter(|(lines, ..)| !lines.is_empty()).map(shift).collect()
}
