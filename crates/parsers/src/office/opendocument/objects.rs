//! OpenDocument's frames and shapes: pictures, equations, charts, embedded objects and form controls.

use std::collections::{HashMap, HashSet};

use batas_documents::model::{Block, Chart, Inline, Points, Series, Spans, general, one_line};
use roxmltree::{Node, NodeId};

use super::styles::Styles;
use super::{Reader, repeats};
use crate::office::drawing::{self, titled};
use crate::office::package::resolve;
use crate::office::xml::{
    self, attribute, characters, characters_at, children, content, descendants, find, is_true, name,
};
use crate::{Result, math};

pub(super) fn is_shape(node: Node) -> bool {
    let shapes =
        ["custom-shape", "rect", "ellipse", "circle", "line", "polyline", "polygon", "path", "connector", "caption"];
    matches!(name(node), "frame" | "control" | "measure" | "regular-polygon" | "scene") || shapes.contains(&name(node))
}

/// The characters of a shape's paragraphs, to tell whether it has any and to name it by.
pub(super) fn words(shape: Node) -> String {
    one_line(&descendants(shape, "p").map(characters).collect::<Vec<_>>().join(" "))
}

pub(super) fn is_text_box(node: Node) -> bool {
    is_shape(node) && attribute(node, "class").is_none() && !words(node).is_empty()
}

fn description(shape: Node) -> String {
    titled(&characters_at(shape, &["title"]), &characters_at(shape, &["desc"]))
}

enum Object {
    Equation(Inline),
    Chart(Chart),
    Other,
}

impl Reader<'_> {
    /// What stands for a shape in its line, and whether [`Self::shape_content`] has more to say.
    pub(super) fn shape_mark(&self, shape: Node) -> (Spans, bool) {
        let mark = |kind, about: &str| Spans::from(Inline::mark(kind, about));
        let described = description(shape);
        if name(shape) == "control" {
            let shown = attribute(shape, "control").and_then(|id| self.controls.get(id));
            return (shown.cloned().unwrap_or_else(|| mark("Form control, not shown", &described)), false);
        }
        // A frame's first child is its content. Those after it are pictures of the same.
        let first = content(shape).next().filter(|_| name(shape) == "frame");
        match first.map(name) {
            Some("object" | "object-ole") => match self.object(shape) {
                Object::Equation(equation) => (equation.into(), false),
                Object::Chart(_) => (Spans::default(), true),
                Object::Other => (drawing::embedded("", &described).into(), false),
            },
            Some("image") => (mark("Picture", &described), true),
            Some("plugin" | "applet" | "floating-frame") => {
                (mark("Media, not shown", first.and_then(|it| attribute(it, "href")).unwrap_or(&described)), false)
            }
            _ if !described.is_empty() => (mark("Drawing", &described), true),
            // A slide counts its shapes without text, and has them all in one mark.
            None if words(shape).is_empty() && !shape.ancestors().any(|above| name(above) == "page") => {
                (mark("Drawing", ""), false)
            }
            _ => (Spans::default(), true),
        }
    }

    pub(super) fn shape_content(&mut self, shape: Node, to: &mut Vec<Block>) -> Result<()> {
        match self.object(shape) {
            Object::Chart(chart) => to.push(drawing::described_chart(chart, &description(shape))),
            _ if self.sight.is_some() => {
                let content = self.content(shape)?;
                to.extend(self.sight.as_ref().map(|sight| sight.outline(shape, content)).unwrap_or_default());
            }
            _ => self.blocks(shape, to)?,
        }
        Ok(())
    }

    fn object(&self, frame: Node) -> Object {
        let read = |root: Node| match (name(root), find(root, &["body", "chart", "chart"])) {
            ("math", _) => Object::Equation(math::mathml(&root.into())),
            (_, Some(found)) => Object::Chart(chart(found)),
            _ => Object::Other,
        };
        let stored = find(frame, &["object"]).and_then(|object| {
            if let Some(inline) = object.first_element_child().filter(|it| matches!(name(*it), "math" | "document")) {
                return Some(read(inline));
            }
            let part = self.package.part(&resolve(attribute(object, "href")?, "content.xml")).ok()?;
            Some(read(xml::parse_with_doctype(&part).ok()?.root_element()))
        });
        stored.unwrap_or(Object::Other)
    }
}

