//! A three-way merge of lines, on a file's own bytes, so that line ends and encodings stay as they are.
//!
//! A merge that is not sure is a conflict: two changes are merged only if neither lies within the other's
//! [reach](reach). Unlike Git's merge, this one takes changes to neighbouring lines. No marker is ever written.

mod reach;
#[cfg(test)]
mod tests;

use std::{ffi::OsStr, ops::Range};

use reach::{Reach, Repeats};

use super::{Difference, Slide, differences, own_lines};
use crate::text::TextFormat;

/// One side's new lines for some lines of the base.
struct Edit<'a> {
    old: Range<usize>,
    new: &'a [&'a [u8]],
    reach: Reach,
    by: By,
}

#[derive(Clone, Copy)]
enum By {
    Current,
    Wanted,
    Both,
}

/// Makes the change from `base` to `wanted` in `current`, which has changed from `base` in its own way. The error says
/// what is in the way, and reads well after the file's name.
pub fn merge(base: &[u8], current: &[u8], wanted: &[u8], name: &OsStr) -> Result<Vec<u8>, String> {
    let texts = [base, current, wanted];
    if texts.iter().any(|text| batas_documents::Kind::of(text, name).is_some()) {
        return Err("is a document that has changed since".to_owned());
    }
    let formats = texts.map(|text| TextFormat::of(text, None).ok().filter(|format| !format.is_binary(text)));
    let [Some(a), Some(format), Some(b)] = formats else {
        return Err("is a binary file that has changed since".to_owned());
    };
    if a.newline() != format.newline() || b.newline() != format.newline() {
        return Err("has changed since, and is in another encoding".to_owned());
    }
    let [base_lines, current_lines, wanted_lines] = texts.map(own_lines);
    let merged = merge_lines(&base_lines, [&current_lines, &wanted_lines])?;
    let mark = if a.mark == format.mark { &wanted[..b.mark] } else { &current[..format.mark] };
    let bytes = [mark].into_iter().chain(merged.iter().copied()).collect::<Vec<&[u8]>>().concat();
    // One side may have taken the end off the last line while the other added a line after it.
    if own_lines(&bytes).len() != merged.len() {
        return Err(same_lines(merged.len().saturating_sub(1)));
    }
    if is_json(current) && !is_json(&bytes) {
        return Err("has changed since, and the merge would not be valid JSON".to_owned());
    }
    Ok(bytes)
}

fn merge_lines<'a>(base: &[&'a [u8]], sides: [&'a [&'a [u8]]; 2]) -> Result<Vec<&'a [u8]>, String> {
    let repeats = Repeats::new(base, &sides);
    let mut edits = Vec::new();
    for (side, by) in sides.into_iter().zip([By::Current, By::Wanted]) {
        let found = differences(base, side, Slide::ByIndentation);
        let reaches = repeats.reaches(side, &found);
        edits.extend(found.into_iter().zip(reaches).map(|(one, reach)| Edit {
            old: one.old,
            new: &side[one.new],
            reach,
            by,
        }));
    }
    edits.sort_by_key(|edit| (edit.old.start, edit.old.end));
    edits.dedup_by(|next, kept| {
        let is_alike = next.old == kept.old && next.new == kept.new;
        if is_alike {
            // It must still be out of the others' reach, where it could be alike only by chance.
            (kept.by, kept.reach) = (By::Both, Reach::of(kept.old.clone()));
        }
        is_alike
    });
    for [above, below] in edits.array_windows() {
        if below.old.start < above.old.end || above.old == below.old {
            return Err(same_lines(below.old.start));
        }
        let lines = |edit: &Edit<'a>| [&base[edit.old.clone()], edit.new];
        if below.old.start == above.old.end && reach::clash(lines(above), lines(below)) {
            return Err(like_lines(below.old.start));
        }
    }
    let (mut by_reach, mut reached) = (edits.iter().collect::<Vec<_>>(), [None; 3]);
    by_reach.sort_by_key(|edit| edit.reach.first);
    for Edit { old, reach, by, .. } in by_reach {
        let own = *by as usize;
        if (0..reached.len()).any(|other| other != own && reached[other] >= Some(reach.first)) {
            return Err(like_lines(old.start));
        }
        reached[own] = reached[own].max(Some(reach.last));
    }
    let (mut merged, mut at) = (Vec::new(), 0);
    for edit in edits {
        merged.extend(base[at..edit.old.start].iter().chain(edit.new));
        at = edit.old.end;
    }
    merged.extend(&base[at..]);
    repeats.miscounted(sides, &merged).map_or(Ok(merged), |line| Err(same_lines(line)))
}

/// For each difference, whether it is within reach of those before it, and so cannot be made without them.
pub(super) fn entangled(old: &[&[u8]], new: &[&[u8]], found: &[Difference]) -> Vec<bool> {
    let mut reached = None;
    let is_entangled = |reach: Reach| {
        let before = reached;
        reached = reached.max(Some(reach.last));
        before >= Some(reach.first)
    };
    Repeats::new(old, &[new]).reaches(new, found).into_iter().map(is_entangled).collect()
}

fn same_lines(line: usize) -> String {
    format!("has changed since in the same lines, near line {}", line + 1)
}

fn like_lines(line: usize) -> String {
    format!("has changed since near line {}, where a merge could put an edit on the wrong lines", line + 1)
}

pub fn is_json(bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()
}
