//! The text of a .docx file, as it reads with tracked changes accepted.
//!
//! This file walks the blocks: parts, tables and paragraphs. `runs` reads what is in a paragraph.

mod fields;
mod numbering;
mod revisions;
mod runs;
mod styles;

use std::collections::{HashMap, HashSet};

use batas_documents::Problem;
use batas_documents::model::{
    Block, Division, Element, Inline, Look, Note, NoteName, Paragraph, Row, TableCell, are_blank, push_row,
};
use batas_documents::render::{Renderer, text_of};
use roxmltree::Node;

use super::package::{Package, Source};
use super::tracked::Tracked;
use super::xml::{self, attribute, content, descendants, find, is_true, name, numeric_setting, setting};
use crate::{Result, math};
use fields::{Control, Field};
use numbering::Numbering;
use runs::{Aside, Runs};
use styles::Styles;

/// The most columns that Word allows in a table.
const MAX_COLUMNS: usize = 63;

pub(super) fn read(package: &Package, main: &str, shows_changes: bool, text: &mut Renderer) -> Result<()> {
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
        shows_changes,
        runs_on: None,
    };
    let source = package.part(main)?;
    let root = xml::parse(&source)?;
    reader.count_tracked(root.root());
    for node in content(find(root.root_element(), &["body"]).ok_or(Problem::Damaged)?) {
        let mut blocks = Vec::new();
        reader.block(node, &mut blocks);
        text.extend(&blocks)?;
    }

    for (kind, title) in [
        ("footnotes", "Footnotes"),
        ("endnotes", "Endnotes"),
        ("comments", "Comments"),
        ("header", "Page header"),
        ("footer", "Page footer"),
    ] {
        let (mut passages, mut parts) = (Vec::new(), HashSet::new());
        for part in document.targets(kind).filter(|part| parts.insert(*part)) {
            reader.source = package.source(part)?;
            package.parsed(part, |root| reader.passages(root, &mut passages))?;
        }
        if !passages.is_empty() {
            text.push(&Block::Division(Division::Titled(title.to_owned())))?;
        }
        passages.iter().try_for_each(|(_, passage)| text.push(passage))?;
    }
    if !shows_changes {
        reader.tracked.remark(" view: \"changes\" shows them.", text);
    }
    Ok(())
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
    shows_changes: bool,
    /// The paragraph that only goes on with the one before it, whose end is a tracked deletion.
    runs_on: Option<Element>,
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

    /// Adds the notes or comments in a part, or a header or footer whole. Such a one comes with its text.
    fn passages(&mut self, root: Node, to: &mut Vec<(String, Block)>) -> Result<()> {
        self.count_tracked(root);
        let is_margin = matches!(name(root), "hdr" | "ftr");
        for node in if is_margin { vec![root] } else { content(root).collect() } {
            self.fields.clear();
            let content = self.content(node);
            if are_blank(&content) {
                continue;
            }
            if let Some(name) = self.note_name(node) {
                let mut ends = descendants(node, "p").filter_map(|it| attribute(it, "paraId"));
                let is_resolved = ends.any(|id| self.resolved.contains(id));
                let author = attribute(node, "author").map(str::to_owned);
                to.push((String::new(), Block::Note(Note { name, author, is_resolved, content })));
                continue;
            }
            // Each section has its own copy of the same header.
            let words = text_of(&content)?;
            match to.iter_mut().find(|(other, _)| *other == words) {
                Some((_, Block::Repeated { copies, .. })) => copies.push(content),
                _ => to.push((words, Block::Repeated { content, copies: Vec::new() })),
            }
        }
        Ok(())
    }

    fn content(&mut self, parent: Node) -> Vec<Block> {
        let mut blocks = Vec::new();
        self.blocks(parent, &mut blocks);
        blocks
    }

    fn blocks(&mut self, parent: Node, to: &mut Vec<Block>) {
        content(parent).for_each(|node| self.block(node, to));
    }

    fn block(&mut self, node: Node, to: &mut Vec<Block>) {
        match name(node) {
            "p" => self.paragraph(node, to),
            "tbl" => {
                to.push(Block::Gap);
                self.blocks(node, to);
                to.push(Block::Gap);
            }
            "tr" if find(node, &["trPr", "del"]).is_some() && !self.shows_changes => {}
            "tr" => {
                let skipped = numeric_setting(node, &["trPr", "gridBefore"]).unwrap_or(0);
                let mut cells = vec![TableCell::default(); skipped.min(MAX_COLUMNS)];
                self.cells(node, &mut cells);
                let change = find(node, &["trPr"]).and_then(|it| content(it).find(|it| revisions::is_change(*it)));
                if let Some((change, first)) = change.filter(|_| self.shows_changes).zip(cells.first_mut()) {
                    first.content.insert(0, Block::mark(format!("row {}", revisions::label(change)), ""));
                }
                push_row(to, Row { cells, element: Some(self.source.element(node)) });
            }
            "sdt" if let Some(control) = Control::of(node) => {
                to.push(Block::Group(control.around(self.content(node), node, Look::default())));
            }
            "oMath" | "oMathPara" => to.push(Block::of(math::office(&node.into()))),
            "altChunk" => to.push(Block::mark("Embedded document, not shown", "")),
            "del" | "moveFrom" if !self.shows_changes => {}
            "sdtPr" => {}
            _ => self.blocks(node, to),
        }
    }

    fn cells(&mut self, parent: Node, cells: &mut Vec<TableCell>) {
        for node in content(parent) {
            if name(node) != "tc" {
                self.cells(node, cells);
                continue;
            }
            let content = self.content(node);
            let content = match parent.parent().and_then(|owner| Some((Control::of(owner)?, owner))) {
                _ if find(node, &["tcPr", "cellDel"]).is_some() && !self.shows_changes => Vec::new(),
                Some((control, owner)) => control.around(content, owner, Look::default()),
                None => content,
            };
            cells.push(TableCell { element: Some(self.source.element(node)), ..TableCell::of(content) });
            // A merged cell keeps its columns, so that those after it stay under their titles.
            let span = numeric_setting(node, &["tcPr", "gridSpan"]).unwrap_or(1);
            cells.resize(cells.len() + span.clamp(1, MAX_COLUMNS) - 1, TableCell::default());
        }
    }

    fn paragraph(&mut self, node: Node, to: &mut Vec<Block>) {
        let mut runs = Runs::default();
        self.runs(node, self.styles.paragraph_look(node), &mut runs);
        let Runs { mut spans, asides } = runs;
        let end_change =
            find(node, &["pPr", "rPr"]).and_then(|end| content(end).filter(|it| revisions::is_change(*it)).last());
        let is_deleted = end_change.is_some_and(revisions::is_deletion);
        if spans.is_empty() && asides.is_empty() && is_deleted {
            return;
        }
        let has_words = node.descendants().any(|it| name(it) == "t" && !it.ancestors().any(revisions::is_deletion));
        let runs_on = self.runs_on == Some(self.source.element(node));
        if is_deleted && (has_words || runs_on) {
            self.runs_on = node.next_sibling_element().map(|next| self.source.element(next));
        }
        if let Some(change) =
            end_change.filter(|_| self.shows_changes && spans.iter().any(|it| it.text().is_some() && !it.is_blank()))
        {
            spans.add(Inline::mark(format!("paragraph's end {}", revisions::label(change)), ""), Look::default());
        }
        let role = self.styles.role(node);
        let by_style = || self.numbering.depth_of_style(role.list?, setting(node, &["pPr", "pStyle"])?);
        let depth = role.depth.or_else(by_style).unwrap_or(0);
        // A paragraph that is hidden to its end shows no number, but counts: Word makes such ones itself, to start a list
        // at 3.1. One that is only a section's end does not count.
        let is_end_hidden = xml::switch(node, &["pPr", "rPr", "vanish"]) == Some(true);
        let is_hidden = is_end_hidden && spans.iter().next().is_none_or(|it| it.look.is_hidden);
        let is_only_break = spans.is_empty() && asides.is_empty() && find(node, &["pPr", "sectPr"]).is_some();
        let list = role.list.filter(|_| !(is_only_break || runs_on || (is_deleted && !has_words)));
        let marker = list.and_then(|list| self.numbering.next(list, depth, self.styles.language(node)));
        let item = marker.filter(|_| !is_hidden).map(|marker| (depth, Some(marker)));
        to.push(Block::of_role(Paragraph { spans, element: Some(self.source.element(node)) }, role.heading(), item));
        for aside in asides {
            match aside {
                Aside::TextBox(node) => self.blocks(node, to),
                Aside::Figure(blocks) => to.push(Block::Group(blocks)),
            }
        }
    }

    /// The same for a note and for the reference to it. Notes are numbered as they are first met.
    fn note_name(&mut self, node: Node) -> Option<NoteName> {
        let (id, kind) = (attribute(node, "id")?, name(node).trim_end_matches("Reference"));
        let numbers = self.notes.entry(kind.to_owned()).or_default();
        let next = numbers.len() + 1;
        let number = numbers.entry(id.to_owned()).or_insert(next).to_string();
        Some(match kind {
            "footnote" => NoteName::Footnote(number),
            "endnote" => NoteName::Endnote(number),
            _ => NoteName::Comment(id.to_owned()),
        })
    }
}
