//! A caller's pattern, matched within lines by ripgrep's matcher.

use std::ops::Range;

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use memchr::{memchr, memrchr};

use super::SelectionArgs;
use crate::{Error, Result, clip};

const MAX_BYTES: usize = 32 << 10;
const MAX_COMPILED_BYTES: usize = 10 << 20;
/// For each thread.
const MAX_CACHE_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct Pattern(pub RegexMatcher);

impl Pattern {
    pub fn new(args: &SelectionArgs) -> Result<Self> {
        if args.pattern.len() > MAX_BYTES {
            return Err(Error::refused("The pattern is too large: the limit is 32 KiB."));
        }
        let invalid = |cause: &dyn std::fmt::Display| {
            let pattern = clip(args.pattern, 100);
            Error::refused(format!(
                "Invalid regex {pattern:?}: {cause}. To search for this very text, pass literal: true."
            ))
        };
        if !args.literal {
            // The matcher would put it in a group first, which makes `a)(b` valid.
            regex_syntax::ast::parse::Parser::new().parse(args.pattern).map_err(|error| invalid(error.kind()))?;
        }
        let matcher = RegexMatcherBuilder::new()
            .fixed_strings(args.literal)
            .case_insensitive(args.ignore_case)
            .word(args.whole_word)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_COMPILED_BYTES)
            .dfa_size_limit(MAX_CACHE_BYTES)
            .build(args.pattern);
        matcher.map(Self).map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => {
                Error::refused("Invalid pattern: a match cannot span lines, so leave out the \\n.")
            }
            ErrorKind::Regex(cause) if cause.starts_with("compiled regex exceeds") => Error::refused(
                "The pattern is too large once compiled. Use smaller repeat counts or fewer alternatives.",
            ),
            _ => invalid(&error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")),
        })
    }

    /// The first line that matches, with its end, and where in that line the match is.
    pub fn first_line(&self, lines: &[u8]) -> Option<(Range<usize>, Range<usize>)> {
        // `\A` and `\z` would mean the ends of the whole block.
        let can_skip_ahead = self.0.line_terminator().is_some();
        let mut from = 0;
        while from < lines.len() {
            let mut within = from;
            if can_skip_ahead {
                let (LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at)) =
                    self.0.find_candidate_line(&lines[from..]).ok()??;
                within += at;
            }
            let start = memrchr(b'\n', &lines[from..within]).map_or(from, |newline| from + newline + 1);
            let end = memchr(b'\n', &lines[within..]).map_or(lines.len(), |newline| within + newline + 1);
            if start < end
                && let Some(found) = self.find_at(without_end(&lines[start..end]), 0)
            {
                return Some((start..end, found));
            }
            from = end;
        }
        None
    }

    pub fn find_at(&self, line: &[u8], from: usize) -> Option<Range<usize>> {
        self.0.find_at(line, from).ok()?.map(|found| found.start()..found.end())
    }
}

pub(crate) fn without_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}
