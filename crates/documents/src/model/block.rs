//! What starts on a line of its own.

use super::{Address, Chart, Element, Font, Inline, NoteName, Spans};

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Paragraph(Paragraph),
    /// Levels count from 1.
    Heading {
        level: usize,
        marker: Option<Marker>,
        content: Vec<Block>,
    },
    /// Of a list. Depths count from 0. Without a marker, it goes on with the item before it.
    Item {
        depth: usize,
        marker: Option<Marker>,
        content: Vec<Block>,
    },
    Table(Vec<Row>),
    Quote(Vec<Block>),
    /// Space between two blocks. Several are one.
    Gap,
    /// The start of a page, slide or the like. Only those outside any other block can be cited.
    Division(Division),
    /// One thing, such as a shape, whose own gaps do not reach the blocks around it.
    Group(Vec<Block>),
    /// Such as a mail's "Subject". Without content it is left out.
    Labelled {
        label: String,
        content: Vec<Block>,
    },
    SpeakerNotes(Vec<Block>),
    Note(Note),
    Comment(Comment),
    /// What the page does not show, or not if a condition holds.
    Hidden {
        condition: Option<String>,
        content: Vec<Block>,
    },
    /// A header or footer, and the copies that other sections keep, which read the same and are not shown.
    Repeated {
        content: Vec<Block>,
        copies: Vec<Vec<Block>>,
    },
    Chart(Box<Chart>),
    /// A line between the shapes that have these words, and whether it points at each.
    Connector {
        ends: [String; 2],
        heads: [bool; 2],
    },
}

impl Block {
    /// A paragraph that no editor needs to find.
    pub fn of(spans: impl Into<Spans>) -> Self {
        Self::Paragraph(Paragraph { spans: spans.into(), element: None })
    }

    /// A paragraph of one [`Inline::Mark`].
    pub fn mark(kind: impl Into<String>, about: &str) -> Self {
        Self::of(Inline::mark(kind, about))
    }

    pub fn labelled(label: impl Into<String>, content: Vec<Self>) -> Self {
        Self::Labelled { label: label.into(), content }
    }

    /// A paragraph as a heading, an item, or neither.
    pub fn of_role(paragraph: Paragraph, level: Option<usize>, item: Option<(usize, Option<Marker>)>) -> Self {
        let paragraph = Self::Paragraph(paragraph);
        match (level, item) {
            (Some(level), item) => {
                Self::Heading { level, marker: item.and_then(|(_, marker)| marker), content: vec![paragraph] }
            }
            (None, Some((depth, marker))) => Self::Item { depth, marker, content: vec![paragraph] },
            (None, None) => paragraph,
        }
    }

    /// Whether it shows nothing.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Paragraph(paragraph) => paragraph.spans.is_blank(),
            Self::Heading { marker, content, .. } | Self::Item { marker, content, .. } => {
                !marker.as_ref().is_some_and(Marker::says_something) && are_blank(content)
            }
            Self::Table(rows) => rows.iter().flat_map(|row| &row.cells).all(|cell| are_blank(&cell.content)),
            Self::Gap => true,
            Self::Quote(content)
            | Self::Group(content)
            | Self::SpeakerNotes(content)
            | Self::Labelled { content, .. }
            | Self::Note(Note { content, .. })
            | Self::Hidden { content, .. }
            | Self::Repeated { content, .. } => are_blank(content),
            Self::Division(_) | Self::Comment(_) | Self::Chart(_) | Self::Connector { .. } => false,
        }
    }
}

pub fn are_blank(blocks: &[Block]) -> bool {
    blocks.iter().all(Block::is_blank)
}

/// To be called before a table starts, so that it does not read as more rows of the one before.
pub fn keep_apart(blocks: &mut Vec<Block>) {
    fn ends_in_table(blocks: &[Block]) -> bool {
        match blocks.iter().rfind(|block| !block.is_blank()) {
            Some(Block::Group(content)) => ends_in_table(content),
            last => matches!(last, Some(Block::Table(_) | Block::Chart(_))),
        }
    }
    if ends_in_table(blocks) {
        blocks.push(Block::Gap);
    }
}

/// Adds a row to the table that `blocks` end with, or else starts one.
pub fn push_row(blocks: &mut Vec<Block>, row: Row) {
    match blocks.last_mut() {
        Some(Block::Table(rows)) => rows.push(row),
        _ => blocks.push(Block::Table(vec![row])),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paragraph {
    pub spans: Spans,
    pub element: Option<Element>,
}

/// What stands before an item.
#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    Bullet,
    /// A bullet that is a tick, a cross or a box.
    Sign(char),
    /// As the page shows it, such as `4.2` or `(c)`.
    Number(String),
}

impl Marker {
    pub fn bullet(stored: &str, font: Font) -> Self {
        match stored.chars().next().and_then(|stored| font.draws(stored)) {
            Some(drawn) if "✓✔✗✘☐☑☒".contains(drawn) => Self::Sign(drawn),
            _ => Self::Bullet,
        }
    }

    /// It is shown even with no text, as in the first column of many tables.
    pub fn says_something(&self) -> bool {
        *self != Self::Bullet
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub cells: Vec<TableCell>,
    pub element: Option<Element>,
}

impl<S: AsRef<str>> FromIterator<S> for Row {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let cell = |text: S| TableCell::of(vec![Block::of(text.as_ref())]);
        Self { cells: texts.into_iter().map(cell).collect(), element: None }
    }
}

/// A column that a merged cell covers has the default one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableCell {
    pub content: Vec<Block>,
    pub element: Option<Element>,
    /// How many steps its text is set in, as the label of a part is under that of its sum.
    pub indent: u8,
}

impl TableCell {
    pub fn of(content: Vec<Block>) -> Self {
        Self { content, ..Self::default() }
    }
}

/// Numbers count from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Division {
    Page(usize),
    Slide {
        number: usize,
        is_hidden: bool,
    },
    /// One of the web pages that a book is made of.
    Section(usize),
    /// Of a notebook. `run` is the count of the run that made its output.
    Cell {
        number: usize,
        kind: String,
        run: Option<u64>,
    },
    /// What the notebook's cell of this number printed, under a title such as "Error".
    Output {
        cell: usize,
        title: &'static str,
    },
    /// Such as "Footnotes". It is not cited.
    Titled(String),
}

/// What a [`Inline::Reference`] refers to.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub name: NoteName,
    pub author: Option<String>,
    pub is_resolved: bool,
    pub content: Vec<Block>,
}

/// One that no text refers to: on a slide, a cell, or the paragraph before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comment {
    pub on: Option<Address>,
    /// It may be empty.
    pub author: String,
    pub is_reply: bool,
    pub is_resolved: bool,
    pub content: Vec<Block>,
}
