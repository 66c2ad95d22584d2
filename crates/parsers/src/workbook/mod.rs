//! What editing and calculating both know of an .xlsx file: its sheets, names and tables, and the text of its formulas.

pub(crate) mod areas;
pub(crate) mod book;
pub(crate) mod formula;
pub(crate) mod pivot;
pub(crate) mod shift;
pub(crate) mod stale;
pub(crate) mod table;

use batas_documents::model::{Address, Area};

/// The most that Excel allows.
pub(crate) const SHEET_ROWS: usize = 1 << 20;

/// In reading order.
pub(crate) fn cells_of(Area { first, last }: Area) -> impl Iterator<Item = Address> {
    (first.row..=last.row).flat_map(move |row| (first.column..=last.column).map(move |column| Address { row, column }))
}

pub(crate) fn size_of_area(Area { first, last }: Area) -> usize {
    (last.row - first.row + 1).saturating_mul(last.column - first.column + 1)
}

/// The smallest area that holds both.
pub(crate) fn spanning(one: Area, other: Area) -> Area {
    Area::new(
        (one.first.row.min(other.first.row), one.last.row.max(other.last.row)),
        (one.first.column.min(other.first.column), one.last.column.max(other.last.column)),
    )
}
