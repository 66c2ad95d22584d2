//! From an absolute path to a directory handle and a name.
//!
//! The kernel is never asked to follow a link or a `..`. A link is read, its target is put into the
//! path as text, and the new path starts again from the handle of an allowed directory. So nothing
//! outside is ever looked at, and the rules see every spelling on the way.
//!
//! An overlay is asked before each pass down the disk. It may end the pass, or send it to where a moved entry still
//! is. Links, look-alike names and rules are then handled by the same loop, so there is only one resolver.

mod other_spellings;
mod resolved;

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

pub(crate) use resolved::Resolved;

use crate::{
    Denial, Error, Item, Kind, Meta, Policy, Result,
    disk::Disk,
    listed::{Listed, has_gone},
    names::is_temporary,
    overlay::Cover,
    printable_path,
    root::Root,
    route::Route,
    safe::Content,
    spelling::Asked,
    sys,
    view::MAX_LINKS,
    windows,
};

pub(crate) const TEMPORARY_RULE: &str = "the temporary names of changes in progress";
const OTHER_NAME: &str =
    "the path holds a short name such as NAME~1, or another that listings do not show. Use the name as it is listed.";
/// The rules are tried at each level, which takes time in the square of the depth.
const MAX_NAMES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Follow {
    All,
    AllButLast,
    /// For a stored path: no links, no look-alikes and no other spelling of the allowed directory.
    Nothing,
}

impl Policy {
    pub(crate) fn resolve(&self, asked: Asked, follow: Follow) -> Result<Resolved> {
        self.resolve_for(asked, follow, !self.overlay.is_empty())
    }

    /// Each name comes back as its folder lists it, so that a change keeps it and history knows the place again.
    pub(crate) fn resolve_to_change(&self, asked: Asked, follow: Follow) -> Result<Resolved> {
        self.resolve_for(asked, follow, true)
    }

    fn resolve_for(&self, asked: Asked, follow: Follow, needs_listed_names: bool) -> Result<Resolved> {
        let mut resolver = Resolver { policy: self, shown: &asked.shown, links: 0, needs_listed_names };
        let found = resolver.resolve(asked.path, follow)?;
        // A presentation may be moved or put back to a free `*.key`. What arrives there is judged then.
        let if_free = if follow == Follow::All { Content::Unknown } else { Content::None };
        let checked = self.guard.check_found(self.view(), &found.route, |most| found.look(most).unwrap_or(if_free));
        checked.map_err(|denial| match denial {
            Denial::Hidden { rule, .. } => Denial::Hidden { path: printable_path(&asked.shown), rule },
            other => other,
        })?;
        Ok(found)
    }

    /// The real path of the folder that a link at `link` with this target would lead to, if that is allowed.
    pub(crate) fn folder_behind(&self, link: &Route, target: &Path) -> Option<PathBuf> {
        let mut resolver = Resolver { policy: self, shown: &link.shown, links: 1, needs_listed_names: true };
        let path = resolver.expand(link.real.parent()?.to_owned(), target).ok()?;
        let found = resolver.resolve(path, Follow::All).ok()?;
        (found.meta.as_ref()?.kind == Kind::Directory).then_some(found.route.real)
    }
}

struct Resolver<'a> {
    policy: &'a Policy,
    shown: &'a Path,
    links: usize,
    needs_listed_names: bool,
}

/// Where one pass down a path ended.
struct Stop {
    /// The deepest directory that the pass opened on the disk; `None` if only the overlay has that folder.
    dir: Option<Arc<File>>,
    /// How many of the path's names lie below the one that it stopped at.
    below: usize,
    met: Met,
}

