//! The rows that a caller sent as CSV, and what to tell them of how those were read.

use batas_documents::query::DecimalMark;

use crate::edit::{Outcome, refuse};
use crate::table::csv::{self, Rows};

/// Adds to `remarks` whatever was taken in another way than the caller may suppose.
pub(super) fn read(text: &str, remarks: &mut Vec<String>) -> Outcome<Vec<Vec<String>>> {
    let (given, mut rows, mut count) = (Rows::of(text), Vec::new(), 0);
    let separator = given.separator;
    for row in given {
        let row = row.or_else(|stray| refuse(stray.sentence(rows.len() + 1)))?;
        count += row.len();
        super::check_count(count)?;
        rows.push(row);
    }
    if separator != b',' && count > rows.len() {
        remarks.push(csv::remark_on(separator));
    }
    if separator != b',' && csv::has_decimal_commas(rows.iter().flatten().map(String::as_str)) {
        for field in rows.iter_mut().flatten() {
            csv::plain_number(field, DecimalMark::Comma).into_iter().for_each(|number| *field = number);
        }
        remarks.push("Numbers were read with a decimal comma.".to_owned());
    }
    let mut formulas = rows.iter().flatten().filter(|field| field.len() > 1 && field.starts_with('='));
    if let Some(first) = formulas.next() {
        let more = match formulas.count() {
            0 => "was".to_owned(),
            count => format!("and {count} more like it were"),
        };
        remarks.push(format!(
            "{:?} {more} kept as text. For a formula, use edit_sheet with `formula` in `cells`.",
            &first[..first.floor_char_boundary(60)]
        ));
    }
    Ok(rows)
}
