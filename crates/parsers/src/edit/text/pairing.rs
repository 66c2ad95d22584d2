//! Which old line became which new one. A line that is paired keeps its paragraph, and so its formatting.

use std::ops::Range;

use super::words::tokens;
use crate::edit::differing;

/// Blocks with more pairs of lines than this are paired in order.
const MAX_COMPARED: usize = 40_000;
const FULL_SCORE: usize = 1000;

/// Old lines, and the new ones that take their place. If neither is empty, one of the two is a single line.
pub(super) struct Group {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// What the document allows, by the indexes of old and new lines.
pub(super) trait Rules {
    /// `None` if the one cannot become the other. Otherwise, whether they are the same kind of line.
    fn are_alike(&self, old: usize, new: usize) -> Option<bool>;
    /// Whether an old line and the next can become one.
    fn can_join(&self, old: usize) -> bool;
    /// Whether a new line can be split off from an old one.
    fn can_split(&self, old: usize, new: usize) -> bool;
}

/// All that differs, in order.
pub(super) fn groups(old: &[&str], new: &[&str], rules: &impl Rules) -> Vec<Group> {
    let mut groups = Vec::new();
    for (from, to) in differing(old, new) {
        let old = old[from.clone()].iter().map(|line| words(line)).collect();
        let new = new[to.clone()].iter().map(|line| words(line)).collect();
        Block { from, to, old, new }.groups(rules, &mut groups);
    }
    groups
}

/// Sorted.
type Words<'a> = Vec<&'a str>;

/// Without the number of an item, which moves on to another when one is put in before it.
fn words(line: &str) -> Words<'_> {
    let is_number =
        |first: &str| first.ends_with(['.', ')']) && (first.len() <= 3 || first.starts_with(char::is_numeric));
    let line = line.trim_start().split_once(' ').filter(|(first, _)| is_number(first)).map_or(line, |(_, rest)| rest);
    let mut words: Vec<_> = tokens(line).filter(|token| token.starts_with(char::is_alphanumeric)).collect();
    words.sort_unstable();
    words
}

/// The words of `these` that `those` lacks.
fn without<'a>(these: &[&'a str], those: &[&str]) -> Words<'a> {
    let mut those = those.iter().peekable();
    let is_missing = |word: &&str| {
        while those.next_if(|other| **other < *word).is_some() {}
        those.next_if(|other| **other == *word).is_none()
    };
    these.iter().copied().filter(is_missing).collect()
}

/// Lines of which none is unchanged.
struct Block<'a> {
    from: Range<usize>,
    to: Range<usize>,
    old: Vec<Words<'a>>,
    new: Vec<Words<'a>>,
}

impl Block<'_> {
    fn groups(&self, rules: &impl Rules, groups: &mut Vec<Group>) {
        let pairs = self.pairs(rules);
        let (mut old_at, mut new_at) = (0, 0);
        let mut push = |old: Range<usize>, new: Range<usize>| {
            if !old.is_empty() || !new.is_empty() {
                let shifted = |lines: Range<usize>, by: usize| lines.start + by..lines.end + by;
                groups.push(Group { old: shifted(old, self.from.start), new: shifted(new, self.to.start) });
            }
        };
        for (index, &(old, new)) in pairs.iter().enumerate() {
            let (old_end, new_end) = pairs.get(index + 1).copied().unwrap_or((self.old.len(), self.new.len()));
            let can_split = |other| rules.can_split(self.from.start + old, self.to.start + other);
            let news = widened(&self.old[old], &self.new, new, new_at..new_end, |a| can_split(a) && can_split(a + 1));
            let can_join = |first| news.len() == 1 && rules.can_join(self.from.start + first);
            let olds = widened(&self.new[new], &self.old, old, old_at..old_end, can_join);
            push(old_at..olds.start, new_at..new_at);
            push(olds.start..olds.start, new_at..news.start);
            (old_at, new_at) = (olds.end, news.end);
            push(olds, news);
        }
        push(old_at..self.old.len(), new_at..new_at);
        push(self.old.len()..self.old.len(), new_at..self.new.len());
    }

    /// The pairs, in order, that have the most words in common.
    fn pairs(&self, rules: &impl Rules) -> Vec<(usize, usize)> {
        let (olds, news) = (self.old.len(), self.new.len());
        let score = |old: usize, new: usize| {
            let (own, other) = (&self.old[old], &self.new[new]);
            let common = own.len() - without(own, other).len();
            let likeness = 2 * common * FULL_SCORE / (own.len() + other.len()).max(1);
            match rules.are_alike(self.from.start + old, self.to.start + new) {
                Some(true) => likeness + 1,
                Some(false) if likeness >= FULL_SCORE / 2 => likeness,
                _ => 0,
            }
        };
        if olds.saturating_mul(news) > MAX_COMPARED {
            return (0..olds.min(news)).filter(|line| score(*line, *line) > 0).map(|line| (line, line)).collect();
        }
        // The best total for the lines from each pair on.
        let mut best = vec![vec![0; news + 1]; olds + 1];
        for old in (0..olds).rev() {
            for new in (0..news).rev() {
                best[old][new] =
                    (best[old + 1][new + 1] + score(old, new)).max(best[old + 1][new]).max(best[old][new + 1]);
            }
        }
        let (mut pairs, mut old, mut new) = (Vec::new(), 0, 0);
        while old < olds && new < news {
            let own = score(old, new);
            if own > 0 && best[old][new] == best[old + 1][new + 1] + own {
                pairs.push((old, new));
                (old, new) = (old + 1, new + 1);
            } else if best[old][new] == best[old + 1][new] {
                old += 1;
            } else {
                new += 1;
            }
        }
        pairs
    }
}

/// The lines around `own` that are mostly made of the words of `single` which it lacks: a split, or a join.
/// `go_together` is asked about a line and the next.
fn widened(
    single: &[&str],
    lines: &[Words],
    own: usize,
    free: Range<usize>,
    go_together: impl Fn(usize) -> bool,
) -> Range<usize> {
    let (mut left, mut taken) = (without(single, &lines[own]), own..own + 1);
    let mut takes = |line: &Words| {
        let rest = without(&left, line);
        let is_part = 2 * (left.len() - rest.len()) > line.len();
        if is_part {
            left = rest;
        }
        is_part
    };
    while taken.end < free.end && go_together(taken.end - 1) && takes(&lines[taken.end]) {
        taken.end += 1;
    }
    while taken.start > free.start && go_together(taken.start - 1) && takes(&lines[taken.start - 1]) {
        taken.start -= 1;
    }
    taken
}
