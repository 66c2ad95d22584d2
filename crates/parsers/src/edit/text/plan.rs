//! From changes to a document's text to changes to its paragraphs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use batas_documents::Replacement;
use batas_documents::model::Element;
use roxmltree::{Document, Node};

use super::changes::{Changes, Format, New, PARAGRAPH_END, node_id};
use super::lines::{Line, Lines, heading_level, shape};
use super::map::{Map, Tally};
use super::pairing::{self, Group, Rules};
use super::rows::is_row;
use super::words::check_editable;
use crate::edit::replacements::whole_lines;
use crate::edit::{Outcome, refuse};
use crate::office::xml::{attribute, characters, find, name};

const QUOTED_BYTES: usize = 80;
const CONNECTOR: &str = "[Connector: ";

pub(super) struct Planner<'a> {
    pub map: &'a Map,
    /// These two are by part.
    pub trees: &'a BTreeMap<u32, Document<'a>>,
    pub changes: BTreeMap<u32, Changes>,
    pub is_word: bool,
    pub is_tracked: bool,
    /// The ids of Word's styles for headings, by level.
    pub heading_styles: HashMap<usize, String>,
    pub is_in_cell: bool,
    /// The characters that the document should store afterwards.
    pub letters: Tally,
    pub remarks: Vec<String>,
}

impl<'a> Planner<'a> {
    pub(super) fn node(&self, element: Element) -> Node<'a, 'a> {
        let tree = &self.trees[&element.part];
        tree.get_node(node_id(element)).unwrap_or_else(|| tree.root())
    }

    pub(super) fn changes_in(&mut self, element: Element) -> &mut Changes {
        self.changes.entry(element.part).or_default()
    }

