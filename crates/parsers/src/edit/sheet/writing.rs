//! Puts the changes to one sheet into the file, with all that follows from them, and reads them back.

use batas_documents::Problem;

use super::changes::{Cell, Changes, Content};
use super::parts::Lists;
use super::styles::Styles;
use super::{links, metadata, splice};
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, exact_part, refuse};
use crate::office::package::Package;
use crate::office::sheets::xlsx::strings::Strings;
use crate::workbook::book::Book;
use crate::workbook::formula::{Form, SharedFormulas};
use crate::workbook::pivot::Pivot;
use crate::workbook::stale::Stale;
use crate::workbook::table::Table;

pub(super) fn write(
    bytes: &[u8],
    book: &Book,
    edited: usize,
    changes: &Changes,
    stale: &Stale,
    styles: &Styles,
) -> Outcome<Vec<u8>> {
    let (package, unchanged) = (&book.links.package, Changes::default());
    let (mut lists, mut rewrite) = (Lists::of(book), Rewrite::of(bytes));
    let spills = |cell: &Cell| matches!(cell.content, Content::Formula { form: Form::Spilling, .. });
    let mark =
        if changes.cells.values().any(spills) { metadata::spill_mark(book, &mut lists, &mut rewrite)? } else { 0 };
    for (sheet, stale) in stale.sheets.iter().enumerate() {
        let changes = if sheet == edited { changes } else { &unchanged };
        if let Some(part) = &book.sheets[sheet].part
            && !(changes.is_empty() && stale.cells.is_empty() && stale.areas.is_empty())
        {
            rewrite.put_with(part, move |out| {
                Ok(book.walk(sheet, |walk| splice::write(walk, changes, stale, mark, out))?.ok_or(Problem::Damaged)?)
            });
        }
    }
    for (table, area) in &changes.tables {
        let table = &book.tables[*table];
        rewrite.put(&table.part, Table::resized(&exact_part(package, &table.part)?, *area));
    }
    for pivot in stale.pivots.iter().map(|pivot| &book.pivots[*pivot]) {
        rewrite.put(&pivot.cache, Pivot::refreshing_cache(&exact_part(package, &pivot.cache)?)?);
    }
    if let Some(markup) = styles.changed_part() {
        rewrite.put(&styles.part, markup);
    }
    if changes.moves_formulas {
        lists.remove_calculation_order(&mut rewrite)?;
    }
    lists.finish(&mut rewrite);
    links::forget(book, edited, changes, &mut rewrite)?;
    rewrite.finish()
}

/// The new file must open, and each changed cell hold what was meant.
pub(super) fn read_back(bytes: &[u8], sheet: usize, changes: &Changes) -> Outcome<()> {
    let book = Book::read(&Package::open(bytes)?)?;
    Styles::read(&book)?;
    // The new cells use neither.
    let (mut strings, shared) = (Strings::new(None)?, SharedFormulas::new());
    let mut expected = changes.cells.iter().peekable();
    book.walk(sheet, |mut walk| {
        while let Some(row) = walk.next_row()? {
            if expected.peek().is_none_or(|(at, _)| at.row != row.index) {
                continue;
            }
            for stored in row.cells()? {
                if let Some((at, cell)) = expected.peek()
                    && **at == stored.at
                    && stored.style() == cell.style
                    && (cell.content == Content::Kept || Cell::read(&stored, &shared, &mut strings)? == **cell)
                {
                    expected.next();
                }
            }
        }
        Ok(())
    })?;
    expected.next().map_or(Ok(()), |(at, _)| refuse(format!("{at} did not read back as it was written.")))
}
