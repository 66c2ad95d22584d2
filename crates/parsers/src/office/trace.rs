//! Where the text of a document comes from, for the editor.
//!
//! A paragraph's line passes through many hands on its way into the text: it is given a number, trimmed, or escaped in
//! a table's cell. So that none of those needs to know about editing, a traced read puts a numbered tag before the
//! first visible character of each line and row. The editor takes the tags out again, and so learns where each landed.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use roxmltree::{Node, NodeId};

use super::line::Line;
use super::package::Source;
use super::xml::name;

/// Unicode keeps these two for a program's own use.
const TAG_START: char = '\u{FDD0}';
const TAG_END: char = '\u{FDD1}';

/// The roots of the parts whose paragraphs can be edited. Charts and diagrams keep second copies of their text.
pub(super) const WORD_PARTS: &[&str] = &["document", "footnotes", "endnotes", "comments", "hdr", "ftr"];
pub(super) const SLIDE_PARTS: &[&str] = &["sld", "notes", "sldLayout", "sldMaster"];

/// An element in one of [`Trace::parts`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Spot {
    pub part: usize,
    pub node: NodeId,
}

/// What some characters of a line stand for. Those with no origin are the reader's marks, such as `[Picture]`.
#[derive(Clone)]
pub(crate) enum Origin {
    /// These bytes of an element's text, or with none of them the element itself, such as a tab.
    Stored { node: NodeId, bytes: Range<usize>, is_plain: bool },
    /// Notation that comes and goes with the text beside it: `~~`, `^`, or a link's address.
    Formatting,
}

impl Origin {
    /// Whether the characters in `shown` are the stored ones, byte for byte.
    pub(crate) fn is_verbatim(&self, shown: &Range<usize>) -> bool {
        matches!(self, Self::Stored { bytes, .. } if bytes.len() == shown.len())
    }

    /// The origin of `some` of the characters in `whole`. Only text that is shown as it is stored can be divided.
    pub(crate) fn narrowed(&self, whole: &Range<usize>, some: &Range<usize>) -> Self {
        match self {
            Self::Stored { node, bytes, is_plain } if self.is_verbatim(whole) => {
                let start = bytes.start + (some.start - whole.start);
                Self::Stored { node: *node, bytes: start..start + some.len(), is_plain: *is_plain }
            }
            other => other.clone(),
        }
    }
}

pub(crate) enum Traced {
    /// Of a paragraph, or of a content control within one. The origins are in order.
    Line { owner: Spot, line: String, origins: Vec<(Range<usize>, Origin)> },
    /// A column that a merged cell covers has no cell.
    Row { row: Spot, cells: Vec<Option<NodeId>> },
}

#[derive(Default)]
pub(crate) struct Trace {
    pub parts: Vec<String>,
    /// By the number in their tags.
    pub items: Vec<Traced>,
    /// Headers and footers that the text leaves out, each after the one that reads the same.
    pub copies: Vec<(String, String)>,
    part_numbers: HashMap<String, usize>,
    seen: HashSet<Spot>,
}

impl Source<'_> {
    pub(super) fn new_line(&self) -> Line {
        Line::new(self.package.trace.is_some())
    }

    /// The text of a line, with a tag if this is a traced read of one of the `parts`.
    pub(super) fn finish(&self, line: Line, owner: Node, parts: &[&str]) -> String {
        let origins = line.origins();
        let mut line = line.finish();
        if let Some(start) = line.find(|c: char| !c.is_whitespace())
            && let Some(tag) = self.tag(owner, parts, |owner| Traced::Line { owner, line: line.clone(), origins })
        {
            line.insert_str(start, &tag);
        }
        line
    }

    /// Tags the texts of a row's cells, each of which is given with its element.
    pub(super) fn row(&self, row: Node, cells: Vec<(String, Option<NodeId>)>, parts: &[&str]) -> Vec<String> {
        let (mut texts, cells): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        if let Some(first) = texts.iter_mut().find(|text| !text.trim().is_empty())
            && let Some(tag) = self.tag(row, parts, |row| Traced::Row { row, cells })
        {
            first.insert_str(0, &tag);
        }
        texts
    }

    pub(super) fn note_copy(&self, shown: &str, copy: String) {
        if let Some(trace) = &self.package.trace {
            trace.borrow_mut().copies.push((shown.to_owned(), copy));
        }
    }

    fn tag(&self, node: Node, parts: &[&str], item: impl FnOnce(Spot) -> Traced) -> Option<String> {
        let mut trace = self.package.trace.as_ref()?.borrow_mut();
        if !parts.contains(&name(node.document().root_element())) {
            return None;
        }
        let next = trace.parts.len();
        let part = *trace.part_numbers.entry(self.name.clone()).or_insert(next);
        if part == next {
            trace.parts.push(self.name.clone());
        }
        // A connector quotes the shapes that it joins. Only their own lines are theirs.
        let spot = Some(Spot { part, node: node.id() }).filter(|spot| trace.seen.insert(*spot))?;
        trace.items.push(item(spot));
        Some(format!("{TAG_START}{}{TAG_END}", trace.items.len() - 1))
    }
}

/// The length and number of the tag that a text starts with.
pub(crate) fn leading_tag(text: &str) -> Option<(usize, usize)> {
    let rest = text.strip_prefix(TAG_START)?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let after = rest[digits..].strip_prefix(TAG_END)?;
    Some((text.len() - after.len(), rest[..digits].parse().ok()?))
}

/// Adds a text without its tags, and tells `found` the place and number of each.
pub(crate) fn push_untagged(mut text: &str, to: &mut String, mut found: impl FnMut(usize, usize)) {
    while let Some(start) = text.find(TAG_START) {
        to.push_str(&text[..start]);
        let tag = leading_tag(&text[start..]);
        match tag {
            Some((_, number)) => found(to.len(), number),
            None => to.push(TAG_START),
        }
        text = &text[start + tag.map_or(TAG_START.len_utf8(), |(length, _)| length)..];
    }
    to.push_str(text);
}

pub(crate) fn untagged(text: &str) -> Cow<'_, str> {
    if !text.contains(TAG_START) {
        return text.into();
    }
    let mut plain = String::new();
    push_untagged(text, &mut plain, |_, _| {});
    plain.into()
}
