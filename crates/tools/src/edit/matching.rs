//! Finding an edit's old text. Matching loosens in named steps, each in linear time.

use std::ops::Range;

use memchr::memmem::{self, Finder};

use super::lines;

/// Spans are held in memory. Matches past this are only counted.
pub const MAX_SPANS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Looseness {
    Exact,
    LineEnds,
    /// Whole lines, with the white space around each ignored.
    Indentation,
}

pub struct Found<'a> {
    pub looseness: Looseness,
    pub count: usize,
    pub spans: Vec<Range<usize>>,
    /// The edit's texts, less any start that the spans leave out.
    pub old: &'a [u8],
    pub new: &'a [u8],
}

pub fn find<'a>(text: &[u8], old: &'a [u8], new: &'a [u8], all: bool) -> Option<Found<'a>> {
    let found =
        |looseness, (count, spans), old, new| (count > 0).then_some(Found { looseness, count, spans, old, new });
    let exact = found(Looseness::Exact, exact(text, old, all), old, new);
    // In a file of mixed line ends, "all" means those of either kind.
    if old.contains(&b'\n') && (all || exact.is_none()) {
        let loose = found(Looseness::LineEnds, ignoring_line_ends(text, old, all), old, new);
        if loose.as_ref().map(|found| found.count) > exact.as_ref().map(|found| found.count) {
            return loose;
        }
    }
    exact.or_else(|| {
        // A line end at the start of both stands for the line before, not for a blank one.
        let after_break = |text: &'a [u8]| text.strip_prefix(b"\n").or_else(|| text.strip_prefix(b"\r\n"));
        let (old, new) = after_break(old).zip(after_break(new)).unwrap_or((old, new));
        found(Looseness::Indentation, ignoring_indentation(text, old, all), old, new)
    })
}

type Matches = (usize, Vec<Range<usize>>);

fn exact(text: &[u8], old: &[u8], all: bool) -> Matches {
    let (count, mut spans) = occurrences(text, old, 0, all);
    // A match never starts in the middle of a CRLF.
    let mut free = 0;
    for span in spans.iter_mut().filter(|_| old.starts_with(b"\n")) {
        span.start -= usize::from(text[free..span.start.max(free)].ends_with(b"\r"));
        free = span.end;
    }
    (count, spans)
}

fn ignoring_line_ends(text: &[u8], old: &[u8], all: bool) -> Matches {
    let (count, mut spans) = occurrences(&lines::with_lf(text), &lines::with_lf(old), 0, all);
    let (mut starts, mut ends) = (offsets_with_cr(text), offsets_with_cr(text));
    spans.iter_mut().for_each(|span| *span = starts(span.start)..ends(span.end));
    (count, spans)
}

/// Maps rising offsets in the text without the CRs of its line ends to offsets in the text.
fn offsets_with_cr(text: &[u8]) -> impl FnMut(usize) -> usize {
    let (mut returns, mut passed) = (memmem::find_iter(text, b"\r\n").peekable(), 0);
    move |offset| {
        while returns.next_if(|at| *at < offset + passed).is_some() {
            passed += 1;
        }
        offset + passed
    }
}

fn ignoring_indentation(text: &[u8], old: &[u8], all: bool) -> Matches {
    if lines::is_blank(old) {
        return (0, Vec::new());
    }
    let trimmed = |text: &[u8]| {
        let mut trimmed = vec![b'\n'];
        for line in lines::split(text) {
            trimmed.extend_from_slice(line.trim_ascii());
            trimmed.push(b'\n');
        }
        trimmed
    };
    let haystack = trimmed(text);
    let (count, mut spans) = occurrences(&haystack, &trimmed(old), 1, all);
    let line_count = lines::split(old).count();
    let (mut passed, mut start) = (0, 0);
    for span in &mut spans {
        start = (0..lines::count(&haystack[passed..span.start])).fold(start, |at, _| lines::end_of(text, at));
        passed = span.start;
        let end = (0..line_count).fold(start, |at, _| lines::end_of(text, at));
        let kept_end = if old.ends_with(b"\n") { 0 } else { lines::ending(&text[start..end]).len() };
        *span = start..end - kept_end;
    }
    (count, spans)
}

/// Neighbouring matches may have `shared` bytes in common. Unless `all` are wanted, one that
/// overlaps the only match counts too, since either could be meant.
fn occurrences(haystack: &[u8], needle: &[u8], shared: usize, all: bool) -> Matches {
    let finder = Finder::new(needle);
    let next = |from: usize| finder.find(&haystack[from..]).map(|at| from + at..from + at + needle.len());
    let mut matches = std::iter::successors(next(0), |last| next(last.end - shared));
    let mut spans: Vec<_> = matches.by_ref().take(MAX_SPANS).collect();
    if let ([only], false) = (spans.as_slice(), all) {
        spans.extend(next(only.start + 1));
    }
    (spans.len() + matches.count(), spans)
}
