//! Sets cells and appends rows in an .xlsx or .xlsm file.
//!
//! A sheet may be too large to hold, so it is streamed three times. `survey` notes what is around the edit and what
//! every formula reads. From that, `changes` and `append` decide each cell, and `stale` finds the results that depend
//! on them. `splice` then copies the sheet with those cells changed and those results left out. Last, the new file is
//! read back.
//!
//! No formula is worked out here: a wrong total would be worse than none. Spreadsheet programs work out a formula
//! that has no stored result when they open the file, and batas's reader says that it is not calculated.

mod append;
mod areas;
mod book;
mod changes;
mod formula;
mod given_rows;
mod links;
mod metadata;
mod obstacles;
mod parts;
mod pivot;
mod splice;
mod stale;
mod styles;
mod survey;
mod table;
mod value;

use batas_documents::limits::EDITED_CELLS;
use batas_documents::model::{Address, Area, MAX_COLUMNS};
use batas_documents::{CellEdit, Edited, Problem, SheetEdit, ValueType};

use super::rewrite::Rewrite;
use super::{Outcome, open, refuse};
use crate::failure::listed;
use crate::office::package::Package;
use crate::office::sheets::xlsx::strings::Strings;
use book::Book;
use changes::{Cell, Changes, Content, Planner};
use formula::Form;
use formula::usage::{Shape, Usage};
use stale::Stale;
use styles::Styles;
use survey::{SharedFormulas, Wanted};

/// The most that Excel allows.
const SHEET_ROWS: usize = 1 << 20;

pub(super) fn edit(bytes: &[u8], edit: &SheetEdit) -> Outcome<Edited> {
    let mut remarks = Vec::new();
    let edited = edit_with_rows(bytes, edit, given_rows::read(&edit.append_rows, &mut remarks)?)?;
    Ok(Edited { remarks: [edited.remarks, remarks].concat(), ..edited })
}

fn edit_with_rows(bytes: &[u8], edit: &SheetEdit, rows: Vec<Vec<String>>) -> Outcome<Edited> {
    let (name, cells) = addressed(edit)?;
    let book = Book::read(&open(bytes)?)?;
    let Some(name) = name else {
        let first = book.sheets.iter().position(|sheet| !sheet.is_hidden).ok_or(Problem::Damaged)?;
        return edit_cells(bytes, &book, first, &cells, &rows);
    };
    let alike = || book.sheets.iter().position(|sheet| sheet.name.trim().to_lowercase() == name.trim().to_lowercase());
    if let Some(sheet) = book.sheet(&name).or_else(alike) {
        return edit_cells(bytes, &book, sheet, &cells, &rows);
    }
    let larger = parts::with_sheet(bytes, &book, &name)?;
    let mut edited = edit_cells(&larger, &Book::read(&Package::open(&larger)?)?, book.sheets.len(), &cells, &rows)?;
    let others = listed(book.sheets.iter().map(|sheet| format!("{:?}", sheet.name)));
    edited.remarks.insert(0, format!("The sheet {name:?} is new. It comes after {others}."));
    edited.after.insert_str(0, &format!("Sheet: {name}\n"));
    Ok(Edited { bytes: edited.bytes.or(Some(larger)), ..edited })
}

pub(super) fn new_workbook(csv: &str) -> Outcome<Edited> {
    let mut remarks = Vec::new();
    let rows = given_rows::read(csv, &mut remarks)?;
    Ok(Edited { bytes: Some(workbook_of(&rows, &[], &rows)?), remarks, ..Edited::default() })
}

/// A new workbook in which each cell is of the type that is given with it.
pub(crate) fn typed_workbook(rows: Vec<Vec<(String, Option<ValueType>)>>) -> Outcome<Vec<u8>> {
    let texts: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|(text, _)| text.clone()).collect()).collect();
    let mut edits = Vec::new();
    for (row, cells) in rows.into_iter().enumerate() {
        let filled = cells.into_iter().enumerate().filter(|(_, (text, _))| !text.is_empty());
        let edit = |text, kind| CellEdit { cell: String::new(), value: Some(text), formula: None, kind };
        edits.extend(filled.map(|(column, (text, kind))| (Address { row, column }, edit(text, kind))));
    }
    workbook_of(&texts, &edits.iter().map(|(at, edit)| (*at, edit)).collect::<Vec<_>>(), &[])
}

