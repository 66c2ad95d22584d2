//! Searching one text, from any line on. It can stop at any line and say how to go on from there,
//! which grep-searcher cannot.

use std::{collections::VecDeque, ops::ControlFlow, ops::Range};

use memchr::{memchr, memchr_iter, memrchr_iter};
use serde::{Deserialize, Serialize};

use super::{
    Output,
    blocks::{Block, OVERLAP_BYTES},
    pattern::{Pattern, without_end},
};

/// A longer line is cut to this much around its first match.
const SHOWN_BYTES: usize = 500;
const BYTES_BEFORE_MATCH: usize = 150;
/// What `^` and `\b` need to see before a match.
const LOOK_BEHIND_BYTES: usize = 4;

/// All that a search needs to go on from the start of a line.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    /// In the file's own bytes.
    pub offset: u64,
    lines_before: u64,
    /// The number of the last line shown or, when counting, the count. 0 until something is found.
    pub tally: u64,
    /// Lines of context still owed to the last match.
    context_left: u8,
}

pub(super) struct ShownLine {
    /// Going on from here gives this line first.
    pub before: Progress,
    pub text: String,
}

#[derive(Default)]
pub(super) struct Remarks {
    pub is_lossy: bool,
    pub has_split_line: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub output: Output,
    pub context: u8,
    /// Stop once the lines are this long in all.
    pub bytes: usize,
}

pub(super) struct Scan<'a> {
    pattern: &'a Pattern,
    wanted: Wanted,
    /// Whether the file has two bytes for each UTF-16 unit of the text.
    pub is_utf16: bool,
    at: Progress,
    /// The last lines that were not shown, in case a match follows.
    passed: VecDeque<(Progress, String)>,
    long_line: Option<LongLine>,
    bytes: usize,
    pub lines: Vec<ShownLine>,
    pub remarks: Remarks,
}

struct LongLine {
    file_bytes: u64,
    excerpt: String,
    is_match: bool,
}

impl<'a> Scan<'a> {
    pub fn new(pattern: &'a Pattern, wanted: Wanted, at: Progress) -> Self {
        let (passed, lines, remarks) = Default::default();
        Self { pattern, wanted, is_utf16: false, at, passed, long_line: None, bytes: 0, lines, remarks }
    }

    pub fn skip_to(&mut self, offset: u64) {
        self.at.offset = offset;
    }

    /// Where to go on from.
    pub fn progress(&self) -> Progress {
        self.passed.front().map_or(self.at, |(before, _)| *before)
    }

    /// Breaks once enough is found.
    pub fn block(&mut self, block: Block) -> ControlFlow<()> {
        let (mut lines, is_last) = match block {
            Block::Lines { lines, is_last } => (lines, is_last),
            Block::Part { bytes, is_first, is_last } => return self.part(bytes, is_first, is_last),
        };
        while let Some((line, found)) = self.pattern.first_line(lines) {
            self.pass(&lines[..line.start], true)?;
            let bytes = &lines[line.clone()];
            self.line(self.file_bytes(bytes), true, |scan| scan.excerpt(without_end(bytes), found, (false, false)))?;
            lines = &lines[line.end..];
        }
        self.pass(lines, !is_last)
    }

    /// Goes over lines that do not match, looking only at those that may be shown as context.
    fn pass(&mut self, mut lines: &[u8], more_may_match: bool) -> ControlFlow<()> {
        while self.at.context_left > 0 && !lines.is_empty() {
            lines = self.context_line(lines)?;
        }
        if !more_may_match || lines.is_empty() {
            return ControlFlow::Continue(());
        }
        let kept = memrchr_iter(b'\n', lines).nth(self.wanted.context.into()).map_or(0, |newline| newline + 1);
        let (unseen, mut lines) = lines.split_at(kept);
        self.at.offset = self.at.offset.saturating_add(self.file_bytes(unseen));
        if self.wanted.output == Output::Lines {
            self.at.lines_before = self.at.lines_before.saturating_add(memchr_iter(b'\n', unseen).count() as u64);
        }
        while !lines.is_empty() {
            lines = self.context_line(lines)?;
        }
        ControlFlow::Continue(())
    }

