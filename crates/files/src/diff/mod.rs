//! How two texts differ, and how two changes to one text are merged.
//!
//! Nothing here looks at a clock, so the same texts always give the same result, however busy the machine is.

mod merge;

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};
pub use merge::{is_json, merge, separable};

use crate::text::TextFormat;

/// Some lines of the old text, and those of the new that take their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// In order, with at least one common line between any two. As in Git, texts that are very unlike get a result that is
/// right but may not be the shortest.
pub fn differences(old: &[&[u8]], new: &[&[u8]]) -> Vec<Difference> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Difference { old: wide(hunk.before), new: wide(hunk.after) }).collect()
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
