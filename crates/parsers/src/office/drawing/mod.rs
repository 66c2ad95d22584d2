//! Shapes, pictures, charts and diagrams, whose markup Word, PowerPoint and Excel share.

pub(super) mod arrange;
pub(super) mod chart;
mod diagram;
mod paragraphs;

use std::collections::HashMap;

use roxmltree::Node;

use super::package::Source;
use super::trace::SLIDE_PARTS;
use super::xml::{self, attribute, children, content, descendants, find, is_true, name};
use super::{mark, one_line};
use crate::Result;
use crate::text::Text;
use arrange::{Item, Rectangle};

/// The shapes of a slide, a group, or a drawing on a sheet.
pub(super) fn shapes(source: &Source, parent: Node, text: &mut Text) -> Result<()> {
    let mut items = Vec::new();
    for node in content(parent) {
        let words = Text::nested_lines(|text| shape(source, node, text))?;
        let is_box = name(node) == "sp" && placeholder(node).is_none() && has_words(node);
        items.push(Item { words, rectangle: rectangle(node).filter(|_| is_box) });
    }
    arrange::write(&items, text)
}

fn shape(source: &Source, node: Node, text: &mut Text) -> Result<()> {
    if !properties(node).is_some_and(|properties| is_true(attribute(properties, "hidden"))) {
        return shown_shape(source, node, text);
    }
    // Excel keeps a hidden stand-in for each form control, which is read from its own part.
    if descendants(node, "compatExt").next().is_some() {
        return Ok(());
    }
    match Text::nested(|text| shown_shape(source, node, text))? {
        words if words.is_empty() => Ok(()),
        words => text.line(&format!("[hidden: {words}]")),
    }
}

fn shown_shape(source: &Source, node: Node, text: &mut Text) -> Result<()> {
    let described = properties(node).map(description).unwrap_or_default();
    match name(node) {
        "sp" => match placeholder(node) {
            Some("title" | "ctrTitle") => text.heading(1, &Text::nested(|text| body(source, node, false, text))?)?,
            Some("sldNum" | "sldImg") => {}
            kind => {
                if find(node, &["spPr", "blipFill"]).is_some() {
                    text.line(&mark("Picture", &described))?;
                } else if !described.is_empty() {
                    text.line(&mark("Drawing", &described))?;
                }
                body(source, node, kind == Some("obj"), text)?;
            }
        },
        "pic" => {
            let has = |wanted| descendants(node, wanted).next().is_some();
            let is_sound = has("audioFile") || has("wavAudioFile");
            let kind = if has("videoFile") {
                "Video"
            } else if is_sound {
                "Sound"
            } else {
                "Picture"
            };
            text.line(&mark(kind, &described))?;
        }
        "graphicFrame" => match find(node, &["graphic", "graphicData"]) {
            Some(data) => graphic(source, data, &described, text)?,
            None => text.line(&mark("Drawing", &described))?,
        },
        "contentPart" => text.line(&mark("Ink", &described))?,
        "control" => text.line(&mark("Form control, not shown", attribute(node, "name").unwrap_or_default()))?,
        "bg" if descendants(node, "blip").next().is_some() => text.line(&mark("Background picture", ""))?,
        "p" => paragraphs::write(source, std::iter::once(node), false, text)?,
        "timing" | "extLst" => {}
        _ => {
            if !described.is_empty() {
                text.line(&mark("Drawing", &described))?;
            }
            shapes(source, node, text)?;
        }
    }
    match properties(node).and_then(|properties| source.address(find(properties, &["hlinkClick"])?)) {
        Some(address) => text.line(&mark("Link", address)),
        None => Ok(()),
    }
}

/// The text in a shape or a table's cell.
pub(super) fn body(source: &Source, shape: Node, is_bulleted: bool, text: &mut Text) -> Result<()> {
    let paragraphs = children(shape, "txBody").flat_map(|body| children(body, "p"));
    paragraphs::write(source, paragraphs, is_bulleted, text)
}

/// A table, chart, diagram or embedded object, from its `graphicData`.
pub(super) fn graphic(source: &Source, data: Node, described: &str, text: &mut Text) -> Result<()> {
    if let Some(table) = find(data, &["tbl"]) {
        for row in children(table, "tr") {
            // A cell that a merged one covers may still hold the text that it had before.
            let cell = |cell| match is_true(attribute(cell, "hMerge")) || is_true(attribute(cell, "vMerge")) {
                true => Ok((String::new(), None)),
                false => Ok((Text::nested(|text| body(source, cell, false, text))?, Some(cell.id()))),
            };
            text.row(&source.row(row, children(row, "tc").map(cell).collect::<Result<_>>()?, SLIDE_PARTS))?;
        }
        Ok(())
    } else if let Some(chart) = find(data, &["chart"]) {
        let cells = source.cells;
        linked(source, xml::link_id(chart), "Chart", described, text, |source, root, text| {
            chart::office(root, cells).write(described, text)?;
            source.linked("chartUserShapes", |root| shapes(source, root, text)).map(drop)
        })
    } else if let Some(ids) = find(data, &["relIds"]) {
        linked(source, attribute(ids, "dm"), "Diagram", described, text, |source, root, text| {
            text.line(&mark("Diagram", described))?;
            diagram::write(source, root, text)
        })
    } else if let Some(object) = descendants(data, "oleObj").next() {
        text.line(&embedded(attribute(object, "progId").unwrap_or_default(), described))
    } else {
        text.line(&mark("Drawing", described))
    }
}

