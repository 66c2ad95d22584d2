//! Taking staged changes back by leaving them out.
//!
//! That works where nothing later builds on them. The stage is then just as if they had never been made, and shows the
//! person's own edits to those files again. Otherwise an undo is fitted and staged like any other change.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use batas_boundary::Location;

use super::{Stage, log::Log};

impl Stage {
    /// The records to leave out so that the `selected` are gone. `None` if one of the `standing` among them is not in
    /// force, or if a later record touches a path at, above or below one of theirs.
    pub(crate) fn withdrawable(&self, selected: &[u64], standing: &[u64]) -> Option<Vec<u64>> {
        let withdrawable = |log: &Log| {
            let ids: HashSet<_> = selected.iter().copied().filter(|id| !log.withdrawn.contains(id)).collect();
            let from_first = &log.records[log.index_of(*ids.iter().min()?)?..];
            let in_force = from_first.iter().filter(|record| !log.withdrawn.contains(&record.head.id));
            let (own, later): (Vec<_>, Vec<_>) = in_force.partition(|record| ids.contains(&record.head.id));
            let paths: HashSet<PathBuf> = own.iter().flat_map(|it| it.locations()).map(Location::path).collect();
            let above: HashSet<&Path> = paths.iter().flat_map(|path| path.ancestors()).collect();
            let meets = |path: PathBuf| above.contains(&*path) || path.ancestors().any(|folder| paths.contains(folder));
            let is_built_on = later.iter().flat_map(|record| record.locations()).map(Location::path).any(meets);
            let is_possible = !is_built_on && standing.iter().all(|id| ids.contains(id));
            is_possible.then(|| own.iter().map(|record| record.head.id).collect())
        };
        self.with_log(withdrawable)
    }
}
