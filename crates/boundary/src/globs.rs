//! The globs of `--deny`, `--protect` and `--allow`, matched on folded absolute paths.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{RulesError, absolute, names::folded, root::real_path, view::MAX_LINKS};

/// globset's `?` and `[!a]` take one byte. This is a longer character, erring toward a match.
const WIDE_CHARACTER: &str = "[!\0-\x7f][!\0-\x7f]{,[!\0-\x7f]{,[!\0-\x7f]}}";

#[derive(Clone, Default)]
pub(crate) struct Globs {
    set: GlobSet,
    /// For each glob in `set`, the option that it came from.
    rules: Vec<String>,
    /// For each glob in `set`, the path that any match starts with; empty if it floats.
    anchors: Vec<String>,
}

impl Globs {
    /// The rule that matches this very path, whatever its parents do.
    pub fn matching(&self, folded_path: &str) -> Option<&str> {
        if !self.set.is_match(folded_path) {
            return None;
        }
        let first = *self.set.matches(folded_path).first()?;
        Some(&self.rules[first])
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn may_match_below(&self, folded_path: &str) -> bool {
        self.anchors.iter().any(|anchor| anchor.starts_with(folded_path) || folded_path.starts_with(anchor))
    }
}

/// The folders above a folded path from the top down, and then the path itself.
pub(crate) fn levels(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
    ends.filter(|&end| end > 0).map(|end| &path[..end])
}

pub(crate) fn at_any_level<'a>(path: &str, rule: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
    levels(path).find_map(rule)
}

/// The plain names that a glob has before its last.
pub(crate) fn leading_names(glob: &str) -> impl Iterator<Item = &str> {
    let folders = glob.trim_end_matches('/').rsplit_once('/').filter(|_| !is_anchored(glob)).unwrap_or_default().0;
    folders.split('/').filter(|name| !matches!(*name, "" | ".") && !name.contains(['*', '?', '[', '{', '}']))
}

/// Whether a glob names one place. Any other matches at every depth.
pub(crate) fn is_anchored(glob: &str) -> bool {
    glob.starts_with(['/', '~']) || (cfg!(windows) && glob.starts_with('\\')) || Path::new(glob).is_absolute()
}

pub(crate) struct GlobsBuilder {
    follows_links: bool,
    option: &'static str,
    set: GlobSetBuilder,
    globs: Globs,
}

impl GlobsBuilder {
    pub fn new(option: &'static str) -> Self {
        Self { follows_links: true, option, set: GlobSetBuilder::new(), globs: Globs::default() }
    }

    /// A place is then covered only as it is spelled, and not where links in that spelling lead.
    pub fn following_no_links(self) -> Self {
        Self { follows_links: false, ..self }
    }

    pub fn add(&mut self, glob: &str, rule: String) -> Result<(), RulesError> {
        self.try_add(glob, &rule).map_err(|reason| self.fault(glob, reason))
    }

    /// Adds one path, with no character in it taken as a wildcard.
    pub fn add_path(&mut self, path: &Path, rule: &str) -> Result<(), RulesError> {
        self.add_anchored(path, "", rule).map_err(|reason| self.fault(&path.to_string_lossy(), reason))
    }

    pub fn build(self) -> Result<Globs, RulesError> {
        let set = self.set.build().map_err(|error| self.fault("", error.to_string()))?;
        Ok(Globs { set, ..self.globs })
    }

    fn fault(&self, glob: &str, reason: String) -> RulesError {
        RulesError::Glob { option: self.option, glob: glob.to_owned(), reason }
    }

    fn try_add(&mut self, glob: &str, rule: &str) -> Result<(), String> {
        let glob = if cfg!(windows) { glob.replace('\\', "/") } else { glob.to_owned() };
        if let Some(reason) = unsupported(&glob) {
            return Err(reason.to_owned());
        }
        if !is_anchored(&glob) {
            let floating = |pattern| self.add_pattern(format!("**{pattern}"), String::new(), rule);
            return patterns(&glob)?.into_iter().try_for_each(floating);
        }
        let literal_end = match glob.find(['*', '?', '[', '{', '\\']) {
            Some(wildcard) => glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1),
            None => glob.len(),
        };
        let (literal, rest) = glob.split_at(literal_end);
        patterns(rest)?.iter().try_for_each(|rest| self.add_anchored(Path::new(literal), rest, rule))?;
        // What exists by this very name is covered too, whatever characters the name has.
        if !rest.is_empty() && absolute(Path::new(&glob)).symlink_metadata().is_ok() {
            self.add_anchored(Path::new(&glob), "", rule)?;
        }
        Ok(())
    }

    fn add_anchored(&mut self, literal: &Path, rest: &str, rule: &str) -> Result<(), String> {
        let given = absolute(literal);
        for spelling in if self.follows_links { spellings(given) } else { vec![given] } {
            let anchor = folded(&spelling).trim_end_matches('/').to_owned();
            let escaped = globset::escape(&anchor).replace('\\', r"\\");
            let pattern = if anchor.is_empty() && rest.is_empty() { "**".to_owned() } else { escaped + rest };
            self.add_pattern(pattern, anchor, rule)?;
        }
        Ok(())
    }

    fn add_pattern(&mut self, pattern: String, anchor: String, rule: &str) -> Result<(), String> {
        let glob =
            GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(true).empty_alternates(true).build();
        self.set.add(glob.map_err(|error| error.kind().to_string())?);
        self.globs.rules.push(rule.to_owned());
        self.globs.anchors.push(anchor);
        Ok(())
    }
}

