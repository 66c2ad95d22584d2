//! A sheet's cells in their new places, with their formulas reworded.

use std::collections::{HashMap, HashSet};
use std::io::{BufWriter, Write};

use batas_documents::Problem;
use batas_documents::model::{Address, Area};

use super::{Reshaping, elements};
use crate::damaged;
use crate::edit::sheet::check_count;
use crate::edit::sheet::splice::inline_text;
use crate::edit::{Outcome, escaped, refuse};
use crate::office::sheets::xlsx::stored::{Row, StoredCell, Walk};
use crate::office::sheets::xlsx::tags::{Tag, named, spliced};
use crate::office::xml::is_true;
use crate::workbook::formula::reads::{Read, reads};
use crate::workbook::formula::reworded::Rewording;
use crate::workbook::formula::{SharedFormulas, formula_of, note_shared, shared_number};
use crate::workbook::shift::Shift;
use crate::workbook::stale::filled;

/// What comes before a sheet's rows, and what comes after them.
pub(super) type Frame = (String, String);

/// Nothing if the whole sheet stays as it is.
pub(super) fn new_frame(mut walk: Walk, reshaping: Reshaping) -> Outcome<Option<Frame>> {
    let (head, mut rows) = (walk.head.clone(), Rows::new(&walk, reshaping));
    let mut has_changed = reshaping.shift().is_some();
    while let Some(row) = walk.next_row()? {
        has_changed = has_changed || rows.changed(&row)?.is_some();
    }
    let old = head + &walk.tail()?;
    let new = elements::adjusted(&old, reshaping)?;
    let (head, tail) = new.split_at(named(&new, "sheetData").next().ok_or(Problem::Damaged)?.end());
    Ok((has_changed || new != old).then(|| (head.to_owned(), tail.to_owned())))
}

pub(super) fn write(mut walk: Walk, (head, tail): &Frame, reshaping: Reshaping, out: &mut dyn Write) -> Outcome<()> {
    let (mut out, mut rows) = (BufWriter::new(out), Rows::new(&walk, reshaping));
    let mut put = |text: &str| out.write_all(text.as_bytes()).map_err(damaged);
    put(head)?;
    while let Some(row) = walk.next_row()? {
        put(row.before)?;
        match rows.changed(&row)? {
            Some(markup) => put(&markup)?,
            None => put(row.tag.text).and_then(|()| put(row.body))?,
        }
    }
    put(tail)?;
    Ok(out.flush().map_err(damaged)?)
}

struct Rows<'a> {
    reshaping: Reshaping<'a>,
    prefix: String,
    start_of_formula: String,
    shared: SharedFormulas,
    /// The shared formulas whose cells may come to differ, so that each needs its own.
    unshared: HashSet<usize>,
    /// Of the columns that are inserted into tables, by their new cells.
    headings: HashMap<Address, String>,
    added_cells: usize,
}

impl<'a> Rows<'a> {
    fn new(walk: &Walk, reshaping: Reshaping<'a>) -> Self {
        let mut headings = HashMap::new();
        if let Some(shift) = reshaping.shift() {
            for table in reshaping.book.tables_on(shift.sheet).filter(|it| it.is_heading(it.area.first.row)) {
                let cells = (shift.first..).map(|column| Address { row: table.area.first.row, column });
                headings.extend(cells.zip(table.inserted_headings(shift)));
            }
        }
        let (prefix, start_of_formula) = (walk.prefix.clone(), format!("<{}f", walk.prefix));
        Self {
            reshaping,
            prefix,
            start_of_formula,
            shared: HashMap::new(),
            unshared: HashSet::new(),
            headings,
            added_cells: 0,
        }
    }

