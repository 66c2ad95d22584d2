//! Which lines a difference may really be about.
//!
//! A diff pairs lines that are equal, and cannot know whether they are the same line. Where records repeat their
//! fields, it may pair the `enabled: true` of one record with that of the next, and the other side's edit of that line
//! would land on the wrong record. So a difference reaches over every line that it could have paired wrongly:
//!
//! - An addition or a removal reaches as far as it can slide, which is as far as the text around it repeats it.
//! - One that adds or removes repeated fields, or moves a line that names a record, reaches to the nearest such name
//!   on each side, since the fields in between may have changed their owner.
//! - One that changes a heading reaches over the repeated fields that are indented beneath it.
//!
//! Any other, such as a new value for a field or an edit of prose, reaches only over its own lines.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use crate::diff::Difference;

/// No record is taken to be longer, so that a text that repeats itself throughout can still be merged.
const MAX_RECORD_LINES: usize = 100;
/// If a line moved past no more names than this, it may be they that moved.
const MAX_NAMES_PASSED: usize = 3;

/// Positions in the base, both included. Line `n` is `2n + 1`, and the gap above it is `2n`.
#[derive(Clone, Copy)]
pub struct Reach {
    pub first: usize,
    pub last: usize,
}

impl Reach {
    /// Just these lines or, if there are none, the gap.
    pub fn of(lines: Range<usize>) -> Self {
        let inset = usize::from(!lines.is_empty());
        Self { first: 2 * lines.start + inset, last: 2 * lines.end - inset }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It tells where in the text one is: no text has it, or another value for its key, twice.
    Name,
    /// It could belong to any record.
    Field,
    /// It has no letter or digit.
    Filler,
}

/// What repeats in a base text or in its changed versions.
pub struct Repeats<'a> {
    base: &'a [&'a [u8]],
    repeated_keys: HashSet<&'a [u8]>,
    /// Where the base has each of its names.
    names: HashMap<&'a [u8], usize>,
}