/// Forms that other tools accept and that would silently match nothing here.
fn unsupported(glob: &str) -> Option<&'static str> {
    let is_range =
        |group: &str| group.split('}').next().is_some_and(|inner| inner.contains("..") && !inner.contains(','));
    let has_alternative = |start| glob.starts_with('{') && glob.split(['{', ',']).any(|part| part.starts_with(start));
    if glob.trim_matches(['/', '.']).is_empty() && glob != "/" {
        Some("it names nothing")
    } else if glob.starts_with('!') {
        Some("a leading `!` is not supported")
    } else if glob.starts_with('~') && glob != "~" && !glob.starts_with("~/") {
        Some("`~user` is not supported; write `**/~...` for a name that starts with `~`")
    } else if glob.starts_with('~') && std::env::home_dir().is_none() {
        Some("there is no home directory")
    } else if folded(glob).split('/').any(|part| part == "..") {
        Some("`..` is not supported")
    } else if ["?(", "*(", "+(", "@(", "!("].iter().any(|opening| glob.contains(opening)) {
        Some("extglobs are not supported; use `{a,b}`, or `\\(` for a parenthesis")
    } else if glob.split('{').skip(1).any(is_range) {
        Some("ranges such as `{1..3}` are not supported; use `{1,2,3}`")
    } else if ["/", "~/", "./"].into_iter().any(has_alternative) || glob.ends_with("/}") {
        Some("a choice in `{...}` cannot start or end the glob with `/`; give each its own glob")
    } else if glob.starts_with("$HOME") || glob.starts_with("${") {
        Some("variables are not expanded; use `~` or the path itself")
    } else if glob
        .split(r"\\")
        .flat_map(|text| text.split('\\').skip(1))
        .any(|rest| rest.starts_with(char::is_alphanumeric))
    {
        Some("`\\` escapes a wildcard; separate names with `/`")
    } else if glob.contains("[:") {
        Some("named character classes are not supported")
    } else {
        None
    }
}

/// The patterns for a glob, with a `/` before each name. `app/[id]` may well be a folder's real
/// name, so brackets are taken both ways.
fn patterns(glob: &str) -> Result<Vec<String>, String> {
    let names = glob.split('/').filter(|name| !matches!(*name, "" | "."));
    let glob = folded(names.flat_map(|name| ["/", name]).collect::<String>());
    let mut patterns = vec![widen(&glob)?];
    if glob.contains('[') && !glob.contains('\\') {
        patterns.push(widen(&glob.replace('[', "[[]"))?);
    }
    Ok(patterns)
}

/// Makes `?` and `[!a]` stand for a whole character.
fn widen(mut glob: &str) -> Result<String, String> {
    let mut pattern = String::new();
    while let Some(first) = glob.chars().next() {
        let is_negated = glob.starts_with("[!") || glob.starts_with("[^");
        let end = match first {
            '\\' => glob.ceil_char_boundary(2),
            // A `]` that comes first in a class is a member of it.
            '[' => {
                glob.match_indices(']')
                    .find(|(at, _)| *at > 1 + usize::from(is_negated))
                    .ok_or("a `[` is not closed")?
                    .0
                    + 1
            }
            _ => first.len_utf8(),
        };
        let token;
        (token, glob) = glob.split_at(end);
        if first == '[' && !token.is_ascii() {
            return Err("`[...]` takes ASCII only; use `{a,b}`".to_owned());
        } else if first == '?' || is_negated {
            pattern.extend(["{", token, ",", WIDE_CHARACTER, "}"]);
        } else {
            pattern.push_str(token);
        }
    }
    Ok(pattern)
}

/// A path, and where it leads. Dangling links count: an audit file is created through one.
fn spellings(given: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut path) = (vec![given.clone()], given);
    for _ in 0..MAX_LINKS {
        let existing = |ancestor| Some((real_path(ancestor).ok()?, path.strip_prefix(ancestor).ok()?.iter()));
        let Some((real, mut missing)) = path.ancestors().find_map(existing) else { break };
        found.push(absolute(&real.join(missing.as_path())));
        let Some(target) = missing.next().and_then(|name| real.join(name).read_link().ok()) else { break };
        path = real.join(target).join(missing.as_path());
    }
    found.dedup();
    found
}
