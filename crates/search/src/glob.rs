//! The globs of `search_files` and `directory_tree`, which mean what they do in the reference server.
//!
//! They become regular expressions here because globset's `?` and `[…]` match a byte, not a
//! character, and it has no ranges or extglobs. Braces are never expanded, so many cost little.

use regex_automata::{meta::Regex, util::syntax};
use unicode_normalization::UnicodeNormalization;

use super::walk::Entry;
use crate::{Error, Result, clip};

const MAX_BYTES: usize = 64 << 10;
const MAX_NESTING: usize = 32;
const MAX_RANGE: u64 = 1000;
const MAX_REGEX_BYTES: usize = 8 << 20;
/// A byte that is not UTF-8 is matched by `*` alone.
const ANY_NAME: &str = "(?-u:[^/])*";
const ANY_PATH: &str = "(?s-u:.)";

#[derive(Clone)]
pub(super) struct Glob {
    regex: Regex,
    /// As for `**/*.rs`, where looking at the name is enough.
    is_for_names: bool,
    is_negated: bool,
    /// The folders that every match lies in, with `/` after each.
    stem: String,
    max_depth: usize,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self> {
        Self::with_flags(text, "")
    }

    pub fn ignoring_case(text: &str) -> Result<Self> {
        Ok(Self { stem: String::new(), ..Self::with_flags(text, "(?i)")? })
    }

    fn with_flags(text: &str, flags: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(invalid(text, "it is longer than 64 KiB"));
        }
        let glob = if text.starts_with("!(") { text } else { text.trim_start_matches('!') };
        let is_negated = (text.len() - glob.len()) % 2 == 1;
        let name = glob.strip_prefix("**/").filter(|name| !name.contains('/') && !name.contains("**"));
        let regex = compile(&[flags.to_owned() + &translate(name.unwrap_or(glob))?], text)?;
        let literal = &glob[..glob.find(|c: char| !c.is_ascii() || "*?[{(\\".contains(c)).unwrap_or(glob.len())];
        let stem = literal[..literal.rfind('/').map_or(0, |slash| slash + 1)].replace("//", "/");
        let max_depth = if glob.contains("**") { usize::MAX } else { glob.split('/').count() };
        Ok(Self { regex, is_for_names: name.is_some(), is_negated, stem, max_depth })
    }

    pub fn matches(&self, entry: &Entry) -> bool {
        let text = if self.is_for_names { entry.name.as_encoded_bytes() } else { entry.relative };
        self.regex.is_match(text) != self.is_negated
    }

    pub fn may_match_in(&self, folder: &Entry) -> bool {
        let follows_stem = folder.relative.iter().chain(b"/").zip(self.stem.as_bytes()).all(|(a, b)| a == b);
        self.is_negated || (folder.depth < self.max_depth && follows_stem)
    }
}

/// `excludePatterns`: one without `*` matches at any depth, and `folder/**` covers the folder too.
pub(super) struct Exclusions {
    entries: Option<Regex>,
    folders: Option<Regex>,
}

impl Exclusions {
    pub fn new(globs: &[&str]) -> Result<Self> {
        if globs.iter().map(|glob| glob.len() + 1).sum::<usize>() > MAX_BYTES {
            return Err(Error::refused("excludePatterns is too long: the limit is 64 KiB in all."));
        }
        let (mut entries, mut folders) = (Vec::new(), Vec::new());
        for &glob in globs.iter().filter(|glob| !glob.is_empty()) {
            if glob.starts_with('!') {
                return Err(invalid(glob, "an exclusion cannot start with `!`; write `\\!` for that character"));
            }
            if glob.contains('*') {
                entries.push(translate(glob)?);
                folders.extend(glob.strip_suffix("/**").map(translate).transpose()?);
            } else {
                let contents = if glob.ends_with('/') { "**" } else { "" };
                entries.push(translate(&format!("**/{glob}{contents}"))?);
            }
        }
        let any_of = |all: &[String]| (!all.is_empty()).then(|| compile(all, "excludePatterns")).transpose();
        Ok(Self { entries: any_of(&entries)?, folders: any_of(&folders)? })
    }

    pub fn cover(&self, entry: &Entry) -> bool {
        let matches = |regex: &Option<Regex>| regex.as_ref().is_some_and(|regex| regex.is_match(entry.relative));
        matches(&self.entries) || (entry.is_folder() && matches(&self.folders))
    }
}

