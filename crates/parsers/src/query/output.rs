//! A query's result as a page of CSV, a CSV file or a workbook.

use std::borrow::Cow;

use batas_documents::ValueType;
use batas_documents::limits::{EDITED_BYTES, EDITED_CELLS, MIB, RESULT_ROWS};
use batas_documents::model::general;
use batas_documents::query::{Answer, Output};
use rusqlite::Rows;
use rusqlite::types::ValueRef;

use crate::edit::typed_workbook;
use crate::failure::{Outcome, refuse};

/// A spreadsheet keeps no more digits of a number.
const EXACT_BELOW: u64 = 1_000_000_000_000_000;

pub(super) fn write(mut rows: Rows, headings: &[String], output: Output, remarks: &mut Vec<String>) -> Outcome<Answer> {
    let headings: Vec<_> = headings.iter().map(|heading| ValueRef::Text(heading.as_bytes())).collect();
    let (mut result, mut count) = (Writer { output, text: String::new(), cells: Vec::new(), next: None }, 0);
    result.add(None, &headings, remarks)?;
    while let Some(row) = rows.next()? {
        if result.wants(count) {
            let values = (0..headings.len()).map(|index| row.get_ref(index)).collect::<Result<Vec<_>, _>>()?;
            result.add(Some(count), &values, remarks)?;
        }
        count += 1;
        if count > RESULT_ROWS {
            return refuse(format!(
                "The result has over the limit of {RESULT_ROWS} rows. Check the joins, or add a LIMIT."
            ));
        }
    }
    let bytes = match output {
        Output::WorkbookFile => typed_workbook(result.cells)?,
        // Without the mark, Excel takes the file for the system's own encoding.
        Output::CsvFile if !result.text.is_ascii() => format!("\u{feff}{}", result.text).into_bytes(),
        _ => result.text.into_bytes(),
    };
    Ok(Answer { bytes, count, next: result.next, remarks: Vec::new() })
}

struct Writer {
    output: Output,
    text: String,
    cells: Vec<Vec<(String, Option<ValueType>)>>,
    next: Option<u64>,
}

impl Writer {
    fn wants(&self, index: u64) -> bool {
        self.next.is_none() && !matches!(self.output, Output::Page { skip, .. } if index < skip)
    }

    /// `index` is `None` for the headings.
    fn add(&mut self, index: Option<u64>, values: &[ValueRef], remarks: &mut Vec<String>) -> Outcome<()> {
        let mut remark =
            |sentence: &str| remarks.extend(remarks.iter().all(|it| it != sentence).then(|| sentence.to_owned()));
        match self.output {
            Output::Page { skip, bytes } => {
                let line = line_of(&values.iter().map(spelled).collect::<Vec<_>>());
                if self.text.len() + line.len() <= bytes {
                    self.text += &line;
                } else if index.is_some_and(|index| index > skip) {
                    self.next = index;
                } else {
                    self.text += &line[..line.floor_char_boundary(bytes.saturating_sub(self.text.len()))];
                    remark("This row is too long for a reply, and is cut short. Select fewer columns, or use substr.");
                }
            }
            Output::CsvFile => {
                let field = |value: &ValueRef| match spelled(value) {
                    text if matches!(value, ValueRef::Text(_))
                        && text.len() > 1
                        && text.starts_with(['=', '+', '-', '@', '\t', '\r']) =>
                    {
                        remark("Text that a spreadsheet would run as a formula has an apostrophe before it.");
                        format!("'{text}")
                    }
                    text => text.into_owned(),
                };
                self.text += &line_of(&values.iter().map(field).collect::<Vec<_>>());
                if self.text.len() > EDITED_BYTES {
                    return refuse(format!(
                        "The result is over the limit of {} MiB. Save it in parts.",
                        EDITED_BYTES / MIB
                    ));
                }
            }
            Output::WorkbookFile if (self.cells.len() + 1) * values.len() > EDITED_CELLS => {
                return refuse(format!(
                    "The result has over the {EDITED_CELLS} cells that a new workbook may have. Save it as .csv."
                ));
            }
            Output::WorkbookFile => self.cells.push(values.iter().map(cell).collect()),
        }
        Ok(())
    }
}

fn spelled<'a>(value: &ValueRef<'a>) -> Cow<'a, str> {
    match *value {
        ValueRef::Null => "".into(),
        ValueRef::Integer(whole) => whole.to_string().into(),
        ValueRef::Real(number) => general(number + 0.0).into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text),
        ValueRef::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02X}")).collect(),
    }
}

/// Text stays text, whatever it looks like, unless it is a date as a query gives it.
fn cell(value: &ValueRef) -> (String, Option<ValueType>) {
    let text = spelled(value).into_owned();
    let kind = match value {
        ValueRef::Integer(whole) if whole.unsigned_abs() < EXACT_BELOW => Some(ValueType::Number),
        ValueRef::Real(number) if number.is_normal() || *number == 0.0 => Some(ValueType::Number),
        ValueRef::Text([_, _, _, _, b'-', _, _, b'-', ..]) => None,
        _ => Some(ValueType::Text),
    };
    (text, kind)
}

pub(super) fn line_of(fields: &[impl AsRef<str>]) -> String {
    let quoted = |field: &str| match field.contains([',', '"', '\r', '\n']) || (field.is_empty() && fields.len() == 1) {
        true => format!("\"{}\"", field.replace('"', "\"\"")),
        false => field.to_owned(),
    };
    fields.iter().map(|field| quoted(field.as_ref())).collect::<Vec<_>>().join(",") + "\n"
}
