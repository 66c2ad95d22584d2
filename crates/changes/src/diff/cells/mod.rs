//! How two workbooks differ, by cell.
//!
//! What is compared is what a cell stores, since two values can be displayed alike. Every difference in a cell's value,
//! formula or format is in exactly one list, with one exception: where rows were put in or taken out, the cells that
//! only moved are not listed, and nor are formulas that only follow them.

mod print;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use batas_documents::{StoredCell, StoredSheet, StoredWorkbook, model::Address, quoted_sheet};
use rows::{Moves, Row};
use serde::Serialize;

use super::{Slide, differences};

#[derive(Default, Serialize)]
pub struct CellDiff {
    /// Values and formulas that were written.
    pub edits: Vec<CellChange>,
    /// Results of formulas that have stayed the same.
    pub results: Vec<CellChange>,
    pub formats: Vec<CellChange>,
    /// Sheets, rows that moved, comments and the like.
    pub others: Vec<CellChange>,
}

#[derive(Serialize)]
pub struct CellChange {
    /// Such as `Costs!B2`, or only the sheet's name.
    pub name: String,
    /// Where the cell was, if its row has moved.
    #[serde(skip)]
    pub old_name: String,
    /// What stands above its column, and at the start of its row. Either may be empty.
    pub heading: String,
    pub label: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl CellDiff {
    pub fn of(old: &StoredWorkbook, new: &StoredWorkbook) -> Self {
        let (mut diff, none) = (Self::default(), StoredSheet::default());
        let sheets = diff.pair_sheets(old, new);
        let sheets = sheets.iter().map(|[old, new]| [old.unwrap_or(&none), new.unwrap_or(&none)]);
        let sheets: Vec<_> = sheets.map(|[old, new]| ([old, new], rows::pair(&old.cells, &new.cells))).collect();
        let moves = Moves::of(sheets.iter().map(|([old, _], rows)| (old.name, &rows[..])));
        for ([old_sheet, new_sheet], rows) in &sheets {
            let named = if new_sheet.name.is_empty() { old_sheet.name } else { new_sheet.name };
            let [old_name, name] =
                [if old_sheet.name.is_empty() { named } else { old_sheet.name }, named].map(quoted_sheet);
            let mut comparer = Comparer {
                diff: &mut diff,
                formats: [&old.formats, &new.formats],
                moves: &moves,
                sheet: old_sheet.name,
                names: [&old_name, &name],
                headings: &[],
                last_row: None,
            };
            rows.iter().for_each(|[old, new]| comparer.row(old, new));
            diff.others.extend(rows::shifts(rows).map(|words| other(&name, None, Some(words))));
            let [old, new] =
                [old_sheet, new_sheet].map(|sheet| sheet.others.iter().map(|line| line.as_bytes()).collect::<Vec<_>>());
            for difference in differences(&old, &new, Slide::Down) {
                diff.others.extend(
                    old_sheet.others[difference.old]
                        .iter()
                        .map(|line| other(&old_name, Some((*line).to_owned()), None)),
                );
                diff.others.extend(
                    new_sheet.others[difference.new].iter().map(|line| other(&name, None, Some((*line).to_owned()))),
                );
            }
        }
        diff
    }

    pub fn is_empty(&self) -> bool {
        self.lists().iter().all(|list| list.is_empty())
    }

    /// How many lines its print has with `-`, and with `+`.
    pub fn counts(&self) -> [usize; 2] {
        let all = || self.lists().into_iter().flatten();
        [all().filter(|change| change.old.is_some()).count(), all().filter(|change| change.new.is_some()).count()]
    }

    fn lists(&self) -> [&[CellChange]; 4] {
        [&self.edits, &self.results, &self.formats, &self.others]
    }

    /// By name. A sheet whose name has gone was renamed if a new name stands in its position.
    fn pair_sheets<'a>(
        &mut self,
        old: &'a StoredWorkbook,
        new: &'a StoredWorkbook,
    ) -> Vec<[Option<&'a StoredSheet<'a>>; 2]> {
        let by_name = |workbook: &'a StoredWorkbook| -> HashMap<&str, usize> {
            workbook.sheets.iter().map(|sheet| sheet.name).zip(0..).collect()
        };
        let (old_names, new_names) = (by_name(old), by_name(new));
        let (mut pairs, mut is_paired, mut order) = (Vec::new(), vec![false; old.sheets.len()], Vec::new());
        for (index, sheet) in new.sheets.iter().enumerate() {
            let renamed = || old.sheets.get(index).filter(|old| !new_names.contains_key(old.name)).map(|_| index);
            let from = old_names.get(sheet.name).copied().or_else(renamed);
            from.inspect(|from| is_paired[*from] = true);
            order.extend(from);
            pairs.push([from.map(|from| &old.sheets[from]), Some(sheet)]);
        }
        pairs.extend(
            old.sheets.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired).map(|(sheet, _)| [Some(sheet), None]),
        );
        let names = pairs.iter().map(|pair| pair.map(|sheet| sheet.map(|sheet| sheet.name.to_owned())));
        self.others.extend(names.filter(|[old, new]| old != new).map(|[old, new]| other("Sheet", old, new)));
        if !order.is_sorted() {
            let [old, new] =
                [old, new].map(|book| book.sheets.iter().map(|sheet| sheet.name).collect::<Vec<_>>().join(", "));
            self.others.push(other("Order of sheets", Some(old), Some(new)));
        }
        pairs
    }
}

