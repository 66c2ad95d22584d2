//! Searching one file: telling what it is, and feeding its text to a [`Scan`].

use std::{
    io::{self, Read, Seek, SeekFrom},
    sync::Arc,
};

use batas_boundary::ReadFile;
use batas_documents::{Extract, Kind, Part};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memmem};

use super::{pattern::Pattern, scan::Scan};
use crate::{
    Context,
    blocks::{Block, Blocks},
    document::document,
    index::Lookup,
    lines::{swap, with_lf},
    skipped::Skip,
    text::{HEAD_BYTES, TextFormat},
};

/// A pattern that spans lines needs the whole text in memory.
pub(super) const MAX_WHOLE_BYTES: u64 = 16 << 20;
const SKIPPED_BYTES_PER_REPORT: u64 = 1 << 20;

pub(super) struct Searcher<'a> {
    pub cx: &'a Context<'a>,
    pub reads_documents: bool,
    pub encoding: Option<&'a str>,
    pub is_unwanted: &'a dyn Fn() -> bool,
    /// The index that keeps documents' text, and this file's path from the top of the search.
    pub index: Option<(&'a Lookup<'a>, &'a [u8])>,
}

/// Why the search of a file ended.
#[derive(PartialEq)]
pub(super) enum Ending {
    EndOfFile,
    FoundEnough,
    Interrupted,
}

impl From<io::Error> for Skip {
    fn from(_: io::Error) -> Self {
        Self::UnreadableFile
    }
}