/// `texts` are what the cells or the rows hold.
fn workbook_of(texts: &[Vec<String>], cells: &[(Address, &CellEdit)], rows: &[Vec<String>]) -> Outcome<Vec<u8>> {
    // A number or a date in too narrow a column shows as ###.
    let mut widths = vec![0; texts.iter().map(Vec::len).max().unwrap_or(0).min(MAX_COLUMNS)];
    for row in texts {
        widths
            .iter_mut()
            .zip(row)
            .for_each(|(width, field)| *width = (field.chars().count() + 2).clamp(9, 60).max(*width));
    }
    let empty = parts::empty_workbook(&widths)?;
    let edited = edit_cells(&empty, &Book::read(&Package::open(&empty)?)?, 0, cells, rows)?;
    Ok(edited.bytes.unwrap_or(empty))
}

type Addressed<'a> = Vec<(Address, &'a CellEdit)>;

/// The sheet's name, which a cell may give as in `Plan!B2`, and the cells in reading order.
fn addressed(edit: &SheetEdit) -> Outcome<(Option<String>, Addressed<'_>)> {
    check_count(edit.cells.len())?;
    let (mut sheet, mut cells) = (edit.sheet.clone(), Vec::new());
    for cell in &edit.cells {
        let (own_sheet, name) = cell.cell.rsplit_once('!').map_or((None, &*cell.cell), |(it, name)| (Some(it), name));
        let Some(at) = Address::parse(name).filter(|at| at.row < SHEET_ROWS) else {
            return refuse(format!("{:?} is not the name of one cell, such as B2, up to XFD{SHEET_ROWS}.", cell.cell));
        };
        if let Some(own) = own_sheet.map(|own| own.trim_matches('\'').replace("''", "'"))
            && sheet.get_or_insert_with(|| own.clone()).to_lowercase() != own.to_lowercase()
        {
            return refuse(format!("{} is on another sheet than the rest. Make one call for each sheet.", cell.cell));
        }
        cells.push((at, cell));
    }
    cells.sort_by_key(|(at, _)| *at);
    match cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => refuse(format!("{} is given twice.", pair[0].0)),
        None => Ok((sheet, cells)),
    }
}

fn check_count(cells: usize) -> Outcome<()> {
    match cells {
        ..=EDITED_CELLS => Ok(()),
        _ => refuse(format!("One call writes at most {EDITED_CELLS} cells. Append the rows in several calls.")),
    }
}

fn edit_cells(
    bytes: &[u8],
    book: &Book,
    sheet: usize,
    cells: &[(Address, &CellEdit)],
    rows: &[Vec<String>],
) -> Outcome<Edited> {
    let fills = |edit: &CellEdit| edit.formula.is_some() || edit.value.as_ref().is_some_and(|value| !value.is_empty());
    let wanted = Wanted {
        rows: cells.iter().map(|(at, _)| at.row).collect(),
        appended: rows.len(),
        is_below_merged: false,
        last_filled: cells.iter().rfind(|(_, edit)| fills(edit)).map(|(at, _)| at.row),
    };
    let (survey, mut dependents) = survey::survey(book, sheet, &wanted)?;

    let (mut styles, mut for_strings) = (Styles::read(book)?, book.links.package.clone());
    let strings = Strings::new(for_strings.stream(&book.part_of("sharedStrings", "xl/sharedStrings.xml"))?)?;
    let mut planner = Planner::new(book, sheet, &survey, &mut styles, strings);
    planner.set_cells(cells)?;
    if !rows.is_empty() {
        append::append(&mut planner, rows)?;
    }
    let mut changes = planner.finish();
    if changes.cells.is_empty() {
        return Ok(Edited::default());
    }

    let totals = changes.appended_area.map(|new| dependents.leaving_out(sheet, new)).unwrap_or_default();
    if !totals.is_empty() {
        let totals = listed(totals.into_iter());
        changes.remarks.push(format!("These leave out the new rows, so extend them if they should not: {totals}."));
    }
    for (at, cell) in &changes.cells {
        if let Content::Formula { text, form } = &cell.content {
            let spills = *form == Form::Spilling && Usage::of(text, false, book).result != Shape::One;
            dependents.add_new(sheet, *at, text, spills);
        }
    }
    let below = |table: usize, new: &Area| Area {
        first: Address { row: book.tables[table].area.last.row + 1, ..new.first },
        ..*new
    };
    let changed =
        changes.cells.keys().copied().map(Area::of).chain(changes.tables.iter().map(|(table, new)| below(*table, new)));
    let mut stale = dependents.stale_after(sheet, changed.chain(changes.unspilled.iter().copied()));
    stale.sheets[sheet].areas.extend(&changes.unspilled);
    stale.sheets[sheet].areas.sort_unstable_by_key(|area| area.first);
    stale.sheets[sheet].cells.retain(|at| !changes.cells.contains_key(at));

    let new = write(bytes, book, sheet, &changes, &stale, &styles)?;
    read_back(&new, sheet, &changes)?;
    let remarks = [changes.remarks, remarks_on(&stale, book)].concat();
    Ok(Edited { bytes: Some(new), before: changes.before, after: changes.after, remarks })
}

