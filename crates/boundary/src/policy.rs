//! The allowed directories and their rules, as one immutable value.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::{
    Archives, Denial, Directory, Overlay, Rules, RulesError,
    guard::Guard,
    listed::Listings,
    printable, printable_path,
    root::{Root, Standing},
    view::View,
};

#[derive(Clone)]
pub struct Policy {
    pub(crate) rules: Arc<Rules>,
    pub(crate) overlay: Overlay,
    /// `None` unless this policy serves one call that only reads.
    pub(crate) archives: Option<Arc<dyn Archives>>,
    pub(crate) archives_entered: usize,
    /// `None` unless this policy serves one call that names many paths.
    pub(crate) listings: Option<Arc<Listings>>,
    pub(crate) roots: Vec<Root>,
    pub(crate) guard: Arc<Guard>,
    pub(crate) hide_paths: bool,
    /// The directories that the server started with, once Roots have taken their place.
    started_with: Option<Vec<Directory>>,
    outdated: Arc<AtomicBool>,
    /// Whether the client has Roots that count for nothing. It changes only the wording of a refusal.
    ignores_roots: Arc<AtomicBool>,
}

impl Policy {
    /// Also returns the plain directories that could not be opened and were left out.
    pub fn new(rules: &Rules) -> Result<(Self, Vec<(PathBuf, io::Error)>), RulesError> {
        let mut policy = Self {
            rules: Arc::new(rules.clone()),
            overlay: Overlay::default(),
            archives: None,
            archives_entered: 0,
            listings: None,
            roots: Vec::new(),
            guard: Arc::new(Guard::new(rules)?),
            hide_paths: rules.hide_paths,
            started_with: None,
            outdated: Arc::default(),
            ignores_roots: Arc::default(),
        };
        let mut skipped = Vec::new();
        for path in rules.dirs.iter().chain(&rules.read_only_dirs).chain(&rules.writable_dirs) {
            if let Err(error) = Directory::resolve(path).and_then(|dir| policy.allow(dir)) {
                skipped.push((path.clone(), error));
            }
        }
        Ok((policy.with_guard_for_its_directories(), skipped))
    }

    /// The same rules over other directories, as a client's Roots ask. Those that cannot be opened are left out.
    pub fn with_directories(&self, directories: Vec<Directory>) -> Self {
        let mut policy = self.with_roots(Vec::new());
        policy.started_with.get_or_insert_with(|| self.directories());
        for directory in directories {
            let _ = policy.allow(directory);
        }
        // The kernel needs a rule of its own for a writable directory inside a read-only one.
        for dir in &self.guard.writable_dirs {
            if policy.roots.iter().any(|root| dir.starts_with(&root.real) && *dir != root.real) {
                policy.roots.extend(Root::open(dir.clone(), dir.clone(), None));
            }
        }
        policy.with_guard_for_its_directories()
    }

    /// Has the rules look at the disk afresh. A link that was made before this counts from here on.
    pub fn begin_call(&self) {
        self.guard.memory.begin_call();
    }

    /// From now on, the refusal of a path outside says how the client's Roots could be let in.
    pub fn mention_ignored_roots(&self) {
        self.ignores_roots.store(true, Ordering::Relaxed);
    }

    /// Rules that give this policy again, in any working directory: those it was made from, over the directories in force.
    pub fn rules(&self) -> Rules {
        Rules {
            dirs: self.listed().map(|root| root.given.clone()).collect(),
            read_only_dirs: self.guard.read_only_dirs.clone(),
            writable_dirs: self.guard.writable_dirs.clone(),
            ..Rules::clone(&self.rules)
        }
    }

    /// The same policy for one call that names many paths. It reads a folder's names once, where it needs them.
    #[must_use]
    pub fn for_many_paths(&self) -> Self {
        Self { listings: Some(Arc::default()), ..self.clone() }
    }

    /// The same policy over the disk and these changes to it.
    #[must_use]
    pub fn with_overlay(&self, overlay: Overlay) -> Self {
        Self { overlay, ..self.clone() }
    }

    /// Changes this policy's own overlay. Handles and clones keep seeing the one that they were made with.
    pub fn overlay_mut(&mut self) -> &mut Overlay {
        &mut self.overlay
    }

    /// Whether a call has met an allowed directory that was replaced, which [`Self::reopened`] mends.
    pub fn is_outdated(&self) -> bool {
        self.outdated.load(Ordering::Relaxed)
    }

    /// The same policy, with each directory opened anew if its real path is unchanged.
    pub fn reopened(&self) -> Self {
        self.with_roots(self.roots.iter().map(Root::reopened).collect())
    }

    pub fn directories(&self) -> Vec<Directory> {
        self.listed().map(|root| Directory { given: root.given.clone(), real: root.real.clone() }).collect()
    }

