//! One paragraph's text, with the formatting that changes what it says.
//!
//! A reader hands over each run's characters through [`Line::push`], and everything that it makes
//! up itself through [`Line::mark`]. The notation is added only at the end, since word processors
//! split a word into runs wherever they like.

use super::symbols::Font;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

impl Script {
    /// From a distance above the baseline. Less than `least` only adjusts the look.
    pub(super) fn of_height(height: f64, least: f64) -> Self {
        match height {
            _ if height >= least => Self::Raised,
            _ if height <= -least => Self::Lowered,
            _ => Self::Level,
        }
    }

    /// From the word that Word and Excel use.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Raised,
            "subscript" => Self::Lowered,
            _ => Self::Level,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Look {
    pub script: Script,
    pub is_struck: bool,
    pub is_hidden: bool,
    pub font: Font,
}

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

struct Piece {
    text: String,
    look: Look,
}

#[derive(Default)]
pub(super) struct Line(Vec<Piece>);

impl Line {
    /// Characters that the file holds.
    pub(super) fn push(&mut self, stored: &str, look: Look) {
        let drawn = Look { font: Font::Letters, ..look };
        match self.0.last_mut() {
            _ if stored.is_empty() => {}
            Some(last) if last.look == drawn => look.font.write(stored, &mut last.text),
            _ => {
                let mut text = String::new();
                look.font.write(stored, &mut text);
                self.0.push(Piece { text, look: drawn });
            }
        }
    }

    /// Characters that stand for something else, such as a note or a picture.
    pub(super) fn mark(&mut self, mark: &str, look: Look) {
        self.push(mark, Look { script: Script::Level, font: Font::Letters, ..look });
    }

    /// Follows a link's text with its address, unless the text is the address.
    pub(super) fn address(&mut self, address: &str) {
        let (last, look) = self.0.last().map_or(("", Look::default()), |last| (&last.text, last.look));
        let shown = address.trim_start_matches("mailto:").trim_end_matches('/');
        if !last.trim_end_matches('/').ends_with(shown) {
            self.mark(&format!(" ({address})"), look);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn finish(self) -> String {
        let mut line = String::new();
        for shown in self.0.chunk_by(|a, b| a.look.is_hidden == b.look.is_hidden) {
            let mut passage = String::new();
            for struck in shown.chunk_by(|a, b| a.look.is_struck == b.look.is_struck) {
                let ends = if struck[0].look.is_struck { "~~" } else { "" };
                enclose(&with_scripts(struck), ends, ends, &mut passage);
            }
            let (open, close) = if shown[0].look.is_hidden { ("[hidden: ", "]") } else { ("", "") };
            enclose(&passage, open, close, &mut line);
        }
        line
    }
}

/// Spaces at the ends stay outside, and nothing but spaces is not enclosed at all.
fn enclose(text: &str, open: &str, close: &str, to: &mut String) {
    let core = text.trim();
    if core.is_empty() {
        return to.push_str(text);
    }
    let start = text.len() - text.trim_start().len();
    to.extend([&text[..start], open, core, close, &text[start + core.len()..]]);
}

fn with_scripts(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let core = piece.text.trim();
        let next = pieces.get(index + 1).filter(|next| next.look.script == Script::Level && piece.text.ends_with(core));
        let is_bare = stands_alone(core, next.and_then(|next| next.text.chars().next()));
        let (open, close) = match piece.look.script {
            Script::Level => ("", ""),
            Script::Raised if reads_the_same_level(&text, core) => ("", ""),
            Script::Raised if is_bare => ("^", ""),
            Script::Raised => ("^(", ")"),
            Script::Lowered if is_bare => ("_", ""),
            Script::Lowered => ("_(", ")"),
        };
        enclose(&piece.text, open, close, &mut text);
    }
    text
}

/// Word raises the end of "1st" by itself, and a search for "1st" should find it.
fn reads_the_same_level(before: &str, raised: &str) -> bool {
    let is_ordinal = matches!(raised, "st" | "nd" | "rd" | "th") && before.ends_with(|c: char| c.is_ascii_digit());
    is_ordinal || matches!(raised, "®" | "™" | "©" | "°" | "*" | "**" | "†" | "‡")
}

/// Whether it is plain where a raised or lowered text ends, with no brackets around it.
fn stands_alone(text: &str, next: Option<char>) -> bool {
    let digits = text.strip_prefix(['-', '−']).unwrap_or(text);
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        !next.is_some_and(char::is_numeric)
    } else {
        text.chars().count() == 1 && !next.is_some_and(char::is_alphanumeric)
    }
}
