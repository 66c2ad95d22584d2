//! Everything that one call may use.

use batas_boundary::Policy;
use batas_documents::Parser;

use crate::{Caller, Control, history::Recorder, search::Cache, stage::Stage};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub policy: &'a Policy,
    pub control: &'a Control,
    /// The limit on a reply's text, payload and notice together.
    pub reply_bytes: usize,
    pub form: Form,
    /// Whether a write, move or copy makes the folders above its destination.
    pub makes_parents: bool,
    pub caller: &'a Caller,
    pub recorder: &'a Recorder,
    /// Where changes go in place of the disk, under `--stage`.
    pub stage: Option<&'a Stage>,
    pub documents: &'a Parser,
    /// Lives as long as `policy`, so nothing in it outlasts the rules that it was gathered under.
    pub cache: &'a Cache,
}

/// The defaults and the shape of a reply, where the reference server's are not the best for a model.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// For the reference server's own tools, unless `--agent` is given.
    Reference,
    Agent,
}

impl Context<'_> {
    /// Whose changes belong together: the conversation's where the client names one, and else the connection's.
    pub(crate) fn connection(&self) -> u64 {
        self.caller.conversation_number().unwrap_or(self.recorder.connection)
    }

    /// The limit on a payload, which leaves room for a notice.
    pub fn payload_bytes(&self) -> usize {
        self.reply_bytes - (self.reply_bytes / 4).min(512)
    }
}
