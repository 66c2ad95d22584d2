//! From a plan to the calls that carry it out.
//!
//! The first round gives files their new content and frees names, the deepest first, by renaming each entry to a
//! temporary name. The second round gives entries their new names, the shallowest first. That handles swaps and nested
//! moves. A temporary name lies beside the outermost folder above it that the plan moves, makes or deletes, so that it
//! has one path throughout. A move that nothing else depends on skips the temporary name, and is one call.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::{HashMap, HashSet},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use batas_boundary::{Kind, Location, Slot, disk::Attributes};

use super::{Work, io_kind};
use crate::{
    Error, Result,
    history::{Call, Discard, Name, Script, Spot, StoredLocation, Time},
    own_files::random,
    plan::{Content, Plan, Step, attributes_of, carried, parent, survey},
};

/// What earlier attempts have shown the disk to refuse.
#[derive(Default)]
pub struct Obstacles {
    /// In a container, a folder that belongs to the image cannot be renamed. Then it is moved or removed piece by piece.
    pub folders_stay: bool,
    /// Not even a new folder may be renamed, so each is made in its place.
    folders_break: bool,
    /// Two folders look as if they were on one mount, and nothing can be renamed between them.
    moves_need_copies: bool,
    /// Some FUSE disks write a file only whole. Then an append replaces the file with a longer one.
    pub sizes_stay: bool,
    /// The steps whose file cannot be renamed over, as when it is a mount point, and why.
    pub in_place: HashMap<usize, String>,
}

impl Obstacles {
    /// What has to be known beforehand, since the call would not fail.
    pub fn foreseen(work: &Work, plan: &Plan) -> Self {
        let folders = plan.steps.iter().filter(|step| step.kind == Kind::Directory);
        let tops: HashSet<_> = if folders.clone().next().is_some() { plan.tops() } else { Vec::new() }
            .into_iter()
            .map(Location::path)
            .collect();
        let places =
            folders.flat_map(|step| step.from.iter().chain(&step.to)).filter(|place| tops.contains(&place.path()));
        let mut mounts = HashSet::new();
        let folders_break = places
            .filter_map(|place| work.places.slot(place).ok())
            .any(|slot| slot.mount().is_ok_and(|mount| mounts.insert(mount)) && slot.loses_renamed_folders(random()));
        Self { folders_stay: folders_break, folders_break, ..Self::default() }
    }

    /// Says whether another attempt could get round this failure.
    pub fn learn(&mut self, call: &Call, cause: &Error) -> bool {
        match call {
            Call::Replace { step, .. } if rules_out_rename(cause) => {
                self.in_place.insert(*step, cause.to_string()).is_none()
            }
            Call::Rename { .. } if io_kind(cause) == Some(ErrorKind::CrossesDevices) && !self.moves_need_copies => {
                self.moves_need_copies = std::mem::replace(&mut self.folders_stay, true);
                true
            }
            Call::Overwrite { .. } if rules_out_rename(cause) || io_kind(cause) == Some(ErrorKind::NotSeekable) => {
                !std::mem::replace(&mut self.sizes_stay, true)
            }
            _ => false,
        }
    }
}

pub fn spot(location: &Location, temporary: Option<u64>) -> Spot {
    Spot { place: StoredLocation(location.clone()), temporary }
}

