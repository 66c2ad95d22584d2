//! Applying or discarding a part of the stage.
//!
//! An apply changes two things, the folder and the log, and a kill may come between them. Comparing the stage with the
//! folder afterwards could not tell whether a swap of two names has been made. So the log of what will be left is
//! written first, beside the one in use, and the change puts it in place as it joins history. Whoever finishes the
//! change, this process or one that recovers it, does both.

use std::collections::BTreeSet;

use batas_boundary::{Kind, Policy};

use super::{
    Chosen,
    decided::{self, Verdict},
    live,
    record::locations,
    rest, unwritable,
};
use crate::{
    Control, Error, Result,
    apply::{Actor, Cause, apply, check},
    history::{APPLY, Intent, StoredRules},
    plan::{Needs, Places, Plan},
    show::{Diff, OnDisk, tally},
    undo::fit,
};

/// What an apply did.
#[derive(Debug, Default)]
pub struct Applied {
    /// Its change in history; `None` if the folder needed none.
    pub id: Option<u64>,
    /// Such as "2 files made, 1 folder moved".
    pub tally: String,
    /// A sentence on each conflict that was skipped.
    pub skipped: Vec<String>,
    pub notices: Vec<String>,
}

impl Chosen<'_> {
    /// Makes it one change in history, merged around what has changed in the folder since it was staged.
    pub fn apply(mut self, skips_conflicts: bool) -> Result<Applied> {
        let control = Control::default();
        let policy = self.policy()?;
        let (plan, skipped) = self.without_conflicts(&policy, &control)?;
        if !skipped.is_empty() && !skips_conflicts {
            return Err(Error::refused(format!(
                "Cannot apply: later work is never overwritten. Nothing was changed.\n  {}\n\
                 --skip-conflicts applies the rest, and `batas discard --path P` drops what is staged for a path.",
                skipped.join("\n  ")
            )));
        }
        let mut applied = Applied { tally: tally(&plan), skipped, ..Applied::default() };
        let Some(log) = self.log.as_ref().filter(|_| !self.is_empty() || applied.skipped.is_empty()) else {
            return Ok(applied);
        };
        if plan.steps.is_empty() {
            self.replace_log(rest::after_apply(&self))?;
            self.note([Verdict::Applied, Verdict::PartlyApplied], None);
            return Ok(applied);
        }
        let terms: Vec<_> = self.marked_terms().into_iter().map(|index| &self.terms[index]).collect();
        let client = log.records.last().map(|record| record.head.client.clone()).unwrap_or_default();
        let mut cause = Cause::new(APPLY, client, Intent::PERSON);
        // An entry has one set of rules for its undo, and one server's must not hold up another's steps.
        cause.rules = terms.first().map(|first| first.rules.clone()).filter(|it| terms.iter().all(|t| t.rules == *it));
        cause.cap = terms.iter().map(|terms| terms.cap).max();
        let in_place = !terms.is_empty() && terms.iter().all(|terms| terms.in_place);
        let actor = Actor { policy: &policy, control: &control, recorder: self.recorder, in_place };

        crate::checkpoint::before_change(self.recorder, &plan, &mut cause, &control);
        let prepared =
            rest::write(&self, rest::after_apply(&self)).and_then(|()| log.make_servers_reread().map_err(unwritable));
        let done = prepared.and_then(|()| apply(actor, &cause, plan, None));
        let settled = live::settle(self.history);
        let done = done?;
        self.note([Verdict::Applied, Verdict::PartlyApplied], done.id);
        (applied.id, applied.notices) = (done.id, done.notices);
        applied.notices.extend(settled.err().map(|cause| cause.to_string()));
        let evicted = cause.cap.map_or(Ok(()), |cap| self.history.make_room(cap));
        if let Err(cause) = evicted.and_then(|()| self.history.let_go_of(log.stored_bytes)) {
            tracing::warn!("old changes cannot be removed from history: {cause}");
        }
        Ok(applied)
    }

    /// What applying it would do to the folder as it is now, with what is in conflict.
    pub fn diff(&self) -> Result<Diff> {
        let (control, part) = (Control::default(), rest::numbered(&self.plan).split(&self.marked).0);
        let policy = self.policy()?;
        let places = Places::new(&policy, None);
        let fit = fit(&places, part, &control)?;
        let mut diff = Diff::new(&places, &fit.plan, &fit.conflicts, OnDisk::Before, &control)?;
        let refusals = self.refusals(&places, &fit.plan, &control)?;
        diff.notes.extend(refusals.into_iter().map(|(_, refusal)| format!("Conflict: {refusal}")));
        Ok(diff)
    }

    /// Leaves out what is in conflict, and gives a sentence on each such path.
    pub(crate) fn leave_conflicts(&mut self) -> Result<Vec<String>> {
        Ok(self.without_conflicts(&self.policy()?, &Control::default())?.1)
    }

    /// Drops it from the stage for good.
    pub fn discard(self) -> Result<()> {
        self.replace_log(rest::after_discard(&self))?;
        self.note([Verdict::Discarded, Verdict::PartlyDiscarded], None);
        Ok(())
    }

    fn note(&self, [wholly, partly]: [Verdict; 2], change: Option<u64>) {
        let marked =
            self.plan.steps.iter().zip(&self.marked).filter(|(_, is_marked)| **is_marked).map(|(step, _)| step);
        let (verdict, steps): (_, Vec<_>) = match self.amended {
            Some(index) => (partly, vec![&self.plan.steps[index]]),
            None => (wholly, marked.collect()),
        };
        // A folder is named only if no file says more.
        let has_files = steps.iter().any(|step| step.kind != Kind::Directory);
        let named = steps.into_iter().filter(|step| step.kind != Kind::Directory || step.is_move || !has_files);
        decided::note(
            self.history,
            verdict,
            change,
            named.map(|step| step.to.as_ref().unwrap_or(step.place())).collect(),
        );
    }

    /// At the terminal it has no rules, since each step is judged by those that it was staged under.
    fn policy(&self) -> Result<Policy> {
        let open = || StoredRules::default().policy(self.part().steps.iter().flat_map(locations));
        Ok(self.reach.clone().map_or_else(open, Ok)?.for_many_paths())
    }

    fn replace_log(&self, left: Plan) -> Result<()> {
        if !rest::would_differ(self) {
            return Ok(());
        }
        self.history.using_reserve(|| {
            let replaced =
                rest::write(self, left.clone()).and_then(|()| self.history.advance_stage().map_err(unwritable));
            replaced.inspect_err(|_| drop(self.history.drop_next_stage()))
        })?;
        if self.log.as_ref().is_some_and(|log| log.stored_bytes > 0)
            && let Err(cause) = self.history.sweep(true)
        {
            tracing::warn!("what was staged cannot be removed from the state folder yet: {cause}");
        }
        Ok(())
    }

    /// Unmarks each step that cannot be made, with all that needs it. Gives the others as they fit the folder now, and
    /// a sentence on each conflict.
    fn without_conflicts(&mut self, policy: &Policy, control: &Control) -> Result<(Plan, Vec<String>)> {
        let (places, needs, mut sentences) =
            (Places::new(policy, None), Needs::of(&self.plan).with_sources(&self.plan), Vec::new());
        loop {
            let fit = fit(&places, rest::numbered(&self.plan).split(&self.marked).0, control)?;
            let mut blocked = vec![false; self.marked.len()];
            let mut block = |causes: &[u64]| causes.iter().for_each(|index| blocked[*index as usize] = true);
            for conflict in &fit.conflicts {
                block(&conflict.step.causes);
                if !conflict.is_secondary {
                    sentences.push(format!("{} {}.", places.shown(&conflict.place), conflict.reason));
                }
            }
            for (step, refusal) in self.refusals(&places, &fit.plan, control)? {
                block(&fit.plan.steps[step].causes);
                sentences.push(refusal.to_string());
            }
            if !blocked.contains(&true) {
                sentences.dedup();
                return Ok((fit.plan, sentences));
            }
            needs.add_dependent(&mut blocked);
            self.marked.iter_mut().zip(blocked).for_each(|(is_marked, is_blocked)| *is_marked &= !is_blocked);
        }
    }

    /// The steps that the system would refuse, or the rules that they were staged under.
    fn refusals(&self, places: &Places, fitted: &Plan, control: &Control) -> Result<Vec<(usize, Error)>> {
        let mut refusals: Vec<_> = check(places, fitted, control)?.into_iter().map(|it| (it.step, it.error)).collect();
        for terms in self.marked_terms() {
            let is_own = |step: usize| {
                fitted.steps[step].causes.iter().any(|index| self.terms_of[*index as usize].contains(&terms))
            };
            let own = (0..fitted.steps.len()).filter(|step| is_own(*step));
            let policy = self.terms[terms].rules.policy(own.flat_map(|step| locations(&fitted.steps[step])))?;
            let problems = check(&Places::new(&policy.for_many_paths(), None), fitted, control)?;
            let by_rule = problems.into_iter().filter(|problem| is_by_rule(&problem.error) && is_own(problem.step));
            for problem in by_rule {
                // The error has the real path.
                let shown = places.shown(fitted.steps[problem.step].place());
                let hidden = Error::Denied(format!("{shown} is refused by the rules that it was staged with."));
                refusals.push((problem.step, if places.policy.hides_paths() { hidden } else { problem.error }));
            }
        }
        Ok(refusals)
    }

    fn marked_terms(&self) -> BTreeSet<usize> {
        let marked = self.terms_of.iter().zip(&self.marked).filter(|(_, is_marked)| **is_marked);
        marked.flat_map(|(terms, _)| terms).copied().collect()
    }
}

fn is_by_rule(error: &Error) -> bool {
    matches!(error, Error::Boundary(batas_boundary::Error::Denied(why)) if why.rule().is_some())
}
