//! A tree as JSON or as an indented outline.

use std::{ffi::OsStr, iter::repeat_n};

use batas_boundary::printable;
use serde::Deserialize;

use crate::schema::Declared;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Declared)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Json,
    Text,
}

/// An entry. A tree is a list of them in the order of the walk.
pub(super) struct Node {
    /// As it will be written.
    name: String,
    pub depth: usize,
    pub is_folder: bool,
    pub is_unread: bool,
}

impl Node {
    pub fn new(format: Format, name: &OsStr, depth: usize, is_folder: bool) -> Self {
        let name = printable(name);
        let name = match format {
            Format::Json => serde_json::Value::from(name).to_string(),
            // Otherwise it would pass for an entry of the folder above it in the outline.
            Format::Text if name.starts_with(char::is_whitespace) => format!("./{name}"),
            Format::Text => name.into_owned(),
        };
        Self { name, depth, is_folder, is_unread: false }
    }

    fn shows_children(&self, max_depth: usize) -> bool {
        self.is_folder && !self.is_unread && self.depth < max_depth
    }

    fn kind(&self) -> &'static str {
        if self.is_folder { "\"directory\"" } else { "\"file\"" }
    }
}

impl Format {
    /// The most that a node adds to a tree of `max_depth` levels.
    pub(super) fn most_bytes(self, node: &Node, max_depth: usize) -> usize {
        if self == Self::Text {
            return 2 * (node.depth - 1) + node.name.len() + usize::from(node.is_folder) + 1;
        }
        let indent = 4 * node.depth;
        let children = if node.shows_children(max_depth) { 2 * indent + ",\n\"children\": [\n]".len() } else { 0 };
        4 * indent - 4 + ",\n{\n\"name\": ,\n\"type\": \n}".len() + node.name.len() + node.kind().len() + children
    }

    pub(super) fn render(self, nodes: &[Node], max_depth: usize) -> String {
        if self == Self::Json {
            return json(nodes, max_depth);
        }
        let line = |node: &Node| {
            ["  ".repeat(node.depth - 1).as_str(), &node.name, if node.is_folder { "/" } else { "" }].concat()
        };
        nodes.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

/// Written without recursion, since a tree can be deeper than the stack.
fn json(nodes: &[Node], max_depth: usize) -> String {
    let mut text = String::from("[");
    let line = |text: &mut String, indent: usize, parts: &[&str]| {
        text.push('\n');
        text.extend(repeat_n(' ', indent));
        text.extend(parts.iter().copied());
    };
    for (index, node) in nodes.iter().enumerate() {
        let (indent, next_depth) = (4 * node.depth, nodes.get(index + 1).map(|next| next.depth));
        line(&mut text, indent - 2, &["{"]);
        line(&mut text, indent, &["\"name\": ", &node.name, ","]);
        line(&mut text, indent, &["\"type\": ", node.kind()]);
        let has_children = next_depth > Some(node.depth);
        if has_children || node.shows_children(max_depth) {
            text.push(',');
            line(&mut text, indent, &["\"children\": [", if has_children { "" } else { "]" }]);
        }
        if !has_children {
            line(&mut text, indent - 2, &["}"]);
            for finished in (next_depth.unwrap_or(1)..node.depth).rev() {
                line(&mut text, 4 * finished, &["]"]);
                line(&mut text, 4 * finished - 2, &["}"]);
            }
            text.push(if next_depth.is_some() { ',' } else { '\n' });
        }
    }
    text + "]"
}
