//! The ids that old entries get. They are chosen and synced before any entry is moved, so that a migration which
//! starts again gives the same.

use std::{collections::HashMap, fs, io};

use serde::{Deserialize, Serialize};

use crate::{
    history::{History, Time},
    own_files::{framed, if_present, replace, sync_folder, unframed},
};

const FILE: &str = "taken-in";

/// An entry of an earlier release, as far as its new id depends on it.
pub struct Arrival {
    pub id: u64,
    /// With its id this tells it from any other, even if that release has started to count anew.
    pub time: Option<Time>,
    pub job: u64,
}

/// This type is the stored format: its fields keep their order.
#[derive(Default, Serialize, Deserialize)]
pub struct Ids {
    /// The old release's lowest free id at the last migration.
    old_next: u64,
    /// For the entries in hand, their old id and time.
    arriving: Vec<(u64, Option<Time>)>,
    /// The ids that have changed.
    changed: HashMap<u64, u64>,
}

impl Ids {
    /// `arrivals` has the oldest first.
    pub fn choose(history: &History, arrivals: &[Arrival], old_next: u64) -> io::Result<Self> {
        let path = history.folder().join(FILE);
        let mut ids: Self = if_present(fs::read(&path))?.and_then(|bytes| unframed(&bytes)).unwrap_or_default();
        let chosen: HashMap<_, _> = ids.arriving.drain(..).collect();
        let mut outcome = Ok(());
        history.take_ids(|mut free| {
            // A ledger that a power cut has set back must not give out what was chosen before.
            free = chosen.keys().map(|id| ids.of(*id) + 1).fold(free, u64::max);
            for arrival in arrivals.iter().filter(|arrival| chosen.get(&arrival.id) != Some(&arrival.time)) {
                let id = arrival.id.max(free);
                ids.changed.remove(&arrival.id);
                if id != arrival.id {
                    ids.changed.insert(arrival.id, id);
                    // A job is named after its first change, which may have failed and so be no entry.
                    if arrival.job >= ids.old_next {
                        ids.changed.entry(arrival.job).or_insert(id);
                    }
                }
                free = id.saturating_add(1);
            }
            ids.old_next = old_next;
            ids.arriving = arrivals.iter().map(|arrival| (arrival.id, arrival.time)).collect();
            outcome = replace(&path, &framed(&ids)).and_then(|()| sync_folder(history.folder()));
            // Without the file they are chosen again, and should then be free again.
            if outcome.is_ok() { free.max(old_next) } else { 0 }
        })?;
        outcome.map(|()| ids)
    }

    pub fn of(&self, old: u64) -> u64 {
        self.changed.get(&old).copied().unwrap_or(old)
    }
}
