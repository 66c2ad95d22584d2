//! What the layouts and masters of a .pptx file put on its slides, such as "Draft". Each thing is given with the first
//! slide that shows it.

use std::collections::HashSet;

use batas_documents::model::Block;
use roxmltree::{Node, NodeId};

use super::drawing::canvas::Canvas;
use super::drawing::{self, Drawing};
use super::package::Source;
use super::scene::is_illustration;
use super::xml::{attribute, descendants, find, is_false, name};
use crate::Result;

#[derive(Default)]
pub(super) struct Layouts {
    met: HashSet<String>,
    /// The shapes that have been given, each with its part.
    given: HashSet<(String, NodeId)>,
}

impl Layouts {
    /// What a slide is the first to show.
    pub(super) fn news(&mut self, slide: &Source, root: Node, canvas: &Canvas) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        let layout = shown(slide, root, "slideLayout").filter(|part| self.met.insert((*part).to_owned()));
        let Some(part) = layout else { return Ok(blocks) };
        let layout = slide.package.source(part)?;
        slide.package.parsed(part, |own| {
            blocks.extend(self.shapes(&layout, own, canvas, |_| false));
            let Some(part) = shown(&layout, own, "slideMaster") else { return Ok(None) };
            let master = slide.package.source(part)?;
            let is_covered =
                |shape: Node| canvas.place(shape).is_some_and(|it| Drawing::covers(&layout, canvas, own, it));
            slide.package.parsed(part, |root| {
                blocks.extend(self.shapes(&master, root, canvas, is_covered));
                Ok(())
            })
        })?;
        Ok(blocks)
    }

    fn shapes(
        &mut self,
        source: &Source,
        root: Node,
        canvas: &Canvas,
        is_covered: impl Fn(Node) -> bool,
    ) -> Vec<Block> {
        let mut blocks = Vec::new();
        let all =
            root.descendants().filter(|it| matches!(name(*it), "sp" | "pic") && drawing::placeholder(*it).is_none());
        for shape in all {
            let has_text = descendants(shape, "r").any(drawing::has_words);
            let is_picture = (name(shape) == "pic" || find(shape, &["spPr", "blipFill"]).is_some())
                && canvas.place(shape).is_some_and(|place| is_illustration(place, canvas.size));
            let key = (source.name.to_owned(), shape.id());
            if !(has_text || is_picture) || self.given.contains(&key) || is_covered(shape) {
                continue;
            }
            self.given.insert(key);
            let mut content =
                if has_text { Drawing::editable(source).body(shape) } else { vec![Block::mark("Picture", "")] };
            if drawing::is_hidden(shape, None) || canvas.is_beside(shape) {
                content = vec![Block::Hidden { condition: None, content }];
            }
            blocks.push(Block::labelled("From the layout", content));
        }
        blocks
    }
}

/// The layout of a slide or the master of a layout, unless its shapes are switched off.
fn shown<'a>(user: &'a Source, root: Node, kind: &'a str) -> Option<&'a str> {
    user.targets(kind).next().filter(|_| !is_false(attribute(root, "showMasterSp")))
}
