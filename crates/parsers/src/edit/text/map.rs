//! The text of a document, and for each of its bytes where it is stored.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use batas_documents::{Part, Replacement};
use roxmltree::NodeId;

use crate::Result;
use crate::office::trace::{Origin, Spot, Trace, Traced, leading_tag, push_untagged, untagged};
use crate::office::{self, container::Container};

/// What a line break within a table's cell reads as.
pub(super) const CELL_BREAK: &str = "<br>";

pub(super) struct Stretch {
    pub range: Range<usize>,
    pub part: usize,
    pub origin: Origin,
}

pub(super) struct Row {
    /// Somewhere in its line.
    at: usize,
    pub spot: Spot,
    pub cells: Vec<Option<NodeId>>,
}

#[derive(Default)]
pub(super) struct Map {
    /// The text as it is read, and after it the headers and footers that a read leaves out as repeats.
    pub text: String,
    pub shown_bytes: usize,
    pub parts: Vec<String>,
    /// How often each visible character is stored.
    pub letters: Tally,
    /// Each repeat's place in the shown text, and its own start.
    copies: Vec<(Range<usize>, usize)>,
    /// These three are in the order of the text.
    stretches: Vec<Stretch>,
    paragraphs: Vec<(Range<usize>, Spot)>,
    rows: Vec<Row>,
}

