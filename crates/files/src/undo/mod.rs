//! Taking changes back. An undo is a plan like any other, so it can be undone in turn.
//!
//! `reversal` composes the chosen changes and inverts the result, `fit` compares that with the folder as it is now, and
//! `contents` works around what has been edited since.

mod contents;
mod fit;
mod person;
mod reversal;

use std::{fs::File, thread, time::Duration};

use batas_boundary::Policy;
pub(crate) use fit::{Conflict, Fit, fit};
pub use person::{Outcome, UndoOptions};
pub(crate) use reversal::{Effect, Reversal};

use crate::{
    Context, Control, Error, Reply, Result,
    history::{Changes, Entry, Intent, unreadable},
    show::{Viewer, tally},
};

const ALREADY: &str = "Everything was already as it had been before that change.";

/// With `since`, every change of this connection from that id on.
pub fn undo_change(cx: &Context, id: Option<u64>, since: Option<u64>) -> Result<Reply> {
    let viewer = Viewer::new(cx.changes, Some(cx.policy), cx.control)?;
    let _turn = take_turn(&viewer)?;
    let entry = match (id, since) {
        (Some(_), Some(_)) => return Err(Error::refused("Give `id` or `since`, not both. Nothing was changed.")),
        (None, Some(since)) => return undo_since(&viewer, since, cx.caller.client()),
        (Some(id), None) => viewer.find(id)?,
        (None, None) => newest_of_connection(&viewer)?,
    };
    undo_one(&viewer, entry, cx.caller.client())
}

impl Changes {
    /// For the person at the terminal. With no `id`, the newest change still standing.
    pub fn undo(&self, id: Option<u64>) -> Result<Reply> {
        self.undo_within(id, None)
    }

    /// The same, and only as far as a policy reaches.
    pub(crate) fn undo_within(&self, id: Option<u64>, reach: Option<&Policy>) -> Result<Reply> {
        let control = Control::default();
        let viewer = Viewer::new(self, reach, &control)?;
        let _turn = take_turn(&viewer)?;
        let entry = id.map_or_else(|| newest_standing(&viewer, |_| true), |id| viewer.find(id))?;
        undo_one(&viewer, entry, String::new())
    }
}

/// Waits until no other undo is under way, and keeps others waiting while the result is held.
pub(crate) fn take_turn(viewer: &Viewer) -> Result<File> {
    let wait = || {
        thread::sleep(Duration::from_millis(2));
        viewer.control.check().is_ok()
    };
    viewer.store.lock_undos(wait).map_err(unreadable)?.ok_or(Error::Abandoned)
}

/// Undos are passed over, so that one undo after another goes further back.
pub(crate) fn newest_standing(viewer: &Viewer, is_wanted: impl Fn(&Entry) -> bool) -> Result<Entry> {
    let is_next =
        |entry: &Entry| entry.intent.undoing.is_none() && is_wanted(entry) && viewer.store.undone_by(entry).is_none();
    let found = viewer.entries(u64::MAX)?.find(|entry| entry.as_ref().map_or(true, is_next));
    found.unwrap_or_else(|| Err(Error::refused("There is no change to undo.")))
}

/// Another connection's work is not this one's to take back unasked. But a client that has restarted the server still
/// means its own last change, so a connection that has made none gets that of one that has ended.
fn newest_of_connection(viewer: &Viewer) -> Result<Entry> {
    let own = viewer.changes.connection;
    if own == Intent::OVER_HTTP {
        return newest_standing(viewer, |_| true);
    }
    if viewer.changes.has_made_changes() {
        return newest_standing(viewer, |entry| entry.intent.connection == own);
    }
    newest_standing(viewer, |entry| !viewer.store.is_connection_open(entry.intent.connection))
}

fn undo_one(viewer: &Viewer, entry: Entry, client: String) -> Result<Reply> {
    let (id, summary) = (entry.id, viewer.summary(&entry));
    if let Some(by) = summary.undone_by {
        return Err(Error::refused(format!("Change {id} is already undone. Undo change {by} to make it again.")));
    }
    undo_all(viewer, vec![entry], &format!("change {id}"), |_| summary.what(), client)
}

fn undo_since(viewer: &Viewer, since: u64, client: String) -> Result<Reply> {
    let recent = viewer.entries(u64::MAX)?.take_while(|entry| entry.as_ref().map_or(true, |entry| entry.id >= since));
    let mut entries = recent.collect::<Result<Vec<_>>>()?;
    entries.retain(|entry| entry.intent.connection == viewer.changes.connection);
    let count = entries
        .iter()
        .filter(|entry| entry.intent.undoing.is_none() && viewer.store.undone_by(entry).is_none())
        .count();
    if count == 0 {
        return Err(Error::refused(format!("This connection has no change still standing from {since} on.")));
    }
    let what = if count == 1 { "1 change".to_owned() } else { format!("{count} changes") };
    undo_all(viewer, entries, &what, |reversal| tally(&reversal.plan), client)
}

fn undo_all(
    viewer: &Viewer,
    entries: Vec<Entry>,
    what: &str,
    detail: impl Fn(&Reversal) -> String,
    client: String,
) -> Result<Reply> {
    let reversal = Reversal::of(viewer, Effect::of(viewer, entries)?, &|_| true)?;
    reversal.refusal(viewer, what).map_or(Ok(()), Err)?;
    let (detail, is_already_so) = (detail(&reversal), reversal.plan.steps.is_empty());
    let mut done = reversal.apply(viewer, client)?;
    done.notices.extend(is_already_so.then(|| ALREADY.to_owned()));
    let again = done.id.map_or_else(String::new, |id| format!("\nUndo change {id} to make it again."));
    Ok(done.reply(format!("Undid {what}: {detail}{again}")))
}
