//! Files that only work together, such as a database and its log, are moved, copied and deleted together.
//!
//! The rule is applied to a call's net effect, on the folder as it was before the call. So the parts may go in separate
//! steps, or with their folder. A part whose main file is gone is an ordinary file, and so is a copy of a part alone.

mod group;
mod sets;

use std::{
    collections::{HashMap, HashSet},
    ops::ControlFlow,
    path::PathBuf,
};

use batas_boundary::{Kind, Location, Policy};
use group::{Fate, Group};
use sets::{SETS, Set};

use crate::{
    Control, Error, Result,
    plan::{Data, Places, Plan, Step},
};

/// After so many questions about one folder, listing it is the quicker way.
const LOOKUPS_BEFORE_LISTING: usize = 64;
const MAX_NUMBERED_PARTS: u32 = 10_000;

pub fn check_plan(policy: &Policy, plan: &Plan, control: &Control) -> Result<()> {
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
            group.parted_by(&fates).map_or(Ok(()), |verb| Err(group.refusal(policy, verb)))?;
        }
        let fate = &fates[&location.path()];
        for to in fate.departure.flatten().into_iter().chain(fate.copies.iter().copied()) {
            folders.check_no_foreign_log(location, to, &fates)?;
        }
    }
    Ok(())
}

/// For a plan that was made earlier, or is only a part of one: the steps that would part files now, each with a reason
/// that reads well after its path. An undo may well take a log away, since it puts the database back too.
pub(crate) fn parting_steps(places: &Places, plan: &Plan, control: &Control) -> Result<Vec<(usize, String)>> {
    let departing = plan.steps.iter().enumerate().filter(|(_, step)| step.departs().is_some());
    let steps: HashMap<_, _> = departing.map(|(index, step)| (step.place().path(), index)).collect();
    let fate = |(path, index): (&PathBuf, &usize)| {
        let to = plan.steps[*index].to.as_ref().filter(|to| !places.is_shelved(to));
        (path.clone(), Fate { departure: Some(to), copies: Vec::new() })
    };
    let fates: HashMap<_, _> = steps.iter().map(fate).collect();
    let (mut folders, mut judged, mut found) = (Folders::new(places.policy), HashSet::new(), Vec::new());
    for location in plan.steps.iter().filter_map(Step::departs) {
        control.advance(1)?;
        for group in folders.groups_of(location, &mut judged) {
            let step_of = |name: &String| steps.get(&group.folder.path().join(name)).copied();
            let loses_rows = !group.set.start.is_empty() && step_of(&group.main).is_some();
            if group.parted_by(&fates).is_some_and(|verb| verb == "Move" || loses_rows) {
                let reason =
                    format!("only works with other files, as {}: {}", group.set.what, group.shown(places.policy));
                found.extend(group.names().filter_map(step_of).map(|step| (step, reason.clone())));
            }
        }
    }
    Ok(found)
}

/// For files that go into an archive.
pub fn check_packed(policy: &Policy, packed: &[Location]) -> Result<()> {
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
            let mut start = [0; 16];
            file.read_exact_at(0, &mut start).ok()?;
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
