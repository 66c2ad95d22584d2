//! The text of .odt and .odp files, and of whatever is more than a value in the cells of an .ods file.

mod lists;
mod objects;
mod spans;
pub(super) mod styles;

use std::collections::{HashMap, HashSet};

use batas_documents::{Extract, Part, Problem};
use roxmltree::Node;

use super::drawing::arrange::{self, Item};
use super::package::Package;
use super::xml::{
    self, attribute, characters_at, children, content, descendants, find, is_false, is_true, name, number,
};
use super::{Tracked, comment};
use crate::Result;
use crate::text::Text;
use lists::Lists;
use spans::Paragraph;
use styles::Styles;

/// A repeat count is only a number in the file, and must not become that much memory.
const MAX_REPEAT: usize = 256;

pub(super) fn read(package: &Package, part: &Part) -> Result<Extract> {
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
        let mut masters: HashMap<_, _> = masters.iter().map(|master| (attribute(*master, "name"), *master)).collect();
        return super::each_slide(slides.len(), part, |number, text| {
            let slide = slides[number - 1];
            reader.slide(slide, number, masters.remove(&attribute(slide, "master-page-name")), text)
        });
    }
    super::flowing_text(part, || {
        let mut text = Text::default();
        reader.blocks(body, &mut text)?;
        // Each of the two parts has automatic styles of its own, under the same names.
        shared.into_iter().for_each(|root| reader.styles.add(root));
        reader.margins(&masters, &mut text)?;
        let count = |kind| descendants(body, "changed-region").filter(|it| find(*it, &[kind]).is_some()).count();
        Tracked { insertions: count("insertion"), deletions: count("deletion") }.remark(&mut text);
        Ok(text)
    })
}

