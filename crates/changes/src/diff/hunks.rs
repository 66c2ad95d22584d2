//! What differs in two texts, grouped with the lines around it. A line ends in LF.

use std::ops::Range;

use super::{Difference, Slide, differences, merge::entangled};
use crate::lines;

/// How many lines of each side are compared at a time, where only the start of a diff is wanted.
const WINDOW_LINES: usize = 20_000;

pub struct Comparison<'a> {
    old: &'a [u8],
    new: &'a [u8],
    changes: Vec<Change>,
}

struct Change {
    lines: Difference,
    bytes: Difference,
    /// It shares a hunk with the change before it, however far away that is.
    is_tied: bool,
}

pub struct Hunk<'a> {
    /// The lines that it covers on each side, with the context.
    pub lines: Difference,
    pub runs: Vec<Run<'a>>,
}

/// Whole lines that are either the same on both sides, or all changed.
pub struct Run<'a> {
    pub lines: Difference,
    pub old: &'a [u8],
    pub new: &'a [u8],
    pub is_changed: bool,
}

pub struct Line<'a> {
    /// ` `, `-` or `+`.
    pub sign: char,
    /// With its end, if it has one.
    pub text: &'a [u8],
    /// The line in the same position on the other side of a change, or nothing.
    pub counterpart: &'a [u8],
}

/// The same line's start in both texts.
#[derive(Clone, Copy, Default)]
struct Position {
    old_line: usize,
    new_line: usize,
    old_byte: usize,
    new_byte: usize,
}

impl<'a> Comparison<'a> {
    pub fn whole(old: &'a [u8], new: &'a [u8]) -> Self {
        Self::of_all_lines(old, new, |_, _, found| vec![false; found.len()])
    }

    /// As [`Self::whole`], with hunks that can each be made or taken back without the others.
    pub fn separable(old: &'a [u8], new: &'a [u8]) -> Self {
        Self::of_all_lines(old, new, entangled)
    }

    fn of_all_lines(
        old: &'a [u8],
        new: &'a [u8],
        ties: impl Fn(&[&[u8]], &[&[u8]], &[Difference]) -> Vec<bool>,
    ) -> Self {
        let [old_lines, new_lines] = [old, new].map(|text| lines::split(text).collect::<Vec<_>>());
        let found = differences(&old_lines, &new_lines, Slide::ByIndentation);
        let (ties, mut comparison) = (ties(&old_lines, &new_lines, &found), Self { old, new, changes: Vec::new() });
        comparison.add(&mut Position::default(), [&old_lines, &new_lines], &found);
        comparison.changes.iter_mut().zip(ties).for_each(|(change, is_tied)| change.is_tied = is_tied);
        comparison
    }

    /// At least the first `most_lines` that have changed, in time and memory that follow those and not the texts' size.
    pub fn start(old: &'a [u8], new: &'a [u8], most_lines: usize) -> Self {
        let (mut comparison, mut at) = (Self { old, new, changes: Vec::new() }, Position::default());
        while old[at.old_byte..] != new[at.new_byte..] && comparison.counts().iter().sum::<usize>() < most_lines {
            let (old, new) = (&old[at.old_byte..], &new[at.new_byte..]);
            let same = lines::start_of(old, common_start(old, new));
            at.pass(lines::count(&old[..same]), same);
            let (old, new) = (&old[same..], &new[same..]);
            // The first of the lines that end alike may start differently.
            let ending = old.len() - lines::end_of(old, old.len() - common_end(old, new));
            let [old, new] = [old, new]
                .map(|text| lines::split(&text[..text.len() - ending]).take(WINDOW_LINES).collect::<Vec<_>>());
            let mut found = differences(&old, &new, Slide::Down);
            // What follows the last lines in common may only be where the windows end.
            let ends_window = |last: &mut Difference| {
                old.len().max(new.len()) == WINDOW_LINES && last.old.start > 0 && last.old.end == old.len()
            };
            let end = found.pop_if(ends_window).map_or(old.len(), |last| last.old.start);
            let first = at.old_line;
            comparison.add(&mut at, [&old, &new], &found);
            let rest = &old[at.old_line - first..end];
            at.pass(rest.len(), size(rest));
        }
        comparison
    }

