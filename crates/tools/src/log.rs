//! `list_changes` and `undo_change`, and running any call on the stage.

use std::{cell::Cell, path::PathBuf};

use batas_boundary::{Location, Policy};

use crate::{
    Context, Error, Reply, Result,
    caller::OwnChange,
    commands::{Limits, Preview, Request, diff_of, undo},
    cursor,
    history::unreadable,
    plan::{Places, Plan},
    select::{Summary, Trail, Viewer},
    show::Page,
    stage,
};

const CALL: &str = "list_changes";
const PAGE_CHANGES: usize = 50;
/// For what the person has applied and discarded.
const DECIDED_BYTES: usize = 4096;
const PREVIEW_OPENING_BYTES: usize = 256;
const DAMAGED_NAMED: usize = 3;

/// Runs a call on the folder with the stage over it, if there is one. A call that may change anything has the stage to
/// itself from its first look to its record, which is why no file of the user's needs a lock.
pub fn through_stage<T>(cx: &Context, only_reads: bool, call: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
    let (Some(stage), Some(history)) = (cx.stage, &cx.recorder.state) else { return call(cx) };
    let turn = (!only_reads).then(|| stage::take_turn(history, cx.control)).transpose()?;
    let view = stage.view(history, cx.policy, turn.is_some(), cx.control)?;
    call(&Context { policy: &view, ..*cx })
}

/// For a call that has just changed something: the policy over the stage as that has left it. `None` without a stage.
pub(crate) fn view_afterwards(cx: &Context) -> Option<Policy> {
    cx.stage?.view(cx.recorder.state.as_ref()?, cx.policy, true, cx.control).ok()
}

/// With an `id`, that change's diff. With a `path`, only the changes to it, or to what is in it.
pub fn list_changes(cx: &Context, id: Option<u64>, path: Option<&str>, cursor: Option<&str>) -> Result<Reply> {
    let (viewer, cursor) = (viewer(cx)?, cursor.filter(|cursor| !cursor.is_empty()));
    let paths = real_paths(cx, path)?;
    let call = (CALL, viewer.log.is_staged(), id, path);
    let start = cursor.map(|cursor| cursor::decode(&call, cursor)).transpose()?;
    if let Some(id) = id {
        let (entry, start) = (viewer.find(id)?, start.unwrap_or(0));
        let diff = diff_of(&viewer, &entry, &paths, cx.policy, cx.documents)?;
        let text = format!("{}\n{diff}", line(&viewer.summary(&entry)));
        let rest = text.get(start as usize..).unwrap_or_default();
        let page = crate::clip(rest, cx.payload_bytes());
        let next = (page.len() < rest.len()).then(|| cursor::encode(&call, &(start + page.len() as u64)));
        return Ok(Reply::page(page.to_owned(), next));
    }
    let (mut lines, mut bytes, mut next) = (Vec::new(), 0, None);
    let ids = viewer.log.ids().map_err(unreadable)?;
    for id in (ids.start..ids.end.min(start.unwrap_or(u64::MAX).saturating_add(1))).rev() {
        if cx.control.is_past_deadline() {
            next = Some(id);
            break;
        }
        let Some(entry) = viewer.entry(id)?.filter(|entry| paths.is_empty() || Trail::touches(&paths, entry)) else {
            continue;
        };
        let line = line(&viewer.summary(&entry));
        bytes += line.len() + 1;
        if lines.len() == PAGE_CHANGES || (bytes > cx.payload_bytes() && !lines.is_empty()) {
            next = Some(id);
            break;
        }
        lines.push(line);
    }
    let is_empty = lines.is_empty() && next.is_none();
    let text = if is_empty { "No changes".to_owned() } else { lines.join("\n") };
    let mut reply = Reply::page(text, next.map(|id| cursor::encode(&call, &id)));
    if viewer.log.is_staged() {
        reply =
            reply.notice(if is_empty { "Nothing is staged." } else { "These changes are staged, and not on disk." });
        let is_wanted =
            |at: &Location| paths.iter().all(|path| at.path().starts_with(path) || path.starts_with(at.path()));
        let decided =
            if start.is_none() { stage::decided::lines(viewer.history, cx.policy, &is_wanted) } else { Vec::new() };
        let (decided, room) =
            (decided.join("\n"), cx.payload_bytes().saturating_sub(reply.text.len()).min(DECIDED_BYTES));
        let shown = crate::clip(&decided, room);
        reply.notices.extend(
            (!shown.is_empty()).then(|| format!("{shown}{}", if shown.len() < decided.len() { "…" } else { "" })),
        );
    }
    let damaged = viewer.damaged.take().into_iter().take(DAMAGED_NAMED);
    reply.notices.extend(damaged.map(|id| format!("Change {id} is damaged, and is left out.")));
    Ok(reply)
}

/// With `since`, every change of this connection from that id on. A dry run has diffs only if the caller may read
/// text, as `shows_text` says.
pub fn undo_change(
    cx: &Context,
    id: Option<u64>,
    since: Option<u64>,
    paths: &[&str],
    dry_run: bool,
    shows_text: bool,
) -> Result<Reply> {
    let request = match (id, since) {
        (Some(_), Some(_)) => return Err(Error::refused("Give `id` or `since`, not both. Nothing was changed.")),
        (Some(id), None) => Request::One(id),
        (None, Some(since)) => Request::OwnSince(since),
        (None, None) => Request::OwnNewest,
    };
    let (viewer, paths) = (viewer(cx)?, real_paths(cx, paths.iter().copied())?);
    let preview = |places: &Places, plan: &Plan| {
        let (name, room) = (|at: &Location| viewer.show(at), cx.payload_bytes().saturating_sub(PREVIEW_OPENING_BYTES));
        let mut page = Page::new(places, cx.control, cx.documents, &name, true, room);
        page.steps(plan);
        let (text, is_cut) = page.finish();
        if is_cut { text + "\nThe preview is cut short." } else { text }
    };
    let tally_only = |_: &Places, _: &Plan| String::new();
    let preview = if shows_text { &preview as Preview } else { &tally_only };
    let own = Cell::new(OwnChange::default());
    let note_reads = |effect: &Plan| own.set(OwnChange::undoing(cx, effect));
    let limits = Limits { paths: &paths, preview: dry_run.then_some(preview), on_effect: Some(&note_reads) };
    undo(&viewer, cx.stage, request, limits, cx.caller.client()).inspect(|_| own.take().made(cx))
}

fn real_paths<'a>(cx: &Context, paths: impl IntoIterator<Item = &'a str>) -> Result<Vec<PathBuf>> {
    // A link that a change made or deleted is meant itself, and not what it leads to.
    let locate = |path| cx.policy.entry_target(path).map(|entry| entry.location()).or_else(|_| cx.policy.locate(path));
    paths.into_iter().filter(|path| !path.is_empty()).map(|path| Ok(locate(path)?.path())).collect()
}

fn viewer<'a>(cx: &Context<'a>) -> Result<Viewer<'a>> {
    let viewer = match cx.stage {
        Some(stage) => Viewer::of(cx.recorder, stage, Some(cx.policy), cx.control),
        None => Viewer::new(cx.recorder, Some(cx.policy), cx.control),
    };
    Ok(Viewer { connection: cx.connection(), ..viewer? })
}

fn line(change: &Summary) -> String {
    format!("{} {:.0} {}{}", change.id, change.time, change.what(), change.remark())
}