/// Also gives what has to be built before the script can run.
pub fn write(work: &Work, plan: &Plan, obstacles: &Obstacles) -> Result<(Script, Vec<NewTree>)> {
    let plan = with_copies_for_moves(work, plan, obstacles)?;
    let (departures, arrivals) = (plan.departures(), plan.arrivals());
    let by_path = |sides: &[(usize, PathBuf)]| sides.iter().map(|(index, path)| (path.clone(), *index)).collect();
    let mut writer = Writer {
        work,
        plan: &plan,
        departing: by_path(&departures),
        arriving: by_path(&arrivals),
        arriving_in_any_case: arrivals.iter().map(|(_, path)| loosely(path)).collect(),
        last_temporary: random(),
        script: Script::default(),
        waiting: HashMap::new(),
    };
    for (step, _) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_rewrite()) {
        let temporary = writer.next_temporary();
        writer.script.first.push(Call::Replace { step, temporary });
    }
    writer.free_names(&departures, obstacles.folders_stay)?;
    let trees = writer.give_names(&arrivals, obstacles.folders_break);
    // Last and from the inside out, since a folder's mode may close it.
    let remade = plan.steps.iter().enumerate().filter(|(_, step)| step.is_remade() && step.kind == Kind::Directory);
    let mut remade: Vec<_> = remade.collect();
    remade.sort_by_cached_key(|(_, step)| Reverse(step.to.as_ref().map(|to| to.path().iter().count())));
    for (step, _) in remade {
        let temporary = writer.next_temporary();
        writer.script.second.push(Call::SetAttributes { step, temporary });
    }
    Ok((writer.script, trees))
}

struct Writer<'a> {
    work: &'a Work<'a>,
    plan: &'a Plan,
    departing: HashMap<PathBuf, usize>,
    arriving: HashMap<PathBuf, usize>,
    arriving_in_any_case: HashSet<String>,
    last_temporary: u64,
    script: Script,
    /// The temporary name of each moved entry that has one.
    waiting: HashMap<usize, Spot>,
}

impl Writer<'_> {
    fn free_names(&mut self, departures: &[(usize, PathBuf)], folders_stay: bool) -> Result<()> {
        // For each deleted folder that goes aside whole, what is in it. Its contents come before it.
        let mut contents = HashMap::<usize, Vec<_>>::new();
        for (index, path) in departures {
            let step = &self.plan.steps[*index];
            if step.is_move {
                if self.is_entangled(step, path)? {
                    let aside = self.aside(path);
                    self.script.first.push(Call::Rename {
                        from: spot(step.place(), None),
                        to: aside.clone(),
                        file: None,
                    });
                    self.waiting.insert(*index, aside);
                }
                continue;
            }
            if folders_stay && step.kind == Kind::Directory {
                let attributes = self.work.places.slot(step.place())?.open_dir_handle().ok();
                let attributes = attributes.and_then(|folder| Attributes::of(&folder).ok()).map(Into::into);
                self.script.first.push(Call::RemoveFolder { place: StoredLocation(step.place().clone()), attributes });
                continue;
            }
            let is_deleted =
                |folder: &&Path| self.departing.get(*folder).is_some_and(|at| self.plan.steps[*at].to.is_none());
            let top = path.ancestors().take_while(is_deleted).last().filter(|_| !folders_stay).unwrap_or(path);
            let file = step.seen.filter(|_| step.kind == Kind::File).map(|seen| (seen.size, Time::from(seen.modified)));
            let entry = (Name::of(path.strip_prefix(top).unwrap_or(path)), file);
            contents.entry(self.departing[top]).or_default().push(entry);
            if top == path {
                let (aside, mut entries) = (self.aside(path), contents.remove(index).unwrap_or_default());
                entries.reverse();
                self.script.first.push(Call::Rename { from: spot(step.place(), None), to: aside.clone(), file });
                self.script.discards.push(Discard { spot: aside, was: StoredLocation(step.place().clone()), entries });
            }
        }
        Ok(())
    }

    fn give_names(&mut self, arrivals: &[(usize, PathBuf)], folders_break: bool) -> Vec<NewTree> {
        let mut trees = Vec::<NewTree>::new();
        // For each new folder, the tree that it is built in, and that tree's path.
        let mut built_in = HashMap::<&Path, (usize, &Path)>::new();
        for (index, path) in arrivals {
            let step = &self.plan.steps[*index];
            let to = spot(step.to.as_ref().unwrap_or(step.place()), None);
            if step.is_move {
                let from = self.waiting.remove(index).unwrap_or_else(|| spot(step.place(), None));
                self.script.second.push(Call::Rename { from, to, file: None });
                continue;
            }
            if folders_break && step.kind == Kind::Directory {
                self.script.second.push(Call::MakeFolder { place: to.place });
                continue;
            }
            let (tree, top) = built_in.get(parent(path)).copied().unwrap_or_else(|| {
                let outermost = path.ancestors().filter_map(|folder| self.arriving.get(folder)).last().unwrap_or(index);
                let beside = self.plan.steps[*outermost].to.as_ref().unwrap_or(step.place());
                let temporary = spot(beside, Some(self.next_temporary()));
                self.script.second.push(Call::Rename { from: temporary.clone(), to, file: None });
                trees.push(NewTree { spot: temporary, nodes: Vec::new() });
                (trees.len() - 1, path)
            });
            built_in.extend((step.kind == Kind::Directory).then_some((path.as_path(), (tree, top))));
            trees[tree].nodes.push(NewNode::of(*index, step, path.strip_prefix(top).unwrap_or(path)));
        }
        trees
    }

    /// Whether another step needs a move's old name, or changes the path to it.
    fn is_entangled(&self, step: &Step, path: &Path) -> Result<bool> {
        if self.arriving.contains_key(path)
            || path.ancestors().skip(1).any(|folder| self.departing.contains_key(folder))
        {
            return Ok(true);
        }
        Ok(self.arriving_in_any_case.contains(&loosely(path))
            && !self.work.places.slot(step.place())?.is_on_plain_disk())
    }

    /// A temporary name for what is at this path before the plan.
    fn aside(&mut self, path: &Path) -> Spot {
        let outermost = path.ancestors().filter_map(|folder| self.departing.get(folder)).last().copied();
        spot(self.plan.steps[outermost.unwrap_or_default()].place(), Some(self.next_temporary()))
    }

    fn next_temporary(&mut self) -> u64 {
        self.last_temporary = self.last_temporary.wrapping_add(1);
        self.last_temporary
    }
}

