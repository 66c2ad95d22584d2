//! A change as a value.
//!
//! A [`Plan`] is a set of steps that take effect together, not one after another. Each step is about one file, folder or
//! link, and has a path in the tree as it is before the plan and a path in the tree as it is afterwards. So a swap is
//! two steps with no third name, and the inverse of a plan is each step with its two sides exchanged.
//!
//! Nothing here changes the disk. A tool returns a plan, `apply` carries it out, `show` describes it, [`Net`] joins
//! several into one, and `lay` puts one into an overlay, so that reads see it as if it had been carried out.

mod content;
mod identity;
mod lay;
mod needs;
mod net;
mod places;
mod survey;

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use batas_boundary::{Kind, Location, Meta, disk::Attributes};
pub use content::{Content, Data, Stream};
pub use identity::identity;
pub(crate) use identity::{attributes_of, has_attributes};
pub use lay::lay;
pub(crate) use lay::lay_admitting;
pub(crate) use needs::Needs;
pub use net::Net;
pub use places::Places;
pub use survey::{MAX_DEPTH, MAX_ENTRIES, survey};

/// The largest file whose content is changed in memory.
pub const MAX_EDIT_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default)]
#[must_use = "a plan changes nothing until it is applied"]
pub struct Plan {
    pub steps: Vec<Step>,
}

/// What happens to one entry. A folder that is made or deleted has a step for each thing in it; one that moves has not.
#[derive(Clone, Debug)]
pub struct Step {
    /// Where it is before; `None` if the plan makes it.
    pub from: Option<Location>,
    /// Where it is afterwards; `None` if the plan deletes it.
    pub to: Option<Location>,
    /// Whether it is renamed itself. Its two paths also differ when a folder above it moves.
    pub is_move: bool,
    pub kind: Kind,
    /// The target of a link that is made or deleted.
    pub link: Option<PathBuf>,
    /// What happens to a file's content. There are several only where something else changed the file in between.
    pub revisions: Vec<Revision>,
    /// Those of an entry that is deleted, for making it again. See also [`Self::is_remade`].
    pub old_attributes: Option<Box<Attributes>>,
    /// `None` gives what is made, or made again, the system's defaults, and leaves anything else with its own.
    pub new_attributes: Option<Box<Attributes>>,
    /// How the entry was when the step was worked out.
    pub seen: Option<Stamp>,
    /// The [`identity`] of what is moved.
    pub identity: Option<u64>,
    /// The files and folders that a copy, an archive or an unpacked file was made from, at their paths before the plan.
    pub sources: Vec<Location>,
    /// The changes in history, or the numbered steps of a call, that this step is the net effect of.
    pub causes: Vec<u64>,
}

/// One content taking the place of another. `None` stands for no file.
#[derive(Clone, Debug)]
pub struct Revision {
    /// If set, both sides are only what follows this offset, so that an append costs no more than its tail.
    pub at: Option<u64>,
    pub old: Option<Content>,
    pub new: Option<Content>,
}

/// Enough of a file's state to tell that something has changed it. The change time is left out, since that also moves
/// when another name of the file comes or goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: SystemTime,
    pub mode: u32,
    pub owner: (u32, u32),
}

impl Stamp {
    pub fn of(meta: &Meta) -> Self {
        let Meta { size, modified, mode, owner, group, .. } = *meta;
        Self { inode: meta.lasting_inode(), size, modified, mode, owner: (owner, group) }
    }
}

impl Plan {
    pub fn of(step: Step) -> Self {
        Self { steps: vec![step] }
    }

    pub fn inverse(self) -> Self {
        Self { steps: self.steps.into_iter().map(Step::inverse).collect() }
    }

    /// The indexes and old paths of the steps that free a name, the deepest first.
    pub fn departures(&self) -> Vec<(usize, PathBuf)> {
        let mut departures = self.by_depth(Step::departs);
        departures.reverse();
        departures
    }

    /// The indexes and new paths of the steps that take a name, the shallowest first.
    pub fn arrivals(&self) -> Vec<(usize, PathBuf)> {
        self.by_depth(Step::arrives)
    }

    fn by_depth(&self, side: fn(&Step) -> Option<&Location>) -> Vec<(usize, PathBuf)> {
        let sides = self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, side(step)?.path())));
        let mut sides: Vec<_> = sides.collect();
        sides.sort_by_cached_key(|(_, path)| path.iter().count());
        sides
    }

    /// The places that a summary names: all but those inside a folder that is made or deleted along with them.
    pub fn tops(&self) -> Vec<&Location> {
        let folders = |side: fn(&Step) -> Option<&Location>| -> std::collections::HashSet<PathBuf> {
            self.steps.iter().filter(|step| step.kind == Kind::Directory).filter_map(side).map(Location::path).collect()
        };
        let (made, deleted) = (folders(Step::made), folders(Step::deleted));
        let mut tops = Vec::new();
        for step in &self.steps {
            match (&step.from, &step.to) {
                (None, Some(to)) if made.contains(parent(&to.path())) => {}
                (Some(from), None) if deleted.contains(parent(&from.path())) => {}
                (from, to) => tops.extend(from.iter().filter(|_| step.departs().is_some()).chain(to)),
            }
        }
        tops
    }
}

