//! Bringing a tree up to date with the entries that history has gained, so that their changes are not found again.
//!
//! What an entry has touched is no longer trusted, so the next scan looks at it. Where an entry does not fit the tree,
//! the entry wins.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::{Kind, Location};

use super::tree::{Entry, Folder, Look, Reason, Tree, Version, What, nanoseconds};
use crate::{
    Control, Result,
    history::{self, ChangeLog, History, Name, unreadable, unsaved},
    plan::{Content, Data, Plan, Step, Stream},
    store::Writer,
};

/// The entries that a tree has not followed.
pub struct News {
    /// Those that are about the directory, the oldest first.
    pub entries: Vec<history::Entry>,
    /// How many ids were looked at.
    pub count: usize,
    /// Whether one of them, or a change that is under way, is about the paths in hand.
    pub is_relevant: bool,
    pub is_under_way: bool,
    pub next: u64,
    pub waiting: Vec<u64>,
}

impl News {
    /// `paths` are absolute, and lie in `directory`.
    pub fn since(tree: &Tree, history: &History, directory: &Path, paths: &[PathBuf]) -> Result<Self> {
        // In this order, so that an id below `next` which is not pending is an entry or never will be.
        let (ids, waiting) = (history.ids().map_err(unreadable)?, history.pending_ids().map_err(unreadable)?);
        let waiting: Vec<_> = waiting.into_iter().filter(|id| *id < ids.end).collect();
        let meets = |entry: &history::Entry, path: &Path| {
            entry
                .intent
                .places
                .iter()
                .map(|place| place.0.path())
                .any(|own| own.starts_with(path) || path.starts_with(own))
        };
        let is_relevant = |entry: &history::Entry| paths.iter().any(|path| meets(entry, path));
        let unseen: Vec<_> =
            tree.facts.waiting.iter().copied().chain(tree.facts.next.max(ids.start)..ids.end).collect();
        let entries = unseen.iter().filter(|id| !waiting.contains(id)).filter_map(|id| history.entry(*id).ok()?);
        let entries: Vec<_> = entries.filter(|entry| meets(entry, directory)).collect();
        // One that has become an entry in the meantime is still news.
        let under_way =
            |id: &u64| history.pending_entry(*id).map(|entry| entry.is_none_or(|entry| is_relevant(&entry)));
        let is_under_way = waiting.iter().any(|id| under_way(id).unwrap_or(false));
        let is_relevant = is_under_way || entries.iter().any(is_relevant);
        Ok(Self { entries, count: unseen.len(), is_relevant, is_under_way, next: ids.end, waiting })
    }
}

pub struct Follower<'a> {
    pub tree: &'a mut Tree,
    pub directory: &'a Path,
    pub history: &'a History,
    pub writer: &'a mut Writer,
    pub control: &'a Control,
    /// Whether a file had to be read through, which is not worth doing twice.
    pub has_read_much: bool,
}

/// An entry that is between its two names, with the folders at and below it.
type Moving = (Entry, Vec<(PathBuf, Arc<Folder>)>);

