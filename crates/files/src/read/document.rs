//! Documents, as the parser reads them from a file of the caller's.

use std::{io, sync::Arc};

use batas_boundary::ReadFile;
use batas_documents::{Error, Extract, Input, Kind, Outline, Part};

use super::lines::Source;
use crate::{Context, version::version};

/// A list of sheets stops here, and counts the rest.
const SHEET_LIST_BYTES: usize = 600;

/// An open file as the parser's input.
pub(crate) struct FileInput<'a>(pub &'a ReadFile);

impl Input for FileInput<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.meta().size)
    }

    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut file = self.0;
        Source::bytes_at(&mut file, offset, length)
    }

    fn identity(&self) -> io::Result<String> {
        let meta = self.0.meta();
        Ok(format!("{} {} {}", meta.device, meta.inode, version(meta)))
    }
}

/// A part of a document. [`Extract::locate`] cites a byte of its text. The file's position is left anywhere.
pub fn document(
    cx: &Context,
    file: &ReadFile,
    kind: Kind,
    part: &Part,
    is_unwanted: &dyn Fn() -> bool,
) -> Result<Arc<Extract>, Error> {
    cx.documents.read(&FileInput(file), kind, part, &|| cx.control.check().is_err() || is_unwanted())
}

/// `pages`, or `slides` for a presentation.
pub(super) fn page_word(kind: Kind) -> &'static str {
    if kind == Kind::Pdf { "pages" } else { "slides" }
}

/// Such as `"Orders" (A1:F40), "Notes"`.
pub(super) fn sheet_list(outline: &Outline) -> String {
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
pub(super) fn overview(kind: Kind, outline: &Outline) -> Option<String> {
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
