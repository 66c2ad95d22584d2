//! One staged change. [`Head`] and [`Terms`] are the stored format: their fields keep their order.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    path::Path,
    sync::Arc,
    time::SystemTime,
};

use batas_boundary::Location;
use serde::{Deserialize, Serialize};

use crate::{
    history::{StoredRules, StoredStep, Time},
    plan::{Data, Net, Plan, Stamp, Step},
};

pub struct Record {
    pub head: Head,
    /// Every content is in the log. Where there are several terms, each step's causes are the indexes of its own.
    pub plan: Plan,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub id: u64,
    pub time: Time,
    pub tool: String,
    pub client: String,
    pub connection: u64,
    /// There are several only in what is left after a part of the stage was applied or discarded.
    pub terms: Vec<Terms>,
    /// The records that it takes back.
    pub undoes: Vec<u64>,
    /// Whether it does so by leaving them out, and itself too. Its plan then only says what that changed.
    pub withdraws: bool,
}

/// What the server that staged a step was started with.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub rules: StoredRules,
    pub cap: u64,
    pub in_place: bool,
}

/// Each step comes with the mode of the file that it rewrites, which the overlay shows.
type Stored = (Head, Vec<(StoredStep, Option<u32>)>);

impl Record {
    pub fn encode(&self) -> Vec<u8> {
        let stored = |step: &Step| (StoredStep::of(step, |_| true), step.seen.map(|seen| seen.mode));
        let steps: Vec<_> = self.plan.steps.iter().map(stored).collect();
        postcard::to_allocvec(&(&self.head, steps)).expect("records hold plain data")
    }

    /// Its contents are read through `file`, so they outlive the replacement of the log.
    pub fn decode(bytes: &[u8], file: &Arc<File>) -> Option<Self> {
        let (head, steps): Stored = postcard::from_bytes(bytes).ok()?;
        let no_path = Arc::from(Path::new(""));
        let restore = |(stored, mode): (StoredStep, Option<u32>)| {
            let mut step = stored.into_step(&no_path)?;
            // Only the mode is used. Before a step is applied it is fitted, which looks at the file anew.
            step.seen =
                mode.map(|mode| Stamp { inode: 0, size: 0, modified: SystemTime::UNIX_EPOCH, mode, owner: (0, 0) });
            for content in step.revisions.iter_mut().flat_map(|one| [&mut one.old, &mut one.new]).flatten() {
                if let Data::Stored(_, at) = content.data {
                    content.data = Data::Open(Arc::clone(file), at);
                }
            }
            Some(step)
        };
        Some(Self { head, plan: Plan { steps: steps.into_iter().map(restore).collect::<Option<_>>()? } })
    }

    /// The hash of each content, and where the log has it.
    pub fn offsets(&self) -> impl Iterator<Item = (u128, u64)> {
        let revisions = self.plan.steps.iter().flat_map(|step| &step.revisions);
        revisions.flat_map(|one| [&one.old, &one.new]).flatten().filter_map(|content| match content.data {
            Data::Open(_, at) => Some((content.hash?, at)),
            _ => None,
        })
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.plan.steps.iter().flat_map(locations)
    }
}

pub fn locations(step: &Step) -> impl Iterator<Item = &Location> {
    step.from.iter().chain(&step.to)
}

/// The records that make up the stage, the oldest first: all but the withdrawn ones and their withdrawals.
pub fn in_force(records: &[Arc<Record>]) -> Vec<&Arc<Record>> {
    let withdrawals = records.iter().filter(|record| record.head.withdraws);
    let gone: HashSet<_> = withdrawals.flat_map(|record| record.head.undoes.iter().chain([&record.head.id])).collect();
    records.iter().filter(|record| !gone.contains(&record.head.id)).collect()
}

/// For each record that does not stand, the undo that took it back. An undo that was itself undone does not count.
pub fn undone_by(records: &[Arc<Record>]) -> HashMap<u64, u64> {
    let mut undone = HashMap::new();
    for Record { head, .. } in records.iter().rev().map(Arc::as_ref) {
        if !undone.contains_key(&head.id) {
            undone.extend(head.undoes.iter().map(|id| (*id, head.id)));
        }
    }
    undone
}

/// Each step's causes are the ids of its records.
pub fn net_effect(records: &[&Arc<Record>]) -> Plan {
    let mut net = Net::default();
    records.iter().for_each(|record| net.then(record.plan.clone(), record.head.id));
    net.plan()
}
