//! An equation, which RTF stores as a tree of groups, named as in Word's XML with an `m` before.

use crate::tree::{Element, Node};

/// The parts that have begun and not ended, outermost first.
#[derive(Default)]
pub(super) struct Formula(Vec<Element>);

impl Formula {
    /// Whether the word starts a part.
    pub(super) fn open(&mut self, word: &str) -> bool {
        // A run, `\mr`, often has no group of its own, and its settings follow it.
        let is_part = |name: &&str| match self.0.is_empty() {
            true => matches!(*name, "math" | "oMath" | "oMathPara"),
            false => !matches!(*name, "r" | "scr" | "sty" | "nor" | "lit" | "aln" | "brk"),
        };
        let name = word.strip_prefix('m').filter(is_part);
        self.0.extend(name.map(|name| Element { name: name.to_owned(), ..Element::default() }));
        name.is_some()
    }

    /// Whether there is a part to take the text.
    pub(super) fn add(&mut self, text: &str) -> bool {
        let run =
            || Element { name: "t".to_owned(), children: vec![Node::Text(text.to_owned())], ..Element::default() };
        self.0.last_mut().map(|part| part.children.push(Node::Element(run()))).is_some()
    }

    /// Gives the whole equation once its outermost part ends.
    pub(super) fn close(&mut self) -> Option<Element> {
        let part = self.0.pop()?;
        let Some(outer) = self.0.last_mut() else { return Some(part) };
        outer.children.push(Node::Element(part));
        None
    }
}
