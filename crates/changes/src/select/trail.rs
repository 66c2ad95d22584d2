//! Following paths through the moves in history.
//!
//! A path stands for whatever has had that name. Its other names are found by going through the changes once backwards
//! and once forwards. Each holds only until the next move, so a temporary name that is used twice joins nothing.

use std::{
    collections::BTreeSet,
    ops::Bound,
    path::{Path, PathBuf},
};

use batas_boundary::Location;

use crate::{
    history::Entry,
    plan::{Plan, Step},
};

/// The default covers every path.
#[derive(Clone, Default)]
pub struct Trail {
    /// The given paths, and the names that their entries had before the changes.
    first: Names,
    /// The given paths, and the names that their entries have after the changes.
    last: Names,
}

/// What a change has to do with the paths.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    None,
    /// It only concerns a folder above one.
    Above,
    Touches,
}

impl Trail {
    /// `entries` has the newest first.
    pub fn of(paths: &[PathBuf], entries: &[Entry]) -> Self {
        Self::through(paths, entries).0
    }

    /// Whether a change does anything to one of the paths, or in it.
    pub fn touches(paths: &[PathBuf], entry: &Entry) -> bool {
        Self::through(paths, std::slice::from_ref(entry)).1 == [Bearing::Touches]
    }

    /// `entries` has the newest first. Also gives the bearing of each.
    pub(super) fn through(paths: &[PathBuf], entries: &[Entry]) -> (Self, Vec<Bearing>) {
        let given = Names(paths.iter().cloned().collect());
        let (mut first, mut last) = (given.clone(), given.clone());
        let mut bearings: Vec<_> = entries.iter().map(|entry| first.follow(entry, Plan::inverse, &given)).collect();
        for (entry, bearing) in entries.iter().zip(&mut bearings).rev() {
            *bearing = last.follow(entry, |plan| plan, &given).max(*bearing);
        }
        (Self { first, last }, bearings)
    }

    /// Whether what goes from one place to the other is among the paths, or in one of them.
    pub fn covers(&self, from: Option<&Location>, to: Option<&Location>) -> bool {
        self.first.0.is_empty()
            || from.is_some_and(|from| self.first.covers(&from.path()))
            || to.is_some_and(|to| self.last.covers(&to.path()))
    }

    /// Marks the steps of a net effect that the paths ask for. A path to which nothing happened but the move of a
    /// folder above it asks for that move.
    pub fn choose(&self, plan: &Plan) -> Vec<bool> {
        let mut chosen: Vec<_> =
            plan.steps.iter().map(|step| self.covers(step.from.as_ref(), step.to.as_ref())).collect();
        if self.first.0.is_empty() {
            return chosen;
        }
        let sides = plan.steps.iter().flat_map(|step| step.from.iter().chain(&step.to));
        let with_steps = Names(sides.map(Location::path).collect());
        for (step, is_chosen) in plan.steps.iter().zip(&mut chosen).filter(|(step, _)| step.is_move) {
            let is_only_carried = |name: &PathBuf| with_steps.at_or_below(name).next().is_none();
            *is_chosen |= step.to.as_ref().is_some_and(|to| self.last.at_or_below(&to.path()).any(is_only_carried));
        }
        chosen
    }
}

#[derive(Clone, Default)]
struct Names(BTreeSet<PathBuf>);

impl Names {
    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.0.contains(folder))
    }

    fn at_or_below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.0
            .range::<Path, _>((Bound::Included(path), Bound::Unbounded))
            .take_while(move |name| name.starts_with(path))
    }

    fn meets(&self, path: &Path) -> bool {
        self.covers(path) || self.at_or_below(path).next().is_some()
    }

    /// Carries the names through one change, which `turn` points in the direction of travel.
    fn follow(&mut self, entry: &Entry, turn: fn(Plan) -> Plan, given: &Self) -> Bearing {
        if !entry.intent.places.iter().any(|place| self.meets(&place.0.path())) {
            return Bearing::None;
        }
        let Ok(plan) = entry.plan().map(turn) else { return Bearing::Touches };
        let touches = |step: &Step| {
            let mut paths = step.from.iter().chain(&step.to).map(Location::path);
            paths.any(|path| if step.is_move { self.meets(&path) } else { self.covers(&path) })
        };
        let bearing = if plan.steps.iter().any(touches) { Bearing::Touches } else { Bearing::Above };
        let mut arrived = Vec::new();
        // The deepest first, since what moves by itself does not go along with its folder.
        let (mut gone, departures) = (BTreeSet::new(), plan.departures());
        for (index, from) in &departures {
            let to = plan.steps[*index].to.as_ref().map(Location::path);
            arrived.extend(to.clone().filter(|_| self.covers(from)));
            for name in self.at_or_below(from).filter(|name| gone.insert((*name).clone())) {
                let below = name.iter().skip(from.iter().count());
                arrived.extend(to.as_ref().map(|to| to.iter().chain(below).collect::<PathBuf>()));
            }
        }
        for name in gone.difference(&given.0) {
            self.0.remove(name);
        }
        self.0.extend(arrived);
        bearing
    }
}
