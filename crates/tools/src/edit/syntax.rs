//! Whether a change breaks a file that programs parse. A file that was broken before is not remarked on.

use std::{ffi::OsStr, path::Path};

use serde::{Deserialize, de::IgnoredAny};

use super::lines;
use crate::{clip, plan::MAX_EDIT_BYTES};

const MAX_JSON_BYTES: u64 = 16 << 20;
/// Its parser builds the whole document in memory.
const MAX_TOML_BYTES: u64 = 1 << 20;
const CAUSE_BYTES: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Notebook,
    Toml,
}

/// What Jupyter cannot open a notebook without.
#[derive(Deserialize)]
#[expect(dead_code, reason = "it is only parsed")]
struct Notebook {
    cells: Vec<Cell>,
    metadata: IgnoredAny,
    nbformat: u64,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "it is only parsed")]
struct Cell {
    cell_type: String,
    source: IgnoredAny,
}

impl Syntax {
    /// `None` for another kind of name, and for a file too large to check.
    pub fn of(name: &OsStr, size: u64) -> Option<Self> {
        let (syntax, most) = match Path::new(name).extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "geojson" | "webmanifest" => (Self::Json, MAX_JSON_BYTES),
            // Plots make notebooks large, and are passed over quickly.
            "ipynb" => (Self::Notebook, MAX_EDIT_BYTES),
            "toml" => (Self::Toml, MAX_TOML_BYTES),
            _ => return None,
        };
        (size <= most).then_some(syntax)
    }

    /// The notice for a valid text that becomes invalid.
    pub fn broken(self, shown: &str, old: &[u8], new: &[u8]) -> Option<String> {
        let Some((line, cause)) = self.fault(new).filter(|_| self.fault(old).is_none()) else {
            return (self == Self::Notebook).then(|| Self::Json.broken(shown, old, new)).flatten();
        };
        let what = match self {
            Self::Json => "valid JSON",
            Self::Notebook => "a valid notebook",
            Self::Toml => "valid TOML",
        };
        let cause = clip(&cause, CAUSE_BYTES).trim_end().replace(char::is_control, " ");
        Some(format!("With this change {shown} is no longer {what}: {cause}, at line {line}."))
    }

    fn fault(self, text: &[u8]) -> Option<(usize, String)> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let error = match self {
            Self::Json => serde_json::from_slice::<IgnoredAny>(text).err()?,
            Self::Notebook => serde_json::from_slice::<Notebook>(text).err()?,
            Self::Toml => {
                let text = String::from_utf8_lossy(text);
                let error = text.parse::<toml::Table>().err()?;
                let before = error.span().and_then(|span| text.as_bytes().get(..span.start)).unwrap_or_default();
                return Some((lines::count(before) + 1, error.message().to_owned()));
            }
        };
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Some((error.line().max(1), cause.to_owned()))
    }
}
