//! The files of one set that are there, and whether a plan keeps them together.

use std::{
    collections::HashMap,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use batas_boundary::{Location, Policy};

use super::sets::Set;
use crate::{Error, plan::parent};

const NAMES_SHOWN: usize = 8;

/// What a plan does with a file.
#[derive(Default)]
pub struct Fate<'a> {
    /// `Some(None)` if it is deleted, or another file's copy takes its place.
    pub departure: Option<Option<&'a Location>>,
    pub copies: Vec<&'a Location>,
}

pub struct Group {
    pub set: &'static Set,
    pub folder: Location,
    pub stem: String,
    pub main: String,
    pub parts: Vec<String>,
    /// Those that are made again if they are missing.
    pub spares: Vec<String>,
}

impl Group {
    /// The verb for what would part them, if anything would.
    pub fn parted_by(&self, fates: &HashMap<PathBuf, Fate>) -> Option<&'static str> {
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
                return Some(verb);
            }
        }
        None
    }

    /// Whether a main file at one path would find this part at the other.
    fn is_place_of(&self, part: &str, main: &Path, path: &Path) -> bool {
        let main_name = main.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let stem = if self.set.names_its_parts { Some(&*self.stem) } else { self.set.stem_of_main(main_name) };
        stem.is_some_and(|stem| parent(main).join(format!("{stem}{}", &part[self.stem.len()..])) == path)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.main].into_iter().chain(&self.parts).chain(&self.spares)
    }

    pub fn shown(&self, policy: &Policy) -> String {
        let show = |name: &String| policy.show(&self.folder.join(name.as_ref()));
        let shown = self.names().take(NAMES_SHOWN).filter_map(show).collect::<Vec<_>>().join(", ");
        match self.names().skip(NAMES_SHOWN).count() {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }

    pub fn refusal(&self, policy: &Policy, verb: &str) -> Error {
        let shown = self.shown(policy);
        let how = match (verb, self.set.names_its_parts) {
            ("Delete" | "Pack", _) => "",
            (_, true) => ", to one folder and with the parts' names as they are",
            (_, false) => ", to one folder and with names that still match",
        };
        Error::refused(format!(
            "These only work together, as {}: {shown}. Nothing was changed. {verb} them all in one apply_changes \
             call{how}, or {} their folder.",
            self.set.what,
            verb.to_lowercase(),
        ))
    }
}
