//! From an absolute path to a directory handle and a name.
//!
//! The kernel is never asked to follow a link or a `..`. A link is read, its target is put into the
//! path as text, and the new path starts again from the handle of an allowed directory. So nothing
//! outside is ever looked at, and the rules see every spelling on the way.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    ops::ControlFlow,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use crate::{
    Denial, Error, Kind, Meta, Policy, Result, names::appearance, printable, printable_path, root::Root, route::Route,
    safe::Found, spelling::Asked, sys, windows,
};

/// Linux's own limit.
pub(crate) const MAX_LINKS: usize = 40;
/// The rules are tried at each level, which takes time in the square of the depth.
const MAX_NAMES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Follow {
    All,
    AllButLast,
    /// For a stored path: no links, no look-alikes and no other spelling of the allowed directory.
    Nothing,
}

pub(crate) struct Resolved {
    /// The deepest directory on the way that exists.
    pub dir: Arc<File>,
    /// The names below `dir`: none for an allowed directory itself, several if parents are missing.
    pub names: Vec<OsString>,
    /// `None` if nothing is there.
    pub meta: Option<Meta>,
    pub route: Route,
}

impl Resolved {
    pub fn name(&self) -> &OsStr {
        self.names.first().map_or(OsStr::new("."), OsString::as_os_str)
    }

    pub fn existing(&self) -> Result<&Meta> {
        self.meta.as_ref().ok_or_else(|| Error::NotFound(self.route.printable()))
    }
}

impl Policy {
    pub(crate) fn resolve(&self, asked: Asked, follow: Follow) -> Result<Resolved> {
        let found = Resolver { policy: self, shown: &asked.shown, links: 0 }.resolve(asked.path, follow)?;
        self.guard.check_found(&found.route, &asked.shown, || match found.meta {
            Some(_) => Found::at(&found.dir, found.name()),
            // A presentation may be moved or put back to a free `*.key`. What arrives there is judged then.
            None if follow != Follow::All => Found::NoKey,
            None => Found::MaybeKey,
        })?;
        Ok(found)
    }

    /// The allowed directory that a link at `link` with this target would lead to, if any.
    pub(crate) fn folder_behind(&self, link: &Route, target: &Path) -> Option<Resolved> {
        let mut resolver = Resolver { policy: self, shown: &link.shown, links: 1 };
        let path = resolver.expand(link.real.parent()?.to_owned(), target).ok()?;
        let found = resolver.resolve(path, Follow::All).ok()?;
        (found.meta.as_ref()?.kind == Kind::Directory).then_some(found)
    }
}

struct Resolver<'a> {
    policy: &'a Policy,
    shown: &'a Path,
    links: usize,
}

/// Where one pass down a path ended. `at` is an index into the names beneath the allowed directory.
enum Stop {
    Arrived { dir: Arc<File>, at: usize, meta: Option<Meta> },
    Link { at: usize, target: PathBuf },
    LookAlike { at: usize, name: OsString },
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, mut path: PathBuf, follow: Follow) -> Result<Resolved> {
        let mut aliases = Vec::new();
        // How many of the last names are the caller's own, not a link's.
        let mut own_names = usize::MAX;
        loop {
            let (root, real) = self.enter(&path, follow, &mut aliases)?;
            let names: Vec<&OsStr> = real.iter().skip(root.depth()).collect();
            let down_to = |at: usize| real.iter().take(root.depth() + at).collect::<PathBuf>();
            let (mut next, at) = match self.descend(root, &names, follow)? {
                Stop::Arrived { meta: None, at, .. } if names.len() - at > own_names => {
                    return Err(Error::BrokenLink(printable_path(self.shown)));
                }
                Stop::Arrived { dir, at, meta } => {
                    let names = names[at..].iter().map(OsString::from).collect();
                    aliases.retain(|alias| *alias != real);
                    let shown = self.policy.shown(&real).unwrap_or_else(|| self.shown.to_owned());
                    let route = Route { root_depth: root.depth(), real, aliases, shown };
                    return Ok(Resolved { dir, names, meta, route });
                }
                Stop::Link { at, target } => {
                    self.count_link()?;
                    own_names = own_names.min(names.len() - at - 1);
                    (self.expand(down_to(at), &target)?, at)
                }
                Stop::LookAlike { at, name } => {
                    self.count_link()?;
                    (down_to(at).join(name), at)
                }
            };
            next.extend(&names[at + 1..]);
            path = next;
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
            return Ok(Stop::Arrived { meta: Some(Meta::of(&dir).map_err(fault)?), dir, at: 0 });
        };
        let mut at = 0;
        if last > 0
            && let Some(parent) = sys::pass_all(&dir, &names[..last].iter().collect::<PathBuf>())
        {
            (dir, at) = (Arc::new(parent), last);
        }
        loop {
            let meta = match sys::stat(&dir, names[at]) {
                Ok(meta) => meta,
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(fault(error)),
                Err(_) if follow == Follow::Nothing => return Ok(Stop::Arrived { dir, at, meta: None }),
                Err(_) => {
                    return Ok(match self.look_alike(&dir, names[at])? {
                        Some(name) => Stop::LookAlike { at, name },
                        None => Stop::Arrived { dir, at, meta: None },
                    });
                }
            };
            match meta.kind {
                Kind::Link if at < last && follow == Follow::Nothing => {
                    return Err(Error::UnexpectedLink(printable_path(self.shown)));
                }
                Kind::Link if at < last || follow == Follow::All => {
                    return Ok(Stop::Link { at, target: sys::read_link(&dir, names[at]).map_err(fault)? });
                }
                _ if at == last => return Ok(Stop::Arrived { dir, at, meta: Some(meta) }),
                _ => dir = Arc::new(sys::pass(&dir, names[at]).map_err(fault)?),
            }
            at += 1;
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

    /// The one entry that looks like a missing name, or that listings print as that name.
    fn look_alike(&self, dir: &File, name: &OsStr) -> Result<Option<OsString>> {
        // Plain ASCII names have no other forms, which spares most calls the listing.
        let Some(name) = name.to_str().filter(|name| !name.is_ascii() || name.contains([' ', '"'])) else {
            return Ok(None);
        };
        let wanted = appearance(name);
        let mut found = Vec::new();
        // A folder that cannot be listed offers no look-alikes.
        let _ = sys::open_dir(dir, OsStr::new(".")).and_then(|listable| {
            sys::list(&listable, |entry, _| {
                if entry != name && appearance(&printable(entry)) == wanted {
                    found.push(entry.to_owned());
                }
                ControlFlow::Continue(())
            })
        });
        if found.len() > 1 {
            found.sort();
            let both = |name: &OsString| format!("\"{}\" ({})", printable(name), printable(name).escape_default());
            let candidates = found.iter().take(4).map(both).collect::<Vec<_>>().join(" and ");
            return Err(Error::Ambiguous { path: printable_path(self.shown), candidates });
        }
        Ok(found.pop())
    }

    fn count_link(&mut self) -> Result<()> {
        self.links += 1;
        if self.links > MAX_LINKS { Err(Error::LinkLoop(printable_path(self.shown))) } else { Ok(()) }
    }
}
