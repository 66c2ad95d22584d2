//! One paragraph's text, with the formatting that changes what it says.
//!
//! A reader hands over each run's characters through [`Line::push`], and everything that it makes
//! up itself through [`Line::mark`]. The notation is added only at the end, since word processors
//! split a word into runs wherever they like. For the editor, a line also keeps where its characters come from.

use std::ops::Range;

use batas_documents::model::{Font, Look, Script};
use roxmltree::Node;

use super::trace::Origin;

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
pub(super) struct Line {
    pieces: Vec<Piece>,
    /// Of all pieces together.
    length: usize,
    /// By their places in the pieces, which have no notation yet. Only a traced line has any.
    origins: Option<Vec<(Range<usize>, Origin)>>,
}

impl Line {
    pub(super) fn new(is_traced: bool) -> Self {
        Self { origins: is_traced.then(Vec::new), ..Self::default() }
    }

    /// As [`Self::push`], for the text of an element from its byte `offset` on.
    pub(super) fn push_text(&mut self, node: Node, offset: usize, stored: &str, look: Look) {
        let origin = |bytes| Origin::Stored { node: node.id(), bytes, is_plain: look == Look::default() };
        if self.origins.is_none() || (look.font == Font::Letters && !stored.contains(Font::is_private)) {
            return self.record(origin(offset..offset + stored.len()), |line| line.push(stored, look));
        }
        // What a symbol font draws has another length than what is stored.
        for (at, letter) in stored.char_indices() {
            let end = at + letter.len_utf8();
            self.record(origin(offset + at..offset + end), |line| line.push(&stored[at..end], look));
        }
    }

    /// What `write` adds stands for an element that can be removed like a letter, such as a tab.
    pub(super) fn element(&mut self, node: Node, write: impl FnOnce(&mut Self)) {
        self.record(Origin::Stored { node: node.id(), bytes: 0..0, is_plain: false }, write);
    }

    fn record(&mut self, origin: Origin, write: impl FnOnce(&mut Self)) {
        let start = self.length;
        write(self);
        if let Some(origins) = self.origins.as_mut().filter(|_| start < self.length) {
            origins.push((start..self.length, origin));
        }
    }

    /// Characters that the file holds.
    pub(super) fn push(&mut self, stored: &str, look: Look) {
        let drawn = Look { font: Font::Letters, ..look };
        if !stored.is_empty() && self.pieces.last().is_none_or(|last| last.look != drawn) {
            self.pieces.push(Piece { text: String::new(), look: drawn });
        }
        if let Some(last) = self.pieces.last_mut() {
            let before = last.text.len();
            for letter in stored.chars() {
                last.text += &look.font.draws(letter).map_or_else(|| "[symbol]".to_owned(), String::from);
            }
            self.length += last.text.len() - before;
        }
    }

    /// Characters that stand for something else, such as a note or a picture.
    pub(super) fn mark(&mut self, mark: &str, look: Look) {
        self.push(mark, Look { script: Script::Level, font: Font::Letters, ..look });
    }

    /// Follows a link's text with its address, unless the text is the address.
    pub(super) fn address(&mut self, address: &str) {
        let (last, look) = self.pieces.last().map_or(("", Look::default()), |last| (&last.text, last.look));
        let shown = address.trim_start_matches("mailto:").trim_end_matches('/');
        if !last.trim_end_matches('/').ends_with(shown) {
            self.record(Origin::Formatting, |line| line.mark(&format!(" ({address})"), look));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub(super) fn finish(self) -> String {
        self.spelled(String::push_str)
    }

    /// The origins by their places in the finished line.
    pub(super) fn origins(&self) -> Vec<(Range<usize>, Origin)> {
        let Some(recorded) = &self.origins else { return Vec::new() };
        // No document holds a NUL, so with NULs for notation every other byte is the next one of the pieces.
        let masked = self.spelled(|line, notation| line.extend(notation.bytes().map(|_| '\0')));
        let (mut origins, mut recorded, mut at, mut notation) = (Vec::new(), recorded.iter().peekable(), 0, 0);
        for stretch in masked.as_bytes().chunk_by(|a, b| (*a == 0) == (*b == 0)) {
            if stretch[0] == 0 {
                origins.push((at + notation..at + notation + stretch.len(), Origin::Formatting));
                notation += stretch.len();
                continue;
            }
            let end = at + stretch.len();
            while let Some((whole, origin)) = recorded.peek().filter(|(whole, _)| whole.start < end) {
                let shared = whole.start.max(at)..whole.end.min(end);
                origins.push((shared.start + notation..shared.end + notation, origin.narrowed(whole, &shared)));
                if whole.end > end {
                    break;
                }
                recorded.next();
            }
            at = end;
        }
        origins
    }

    fn spelled(&self, notate: Notate) -> String {
        let mut line = String::new();
        for shown in self.pieces.chunk_by(|a, b| a.look.is_hidden == b.look.is_hidden) {
            let mut passage = String::new();
            for struck in shown.chunk_by(|a, b| a.look.is_struck == b.look.is_struck) {
                let ends = if struck[0].look.is_struck { "~~" } else { "" };
                enclose(&with_scripts(struck, notate), ends, ends, notate, &mut passage);
            }
            let (open, close) = if shown[0].look.is_hidden { ("[hidden: ", "]") } else { ("", "") };
            enclose(&passage, open, close, notate, &mut line);
        }
        line
    }
}

/// Adds notation to a line.
type Notate = fn(&mut String, &str);

/// Spaces at the ends stay outside, and nothing but spaces is not enclosed at all.
fn enclose(text: &str, open: &str, close: &str, notate: Notate, to: &mut String) {
    let core = text.trim();
    if core.is_empty() {
        return to.push_str(text);
    }
    let start = text.len() - text.trim_start().len();
    to.push_str(&text[..start]);
    notate(to, open);
    to.push_str(core);
    notate(to, close);
    to.push_str(&text[start + core.len()..]);
}

fn with_scripts(pieces: &[Piece], notate: Notate) -> String {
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
        enclose(&piece.text, open, close, notate, &mut text);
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

pub(super) fn bullet(stored: &str, font: Font) -> String {
    match batas_documents::model::Marker::bullet(stored, font) {
        batas_documents::model::Marker::Sign(sign) => format!("- {sign}"),
        _ => "-".to_owned(),
    }
}