fn other(name: &str, old: Option<String>, new: Option<String>) -> CellChange {
    CellChange {
        name: name.to_owned(),
        old_name: name.to_owned(),
        heading: String::new(),
        label: String::new(),
        old,
        new,
    }
}

/// Goes down one sheet.
struct Comparer<'a> {
    diff: &'a mut CellDiff,
    formats: [&'a [&'a str]; 2],
    moves: &'a Moves<'a>,
    /// Its old name, as it is stored.
    sheet: &'a str,
    names: [&'a str; 2],
    headings: Row<'a>,
    last_row: Option<usize>,
}

impl<'a> Comparer<'a> {
    fn row(&mut self, old: Row<'a>, new: Row<'a>) {
        let row = if new.is_empty() { old } else { new };
        // A table starts with its first row of several cells. After a gap, a row of words starts another.
        let follows_gap = |last: usize| row[0].at.row > last + 1;
        let is_heading = row.len() > 1 && self.headings.is_empty();
        let is_new_heading =
            row.len() > 1 && row.iter().all(|cell| cell.is_text) && self.last_row.is_some_and(follows_gap);
        if is_heading || is_new_heading {
            self.headings = row;
        }
        self.last_row = row.first().map(|cell| cell.at.row);
        for [before, after] in rows::cells(old, new) {
            let Some(cell) = after.or(before) else { continue };
            let formula_stays =
                before.zip(after).is_some_and(|(a, b)| self.moves.follows(self.sheet, a.formula, b.formula));
            let value_stays = before.zip(after).is_some_and(|(a, b)| (a.value, a.is_text) == (b.value, b.is_text));
            let format = |side: usize, cell: Option<&StoredCell>| cell.map(|cell| self.formats[side][cell.format]);
            let formats = format(0, before).zip(format(1, after)).filter(|(old, new)| old != new);
            if formula_stays && value_stays && formats.is_none() {
                continue;
            }
            let heading = self
                .headings
                .iter()
                .find(|above| above.at.column == cell.at.column)
                .filter(|above| above.at != cell.at);
            let label = row.first().filter(|first| first.is_text && first.at.column != cell.at.column);
            let named = |side: usize, at: Address| format!("{}!{at}", self.names[side]);
            let change = |old, new| CellChange {
                name: named(usize::from(after.is_some()), cell.at),
                old_name: named(0, before.unwrap_or(cell).at),
                heading: heading.map_or("", |cell| cell.value).to_owned(),
                label: label.map_or("", |cell| cell.value).to_owned(),
                old,
                new,
            };
            if !formula_stays || !value_stays {
                let list = if formula_stays && !cell.formula.is_empty() {
                    &mut self.diff.results
                } else {
                    &mut self.diff.edits
                };
                list.push(change(before.map(content), after.map(content)));
            }
            let words = |format: &str| Some(if format.is_empty() { "plain" } else { format }.to_owned());
            self.diff.formats.extend(formats.map(|(old, new)| change(words(old), words(new))));
        }
    }
}

/// As the grid has it, but with no number format. Text that could pass for something else is in quotes.
fn content(cell: &StoredCell) -> String {
    let value = cell.value;
    let passes_for_other = value.trim() != value
        || value.is_empty()
        || value.starts_with(['=', '#', '"', '['])
        || value.ends_with('}')
        || ["TRUE", "FALSE"].contains(&value)
        || value.bytes().all(|byte| byte.is_ascii_digit() || b"+-.:eET".contains(&byte));
    let value = if cell.is_text && passes_for_other { format!("\"{value}\"") } else { value.to_owned() };
    if cell.formula.is_empty() { value } else { format!("{value} {{={}}}", cell.formula) }
}
