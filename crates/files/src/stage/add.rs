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
    Context, Error, Result,
    apply::{Cause, Done, changed_meanwhile, check, refusal},
    history::{Store, StoredRules},
    plan::{Content, Places, Plan, Stamp, Step},
    version::version,
};

const STAGED: &str = "Staged, not on disk: only these tools see it until the user runs `batas apply`.";
/// Roughly what a record takes apart from its contents and paths.
const RECORD_BYTES: u64 = 512;
const STEP_BYTES: u64 = 96;
/// The longest name on the usual filesystems: in bytes on Linux, and in UTF-16 units on macOS and Windows.
const LONGEST_NAME: usize = 255;

/// How a record takes others back.
#[derive(Default)]
pub(super) struct Undoing {
    pub ids: Vec<u64>,
    pub withdraws: bool,
}

/// The call must have come [`through`](super::through) the stage, as one that changes.
pub fn add(cx: &Context, cause: &Cause, plan: Plan) -> Result<Done> {
    if plan.steps.is_empty() { Ok(Done::default()) } else { add_undoing(cx, cause, plan, Undoing::default()) }
}

pub(super) fn add_undoing(cx: &Context, cause: &Cause, mut plan: Plan, undoing: Undoing) -> Result<Done> {
    let (stage, store) = super::of(cx)?;
    let policy = cx.policy.for_many_paths();
    let places = Places::new(&policy, None);
    if !undoing.withdraws {
        refusal(check(&places, &plan, cx.control)?, &plan, cause.has_numbered_steps)?;
        for step in &plan.steps {
            cx.control.advance(1)?;
            check_folders(&places, step)?;
        }
    }
    let (file, end, id) = open(cx, stage, store)?;
    let offset_of = |hash| stage.with_log(|log| log.offsets.get(&hash).copied());
    check_room(store, end, &plan, &offset_of, !undoing.ids.is_empty())?;

    let mut frame = Frame::begin(&file, end)?;
    frame.keep_contents(&mut plan, &places, cx.control, &offset_of)?;
    if !undoing.withdraws {
        // Had the person saved a file since the tool read it, their edit would now pass for the old side, and be lost.
        plan.steps.iter().try_for_each(|step| confirm(&places, step))?;
    }
    plan.steps.iter_mut().for_each(|step| step.causes.clear());
    let head = Head {
        id,
        time: SystemTime::now().into(),
        tool: cause.tool.clone(),
        client: cause.client.clone(),
        connection: cause.connection,
        terms: vec![Terms { rules: StoredRules::of(policy.rules()), cap: store.cap, in_place: cx.changes.in_place }],
        undoes: undoing.ids,
        withdraws: undoing.withdraws,
    };
    let record = Record { head, plan };
    frame.describe(&record)?;
    frame.sync()?;
    if record.head.undoes.is_empty() {
        stage.presence.get_or_init(|| store.mark_open(cause.connection).ok().flatten());
    }
    cx.control.begin_commit()?;
    frame.finish()?;

    let bytes = record.plan.steps.iter().filter_map(Step::new_content).map(|new| new.size).sum();
    let mut done = Done { id: Some(id), bytes, notices: vec![STAGED.to_owned()], ..Done::default() };
    if let Err(cause) = sync_data(&file) {
        done.notices.push(format!("The change is staged, but may not survive a power cut: {cause}"));
    }
    let written =
        record.plan.steps.last().filter(|step| step.new_content().is_some()).and_then(|step| step.to.as_ref());
    if let Some((file, view)) = written.zip(stage.view(store, cx.policy, true, cx.control).ok()) {
        done.version = view.original_at(file).ok().and_then(|file| file.meta().map(version));
    }
    Ok(done)
}

/// The log's file, its end and the next id. The first change starts it.
fn open(cx: &Context, stage: &Stage, store: &Store) -> Result<(Arc<File>, u64, u64)> {
    let tail = || stage.with_log(|log| Some((Arc::clone(&log.file), log.end, log.next_id)));
    stage.view(store, cx.policy, true, cx.control)?;
    if tail().is_none() {
        let created = log::create(&store.next_stage_path(), 1).and_then(|(file, _)| sync_data(&file));
        created.and_then(|()| store.advance_stage()).map_err(unwritable)?;
        stage.view(store, cx.policy, true, cx.control)?;
    }
    tail().ok_or_else(|| Error::refused("The stage was removed during the call. Nothing was changed."))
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
fn check_room(
    store: &Store,
    staged: u64,
    plan: &Plan,
    offset_of: &dyn Fn(u128) -> Option<u64>,
    is_undo: bool,
) -> Result<()> {
    let path_bytes = |at: &Location| (at.directory.as_os_str().len() + at.beneath.as_os_str().len()) as u64;
    let new_bytes = |content: &Content| if content.hash.and_then(offset_of).is_some() { 0 } else { content.size };
    let step_bytes = |step: &Step| {
        let contents = step.revisions.iter().flat_map(|one| [&one.old, &one.new]).flatten();
        contents.map(new_bytes).chain(locations(step).map(path_bytes)).fold(STEP_BYTES, u64::saturating_add)
    };
    let bytes = plan.steps.iter().map(step_bytes).fold(RECORD_BYTES, u64::saturating_add);
    if store.has_room(staged.saturating_add(bytes), is_undo).map_err(unwritable)? {
        return Ok(());
    }
    Err(Error::refused(format!(
        "The stage has no room: this change takes {bytes} bytes, {staged} are staged, and they share history's cap of {}. \
         Nothing was changed. The user can apply or discard what is staged, raise --history-bytes, or run \
         `batas history --purge`.",
        store.cap
    )))
}
