//! The handle for reading a directory.

use std::{
    ffi::OsStr,
    fs::File,
    ops::ControlFlow,
    path::{Component, Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::{
    Denial, Error, Item, Kind, Location, Meta, Policy, ReadFile, Result,
    guard::Guard,
    names::{folded, is_temporary},
    overlay::Node,
    printable_path,
    relative::join_shown,
    resolve::{Follow, Resolved, TEMPORARY_RULE},
    route::Route,
    safe::Found,
    spelling::Asked,
    sys,
};

impl Policy {
    /// Opens a directory, following links that stay inside.
    pub fn open_dir(&self, path: &str) -> Result<Dir> {
        let (policy, found) = self.find_through_archives(path, true)?;
        Dir::of(&policy, &found, found.route.clone())
    }
}

/// An open directory. Nothing reached through it is denied, and it never follows a link.
///
/// The names that it is given must come from its own listings or from the program. Unlike a policy, it does not ask
/// whether the disk takes a name for another.
pub struct Dir {
    body: Body,
    route: Route,
    guard: Arc<Guard>,
    /// The folded spellings of this directory below which a deny rule could match. Usually none.
    watched: Vec<String>,
    /// Whether the handle has lost its place at the first entry.
    listed: AtomicBool,
    /// The overlay's changes in and below this directory, with the policy that resolves the names that they touch.
    changes: Option<(Arc<Node>, Box<Policy>)>,
}

enum Body {
    Disk(File),
    Overlay(Meta),
}

/// How to get at something beneath a directory.
enum Reached<'a> {
    /// By its name in the directory itself.
    Here(&'a File, &'a OsStr),
    Below(File, &'a OsStr),
    Overlay(&'a Policy, Box<Resolved>),
}

impl Dir {
    pub(crate) fn open(parent: &File, name: &OsStr, route: Route, guard: &Arc<Guard>) -> Result<Self> {
        let handle = sys::open_dir(parent, name).map_err(|source| route.fault(source))?;
        Ok(Self::new(Body::Disk(handle), route, guard))
    }

    pub(crate) fn of(policy: &Policy, found: &Resolved, mut route: Route) -> Result<Self> {
        found.existing()?;
        // The rules on a moved folder's old name hold for what is still there on the disk.
        route.aliases.extend(found.origin.clone());
        let dir = match &found.made {
            None => Self::open(&found.dir, found.name(), route, &policy.guard)?,
            Some(Item::Folder(meta)) => Self::new(Body::Overlay(meta.clone()), route, &policy.guard),
            Some(_) => return Err(Error::NotADirectory(route.printable())),
        };
        let node = policy.overlay.node(&dir.route.real).filter(|node| !node.children.is_empty());
        Ok(Self { changes: node.map(|node| (Arc::clone(node), Box::new(policy.clone()))), ..dir })
    }

    fn new(body: Body, route: Route, guard: &Arc<Guard>) -> Self {
        let watched = route.spellings().map(folded).filter(|path| guard.may_deny_below(path)).collect();
        Self { body, route, guard: Arc::clone(guard), watched, listed: AtomicBool::new(false), changes: None }
    }

    /// Its path as the caller may see it. For replies only.
    pub fn shown(&self) -> &Path {
        &self.route.shown
    }

    /// The change time moves with the overlay too, so that it can stand for the listing.
    pub fn meta(&self) -> Result<Meta> {
        let mut meta = match &self.body {
            Body::Disk(handle) => Meta::of(handle).map_err(|source| self.route.fault(source))?,
            Body::Overlay(meta) => meta.clone(),
        };
        if let Some(changed) = self.changes.as_ref().and_then(|(_, policy)| policy.overlay.changed) {
            meta.changed = meta.changed.max(changed);
        }
        Ok(meta)
    }

    /// Visits the entries in no particular order, leaving out those that are denied.
    pub fn list(&self, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> Result<()> {
        self.list_judged(|name, judged| judged.map_or(ControlFlow::Continue(()), |kind| visit(name, kind)))
    }

    /// As [`Self::list`], for a job that needs all of the folder: it fails if anything in it is denied.
    pub fn list_whole(&self, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> Result<()> {
        let mut denied = None;
        self.list_judged(|name, judged| match judged {
            Ok(kind) => visit(name, kind),
            Err(rule) => {
                denied = Some(rule.to_owned());
                ControlFlow::Break(())
            }
        })?;
        denied.map_or(Ok(()), |rule| Err(Denial::Holds { path: self.route.printable(), rule }.into()))
    }

    /// Visits each name with its kind, or else with the rule that denies it.
    fn list_judged(&self, mut visit: impl FnMut(&OsStr, Result<Kind, &str>) -> ControlFlow<()>) -> Result<()> {
        let node = self.changes.as_ref().map(|(node, _)| node);
        for (name, item) in node.iter().flat_map(|node| node.children.iter().map(|(name, child)| (name, &child.item))) {
            let flow = match item {
                None | Some(Item::Removed) => continue,
                Some(_) => match self.meta_of(Path::new(name)) {
                    Ok(meta) => visit(name, Ok(meta.kind)),
                    Err(Error::Denied(denial)) => visit(name, Err(denial.rule().unwrap_or_default())),
                    // Its origin has gone from the disk.
                    Err(_) => continue,
                },
            };
            if flow.is_break() {
                return Ok(());
            }
        }
        let Body::Disk(handle) = &self.body else { return Ok(()) };
        let fault = |source| self.route.fault(source);
        let anew = self.listed.swap(true, Ordering::Relaxed).then(|| sys::open_dir(handle, OsStr::new(".")));
        let anew = anew.transpose().map_err(fault)?;
        let judge = |name: &OsStr, kind| {
            if is_temporary(name) || node.is_some_and(|node| node.item_at(name).is_some()) {
                ControlFlow::Continue(())
            } else if let Some(rule) = self.denying(name) {
                visit(name, Err(rule))
            } else if let Err(denial) = self.check_found(handle, Path::new(name)) {
                visit(name, Err(denial.rule().unwrap_or_default()))
            } else {
                visit(name, Ok(kind))
            }
        };
        sys::list(anew.as_ref().unwrap_or(handle), judge).map_err(fault)
    }

    /// Opens a directory one or more names below this one.
    pub fn open_dir(&self, beneath: &Path) -> Result<Self> {
        let route = self.route.join(beneath);
        match self.reach(beneath)? {
            Reached::Here(parent, name) => Self::open(parent, name, route, &self.guard),
            Reached::Below(parent, name) => Self::open(&parent, name, route, &self.guard),
            Reached::Overlay(policy, found) => Self::of(policy, &found, route),
        }
    }

    /// Opens a regular file one or more names below this directory.
    pub fn open_file(&self, beneath: &Path) -> Result<ReadFile> {
        let shown = join_shown(&self.route.shown, beneath);
        match self.reach(beneath)? {
            Reached::Here(parent, name) => ReadFile::open(parent, name, shown),
            Reached::Below(parent, name) => ReadFile::open(&parent, name, shown),
            Reached::Overlay(_, found) => ReadFile::of(&found, shown),
        }
    }

    /// Describes an entry itself, even if it is a link.
    pub fn meta_of(&self, beneath: &Path) -> Result<Meta> {
        let meta = match self.reach(beneath)? {
            Reached::Here(parent, name) => sys::stat(parent, name),
            Reached::Below(parent, name) => sys::stat(&parent, name),
            Reached::Overlay(_, found) => return found.existing().cloned(),
        };
        meta.map_err(|source| self.route.join(beneath).fault(source))
    }

    pub(crate) fn route(&self) -> &Route {
        &self.route
    }

    /// The policy that it was opened with, if that has an overlay in or below it.
    pub(crate) fn overlaid_policy(&self) -> Option<&Policy> {
        self.changes.as_ref().map(|(_, policy)| &**policy)
    }

    pub fn location_of(&self, beneath: &Path) -> Location {
        self.route.join(beneath).location()
    }

    /// The rule that denies this very path beneath the directory, whatever the folders between do.
    fn denying(&self, beneath: &OsStr) -> Option<&str> {
        let path = |dir: &String| [dir.trim_end_matches('/'), "/", &folded(beneath)].concat();
        self.watched.iter().find_map(|dir| self.guard.denying(&path(dir)))
    }

    fn reach<'a>(&'a self, beneath: &'a Path) -> Result<Reached<'a>> {
        let (parents, name) = split_beneath(beneath)?;
        self.check_names(beneath)?;
        let first = parents.iter().next().unwrap_or(name);
        if let Some((_, policy)) = self.changes.as_ref().filter(|(node, _)| node.children.contains_key(first)) {
            let asked = Asked { path: self.route.real.join(beneath), shown: join_shown(&self.route.shown, beneath) };
            return Ok(Reached::Overlay(policy, Box::new(policy.resolve(asked, Follow::Nothing)?)));
        }
        let Body::Disk(handle) = &self.body else { return Err(Error::NotFound(self.route.join(beneath).printable())) };
        if parents.as_os_str().is_empty() {
            self.check_found(handle, beneath)?;
            return Ok(Reached::Here(handle, name));
        }
        let parent = sys::pass_beneath(handle, parents).map_err(|source| self.route.join(beneath).fault(source))?;
        self.check_found(&parent, beneath)?;
        Ok(Reached::Below(parent, name))
    }

    fn check_names(&self, beneath: &Path) -> Result<(), Denial> {
        let hidden = |rule: &str| {
            Err(Denial::Hidden { path: printable_path(&join_shown(&self.route.shown, beneath)), rule: rule.to_owned() })
        };
        if beneath.iter().any(is_temporary) {
            return hidden(TEMPORARY_RULE);
        }
        if !self.watched.is_empty() {
            // Rebuilt name by name, so that `a//b` and `a/./b` are judged as `a/b`.
            let mut level = PathBuf::new();
            for name in beneath {
                level.push(name);
                if let Some(rule) = self.denying(level.as_os_str()) {
                    return hidden(rule);
                }
            }
        }
        Ok(())
    }

    /// The rules that look at the disk, for a path beneath this directory whose last name is in `parent`.
    fn check_found(&self, parent: &File, beneath: &Path) -> Result<(), Denial> {
        if !self.guard.needs_a_look(beneath) {
            return Ok(());
        }
        let route = self.route.join(beneath);
        self.guard.check_found(&route, &route.shown, || Found::at(parent, beneath.file_name().unwrap_or_default()))
    }
}

/// Splits off the last name of a path that is made of plain names alone.
pub(crate) fn split_beneath(beneath: &Path) -> Result<(&Path, &OsStr)> {
    let mut parts = beneath.components();
    let (last, parents) = (parts.next_back(), parts.as_path());
    match last {
        Some(Component::Normal(name)) if parts.all(|part| matches!(part, Component::Normal(_))) => Ok((parents, name)),
        _ => Err(Error::Invalid("it does not lie beneath its directory")),
    }
}
