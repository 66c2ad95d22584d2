//! The text of a .pptx file, slide by slide in the order shown.

use std::collections::{HashMap, HashSet};

use batas_documents::{Extract, Part, Problem};
use roxmltree::Node;

use super::package::{Package, Source};
use super::xml::{self, attribute, characters_at, content, descendants, find, is_false, name};
use super::{comment, drawing};
use crate::Result;
use crate::text::Text;

pub(super) fn read(package: &Package, main: &str, part: &Part) -> Result<Extract> {
    let presentation = package.source(main)?;
    let slides = package.parsed(main, |root| {
        let entries = find(root, &["sldIdLst"]).into_iter().flat_map(content);
        Ok(entries.map(|entry| xml::link_id(entry).and_then(|id| presentation.target(id))).collect::<Vec<_>>())
    })?;
    let slides = slides.ok_or(Problem::Damaged)?;
    let mut reader = Reader::default();
    for kind in ["commentAuthors", "authors"] {
        presentation.linked(kind, |root| {
            let author = |node| Some((attribute(node, "id")?.to_owned(), attribute(node, "name")?.to_owned()));
            reader.authors.extend(content(root).filter_map(author));
            Ok(())
        })?;
    }
    super::each_slide(slides.len(), part, |number, text| {
        let slide = slides[number - 1].ok_or(Problem::Damaged)?;
        let source = package.source(slide)?;
        package.parsed(slide, |root| reader.slide(&source, root, number, text))?.ok_or(Problem::Damaged)
    })
}

#[derive(Default)]
struct Reader {
    /// The names of those who commented, by their ids.
    authors: HashMap<String, String>,
    /// The layouts and masters whose text has been given.
    layouts: HashSet<String>,
}

impl Reader {
    fn slide(&mut self, source: &Source, root: Node, number: usize, text: &mut Text) -> Result<()> {
        super::slide_mark(number, is_false(attribute(root, "show")), text)?;
        drawing::shapes(source, root, text)?;
        drawing::connections(source, root, text)?;
        self.layout(source, root, "slideLayout", text)?;
        for part in source.targets("notesSlide") {
            let source = source.package.source(part)?;
            let notes =
                source.package.parsed(part, |root| Text::nested(|text| drawing::shapes(&source, root, text)))?;
            text.item(0, "Notes:", &notes.unwrap_or_default())?;
        }
        for part in source.targets("comments") {
            source.package.parsed(part, |root| self.comments(source, root, text))?;
        }
        Ok(())
    }

    /// Text that a layout or its master puts on slides, such as "Draft". It is given with the first of them.
    fn layout(&mut self, source: &Source, user: Node, kind: &str, text: &mut Text) -> Result<()> {
        let Some(part) = source.targets(kind).next() else { return Ok(()) };
        if is_false(attribute(user, "showMasterSp")) || !self.layouts.insert(part.to_owned()) {
            return Ok(());
        }
        let source = source.package.source(part)?;
        let read = |root: Node| {
            for shape in descendants(root, "sp").filter(|shape| drawing::placeholder(*shape).is_none()) {
                if descendants(shape, "r").next().is_some() {
                    text.item(
                        0,
                        "From the layout:",
                        &Text::nested(|text| drawing::body(&source, shape, false, text))?,
                    )?;
                }
            }
            self.layout(&source, root, "slideMaster", text)
        };
        source.package.parsed(part, read).map(drop)
    }

    fn comments(&self, source: &Source, root: Node, text: &mut Text) -> Result<()> {
        for first in descendants(root, "cm") {
            for node in std::iter::once(first).chain(descendants(first, "reply")) {
                let author = attribute(node, "authorId").and_then(|id| self.authors.get(id));
                let words =
                    characters_at(node, &["text"]) + &Text::nested(|text| drawing::body(source, node, false, text))?;
                let lead = match (name(node), attribute(node, "status")) {
                    ("reply", _) => "Reply",
                    (_, Some("resolved" | "closed")) => "Comment (resolved)",
                    _ => "Comment",
                };
                text.line(&comment(lead, author.map_or("", String::as_str), &words))?;
            }
        }
        Ok(())
    }
}
