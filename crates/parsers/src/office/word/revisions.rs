//! Tracked changes, for the view that shows each of them with its author.

use batas_documents::model::{Block, Inline, Look, Spans};
use roxmltree::Node;

use crate::office::xml::{attribute, name};

pub(super) fn is_deletion(node: Node) -> bool {
    matches!(name(node), "del" | "moveFrom" | "cellDel")
}

pub(super) fn is_change(node: Node) -> bool {
    is_deletion(node) || matches!(name(node), "ins" | "moveTo" | "cellIns")
}

/// Such as "deleted by Ann".
pub(super) fn label(change: Node) -> String {
    let done = match name(change) {
        "moveFrom" => "moved from here",
        "moveTo" => "moved here",
        _ if is_deletion(change) => "deleted",
        _ => "inserted",
    };
    attribute(change, "author").map_or_else(|| done.to_owned(), |author| format!("{done} by {author}"))
}

/// Spaces at its ends stay outside, so that the words around it stay apart.
pub(super) fn add(change: Node, content: Spans, look: Look, to: &mut Spans) {
    let letters = content.letters();
    let space = |has_one| if has_one { " " } else { "" };
    let (before, after) = (space(letters.starts_with(' ')), space(letters.trim_start().ends_with(' ')));
    if !content.is_empty() {
        to.push(before, look);
        to.add(Inline::inset(label(change), vec![Block::of(content)]), look);
        to.push(after, look);
    }
}
