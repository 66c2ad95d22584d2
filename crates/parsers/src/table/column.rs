//! How a column is written: whether it holds numbers, dates or text, and with which decimal mark or order of day and month.
//!
//! Every value votes, and none is read before all have. A value that does not fit its column becomes NULL and is counted.

use std::borrow::Cow;
use std::collections::BTreeSet;

use batas_documents::query::{DateOrder, DecimalMark, Hints};

use super::field::Field;
use super::{date, number, quoted};
use crate::failure::listed;

/// Ways of saying that there is no value. They do not make a column text.
const PLACEHOLDERS: [&str; 16] =
    ["-", "--", "–", "—", "?", ".", "n/a", "na", "n.a.", "#n/a", "nan", "null", "none", "\\n", "$ -", "$-"];
/// As spreadsheets count days: the years 1954 to 2118.
const DAY_NUMBERS: std::ops::Range<f64> = 20_000.0..80_000.0;
const MAX_UNITS: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ColumnKind {
    Number,
    Date,
    Truth,
    Text,
}

pub(crate) enum Typed<'a> {
    Null,
    Number(f64),
    Text(Cow<'a, str>),
}

/// How many values are of some sort, and the first of them with its row.
#[derive(Clone, Default)]
struct Tally {
    count: usize,
    first: Option<(usize, String)>,
}

/// What a value can count as. The first four of numbers and of dates correspond.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    SureNumber,
    OnlyPoint,
    OnlyComma,
    EitherMark,
    SureDate,
    OnlyDayFirst,
    OnlyMonthFirst,
    EitherOrder,
    Code,
    /// Such as `C536379`, among numbers.
    LettersAndDigits,
    Truth,
    Words,
    Placeholder,
    Unusable,
}

const NUMBERS: [Sort; 4] = [Sort::SureNumber, Sort::OnlyPoint, Sort::OnlyComma, Sort::EitherMark];
const DATES: [Sort; 4] = [Sort::SureDate, Sort::OnlyDayFirst, Sort::OnlyMonthFirst, Sort::EitherOrder];
const OTHERS: [Sort; 4] = [Sort::Code, Sort::LettersAndDigits, Sort::Truth, Sort::Words];
const VOID: [Sort; 2] = [Sort::Placeholder, Sort::Unusable];

/// What the values of one column of one file look like.
#[derive(Clone, Default)]
pub(super) struct Profile {
    tallies: [Tally; 14],
    units: BTreeSet<String>,
    /// The first few different texts.
    words: BTreeSet<String>,
    has_fractions: bool,
    has_other_than_day_numbers: bool,
    has_short_years: bool,
    has_dates_without_points: bool,
}

impl Profile {
    pub fn add(&mut self, row: usize, field: &Field) {
        let sort = match field {
            Field::Empty => return,
            Field::Unusable(_) => Sort::Unusable,
            Field::Number(number, currency) => {
                self.has_fractions |= number.fract() != 0.0;
                self.has_other_than_day_numbers |= !DAY_NUMBERS.contains(number);
                self.note_unit(&currency.map(String::from).unwrap_or_default());
                Sort::SureNumber
            }
            Field::Text(text) => self.sort(text),
        };
        let tally = &mut self.tallies[sort as usize];
        tally.count += 1;
        tally.first.get_or_insert_with(|| (row, field.spelled().into_owned()));
    }

