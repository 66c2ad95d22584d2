//! The one place that decides what may be read and changed inside the allowed directories.
//! Roots never lift a rule.

pub mod links;
mod on_sight;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use links::{Memory, Outside};

use crate::{
    Denial, Directory, Rules, RulesError, absolute,
    globs::{Globs, GlobsBuilder, at_any_level, leading_names, levels},
    names::{beneath, folded, folded_folder},
    printable_path, real_directory,
    route::Route,
    rules::Restriction,
    safe::{self, Allow},
    sys,
    view::View,
};

#[derive(Clone)]
pub(crate) struct Guard {
    deny: Globs,
    protect: Globs,
    pub safe: bool,
    pub allow: Allow,
    pub directories: Vec<Directory>,
    /// Each spelling of a directory that was named, from the given one to the real one. It need not exist.
    ways_to_directories: Vec<PathBuf>,
    /// False if there is no rule that a link could extend.
    pub follows_links: bool,
    /// The names that globs have before their last, each with the strongest such rule.
    pub leading_names: Vec<(String, Restriction)>,
    pub outside: Outside,
    pub memory: Arc<Memory>,
    /// The folded real and given paths of each directory that was allowed through a link.
    given_names: Vec<(String, String)>,
    pub read_only: bool,
    /// Real paths.
    pub read_only_dirs: Vec<PathBuf>,
    pub writable_dirs: Vec<PathBuf>,
}

impl Guard {
    pub fn new(rules: &Rules) -> Result<Self, RulesError> {
        let globs = |option, own: &[String]| {
            let mut builder = GlobsBuilder::new(option);
            for glob in own {
                builder.add(glob, format!("--{option} {glob}"))?;
            }
            Ok(builder)
        };
        let real_dirs = |option, paths: &[PathBuf]| -> Result<Vec<_>, _> {
            let fault = |path: &PathBuf, source| RulesError::Directory { option, path: path.clone(), source };
            paths.iter().map(|path| real_directory(path).map_err(|source| fault(path, source))).collect()
        };
        if let Some(dir) = rules.writable_dirs.first().filter(|_| rules.read_only) {
            return Err(RulesError::ReadOnlyAndWritable(dir.clone()));
        }
        let read_only_dirs = real_dirs("read-only-dir", &rules.read_only_dirs)?;
        let writable_dirs = real_dirs("writable-dir", &rules.writable_dirs)?;
        if let Some(both) = writable_dirs.iter().position(|dir| read_only_dirs.contains(dir)) {
            return Err(RulesError::MarkedBothWays(rules.writable_dirs[both].clone()));
        }
        let mut deny = globs("deny", &rules.deny)?;
        for path in &rules.private {
            deny.add_path(path, "the server's own config, audit log and history")?;
        }
        let named =
            [&rules.dirs, &rules.read_only_dirs, &rules.writable_dirs].into_iter().flatten().chain(&rules.notes);
        Ok(Self {
            deny: deny.build()?,
            protect: globs("protect", &rules.protect)?.build()?,
            safe: rules.safe,
            allow: Allow::new(&rules.allow)?,
            directories: Vec::new(),
            ways_to_directories: named.flat_map(|path| ways_to(path)).collect(),
            follows_links: rules.safe || !rules.deny.is_empty() || !rules.protect.is_empty(),
            leading_names: leading_names_of(rules),
            outside: Outside::default(),
            memory: Arc::default(),
            given_names: Vec::new(),
            read_only: rules.read_only,
            read_only_dirs,
            writable_dirs,
        })
    }

    /// The same rules, holding also for what is in these directories by the paths they were given as.
    pub fn for_directories(&self, former: &[Directory], current: Vec<Directory>) -> Self {
        let directories = [former, &current].concat();
        let names = directories.iter().map(|dir| (folded_folder(&dir.real), folded_folder(&dir.given)));
        let mut guard = Self {
            given_names: names.filter(|(real, given)| real != given).collect(),
            allow: self.allow.for_directories(&directories),
            directories: current.clone(),
            memory: Arc::default(),
            ..self.clone()
        };
        guard.read_links_outside(&current);
        guard
    }

