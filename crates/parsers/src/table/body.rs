//! Which rows below the heading are data. Empty rows, repeated headings, totals and closing notes are not.

use std::collections::BTreeSet;

use super::cells::Cells;
use super::field::Field;
use super::heading::{Heading, Looks};
use super::quoted;
use super::totals::{self, Doubt, Doubtful};
use crate::failure::{Outcome, listed, refuse};

#[derive(Default)]
pub(super) struct Body {
    /// How many rows are data.
    pub rows: usize,
    left_out: BTreeSet<usize>,
    pub remarks: Vec<String>,
}

impl Body {
    /// Gives `look` each row of data, though not in order.
    pub fn survey(cells: &Cells, heading: &Heading, mut look: impl FnMut(usize, &[Field])) -> Outcome<Self> {
        let (mut body, mut doubtful) = (Self::default(), Vec::<Doubtful>::new());
        let (mut repeated, mut short, mut last_plain, mut previous) =
            (Vec::new(), Vec::new(), 0, heading.first_row - 1);
        let is_separated = matches!(cells, Cells::Separated { .. });
        let width = heading.columns.last().map_or(0, |(position, _)| position + 1);
        body.each_numbered_row(cells, heading, |number, fields| {
            let follows_gap = std::mem::replace(&mut previous, number) + 1 < number;
            if let Some(extra) = fields.iter().skip(width).find(|field| field.is_filled()) {
                return refuse(format!(
                    "Row {number} has more fields than the table's {width} columns, such as {}. A separator inside a value \
                     needs quotes around that value. `delimiter`, `headerRow` or `range` may settle it.",
                    quoted(&extra.spelled())
                ));
            }
            let is_short = is_separated && fields.len() < width;
            let is_heading = |(position, name): (usize, &String)| Field::at(fields, position).spelled() == name.as_str();
            if heading.fields.len() > 1 && heading.fields.iter().enumerate().all(is_heading) {
                repeated.push(number);
            } else if let Some((why, label)) = doubt(cells, heading, fields, follows_gap || is_short) {
                doubtful.push(Doubtful { number, label, why, is_closing: false, is_left_out: false });
            } else {
                short.extend(is_short.then_some(number));
                last_plain = number;
                look(number, fields);
            }
            Ok(true)
        })
        .map(|rows| body.rows = rows)?;
        body.left_out.extend(&repeated);
        doubtful.iter_mut().for_each(|row| row.is_closing = row.number > last_plain && last_plain > 0);
        let mut remarks = totals::decide(&mut doubtful, |take| body.each_numbered_row(cells, heading, take))?;
        remarks.extend(leave_out_closing_notes(&mut doubtful));
        body.left_out.extend(doubtful.iter().filter(|row| row.is_left_out).map(|row| row.number));
        body.rows -= body.left_out.len();

        let mut kept = doubtful.iter().filter(|row| !row.is_left_out).map(|row| row.number).peekable();
        if kept.peek().is_some() {
            body.each_numbered_row(cells, heading, |number, fields| {
                kept.next_if_eq(&number).inspect(|_| look(number, fields));
                Ok(kept.peek().is_some())
            })?;
        }
        let rows = |numbers: &[usize]| listed(numbers.iter().map(usize::to_string));
        remarks.extend(
            (!short.is_empty())
                .then(|| format!("Rows with too few fields, whose last columns are NULL: {}.", rows(&short))),
        );
        remarks.extend(
            (!repeated.is_empty())
                .then(|| format!("Left out, since they repeat the heading: rows {}.", rows(&repeated))),
        );
        Ok(Self { remarks, ..body })
    }

    pub fn each_row(
        &self,
        cells: &Cells,
        heading: &Heading,
        mut take: impl FnMut(&[Field]) -> Outcome<bool>,
    ) -> Outcome<()> {
        self.each_numbered_row(cells, heading, |_, fields| take(fields)).map(drop)
    }

    /// Gives how many rows were taken.
    pub fn each_numbered_row(
        &self,
        cells: &Cells,
        heading: &Heading,
        mut take: impl FnMut(usize, &[Field]) -> Outcome<bool>,
    ) -> Outcome<usize> {
        let mut count = 0;
        cells.each_row(|number, fields| {
            if number < heading.first_row || !fields.iter().any(Field::is_filled) || self.left_out.contains(&number) {
                return Ok(true);
            }
            count += 1;
            take(number, fields)
        })?;
        Ok(count)
    }
}

/// Every row comes through here, so the usual one, with its first column filled and no total's word, leaves quickly.
fn doubt(cells: &Cells, heading: &Heading, fields: &[Field], is_set_off: bool) -> Option<(Doubt, String)> {
    if heading.columns.len() < 2 || matches!(cells, Cells::Json(_)) {
        return None;
    }
    let filled = || fields.iter().filter(|field| field.is_filled());
    let is_label = |field: &&Field| matches!(Looks::of(field), Looks::Words | Looks::Date);
    let total = |field: &Field| {
        if let Field::Text(text) = field {
            totals::label(text).map(|is_whole| (is_whole, text.to_string()))
        } else {
            None
        }
    };
    let count = filled().count();
    if let Some((is_whole_label, label)) = fields.iter().find_map(total) {
        // "Total Wine" is a shop, on a row like any other.
        let labels = filled().filter(is_label).count();
        if count > labels && (labels == 1 || count < heading.columns.len()) {
            return Some((Doubt::Total { is_whole_label: is_whole_label && labels == 1 }, label));
        }
    }
    let first = filled().next()?;
    if count == 1 && Looks::of(first) == Looks::Words {
        return Some((Doubt::Note { is_set_off }, first.spelled().into_owned()));
    }
    let is_unlabelled = !Field::at(fields, heading.columns[0].0).is_filled() && !filled().any(|field| is_label(&field));
    is_unlabelled.then(|| (Doubt::Unlabelled, String::new()))
}

/// A name with no values is a row like any other, unless a gap or the total has ended the table.
fn leave_out_closing_notes(doubtful: &mut [Doubtful]) -> Option<String> {
    let (mut has_ended, mut notes) = (false, Vec::new());
    for row in doubtful.iter_mut().filter(|row| row.is_closing) {
        has_ended |= row.is_left_out || row.why == Doubt::Note { is_set_off: true };
        if has_ended && matches!(row.why, Doubt::Note { .. }) {
            row.is_left_out = true;
            notes.push(row.named());
        }
    }
    (!notes.is_empty()).then(|| format!("Left out as notes below the table: {}.", listed(notes.into_iter())))
}
