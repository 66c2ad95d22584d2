//! The text of .odt and .odp files, and of whatever is more than a value in the cells of an .ods file.

mod lists;
mod objects;
mod place;
mod slides;
mod spans;
pub(super) mod styles;
mod survey;
mod writing;

use std::collections::{HashMap, HashSet};

use batas_documents::limits::TEXT_BYTES;
use batas_documents::model::{
    Address, Block, Comment, Division, Element, Note, Paragraph, Row, Spans, TableCell, are_blank, keep_apart, push_row,
};
use batas_documents::render::{Renderer, text_of};
use batas_documents::{Extract, Part, Problem};
use roxmltree::Node;

use super::package::Package;
use super::scene::{Sight, title};
use super::selection::{each_slide, whole_text};
use super::tracked::Tracked;
use super::xml::{
    self, attribute, characters_at, children, content, descendants, find, is_false, is_true, name, number,
};
use crate::Result;
use lists::Lists;
use spans::Inside;
use styles::Styles;

/// A repeat count is only a number in the file, and must not become that much memory.
const MAX_REPEAT: usize = 256;

pub(super) fn read(package: &Package, part: &Part, text: &mut Renderer) -> Result<Extract> {
    let source = package.part("content.xml")?;
    let document = xml::parse_with_doctype(&source)?;
    let body = find(document.root_element(), &["body"]).ok_or(Problem::Damaged)?;
    let shared = package.optional("styles.xml")?;
    let shared = shared.as_deref().map(xml::parse_with_doctype).transpose()?;
    let shared = shared.as_ref().map(|shared| shared.root_element());
    let masters: Vec<_> = shared.iter().flat_map(|shared| descendants(*shared, "master-page")).collect();

    let mut reader = Reader::new(package);
    shared.into_iter().chain([document.root_element()]).for_each(|root| reader.styles.add(root));
    if let Some(presentation) = find(body, &["presentation"]) {
        let slides: Vec<_> = children(presentation, "page").collect();
        let mut used = HashSet::new();
        let masters: HashMap<_, _> = masters.iter().map(|master| (attribute(*master, "name"), *master)).collect();
        return each_slide(slides.len(), part, text, |number| {
            let slide = slides[number - 1];
            let master = attribute(slide, "master-page-name");
            reader.slide(slide, number, masters.get(&master).copied(), used.insert(master))
        });
    }
    whole_text(part, text, |text| {
        text.extend(&reader.content(body)?)?;
        // Each of the two parts has automatic styles of its own, under the same names.
        shared.into_iter().for_each(|root| reader.styles.add(root));
        reader.margins(&masters, text)?;
        let count = |kind| descendants(body, "changed-region").filter(|it| find(*it, &[kind]).is_some()).count();
        Tracked { insertions: count("insertion"), deletions: count("deletion") }.remark("", text);
        Ok(())
    })
}

