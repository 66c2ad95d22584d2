//! Separated text as rows of fields. The separator and the decimal mark are worked out from the text itself.
//!
//! An empty line is an empty row, and a stray quote is an error and not guessed at. The `csv` crate's reader passes over
//! both, so its parser is driven here one field at a time.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// Where they fit equally well, the first is taken.
const SEPARATORS: [u8; 3] = [b'\t', b',', b';'];
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 256 << 10;

/// A quoted field that does not end at a separator or a line end.
pub(crate) struct StrayQuote;

pub(crate) struct Rows<'a> {
    rest: &'a str,
    pub separator: u8,
    parser: Reader,
    field: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn of(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']);
        // Excel's way of naming the separator.
        match (text.as_bytes(), text.get(5..)) {
            ([b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..], Some(rest)) => {
                Self::separated_by(after_line_end(rest), *separator)
            }
            _ => Self::separated_by(text, separator_of(text)),
        }
    }

    fn separated_by(text: &'a str, separator: u8) -> Self {
        Self { rest: text, separator, parser: ReaderBuilder::new().delimiter(separator).build(), field: vec![0; 256] }
    }

    /// Leaves `rest` at the separator or line end after the field.
    fn field(&mut self) -> Result<String, StrayQuote> {
        let is_end = |c: char| c == char::from(self.separator) || matches!(c, '\r' | '\n');
        // People put a space after a comma, also before a quote.
        let text = Some(self.rest.trim_start_matches(' ')).filter(|text| text.starts_with('"')).unwrap_or(self.rest);
        if text.is_empty() || text.starts_with(is_end) {
            return Ok(String::new());
        }
        let (mut input, mut length) = (text.as_bytes(), 0);
        self.parser.reset();
        loop {
            let (result, read, written) = self.parser.read_field(input, &mut self.field[length..]);
            (input, length) = (&input[read..], length + written);
            match result {
                ReadFieldResult::OutputFull => self.field.resize(2 * length, 0),
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { .. } | ReadFieldResult::End => break,
            }
        }
        let field = String::from_utf8_lossy(&self.field[..length]).into_owned();
        let rest = match text.starts_with('"') {
            true => text.strip_prefix(&format!("\"{}\"", field.replace('"', "\"\""))),
            false => text.find(is_end).map_or(Some(""), |end| text.get(end..)),
        };
        self.rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(is_end)).ok_or(StrayQuote)?;
        Ok(field)
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Vec<String>, StrayQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = Vec::new();
        while !self.rest.is_empty() || !row.is_empty() {
            let Ok(field) = self.field() else {
                self.rest = "";
                return Some(Err(StrayQuote));
            };
            row.push(field);
            match self.rest.strip_prefix(char::from(self.separator)) {
                Some(rest) => self.rest = rest,
                None => {
                    self.rest = after_line_end(self.rest);
                    return Some(Ok(row));
                }
            }
        }
        None
    }
}

fn after_line_end(text: &str) -> &str {
    text.strip_prefix("\r\n").or_else(|| text.get(1..)).unwrap_or_default()
}

/// The one that cuts the most rows into the same number of fields. Where that leaves a choice, a comma inside a number
/// and a mark before a space count for nothing.
fn separator_of(text: &str) -> u8 {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let merit = |separator: u8| {
        let rows = Rows::separated_by(sample, separator).take(SAMPLE_ROWS).map_while(Result::ok);
        let rows: Vec<_> = rows.filter(|row| row.len() > 1 || !row[0].is_empty()).collect();
        let mut widths: Vec<_> = rows.iter().map(Vec::len).filter(|width| *width > 1).collect();
        widths.sort_unstable();
        let alike = widths.chunk_by(|a, b| a == b).map(<[usize]>::len).max()?;
        let is_clear = |[before, after]: &&[String; 2]| {
            let is_digit = |c: char| c.is_ascii_digit();
            let is_in_number = separator == b',' && before.ends_with(is_digit) && after.starts_with(is_digit);
            separator == b'\t' || !(is_in_number || after.starts_with(' '))
        };
        let clear = rows.iter().flat_map(|row| row.array_windows()).filter(is_clear).count();
        // One column of sentences may hold a semicolon here and there.
        let is_likely = separator == b',' || (2 * widths.len() >= rows.len() && (clear > 0 || alike > 1));
        let all_fit = alike == rows.len();
        is_likely.then_some((all_fit, clear > 0, alike, separator == b'\t', clear))
    };
    let best = SEPARATORS.into_iter().rev().filter_map(|separator| Some((merit(separator)?, separator)));
    match best.max_by_key(|(merit, _)| *merit) {
        Some((_, b',')) if is_one_column_of_amounts(sample) => b';',
        best => best.map_or(b',', |(_, separator)| separator),
    }
}