/// Equal for paths that a disk may take for the same.
fn loosely(path: &Path) -> String {
    use unicode_normalization::UnicodeNormalization;
    let text = path.to_string_lossy();
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfc().flat_map(char::to_lowercase).collect() }
}

/// The same plan with a copy and a deletion for each move that no rename can make. Its other steps keep their indexes.
fn with_copies_for_moves<'a>(work: &Work, plan: &'a Plan, obstacles: &Obstacles) -> Result<Cow<'a, Plan>> {
    if !plan.steps.iter().any(|step| step.is_move) {
        return Ok(Cow::Borrowed(plan));
    }
    let mut mounts = Mounts::of(plan);
    let (mut result, mut extra) = (Cow::Borrowed(plan), Vec::new());
    let mut others = None::<HashMap<PathBuf, usize>>;
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_move) {
        let (from, to) = (step.place(), step.to.as_ref().unwrap_or(step.place()));
        let needs_copy = (obstacles.folders_stay && step.kind == Kind::Directory)
            || (parent(&from.path()) != parent(&to.path())
                && (obstacles.moves_need_copies
                    || mounts.around(work, from, false)? != mounts.around(work, to, true)?));
        if !needs_copy {
            continue;
        }
        if work.places.is_shelved(to) {
            return Err(Error::refused(format!(
                "{} is too large for history, and cannot be moved into the state folder. Nothing was changed. \
                 The user can raise --history-bytes, or delete it themselves.",
                work.places.shown(from)
            )));
        }
        let others = others.get_or_insert_with(|| {
            plan.steps
                .iter()
                .enumerate()
                .filter_map(|(index, step)| Some((step.from.as_ref()?.path(), index)))
                .collect()
        });
        let other = |path: &Path| others.get(path).copied().filter(|other| *other != index);
        let stays = |path: &Path| other(path).is_none_or(|other| plan.steps[other].departs().is_none());
        for deletion in survey(work.places, &work.places.target(from)?, work.control, &stays)? {
            let path = deletion.place().path();
            work.places.target(deletion.place())?.check_unlinkable()?;
            let mut copy =
                Step { from: None, to: Some(carried(&path, &from.path(), to)), ..deletion.clone().inverse() };
            copy.new_attributes = Some(Box::new(attributes_of(&work.places.target(deletion.place())?)?));
            // A file that also gets new content is built with that straight away.
            if let Some(rewrite) = others.get(&path).filter(|other| plan.steps[**other].is_rewrite()) {
                copy.revisions = plan.steps[*rewrite].revisions.clone();
                copy.new_attributes = match &plan.steps[*rewrite] {
                    remade if remade.is_remade() => remade.new_attributes.clone(),
                    _ => copy.new_attributes.map(|attributes| Box::new(attributes.for_new_content())),
                };
                result.to_mut().steps[*rewrite].revisions.clear();
            }
            extra.extend([deletion, copy]);
        }
        result.to_mut().steps[index].is_move = false;
    }
    if !extra.is_empty() {
        result.to_mut().steps.extend(extra);
    }
    Ok(result)
}

