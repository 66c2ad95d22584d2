//! A value in a table's heading renames a column, and one just to the right of it adds a column.

use batas_documents::Problem;
use batas_documents::model::{Address, Area};

use super::orders::Order;
use super::splice::coded;
use crate::edit::rewrite::Rewrite;
use crate::edit::{Outcome, escaped, exact_part, refuse};
use crate::office::sheets::xlsx::tags::{named, spliced, tags};
use crate::workbook::book::Book;
use crate::workbook::table::Table;

/// In UTF-16 units.
const MAX_HEADING: usize = 255;

/// Each with the sheet's column.
pub(super) type Headings = Vec<(usize, String)>;

/// The headings that are renamed, and those of new columns.
pub(super) fn wanted(table: &Table, orders: &[Order], book: &Book) -> Outcome<(Headings, Headings)> {
    let (Area { first, last }, mut renamed, mut added) = (table.area, Vec::new(), Vec::new());
    let in_heading =
        orders.iter().filter(|it| it.has_content() && table.is_heading(it.at.row) && it.at.column >= first.column);
    for Order { at, edit, .. } in in_heading {
        let name = edit.value.as_deref().filter(|it| !it.trim().is_empty() && it.encode_utf16().count() <= MAX_HEADING);
        match (table.headings.get(at.column - first.column), name) {
            (Some(old), Some(name)) if old == name => {}
            (Some(_), Some(name)) => renamed.push((at.column, name.to_owned())),
            (Some(_), None) => {
                let table = &table.name;
                return refuse(format!(
                    "{at} is a heading of the table {table}, and must be text of 1 to {MAX_HEADING} characters."
                ));
            }
            (None, Some(name)) if at.column == last.column + 1 + added.len() => {
                added.push((at.column, name.to_owned()))
            }
            (None, _) => break,
        }
    }
    if let Some((column, _)) = added.last()
        && !is_vacant(book, table, Area::new((first.row, last.row), (last.column + 1, *column)))?
    {
        added.clear();
    }
    let kept = (first.column..).zip(&table.headings).filter(|(column, _)| renamed.iter().all(|(it, _)| it != column));
    let mut names: Vec<_> = kept.map(|(_, name)| name.to_lowercase()).collect();
    for (_, name) in renamed.iter().chain(&added) {
        if names.contains(&name.to_lowercase()) {
            return refuse(format!("The table {} would have two columns called {name:?}.", table.name));
        }
        names.push(name.to_lowercase());
    }
    Ok((renamed, added))
}

/// A table does not swallow what was already beside it.
fn is_vacant(book: &Book, table: &Table, area: Area) -> Outcome<bool> {
    let is_empty = book.walk(table.sheet, |mut walk| {
        while let Some(row) = walk.next_row()? {
            if (area.first.row..=area.last.row).contains(&row.index)
                && row.cells()?.iter().any(|it| area.contains(it.at) && (it.has_value() || it.formula.is_some()))
            {
                return Ok(false);
            }
        }
        Ok(!named(&walk.tail()?, "mergeCell")
            .filter_map(|tag| Area::parse(tag.get("ref")?))
            .any(|it| it.overlaps(area)))
    })?;
    Ok(is_empty == Some(true)
        && !table.is_filled_from_outside
        && !book.tables_on(table.sheet).any(|it| it.area.overlaps(area)))
}

/// The file in which the table has more columns, and the table's new area.
pub(super) fn widened(bytes: &[u8], book: &Book, table: &Table, added: Headings) -> Outcome<(Vec<u8>, Area)> {
    let (markup, mut splices) = (exact_part(&book.links.package, &table.part)?, Vec::new());
    let added: Vec<_> = added.into_iter().map(|(_, name)| name).collect();
    let wider =
        |area: Area| Area { last: Address { column: table.area.last.column + added.len(), ..area.last }, ..area };
    for tag in tags(&markup) {
        splices.push(match (tag.name(), tag.is_end()) {
            ("table" | "autoFilter", false) if let Some(area) = tag.get("ref") => {
                (tag.span(), tag.with("ref", wider(Area::parse(area).ok_or(Problem::Damaged)?)))
            }
            ("tableColumns", false) => (tag.span(), tag.with("count", table.headings.len() + added.len())),
            ("tableColumns", true) => (tag.start..tag.start, new_columns(tag.prefix(), table, &added)),
            _ => continue,
        });
    }
    let mut rewrite = Rewrite::of(bytes);
    rewrite.put(&table.part, spliced(&markup, splices));
    Ok((rewrite.finish()?, wider(table.area)))
}

pub(super) fn new_columns(prefix: &str, table: &Table, names: &[String]) -> String {
    let column = |(id, name): (usize, &String)| {
        format!(r#"<{prefix}tableColumn id="{id}" name="{}"/>"#, escaped(&coded(name)).replace('\n', "_x000a_"))
    };
    (table.last_id + 1..).zip(names).map(column).collect()
}
