//! Giving new lines the file's own indentation when an edit came with another.

use std::collections::BTreeMap;

use super::lines::{indent, is_blank};
use crate::diff::{Difference, Slide, differences};

/// Assumed when an edit indents with spaces, the file with tabs, and nothing tells their ratio.
const SPACES_TO_A_TAB: usize = 4;
/// How far to look for a neighbouring line with the same indentation.
const NEIGHBOURS: usize = 50;

/// The old line that a new line repeats, replaces or comes after.
pub struct Origin {
    pub line: usize,
    pub is_same: bool,
    is_added: bool,
}

pub fn origins(old: &[&[u8]], new: &[&[u8]]) -> Vec<Origin> {
    let old: Vec<_> = old.iter().map(|line| line.trim_ascii()).collect();
    let new: Vec<_> = new.iter().map(|line| line.trim_ascii()).collect();
    let (mut origins, mut passed) = (Vec::with_capacity(new.len()), 0);
    let end = Difference { old: old.len()..old.len(), new: new.len()..new.len() };
    for Difference { old, new } in differences(&old, &new, Slide::Down).into_iter().chain([end]) {
        origins.extend((passed..old.start).map(|line| Origin { line, is_same: true, is_added: false }));
        origins.extend((old.start..old.start + new.len()).map(|line| Origin {
            line: line.min(old.end.saturating_sub(1)),
            is_same: false,
            is_added: line >= old.end,
        }));
        passed = old.end;
    }
    origins
}

/// Whether the later lines of a new text lack the indentation that its first line gets from the file.
/// Callers often leave out the first line's alone, and then the others are right as they are.
pub fn lacks(missing: &[u8], new: &[&[u8]]) -> bool {
    let Some((first, rest)) = new.split_first() else { return false };
    let Some(second) = rest.iter().find(|line| !is_blank(line)) else { return false };
    let (own, next) = (indent(first).len(), indent(second).len());
    if matches!(first.trim_ascii().last(), Some(b':' | b'{' | b'(' | b'[')) && next > own {
        return next <= own + missing.len();
    }
    // At the margin, a closing bracket or a new paragraph leaves the block on purpose.
    let leaves_block = next == 0 && (is_blank(rest[0]) || matches!(second.first(), Some(b'}' | b')' | b']')));
    next == own && !leaves_block
}

/// What the matched lines tell about how an edit's indentation stands to the file's.
pub struct Reindenter<'a> {
    /// For each old line that is not blank: its indentation as given, and in the file.
    pairs: Vec<Option<(&'a [u8], &'a [u8])>>,
    /// By the width given, the first such pair.
    levels: BTreeMap<usize, &'a [u8]>,
    /// So many characters as given are so many in the file.
    scale: (usize, usize),
    fill: Option<u8>,
}

impl<'a> Reindenter<'a> {
    pub fn new(old: &[&'a [u8]], matched: &[&'a [u8]], new: &[&[u8]]) -> Self {
        let pair = |(old, own): (&&'a [u8], &&'a [u8])| (!is_blank(old)).then(|| (indent(old), indent(own)));
        let mut pairs: Vec<_> = old.iter().zip(matched).map(pair).collect();
        let mut levels = BTreeMap::new();
        for (given, own) in pairs.iter().flatten() {
            levels.entry(given.len()).or_insert(*own);
        }
        let new_indents = || new.iter().filter(|line| !is_blank(line)).map(|line| indent(line));
        let given_fill =
            pairs.iter().flatten().map(|pair| pair.0).chain(new_indents()).find_map(<[u8]>::first).copied();
        let fill = pairs.iter().flatten().find_map(|(_, own)| own.first()).copied();
        let widths: Vec<_> = levels.iter().map(|(given, own)| (*given, own.len())).collect();
        let step = widths.array_windows().find(|[a, b]| b.1 > a.1).map(|[a, b]| (b.0 - a.0, b.1 - a.1));
        let least_step =
            new_indents().filter_map(|given| given.len().checked_sub(widths[0].0)).filter(|n| *n > 1).min();
        let scale = step.unwrap_or(match (given_fill, fill) {
            (Some(b' '), Some(b'\t')) => (least_step.unwrap_or(SPACES_TO_A_TAB), 1),
            (Some(b'\t'), Some(b' ')) => (1, SPACES_TO_A_TAB),
            _ => (1, 1),
        });
        // Old lines given flat say nothing about new ones that have a shape of their own.
        if levels.len() == 1 && new_indents().any(|given| !levels.contains_key(&given.len())) {
            let first = pairs.iter().flatten().next().copied();
            if pairs.iter().flatten().any(|pair| Some(*pair) != first) {
                pairs.fill(first);
            }
        }
        Self { pairs, levels, scale, fill }
    }

    pub fn indent_for(&self, given: &[u8], origin: &Origin) -> Vec<u8> {
        let alike = |pair: &Option<(&[u8], &'a [u8])>| pair.filter(|pair| pair.0 == given).map(|pair| pair.1);
        let (before, after) = self.pairs.split_at((origin.line + 1).min(self.pairs.len()));
        let previous = before.iter().rev().take(NEIGHBOURS).find_map(alike);
        let next = after.iter().take(NEIGHBOURS).find(|pair| pair.is_some()).and_then(alike);
        // Between two lines that were given alike, an added one belongs to the inner block.
        let neighbour = [previous, next.filter(|_| origin.is_added)].into_iter().flatten().max_by_key(|own| own.len());
        neighbour.map_or_else(|| self.scaled(given), <[u8]>::to_vec)
    }

    fn scaled(&self, given: &[u8]) -> Vec<u8> {
        let level = self.levels.range(..=given.len()).next_back().or(self.levels.first_key_value());
        let Some((&width, own)) = level else { return given.to_vec() };
        let (per_given, per_own) = self.scale;
        let Some(deeper) = given.get(width..) else {
            let less = (width - given.len()).div_ceil(per_given) * per_own;
            return own[..own.len().saturating_sub(less)].to_vec();
        };
        let Some(fill) = self.fill else { return [own, deeper].concat() };
        [own.to_vec(), vec![fill; deeper.len() / per_given * per_own], vec![b' '; deeper.len() % per_given]].concat()
    }
}