enum Met {
    Entry(Meta),
    Nothing,
    Link(PathBuf),
    /// An entry that its folder lists under this name.
    Respelled(OsString),
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, mut path: PathBuf, follow: Follow) -> Result<Resolved> {
        let mut aliases = Vec::new();
        // How many of the last names are the caller's own, not a link's.
        let mut own_names = usize::MAX;
        loop {
            let (root, real) = self.enter(&path, follow, &mut aliases)?;
            let names: Vec<&OsStr> = real.iter().skip(root.depth()).collect();
            let cover = self.policy.overlay.cover(&real).filter(|cover| cover.below < names.len());
            let origin = cover.as_ref().and_then(|_| self.policy.overlay.origin(&real));
            let Stop { dir, below, mut met } = match (&cover, &origin) {
                (Some(cover), Some(origin)) => self.descend_to_origin(origin, cover.below, follow)?,
                (Some(cover), None) => self.stop_in_overlay(cover, follow)?,
                (None, _) => self.descend(root, &names, follow)?,
            };
            let at = names.len().saturating_sub(below + 1);
            let folder = || real.iter().take(root.depth() + at).collect::<PathBuf>();
            if let Met::Respelled(name) = &met
                && matches!(
                    self.policy.overlay.node(&folder()).and_then(|node| node.item_at(name)),
                    Some(Item::Removed)
                )
            {
                met = Met::Nothing;
            }
            if matches!(met, Met::Nothing) && follow != Follow::Nothing {
                met = self.look_alike(dir.as_deref(), &folder, names[at])?.map_or(Met::Nothing, Met::Respelled);
            }
            let meta = match met {
                Met::Nothing if below >= own_names => return Err(Error::BrokenLink(printable_path(self.shown))),
                Met::Nothing => None,
                Met::Entry(meta) => Some(meta),
                Met::Link(target) => {
                    self.count_link()?;
                    own_names = own_names.min(below);
                    path = self.expand(folder(), &target)?;
                    path.extend(&names[at + 1..]);
                    continue;
                }
                Met::Respelled(name) => {
                    self.count_link()?;
                    path = folder().join(name);
                    path.extend(&names[at + 1..]);
                    continue;
                }
            };
            let dir = dir.unwrap_or_else(|| Arc::clone(&root.handle));
            if meta.is_none() {
                aliases.extend(self.name_it_may_get(&dir, &folder, &names[at..])?);
            }
            let made = cover.map(|cover| cover.item).filter(|item| meta.is_some() && item.meta().is_some()).cloned();
            let origin = origin.filter(|_| meta.is_some());
            let names = match origin.as_ref().and_then(|origin| origin.file_name()) {
                Some(name) => vec![name.to_owned()],
                None => names[at..].iter().map(OsString::from).collect(),
            };
            aliases.retain(|alias| *alias != real);
            let shown = self.policy.shown(&real).unwrap_or_else(|| self.shown.to_owned());
            let route = Route { root_depth: root.depth(), real, aliases, shown };
            return Ok(Resolved { dir, names, meta, route, made, origin });
        }
    }

    /// Finds the allowed directory around a path, and tries the deny rules on each spelling of it.
    fn enter(&self, path: &Path, follow: Follow, aliases: &mut Vec<PathBuf>) -> Result<(&'a Root, PathBuf)> {
        if path.iter().nth(MAX_NAMES).is_some() {
            return Err(Error::Invalid("it is more than 4,096 levels deep"));
        }
        let policy = self.policy;
        let outside = || match self.links {
            0 => policy.outside(path),
            _ => {
                Denial::LinkOutside { path: printable_path(self.shown), allowed: policy.shown_directories().join(", ") }
            }
        };
        let real = match follow {
            Follow::Nothing => path.to_owned(),
            _ => policy.in_real_spelling(path).ok_or_else(outside)?,
        };
        let root = policy.root_of(&real)?.ok_or_else(outside)?;
        if cfg!(windows) {
            let mut names = real.iter().skip(root.depth());
            names.try_for_each(|name| windows::check_name(&name.to_string_lossy())).map_err(Denial::Spelling)?;
        }
        if real.iter().skip(root.depth()).any(is_temporary) {
            return Err(Denial::Hidden { path: printable_path(self.shown), rule: TEMPORARY_RULE.to_owned() }.into());
        }
        for spelling in [path.to_owned(), real.clone()] {
            if !aliases.contains(&spelling) {
                policy.guard.check_visible(&spelling, self.shown)?;
                aliases.push(spelling);
            }
        }
        Ok((root, real))
    }

    fn descend(&self, root: &Root, names: &[&OsStr], follow: Follow) -> Result<Stop> {
        let fault = |source| Error::from_io(printable_path(self.shown), source);
        let mut dir = Arc::clone(&root.handle);
        let Some(last) = names.len().checked_sub(1) else {
            return Ok(Stop { met: Met::Entry(Meta::of(&dir).map_err(fault)?), dir: Some(dir), below: 0 });
        };
        let (mut at, mut device, mut looks_up) = (0, root.identity.device, self.looks_names_up(root, root.disk));
        if last > 0
            && !looks_up
            && let Some(parent) = sys::pass_all(&dir, &names[..last].iter().collect::<PathBuf>())
        {
            (dir, at) = (Arc::new(parent), last);
        }
        let met = loop {
            let meta = match sys::stat(&dir, names[at]) {
                Ok(meta) => meta,
                Err(error) if error.kind() == io::ErrorKind::NotFound => break Met::Nothing,
                Err(error) => return Err(fault(error)),
            };
            if looks_up {
                let folder = root.real.iter().chain(names[..at].iter().copied()).collect::<PathBuf>();
                match self.policy.listed_name(&dir, &folder, names[at]) {
                    Listed::AsAsked => {}
                    Listed::As(name) if follow != Follow::Nothing => break Met::Respelled(name),
                    // A stored name is free once the entry has another, as after a rename that changed only its case.
                    Listed::As(_) if at == last => break Met::Nothing,
                    Listed::As(_) => {}
                    Listed::Not if has_gone(&dir, names[at]) => break Met::Nothing,
                    Listed::Not => return Err(Denial::Spelling(OTHER_NAME).into()),
                }
            }
            match meta.kind {
                Kind::Link if self.follows(last - at, follow)? => {
                    break Met::Link(sys::read_link(&dir, names[at]).map_err(fault)?);
                }
                _ if at == last => break Met::Entry(meta),
                _ => dir = Arc::new(sys::pass(&dir, names[at]).map_err(fault)?),
            }
            if meta.device != device {
                (device, looks_up) = (meta.device, self.looks_names_up(root, Disk::of(&dir)));
            }
            at += 1;
        };
        Ok(Stop { dir: Some(dir), below: last - at, met })
    }

    /// A pass to where the disk has something that the overlay has moved. `below` of its names lie under what was moved.
    fn descend_to_origin(&self, origin: &Path, below: usize, follow: Follow) -> Result<Stop> {
        let gone = Stop { dir: None, below, met: Met::Nothing };
        let Some(root) = self.policy.root_of(origin)? else { return Ok(gone) };
        self.policy.guard.check_visible(origin, self.shown)?;
        match self.descend(root, &origin.iter().skip(root.depth()).collect::<Vec<_>>(), follow)? {
            stop if stop.below > below => Ok(gone),
            Stop { below: at, met: Met::Nothing | Met::Respelled(_), .. } if at == below => Ok(gone),
            stop => Ok(stop),
        }
    }

    fn stop_in_overlay(&self, &Cover { item, below }: &Cover, follow: Follow) -> Result<Stop> {
        let (below, met) = match item {
            Item::Removed | Item::From(_) => (below, Met::Nothing),
            Item::Link(_, target) if self.follows(below, follow)? => (below, Met::Link(target.clone())),
            Item::File(meta, _)
            | Item::Folder(meta)
            | Item::Link(meta, _)
            | Item::Inert(meta)
            | Item::Escaping(meta)
                if below == 0 =>
            {
                (0, Met::Entry(meta.clone()))
            }
            Item::Folder(_) => (below - 1, Met::Nothing),
            Item::File(..) | Item::Link(..) | Item::Inert(_) | Item::Escaping(_) => {
                return Err(Error::NotADirectory(printable_path(self.shown)));
            }
        };
        Ok(Stop { dir: None, below, met })
    }

    /// Whether to follow a link that has this many names below it.
    fn follows(&self, below: usize, follow: Follow) -> Result<bool> {
        match follow {
            Follow::Nothing if below > 0 => Err(Error::UnexpectedLink(printable_path(self.shown))),
            _ => Ok(below > 0 || follow == Follow::All),
        }
    }

    /// The path that a link in the real directory `path` stands for.
    fn expand(&mut self, mut path: PathBuf, target: &Path) -> Result<PathBuf> {
        let mut is_real = true;
        for part in target.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    // In a link's `a/../b`, unlike in a caller's, `a` is followed before `..` applies.
                    if !is_real {
                        (path, is_real) = (self.real_folder(path)?, true);
                    }
                    path.pop();
                }
                other => {
                    path.push(other);
                    is_real = false;
                }
            }
        }
        Ok(path)
    }

    fn real_folder(&mut self, path: PathBuf) -> Result<PathBuf> {
        // The folders above an allowed directory are known to be real without a look outside.
        if self.policy.in_real_spelling(&path).is_none()
            && self.policy.listed().any(|root| root.real.starts_with(&path))
        {
            return Ok(path);
        }
        self.count_link()?;
        let found = self.resolve(path, Follow::All)?;
        match found.meta {
            Some(Meta { kind: Kind::Directory, .. }) => Ok(found.route.real),
            Some(_) => Err(Error::NotADirectory(printable_path(self.shown))),
            None => Err(Error::BrokenLink(printable_path(self.shown))),
        }
    }

    fn count_link(&mut self) -> Result<()> {
        self.links += 1;
        if self.links > MAX_LINKS { Err(Error::LinkLoop(printable_path(self.shown))) } else { Ok(()) }
    }
}
