//! A plan as a person thinks of it: files that are added, modified, deleted or renamed. Content is read only
//! of a file that is in conflict.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use batas_boundary::{Kind, Location, disk::Attributes};
use serde::Serialize;

use crate::{
    Control, Error, Result,
    diff::merge,
    plan::{Content, Data, MAX_EDIT_BYTES, Places, Plan, Revision, Step, carried, survey},
    undo::Conflict,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Deleted,
    Renamed,
    Modified,
    Added,
}

#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// `None` if it is added.
    pub from: Option<Location>,
    /// `None` if it is deleted.
    pub to: Option<Location>,
    pub kind: Kind,
    pub old: Side,
    pub new: Side,
    /// Lines, once [`super::Diff::count_lines`] has run. Both stay 0 for what is not text.
    pub added: usize,
    pub removed: usize,
    /// Why there are no lines to count, such as "binary".
    pub not_text: Option<&'static str>,
    /// What is in the way. It reads well after the path.
    pub conflict: Option<String>,
    /// Whether its content is kept out of every diff.
    pub is_secret: bool,
}

/// Where the bytes of one version are. Those of a link are its target.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub parts: Vec<Content>,
    pub mode: Option<u32>,
    /// Whether only the file's end is known, as history has it of an append.
    pub is_only_the_end: bool,
}

/// Which side of a plan the folder shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnDisk {
    Before,
    After,
}

impl ChangedFile {
    pub fn status(&self) -> Status {
        match (&self.from, &self.to) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            (Some(from), Some(to)) if from.path() == to.path() => Status::Modified,
            _ => Status::Renamed,
        }
    }

    /// Where it is afterwards or, if it is deleted, where it was.
    pub fn place(&self) -> &Location {
        self.to.as_ref().or(self.from.as_ref()).expect("a changed file has a place")
    }

    pub fn path(&self) -> PathBuf {
        self.place().path()
    }

    /// Its permissions before and after, if they differ.
    pub fn modes(&self) -> Option<[u32; 2]> {
        let [old, new] = [self.old.mode?, self.new.mode?].map(|mode| mode & 0o7777);
        (old != new && self.kind != Kind::Link).then_some([old, new])
    }

    /// Whether it is known, without reading it, to hold the same on both sides.
    pub fn keeps_its_content(&self) -> bool {
        let is_same = |(old, new): (&Content, &Content)| match (&old.data, &new.data) {
            (Data::Disk(a), Data::Disk(b)) if a.path() == b.path() => true,
            _ => old.equals(new),
        };
        let is_whole = self.old.parts.len() <= 1 && self.old.parts.len() == self.new.parts.len();
        self.from.is_some()
            && self.to.is_some()
            && is_whole
            && self.old.size() == self.new.size()
            && self.old.parts.iter().zip(&self.new.parts).all(is_same)
    }
}

impl Side {
    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    fn of(parts: impl IntoIterator<Item = Content>) -> Self {
        Self { parts: parts.into_iter().collect(), ..Self::default() }
    }
}

/// The files and links, and then the folders that those do not account for. Both are in the order of their paths.
pub(super) fn list(
    places: &Places,
    plan: &Plan,
    conflicts: &[Conflict],
    on_disk: OnDisk,
    control: &Control,
) -> Result<(Vec<ChangedFile>, Vec<ChangedFile>)> {
    let steps = || {
        let in_conflict = conflicts.iter().map(|conflict| (&conflict.step, Some(conflict)));
        plan.steps.iter().map(|step| (step, None)).chain(in_conflict)
    };
    let with_steps = steps().filter_map(|(step, _)| Some(present(step, on_disk)?.path())).collect();
    let mut lister = Lister { places, control, on_disk, with_steps, listed: Vec::new() };
    for (step, conflict) in steps() {
        control.advance(1)?;
        lister.add(step, conflict)?;
    }
    let mut listed = paired(lister.listed);
    listed.retain(|file| {
        file.status() != Status::Modified
            || !file.keeps_its_content()
            || file.modes().is_some()
            || file.conflict.is_some()
    });
    listed.sort_by_cached_key(|file| (file.path(), file.status()));
    let (mut folders, files): (Vec<_>, Vec<_>) = listed.into_iter().partition(|file| file.kind == Kind::Directory);
    if !folders.is_empty() {
        let paths = files.iter().chain(&folders).flat_map(|file| file.from.iter().chain(&file.to)).map(Location::path);
        let filled: HashSet<_> = paths.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        let causes = conflicts.iter().filter(|conflict| !conflict.is_secondary).map(|conflict| &conflict.step);
        let in_the_way: HashSet<_> = causes.map(|step| step.to.as_ref().unwrap_or(step.place()).path()).collect();
        folders.retain(|folder| {
            !filled.contains(&folder.path()) || folder.modes().is_some() || in_the_way.contains(&folder.path())
        });
    }
    Ok((files, folders))
}

fn present(step: &Step, on_disk: OnDisk) -> Option<&Location> {
    if on_disk == OnDisk::Before { step.from.as_ref() } else { step.to.as_ref() }
}

struct Lister<'a> {
    places: &'a Places<'a>,
    control: &'a Control,
    on_disk: OnDisk,
    /// The paths on the disk of what has a step, and so does not merely go along with its folder.
    with_steps: HashSet<PathBuf>,
    listed: Vec<ChangedFile>,
}

