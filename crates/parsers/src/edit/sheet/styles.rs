//! The workbook's cell styles. One is added only for a date in a cell that would show it as a bare number.

use std::collections::HashMap;
use std::ops::Range;

use batas_documents::Problem;
use batas_documents::model::Format;
use roxmltree::Node;

use super::book::Book;
use crate::edit::{Outcome, exact_part, refuse};
use crate::office::sheets::xlsx::tags::{Tag, spliced, tags};
use crate::office::xml::{self, attribute, children, content, find, is_false, number};

/// Each is the number of a format that is built in, and shows as the reader's system writes dates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DateFormat {
    Day = 14,
    Time = 21,
    DayAndTime = 22,
}

#[derive(Clone, Default)]
pub(super) struct Style {
    pub format: Format,
    /// Whatever is typed into the cell stays text.
    pub is_text: bool,
    pub is_percentage: bool,
    /// It may be changed on a protected sheet.
    pub is_unlocked: bool,
    span: Range<usize>,
}

#[derive(Default)]
pub(super) struct Styles {
    pub part: String,
    markup: String,
    /// The element that lists them.
    list: Range<usize>,
    all: Vec<Style>,
    general: Style,
    added: String,
    /// The style that was added for each style and format.
    dated: HashMap<(usize, DateFormat), usize>,
}

impl Styles {
    pub(super) fn read(book: &Book) -> Outcome<Self> {
        let (part, package) = (book.part_of("styles", "xl/styles.xml"), &book.links.package);
        if package.clone().stream(&part)?.is_none() {
            return Ok(Self::default());
        }
        let markup = exact_part(package, &part)?;
        let document = xml::parse(&markup)?;
        let root = document.root_element();
        let formats = children(root, "numFmts").flat_map(|all| children(all, "numFmt"));
        let codes: HashMap<_, _> =
            formats.filter_map(|node| Some((number(node, "numFmtId")?, attribute(node, "formatCode")?))).collect();
        let style = |node: Node| {
            let node = xml::descendants(node, "xf").next().unwrap_or(node);
            let id = number(node, "numFmtId").unwrap_or(0);
            let code = codes.get(&id).copied();
            Style {
                format: code.map_or_else(|| Format::built_in(id), Format::new),
                is_text: code.map_or(id == 49, |code| code == "@"),
                is_percentage: code.map_or(matches!(id, 9 | 10), |code| code.contains("0%")),
                is_unlocked: find(node, &["protection"]).is_some_and(|it| is_false(attribute(it, "locked"))),
                span: node.range(),
            }
        };
        let list = find(root, &["cellXfs"]);
        let all = list.into_iter().flat_map(content).map(style).collect();
        let list = list.map(|list| list.range()).unwrap_or_default();
        Ok(Self { part, markup, list, all, ..Self::default() })
    }

    pub(super) fn get(&self, index: usize) -> &Style {
        self.all.get(index).unwrap_or(&self.general)
    }

    /// A style like the one given that shows a date.
    pub(super) fn for_date(&mut self, index: usize, format: DateFormat) -> Outcome<usize> {
        let Some(style) = self.all.get(index) else {
            return refuse("It lacks the style that a date needs. Give the date with type: \"text\".");
        };
        if style.format.is_date() {
            return Ok(index);
        }
        if let Some(known) = self.dated.get(&(index, format)) {
            return Ok(*known);
        }
        let old = &self.markup[style.span.clone()];
        let tag = tags(old).next().ok_or(Problem::Damaged)?;
        self.added += &Tag::new(&tag.with("numFmtId", format as usize)).with("applyNumberFormat", 1);
        self.added += &old[tag.end()..];
        self.dated.insert((index, format), self.all.len());
        self.all.push(Style { format: Format::built_in(format as usize), ..style.clone() });
        Ok(self.all.len() - 1)
    }

    /// The part, if styles were added to it.
    pub(super) fn changed_part(&self) -> Option<String> {
        let list = self.markup.get(self.list.clone()).filter(|_| !self.added.is_empty())?;
        let (start, end) = (tags(list).next()?, tags(list).last()?);
        let changes =
            vec![(start.span(), start.with("count", self.all.len())), (end.start..end.start, self.added.clone())];
        Some(spliced(&self.markup, vec![(self.list.clone(), spliced(list, changes))]))
    }
}
