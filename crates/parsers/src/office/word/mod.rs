//! The text of a .docx file, as it reads with tracked changes accepted.
//!
//! This file walks the blocks: parts, tables and paragraphs. `runs` reads what is in a paragraph.

mod fields;
mod numbering;
mod runs;
mod styles;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use batas_documents::Problem;
use roxmltree::{Node, NodeId};

use super::package::{Package, Source};
use super::trace::{WORD_PARTS, untagged};
use super::xml::{self, attribute, content, descendants, find, is_true, name, numeric_setting, setting};
use super::{Tracked, mark};
use crate::Result;
use crate::text::Text;
use fields::{Control, Field};
use numbering::Numbering;
use runs::{Aside, Paragraph};
use styles::Styles;

/// The most columns that Word allows in a table.
const MAX_COLUMNS: usize = 63;

pub(super) fn text(package: &Package, main: &str) -> Result<Text> {
    let document = package.source(main)?;
    let resolved = document.linked("commentsExtended", |root| {
        let done = content(root).filter(|comment| is_true(attribute(*comment, "done")));
        Ok(done.filter_map(|comment| attribute(comment, "paraId")).map(str::to_owned).collect())
    })?;
    let mut reader = Reader {
        source: package.source(main)?,
        styles: document.linked("styles", |root| Ok(Styles::new(root)))?.unwrap_or_default(),
        numbering: document.linked("numbering", |root| Ok(Numbering::new(root)))?.unwrap_or_default(),
        resolved: resolved.unwrap_or_default(),
        fields: Vec::new(),
        notes: HashMap::new(),
        tracked: Tracked::default(),
    };
    let mut text = Text::default();
    let source = package.part(main)?;
    let root = xml::parse(&source)?;
    reader.count_tracked(root.root());
    reader.blocks(find(root.root_element(), &["body"]).ok_or(Problem::Damaged)?, &mut text)?;

    for (kind, title) in [
        ("footnotes", "Footnotes"),
        ("endnotes", "Endnotes"),
        ("comments", "Comments"),
        ("header", "Page header"),
        ("footer", "Page footer"),
    ] {
        let mut seen: HashMap<String, String> = HashMap::new();
        for part in document.targets(kind) {
            reader.source = package.source(part)?;
            for passage in package.parsed(part, |root| reader.passages(root))?.unwrap_or_default() {
                if seen.is_empty() {
                    text.mark(title)?;
                }
                // Each section has its own copy of the same header.
                match seen.entry(untagged(&passage).into_owned()) {
                    Entry::Occupied(shown) => document.note_copy(shown.get(), passage),
                    Entry::Vacant(first) => text.line(first.insert(passage))?,
                }
            }
        }
    }
    reader.tracked.remark(&mut text);
    Ok(text)
}

struct Reader<'a> {
    /// The part that is being read.
    source: Source<'a>,
    styles: Styles,
    numbering: Numbering,
    /// The ids of the paragraphs that end resolved comments.
    resolved: HashSet<String>,
    /// The fields that have begun and not ended, outermost first. One may span paragraphs.
    fields: Vec<Field>,
    /// For footnotes and for endnotes, the number that each id has on the page.
    notes: HashMap<String, HashMap<String, usize>>,
    tracked: Tracked,
}

