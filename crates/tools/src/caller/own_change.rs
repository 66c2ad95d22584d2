//! What becomes of a conversation's records of reads when it makes a change itself.
//!
//! A record is carried along, to the file's new state and new name, but only if it was current before: an edit does not
//! tell the caller what somebody else wrote. Nor is an edit a read. Several chats may share a connection without saying
//! so, and a model may write from an earlier read, so the first edit keeps what the file held, to judge a later write by.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use batas_boundary::Location;

use super::reads::{MAX_KEPT_BYTES, MAX_KEPT_FILE_BYTES, Record};
use crate::{
    Context, FileState,
    plan::{Plan, carried},
};

#[derive(Default)]
pub(crate) struct OwnChange {
    /// The paths whose records end.
    ended: Vec<PathBuf>,
    carried: Vec<Carried>,
}

struct Carried {
    record: Record,
    to: Location,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// The caller sent all that the file will hold.
    Written,
    Edited,
    /// The caller will know it as well as before.
    Follows,
    /// The record keeps the state that it has, which will not be the file's.
    Outdated,
}

impl OwnChange {
    /// To be called before the plan is carried out.
    pub fn of(cx: &Context, plan: &Plan) -> Self {
        let mut change = Self::default();
        cx.caller.with_reads(|reads, reader| {
            // A file in a moved folder may have a step of its own, which knows better where it goes.
            let mut fates = BTreeMap::new();
            let mut steps: Vec<_> = plan.steps.iter().map(|step| (step.place().path(), step)).collect();
            steps.retain(|(top, _)| reads.at_or_below(reader, top).next().is_some());
            steps.sort_by_key(|(top, step)| (top.iter().count(), step.from.is_none()));
            for (top, step) in &steps {
                for (path, record) in reads.at_or_below(reader, top) {
                    let is_sent = record.sent.is_some() && record.sent == step.new_content().and_then(|new| new.hash);
                    let fate = match (is_sent, step.is_rewrite()) {
                        (true, _) => Fate::Written,
                        (_, true) => Fate::Edited,
                        _ => Fate::Follows,
                    };
                    let concerns_it = step.from.is_some() || is_sent;
                    let to = step.to.as_ref().filter(|_| concerns_it).map(|to| carried(path, top, to));
                    if concerns_it || !fates.contains_key(path) {
                        fates.insert(path.clone(), to.map(|to| Carried { record: record.clone(), to, fate }));
                    }
                }
            }
            for arrival in plan.steps.iter().filter_map(|step| step.arrives()) {
                change.ended.extend(reads.at_or_below(reader, &arrival.path()).map(|(path, _)| path.clone()));
            }
            for (path, carried) in fates {
                change.ended.push(path);
                change.carried.extend(carried);
            }
        });
        change.compared_with_disk(cx)
    }

    /// To be called before an effect is taken back. That outdates no read of the files that it is about.
    pub fn undoing(cx: &Context, effect: &Plan) -> Self {
        let stays =
            |record: &Record| Carried { record: record.clone(), to: record.location.clone(), fate: Fate::Follows };
        let places = effect.steps.iter().flat_map(|step| step.from.iter().chain(&step.to));
        let mut tops: Vec<_> = places.map(Location::path).collect();
        tops.sort_unstable();
        tops.dedup_by(|inner, outer| inner.starts_with(outer));
        let carried = cx.caller.with_reads(|reads, reader| {
            tops.iter().flat_map(|top| reads.at_or_below(reader, top)).map(|(_, record)| stays(record)).collect()
        });
        Self { ended: Vec::new(), carried }.compared_with_disk(cx)
    }

    /// The disk is never asked while the records are locked, since it may stall.
    fn compared_with_disk(mut self, cx: &Context) -> Self {
        let mut room = MAX_KEPT_BYTES;
        for Carried { record, fate, .. } in self.carried.iter_mut().filter(|it| it.fate != Fate::Written) {
            if !FileState::at(cx.policy, &record.location).is_some_and(|now| record.holds_for(cx, now)) {
                *fate = Fate::Outdated;
            } else if *fate == Fate::Edited && record.was_read && record.before_edits.is_none() && record.is_whole() {
                let size = record.state.size;
                let read = || record.stream(cx).ok()?.to_vec(cx.control).ok().map(Arc::new);
                record.before_edits = (size <= room.min(MAX_KEPT_FILE_BYTES)).then(read).flatten();
                match record.before_edits {
                    Some(_) => room -= size,
                    None => *fate = Fate::Outdated,
                }
            }
        }
        self
    }

    pub fn made(self, cx: &Context) {
        let staged = (!self.carried.is_empty()).then(|| crate::log::view_afterwards(cx)).flatten();
        let cx = &Context { policy: staged.as_ref().unwrap_or(cx.policy), ..*cx };
        let keeps_more = self.carried.iter().any(|it| it.fate == Fate::Edited && it.record.before_edits.is_some());
        let records: Vec<_> = self.carried.into_iter().map(|carried| carried.renewed(cx)).collect();
        cx.caller.with_reads(|reads, reader| {
            self.ended.into_iter().for_each(|path| drop(reads.remove(reader, path)));
            records.into_iter().for_each(|record| reads.insert(reader, record));
            if keeps_more {
                reads.limit_kept_bytes();
            }
        });
    }
}

impl Carried {
    fn renewed(self, cx: &Context) -> Record {
        let Self { mut record, to, fate } = self;
        let is_written = fate == Fate::Written;
        let state = (fate != Fate::Outdated).then(|| FileState::at(cx.policy, &to)).flatten();
        if let Some(state) = state.filter(|state| is_written || *state != record.state) {
            record.before_edits.take_if(|_| is_written);
            // The offsets of a part do not outlast a change.
            let is_whole = is_written || (record.before_edits.is_none() && record.is_whole());
            record.pieces = is_whole.then_some(0..state.size).into_iter().collect();
            record.state = state;
        }
        (record.location, record.sent) = (to.with_beneath(to.beneath.clone()), None);
        record
    }
}
