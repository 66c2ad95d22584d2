//! What a listing or a search may use.

use batas_boundary::Policy;
use batas_documents::Parser;

use crate::{Cache, Control, Form, document::Parsing};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub policy: &'a Policy,
    pub control: &'a Control,
    pub reply_bytes: usize,
    pub form: Form,
    pub documents: &'a Parser,
    pub cache: &'a Cache,
}

impl<'a> Context<'a> {
    pub fn payload_bytes(&self) -> usize {
        batas_call::payload_bytes(self.reply_bytes)
    }

    pub fn parsing(&self) -> Parsing<'a> {
        Parsing { parser: self.documents, control: self.control }
    }
}
