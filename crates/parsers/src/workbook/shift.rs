//! Where cells go when whole rows or columns are inserted or deleted. A *line* is a row or a column, counted from 0.

use std::fmt;

use batas_documents::model::{Address, Area, MAX_COLUMNS, letters};

use super::SHEET_ROWS;

#[derive(Clone, Copy)]
pub(crate) struct Shift {
    pub sheet: usize,
    pub is_of_rows: bool,
    pub is_insertion: bool,
    pub first: usize,
    pub count: usize,
}

impl Shift {
    pub(crate) fn limit(self) -> usize {
        if self.is_of_rows { SHEET_ROWS } else { MAX_COLUMNS }
    }

    pub(crate) fn inverse(self) -> Self {
        Self { is_insertion: !self.is_insertion, ..self }
    }

    /// Nothing for a line that is deleted, or pushed off the sheet.
    pub(crate) fn line(self, line: usize) -> Option<usize> {
        match self.is_insertion {
            _ if line < self.first => Some(line),
            true => line.checked_add(self.count).filter(|moved| *moved < self.limit()),
            false => (line >= self.first + self.count).then(|| line - self.count),
        }
    }

    /// The first and last line of a range. It grows with lines inside it, and not with those at its edges.
    pub(crate) fn span(self, (first, last): (usize, usize)) -> Option<(usize, usize)> {
        let end = self.limit() - 1;
        let (new_first, new_last) = match self.is_insertion {
            _ if first == 0 && last >= end => (0, end),
            true => (self.line(first)?, self.line(last).unwrap_or(end)),
            false => (self.line(first).unwrap_or(self.first), self.line(last).or(self.first.checked_sub(1))?),
        };
        (new_first <= new_last).then_some((new_first, new_last))
    }

    pub(crate) fn lines_of(self, Area { first, last }: Area) -> (usize, usize) {
        if self.is_of_rows { (first.row, last.row) } else { (first.column, last.column) }
    }

    fn with_lines(self, Area { first, last }: Area, lines: (usize, usize)) -> Area {
        if self.is_of_rows {
            Area::new(lines, (first.column, last.column))
        } else {
            Area::new((first.row, last.row), lines)
        }
    }

    pub(crate) fn area(self, area: Area) -> Option<Area> {
        Some(self.with_lines(area, self.span(self.lines_of(area))?))
    }

    pub(crate) fn cell(self, at: Address) -> Option<Address> {
        Some(self.area(Area::of(at))?.first)
    }

    /// Whether an area gains or loses lines.
    pub(crate) fn resizes(self, area: Area) -> bool {
        let (first, last) = self.lines_of(area);
        self.span((first, last)).is_none_or(|(new_first, new_last)| new_last - new_first != last - first)
    }

    /// Every range that is resized has one of these cells.
    pub(crate) fn band(self) -> Area {
        self.with_lines(
            Area::ALL,
            (self.first, if self.is_insertion { self.first } else { self.first + self.count - 1 }),
        )
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let name = |line: usize| if self.is_of_rows { (line + 1).to_string() } else { letters(line) };
        write!(to, "{}:{}", name(self.first), name(self.first + self.count - 1))
    }
}