/// Its own table has names in the first row, and categories in the first column.
fn chart(node: Node) -> Chart {
    let cell = |cell: Node| {
        let value = attribute(cell, "value").and_then(|value| value.parse::<f64>().ok());
        let shown = match value {
            Some(value) if value.is_nan() => String::new(),
            Some(value) => general(value),
            None => words(cell),
        };
        std::iter::repeat_n(shown, repeats(cell, "number-columns-repeated"))
    };
    let rows: Vec<Vec<_>> = descendants(node, "table-row").map(|row| content(row).flat_map(cell).collect()).collect();
    let column = |index: usize| -> Points {
        let cells = rows.iter().skip(1).enumerate();
        cells
            .filter_map(|(position, row)| Some((position, row.get(index).filter(|it| !it.is_empty())?.clone())))
            .collect()
    };
    let names = rows.first().into_iter().flatten().enumerate().skip(1);
    let mut series: Vec<_> = names
        .map(|(index, name)| Series {
            name: name.clone(),
            categories: column(0),
            values: column(index),
            cells: String::new(),
        })
        .collect();
    if series.is_empty() {
        let cells = descendants(node, "series").filter_map(|series| attribute(series, "values-cell-range-address"));
        series.extend(cells.map(|cells| Series { cells: cells.to_owned(), ..Series::default() }));
    }
    let title = |owner: Node, kind| find(owner, &[kind]).map(words).unwrap_or_default();
    Chart {
        kinds: attribute(node, "class")
            .map(|kind| kind.trim_start_matches("chart:").replace("circle", "pie"))
            .into_iter()
            .collect(),
        title: titled(&title(node, "title"), &title(node, "subtitle")),
        axes: descendants(node, "axis").map(|axis| title(axis, "title")).collect(),
        series,
    }
}

/// What each control of a `forms` element shows, by its id.
pub(super) fn controls(forms: Node) -> impl Iterator<Item = (String, Spans)> {
    forms.descendants().filter_map(|node| {
        let label = attribute(node, "label").unwrap_or_default();
        let ticked = |is_ticked| Spans::ticked(is_ticked, label);
        let shown = match name(node) {
            "checkbox" => ticked(attribute(node, "current-state") == Some("checked")),
            "radio" => ticked(is_true(attribute(node, "current-selected"))),
            "fixed-text" | "frame" => label.into(),
            "button" => Inline::mark("Button", label).into(),
            "grid" | "image" | "image-frame" | "password" | "generic-control" => return None,
            kind => {
                let chosen = children(node, "option").filter(|it| is_true(attribute(*it, "current-selected")));
                let value = match kind {
                    "listbox" => chosen.filter_map(|it| attribute(it, "label")).collect::<Vec<_>>().join(", "),
                    _ => attribute(node, "current-value")
                        .or(attribute(node, "value"))
                        .map_or_else(|| words(node), str::to_owned),
                };
                let value = if value.is_empty() {
                    Block::of(Inline::unfilled(Vec::new()))
                } else {
                    Block::of(&*one_line(&value))
                };
                Inline::inset(attribute(node, "name").unwrap_or("Field"), vec![value]).into()
            }
        };
        Some((attribute(node, "id")?.to_owned(), shown))
    })
}

/// The lines that join a slide's shapes with text, and a count of the shapes that say nothing. With them come the lines
/// whose ends no other shape's words could be taken for.
pub(super) fn connections(slide: Node, styles: &Styles) -> (Vec<Block>, HashSet<NodeId>) {
    let is_drawn = |node: &Node| is_shape(*node) && !node.ancestors().any(|above| name(above) == "notes");
    let shapes: Vec<_> = slide.descendants().filter(is_drawn).collect();
    let by_id: HashMap<_, _> = shapes.iter().filter_map(|shape| Some((attribute(*shape, "id")?, *shape))).collect();
    let mut uses = HashMap::new();
    shapes.iter().for_each(|shape| *uses.entry(words(*shape)).or_insert(0) += 1);
    let (mut blocks, mut named, mut silent) = (Vec::new(), HashSet::new(), 0);
    for shape in shapes.into_iter().filter(|shape| !matches!(name(*shape), "frame" | "control")) {
        let end = |wanted| Some(words(*by_id.get(attribute(shape, wanted)?)?)).filter(|words| !words.is_empty());
        match (end("start-shape"), end("end-shape")) {
            (Some(start), Some(end)) => {
                named.extend([&start, &end].iter().all(|end| uses.get(*end) == Some(&1)).then(|| shape.id()));
                blocks.push(Block::Connector { ends: [start, end], heads: styles.heads(shape) });
            }
            _ => silent += usize::from(words(shape).is_empty() && description(shape).is_empty()),
        }
    }
    blocks.extend(drawing::silent_shapes(silent));
    (blocks, named)
}