/// One heading, and below it only such as `12,50`.
fn is_one_column_of_amounts(text: &str) -> bool {
    let mut lines = text.lines().take(SAMPLE_ROWS).filter(|line| !line.is_empty());
    lines.next().is_some_and(|heading| !heading.contains(',')) && lines.all(|line| plain_number(line, ',').is_some())
}

/// `-2.985,26` as `-2985.26`, if `mark` is the comma. `None` unless it is a number, with its thousands grouped rightly.
pub(crate) fn plain_number(text: &str, mark: char) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with('-')));
    let (whole, fraction) = unsigned.split_once(mark).map_or((unsigned, None), |(a, b)| (a, Some(b)));
    let groups: Vec<_> = whole.split(if mark == ',' { '.' } else { ',' }).collect();
    let is_grouped = groups.len() == 1 || (groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3));
    let is_number = groups.iter().copied().chain(fraction).all(is_digits) && (whole == "0" || !whole.starts_with('0'));
    (is_number && is_grouped)
        .then(|| format!("{sign}{}{}", groups.concat(), fraction.map(|it| format!(".{it}")).unwrap_or_default()))
}

/// Whether some field is a number only with a decimal comma, and none only with a point.
pub(crate) fn has_decimal_commas<'a>(mut fields: impl Iterator<Item = &'a str> + Clone) -> bool {
    let only_with =
        |field: &str, mark, other| plain_number(field, mark).is_some() && plain_number(field, other).is_none();
    fields.clone().any(|field| only_with(field, ',', '.')) && !fields.any(|field| only_with(field, '.', ','))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> String {
        let rows = Rows::of(text).map(|row| row.map_or("?".to_owned(), |fields| fields.join("|")));
        rows.collect::<Vec<_>>().join("/")
    }

    #[test]
    fn text_is_split_at_its_own_separator() {
        for (text, expected) in [
            ("Tag;Betrag\n1.1.2025;-2.985,26", "Tag|Betrag/1.1.2025|-2.985,26"),
            ("1.1.2025;-2.985,26", "1.1.2025|-2.985,26"),
            ("Müller, Hans;12,5", "Müller, Hans|12,5"),
            ("Liste\nName;Preis\nA;1,5\nB;2,5\nC;3,5", "Liste/Name|Preis/A|1,5/B|2,5/C|3,5"),
            ("a, b\tc\r\n1,5\t2\r\n", "a, b|c/1,5|2"),
            ("a; b\nc; d", "a| b/c| d"),
            ("sep=;\r\na,b;c", "a,b|c"),
            ("Smith,called; no answer", "Smith|called; no answer"),
            ("called; no answer", "called; no answer"),
            ("id,tags\n1,a;b;c\n2,d;e;f", "id|tags/1|a;b;c/2|d;e;f"),
            ("Note\na;b\nc", "Note/a;b/c"),
            ("Betrag\n1,5\n2", "Betrag/1,5/2"),
            ("1,2\n3,4", "1|2/3|4"),
        ] {
            assert_eq!(split(text), expected, "{text:?}");
        }
    }

    #[test]
    fn empty_lines_and_quotes_are_kept_and_a_stray_one_is_an_error() {
        let long = "x".repeat(1000);
        assert_eq!(split(&format!("\u{feff}\na,\n\n,{long}\r\r5\" pipe\n\n")), format!("/a|//|{long}//5\" pipe"));
        assert_eq!(split("a, \"b,\n\"\"c\"\"\",\"\"\n\"d\""), "a|b,\n\"c\"|/d");
        for text in ["a\n\"b\"c", "a\n\"b,c\nd"] {
            assert_eq!(split(text), "a/?");
        }
    }
}
