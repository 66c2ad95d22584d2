//! What the index can tell of a file without opening it: exactly what a search of it would have given, or nothing.

use super::{Pattern, Selection};
use crate::{
    Entry, FileOrFolder, Key, Skip,
    grep::file::MAX_WHOLE_BYTES,
    index::{Content, Lookup, Query},
};

pub(in crate::grep) struct IndexedSearch<'a> {
    pub lookup: Lookup<'a>,
    selection: &'a Selection<'a>,
    /// The page before may have ended inside this file, and what has become of it since must be told.
    start: &'a Key,
    reads_documents: bool,
}

/// The outcome of a search that is spared.
pub(super) enum Spared {
    NoMatch,
    Skipped(Skip),
}

impl<'a> Selection<'a> {
    /// `None` without `--index`.
    pub(in crate::grep) fn indexed(&'a self, start: &'a Key, reads_documents: bool) -> Option<IndexedSearch<'a>> {
        let indexes = self.cx.cache.indexes.as_ref()?;
        let top = match &self.top {
            FileOrFolder::Folder(top) => top.location_of("".as_ref()),
            FileOrFolder::File(_) if reads_documents => self.cx.policy.locate(self.args.path).ok()?,
            FileOrFolder::File(_) => return None,
        };
        // With either of these, a file's text is not the bytes that its filter was made from.
        let searches_plain_bytes = self.args.encoding().is_none() && !self.args.archives;
        let query = searches_plain_bytes.then(|| Query::new(&self.pattern.syntax().regex, self.args.ignore_case));
        Some(IndexedSearch { lookup: indexes.lookup(&top, query.flatten())?, selection: self, start, reads_documents })
    }
}

impl IndexedSearch<'_> {
    /// `None` if the file must be searched.
    pub(super) fn spare(&self, entry: &Entry) -> Option<Spared> {
        let meta = entry.meta().ok()?;
        let file = self.lookup.get(&meta, entry.name)?;
        let spared = match file.content {
            Content::Binary => Spared::Skipped(Skip::Binary),
            Content::Document if !self.reads_documents => Spared::Skipped(Skip::Document),
            Content::Text { is_utf8, longest_line }
                if self.lookup.rules_out(file)
                    && has_no_remarks(&self.selection.pattern, meta.size, is_utf8, longest_line) =>
            {
                Spared::NoMatch
            }
            _ => return None,
        };
        if entry.relative.len() == self.start.0.len() && Key::of(entry.relative) == *self.start {
            return None;
        }
        self.selection.meet(meta.size);
        Some(spared)
    }
}

/// Whether a text without a match would be searched to its end, and earn no notice.
fn has_no_remarks(pattern: &Pattern, size: u64, is_utf8: bool, longest_line: u32) -> bool {
    let is_within_limits = match pattern.spans_lines() {
        true => size <= MAX_WHOLE_BYTES && pattern.is_quick_on(size as usize),
        false => pattern.is_quick_on(longest_line as usize),
    };
    is_within_limits && (is_utf8 || (pattern.syntax().is_ascii && !pattern.syntax().sees_any_character))
}