    fn sort(&mut self, text: &str) -> Sort {
        let has_digits = text.bytes().any(|byte| byte.is_ascii_digit());
        if let Some(number) = has_digits.then(|| number::read(text)).flatten() {
            self.note_unit(number.unit);
            self.has_other_than_day_numbers |=
                !number.with_point.or(number.with_comma).is_some_and(|it| DAY_NUMBERS.contains(&it));
            self.has_fractions |= number.with_point != number.with_comma;
            return if number.is_code { Sort::Code } else { NUMBERS[readings(number.with_point, number.with_comma)] };
        }
        if let Some(moment) = has_digits.then(|| date::read(text)).flatten() {
            self.has_short_years |= moment.has_short_year;
            self.has_dates_without_points |= !moment.has_points && moment.day_first != moment.month_first;
            return DATES[readings(moment.day_first, moment.month_first)];
        }
        note(&mut self.words, text);
        match text {
            _ if has_digits && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte)) => {
                Sort::LettersAndDigits
            }
            _ if truth(text).is_some() => Sort::Truth,
            _ if text.len() <= 4 && PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text)) => {
                Sort::Placeholder
            }
            _ => Sort::Words,
        }
    }

    fn note_unit(&mut self, unit: &str) {
        if self.units.first().is_some_and(|first| first == unit) {
            return;
        }
        let symbol =
            [("USD", "$"), ("US$", "$"), ("EUR", "€"), ("GBP", "£")].into_iter().find(|(code, _)| *code == unit);
        note(&mut self.units, symbol.map_or(unit, |(_, symbol)| symbol));
    }

    fn count(&self, sorts: &[Sort]) -> usize {
        sorts.iter().map(|sort| self.tallies[*sort as usize].count).sum()
    }

    /// The one that its values prove, if they agree.
    pub fn decimal_mark(&self) -> Option<DecimalMark> {
        proved(std::slice::from_ref(self), NUMBERS, [DecimalMark::Point, DecimalMark::Comma])
    }
}

fn note(set: &mut BTreeSet<String>, text: &str) {
    if set.len() < MAX_UNITS && !set.contains(text) {
        set.insert(text.to_owned());
    }
}

/// An index in [`NUMBERS`] or [`DATES`].
fn readings<T: PartialEq>(one_way: Option<T>, other_way: Option<T>) -> usize {
    match (one_way, other_way) {
        (Some(a), Some(b)) if a == b => 0,
        (Some(_), Some(_)) => 3,
        (Some(_), None) => 1,
        (None, _) => 2,
    }
}

fn truth(text: &str) -> Option<bool> {
    [false, true].into_iter().find(|truth| text.eq_ignore_ascii_case(if *truth { "true" } else { "false" }))
}

fn count(profiles: &[Profile], sorts: &[Sort]) -> usize {
    profiles.iter().map(|profile| profile.count(sorts)).sum()
}

fn proved<T: Copy>(profiles: &[Profile], sorts: [Sort; 4], ways: [T; 2]) -> Option<T> {
    match [1, 2].map(|index| count(profiles, &[sorts[index]]) > 0) {
        [true, false] => Some(ways[0]),
        [false, true] => Some(ways[1]),
        _ => None,
    }
}

pub(crate) struct Column {
    /// Among the table's headings.
    pub index: usize,
    pub name: String,
    pub kind: ColumnKind,
    /// For each file.
    ways: Vec<(DecimalMark, DateOrder)>,
    /// Why no query may use it. Its values are then text.
    pub ambiguity: Option<String>,
    /// A value that arithmetic would take for 0, or for its first digits.
    pub not_a_number: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) assumptions: Vec<String>,
}

