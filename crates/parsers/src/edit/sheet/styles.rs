//! The workbook's cell styles. The old ones never change, and one is added only if no other is the same.

use std::collections::HashMap;
use std::ops::Range;

use batas_documents::model::Format;
use batas_documents::{CellFormat, Problem};
use roxmltree::Node;

use super::formats;
use crate::edit::{Outcome, escaped, exact_part, refuse};
use crate::office::sheets::xlsx::tags::{Tag, spliced, tags};
use crate::office::xml::{self, attribute, children, content, find, is_false, number};
use crate::workbook::book::Book;

/// Lower numbers are those of formats that are built in.
const FIRST_OWN_FORMAT: usize = 164;
/// The most that Excel opens.
const MAX_STYLES: usize = 65_490;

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
}

/// One of the part's lists.
#[derive(Default)]
struct List {
    span: Option<Range<usize>>,
    /// The markup of each entry, and how many of them the file has.
    entries: Vec<String>,
    stored: usize,
}

impl List {
    fn index_of(&mut self, entry: String) -> usize {
        self.entries.iter().position(|other| *other == entry).unwrap_or_else(|| {
            self.entries.push(entry);
            self.entries.len() - 1
        })
    }
}

#[derive(Default)]
pub(super) struct Styles {
    pub part: String,
    markup: String,
    prefix: String,
    number_formats: List,
    fonts: List,
    fills: List,
    styles: List,
    codes: HashMap<usize, String>,
    all: Vec<Style>,
    general: Style,
    dated: HashMap<(usize, DateFormat), usize>,
    formatted: HashMap<CellFormat, HashMap<usize, usize>>,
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
        let entries = |list, entry| {
            children(root, list)
                .take(1)
                .flat_map(content)
                .map(move |it| xml::descendants(it, entry).next().unwrap_or(it))
        };
        let list = |list, entry| {
            let entries: Vec<_> = entries(list, entry).map(|node: Node| markup[node.range()].to_owned()).collect();
            List { span: find(root, &[list]).map(|node| node.range()), stored: entries.len(), entries }
        };
        let code = |node| Some((number(node, "numFmtId")?, attribute(node, "formatCode")?.to_owned()));
        let mut styles = Self {
            part,
            prefix: tags(&markup).next().ok_or(Problem::Damaged)?.prefix().to_owned(),
            number_formats: list("numFmts", "numFmt"),
            fonts: list("fonts", "font"),
            fills: list("fills", "fill"),
            styles: list("cellXfs", "xf"),
            // Conditional formats have some too, and no two may share a number.
            codes: xml::descendants(root, "numFmt")
                .filter(|it| number(*it, "numFmtId") >= Some(FIRST_OWN_FORMAT))
                .filter_map(code)
                .collect(),
            ..Self::default()
        };
        styles.codes.extend(entries("numFmts", "numFmt").filter_map(code));
        for node in entries("cellXfs", "xf") {
            let is_unlocked = find(node, &["protection"]).is_some_and(|it| is_false(attribute(it, "locked")));
            styles.all.push(styles.described(number(node, "numFmtId").unwrap_or(0), is_unlocked));
        }
        Ok(Self { markup: markup.clone(), ..styles })
    }

    fn described(&self, id: usize, is_unlocked: bool) -> Style {
        let code = self.codes.get(&id).map(String::as_str);
        Style {
            format: code.map_or_else(|| Format::built_in(id), Format::new),
            is_text: code.map_or(id == 49, |code| code == "@"),
            is_percentage: code.map_or(matches!(id, 9 | 10), |code| code.contains("0%")),
            is_unlocked,
        }
    }

    pub(super) fn get(&self, index: usize) -> &Style {
        self.all.get(index).unwrap_or(&self.general)
    }

    /// `markup` is the style `like` with some changes. `parts` name what it is to take from another list.
    fn add(&mut self, like: usize, markup: &str, parts: &[(&str, &str, usize)]) -> Outcome<usize> {
        let old = tags(markup).next().ok_or(Problem::Damaged)?;
        let set = |tag: String, (name, flag, id): &(&str, &str, usize)| match tag {
            tag if Tag::new(&tag).number(name) == Some(*id) && Tag::new(&tag).get(flag) != Some("0") => tag,
            tag => Tag::new(&Tag::new(&tag).with(name, id)).with(flag, 1),
        };
        let tag = parts.iter().fold(old.text.to_owned(), set);
        let style = self.described(Tag::new(&tag).number("numFmtId").unwrap_or(0), self.all[like].is_unlocked);
        let markup = tag + &markup[old.end()..];
        let index = if markup == self.styles.entries[like] { like } else { self.styles.index_of(markup) };
        if index >= MAX_STYLES {
            return refuse("It has as many cell styles as Excel allows.");
        }
        self.all.extend((index == self.all.len()).then_some(style));
        Ok(index)
    }

    /// A style like the one given that shows a date.
    pub(super) fn for_date(&mut self, index: usize, format: DateFormat) -> Outcome<usize> {
        let Some(style) = self.all.get(index) else {
            return refuse("It lacks the style that a date needs. Give the date with type: \"text\".");
        };
        if let Some(known) = style.format.is_date().then_some(&index).or(self.dated.get(&(index, format))) {
            return Ok(*known);
        }
        let markup = self.styles.entries[index].clone();
        let new = self.add(index, &markup, &[("numFmtId", "applyNumberFormat", format as usize)])?;
        self.dated.insert((index, format), new);
        Ok(new)
    }

    /// A style like the one given, but for what the format says.
    pub(super) fn with_format(&mut self, index: usize, format: &CellFormat) -> Outcome<usize> {
        if *format == (CellFormat { width: format.width, ..CellFormat::default() }) {
            return Ok(index);
        }
        if let Some(known) = self.formatted.get(format).and_then(|known| known.get(&index)) {
            return Ok(*known);
        }
        // Excel reserves the first two fills.
        let is_whole = !self.fonts.entries.is_empty() && (format.fill.is_none() || self.fills.entries.len() > 1);
        let Some(mut markup) = self.styles.entries.get(index).filter(|_| is_whole).cloned() else {
            return refuse("Its list of styles is incomplete. Open it in a spreadsheet program and save it again.");
        };
        let (p, mut parts) = (self.prefix.clone(), Vec::new());
        if format.bold.is_some() || format.italic.is_some() || format.color.is_some() {
            let old = tags(&markup).next().and_then(|tag| self.fonts.entries.get(tag.number("fontId")?));
            let font = formats::font(old.unwrap_or(&self.fonts.entries[0]), format, &p)?;
            parts.push(("fontId", "applyFont", self.fonts.index_of(font)));
        }
        if let Some(colour) = &format.fill {
            parts.push(("fillId", "applyFill", self.fills.index_of(formats::fill(colour, &p)?)));
        }
        if let Some(code) = &format.number_format {
            parts.push(("numFmtId", "applyNumberFormat", self.number_format(code)?));
        }
        if format.align.is_some() || format.wrap.is_some() {
            markup = formats::aligned(&markup, format, &p);
            parts.push(("applyAlignment", "applyAlignment", 1));
        }
        let new = self.add(index, &markup, &parts)?;
        self.formatted.entry(format.clone()).or_default().insert(index, new);
        Ok(new)
    }

    fn number_format(&mut self, code: &str) -> Outcome<usize> {
        if code.eq_ignore_ascii_case("General") {
            return Ok(0);
        }
        formats::check_number_format(code)?;
        let known = self.codes.iter().filter(|(_, other)| *other == code).map(|(id, _)| *id).min();
        let id = known
            .unwrap_or_else(|| self.codes.keys().fold(FIRST_OWN_FORMAT, |next, id| next.max(id.saturating_add(1))));
        if !self.number_formats.entries.iter().any(|entry| Tag::new(entry).number("numFmtId") == Some(id)) {
            let entry = format!(r#"<{}numFmt numFmtId="{id}" formatCode="{}"/>"#, self.prefix, escaped(code));
            self.number_formats.entries.push(entry);
        }
        self.codes.insert(id, code.to_owned());
        Ok(id)
    }

    /// The part, if anything was added to it.
    pub(super) fn changed_part(&self) -> Option<String> {
        let (p, mut changes) = (&self.prefix, Vec::new());
        for list in [&self.number_formats, &self.fonts, &self.fills, &self.styles]
            .into_iter()
            .filter(|it| it.entries.len() > it.stored)
        {
            let (added, count) = (list.entries[list.stored..].concat(), list.entries.len());
            // Only the number formats can be missing, and they come first.
            let Some(span) = list.span.clone() else {
                let place = tags(&self.markup).next()?.end();
                changes.push((place..place, format!(r#"<{p}numFmts count="{count}">{added}</{p}numFmts>"#)));
                continue;
            };
            let old = &self.markup[span.clone()];
            let (start, end) = (tags(old).next()?, tags(old).last()?);
            let inside = old.get(start.end()..end.start).unwrap_or_default();
            changes.push((
                span,
                format!("{}{inside}{added}</{}>", Tag::new(&start.with("count", count)).opened(), start.full_name()),
            ));
        }
        (!changes.is_empty()).then(|| spliced(&self.markup, changes))
    }
}
