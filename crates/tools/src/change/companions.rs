//! Files that only work together, such as a database and its log, are moved, copied and deleted together.
//!
//! The rule is applied to a call's net effect, on the folder as it was before the call. So the parts may go in separate
//! steps, or with their folder. A part whose main file is gone is an ordinary file, and so is a copy of a part alone.

mod sets;

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use batas_boundary::{Kind, Location, Policy};
use sets::{SETS, Set};

use crate::{
    Control, Error, Result,
    plan::{Data, Plan, Step, parent},
};

/// After so many questions about one folder, listing it is the quicker way.
const LOOKUPS_BEFORE_LISTING: usize = 64;
const MAX_NUMBERED_PARTS: u32 = 10_000;
const NAMES_SHOWN: usize = 8;

/// What a plan does with a file.
#[derive(Default)]
struct Fate<'a> {
    /// `Some(None)` if it is deleted, or another file's copy takes its place.
    departure: Option<Option<&'a Location>>,
    copies: Vec<&'a Location>,
}

pub(super) fn check_plan(policy: &Policy, plan: &Plan, control: &Control) -> Result<()> {
    let (mut fates, mut touched) = (HashMap::<PathBuf, Fate>::new(), Vec::new());
    for step in &plan.steps {
        let original = original_of(step);
        if let Some(from) = step.from.as_ref().filter(|_| step.departs().is_some() || original.is_some()) {
            fates.entry(from.path()).or_default().departure = Some(step.to.as_ref().filter(|_| original.is_none()));
            touched.push(from);
        }
        if let Some((original, to)) = original.zip(step.to.as_ref()) {
            fates.entry(original.path()).or_default().copies.push(to);
            touched.push(original);
        }
    }
    let (mut folders, mut judged) = (Folders::new(policy), HashSet::new());
    for location in touched {
        control.advance(1)?;
        for group in folders.groups_of(location, &mut judged) {
            group.check(policy, &fates)?;
        }
        let fate = &fates[&location.path()];
        for to in fate.departure.flatten().into_iter().chain(fate.copies.iter().copied()) {
            folders.check_no_foreign_log(location, to, &fates)?;
        }
    }
    Ok(())
}

/// For files that go into an archive.
pub(super) fn check_packed(policy: &Policy, packed: &[Location]) -> Result<()> {
    let paths: HashSet<_> = packed.iter().map(Location::path).collect();
    let (mut folders, mut judged) = (Folders::new(policy), HashSet::new());
    for group in packed.iter().flat_map(|location| folders.groups_of(location, &mut judged)) {
        let is_packed = |name: &String| paths.contains(&group.folder.path().join(name));
        if is_packed(&group.main) && !group.parts.iter().all(is_packed) {
            return Err(group.refusal(policy, "Pack"));
        }
    }
    Ok(())
}

/// The file of which a step makes a copy.
fn original_of(step: &Step) -> Option<&Location> {
    if let Data::Disk(original) = &step.new_content()?.data { Some(original) } else { None }
}

/// The files of one set that are there.
struct Group {
    set: &'static Set,
    folder: Location,
    stem: String,
    main: String,
    parts: Vec<String>,
    /// Those that are made again if they are missing.
    spares: Vec<String>,
}

impl Group {
    fn check(&self, policy: &Policy, fates: &HashMap<PathBuf, Fate>) -> Result<()> {
        let (folder, untouched) = (self.folder.path(), Fate::default());
        let fate = |name: &str| fates.get(&folder.join(name)).unwrap_or(&untouched);
        let main = fate(&self.main);
        for (name, part) in self.parts.iter().map(|name| (name, fate(name))) {
            let goes_with = |main_to: &Location, to: &Location| self.is_place_of(name, &main_to.path(), &to.path());
            let verb = match (main.departure, part.departure) {
                (Some(Some(main_to)), Some(Some(to))) if goes_with(main_to, to) => None,
                (Some(Some(main_to)), None) if self.is_place_of(name, &main_to.path(), &folder.join(name)) => None,
                (None, None) | (Some(None), Some(None)) => None,
                (Some(None), _) | (_, Some(None)) => (!self.set.may_be_deleted_apart).then_some("Delete"),
                _ => Some("Move"),
            };
            let has_part = |copy: &&Location| {
                self.is_place_of(name, &copy.path(), &folder.join(name))
                    || part.copies.iter().any(|to| goes_with(copy, to))
            };
            if let Some(verb) = verb.or((!main.copies.iter().all(has_part)).then_some("Copy")) {
                return Err(self.refusal(policy, verb));
            }
        }
        Ok(())
    }

    /// Whether a main file at one path would find this part at the other.
    fn is_place_of(&self, part: &str, main: &Path, path: &Path) -> bool {
        let main_name = main.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let stem = if self.set.names_its_parts { Some(&*self.stem) } else { self.set.stem_of_main(main_name) };
        stem.is_some_and(|stem| parent(main).join(format!("{stem}{}", &part[self.stem.len()..])) == path)
    }

    fn refusal(&self, policy: &Policy, verb: &str) -> Error {
        let names: Vec<_> = [&self.main].into_iter().chain(&self.parts).chain(&self.spares).collect();
        let show = |name: &&String| policy.show(&self.folder.join(name.as_ref()));
        let shown = names.iter().take(NAMES_SHOWN).filter_map(show).collect::<Vec<_>>().join(", ");
        let more =
            if names.len() > NAMES_SHOWN { format!(" and {} more", names.len() - NAMES_SHOWN) } else { "".into() };
        let how = match (verb, self.set.names_its_parts) {
            ("Delete" | "Pack", _) => "",
            (_, true) => ", to one folder and with the parts' names as they are",
            (_, false) => ", to one folder and with names that still match",
        };
        Error::refused(format!(
            "These only work together, as {}: {shown}{more}. Nothing was changed. {verb} them all in one apply_changes \
             call{how}, or {} their folder.",
            self.set.what,
            verb.to_lowercase(),
        ))
    }
}

