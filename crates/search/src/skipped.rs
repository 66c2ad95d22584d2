//! What a walk passed over, for the notice.

use std::collections::BTreeMap;

use batas_boundary::printable_path;

use super::{counted, key::Key};
use crate::Reply;

const EXAMPLE_BYTES: usize = 60;
const IGNORED_EXAMPLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    UnreadableFolder,
    UnreadableFile,
    UnreadableDocument,
    Offline,
    TooDeep,
    TooLarge,
    LongLine,
    OtherEncoding,
    IgnoreRules,
    Document,
    Binary,
    Link,
    Special,
    Ignored,
    /// It is ignored, and would have been among the results.
    IgnoredMatch,
}

impl Skip {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::UnreadableFolder => ("unreadable folder", "unreadable folders"),
            Self::UnreadableFile => ("unreadable file", "unreadable files"),
            Self::UnreadableDocument => ("document with no readable text", "documents with no readable text"),
            Self::Offline => ("file that is only in the cloud", "files that are only in the cloud"),
            Self::Document => ("document", "documents"),
            Self::Binary => ("binary file", "binary files"),
            Self::Link => ("link", "links"),
            Self::Special => ("special file", "special files"),
            Self::TooDeep => ("folder nested too deep", "folders nested too deep"),
            Self::TooLarge => ("file over multiline's 16 MiB", "files over multiline's 16 MiB"),
            Self::LongLine => ("file's text too long for this pattern", "files' text too long for this pattern"),
            Self::OtherEncoding => ("file's text that is not UTF-8", "files' text that is not UTF-8"),
            Self::IgnoreRules => ("folder's unusable ignore file", "folders' unusable ignore files"),
            Self::Ignored | Self::IgnoredMatch => ("ignored entry", "ignored entries"),
        }
    }

    /// Whether it is a mishap, worth an example, rather than what the call asked for.
    fn is_fault(self) -> bool {
        self <= Self::IgnoreRules
    }
}

#[derive(Default)]
pub struct Skipped {
    /// For each reason, the count and the first entry.
    reasons: BTreeMap<Skip, (u64, Key)>,
    /// Those nearest the top, by their depth.
    ignored_matches: Vec<(usize, Key)>,
}

impl Skipped {
    pub fn add(&mut self, reason: Skip, key: Key) {
        if reason == Skip::IgnoredMatch {
            self.ignored_matches.push((key.names().count(), key));
            self.ignored_matches.sort();
            self.ignored_matches.truncate(IGNORED_EXAMPLES);
        } else {
            self.reasons.entry(reason).or_insert((0, key)).0 += 1;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (reason, (count, key)) in other.reasons {
            self.reasons.entry(reason).or_insert((0, key)).0 += count;
        }
        other.ignored_matches.into_iter().for_each(|(_, key)| self.add(Skip::IgnoredMatch, key));
    }

    pub fn has(&self, reason: Skip) -> bool {
        self.reasons.contains_key(&reason) || (reason == Skip::IgnoredMatch && !self.ignored_matches.is_empty())
    }

    /// A model hears of what any search passes over, such as binary files, only if that may explain the result.
    pub fn tell(&self, mut reply: Reply, may_explain: bool) -> Reply {
        let describe = |(reason, (count, first)): (&Skip, &(u64, Key))| {
            let (one, several) = reason.words();
            let (text, such_as) = (counted(*count, one, several), if *count > 1 { "first: " } else { "" });
            match example(first) {
                path if reason.is_fault() && !path.is_empty() => format!("{text} ({such_as}{path})"),
                _ => text,
            }
        };
        let is_told = |(reason, _): &(&Skip, _)| may_explain || **reason <= Skip::Document;
        let parts: Vec<_> = self.reasons.iter().filter(is_told).map(describe).collect();
        if !parts.is_empty() {
            reply = reply.notice(format!("Skipped {}.", parts.join(", ")));
        }
        let hidden: Vec<_> = self.ignored_matches.iter().map(|(_, key)| example(key)).collect();
        if !hidden.is_empty() {
            let hidden = hidden.join(", ");
            reply =
                reply.notice(format!("Ignore files hid entries such as {hidden}. Pass gitignore: false to see them."));
        }
        reply
    }
}

fn example(key: &Key) -> String {
    let path = printable_path(&key.path());
    let start = path.ceil_char_boundary(path.len().saturating_sub(EXAMPLE_BYTES));
    if start == 0 { path } else { format!("…{}", &path[start..]) }
}
