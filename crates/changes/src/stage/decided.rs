//! What the person has lately applied and discarded, so that a model can learn what became of its work.
//!
//! It is only ever told. If it cannot be written or read, nothing else is affected.

#![expect(clippy::disallowed_methods, reason = "the server's own file, at a path that no caller chooses")]

use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use batas_boundary::{Location, Policy};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    history::{ChangeLog, History, StoredLocation, Time},
    own_files::{self, framed, unframed},
};

const FORMAT: u32 = 1;
const MAX_DECISIONS: usize = 30;
const MAX_PLACES: usize = 200;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Verdict {
    Applied,
    PartlyApplied,
    Discarded,
    PartlyDiscarded,
    StagedAgain,
}

#[derive(Serialize, Deserialize)]
struct Decision {
    time: Time,
    verdict: Verdict,
    /// The apply, in history.
    change: Option<u64>,
    places: Vec<StoredLocation>,
    has_more: bool,
}

fn path(history: &History) -> PathBuf {
    history.folder().join("decided")
}

/// The oldest first.
fn read(history: &History) -> Vec<Decision> {
    let stored = fs::read(path(history)).ok().and_then(|bytes| unframed::<(u32, Vec<Decision>)>(&bytes));
    let mut decisions = stored.filter(|(format, _)| *format == FORMAT).map(|(_, all)| all).unwrap_or_default();
    decisions.retain(|decision| SystemTime::from(decision.time).elapsed().unwrap_or_default() < KEPT_FOR);
    decisions
}

/// For the holder of the stage's lock.
pub(super) fn note(history: &History, verdict: Verdict, change: Option<u64>, all: Vec<&Location>) {
    if all.is_empty() {
        return;
    }
    let (mut decisions, places) =
        (read(history), all.iter().take(MAX_PLACES).map(|at| StoredLocation((*at).clone())).collect());
    decisions.push(Decision {
        time: SystemTime::now().into(),
        verdict,
        change,
        places,
        has_more: all.len() > MAX_PLACES,
    });
    decisions.drain(..decisions.len().saturating_sub(MAX_DECISIONS));
    if let Err(cause) = own_files::replace(&path(history), &framed(&(FORMAT, decisions))) {
        tracing::warn!("what was applied or discarded cannot be noted for list_changes: {cause}");
    }
}

pub(crate) fn forget(history: &History) -> std::io::Result<()> {
    own_files::remove(&path(history))
}

/// A line for each decision, the newest first, on those of its paths that a policy shows and that are wanted.
pub fn lines(history: &History, policy: &Policy, is_wanted: &dyn Fn(&Location) -> bool) -> Vec<String> {
    let line = |Decision { time, verdict, change, places, has_more }| {
        let places: Vec<StoredLocation> = places;
        let paths: Vec<_> =
            places.iter().filter(|place| is_wanted(&place.0)).filter_map(|place| policy.show(&place.0)).collect();
        let verb = match verdict {
            Verdict::Applied => "applied",
            Verdict::PartlyApplied => "applied part of",
            Verdict::Discarded => "discarded",
            Verdict::PartlyDiscarded => "discarded part of",
            Verdict::StagedAgain => "staged again",
        };
        let is_undone =
            change.and_then(|id| history.entry(id).ok()?).is_some_and(|entry| history.undone_by(&entry).is_some());
        let time = Timestamp::try_from(SystemTime::from(time)).unwrap_or_default();
        let (more, undone) =
            (if has_more { " and more" } else { "" }, if is_undone { ", and then took that back" } else { "" });
        (!paths.is_empty()).then(|| format!("{time:.0} The user {verb} {}{more}{undone}.", paths.join(", ")))
    };
    read(history).into_iter().rev().filter_map(line).collect()
}
