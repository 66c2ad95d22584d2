//! Which steps of a plan cannot be made without which others. Taking a part of a plan goes by this.

use std::{collections::HashMap, path::PathBuf};

use batas_boundary::Location;

use super::{Plan, carried, parent};

/// Pairs of indexes: a step, and one that it needs.
pub struct Needs {
    pairs: Vec<(usize, usize)>,
}

impl Needs {
    pub fn of(plan: &Plan) -> Self {
        let by_path =
            |sides: Vec<(usize, PathBuf)>| -> HashMap<_, _> { sides.into_iter().map(|(a, b)| (b, a)).collect() };
        let (departures, arrivals) = (by_path(plan.departures()), by_path(plan.arrivals()));
        let mut pairs = Vec::new();
        for (path, &index) in &arrivals {
            // The folder that it arrives in has to be there first.
            let folder = path.ancestors().skip(1).find_map(|folder| Some((folder, *arrivals.get(folder)?)));
            pairs.extend(folder.map(|(_, needed)| (index, needed)));
            // And what has its name has to go.
            let old_path = match folder {
                Some((folder, moved)) => plan.steps[moved].from.as_ref().map(|old| carried(path, folder, old).path()),
                None => Some(path.clone()),
            };
            pairs.extend(old_path.and_then(|path| departures.get(&path)).map(|needed| (index, *needed)));
        }
        for (path, &index) in &departures {
            let folder = departures.get(parent(path)).filter(|folder| plan.steps[**folder].to.is_none());
            // A folder can only be deleted once it is empty.
            pairs.extend(folder.map(|folder| (*folder, index)));
        }
        Self { pairs }
    }

    /// Adds what only holds where a conflict, not the person, leaves a step out: a file is not destroyed unless what was
    /// made from it is made too. In an inverse plan that reads: a copy does not go unless its original comes back.
    #[must_use]
    pub fn with_sources(mut self, plan: &Plan) -> Self {
        let mut made_from = HashMap::<PathBuf, Vec<usize>>::new();
        for (index, step) in plan.steps.iter().enumerate() {
            step.sources.iter().for_each(|source| made_from.entry(source.path()).or_default().push(index));
        }
        for (index, step) in plan.steps.iter().enumerate().filter(|_| !made_from.is_empty()) {
            let derived = |place: Option<&Location>| -> Vec<usize> {
                let path = place.map(Location::path).unwrap_or_default();
                path.ancestors().filter_map(|folder| made_from.get(folder)).flatten().copied().collect()
            };
            let destroyed = derived(step.from.as_ref().filter(|_| step.old_content().is_some()));
            let made = destroyed.into_iter().filter(|copy| plan.steps[*copy].new_content().is_some());
            self.pairs.extend(made.map(|copy| (index, copy)));
            let restored = derived(step.to.as_ref().filter(|_| step.new_content().is_some()));
            let removed = restored.into_iter().filter(|copy| plan.steps[*copy].deleted().is_some());
            self.pairs.extend(removed.map(|copy| (copy, index)));
        }
        self
    }

    /// Also marks all that the marked steps need.
    pub fn add_needed(&self, marked: &mut [bool]) {
        spread(self.pairs.iter().copied(), marked);
    }

    /// Also marks the deletion of each folder that the marked steps leave empty.
    pub fn add_emptied_folders(&self, plan: &Plan, marked: &mut [bool]) {
        let mut contents = HashMap::<_, Vec<_>>::new();
        self.pairs.iter().for_each(|(step, needed)| contents.entry(*step).or_default().push(*needed));
        for (index, _) in plan.departures().into_iter().filter(|(index, _)| plan.steps[*index].to.is_none()) {
            marked[index] |= contents.get(&index).is_some_and(|contents| contents.iter().all(|step| marked[*step]));
        }
    }

    /// Also marks all that needs the marked steps.
    pub fn add_dependent(&self, marked: &mut [bool]) {
        spread(self.pairs.iter().map(|(step, needed)| (*needed, *step)), marked);
    }
}

fn spread(pairs: impl Iterator<Item = (usize, usize)>, marked: &mut [bool]) {
    let mut next = HashMap::<_, Vec<_>>::new();
    pairs.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut pending: Vec<_> = (0..marked.len()).filter(|index| marked[*index]).collect();
    while let Some(index) = pending.pop() {
        for other in next.remove(&index).unwrap_or_default() {
            if !std::mem::replace(&mut marked[other], true) {
                pending.push(other);
            }
        }
    }
}

impl Plan {
    /// The marked steps, and then the others from where those leave things. The marked ones include all that they need.
    pub fn in_two(self, marked: &[bool]) -> (Self, Self) {
        let (taken, mut left) = self.split(marked);
        let moves = taken.steps.iter().filter(|step| step.is_move);
        let moves: HashMap<PathBuf, &Location> =
            moves.filter_map(|it| Some((it.place().path(), it.to.as_ref()?))).collect();
        for from in left.iter_mut().flat_map(|step| step.from.iter_mut().chain(&mut step.sources)) {
            let path = from.path();
            if let Some(moved) = path.ancestors().find_map(|folder| Some(carried(&path, folder, moves.get(folder)?))) {
                *from = moved;
            }
        }
        (taken, Self { steps: left })
    }

    /// The marked steps, and the others. The marked ones must include all that they need.
    pub fn split(self, marked: &[bool]) -> (Self, Vec<super::Step>) {
        let (mut kept, mut others) = (Self::default(), Vec::new());
        for (step, is_marked) in self.steps.into_iter().zip(marked) {
            if *is_marked { kept.steps.push(step) } else { others.push(step) }
        }
        // A file that only gets new content ends up wherever the moves that are left take it.
        let moves = kept.steps.iter().filter(|step| step.is_move);
        let moves: HashMap<PathBuf, Location> =
            moves.filter_map(|step| Some((step.place().path(), step.to.clone()?))).collect();
        for step in kept.steps.iter_mut().filter(|step| step.is_altered() && !step.is_move) {
            let path = step.place().path();
            let moved = path.ancestors().find_map(|folder| Some(carried(&path, folder, moves.get(folder)?)));
            step.to = moved.or_else(|| step.from.clone());
        }
        (kept, others)
    }
}
