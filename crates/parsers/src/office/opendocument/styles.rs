//! The styles of an OpenDocument file, as far as they change what its text says, or how a slide looks.

use std::collections::HashMap;

use batas_documents::model::{Font, Look, Script};
use roxmltree::Node;

use super::lists::ListStyle;
use crate::office::look::Settings;
use crate::office::xml::{attribute, content, find, is_false, is_true, name};

/// Styles may inherit in a circle.
const MAX_ANCESTORS: usize = 16;
/// In percent of the font's height.
const LEAST_RAISE: f64 = 8.0;
/// The properties that tell how a slide looks.
const DRAWN: [&str; 26] = [
    "auto-grow-height",
    "background-color",
    "clip",
    "color",
    "fill",
    "fill-color",
    "fit-to-size",
    "font-size",
    "font-weight",
    "image-opacity",
    "margin-left",
    "marker-end",
    "marker-start",
    "opacity",
    "opacity-name",
    "shadow",
    "shrink-to-fit",
    "stroke",
    "text-align",
    "text-indent",
    "text-outline",
    "text-shadow",
    "textarea-horizontal-align",
    "textarea-vertical-align",
    "wrap-option",
    "writing-mode",
];

struct Style {
    settings: Settings,
    /// For a slide or a sheet.
    is_hidden: bool,
    drawn: Vec<(&'static str, String)>,
    list: Option<String>,
    parent: Option<String>,
}

#[derive(Default)]
pub(in crate::office) struct Styles {
    /// By family, and then by name.
    families: HashMap<String, HashMap<String, Style>>,
    fonts: HashMap<String, Font>,
    pub(super) lists: HashMap<String, ListStyle>,
    /// How headings are numbered.
    pub(super) outline: Option<ListStyle>,
}

impl Styles {
    /// Adds the styles of a part, in place of any with the same names.
    pub(in crate::office) fn add(&mut self, root: Node) {
        for node in content(root).filter(|group| name(*group) != "body").flat_map(content) {
            let own_name = attribute(node, "name").unwrap_or_default().to_owned();
            match name(node) {
                "font-face" => {
                    self.fonts.insert(own_name, Font::named(attribute(node, "font-family").unwrap_or("")));
                }
                "list-style" => drop(self.lists.insert(own_name, ListStyle::new(node))),
                "outline-style" => self.outline = Some(ListStyle::new(node)),
                "style" => {
                    let is_off =
                        |it| is_false(attribute(it, "display")) || attribute(it, "visibility") == Some("hidden");
                    let style = Style {
                        settings: find(node, &["text-properties"]).map(|it| self.settings(it)).unwrap_or_default(),
                        is_hidden: content(node).any(is_off),
                        drawn: drawn(node),
                        list: attribute(node, "list-style-name").map(str::to_owned),
                        parent: attribute(node, "parent-style-name").map(str::to_owned),
                    };
                    let family = attribute(node, "family").unwrap_or_default().to_owned();
                    self.families.entry(family).or_default().insert(own_name, style);
                }
                _ => {}
            }
        }
    }

    fn settings(&self, properties: Node) -> Settings {
        let script = |position: &str| match position.split(' ').next().unwrap_or_default() {
            "super" => Script::Raised,
            "sub" => Script::Lowered,
            percent => Script::of_height(percent.trim_end_matches('%').parse().unwrap_or(0.0), LEAST_RAISE),
        };
        let declared = |font| self.fonts.get(font).copied().unwrap_or_else(|| Font::named(font));
        Settings {
            script: attribute(properties, "text-position").map(script),
            // LibreOffice Calc writes only the line's type.
            is_struck: ["text-line-through-style", "text-line-through-type"]
                .into_iter()
                .filter_map(|it| attribute(properties, it))
                .map(|line| line != "none")
                .min(),
            is_hidden: attribute(properties, "display").map(|display| display == "none"),
            font: attribute(properties, "font-name")
                .map(declared)
                .or(attribute(properties, "font-family").map(Font::named)),
        }
    }

    /// A style and those that it inherits from, nearest first.
    fn lineage(&self, family: &str, name: Option<&str>) -> impl Iterator<Item = &Style> {
        let family = name.and_then(|_| self.families.get(family));
        let first = family.and_then(|family| family.get(name?));
        std::iter::successors(first, move |style| family?.get(style.parent.as_ref()?)).take(MAX_ANCESTORS)
    }

    pub(in crate::office) fn look(&self, family: &str, name: Option<&str>, inherited: Look) -> Look {
        let lineage: Vec<_> = self.lineage(family, name).collect();
        lineage.iter().rev().fold(inherited, |look, style| style.settings.over(look))
    }

    pub(in crate::office) fn is_hidden(&self, family: &str, name: Option<&str>) -> bool {
        self.lineage(family, name).next().is_some_and(|style| style.is_hidden)
    }

    /// One of [`DRAWN`], from the style of a page, shape, cell, paragraph or span.
    pub(super) fn drawn(&self, node: Node, property: &str) -> Option<&str> {
        let style = node.attributes().find(|it| it.name() == "style-name")?;
        let family = match name(node) {
            "span" => "text",
            "p" | "h" => "paragraph",
            "table-cell" => "table-cell",
            "page" | "master-page" => "drawing-page",
            _ if style.namespace().is_some_and(|it| it.contains("presentation")) => "presentation",
            _ => "graphic",
        };
        let mut all = self.lineage(family, Some(style.value())).flat_map(|style| &style.drawn);
        all.find(|(own, _)| *own == property).map(|(_, value)| value.as_str())
    }

    /// Whether a line has an arrow's head at its start, and at its end.
    pub(super) fn heads(&self, line: Node) -> [bool; 2] {
        ["marker-start", "marker-end"].map(|end| self.drawn(line, end).is_some_and(|head| !head.is_empty()))
    }

    /// The name of the list style that a paragraph's style gives it. An empty one turns numbers off.
    pub(super) fn list_of(&self, paragraph: Node) -> Option<&str> {
        self.lineage("paragraph", attribute(paragraph, "style-name")).find_map(|style| style.list.as_deref())
    }
}

fn drawn(style: Node) -> Vec<(&'static str, String)> {
    // A colour that suits itself to the ground goes before a stated one.
    let is_automatic = content(style).any(|it| is_true(attribute(it, "use-window-font-color")));
    let stated = content(style).flat_map(|it| it.attributes());
    let stated = stated.filter_map(|it| Some((*DRAWN.iter().find(|own| **own == it.name())?, it.value().to_owned())));
    is_automatic.then(|| ("color", String::new())).into_iter().chain(stated).collect()
}
