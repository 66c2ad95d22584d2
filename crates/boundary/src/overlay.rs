//! Changes that are not on the disk, as a tree that the resolver consults at every step.
//!
//! The tree is keyed by real paths as they are after the changes. A path that it does not mention is as the disk has
//! it. A moved folder is one node that names its origin, so a rename costs the same whatever the folder holds, and
//! what others put into the origin later shows under the new name.
//!
//! Nodes are shared, so a clone is cheap and never changes: an edit copies the nodes on its way that others hold.
//! Their maps are shared too, or each edit would cost as much as its folder holds.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use rpds::RedBlackTreeMapSync as Map;

use crate::{Meta, names::appearance, printable};

/// The content of a file that is only in an overlay.
pub trait Bytes: std::any::Any + Send + Sync {
    /// Fills `buffer` from this offset. Nothing past the size in the file's [`Meta`] is asked for.
    fn read_exact_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// What an overlay puts at a path, in place of what the disk has there.
#[derive(Clone)]
pub enum Item {
    Removed,
    /// What the disk has at this real path, with all that is below it.
    From(PathBuf),
    File(Meta, Arc<dyn Bytes>),
    /// It holds only what the overlay puts into it.
    Folder(Meta),
    Link(Meta, PathBuf),
    /// A link or a special file in an archive. It is listed, and never followed or opened.
    Inert(Meta),
    /// As [`Self::Inert`], for a member whose name would lead out of its archive. Opening it is a denial.
    Escaping(Meta),
}

impl Item {
    pub(crate) fn meta(&self) -> Option<&Meta> {
        match self {
            Self::File(meta, _)
            | Self::Folder(meta)
            | Self::Link(meta, _)
            | Self::Inert(meta)
            | Self::Escaping(meta) => Some(meta),
            Self::Removed | Self::From(_) => None,
        }
    }

    /// The start of a file.
    pub(crate) fn first_bytes(&self, most: u64) -> Option<Vec<u8>> {
        let Self::File(meta, bytes) = self else { return None };
        let mut start = vec![0; meta.size.min(most) as usize];
        (start.is_empty() || bytes.read_exact_at(0, &mut start).is_ok()).then_some(start)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Node {
    /// `None` for a folder that is only on the way to changes.
    pub item: Option<Item>,
    pub children: Map<OsString, Arc<Node>>,
    /// The children that can be asked for by a name that only looks like theirs, by that look.
    pub look_alikes: Map<String, OsString>,
}

/// An entry that was taken out of an overlay, with the changes below it.
pub struct Branch(Node);

#[derive(Clone, Default)]
pub struct Overlay {
    top: Option<Arc<Node>>,
    pub(crate) changed: Option<SystemTime>,
}

/// The last item on the way down a path.
pub(crate) struct Cover<'a> {
    pub item: &'a Item,
    /// How many of the path's names lie below it.
    pub below: usize,
}

impl Overlay {
    pub(crate) const EMPTY: Self = Self { top: None, changed: None };

    pub fn is_empty(&self) -> bool {
        self.top.is_none()
    }

    /// Puts an item at a real path, in place of all that was at and below it.
    pub fn set(&mut self, path: &Path, item: Item) {
        *self.node_mut(path) = Node { item: Some(item), ..Node::default() };
    }

    /// Puts an archive's entries in place of its file. That is no change, so what is cached about folders stays good.
    pub(crate) fn mount(&mut self, path: &Path, entries: crate::Entries) {
        let changed = self.changed;
        if let (Some(parent), Some(name)) = (path.parent(), path.file_name()) {
            let parent = self.node_mut(parent);
            parent.child_mut(name);
            parent.children.insert_mut(name.to_owned(), entries.0);
        }
        self.changed = changed;
    }

    /// Removes what is at a path, so that [`Self::put`] can give it another.
    pub fn take(&mut self, path: &Path) -> Branch {
        let origin = self.origin(path);
        let removed = Node { item: Some(Item::Removed), ..Node::default() };
        let mut node = std::mem::replace(self.node_mut(path), removed);
        node.item.get_or_insert_with(|| origin.map_or(Item::Removed, Item::From));
        Branch(node)
    }

    pub fn put(&mut self, path: &Path, branch: Branch) {
        *self.node_mut(path) = branch.0;
    }

    /// An item with the content of the file that is at a path.
    pub fn copy_of(&self, path: &Path) -> Item {
        match self.cover(path) {
            Some(Cover { item: file @ Item::File(..), below: 0 }) => file.clone(),
            _ => self.origin(path).map_or(Item::Removed, Item::From),
        }
    }

    /// Where the disk has what is at a path. `None` if the overlay has removed it, or made it.
    pub fn origin(&self, path: &Path) -> Option<PathBuf> {
        match self.cover(path) {
            None => Some(path.to_owned()),
            Some(Cover { item: Item::From(origin), below }) => {
                Some(origin.iter().chain(path.iter().skip(path.iter().count() - below)).collect())
            }
            Some(_) => None,
        }
    }

    pub(crate) fn cover(&self, path: &Path) -> Option<Cover<'_>> {
        let (mut node, mut names, mut cover) = (self.top.as_ref()?, path.iter(), None);
        while let Some(child) = names.next().and_then(|name| node.children.get(name)) {
            node = child;
            if let Some(item) = &node.item {
                cover = Some((item, names.clone()));
            }
        }
        cover.map(|(item, rest)| Cover { item, below: rest.count() })
    }

    pub(crate) fn node(&self, path: &Path) -> Option<&Arc<Node>> {
        path.iter().try_fold(self.top.as_ref()?, |node, name| node.children.get(name))
    }

    fn node_mut(&mut self, path: &Path) -> &mut Node {
        self.changed = Some(SystemTime::now());
        path.iter().fold(Arc::make_mut(self.top.get_or_insert_default()), Node::child_mut)
    }
}

impl Node {
    /// What the overlay puts at a name in this folder, if anything.
    pub fn item_at(&self, name: &OsStr) -> Option<&Item> {
        self.children.get(name)?.item.as_ref()
    }

    pub fn child_mut(&mut self, name: &OsStr) -> &mut Self {
        if !self.children.contains_key(name) {
            let look = appearance(&printable(name));
            if name != look.as_str() {
                self.look_alikes.insert_mut(look, name.to_owned());
            }
            self.children.insert_mut(name.to_owned(), Arc::default());
        }
        Arc::make_mut(self.children.get_mut(name).expect("it was just put there"))
    }
}
