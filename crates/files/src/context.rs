//! Everything that one call may use.

use batas_boundary::Policy;
use batas_documents::Parser;

use crate::{Caller, Control, change::Changes, search::Cache, stage::Stage};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub policy: &'a Policy,
    pub control: &'a Control,
    /// The limit on a reply's text, payload and notice together.
    pub reply_bytes: usize,
    /// Whether defaults are those made for a model, not the reference server's.
    pub agent: bool,
    /// Whether a write, move or copy makes the folders above its destination.
    pub makes_parents: bool,
    pub caller: &'a Caller,
    pub changes: &'a Changes,
    /// Where changes go in place of the disk, under `--stage`.
    pub stage: Option<&'a Stage>,
    pub documents: &'a Parser,
    /// Lives as long as `policy`, so nothing in it outlasts the rules that it was gathered under.
    pub cache: &'a Cache,
}

impl Context<'_> {
    /// The limit on a payload, which leaves room for a notice.
    pub fn payload_bytes(&self) -> usize {
        self.reply_bytes - (self.reply_bytes / 4).min(512)
    }
}
