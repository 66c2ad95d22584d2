//! A chart, from the copy of its data that the file keeps for drawing it. In a workbook,
//! the cells themselves take the place of that copy.

use std::collections::BTreeMap;

use batas_documents::model::{Chart, Format, Points, Series, one_line};
use roxmltree::Node;

use crate::office::xml::{attribute, characters, characters_at, children, descendants, find, name, number, switch};

/// Well over what is shown of a chart.
pub(in crate::office) const POINTS_READ: usize = 4000;

/// What a cell that a chart draws holds.
pub(in crate::office) enum Point {
    Number(f64),
    Text(String),
    /// Such as an error. Unlike text, it is shown among numbers too.
    Word(String),
}

/// By their position in a row or column. Empty cells are left out.
pub(in crate::office) type Values = BTreeMap<usize, Point>;

/// Gives the cells that a chart's reference names, with or without the hidden ones.
pub(in crate::office) type ChartCells<'a> = &'a dyn Fn(&str, bool) -> Option<Values>;

/// From a `chartSpace`, of the first kind or of the one that Office 2016 added.
pub(super) fn office(root: Node, workbook: Option<ChartCells>) -> Chart {
    let skips_hidden = switch(root, &["chart", "plotVisOnly"]) == Some(true);
    let current = |data: Node| workbook?(&cells(data), skips_hidden);
    let label = |owner: Node| match find(owner, &["tx"]).and_then(current).as_ref().and_then(Values::first_key_value) {
        Some((_, Point::Text(text) | Point::Word(text))) if !label(owner).is_empty() => one_line(text),
        _ => label(owner),
    };
    let is_1904 = switch(root, &["date1904"]) == Some(true);
    let points = |data: Node| points(data, is_1904, &current);
    let mut chart = Chart { title: find(root, &["chart", "title"]).map(label).unwrap_or_default(), ..Chart::default() };
    for part in find(root, &["chart", "plotArea"]).iter().flat_map(Node::children) {
        if let Some(kind) = name(part).strip_suffix("Chart") {
            chart.kinds.push(kind.trim_end_matches("3D").to_owned());
        }
        chart.axes.extend(find(part, &["title"]).map(label));
        for series in children(part, "ser") {
            let data = |wanted: &[&str]| series.children().find(|child| wanted.contains(&name(*child)));
            let read = |data: Option<Node>| data.map(points).unwrap_or_default();
            let values = data(&["val", "yVal"]);
            let (name, categories) = (label(series), read(data(&["cat", "xVal"])));
            let sizes = data(&["bubbleSize"]).map(|sizes| Series {
                name: format!("{name} (size)"),
                categories: categories.clone(),
                values: read(Some(sizes)),
                cells: cells(sizes),
            });
            chart.series.push(Series {
                name,
                categories,
                values: read(values),
                cells: values.map(cells).unwrap_or_default(),
            });
            chart.series.extend(sizes);
        }
        for series in children(part, "series") {
            chart.kinds.extend(attribute(series, "layoutId").map(str::to_owned));
            let id = find(series, &["dataId"]).and_then(|id| attribute(id, "val"));
            let mut all = children(root, "chartData").flat_map(|all| children(all, "data"));
            let Some(data) = all.find(|data| attribute(*data, "id") == id) else { continue };
            let read = |wanted| find(data, &[wanted]).map(points).unwrap_or_default();
            let cells = find(data, &["numDim"]).map(cells).unwrap_or_default();
            chart.series.push(Series {
                name: label(series),
                categories: read("strDim"),
                values: read("numDim"),
                cells,
            });
        }
    }
    chart
}

/// A title or a series' name, typed in or taken from a cell.
fn label(owner: Node) -> String {
    let Some(label) = find(owner, &["tx"]) else { return String::new() };
    let piece = |node: Node| match name(node) {
        "t" => characters(node),
        "v" => characters(node) + " ",
        "p" | "br" => " ".to_owned(),
        _ => String::new(),
    };
    one_line(&label.descendants().map(piece).collect::<String>())
}

fn cells(data: Node) -> String {
    descendants(data, "f").next().map(characters).unwrap_or_default()
}

fn points(data: Node, is_1904: bool, current: &dyn Fn(Node) -> Option<Values>) -> Points {
    let code = descendants(data, "formatCode").next().map(characters).unwrap_or_default();
    let format = Format::new(&code);
    let show = |value| if code.contains('%') { format.show(value, is_1904) } else { format.plain(value, is_1904) };
    let mut points = Points::new();
    // Categories may have levels, such as quarters and then their years.
    for point in descendants(data, "pt") {
        let stored =
            if point.first_element_child().is_some() { characters_at(point, &["v"]) } else { characters(point) };
        let is_number = point.ancestors().take(3).any(|above| name(above).starts_with("num"));
        let shown = match stored.parse() {
            Ok(value) if is_number => show(value),
            _ => stored,
        };
        let inner = points.entry(number(point, "idx").unwrap_or(0)).or_default();
        *inner = if inner.is_empty() { shown } else { format!("{shown} / {inner}") };
    }
    let Some(values) = (!points.is_empty()).then(|| current(data)).flatten() else { return points };
    let holds_numbers = data.descendants().any(|below| name(below).starts_with("num"));
    // Those past the last that is read are only counted.
    let mut copy = std::mem::take(&mut points);
    if !values.is_empty() {
        points = copy.split_off(&POINTS_READ);
    }
    for (position, held) in values {
        let shown = match held {
            Point::Text(_) if holds_numbers => continue,
            Point::Number(value) if holds_numbers => show(value),
            // As a label, a number shows in its cell's format, which only the copy has.
            Point::Number(value) => copy.remove(&position).unwrap_or_else(|| show(value)),
            Point::Text(text) | Point::Word(text) => text,
        };
        points.insert(position, shown);
    }
    points
}
