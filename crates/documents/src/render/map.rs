//! For each byte of a text, what it shows.
//!
//! A paragraph's text is trimmed, numbered and escaped on its way into a line. Each such step is a
//! [`Mapped::splice`], which moves the map along with the bytes, so no step needs to know about editing.

use std::ops::Range;

use crate::model::{Element, Origin};

/// Each list is in the order of the text, and its ranges do not overlap. What no stretch covers is the renderer's own:
/// a mark, a label, a number or a bar.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map {
    pub stretches: Vec<Stretch>,
    pub paragraphs: Vec<MappedParagraph>,
    /// Without those of a table within a table.
    pub rows: Vec<MappedRow>,
    /// Those to footnotes and endnotes.
    pub references: Vec<(Range<usize>, Element)>,
    /// The lines of each note, from its label on.
    pub notes: Vec<Range<usize>>,
    /// Lines that only quote other text, and follow it by themselves.
    pub quotations: Vec<Range<usize>>,
    /// The lines of a header or footer, and where a copy of them starts.
    pub copies: Vec<(Range<usize>, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub range: Range<usize>,
    pub shows: Shows,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shows {
    /// `is_plain` is for text that is not raised, struck, hidden or in a symbol font.
    Stored { origin: Origin, is_plain: bool },
    /// Notation that comes and goes with the text beside it: `~~`, `^`, or a link's address.
    Formatting,
}

impl Stretch {
    pub fn origin(&self) -> Option<&Origin> {
        match &self.shows {
            Shows::Stored { origin, .. } => Some(origin),
            Shows::Formatting => None,
        }
    }

    /// Whether its characters are the stored ones, byte for byte.
    pub fn is_verbatim(&self) -> bool {
        self.origin().is_some_and(|origin| origin.bytes.len() == self.range.len())
    }

    /// A part of it. Only text that is shown as it is stored has an origin of its own.
    pub fn narrowed(&self, range: Range<usize>) -> Self {
        let mut shows = self.shows.clone();
        if let (Shows::Stored { origin, .. }, true) = (&mut shows, self.is_verbatim()) {
            let start = origin.bytes.start + (range.start - self.range.start);
            origin.bytes = start..start + range.len();
        }
        Self { range, shows }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MappedParagraph {
    pub range: Range<usize>,
    /// Where the `## ` or `3. ` before it starts. Without one, where it starts itself.
    pub lead: usize,
    pub element: Element,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MappedRow {
    pub range: Range<usize>,
    pub element: Option<Element>,
    pub cells: Vec<MappedCell>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MappedCell {
    pub range: Range<usize>,
    pub element: Option<Element>,
}

impl Map {
    /// `moved` is told whether a position starts a range.
    fn shift_blocks(&mut self, moved: impl Fn(usize, bool) -> usize) {
        let shift = |range: &mut Range<usize>| {
            let start = moved(range.start, true);
            *range = start..moved(range.end, false).max(start);
        };
        for paragraph in &mut self.paragraphs {
            shift(&mut paragraph.range);
            paragraph.lead = moved(paragraph.lead, true);
        }
        self.paragraphs.retain(|paragraph| !paragraph.range.is_empty());
        for row in &mut self.rows {
            shift(&mut row.range);
            row.cells.iter_mut().for_each(|cell| shift(&mut cell.range));
        }
        self.references
            .iter_mut()
            .map(|(range, _)| range)
            .chain(&mut self.notes)
            .chain(&mut self.quotations)
            .for_each(shift);
    }
}

/// Bytes of a text, and those that take their place. What replaces nothing is [`Shows::Formatting`].
pub(super) type Splice = (Range<usize>, &'static str);

/// A text with its map, which stays empty unless someone fills it.
#[derive(Default)]
pub(super) struct Mapped {
    pub text: String,
    pub map: Map,
}

impl From<String> for Mapped {
    fn from(text: String) -> Self {
        Self { text, map: Map::default() }
    }
}

impl Mapped {
    /// Returns where it lands.
    pub(super) fn append(&mut self, Self { text, mut map }: Self) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(&text);
        map.shift_blocks(|at, _| start + at);
        let shifted = |it: Stretch| Stretch { range: start + it.range.start..start + it.range.end, ..it };
        self.map.stretches.extend(map.stretches.into_iter().map(shifted));
        self.map.paragraphs.extend(map.paragraphs);
        self.map.rows.extend(map.rows);
        self.map.references.extend(map.references);
        self.map.notes.extend(map.notes);
        self.map.quotations.extend(map.quotations);
        start..self.text.len()
    }

    pub(super) fn between(self, open: &str, close: &str) -> Self {
        let mut all = Self::from(open.to_owned());
        all.append(self);
        all.text.push_str(close);
        all
    }

    pub(super) fn trim_start(&mut self) {
        let spaces = self.text.len() - self.text.trim_start().len();
        self.splice((spaces > 0).then_some((0..spaces, "")).as_slice(), false);
    }

    pub(super) fn trim_end(&mut self) {
        let (end, length) = (self.text.trim_end().len(), self.text.len());
        self.splice((end < length).then_some((end..length, "")).as_slice(), false);
    }

    pub(super) fn replace(&mut self, by: impl Fn(char) -> Option<&'static str>) {
        let splices = self.text.char_indices().filter_map(|(at, c)| Some((at..at + c.len_utf8(), by(c)?)));
        self.splice(&splices.collect::<Vec<_>>(), false);
    }

    /// `splices` are in order. With `maps_notation`, those that only insert get stretches of their own.
    pub(super) fn splice(&mut self, splices: &[Splice], maps_notation: bool) {
        if splices.is_empty() {
            return;
        }
        let (mut text, mut ends, mut passed) = (String::with_capacity(self.text.len()), Vec::new(), 0);
        for (old, new) in splices {
            text.extend([&self.text[passed..old.start], new]);
            ends.push(text.len());
            passed = old.end;
        }
        self.text = text + &self.text[passed..];
        // What is inserted at the edge of a range stays outside it.
        let moved = |at: usize, is_start: bool| {
            let before = splices.partition_point(|(old, _)| old.start < at || (is_start && old.end <= at));
            before.checked_sub(1).map_or(at, |last| ends[last] + at.saturating_sub(splices[last].0.end))
        };
        self.map.shift_blocks(moved);
        let mut stretches = Vec::new();
        for stretch in std::mem::take(&mut self.map.stretches) {
            let Range { mut start, end } = stretch.range;
            let can_divide = stretch.is_verbatim() || stretch.origin().is_none();
            let near = splices[splices.partition_point(|(old, _)| old.end <= start)..].iter();
            let edges =
                near.take_while(|(old, _)| can_divide && old.start < end).flat_map(|(old, _)| [old.start, old.end]);
            for edge in edges.chain([end]).map(|edge| edge.min(end)) {
                let range = moved(start, true)..moved(edge, false);
                if start < edge && !range.is_empty() {
                    stretches.push(Stretch { range, ..stretch.narrowed(start..edge) });
                }
                start = start.max(edge);
            }
        }
        if maps_notation {
            let inserted = splices.iter().zip(&ends).filter(|((old, new), _)| old.is_empty() && !new.is_empty());
            stretches.extend(
                inserted.map(|((_, new), end)| Stretch { range: end - new.len()..*end, shows: Shows::Formatting }),
            );
            stretches.sort_by_key(|stretch| stretch.range.start);
        }
        self.map.stretches = stretches;
    }
}
