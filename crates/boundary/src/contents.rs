//! Moving or deleting a folder takes its contents along, so they are judged too.
//!
//! A folder stays where it is if anything in it is restricted under its old name, or would be under its new one. There
//! is one exception, since nearly every project holds a `.git` or a `.env`: a folder may get another name in the same
//! parent if only the rules of `--safe` match in it, and each entry is as covered afterwards as before.
//!
//! The judgement works from routes and a [`Folder`], so it does not depend on where the entries are kept.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use crate::{
    Denial, Error, Kind, Policy, Result, Slot, absolute,
    guard::{Cover, Guard},
    names::folded,
    route::Route,
    safe::{Found, GIT_RULE, KEY_RULE, ZIP_START, first_bytes, git},
    sys,
};

impl Policy {
    /// Refuses to delete a folder that holds anything denied, protected or read-only.
    /// `proceed` is asked for each folder looked into, and stops the search by returning false.
    pub fn check_removable(&self, slot: &Slot, proceed: &dyn Fn() -> bool) -> Result<()> {
        if slot.meta()?.is_some_and(|meta| meta.kind == Kind::Directory) {
            let folder = OnDisk { parent: &slot.parent, name: &slot.name };
            self.guard.check_contents(&folder, &slot.route, None, proceed)?;
        }
        Ok(())
    }

    /// Moves an entry without ever overwriting. It is judged before `commit` is asked, so an `Io` error of kind
    /// `CrossesDevices` means that the move is allowed.
    pub fn rename<E: From<Error>>(
        &self,
        from: &Slot,
        to: &Slot,
        proceed: &dyn Fn() -> bool,
        commit: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_movable(from, to, proceed)?;
        commit()?;
        Ok(from.rename_to(to)?)
    }

    /// Judges a move without making it. A link to a folder is judged by what that folder holds.
    pub fn check_movable(&self, from: &Slot, to: &Slot, proceed: &dyn Fn() -> bool) -> Result<()> {
        let kind = from.meta()?.ok_or_else(|| Error::NotFound(from.shown()))?.kind;
        self.guard.check_found(&to.route, &to.route.shown, || Found::at(&from.parent, &from.name))?;
        let check = |folder: OnDisk| self.guard.check_contents(&folder, &from.route, Some(&to.route), proceed);
        match kind {
            Kind::Directory => check(OnDisk { parent: &from.parent, name: &from.name }),
            Kind::Link => {
                // A relative link leads elsewhere once it has moved, so both ends are looked into.
                let target = from.read_link()?;
                let mut behind = [from, to].into_iter().filter_map(|link| self.folder_behind(&link.route, &target));
                behind.try_for_each(|found| check(OnDisk { parent: &found.dir, name: found.name() }))
            }
            Kind::File | Kind::Special => Ok(()),
        }
    }
}

/// All that is in a folder, denied entries too. Paths are beneath it, and no link is followed.
pub(crate) trait Folder {
    /// Visits the entries of the folder at `beneath`, which is empty for the folder itself.
    fn list(&self, beneath: &Path, visit: &mut dyn FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()>;

    /// The start of a regular file.
    fn first_bytes(&self, beneath: &Path, most: u64) -> io::Result<Vec<u8>>;
}

struct OnDisk<'a> {
    parent: &'a File,
    name: &'a OsStr,
}

impl OnDisk<'_> {
    /// Each folder is opened from the top, so that depth costs no descriptors.
    fn pass(&self, beneath: &Path) -> io::Result<File> {
        sys::pass_beneath(self.parent, &Path::new(self.name).iter().chain(beneath).collect::<PathBuf>())
    }
}

