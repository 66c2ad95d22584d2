//! CSV text as rows of fields. An empty line is an empty row, and a stray quote is refused and not guessed at.

use crate::edit::{Outcome, refuse};

pub(super) fn rows(text: &str) -> Outcome<Vec<Vec<String>>> {
    let mut rest = text.strip_prefix('\u{FEFF}').unwrap_or(text).trim_end_matches(['\r', '\n']);
    let (mut rows, mut row, mut count) = (Vec::new(), Vec::new(), 0);
    if rest.is_empty() {
        return Ok(rows);
    }
    loop {
        let Some((field, after)) = field(rest) else {
            return refuse(format!(
                "Row {} of the CSV has a quoted field that does not end at a comma or a line end. Inside quotes, \
                 write a quote twice.",
                rows.len() + 1
            ));
        };
        count += 1;
        super::check_count(count)?;
        row.push(field);
        if let Some(next) = after.strip_prefix(',') {
            rest = next;
            continue;
        }
        rows.push(std::mem::take(&mut row));
        match after.strip_prefix("\r\n").or_else(|| after.get(1..)) {
            Some(next) => rest = next,
            None => return Ok(rows),
        }
    }
}

/// The first field, and the text from the comma or line end after it.
fn field(text: &str) -> Option<(String, &str)> {
    const ENDS: [char; 3] = [',', '\r', '\n'];
    // People put a space after a comma, also before a quote.
    let Some(mut rest) = text.trim_start_matches(' ').strip_prefix('"') else {
        let (field, rest) = text.split_at(text.find(ENDS).unwrap_or(text.len()));
        return Some((field.to_owned(), rest));
    };
    let mut field = String::new();
    loop {
        let (before, after) = rest.split_once('"')?;
        field += before;
        match after.strip_prefix('"') {
            Some(after) => {
                field.push('"');
                rest = after;
            }
            None => return (after.is_empty() || after.starts_with(ENDS)).then_some((field, after)),
        }
    }
}