/// The mount of each folder, looked up once.
struct Mounts {
    arriving: HashMap<PathBuf, Location>,
    known: HashMap<PathBuf, (u64, u64)>,
}

impl Mounts {
    fn of(plan: &Plan) -> Self {
        let folders = plan.steps.iter().filter(|step| step.kind == Kind::Directory).filter_map(Step::arrives);
        Self { arriving: folders.map(|to| (to.path(), to.clone())).collect(), known: HashMap::new() }
    }

    /// A new path may lie in a folder that is not there yet. It will be on the mount around that folder.
    fn around(&mut self, work: &Work, location: &Location, is_new: bool) -> Result<(u64, u64)> {
        let path = location.path();
        let outermost = path.ancestors().filter(|_| is_new).filter_map(|folder| self.arriving.get(folder)).last();
        let location = outermost.unwrap_or(location);
        let folder = parent(&location.path()).to_owned();
        if !self.known.contains_key(&folder) {
            self.known.insert(folder.clone(), work.places.slot(location)?.mount()?);
        }
        Ok(self.known[&folder])
    }
}

pub fn slot_of(work: &Work, spot: &Spot) -> Result<Slot> {
    let slot = work.places.slot(&spot.place.0)?;
    Ok(spot.temporary.map_or_else(|| slot.clone(), |id| slot.temporary(id)))
}

/// Something new and all that is new inside it. It gets its name in one rename.
pub struct NewTree {
    pub spot: Spot,
    /// Each folder comes before what it holds.
    pub nodes: Vec<NewNode>,
}

pub struct NewNode {
    pub step: usize,
    pub beneath: PathBuf,
    pub kind: Kind,
    pub link: Option<PathBuf>,
    pub content: Option<Content>,
    pub attributes: Option<Box<Attributes>>,
}

impl NewNode {
    pub fn of(index: usize, step: &Step, beneath: &Path) -> Self {
        let (link, content, attributes) = (step.link.clone(), step.new_content().cloned(), step.new_attributes.clone());
        Self { step: index, beneath: beneath.to_owned(), kind: step.kind, link, content, attributes }
    }
}

/// An unwritable folder, an owner or attribute that cannot be kept, or a file that is a mount point.
pub(super) fn rules_out_rename(cause: &Error) -> bool {
    use ErrorKind::{CrossesDevices, InvalidInput, PermissionDenied, ReadOnlyFilesystem, ResourceBusy, Unsupported};
    matches!(
        io_kind(cause),
        Some(PermissionDenied | ReadOnlyFilesystem | ResourceBusy | CrossesDevices | Unsupported | InvalidInput)
    )
}
