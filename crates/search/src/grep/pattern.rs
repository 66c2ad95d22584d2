//! A caller's pattern, matched by ripgrep's matcher, in steps that are each soon over.
//!
//! The matcher cannot be interrupted, and one search may take the length of the text times the
//! pattern's weight (see `syntax`). So text is searched in pieces for which that product is small,
//! and callers look at their [`Control`] in between. A single line can be too long for that. It goes
//! to a lazy DFA, which either takes one step for each byte or fills its memory and gives up.

use std::{
    iter,
    ops::Range,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use grep_matcher::{Captures, LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexCaptures, RegexMatcher, RegexMatcherBuilder};
use memchr::{memchr, memrchr};
use regex_automata::{Input, hybrid, nfa::thompson, util::syntax::Config};

use super::syntax::{Options, Syntax, invalid};
use crate::{Control, Error, Result, lines::body};

const MAX_COMPILED_BYTES: usize = 10 << 20;
/// For each thread.
const MAX_CACHE_BYTES: usize = 8 << 20;
/// Bytes times weight, for a piece of several lines and for any one search.
const STEPS_IN_A_PIECE: usize = 1 << 24;
const MAX_STEPS: usize = 1 << 27;
/// Each search for a line's next match may read to its end again. The pace so far tells whether that is hopeless.
const TIME_TO_JUDGE: Duration = Duration::from_secs(1);
const HOPELESS: Duration = Duration::from_secs(20);

/// One that hardly any pattern names.
const A_LETTER: char = '\u{1ff}';

/// A search was given up: the text is too long for this pattern, or nobody waits for the answer.
#[derive(Debug)]
pub struct TooSlow;

#[derive(Clone)]
pub struct Pattern {
    matcher: RegexMatcher,
    syntax: Arc<Syntax>,
    options: Options,
    /// Built for the first line that needs it.
    lazy_dfa: Arc<OnceLock<Option<LazyDfa>>>,
    /// Built for the first document that needs it.
    over_wraps: Arc<OnceLock<Option<Pattern>>>,
}

pub struct MatchingLine {
    /// With its end.
    pub line: Range<usize>,
    /// Its first match, from the start of the line.
    pub found: Range<usize>,
}

struct LazyDfa {
    regex: hybrid::regex::Regex,
    memory: Mutex<hybrid::regex::Cache>,
}

impl Pattern {
    pub(super) fn new(text: &str, options: Options) -> Result<Self> {
        let syntax = Syntax::new(text, options)?;
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(options.ignores_case)
            .word(options.is_whole_word)
            .multi_line(true)
            .crlf(true)
            .line_terminator((!options.spans_lines).then_some(b'\n'))
            .size_limit(MAX_COMPILED_BYTES)
            .dfa_size_limit(MAX_CACHE_BYTES)
            .build(&syntax.regex);
        let matcher = matcher.map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => Error::refused(
                "Invalid pattern: a match cannot span lines, so leave out the \\n. grep_files has multiline: true.",
            ),
            ErrorKind::Regex(cause) if cause.starts_with("compiled regex exceeds") => Error::refused(
                "The pattern is too large once compiled. Use smaller repeat counts or fewer alternatives.",
            ),
            _ => invalid(text, &error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")),
        })?;
        Ok(Self { matcher, syntax: Arc::new(syntax), options, lazy_dfa: Arc::default(), over_wraps: Arc::default() })
    }

    /// The same for a text whose lines end wherever the page did. `None` if that makes no difference.
    pub(super) fn over_wraps(&self) -> Option<&Self> {
        let options = Options { is_literal: false, spans_lines: true, ..self.options };
        let build = || Self::new(&super::wraps::regex(&self.syntax.regex, self.options.spans_lines)?, options).ok();
        self.over_wraps.get_or_init(build).as_ref()
    }

    pub(super) fn spans_lines(&self) -> bool {
        self.options.spans_lines
    }

    pub(super) fn syntax(&self) -> &Syntax {
        &self.syntax
    }

    /// Cuts whole lines into runs that are quick to search. A line that is too long is a run by itself.
    pub fn pieces<'t>(&self, mut lines: &'t [u8]) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        let most = STEPS_IN_A_PIECE / self.syntax.weight;
        iter::from_fn(move || {
            let newline = lines.get(..most).and_then(|start| memrchr(b'\n', start).or_else(|| memchr(b'\n', lines)));
            lines.split_off(..newline.map_or(lines.len(), |at| at + 1)).filter(|piece| !piece.is_empty())
        })
    }

    /// The first line of a piece that matches.
    pub fn first_line(&self, lines: &[u8]) -> Result<Option<MatchingLine>, TooSlow> {
        // `\A` and `\z` would mean the ends of the whole piece.
        let can_skip_ahead = self.matcher.line_terminator().is_some() && self.is_quick_on(lines.len());
        let mut from = 0;
        while from < lines.len() {
            let mut within = from;
            if can_skip_ahead {
                match self.matcher.find_candidate_line(&lines[from..]) {
                    Ok(Some(LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at))) => within += at,
                    _ => break,
                }
            }
            let start = memrchr(b'\n', &lines[from..within]).map_or(from, |newline| from + newline + 1);
            let end = memchr(b'\n', &lines[within..]).map_or(lines.len(), |newline| within + newline + 1);
            if start < end
                && let Some(found) = self.find_at(body(&lines[start..end]), 0)?
            {
                return Ok(Some(MatchingLine { line: start..end, found }));
            }
            from = end;
        }
        Ok(None)
    }

    pub fn find_at(&self, text: &[u8], from: usize) -> Result<Option<Range<usize>>, TooSlow> {
        if self.is_quick_on(text.len() - from) {
            return Ok(self.matcher.find_at(text, from).ok().flatten().map(|found| found.start()..found.end()));
        }
        let LazyDfa { regex, memory } = self.lazy_dfa.get_or_init(|| self.build_lazy_dfa()).as_ref().ok_or(TooSlow)?;
        let mut memory = memory.lock().unwrap_or_else(PoisonError::into_inner);
        let found = regex.try_search(&mut memory, &Input::new(text).range(from..));
        if found.is_err() || memory.memory_usage() > MAX_CACHE_BYTES / 2 {
            memory.reset(regex);
        }
        found.map(|found| found.map(|found| found.range())).map_err(|_| TooSlow)
    }

    /// Each match from `from` on. After an error there are no more.
    pub fn matches<'t>(
        &'t self,
        text: &'t [u8],
        from: usize,
        control: &'t Control,
    ) -> impl Iterator<Item = Result<Range<usize>, TooSlow>> + 't {
        let (began, mut next, mut last_end) = (Instant::now(), Some(from), None);
        iter::from_fn(move || {
            loop {
                let at = next.take().filter(|at| *at <= text.len())?;
                let (spent, done) = (began.elapsed(), (at - from) as f64 / text.len() as f64);
                if control.advance(1).is_err()
                    || (at > from && spent > TIME_TO_JUDGE && spent > HOPELESS.mul_f64(done.min(1.0)))
                {
                    return Some(Err(TooSlow));
                }
                let found = match self.find_at(text, at).transpose()? {
                    Ok(found) => found,
                    Err(error) => return Some(Err(error)),
                };
                next = Some(found.end + usize::from(found.is_empty()));
                let splits_character = text.get(found.start).is_some_and(|byte| byte & 0xc0 == 0x80);
                if !found.is_empty() || (last_end != Some(found.end) && !splits_character) {
                    last_end = Some(found.end);
                    return Some(Ok(found));
                }
            }
        })
    }

    /// Whether the bytes of `text` that are not UTF-8 could decide what matches in it: whether it has a match with them
    /// read as letters, which they most likely are, and none with them read as U+FFFD, or the other way round.
    pub(super) fn depends_on_encoding(&self, text: &[u8]) -> bool {
        let matches = |stand_in| matches!(self.find_at(spelled(text, stand_in).0.as_bytes(), 0), Ok(Some(_)));
        matches(A_LETTER) != matches(char::REPLACEMENT_CHARACTER)
    }

    /// Whether a match in a line takes in bytes that are not UTF-8, or may start or end inside a word or a character
    /// that they are part of.
    pub fn touches_unknown_bytes(&self, line: &[u8], control: &Control) -> Result<bool, TooSlow> {
        if self.syntax.is_for_bytes {
            return Ok(false);
        }
        let sees_them = self.syntax.sees_any_character;
        for stand_in in [char::REPLACEMENT_CHARACTER, A_LETTER].into_iter().take(1 + usize::from(sees_them)) {
            let (text, unknown) = spelled(line, stand_in);
            for found in self.matches(text.as_bytes(), 0, control) {
                let found = found?;
                let Some(near) = unknown.get(unknown.partition_point(|bytes| bytes.end < found.start)) else { break };
                // In the encodings of East Asia, a character's second byte can be ASCII from `@` on.
                let may_split = text.as_bytes().get(found.start) >= Some(&b'@');
                let touches = match near.end == found.start && !sees_them {
                    true => may_split,
                    false => near.start < found.end || (sees_them && near.start == found.end),
                };
                if touches {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// With the whole match, which is group 0.
    pub fn group_count(&self) -> usize {
        self.matcher.capture_count()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.matcher.capture_index(name)
    }

    /// Where each group of a match lies.
    pub fn groups(&self, text: &[u8], found: Range<usize>) -> Result<Groups, TooSlow> {
        let is_quick_on = |text: &[u8]| self.is_quick_on((text.len() - found.start).saturating_mul(self.group_count()));
        // One more character is all that `$` and `\b` need to see.
        let text = if is_quick_on(text) { text } else { &text[..text.len().min(found.end + 4)] };
        let mut groups = Groups(self.matcher.new_captures().map_err(|_| TooSlow)?);
        if is_quick_on(text) {
            let _ = self.matcher.captures_at(text, found.start, &mut groups.0);
        }
        if groups.get(0) == Some(found) { Ok(groups) } else { Err(TooSlow) }
    }

    pub(super) fn is_quick_on(&self, bytes: usize) -> bool {
        bytes.saturating_mul(self.syntax.weight) <= MAX_STEPS
    }

    fn build_lazy_dfa(&self) -> Option<LazyDfa> {
        let (before, after) = if self.options.is_whole_word { (r"\b{start-half}", r"\b{end-half}") } else { ("", "") };
        let limits = hybrid::dfa::Config::new()
            .unicode_word_boundary(true)
            .cache_capacity(MAX_CACHE_BYTES)
            .minimum_cache_clear_count(Some(0));
        let regex = hybrid::regex::Builder::new()
            .syntax(Config::new().utf8(false).multi_line(true).crlf(true).case_insensitive(self.options.ignores_case))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(MAX_COMPILED_BYTES)))
            .dfa(limits)
            .build(&format!("{before}(?:{}){after}", self.syntax.regex))
            .ok()?;
        Some(LazyDfa { memory: Mutex::new(regex.create_cache()), regex })
    }
}

pub struct Groups(RegexCaptures);

impl Groups {
    pub fn get(&self, index: usize) -> Option<Range<usize>> {
        self.0.get(index).map(|group| group.start()..group.end())
    }
}

/// The text with `stand_in` for each run of bytes that a read shows as one U+FFFD, and where those are in it.
fn spelled(text: &[u8], stand_in: char) -> (String, Vec<Range<usize>>) {
    let (mut spelled, mut unknown) = (String::with_capacity(text.len()), Vec::new());
    for chunk in text.utf8_chunks() {
        spelled += chunk.valid();
        if !chunk.invalid().is_empty() {
            unknown.push(spelled.len()..spelled.len() + stand_in.len_utf8());
            spelled.push(stand_in);
        }
    }
    (spelled, unknown)
}
