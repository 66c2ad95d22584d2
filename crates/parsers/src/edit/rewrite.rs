//! A zip archive with some parts replaced, added or removed. The others are copied without being unpacked.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use batas_documents::Problem;
use batas_documents::limits::{EDITED_BYTES, MIB};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::{Outcome, refuse};
use crate::damaged;
use crate::office::package::key;

/// Packing a larger part well would take longer than all the rest of the edit.
const QUICK_PACKING_BYTES: u64 = 4 * MIB as u64;

type Writer = ZipWriter<Cursor<Vec<u8>>>;
type Content<'a> = Box<dyn FnOnce(&mut dyn Write) -> Outcome<()> + 'a>;

pub(super) struct Rewrite<'a> {
    old: Option<&'a [u8]>,
    /// Each part's name, and its new content unless it is removed.
    parts: Vec<(String, Option<Content<'a>>)>,
}

impl<'a> Rewrite<'a> {
    pub(super) fn of(old: &'a [u8]) -> Self {
        Self { old: Some(old), parts: Vec::new() }
    }

    pub(super) fn empty() -> Self {
        Self { old: None, parts: Vec::new() }
    }

    /// Replaces a part where it lies, or adds it at the end.
    pub(super) fn put(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        let content = content.into();
        self.put_with(name, move |out| Ok(out.write_all(&content).map_err(damaged)?));
    }

    /// As [`Self::put`], for a part that is too large to hold.
    pub(super) fn put_with(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> Outcome<()> + 'a) {
        self.take(name);
        self.parts.push((name.to_owned(), Some(Box::new(write))));
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.take(name);
        self.parts.push((name.to_owned(), None));
    }

    fn take(&mut self, name: &str) -> Option<Option<Content<'a>>> {
        let wanted = key(name);
        let index = self.parts.iter().position(|(other, _)| key(other) == wanted)?;
        Some(self.parts.remove(index).1)
    }

    pub(super) fn finish(mut self) -> Outcome<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        if let Some(old) = self.old {
            self.copy(old, &mut writer)?;
        }
        for (name, content) in self.parts {
            if let Some(content) = content {
                writer.start_file(name, options(DateTime::default(), 0)).map_err(damaged)?;
                content(&mut writer)?;
            }
        }
        let bytes = writer.finish().map_err(damaged)?.into_inner();
        if bytes.len() > EDITED_BYTES {
            return refuse(format!("The result would be over {} MiB.", EDITED_BYTES / MIB));
        }
        Ok(bytes)
    }

    fn copy(&mut self, old: &[u8], writer: &mut Writer) -> Outcome<()> {
        let mut archive = ZipArchive::new(Cursor::new(old)).map_err(damaged)?;
        writer.set_raw_comment(archive.comment().into()).map_err(damaged)?;
        let mut names = HashSet::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?.into_owned();
            if entry.encrypted() {
                return Err(Problem::Encrypted.into());
            }
            // Programs disagree on which of the two counts, so an edit might not be the one that is shown.
            if !names.insert(key(&name)) {
                return refuse("It holds two parts of one name. Open it in Office and save it again.");
            }
            match self.take(&name) {
                None => writer.raw_copy_file(entry).map_err(damaged)?,
                Some(None) => {}
                Some(Some(content)) => {
                    let options = options(entry.last_modified().unwrap_or_default(), entry.size());
                    writer.start_file(name, options).map_err(damaged)?;
                    content(writer)?;
                }
            }
        }
        Ok(())
    }
}

fn options(time: DateTime, old_size: u64) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level((old_size > QUICK_PACKING_BYTES).then_some(2))
        .last_modified_time(time)
}
