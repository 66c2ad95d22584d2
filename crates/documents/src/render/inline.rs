//! The text of a paragraph. Notation is added last, since word processors split a word into runs wherever they like.

use std::ops::Range;

use super::blocks::Lines;
use super::map::{Mapped, Shows, Splice, Stretch};
use super::{Result, math};
use crate::model::{Font, Inline, Look, NoteName, Origin, Script, Spans};

/// Text that looks alike, before it has any notation.
type Piece = (Range<usize>, Look);

impl Lines {
    pub(super) fn spans(&self, spans: &Spans) -> Result<Mapped> {
        let (mut line, mut pieces) = (Mapped::default(), Vec::<Piece>::new());
        for span in spans.iter() {
            let start = line.text.len();
            match &span.content {
                Inline::Text(text, origin) => draw(text, span.look, origin.as_ref().filter(|_| self.maps), &mut line),
                Inline::Mark { kind, about } => line.text += &mark(kind, about),
                Inline::Inset { kind, content } => drop(line.append(inset(kind, self.trimmed(content)?))),
                Inline::Tick(is_ticked) => line.text.push(if *is_ticked { '☒' } else { '☐' }),
                Inline::Reference(name, element) => {
                    line.text += &reference(name);
                    line.map
                        .references
                        .extend(element.filter(|_| self.maps).map(|element| (start..line.text.len(), element)));
                }
                Inline::Equation(equation) => line.text += &math::spelled(equation),
                Inline::Address(address) => {
                    let space = if line.text.is_empty() || line.text.ends_with([' ', '\n']) { "" } else { " " };
                    line.text.extend([space, "(", address, ")"]);
                    let stretch = Stretch { range: start..line.text.len(), shows: Shows::Formatting };
                    line.map.stretches.extend(self.maps.then_some(stretch));
                }
            }
            let look = Look { font: Font::Letters, ..span.look };
            match pieces.last_mut() {
                Some((range, last)) if *last == look => range.end = line.text.len(),
                _ => pieces.push((start..line.text.len(), look)),
            }
        }
        if pieces.iter().any(|(_, look)| *look != Look::default()) {
            line.splice(&notation(&line.text, &pieces), self.maps);
        }
        Ok(line)
    }
}

pub(super) fn mark(kind: &str, about: &str) -> String {
    inset(kind, about.to_owned().into()).text
}

pub(super) fn inset(kind: &str, content: Mapped) -> Mapped {
    if content.text.is_empty() { format!("[{kind}]").into() } else { content.between(&format!("[{kind}: "), "]") }
}

pub(super) fn reference(name: &NoteName) -> String {
    match name {
        NoteName::Footnote(name) => format!("[^{name}]"),
        NoteName::Endnote(name) => format!("[^endnote {name}]"),
        NoteName::Comment(name) => format!("[^comment {name}]"),
    }
}

/// Adds what a font draws for stored characters.
fn draw(stored: &str, look: Look, origin: Option<&Origin>, line: &mut Mapped) {
    let is_element = origin.is_some_and(|origin| origin.bytes.is_empty());
    let mut add = |drawn: &str, bytes: Range<usize>| {
        let range = line.text.len()..line.text.len() + drawn.len();
        line.text += drawn;
        if let Some(Origin { element, bytes: all }) = origin {
            let bytes = if is_element { 0..0 } else { all.start + bytes.start..all.start + bytes.end };
            let is_plain = !is_element && look == Look::default();
            let shows = Shows::Stored { origin: Origin { element: *element, bytes }, is_plain };
            line.map.stretches.push(Stretch { range, shows });
        }
    };
    if look.font == Font::Letters && (stored.is_ascii() || !stored.contains(Font::is_private)) {
        return add(stored, 0..stored.len());
    }
    // What a symbol font draws has another length than what is stored.
    for (at, letter) in stored.char_indices() {
        let drawn = look.font.draws(letter).map_or_else(|| mark("symbol", ""), String::from);
        add(&drawn, at..at + letter.len_utf8());
    }
}

fn notation(text: &str, pieces: &[Piece]) -> Vec<Splice> {
    let mut splices = Vec::new();
    for shown in pieces.chunk_by(|a, b| a.1.is_hidden == b.1.is_hidden) {
        let ends = shown[0].1.is_hidden.then_some(("[hidden: ", "]"));
        enclose(text, shown, ends, &mut splices, |splices| {
            for struck in shown.chunk_by(|a, b| a.1.is_struck == b.1.is_struck) {
                enclose(text, struck, struck[0].1.is_struck.then_some(("~~", "~~")), splices, |splices| {
                    for index in 0..struck.len() {
                        enclose(text, &struck[index..=index], script_ends(text, struck, index), splices, |_| {});
                    }
                });
            }
        });
    }
    splices
}

/// Spaces at the ends stay outside, and nothing but spaces is not enclosed at all.
fn enclose(
    text: &str,
    pieces: &[Piece],
    ends: Option<(&'static str, &'static str)>,
    splices: &mut Vec<Splice>,
    inside: impl FnOnce(&mut Vec<Splice>),
) {
    let whole = pieces[0].0.start..pieces[pieces.len() - 1].0.end;
    let start = whole.end - text[whole.clone()].trim_start().len();
    let end = whole.start + text[whole].trim_end().len();
    let ends = ends.filter(|_| start < end);
    splices.extend(ends.map(|(open, _)| (start..start, open)));
    inside(splices);
    splices.extend(ends.map(|(_, close)| (end..end, close)));
}

fn script_ends(text: &str, pieces: &[Piece], index: usize) -> Option<(&'static str, &'static str)> {
    let (range, look) = &pieces[index];
    let (own, core) = (&text[range.clone()], text[range.clone()].trim());
    let next = pieces.get(index + 1).filter(|(_, next)| next.script == Script::Level && own.ends_with(core));
    let is_bare = || stands_alone(core, next.and_then(|(next, _)| text[next.clone()].chars().next()));
    match look.script {
        Script::Level => None,
        Script::Raised if reads_the_same_level(&text[pieces[0].0.start..range.start], core) => None,
        Script::Raised => Some(if is_bare() { ("^", "") } else { ("^(", ")") }),
        Script::Lowered => Some(if is_bare() { ("_", "") } else { ("_(", ")") }),
    }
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
    } else if text.starts_with(['(', '[']) && text.find([')', ']']) == Some(text.len() - 1) {
        true
    } else {
        text.chars().count() == 1 && !next.is_some_and(char::is_alphanumeric)
    }
}