impl Searcher<'_> {
    pub fn search(&self, mut file: &ReadFile, scan: &mut Scan, blocks: &mut Blocks) -> Result<Ending, Skip> {
        // Stopping at the known size spares most files a second read, and a growing log an endless one.
        // Files such as those in /proc have no size.
        let size = Some(file.meta().size).filter(|size| *size > 0).unwrap_or(u64::MAX);
        let mut source = file.take(size);
        let head = blocks.start(&mut source)?;
        let name = file.shown().file_name().unwrap_or_default();
        if let Some(kind) = Kind::of(head, name) {
            if !self.reads_documents {
                return Err(Skip::Document);
            }
            return self.search_document(
                &*self.extract(file, kind).ok_or(Skip::UnreadableDocument)?,
                kind,
                scan,
                blocks,
            );
        }
        if let Some(kind) = Kind::of_text(head, name) {
            scan.remarks.has_text_view = !self.reads_documents;
            if self.reads_documents {
                if let Some(extract) = self.extract(file, kind) {
                    return self.search_document(&extract, kind, scan, blocks);
                }
                // It is still text. Parsing has moved the file's position.
                file.rewind()?;
                return Self { reads_documents: false, ..*self }.search(file, scan, blocks);
            }
        }
        let format = TextFormat::of(head, self.encoding).ok().filter(|format| !format.is_binary(head));
        let TextFormat { encoding, mark } = format.ok_or(Skip::Binary)?;
        let has_cr_lines = has_cr_lines(&head[mark..], encoding);
        // A place is counted in the file's own bytes where the text tells how many those are, so that a
        // later page can start there at once. Otherwise it is counted in the text.
        let is_utf16 = encoding == UTF_16LE || encoding == UTF_16BE;
        let counts_file_bytes = (encoding == UTF_8 || is_utf16) && !scan.pattern.spans_lines();
        let mut offset = mark as u64;
        if counts_file_bytes {
            offset = offset.max(scan.progress().offset);
            scan.skip_to(offset);
            scan.is_utf16 = is_utf16;
            if encoding == UTF_8 && !has_cr_lines && offset <= head.len() as u64 {
                blocks.skip(offset as usize);
                return self.feed(&mut source, scan, blocks);
            }
        }
        file.seek(SeekFrom::Start(offset))?;
        source.set_limit(size.saturating_sub(offset));
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.bom_sniffing(false).encoding((encoding != UTF_8).then_some(encoding)).build(source);
        let mut text = LineEnds { text, are_cr: has_cr_lines };
        if !counts_file_bytes {
            return self.search_text(&mut text, scan, blocks);
        }
        blocks.start(&mut text)?;
        self.feed(&mut text, scan, blocks)
    }

    fn extract(&self, file: &ReadFile, kind: Kind) -> Option<Arc<Extract>> {
        let parse = || document(self.cx.parsing(), file, kind, &Part::default(), self.is_unwanted);
        match self.index {
            Some((lookup, relative)) => lookup.text(file, relative, parse),
            None => parse().ok(),
        }
    }

    fn search_document(
        &self,
        extract: &Extract,
        kind: Kind,
        scan: &mut Scan,
        blocks: &mut Blocks,
    ) -> Result<Ending, Skip> {
        let can_take = |pattern: &&Pattern| {
            extract.text.len() as u64 <= MAX_WHOLE_BYTES && pattern.is_quick_on(extract.text.len())
        };
        if let Some(pattern) = kind.wraps_lines().then(|| scan.pattern.over_wraps()).flatten().filter(can_take) {
            scan.pattern = pattern;
        }
        let ending = self.search_text(&mut extract.text.as_bytes(), scan, blocks)?;
        for line in scan.lines.iter_mut().take_while(|_| self.cx.control.advance(1).is_ok()) {
            line.place = line.first_match.and_then(|at| extract.locate(line.before.offset as usize + at));
        }
        Ok(ending)
    }

    /// `text` is at its start, wherever the scan is.
    fn search_text(&self, text: &mut dyn Read, scan: &mut Scan, blocks: &mut Blocks) -> Result<Ending, Skip> {
        if scan.pattern.spans_lines() {
            return self.search_whole(text, scan);
        }
        let mut left = scan.progress().offset;
        while left > 0 {
            let skipped = io::copy(&mut (&mut *text).take(left.min(SKIPPED_BYTES_PER_REPORT)), &mut io::sink())?;
            if self.cx.control.advance(1).is_err() {
                return Ok(Ending::Interrupted);
            }
            left = if skipped == 0 { 0 } else { left - skipped };
        }
        blocks.start(text)?;
        self.feed(text, scan, blocks)
    }

    fn search_whole(&self, source: &mut dyn Read, scan: &mut Scan) -> Result<Ending, Skip> {
        let mut text = Vec::new();
        if source.take(MAX_WHOLE_BYTES + 1).read_to_end(&mut text)? as u64 > MAX_WHOLE_BYTES {
            return Err(Skip::TooLarge);
        }
        // So that `\n` finds a line's end in any file.
        if !scan.pattern.syntax().has_carriage_return && memmem::find(&text, b"\r\n").is_some() {
            text = with_lf(&text).into_owned();
        }
        scan.check_encoding(&text);
        if scan.pattern.syntax().sees_any_character && str::from_utf8(&text).is_err() {
            scan.note_unknown_bytes(&text);
            text = String::from_utf8_lossy(&text).into_owned().into_bytes();
        }
        Ok(if scan.whole(&text).is_break() { Ending::FoundEnough } else { Ending::EndOfFile })
    }

    fn feed(&self, source: &mut dyn Read, scan: &mut Scan, blocks: &mut Blocks) -> Result<Ending, Skip> {
        let (control, pattern, began_at) = (self.cx.control, scan.pattern, scan.progress());
        let mut is_first = true;
        let mut step = |block: Block| {
            if !std::mem::take(&mut is_first) {
                // Time runs out only once the next page would start further on.
                let is_late = control.is_past_deadline() && scan.progress() != began_at;
                if is_late || control.advance(1).is_err() || (self.is_unwanted)() {
                    return Some(Ending::Interrupted);
                }
            }
            scan.block(block).is_break().then_some(Ending::FoundEnough)
        };
        while let Some(block) = blocks.next(source)? {
            let ending = match block {
                Block::Lines { lines, is_last } => {
                    let mut left = lines.len();
                    pattern.pieces(lines).find_map(|lines| {
                        left -= lines.len();
                        step(Block::Lines { lines, is_last: is_last && left == 0 })
                    })
                }
                part => step(part),
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        Ok(Ending::EndOfFile)
    }
}

/// Whether lines end in a lone CR, as on the classic Mac and in some of Excel's exports.
fn has_cr_lines(head: &[u8], encoding: &'static Encoding) -> bool {
    // A CR at the very end of a long start may have its LF next.
    let judge = |text: &[u8]| {
        let certain = &text[..text.len().saturating_sub(usize::from(head.len() >= HEAD_BYTES))];
        memchr(b'\n', text).is_none() && memchr(b'\r', certain).is_some()
    };
    if encoding == UTF_8 { judge(head) } else { judge(encoding.decode_without_bom_handling(head).0.as_bytes()) }
}

/// Gives LF for each CR if lines end so. No byte changes its place.
struct LineEnds<R> {
    text: R,
    are_cr: bool,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        if self.are_cr {
            swap(&mut buffer[..count], b'\r', b'\n');
        }
        Ok(count)
    }
}
