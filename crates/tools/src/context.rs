//! Everything that one call may use.

use std::sync::Arc;

use batas_boundary::Policy;
use batas_documents::Parser;

use crate::{Caller, Control, Form, history::Recorder, search::Cache, stage::Stage};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub policy: &'a Policy,
    pub control: &'a Arc<Control>,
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

impl<'a> Context<'a> {
    /// Whose changes belong together: the conversation's where the client names one, and else the connection's.
    pub(crate) fn connection(&self) -> u64 {
        self.caller.conversation_number().unwrap_or(self.recorder.connection)
    }

    pub fn payload_bytes(&self) -> usize {
        batas_call::payload_bytes(self.reply_bytes)
    }

    /// What a listing or a search may use.
    pub fn search(&self) -> batas_search::Context<'a> {
        let Self { policy, control, reply_bytes, form, documents, cache, .. } = *self;
        batas_search::Context { policy, control, reply_bytes, form, documents, cache }
    }

    pub(crate) fn parsing(&self) -> crate::document::Parsing<'a> {
        self.search().parsing()
    }

    pub(crate) fn actor(&self) -> crate::apply::Actor<'a> {
        let Self { policy, control, recorder, .. } = *self;
        crate::apply::Actor { policy, control, recorder, in_place: recorder.in_place }
    }
}
