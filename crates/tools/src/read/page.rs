//! Decoding one page of text, so that the next page starts exactly where it ends.

use std::{fmt::Write, io};

use serde::{Deserialize, Serialize};

use super::lines::{Layout, Source};
use crate::text::TextFormat;

/// A place in a file, and how to show what follows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Position {
    pub offset: u64,
    /// The number of the line here, if lines are numbered.
    pub line: Option<u64>,
    pub inside_line: bool,
    /// For `head` and `tail`, which end lines with a bare line feed and the last with nothing.
    pub lines_left: Option<u64>,
}

impl Position {
    pub fn at(offset: u64) -> Self {
        Self { offset, line: None, inside_line: false, lines_left: None }
    }
}

#[derive(Default)]
pub(super) struct Page {
    pub text: String,
    pub next: Option<Position>,
    /// The offset after the last whole line.
    pub end: u64,
    /// How many lines end on this page.
    pub lines: u64,
    /// Whether some bytes were not valid in the encoding.
    pub lossy: bool,
}

/// At most `limit` bytes of text: whole lines, unless the first alone is too long.
pub(super) fn page(source: &mut dyn Source, layout: Layout, mut at: Position, limit: usize) -> io::Result<Page> {
    let format = layout.format;
    // Two bytes in the file never decode to less than one, and a dropped CR at most doubles that.
    // So a line that the window cuts off cannot fit, and is never taken for whole.
    let window_bytes = limit * 2 * format.newline().len() + 8;
    let window = source.bytes_at(at.offset, window_bytes)?;
    let mut page = Page { text: String::with_capacity(window.len().min(limit)), ..Page::default() };
    let mut start = 0;
    for end in layout.line_ends(&window).chain([window.len()]) {
        if start == end || at.lines_left == Some(0) {
            break;
        }
        let line = &window[start..end];
        let (decoded, lossy) = format.encoding.decode_without_bom_handling(line);
        let is_last = at.lines_left == Some(1) || (end == window.len() && end < window_bytes);
        let (body, ending) = match decoded.strip_suffix(char::from(layout.line_end)) {
            Some(body) if at.lines_left.is_some() => {
                (body.strip_suffix('\r').unwrap_or(body), if is_last { "" } else { "\n" })
            }
            _ => (&*decoded, ""),
        };
        let page_end = page.text.len();
        if let Some(number) = at.line.filter(|_| !at.inside_line) {
            let _ = write!(page.text, "{number}\t");
        }
        if page.text.len() + body.len() + ending.len() > limit {
            if start == 0 {
                at.offset += push_start_of_line(&mut page, format, line, limit) as u64;
                at.inside_line = true;
            } else {
                page.text.truncate(page_end);
            }
            page.next = Some(at);
            return Ok(page);
        }
        page.text.extend([body, ending]);
        page.lossy |= lossy;
        page.lines += 1;
        at = Position {
            offset: at.offset + line.len() as u64,
            line: at.line.map(|number| number.saturating_add(1)),
            inside_line: false,
            lines_left: at.lines_left.map(|left| left - 1),
        };
        start = end;
    }
    page.end = at.offset;
    page.next = (start == window_bytes && at.lines_left != Some(0)).then_some(at);
    Ok(page)
}

/// Adds as many whole characters of a line as fit, short of its line end. Gives the bytes used.
fn push_start_of_line(page: &mut Page, format: TextFormat, line: &[u8], limit: usize) -> usize {
    // Two bytes of room are held back, so that a CR LF is never split or taken for text.
    let mut room = " ".repeat(limit.saturating_sub(page.text.len() + 2).max(8));
    let mut decoder = format.encoding.new_decoder_without_bom_handling();
    let (_, read, written, lossy) = decoder.decode_to_str(line, &mut room, false);
    page.text.push_str(&room[..written]);
    page.lossy |= lossy;
    read
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GB18030, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1251};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn paged(bytes: &[u8], format: TextFormat, start: Position, limit: usize) -> String {
        let (mut whole, mut next) = (String::new(), Some(start));
        while let Some(at) = next {
            let page = page(&mut io::Cursor::new(bytes), Layout { format, line_end: b'\n' }, at, limit).unwrap();
            assert!(page.text.len() <= limit);
            whole += &page.text;
            next = page.next;
        }
        whole
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn pages_add_up_in_every_encoding(
            text in "([aЖ語😀\u{a0a}\r]{0,60}(\n|\r\n)?){0,12}",
            encoding in prop::sample::select(vec![UTF_8, UTF_16LE, UTF_16BE, SHIFT_JIS, GB18030, WINDOWS_1251]),
            limit in 24..90_usize,
            head in 0..14_u64,
        ) {
            let bytes: Vec<u8> = match encoding.name() {
                "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                _ => encoding.encode(&text).0.into_owned(),
            };
            let format = TextFormat { encoding, mark: 0 };
            let text = encoding.decode_without_bom_handling(&bytes).0;
            prop_assert_eq!(paged(&bytes, format, Position::at(0), limit), &*text);

            let numbered: Vec<_> = text.lines().zip(1..=head).map(|(line, number)| format!("{number}\t{line}")).collect();
            let start = Position { line: Some(1), lines_left: Some(head), ..Position::at(0) };
            prop_assert_eq!(paged(&bytes, format, start, limit), numbered.join("\n"));
        }

        #[test]
        fn pages_of_invalid_utf8_add_up(bytes in prop::collection::vec(any::<u8>(), 0..400), limit in 24..90_usize) {
            let format = TextFormat { encoding: UTF_8, mark: 0 };
            prop_assert_eq!(paged(&bytes, format, Position::at(0), limit), String::from_utf8_lossy(&bytes));
        }
    }
}
