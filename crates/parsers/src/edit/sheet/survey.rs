//! The first pass over the sheets. It notes every formula, and keeps of the edited sheet only the rows that matter.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use batas_documents::model::{Address, Area, MAX_COLUMNS};
use memchr::memmem::Finder;

use super::links;
use crate::edit::{Outcome, refuse};
use crate::office::sheets::xlsx::stored::{Row, StoredCell, Walk};
use crate::office::sheets::xlsx::tags::{Tag, named};
use crate::office::xml::is_true;
use crate::workbook::book::Book;
use crate::workbook::formula::{SharedFormulas, note_shared};
use crate::workbook::stale::{Dependents, filled};

/// The rows to keep.
#[derive(Default)]
pub(super) struct Wanted {
    pub rows: BTreeSet<usize>,
    /// How many rows are appended.
    pub appended: usize,
    /// The last row into which the same call puts something, and so the first below which it can append.
    pub last_filled: Option<usize>,
    /// That row has been moved to the bottom of some merged cells, which is done only once.
    pub is_below_merged: bool,
}

struct KeptRow {
    tag: String,
    body: String,
}

#[derive(Default)]
pub(super) struct Survey {
    rows: BTreeMap<usize, KeptRow>,
    /// The last row that holds something. Rows that are only styled do not count.
    pub last_used: Option<usize>,
    pub shared: SharedFormulas,
    /// The areas that one formula fills.
    pub arrays: Vec<Area>,
    /// Those of them that the formula's results have spilled into, by its own cell.
    pub spills: HashMap<Address, Area>,
    pub merged: Vec<Area>,
    /// The id of each link that one cell has to something outside.
    pub links: HashMap<Address, String>,
    pub is_protected: bool,
    column_styles: Vec<usize>,
}

pub(super) fn survey<'a>(book: &'a Book, edited: usize, wanted: &Wanted) -> Outcome<(Survey, Dependents<'a>)> {
    let mut dependents = Dependents::new(book);
    let Some(survey) = book.walk(edited, |walk| Survey::of(walk, edited, wanted, &mut dependents))? else {
        return refuse(format!("The sheet {:?} is a chart or a macro, and has no cells.", book.sheets[edited].name));
    };
    // Merged cells are listed after the rows, so only now is it known that the last value takes up more rows.
    if let Some(last) = survey.last_used.filter(|_| wanted.appended > 0)
        && let Some(bottom) = survey.merged.iter().filter(|area| area.first.row <= last).map(|area| area.last.row).max()
        && bottom > last
        && !wanted.is_below_merged
    {
        drop(dependents);
        let wanted = Wanted { rows: wanted.rows.clone(), last_filled: Some(bottom), is_below_merged: true, ..*wanted };
        return self::survey(book, edited, &wanted);
    }
    for sheet in (0..book.sheets.len()).filter(|sheet| *sheet != edited) {
        book.walk(sheet, |mut walk| {
            let start_of_formula = finder("<", "f", &walk);
            while let Some(row) = walk.next_row()? {
                if start_of_formula.find(row.body.as_bytes()).is_some() {
                    row.cells()?.iter().for_each(|cell| dependents.add_cell(sheet, cell));
                }
            }
            Ok(())
        })?;
    }
    Ok((survey, dependents))
}

fn finder(opening: &str, name: &str, walk: &Walk) -> Finder<'static> {
    Finder::new(&format!("{opening}{}{name}", walk.prefix)).into_owned()
}

impl Survey {
    fn of(mut walk: Walk, sheet: usize, wanted: &Wanted, dependents: &mut Dependents) -> Outcome<Self> {
        let column_styles = column_styles(&walk.head);
        let mut survey = Self { last_used: wanted.last_filled, column_styles, ..Self::default() };
        let (start_of_formula, ends_of_values) =
            (finder("<", "f", &walk), ["v>", "is>"].map(|it| finder("</", it, &walk)));
        // The last row in use so far, and the styled rows after it that appended ones would fill.
        let mut at_end = Vec::new();
        while let Some(row) = walk.next_row()? {
            let holds = |finder: &Finder| finder.find(row.body.as_bytes()).is_some();
            let kept = || (row.index, KeptRow { tag: row.tag.text.to_owned(), body: row.body.to_owned() });
            let has_formulas = holds(&start_of_formula);
            if has_formulas {
                for cell in row.cells()? {
                    survey.note_formula(&cell);
                    dependents.add_cell(sheet, &cell);
                }
            }
            if (has_formulas || ends_of_values.iter().any(holds)) && survey.last_used < Some(row.index) {
                survey.last_used = Some(row.index);
                at_end.clear();
            }
            let last = survey.last_used.unwrap_or(0);
            if wanted.rows.contains(&row.index) {
                survey.rows.extend([kept()]);
            } else if wanted.appended > 0 && (last..=last + wanted.appended).contains(&row.index) {
                at_end.push(kept());
            }
        }
        survey.rows.extend(at_end);
        let tail = walk.tail()?;
        survey.merged = named(&tail, "mergeCell").filter_map(|tag| Area::parse(tag.get("ref")?)).collect();
        let link = |tag: Tag| Some((Address::parse(tag.get("ref")?)?, links::id(tag)?.to_owned()));
        survey.links = named(&tail, "hyperlink").filter_map(link).collect();
        survey.is_protected = named(&tail, "sheetProtection").any(|tag| is_true(tag.get("sheet")));
        Ok(survey)
    }

    fn note_formula(&mut self, cell: &StoredCell) {
        let Some(formula) = &cell.formula else { return };
        note_shared(cell, &mut self.shared);
        let area = filled(cell, formula);
        if area.first != area.last {
            self.arrays.push(area);
            self.spills.extend(cell.tag.get("cm").map(|_| (cell.at, area)));
        }
    }

    pub(super) fn row(&self, index: usize) -> Option<Row<'_>> {
        self.rows.get(&index).map(|kept| Row { index, before: "", tag: Tag::new(&kept.tag), body: &kept.body })
    }

    /// The style that a cell has before anything is stored for it.
    pub(super) fn default_style(&self, at: Address) -> usize {
        let of_row =
            self.row(at.row).filter(|row| is_true(row.tag.get("customFormat"))).and_then(|it| it.tag.number("s"));
        of_row.unwrap_or(self.column_styles[at.column])
    }
}

pub(super) fn column_styles(head: &str) -> Vec<usize> {
    let mut styles = vec![0; MAX_COLUMNS];
    for tag in named(head, "col") {
        let [first, last] = ["min", "max"].map(|end| tag.number(end).unwrap_or(1).clamp(1, MAX_COLUMNS) - 1);
        styles.get_mut(first..=last).unwrap_or_default().fill(tag.number("style").unwrap_or(0));
    }
    styles
}
