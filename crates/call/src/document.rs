//! Documents, as the parser reads them from a file of the caller's.

use std::{
    ffi::OsStr,
    io::{self, Read, Seek, SeekFrom},
    sync::Arc,
};

use batas_boundary::{ReadFile, printable_path};
use batas_documents::{Error, Extract, Input, Kind, Outline, Parser, Part};

use crate::{Control, version::version};

/// A list of sheets stops here, and counts the rest.
const SHEET_LIST_BYTES: usize = 600;

/// The parser, and the call that waits for it.
#[derive(Clone, Copy)]
pub struct Parsing<'a> {
    pub parser: &'a Parser,
    pub control: &'a Control,
}

/// Fewer bytes than asked for only at the end.
pub fn bytes_at(mut source: impl Read + Seek, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(batas_documents::wire::BLOCK_BYTES));
    source.seek(SeekFrom::Start(offset))?;
    source.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn name_of(file: &ReadFile) -> &OsStr {
    file.shown().file_name().unwrap_or_default()
}

pub fn cannot_read(file: &ReadFile, cause: impl std::fmt::Display) -> crate::Error {
    crate::Error::refused(format!("Cannot read {}: {cause}", printable_path(file.shown())))
}

/// An open file as the parser's input.
pub struct FileInput<'a>(pub &'a ReadFile);

impl Input for FileInput<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.meta().size)
    }

    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        bytes_at(self.0, offset, length)
    }

    fn identity(&self) -> io::Result<String> {
        let meta = self.0.meta();
        Ok(format!("{} {} {}", meta.device, meta.inode, version(meta)))
    }
}

/// A part of a document. [`Extract::locate`] cites a byte of its text. The file's position is left anywhere.
pub fn document(
    parsing: Parsing,
    file: &ReadFile,
    kind: Kind,
    part: &Part,
    is_unwanted: &dyn Fn() -> bool,
) -> Result<Arc<Extract>, Error> {
    parsing.parser.read(&FileInput(file), kind, part, &|| parsing.control.check().is_err() || is_unwanted())
}

/// `pages`, or `slides` for a presentation.
pub fn page_word(kind: Kind) -> &'static str {
    if kind == Kind::Pdf { "pages" } else { "slides" }
}

/// Such as `"Orders" (A1:F40), "Notes"`.
pub fn sheet_list(outline: &Outline) -> String {
    let mut list = String::new();
    for (index, (name, cells)) in outline.sheets.iter().enumerate() {
        if list.len() > SHEET_LIST_BYTES {
            return format!("{list} and {} more", outline.sheets.len() - index);
        }
        let cells = cells.as_ref().map(|cells| format!(" ({cells})")).unwrap_or_default();
        list += &format!("{}\"{name}\"{cells}", if index > 0 { ", " } else { "" });
    }
    list
}

/// What a document holds, and how to ask for a part of it.
pub fn overview(kind: Kind, outline: &Outline) -> Option<String> {
    match outline.pages {
        _ if !outline.sheets.is_empty() => {
            Some(format!("Sheets: {}. `sheet` and `range` read a part.", sheet_list(outline)))
        }
        Some(count) if count > 1 && kind.has_pages() => {
            Some(format!("It has {count} {}; `pages` reads some of them.", page_word(kind)))
        }
        _ => None,
    }
}
