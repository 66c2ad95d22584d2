//! Narrowing what was chosen to some of its steps, or to a part of one file's new content, as the review page does.

use batas_boundary::Location;

use super::{Action, Chosen};
use crate::{
    Error, Result,
    plan::{Content, Needs, Plan, Revision, Step, is_same},
};

impl Chosen<'_> {
    /// The net effect of the whole stage, and which of its steps are chosen.
    pub fn steps(&self) -> (&Plan, &[bool]) {
        (&self.plan, &self.marked)
    }

    /// Chooses only these steps, and those that cannot be parted from them. Fails if that reaches beyond what was chosen.
    pub(crate) fn narrow(&mut self, mut marked: Vec<bool>, action: Action) -> Result<()> {
        let needs = Needs::of(&self.plan);
        let spread = |marked: &mut [bool]| match action {
            Action::Apply => needs.add_needed(marked),
            Action::Discard => needs.add_dependent(marked),
        };
        spread(&mut marked);
        // A folder that is made or deleted goes with the last thing in it.
        let effect = if action == Action::Apply { self.plan.clone() } else { self.plan.clone().inverse() };
        let mut with_folders = marked.clone();
        Needs::of(&effect).add_emptied_folders(&effect, &mut with_folders);
        spread(&mut with_folders);
        let is_within = |new: &Vec<bool>| new.iter().zip(&self.marked).all(|(new, old)| *old || !new);
        self.marked = [with_folders, marked].into_iter().find(is_within).ok_or_else(|| {
            Error::refused(
                "Staged changes that this review does not show depend on that. Nothing was changed. \
                 `batas review --staged` with no --path shows them all.",
            )
        })?;
        Ok(())
    }

    /// Chooses only to take the file at `place` from `now` to `partly`. Its step stays, and leads from there to `wholly`.
    pub(crate) fn narrow_to_apply(&mut self, index: usize, place: &Location, [now, partly, wholly]: [Vec<u8>; 3]) {
        let partly = Content::of(partly);
        let first = Step::revise(place.clone(), Revision::whole(Some(Content::of(now)), Some(partly.clone())));
        self.plan.steps.push(Step { causes: self.plan.steps[index].causes.clone(), ..first });
        self.terms_of.push(self.terms_of[index].clone());
        self.amend(index, partly, Content::of(wholly));
        self.marked.push(true);
    }

    /// Chooses only a step that is in conflict, made to start from what the file at `place` holds `now`.
    pub(crate) fn narrow_to_overwrite(&mut self, index: usize, place: &Location, now: Vec<u8>) {
        let step = &mut self.plan.steps[index];
        step.revisions = vec![Revision::whole(Some(Content::of(now)), step.new_content().cloned())];
        if step.from.replace(place.clone()).is_none() {
            step.new_attributes = None;
        }
        self.marked.fill(false);
        self.marked[index] = true;
    }

    /// Chooses to discard all of a step's new content that is not in `left`.
    pub(crate) fn narrow_to_discard(&mut self, index: usize, now: Vec<u8>, left: Vec<u8>) {
        self.amend(index, Content::of(now), Content::of(left));
    }

    /// Gives a step other contents, and chooses nothing. What the person has edited since it was staged is in both.
    fn amend(&mut self, index: usize, old: Content, new: Content) {
        let revision = Some(Revision::whole(Some(old), Some(new))).filter(|it| !is_same(&it.old, &it.new));
        self.plan.steps[index].revisions = revision.into_iter().collect();
        self.amended = Some(index);
        self.marked.fill(false);
    }
}
