//! Searching one text, from any line on. It can stop at any line and say how to go on from there,
//! which grep-searcher cannot.

mod whole;

use std::{collections::VecDeque, ops::ControlFlow, ops::Range};

use memchr::{memchr, memchr_iter, memrchr_iter};
use serde::{Deserialize, Serialize};

use super::{
    Output,
    pattern::{MatchingLine, Pattern, TooSlow},
};
use crate::{
    Control,
    blocks::{Block, OVERLAP_BYTES},
    lines::{body, end_of, start_of},
};

/// A longer line is cut to this much around its first match.
const SHOWN_BYTES: usize = 500;
const BYTES_BEFORE_MATCH: usize = 150;
/// What `^` and `\b` need to see before a match.
const LOOK_BEHIND_BYTES: usize = 4;
/// For the matches of one line, when each is shown.
const MAX_MATCH_BYTES: usize = 1 << 20;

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
    /// How far into the line. `None` for a line of context.
    pub first_match: Option<usize>,
    /// In a document, such as `page 3`.
    pub place: Option<String>,
}

#[derive(Default)]
pub(super) struct Remarks {
    pub is_lossy: bool,
    pub has_split_line: bool,
    /// Some line was not searched to its end.
    pub has_given_up: bool,
    /// The pattern might match otherwise if this file's encoding were known.
    pub is_other_encoding: bool,
    /// It was searched as it is on the disk, where words may be encoded or split.
    pub has_text_view: bool,
}

impl Remarks {
    pub fn is_worth_telling(&self) -> bool {
        self.has_split_line || self.has_given_up || self.is_other_encoding || self.has_text_view
    }
}

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub output: Output,
    pub context: u8,
    /// Stop once the lines are this long in all.
    pub bytes: usize,
}

pub(super) struct Scan<'a> {
    pub pattern: &'a Pattern,
    control: &'a Control,
    wanted: Wanted,
    /// Whether the file has two bytes for each UTF-16 unit of the text.
    pub is_utf16: bool,
    /// By how many bytes the line that is being searched is longer than in the file.
    added_bytes: usize,
    at: Progress,
    /// The last lines that were not shown, in case a match follows.
    passed: VecDeque<(Progress, String)>,
    long_line: Option<LongLine>,
    /// In the matching line that is shown next.
    first_match: usize,
    bytes: usize,
    pub lines: Vec<ShownLine>,
    pub remarks: Remarks,
}

struct LongLine {
    file_bytes: u64,
    /// Or its matches so far, if each is shown.
    excerpt: String,
    is_match: bool,
    /// Where in the next part to go on looking.
    from: usize,
}

impl<'a> Scan<'a> {
    pub fn new(pattern: &'a Pattern, control: &'a Control, wanted: Wanted, at: Progress) -> Self {
        let (passed, lines, remarks) = Default::default();
        Self {
            pattern,
            control,
            wanted,
            is_utf16: false,
            added_bytes: 0,
            at,
            passed,
            long_line: None,
            first_match: 0,
            bytes: 0,
            lines,
            remarks,
        }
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
        self.check_encoding(lines);
        // A line is searched as a read shows it.
        while self.pattern.syntax().sees_any_character
            && let Err(error) = str::from_utf8(lines)
        {
            let (start, end) = (start_of(lines, error.valid_up_to()), end_of(lines, error.valid_up_to()));
            self.search(&lines[..start], false)?;
            let (line, shown) = (&lines[start..end], String::from_utf8_lossy(&lines[start..end]));
            self.note_unknown_bytes(body(line));
            self.added_bytes = shown.len() - line.len();
            let flow = self.search(shown.as_bytes(), false);
            self.added_bytes = 0;
            flow?;
            lines = &lines[end..];
        }
        self.search(lines, is_last)
    }

    pub fn note_unknown_bytes(&mut self, text: &[u8]) {
        self.remarks.is_other_encoding = self.remarks.is_other_encoding || self.pattern.depends_on_encoding(text);
    }

    fn search(&mut self, mut lines: &[u8], is_last: bool) -> ControlFlow<()> {
        while let Some(MatchingLine { line, found }) = self.or_give_up(self.pattern.first_line(lines)).flatten() {
            self.pass(&lines[..line.start], true)?;
            let bytes = &lines[line.clone()];
            self.first_match = found.start;
            self.line(self.file_bytes(bytes), true, |scan| {
                if scan.wanted.output != Output::Matches {
                    return excerpt(body(bytes), found.start, (false, false));
                }
                let mut matches = String::new();
                scan.add_matches(body(bytes), found.start..usize::MAX, &mut matches);
                matches
            })?;
            lines = &lines[line.end..];
        }
        self.pass(lines, !is_last)
    }

    pub fn check_encoding(&mut self, lines: &[u8]) {
        if !self.pattern.syntax().is_ascii && !self.remarks.is_other_encoding {
            self.remarks.is_other_encoding = str::from_utf8(lines).is_err();
        }
    }

    fn or_give_up<T>(&mut self, outcome: Result<T, TooSlow>) -> Option<T> {
        self.remarks.has_given_up |= outcome.is_err();
        outcome.ok()
    }

