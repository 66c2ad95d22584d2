//! A .pptx file, slide by slide in the order shown.

use std::collections::HashMap;

use batas_documents::model::{Block, Comment, Division};
use batas_documents::render::Renderer;
use batas_documents::{Extract, Part, Problem};
use roxmltree::Node;

use super::drawing::Drawing;
use super::drawing::canvas::Canvas;
use super::layouts::Layouts;
use super::package::{Package, Source};
use super::selection::each_slide;
use super::xml::{self, attribute, characters_at, content, descendants, find, is_false, name};
use crate::Result;

pub(super) fn read(package: &Package, main: &str, part: &Part, text: &mut Renderer) -> Result<Extract> {
    let presentation = package.source(main)?;
    let mut reader = Reader::default();
    let slides = package.parsed(main, |root| {
        reader.canvas = Canvas::of(root);
        let entries = find(root, &["sldIdLst"]).into_iter().flat_map(content);
        Ok(entries.map(|entry| xml::link_id(entry).and_then(|id| presentation.target(id))).collect::<Vec<_>>())
    })?;
    let slides = slides.ok_or(Problem::Damaged)?;
    for kind in ["commentAuthors", "authors"] {
        presentation.linked(kind, |root| {
            let author = |node| Some((attribute(node, "id")?.to_owned(), attribute(node, "name")?.to_owned()));
            reader.authors.extend(content(root).filter_map(author));
            Ok(())
        })?;
    }
    each_slide(slides.len(), part, text, |number| {
        let slide = slides[number - 1].ok_or(Problem::Damaged)?;
        let source = package.source(slide)?;
        package.parsed(slide, |root| reader.slide(&source, root, number))?.ok_or(Problem::Damaged)
    })
}

#[derive(Default)]
struct Reader {
    /// The names of those who commented, by their ids.
    authors: HashMap<String, String>,
    layouts: Layouts,
    canvas: Canvas,
    /// The same with the placeholders of each layout.
    canvases: HashMap<String, Canvas>,
}

impl Reader {
    fn slide(&mut self, source: &Source, root: Node, number: usize) -> Result<Vec<Block>> {
        let mut blocks =
            vec![Block::Division(Division::Slide { number, is_hidden: is_false(attribute(root, "show")) })];
        let layout = source.targets("slideLayout").next().unwrap_or_default();
        let with_layout = || self.canvas.with_layout(&source.package, layout);
        let canvas = self.canvases.entry(layout.to_owned()).or_insert_with(with_layout);
        blocks.extend(Drawing::slide(source, canvas, root));
        blocks.extend(self.layouts.news(source, root, canvas)?);
        for part in source.targets("notesSlide") {
            let source = source.package.source(part)?;
            let notes = source.package.parsed(part, |root| Ok(Drawing::editable(&source).shapes(root)))?;
            blocks.extend(notes.map(Block::SpeakerNotes));
        }
        for part in source.targets("comments") {
            blocks.extend(source.package.parsed(part, |root| Ok(self.comments(source, root)))?.unwrap_or_default());
        }
        Ok(blocks)
    }

    fn comments(&self, source: &Source, root: Node) -> Vec<Block> {
        let comment = |node: Node| {
            let mut content = Drawing::new(source).body(node);
            content.insert(0, Block::of(&*characters_at(node, &["text"])));
            Block::Comment(Comment {
                on: None,
                author: attribute(node, "authorId").and_then(|id| self.authors.get(id)).cloned().unwrap_or_default(),
                is_reply: name(node) == "reply",
                is_resolved: matches!(attribute(node, "status"), Some("resolved" | "closed")),
                content,
            })
        };
        let threads =
            descendants(root, "cm").flat_map(|first| std::iter::once(first).chain(descendants(first, "reply")));
        threads.map(comment).collect()
    }
}