/// Answers which names there are, by a lookup each or, where many are asked for, by one listing.
struct Folders<'a> {
    policy: &'a Policy,
    known: HashMap<PathBuf, (usize, Option<HashSet<String>>)>,
}

impl<'a> Folders<'a> {
    fn new(policy: &'a Policy) -> Self {
        Self { policy, known: HashMap::new() }
    }

    fn has(&mut self, folder: &Location, name: &str) -> bool {
        let (lookups, listing) = self.known.entry(folder.path()).or_default();
        *lookups += 1;
        if *lookups == LOOKUPS_BEFORE_LISTING {
            let names = listing.insert(HashSet::new());
            // A folder that is still to be made holds nothing.
            let _ = self.policy.original_at(folder).and_then(|folder| folder.open_dir()).and_then(|dir| {
                dir.list(|name, _| {
                    names.extend(name.to_str().map(str::to_owned));
                    ControlFlow::Continue(())
                })
            });
        }
        listing.as_ref().is_none_or(|names| names.contains(name)) && self.size(folder, name).is_some()
    }

    /// A folder counts as not empty.
    fn size(&self, folder: &Location, name: &str) -> Option<u64> {
        let found = self.policy.original_at(&folder.join(name.as_ref())).ok()?;
        found.meta().map(|meta| if meta.kind == Kind::Directory { 1 } else { meta.size })
    }

    /// Those that a file belongs to and that are not yet `judged`, which holds their sets and stems.
    fn groups_of(&mut self, location: &Location, judged: &mut HashSet<(usize, PathBuf)>) -> Vec<Group> {
        let Some((folder, name)) = split(location) else { return Vec::new() };
        let mut groups = Vec::new();
        for (index, set) in SETS.iter().enumerate() {
            for stem in set.stems_of(name).filter(|stem| judged.insert((index, folder.path().join(stem)))) {
                groups.extend(self.group(set, &folder, stem));
            }
        }
        groups
    }

    fn group(&mut self, set: &'static Set, folder: &Location, stem: &str) -> Option<Group> {
        let mut parts = self.present(folder, stem, set.parts);
        parts.retain(|name| !sets::is_idle_when_empty(name) || self.size(folder, name) != Some(0));
        for suffix in set.numbered {
            let mut found = |number| self.present(folder, stem, &[&suffix.with(number)]).pop();
            parts.extend((suffix.first..MAX_NUMBERED_PARTS).map_while(&mut found));
        }
        if parts.is_empty() {
            return None;
        }
        let main = self.present(folder, stem, set.mains).pop()?;
        let spares = self.present(folder, stem, set.spares);
        let is_main = set.start.is_empty() || self.is_database(folder, &main, set);
        is_main.then(|| Group { set, folder: folder.clone(), stem: stem.to_owned(), main, parts, spares })
    }

    /// Programs write such endings in lower case, and some old ones in capitals.
    fn present(&mut self, folder: &Location, stem: &str, endings: &[&str]) -> Vec<String> {
        let spellings = |ending: &str| {
            let capitals = ending.starts_with('.').then(|| ending.to_ascii_uppercase()).filter(|it| it != ending);
            [Some(ending.to_owned()), capitals].into_iter().flatten().map(move |ending| format!("{stem}{ending}"))
        };
        endings.iter().filter_map(|ending| spellings(ending).find(|name| self.has(folder, name))).collect()
    }

    /// By its start or, since it may be encrypted, by its name. `travel` and `travel-journal` are neither.
    fn is_database(&self, folder: &Location, name: &str, set: &Set) -> bool {
        let has_start = || {
            let file = self.policy.original_at(&folder.join(name.as_ref())).ok()?.open_file().ok()?;
            let start = super::own_format::bytes_at(&file, 0, 16).ok()?;
            Some(memchr::memmem::find(&start, set.start).is_some())
        };
        sets::has_database_ending(name) || has_start() == Some(true)
    }

    /// A database would take a log that it finds under its new name for its own, and replay it.
    fn check_no_foreign_log(&mut self, from: &Location, to: &Location, fates: &HashMap<PathBuf, Fate>) -> Result<()> {
        let Some(((old_folder, old_name), (folder, name))) = split(from).zip(split(to)) else { return Ok(()) };
        for set in SETS.iter().filter(|set| !set.start.is_empty()) {
            for log in self.present(&folder, name, set.parts) {
                let at = folder.join(log.as_ref());
                let stays = fates.get(&at.path()).is_none_or(|fate| fate.departure.is_none());
                if stays && self.size(&folder, &log) != Some(0) && self.is_database(&old_folder, old_name, set) {
                    return Err(Error::refused(format!(
                        "{} is the log of another database, and would damage one that takes that name. Nothing was \
                         changed. Choose another name, or move or delete the log in the same apply_changes call.",
                        self.policy.show(&at).unwrap_or(log)
                    )));
                }
            }
        }
        Ok(())
    }
}

fn split(location: &Location) -> Option<(Location, &str)> {
    Some((location.with_beneath(location.beneath.parent()?.to_owned()), location.beneath.file_name()?.to_str()?))
}
