//! The one place that decides what may be read and changed inside the allowed directories.
//! Roots never lift a rule.

use std::path::{Path, PathBuf};

use crate::{
    Denial, Directory, Rules, RulesError,
    globs::{Globs, GlobsBuilder, at_any_level, levels},
    names::folded,
    printable_path, real_directory,
    route::Route,
    safe::{self, Allow},
    sys,
};

#[derive(Clone)]
pub(crate) struct Guard {
    deny: Globs,
    protect: Globs,
    pub safe: bool,
    /// The globs of `--safe`, which are empty without it.
    secrets: Globs,
    not_secrets: Globs,
    runs_later: Globs,
    pub allow: Allow,
    /// The allowed directories, in which `--safe` looks for Git's folders.
    pub directories: Vec<Directory>,
    /// The folded real and given paths of each directory that was allowed through a link.
    given_names: Vec<(String, String)>,
    pub read_only: bool,
    /// Real paths.
    pub read_only_dirs: Vec<PathBuf>,
    pub writable_dirs: Vec<PathBuf>,
}

/// How strongly a rule holds an entry, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cover {
    Protected,
    Denied,
}

impl Guard {
    pub fn new(rules: &Rules) -> Result<Self, RulesError> {
        let globs = |option, own: &[String], preset: &[&str]| {
            let mut builder = GlobsBuilder::new(option);
            for glob in own {
                builder.add(glob, format!("--{option} {glob}"))?;
            }
            for glob in preset.iter().filter(|glob| rules.safe && **glob != safe::KEY) {
                builder.add(glob, format!("--safe ({option} {glob})"))?;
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
        let mut deny = globs("deny", &rules.deny, &[])?;
        for path in &rules.private {
            deny.add_path(path, "the server's own config, audit log and history")?;
        }
        Ok(Self {
            deny: deny.build()?,
            secrets: globs("deny", &[], safe::DENY)?.build()?,
            not_secrets: globs("deny", &[], safe::NOT_DENIED)?.build()?,
            protect: globs("protect", &rules.protect, &[])?.build()?,
            runs_later: globs("protect", &[], safe::PROTECT)?.build()?,
            safe: rules.safe,
            allow: Allow::new(&rules.allow)?,
            directories: Vec::new(),
            given_names: Vec::new(),
            read_only: rules.read_only,
            read_only_dirs,
            writable_dirs,
        })
    }

    /// The same rules, holding also for what is in these directories by the paths they were given as.
    pub fn knowing(&self, former: &[Directory], current: Vec<Directory>) -> Self {
        let directories = [former, &current].concat();
        let names = directories.iter().map(|dir| (folded(&dir.real), folded(&dir.given)));
        let names = names.filter(|(real, given)| real != given);
        let trimmed = |path: String| path.trim_end_matches('/').to_owned();
        Self {
            given_names: names.map(|(real, given)| (trimmed(real), trimmed(given))).collect(),
            allow: self.allow.knowing(&directories),
            directories: current,
            ..self.clone()
        }
    }

    /// Refuses a path if it, or any folder above it, is denied by its name. [`Self::check_found`] has the other rules.
    pub fn check_visible(&self, path: &Path, shown: &Path) -> Result<(), Denial> {
        let path = folded(path);
        let own = at_any_level(&path, |level| self.matching(&self.deny, level));
        match own.or_else(|| self.unless_lifted(&path, |level| self.secret(level))) {
            Some(rule) => Err(Denial::Hidden { path: printable_path(shown), rule: rule.to_owned() }),
            None => Ok(()),
        }
    }

    /// Refuses to change a visible place that is read-only or, by any of its names, protected.
    pub fn check_changeable(&self, route: &Route) -> Result<(), Denial> {
        if let Some(rule) = self.read_only_rule(&route.real) {
            return Err(Denial::ReadOnly { path: route.printable(), rule });
        }
        let by_name = route.spellings().map(folded).find_map(|path| {
            let own = at_any_level(&path, |level| self.matching(&self.protect, level));
            own.or_else(|| self.unless_lifted(&path, |level| self.matching(&self.runs_later, level)))
        });
        match by_name.or_else(|| route.spellings().any(|path| self.is_in_git_folder(path)).then_some(safe::GIT_RULE)) {
            Some(rule) => Err(Denial::Protected { path: route.printable(), rule: rule.to_owned() }),
            None => Ok(()),
        }
    }

    /// The rule that denies this very path by its name. Walks use it, having passed the folders above.
    pub fn denying(&self, folded_path: &str) -> Option<&str> {
        let secret = || self.secret(folded_path).filter(|_| !self.allow.lifts(folded_path, folded_path));
        self.matching(&self.deny, folded_path).or_else(secret)
    }

    /// The rule, other than those of `--safe`, that denies or protects this very path.
    pub fn own_rule(&self, folded_path: &str) -> Option<&str> {
        self.matching(&self.deny, folded_path).or_else(|| self.matching(&self.protect, folded_path))
    }

    /// The strongest rule of `--safe` that covers a path by name. Unless `is_in_covered`, none covers its folder.
    pub fn safe_rule(&self, folded_path: &str, is_in_covered: bool) -> Option<(Cover, &str)> {
        let runs_later = |level: &str| self.matching(&self.runs_later, level);
        if !is_in_covered && self.secret(folded_path).or_else(|| runs_later(folded_path)).is_none() {
            return None;
        }
        let denied = self.unless_lifted(folded_path, |level| self.secret(level)).map(|rule| (Cover::Denied, rule));
        denied.or_else(|| self.unless_lifted(folded_path, runs_later).map(|rule| (Cover::Protected, rule)))
    }

    pub fn secret_at_any_level(&self, folded_path: &str) -> Option<&str> {
        at_any_level(folded_path, |level| self.secret(level))
    }

    fn secret(&self, folded_path: &str) -> Option<&str> {
        self.by_any_name(folded_path, |path| {
            self.secrets.matching(path).filter(|_| self.not_secrets.matching(path).is_none())
        })
    }

    fn matching<'a>(&self, globs: &'a Globs, folded_path: &str) -> Option<&'a str> {
        self.by_any_name(folded_path, |path| globs.matching(path))
    }

    /// A rule of `--safe` that matches a path or a folder above it, and that `--allow` does not lift.
    fn unless_lifted<'a>(&self, path: &str, rule: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
        let mut matches = levels(path).filter_map(|level| Some((level, rule(level)?)));
        let standing = |(level, rule): (&str, &'a str)| (!self.allow.lifts(path, level)).then_some(rule);
        // The deepest match is the hardest to lift, so those between need not be tried.
        standing(matches.next()?).or_else(|| standing(matches.last()?))
    }

    pub fn may_deny_below(&self, folded_path: &str) -> bool {
        self.may_match_below(&self.deny, folded_path) || self.may_match_below(&self.secrets, folded_path)
    }

    pub fn may_restrict_below(&self, folded_path: &str) -> bool {
        self.safe || self.may_deny_below(folded_path) || self.may_match_below(&self.protect, folded_path)
    }

    fn may_match_below(&self, globs: &Globs, path: &str) -> bool {
        let mut related = self.given_names.iter().filter(|(real, _)| real.starts_with(path) || path.starts_with(real));
        globs.may_match_below(path) || related.any(|(_, given)| globs.may_match_below(given))
    }

    fn by_any_name<'a>(&self, path: &str, rule: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
        let as_given = |(real, given): &(String, String)| match path.strip_prefix(real)? {
            "" => at_any_level(given, &rule),
            rest if rest.starts_with('/') => rule(&format!("{given}{rest}")),
            _ => None,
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
