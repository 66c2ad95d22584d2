//! Where a table starts, and what its columns are called. Above the heading there may be titles and notes.

use std::collections::{HashMap, HashSet};

use batas_documents::model::letters;

use super::cells::Cells;
use super::field::Field;
use super::{date, number, quoted};
use crate::failure::{Outcome, refuse};

const SAMPLE_ROWS: usize = 200;
/// A block of notes above a table is no longer than this.
const PREAMBLE_ROWS: usize = 30;

pub(super) struct Heading {
    /// The number of the first row that can be data.
    pub first_row: usize,
    /// Each column's position in a row, and its name.
    pub columns: Vec<(usize, String)>,
    /// The heading's own fields, by which it is known when it is repeated.
    pub fields: Vec<String>,
    /// The text fields of the first rows of data.
    pub sample: Vec<String>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Looks {
    Empty,
    Words,
    Year,
    Number,
    Date,
}

impl Looks {
    pub fn of(field: &Field) -> Self {
        let of_number =
            |n: f64| if n.fract() == 0.0 && (1900.0..2100.0).contains(&n) { Self::Year } else { Self::Number };
        match field {
            Field::Empty => Self::Empty,
            Field::Number(number, _) => of_number(*number),
            Field::Unusable(_) => Self::Number,
            Field::Text(text) => match number::read(text) {
                Some(number) if text.len() == 4 => number.with_point.map_or(Self::Number, of_number),
                Some(_) => Self::Number,
                None => date::read(text).map_or(Self::Words, |_| Self::Date),
            },
        }
    }

    pub fn is_value(self) -> bool {
        !matches!(self, Self::Empty | Self::Words)
    }
}

/// A row that is not empty, without the empty fields at its end.
struct Row {
    number: usize,
    texts: Vec<String>,
    looks: Vec<Looks>,
    filled: usize,
    /// Its empty fields at the end included.
    length: usize,
}

impl Row {
    fn has_values(&self) -> bool {
        self.looks.iter().any(|looks| looks.is_value())
    }

