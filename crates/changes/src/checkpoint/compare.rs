//! The plan that leads from one tree to another.
//!
//! Each new folder is paired with the old one that it is: by its inode if it has moved and still holds something that
//! it held, and else by its name. Files and links that have gone from one place and come at another are moves if they
//! are the same. A wrong pairing would only make a plan longer, since whatever differs within a pair is a step.
//!
//! What is not copied is in the plan only as it comes or goes, as a step of no known kind.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::{Kind, Location, disk::Attributes};

use super::{
    scan::GIT,
    tree::{Entry, Folder, Look, Nanoseconds, Reason, Tree, What, find},
};
use crate::{
    history::Name,
    plan::{Revision, Step},
    store::Store,
};

/// Each step comes with about the time at which it happened. `top` is where the directory is.
pub fn compare(old: &Tree, new: &Tree, top: &Location, store: &Store) -> Vec<(Step, Nanoseconds)> {
    let mut comparison = Comparison { old, new, top, store, steps: Vec::new(), gone: Vec::new(), come: Vec::new() };
    comparison.pair_folders();
    comparison.pair_files();
    comparison.steps
}

struct Comparison<'a> {
    old: &'a Tree,
    new: &'a Tree,
    top: &'a Location,
    store: &'a Store,
    steps: Vec<(Step, Nanoseconds)>,
    gone: Vec<(PathBuf, &'a Entry)>,
    come: Vec<(PathBuf, &'a Entry)>,
}

/// What two files or links must have in common to be taken for one that has moved.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Content(u64, u128),
    Link(&'a Name),
    /// Of a file that is empty or has not been read.
    Look(u64, u64, Nanoseconds),
}

impl<'a> Comparison<'a> {
    fn pair_folders(&mut self) {
        let (old, new, root) = (self.old, self.new, Path::new(""));
        let moved = self.moved_folders();
        let left: HashSet<_> = moved.values().copied().collect();
        // For each new folder, the old one that it is.
        let (mut origins, mut skipped) = (HashMap::<&Path, &Path>::new(), None::<&Path>);
        for (path, folder) in &new.folders {
            if skipped.is_some_and(|top| path.starts_with(top)) {
                continue;
            }
            let beside = match (path.parent(), path.file_name()) {
                (Some(parent), Some(name)) => origins.get(parent).map(|origin| origin.join(name)),
                _ => Some(PathBuf::new()),
            };
            let in_place =
                beside.as_ref().and_then(|path| old.folders.get_key_value(path)).map(|(path, _)| path.as_path());
            let origin = moved.get(path.as_path()).copied().or(in_place.filter(|path| !left.contains(path)));
            let [before, after] =
                [origin.and_then(|path| old.entry(path)), new.entry(path)].map(|it| it.map(|it| it.look));
            let (after, when) = (after.unwrap_or(new.facts.top), folder.changed);
            match (origin, beside.and_then(|path| old.entry(&path)).map(|entry| &entry.what)) {
                // It has been there all along, and is only now looked into.
                (None, Some(What::LeftOut(reason))) if *reason != Reason::Special => {
                    skipped = Some(path);
                    continue;
                }
                // Taking a new repository back in part would break it.
                (None, _) if path.ends_with(GIT) => {
                    self.steps.push((Step::new(None, Some(self.top.join(path)), Kind::Special), when));
                    skipped = Some(path);
                    continue;
                }
                (None, _) => {
                    let step = Step { new_attributes: attributes(&after), ..Step::new_folder(self.top.join(path)) };
                    self.steps.push((step, when));
                }
                (Some(origin), _) => {
                    let mut step = Step::relocate(self.top.join(origin), self.top.join(path), Kind::Directory);
                    step.is_move = Some(origin) != in_place;
                    before.into_iter().for_each(|before| change_mode(&mut step, &before, &after));
                    self.steps.extend((step.is_move || step.is_remade()).then_some((step, when)));
                    origins.insert(path, origin);
                }
            }
            if origin != Some(path) || !old.folders.get(path).is_some_and(|same| Arc::ptr_eq(same, folder)) {
                self.pair_entries(origin, path);
            }
        }
        let staying: HashSet<_> = origins.into_values().collect();
        for (path, folder) in old.folders.iter().filter(|(path, _)| !staying.contains(path.as_path())) {
            let look = old.entry(path).map_or(old.facts.top, |entry| entry.look);
            let step = Step {
                old_attributes: attributes(&look),
                ..Step::new(Some(self.top.join(path)), None, Kind::Directory)
            };
            self.steps.push((step, if path == root { 0 } else { self.time_of_loss(path) }));
            self.gone.extend(others(&folder.entries).map(|entry| (path.join(entry.name.as_path()), entry)));
        }
    }

    /// The old path of each folder that has moved, by its new one. Those that only went along are among them.
    fn moved_folders(&self) -> HashMap<&'a Path, &'a Path> {
        let displaced = |tree: &'a Tree, other: &'a Tree| {
            let folders = tree.folders.iter().filter(|(path, folder)| folder.inode != 0 && path.parent().is_some());
            folders.filter(|(path, folder)| other.folders.get(*path).is_none_or(|same| same.inode != folder.inode))
        };
        let mut by_inode: HashMap<_, _> =
            displaced(self.old, self.new).map(|(path, it)| (it.inode, (path, it))).collect();
        let origin = |(path, folder): (&'a PathBuf, &'a Arc<Folder>)| {
            let (origin, old) = by_inode.remove(&folder.inode)?;
            // A disk gives a deleted folder's number to the next new one, and its files' numbers too.
            let is_same = |entry: &Entry| {
                find(&old.entries, &entry.name)
                    .is_some_and(|it| it.look.inode == entry.look.inode && it.look.is_like(&entry.look))
            };
            folder.entries.iter().any(is_same).then_some((path.as_path(), origin.as_path()))
        };
        displaced(self.new, self.old).filter_map(origin).collect()
    }

    /// All but the folders in a new folder, and in the old one that it is.
    fn pair_entries(&mut self, origin: Option<&Path>, path: &Path) {
        let (before, after) = (origin.map_or(&[][..], |origin| self.old.entries_in(origin)), self.new.entries_in(path));
        for old in others(before) {
            let (from, to) = (|| origin.unwrap_or(path).join(old.name.as_path()), || path.join(old.name.as_path()));
            match find(after, &old.name).filter(|new| goes_on(old, new)) {
                None => self.gone.push((from(), old)),
                Some(new) if new == old || old.version().is_none() => {}
                Some(new) => {
                    let step = self.revision(
                        Step::new(Some(self.top.join(&from())), Some(self.top.join(&to())), Kind::File),
                        old,
                        new,
                    );
                    self.steps.extend(step.is_altered().then_some((step, new.look.changed)));
                }
            }
        }
        let is_new = |new: &&Entry| !find(before, &new.name).is_some_and(|old| goes_on(old, new));
        self.come.extend(others(after).filter(is_new).map(|entry| (path.join(entry.name.as_path()), entry)));
    }

    fn pair_files(&mut self) {
        let (gone, come) = (std::mem::take(&mut self.gone), std::mem::take(&mut self.come));
        let (mut origins, mut is_taken) = (vec![None; come.len()], vec![false; gone.len()]);
        // Of several equal files, each is first looked for under its own inode.
        for by_inode in [true, false] {
            let key = |entry: &'a Entry| Some((likeness(entry)?, if by_inode { entry.look.inode } else { 0 }));
            let mut free = HashMap::<_, Vec<usize>>::new();
            for (index, (_, entry)) in
                gone.iter().enumerate().rev().filter(|(index, _)| !is_taken[*index] && !come.is_empty())
            {
                key(entry).into_iter().for_each(|key| free.entry(key).or_default().push(index));
            }
            for ((_, entry), origin) in come.iter().zip(&mut origins).filter(|(_, origin)| origin.is_none()) {
                *origin = key(entry).and_then(|key| free.get_mut(&key)?.pop());
                origin.iter().for_each(|index| is_taken[*index] = true);
            }
        }
        for ((path, new), origin) in come.iter().zip(origins) {
            let step = match origin.map(|index| &gone[index]) {
                Some((from, old)) => {
                    self.revision(Step::relocate(self.top.join(from), self.top.join(path), kind(new)), old, new)
                }
                None => self.creation(path, new),
            };
            let when = if new.look.changed == 0 { self.time_of_loss(path) } else { new.look.changed };
            self.steps.push((step, when));
        }
        for ((path, old), _) in gone.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken) {
            self.steps.push((self.creation(path, old).inverse(), self.time_of_loss(path)));
        }
    }

    fn creation(&self, path: &Path, entry: &Entry) -> Step {
        let mut step = Step::new(None, Some(self.top.join(path)), kind(entry));
        step.revisions.extend(entry.content(self.store).map(|content| Revision::whole(None, Some(content))));
        step.link = if let What::Link(target) = &entry.what { Some(target.path()) } else { None };
        Step { new_attributes: attributes(&entry.look), ..step }
    }

    /// Adds what differs in the content and the mode of a file.
    fn revision(&self, mut step: Step, old: &Entry, new: &Entry) -> Step {
        let (Some(before), Some(after)) = (old.version(), new.version()) else { return step };
        let is_same = match before.hash == 0 || after.hash == 0 {
            true => old.look.is_like(&new.look),
            false => (old.look.size, before.hash) == (new.look.size, after.hash),
        };
        change_mode(&mut step, &old.look, &new.look);
        // A file that may not be written was replaced, and can only be replaced again.
        if !is_same && !step.is_remade() && new.look.mode.is_some_and(|[mode, ..]| mode & 0o222 == 0) {
            let same = attributes(&new.look).map(|same| Box::new(Attributes { modified: None, owner: None, ..*same }));
            (step.old_attributes, step.new_attributes) = (same.clone(), same);
        }
        if !is_same || step.is_remade() {
            step.revisions.push(Revision::whole(old.content(self.store), new.content(self.store)));
        }
        step
    }

    /// When the nearest folder that is still there last had a name changed.
    fn time_of_loss(&self, path: &Path) -> Nanoseconds {
        path.ancestors().skip(1).find_map(|folder| self.new.folders.get(folder)).map_or(0, |folder| folder.changed)
    }
}

