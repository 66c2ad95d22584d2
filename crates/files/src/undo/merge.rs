//! A three-way merge of lines, on a file's own bytes, so that line ends and encodings stay as they are.
//!
//! Unlike Git's, it merges changes to neighbouring lines: only changes to the same lines conflict, and additions at the
//! same spot. No marker is ever written.

use std::{
    ffi::OsStr,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

use crate::text::TextFormat;

/// After this a diff is still right, but may be coarser, and so conflict where a finer one would not.
const EFFORT: Duration = Duration::from_secs(5);

/// Some lines of the old text, and those of the new that take their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub old: Range<usize>,
    pub new: Range<usize>,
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
    let [base_lines, own_lines, wanted_lines] = texts.map(lines);
    let mut all: Vec<_> =
        differences(&base_lines, &own_lines).into_iter().map(|one| (one.old, &own_lines[one.new])).collect();
    all.extend(differences(&base_lines, &wanted_lines).into_iter().map(|one| (one.old, &wanted_lines[one.new])));
    all.sort_by_key(|(old, _)| (old.start, old.end));
    all.dedup();
    let conflict = |line: usize| Err(format!("has changed since in the same lines, near line {}", line + 1));
    if let Some([_, (old, _)]) = all.array_windows().find(|[(a, _), (b, _)]| b.start < a.end || a == b) {
        return conflict(old.start);
    }
    let (mut merged, mut at) = (Vec::new(), 0);
    for (old, new) in all {
        merged.extend(base_lines[at..old.start].iter().chain(new));
        at = old.end;
    }
    merged.extend(&base_lines[at..]);
    let mark = if a.mark == format.mark { &wanted[..b.mark] } else { &current[..format.mark] };
    let bytes = [mark].into_iter().chain(merged.iter().copied()).collect::<Vec<&[u8]>>().concat();
    // One side may have taken the end off the last line while the other added a line after it.
    if lines(&bytes).len() != merged.len() {
        return conflict(merged.len().saturating_sub(1));
    }
    if is_json(current) && !is_json(&bytes) {
        return Err("has changed since, and the merge would not be valid JSON".to_owned());
    }
    Ok(bytes)
}

/// Each line with its end, in the text's own encoding and without its byte order mark.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    let (mark, newline) = TextFormat::of(text, None).map_or((0, &b"\n"[..]), |format| (format.mark, format.newline()));
    let text = &text[mark..];
    let ends_of = |unit: &[u8]| -> Vec<_> {
        let found = memchr::memmem::find_iter(text, unit).filter(|at| at % unit.len() == 0);
        found.map(|at| at + unit.len()).collect()
    };
    let mut ends = ends_of(newline);
    if ends.is_empty() {
        // The classic Mac's line end.
        ends = ends_of(&newline.iter().map(|byte| if *byte == b'\n' { b'\r' } else { *byte }).collect::<Vec<_>>());
    }
    let mut start = 0;
    let lines = ends.into_iter().chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end)..end]);
    lines.filter(|line| !line.is_empty()).collect()
}

pub fn differences(old: &[&[u8]], new: &[&[u8]]) -> Vec<Difference> {
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + EFFORT));
    // Only the lengths are used, since the offset that an addition or removal has on its other side is not exact.
    let (mut differences, mut old_at, mut new_at) = (Vec::<Difference>::new(), 0, 0);
    for (tag, old, new) in ops.iter().map(similar::DiffOp::as_tag_tuple) {
        let (old, new) = (old_at..old_at + old.len(), new_at..new_at + new.len());
        (old_at, new_at) = (old.end, new.end);
        match differences.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start && last.new.end == new.start => {
                (last.old.end, last.new.end) = (old.end, new.end)
            }
            _ => differences.push(Difference { old, new }),
        }
    }
    differences
}

fn is_json(bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()
}
