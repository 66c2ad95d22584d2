//! Staging a plan: refusing what could not be applied, and appending the rest to the log.

use std::{fs::File, sync::Arc, time::SystemTime};

use batas_boundary::{Kind, Location, disk::sync_data};

use super::{
    Stage,
    log::{self, Frame},
    record::{Head, Record, Terms, locations},
    unwritable,
};
use crate::{
    Error, Result,
    apply::{Actor, Cause, Done, changed_meanwhile, check, refusal},
    history::{Demand, History, StoredRules},
    own_files::{random, side_by_side},
    plan::{Content, Data, Places, Plan, Revision, Stamp, Step},
    version::version,
};

const STAGED: &str = "Staged, not on disk: only these tools see it until the user runs `batas apply`.";
/// Roughly what a record takes apart from its contents and paths.
const RECORD_BYTES: u64 = 512;
const STEP_BYTES: u64 = 96;
/// The longest name on the usual filesystems: in bytes on Linux, and in UTF-16 units on macOS and Windows.
const LONGEST_NAME: usize = 255;

impl Stage {
    /// The actor has the stage's turn, and its policy is a view of the stage.
    pub fn add(&self, actor: Actor, cause: &Cause, mut plan: Plan) -> Result<Done> {
        if plan.steps.is_empty() && cause.undoing.is_none() {
            return Ok(Done::default());
        }
        let policy = actor.policy.for_many_paths();
        let places = Places::new(&policy, None);
        refusal(check(&places, &plan, actor.control)?, &plan, cause.has_numbered_steps)?;
        for step in &mut plan.steps {
            actor.control.advance(1)?;
            check_folders(&places, step)?;
            make_whole(&places, step)?;
        }
        self.append(Actor { policy: &policy, ..actor }, cause, plan, Vec::new())
    }

    /// Leaves out the records with these ids. `plan` says what that recorder.
    pub(crate) fn withdraw(&self, actor: Actor, cause: &Cause, plan: Plan, ids: Vec<u64>) -> Result<Done> {
        let records =
            self.with_log(|log| ids.iter().map(|id| Some(Arc::clone(&log.records[log.index_of(*id)?]))).collect());
        let (records, policy): (Vec<_>, _) = (records.unwrap_or_default(), actor.policy.for_many_paths());
        // Another server may have staged them where this one may only read.
        let denial = |top| policy.target_at(top).err().map(Error::from).filter(Error::is_denial);
        records.iter().flat_map(|record| record.plan.tops()).find_map(denial).map_or(Ok(()), Err)?;
        self.append(actor, cause, plan, ids)
    }

    pub(super) fn append(&self, actor: Actor, cause: &Cause, mut plan: Plan, withdraws: Vec<u64>) -> Result<Done> {
        let Actor { policy, control, recorder, in_place } = actor;
        let history = recorder.state.as_ref().ok_or_else(|| {
            Error::refused(
                "Recorder are to be staged, but the state folder cannot be opened. Nothing was changed. \
                 The user can choose another --state-dir.",
            )
        })?;
        let (file, [end, stored_bytes, id]) = self.open(actor, history)?;
        check_room(history, [end, stored_bytes], &plan, cause.undoing.is_some())?;

        let (places, mut writer) = (Places::new(policy, None), history.store.writer());
        log::save_contents(&mut plan, Some(&places), &mut writer, control)?;
        writer.flush().map_err(unwritable)?;
        if withdraws.is_empty() {
            // Had the person saved a file since the tool read it, their edit would now pass for the old side, and be lost.
            plan.steps.iter().try_for_each(|step| confirm(&places, step))?;
        }
        if cause.undoing.is_none() {
            plan.steps.iter_mut().for_each(|step| step.causes.clear());
        }
        let head = Head {
            id,
            time: SystemTime::now().into(),
            tool: cause.tool.clone(),
            client: cause.client.clone(),
            connection: cause.connection,
            terms: vec![Terms { rules: StoredRules::of(policy.rules()), cap: history.cap, in_place }],
            undoing: cause.undoing.clone(),
            withdraws,
        };
        let record = Record { head, plan };
        let (frame, pack) = (Frame::write(&file, end, &record)?, writer.take_unsynced());
        side_by_side(pack.is_some(), || pack.as_ref().map_or(Ok(()), sync_data), || sync_data(&file))
            .map_err(unwritable)?;
        control.begin_commit()?;
        frame.finish()?;
        writer.publish();

        let bytes = record.plan.steps.iter().filter_map(Step::new_content).map(|new| new.size).sum();
        let mut done = Done { id: Some(id), bytes, notices: vec![STAGED.to_owned()], ..Done::default() };
        if let Err(cause) = sync_data(&file) {
            done.notices.push(format!("The change is staged, but may not survive a power cut: {cause}"));
        }
        let written =
            record.plan.steps.last().filter(|step| step.new_content().is_some()).and_then(|step| step.to.as_ref());
        if let Some((file, view)) = written.zip(self.view(history, policy, true, control).ok()) {
            done.version = view.original_at(file).ok().and_then(|file| file.meta().map(version));
        }
        Ok(done)
    }

