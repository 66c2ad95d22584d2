//! The texts of a slide in the order in which they were read, each with its place.

use std::collections::{HashMap, HashSet};

use batas_documents::model::Block;
use roxmltree::NodeId;

use super::shape::{self, Shape};
use super::writing::{SIZE_UNIT, USUAL_SIZE};
use super::{Scene, foot, title};
use crate::office::drawing::arrange::Role;
use crate::office::drawing::rectangle::Rectangle;

/// In letters.
pub(super) const MAX_LABEL: usize = 25;

/// A shape's words, or a table.
pub(super) struct Text {
    pub ink: Rectangle,
    pub frame: Rectangle,
    /// The frames of the text boxes that were read as a table.
    pub cells: Vec<Rectangle>,
    /// An empty line comes between it and the text before.
    pub is_apart: bool,
    pub is_list: bool,
    /// It has a fill or an outline, or its layout has set its place aside.
    pub is_framed: bool,
    /// Its first line heads the others.
    pub has_heading: bool,
    /// Without the empty ones. A table has none.
    pub lines: Vec<String>,
    pub font: (usize, bool),
    /// A table of text boxes is no one shape.
    pub node: Option<NodeId>,
}

/// Without the title, and the small print at the foot, whose place says nothing.
pub(super) fn as_read(blocks: &[Block], scene: &Scene) -> Vec<Text> {
    let shapes = &scene.shapes;
    let Some(first) = shapes.first() else { return Vec::new() };
    let by_node: HashMap<_, _> = shapes.iter().map(|shape| (shape.node.id(), shape)).collect();
    let owner = |node: &u32| {
        first.node.document().get_node(NodeId::new(*node))?.ancestors().find_map(|it| by_node.get(&it.id()).copied())
    };
    let (mut runs, mut texts, mut met) = (Vec::new(), Vec::<Text>::new(), HashSet::new());
    gather(blocks, false, &mut runs);
    let mut is_apart = false;
    for run in runs {
        let Run::Words { nodes, is_item } = run else {
            is_apart = true;
            continue;
        };
        let owners: Vec<_> = nodes.iter().filter_map(owner).collect();
        if let Some(last) = texts.last_mut().filter(|last| owners.iter().any(|it| last.node == Some(it.node.id()))) {
            last.has_heading |= is_item && !last.is_list;
            last.is_list |= is_item;
            is_apart = false;
        }
        let own: Vec<_> = owners.into_iter().filter(|it| met.insert(it.node.id())).collect();
        if let Some(text) = Text::of(&own).filter(|text| !is_aside(text, &own, scene)) {
            texts.push(Text { is_apart: std::mem::take(&mut is_apart), is_list: is_item, ..text });
        }
    }
    // A text box may serve as the title.
    let is_headline = |own: &Text| {
        let is_lower = |other: &Text| other.ink.top > own.ink.top + own.ink.height / 2.0 && other.font.0 < own.font.0;
        texts[1..].iter().all(|other| is_lower(other) || (1..own.font.0 / 2).contains(&other.font.0))
    };
    // Two lines with nothing under them are more likely all that the slide says.
    let most_lines = if texts.len() > 1 { title::MAX_LINES } else { 1 };
    if texts.first().is_some_and(|first| (1..=most_lines).contains(&first.lines.len()) && is_headline(first)) {
        texts.remove(0);
    }
    texts
}

/// It is at the foot, or in small print at the head.
fn is_aside(text: &Text, own: &[&Shape], scene: &Scene) -> bool {
    let ([shape], Some((_, height))) = (own, scene.size) else { return false };
    let is_at_head = text.lines.len() <= 2 && text.font.0 <= foot::MAX_FONT && text.ink.bottom() < 0.12 * height;
    (text.lines.len() == 1 && text.ink.top > 0.92 * height)
        || (is_at_head && !text.lines.is_empty())
        || scene.sight.role(shape.node) == Role::SmallPrint
}

enum Run {
    Gap,
    /// The node of a paragraph, or those of a table.
    Words {
        nodes: Vec<u32>,
        is_item: bool,
    },
}

