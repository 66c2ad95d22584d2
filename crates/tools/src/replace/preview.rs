//! The lines that a dry run would change, before and after.

use std::fmt::Write;

use crate::{counted, search::excerpt};

/// Enough to see whether a replacement does what was meant.
const MAX_BYTES: usize = 8 << 10;
/// For the sentence on what was left out.
const ENDING_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Preview {
    /// Each with its file's path above it, if it is the first of that file.
    changes: Vec<String>,
    bytes: usize,
    last_file: String,
    count: u64,
}

impl Preview {
    pub fn add(&mut self, shown: &str, number: usize, old: &[u8], new: &[u8], first_match: usize) {
        self.count += 1;
        if self.bytes > MAX_BYTES {
            return;
        }
        let mut text = String::new();
        if self.last_file != shown {
            shown.clone_into(&mut self.last_file);
            let _ = writeln!(text, "{shown}");
        }
        for (sign, line) in [('-', old), ('+', new)] {
            for line in excerpt(line, first_match, (false, false)).split('\n') {
                let _ = writeln!(text, "{number}{sign}{}", line.trim_end_matches('\r'));
            }
        }
        self.bytes += text.len();
        self.changes.push(text);
    }

    /// As many lines as fit in `room`; `None` if that is none.
    pub fn text(&self, room: usize) -> Option<String> {
        let (mut text, mut left_out) = (String::new(), self.count);
        for change in &self.changes {
            if text.len() + change.len() + ENDING_BYTES > room.min(MAX_BYTES) {
                break;
            }
            text += change;
            left_out -= 1;
        }
        text.pop()?;
        if left_out > 0 {
            let _ = write!(text, "\n… and {}", counted(left_out, "more line", "more lines"));
        }
        Some(text)
    }
}