impl Folder for OnDisk<'_> {
    fn list(&self, beneath: &Path, visit: &mut dyn FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()> {
        sys::list(&sys::open_dir(&self.pass(beneath)?, OsStr::new("."))?, visit)
    }

    fn first_bytes(&self, beneath: &Path, most: u64) -> io::Result<Vec<u8>> {
        let (folder, name) = beneath.parent().zip(beneath.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        first_bytes(&self.pass(folder)?, name, most)
    }
}

impl Guard {
    /// Judges taking a folder from `from` to `to`, or with no `to` deleting it.
    pub fn check_contents(
        &self,
        folder: &dyn Folder,
        from: &Route,
        to: Option<&Route>,
        proceed: &dyn Fn() -> bool,
    ) -> Result<()> {
        let routes = || [from].into_iter().chain(to);
        let holds = |rule: &str| Err(Denial::Holds { path: from.printable(), rule: rule.to_owned() }.into());
        if let Some(rule) = routes().find_map(|route| self.read_only_below(&route.real)) {
            return holds(&rule);
        }
        if routes().flat_map(Route::spellings).any(|path| self.holds_git_folder(path)) {
            return holds(GIT_RULE);
        }
        let watched = |route: &Route| -> Vec<_> {
            route.spellings().map(folded).filter(|path| self.may_restrict_below(path)).collect()
        };
        let search = Search {
            guard: self,
            folder,
            before: watched(from),
            after: to.map(watched).unwrap_or_default(),
            rename: to.filter(|to| to.real.parent() == from.real.parent()).map(|to| [&*from.real, &*to.real]),
        };
        search.restriction(proceed).map_err(|source| from.fault(source))?.map_or(Ok(()), holds)
    }
}

/// One look through a folder for a rule that keeps it where it is.
struct Search<'a> {
    guard: &'a Guard,
    folder: &'a dyn Folder,
    /// The folded spellings of the folder's old and new place below which a rule could match.
    before: Vec<String>,
    after: Vec<String>,
    /// The old and new real path, if they have the same parent.
    rename: Option<[&'a Path; 2]>,
}

impl<'a> Search<'a> {
    fn restriction(&self, proceed: &dyn Fn() -> bool) -> io::Result<Option<&'a str>> {
        if self.before.is_empty() && self.after.is_empty() {
            return Ok(None);
        }
        // Each folder comes with whether a rule of `--safe` covers it.
        let mut pending = vec![(PathBuf::new(), false)];
        let (mut repositories, mut pointers) = (Vec::new(), Vec::new());
        while let Some((folder, is_covered)) = pending.pop() {
            if !proceed() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let (mut rule, mut marks) = (None, 0);
            self.folder.list(&folder, &mut |name, kind| {
                let entry = folder.join(name);
                marks += usize::from(git::MARKS.iter().any(|mark| name == *mark));
                if kind == Kind::File && name.eq_ignore_ascii_case(git::DOT_GIT) {
                    pointers.push(entry.clone());
                }
                match self.judge(&entry, kind, is_covered) {
                    Ok(is_covered) if kind == Kind::Directory => pending.push((entry, is_covered)),
                    Ok(_) => {}
                    Err(found) => rule = Some(found),
                }
                if rule.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if rule.is_some() {
                return Ok(rule);
            }
            if marks == git::MARKS.len() && !is_covered {
                repositories.push(folder);
            }
        }
        Ok((self.guard.safe && !self.keeps_git_whole(&repositories, &pointers)).then_some(GIT_RULE))
    }

    /// Whether `--safe` covers an entry that may go along, or else the rule that forbids it.
    fn judge(&self, entry: &Path, kind: Kind, is_in_covered: bool) -> Result<bool, &'a str> {
        let beneath = folded(entry);
        let paths = |tops: &[String]| -> Vec<_> { tops.iter().map(|top| format!("{top}/{beneath}")).collect() };
        let (before, after) = (paths(&self.before), paths(&self.after));
        if let Some(rule) = before.iter().chain(&after).find_map(|path| self.guard.own_rule(path)) {
            return Err(rule);
        }
        let may_be_key = || match kind {
            Kind::Directory => false,
            Kind::File => Found::starting(self.folder.first_bytes(entry, ZIP_START.len() as u64)) == Found::MaybeKey,
            Kind::Link | Kind::Special => true,
        };
        let cover = |path: &String| match self.guard.safe_rule(path, is_in_covered) {
            None | Some((Cover::Protected, _)) if self.guard.is_denied_if_key(path) && may_be_key() => {
                Some((Cover::Denied, KEY_RULE))
            }
            other => other,
        };
        match (before.iter().filter_map(cover).max(), after.iter().filter_map(cover).max()) {
            (None, None) => Ok(false),
            (Some((old, _)), Some((new, _))) if old == new && self.rename.is_some() => Ok(true),
            (Some((_, rule)), _) | (_, Some((_, rule))) => Err(rule),
        }
    }

    /// Folders of Git's under other names may only go along in a rename, with the `.git` files that point to them.
    /// If a pointer came to lead to a free name, a caller could put hooks there.
    fn keeps_git_whole(&self, repositories: &[PathBuf], pointers: &[PathBuf]) -> bool {
        let mut carried = Vec::new();
        if let Some([old, new]) = self.rename {
            for pointer in pointers {
                let content = self.folder.first_bytes(pointer, git::POINTER_BYTES).unwrap_or_default();
                let Some(target) = git::target_of(&content) else { continue };
                let [before, after] = [old, new].map(|top| absolute(&top.join(pointer).with_file_name(&target)));
                let is_protected_by_name = after.iter().any(|name| name == git::DOT_GIT);
                match (before.strip_prefix(old), after.strip_prefix(new)) {
                    (Ok(before), Ok(after)) if before == after => carried.push(before.to_owned()),
                    (Err(_), Err(_)) => {}
                    _ if is_protected_by_name => {}
                    _ => return false,
                }
            }
        }
        let is_lifted = |folder: &PathBuf| {
            let mut paths = self.before.iter().chain(&self.after).map(|top| format!("{top}/{}", folded(folder)));
            paths.all(|path| self.guard.allow.lifts(&path, &path))
        };
        repositories.iter().all(|folder| carried.contains(folder) || is_lifted(folder))
    }
}
