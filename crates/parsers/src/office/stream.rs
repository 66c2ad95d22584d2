//! Reads a part that may be too large to hold, such as a sheet of a million rows.
//!
//! Searching the unpacked bytes for an end tag is many times faster than parsing them. So a reader
//! takes a part in pieces that end with a row, and parses only those that it wants.

use std::borrow::Cow;
use std::io::{self, BufRead, Cursor, Read};

use batas_documents::Problem;
use batas_documents::limits::PART_BYTES;
use memchr::memmem::Finder;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};

use crate::{Result, damaged};

const BLOCK_BYTES: u64 = 64 * 1024;

pub(crate) struct Stream<'a> {
    input: Box<dyn Read + 'a>,
    /// The size that the archive states.
    pub size: u64,
    buffer: Vec<u8>,
    /// Where the unread bytes start in the buffer.
    start: usize,
    /// How many bytes came before the buffer.
    dropped: u64,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(size: u64, input: impl Read + 'a) -> Self {
        Self { input: Box::new(input), size, buffer: Vec::new(), start: 0, dropped: 0 }
    }

    pub(crate) fn position(&self) -> u64 {
        self.dropped + self.start as u64
    }

    /// Returns whether there was more.
    fn read_block(&mut self) -> io::Result<bool> {
        self.buffer.drain(..self.start);
        self.dropped += std::mem::take(&mut self.start) as u64;
        Ok(self.input.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.buffer)? > 0)
    }

    /// Starts on an XML part, and returns the prefix of its root element, such as `x:`. Mostly it has none.
    pub(crate) fn start_xml(&mut self) -> Result<String> {
        self.read_block().map_err(damaged)?;
        if self.buffer.starts_with(b"\xFF\xFE") || self.buffer.starts_with(b"\xFE\xFF") {
            self.input.by_ref().take(PART_BYTES as u64).read_to_end(&mut self.buffer).map_err(damaged)?;
            if self.buffer.len() > PART_BYTES {
                return Err(Problem::Expands);
            }
            let text = encoding_rs::UTF_8.decode(&self.buffer).0.into_owned();
            *self = Self::new(self.size, Cursor::new(text));
            self.read_block().map_err(damaged)?;
        }
        if self.buffer.starts_with("\u{FEFF}".as_bytes()) {
            self.start = '\u{FEFF}'.len_utf8();
        }
        let head = String::from_utf8_lossy(&self.buffer[..self.buffer.len().min(1024)]);
        let root = head.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!'])).unwrap_or_default();
        let name = root.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default();
        Ok(name.find(':').map_or("", |colon| &name[..=colon]).to_owned())
    }

    /// The bytes up to and with the next `end`, or all that are left. Empty at the end of the part.
    pub(crate) fn piece(&mut self, end: &Finder) -> Result<&[u8]> {
        let mut searched = 0;
        let length = loop {
            let unread = &self.buffer[self.start..];
            if let Some(at) = end.find(&unread[searched..]) {
                break searched + at + end.needle().len();
            }
            if unread.len() > PART_BYTES {
                return Err(Problem::Expands);
            }
            searched = unread.len().saturating_sub(end.needle().len());
            if !self.read_block().map_err(damaged)? {
                break self.buffer.len();
            }
        };
        self.start += length;
        Ok(&self.buffer[self.start - length..self.start])
    }

    /// Moves to the start of the next `wanted`, and returns whether there is one.
    pub(crate) fn skip_to(&mut self, wanted: &Finder) -> Result<bool> {
        loop {
            if let Some(at) = wanted.find(&self.buffer[self.start..]) {
                self.start += at;
                return Ok(true);
            }
            self.start = self.start.max(self.buffer.len().saturating_sub(wanted.needle().len()));
            if !self.read_block().map_err(damaged)? {
                return Ok(false);
            }
        }
    }

    /// The next `length` bytes, or none if the part ends before them.
    pub(crate) fn bytes(&mut self, length: usize) -> Result<Option<&[u8]>> {
        if length > PART_BYTES {
            return Err(Problem::Expands);
        }
        while self.buffer.len() - self.start < length {
            if !self.read_block().map_err(damaged)? {
                return Ok(None);
            }
        }
        self.start += length;
        Ok(Some(&self.buffer[self.start - length..self.start]))
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(to)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Stream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.buffer.len() {
            self.read_block()?;
        }
        Ok(&self.buffer[self.start..])
    }

    fn consume(&mut self, count: usize) {
        self.start += count;
    }
}

/// Parses a piece of XML, whose elements may start and end in other pieces.
pub(crate) fn events<R>(input: R) -> Reader<R> {
    let mut reader = Reader::from_reader(input);
    let config = reader.config_mut();
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.expand_empty_elements = true;
    reader
}

/// Each attribute's local name and its value, which is still escaped.
pub(crate) fn attributes<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
    let mut all = tag.attributes();
    all.with_checks(false);
    all.map_while(|found| found.ok()).map(|found| (found.key.local_name().into_inner(), found.value))
}

pub(crate) fn attribute<'a>(tag: &'a BytesStart, wanted: &str) -> Option<Cow<'a, str>> {
    let value = attributes(tag).find(|(name, _)| *name == wanted)?.1;
    if value.contains('&') { Some(escape::unescape(&value).ok()?.into_owned().into()) } else { Some(value) }
}

pub(crate) fn number(tag: &BytesStart, wanted: &str) -> Option<usize> {
    attribute(tag, wanted)?.parse().ok()
}

/// Adds the characters of an event, if it has any.
pub(crate) fn push_characters(event: &Event, to: &mut String) -> Result<()> {
    match event {
        Event::Text(text) => *to += &text.xml10_content(),
        Event::CData(text) => *to += &text.xml10_content(),
        Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(damaged)? {
            Some(character) => to.push(character),
            None => *to += escape::resolve_xml_entity(entity).ok_or(Problem::Damaged)?,
        },
        _ => {}
    }
    Ok(())
}

/// The characters up to the end of the element that has just started.
pub(crate) fn characters(reader: &mut Reader<&[u8]>) -> Result<String> {
    let mut text = String::new();
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::End(_) => return Ok(text),
            Event::Eof => return Err(Problem::Damaged),
            event => push_characters(&event, &mut text)?,
        }
    }
}