fn write(
    bytes: &[u8],
    book: &Book,
    edited: usize,
    changes: &Changes,
    stale: &Stale,
    styles: &Styles,
) -> Outcome<Vec<u8>> {
    let (package, unchanged) = (&book.links.package, Changes::default());
    let (mut lists, mut rewrite) = (parts::Lists::of(book), Rewrite::of(bytes));
    let spills = |cell: &Cell| matches!(cell.content, Content::Formula { form: Form::Spilling, .. });
    let mark =
        if changes.cells.values().any(spills) { metadata::spill_mark(book, &mut lists, &mut rewrite)? } else { 0 };
    for (sheet, stale) in stale.sheets.iter().enumerate() {
        let changes = if sheet == edited { changes } else { &unchanged };
        if let Some(part) = &book.sheets[sheet].part
            && !(changes.cells.is_empty() && stale.cells.is_empty() && stale.areas.is_empty())
        {
            rewrite.put_with(part, move |out| {
                Ok(book.walk(sheet, |walk| splice::write(walk, changes, stale, mark, out))?.ok_or(Problem::Damaged)?)
            });
        }
    }
    for (table, area) in &changes.tables {
        let table = &book.tables[*table];
        rewrite.put(&table.part, table.resized(package, *area)?);
    }
    for pivot in stale.pivots.iter().map(|pivot| &book.pivots[*pivot]) {
        rewrite.put(&pivot.cache, pivot.refreshing_cache(package)?);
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
fn read_back(bytes: &[u8], sheet: usize, changes: &Changes) -> Outcome<()> {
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
                    && Cell::read(&stored, &shared, &mut strings)? == **cell
                {
                    expected.next();
                }
            }
        }
        Ok(())
    })?;
    expected.next().map_or(Ok(()), |(at, _)| refuse(format!("{at} did not read back as it was written.")))
}

fn remarks_on(stale: &Stale, book: &Book) -> Vec<String> {
    let by_sheet = stale.sheets.iter().zip(&book.sheets).flat_map(|(stale, sheet)| {
        let areas = stale.cells.iter().copied().map(Area::of).chain(stale.areas.iter().copied());
        areas.map(|area| format!("{}!{area}", sheet.name))
    });
    let places = listed(by_sheet);
    let when = match book.is_calculated_by_hand {
        true => "This workbook is set to calculate by hand, so press F9 after opening it",
        false => "A spreadsheet program works them out when it opens the file",
    };
    let results = format!("These results may be affected, and are now not calculated: {places}. {when}.");
    let pivots = listed(stale.pivots.iter().map(|pivot| book.pivots[*pivot].name.clone()));
    let pivots = (!pivots.is_empty()).then(|| format!("These pivot tables are refreshed on opening: {pivots}."));
    (!places.is_empty()).then_some(results).into_iter().chain(pivots).collect()
}