impl Reader<'_> {
    fn count_tracked(&mut self, root: Node) {
        // A paragraph's end has a record of its own, which belongs to the change of its text.
        for node in root.descendants().filter(|node| node.parent().is_some_and(|parent| name(parent) != "rPr")) {
            match name(node) {
                "ins" | "moveTo" | "cellIns" => self.tracked.insertions += 1,
                "del" | "moveFrom" | "cellDel" => self.tracked.deletions += 1,
                _ => {}
            }
        }
    }

    /// The notes or comments in a part, each with its label; or a header or footer whole.
    fn passages(&mut self, root: Node) -> Result<Vec<String>> {
        self.count_tracked(root);
        let nodes = if matches!(name(root), "hdr" | "ftr") { vec![root] } else { content(root).collect() };
        let mut passages = Vec::new();
        for node in nodes {
            self.fields.clear();
            let mut passage = Text::nested(|text| self.blocks(node, text))?;
            if descendants(node, "p").filter_map(|it| attribute(it, "paraId")).any(|id| self.resolved.contains(id)) {
                passage += " [resolved]";
            }
            let label = if passage.is_empty() { None } else { self.label(node) };
            match (label, attribute(node, "author")) {
                _ if passage.is_empty() => {}
                (Some(label), Some(author)) => passages.push(format!("{label}: {author}: {passage}")),
                (Some(label), None) => passages.push(format!("{label}: {passage}")),
                (None, _) => passages.push(passage),
            }
        }
        Ok(passages)
    }

    fn blocks(&mut self, parent: Node, text: &mut Text) -> Result<()> {
        for node in content(parent) {
            match name(node) {
                "p" => self.paragraph(node, text)?,
                "tbl" => {
                    text.gap();
                    self.blocks(node, text)?;
                    text.gap();
                }
                "tr" if find(node, &["trPr", "del"]).is_some() => {}
                "tr" => {
                    let skipped = numeric_setting(node, &["trPr", "gridBefore"]).unwrap_or(0);
                    let mut cells = vec![(String::new(), None); skipped.min(MAX_COLUMNS)];
                    self.cells(node, &mut cells)?;
                    text.row(&self.source.row(node, cells, WORD_PARTS))?;
                }
                "sdt" => match Control::of(node) {
                    Some(control) => {
                        let value = Text::nested(|text| self.blocks(node, text))?;
                        text.line(&control.around(&value, node))?;
                    }
                    None => self.blocks(node, text)?,
                },
                "oMath" | "oMathPara" => text.line(&super::math::office(node))?,
                "altChunk" => text.line(&mark("Embedded document, not shown", ""))?,
                "del" | "moveFrom" | "sdtPr" => {}
                _ => self.blocks(node, text)?,
            }
        }
        Ok(())
    }

    fn cells(&mut self, parent: Node, cells: &mut Vec<(String, Option<NodeId>)>) -> Result<()> {
        for node in content(parent) {
            if name(node) != "tc" {
                self.cells(node, cells)?;
                continue;
            }
            let value = Text::nested(|text| self.blocks(node, text))?;
            let control = parent.parent().and_then(|owner| Some((Control::of(owner)?, owner)));
            let value = match control {
                _ if find(node, &["tcPr", "cellDel"]).is_some() => String::new(),
                Some((control, owner)) => control.around(&value, owner),
                None => value,
            };
            cells.push((value, Some(node.id())));
            // A merged cell keeps its columns, so that those after it stay under their titles.
            let span = numeric_setting(node, &["tcPr", "gridSpan"]).unwrap_or(1);
            cells.resize(cells.len() + span.clamp(1, MAX_COLUMNS) - 1, (String::new(), None));
        }
        Ok(())
    }

    fn paragraph(&mut self, node: Node, text: &mut Text) -> Result<()> {
        let mut paragraph = Paragraph { line: self.source.new_line(), asides: Vec::new() };
        self.runs(node, self.styles.paragraph_look(node), &mut paragraph)?;
        let is_deleted = ["del", "moveFrom"].iter().any(|change| find(node, &["pPr", "rPr", change]).is_some());
        if paragraph.line.is_empty() && paragraph.asides.is_empty() && is_deleted {
            return Ok(());
        }
        let line = self.source.finish(paragraph.line, node, WORD_PARTS);
        let role = self.styles.role(node);
        let by_style = || self.numbering.depth_of_style(role.list?, setting(node, &["pPr", "pStyle"])?);
        let depth = role.depth.or_else(by_style).unwrap_or(0);
        // Word gives no number to a paragraph that is hidden to its end.
        let is_end_hidden = xml::switch(node, &["pPr", "rPr", "vanish"]) == Some(true);
        let list =
            role.list.filter(|_| !(is_end_hidden && (line.is_empty() || untagged(&line).starts_with("[hidden"))));
        match (role.heading(), list.and_then(|list| self.numbering.next(list, depth))) {
            (Some(level), Some(number)) => text.heading(level, &format!("{number} {line}"))?,
            (Some(level), None) => text.heading(level, &line)?,
            (None, Some(marker)) => super::item(depth, &marker, &line, text)?,
            (None, None) => text.line(&line)?,
        }
        paragraph.asides.into_iter().try_for_each(|aside| match aside {
            Aside::Blocks(node) => self.blocks(node, text),
            Aside::Lines(lines) => text.line(&lines),
        })
    }

    /// The same for a note and for the reference to it. Notes are numbered as they are first met.
    fn label(&mut self, node: Node) -> Option<String> {
        let (id, kind) = (attribute(node, "id")?, name(node).trim_end_matches("Reference"));
        let numbers = self.notes.entry(kind.to_owned()).or_default();
        let next = numbers.len() + 1;
        let number = *numbers.entry(id.to_owned()).or_insert(next);
        Some(match kind {
            "footnote" => format!("[^{number}]"),
            "endnote" => format!("[^endnote {number}]"),
            _ => format!("[^{kind} {id}]"),
        })
    }
}