impl<'a> Repeats<'a> {
    pub fn new(base: &'a [&'a [u8]], sides: &[&'a [&'a [u8]]]) -> Self {
        let mut repeats = Self { base, repeated_keys: HashSet::new(), names: HashMap::new() };
        for text in sides.iter().chain([&base]) {
            let mut seen = HashSet::with_capacity(text.len());
            repeats.repeated_keys.extend(text.iter().filter(|line| !seen.insert(**line)).map(|line| key(line)));
        }
        repeats.names = base.iter().copied().zip(0..).filter(|(line, _)| repeats.role(line) == Role::Name).collect();
        repeats
    }

    fn role(&self, line: &[u8]) -> Role {
        if !has_text(line) {
            Role::Filler
        } else if self.repeated_keys.contains(key(line)) {
            Role::Field
        } else {
            Role::Name
        }
    }

    /// The reach of each of the differences between the base and `side`.
    pub fn reaches(&self, side: &[&[u8]], differences: &[Difference]) -> Vec<Reach> {
        let mut roles: Vec<_> = self.base.iter().map(|line| self.role(line)).collect();
        let mut names: Vec<_> = self.names.values().copied().collect();
        names.sort_unstable();
        let mut moved = HashSet::new();
        for difference in differences {
            for from in side[difference.new.clone()].iter().filter_map(|line| self.names.get(line).copied()) {
                moved.insert(self.base[from]);
                let between = [difference.old.end.min(from + 1), difference.old.start.max(from)];
                let [first, end] = between.map(|line| names.partition_point(|name| *name < line));
                let passed = names.get(first..end).filter(|passed| passed.len() <= MAX_NAMES_PASSED);
                passed.unwrap_or_default().iter().for_each(|name| roles[*name] = Role::Field);
            }
        }
        let reach = |(index, difference): (usize, &Difference)| {
            let (old, new) = (&self.base[difference.old.clone()], &side[difference.new.clone()]);
            let lines = || old.iter().chain(new);
            let (up, down) = self.slide(side, differences, index);
            let (start, end) = (difference.old.start - up, difference.old.end + down);
            let own = Reach::of(difference.old.clone());
            let mut reach = Reach { first: own.first - 2 * up, last: own.last + 2 * down };
            let has_fields = lines().any(|line| self.role(line) == Role::Field);
            let heading = lines().filter(|line| self.role(line) == Role::Name).map(|line| depth(line)).min();
            let is_in_place =
                old.len() == new.len() && (old.len() == 1 || old.iter().zip(new).all(|(a, b)| key(a) == key(b)));
            let is_reshaping = (has_fields && !is_in_place) || lines().any(|line| moved.contains(line));
            let is_beneath = |line: &usize| heading.is_some_and(|heading| depth(self.base[*line]) > heading);
            if is_reshaping {
                reach.first = 2 * (start - fields(&roles, (0..start).rev()).unwrap_or(0));
                reach.last = 2 * (end + fields(&roles, end..roles.len()).unwrap_or(0));
            } else if let Some(count) = fields(&roles, (end..roles.len()).take_while(is_beneath)) {
                reach.last = 2 * (end + count);
            }
            reach
        };
        differences.iter().enumerate().map(reach).collect()
    }

    /// Where the base has a name that `merged` has twice, or has although a side removed it, or lacks although both
    /// sides kept it. That comes of a line that one side moved, while the other moved or removed it too.
    pub fn miscounted(&self, sides: [&[&[u8]]; 2], merged: &[&[u8]]) -> Option<usize> {
        let counts = |text: &[&[u8]]| {
            let mut counts = vec![0u32; self.base.len()];
            text.iter().filter_map(|line| self.names.get(line)).for_each(|name| counts[*name] += 1);
            counts
        };
        let ([one, other], merged) = (sides.map(counts), counts(merged));
        (0..self.base.len()).find(|line| merged[*line] != one[*line].min(other[*line]))
    }

    /// By how many lines an addition or a removal could lie higher, and lower, before it meets its neighbours.
    fn slide(&self, side: &[&[u8]], differences: &[Difference], index: usize) -> (usize, usize) {
        let Difference { old, new } = &differences[index];
        let (text, lines) = match (old.is_empty(), new.is_empty()) {
            (true, _) => (side, new),
            (_, true) => (self.base, old),
            _ => return (0, 0),
        };
        let above = old.start - index.checked_sub(1).map_or(0, |previous| differences[previous].old.end);
        let below = differences.get(index + 1).map_or(self.base.len(), |next| next.old.start) - old.end;
        let up = (1..=above).take_while(|by| text[lines.start - by] == text[lines.end - by]);
        let down = (0..below).take_while(|by| text[lines.start + by] == text[lines.end + by]);
        (up.count(), down.count())
    }
}

/// How many of `lines` come before the first name, if there is a field among them.
fn fields(roles: &[Role], lines: impl Iterator<Item = usize>) -> Option<usize> {
    let run = lines.map(|line| roles[line]).take_while(|role| *role != Role::Name).take(MAX_RECORD_LINES);
    let (count, has_field) = run.fold((0, false), |(count, has), role| (count + 1, has || role == Role::Field));
    has_field.then_some(count)
}

/// Whether two edits of neighbouring lines, each given as its old and its new lines, cannot both be meant: the lower
/// adds to a block whose heading the upper changes, or both bring in the same key.
pub fn clash<'a>(upper: [&[&'a [u8]]; 2], lower: [&[&'a [u8]]; 2]) -> bool {
    let heading = upper.into_iter().flatten().filter(|line| has_text(line)).map(|line| depth(line)).min();
    let added = lower[1].iter().find(|line| has_text(line)).filter(|_| lower[0].is_empty());
    let new_keys = |edit: [&[&'a [u8]]; 2]| {
        let keys = |lines: &[&'a [u8]]| lines.iter().filter(|line| has_text(line)).map(|line| key(line)).collect();
        let [old, new]: [HashSet<_>; 2] = edit.map(keys);
        &new - &old
    };
    heading.zip(added).is_some_and(|(heading, added)| depth(added) > heading)
        || !new_keys(upper).is_disjoint(&new_keys(lower))
}

fn has_text(line: &[u8]) -> bool {
    line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// What comes before the value in `port: 80`, `port = 80` or `<port>80</port>`, or else the whole line.
fn key(line: &[u8]) -> &[u8] {
    &line[..memchr::memchr3(b':', b'=', b'>', line).unwrap_or(line.len())]
}

/// The bytes of a line's indentation. A NUL is the other half of a character in UTF-16.
fn depth(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | 0)).count()
}
