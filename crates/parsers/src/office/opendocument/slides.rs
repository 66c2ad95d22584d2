//! The slides of an .odp file.

use batas_documents::model::{Block, Division};
use roxmltree::Node;

use super::{Reader, objects, place, survey};
use crate::Result;
use crate::office::drawing::arrange::{self, Item, Role};
use crate::office::scene::is_illustration;
use crate::office::xml::{attribute, children, content, descendants, find, name};

impl Reader<'_> {
    /// The text of its `master` is given only with the first slide that uses it.
    pub(super) fn slide(
        &mut self,
        slide: Node,
        number: usize,
        master: Option<Node>,
        is_first: bool,
    ) -> Result<Vec<Block>> {
        let is_hidden = self.styles.is_hidden("drawing-page", attribute(slide, "style-name"));
        let mut blocks = vec![Block::Division(Division::Slide { number, is_hidden })];
        let scene = survey::scene(slide, master, &self.styles, &self.package);
        if self.styles.drawn(slide, "fill") == Some("bitmap") {
            blocks.push(Block::mark("Background picture", ""));
        }
        self.sight = Some(scene.sight.clone());
        let shapes = self.shapes(slide);
        // It knows nodes by their numbers, which start again in the master's part.
        self.sight = None;
        blocks.extend(shapes?);
        let (connections, named) = objects::connections(slide, &self.styles);
        blocks.extend(scene.marks(&blocks, &named));
        blocks.extend(connections);
        for kind in ["header", "footer"] {
            let used = attribute(slide, &format!("use-{kind}-name"));
            let declared = slide.parent().and_then(|all| {
                children(all, &format!("{kind}-decl")).find(|it| attribute(*it, "name") == used)?.text()
            });
            blocks.extend(declared.map(|words| Block::labelled("Footer", vec![Block::of(words)])));
        }
        for shape in master.filter(|_| is_first).into_iter().flat_map(content).filter(|it| name(*it) != "notes") {
            let is_own = matches!(attribute(shape, "class"), None | Some("header" | "footer"));
            if is_own && descendants(shape, "page-number").next().is_none() && !objects::words(shape).is_empty() {
                blocks.push(Block::labelled("From the layout", self.content(shape)?));
            } else if is_own && find(shape, &["image"]).is_some() {
                let size = master.and_then(survey::size);
                let place = place::rectangle(shape).filter(|place| is_illustration(*place, size));
                blocks.extend(place.map(|_| Block::labelled("From the layout", vec![Block::mark("Picture", "")])));
            }
        }
        for notes in children(slide, "notes") {
            blocks.push(Block::SpeakerNotes(self.content(notes)?));
        }
        for comment in children(slide, "annotation") {
            blocks.push(self.comment(None, comment)?);
        }
        Ok(blocks)
    }

    /// Those of a slide or a group, in the order of reading.
    pub(super) fn shapes(&mut self, parent: Node) -> Result<Vec<Block>> {
        let (mut items, mut footers) = (Vec::new(), Vec::new());
        for node in content(parent).filter(|node| !matches!(name(*node), "notes" | "annotation")) {
            let mut content = self.of(node)?;
            let (mut place, mut role) = (place::rectangle(node), Role::Plain);
            if let Some(sight) = &self.sight {
                place = place.map(|place| sight.as_read(place));
                if sight.hides(node) {
                    content = vec![Block::Hidden { condition: None, content }];
                }
                role = sight.role(node);
            }
            if survey::is_footer(node) {
                footers.push(Block::labelled("Footer", content));
            } else {
                let is_box = objects::is_text_box(node);
                let font = self.sight.as_ref().and_then(|sight| sight.font(node));
                items.push(Item { content, place, is_box, layer: items.len(), role, font });
            }
        }
        Ok([arrange::blocks(items, self.sight.is_some()), footers].concat())
    }
}
