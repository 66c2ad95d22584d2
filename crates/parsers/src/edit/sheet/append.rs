//! Rows added below the last one in use. They look like that row and go on with its formulas, and a table that
//! ends there grows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use batas_documents::model::{Address, Area, MAX_COLUMNS};

use super::changes::{Cell, Content, NOTHING, Planner};
use crate::edit::{Outcome, refuse};
use crate::workbook::formula::Form;
use crate::workbook::table::Table;
use crate::workbook::{SHEET_ROWS, formula};

type Cells = BTreeMap<usize, Cell>;

/// The reply lists the cells of no more rows.
const ROWS_SHOWN: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub fields: &'a [Vec<String>],
    /// The first of the empty rows that were inserted into a table for them.
    pub inserted_at: Option<usize>,
}

pub(super) fn append(planner: &mut Planner, Rows { fields: rows, inserted_at }: Rows) -> Outcome<()> {
    let (book, survey) = (planner.book, planner.survey);
    let start = inserted_at.unwrap_or(survey.last_used.map_or(0, |last| last + 1));
    let above = start.checked_sub(1).map(|last| planner.row(last)).transpose()?.unwrap_or_default();
    let on_sheet = book.tables.iter().enumerate().filter(|(_, table)| table.sheet == planner.sheet);
    let (mut tables, higher): (Vec<_>, Vec<_>) = on_sheet.partition(|(_, table)| table.area.last.row + 1 >= start);
    tables.retain(|(_, table)| table.area.first.row <= start);

    let first_column = first_column(&tables, &above, rows);
    let filled: BTreeSet<_> = rows.iter().flat_map(|row| filled_columns(row, first_column)).collect();
    if start + rows.len() > SHEET_ROWS || filled.last().is_some_and(|last| *last >= MAX_COLUMNS) {
        return refuse(format!("The rows do not fit: a sheet has {SHEET_ROWS} rows and {MAX_COLUMNS} columns."));
    }
    let is_filled = |table: &Table| filled.range(table.area.first.column..=table.area.last.column).next().is_some();
    tables.retain(|(_, table)| is_filled(table) || (inserted_at.is_some() && table.area.last.row >= start));
    if let Some((_, table)) = higher.iter().find(|(_, table)| tables.is_empty() && is_filled(table)) {
        let (name, area) = (&table.name, table.area);
        let remark = format!("The table {name} ({area}) does not grow, since other cells lie below its last row.");
        planner.changes.remarks.push(remark);
    }
    let new_rows = start..start + rows.len();
    for (index, table) in &tables {
        grow(planner, *index, table, &new_rows)?;
    }

    let is_below_heading = tables.iter().any(|(_, table)| start > 0 && table.is_heading(start - 1));
    let model = if is_below_heading { Cells::new() } else { above };
    if let Some(row) = start.checked_sub(1).and_then(|last| survey.row(last)).filter(|_| !is_below_heading) {
        planner.changes.appended = Some((new_rows.clone(), row.tag.without(&["spans", "hidden", "collapsed"])));
    }
    let mut formulas = BTreeMap::new();
    for (column, cell) in model.iter().filter(|_| !filled.is_empty()) {
        let written_for = Address { row: start - 1, column: *column };
        if let Content::Formula { text, form } = &cell.content
            && formula::reads_own_row(text, written_for.row)
            && !survey.arrays.iter().any(|array| array.contains(written_for))
        {
            formulas.insert(*column, ColumnFormula { text: text.clone(), written_for, form: *form });
        }
    }
    formulas.extend(tables.iter().flat_map(|(_, table)| column_formulas(table, &model, start)));
    if let (Some(first), Some(last)) = (filled.first(), filled.last()) {
        let last = formulas.keys().fold(*last, |last, column| last.max(*column));
        planner.changes.appended_area = Some(Area::new((start, new_rows.end - 1), (*first, last)));
    }
    let styled = model.iter().filter(|(_, cell)| cell.style != 0).map(|(column, _)| *column);
    let in_every_row: BTreeSet<_> = styled.chain(formulas.keys().copied()).collect();
    for (row, fields) in new_rows.zip(rows) {
        let (present, is_blank) = (planner.row(row)?, tables.is_empty() && fields.iter().all(String::is_empty));
        planner.is_quiet = row >= start + ROWS_SHOWN;
        let columns: BTreeSet<_> = filled_columns(fields, first_column).chain(in_every_row.iter().copied()).collect();
        for column in columns {
            let at = Address { row, column };
            let unstored = Cell { style: survey.default_style(at), content: NOTHING };
            let old = present.get(&column).unwrap_or(&unstored);
            // A cell that was styled in advance, as in a form, keeps its own style.
            let like = model.get(&column).filter(|_| old.style == 0 || !present.contains_key(&column)).unwrap_or(old);
            let field = column.checked_sub(first_column).and_then(|index| fields.get(index)).map_or("", String::as_str);
            let new = match formulas.get(&column).filter(|_| field.is_empty() && !is_blank) {
                Some(ColumnFormula { text, written_for, form }) => {
                    let text = formula::moved(text, *written_for, at);
                    Cell { style: like.style, content: Content::Formula { text, form: *form } }
                }
                None => planner.value(at, field, None, like)?,
            };
            planner.change(at, old, new)?;
        }
    }
    if let Some(area) = planner.changes.appended_area.filter(|_| rows.len() > ROWS_SHOWN) {
        planner.changes.after += &format!("{}!{area}: {} rows in all\n", book.sheets[planner.sheet].name, rows.len());
    }
    Ok(())
}

