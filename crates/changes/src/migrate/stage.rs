//! Taking in the stage's first format. Its types are that format: fields keep their order.

use std::{fs, io, path::Path, sync::Arc};

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{OldFolders, format2::OldStep};
use crate::{
    Result,
    history::{History, Time, Undoing, unreadable},
    own_files::{bytes_of, if_present, private_file, remove, sync_folder},
    plan::Plan,
    stage::{
        log::{self, HEADER_BYTES, Log, damaged},
        record::{Head, Record, Terms, with_mode},
        unwritable,
    },
};

#[derive(Deserialize)]
struct OldHead {
    id: u64,
    time: Time,
    tool: String,
    client: String,
    connection: u64,
    terms: Vec<Terms>,
    undoes: Vec<u64>,
    withdraws: bool,
}

struct OldLog {
    /// Differs for any two states of any two logs.
    revision: u64,
    next_id: u64,
    records: Vec<Record>,
}

/// The old records follow those that the stage has. A next log, which an interrupted apply has left, stays one.
pub fn take_in(history: &History, old: &OldFolders) -> Result<()> {
    let paths = [old.second("stage"), old.second("stage-next")];
    let Some(log) = read(&paths[0]).map_err(unreadable)? else { return Ok(()) };
    let present = Log::read(&history.stage_path(), None, &history.store).map_err(unreadable)?;
    // The new log takes the old one's revision as its generation, and so tells that it has taken it in.
    if present.as_ref().is_none_or(|present| present.generation != log.revision) {
        if history.is_apply_pending().map_err(unreadable)? {
            return Err(crate::Error::refused("applying the stage was interrupted, and that is not settled yet"));
        }
        history.drop_next_stage().map_err(unwritable)?;
        // One that is not whole was still being written, so its apply had not begun.
        if let Ok(Some(next)) = read(&paths[1]) {
            write(history, present.as_ref(), next, &history.next_stage_path())?;
        }
        write(history, present.as_ref(), log, &history.stage_path())?;
    }
    paths.iter().rev().try_for_each(|path| remove(path)).map_err(unwritable)
}

fn write(history: &History, present: Option<&Log>, mut log: OldLog, path: &Path) -> Result<()> {
    let lowest = log.records.first().map_or(log.next_id, |record| record.head.id);
    let shift = present.map_or(0, |present| present.next_id.saturating_sub(lowest));
    for Record { head, .. } in &mut log.records {
        let undone = head.undoing.iter_mut().flat_map(|undoing| &mut undoing.wholly);
        undone.chain(&mut head.withdraws).chain([&mut head.id]).for_each(|id| *id += shift);
    }
    let own = present.iter().flat_map(|present| &present.records);
    let own = own.map(|record| Record { head: record.head.clone(), plan: record.plan.clone() });
    let (incoming, header) = (history.folder().join("incoming"), [log.revision, log.next_id + shift]);
    let written = log::create(&incoming, header, own.chain(log.records), &history.store);
    let _no_sweep = written.inspect_err(|_| drop(remove(&incoming)))?;
    fs::rename(incoming, path).and_then(|()| sync_folder(history.folder())).map_err(unwritable)
}

fn read(path: &Path) -> io::Result<Option<OldLog>> {
    let Some(file) = if_present(private_file().open(path))?.map(Arc::new) else { return Ok(None) };
    let ([generation, mut next_id], length) = (log::read_header(&file, 1)?, file.metadata()?.len());
    let (mut records, mut at) = (Vec::new(), HEADER_BYTES);
    while let Some((bytes, end)) = log::read_frame(&file, at, length)? {
        let (old, steps): (OldHead, Vec<(OldStep, _)>) = postcard::from_bytes(&bytes).map_err(|_| damaged())?;
        let OldHead { id, time, tool, client, connection, terms, undoes, withdraws } = old;
        let undoing = (!undoes.is_empty()).then(|| Undoing { wholly: undoes.clone(), ..Undoing::default() });
        let withdraws = if withdraws { undoes } else { Vec::new() };
        let steps = steps.into_iter().map(|(step, mode)| Some(with_mode(step.into_step(&file)?, mode)));
        let plan = Plan { steps: steps.collect::<Option<_>>().ok_or_else(damaged)? };
        records.push(Record { head: Head { id, time, tool, client, connection, terms, undoing, withdraws }, plan });
        (at, next_id) = (end, next_id.max(id.saturating_add(1)));
    }
    Ok(Some(OldLog { revision: xxh3_64(&bytes_of(&[generation, at])), next_id, records }))
}