impl Column {
    /// `profiles`, `files` and `usual_marks` have an item for each file.
    pub(super) fn of(
        name: &str,
        index: usize,
        profiles: &[Profile],
        files: &[&str],
        usual_marks: &[Option<DecimalMark>],
        hints: &Hints,
    ) -> Self {
        let example = |file: usize, sorts: &[Sort]| {
            let (row, text) =
                sorts.iter().filter_map(|sort| profiles[file].tallies[*sort as usize].first.as_ref()).min()?;
            let file = if files.len() > 1 { format!(" of {}", files[file]) } else { String::new() };
            Some(format!("{} in row {row}{file}", quoted(text)))
        };
        let any_example = |sorts: &[Sort]| (0..files.len()).find_map(|file| example(file, sorts));
        let (warnings, assumptions, ways, ambiguity, not_a_number) = Default::default();
        let mut column = Self {
            index,
            name: name.to_owned(),
            kind: kind_of(profiles),
            ways,
            ambiguity,
            not_a_number,
            warnings,
            assumptions,
        };
        let (mut misfits, mut first_misfit) = (0, None);
        for (file, own) in profiles.chunks(1).enumerate() {
            let (marks, orders) = ([DecimalMark::Point, DecimalMark::Comma], [DateOrder::Dmy, DateOrder::Mdy]);
            let is_open = |sorts: [Sort; 4]| count(own, &sorts[1..3]) == 0;
            let mark = hints
                .decimal
                .or(proved(own, NUMBERS, marks))
                .or_else(|| proved(profiles, NUMBERS, marks).or(usual_marks[file]).filter(|_| is_open(NUMBERS)));
            let by_points = (!own[0].has_dates_without_points).then_some(DateOrder::Dmy);
            let order = hints
                .date_order
                .or(proved(own, DATES, orders))
                .or_else(|| by_points.or(proved(profiles, DATES, orders)).filter(|_| is_open(DATES)));
            let (sorts, way, remedy) = match column.kind {
                ColumnKind::Date => {
                    (DATES, order.map(|it| usize::from(it == orders[1])), "`dateOrder`: \"dmy\" or \"mdy\"")
                }
                _ => (NUMBERS, mark.map(|it| usize::from(it == marks[1])), "`decimal`: \".\" or \",\""),
            };
            let mut fitting = vec![sorts[0], sorts[3], sorts[1 + way.unwrap_or(0)]];
            match column.kind {
                ColumnKind::Text => fitting = [&NUMBERS[..], &DATES, &OTHERS, &[Sort::Placeholder]].concat(),
                ColumnKind::Truth => fitting = vec![Sort::Truth],
                _ if way.is_none() => {
                    let mixed = example(file, &sorts[1..2]).zip(example(file, &sorts[2..3]));
                    let doubt = mixed.map(|(a, b)| format!("is written in two ways, as {a} and as {b}"));
                    let doubt = doubt
                        .or_else(|| Some(format!("can be read in two ways, as {} can", example(file, &sorts[3..])?)));
                    column.ambiguity =
                        column.ambiguity.or(doubt.map(|doubt| format!("The column {name:?} {doubt}. Pass {remedy}.")));
                }
                kind if count(own, &sorts[1..]) > 0 => {
                    column.assumptions.extend(assumption(kind, way == Some(1), is_open(sorts)))
                }
                _ => {}
            }
            let unfitting: Vec<_> = [&NUMBERS[..], &DATES, &OTHERS, &VOID]
                .concat()
                .into_iter()
                .filter(|sort| !fitting.contains(sort))
                .collect();
            misfits += count(own, &unfitting);
            first_misfit = first_misfit.or_else(|| example(file, &unfitting));
            column.ways.push((mark.unwrap_or(marks[0]), order.unwrap_or(orders[0])));
        }
        if column.ambiguity.is_some() {
            column.kind = ColumnKind::Text;
            return column;
        }
        if let Some(example) = first_misfit {
            let what = if misfits == 1 {
                "1 value that does not fit, and is".to_owned()
            } else {
                format!("{misfits} values that do not fit, and are")
            };
            column.warnings.push(format!(
                "The column {name:?} has {what} NULL: {example}{}.",
                if misfits > 1 { ", and more" } else { "" }
            ));
            column.warnings.extend(
                any_example(&[Sort::Unusable]).filter(|it| *it != example).map(|it| format!("Among them is {it}.")),
            );
        }
        column.remark_on_kind(profiles, &any_example);
        column
    }

    fn remark_on_kind(&mut self, profiles: &[Profile], example: &dyn Fn(&[Sort]) -> Option<String>) {
        let name = &self.name;
        let units: BTreeSet<_> = profiles.iter().flat_map(|profile| &profile.units).map(String::as_str).collect();
        let currencies: Vec<_> =
            units.iter().filter(|unit| !matches!(**unit, "" | "%")).map(|unit| (*unit).to_owned()).collect();
        let names_dates =
            ["date", "datum", "day", "fecha", "tanggal"].iter().any(|word| name.to_lowercase().contains(word));
        match self.kind {
            ColumnKind::Number if names_dates && !profiles.iter().any(|profile| profile.has_other_than_day_numbers) => {
                self.warnings.push(format!(
                    "The column {name:?} holds numbers that may be a spreadsheet's days. date(x + 2415018.5) makes them dates."
                ));
            }
            ColumnKind::Number if currencies.len() > 1 => self.warnings.push(format!(
                "The column {name:?} mixes currencies ({}), which its numbers no longer show. A total of it means nothing.",
                currencies.join(", ")
            )),
            ColumnKind::Number if units.contains("%") && units.len() > 1 => {
                self.warnings.push(format!("The column {name:?} mixes percentages with other numbers; 12% is 0.12."));
            }
            ColumnKind::Number => self.assumptions.extend(units.contains("%").then(|| "12% is read as 0.12.".to_owned())),
            ColumnKind::Truth => self.assumptions.push("True is read as 1, and false as 0.".to_owned()),
            ColumnKind::Date | ColumnKind::Text => {
                let words = [Sort::Words, Sort::LettersAndDigits, Sort::Truth, Sort::Placeholder];
                self.not_a_number = example(&[&words[..], &DATES, &NUMBERS[2..]].concat());
                let is_date = self.kind == ColumnKind::Date;
                if is_date && profiles.iter().any(|profile| profile.has_short_years) {
                    self.assumptions.push("Two-digit years are read as 1969 to 2068.".to_owned());
                }
                let values = count(profiles, &NUMBERS).max(count(profiles, &DATES));
                if let Some(cause) = example(&OTHERS).filter(|_| !is_date && 2 * values >= count(profiles, &OTHERS)) {
                    self.warnings.push(format!("The column {name:?} is text, and is compared as text, because of {cause}."));
                }
            }
        }
    }

