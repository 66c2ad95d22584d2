//! What the page asks, and what it is told.

use serde::{Deserialize, Serialize};

use crate::{diff::CellDiff, show::Status};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    Jobs,
    /// Job 0 is what the review was opened with. With no job, what was listed last.
    Files {
        job: Option<u64>,
    },
    /// One row's diff, up to about this many lines. The person has then seen it.
    File {
        key: String,
        lines: usize,
    },
    /// Marks rows, or one hunk of a row, or takes the mark off.
    Keep {
        keys: Vec<String>,
        hunk: Option<String>,
        is_kept: bool,
    },
    Decide(Decision),
    /// Reverses one of the listing's deeds.
    PutBack {
        deed: usize,
    },
    Finish,
}

/// It is about one `file`, or else about the rows with these `keys`, or else about all. In those two cases it leaves out
/// what is kept, and what has changed since it was seen.
#[derive(Deserialize)]
pub struct Decision {
    pub revision: String,
    pub action: Action,
    pub file: Option<Choice>,
    pub keys: Option<Vec<String>>,
    /// The person has answered its question with yes.
    pub anyway: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Apply,
    Discard,
    TakeBack,
}

/// A row, or one hunk of it.
#[derive(Deserialize)]
pub struct Choice {
    pub key: String,
    pub hunk: Option<String>,
    /// The fingerprint of later work that is to be overwritten.
    pub later: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Done {
        text: String,
        deed: Option<usize>,
        change: Option<u64>,
        notices: Vec<String>,
        /// All that stands of what the person has done in this review.
        for_the_model: String,
    },
    /// Something is no longer as the page has it. Nothing was changed.
    Stale { paths: Vec<String> },
    /// Nothing was changed yet. Each list is of sentences.
    Question {
        title: String,
        cause: Vec<String>,
        /// What becomes of each file, where there are more than were asked for.
        also: Vec<String>,
        staying: Vec<String>,
        has_rest: bool,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub key: String,
    /// Empty, or with a separator at its end.
    pub folder: String,
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_rewritten: bool,
    /// Reads well after the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<Keeping>,
    /// It has come or changed since the person saw the list, and they have not opened it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unseen: bool,
}

/// How much of a row is marked as kept.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Keeping {
    All,
    Some,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    /// As it stands now that it is opened.
    pub row: Option<Row>,
    pub hunks: Vec<ShownHunk>,
    pub cells: Option<CellDiff>,
    /// Whether a hunk can be acted on by itself.
    pub is_divisible: bool,
    pub is_cut: bool,
    pub pictures: Vec<Picture>,
    pub notes: Vec<String>,
    pub later: Option<LaterWork>,
    pub job_in_the_way: Option<u64>,
}

/// How the file on the disk differs from what a change expects there.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LaterWork {
    pub fingerprint: String,
    pub can_overwrite: bool,
    pub hunks: Vec<ShownHunk>,
    pub cells: Option<CellDiff>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownHunk {
    pub id: String,
    pub lines: Vec<Line>,
    pub is_kept: bool,
    pub is_in_conflict: bool,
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