    /// The allowed directories as a caller may see them: by name, or in each spelling.
    pub fn shown_directories(&self) -> Vec<String> {
        let mut shown = Vec::new();
        for root in self.listed() {
            let spellings = match &root.name {
                Some(name) if self.hide_paths => vec![name.clone()],
                _ => vec![printable_path(&root.given), printable_path(&root.real)],
            };
            for spelling in spellings {
                if !shown.contains(&spelling) {
                    shown.push(spelling);
                }
            }
        }
        shown
    }

    /// The read-only directories, and the writable ones that are exceptions to them, as a caller may see them.
    pub fn shown_marks(&self) -> (Vec<String>, Vec<String>) {
        let in_full = |dir: &PathBuf| Some(printable_path(&self.in_full(&self.shown(dir)?)));
        let show = |dirs: &[PathBuf]| dirs.iter().filter_map(in_full).collect();
        (show(&self.guard.read_only_dirs), show(&self.guard.writable_dirs))
    }

    pub fn hides_paths(&self) -> bool {
        self.hide_paths
    }

    /// The option that makes a real path read-only, if any does.
    pub fn read_only_rule(&self, real: &Path) -> Option<String> {
        self.guard.read_only_rule(real)
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::of(&self.overlay)
    }

    pub(crate) fn listed(&self) -> impl Iterator<Item = &Root> {
        self.roots.iter().filter(|root| root.name.is_some())
    }

    pub(crate) fn shown(&self, real: &Path) -> Option<PathBuf> {
        if !self.hide_paths {
            return Some(self.relative(real).unwrap_or_else(|| real.to_owned()));
        }
        let root = self.listed().filter(|root| real.starts_with(&root.real)).max_by_key(|root| root.depth())?;
        let mut shown = PathBuf::from(root.name.as_ref()?);
        shown.extend(real.strip_prefix(&root.real).ok()?);
        Some(shown)
    }

    /// The outermost allowed directory around a real path that is still where it was.
    pub(crate) fn root_of(&self, real: &Path) -> Result<Option<&Root>, Denial> {
        let (mut current, mut lost) = (None::<&Root>, None);
        for root in self.roots.iter().filter(|root| real.starts_with(&root.real)) {
            match root.standing() {
                _ if root.name.is_none() && current.is_none() => {}
                Standing::Current => current = current.filter(|outer| outer.depth() <= root.depth()).or(Some(root)),
                Standing::Gone => lost = Some(root),
                Standing::Replaced => {
                    self.outdated.store(true, Ordering::Relaxed);
                    lost = Some(root);
                }
            }
        }
        match (current, lost.and_then(|root| self.shown(&root.real))) {
            (None, Some(lost)) => Err(Denial::Replaced(printable_path(&self.in_full(&lost)))),
            _ => Ok(current),
        }
    }

    /// The refusal for a path that is in no allowed directory.
    pub(crate) fn outside(&self, path: &Path) -> Denial {
        let allowed = self.shown_directories().join(", ");
        let holds = |dir: &Directory| path.starts_with(&dir.given) || path.starts_with(&dir.real);
        match &self.started_with {
            None if allowed.is_empty() => {
                Denial::NoDirectories(": start the server with the directories that it may use")
            }
            Some(_) if allowed.is_empty() => Denial::NoDirectories(": the client's Roots name none that can be used"),
            _ if self.hide_paths => Denial::NotRelative(allowed),
            Some(started_with) if started_with.iter().any(holds) => {
                Denial::Displaced { path: printable_path(path), allowed }
            }
            _ if self.ignores_roots.load(Ordering::Relaxed) => {
                Denial::RootsIgnored { path: printable_path(path), allowed }
            }
            _ => Denial::Outside { path: printable_path(path), allowed },
        }
    }

    /// Those that the server started with stay known, or a Root could reach them by another name.
    fn with_guard_for_its_directories(self) -> Self {
        let former = self.started_with.as_deref().unwrap_or_default();
        Self { guard: Arc::new(self.guard.for_directories(former, self.directories())), ..self }
    }

    fn with_roots(&self, roots: Vec<Root>) -> Self {
        Self {
            rules: Arc::clone(&self.rules),
            overlay: Overlay::default(),
            archives: None,
            archives_entered: 0,
            listings: None,
            roots,
            guard: Arc::clone(&self.guard),
            hide_paths: self.hide_paths,
            started_with: self.started_with.clone(),
            outdated: Arc::default(),
            ignores_roots: Arc::clone(&self.ignores_roots),
        }
    }

    fn allow(&mut self, directory: Directory) -> io::Result<()> {
        if self.roots.iter().any(|root| root.given == directory.given) {
            return Ok(());
        }
        let last_name = directory.given.file_name().map_or("root".into(), printable);
        let mut name = last_name.to_string();
        for number in 2.. {
            if !self.roots.iter().any(|root| root.name.as_ref() == Some(&name)) {
                break;
            }
            name = format!("{last_name}-{number}");
        }
        self.roots.push(Root::open(directory.given, directory.real, Some(name))?);
        Ok(())
    }
}
