//! Looks elements up by local name, since Office's strict and transitional formats differ only
//! in their namespaces.

use roxmltree::{Document, Node, ParsingOptions};

use crate::{Result, damaged};

/// A document type declaration is refused, and with it every entity that could expand.
pub(crate) fn parse(xml: &str) -> Result<Document<'_>> {
    Document::parse(xml).map_err(damaged)
}

/// OpenOffice names a document type in manifests and equations. Entities are still refused.
pub(crate) fn parse_with_doctype(xml: &str) -> Result<Document<'_>> {
    let options = ParsingOptions { allow_dtd: !xml.contains("<!ENTITY"), ..ParsingOptions::default() };
    Document::parse_with_options(xml, options).map_err(damaged)
}

pub(crate) fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(crate) fn children<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| name(*child) == wanted)
}

/// The element reached by taking the first child of each name in turn.
pub(crate) fn find<'a, 'i>(node: Node<'a, 'i>, path: &[&str]) -> Option<Node<'a, 'i>> {
    path.iter().try_fold(node, |node, step| children(node, step).next())
}

pub(crate) fn descendants<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |below| name(*below) == wanted)
}

/// All the characters in an element, at any depth.
pub(crate) fn characters(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|below| below.text()).collect()
}

/// The characters of the element at the end of a path, or none.
pub(crate) fn characters_at(node: Node, path: &[&str]) -> String {
    find(node, path).map(characters).unwrap_or_default()
}

pub(crate) fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true" | "on"))
}

pub(crate) fn is_false(value: Option<&str>) -> bool {
    matches!(value, Some("0" | "false" | "off"))
}

/// A setting that is on if its element is there and does not say otherwise.
pub(crate) fn switch(node: Node, path: &[&str]) -> Option<bool> {
    find(node, path).map(|found| !is_false(attribute(found, "val")))
}

pub(crate) fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == wanted).map(|found| found.value())
}

pub(crate) fn number(node: Node, wanted: &str) -> Option<usize> {
    attribute(node, wanted)?.parse().ok()
}

/// Word keeps each setting in the `val` of an element of its own.
pub(crate) fn setting<'a>(node: Node<'a, '_>, path: &[&str]) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

pub(crate) fn numeric_setting(node: Node, path: &[&str]) -> Option<usize> {
    setting(node, path)?.parse().ok()
}

/// The `r:id` that refers to another part. The element may have a plain `id` too.
pub(crate) fn link_id<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == "id" && found.namespace().is_some()).map(|found| found.value())
}

/// The children, with only the first of the alternative renderings that Office stores side by side.
pub(crate) fn content<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    let count = if name(node) == "AlternateContent" { 1 } else { usize::MAX };
    node.children().filter(Node::is_element).take(count)
}
