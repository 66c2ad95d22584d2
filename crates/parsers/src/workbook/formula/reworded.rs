//! A formula as it reads once lines are inserted or deleted, or a table's column has a new name.

use super::reads::{is_another_file, items, sheet_range};
use super::{Kind, Token, tokens};
use crate::office::sheets::xlsx::tags::spliced;
use crate::workbook::book::Book;
use crate::workbook::shift::Shift;
use crate::workbook::table::Table;

pub(crate) const GONE: &str = "#REF!";

#[derive(Clone, Copy)]
pub(crate) enum Rewording<'a> {
    Shift(Shift),
    /// Each new name comes with the sheet's column.
    Headings(&'a Table, &'a [(usize, String)]),
}

impl Rewording<'_> {
    /// `own` is the formula's sheet. A defined name has none, and what it names without a `$` is not one place.
    pub(crate) fn of(self, formula: &str, own: Option<usize>, book: &Book) -> String {
        let change = |Token { kind, sheets, span }| {
            let text = match (kind, self) {
                _ if sheets.is_some_and(is_another_file) => return None,
                (Kind::Cells(reference), Self::Shift(shift)) => {
                    let range = sheets.map_or(own.map(|own| own..=own), |names| sheet_range(names, book))?;
                    (range == (shift.sheet..=shift.sheet)).then_some(())?;
                    match reference.shifted(shift, own.is_none()) {
                        Some(shifted) if shifted == reference => return None,
                        shifted => shifted.map_or_else(|| GONE.to_owned(), |it| it.to_string()),
                    }
                }
                (Kind::Table(name, inside), _) => self.columns(book.table(name)?, inside)?,
                _ => return None,
            };
            Some((span, text))
        };
        spliced(formula, tokens(formula).into_iter().filter_map(change).collect())
    }

    /// Nothing if the reference stays as it is.
    fn columns(self, table: &Table, inside: &str) -> Option<String> {
        let (keywords, names): (Vec<_>, Vec<_>) = items(inside).into_iter().partition(|(is_keyword, _)| *is_keyword);
        let columns: Vec<_> = names.iter().map(|(_, name)| table.column(name)).collect::<Option<_>>()?;
        let heading = |column: usize| table.headings[column - table.area.first.column].as_str();
        let mut new: Vec<_> = match self {
            Self::Headings(renamed, new) if renamed.part == table.part => {
                let renamed = |column: usize| new.iter().find(|(it, _)| *it == column).map(|(_, name)| name.as_str());
                columns.iter().find_map(|column| renamed(*column))?;
                columns.iter().map(|column| renamed(*column).unwrap_or(heading(*column))).collect()
            }
            Self::Shift(shift) if shift.sheet == table.sheet && !shift.is_of_rows => {
                columns.iter().find(|column| shift.line(**column).is_none())?;
                let mut left = (*columns.iter().min()?..=*columns.iter().max()?).filter(|it| shift.line(*it).is_some());
                let Some(first) = left.next() else { return Some(GONE.to_owned()) };
                vec![heading(first), heading(left.next_back().unwrap_or(first))]
            }
            _ => return None,
        };
        new.dedup();
        let coded = |name: &&str| {
            let signs = |c: char| "[]#'".contains(c).then_some('\'').into_iter().chain([c]);
            format!("[{}]", name.chars().flat_map(signs).collect::<String>())
        };
        let columns = new.iter().map(coded).collect::<Vec<_>>().join(":");
        let keywords: String = keywords.iter().map(|(_, keyword)| format!("[{keyword}],")).collect();
        let is_bare = keywords.is_empty() && new.len() == 1;
        Some(if is_bare { format!("{}{columns}", table.name) } else { format!("{}[{keywords}{columns}]", table.name) })
    }
}