    /// What takes the place of a row, unless it stays.
    fn changed(&mut self, row: &Row) -> Outcome<Option<String>> {
        let shift = self.reshaping.shift();
        if shift.is_none() && !row.body.contains(&self.start_of_formula) {
            return Ok(None);
        }
        let (cells, mut splices) = (row.cells()?, Vec::new());
        for cell in &cells {
            let formula = self.formula(cell)?;
            let Some(shift) = shift else {
                splices.extend(formula);
                continue;
            };
            let Some(at) = shift.cell(cell.at) else {
                if shift.is_insertion && (cell.has_value() || cell.formula.is_some()) {
                    return refuse(format!("That would push {} off the sheet.", cell.at));
                }
                splices.push((cell.span.clone(), String::new()));
                continue;
            };
            splices.extend(formula.into_iter().chain([(cell.tag.span(), cell.tag.with("r", at))]));
            if shift.is_insertion && !shift.is_of_rows && at.column + 1 == shift.first {
                let places = (shift.first..shift.first + shift.count).map(|column| Address { column, ..at });
                let new: Outcome<String> = places.map(|at| self.new_cell(at, cell.style())).collect();
                splices.push((cell.span.end..cell.span.end, new?));
            }
        }
        let Some(shift) = shift else {
            return Ok((!splices.is_empty()).then(|| row.tag.text.to_owned() + &spliced(row.body, splices)));
        };
        let index = if shift.is_of_rows { shift.line(row.index) } else { Some(row.index) };
        let Some(index) = index else { return Ok(Some(String::new())) };
        let markup = Tag::new(&row.tag.without(&["spans"])).with("r", index + 1) + &spliced(row.body, splices);
        let is_above_new = shift.is_insertion && shift.is_of_rows && index + 1 == shift.first;
        Ok(Some(if is_above_new { markup + &self.new_rows(row, &cells, shift)? } else { markup }))
    }

    /// They look like the row above, unless that is a table's heading.
    fn new_rows(&mut self, above: &Row, cells: &[StoredCell], shift: Shift) -> Outcome<String> {
        let mut markup = String::new();
        let has_look = ["customHeight", "customFormat"].into_iter().any(|name| is_true(above.tag.get(name)));
        if self.reshaping.book.tables_on(shift.sheet).any(|table| table.is_heading(above.index))
            || !(has_look || cells.iter().any(|cell| cell.style() != 0))
        {
            return Ok(markup);
        }
        let tag = Tag::new(&above.tag.without(&["spans", "hidden", "collapsed"])).opened();
        for row in shift.first..shift.first + shift.count {
            markup += &Tag::new(&tag).with("r", row + 1);
            for cell in cells.iter().filter(|cell| cell.style() != 0) {
                markup += &self.new_cell(Address { row, ..cell.at }, cell.style())?;
            }
            markup += &format!("</{}row>", self.prefix);
        }
        Ok(markup)
    }

    fn new_cell(&mut self, at: Address, style: usize) -> Outcome<String> {
        let p = &self.prefix;
        self.added_cells += usize::from(style != 0);
        check_count(self.added_cells)?;
        Ok(match self.headings.get(&at) {
            Some(name) => format!(r#"<{p}c r="{at}" s="{style}" t="inlineStr">{}</{p}c>"#, inline_text(p, name)),
            None if style == 0 => String::new(),
            None => format!(r#"<{p}c r="{at}" s="{style}"/>"#),
        })
    }

    /// The change to a cell's formula, if there is one.
    fn formula(&mut self, cell: &StoredCell) -> Outcome<Option<(std::ops::Range<usize>, String)>> {
        let Some(element) = &cell.formula else { return Ok(None) };
        note_shared(cell, &mut self.shared);
        let (shift, number) = (self.reshaping.shift(), shared_number(cell));
        if number.is_some_and(|number| element.content.is_empty() && !self.unshared.contains(&number)) {
            return Ok(None);
        }
        let old = formula_of(cell, &self.shared).unwrap_or_default();
        let (new, mut tag) = (self.reshaping.reworded(&old), element.tag.text.to_owned());
        if let Some(number) = number
            && (self.unshared.contains(&number) || shift.is_some() || new != old || self.reads_shifted_sheet(&old))
        {
            self.unshared.insert(number);
            tag = element.tag.without(&["t", "si", "ref"]);
        } else if let Some(shift) = shift.filter(|_| element.tag.get("ref").is_some()) {
            let area: Area = filled(cell, element);
            match shift.area(area) {
                _ if element.tag.get("t") == Some("dataTable") => return self.reshaping.cannot_adjust("a data table"),
                None => return Ok(None),
                Some(_) if shift.resizes(area) => {
                    return refuse(format!("{shift} goes through {area}, which the formula in {} fills.", cell.at));
                }
                Some(moved) => tag = element.tag.with("ref", moved),
            }
        }
        let markup = || format!("{}{}</{}f>", Tag::new(&tag).opened(), escaped(&new), self.prefix);
        Ok((new != old || tag != element.tag.text).then(|| (element.span.clone(), markup())))
    }

    fn reads_shifted_sheet(&self, formula: &str) -> bool {
        let Rewording::Shift(shift) = self.reshaping.change else { return false };
        reads(formula, self.reshaping.sheet, self.reshaping.book).iter().any(|read| match read {
            Read::Cells(sheets, _) => sheets.contains(&shift.sheet),
            _ => matches!(read, Read::Anything),
        })
    }
}
