//! What of a file is compared: its text, in lines.

use std::{ffi::OsStr, io};

use batas_documents::{Input, Kind, Parser, Part};
use encoding_rs::UTF_8;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    Control,
    text::{HEAD_BYTES, TextFormat},
};

/// What a comparable text is to its file. Of two sides, the greater says how they were compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TextKind {
    /// The file's own bytes, which need not be UTF-8.
    Own,
    /// Decoded from UTF-16.
    Decoded,
    /// The text of a document.
    Document,
}

pub enum NotText {
    Binary,
    TooLarge,
    Unreadable(batas_documents::Error),
}

/// The text of a file, if it has one of no more than `most_bytes`.
pub fn comparable(
    file: &dyn Input,
    name: &OsStr,
    most_bytes: u64,
    documents: &Parser,
    control: &Control,
) -> Result<(Vec<u8>, TextKind), NotText> {
    let unreadable = |cause: io::Error| NotText::Unreadable(cause.into());
    let head = file.bytes_at(0, HEAD_BYTES).map_err(unreadable)?;
    if let Some(kind) = Kind::of(&head, name) {
        let part = Part::default();
        let extract =
            documents.read(file, kind, &part, &|| control.advance(1).is_err()).map_err(NotText::Unreadable)?;
        let text = [extract.text.trim_end_matches('\n'), "\n"].concat().into_bytes();
        return if text.len() as u64 > most_bytes { Err(NotText::TooLarge) } else { Ok((text, TextKind::Document)) };
    }
    let format = TextFormat::of(&head, None).ok().filter(|format| !format.is_binary(&head)).ok_or(NotText::Binary)?;
    let bytes = match file.size().map_err(unreadable)? {
        size if size > most_bytes => return Err(NotText::TooLarge),
        size if size <= head.len() as u64 => head,
        size => file.bytes_at(0, size as usize).map_err(unreadable)?,
    };
    match format.encoding {
        encoding if encoding == UTF_8 => Ok((bytes, TextKind::Own)),
        encoding => Ok((encoding.decode(&bytes).0.into_owned().into_bytes(), TextKind::Decoded)),
    }
}

/// Each line with its end, in the text's own encoding and without its byte order mark.
pub fn own_lines(text: &[u8]) -> Vec<&[u8]> {
    let (mark, newline) = TextFormat::of(text, None).map_or((0, &b"\n"[..]), |format| (format.mark, format.newline()));
    let text = &text[mark..];
    let ends_of = |unit: &[u8]| -> Vec<_> {
        let found = memchr::memmem::find_iter(text, unit).filter(|at| at % unit.len() == 0);
        found.map(|at| at + unit.len()).collect()
    };
    let mut ends = ends_of(newline);
    if ends.is_empty() {
        // The classic Mac's line end.
        ends = ends_of(&newline.iter().map(|byte| if *byte == b'\n' { b'\r' } else { *byte }).collect::<Vec<_>>());
    }
    let mut start = 0;
    let lines = ends.into_iter().chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end)..end]);
    lines.filter(|line| !line.is_empty()).collect()
}

pub struct InMemory<'a>(pub &'a [u8]);

impl Input for InMemory<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let rest = self.0.get(offset as usize..).unwrap_or_default();
        Ok(rest[..length.min(rest.len())].to_vec())
    }

    fn identity(&self) -> io::Result<String> {
        Ok(format!("bytes {:032x}", xxh3_128(self.0)))
    }
}
