//! Rows that add up other rows, and would be counted twice.
//!
//! A label alone is weak evidence, since a payee can be called Total. So a row is left out if one of its numbers is the
//! sum of the rows above it, or if its only label is such a word. Any other row with such a word stays, and is named.

use batas_documents::query::DecimalMark;

use super::field::Field;
use super::{number, quoted};
use crate::failure::{Outcome, listed};

const WORDS: [&str; 24] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtbetrag",
    "gesamtergebnis",
    "zwischensumme",
    "ergebnis",
    "insgesamt",
    "totaal",
    "subtotaal",
    "totale",
    "totalt",
    "summa",
    "suma",
    "razem",
    "jumlah",
    "итого",
    "合計",
    "合计",
    "小計",
];
/// These only go with one of the words.
const QUALIFIERS: [&str; 6] = ["grand", "sub", "sous", "général", "general", "overall"];
const MAX_LABEL_BYTES: usize = 60;
/// A printed total may be of numbers that were rounded afterwards.
const TOLERANCE: f64 = 0.011;

/// A row that may not be data. It is only known once the rows after it have been seen.
pub(super) struct Doubtful {
    pub number: usize,
    pub label: String,
    pub why: Doubt,
    /// No row that is plainly data comes after it.
    pub is_closing: bool,
    pub is_left_out: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    /// It has a word such as "Total", which is all of its label or a part.
    Total { is_whole_label: bool },
    /// It has numbers and nothing else, and the first column is empty.
    Unlabelled,
    /// It has one text and nothing else.
    Note { is_set_off: bool },
}

impl Doubtful {
    pub fn named(&self) -> String {
        if self.label.is_empty() {
            format!("row {}", self.number)
        } else {
            format!("row {} ({})", self.number, quoted(&self.label))
        }
    }
}

/// `None` unless a text starts or ends with a word for a total. Says whether that is all of it.
pub(super) fn label(text: &str) -> Option<bool> {
    // Every field of every row comes here, and few have the stem of one of the words.
    let is_stem =
        |three: &[u8; 3]| matches!(&three.map(|byte| byte | 0x20), b"tot" | b"sum" | b"ges" | b"erg" | b"raz" | b"jum");
    if text.len() > MAX_LABEL_BYTES || (text.is_ascii() && !text.as_bytes().array_windows().any(is_stem)) {
        return None;
    }
    let is = |word: &str, list: &[&str]| {
        list.iter().any(|it| if word.is_ascii() { word.eq_ignore_ascii_case(it) } else { word.to_lowercase() == *it })
    };
    let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_total = is(words().next()?, &WORDS) || is(words().next_back()?, &WORDS);
    is_total.then(|| words().all(|word| is(word, &WORDS) || is(word, &QUALIFIERS)))
}

/// For each position, the sum with a decimal point and that with a comma.
#[derive(Clone, Default)]
struct Sums {
    columns: Vec<[f64; 2]>,
    rows: usize,
}

impl Sums {
    fn add(&mut self, values: &[[f64; 2]]) {
        self.columns.resize(self.columns.len().max(values.len()), [0.0; 2]);
        self.columns.iter_mut().flatten().zip(values.iter().flatten()).for_each(|(sum, value)| *sum += value);
        self.rows += 1;
    }

    /// For each of a row's numbers, whether it is the sum of its column from `start` up to here.
    fn agreements<'a>(&'a self, start: &'a Self, values: &'a [[f64; 2]]) -> impl Iterator<Item = bool> + 'a {
        let sum = |sums: &Self, position: usize, mark: usize| sums.columns.get(position).map_or(0.0, |sums| sums[mark]);
        values.iter().enumerate().filter(|(_, value)| **value != [0.0; 2]).map(move |(position, value)| {
            let agrees = |mark: usize| {
                let difference = sum(self, position, mark) - sum(start, position, mark) - value[mark];
                value[mark] != 0.0 && difference.abs() <= TOLERANCE.min(value[mark].abs() / 100.0)
            };
            agrees(0) || agrees(1)
        })
    }
}

/// Marks the totals among the doubtful rows, and gives the remarks on them.
pub(super) fn decide(
    doubtful: &mut [Doubtful],
    each_row: impl FnOnce(&mut dyn FnMut(usize, &[Field]) -> Outcome<bool>) -> Outcome<usize>,
) -> Outcome<Vec<String>> {
    let may_be_total = |row: &&mut Doubtful| !matches!(row.why, Doubt::Note { .. });
    let mut candidates = doubtful.iter_mut().filter(may_be_total).peekable();
    // A total is of the rows since the start, or since one of the last totals.
    let (mut sums, mut starts, mut values) = (Sums::default(), vec![Sums::default()], Vec::new());
    let (mut left_out, mut suspect) = (Vec::new(), Vec::new());
    if candidates.peek().is_some() {
        each_row(&mut |number, fields| {
            values.clear();
            values.extend(fields.iter().map(value));
            let Some(row) = candidates.next_if(|row| row.number == number) else {
                sums.add(&values);
                return Ok(true);
            };
            let is_sum_from = |start: &Sums| match row.why {
                Doubt::Unlabelled => {
                    sums.rows >= start.rows + 2 && sums.agreements(start, &values).reduce(|a, b| a && b) == Some(true)
                }
                _ => sums.rows > start.rows && sums.agreements(start, &values).any(|agrees| agrees),
            };
            let is_sum = starts[..1].iter().chain(starts.iter().rev().take(64)).any(is_sum_from);
            row.is_left_out = is_sum || row.why == Doubt::Total { is_whole_label: true };
            if row.is_left_out {
                left_out.push(row.named());
                starts.push(sums.clone());
            } else {
                suspect.extend((row.why != Doubt::Unlabelled || row.is_closing).then(|| row.named()));
                sums.add(&values);
            }
            Ok(candidates.peek().is_some())
        })?;
    }
    let remark =
        |rows: Vec<String>, start: &str| (!rows.is_empty()).then(|| format!("{start}: {}.", listed(rows.into_iter())));
    let suspect = remark(suspect, "Kept, though they may be totals, since they are not the sum of the rows above");
    Ok(suspect.into_iter().chain(remark(left_out, "Left out as totals or subtotals")).collect())
}

fn value(field: &Field) -> [f64; 2] {
    match field {
        Field::Number(number, _) => [*number; 2],
        Field::Text(text) => number::read(text).map_or([0.0; 2], |number| {
            [DecimalMark::Point, DecimalMark::Comma].map(|mark| number.with(mark).unwrap_or(0.0))
        }),
        _ => [0.0; 2],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_known_in_any_case() {
        assert!(WORDS.iter().all(|word| label(&word.to_uppercase()) == Some(true)));
        assert_eq!(["Total Wine", "Subtotals are due", "Summer"].map(label), [Some(false), None, None]);
    }
}