    fn context_line<'b>(&mut self, lines: &'b [u8]) -> ControlFlow<(), &'b [u8]> {
        let (line, rest) = lines.split_at(memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1));
        self.line(self.file_bytes(line), false, |scan| scan.excerpt(without_end(line), 0..0, (false, false)))?;
        ControlFlow::Continue(rest)
    }

    fn part(&mut self, bytes: &[u8], is_first: bool, is_last: bool) -> ControlFlow<()> {
        self.remarks.has_split_line = true;
        let (text, ends) = (without_end(bytes), (!is_first, !is_last));
        let mut line = self.long_line.take().unwrap_or_else(|| LongLine {
            file_bytes: 0,
            excerpt: self.excerpt(text, 0..0, ends),
            is_match: false,
        });
        line.file_bytes += self.file_bytes(&bytes[if is_first { 0 } else { OVERLAP_BYTES }..]);
        // A match near the end is left to the next part, which can see what follows it.
        let is_certain = |found: &Range<usize>| is_last || found.start < text.len() - OVERLAP_BYTES / 2;
        let from = if is_first { 0 } else { LOOK_BEHIND_BYTES };
        if !line.is_match
            && let Some(found) = self.pattern.find_at(text, from).filter(is_certain)
        {
            (line.excerpt, line.is_match) = (self.excerpt(text, found, ends), true);
        }
        if is_last {
            return self.line(line.file_bytes, line.is_match, |_| line.excerpt);
        }
        self.long_line = Some(line);
        ControlFlow::Continue(())
    }

    fn line(&mut self, file_bytes: u64, is_match: bool, text: impl FnOnce(&mut Self) -> String) -> ControlFlow<()> {
        let before = self.at;
        self.at.offset = before.offset.saturating_add(file_bytes);
        if self.wanted.output != Output::Lines {
            self.at.tally = before.tally.saturating_add(is_match.into());
            let is_enough = is_match && self.wanted.output == Output::Files;
            return if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        }
        self.at.lines_before = before.lines_before.saturating_add(1);
        let text = text(self);
        if is_match {
            while let Some((before, text)) = self.passed.pop_front() {
                self.show(before, '-', &text);
            }
            self.show(before, ':', &text);
            self.at.context_left = self.wanted.context;
        } else if before.context_left > 0 {
            self.show(before, '-', &text);
            self.at.context_left -= 1;
        } else {
            self.passed.push_back((before, text));
            if self.passed.len() > self.wanted.context.into() {
                self.passed.pop_front();
            }
        }
        if self.bytes > self.wanted.bytes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn show(&mut self, before: Progress, sign: char, text: &str) {
        let before = Progress { tally: self.at.tally, ..before };
        let follows_gap = self.wanted.context > 0 && before.tally > 0 && before.tally < before.lines_before;
        self.at.tally = before.lines_before.saturating_add(1);
        self.remarks.is_lossy |= text.contains(char::REPLACEMENT_CHARACTER);
        let text = format!("{}{}{sign}{text}", if follows_gap { "--\n" } else { "" }, self.at.tally);
        self.bytes += text.len();
        self.lines.push(ShownLine { before, text });
    }

    /// The flags say whether the line goes on before and after `line`.
    fn excerpt(&self, line: &[u8], found: Range<usize>, (goes_back, goes_on): (bool, bool)) -> String {
        let boundary = |at: usize| {
            let starts_character = |at: &usize| line.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
            (at..at + 4).find(starts_character).unwrap_or(at).min(line.len())
        };
        let start = found.start.saturating_sub(BYTES_BEFORE_MATCH).min(line.len().saturating_sub(SHOWN_BYTES));
        let start = if start > 0 || goes_back { boundary(start) } else { 0 };
        let end = boundary(start + SHOWN_BYTES);
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        [dots(start > 0 || goes_back), &String::from_utf8_lossy(&line[start..end]), dots(end < line.len() || goes_on)]
            .concat()
    }

    fn file_bytes(&self, text: &[u8]) -> u64 {
        let units = |&byte: &u8| u64::from(byte & 0xc0 != 0x80) + u64::from(byte >= 0xf0);
        if self.is_utf16 { 2 * text.iter().map(units).sum::<u64>() } else { text.len() as u64 }
    }
}