fn others(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(|entry| !entry.is_folder())
}

/// Whether what has a name now is taken for what had it.
fn goes_on(old: &Entry, new: &Entry) -> bool {
    match (&old.what, &new.what) {
        (What::File(_), What::File(_)) | (What::LeftOut(Reason::Unseen), _) => true,
        (What::Link(before), What::Link(after)) => before == after,
        (What::LeftOut(before), What::LeftOut(after)) => (*before == Reason::Special) == (*after == Reason::Special),
        (What::LeftOut(reason), What::Folder { .. }) => *reason != Reason::Special,
        _ => false,
    }
}

fn likeness(Entry { look, what, .. }: &Entry) -> Option<Likeness<'_>> {
    match what {
        What::File(version) if version.hash != 0 && look.size > 0 => Some(Likeness::Content(look.size, version.hash)),
        What::Link(target) => Some(Likeness::Link(target)),
        What::File(_) if look.inode != 0 => Some(Likeness::Look(look.inode, look.size, look.modified)),
        _ => None,
    }
}

fn kind(entry: &Entry) -> Kind {
    match entry.what {
        What::File(_) => Kind::File,
        What::Link(_) => Kind::Link,
        What::Folder { .. } => Kind::Directory,
        What::LeftOut(_) => Kind::Special,
    }
}

fn attributes(look: &Look) -> Option<Box<Attributes>> {
    look.attributes().map(Box::new)
}

/// No time goes with it, so that a build notices an undo.
fn change_mode(step: &mut Step, old: &Look, new: &Look) {
    if old.mode.zip(new.mode).is_some_and(|([before, ..], [after, ..])| before != after) {
        let timeless = |look| attributes(look).map(|given| Box::new(Attributes { modified: None, ..*given }));
        (step.old_attributes, step.new_attributes) = (timeless(old), timeless(new));
    }
}
