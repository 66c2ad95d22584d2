//! A workbook, as a stream of typed cells.
//!
//! A reader hands a [`SheetSink`] each wanted sheet's cells by row and then by column, and asks as it goes whether
//! more is wanted. A cell is borrowed and nothing of it is formatted beforehand, so a sink pays only for what it uses.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Address, Area, Block, Format, Look, Spans};
use crate::Problem;

#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// The cells that it uses, if the file says so.
    pub used: Option<Area>,
}

pub trait SheetSink {
    /// `index` is the sheet's place in the workbook. Only the cells in `area` will be given.
    fn start_sheet(&mut self, index: usize, sheet: &Sheet, area: Area) -> Result<(), Problem>;

    fn cell(&mut self, cell: &Cell) -> Result<(), Problem>;

    /// Not called for a sheet in which the sink came to have enough.
    fn end_sheet(&mut self) -> Result<(), Problem> {
        Ok(())
    }

    /// Reading stops for good once this is true. It is asked between rows.
    fn has_enough(&self) -> bool {
        false
    }

    /// If not, a formula may come as [`Formula::Unknown`], which saves putting it together.
    fn wants_formulas(&self) -> bool {
        true
    }

    /// If not, merged cells and what lies on a sheet may be left out, which saves a second pass over it.
    fn wants_attachments(&self) -> bool {
        true
    }

    fn layout(&mut self, _layout: Layout) {}

    /// A comment, link, drawing or the like, with the cell that it is about.
    fn attachment(&mut self, _about: Option<Address>, _content: Vec<Block>) {}

    /// A sentence on what is missing or may be out of date.
    fn remark(&mut self, _sentence: &str) {}
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// It comes before the row's cells.
    HiddenRow(usize),
    HiddenColumns(RangeInclusive<usize>),
    /// It comes before the area's first cell, except in a large sheet.
    Merged(Area),
}

#[derive(Clone, Default)]
pub struct Style {
    pub format: Format,
    pub look: Look,
    /// What does not change its text, in words: `bold, fill #FFFF00`. It is known only in an .xlsx file.
    pub appearance: Arc<str>,
}

impl Style {
    /// `formats` are the workbook's own, by their ids.
    pub fn new(format: usize, formats: &HashMap<usize, Format>, look: Option<&Look>) -> Self {
        let format = formats.get(&format).cloned().unwrap_or_else(|| Format::built_in(format));
        Self { format, look: look.copied().unwrap_or_default(), appearance: Arc::default() }
    }
}

/// A stretch of a cell's text. Without a look of its own it has the cell's.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub text: String,
    pub look: Option<Look>,
}

impl Run {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), look: None }
    }

    /// Splits text where its look changes. The binary formats count those places in UTF-16 units.
    pub fn split(text: &str, changes: impl Iterator<Item = (usize, Look)>) -> Vec<Self> {
        let mut changes = changes.peekable();
        if changes.peek().is_none() {
            return vec![Self::plain(text)];
        }
        let (mut runs, mut run, mut units) = (Vec::new(), Self::plain(""), 0);
        for character in text.chars() {
            while let Some((_, look)) = changes.next_if(|(start, _)| *start <= units) {
                runs.push(std::mem::replace(&mut run, Self { text: String::new(), look: Some(look) }));
            }
            run.text.push(character);
            units += character.len_utf16();
        }
        runs.push(run);
        runs
    }
}

/// What a cell stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Empty,
    /// A formula's result that was never worked out, or is known to be stale.
    NotCalculated,
    /// Excel keeps dates as numbers too; see [`Cell::moment`].
    Number(f64),
    Truth(bool),
    Text(&'a [Run]),
    /// Such as `#N/A`.
    Error(&'a str),
    /// A date, time or duration that the file spells out. It is in ISO form.
    Moment(&'a str),
    /// A picture or linked data.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula<'a> {
    /// Without its `=`. One with many results `fills` those cells.
    Known {
        text: &'a str,
        fills: Option<Area>,
    },
    Unknown,
}

impl<'a> Formula<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::Known { text, fills: None }
    }
}

/// [`render::shown`](crate::render::shown) gives the text that it displays.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub at: Address,
    pub value: Value<'a>,
    pub formula: Option<Formula<'a>>,
    pub style: &'a Style,
    /// Its workbook counts days from 1904.
    pub is_1904: bool,
    /// OpenDocument stores what is displayed beside the value.
    pub displayed: Option<&'a Spans>,
}

impl<'a> Cell<'a> {
    /// The date, time or duration in ISO form, if it holds one.
    pub fn moment(&self) -> Option<Cow<'a, str>> {
        match self.value {
            Value::Moment(moment) => Some(moment.into()),
            Value::Number(days) if self.style.format.is_date() => {
                Some(self.style.format.plain(days, self.is_1904).into())
            }
            _ => None,
        }
    }

    /// The value with no format and no notation: `0.15` for 15%, and a date in ISO form. Empty if there is none.
    pub fn bare(&self) -> Cow<'a, str> {
        match self.value {
            Value::Empty | Value::NotCalculated | Value::Object => "".into(),
            Value::Number(number) => self.style.format.plain(number, self.is_1904).into(),
            Value::Truth(is_true) => (if is_true { "TRUE" } else { "FALSE" }).into(),
            Value::Text([run]) => run.text.as_str().into(),
            Value::Text(runs) => runs.iter().map(|run| run.text.as_str()).collect(),
            Value::Error(word) | Value::Moment(word) => word.into(),
        }
    }
}
