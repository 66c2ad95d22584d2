//! Two texts as hunks, and a text with some of its hunks taken back.

use std::ops::Range;

use super::listing::fingerprint;
use crate::{
    diff::{Difference, lines, separable},
    text::TextFormat,
};

pub const CONTEXT_LINES: usize = 3;

/// Differences that lie so close together that their context meets, or that could be about the same lines.
pub struct Hunk {
    /// Stays the same when other hunks are taken back.
    pub id: String,
    pub differences: Vec<Difference>,
}

pub fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let hunk = |differences: Vec<Difference>| {
        let parts = differences.iter().map(|one| (one.old.start, &old[one.old.clone()], &new[one.new.clone()]));
        Hunk { id: fingerprint(&parts.collect::<Vec<_>>()), differences }
    };
    separable(old, new, 2 * CONTEXT_LINES).into_iter().map(hunk).collect()
}

/// Whether lines of the one can be put into the other.
pub fn have_one_encoding(old: &[u8], new: &[u8]) -> bool {
    let encoding = |bytes| TextFormat::of(bytes, None).ok().map(|format| format.encoding);
    encoding(old) == encoding(new)
}

/// `new` with these hunks as they are in `old`. Both are a file's own bytes, and the hunks may be those of its decoded
/// text, which has the same lines.
pub fn without<'a>(old: &[u8], new: &[u8], hunks: impl Iterator<Item = &'a Hunk>) -> Option<Vec<u8>> {
    let (old_lines, new_lines) = (lines(old), lines(new));
    let join = |lines: &[&[u8]], range: Range<usize>| lines.get(range).map(|lines| lines.concat());
    let (mut bytes, mut at) = (new[..TextFormat::of(new, None).ok()?.mark].to_vec(), 0);
    for difference in hunks.flat_map(|hunk| &hunk.differences) {
        bytes.extend(join(&new_lines, at..difference.new.start)?);
        bytes.extend(join(&old_lines, difference.old.clone())?);
        at = difference.new.end;
    }
    bytes.extend(join(&new_lines, at..new_lines.len())?);
    Some(bytes)
}
