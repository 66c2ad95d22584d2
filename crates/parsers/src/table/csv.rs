//! Separated text as rows of fields. The separator and the decimal mark are worked out from the text itself.
//!
//! An empty line is an empty row, and a stray quote is an error and not guessed at. The `csv` crate's reader passes over
//! both, so its parser is driven here one field at a time.

use std::borrow::Cow;

use batas_documents::query::DecimalMark;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use memchr::memchr;

use super::number;

/// Where they fit equally well, the first is taken.
const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 256 << 10;

/// A quoted field that does not end at a separator or a line end.
pub(crate) struct StrayQuote;

impl StrayQuote {
    pub fn sentence(&self, row: usize) -> String {
        format!(
            "Row {row} of the CSV has a quoted field that does not end at a separator or a line end. Inside quotes, write a \
             quote twice."
        )
    }
}

/// The text without a byte order mark or a line that names its separator, and the separator.
pub(crate) fn body_and_separator(text: &str) -> (&str, u8) {
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']);
    // Excel's way of naming the separator.
    match (text.as_bytes(), text.get(5..)) {
        ([b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..], Some(rest)) => (after_line_end(rest), *separator),
        _ => (text, separator_of(text)),
    }
}

/// Only where the text cannot be read without them, since `"C:\"` is a whole field too.
pub(crate) fn needs_escapes(text: &str, separator: u8) -> bool {
    let is_read = |has_escapes| Rows::separated_by(text, separator).escaped(has_escapes).are_well_quoted();
    text.contains("\\\"") && !is_read(false) && is_read(true)
}

pub(crate) fn remark_on(separator: u8) -> String {
    let name = if separator == b'\t' { "tabs".to_owned() } else { format!("\"{}\"", char::from(separator)) };
    format!("The rows were split at {name}.")
}

pub(crate) struct Rows<'a> {
    rest: &'a str,
    pub separator: u8,
    /// A quote inside quotes is written `\"`, as databases export it.
    has_escapes: bool,
    parser: Reader,
    field: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn of(text: &'a str) -> Self {
        let (text, separator) = body_and_separator(text);
        Self::separated_by(text, separator).escaped(needs_escapes(text, separator))
    }

    pub fn escaped(self, has_escapes: bool) -> Self {
        let parser = ReaderBuilder::new().delimiter(self.separator).escape(has_escapes.then_some(b'\\')).build();
        Self { has_escapes, parser, ..self }
    }

    fn are_well_quoted(mut self) -> bool {
        std::iter::from_fn(|| self.read(drop).map(|is_row| is_row.then_some(())).transpose()).all(|row| row.is_ok())
    }

    pub fn separated_by(text: &'a str, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { rest: text, separator, has_escapes: false, parser, field: vec![0; 256] }
    }

    /// Gives `take` each field of the next row, and says whether there was one.
    pub fn read(&mut self, mut take: impl FnMut(Cow<'a, str>)) -> Result<bool, StrayQuote> {
        if self.rest.is_empty() {
            return Ok(false);
        }
        loop {
            take(self.field().inspect_err(|_| self.rest = "")?);
            if self.rest.as_bytes().first() != Some(&self.separator) {
                self.rest = after_line_end(self.rest);
                return Ok(true);
            }
            self.rest = &self.rest[1..];
        }
    }

    /// Leaves `rest` at the separator or line end after the field.
    #[inline]
    fn field(&mut self) -> Result<Cow<'a, str>, StrayQuote> {
        // People put a space after a comma, also before a quote.
        let text = if self.separator == b' ' || !self.rest.starts_with(' ') {
            self.rest
        } else {
            self.rest.trim_start_matches(' ')
        };
        let Some(inside) = text.strip_prefix('"') else {
            // Fields are too short for a vector search to pay.
            let is_end = |byte: u8| byte == self.separator || matches!(byte, b'\r' | b'\n');
            let end = self.rest.bytes().position(is_end).unwrap_or(self.rest.len());
            let field;
            (field, self.rest) = self.rest.split_at(end);
            return Ok(field.into());
        };
        let quote = memchr(b'"', inside.as_bytes()).ok_or(StrayQuote)?;
        let (field, rest) =
            match inside[quote + 1..].starts_with('"') || (self.has_escapes && inside[..quote].contains('\\')) {
                false => (inside[..quote].into(), &inside[quote + 1..]),
                true => {
                    let field = self.unescaped(text);
                    let written = match self.has_escapes {
                        true => field.replace('\\', "\\\\").replace('"', "\\\""),
                        false => field.replace('"', "\"\""),
                    };
                    let rest = text.strip_prefix(&format!("\"{written}\"")).ok_or(StrayQuote)?;
                    (field.into(), rest)
                }
            };
        self.rest = if self.separator == b' ' { rest } else { rest.trim_start_matches(' ') };
        let is_at_end = self.rest.bytes().next().is_none_or(|next| [self.separator, b'\r', b'\n'].contains(&next));
        if is_at_end { Ok(field) } else { Err(StrayQuote) }
    }

    /// The quoted field that `text` starts with.
    fn unescaped(&mut self, text: &str) -> String {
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
        String::from_utf8_lossy(&self.field[..length]).into_owned()
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Vec<String>, StrayQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = Vec::new();
        self.read(|field| row.push(field.into_owned())).map(|is_row| is_row.then_some(row)).transpose()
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
    lines.next().is_some_and(|heading| !heading.contains(','))
        && lines.all(|line| plain_number(line, DecimalMark::Comma).is_some())
}

/// `-2.985,26` as `-2985.26`, if `mark` is the comma. `None` unless it is a bare number.
pub(crate) fn plain_number(text: &str, mark: DecimalMark) -> Option<String> {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let is_padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_bare = !is_padded && digits.starts_with(|c: char| c.is_ascii_digit()) && !digits.contains([' ', 'e', 'E']);
    number::plain(digits, mark).filter(|_| is_bare).map(|plain| format!("{sign}{plain}"))
}

/// Whether some field is a number only with a decimal comma, and none only with a point.
pub(crate) fn has_decimal_commas<'a>(mut fields: impl Iterator<Item = &'a str> + Clone) -> bool {
    let only_with =
        |field: &str, mark, other| plain_number(field, mark).is_some() && plain_number(field, other).is_none();
    fields.clone().any(|field| only_with(field, DecimalMark::Comma, DecimalMark::Point))
        && !fields.any(|field| only_with(field, DecimalMark::Point, DecimalMark::Comma))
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
        assert_eq!(split(r#""\"a\", \\",b"#), r#""a", \|b"#);
        assert_eq!(split(r#""C:\",b"#), r"C:\|b");
        for text in ["a\n\"b\"c", "a\n\"b,c\nd"] {
            assert_eq!(split(text), "a/?");
        }
    }
}
