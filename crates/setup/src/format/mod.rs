//! Edits configuration text, keeping all that is not the entry as its author wrote it.

mod hooks;
mod json;
mod toml;

pub(crate) use hooks::{Hook, HookFile, Layout, MergedHooks};
pub(crate) use json::{Dialect, Json};

use crate::NAME;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A command line that the client will pass on unchanged.
pub(crate) struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

/// Another server in the same file.
pub(crate) struct Server {
    pub name: String,
    /// The project that it is limited to, if any.
    pub project: Option<String>,
    /// Its command, then its arguments.
    pub words: Vec<String>,
    pub enabled: bool,
}

pub(crate) struct Merged {
    pub text: String,
    /// The command and arguments that the entry had before.
    pub replaced: Vec<String>,
    pub others: Vec<Server>,
    /// What the file has that this crate can keep but the client cannot read.
    pub unreadable: Option<String>,
}

pub(crate) enum Format {
    Json(Json),
    Toml,
}

impl Format {
    /// A whole file that holds the entry alone.
    pub fn snippet(&self, launch: &Launch) -> String {
        let merged = self.merge("", launch);
        merged.expect("an empty file takes any entry").text
    }

    /// Adds the entry to `text`, or updates its command and arguments. An error is the reason why not.
    pub fn merge(&self, text: &str, launch: &Launch) -> Result<Merged, String> {
        let merged = match self {
            Self::Json(json) => json.merge(text, launch)?,
            Self::Toml => toml::merge(without_mark(text), launch)?,
        };
        Ok(Merged { text: keeping_mark(text, merged.text, self.takes_mark()), ..merged })
    }

    /// `text` without the entry; `None` if it has none.
    pub fn without_entry(&self, text: &str) -> Result<Option<String>, String> {
        let rest = match self {
            Self::Json(json) => json.without_entry(text)?,
            Self::Toml => toml::without_entry(without_mark(text))?,
        };
        Ok(rest.map(|rest| keeping_mark(text, rest, self.takes_mark())))
    }

    fn takes_mark(&self) -> bool {
        !matches!(self, Self::Json(json) if json.dialect != Dialect::Jsonc)
    }
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// `JSON.parse` fails on the mark, so for the clients that use that, the file works only without it.
fn keeping_mark(old: &str, mut new: String, takes_mark: bool) -> String {
    if takes_mark && old.starts_with(BYTE_ORDER_MARK) {
        new.insert(0, BYTE_ORDER_MARK);
    }
    new
}

fn remote_entry() -> String {
    format!("its entry {NAME:?} is a remote server; rename or remove that entry first")
}
