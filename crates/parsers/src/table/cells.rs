//! A file or a sheet as numbered rows of fields, whatever its format.

use std::borrow::Cow;

use batas_documents::model::Area;
use batas_documents::query::Hints;
use unicode_normalization::UnicodeNormalization;

use crate::csv::{self, Rows};
use crate::failure::{Outcome, refuse};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    Empty,
    /// It has no space at either end, and may spell a number or a date.
    Text(Cow<'a, str>),
    /// One that is stored as a number, with the currency that it is shown in.
    Number(f64, Option<char>),
    /// An error, or a formula with no result.
    Unusable(Cow<'a, str>),
}

impl<'a> Field<'a> {
    pub fn text(text: Cow<'a, str>) -> Self {
        let text = match text {
            Cow::Borrowed(text) => Cow::Borrowed(bare(text)),
            Cow::Owned(text) => Cow::Owned(bare(&text).to_owned()),
        };
        // East Asian keyboards type digits as wide as their own characters.
        if text.as_bytes().first() == Some(&0xEF) {
            let narrow: String = text.nfkc().collect();
            if super::number::read(&narrow).is_some() || super::date::read(&narrow).is_some() {
                return Self::Text(narrow.into());
            }
        }
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }

    pub fn at(fields: &[Self], position: usize) -> &Self {
        fields.get(position).unwrap_or(&Self::Empty)
    }

    pub fn is_filled(&self) -> bool {
        !matches!(self, Self::Empty)
    }

    pub fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) | Self::Unusable(text) => text.as_ref().into(),
            Self::Number(number, _) => batas_documents::model::general(*number).into(),
        }
    }
}

/// Without padding, and without what exporters add to keep a spreadsheet from taking it for a number or a formula.
fn bare(text: &str) -> &str {
    let text = text.trim();
    match text.as_bytes() {
        [b'=', b'"', .., b'"'] => &text[2..text.len() - 1],
        [b'\'', b'=' | b'+' | b'-' | b'@' | b'0'..=b'9', .., last] if *last != b'\'' => &text[1..],
        _ => text,
    }
}

/// Each row has its number, which counts from 1.
pub(crate) type Grid = Vec<(usize, Vec<Field<'static>>)>;

pub(crate) enum Cells<'a> {
    Separated {
        text: &'a str,
        separator: u8,
        has_escapes: bool,
        area: Area,
    },
    Sheet {
        rows: Grid,
        remarks: Vec<String>,
    },
    /// Its first row has the keys.
    Json(Grid),
}

impl<'a> Cells<'a> {
    pub fn of_text(text: &'a str, hints: &Hints) -> Outcome<Self> {
        if hints.separator.is_none() && super::json::is_json(text) {
            return super::json::read(text).map(Self::Json);
        }
        if text.trim_start().starts_with('<') && text.trim_end().ends_with('>') {
            return refuse(
                "It is HTML or XML, whatever its name says. Open it in a spreadsheet and save it as .xlsx or CSV.",
            );
        }
        let Some(area) = hints.range.as_deref().map_or(Some(Area::ALL), Area::parse) else {
            return refuse("The range is not understood. Give one such as B2:F40, B:D or 2:40.");
        };
        // Old programs end a file with Ctrl-Z.
        let (text, found) = csv::body_and_separator(text.trim_end_matches('\x1a'));
        let separator = hints.separator.unwrap_or(found);
        Ok(Self::Separated { text, separator, has_escapes: csv::needs_escapes(text, separator), area })
    }

    /// Goes on while `take` returns true.
    pub fn each_row(&self, mut take: impl FnMut(usize, &[Field]) -> Outcome<bool>) -> Outcome<()> {
        let (mut rows, area) = match self {
            Self::Separated { text, separator, has_escapes, area } => {
                (Rows::separated_by(text, *separator).escaped(*has_escapes), area)
            }
            Self::Sheet { rows, .. } | Self::Json(rows) => {
                for (number, fields) in rows {
                    if !take(*number, fields)? {
                        break;
                    }
                }
                return Ok(());
            }
        };
        let mut fields = Vec::new();
        let last_row = if area.last.row == Area::ALL.last.row { usize::MAX } else { area.last.row + 1 };
        let last_column = if *area == Area::ALL { usize::MAX } else { area.last.column };
        for number in 1..=last_row {
            fields.clear();
            let keep = |field| match fields.len() {
                position if position < area.first.column => fields.push(Field::Empty),
                position if position <= last_column => fields.push(Field::text(field)),
                _ => {}
            };
            match rows.read(keep) {
                Ok(true) if number <= area.first.row || take(number, &fields)? => {}
                Ok(_) => break,
                Err(stray) => return refuse(stray.sentence(number)),
            }
        }
        Ok(())
    }

    /// Where a comma parts the fields, a decimal comma is rare.
    pub fn suggests_decimal_point(&self) -> bool {
        matches!(self, Self::Separated { separator: b',', .. } | Self::Json(_))
    }

    pub fn remarks(&self) -> Vec<String> {
        match self {
            Self::Separated { separator: b',', .. } | Self::Json(_) => Vec::new(),
            Self::Separated { separator, .. } => vec![csv::remark_on(*separator)],
            Self::Sheet { remarks, .. } => remarks.clone(),
        }
    }
}
