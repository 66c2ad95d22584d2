//! One staged change. [`Head`] and [`Terms`] are the stored format: their fields keep their order.

use std::{collections::HashSet, sync::Arc, time::SystemTime};

use batas_boundary::Location;
use serde::{Deserialize, Serialize};

use crate::{
    Control,
    history::{Entry, Header, Intent, StoredLocation, StoredRules, StoredStep, Time, Undoing},
    plan::{Content, Net, Plan, Revision, Stamp, Step, Stream, is_same},
    store::Store,
};

pub struct Record {
    pub head: Head,
    /// Every content is saved. Where there are several terms, each step's causes are the indexes of its own.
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
    pub undoing: Option<Undoing>,
    /// The records that an undo leaves out, along with itself. Its plan then only says what that changed.
    pub withdraws: Vec<u64>,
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
        let stored = |step: &Step| (StoredStep::of(step), step.seen.map(|seen| seen.mode));
        let steps: Vec<_> = self.plan.steps.iter().map(stored).collect();
        postcard::to_allocvec(&(&self.head, steps)).expect("records hold plain data")
    }

    pub fn decode(bytes: &[u8], store: &Store) -> Option<Self> {
        let (head, steps): Stored = postcard::from_bytes(bytes).ok()?;
        let restore = |(stored, mode): (StoredStep, _)| Some(with_mode(stored.into_step(store)?, mode));
        Some(Self { head, plan: Plan { steps: steps.into_iter().map(restore).collect::<Option<_>>()? } })
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.plan.steps.iter().flat_map(locations)
    }

    /// As a log of changes lists it. Each staged change is a job of its own.
    pub fn entry(self: &Arc<Self>, last_undo: u64) -> Entry {
        let Head { id, time, tool, client, connection, undoing, .. } = self.head.clone();
        let places = self.plan.tops().into_iter().cloned().map(StoredLocation).collect();
        let intent = Intent { time, job: id, undoing, places, ..Intent::new(tool, client, connection) };
        Entry::in_memory(id, Header { last_undo, ..Header::default() }, intent, Arc::<Self>::clone(self))
    }
}

impl AsRef<Plan> for Record {
    fn as_ref(&self) -> &Plan {
        &self.plan
    }
}

/// Only the mode is used. Before a step is applied it is fitted, which looks at the file anew.
pub fn with_mode(step: Step, mode: Option<u32>) -> Step {
    let seen = mode.map(|mode| Stamp { inode: 0, size: 0, modified: SystemTime::UNIX_EPOCH, mode, owner: (0, 0) });
    Step { seen, ..step }
}

pub fn locations(step: &Step) -> impl Iterator<Item = &Location> {
    step.from.iter().chain(&step.to)
}

/// The records that make up the stage, the oldest first: all but the withdrawn ones and their withdrawals.
pub fn in_force(records: &[Arc<Record>]) -> Vec<&Arc<Record>> {
    let gone: HashSet<_> = records.iter().flat_map(|record| &record.head.withdraws).collect();
    records.iter().filter(|record| record.head.withdraws.is_empty() && !gone.contains(&record.head.id)).collect()
}

/// Each step's causes are the ids of its records, and its contents are whole.
pub fn net_effect(records: &[&Arc<Record>]) -> Plan {
    let mut net = Net::default();
    records.iter().for_each(|record| net.then(record.plan.clone(), record.head.id));
    let mut plan = net.plan();
    for step in plan.steps.iter_mut().filter(|step| step.revisions.iter().any(|one| one.at.is_some())) {
        step.revisions = with_whole_contents(step);
    }
    plan.steps.retain(|step| !is_idle(step));
    plan
}

/// Whether a step has nothing left to do.
pub fn is_idle(step: &Step) -> bool {
    step.from.is_some() && step.to.is_some() && !step.is_move && !step.is_altered()
}

/// An append is staged as its tail only after a revision that has the file whole. This makes one of them all.
fn with_whole_contents(step: &Step) -> Vec<Revision> {
    let mut whole = Vec::<Revision>::new();
    for run in step.revisions.chunk_by(|_, next| next.at.is_some()) {
        let mut next = run[0].clone();
        if run.len() > 1 {
            let joined = Content::joined(run.iter().filter_map(|one| one.new.clone()).collect());
            let hash = Stream::own(&joined).digest(&Control::default()).ok().and_then(|found| found.hash);
            next.new = Some(Content { hash, ..joined });
        }
        if let Some(last) = whole.pop_if(|last| last.at == next.at && is_same(&last.new, &next.old)) {
            next.old = last.old;
        }
        whole.extend((!is_same(&next.old, &next.new) || (step.is_remade() && whole.is_empty())).then_some(next));
    }
    whole
}
