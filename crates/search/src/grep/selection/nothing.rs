//! Why a search may have found nothing.

use std::{ops::ControlFlow, sync::atomic::Ordering};

use super::{Candidate, Ending, MAX_RETRIED_BYTES, Options, Pattern, Selection};
use crate::{End, Event, FileOrFolder, Key, Reply, Result, Skip, Skipped};

impl Selection<'_> {
    /// Says what may have hidden the matches that a call did not find.
    pub fn explain_nothing(&self, mut reply: Reply, skipped: &Skipped) -> Result<Reply> {
        if let FileOrFolder::Folder(top) = &self.top {
            reply.notices.extend(self.links.advice(self.cx, top));
        }
        if !self.filter.is_empty() && !self.has_met_a_file.load(Ordering::Relaxed) {
            reply = reply.notice("No file passed `include` and `excludePatterns`. A folder's files are `folder/**`, and two endings `*.{c,h}`.");
        }
        reply.notices.extend(self.near_miss()?);
        if skipped.has(Skip::Ignored) {
            reply = reply.notice("To search ignored files too, pass includeIgnored: true.");
        }
        Ok(reply)
    }

    /// The one change to the call that would have found something.
    fn near_miss(&self) -> Result<Option<String>> {
        let (text, asked) = (self.args.pattern, self.args.options());
        if self.bytes_met.load(Ordering::Relaxed) > MAX_RETRIED_BYTES || text.len() > 200 {
            return Ok(None);
        }
        let has_signs = text.contains(regex_syntax::is_meta_character);
        let (with_grep_bars, with_dot_all) = (text.replace(r"\|", "|"), format!("(?s){text}"));
        let literal = if asked.is_literal { "without `literal`" } else { "with literal: true" };
        let attempts = [
            (has_signs, text, Options { is_literal: !asked.is_literal, ..asked }, literal),
            (!asked.is_literal && with_grep_bars != text, &with_grep_bars, asked, r"with | for \|"),
            (!asked.ignores_case, text, Options { ignores_case: true, ..asked }, "with ignoreCase: true"),
            (asked.is_whole_word, text, Options { is_whole_word: false, ..asked }, "without `wholeWord`"),
            (
                asked.spans_lines && !asked.is_literal && text.contains('.'),
                &with_dot_all,
                asked,
                "with (?s) in front, which lets . match a line's end",
            ),
        ];
        for (_, text, options, how) in attempts.into_iter().filter(|(applies, ..)| *applies) {
            let Ok(pattern) = Pattern::new(text, options) else { continue };
            let examine = |candidate: Candidate| {
                let is_match = matches!(self.first_match(candidate), Ok((Ending::FoundEnough, _)));
                Ok(is_match.then_some(Event::Found(())))
            };
            let stop_at_first = |_, event| {
                if let Event::Found(()) = event { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            if let End::Stopped = self.run_for(&pattern, &Key::default(), None, examine, stop_at_first)? {
                return Ok(Some(format!("There are matches {how}.")));
            }
        }
        Ok(None)
    }
}