    /// The log's file, its end, what it has in the store, and the next id. The first change starts it.
    fn open(&self, actor: Actor, history: &History) -> Result<(Arc<File>, [u64; 3])> {
        let tail = || self.with_log(|log| Some((Arc::clone(&log.file), [log.end, log.stored_bytes, log.next_id])));
        self.view(history, actor.policy, true, actor.control)?;
        if tail().is_none() {
            log::create(&history.next_stage_path(), [random(), 1], [], &history.store)?;
            history.advance_stage().map_err(unwritable)?;
            self.view(history, actor.policy, true, actor.control)?;
        }
        tail().ok_or_else(|| Error::refused("The stage was removed during the call. Nothing was changed."))
    }
}

/// The overlay needs all of a file. So only an append to a file that the stage has already can stay just its tail.
fn make_whole(places: &Places, step: &mut Step) -> Result<()> {
    let (Some(from), [Revision { at: Some(at), old, new }]) = (&step.from, &step.revisions[..]) else { return Ok(()) };
    let file = places.original(from)?;
    let meta = file.existing()?;
    let only_adds = *at == meta.size && old.as_ref().is_some_and(|old| old.size == 0) && new.is_some();
    step.seen = step.seen.or(Some(Stamp::of(meta)));
    if !(only_adds && file.is_unwritten()) {
        // An append was planned for whatever end the file has.
        let start = if old.as_ref().is_some_and(|old| old.size == 0) { meta.size } else { *at };
        let new = new.clone().map(|tail| Content::joined(vec![Content::on_disk(from.clone(), start), tail]));
        step.revisions = vec![Revision::whole(Some(Content::on_disk(from.clone(), meta.size)), new)];
    }
    Ok(())
}

/// What the system would only refuse once the plan is carried out.
fn check_folders(places: &Places, step: &Step) -> Result<()> {
    if step.is_move {
        places.target(step.place())?.check_unlinkable()?;
    }
    let Some(to) = step.arrives() else { return Ok(()) };
    let name = to.beneath.file_name().unwrap_or_default();
    let length = if cfg!(target_os = "linux") { name.len() } else { name.to_string_lossy().encode_utf16().count() };
    if length > LONGEST_NAME {
        return Err(Error::refused(format!("File name too long: {}. Nothing was changed.", places.shown(to))));
    }
    let parent = to.with_beneath(to.beneath.parent().unwrap_or(&to.beneath).to_owned());
    match places.original(&parent) {
        Ok(folder) if cfg!(unix) && folder.meta().is_some_and(|meta| meta.kind == Kind::Directory) => {
            Ok(folder.check_writable()?)
        }
        // Another step of the plan makes it.
        _ => Ok(()),
    }
}

fn confirm(places: &Places, step: &Step) -> Result<()> {
    let Some((from, seen)) = step.from.as_ref().zip(step.seen).filter(|_| !step.revisions.is_empty()) else {
        return Ok(());
    };
    let file = places.original(from)?;
    if file.meta().map(Stamp::of) == Some(seen) { Ok(()) } else { Err(changed_meanwhile(&file.shown())) }
}

/// The stage holds the old side of all that it destroys, so what fits here also fits into history once it is applied.
fn check_room(history: &History, [log_bytes, stored_bytes]: [u64; 2], plan: &Plan, is_undo: bool) -> Result<()> {
    let path_bytes = |at: &Location| (at.directory.as_os_str().len() + at.beneath.as_os_str().len()) as u64;
    let step_bytes = |step: &Step| STEP_BYTES + locations(step).map(path_bytes).sum::<u64>();
    let record_bytes = RECORD_BYTES + plan.steps.iter().map(step_bytes).sum::<u64>();
    let new_bytes = |content: &Content| match &content.data {
        Data::Packed(_) => 0,
        // The file's start is the old side too.
        Data::Joined(parts) => parts.last().map_or(0, |tail| tail.size),
        _ => content.size,
    };
    let (bytes, staged) =
        (plan.contents().map(new_bytes).fold(record_bytes, u64::saturating_add), log_bytes + stored_bytes);
    let (needed, record_bytes) = (staged.saturating_add(bytes), log_bytes + record_bytes);
    if history.has_room(Demand { needed, wanted: 0, record_bytes, destroys: true, is_undo }).map_err(unwritable)? {
        return Ok(());
    }
    Err(Error::refused(format!(
        "The stage has no room: this change takes {bytes} bytes, {staged} are staged, and they share history's cap of {}. \
         Nothing was changed. The user can apply or discard what is staged, raise --history-bytes, or run \
         `batas history --purge`.",
        history.cap
    )))
}