impl Follower<'_> {
    pub fn follow(&mut self, news: News) -> Result<()> {
        for entry in &news.entries {
            let Ok(mut plan) = entry.plan() else { continue };
            self.find_unsaved(entry, &mut plan);
            self.lay(&plan)?;
        }
        (self.tree.facts.next, self.tree.facts.waiting) = (news.next, news.waiting);
        Ok(())
    }

    /// An entry does not hold what it has copied or restored, but the tree or a change that it undoes may.
    fn find_unsaved(&self, entry: &history::Entry, plan: &mut Plan) {
        let new = plan.steps.iter_mut().filter_map(|step| step.revisions.last_mut()?.new.as_mut());
        let unsaved: Vec<_> = new.filter(|content| !content.is_saved()).collect();
        let mut found: HashMap<_, _> = unsaved.iter().filter_map(|content| Some((content.hash?, None))).collect();
        if found.is_empty() {
            return;
        }
        for (file, version) in self.tree.files().filter(|(_, version)| version.chunks.is_some()) {
            found.entry(version.hash).and_modify(|data| *data = file.content(&self.history.store).map(|it| it.data));
        }
        let undone = entry.intent.undoing.iter().flat_map(|undoing| undoing.wholly.iter().chain(&undoing.partly));
        for undone in undone.filter_map(|id| self.history.entry(*id).ok()??.plan().ok()) {
            for content in undone.contents().filter(|content| content.is_saved()) {
                content
                    .hash
                    .into_iter()
                    .for_each(|hash| _ = found.entry(hash).and_modify(|it| *it = Some(content.data.clone())));
            }
        }
        for content in unsaved {
            content.data = content.hash.and_then(|hash| found[&hash].clone()).unwrap_or(Data::Missing);
        }
    }

    fn lay(&mut self, plan: &Plan) -> Result<()> {
        for step in plan.steps.iter().filter(|step| step.is_altered()) {
            if let Some(path) = self.beneath(step.place()).filter(|path| path.parent().is_some()) {
                let altered = self.entry_after(step, self.tree.entry(&path).cloned())?;
                self.put(&path, altered);
            }
        }
        let mut moving = HashMap::<usize, Moving>::new();
        for (index, _) in plan.departures() {
            let Some(path) = self.beneath(plan.steps[index].place()) else { continue };
            let (entry, folders) = (self.take(&path), self.tree.take_folders(&path));
            moving.extend(entry.filter(|_| plan.steps[index].is_move).map(|entry| (index, (entry, folders))));
        }
        for (index, _) in plan.arrivals() {
            let step = &plan.steps[index];
            let Some(path) = step.to.as_ref().and_then(|to| self.beneath(to)) else { continue };
            let (entry, folders) = match moving.remove(&index) {
                Some(moved) => moved,
                None if step.is_move => (unnamed(What::LeftOut(Reason::Unseen), Look::default()), Vec::new()),
                None => (self.entry_after(step, None)?, Vec::new()),
            };
            self.tree.take_folders(&path);
            if self.put(&path, entry) {
                self.tree
                    .folders
                    .extend(folders.into_iter().map(|(below, it)| (path.iter().chain(&below).collect(), it)));
            }
        }
        Ok(())
    }

    /// What a step makes, or makes of `old`.
    fn entry_after(&mut self, step: &Step, old: Option<Entry>) -> Result<Entry> {
        let mut look = old.as_ref().map(|old| old.look).unwrap_or_default();
        if step.from.is_none() || step.is_remade() {
            let given = step.new_attributes.as_deref();
            look.mode = given
                .zip(given.and_then(|given| given.owner))
                .map(|(given, (owner, group))| [given.mode, owner, group]);
            look.modified = given.and_then(|given| given.modified).map_or(0, nanoseconds);
        }
        let what = match (step.kind, step.revisions.last()) {
            (_, Some(revision)) => {
                look.modified = if step.is_rewrite() { 0 } else { look.modified };
                let old = old.and_then(|old| old.content(&self.history.store));
                let content = match (revision.at, &revision.new, old) {
                    (None, new, _) => new.clone(),
                    (Some(at), Some(tail), Some(old)) if old.is_saved() && old.size >= at => {
                        Some(Content::joined(vec![Content { size: at, hash: None, data: old.data }, tail.clone()]))
                    }
                    _ => None,
                };
                look.size = content.as_ref().map_or(0, |content| content.size);
                let version = content.map(|content| self.version_of(&content)).transpose()?.flatten();
                version.map_or(What::LeftOut(Reason::Unseen), What::File)
            }
            (Kind::Directory, None) => {
                old.filter(Entry::is_folder).map_or(What::Folder { is_mount_point: false }, |old| old.what)
            }
            (Kind::Link, None) => What::Link(Name::of(step.link.as_deref().unwrap_or(Path::new("")))),
            _ => What::LeftOut(Reason::Unseen),
        };
        Ok(unnamed(what, look))
    }

    /// `None` if nothing is known of it.
    fn version_of(&mut self, content: &Content) -> Result<Option<Version>> {
        if matches!(content.data, Data::Joined(_)) {
            self.has_read_much = true;
            self.writer.flush().map_err(unsaved)?;
        }
        let saved = match content.data {
            Data::Inline(_) | Data::Joined(_) => {
                Stream::own(content).save(self.writer, &mut 0, self.control, &unsaved).ok()
            }
            _ => None,
        };
        self.control.check()?;
        let Content { size, hash, data } = saved.as_ref().unwrap_or(content);
        let chunks = if let Data::Packed(packed) = data {
            Some(packed.chunks().into())
        } else {
            (*size == 0).then(Box::default)
        };
        Ok(hash.map(|hash| Version { hash, chunks }))
    }

    fn take(&mut self, path: &Path) -> Option<Entry> {
        let (folder, name) = (self.tree.folders.get_mut(path.parent()?)?, Name::of(path.file_name()?.as_ref()));
        let index = folder.entries.binary_search_by(|entry| entry.name.cmp(&name)).ok()?;
        let folder = Arc::make_mut(folder);
        folder.is_trusted = false;
        Some(folder.entries.remove(index))
    }

    /// Makes the folders above it if need be. False if it lies in something that is not copied.
    fn put(&mut self, path: &Path, entry: Entry) -> bool {
        if let (Some(parent), Some(name)) = (path.parent(), path.file_name()) {
            let is_left_out = self.tree.entry(parent).is_some_and(|above| matches!(above.what, What::LeftOut(_)));
            let above = || unnamed(What::Folder { is_mount_point: false }, Look::default());
            if is_left_out || !super::scan::is_looked_at(parent, name) {
                return false;
            }
            if !self.tree.folders.contains_key(parent) && !self.put(parent, above()) {
                return false;
            }
            let folder = Arc::make_mut(self.tree.folders.entry(parent.to_owned()).or_default());
            let named = Entry { name: Name::of(name.as_ref()), is_trusted: false, ..entry.clone() };
            match folder.entries.binary_search_by(|other| other.name.cmp(&named.name)) {
                Ok(index) => folder.entries[index] = named,
                Err(index) => {
                    folder.entries.insert(index, named);
                    folder.is_trusted = false;
                }
            }
        } else if !entry.is_folder() {
            return false;
        }
        if entry.is_folder() {
            self.tree.folders.entry(path.to_owned()).or_default();
        } else {
            self.tree.take_folders(path);
        }
        true
    }

    fn beneath(&self, location: &Location) -> Option<PathBuf> {
        Some(location.path().strip_prefix(self.directory).ok()?.to_owned())
    }
}

fn unnamed(what: What, look: Look) -> Entry {
    Entry { name: Name::default(), look, is_trusted: false, what }
}
