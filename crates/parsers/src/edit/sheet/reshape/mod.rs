//! Inserts and deletes rows and columns, and renames the columns of tables.
//!
//! Every part that can name a cell is gone through, and is written again only if something in it changes. `rows` does
//! the cells, `elements` all other XML, and `notes` the boxes of comments. What names cells in a way that is not
//! understood here refuses the edit, since it would afterwards point at the wrong ones.

mod elements;
mod notes;
mod rows;

use batas_documents::Problem;

use super::parts::Lists;
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, exact_part, refuse};
use crate::office::package::Source;
use crate::workbook::book::Book;
use crate::workbook::formula::reworded::Rewording;
use crate::workbook::shift::Shift;
use crate::workbook::table::Table;

/// A change, as it concerns one part.
#[derive(Clone, Copy)]
struct Reshaping<'a> {
    book: &'a Book<'a>,
    change: Rewording<'a>,
    part: &'a str,
    /// The sheet whose cells the part means if it names no other.
    sheet: Option<usize>,
}

impl Reshaping<'_> {
    /// The shift, if it is of the part's own sheet.
    fn shift(&self) -> Option<Shift> {
        match self.change {
            Rewording::Shift(shift) if Some(shift.sheet) == self.sheet => Some(shift),
            _ => None,
        }
    }

    fn reworded(&self, formula: &str) -> String {
        self.change.of(formula, self.sheet, self.book)
    }

    fn cannot_adjust<T>(&self, what: &str) -> Outcome<T> {
        refuse(format!(
            "The part {} has {what}, which batas cannot adjust. Make this change in a spreadsheet program.",
            self.part
        ))
    }
}

pub(super) fn apply(bytes: &[u8], book: &Book, change: Rewording) -> Outcome<Vec<u8>> {
    let (package, mut rewrite) = (&book.links.package, Rewrite::of(bytes));
    let reshaping = |part, sheet| Reshaping { book, change, part, sheet };
    let adjust =
        |rewrite: &mut Rewrite, part: &str, sheet, how: fn(&str, Reshaping) -> Outcome<String>| -> Outcome<()> {
            let old = exact_part(package, part)?;
            let new = how(&old, Reshaping { book, change, part, sheet })?;
            if new != old {
                rewrite.put(part, new);
            }
            Ok(())
        };
    if let Rewording::Shift(shift) = change {
        check(book, shift)?;
        let mut lists = Lists::of(book);
        lists.remove_calculation_order(&mut rewrite)?;
        lists.finish(&mut rewrite);
    }
    adjust(&mut rewrite, &book.main, None, elements::adjusted)?;
    for (sheet, part) in book.sheets.iter().enumerate().filter_map(|(index, it)| Some((index, it.part.as_deref()?))) {
        let (links, own) = (package.source(part)?, reshaping(part, Some(sheet)));
        if let Some(frame) = book.walk(sheet, |walk| rows::new_frame(walk, own))?.flatten() {
            rewrite.put_with(part, move |out| {
                Ok(book.walk(sheet, |walk| rows::write(walk, &frame, own, out))?.ok_or(Problem::Damaged)?)
            });
        }
        let moving = if own.shift().is_some() { &["comments", "threadedComment", "pivotTable"][..] } else { &[] };
        for part in moving.iter().chain(&["table", "drawing"]).flat_map(|kind| links.targets(kind)) {
            adjust(&mut rewrite, part, Some(sheet), elements::adjusted)?;
        }
        for chart in charts(&links)? {
            adjust(&mut rewrite, &chart, None, elements::adjusted)?;
        }
        for part in links.targets("vmlDrawing").filter(|_| matches!(change, Rewording::Shift(_))) {
            adjust(&mut rewrite, part, Some(sheet), notes::adjusted)?;
        }
    }
    for cache in book.links.targets("pivotCacheDefinition").chain(book.pivots.iter().map(|it| it.cache.as_str())) {
        adjust(&mut rewrite, cache, None, elements::adjusted)?;
    }
    rewrite.finish()
}

fn charts(sheet: &Source) -> Outcome<Vec<String>> {
    let mut charts = Vec::new();
    for drawing in sheet.targets("drawing") {
        let links = sheet.package.source(drawing)?;
        charts.extend(links.targets("chart").chain(links.targets("chartEx")).map(str::to_owned));
    }
    Ok(charts)
}

fn check(book: &Book, shift: Shift) -> Outcome<()> {
    if let Some(pivot) = book.pivots.iter().find(|pivot| pivot.sheet == shift.sheet && shift.resizes(pivot.area)) {
        return refuse(format!("{shift} goes through the pivot table {} ({}).", pivot.name, pivot.area));
    }
    for table in book.tables_on(shift.sheet).filter(|table| shift.resizes(table.area)) {
        let (name, area) = (&table.name, table.area);
        let loses_heading =
            shift.is_of_rows && table.is_heading(area.first.row) && shift.line(area.first.row).is_none();
        if loses_heading || shift.area(table.data()).is_none() {
            return refuse(format!(
                "Deleting {shift} would leave the table {name} ({area}) without its heading or its data. Empty the cells instead."
            ));
        }
        if !shift.is_of_rows {
            check_columns_are_free(book, table)?;
        }
    }
    Ok(())
}

/// Other things keep their own lists of a table's columns.
pub(super) fn check_columns_are_free(book: &Book, table: &Table) -> Outcome<()> {
    let reads_table = |source: &String| source.eq_ignore_ascii_case(&table.name);
    let user = match book.pivots.iter().find(|pivot| pivot.sources.iter().any(reads_table)) {
        Some(pivot) => format!("the pivot table {}", pivot.name),
        None if table.is_filled_from_outside => "a query".to_owned(),
        None if book.links.targets("slicerCache").next().is_some() => "perhaps a slicer".to_owned(),
        None => return Ok(()),
    };
    refuse(format!("The columns of the table {} are used by {user}. Change them in a spreadsheet program.", table.name))
}
