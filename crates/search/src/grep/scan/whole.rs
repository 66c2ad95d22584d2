//! Searching a whole text at once, for a pattern that spans lines.

use std::ops::{ControlFlow, Range};

use memchr::{memchr, memrchr};

use super::{Output, Scan, excerpt};
use crate::lines::body;

impl Scan<'_> {
    /// Every line that a match touches counts as matching.
    pub fn whole(&mut self, text: &[u8]) -> ControlFlow<()> {
        let (pattern, control) = (self.pattern, self.control);
        // The page before may have ended inside a match, so the search starts at the top again.
        let mut done = (self.at.offset as usize).min(text.len());
        let mut held = None::<(Range<usize>, String)>;
        for found in pattern.matches(text, 0, control) {
            let Some(mut found) = self.or_give_up(found) else { break };
            if found.end < done || (found.end == done && !found.is_empty()) {
                continue;
            }
            found.start = found.start.max(done);
            while found.start < text.len() {
                // A line is held until the next match is known to lie beyond it.
                if let Some((line, shown)) = held.take_if(|(line, _)| found.start >= line.end) {
                    self.line(line.len() as u64, true, |_| shown)?;
                    done = line.end;
                }
                let is_new = held.is_none();
                if is_new {
                    let start = memrchr(b'\n', &text[done..found.start]).map_or(done, |newline| done + newline + 1);
                    let end =
                        memchr(b'\n', &text[found.start..]).map_or(text.len(), |newline| found.start + newline + 1);
                    self.pass(&text[done..start], true)?;
                    done = start;
                    self.first_match = found.start - start;
                    held = Some((start..end, String::new()));
                }
                let Some((line, shown)) = &mut held else { break };
                if self.wanted.output == Output::Matches {
                    self.add_match(body(&text[found.start..found.end.min(line.end)]), shown);
                } else if is_new {
                    *shown = excerpt(body(&text[line.clone()]), found.start - line.start, (false, false));
                }
                if found.end <= line.end {
                    break;
                }
                found.start = line.end;
            }
        }
        if let Some((line, shown)) = held {
            self.line(line.len() as u64, true, |_| shown)?;
            done = line.end;
        }
        self.pass(&text[done..], false)
    }
}
