//! A quick way to tell that no rule of an ignore file matches a path.
//!
//! Most files match no rule, and asking the compiled rules costs about as much as a `stat`. So each rule gives one
//! clue: fixed text that every path it matches must end with, have at the start of its name, or hold somewhere. A path
//! that fits no clue matches no rule. A clue may say too little, which only costs time, but never too much.

use std::collections::BTreeMap;

use memchr::memmem::Finder;

/// Trying more clues than this on one path would be slower than asking the rules.
const MAX_TRIES: usize = 48;

#[derive(Default)]
pub(super) struct Prefilter {
    /// By their last byte.
    endings: BTreeMap<u8, Vec<String>>,
    name_starts: Vec<String>,
    pieces: Vec<Finder<'static>>,
}

impl Prefilter {
    pub fn add(&mut self, line: &str) {
        if line.trim_end_matches(' ').is_empty() || line.starts_with('#') {
            return;
        }
        let rule = line.strip_prefix('!').unwrap_or(line);
        let rule = rule.strip_suffix('/').unwrap_or(rule);
        let ending = rule.rsplit(is_special).next().unwrap_or_default();
        if let Some(last) = ending.bytes().last() {
            return self.endings.entry(last).or_default().push(ending.to_owned());
        }
        // What follows one of these may be one choice of several, or stand for a `/`.
        let plain = rule.split(['[', '{', '\\']).next().unwrap_or_default();
        let name = rule.rsplit('/').next().unwrap_or_default();
        let start = name.split(is_special).next().unwrap_or_default();
        if plain == rule && !name.contains("**") && !start.is_empty() {
            self.name_starts.push(start.to_owned());
        } else {
            let longest = plain.split(is_special).max_by_key(|piece| piece.len()).unwrap_or_default();
            self.pieces.push(Finder::new(longest).into_owned());
        }
    }

    /// `name` is the last one in `path`.
    pub fn may_match(&self, path: &[u8], name: &[u8]) -> bool {
        let endings = name.last().and_then(|last| self.endings.get(last)).map_or(&[][..], Vec::as_slice);
        endings.len() + self.name_starts.len() + self.pieces.len() > MAX_TRIES
            || endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
            || self.name_starts.iter().any(|start| name.starts_with(start.as_bytes()))
            || self.pieces.iter().any(|piece| piece.find(path).is_some())
    }
}

/// Whether it may have a meaning in a rule. Taking plain text for special only makes a clue shorter.
fn is_special(c: char) -> bool {
    matches!(c, '*' | '?' | '[' | ']' | '{' | '}' | '\\' | '/' | '!') || c.is_whitespace()
}

#[cfg(test)]
mod tests {
    use ignore::gitignore::GitignoreBuilder;
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn may_match(clues: &Prefilter, path: &str) -> bool {
        clues.may_match(path.as_bytes(), path.rsplit('/').next().unwrap().as_bytes())
    }

    #[test]
    fn usual_rules_let_usual_files_pass() {
        let mut clues = Prefilter::default();
        "# c\n\n.*\n*.o\n*.o.*\n*.tab.[ch]\n\\#*#\n/build/\n!.mailmap\n".lines().for_each(|line| clues.add(line));
        for path in ["a/.x", "a/x.o", "x.o.d", "a/x.tab.c", "#x#", "build"] {
            assert!(may_match(&clues, path), "{path}");
        }
        for path in ["a/x.c", ".a/x.h", "Makefile"] {
            assert!(!may_match(&clues, path), "{path}");
        }
    }

    #[test]
    fn text_that_only_looks_fixed_is_no_clue() {
        for (rule, path) in [
            ("{x/a*,b}", "b"),
            ("{long,b}*", "b"),
            ("[xyz]*", "y"),
            ("a/**", "a/b/c"),
            ("*.o  ", "a.o"),
            ("a\t", "a\t"),
            ("a\\ ", "a "),
            ("a\\/", "a"),
            ("!a*", "ab"),
        ] {
            assert_eq!(verdicts(rule)(path), (true, true), "{rule}");
        }
    }

    /// For a folder's path: whether the rule matches it, and whether its clue fits.
    fn verdicts(rule: &str) -> impl Fn(&str) -> (bool, bool) {
        let (mut builder, mut clues) = (GitignoreBuilder::new("."), Prefilter::default());
        let _ = builder.add_line(None, rule);
        clues.add(rule);
        let rules = builder.build().unwrap();
        move |path| (!rules.matched(path, true).is_none(), may_match(&clues, path))
    }

    const IN_RULES: &[&str] = &[
        "a", "b", "é", ".", "/", "/", "*", "*", "**", "?", "[", "]", "[!a]", "[ab]", "[+-9]", "{", "}", ",", "{a,b/}",
        "\\", "!", "#", " ", "\t",
    ];
    const IN_NAMES: &[&str] = &["a", "a", "b", "b", "é", ".", ",", "!", "#", " ", "\t", "*", "[", "]"];

    fn text(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
        vec(select(pieces), 1..=most).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_path_that_a_rule_matches_fits_its_clue(
            rule in text(IN_RULES, 5),
            paths in vec(vec(text(IN_NAMES, 2), 1..=3), 60),
        ) {
            let verdicts_on = verdicts(&rule);
            // No folder lists `.` or `..`.
            for names in paths.iter().filter(|names| names.iter().all(|name| name != "." && name != "..")) {
                let path = names.join("/");
                prop_assert_ne!(verdicts_on(&path), (true, false), "{}", path);
            }
        }
    }
}
