//! Unified diffs for a reply.

use std::fmt::Write;

use super::{Comparison, Line, hunks::common_start};
use crate::{clip, lines};

/// That of the reference server's `edit_file`.
const EDIT_CONTEXT: usize = 4;
/// What is left of a long line in a whole diff, and in one that does not fit its limit.
const LINE_BYTES: usize = 4000;
const SHORT_LINE_BYTES: usize = 240;
const MOST_BYTES_BEFORE_DIFFERENCE: usize = 200;

struct Layout {
    context: usize,
    /// A longer line is shown from a little before where it differs from its counterpart.
    line_bytes: usize,
    /// Printing stops soon after this many bytes.
    limit: usize,
    /// Whether a CR before a line's LF is kept, as a program that applies the diff needs it.
    keeps_cr: bool,
}

/// The whole diff. It is the same each time, so that a cursor can point into it.
pub fn unified(old: &[u8], new: &[u8], context: usize) -> String {
    Layout { context, line_bytes: LINE_BYTES, limit: usize::MAX, keeps_cr: true }.print(&Comparison::whole(old, new))
}

/// As much of the diff as fits in `limit`, and whether it was cut.
pub fn within(old: &[u8], new: &[u8], limit: usize) -> (String, bool) {
    // A changed line takes at least two bytes to show.
    let comparison = Comparison::start(old, new, limit / 2 + 1);
    let print = |line_bytes| Layout { context: EDIT_CONTEXT, line_bytes, limit, keeps_cr: false }.print(&comparison);
    let whole = print(usize::MAX);
    if whole.len() <= limit {
        return (whole, false);
    }
    let mut text = clip(&print(SHORT_LINE_BYTES), limit).to_owned();
    text.truncate(text.rfind('\n').map_or(0, |end| end + 1));
    (text, true)
}

/// As [`within`], in the reference server's frame.
pub fn fenced(shown: &str, old: &[u8], new: &[u8], limit: usize) -> (String, bool) {
    let head = format!("Index: {shown}\n{}\n--- {shown}\toriginal\n+++ {shown}\tmodified\n", "=".repeat(67));
    let (body, is_cut) = within(old, new, limit.saturating_sub(head.len() + 24));
    let text = head + &body;
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    (format!("{fence}diff\n{text}{fence}\n\n"), is_cut)
}

impl Layout {
    fn print(&self, comparison: &Comparison) -> String {
        let mut text = String::new();
        for hunk in comparison.hunks(self.context) {
            let [old, new] = hunk.numbers();
            let _ = writeln!(text, "@@ -{old} +{new} @@");
            for line in hunk.lines() {
                if text.len() > self.limit {
                    return text;
                }
                self.line(&line, &mut text);
            }
        }
        text
    }

    fn line(&self, &Line { sign, text, counterpart }: &Line, to: &mut String) {
        let body = if self.keeps_cr { text.strip_suffix(b"\n").unwrap_or(text) } else { lines::body(text) };
        let same = if body.len() > self.line_bytes { common_start(body, counterpart) } else { 0 };
        let start = same.saturating_sub(MOST_BYTES_BEFORE_DIFFERENCE.min(self.line_bytes / 3));
        let boundary = |at: usize| at + body[at..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        let end = boundary(body.len().min(start + self.line_bytes.min(self.limit)));
        let start = if start > 0 { boundary(start).min(end) } else { 0 };
        let dots = |is_cut| if is_cut { "…" } else { "" };
        let shown = String::from_utf8_lossy(&body[start..end]);
        let _ = writeln!(to, "{sign}{}{shown}{}", dots(start > 0), dots(end < body.len()));
        if !text.ends_with(b"\n") {
            to.push_str("\\ No newline at end of file\n");
        }
    }
}
