//! Pieces of an element's markup, exactly as the file has them.

use std::ops::Range;

use roxmltree::Node;

use crate::office::xml::name;

pub(super) fn raw<'i>(node: Node<'_, 'i>) -> &'i str {
    &node.document().input_text()[node.range()]
}

/// Such as `w:p`.
fn full_name<'i>(node: Node<'_, 'i>) -> &'i str {
    let tag = raw(node).get(1..).unwrap_or_default();
    &tag[..tag.find(|c: char| c.is_ascii_whitespace() || c == '/' || c == '>').unwrap_or(tag.len())]
}

/// Such as `w:`.
pub(super) fn prefix<'i>(node: Node<'_, 'i>) -> &'i str {
    let name = full_name(node);
    &name[..name.find(':').map_or(0, |colon| colon + 1)]
}

/// The length of the start tag. A value in quotes may hold a `>`.
fn start_length(node: Node) -> usize {
    let mut quote = None;
    let is_end = |byte: u8| {
        quote = match quote {
            None if matches!(byte, b'"' | b'\'') => Some(byte),
            quote => quote.filter(|quote| *quote != byte),
        };
        quote.is_none() && byte == b'>'
    };
    raw(node).bytes().position(is_end).map_or(0, |end| end + 1)
}

/// The start tag without its `>`, or the `/>` of an empty element.
pub(super) fn start_of<'i>(node: Node<'_, 'i>) -> &'i str {
    raw(node)[..start_length(node)].trim_end_matches('>').trim_end_matches('/')
}

pub(super) fn end_of(node: Node) -> String {
    format!("</{}>", full_name(node))
}

/// The element around other content.
pub(super) fn around(node: Node, content: &str) -> String {
    format!("{}>{content}{}", start_of(node), end_of(node))
}

/// The start tag without its `>`, and without some attributes.
pub(super) fn start_without(node: Node, unwanted: &[&str]) -> String {
    let source = node.document().input_text();
    let kept = node.attributes().filter(|attribute| !unwanted.contains(&attribute.name()));
    kept.fold(format!("<{}", full_name(node)), |tag, attribute| tag + " " + &source[attribute.range()])
}

/// Where the content lies, between the tags.
pub(super) fn inside(node: Node) -> Range<usize> {
    let start = node.range().start + start_length(node);
    start..start.max(node.range().start + raw(node).rfind("</").unwrap_or(0))
}

pub(super) fn elements<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(Node::is_element)
}

/// The markup of the children, but for some.
pub(super) fn children_without(node: Node, unwanted: &[&str]) -> String {
    elements(node).filter(|child| !unwanted.contains(&name(*child))).map(raw).collect()
}

/// The bytes to replace, and with what, to add to the end of an element.
pub(super) fn appended(node: Node, content: &str) -> (Range<usize>, String) {
    let end = inside(node).end;
    if raw(node).ends_with("/>") { (node.range(), around(node, content)) } else { (end..end, content.to_owned()) }
}