fn gather(blocks: &[Block], is_item: bool, to: &mut Vec<Run>) {
    for block in blocks {
        match block {
            Block::Gap => to.push(Run::Gap),
            Block::Paragraph(paragraph) if !block.is_blank() => {
                to.extend(paragraph.element.map(|element| Run::Words { nodes: vec![element.node], is_item }));
            }
            Block::Group(content) => gather(content, is_item, to),
            Block::Item { content, marker, .. } => gather(content, marker.is_some(), to),
            Block::Table(rows) => {
                let mut cells = Vec::new();
                rows.iter().flat_map(|row| &row.cells).for_each(|cell| gather(&cell.content, false, &mut cells));
                let nodes =
                    cells.into_iter().flat_map(|it| if let Run::Words { nodes, .. } = it { nodes } else { vec![] });
                // Its bars show where it starts and ends.
                to.extend([Run::Gap, Run::Words { nodes: nodes.collect(), is_item: false }, Run::Gap]);
            }
            _ => {}
        }
    }
}

impl Text {
    /// Several shapes are the cells of a table.
    fn of(shapes: &[&Shape]) -> Option<Self> {
        let ink = shapes.iter().map(|it| it.ink()).reduce(Rectangle::around)?;
        let cells: Vec<_> = shapes.iter().map(|it| it.frame).collect();
        let table = Self {
            ink,
            frame: cells.iter().copied().reduce(Rectangle::around)?,
            cells,
            is_apart: false,
            is_list: false,
            is_framed: true,
            has_heading: false,
            lines: Vec::new(),
            font: (0, false),
            node: None,
        };
        let [shape] = shapes else { return Some(table) };
        let lines: Vec<_> = shape.writing.lines.iter().filter(|it| it.has_words()).collect();
        let has_heading = matches!(lines[..], [first, second, ..]
            if first.size > second.size || (first.words.len() <= MAX_LABEL && second.words.len() > 2 * MAX_LABEL));
        shape.has_words.then(|| Self {
            cells: Vec::new(),
            is_framed: shape.draws || shape.role == shape::Role::Placeholder,
            has_heading,
            lines: lines.iter().map(|it| it.words.trim().to_owned()).collect(),
            font: shape.writing.font,
            node: Some(shape.node.id()),
            ..table
        })
    }

    pub(super) fn letters(&self) -> usize {
        self.lines.iter().map(|line| line.chars().count()).sum()
    }

    /// That of its font, in the unit of places.
    pub(super) fn size(&self) -> f64 {
        SIZE_UNIT * if self.font.0 == 0 { USUAL_SIZE } else { self.font.0 } as f64
    }

    /// It is a list, prose or a box of its own. Bare short lines may each go with a line beside them.
    pub(super) fn stands_alone(&self) -> bool {
        let is_prose = self.letters() > 2 * MAX_LABEL * self.lines.len();
        self.is_list || is_prose || (self.is_framed && !self.is_label())
    }

    /// As a heading does from its text.
    pub(super) fn stands_out(&self, other: &Self) -> bool {
        let is_more = other.is_list || other.lines.len() > self.lines.len() || other.letters() > 2 * self.letters();
        let is_shorter = self.font.0 == other.font.0 && is_more;
        !self.is_list && (self.font.0 > other.font.0 || (self.font.1 && !other.font.1) || is_shorter)
    }

    pub(super) fn is_label(&self) -> bool {
        (1..=MAX_LABEL).contains(&self.letters())
    }

    pub(super) fn is_figure(&self) -> bool {
        matches!(&self.lines[..], [only] if is_figure(only))
    }

    /// They play the same part, as two headings do.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_far_shorter = |a: &Self, b: &Self| a.is_label() && b.letters() > MAX_LABEL.max(4 * a.letters());
        self.font.0.abs_diff(other.font.0) <= self.font.0.max(other.font.0) / 8
            && (self.font.1, self.is_figure()) == (other.font.1, other.is_figure())
            && !is_far_shorter(self, other)
            && !is_far_shorter(other, self)
    }
}

/// Perhaps with a unit.
pub(super) fn is_figure(line: &str) -> bool {
    let count = |is_kind: fn(char) -> bool| line.chars().filter(|it| is_kind(*it)).count();
    count(char::is_numeric) > 0 && count(char::is_alphabetic) <= 2
}