    /// Refuses a path if it, or any folder above it, is denied by its name. [`Self::check_found`] has the other rules.
    pub fn check_visible(&self, path: &Path, shown: &Path) -> Result<(), Denial> {
        match self.rule_on(&folded(path), Restriction::Denied) {
            Some(rule) => Err(Denial::Hidden { path: printable_path(shown), rule: rule.to_owned() }),
            None => Ok(()),
        }
    }

    /// Each start resolves the named directories again. Whoever could change the way to one would choose what is allowed.
    pub fn check_leads_to_no_directory(&self, route: &Route) -> Result<(), Denial> {
        let mut ways = self.ways_to_directories.iter().chain(self.directories.iter().map(|dir| &dir.real));
        match ways.any(|way| way.starts_with(&route.real)) {
            true => Err(Denial::AboveAllowedDirectory(route.printable())),
            false => Ok(()),
        }
    }

    /// The rule that so restricts a folded path, or a folder above it, by its name.
    fn rule_on(&self, path: &str, restriction: Restriction) -> Option<&str> {
        self.own_rule_on(path, restriction).or_else(|| self.safe_rule_on(path, restriction))
    }

    /// The same, of the rules other than those of `--safe`.
    pub fn own_rule_on(&self, path: &str, restriction: Restriction) -> Option<&str> {
        match restriction {
            Restriction::Denied => at_any_level(path, |level| self.own_denial_at(level)),
            Restriction::Protected if self.protect.is_empty() => None,
            Restriction::Protected => at_any_level(path, |level| self.matching(&self.protect, level)),
        }
    }

    /// The same, of the rules of `--safe` that `--allow` does not lift.
    fn safe_rule_on(&self, path: &str, restriction: Restriction) -> Option<&str> {
        let rule = |level| match restriction {
            Restriction::Denied => self.by_any_name(level, safe::secret),
            Restriction::Protected => {
                self.by_any_name(level, safe::runs_later).filter(|_| !safe::is_in_work_tree(path, level))
            }
        };
        let mut matches = levels(path).take_while(|_| self.safe).filter_map(|level| Some((level, rule(level)?)));
        let standing = |(level, rule)| (!self.allow.lifts(path, level)).then_some(rule);
        // The deepest match is the hardest to lift, so those between need not be tried.
        standing(matches.next()?).or_else(|| standing(matches.last()?))
    }

    pub fn restriction_by_name(&self, folded_path: &str) -> Option<Restriction> {
        [Restriction::Denied, Restriction::Protected].into_iter().find(|it| self.rule_on(folded_path, *it).is_some())
    }

    /// The rule that denies this very path by its name. Walks use it, having passed the folders above.
    pub fn denying(&self, folded_path: &str) -> Option<&str> {
        let secret = || self.by_any_name(folded_path, safe::secret).filter(|_| self.safe);
        self.own_denial_at(folded_path).or_else(|| secret().filter(|_| !self.allow.lifts(folded_path, folded_path)))
    }

    /// The rule, other than those of `--safe`, that denies or protects this very path.
    pub fn own_rule_at(&self, folded_path: &str) -> Option<&str> {
        self.own_denial_at(folded_path).or_else(|| self.matching(&self.protect, folded_path))
    }

    fn own_denial_at(&self, folded_path: &str) -> Option<&str> {
        let compressed = || self.matching(&self.deny, safe::without_compression(folded_path)?);
        self.matching(&self.deny, folded_path).or_else(compressed)
    }

    /// The strongest rule of `--safe` that covers a path by name. Unless `is_in_covered`, none covers its folder.
    pub fn strongest_safe_rule(&self, folded_path: &str, is_in_covered: bool) -> Option<(Restriction, &str)> {
        let at_last_name = |path: &str| safe::secret(path).or_else(|| safe::runs_later(path));
        if !is_in_covered && self.by_any_name(folded_path, at_last_name).is_none() {
            return None;
        }
        let rule = |restriction| Some((restriction, self.safe_rule_on(folded_path, restriction)?));
        rule(Restriction::Denied).or_else(|| rule(Restriction::Protected))
    }

