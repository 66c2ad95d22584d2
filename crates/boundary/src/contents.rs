//! Moving or deleting a folder takes its contents along, so they are judged too.

use std::{ffi::OsStr, fs::File, io, ops::ControlFlow, path::PathBuf};

use crate::{Denial, Error, Kind, Policy, Result, Slot, names::folded, route::Route, sys};

impl Policy {
    /// Refuses to delete a folder that holds anything denied, protected or read-only.
    /// `proceed` is asked for each folder looked into, and stops the search by returning false.
    pub fn check_removable(&self, slot: &Slot, proceed: &dyn Fn() -> bool) -> Result<()> {
        if slot.meta()?.is_some_and(|meta| meta.kind == Kind::Directory) {
            self.check_contents(&slot.parent, &slot.name, &[&slot.route], proceed)?;
        }
        Ok(())
    }

    /// Moves an entry without ever overwriting. A folder, or a link to one, is refused if anything
    /// in it is restricted under its old name or would be under its new one. That is judged before
    /// `commit` is asked, so an `Io` error of kind `CrossesDevices` means that the move is allowed.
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

    /// Judges a move without making it. [`Self::rename`] does both.
    pub fn check_movable(&self, from: &Slot, to: &Slot, proceed: &dyn Fn() -> bool) -> Result<()> {
        let routes = [&from.route, &to.route];
        match from.meta()?.ok_or_else(|| Error::NotFound(from.shown()))?.kind {
            Kind::Directory => self.check_contents(&from.parent, &from.name, &routes, proceed),
            Kind::Link => {
                // A relative link leads elsewhere once it has moved, so both ends are looked into.
                let target = from.read_link()?;
                for link in [from, to] {
                    if let Some(found) = self.folder_behind(&link.route, &target) {
                        self.check_contents(&found.dir, found.name(), &routes, proceed)?;
                    }
                }
                Ok(())
            }
            Kind::File | Kind::Special => Ok(()),
        }
    }

    fn check_contents(&self, parent: &File, name: &OsStr, routes: &[&Route], proceed: &dyn Fn() -> bool) -> Result<()> {
        let holds = |rule: &str| Denial::Holds { path: routes[0].printable(), rule: rule.to_owned() };
        if let Some(rule) = routes.iter().find_map(|route| self.guard.read_only_below(&route.real)) {
            return Err(holds(&rule).into());
        }
        let spellings = routes.iter().flat_map(|route| route.spellings()).map(folded);
        let watched: Vec<_> = spellings.filter(|path| self.guard.may_restrict_below(path)).collect();
        if watched.is_empty() {
            return Ok(());
        }
        let fault = |source| routes[0].fault(source);
        let top = sys::pass(parent, name).map_err(fault)?;
        // Each folder is opened from the top, so that depth costs no descriptors.
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            if !proceed() {
                return Err(fault(io::ErrorKind::Interrupted.into()));
            }
            let dir =
                sys::pass_beneath(&top, &folder).and_then(|dir| sys::open_dir(&dir, OsStr::new("."))).map_err(fault)?;
            let mut rule = None;
            sys::list(&dir, |name, kind| {
                let entry = folder.join(name);
                let key = folded(&entry);
                rule = watched.iter().find_map(|top| self.guard.denying_or_protecting(&format!("{top}/{key}")));
                if kind == Kind::Directory {
                    pending.push(entry);
                }
                if rule.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
            .map_err(fault)?;
            if let Some(rule) = rule {
                return Err(holds(rule).into());
            }
        }
        Ok(())
    }
}