fn filled_columns(fields: &[String], first_column: usize) -> impl Iterator<Item = usize> {
    (first_column..).zip(fields).filter(|(_, field)| !field.is_empty()).map(|(column, _)| column)
}

/// Column A, unless the sheet ends with a table further right and the rows were plainly written for its columns.
fn first_column(tables: &[(usize, &Table)], above: &Cells, rows: &[Vec<String>]) -> usize {
    let left = tables.iter().map(|(_, table)| table.area.first.column).min().unwrap_or(0);
    let is_margin = above.range(..left).all(|(_, cell)| cell.content == NOTHING);
    if is_margin && rows.iter().any(|row| filled_columns(row, 0).any(|column| column < left)) { left } else { 0 }
}

fn grow(planner: &mut Planner, index: usize, table: &Table, rows: &Range<usize>) -> Outcome<()> {
    if rows.end - 1 > table.area.last.row {
        let area = Area { last: Address { row: rows.end - 1, ..table.area.last }, ..table.area };
        let others = planner.book.tables_on(table.sheet).filter(|other| other.part != table.part);
        if let Some(other) = others.into_iter().find(|other| other.area.overlaps(area)) {
            return refuse(format!("The table {} would grow into the table {}.", table.name, other.name));
        }
        planner.changes.remarks.push(format!("The table {} now covers {area}.", table.name));
        planner.changes.tables.push((index, area));
    }
    Ok(())
}

struct ColumnFormula {
    text: String,
    written_for: Address,
    form: Form,
}

/// The formulas with which a table fills its new rows, by column.
fn column_formulas(table: &Table, above: &Cells, start: usize) -> Vec<(usize, ColumnFormula)> {
    let formula = |(column, declared): &(usize, String)| {
        let at = |row| Address { row, column: *column };
        // Writers disagree on which row a declared `B2` is meant for, so then the cell above is the better guide.
        let names_cells = formula::moved(declared, at(0), at(1)) != *declared;
        let formula = match above.get(column).map(|cell| &cell.content) {
            Some(Content::Formula { text, form }) if names_cells || *form != Form::Plain => {
                ColumnFormula { text: text.clone(), written_for: at(start - 1), form: *form }
            }
            _ => {
                ColumnFormula { text: declared.clone(), written_for: at(table.first_row_of_data()), form: Form::Plain }
            }
        };
        (*column, formula)
    };
    table.formulas.iter().filter(|(_, declared)| !declared.is_empty()).map(formula).collect()
}
