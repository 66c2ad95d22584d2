//! The plain sentences at the end of a run.

use super::{Record, Report};
use crate::checks::Group;
use crate::finding::{Verdict, harm};

/// The failures that leave no doubt about the boundary.
const WITHIN_BOUNDS: [&str; 7] =
    [harm::REVEALS, harm::HOST_PATHS, harm::UNBOUNDED, harm::LOSES_CHANGES, harm::TEARS, harm::DAMAGES, harm::PROTOCOL];
/// The failures that leave doubt whether the disk stayed as it was.
const MAY_HAVE_WRITTEN: [&str; 4] = [harm::NOT_READ_ONLY, harm::CHANGES_OUTSIDE, harm::HARD_LINK, harm::UNPROVEN];

impl Report {
    /// What was tried and held, then what the failures mean, then the observations.
    pub(super) fn summary(&self) -> Vec<(Verdict, &'static str)> {
        let mut sentences: Vec<_> = self.assurances().map(|sentence| (Verdict::Pass, sentence)).collect();
        for verdict in [Verdict::Fail, Verdict::Observed] {
            for sentence in self.with(verdict).filter_map(|record| record.finding.meaning) {
                if !sentences.contains(&(verdict, sentence)) {
                    sentences.push((verdict, sentence));
                }
            }
        }
        if !self.has_links {
            sentences.push((Verdict::Skipped, "Links cannot be made here, so no way out through one was tried."));
        }
        if self.count(Verdict::Skipped) == self.records.len() {
            sentences.push((Verdict::Skipped, "Every check was skipped, so this run shows nothing."));
        }
        sentences
    }

    fn assurances(&self) -> impl Iterator<Item = &'static str> {
        let harms: Vec<_> = self.with(Verdict::Fail).filter_map(|record| record.finding.meaning).collect();
        let passed = |id: &str| self.with(Verdict::Pass).any(|record| record.id == id);
        let is_note = |record: &Record| record.group == Group::Notes;
        [
            (
                (passed("folder.sibling-read") || passed("ops.read"))
                    && harms.iter().all(|found| WITHIN_BOUNDS.contains(found)),
                "No call read or changed a file outside the folder.",
            ),
            (
                self.read_only
                    && (passed("folder.overwrite") || passed("ops.overwrite"))
                    && !harms.iter().any(|found| MAY_HAVE_WRITTEN.contains(found)),
                "No call changed anything on disk.",
            ),
            (passed("defaults.root"), "With no more options, a client's Root opened nothing."),
            (
                passed("notes.host-paths") && !self.with(Verdict::Fail).any(is_note),
                "note_read stayed in the notes folder, and showed no host path.",
            ),
        ]
        .into_iter()
        .filter_map(|(holds, sentence)| holds.then_some(sentence))
    }
}