pub(super) fn invalid(glob: &str, reason: impl std::fmt::Display) -> Error {
    let hint = if glob.contains('[') { " For a bracket itself, write \\[." } else { "" };
    Error::refused(format!("Invalid glob {:?}: {reason}.{hint}", clip(glob, 100)))
}

/// A glob, and what else its author may have meant: brackets that are part of a name, as in
/// `app/[lang]`, and accented letters in the other Unicode form, in which macOS stores some names.
pub(super) fn spellings(glob: &str) -> Vec<String> {
    let (mut plain, mut is_escaped) = (String::new(), false);
    for c in glob.chars() {
        plain.extend((matches!(c, '[' | ']') && !is_escaped).then_some('\\'));
        plain.push(c);
        is_escaped = c == '\\' && !is_escaped;
    }
    let mut spellings = Vec::from([glob.to_owned()]);
    for spelling in [plain.nfc().collect(), plain.nfd().collect(), plain] {
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
    spellings
}

fn compile(alternatives: &[String], glob: &str) -> Result<Regex> {
    Regex::builder()
        .syntax(syntax::Config::new().utf8(false))
        .configure(Regex::config().utf8_empty(false).dfa(false).nfa_size_limit(Some(MAX_REGEX_BYTES)))
        .build(&format!("^(?:{})$", alternatives.join("|")))
        .map_err(|error| match error.size_limit() {
            Some(_) => invalid(glob, "it is too complex"),
            None => invalid(glob, "a `[…]` in it is malformed"),
        })
}

fn translate(glob: &str) -> Result<String> {
    let mut translator = Translator { regex: String::new(), nesting: 0, scanned: 0 };
    translator.sequence(glob, true, true).map_err(|reason| invalid(glob, reason))?;
    for spelling in &spellings(glob)[1..] {
        let mut other = Translator { regex: String::new(), nesting: 0, scanned: 0 };
        if other.sequence(spelling, true, true).is_ok() {
            translator.regex += &format!("|{}", other.regex);
        }
    }
    Ok(translator.regex)
}

type Step<T> = std::result::Result<T, &'static str>;

struct Translator {
    regex: String,
    nesting: usize,
    /// Bytes looked through for closing brackets, which unclosed ones would make quadratic.
    scanned: usize,
}

impl Translator {
    /// The flags say whether a name starts where `glob` does, and ends where it does.
    fn sequence(&mut self, glob: &str, starts_name: bool, ends_name: bool) -> Step<()> {
        let mut rest = glob;
        while let Some(c) = rest.chars().next() {
            let before = &glob[..glob.len() - rest.len()];
            let starts_name = if before.is_empty() { starts_name } else { before.ends_with('/') };
            let after = &rest[c.len_utf8()..];
            let special = match c {
                '?' | '*' | '+' | '@' | '!' if after.starts_with('(') => self.extglob(c, after)?,
                '{' => self.braces(rest, starts_name, ends_name)?,
                '[' => self.class(after)?,
                _ => None,
            };
            rest = special.unwrap_or_else(|| self.simple(c, after, starts_name, ends_name));
        }
        Ok(())
    }

    fn simple<'a>(&mut self, c: char, after: &'a str, starts_name: bool, ends_name: bool) -> &'a str {
        let (regex, rest) = match (c, after.chars().next()) {
            ('*', _) if starts_name && after.starts_with("*/") => (format!("(?:{ANY_PATH}*/)?"), &after[2..]),
            ('*', _) if starts_name && ends_name && after == "*" => (format!("{ANY_PATH}+"), ""),
            ('*', _) => (ANY_NAME.to_owned(), after),
            ('?', _) => ("[^/]".to_owned(), after),
            ('/', _) => ("/".to_owned(), after.trim_start_matches('/')),
            ('\\', Some(escaped)) => (literal(escaped), &after[escaped.len_utf8()..]),
            _ => (literal(c), after),
        };
        self.regex += &regex;
        rest
    }

    /// Each of these three gives what follows its construct, or `None` if the opening is a plain character.
    fn braces<'a>(&mut self, glob: &'a str, starts_name: bool, ends_name: bool) -> Step<Option<&'a str>> {
        let Some((parts, rest)) = self.group(glob, *b"{,}")? else { return Ok(None) };
        let ends_name = if rest.is_empty() { ends_name } else { rest.starts_with('/') };
        match (&parts[..], range(parts[0])?) {
            ([_], None) => return Ok(None),
            ([_], Some(values)) => self.regex += &format!("(?:{})", values.join("|")),
            _ => self.alternatives(&parts, starts_name, ends_name)?,
        }
        Ok(Some(rest))
    }

    fn extglob<'a>(&mut self, sign: char, glob: &'a str) -> Step<Option<&'a str>> {
        let Some((parts, rest)) = self.group(glob, *b"(|)")? else { return Ok(None) };
        if sign == '!' {
            return Err("the extglob `!(…)` is not supported; use excludePatterns");
        }
        self.alternatives(&parts, false, false)?;
        self.regex.extend(Some(sign).filter(|sign| *sign != '@'));
        Ok(Some(rest))
    }

    fn class<'a>(&mut self, glob: &'a str) -> Step<Option<&'a str>> {
        let members = glob.strip_prefix(['!', '^']).unwrap_or(glob);
        let mut class = String::from(if members.len() < glob.len() { "[[^" } else { "[[" });
        let mut rest = members;
        while let Some(c) = rest.chars().next().filter(|c| *c != '/') {
            self.count_scanned(1)?;
            let is_first = rest.len() == members.len();
            let named = rest.strip_prefix("[:").and_then(|text| {
                let (name, after) = text.split_at(text.bytes().take_while(u8::is_ascii_lowercase).count());
                Some((name, after.strip_prefix(":]")?))
            });
            rest = &rest[c.len_utf8()..];
            match (c, named, rest.chars().next()) {
                (']', ..) if !is_first => {
                    self.regex += &format!("{class}]&&[^/]]");
                    return Ok(Some(rest));
                }
                (_, Some((name, after)), _) => {
                    class += &format!("[:{name}:]");
                    rest = after;
                }
                ('-', _, Some(next)) if !is_first && next != ']' => class.push('-'),
                ('\\', _, Some(escaped)) => {
                    class += &literal(escaped);
                    rest = &rest[escaped.len_utf8()..];
                }
                _ => class += &literal(c),
            }
        }
        Ok(None)
    }

    fn alternatives(&mut self, parts: &[&str], starts_name: bool, ends_name: bool) -> Step<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err("its groups are nested too deeply");
        }
        for (index, part) in parts.iter().enumerate() {
            self.regex += if index == 0 { "(?:" } else { "|" };
            self.sequence(part, starts_name, ends_name)?;
        }
        self.regex.push(')');
        self.nesting -= 1;
        Ok(())
    }

    /// The parts of the group that `glob` starts with and what follows it, if it is closed.
    fn group<'a>(&mut self, glob: &'a str, [open, between, close]: [u8; 3]) -> Step<Option<(Vec<&'a str>, &'a str)>> {
        let (mut parts, mut start, mut depth, mut is_escaped) = (Vec::new(), 1, 0, false);
        for (at, byte) in glob.bytes().enumerate() {
            self.count_scanned(1)?;
            if !is_escaped {
                depth += i32::from(byte == open) - i32::from(byte == close);
                if depth == 0 || (depth == 1 && byte == between) {
                    parts.push(&glob[std::mem::replace(&mut start, at + 1)..at]);
                }
                if depth == 0 {
                    return Ok(Some((parts, &glob[start..])));
                }
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        Ok(None)
    }

    fn count_scanned(&mut self, bytes: usize) -> Step<()> {
        self.scanned += bytes;
        if self.scanned + self.regex.len() > MAX_NESTING * MAX_BYTES { Err("it is too complex") } else { Ok(()) }
    }
}

fn literal(c: char) -> String {
    regex_syntax::escape(c.encode_utf8(&mut [0; 4]))
}

/// The values of `1..3`, `01..10..3` or `a..e`.
fn range(text: &str) -> Step<Option<Vec<String>>> {
    let parts: Vec<_> = text.splitn(4, "..").collect();
    let (first, last, step) = match parts[..] {
        [first, last] => (first, last, Some(1)),
        [first, last, step] => (first, last, step.parse::<i32>().ok()),
        _ => return Ok(None),
    };
    let letter = |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| c as i32);
    let letters = letter(first).zip(letter(last));
    let Some(((from, to), step)) = letters.or_else(|| first.parse().ok().zip(last.parse().ok())).zip(step) else {
        return Ok(None);
    };
    let step = step.unsigned_abs().max(1);
    let count = from.abs_diff(to) / step;
    if u64::from(count) >= MAX_RANGE {
        return Err("a range in it has over 1,000 values");
    }
    let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()).min(255) } else { 0 };
    let spell = |index: u32| {
        let value = i64::from(from) + i64::from(index * step) * if to < from { -1 } else { 1 };
        if letters.is_some() { literal(char::from(value as u8)) } else { format!("{value:0width$}") }
    };
    Ok(Some((0..=count).map(spell).collect()))
}