impl Map {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let (mut file, trace) = (Container::open(bytes)?, Rc::new(RefCell::new(Trace::default())));
        if let Container::Word(package, _) | Container::Slides(package, _) = &mut file {
            package.trace = Some(Rc::clone(&trace));
        }
        let tagged = office::read_container(&file, &Part::default())?.text;
        let Trace { parts, items, copies, .. } = trace.take();
        let (mut map, mut places) = (Self { parts, ..Self::default() }, HashMap::new());
        push_untagged(&tagged, &mut map.text, |at, number| places.extend([(number, at)]));
        map.shown_bytes = map.text.len();
        for (shown, copy) in copies {
            let (mut plain, mut start) = (String::new(), None);
            push_untagged(&shown, &mut plain, |at, number| {
                start = places.get(&number).and_then(|it| it.checked_sub(at))
            });
            map.text += "\n--- Repeated ---\n";
            map.copies.extend(start.map(|start| (start..start + plain.len() + 1, map.text.len())));
            push_untagged(&copy, &mut map.text, |at, number| places.extend([(number, at)]));
            map.text.push('\n');
        }
        for (number, item) in items.into_iter().enumerate() {
            match (item, places.get(&number)) {
                (Traced::Row { row, cells }, Some(at)) => map.rows.push(Row { at: *at, spot: row, cells }),
                (Traced::Row { .. }, None) => {}
                (Traced::Line { owner, line, origins }, at) => {
                    let stored = origins.iter().filter(|(_, origin)| matches!(origin, Origin::Stored { .. }));
                    stored.for_each(|(range, _)| map.letters.add(&line[range.clone()], 1));
                    at.into_iter().for_each(|at| map.place(owner, &line, &origins, *at));
                }
            }
        }
        map.stretches.sort_by_key(|stretch| stretch.range.start);
        // A content control's line lies within that of its paragraph, and a nested table's rows within an outer one.
        map.paragraphs.reverse();
        map.paragraphs.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        map.paragraphs.dedup_by(|inner, outer| inner.0.start < outer.0.end);
        map.rows.reverse();
        map.rows.sort_by_key(|row| row.at);
        Ok(map)
    }

    /// Follows a line through the text, from `at`, where its first visible character landed.
    fn place(&mut self, owner: Spot, line: &str, origins: &[(Range<usize>, Origin)], at: usize) {
        let indent = &line[..line.len() - line.trim_start().len()];
        // Whatever stands before a line ends in a space or a break, so what is left must do so too.
        let before = self.text[..at].strip_suffix(indent);
        let has_indent =
            before.is_some_and(|it| it.is_empty() || it.ends_with([' ', '\n']) || it.ends_with(CELL_BREAK));
        let (mut own, start) = if has_indent { (0, at - indent.len()) } else { (indent.len(), at) };
        let (mut at, mut origins, end) = (start, origins.iter().peekable(), line.trim_end().len());
        while let Some(letter) = line[own..end].chars().next() {
            if let Some((length, _)) = leading_tag(&line[own..end]) {
                own += length;
                continue;
            }
            let Some(length) = shown_length(letter, &self.text[at..]) else { break };
            let some = own..own + letter.len_utf8();
            while origins.next_if(|(range, _)| range.end <= own).is_some() {}
            if let Some((whole, origin)) = origins.peek().filter(|(range, _)| range.start <= own && length > 0) {
                let is_verbatim = length == some.len() && origin.is_verbatim(whole);
                let stretch =
                    Stretch { range: at..at + length, part: owner.part, origin: origin.narrowed(whole, &some) };
                self.add(stretch, is_verbatim);
            }
            (own, at) = (some.end, at + length);
        }
        if start < at {
            self.paragraphs.push((start..at, owner));
        }
    }

    /// Makes one stretch of neighbouring characters where it can.
    fn add(&mut self, new: Stretch, is_verbatim: bool) {
        if let Some(last) =
            self.stretches.last_mut().filter(|it| it.range.end == new.range.start && it.part == new.part)
        {
            let continues = match (&mut last.origin, &new.origin) {
                (Origin::Formatting, Origin::Formatting) => true,
                (Origin::Stored { node, bytes, .. }, Origin::Stored { node: next, bytes: more, .. })
                    if node == next =>
                {
                    let follows = is_verbatim && bytes.len() == last.range.len() && bytes.end == more.start;
                    if follows {
                        bytes.end = more.end;
                    }
                    follows || bytes == more
                }
                _ => false,
            };
            if continues {
                last.range.end = new.range.end;
                return;
            }
        }
        self.stretches.push(new);
    }

    /// The same replacements again in each repeat of a header or footer, so that all sections stay alike.
    pub(super) fn repeated(&self, replacements: &[Replacement]) -> Vec<Replacement> {
        let mut repeated = Vec::new();
        for (shown, start) in &self.copies {
            let first = replacements.partition_point(|it| it.old.start < shown.start);
            for Replacement { old, new } in replacements[first..].iter().take_while(|it| it.old.end <= shown.end) {
                let old = old.start - shown.start + start..old.end - shown.start + start;
                repeated.push(Replacement { old, new: new.clone() });
            }
        }
        repeated
    }

    /// A range in pieces, each with its stretch, or with none if it is one of the reader's marks.
    pub(super) fn pieces(&self, range: Range<usize>) -> Vec<(Range<usize>, Option<&Stretch>)> {
        let first = self.stretches.partition_point(|stretch| stretch.range.end <= range.start);
        let (mut pieces, mut at) = (Vec::new(), range.start);
        for stretch in self.stretches[first..].iter().take_while(|stretch| stretch.range.start < range.end) {
            let shared = stretch.range.start.max(at)..stretch.range.end.min(range.end);
            pieces.extend([(at..shared.start, None), (shared.clone(), Some(stretch))]);
            at = shared.end;
        }
        pieces.push((at..range.end, None));
        pieces.retain(|(range, _)| !range.is_empty());
        pieces
    }

    pub(super) fn stretch_at(&self, at: usize) -> Option<&Stretch> {
        let stretch = self.stretches.get(self.stretches.partition_point(|stretch| stretch.range.end <= at))?;
        stretch.range.contains(&at).then_some(stretch)
    }

    /// The first paragraph that shares a byte with a range.
    pub(super) fn paragraph_in(&self, range: &Range<usize>) -> Option<&(Range<usize>, Spot)> {
        let first = self.paragraphs.partition_point(|(own, _)| own.end <= range.start);
        self.paragraphs.get(first).filter(|(own, _)| own.start < range.end)
    }

    pub(super) fn row_in(&self, line: &Range<usize>) -> Option<&Row> {
        self.rows.get(self.rows.partition_point(|row| row.at < line.start)).filter(|row| row.at < line.end)
    }
}

/// How many bytes at the start of `text` stand for a character of a line. `None` if they are something else.
fn shown_length(letter: char, text: &str) -> Option<usize> {
    match letter {
        _ if text.starts_with(letter) => Some(letter.len_utf8()),
        // Each table that it lies in adds a backslash.
        '|' => text.trim_start_matches('\\').strip_prefix('|').map(|rest| text.len() - rest.len()),
        '\n' if text.starts_with(CELL_BREAK) => Some(CELL_BREAK.len()),
        // A heading is one line.
        '\n' if text.starts_with(' ') => Some(1),
        _ if letter.is_control() && !matches!(letter, '\t' | '\n') => Some(0),
        _ => None,
    }
}

/// Counts characters. Those that the reader may trim, drop or escape are left out.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Tally(HashMap<char, i64>);

impl Tally {
    pub(super) fn add(&mut self, text: &str, times: i64) {
        for letter in untagged(text).chars().filter(|c| !c.is_whitespace() && !c.is_control() && !"\\|".contains(*c)) {
            let count = self.0.entry(letter).or_default();
            *count += times;
            if *count == 0 {
                self.0.remove(&letter);
            }
        }
    }
}
