//! `undo_change` on the stage.
//!
//! Where nothing later builds on the changes, they are withdrawn: the stage is then just as if they had never been made,
//! and shows the person's own edits to those files again. Otherwise their inverse is fitted to the view and staged,
//! which merges around the later changes as an undo in history does.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::Location;

use super::{
    add::{Undoing, add_undoing},
    list::{find, is_visible, what},
    record::{Record, in_force, net_effect, undone_by},
};
use crate::{
    Context, Error, Reply, Result,
    apply::{Cause, Done},
    history::Intent,
    plan::{Places, Plan},
    show::tally,
    undo::fit,
};

const CONFLICTS_NAMED: usize = 20;

/// With `since`, every change of this connection from that id on.
pub fn undo_change(cx: &Context, id: Option<u64>, since: Option<u64>) -> Result<Reply> {
    let records = super::of(cx)?.0.records();
    let chosen = match (id, since) {
        (Some(_), Some(_)) => return Err(Error::refused("Give `id` or `since`, not both. Nothing was changed.")),
        (Some(id), None) => vec![standing(cx, &records, id)?],
        (None, Some(since)) => own_since(cx, &records, since)?,
        (None, None) => vec![newest(cx, &records)?],
    };
    let policy = cx.policy.for_many_paths();
    let places = Places::new(&policy, None);
    let (mut plan, withdraws) = (net_effect(&chosen).inverse(), can_be_withdrawn(&records, &chosen));
    let (name, detail) = match chosen[..] {
        [only] => (format!("staged change {}", only.head.id), what(cx, only)),
        _ => (format!("{} staged changes", chosen.len()), tally(&plan)),
    };
    if withdraws {
        // Another server may have staged it where this one may only read.
        let mut tops = chosen.iter().flat_map(|record| record.plan.tops());
        tops.find_map(|top| places.target(top).err().filter(Error::is_denial)).map_or(Ok(()), Err)?;
    } else {
        plan = fitted(cx, &places, plan, &name)?;
    }
    let undoing = Undoing { ids: chosen.iter().map(|record| record.head.id).collect(), withdraws };
    let cause = Cause::new("undo_change", cx.caller.client(), cx.changes.connection);
    let done = Done { version: None, ..add_undoing(cx, &cause, plan, undoing)? };
    let again = done.id.map_or_else(String::new, |id| format!("\nUndo change {id} to make it again."));
    Ok(done.reply(format!("Undid {name}: {detail}{again}")))
}

fn standing<'a>(cx: &Context, records: &'a [Arc<Record>], id: u64) -> Result<&'a Arc<Record>> {
    let record = find(cx, records, id)?;
    match undone_by(records).get(&id) {
        Some(by) => Err(Error::refused(format!("Change {id} is already undone. Undo change {by} to make it again."))),
        None => Ok(record),
    }
}

/// As in history: a connection gets its own newest change, or if it has made none, that of one that has ended.
fn newest<'a>(cx: &Context, records: &'a [Arc<Record>]) -> Result<&'a Arc<Record>> {
    let ((stage, store), own, undone) = (super::of(cx)?, cx.changes.connection, undone_by(records));
    let is_meant = |connection: u64| match stage.presence.get() {
        _ if connection == own => true,
        None if connection != Intent::PERSON => !store.is_connection_open(connection),
        _ => false,
    };
    let is_next = |record: &&Arc<Record>| {
        let head = &record.head;
        head.undoes.is_empty() && !undone.contains_key(&head.id) && is_meant(head.connection) && is_visible(cx, record)
    };
    records.iter().rev().find(is_next).ok_or_else(|| Error::refused("There is no change to undo in the stage."))
}

fn own_since<'a>(cx: &Context, records: &'a [Arc<Record>], since: u64) -> Result<Vec<&'a Arc<Record>>> {
    let (mut chosen, undone) = (in_force(records), undone_by(records));
    chosen.retain(|it| it.head.id >= since && it.head.connection == cx.changes.connection && is_visible(cx, it));
    // A change that another connection has taken back must not be taken back twice.
    let ids: HashSet<_> = chosen.iter().map(|record| record.head.id).collect();
    chosen.retain(|record| undone.get(&record.head.id).is_none_or(|undo| ids.contains(undo)));
    if chosen.is_empty() {
        return Err(Error::refused(format!("This connection has no staged change still standing from {since} on.")));
    }
    Ok(chosen)
}

/// Whether they are in force, and no later record touches a path at, above or below one of theirs.
fn can_be_withdrawn(records: &[Arc<Record>], chosen: &[&Arc<Record>]) -> bool {
    let ids: HashSet<_> = chosen.iter().map(|record| record.head.id).collect();
    let from_first = in_force(records).into_iter().skip_while(|record| !ids.contains(&record.head.id));
    let (own, later): (Vec<_>, Vec<_>) = from_first.partition(|record| ids.contains(&record.head.id));
    let paths: HashSet<PathBuf> = own.iter().flat_map(|record| record.locations()).map(Location::path).collect();
    let above: HashSet<&Path> = paths.iter().flat_map(|path| path.ancestors()).collect();
    let meets = |path: PathBuf| above.contains(path.as_path()) || path.ancestors().any(|folder| paths.contains(folder));
    own.len() == ids.len() && !later.iter().flat_map(|record| record.locations()).map(Location::path).any(meets)
}

fn fitted(cx: &Context, places: &Places, inverse: Plan, name: &str) -> Result<Plan> {
    let fit = fit(places, inverse, cx.control)?;
    if fit.conflicts.is_empty() {
        return Ok(fit.plan);
    }
    let conflicts = fit.conflicts.iter().filter(|conflict| !conflict.is_secondary).take(CONFLICTS_NAMED);
    let lines: String = conflicts.map(|it| format!("  {} {}.\n", places.shown(&it.place), it.reason)).collect();
    Err(Error::refused(format!(
        "Cannot undo {name}: later work is never overwritten. Nothing was changed.\n{lines}\
         If later changes of yours did that, undo them too: pass `since`."
    )))
}
