//! What a walk passed over, for the notice.

use std::path::Path;

use batas_boundary::printable_path;

use super::{counted, key::Key};
use crate::Reply;

const EXAMPLE_BYTES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    UnreadableFolder,
    UnreadableFile,
    UnreadableDocument,
    TooDeep,
    IgnoreRules,
    Document,
    Binary,
    Link,
    Special,
    Ignored,
}

impl Skip {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::UnreadableFolder => ("unreadable folder", "unreadable folders"),
            Self::UnreadableFile => ("unreadable file", "unreadable files"),
            Self::UnreadableDocument => ("document with no readable text", "documents with no readable text"),
            Self::Document => ("document", "documents"),
            Self::Binary => ("binary file", "binary files"),
            Self::Link => ("link", "links"),
            Self::Special => ("special file", "special files"),
            Self::TooDeep => ("folder nested too deep", "folders nested too deep"),
            Self::IgnoreRules => ("folder's unusable ignore file", "folders' unusable ignore files"),
            Self::Ignored => ("ignored entry", "ignored entries"),
        }
    }

    /// Whether it is a mishap, worth an example, rather than what the call asked for.
    fn is_fault(self) -> bool {
        self <= Self::IgnoreRules
    }
}

/// For each reason, the count and the first entry.
#[derive(Default)]
pub(crate) struct Skipped(std::collections::BTreeMap<Skip, (u64, Key)>);

impl Skipped {
    pub fn add(&mut self, reason: Skip, key: Key) {
        self.0.entry(reason).or_insert((0, key)).0 += 1;
    }

    pub fn has(&self, reason: Skip) -> bool {
        self.0.contains_key(&reason)
    }

    pub fn tell(&self, reply: Reply) -> Reply {
        let describe = |(reason, (count, first)): (&Skip, &(u64, Key))| {
            let (one, several) = reason.words();
            let mut text = counted(*count, one, several);
            let path = printable_path(&first.path_under(Path::new("")));
            if reason.is_fault() && !path.is_empty() {
                let tail = &path[path.ceil_char_boundary(path.len().saturating_sub(EXAMPLE_BYTES))..];
                let (such_as, dots) = (if *count > 1 { "first: " } else { "" }, if tail == path { "" } else { "…" });
                text += &format!(" ({such_as}{dots}{tail})");
            }
            text
        };
        let parts: Vec<_> = self.0.iter().map(describe).collect();
        if parts.is_empty() { reply } else { reply.notice(format!("Skipped {}.", parts.join(", "))) }
    }
}
