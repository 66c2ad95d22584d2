//! A file or a sheet as numbered rows of fields, whatever its format.

use batas_documents::model::Area;
use batas_documents::query::Hints;

use super::csv::{self, Rows};
use super::field::{Field, Grid};
use crate::failure::{Outcome, refuse};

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