    /// `found` counts in `lines`, which start at `at`. That is left at the end of the last difference.
    fn add(&mut self, at: &mut Position, [old, new]: [&[&[u8]]; 2], found: &[Difference]) {
        let mut passed = 0;
        for difference in found {
            at.pass(difference.old.start - passed, size(&old[passed..difference.old.start]));
            let (from, old, new) = (*at, &old[difference.old.clone()], &new[difference.new.clone()]);
            (at.old_line, at.new_line) = (at.old_line + old.len(), at.new_line + new.len());
            (at.old_byte, at.new_byte) = (at.old_byte + size(old), at.new_byte + size(new));
            self.changes.push(Change {
                lines: Difference { old: from.old_line..at.old_line, new: from.new_line..at.new_line },
                bytes: Difference { old: from.old_byte..at.old_byte, new: from.new_byte..at.new_byte },
                is_tied: false,
            });
            passed = difference.old.end;
        }
    }

    /// How many lines are removed, and how many added.
    pub fn counts(&self) -> [usize; 2] {
        let add =
            |[old, new]: [usize; 2], Change { lines, .. }: &Change| [old + lines.old.len(), new + lines.new.len()];
        self.changes.iter().fold([0, 0], add)
    }

    /// Changes share a hunk if their `context` lines meet.
    pub fn hunks(&self, context: usize) -> impl Iterator<Item = Hunk<'a>> {
        let is_near = move |a: &Change, b: &Change| b.is_tied || b.lines.old.start - a.lines.old.end <= 2 * context;
        self.changes.chunk_by(is_near).map(move |changes| self.hunk(changes, context))
    }

    fn hunk(&self, changes: &[Change], context: usize) -> Hunk<'a> {
        let (old, new, first, last) = (self.old, self.new, &changes[0], &changes[changes.len() - 1]);
        let same = |bytes: Range<usize>, old_line: usize, new_line: usize| {
            let (text, count) = (&old[bytes.clone()], lines::split(&old[bytes]).count());
            let lines = Difference { old: old_line..old_line + count, new: new_line..new_line + count };
            Run { lines, old: text, new: text, is_changed: false }
        };
        let above = context.min(first.lines.old.start);
        let mut at = (0..above).fold(first.bytes.old.start, |at, _| lines::start_of(old, at - 1));
        let start = [first.lines.old.start - above, first.lines.new.start - above];
        let ([mut old_line, mut new_line], mut runs) = (start, Vec::new());
        for Change { lines, bytes, .. } in changes {
            runs.push(same(at..bytes.old.start, old_line, new_line));
            let (old, new) = (&old[bytes.old.clone()], &new[bytes.new.clone()]);
            runs.push(Run { lines: lines.clone(), old, new, is_changed: true });
            (at, old_line, new_line) = (bytes.old.end, lines.old.end, lines.new.end);
        }
        let end = (0..context).fold(last.bytes.old.end, |at, _| lines::end_of(old, at));
        let below = same(at..end, old_line, new_line);
        let lines = Difference { old: start[0]..below.lines.old.end, new: start[1]..below.lines.new.end };
        runs.push(below);
        Hunk { lines, runs }
    }
}

impl Position {
    fn pass(&mut self, lines: usize, bytes: usize) {
        (self.old_line, self.new_line) = (self.old_line + lines, self.new_line + lines);
        (self.old_byte, self.new_byte) = (self.old_byte + bytes, self.new_byte + bytes);
    }
}

impl<'a> Hunk<'a> {
    /// Each side's `first,count`, as a unified diff has them.
    pub fn numbers(&self) -> [String; 2] {
        let numbers =
            |lines: &Range<usize>| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len());
        [&self.lines.old, &self.lines.new].map(numbers)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        let side = |sign: char, text: &'a [u8], others: &'a [u8]| {
            let mut others = lines::split(others);
            lines::split(text).map(move |text| Line { sign, text, counterpart: others.next().unwrap_or_default() })
        };
        self.runs.iter().flat_map(move |run| match run.is_changed {
            true => side('-', run.old, run.new).chain(side('+', run.new, run.old)),
            false => side(' ', run.old, &[]).chain(side(' ', &[], &[])),
        })
    }
}

fn size(lines: &[&[u8]]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

pub(super) fn common_start(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(1024).zip(b.chunks_exact(1024)).take_while(|(a, b)| a == b).count() * 1024;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.rchunks_exact(1024).zip(b.rchunks_exact(1024)).take_while(|(a, b)| a == b).count() * 1024;
    let [a, b] = [a, b].map(|text| text[..text.len() - blocks].iter().rev());
    blocks + a.zip(b).take_while(|(a, b)| a == b).count()
}
