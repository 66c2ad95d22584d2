//! Staging again what was discarded. The stage lets go of its contents at once, so they are copied first.

use std::{fs::File, sync::Arc};

use batas_boundary::{Location, Policy};

use super::{
    Chosen, Stage,
    decided::{self, Verdict},
    record::{Terms, in_force, locations, net_effect},
    take_turn,
};
use crate::{
    Control, Error, Result,
    apply::{Actor, Cause},
    history::{Intent, Recorder},
    plan::{Content, Data, Places, Plan, Stream},
    undo::{Fit, fit},
};

/// In place of a tool's name.
const PUT_BACK: &str = "put_back_by_the_user";
/// Less than this is kept in memory, so that a discard still frees a full disk.
const MEMORY_BYTES: u64 = 64 << 20;

pub struct Discarded {
    /// From where the rest of the stage leaves things.
    plan: Plan,
    terms: Option<Terms>,
}

impl Chosen<'_> {
    /// A copy of what is chosen or, where a step was amended, of the `part` that this takes out of it.
    pub(crate) fn copy_to_stage_again(&self, part: Option<Plan>) -> Result<Discarded> {
        let others: Vec<_> = self.marked.iter().map(|is_marked| !is_marked).collect();
        let mut plan = part.unwrap_or_else(|| self.plan.clone().in_two(&others).1);
        let no_room = |cause: std::io::Error| {
            Error::refused(format!(
                "It cannot be kept for putting back: {cause}. Nothing was changed. `batas discard` drops it for good."
            ))
        };
        let (control, mut room, mut scratch) = (Control::default(), MEMORY_BYTES, None::<(Arc<File>, u64)>);
        for content in plan.contents_mut().filter(|content| !matches!(content.data, Data::Missing)) {
            let stream = Stream::own(content);
            let data = if let Some(left) = room.checked_sub(content.size) {
                room = left;
                Data::Memory(Arc::new(stream.to_vec(&control)?))
            } else {
                let (file, end) = match &mut scratch {
                    Some(scratch) => scratch,
                    none => none.insert((Arc::new(tempfile::tempfile_in(self.history.folder()).map_err(no_room)?), 0)),
                };
                stream.write_to(file, *end, &control, &no_room)?;
                Data::Open(Arc::clone(file), std::mem::replace(end, *end + content.size))
            };
            *content = Content { data, ..content.clone() };
        }
        let first = self.marked.iter().position(|is_marked| *is_marked).or(self.amended);
        let terms = first.and_then(|step| self.terms_of[step].first()).map(|terms| self.terms[*terms].clone());
        Ok(Discarded { plan, terms })
    }
}

impl Recorder {
    /// Under the rules that it was first staged under, or in a chat those of its server.
    pub(crate) fn stage_again(&self, discarded: &Discarded, reach: Option<&Policy>) -> Result<()> {
        let (history, control, stage) = (self.history()?, Control::default(), Stage::default());
        let Discarded { plan, terms } = discarded;
        let rules = terms.as_ref().map(|terms| terms.rules.clone()).unwrap_or_default();
        let policy =
            reach.map_or_else(|| rules.policy(plan.steps.iter().flat_map(locations)), |policy| Ok(policy.clone()))?;
        let _turn = take_turn(history, &control)?;
        let view = stage.view(history, &policy, true, &control)?.for_many_paths();
        let places = Places::new(&view, None);
        let in_place = terms.as_ref().is_some_and(|terms| terms.in_place);
        let actor = Actor { policy: &view, control: &control, recorder: self, in_place };
        let cause = Cause::new(PUT_BACK, String::new(), Intent::PERSON);
        let Fit { plan: fitted, conflicts } = fit(&places, plan.clone(), &control)?;
        if let Some(conflict) = conflicts.iter().find(|conflict| !conflict.is_secondary) {
            let staged = stage.with_log(|log| Some(net_effect(&in_force(&log.records)))).unwrap_or_default();
            let own: Vec<_> = plan.steps.iter().flat_map(locations).map(Location::path).collect();
            let meets =
                |at: &Location| own.iter().any(|path| path.starts_with(at.path()) || at.path().starts_with(path));
            if staged.steps.iter().flat_map(locations).any(meets) {
                let (shown, reason) = (places.shown(&conflict.place), &conflict.reason);
                return Err(Error::refused(format!(
                    "It cannot be staged again: {shown} {reason}. Nothing was changed."
                )));
            }
            // Only the disk is in its way, as it may have been before. The review shows that as a conflict.
            let mut plan = plan.clone();
            plan.steps.iter_mut().for_each(|step| step.seen = None);
            stage.append(actor, &cause, plan, Vec::new())?;
        } else {
            stage.add(actor, &cause, fitted)?;
        }
        decided::note(history, Verdict::StagedAgain, None, plan.tops());
        Ok(())
    }
}
