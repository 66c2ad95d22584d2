//! How styles add up to the look of a text.

use batas_documents::model::{Font, Look, Script};

/// What a style says about a [`Look`]. The rest is inherited.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub script: Option<Script>,
    pub is_struck: Option<bool>,
    pub is_hidden: Option<bool>,
    pub font: Option<Font>,
}

impl Settings {
    pub(super) fn over(self, inherited: Look) -> Look {
        Look {
            script: self.script.unwrap_or(inherited.script),
            is_struck: self.is_struck.unwrap_or(inherited.is_struck),
            is_hidden: self.is_hidden.unwrap_or(inherited.is_hidden),
            font: self.font.unwrap_or(inherited.font),
        }
    }
}
