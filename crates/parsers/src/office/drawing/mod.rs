//! Shapes, pictures, charts and diagrams, whose markup Word, PowerPoint and Excel share.

mod apart;
pub(super) mod arrange;
pub(crate) mod canvas;
mod captions;
pub(super) mod chart;
mod diagram;
mod ground;
pub(crate) mod levels;
mod opacity;
mod paragraphs;
pub(crate) mod rectangle;
mod survey;
mod tone;

use std::collections::{HashMap, HashSet};

use batas_documents::model::{Block, Chart, Inline, Row, TableCell};
use batas_documents::render::text_of;
use roxmltree::{Node, NodeId};

use super::package::Source;
use super::scene::{Scene, Sight, title};
use super::xml::{self, attribute, children, content, descendants, find, is_true, name};
use arrange::{Item, Role};
use canvas::Canvas;
use chart::ChartCells;
use levels::Levels;
use rectangle::Rectangle;

/// Reads what is drawn in one part.
#[derive(Clone, Copy)]
pub(super) struct Drawing<'a> {
    source: &'a Source<'a>,
    /// Only a drawing in a workbook has them.
    cells: Option<ChartCells<'a>>,
    /// Its text has origins. Charts and diagrams keep second copies of theirs, so it has none there.
    is_editable: bool,
    /// Only a slide has one.
    canvas: Option<&'a Canvas>,
    /// The one shape that is the slide's heading.
    title: Option<NodeId>,
    sight: Option<&'a Sight>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(source: &'a Source<'a>) -> Self {
        Self::on_sheet(source, None)
    }

    pub(super) fn editable(source: &'a Source<'a>) -> Self {
        Self { is_editable: true, ..Self::new(source) }
    }

    pub(super) fn on_sheet(source: &'a Source<'a>, cells: Option<ChartCells<'a>>) -> Self {
        Self { source, cells, is_editable: false, canvas: None, title: None, sight: None }
    }

    /// All that is drawn on a slide, with a mark if its look says more than that.
    pub(super) fn slide(source: &Source, canvas: &Canvas, root: Node) -> Vec<Block> {
        let (shapes, backdrop) = (survey::shapes(root, canvas), canvas.ground.behind(root));
        let scene = Scene::new(shapes, canvas.size, &backdrop, |shape| opacity::is_opaque(shape, source, canvas));
        let (title, sight) = (canvas.title(root, &scene.sight), Some(&scene.sight));
        let mut blocks = Drawing { canvas: Some(canvas), title, sight, ..Drawing::editable(source) }.shapes(root);
        let (connections, named) = Drawing::new(source).connections(root);
        blocks.extend(scene.marks(&blocks, &named));
        blocks.extend(connections);
        blocks
    }

    /// Whether one of a layout's shapes lies over all of a place in its master.
    pub(super) fn covers(layout: &Source, canvas: &Canvas, root: Node, place: Rectangle) -> bool {
        let own = survey::shapes(root, canvas).into_iter().filter(|it| placeholder(it.node).is_none());
        let mut over = own.filter(|it| !it.is_turned && it.solid_part().is_some_and(|part| part.surrounds(place)));
        over.any(|shape| opacity::is_opaque(&shape, layout, canvas))
    }

    /// The shapes of a slide, a group, or a drawing on a sheet.
    pub(super) fn shapes(self, parent: Node) -> Vec<Block> {
        let item = |(layer, node)| {
            let is_box = is_box(node);
            let place =
                self.canvas.map_or_else(|| canvas::rectangle(node).filter(|_| is_box), |canvas| canvas.place(node));
            let place = place.map(|place| self.sight.map_or(place, |sight| sight.as_read(place)));
            let role = self.sight.map_or(Role::Plain, |sight| sight.role(node));
            let font = self.sight.and_then(|sight| sight.font(node));
            Item { content: self.shape(node), place, is_box, layer, role, font }
        };
        let (footers, shapes): (Vec<_>, Vec<_>) = content(parent).partition(|shape| is_footer(*shape));
        let mut blocks = arrange::blocks(shapes.into_iter().enumerate().map(item).collect(), self.canvas.is_some());
        // Those of a notes page are no part of the notes.
        let footers = footers.into_iter().filter(|_| self.canvas.is_some());
        blocks.extend(footers.map(|footer| Block::labelled("Footer", self.shape(footer))));
        blocks
    }

    fn shape(self, node: Node) -> Vec<Block> {
        if !is_hidden(node, self.canvas) && !self.hides(node) {
            self.shown_shape(node)
        } else if descendants(node, "compatExt").next().is_some() {
            // Excel keeps a hidden stand-in for each form control, which is read from its own part.
            Vec::new()
        } else {
            vec![Block::Hidden { condition: None, content: self.shown_shape(node) }]
        }
    }

    /// A shape, or a run of its text.
    fn hides(self, node: Node) -> bool {
        self.sight.is_some_and(|sight| sight.hides(node))
    }

    fn shown_shape(self, node: Node) -> Vec<Block> {
        let described = properties(node).map(description).unwrap_or_default();
        let mark = |kind| vec![Block::mark(kind, &described)];
        let after_description =
            |content| if described.is_empty() { content } else { [mark("Drawing"), content].concat() };
        let has = |wanted| descendants(node, wanted).next().is_some();
        let mut blocks = match name(node) {
            "sp" => match placeholder(node) {
                Some("title" | "ctrTitle") if self.canvas.is_none() || self.title == Some(node.id()) => {
                    title::blocks(self.body(node), &survey::writing(node, self.canvas.unwrap_or(&Canvas::default())))
                }
                Some("sldNum" | "sldImg") => Vec::new(),
                _ if find(node, &["spPr", "blipFill"]).is_some() => [mark("Picture"), self.outline(node)].concat(),
                _ => after_description(self.outline(node)),
            },
            "pic" if has("videoFile") => mark("Video"),
            "pic" if has("audioFile") || has("wavAudioFile") => mark("Sound"),
            "pic" => mark("Picture"),
            "graphicFrame" => match find(node, &["graphic", "graphicData"]) {
                Some(data) => self.graphic(data, &described),
                None => mark("Drawing"),
            },
            "contentPart" => mark("Ink"),
            "control" => vec![Block::mark("Form control, not shown", attribute(node, "name").unwrap_or_default())],
            "bg" if has("blip") => vec![Block::mark("Background picture", "")],
            "p" => self.paragraphs(std::iter::once(node), &Levels::default()),
            "timing" | "extLst" => Vec::new(),
            _ => after_description(self.shapes(node)),
        };
        let address = properties(node).and_then(|properties| self.source.address(find(properties, &["hlinkClick"])?));
        blocks.extend(address.map(|address| Block::mark("Link", address)));
        blocks
    }

    /// The text in a shape or a table's cell.
    pub(super) fn body(self, shape: Node) -> Vec<Block> {
        let levels = self.canvas.unwrap_or(&Canvas::default()).levels(shape);
        self.paragraphs(children(shape, "txBody").flat_map(|body| children(body, "p")), &levels)
    }

    /// The same as it looks on a slide.
    fn outline(self, shape: Node) -> Vec<Block> {
        match self.sight {
            Some(sight) => sight.outline(shape, self.body(shape)),
            None => self.body(shape),
        }
    }

    /// A table, chart, diagram or embedded object, from its `graphicData`.
    pub(super) fn graphic(self, data: Node, described: &str) -> Vec<Block> {
        if let Some(table) = find(data, &["tbl"]) {
            let element = |node| self.is_editable.then(|| self.source.element(node));
            // A cell that a merged one covers may still hold the text that it had before.
            let cell = |cell| match is_true(attribute(cell, "hMerge")) || is_true(attribute(cell, "vMerge")) {
                true => TableCell::default(),
                false => {
                    let fill = find(cell, &["tcPr", "blipFill"]).map(|_| Block::mark("Picture", ""));
                    TableCell {
                        element: element(cell),
                        ..TableCell::of(fill.into_iter().chain(self.body(cell)).collect())
                    }
                }
            };
            let row = |row| Row { cells: children(row, "tc").map(cell).collect(), element: element(row) };
            vec![Block::Table(children(table, "tr").map(row).collect())]
        } else if let Some(chart) = find(data, &["chart"]) {
            self.linked(xml::link_id(chart), "Chart", described, |own, root| {
                let shapes = own.source.linked("chartUserShapes", |root| Ok(own.shapes(root))).ok()?;
                Some(
                    [vec![described_chart(chart::office(root, self.cells), described)], shapes.unwrap_or_default()]
                        .concat(),
                )
            })
        } else if let Some(ids) = find(data, &["relIds"]) {
            self.linked(attribute(ids, "dm"), "Diagram", described, |own, root| {
                Some([vec![Block::mark(diagram::kind(root), described)], own.diagram(root)].concat())
            })
        } else if let Some(object) = descendants(data, "oleObj").next() {
            vec![Block::of(embedded(attribute(object, "progId").unwrap_or_default(), described))]
        } else {
            vec![Block::mark("Drawing", described)]
        }
    }

    /// Something that has a part of its own. If that is damaged, the rest of the document is still good.
    fn linked(
        self,
        id: Option<&str>,
        kind: &str,
        described: &str,
        read: impl FnOnce(Drawing, Node) -> Option<Vec<Block>>,
    ) -> Vec<Block> {
        let blocks = id.and_then(|id| self.source.target(id)).and_then(|part| {
            let source = self.source.package.source(part).ok()?;
            source.package.parsed(part, |root| Ok(read(Drawing::new(&source), root))).ok()??
        });
        blocks.unwrap_or_else(|| vec![Block::mark(format!("{kind}, not shown"), described)])
    }

    /// The lines that join shapes with text, and a count of the shapes that say nothing. With them come the lines whose
    /// ends no other shape's words could be taken for.
    pub(super) fn connections(self, root: Node) -> (Vec<Block>, HashSet<NodeId>) {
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
        let (mut blocks, mut silent) = (Vec::new(), all().filter(is_silent).count());
        let (mut named, mut uses) = (HashSet::new(), None);
        for connector in descendants(root, "cxnSp") {
            let end = |wanted| {
                let shape = labelled.get(attribute(descendants(connector, wanted).next()?, "id")?)?;
                text_of(&self.body(*shape)).ok()
            };
            match (end("stCxn"), end("endCxn")) {
                (Some(from), Some(to)) => {
                    let uses = uses.get_or_insert_with(|| {
                        let mut uses = HashMap::new();
                        let texts = labelled.values().filter_map(|shape| text_of(&self.body(*shape)).ok());
                        texts.for_each(|text| *uses.entry(text).or_insert(0) += 1);
                        uses
                    });
                    named.extend([&from, &to].iter().all(|end| uses.get(*end) == Some(&1)).then(|| connector.id()));
                    let heads = ["headEnd", "tailEnd"].map(|end| has_head(connector, end));
                    blocks.push(Block::Connector { ends: [from, to], heads })
                }
                _ => silent += 1,
            }
        }
        blocks.extend(silent_shapes(silent));
        (blocks, named)
    }
}