/// Something that has a part of its own. If that is damaged, the rest of the document is still good.
fn linked(
    source: &Source,
    id: Option<&str>,
    kind: &str,
    described: &str,
    text: &mut Text,
    write: impl FnOnce(&Source, Node, &mut Text) -> Result<()>,
) -> Result<()> {
    let lines = id.and_then(|id| source.target(id)).and_then(|part| {
        let source = source.package.source(part).ok()?;
        source.package.parsed(part, |root| Text::nested(|text| write(&source, root, text))).ok()?
    });
    text.line(&lines.unwrap_or_else(|| mark(&format!("{kind}, not shown"), described)))
}

/// The mark for another program's object. `program` is such as `Excel.Sheet.12`.
pub(super) fn embedded(program: &str, described: &str) -> String {
    match program.starts_with("Equation") {
        true => mark("Equation, not shown", described),
        false => mark("Embedded object, not shown", &format!("{program} {described}")),
    }
}

/// The alternative text, from a `cNvPr` or `docPr` element.
pub(super) fn description(properties: Node) -> String {
    let [title, more] = ["title", "descr"].map(|wanted| attribute(properties, wanted).unwrap_or_default());
    titled(title, more)
}

pub(super) fn titled(title: &str, more: &str) -> String {
    match (title.trim(), more.trim()) {
        (title, more) if more.starts_with(title) => more.to_owned(),
        (title, "") => title.to_owned(),
        (title, more) => format!("{}. {more}", title.trim_end_matches('.')),
    }
}

/// The lines that join shapes with text, and a count of the shapes that say nothing.
pub(super) fn connections(source: &Source, root: Node, text: &mut Text) -> Result<()> {
    let all = || descendants(root, "sp").filter(|shape| !shape.ancestors().any(|above| name(above) == "Fallback"));
    let labelled: HashMap<_, _> = all()
        .filter(|shape| has_words(*shape))
        .filter_map(|shape| Some((attribute(properties(shape)?, "id")?, shape)))
        .collect();
    let is_silent = |shape: &Node| {
        let is_marked = find(*shape, &["spPr", "blipFill"]).is_some()
            || properties(*shape).is_some_and(|it| is_true(attribute(it, "hidden")) || !description(it).is_empty());
        let is_text_box = find(*shape, &["nvSpPr", "cNvSpPr"]).is_some_and(|it| is_true(attribute(it, "txBox")));
        !has_words(*shape) && placeholder(*shape).is_none() && !is_marked && !is_text_box
    };
    let mut silent = all().filter(is_silent).count();
    for connector in descendants(root, "cxnSp") {
        let end = |wanted| {
            let shape = labelled.get(attribute(descendants(connector, wanted).next()?, "id")?)?;
            Text::nested(|text| body(source, *shape, false, text)).ok()
        };
        let has_head = |wanted| {
            find(connector, &["spPr", "ln", wanted])
                .and_then(|end| attribute(end, "type"))
                .is_some_and(|it| it != "none")
        };
        match (end("stCxn"), end("endCxn")) {
            (Some(from), Some(to)) => text.line(&connection(&from, has_head("headEnd"), has_head("tailEnd"), &to))?,
            _ => silent += 1,
        }
    }
    silent_shapes(silent, text)
}

pub(super) fn connection(from: &str, points_back: bool, points_on: bool, to: &str) -> String {
    let sign = match (points_back, points_on) {
        (false, false) => '—',
        (false, true) => '→',
        (true, false) => '←',
        (true, true) => '↔',
    };
    mark("Connector", &format!("{} {sign} {}", one_line(from), one_line(to)))
}

pub(super) fn silent_shapes(count: usize, text: &mut Text) -> Result<()> {
    match count {
        0 => Ok(()),
        1 => text.line(&mark("Drawing", "1 shape without text")),
        _ => text.line(&mark("Drawing", &format!("{count} shapes without text"))),
    }
}

fn has_words(shape: Node) -> bool {
    descendants(shape, "t").any(|words| words.text().is_some_and(|words| !words.trim().is_empty()))
}

fn properties<'a, 'i>(shape: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    find(shape.first_element_child().filter(|first| name(*first).starts_with("nv"))?, &["cNvPr"])
}

/// The part that a shape plays in its slide's layout, such as `title`.
pub(super) fn placeholder<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    find(shape, &["nvSpPr", "nvPr", "ph"]).map(|found| attribute(found, "type").unwrap_or("obj"))
}

fn rectangle(shape: Node) -> Option<Rectangle> {
    let length = |element, wanted| attribute(find(shape, &["spPr", "xfrm", element])?, wanted)?.parse().ok();
    Some(Rectangle {
        left: length("off", "x")?,
        top: length("off", "y")?,
        width: length("ext", "cx")?,
        height: length("ext", "cy")?,
    })
}
