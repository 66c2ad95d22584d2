//! The names of cells, such as `B2`, and of areas, such as `B2:F40`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most that a spreadsheet program allows.
pub const MAX_COLUMNS: usize = 16_384;
pub const MAX_ROWS: usize = 1 << 24;

/// Both count from 0. Cells are ordered as they are read: by row, and then by column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    pub row: usize,
    pub column: usize,
}

impl Address {
    pub fn parse(name: &str) -> Option<Self> {
        let (column, row) = halves(name)?;
        Some(Self { row: row?, column: column? })
    }

    /// The row and the column.
    pub fn pair(self) -> (u32, u32) {
        (self.row as u32, self.column as u32)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{}{}", letters(self.column), self.row.saturating_add(1))
    }
}

pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.to_string() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

/// The column and the row of `B2`, `B` or `2`.
fn halves(name: &str) -> Option<(Option<usize>, Option<usize>)> {
    let name = name.trim().trim_start_matches('$');
    let (letters, digits) = name.split_at(name.bytes().take_while(u8::is_ascii_alphabetic).count());
    let digits = digits.trim_start_matches('$');
    if letters.len() > 3 || name.is_empty() {
        return None;
    }
    let column = letters.bytes().fold(0, |sum, letter| sum * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1);
    let row = if digits.is_empty() { None } else { Some(digits.parse::<usize>().ok()?.checked_sub(1)?) };
    (column <= MAX_COLUMNS && row.is_none_or(|row| row < MAX_ROWS)).then_some((column.checked_sub(1), row))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub first: Address,
    pub last: Address,
}

impl Area {
    pub const ALL: Self =
        Self { first: Address { row: 0, column: 0 }, last: Address { row: MAX_ROWS - 1, column: MAX_COLUMNS - 1 } };

    pub fn new(rows: (usize, usize), columns: (usize, usize)) -> Self {
        Self {
            first: Address { row: rows.0.min(rows.1), column: columns.0.min(columns.1) },
            last: Address { row: rows.0.max(rows.1), column: columns.0.max(columns.1) },
        }
    }

    pub fn of(cell: Address) -> Self {
        Self { first: cell, last: cell }
    }

    /// Also one cell, whole columns (`B:D`) and whole rows (`2:40`).
    pub fn parse(name: &str) -> Option<Self> {
        let Some((first, last)) = name.split_once(':') else { return Address::parse(name).map(Self::of) };
        let (first, last) = (halves(first)?, halves(last)?);
        let rows = (first.1.unwrap_or(0), last.1.unwrap_or(MAX_ROWS - 1));
        Some(Self::new(rows, (first.0.unwrap_or(0), last.0.unwrap_or(MAX_COLUMNS - 1))))
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self.first.row <= other.last.row && other.first.row <= self.last.row)
            && (self.first.column <= other.last.column && other.first.column <= self.last.column)
    }

    pub fn contains(self, cell: Address) -> bool {
        self.overlaps(Self::of(cell))
    }
}

impl fmt::Display for Area {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        if self.first == self.last { write!(to, "{}", self.first) } else { write!(to, "{}:{}", self.first, self.last) }
    }
}