    /// Such as `Account:;123`, or a comment.
    fn is_note(&self) -> bool {
        let first = self.texts.iter().find(|text| !text.is_empty()).map_or("", String::as_str);
        (first.ends_with(':') && !self.texts[self.texts.len() - 1].ends_with(':'))
            || (first.starts_with("# ") && self.filled == 1)
    }
}

/// `given` is the heading's number, or 0 for none.
pub(super) fn find(cells: &Cells, given: Option<usize>) -> Outcome<Heading> {
    let (mut rows, mut sample) = (Vec::new(), Vec::new());
    let given = if matches!(cells, Cells::Json(_)) { None } else { given };
    cells.each_row(|number, fields| {
        if let Some(last) = fields.iter().rposition(Field::is_filled).filter(|_| number >= given.unwrap_or(0)) {
            let (texts, looks) = fields[..=last].iter().map(|it| (it.spelled().into_owned(), Looks::of(it))).unzip();
            let filled = fields.iter().filter(|field| field.is_filled()).count();
            rows.push(Row { number, texts, looks, filled, length: fields.len() });
            let texts = fields.iter().filter(|field| matches!(field, Field::Text(_)));
            sample.extend(texts.map(|field| (number, field.spelled().into_owned())));
        }
        Ok(rows.len() < SAMPLE_ROWS)
    })?;
    let (start, is_heading) = match given {
        _ if rows.is_empty() => return refuse("It has no rows."),
        Some(number) if number > 0 && rows[0].number != number => return refuse(format!("Row {number} is empty.")),
        Some(number) => (0, number > 0),
        None if matches!(cells, Cells::Json(_)) => (0, true),
        None => guess(&rows),
    };
    let (row, mut remarks) = (&rows[start], Vec::new());
    if start > 0 {
        let (number, title) = (row.number, quoted(rows[0].texts.join(" ").trim()));
        remarks.push(format!("The table starts in row {number}; what is above it, such as {title}, was left out."));
    }
    if !is_heading && given.is_none() {
        remarks.push("No heading was found, so the columns go by their letters. `headerRow` names one.".to_owned());
    }
    let fields = if is_heading { row.texts.clone() } else { Vec::new() };
    let above = start
        .checked_sub(1)
        .map(|above| &rows[above])
        .filter(|above| above.number + 1 == row.number && above.filled > 1);
    let positions = positions(cells, &rows[start..], is_heading)?;
    let first_row = row.number + usize::from(is_heading);
    let sample = sample.into_iter().filter(|(number, _)| *number >= first_row).map(|(_, text)| text).collect();
    Ok(Heading { first_row, columns: names(&fields, above.filter(|_| is_heading), positions), fields, sample, remarks })
}

/// The index of the row that the table starts with, and whether that is a heading.
fn guess(rows: &[Row]) -> (usize, bool) {
    let usual = |measure: fn(&Row) -> usize| {
        let mut counts = HashMap::<_, usize>::new();
        // By fields and not by rows, or a few titles would outvote a short table.
        rows.iter().for_each(|row| *counts.entry(measure(row)).or_default() += row.filled);
        counts.into_iter().max_by_key(|(value, count)| (*count, *value)).map_or(0, |(value, _)| value)
    };
    let (filled, width) = (usual(|row| row.filled), usual(|row| row.texts.len()));
    let is_dense = |row: &Row| {
        (2 * row.filled > filled || (row.filled + 1 == filled && row.texts[0].is_empty())) && !row.is_note()
    };
    let is_wide = |row: &Row| is_dense(row) && row.texts.len() >= width;
    let follows_gap = |at: usize| at > 0 && rows[at - 1].number + 1 < rows[at].number;
    let has_values_below = |at: usize| rows[at + 1..].iter().take(3).any(Row::has_values);
    let mut start = rows.iter().position(is_wide).unwrap_or(0);
    // Notes that are as wide as the table, and are set off from it.
    let is_later_heading = |at: &usize| {
        let is_off = rows[start].has_values() || *at == start + 1;
        is_off
            && follows_gap(*at)
            && is_wide(&rows[*at])
            && !rows[*at].has_values()
            && has_values_below(*at)
            && rows.len() - at > at - start
    };
    start = (start + 1..rows.len().min(PREAMBLE_ROWS)).find(is_later_heading).unwrap_or(start);
    // A row of group names, or a wide title.
    if rows
        .get(start + 1)
        .is_some_and(|next| !next.has_values() && next.filled > rows[start].filled && has_values_below(start + 1))
    {
        start += 1;
    }
    let pairs = || rows[start].looks.iter().zip(rows.get(start + 1).map_or(&[][..], |next| &next.looks));
    let is_like_data = pairs().any(|(a, b)| a.is_value() && (a == b || (*a, *b) == (Looks::Number, Looks::Year)))
        && !pairs().any(|(a, b)| *a == Looks::Words && b.is_value());
    match start.checked_sub(1).map(|above| &rows[above]) {
        // The last columns have no names.
        Some(above)
            if rows[start].has_values()
                && is_like_data
                && !follows_gap(start)
                && is_dense(above)
                && !above.has_values() =>
        {
            (start - 1, true)
        }
        _ => (start, !is_like_data),
    }
}

/// Those that have a name or any value. In separated text, a field beyond the heading's last is no column but a fault.
fn positions(cells: &Cells, rows: &[Row], has_heading: bool) -> Outcome<Vec<usize>> {
    let mut is_used = Vec::new();
    let mut note = |position: usize| {
        is_used.resize(is_used.len().max(position + 1), false);
        is_used[position] = true;
    };
    let first = &rows[0];
    let is_separated = matches!(cells, Cells::Separated { .. });
    if is_separated && first.filled == first.length {
        (0..first.length).for_each(note);
    } else {
        let end = if is_separated && has_heading { first.length } else { usize::MAX };
        cells.each_row(|number, fields| {
            let filled =
                fields.iter().enumerate().take(end).filter(|(_, field)| number >= first.number && field.is_filled());
            filled.for_each(|(position, _)| note(position));
            Ok(true)
        })?;
    }
    Ok((0..is_used.len()).filter(|position| is_used[*position]).collect())
}

/// A name that is missing or comes twice gets that of its group, from the row above, or else its letter or a number.
fn names(fields: &[String], groups: Option<&Row>, positions: Vec<usize>) -> Vec<(usize, String)> {
    let tidy = |text: &str| {
        text.split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (mut taken, mut counts) = (HashSet::new(), HashMap::<_, usize>::new());
    fields.iter().for_each(|field| *counts.entry(field.as_str()).or_default() += 1);
    let name = |position: usize| {
        let own = fields.get(position).map_or("", String::as_str);
        let group = groups.and_then(|row| row.texts.iter().take(position + 1).rfind(|text| !text.is_empty()));
        let name = match group {
            Some(group) if own.is_empty() || counts[own] > 1 => tidy(&format!("{group} {own}")),
            _ => Some(tidy(own)).filter(|name| !name.is_empty()).unwrap_or_else(|| letters(position)),
        };
        let mut numbered = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        (position, numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default())
    };
    positions.into_iter().map(name).collect()
}
