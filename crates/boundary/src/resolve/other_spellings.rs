//! Names that are not spelled as their folder lists them.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    path::PathBuf,
};

use super::Resolver;
use crate::{
    Error, Item, Result,
    disk::{Disk, Names},
    listed::bare,
    names::{appearance, folded, has_other_forms},
    printable, printable_path,
    root::Root,
};

impl Resolver<'_> {
    /// Whether names on this disk have to be looked for in their folders. A read needs that only where a rule could hide.
    pub(super) fn looks_names_up(&self, root: &Root, disk: Disk) -> bool {
        match disk.names {
            Names::Exact => false,
            Names::Folded => self.needs_listed_names,
            Names::Any => self.needs_listed_names || self.policy.guard.may_deny_below(&folded(&root.real)),
        }
    }

    /// The other path that missing names could come to have on a disk that trims them. Rules hold for it too.
    pub(super) fn name_it_may_get(
        &self,
        dir: &File,
        folder: &dyn Fn() -> PathBuf,
        names: &[&OsStr],
    ) -> Result<Option<PathBuf>> {
        if names.iter().all(|name| bare(name).is_none()) || Disk::of(dir).names != Names::Any {
            return Ok(None);
        }
        let mut path = folder();
        path.extend(names.iter().map(|name| bare(name).map_or(*name, OsStr::new)));
        self.policy.guard.check_visible(&path, self.shown)?;
        Ok(Some(path))
    }

    /// The one entry that looks like a missing name, or that listings print as that name.
    pub(super) fn look_alike(
        &self,
        dir: Option<&File>,
        folder: &dyn Fn() -> PathBuf,
        name: &OsStr,
    ) -> Result<Option<OsString>> {
        // Plain ASCII names have no other forms, which spares most calls the listing.
        let Some(text) = name.to_str().filter(|name| has_other_forms(name)) else {
            return Ok(None);
        };
        let (wanted, folder, overlay) = (appearance(text), folder(), &self.policy.overlay);
        // A folder that cannot be listed offers no look-alikes.
        let on_disk = dir.zip(overlay.origin(&folder));
        let mut found =
            on_disk.and_then(|(dir, path)| self.policy.names_like(dir, &path, name).ok()).unwrap_or_default();
        if let Some(node) = overlay.node(&folder) {
            found.retain(|entry| node.item_at(entry).is_none());
            let made = node.look_alikes.get(&wanted).cloned().into_iter().chain([OsString::from(&wanted)]);
            found.extend(made.filter(|entry| !matches!(node.item_at(entry), None | Some(Item::Removed))));
        }
        found.retain(|entry| entry != name && appearance(&printable(entry)) == wanted);
        if found.len() > 1 {
            found.sort();
            let both = |name: &OsString| format!("\"{}\" ({})", printable(name), printable(name).escape_default());
            let candidates = found.iter().take(4).map(both).collect::<Vec<_>>().join(" and ");
            return Err(Error::Ambiguous { path: printable_path(self.shown), candidates });
        }
        Ok(found.pop())
    }
}
