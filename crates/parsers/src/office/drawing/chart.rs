//! A chart as a mark and a table, from the copy of its data that the file keeps for drawing it. In a workbook,
//! the cells themselves take the place of that copy.

use std::collections::{BTreeMap, BTreeSet};

use batas_documents::model::Format;
use roxmltree::Node;

use super::titled;
use crate::Result;
use crate::office::package::ChartCells;
use crate::office::sheets::xlsx::plotted::{POINTS_READ, Values};
use crate::office::sheets::xlsx::stored::Held;
use crate::office::xml::{attribute, characters, characters_at, children, descendants, find, name, number, switch};
use crate::office::{mark, one_line};
use crate::text::Text;

/// Beyond this a chart is a curve, and its numbers would bury the document.
const MAX_POINTS: usize = 1000;

/// Values by their position, which may have gaps.
pub(in crate::office) type Points = BTreeMap<usize, String>;

#[derive(Default)]
pub(in crate::office) struct Series {
    pub name: String,
    pub categories: Points,
    pub values: Points,
    /// The cells that it draws, for a file that keeps no copy of them.
    pub cells: String,
}

#[derive(Default)]
pub(in crate::office) struct Chart {
    /// Such as "bar".
    pub kinds: Vec<String>,
    pub title: String,
    pub axes: Vec<String>,
    pub series: Vec<Series>,
}

impl Chart {
    pub(in crate::office) fn write(mut self, described: &str, text: &mut Text) -> Result<()> {
        self.kinds.dedup();
        let kind =
            if self.kinds.is_empty() { "Chart".to_owned() } else { format!("Chart ({})", self.kinds.join(", ")) };
        text.line(&mark(&kind, &titled(&self.title, described)))?;
        self.axes.retain(|axis| !axis.is_empty());
        if !self.axes.is_empty() {
            text.line(&format!("Axes: {}", self.axes.join("; ")))?;
        }
        let (kept, missing): (Vec<_>, Vec<_>) = self.series.iter().partition(|series| !series.values.is_empty());
        for group in kept.chunk_by(|a, b| a.categories == b.categories) {
            let names = group.iter().map(|series| series.name.clone());
            text.row(&std::iter::once(String::new()).chain(names).collect::<Vec<_>>())?;
            let positions: BTreeSet<_> = group.iter().flat_map(|series| series.values.keys()).collect();
            for position in positions.iter().take(MAX_POINTS) {
                let category = match &group[0].categories {
                    categories if categories.is_empty() => position.saturating_add(1).to_string(),
                    categories => categories.get(position).cloned().unwrap_or_default(),
                };
                let values = group.iter().map(|series| series.values.get(position).cloned().unwrap_or_default());
                text.row(&std::iter::once(category).chain(values).collect::<Vec<_>>())?;
            }
            if positions.len() > MAX_POINTS {
                text.line(&format!("[{} more points, not shown]", positions.len() - MAX_POINTS))?;
            }
        }
        for series in missing {
            text.line(&mark("Series, values not shown", &format!("{} {}", series.name, series.cells)))?;
        }
        Ok(())
    }
}

/// From a `chartSpace`, of the first kind or of the one that Office 2016 added.
pub(super) fn office(root: Node, workbook: Option<ChartCells>) -> Chart {
    let skips_hidden = switch(root, &["chart", "plotVisOnly"]) == Some(true);
    let current = |data: Node| workbook?(&cells(data), skips_hidden);
    let label = |owner: Node| match find(owner, &["tx"]).and_then(current).as_ref().and_then(Values::first_key_value) {
        Some((_, Held::Text(text) | Held::Word(text))) if !label(owner).is_empty() => one_line(text),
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
            Held::Text(_) if holds_numbers => continue,
            Held::Nothing => continue,
            Held::Number(value) if holds_numbers => show(value),
            // As a label, a number shows in its cell's format, which only the copy has.
            Held::Number(value) => copy.remove(&position).unwrap_or_else(|| show(value)),
            Held::Truth(truth) => truth.to_string().to_uppercase(),
            Held::Text(text) | Held::Word(text) => text,
        };
        points.insert(position, shown);
    }
    points
}
