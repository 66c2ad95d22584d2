//! Taking back something new that has already been given its name.
//!
//! Nothing is removed unless it is proved to be what the change built. From the moment that a new file or folder has
//! its name, the person can edit it or save into it, and after a kill they may do so for days. The proof is by content,
//! since times and file numbers cannot be trusted on every disk.

use std::{
    collections::{HashMap, HashSet},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use batas_boundary::{Access, Kind, Location, Slot};

use super::{Work, discard::below, script::slot_of};
use crate::{
    Result,
    history::{Call, Script, Spot},
    plan::{Content, Plan, Stream, carried},
};

/// What a change builds, by the path that each entry gets.
pub struct Expected {
    made: HashMap<PathBuf, Built>,
    /// A move to another disk is a copy and a deletion. These give the old location of what is moved, and then where
    /// each deleted entry waits.
    moves: HashMap<PathBuf, Location>,
    originals: HashMap<PathBuf, (Spot, PathBuf)>,
    /// The temporary names that hold something of the user's, not something new.
    set_aside: HashSet<u64>,
}

#[derive(Clone)]
enum Built {
    Folder,
    Link(PathBuf),
    File(Content),
}

impl Expected {
    pub fn of(plan: &Plan, script: &Script) -> Self {
        let (mut made, mut moves, mut originals) = (HashMap::new(), HashMap::new(), HashMap::new());
        for step in &plan.steps {
            let Some(to) = &step.to else { continue };
            moves.extend(step.is_move.then(|| (to.path(), step.place().clone())));
            let built = match (step.new_content(), &step.link) {
                (Some(content), _) => Built::File(content.clone()),
                (None, _) if step.from.is_some() => continue,
                (None, Some(target)) => Built::Link(target.clone()),
                (None, None) => Built::Folder,
            };
            made.insert(to.path(), built);
        }
        for discard in script.discards.iter().filter(|_| !moves.is_empty()) {
            let entries = discard.entries.iter().map(|(beneath, _)| beneath.path());
            originals.extend(entries.map(|at| (discard.was.0.join(&at).path(), (discard.spot.clone(), at))));
        }
        let aside = |call: &Call| if let Call::Rename { to, .. } = call { to.temporary } else { None };
        Self { made, moves, originals, set_aside: script.first.iter().filter_map(aside).collect() }
    }

    /// Whether what a rename starts from was built by the change.
    pub fn is_new(&self, from: &Spot) -> bool {
        from.temporary.is_some_and(|temporary| !self.set_aside.contains(&temporary))
    }

    /// Sorts what is at `top` and below it. Each folder comes before what it holds.
    pub fn sort(&self, work: &Work, top: &Slot) -> Sorted {
        let (mut sorted, mut pending, place) = (Sorted::default(), vec![PathBuf::new()], top.location());
        while let Some(beneath) = pending.pop() {
            let _ = work.control.advance(1);
            let is_own = below(top, beneath.clone()).and_then(|slot| {
                let expected = self.at(work, &place.join(&beneath).path());
                match (expected, built_at(work, &slot)?) {
                    (Some(Built::Folder), Some(Built::Folder)) => {
                        slot.open_dir()?.list_whole(|name, _| {
                            pending.push(beneath.join(name));
                            ControlFlow::Continue(())
                        })?;
                        sorted.own.push((slot, Kind::Directory));
                    }
                    (Some(Built::Link(a)), Some(Built::Link(b))) if a == b => sorted.own.push((slot, Kind::Link)),
                    (Some(Built::File(a)), Some(Built::File(b))) if a.equals(&b) => sorted.own.push((slot, Kind::File)),
                    _ => return Ok(false),
                }
                Ok(true)
            });
            sorted.others.extend((!is_own.unwrap_or(false)).then(|| place.join(&beneath)));
        }
        sorted
    }

    fn at(&self, work: &Work, path: &Path) -> Option<Built> {
        self.made.get(path).cloned().or_else(|| {
            let old = path.ancestors().find_map(|folder| Some(carried(path, folder, self.moves.get(folder)?)))?;
            // Where no folder can be renamed, the old ones have been removed, and only their files wait.
            let Some((spot, beneath)) = self.originals.get(&old.path()) else { return Some(Built::Folder) };
            built_at(work, &below(&slot_of(work, spot).ok()?, beneath.clone()).ok()?).ok()?
        })
    }
}

#[derive(Default)]
pub struct Sorted {
    own: Vec<(Slot, Kind)>,
    /// What someone else has changed or added, and what cannot be read.
    pub others: Vec<Location>,
}

impl Sorted {
    /// Leaves the others, and the folders that they are in.
    pub fn remove_own(&self) {
        for (slot, kind) in self.own.iter().rev() {
            let _ = if *kind == Kind::Directory { slot.remove_dir() } else { slot.remove_file() };
        }
    }
}

fn built_at(work: &Work, slot: &Slot) -> Result<Option<Built>> {
    let Some(meta) = slot.meta()? else { return Ok(None) };
    Ok(match meta.kind {
        Kind::Directory => Some(Built::Folder),
        Kind::Link => Some(Built::Link(slot.read_link()?)),
        Kind::File => {
            let file = slot.open(Access::Read)?;
            Some(Built::File(Stream::range(&file, slot.shown(), 0, meta.size).digest(work.control)?))
        }
        Kind::Special => None,
    })
}