    pub(super) fn plan(&mut self, replacements: &[Replacement]) -> Outcome<()> {
        let lines = Lines::new(self, 0..self.map.text.len(), "\n");
        for Replacement { old, new } in whole_lines(&self.map.text, replacements)? {
            let index = |at: usize| lines.all.partition_point(|line| line.range.start < at);
            self.passage(&lines, index(old.start)..index(old.end), &new.split(['\r', '\n']).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Makes some lines read as the `new` ones.
    pub(super) fn passage(&mut self, lines: &Lines, which: Range<usize>, new: &[&str]) -> Outcome<()> {
        let text = &self.map.text;
        let new: Vec<_> = new.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).collect();
        // A connector's line only quotes two shapes, and follows them by itself.
        let is_quotation = |line: &Line| self.map.is_quotation(&line.range);
        let old: Vec<_> = lines.all[which.clone()]
            .iter()
            .map(|it| if is_quotation(it) { CONNECTOR } else { &text[it.range.clone()] })
            .collect();
        let has_quotation = lines.all[which.clone()].iter().any(is_quotation);
        let compared: Vec<_> =
            new.iter().map(|it| if has_quotation && it.starts_with(CONNECTOR) { CONNECTOR } else { it }).collect();
        let rules = Passage { planner: self, lines, old: &lines.all[which.clone()], new: &new };
        for Group { old, new: taken } in pairing::groups(&old, &compared, &rules) {
            let (old, new) = (which.start + old.start..which.start + old.end, &new[taken]);
            match &lines.all[old.clone()] {
                [] => self.add(lines, old.start, new)?,
                _ if new.is_empty() => self.remove(lines, old)?,
                [row] if row.is_row => self.change_row(row, new[0])?,
                _ => self.change(lines, old, new)?,
            }
        }
        Ok(())
    }

    /// A new line that takes the place of `old`, as its lead and the rest. `None` if it lacks the old one's label.
    fn divided<'t>(&self, lines: &Lines, old: &Line, new: &'t str) -> Option<(&'t str, &'t str)> {
        let text = &self.map.text;
        let (new, own) = (new.strip_prefix(&text[old.range.start..old.lead.start])?, &text[old.lead.clone()]);
        let lead = match lines.lead_of(new) {
            _ if !own.is_empty() && new.starts_with(own) => &new[..own.len()],
            lead if own.is_empty() && (!old.is_first() || self.is_typed(lines, old, lead)) => "",
            lead => lead,
        };
        Some(new.split_at(lead.len()))
    }

    /// Whether the stored text of a line starts with something like this lead, as in a list that was numbered by hand.
    fn is_typed(&self, lines: &Lines, line: &Line, lead: &str) -> bool {
        line.lead.is_empty() && shape(lines.lead_of(&self.map.text[line.range.clone()])) == shape(lead)
    }

    fn change(&mut self, lines: &Lines, which: Range<usize>, new: &[&str]) -> Outcome<()> {
        let old = &lines.all[which.clone()];
        let (first, last) = (&old[0], &old[old.len() - 1]);
        let (Some(element), Some((lead, mut body))) = (first.element(), self.divided(lines, first, new[0])) else {
            return self.refuse_mark(first.range.start..first.lead.end);
        };
        if first.is_first() && shape(lead) != first.shape {
            if !self.is_word && first.shape.starts_with('#') {
                return refuse("A slide's title stays its title. Keep the # at the start of its line.");
            }
            let mut format = self.format(lines, element, lead, which.start);
            if format.is_none() {
                body = &new[0][new[0].len() - body.len() - lead.len()..];
                format = (!first.shape.is_empty()).then(|| self.plain_format(lines, element, which.start));
                self.remark_on_marker(body);
            }
            self.changes_in(element).paragraphs.entry(node_id(element)).or_default().format = format;
        }
        let mut words = body.to_owned();
        for line in &new[1..] {
            words.push(if first.is_first() && first.is_last() { PARAGRAPH_END } else { '\n' });
            words += self.divided(lines, first, line).map_or(*line, |(_, body)| body);
        }
        let mut ends = Vec::new();
        for pair in old.windows(2).filter(|pair| pair[0].is_last()) {
            ends.push(pair[0].range.end..pair[1].lead.end);
            if let Some(element) = pair[0].element() {
                self.changes_in(element).paragraphs.entry(node_id(element)).or_default().joins_next = true;
            }
        }
        self.reword(first.lead.end..last.range.end, &ends, &words)
    }

    /// How a paragraph with this lead should look beside `neighbour`. `None` if the document has nothing of the kind.
    fn format(&self, lines: &Lines, neighbour: Element, lead: &str, at: usize) -> Option<Format> {
        if lead.is_empty() {
            return Some(self.plain_format(lines, neighbour, at));
        }
        let style = || self.heading_styles.get(&heading_level(lead)?).cloned().map(Format::Style);
        lines.model(self, neighbour, &shape(lead), at).map(Format::Like).or_else(style)
    }

    fn plain_format(&self, lines: &Lines, neighbour: Element, at: usize) -> Format {
        lines.model(self, neighbour, "", at).map_or(Format::Plain, Format::Like)
    }

    /// Adds lines in the gap before the line `at`.
    fn add(&mut self, lines: &Lines, at: usize, new: &[&str]) -> Outcome<()> {
        let (above, below) = (at.checked_sub(1).map(|above| &lines.all[above]), lines.all.get(at));
        if let Some(above) = above.filter(|above| above.paragraph.is_some() && !above.is_last()) {
            return self.insert(above.range.end..above.range.end, false, &format!("\n{}", new.join("\n")));
        }
        let (mut is_below, mut typed) = (false, None);
        for line in new {
            if is_row(line) && !self.is_in_cell {
                self.add_row(above, below, line)?;
                continue;
            }
            check_addable(line)?;
            let mut lead = lines.lead_of(line);
            let own = shape(lead);
            let is_beside = |line: Option<&Line>| line.is_some_and(|line| line.shape == own);
            // A list that starts anew cannot borrow the numbering of another, which it would continue.
            let starts_list = own == lead && own.contains(['1', 'a', 'A']) && !own.starts_with([' ', '#']);
            if typed.as_ref() == Some(&own)
                || (starts_list && !is_beside(above) && !is_beside(below))
                || [above, below].iter().flatten().any(|it| it.paragraph.is_some() && self.is_typed(lines, it, lead))
            {
                (lead, typed) = ("", Some(own.clone()));
            }
            let after = above.and_then(|line| self.block_of(line));
            let before = below.filter(|line| line.lead.start == line.range.start).and_then(|line| self.block_of(line));
            is_below = before.is_some() && (is_below || after.is_none() || (is_beside(below) && !is_beside(above)));
            let Some(element) = (if is_below { before } else { after }) else {
                return refuse(format!(
                    "{} has no place to go. A new paragraph goes next to one that is there, and not into a slide's title.",
                    quoted(line)
                ));
            };
            check_editable(self.node(element), line)?;
            let (format, words) = match self.format(lines, element, lead, at) {
                Some(format) => (format, &line[lead.len()..]),
                None => (self.plain_format(lines, element, at), *line),
            };
            self.remark_on_marker(words);
            let new = New::Paragraph(format, self.stored_form(words)?);
            let changes = self.changes_in(element);
            (if is_below { &mut changes.before } else { &mut changes.after })
                .entry(node_id(element))
                .or_default()
                .push(new);
        }
        Ok(())
    }

    fn remark_on_marker(&mut self, words: &str) {
        let marker = words.trim_start().split_inclusive(' ').next().unwrap_or_default();
        if heading_level(marker).is_some() || matches!(&*shape(marker), "- " | "1. ") {
            self.remarks.push(
                "A new line starts like a heading or an item, but no paragraph of that kind could serve as its model. \
                 So its marker is stored as text."
                    .to_owned(),
            );
        }
    }

    /// The paragraph or table of a line, if a new paragraph can go beside it.
    fn block_of(&self, line: &Line) -> Option<Element> {
        if !line.is_row {
            return line.element().filter(|_| self.is_word || !line.shape.starts_with('#'));
        }
        let row = self.map.row_element(&line.range).filter(|_| self.is_word)?;
        Some(Element { node: self.node(row).ancestors().find(|above| name(*above) == "tbl")?.id().get(), ..row })
    }

    fn remove(&mut self, lines: &Lines, which: Range<usize>) -> Outcome<()> {
        let mut index = which.start;
        for own in lines.all[which].chunk_by(|a, b| a.element().is_some() && a.element() == b.element()) {
            let (first, last) = (&own[0], &own[own.len() - 1]);
            match first.element() {
                None if first.is_row => self.remove_row(first)?,
                None => return self.refuse_mark(first.range.clone()),
                // Some lines of a paragraph go with the break after them, or else the one before.
                Some(_) if !last.is_last() => self.cut(first.lead.end..lines.all[index + own.len()].range.start)?,
                Some(_) if !first.is_first() => self.cut(lines.all[index - 1].range.end..last.range.end)?,
                Some(element) => {
                    self.cut(first.lead.end..last.range.end)?;
                    self.remove_paragraph(element);
                }
            }
            index += own.len();
        }
        Ok(())
    }

    /// Cuts what the text does not show. Whatever is left then, such as a page break, keeps the paragraph in place.
    fn remove_paragraph(&mut self, element: Element) {
        let paragraph = self.node(element);
        let is_own = |node: &Node| {
            let mut between = node.ancestors().skip(1).take_while(|above| *above != paragraph);
            between.all(|above| matches!(name(above), "r" | "hyperlink" | "ins" | "moveTo" | "smartTag" | "fldSimple"))
        };
        let own: Vec<_> = paragraph.descendants().filter(is_own).collect();
        // A field that goes on in another paragraph must keep all its steps.
        let open_fields = own.iter().try_fold(0_usize, |open, node| match attribute(*node, "fldCharType") {
            Some("begin") => Some(open + 1),
            Some("separate") => Some(open).filter(|open| *open > 0),
            Some("end") => open.checked_sub(1),
            _ => Some(open),
        });
        let changes = self.changes_in(element);
        for node in own {
            let is_cut = match name(node) {
                "t" | "tab" | "cr" | "softHyphen" | "lastRenderedPageBreak" => true,
                "br" => !matches!(attribute(node, "type"), Some("page" | "column")),
                "fldChar" | "instrText" => open_fields == Some(0),
                _ => false,
            };
            if is_cut {
                changes.cuts.entry(node.id()).or_default().push(0..characters(node).len());
            }
        }
        changes.removed.insert(node_id(element));
    }
}

/// Refuses a line that would read like a new slide or note, and be none.
fn check_addable(line: &str) -> Outcome<()> {
    let is_title = ["--- Slide ", "--- Footnotes ", "--- Endnotes ", "--- Comments ", "--- Page "]
        .iter()
        .any(|it| line.starts_with(it));
    if (is_title && line.ends_with(" ---")) || (line.starts_with("[^") && line.contains("]: ")) {
        return refuse(format!(
            "{} cannot be added: edit_file makes no slides, notes, comments or headers.",
            quoted(line)
        ));
    }
    Ok(())
}

pub(super) fn quoted(text: &str) -> String {
    let text = text.trim();
    format!(
        "\"{}{}\"",
        &text[..text.floor_char_boundary(QUOTED_BYTES)],
        if text.len() > QUOTED_BYTES { "…" } else { "" }
    )
}

struct Passage<'p, 'a> {
    planner: &'p Planner<'a>,
    lines: &'p Lines,
    old: &'p [Line],
    new: &'p [&'p str],
}

impl Rules for Passage<'_, '_> {
    fn are_alike(&self, old: usize, new: usize) -> Option<bool> {
        let (old, new) = (&self.old[old], self.new[new]);
        if old.is_row || (is_row(new) && !self.planner.is_in_cell && !is_row(&self.planner.map.text[old.range.clone()]))
        {
            return (old.is_row && is_row(new)).then_some(true);
        }
        old.element()?;
        let divided = self.planner.divided(self.lines, old, new);
        Some(divided.is_some_and(|(lead, _)| !old.is_first() || shape(lead) == old.shape))
    }

    fn can_join(&self, old: usize) -> bool {
        let (Some(own), Some(next)) = (self.old[old].element(), self.old[old + 1].element()) else { return false };
        let [first, second] = [own, next].map(|element| self.planner.node(element));
        let ends_section = |paragraph| find(paragraph, &["pPr", "sectPr"]).is_some();
        own == next || (first.next_sibling_element() == Some(second) && !ends_section(first) && !ends_section(second))
    }

    fn can_split(&self, old: usize, new: usize) -> bool {
        !self.old[old].is_row && self.are_alike(old, new) == Some(true) && check_addable(self.new[new]).is_ok()
    }
}