/// `end` is `headEnd` or `tailEnd`.
fn has_head(line: Node, end: &str) -> bool {
    find(line, &["spPr", "ln", end]).and_then(|end| attribute(end, "type")).is_some_and(|kind| kind != "none")
}

/// The mark for another program's object. `program` is such as `Excel.Sheet.12`.
pub(super) fn embedded(program: &str, described: &str) -> Inline {
    match program.starts_with("Equation") {
        true => Inline::mark("Equation, not shown", described),
        false => Inline::mark("Embedded object, not shown", &format!("{program} {described}")),
    }
}

pub(super) fn described_chart(chart: Chart, described: &str) -> Block {
    Block::Chart(Box::new(Chart { title: titled(&chart.title, described), ..chart }))
}

pub(super) fn silent_shapes(count: usize) -> Option<Block> {
    let shapes = if count == 1 { "shape" } else { "shapes" };
    (count > 0).then(|| Block::mark("Drawing", &format!("{count} {shapes} without text")))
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

/// By its own setting, or since it lies beside its slide.
pub(crate) fn is_hidden(shape: Node, canvas: Option<&Canvas>) -> bool {
    let is_outermost = shape.parent().is_some_and(|parent| name(parent) == "spTree");
    properties(shape).is_some_and(|properties| is_true(attribute(properties, "hidden")))
        || (is_outermost && canvas.is_some_and(|canvas| canvas.is_beside(shape)))
}

/// The date, the footer or the slide's number, or the header of a notes page.
pub(crate) fn is_footer(shape: Node) -> bool {
    matches!(placeholder(shape), Some("dt" | "ftr" | "hdr" | "sldNum"))
}

fn is_box(shape: Node) -> bool {
    name(shape) == "sp" && placeholder(shape).is_none() && has_words(shape)
}

pub(crate) fn has_words(shape: Node) -> bool {
    descendants(shape, "t").any(|words| words.text().is_some_and(|words| !words.trim().is_empty()))
}

fn properties<'a, 'i>(shape: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    find(shape.first_element_child().filter(|first| name(*first).starts_with("nv"))?, &["cNvPr"])
}

/// The part that a shape plays in its slide's layout, such as `title`.
pub(crate) fn placeholder<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    find(shape, &["nvSpPr", "nvPr", "ph"]).map(|found| attribute(found, "type").unwrap_or("obj"))
}