    pub(super) fn read<'a>(&self, file: usize, field: &'a Field) -> Typed<'a> {
        let (mark, order) = self.ways[file];
        let typed = match (self.kind, field) {
            (_, Field::Empty | Field::Unusable(_)) => None,
            (ColumnKind::Text, _) => Some(Typed::Text(field.spelled())),
            (ColumnKind::Number, Field::Number(number, _)) => Some(Typed::Number(*number)),
            (_, Field::Number(..)) => None,
            (ColumnKind::Number, Field::Text(text)) => {
                number::read(text).and_then(|number| number.with(mark)).map(Typed::Number)
            }
            (ColumnKind::Date, Field::Text(text)) => {
                date::read(text).and_then(|it| it.in_iso_form(order)).map(|it| Typed::Text(it.into()))
            }
            (ColumnKind::Truth, Field::Text(text)) => {
                truth(text).map(|truth| Typed::Number(f64::from(u8::from(truth))))
            }
        };
        typed.unwrap_or(Typed::Null)
    }
}

fn kind_of(profiles: &[Profile]) -> ColumnKind {
    let all = count(profiles, &NUMBERS) + count(profiles, &DATES) + count(profiles, &OTHERS);
    let is_mostly = |sorts: &[Sort]| all > 0 && 3 * count(profiles, sorts) >= 2 * all;
    // An id loses its meaning as a number, and would lose its neighbours with letters.
    let are_amounts =
        profiles.iter().any(|profile| profile.has_fractions || profile.units.iter().any(|unit| !unit.is_empty()));
    let are_ids =
        count(profiles, &[Sort::Code]) > 0 || (count(profiles, &[Sort::LettersAndDigits]) > 0 && !are_amounts);
    match () {
        () if is_mostly(&NUMBERS) && !are_ids => ColumnKind::Number,
        () if is_mostly(&DATES) => ColumnKind::Date,
        () if all > 0 && count(profiles, &[Sort::Truth]) == all => ColumnKind::Truth,
        () => ColumnKind::Text,
    }
}

fn assumption(kind: ColumnKind, is_second_way: bool, was_open: bool) -> Option<String> {
    let sentence = match (kind, is_second_way) {
        (ColumnKind::Date, false) => "Dates were read with the day first.",
        (ColumnKind::Date, true) => "Dates were read with the month first.",
        (_, true) => "Numbers were read with a decimal comma.",
        (_, false) if was_open => "Numbers were read with a decimal point, so 1,200 is 1200 and 1.200 is 1.2.",
        _ => return None,
    };
    Some(sentence.to_owned())
}

/// For a query that uses amounts, but not the column that says what they are in.
pub(super) fn remark_on_currency_column(name: &str, profiles: &[Profile]) -> Option<String> {
    let currencies: BTreeSet<_> =
        profiles.iter().flat_map(|profile| &profile.words).map(|word| word.to_uppercase()).collect();
    (currencies.len() > 1).then(|| {
        format!(
            "The rows mix currencies ({}), and the query does not use the column {name:?}.",
            listed(currencies.into_iter())
        )
    })
}