    fn matching<'a>(&self, globs: &'a Globs, folded_path: &str) -> Option<&'a str> {
        self.by_any_name(folded_path, |path| globs.matching(path))
    }

    pub fn may_deny_below(&self, folded_path: &str) -> bool {
        self.safe || self.may_match_below(&self.deny, folded_path)
    }

    /// Whether a name in this folder could be denied although [`Self::may_be_secret`] lets it pass.
    pub fn may_deny_any_name_in(&self, folded_path: &str) -> bool {
        let holds_one_given_otherwise = self.given_names.iter().any(|(real, _)| real.starts_with(folded_path));
        self.may_match_below(&self.deny, folded_path) || (self.safe && holds_one_given_otherwise)
    }

    pub fn may_restrict_below(&self, folded_path: &str) -> bool {
        self.may_deny_below(folded_path) || self.may_match_below(&self.protect, folded_path)
    }

    fn may_match_below(&self, globs: &Globs, path: &str) -> bool {
        let mut related = self.given_names.iter().filter(|(real, _)| real.starts_with(path) || path.starts_with(real));
        globs.may_match_below(path) || related.any(|(_, given)| globs.may_match_below(given))
    }

    fn by_any_name<'a>(&self, path: &str, rule: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
        let as_given = |(real, given): &(String, String)| match beneath(path, real)? {
            "" => at_any_level(given, &rule),
            rest => rule(&format!("{given}{rest}")),
        };
        rule(path).or_else(|| self.given_names.iter().find_map(as_given))
    }

    /// The option that makes a real path read-only. The innermost marked directory decides.
    pub fn read_only_rule(&self, real: &Path) -> Option<String> {
        if self.read_only {
            return Some("--read-only".to_owned());
        }
        let depth = |dir: &&PathBuf| dir.components().count();
        let read_only = self.read_only_dirs.iter().filter(|dir| is_within(real, dir)).max_by_key(depth)?;
        let reopened = |dir: &PathBuf| real.starts_with(dir) && depth(&dir) > depth(&read_only);
        (!self.writable_dirs.iter().any(reopened)).then(|| read_only_dir_rule(read_only))
    }

    /// The rule of a read-only directory that would go along if `real` were moved or deleted.
    pub fn read_only_below(&self, real: &Path) -> Option<String> {
        self.read_only_dirs.iter().find(|dir| is_within(dir, real)).map(|dir| read_only_dir_rule(dir))
    }
}

fn ways_to(directory: &Path) -> Vec<PathBuf> {
    View::disk().spellings(Path::new(""), &absolute(directory))
}

fn leading_names_of(rules: &Rules) -> Vec<(String, Restriction)> {
    let own = [(&rules.deny, Restriction::Denied), (&rules.protect, Restriction::Protected)].into_iter();
    let own = own.flat_map(|(globs, it)| globs.iter().flat_map(|glob| leading_names(glob)).map(move |name| (name, it)));
    let mut names: Vec<_> = own.map(|(name, restriction)| (name.to_owned(), restriction)).collect();
    names
        .extend(safe::leading_names().filter(|_| rules.safe).map(|(name, restriction)| (name.to_owned(), restriction)));
    names.sort_by(|a, b| b.cmp(a));
    names.dedup_by(|a, b| a.0 == b.0);
    names
}

fn read_only_dir_rule(dir: &Path) -> String {
    format!("--read-only-dir {}", printable_path(dir))
}

/// `starts_with`, allowing for filesystems on which another spelling names the same folder.
fn is_within(path: &Path, dir: &Path) -> bool {
    if path.starts_with(dir) {
        return true;
    }
    let prefix: PathBuf = path.components().take(dir.components().count()).collect();
    folded(&prefix) == folded(dir)
        && matches!((sys::stat_path(&prefix), sys::stat_path(dir)), (Ok(a), Ok(b)) if a.is_same_file(&b))
}
