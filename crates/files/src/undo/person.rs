//! Undoing a selection, for the person at the terminal.

use std::{collections::HashMap, path::PathBuf};

use batas_boundary::Kind;

use super::{ALREADY, Reversal, newest_standing, take_turn};
use crate::{
    Control, Error, Result,
    apply::{check, refusal},
    history::{Changes, Entry},
    plan::Places,
    show::{Diff, Selected, Selection, Viewer, counted, tally},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct UndoOptions {
    pub dry_run: bool,
    pub skip_conflicts: bool,
}

pub struct Outcome {
    /// What was asked for, such as "job 12" or "change 3".
    pub what: String,
    /// The tool and paths of one change, or a tally of what the undo does.
    pub detail: String,
    /// What is taken back, and what is left because it is in conflict.
    pub diff: Diff,
    /// The undo's own id; `None` after a dry run, or if there was nothing to do.
    pub id: Option<u64>,
    pub notices: Vec<String>,
}

impl Changes {
    /// With nothing selected, the newest change still standing in the directory that the person stands in.
    pub fn undo_selection(&self, selection: &Selection, options: UndoOptions) -> Result<Outcome> {
        let control = Control::default();
        let viewer = Viewer::new(self, None, &control)?;
        let _turn = take_turn(&viewer)?;
        let (mut selected, is_one) = select(&viewer, selection)?;
        let summary = is_one.then(|| viewer.summary(&selected.entries[0]));
        let what = match (&summary, selected.job) {
            (Some(summary), _) => format!("change {}", summary.id),
            (None, Some(job))
                if selection.since.is_none() && selection.paths.is_empty() && selected.notes.is_empty() =>
            {
                format!("job {job}")
            }
            (None, Some(job)) => format!("part of job {job}"),
            (None, None) => counted(selected.entries.len(), "change"),
        };
        let mut notices = std::mem::take(&mut selected.notes);
        let reversal = selected.reversal(&viewer)?;
        if let Some(refusal) = reversal.refusal(&viewer, &what).filter(|_| !options.skip_conflicts) {
            return Err(refusal);
        }
        let diff = Diff::of_reversal(&viewer, &reversal)?;
        let detail = summary.map_or_else(|| tally(&reversal.plan), |summary| summary.what());
        let is_idle = reversal.plan.steps.is_empty();
        // One change is marked as undone even so, or a bare `batas undo` would never get past it.
        let is_only_marked = is_idle && is_one && reversal.conflicts.is_empty();
        notices.extend(is_only_marked.then(|| ALREADY.to_owned()));
        let mut id = None;
        if options.dry_run {
            reversal.check_under_own_rules(&viewer)?;
            let places = Places::new(&reversal.policy, Some(viewer.store.shelf()));
            refusal(check(&places, &reversal.plan, &control)?, &reversal.plan, false)?;
        } else if !is_idle || is_only_marked {
            let done = reversal.apply(&viewer, String::new())?;
            id = done.id;
            notices.extend(done.notices);
        }
        Ok(Outcome { what, detail, diff, id, notices })
    }

    /// The files of a selection that were there before it. Each one's `old` is as it was then.
    pub fn old_versions(&self, selection: &Selection) -> Result<Diff> {
        let control = Control::default();
        let viewer = Viewer::new(self, None, &control)?;
        let (effect, trail) = select(&viewer, selection)?.0.effect(&viewer)?;
        // The reversal has later edits merged in, so it serves only where history has no whole content.
        let recorded = effect.plan.steps.iter().filter_map(|step| {
            let first = step.revisions.first().filter(|first| first.at.is_none())?;
            Some((step.from.as_ref()?.path(), first.old.clone()?))
        });
        let mut recorded: HashMap<PathBuf, _> = recorded.collect();
        let chosen = trail.choose(&effect.plan);
        let mut diff = Diff::of_reversal(&viewer, &Reversal::of_marked(&viewer, effect, chosen)?)?;
        diff.files.retain(|file| file.from.is_some() && trail.covers(file.from.as_ref(), file.to.as_ref()));
        for file in diff.files.iter_mut().filter(|file| file.kind == Kind::File) {
            match file.from.as_ref().and_then(|from| recorded.remove(&from.path())) {
                Some(content) => file.old.parts = vec![content],
                // It was only moved, and cannot be found.
                None => file.old.is_only_the_end |= file.old.parts.is_empty(),
            }
        }
        Ok(diff)
    }
}

/// Also says whether one change is meant.
fn select(viewer: &Viewer, selection: &Selection) -> Result<(Selected, bool)> {
    let id = match selection.id {
        None if !selection.is_everything() => return Ok((selection.some_entries(viewer)?, false)),
        None => {
            let directory = selection.directory(viewer.changes)?;
            let is_here = |entry: &Entry| {
                let mut paths = entry.intent.places.iter().map(|place| place.0.path());
                directory.as_ref().is_none_or(|directory| paths.any(|path| path.starts_with(directory)))
            };
            newest_standing(viewer, is_here)?.id
        }
        Some(id) => id,
    };
    let selected = Selection { id: Some(id), ..Selection::default() }.some_entries(viewer)?;
    match viewer.store.undone_by(&selected.entries[0]) {
        Some(by) => Err(Error::refused(format!("Change {id} is already undone. Undo change {by} to make it again."))),
        None => Ok((selected, true)),
    }
}
