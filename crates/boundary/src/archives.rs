//! Archives as read-only folders.
//!
//! This crate parses nothing. A policy may be given an [`Archives`], which it asks when a path leads through a regular
//! file. What that finds in the file is laid over it, in a copy of the policy, and the path is resolved again. So
//! members meet the same resolver and the same rules as everything else, and no way of changing a file ever asks.

use std::{
    borrow::Cow,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Denial, Dir, Error, Item, Kind, Policy, ReadFile, Result,
    overlay::Node,
    resolve::{Follow, Resolved},
    spelling::Asked,
};

/// How many archives a path may lead through.
const MAX_NESTING: usize = 3;

/// An archive's entries, collected from their paths in it. That of the archive itself is empty. A clone is cheap, so a
/// call that names many members need collect them only once.
#[derive(Clone)]
pub struct Entries(pub(crate) Arc<Node>);

impl FromIterator<(PathBuf, Item)> for Entries {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Item)>>(entries: I) -> Self {
        let mut top = Node::default();
        for (beneath, item) in entries {
            beneath.iter().fold(&mut top, Node::child_mut).item = Some(item);
        }
        Self(Arc::new(top))
    }
}

pub trait Archives: Send + Sync {
    /// Nothing if the file is no archive.
    fn entries(&self, file: ReadFile) -> Result<Option<Entries>>;

    /// What a single compressed file holds. Any other file comes back as it is.
    fn decompressed(&self, file: ReadFile) -> Result<ReadFile>;
}

impl Policy {
    /// The same policy, in which paths that are only read may lead into archives.
    #[must_use]
    pub fn with_archives(&self, archives: Arc<dyn Archives>) -> Self {
        let mut policy = self.clone();
        policy.archives = Some(archives);
        policy
    }

    /// As [`Archives::decompressed`].
    pub fn decompressed(&self, file: ReadFile) -> Result<ReadFile> {
        match &self.archives {
            Some(archives) => archives.decompressed(file),
            None => Ok(file),
        }
    }

    /// Refuses an archive with a denied member, for a caller that would give out its bytes. It also looks into the
    /// members that `is_archive` names.
    pub fn check_no_member_denied(&self, path: &str, is_archive: fn(&std::ffi::OsStr) -> bool) -> Result<()> {
        let mut pending = Vec::from_iter(self.open_dir(path).ok());
        while let Some(dir) = pending.pop() {
            let mut inner = Vec::new();
            let listed = dir.list_whole(|name, kind| {
                inner.push((PathBuf::from(name), kind));
                ControlFlow::Continue(())
            });
            if let Err(Error::Denied(Denial::Holds { rule, .. })) = listed {
                return Err(Denial::Holds { path: self.echo(path).into_owned(), rule }.into());
            }
            pending.extend(inner.into_iter().filter_map(|(name, kind)| match kind {
                Kind::Directory => dir.open_dir(&name).ok(),
                Kind::File if is_archive(name.as_os_str()) => self.open_archive(&dir, &name).ok(),
                _ => None,
            }));
        }
        Ok(())
    }

    /// Opens an archive that a walk has met beneath a directory.
    pub fn open_archive(&self, dir: &Dir, beneath: &Path) -> Result<Dir> {
        let (file, route) = (dir.open_file(beneath)?, dir.route().join(beneath));
        let policy = dir.overlaid_policy().unwrap_or(self).with_archive(file, &route.real)?;
        let policy = policy.ok_or_else(|| Error::NotADirectory(route.printable()))?;
        let found = policy.resolve(Asked { path: route.real.clone(), shown: route.shown.clone() }, Follow::Nothing)?;
        Dir::of(&policy, &found, route)
    }

    /// What is at a path, and the policy that it was found in. That differs from this one if the path leads into an
    /// archive or, with `wants_folder`, to one.
    pub(crate) fn find_through_archives(&self, path: &str, wants_folder: bool) -> Result<(Cow<'_, Self>, Resolved)> {
        let mut policy = Cow::Borrowed(self);
        loop {
            let found = policy.resolve(policy.parse(path)?, Follow::All);
            let above;
            let in_the_way = match &found {
                _ if self.archives.is_none() => None,
                Ok(found) => Some(found).filter(|_| wants_folder),
                Err(Error::NotADirectory(_)) => {
                    above = policy.deepest_on_the_way(policy.parse(path)?);
                    above.as_ref()
                }
                Err(_) => None,
            };
            let inside = match in_the_way.filter(|it| it.meta.as_ref().is_some_and(|meta| meta.kind == Kind::File)) {
                Some(file) => policy.with_archive(ReadFile::of(file, file.route.shown.clone())?, &file.route.real)?,
                None => None,
            };
            match inside {
                Some(inside) => policy = Cow::Owned(inside),
                None => return Ok((policy, found?)),
            }
        }
    }

    /// The policy in which the file at this real path is a folder; nothing if it is no archive.
    fn with_archive(&self, file: ReadFile, path: &Path) -> Result<Option<Self>> {
        let Some(archives) = &self.archives else { return Ok(None) };
        let Some(entries) = archives.entries(file)? else { return Ok(None) };
        if self.archives_entered == MAX_NESTING {
            return Err(Error::Invalid("it leads through more than 3 archives, one inside the other"));
        }
        let mut policy = self.clone();
        policy.overlay.mount(path, entries);
        policy.archives_entered += 1;
        Ok(Some(policy))
    }

    /// What the longest start of a path leads to that is not itself below a file.
    fn deepest_on_the_way(&self, Asked { path, shown }: Asked) -> Option<Resolved> {
        let starts: Vec<_> = path.ancestors().skip(1).collect();
        let resolve = |start: &Path| self.resolve(Asked { path: start.to_owned(), shown: shown.clone() }, Follow::All);
        let below_a_file = starts.partition_point(|start| matches!(resolve(start), Err(Error::NotADirectory(_))));
        resolve(starts.get(below_a_file)?).ok()
    }
}
