//! Counts the tracked changes of a document, which reads as if all were accepted.

use batas_documents::render::Renderer;

#[derive(Default)]
pub(super) struct Tracked {
    pub insertions: usize,
    pub deletions: usize,
}

impl Tracked {
    pub(super) fn remark(&self, advice: &str, text: &mut Renderer) {
        let Self { insertions, deletions } = self;
        if insertions + deletions > 0 {
            text.remark(&format!(
                "This document has tracked changes that are not yet accepted (insertions: {insertions}, deletions: \
                 {deletions}). It reads as if they were, so deleted text is not shown.{advice}"
            ));
        }
    }
}