pub(super) struct Reader<'a> {
    package: Package<'a>,
    pub styles: Styles,
    lists: Lists,
    /// What each control of a form shows, by its id.
    controls: HashMap<String, String>,
    /// Within a deletion that LibreOffice has left in the text.
    is_deleted: bool,
    deletions: HashSet<String>,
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
        }
    }

    /// `master` is given with the first slide that uses it.
    fn slide(&mut self, slide: Node, number: usize, master: Option<Node>, text: &mut Text) -> Result<()> {
        super::slide_mark(number, self.styles.is_hidden("drawing-page", attribute(slide, "style-name")), text)?;
        self.shapes(slide, text)?;
        objects::connections(slide, &self.styles, text)?;
        for kind in ["header", "footer"] {
            let used = attribute(slide, &format!("use-{kind}-name"));
            let declared = slide.parent().and_then(|all| {
                children(all, &format!("{kind}-decl")).find(|it| attribute(*it, "name") == used)?.text()
            });
            text.line(declared.unwrap_or_default())?;
        }
        for shape in master.into_iter().flat_map(content).filter(|it| name(*it) != "notes") {
            let is_own = matches!(attribute(shape, "class"), None | Some("header" | "footer"));
            if is_own && descendants(shape, "page-number").next().is_none() && !objects::words(shape).is_empty() {
                self.labelled("From the layout:", shape, text)?;
            }
        }
        children(slide, "notes").try_for_each(|notes| self.labelled("Notes:", notes, text))?;
        children(slide, "annotation").try_for_each(|node| self.comment("Comment", node, text))
    }

    fn shapes(&mut self, parent: Node, text: &mut Text) -> Result<()> {
        let mut items = Vec::new();
        for node in content(parent).filter(|node| !matches!(name(*node), "notes" | "annotation")) {
            let words = Text::nested_lines(|text| self.block(node, text))?;
            let is_box = attribute(node, "class").is_none() && !objects::words(node).is_empty();
            items.push(Item { words, rectangle: objects::rectangle(node).filter(|_| is_box) });
        }
        arrange::write(&items, text)
    }

    /// The headers and footers of pages.
    fn margins(&mut self, masters: &[Node], text: &mut Text) -> Result<()> {
        for (kind, title) in [("header", "Page header"), ("footer", "Page footer")] {
            let mut seen = HashSet::new();
            for margin in masters.iter().flat_map(Node::children).filter(|it| name(*it).starts_with(kind)) {
                let passage = Text::nested(|text| self.blocks(margin, text))?;
                if passage.is_empty() || is_false(attribute(margin, "display")) || !seen.insert(passage.clone()) {
                    continue;
                }
                if seen.len() == 1 {
                    text.mark(title)?;
                }
                text.line(&passage)?;
            }
        }
        Ok(())
    }

    pub(super) fn blocks(&mut self, parent: Node, text: &mut Text) -> Result<()> {
        content(parent).try_for_each(|node| self.block(node, text))
    }

    pub(super) fn block(&mut self, node: Node, text: &mut Text) -> Result<()> {
        match name(node) {
            "p" | "h" => self.paragraph(node, text)?,
            "list" => {
                self.lists.enter(node);
                self.blocks(node, text)?;
                self.lists.leave();
            }
            "table-row" => {
                let mut cells = Vec::new();
                for cell in content(node) {
                    let is_covered = name(cell) == "covered-table-cell";
                    let value = if is_covered { String::new() } else { Text::nested(|text| self.blocks(cell, text))? };
                    cells.extend(std::iter::repeat_n(value, repeats(cell, "number-columns-repeated")));
                }
                (0..repeats(node, "number-rows-repeated")).try_for_each(|_| text.row(&cells))?;
            }
            "section" if attribute(node, "display").is_some_and(|display| display != "true") => {
                let is_hidden = attribute(node, "display") == Some("none") || is_true(attribute(node, "is-hidden"));
                let condition = attribute(node, "condition").unwrap_or_default().trim_start_matches("ooow:");
                let lead = if is_hidden { "hidden".to_owned() } else { format!("hidden if {condition}") };
                text.line(&format!("[{lead}: {}]", Text::nested(|text| self.blocks(node, text))?))?;
            }
            "frame" if attribute(node, "class") == Some("title") => {
                text.heading(1, &Text::nested(|text| self.blocks(node, text))?)?;
            }
            "frame" if attribute(node, "class") == Some("page-number") => {}
            "g" => self.shapes(node, text)?,
            "forms" => self.controls.extend(objects::controls(node)),
            "annotation" => self.comment("Comment", node, text)?,
            "tracked-changes" => {
                let is_left_in_text =
                    |region: &Node| find(*region, &["deletion"]).is_some_and(|it| find(it, &["p"]).is_none());
                let ids = content(node).filter(is_left_in_text).filter_map(|region| attribute(region, "id"));
                self.deletions.extend(ids.map(str::to_owned));
            }
            _ if objects::is_shape(node) => {
                let (mark, has_more) = self.shape_mark(node);
                text.line(&mark)?;
                if has_more {
                    self.shape_content(node, text)?;
                }
            }
            _ => self.blocks(node, text)?,
        }
        Ok(())
    }

    /// Lists in a note or a text box are apart from the list around it.
    fn labelled(&mut self, label: &str, node: Node, text: &mut Text) -> Result<()> {
        let around = self.lists.suspend();
        text.item(0, label, &Text::nested(|text| self.blocks(node, text))?)?;
        self.lists.resume(around);
        Ok(())
    }

    pub(super) fn comment(&mut self, lead: &str, node: Node, text: &mut Text) -> Result<()> {
        let words = Text::nested(|text| self.labelled("", node, text))?;
        let state = if is_true(attribute(node, "resolved")) { " (resolved)" } else { "" };
        text.line(&comment(&format!("{lead}{state}"), &characters_at(node, &["creator"]), &words))
    }

    fn paragraph(&mut self, node: Node, text: &mut Text) -> Result<()> {
        let mut paragraph = Paragraph::default();
        let cell = node.parent().filter(|parent| name(*parent) == "table-cell");
        let look = self.styles.look("table-cell", cell.and_then(|it| attribute(it, "style-name")), Default::default());
        let mut look = self.styles.look("paragraph", attribute(node, "style-name"), look);
        look.is_hidden |= children(node, "hidden-paragraph").any(|field| is_true(attribute(field, "is-hidden")));
        self.spans(node, look, &mut paragraph);
        let line = paragraph.line.finish();
        let marker = self.lists.marker(node, &self.styles);
        match (name(node), marker) {
            ("h", Some((_, marker))) if marker != "-" && !line.trim().is_empty() => {
                text.heading(number(node, "outline-level").unwrap_or(1), &format!("{marker} {line}"))?;
            }
            ("h", _) => text.heading(number(node, "outline-level").unwrap_or(1), &line)?,
            (_, Some((depth, marker))) => super::item(depth, &marker, &line, text)?,
            (_, None) => text.line(&line)?,
        }
        let around = self.lists.suspend();
        for aside in paragraph.asides {
            match name(aside) {
                "note" => self.labelled(&format!("{}:", spans::citation(aside)), aside, text)?,
                _ if objects::is_shape(aside) => self.shape_content(aside, text)?,
                _ => self.block(aside, text)?,
            }
        }
        self.lists.resume(around);
        Ok(())
    }
}

fn repeats(node: Node, count: &str) -> usize {
    number(node, count).unwrap_or(1).min(MAX_REPEAT)
}