impl Step {
    pub fn new(from: Option<Location>, to: Option<Location>, kind: Kind) -> Self {
        let (is_move, link, revisions, old_attributes, new_attributes, seen, identity, sources, causes) =
            Default::default();
        Self {
            from,
            to,
            is_move,
            kind,
            link,
            revisions,
            old_attributes,
            new_attributes,
            seen,
            identity,
            sources,
            causes,
        }
    }

    pub fn new_folder(at: Location) -> Self {
        Self::new(None, Some(at), Kind::Directory)
    }

    pub fn new_file(at: Location, content: Content) -> Self {
        Self { revisions: vec![Revision::whole(None, Some(content))], ..Self::new(None, Some(at), Kind::File) }
    }

    /// New content for the file that `meta` describes.
    pub fn rewrite(at: Location, meta: &Meta, new: Content) -> Self {
        let revision = Revision::whole(Some(Content::on_disk(at.clone(), meta.size)), Some(new));
        Self { seen: Some(Stamp::of(meta)), ..Self::revise(at, revision) }
    }

    pub fn revise(at: Location, revision: Revision) -> Self {
        Self { revisions: vec![revision], ..Self::new(Some(at.clone()), Some(at), Kind::File) }
    }

    pub fn relocate(from: Location, to: Location, kind: Kind) -> Self {
        Self { is_move: true, ..Self::new(Some(from), Some(to), kind) }
    }

    pub fn inverse(mut self) -> Self {
        self.revisions.reverse();
        self.revisions.iter_mut().for_each(|revision| std::mem::swap(&mut revision.old, &mut revision.new));
        Self {
            from: self.to,
            to: self.from,
            old_attributes: self.new_attributes,
            new_attributes: self.old_attributes,
            seen: None,
            ..self
        }
    }

    /// The name that it frees, by a move or a deletion.
    pub fn departs(&self) -> Option<&Location> {
        self.from.as_ref().filter(|_| self.is_move || self.to.is_none())
    }

    /// The name that it takes, by a move or a creation.
    pub fn arrives(&self) -> Option<&Location> {
        self.to.as_ref().filter(|_| self.is_move || self.from.is_none())
    }

    pub fn made(&self) -> Option<&Location> {
        self.to.as_ref().filter(|_| self.from.is_none())
    }

    pub fn deleted(&self) -> Option<&Location> {
        self.from.as_ref().filter(|_| self.to.is_none())
    }

    /// Whether a file that stays gets other content.
    pub fn is_rewrite(&self) -> bool {
        self.from.is_some() && self.to.is_some() && !self.revisions.is_empty()
    }

    /// Whether it is the net effect of a deletion and a creation, or of a change of mode. The entry keeps none of its
    /// attributes, and a file is a new one, which its other hard links do not lead to. A file then has a revision, even
    /// if both sides of that are the same.
    pub fn is_remade(&self) -> bool {
        self.from.is_some() && self.to.is_some() && (self.old_attributes.is_some() || self.new_attributes.is_some())
    }

    /// Whether an entry that stays gets other content or attributes.
    pub fn is_altered(&self) -> bool {
        self.is_rewrite() || self.is_remade()
    }

    /// Where it is before the plan or, if it is new, afterwards.
    pub fn place(&self) -> &Location {
        self.from.as_ref().or(self.to.as_ref()).expect("a step has a place")
    }

    pub fn old_content(&self) -> Option<&Content> {
        self.revisions.first()?.old.as_ref()
    }

    pub fn new_content(&self) -> Option<&Content> {
        self.revisions.last()?.new.as_ref()
    }
}

impl Revision {
    pub fn whole(old: Option<Content>, new: Option<Content>) -> Self {
        Self { at: None, old, new }
    }

    pub fn append(at: u64, tail: Content) -> Self {
        Self { at: Some(at), old: Some(Content::of(Vec::new())), new: Some(tail) }
    }
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The path that `path`, which is at or below `old`, has once that is at `new`.
pub fn carried(path: &Path, old: &Path, new: &Location) -> Location {
    new.join(path.strip_prefix(old).unwrap_or(Path::new("")))
}

/// Whether two sides of a revision are known to be equal.
pub fn is_same(a: &Option<Content>, b: &Option<Content>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.equals(b),
        _ => a.is_none() && b.is_none(),
    }
}
