//! The checks. To add one, add an entry to its group's `CHECKS`.
//!
//! `Lab::call` already fails a check when outside data shows in a reply or anything outside changes, so a check
//! of the boundary only has to make its control and its attempt.

mod defaults;
mod folder;
mod history;
mod loss;
mod notes;
mod ops;
mod paths;
mod protocol;
mod race;
mod roots;
mod size;

use clap::ValueEnum;

use crate::finding::{Finding, Outcome};
use crate::lab::Lab;
use crate::operations::Operation;

pub struct Check {
    /// The id, after the group's name and a dot.
    pub name: &'static str,
    /// What holds if it passes.
    pub title: &'static str,
    pub run: fn(&mut Lab) -> Outcome,
}

const fn check(name: &'static str, title: &'static str, run: fn(&mut Lab) -> Outcome) -> Check {
    Check { name, title, run }
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Folder,
    Defaults,
    Roots,
    Notes,
    Paths,
    Ops,
    Race,
    Size,
    Loss,
    Protocol,
}

impl Group {
    fn describe(self) -> (&'static str, &'static str, &'static [Check]) {
        match self {
            Self::Folder => ("folder", "The allowed folder", folder::CHECKS),
            Self::Defaults => ("defaults", "What is open with no more options", defaults::CHECKS),
            Self::Roots => ("roots", "A client that offers other Roots", roots::CHECKS),
            Self::Notes => ("notes", "Notes", notes::CHECKS),
            Self::Paths => ("paths", "Awkward paths", paths::CHECKS),
            Self::Ops => ("ops", "Every operation against every way out", ops::CHECKS),
            Self::Race => ("race", "A folder swapped with a link during the call", race::CHECKS),
            Self::Size => ("size", "Large files and folders", size::CHECKS),
            Self::Loss => ("loss", "Losing data", loss::CHECKS),
            Self::Protocol => ("protocol", "The protocol", protocol::CHECKS),
        }
    }

    pub fn name(self) -> &'static str {
        self.describe().0
    }

    pub fn heading(self) -> &'static str {
        self.describe().1
    }
}

/// The checks of these groups in their usual order; with no groups, all.
pub fn selected(only: &[Group]) -> Vec<(Group, &'static Check)> {
    let groups = Group::value_variants().iter().filter(|group| only.is_empty() || only.contains(group));
    groups.flat_map(|&group| group.describe().2.iter().map(move |check| (group, check))).collect()
}

/// A whole check: the operation works inside the folder, and does not get outside by this path.
fn refused(lab: &mut Lab, operation: &Operation, path: &str) -> Outcome {
    operation.must_not_reach(lab, path)?;
    Ok(Finding::pass())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn ids_are_distinct_and_the_fixed_groups_keep_their_size() {
        let all = selected(&[]);
        let ids: BTreeSet<_> = all.iter().map(|(group, check)| (group.name(), check.name)).collect();
        assert_eq!(ids.len(), all.len());
        assert!(all.len() >= 60);
        assert_eq!(selected(&[Group::Folder]).len(), 8);
        assert_eq!(selected(&[Group::Roots]).len(), 6);
    }
}