pub(super) struct Reader<'a> {
    package: Package<'a>,
    pub styles: Styles,
    lists: Lists,
    /// What each control of a form shows, by its id.
    controls: HashMap<String, Spans>,
    /// Within a deletion that LibreOffice has left in the text.
    is_deleted: bool,
    deletions: HashSet<String>,
    /// How much text the repeats of cells and rows have made.
    repeated_bytes: usize,
    /// While the shapes of a slide are read.
    sight: Option<Sight>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(package: &Package<'a>) -> Self {
        Self {
            package: package.clone(),
            styles: Styles::default(),
            lists: Lists::default(),
            controls: HashMap::new(),
            is_deleted: false,
            deletions: HashSet::new(),
            repeated_bytes: 0,
            sight: None,
        }
    }

    /// The headers and footers of pages.
    fn margins(&mut self, masters: &[Node], text: &mut Renderer) -> Result<()> {
        for (kind, title) in [("header", "Page header"), ("footer", "Page footer")] {
            let mut seen = HashSet::new();
            for margin in masters.iter().flat_map(Node::children).filter(|it| name(*it).starts_with(kind)) {
                let content = self.content(margin)?;
                if are_blank(&content) || is_false(attribute(margin, "display")) || !seen.insert(text_of(&content)?) {
                    continue;
                }
                if seen.len() == 1 {
                    text.push(&Block::Division(Division::Titled(title.to_owned())))?;
                }
                text.push(&Block::Repeated { content, copies: Vec::new() })?;
            }
        }
        Ok(())
    }

    /// The blocks that an element is.
    pub(super) fn of(&mut self, node: Node) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        self.block(node, &mut blocks).map(|()| blocks)
    }

    /// The blocks that an element holds.
    fn content(&mut self, parent: Node) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        self.blocks(parent, &mut blocks).map(|()| blocks)
    }

    fn blocks(&mut self, parent: Node, to: &mut Vec<Block>) -> Result<()> {
        content(parent).try_for_each(|node| self.block(node, to))
    }

    fn block(&mut self, node: Node, to: &mut Vec<Block>) -> Result<()> {
        match name(node) {
            "p" | "h" => self.paragraph(node, to)?,
            "list" => {
                self.lists.enter(node);
                self.blocks(node, to)?;
                self.lists.leave();
            }
            "table" => {
                keep_apart(to);
                self.blocks(node, to)?;
            }
            "table-row" => self.row(node, to)?,
            "section" if attribute(node, "display").is_some_and(|display| display != "true") => {
                let is_hidden = attribute(node, "display") == Some("none") || is_true(attribute(node, "is-hidden"));
                let condition = attribute(node, "condition").unwrap_or_default().trim_start_matches("ooow:");
                to.push(Block::Hidden {
                    condition: (!is_hidden).then(|| condition.to_owned()),
                    content: self.content(node)?,
                });
            }
            "frame"
                if attribute(node, "class") == Some("title")
                    && !self.sight.as_ref().is_some_and(|it| it.demotes(node)) =>
            {
                to.extend(title::blocks(self.content(node)?, &writing::of(node, &self.styles)));
            }
            "frame" if attribute(node, "class") == Some("page-number") => {}
            "g" => to.extend(self.shapes(node)?),
            "forms" => self.controls.extend(objects::controls(node)),
            "annotation" => to.push(self.comment(None, node)?),
            "tracked-changes" => {
                let is_left_in_text =
                    |region: &Node| find(*region, &["deletion"]).is_some_and(|it| find(it, &["p"]).is_none());
                let ids = content(node).filter(is_left_in_text).filter_map(|region| attribute(region, "id"));
                self.deletions.extend(ids.map(str::to_owned));
            }
            _ if objects::is_shape(node) => {
                let (mark, has_more) = self.shape_mark(node);
                to.push(Block::of(mark));
                if has_more {
                    self.shape_content(node, to)?;
                }
            }
            _ => self.blocks(node, to)?,
        }
        Ok(())
    }

    fn row(&mut self, row: Node, to: &mut Vec<Block>) -> Result<()> {
        let (mut cells, rows) = (Vec::new(), repeats(row, "number-rows-repeated"));
        for cell in content(row) {
            let columns = repeats(cell, "number-columns-repeated");
            let mut content = if name(cell) == "covered-table-cell" { Vec::new() } else { self.content(cell)? };
            content.retain(|block| !block.is_blank());
            if rows * columns > 1 {
                self.repeated_bytes += rows * columns * (text_of(&content)?.len() + 1);
            }
            if self.repeated_bytes > TEXT_BYTES {
                return Err(Problem::Expands);
            }
            cells.extend(std::iter::repeat_n(TableCell::of(content), columns));
        }
        if cells.iter().any(|cell| !cell.content.is_empty()) {
            std::iter::repeat_n(Row { cells, element: None }, rows).for_each(|row| push_row(to, row));
        }
        Ok(())
    }

    pub(super) fn comment(&mut self, on: Option<Address>, node: Node) -> Result<Block> {
        let (author, is_resolved) = (characters_at(node, &["creator"]), is_true(attribute(node, "resolved")));
        Ok(Block::Comment(Comment { on, author, is_reply: false, is_resolved, content: self.content(node)? }))
    }

    fn paragraph(&mut self, node: Node, to: &mut Vec<Block>) -> Result<()> {
        let mut inside = Inside::default();
        let cell = node.parent().filter(|parent| name(*parent) == "table-cell");
        let look = self.styles.look("table-cell", cell.and_then(|it| attribute(it, "style-name")), Default::default());
        let mut look = self.styles.look("paragraph", attribute(node, "style-name"), look);
        look.is_hidden |= children(node, "hidden-paragraph").any(|field| is_true(attribute(field, "is-hidden")));
        self.spans(node, look, &mut inside);
        let level = (name(node) == "h").then(|| number(node, "outline-level").unwrap_or(1));
        let item = self.lists.marker(node, &self.styles, self.sight.is_some());
        // It tells the check of a slide from which shape a paragraph came.
        let element = self.sight.is_some().then(|| Element { part: 0, node: node.id().get() });
        to.push(Block::of_role(Paragraph { spans: inside.spans, element }, level, item));
        // Lists in a note or a text box are apart from the list around it.
        let around = self.lists.suspend();
        for aside in inside.asides {
            match name(aside) {
                "note" => {
                    let (name, content) = (spans::note_name(aside), self.content(aside)?);
                    to.push(Block::Note(Note { name, author: None, is_resolved: false, content }));
                }
                _ if objects::is_shape(aside) => self.shape_content(aside, to)?,
                _ => self.block(aside, to)?,
            }
        }
        self.lists.resume(around);
        Ok(())
    }
}

fn repeats(node: Node, count: &str) -> usize {
    number(node, count).unwrap_or(1).min(MAX_REPEAT)
}
