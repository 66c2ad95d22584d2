//! The arguments of `read_text_file`, and the lines and the part of a document that they choose.

use std::ops::RangeInclusive;

use batas_documents::{Kind, Part};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, clip, schema::Declared};

/// For `pages`, `sheet` and `range`, each of which is kept with the text that it chose.
const ADDRESS_BYTES: usize = 1024;

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct TextArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    /// Only this many lines
    pub head: Option<u64>,
    /// Only the last N lines
    pub tail: Option<u64>,
    /// First line, from 1
    #[argument(kind = FROM_ONE)]
    pub start_line: Option<u64>,
    #[argument(kind = FROM_ONE)]
    pub end_line: Option<u64>,
    /// As startLine
    pub offset: Option<u64>,
    /// As head
    pub limit: Option<u64>,
    pub line_numbers: bool,
    /// Such as windows-1251; default UTF-8
    pub encoding: Option<&'a str>,
    /// Of a PDF or slides: 3-5,9
    pub pages: Option<&'a str>,
    pub sheet: Option<&'a str>,
    /// Cells: B2:F40
    pub range: Option<&'a str>,
    /// text: of notebooks, mail, RTF and HTML; changes: Word's tracked ones; formats: cells'
    pub view: Option<View>,
    /// The last page's nextCursor
    pub cursor: Option<&'a str>,
}

/// How to read a file that can be read in several ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Declared)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Raw,
    Text,
    Changes,
    Formats,
}

/// Which lines are asked for.
#[derive(Clone, Copy)]
pub(super) enum Span {
    From { first: u64, count: Option<u64> },
    Last(u64),
}

impl TextArgs<'_> {
    pub(super) fn span(&self) -> Result<Span> {
        let start = either(("startLine", self.start_line), ("offset", self.offset.map(|offset| offset.max(1))))?;
        let head = either(("head", self.head), ("limit", self.limit))?;
        let first = start.unwrap_or(1).max(1);
        match (self.tail, self.end_line) {
            (Some(_), _) if head.is_some() => {
                Err(Error::refused("Cannot specify both head and tail parameters simultaneously"))
            }
            (Some(_), _) if start.is_some() => {
                Err(Error::refused("Cannot specify both startLine and tail. Use startLine with head for a range."))
            }
            (Some(_), Some(_)) => {
                Err(Error::refused("Cannot specify both endLine and tail. Use startLine with endLine for a range."))
            }
            (Some(count), None) => Ok(Span::Last(count)),
            (None, Some(last)) if last < first => {
                Err(Error::refused(format!("endLine ({last}) is before startLine ({first}). Both count from 1.")))
            }
            (None, last) => {
                let count = either(("head", head), ("endLine", last.map(|last| last - first + 1)))?;
                Ok(Span::From { first, count })
            }
        }
    }

    /// The part of a file of this kind. An argument that means nothing in it gets a notice.
    pub(super) fn part(&self, kind: Option<Kind>, notices: &mut Vec<String>) -> Result<Part> {
        let (has_pages, has_sheets) = (kind.is_some_and(Kind::has_pages), kind.is_some_and(Kind::has_sheets));
        let mut address = |name: &str, value: Option<&str>, applies: bool, formats: &str| match value {
            Some(value) if value.len() > ADDRESS_BYTES => {
                Err(Error::refused(format!("`{name}` is longer than {ADDRESS_BYTES} bytes.")))
            }
            Some(value) if value.trim().is_empty() => Ok(None),
            Some(_) if !applies => {
                notices.push(format!("Ignored `{name}`, which is for {formats}. startLine and endLine choose lines."));
                Ok(None)
            }
            value => Ok(value.map(str::to_owned)),
        };
        let pages = address("pages", self.pages, has_pages, "PDFs and slides")?;
        let sheet = address("sheet", self.sheet, has_sheets, "spreadsheets")?;
        let range = address("range", self.range, has_sheets, "spreadsheets")?;
        let shows_changes = self.view == Some(View::Changes);
        if shows_changes && kind != Some(Kind::Docx) {
            return Err(Error::refused("view: \"changes\" is only for Word documents (.docx). Leave it out."));
        }
        let shows_formats = self.view == Some(View::Formats);
        if shows_formats && kind != Some(Kind::Xlsx) {
            return Err(Error::refused("view: \"formats\" is only for .xlsx and .xlsm workbooks. Leave it out."));
        }
        Ok(Part {
            shows_changes,
            shows_formats,
            pages: pages.as_deref().map(parse_pages).transpose()?.unwrap_or_default(),
            sheet,
            range,
            ..Part::default()
        })
    }
}

/// The value that two arguments both set.
fn either((name, value): (&str, Option<u64>), (other_name, other): (&str, Option<u64>)) -> Result<Option<u64>> {
    if value.zip(other).is_some_and(|(value, other)| value != other) {
        return Err(Error::refused(format!("`{name}` and `{other_name}` ask for different lines. Give only one.")));
    }
    Ok(value.or(other))
}

/// From `3-5,9` or `7-`, as ranges that are in order and do not touch.
fn parse_pages(text: &str) -> Result<Vec<RangeInclusive<usize>>> {
    let number = |text: &str| text.trim().parse().ok().filter(|number| *number > 0);
    let range = |text: &str| match text.split_once(['-', '–']) {
        Some((first, last)) if last.trim().is_empty() => Some((number(first)?, usize::MAX)),
        Some((first, last)) => number(first).zip(number(last)).filter(|(first, last)| first <= last),
        None => number(text).map(|page| (page, page)),
    };
    let mut asked = text.split(',').map(range).collect::<Option<Vec<(usize, usize)>>>().ok_or_else(|| {
        Error::refused(format!(
            "Invalid `pages`: {:?}. Pages count from 1: write \"3\", \"3-5,9\", or \"7-\" for 7 to the end.",
            clip(text, 60)
        ))
    })?;
    asked.sort_unstable();
    let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
    for (first, last) in asked {
        match ranges.last_mut() {
            Some(earlier) if first - 1 <= *earlier.end() => *earlier = *earlier.start()..=last.max(*earlier.end()),
            _ => ranges.push(first..=last),
        }
    }
    Ok(ranges)
}
