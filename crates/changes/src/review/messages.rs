//! What the page asks, and what it is told.

use serde::{Deserialize, Serialize};

use crate::{show::Status, stage::Action};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub enum Request {
    Jobs,
    /// With no job, those of the command's selection.
    Files {
        job: Option<u64>,
    },
    /// One file's diff, up to about this many lines.
    File {
        key: String,
        lines: usize,
    },
    /// With `anyway`, it skips what is in conflict and includes what is in the way, rather than ask.
    TakeBack {
        revision: String,
        files: Vec<Choice>,
        anyway: bool,
    },
    /// Applies or discards a staged file or hunk or, with no `file`, all that is shown. `anyway` is as above.
    Decide {
        revision: String,
        action: Action,
        file: Option<Choice>,
        anyway: bool,
    },
    /// Undoes a `TakeBack`.
    PutBack {
        change: u64,
    },
    Finish,
}

/// A file, one hunk of it, or all of it but some hunks.
#[derive(Deserialize)]
pub struct Choice {
    pub key: String,
    pub hunk: Option<String>,
    #[serde(default)]
    pub kept: Vec<String>,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Done {
        change: Option<u64>,
        skipped: usize,
        notices: Vec<String>,
    },
    /// Something is no longer as the page has it. Nothing was changed.
    Stale {
        paths: Vec<String>,
    },
    /// It cannot be done just as asked. Nothing was changed.
    Question {
        conflicts: Vec<String>,
        also: Vec<String>,
        has_rest: bool,
    },
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub key: &'a str,
    /// Empty, or with a separator at its end.
    pub folder: String,
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Reads well after the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<&'a str>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    pub hunks: Vec<ShownHunk>,
    /// Whether a hunk can be acted on by itself.
    pub is_divisible: bool,
    pub is_cut: bool,
    pub pictures: Vec<Picture>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct ShownHunk {
    pub id: String,
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub sign: char,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<usize>,
    /// The text, of which every second part is changed words.
    pub parts: Vec<String>,
    pub lacks_end: bool,
}

#[derive(Serialize)]
pub struct Picture {
    pub label: &'static str,
    pub url: String,
}
