//! Edits configuration text, keeping all that is not the entry as its author wrote it.

mod json;
mod toml;

use std::path::PathBuf;

pub(crate) use json::{Dialect, Json};

use crate::{Client, Error, NAME};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A command line that the client will pass on unchanged.
pub(crate) struct Launch {
    command: String,
    args: Vec<String>,
}

impl Launch {
    pub fn new(client: Client, program: PathBuf, args: Vec<String>) -> Result<Self, Error> {
        let command =
            program.into_os_string().into_string().map_err(|program| Error::ProgramNotUnicode(program.into()))?;
        if let Some(text) = args.iter().chain([&command]).find(|w| client.expands(w)) {
            let text = text.clone();
            return Err(Error::Variable { client, text });
        }
        Ok(Self { command, args })
    }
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
        let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (mut merged, takes_mark) = match self {
            Self::Json(json) => (json.merge(body, launch)?, json.dialect == Dialect::Jsonc),
            Self::Toml => (toml::merge(body, launch)?, true),
        };
        // `JSON.parse` fails on the mark, so for those clients the file works only without it.
        if takes_mark && body.len() < text.len() {
            merged.text.insert(0, BYTE_ORDER_MARK);
        }
        Ok(merged)
    }
}

fn remote_entry() -> String {
    format!("its entry {NAME:?} is a remote server; rename or remove that entry first")
}
