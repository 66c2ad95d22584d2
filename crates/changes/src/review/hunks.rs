//! The hunks that can be decided one by one, and a text with some of them taken back.

use std::ops::Range;

use super::listing::fingerprint;
use crate::{
    diff::{Comparison, Difference, Hunk, own_lines, without_mark},
    lines::swap,
    text::TextFormat,
};

const CONTEXT_LINES: usize = 3;

/// Two comparable texts, with lines that are those of [`own_lines`].
pub struct Sides([Vec<u8>; 2]);

impl Sides {
    pub fn new(old: Vec<u8>, new: Vec<u8>) -> Self {
        let mut texts = [old, new].map(without_mark);
        let has_cr_lines = texts.iter().all(|text| !text.contains(&b'\n'));
        if has_cr_lines {
            texts.iter_mut().for_each(|text| swap(text, b'\r', b'\n'));
        }
        Self(texts)
    }

    /// Whether both start with a line that ends in CR LF.
    pub fn are_crlf(&self) -> bool {
        self.0.iter().filter_map(|text| crate::lines::split(text).next()).all(|line| line.ends_with(b"\r\n"))
    }

    /// Each with its id, which stays the same when other hunks are taken back, and changes with the old text.
    pub fn hunks(&self) -> Vec<(String, Hunk<'_>)> {
        let old = fingerprint(&self.0[0]);
        let id = |hunk: &Hunk| {
            let changes = hunk.runs.iter().filter(|run| run.is_changed);
            fingerprint(&(&old, changes.map(|run| (run.lines.old.start, run.old, run.new)).collect::<Vec<_>>()))
        };
        Comparison::separable(&self.0[0], &self.0[1]).hunks(CONTEXT_LINES).map(|hunk| (id(&hunk), hunk)).collect()
    }
}

/// Whether lines of the one can be put into the other: they have one encoding, and one way of ending lines.
pub fn have_like_lines(old: &[u8], new: &[u8]) -> bool {
    let encoding = |bytes| TextFormat::of(bytes, None).ok().map(|format| format.encoding);
    let has_cr_lines = |bytes: &[u8]| !bytes.contains(&b'\n') && bytes.contains(&b'\r');
    let has_lf = |bytes: &[u8]| bytes.contains(&b'\n');
    encoding(old) == encoding(new) && !(has_cr_lines(old) && has_lf(new) || has_cr_lines(new) && has_lf(old))
}

/// `new` with these lines as they are in `old`. Both are a file's own bytes.
pub fn without<'a>(old: &[u8], new: &[u8], hunks: impl Iterator<Item = &'a Difference>) -> Option<Vec<u8>> {
    let (old_lines, new_lines) = (own_lines(old), own_lines(new));
    let join = |lines: &[&[u8]], range: Range<usize>| lines.get(range).map(|lines| lines.concat());
    let (mut bytes, mut at) = (new[..TextFormat::of(new, None).ok()?.mark].to_vec(), 0);
    for hunk in hunks {
        bytes.extend(join(&new_lines, at..hunk.new.start)?);
        bytes.extend(join(&old_lines, hunk.old.clone())?);
        at = hunk.new.end;
    }
    bytes.extend(join(&new_lines, at..new_lines.len())?);
    Some(bytes)
}
