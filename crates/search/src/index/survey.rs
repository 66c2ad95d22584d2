//! Reading one file for the index: what a search would take it for, and its filter.

use std::io::Read;

use batas_boundary::ReadFile;
use batas_documents::Kind;
use encoding_rs::UTF_8;
use memchr::{memchr_iter, memmem};
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use crate::{
    blocks::{Block, Blocks},
    text::TextFormat,
};

/// A larger file is most likely a log, which would have changed by the next search.
pub(super) const MAX_FILE_BYTES: u64 = 64 << 20;
/// The long s and the kelvin sign, which match `s` and `k` when case is ignored. The few files that hold one get no
/// filter, so that a query need not spell each word in all those ways.
pub(super) const ODD_LETTERS: [&str; 2] = ["\u{17f}", "\u{212a}"];

/// What a search that names no encoding takes a file for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    /// It is searched as the bytes that it is, and has a filter.
    Text {
        is_utf8: bool,
        /// In bytes, with its end.
        longest_line: u32,
    },
    Binary,
    Document,
    /// It is always searched: UTF-16, mail and the like.
    Other,
}

/// The filter is empty unless the file is text. `None` if the file cannot be read, or reading is no longer wanted.
pub(super) fn survey(file: &ReadFile, blocks: &mut Blocks, is_wanted: impl Fn() -> bool) -> Option<(Content, Vec<u8>)> {
    let unfiltered = |content| Some((content, Vec::new()));
    let mut source = file.take(file.meta().size);
    let (head, name) = (blocks.start(&mut source).ok()?, file.shown().file_name()?);
    // These questions, and their order, are those of `grep::file`.
    if Kind::of(head, name).is_some() {
        return unfiltered(Content::Document);
    }
    if Kind::of_text(head, name).is_some() {
        return unfiltered(Content::Other);
    }
    match TextFormat::of(head, None).ok()? {
        format if format.is_binary(head) => return unfiltered(Content::Binary),
        format if format.encoding != UTF_8 => return unfiltered(Content::Other),
        _ => {}
    }
    let (mut filter, mut is_utf8, mut longest_line) = (Filter::for_file_of(file.meta().size as usize), true, 0);
    while let Some(block) = blocks.next(&mut source).ok()? {
        let Block::Lines { lines, .. } = block else { return unfiltered(Content::Other) };
        if !lines.is_ascii() {
            if ODD_LETTERS.iter().any(|letter| memmem::find(lines, letter.as_bytes()).is_some()) {
                return unfiltered(Content::Other);
            }
            is_utf8 &= str::from_utf8(lines).is_ok();
        }
        longest_line = longest_line.max(longest_of(lines));
        // The runs that span two blocks are lost, but they hold a line's end, and no query asks for those.
        filter.add(lines);
        is_wanted().then_some(())?;
    }
    Some((Content::Text { is_utf8, longest_line: longest_line as u32 }, filter.finish()))
}

fn longest_of(lines: &[u8]) -> usize {
    let ends = memchr_iter(b'\n', lines).map(|newline| newline + 1).chain([lines.len()]);
    ends.fold((0, 0), |(longest, start), end| (longest.max(end - start), end)).0
}
