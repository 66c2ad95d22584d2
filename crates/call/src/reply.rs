//! What a call answers.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::Given;

#[derive(Debug, Default)]
pub struct Reply {
    /// The payload alone, in the reference server's format.
    pub text: String,
    /// Short sentences on anything else that the model needs, the most important first.
    pub notices: Vec<String>,
    /// Result fields by their public names.
    pub fields: Map<String, Value>,
    /// The id of the change that it made, in history or in the stage.
    pub change: Option<u64>,
    /// For a change: how many bytes it wrote.
    pub bytes_written: Option<u64>,
    /// Whether the policy refused some of the paths asked for, though the call went on.
    pub partly_denied: bool,
    /// For the audit log: the files that were taken out of archives or chosen by a pattern, which no argument names.
    pub unnamed_paths: Vec<String>,
    /// What it shows of files, which counts as read once it is sent.
    pub given: Vec<Given>,
    /// A payload that is not text, in place of `text`.
    pub attachment: Option<Attachment>,
}

#[derive(Debug)]
pub enum Attachment {
    Image { mime: &'static str, bytes: Vec<u8> },
    Audio { mime: &'static str, bytes: Vec<u8> },
    Other { mime: &'static str, bytes: Vec<u8>, shown: PathBuf },
}

/// The defaults and the shape of a reply, where the reference server's are not the best for a model.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// For the reference server's own tools, unless `--agent` is given.
    Reference,
    Agent,
}

impl Reply {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// One page of a result; `next` is the cursor to the rest, if there is more.
    pub fn page(text: String, next: Option<String>) -> Self {
        let reply = Self::new(text).field("truncated", next.is_some());
        match next {
            Some(cursor) => reply
                .notice(format!("Cut short. Repeat the call with cursor \"{cursor}\" to go on."))
                .field("nextCursor", cursor),
            None => reply,
        }
    }

    #[must_use]
    pub fn notice(mut self, notice: impl Into<String>) -> Self {
        self.notices.push(notice.into());
        self
    }

    #[must_use]
    pub fn field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(name.to_owned(), value.into());
        self
    }
}

/// The limit on a payload, which leaves room for a notice.
pub fn payload_bytes(reply_bytes: usize) -> usize {
    reply_bytes - (reply_bytes / 4).min(512)
}

pub fn counted(count: u64, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// The longest start of `text` within `limit` bytes that ends a line or, failing that, a character.
pub fn clip(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let within = &text[..text.floor_char_boundary(limit)];
    within.rfind('\n').map_or(within, |newline| &within[..=newline])
}

impl Attachment {
    pub fn bytes(&self) -> &[u8] {
        let (Self::Image { bytes, .. } | Self::Audio { bytes, .. } | Self::Other { bytes, .. }) = self;
        bytes
    }
}
