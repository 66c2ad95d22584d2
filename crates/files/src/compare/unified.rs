//! The whole unified diff of two texts. It is the same each time, so that a cursor can point into it.

use std::{
    fmt::Write,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

use crate::{Control, Result};

const MAX_LINES: usize = 1_000_000;
/// The library cannot be interrupted, so this is also how long it may go on after a cancellation.
const EFFORT: Duration = Duration::from_secs(5);
/// A longer line is cut, from a little before where it differs.
const SHOWN_BYTES: usize = 4000;
const BYTES_BEFORE_DIFFERENCE: usize = 200;

/// `None` if the texts are too long, or too unlike, to compare in time.
pub(super) fn unified(old: &[u8], new: &[u8], context: usize, control: &Control) -> Result<Option<String>> {
    let (old, new) = (lines(old), lines(new));
    if old.len().max(new.len()) > MAX_LINES {
        return Ok(None);
    }
    control.advance(1)?;
    let deadline = Instant::now() + EFFORT;
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    control.advance(1)?;
    // What the library gives when it is late depends on how far it had come.
    if Instant::now() >= deadline {
        return Ok(None);
    }
    let (mut text, mut shift) = (String::new(), 0isize);
    for hunk in similar::group_diff_ops(steps, context) {
        // Counted here, since a step's place on the side that it does not touch is not always exact.
        let count =
            |lines: fn(&similar::DiffOp) -> Range<usize>| hunk.iter().map(|step| lines(step).len()).sum::<usize>();
        let (old_count, new_count) = (count(similar::DiffOp::old_range), count(similar::DiffOp::new_range));
        let old_start = match hunk.iter().map(similar::DiffOp::old_range).find(|range| !range.is_empty()) {
            Some(range) => range.start,
            None => {
                let first = hunk.iter().map(similar::DiffOp::new_range).find(|range| !range.is_empty());
                first.unwrap_or_default().start.saturating_add_signed(-shift)
            }
        };
        let numbers = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
        let new_start = old_start.saturating_add_signed(shift);
        let _ = writeln!(text, "@@ -{} +{} @@", numbers(old_start, old_count), numbers(new_start, new_count));
        shift += new_count as isize - old_count as isize;
        for (tag, from, to) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (from, to) = (old.get(from).unwrap_or_default(), new.get(to).unwrap_or_default());
            if tag == DiffTag::Equal {
                print(&mut text, ' ', from, &[]);
            } else {
                print(&mut text, '-', from, to);
                print(&mut text, '+', to, from);
            }
        }
    }
    Ok(Some(text))
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').take(MAX_LINES + 1).collect()
}

fn print(text: &mut String, sign: char, lines: &[&[u8]], counterparts: &[&[u8]]) {
    for (index, line) in lines.iter().enumerate() {
        let body = line.strip_suffix(b"\n").unwrap_or(line);
        let other = counterparts.get(index).copied().filter(|_| body.len() > SHOWN_BYTES).unwrap_or_default();
        let start = body.iter().zip(other).take_while(|(a, b)| a == b).count().saturating_sub(BYTES_BEFORE_DIFFERENCE);
        let boundary = |at: usize| at + body[at..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        let (start, end) = (if start > 0 { boundary(start) } else { 0 }, boundary(body.len().min(start + SHOWN_BYTES)));
        let dots = |is_cut| if is_cut { "…" } else { "" };
        let shown = String::from_utf8_lossy(&body[start..end]);
        let _ = writeln!(text, "{sign}{}{shown}{}", dots(start > 0), dots(end < body.len()));
        if body.len() == line.len() {
            text.push_str("\\ No newline at end of file\n");
        }
    }
}