impl Lister<'_> {
    fn add(&mut self, step: &Step, conflict: Option<&Conflict>) -> Result<()> {
        let here = present(step, self.on_disk);
        if let (Some(from), Some(to), Some(top), true) = (&step.from, &step.to, here, step.revisions.is_empty())
            && from.path() != to.path()
        {
            let top_path = top.path();
            let goes_along = |path: &Path| !self.with_steps.contains(path);
            match self.places.original(top).and_then(|top| survey(self.places, &top, self.control, &goes_along)) {
                Ok(found) => {
                    for found in found {
                        let mut side = link_side(&found).unwrap_or_else(|| Side::of(found.old_content().cloned()));
                        side.mode = mode(&found.old_attributes);
                        let ends = [from, to].map(|end| Some(carried(&found.place().path(), &top_path, end)));
                        let mut sides = [side.clone(), side];
                        if step.is_remade() && found.place().path() == top_path {
                            (sides[0].mode, sides[1].mode) = (mode(&step.old_attributes), mode(&step.new_attributes));
                        }
                        self.push(ends, found.kind, sides, conflict);
                    }
                    return Ok(());
                }
                Err(Error::Abandoned) => return Err(Error::Abandoned),
                // What cannot be looked into is listed as one thing.
                Err(_) => {}
            }
        }
        let mut sides = match link_side(step) {
            Some(side) => [side.clone(), side],
            None => sides_of(&step.revisions, here.filter(|_| conflict.is_none())),
        };
        if let Some(own) = conflict.and_then(|_| self.without_others_edits(step)) {
            sides[1].parts = vec![own];
        }
        (sides[0].mode, sides[1].mode) = (mode(&step.old_attributes), mode(&step.new_attributes));
        self.push([step.from.clone(), step.to.clone()], step.kind, sides, conflict);
        Ok(())
    }

    /// What several revisions of a file make of it by themselves, where others have edited it in between.
    fn without_others_edits(&self, step: &Step) -> Option<Content> {
        let [first, rest @ ..] = &step.revisions[..] else { return None };
        let is_whole = !rest.is_empty() && step.revisions.iter().all(|revision| revision.at.is_none());
        let read = |content: &Option<Content>| {
            content.as_ref().filter(|it| is_whole && it.size <= MAX_EDIT_BYTES)?.read(self.places, self.control).ok()
        };
        let name = step.place().beneath.file_name()?;
        let revise = |own: Vec<u8>, next: &Revision| merge(&read(&next.old)?, &own, &read(&next.new)?, name).ok();
        rest.iter().try_fold(read(&first.new)?, revise).map(Content::of)
    }

    fn push(&mut self, ends: [Option<Location>; 2], kind: Kind, [old, new]: [Side; 2], conflict: Option<&Conflict>) {
        let [from, to] = ends.map(|end| end.filter(|end| !self.places.is_shelved(end)));
        let (old, new) = (from.as_ref().map(|_| old), to.as_ref().map(|_| new));
        if from.is_some() || to.is_some() {
            let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
            let conflict = conflict.map(|conflict| conflict.reason.clone());
            self.listed.push(ChangedFile {
                from,
                to,
                kind,
                old,
                new,
                added: 0,
                removed: 0,
                not_text: None,
                conflict,
                is_secret: false,
            });
        }
    }
}

fn mode(attributes: &Option<Box<Attributes>>) -> Option<u32> {
    attributes.as_ref().map(|attributes| attributes.mode)
}

fn link_side(step: &Step) -> Option<Side> {
    Some(Side::of([Content::of(step.link.as_ref()?.as_os_str().as_encoded_bytes().to_vec())]))
}

/// What comes before an append is taken from `file`, if that is known to have it.
fn sides_of(revisions: &[Revision], file: Option<&Location>) -> [Side; 2] {
    let Some(first) = revisions.first() else { return Default::default() };
    let cut = |content: &Content, size: u64| match size < content.size {
        true => Content { size, hash: None, data: content.data.clone() },
        false => content.clone(),
    };
    let first_whole = revisions.iter().find(|revision| revision.at.is_none()).and_then(|whole| whole.old.as_ref());
    let head = first.at.and_then(|at| match first_whole {
        Some(whole) => Some(cut(whole, at)),
        None => file.map(|file| Content::on_disk(file.clone(), at)),
    });
    let is_only_the_end = first.at.is_some_and(|at| at > 0) && head.is_none();
    let old = Side { is_only_the_end, ..Side::of(head.iter().chain(&first.old).cloned()) };
    let mut new = Side { is_only_the_end, ..Side::of(head) };
    for revision in revisions {
        if revision.at.is_none() {
            new = Side::default();
        }
        new.parts.extend(revision.new.clone());
    }
    [old, new]
}

/// Makes one modification of a deletion and a creation at the same path.
fn paired(listed: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let (deleted, mut others): (Vec<_>, Vec<_>) = listed.into_iter().partition(|file| file.to.is_none());
    let added = others.iter().enumerate().filter(|(_, file)| file.from.is_none() && !deleted.is_empty());
    let added: HashMap<_, _> = added.map(|(index, file)| (file.path(), index)).collect();
    for old in deleted {
        match added.get(&old.path()).map(|index| &mut others[*index]).filter(|new| new.kind == old.kind) {
            Some(new) => {
                (new.from, new.old) = (old.from, old.old);
                new.conflict = new.conflict.take().or(old.conflict);
            }
            None => others.push(old),
        }
    }
    others
}
