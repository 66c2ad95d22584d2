//! What the rules see when a name alone does not settle them: the disk with an overlay on it, denied entries included.
//!
//! Nothing that is found here reaches a caller, and no handle comes of it. It can only make a rule cover more. So,
//! unlike the resolver, this may go by paths and look outside the allowed directories.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, Read},
    ops::ControlFlow,
    path::{Component, Path, PathBuf},
};

use crate::{Access, Item, Kind, Overlay, overlay::Node, sys};

/// Linux's own limit.
pub(crate) const MAX_LINKS: usize = 40;

static NO_CHANGES: Overlay = Overlay::EMPTY;

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    overlay: &'a Overlay,
    moved: Option<Moved<'a>>,
}

/// A folder that is shown at another path than the one that it has in its overlay.
#[derive(Clone, Copy)]
struct Moved<'a> {
    overlay: &'a Overlay,
    from: &'a Path,
    to: &'a Path,
}

/// A folder in a view. Going down from it costs the same at any depth.
#[derive(Clone)]
pub(crate) struct Folder<'a> {
    pub path: PathBuf,
    /// Where the disk has it; `None` if only the overlay does.
    pub origin: Option<PathBuf>,
    pub changes: Option<&'a Node>,
}

impl<'a> View<'a> {
    pub fn of(overlay: &'a Overlay) -> Self {
        Self { overlay, moved: None }
    }

    pub fn disk() -> Self {
        Self::of(&NO_CHANGES)
    }

    /// This view once what `source` has at `from` has come to `to`.
    pub fn after_move(self, source: Self, from: &'a Path, to: &'a Path) -> Self {
        Self { moved: Some(Moved { overlay: source.overlay, from, to }), ..self }
    }

    pub fn folder(&self, path: &Path) -> Folder<'a> {
        let (overlay, inner) = self.in_overlay(path);
        Folder { path: path.to_owned(), origin: overlay.origin(&inner), changes: overlay.node(&inner).map(|it| &**it) }
    }

    /// Where the disk has what is at a path.
    pub fn origin(&self, path: &Path) -> Option<PathBuf> {
        let (overlay, inner) = self.in_overlay(path);
        overlay.origin(&inner)
    }

    pub fn kind(&self, path: &Path) -> Option<Kind> {
        match self.origin(path) {
            Some(origin) => sys::stat_path(&origin).ok().map(|meta| meta.kind),
            None => self.made(path)?.meta().map(|meta| meta.kind),
        }
    }

    /// The start of a regular file.
    pub fn first_bytes(&self, path: &Path, most: u64) -> Option<Vec<u8>> {
        let Some(origin) = self.origin(path) else { return self.made(path)?.first_bytes(most) };
        first_bytes(&sys::open_root(origin.parent()?).ok()?, origin.file_name()?, most)
    }

    pub fn list(&self, folder: &Folder) -> io::Result<Vec<(OsString, Kind)>> {
        let mut entries = Vec::new();
        if let Some(origin) = &folder.origin {
            list_on_disk(origin, |name, kind| {
                entries.extend((!folder.changes_name(name)).then(|| (name.to_owned(), kind)));
            })?;
        }
        let changed = folder.changes.iter().flat_map(|node| node.children.keys());
        let changed = changed.filter(|name| folder.changes_name(name));
        entries.extend(changed.filter_map(|name| Some((name.clone(), self.kind(&folder.path.join(name))?))));
        Ok(entries)
    }

    /// Each spelling of `path`, from the real folder `start`, as its links are replaced in turn. The last has none, and
    /// need not exist.
    pub fn spellings(&self, start: &Path, path: &Path) -> Vec<PathBuf> {
        let reversed =
            |path: &Path| path.components().rev().map(|part| part.as_os_str().to_owned()).collect::<Vec<_>>();
        let (mut found, mut real, mut rest) = (Vec::new(), start.to_owned(), reversed(path));
        let mut links = 0;
        while let Some(name) = rest.pop() {
            match Path::new(&name).components().next() {
                Some(Component::CurDir) => continue,
                Some(Component::ParentDir) => {
                    real.pop();
                    continue;
                }
                _ => real.push(name),
            }
            let Some(target) = self.link_target(&real) else { continue };
            if !rest.iter().any(|name| name == "..") {
                found.push(real.iter().chain(rest.iter().rev().map(OsString::as_os_str)).collect());
            }
            links += 1;
            if links > MAX_LINKS {
                return found;
            }
            real.pop();
            rest.extend(reversed(&target));
        }
        found.push(real);
        found
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match (self.origin(path), self.made(path)) {
            (Some(origin), _) => fs::read_link(origin).ok().map(sys::plain_path),
            (None, Some(Item::Link(_, target))) => Some(target.clone()),
            (None, _) => None,
        }
    }

    fn made(&self, path: &Path) -> Option<&'a Item> {
        let (overlay, inner) = self.in_overlay(path);
        overlay.cover(&inner).filter(|cover| cover.below == 0).map(|cover| cover.item)
    }

    fn in_overlay(&self, path: &Path) -> (&'a Overlay, PathBuf) {
        match self.moved.and_then(|moved| Some((moved, path.strip_prefix(moved.to).ok()?))) {
            Some((moved, rest)) => (moved.overlay, moved.from.iter().chain(rest).collect()),
            None => (self.overlay, path.to_owned()),
        }
    }
}

impl Folder<'_> {
    /// Becomes the folder of that name in this one, whether or not there is one.
    pub fn enter(&mut self, name: &OsStr) {
        self.path.push(name);
        self.changes = self.changes.and_then(|node| node.children.get(name)).map(|node| &**node);
        match (self.changes.and_then(|node| node.item.as_ref()), &mut self.origin) {
            (Some(Item::From(moved)), origin) => *origin = Some(moved.clone()),
            (Some(_), origin) => *origin = None,
            (None, Some(origin)) => origin.push(name),
            (None, None) => {}
        }
    }

    /// Whether the overlay has the say on what is at a name.
    pub fn changes_name(&self, name: &OsStr) -> bool {
        self.changes.is_some_and(|node| node.item_at(name).is_some())
    }
}

pub(crate) fn list_on_disk(real: &Path, mut visit: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
    sys::list(&sys::open_dir(&sys::open_root(real)?, OsStr::new("."))?, |name, kind| {
        visit(name, kind);
        ControlFlow::Continue(())
    })
}

/// The start of the regular file of this name.
pub(crate) fn first_bytes(dir: &File, name: &OsStr, most: u64) -> Option<Vec<u8>> {
    sys::stat(dir, name).ok().filter(|meta| meta.kind == Kind::File)?;
    let mut bytes = Vec::new();
    sys::open_file(dir, name, Access::Read).ok()?.take(most).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
