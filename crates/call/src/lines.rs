//! Lines of bytes. A line ends in LF or CRLF.

use std::{borrow::Cow, iter};

use memchr::{memchr, memchr_iter, memmem, memrchr};

/// Each line with its end.
pub fn split(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || text.split_off(..end_of(text, 0)).filter(|line| !line.is_empty()))
}

pub fn count(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

pub fn start_of(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// The offset after the end of the line that holds `at`.
pub fn end_of(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline + 1)
}

pub fn body(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

pub fn ending(line: &[u8]) -> &[u8] {
    &line[body(line).len()..]
}

pub fn is_indent(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn indent(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| is_indent(byte)).count()]
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

pub fn with_lf(text: &[u8]) -> Cow<'_, [u8]> {
    if memmem::find(text, b"\r\n").is_none() {
        return text.into();
    }
    let mut plain = Vec::with_capacity(text.len());
    for line in split(text) {
        plain.extend_from_slice(body(line));
        plain.extend(line.last().filter(|byte| **byte == b'\n'));
    }
    plain.into()
}

pub fn swap(bytes: &mut [u8], from: u8, to: u8) {
    bytes.iter_mut().filter(|byte| **byte == from).for_each(|byte| *byte = to);
}