    /// Adds the matches that start in a part of a line, and gives the end of the last.
    fn add_matches(&mut self, line: &[u8], starts: Range<usize>, matches: &mut String) -> usize {
        let (pattern, control, mut end) = (self.pattern, self.control, 0);
        for found in pattern.matches(line, starts.start, control) {
            match self.or_give_up(found) {
                Some(found) if found.start < starts.end && self.add_match(&line[found.clone()], matches) => {
                    end = found.end
                }
                _ => break,
            }
        }
        end
    }

    /// False if there is no more room.
    fn add_match(&mut self, found: &[u8], matches: &mut String) -> bool {
        let has_room = matches.len() < MAX_MATCH_BYTES;
        self.remarks.has_given_up |= !has_room;
        if has_room && !found.is_empty() {
            *matches += if matches.is_empty() { "" } else { "\n" };
            *matches += &excerpt(found, 0, (false, false));
        }
        has_room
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
        if self.wanted.output.shows_lines() {
            self.at.lines_before = self.at.lines_before.saturating_add(memchr_iter(b'\n', unseen).count() as u64);
        }
        while !lines.is_empty() {
            lines = self.context_line(lines)?;
        }
        ControlFlow::Continue(())
    }

    fn context_line<'b>(&mut self, lines: &'b [u8]) -> ControlFlow<(), &'b [u8]> {
        let (line, rest) = lines.split_at(memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1));
        self.line(self.file_bytes(line), false, |_| excerpt(body(line), 0, (false, false)))?;
        ControlFlow::Continue(rest)
    }

    fn part(&mut self, bytes: &[u8], is_first: bool, is_last: bool) -> ControlFlow<()> {
        (self.remarks.has_split_line, self.first_match) = (true, 0);
        let (text, ends) = (body(bytes), (!is_first, !is_last));
        // A part may start or end inside a character.
        let inner = text.get(4..text.len().saturating_sub(4)).unwrap_or_default();
        let syntax = self.pattern.syntax();
        self.remarks.is_other_encoding |= (syntax.sees_any_character || !syntax.is_ascii)
            && inner.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).nth(4).is_some();
        let mut line = self.long_line.take().unwrap_or_else(|| LongLine {
            file_bytes: 0,
            excerpt: if self.wanted.output == Output::Matches { String::new() } else { excerpt(text, 0, ends) },
            is_match: false,
            from: 0,
        });
        line.file_bytes += self.file_bytes(&bytes[if is_first { 0 } else { OVERLAP_BYTES }..]);
        // A match near the end is left to the next part, which can see what follows it.
        let starts = line.from.min(text.len())..if is_last { usize::MAX } else { text.len() - OVERLAP_BYTES / 2 };
        line.from = LOOK_BEHIND_BYTES;
        if self.wanted.output == Output::Matches {
            let end = self.add_matches(text, starts, &mut line.excerpt);
            line.from = (end + OVERLAP_BYTES).saturating_sub(bytes.len()).max(OVERLAP_BYTES / 2 - 1);
            line.is_match = !line.excerpt.is_empty();
        } else if !line.is_match
            && let Some(found) = self.or_give_up(self.pattern.find_at(text, starts.start)).flatten()
            && found.start < starts.end
        {
            (line.excerpt, line.is_match) = (excerpt(text, found.start, ends), true);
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
        if !self.wanted.output.shows_lines() {
            self.at.tally = before.tally.saturating_add(is_match.into());
            let is_enough = is_match && self.wanted.output == Output::Files;
            return if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        }
        self.at.lines_before = before.lines_before.saturating_add(1);
        let text = text(self);
        // A match of nothing, such as `^`, has no text to show.
        let is_match = is_match && !(self.wanted.output == Output::Matches && text.is_empty());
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
        let number = self.at.tally;
        let mut text = format!("{}{number}{sign}{text}", if follows_gap { "--\n" } else { "" });
        if self.wanted.output == Output::Matches {
            text = text.replace('\n', &format!("\n{number}:"));
        }
        self.bytes += text.len();
        self.lines.push(ShownLine {
            before,
            text,
            first_match: (sign == ':').then_some(self.first_match),
            place: None,
        });
    }

    fn file_bytes(&self, text: &[u8]) -> u64 {
        let units = |&byte: &u8| u64::from(byte & 0xc0 != 0x80) + u64::from(byte >= 0xf0);
        if self.is_utf16 {
            2 * text.iter().map(units).sum::<u64>()
        } else {
            text.len().saturating_sub(self.added_bytes) as u64
        }
    }
}

/// A line, cut around its first match if it is long. The flags say whether the line goes on before and after `line`.
pub fn excerpt(line: &[u8], first_match: usize, (goes_back, goes_on): (bool, bool)) -> String {
    let boundary = |at: usize| {
        let starts_character = |at: &usize| line.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        (at..at + 4).find(starts_character).unwrap_or(at).min(line.len())
    };
    let start = first_match.saturating_sub(BYTES_BEFORE_MATCH).min(line.len().saturating_sub(SHOWN_BYTES));
    let start = if start > 0 || goes_back { boundary(start) } else { 0 };
    let end = boundary(start + SHOWN_BYTES);
    let dots = |is_cut: bool| if is_cut { "…" } else { "" };
    [dots(start > 0 || goes_back), &String::from_utf8_lossy(&line[start..end]), dots(end < line.len() || goes_on)]
        .concat()
}
