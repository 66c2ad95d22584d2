//! .ods files, whose sheets all lie in one part.
//!
//! The part is streamed. A cell that holds more than plain text is copied out, without namespaces,
//! and given to the reader of OpenDocument text.

use std::io::BufRead;

use batas_documents::Problem;
use batas_documents::limits::PART_BYTES;
use batas_documents::model::{
    Address, Area, Cell, Formula, Layout, Look, MAX_COLUMNS, MAX_ROWS, Run, Sheet, Spans, Style, Value, clock, general,
    one_line,
};
use memchr::memmem::Finder;
use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use super::reading::Reading;
use crate::office::opendocument;
use crate::office::package::Package;
use crate::office::stream::{self, Stream, attribute, number};
use crate::office::xml::{self, content, descendants, is_true, name};
use crate::{Result, damaged};

const CONTENT: &str = "content.xml";
const SHEET_START: &str = "<table:table ";

pub(super) fn read(package: &Package, reading: &mut Reading) -> Result<()> {
    let mut rich = opendocument::Reader::new(package);
    let mut margins = Vec::new();
    if let Some(shared) = package.optional("styles.xml")? {
        let shared = xml::parse_with_doctype(&shared)?;
        rich.styles.add(shared.root_element());
        margins = page_margins(shared.root());
    }
    let sheet_start = Finder::new(SHEET_START);
    let mut package = package.clone();
    let mut stream = package.stream(CONTENT)?.ok_or(Problem::Damaged)?;
    own_styles(&mut stream, &mut rich)?;
    drop(stream);

    let (mut sheets, mut starts) = (Vec::new(), Vec::new());
    let mut stream = package.stream(CONTENT)?.ok_or(Problem::Damaged)?;
    while stream.skip_to(&sheet_start)? {
        let (start, mut buffer) = (stream.position(), Vec::new());
        if let Event::Start(tag) = stream::events(&mut stream).read_event_into(&mut buffer).map_err(damaged)?
            && let Some(name) = attribute(&tag, "name")
        {
            let is_hidden = rich.styles.is_hidden("table", attribute(&tag, "style-name").as_deref());
            sheets.push(Sheet { name: name.into_owned(), is_hidden, used: None });
            starts.push(start);
        }
    }
    drop(stream);

    let mut stream = package.stream(CONTENT)?.ok_or(Problem::Damaged)?;
    reading.each_sheet(sheets, |index, reading| {
        // A table within a cell has been passed with its sheet.
        let Some(distance) = starts[index].checked_sub(stream.position()) else { return Ok(()) };
        std::io::copy(&mut std::io::Read::take(&mut stream, distance), &mut std::io::sink()).map_err(damaged)?;
        Table { events: stream::events(&mut stream), rich: &mut rich, columns: Vec::new(), buffer: Vec::new() }
            .read(reading)?;
        margins.drain(..).for_each(|(kind, words)| reading.margin(kind, &words));
        Ok(())
    })
}

fn own_styles(stream: &mut Stream, rich: &mut opendocument::Reader) -> Result<()> {
    let (mut events, mut buffer, mut markup) = (stream::events(stream), Vec::new(), String::from("<styles>"));
    loop {
        buffer.clear();
        match events.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) => match tag.local_name().into_inner() {
                "font-face-decls" | "automatic-styles" => markup += &copy(&tag, &mut events)?,
                "body" | "spreadsheet" => break,
                _ => {}
            },
            Event::Eof => break,
            _ => {}
        }
    }
    rich.styles.add(xml::parse(&(markup + "</styles>"))?.root_element());
    Ok(())
}

/// The words that the first page style prints on each page, without fields such as the page's number.
fn page_margins(styles: roxmltree::Node) -> Vec<(&'static str, String)> {
    let margins = descendants(styles, "master-page").take(1).flat_map(content);
    let shown = margins.filter(|margin| !xml::is_false(xml::attribute(*margin, "display")));
    let words = |margin: roxmltree::Node| {
        let typed = margin
            .descendants()
            .filter(|it| it.is_text() && it.parent().is_some_and(|it| matches!(name(it), "p" | "span")));
        let kind = if name(margin).starts_with("header") { "header" } else { "footer" };
        (kind, one_line(&typed.filter_map(|it| it.text()).collect::<Vec<_>>().join(" ")))
    };
    shown.map(words).collect()
}

struct Table<'a, 'p, R> {
    events: Reader<R>,
    rich: &'a mut opendocument::Reader<'p>,
    /// The look of each column's cells, for those that have no style.
    columns: Vec<Look>,
    buffer: Vec<u8>,
}

/// A cell, which may stand for many that are alike.
#[derive(Default)]
struct Stored {
    column: usize,
    repeats: usize,
    held: Held,
    displayed: Spans,
    formula: Option<String>,
    style: Style,
}

#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    Number(f64),
    Truth(bool),
    Moment(String),
    Text([Run; 1]),
    Error(String),
}

impl<R: BufRead> Table<'_, '_, R> {
    fn read(mut self, reading: &mut Reading) -> Result<()> {
        let (mut buffer, mut row) = (Vec::new(), 0);
        while !reading.is_done_at(row) {
            buffer.clear();
            let tag = match self.events.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) => tag,
                Event::End(tag) if tag.local_name().into_inner() == "table" => break,
                Event::Eof => return Err(Problem::Damaged),
                _ => continue,
            };
            let is_hidden = attribute(&tag, "visibility").is_some_and(|visibility| visibility != "visible");
            match tag.local_name().into_inner() {
                "table-column" => {
                    let first = self.columns.len();
                    let end =
                        first.saturating_add(number(&tag, "number-columns-repeated").unwrap_or(1)).min(MAX_COLUMNS);
                    self.columns.resize(end, self.look(attribute(&tag, "default-cell-style-name").as_deref()));
                    if is_hidden && end > first {
                        reading.sink.layout(Layout::HiddenColumns(first..=end - 1));
                    }
                }
                "table-row" => {
                    let end = row.saturating_add(number(&tag, "number-rows-repeated").unwrap_or(1)).min(MAX_ROWS);
                    if end <= reading.area.first.row {
                        self.events.read_to_end_into(tag.name(), &mut self.buffer).map_err(damaged)?;
                        row = end;
                        continue;
                    }
                    let cells = self.row(row, reading)?;
                    for row in (row.max(reading.area.first.row)..end).take_while(|_| !cells.is_empty()) {
                        if reading.is_done_at(row) {
                            break;
                        }
                        if is_hidden {
                            reading.sink.layout(Layout::HiddenRow(row));
                        }
                        cells.iter().try_for_each(|cell| cell.write(row, reading))?;
                    }
                    row = end;
                }
                "shapes" | "forms" => {
                    let markup = copy(&tag, &mut self.events)?;
                    reading.attach(None, self.rich.of(xml::parse(&markup)?.root_element())?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn look(&self, style: Option<&str>) -> Look {
        self.rich.styles.look("table-cell", style, Look::default())
    }

    /// The cells of a row that hold something.
    fn row(&mut self, row: usize, reading: &mut Reading) -> Result<Vec<Stored>> {
        let (mut buffer, mut cells, mut column) = (Vec::new(), Vec::new(), 0usize);
        loop {
            buffer.clear();
            match self.events.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) => {
                    let cell = self.cell(&tag, Address { row, column }, reading)?;
                    column = column.saturating_add(cell.repeats);
                    if !matches!(cell.held, Held::Nothing) || cell.formula.is_some() {
                        cells.push(cell);
                    }
                }
                Event::End(_) => return Ok(cells),
                Event::Eof => return Err(Problem::Damaged),
                _ => {}
            }
        }
    }

    fn cell(&mut self, tag: &BytesStart, at: Address, reading: &mut Reading) -> Result<Stored> {
        let mut cell = Stored { column: at.column, repeats: 1, ..Stored::default() };
        let (mut last, mut look) = (at, self.columns.get(at.column).copied().unwrap_or_default());
        let (mut is_text, mut is_error) = (false, false);
        for (name, value) in stream::attributes(tag) {
            let count = || value.parse::<usize>().unwrap_or(1).clamp(1, MAX_ROWS);
            match name {
                "number-columns-repeated" => cell.repeats = count(),
                "number-columns-spanned" => last.column = last.column.saturating_add(count() - 1),
                "number-rows-spanned" => last.row += count() - 1,
                "style-name" => look = self.look(Some(&value)),
                "value-type" => (is_text, is_error) = (is_text || value == "string", is_error || value == "error"),
                "value" => cell.held = value.parse().map_or(Held::Nothing, Held::Number),
                "date-value" => cell.held = Held::Moment(value.trim_end_matches("T00:00:00").to_owned()),
                "time-value" => cell.held = Held::Moment(iso_seconds(&value).map_or_else(|| value.to_string(), clock)),
                "boolean-value" => cell.held = Held::Truth(is_true(Some(&value))),
                "string-value" => cell.held = Held::Text([Run::plain(attribute(tag, name).unwrap_or_default())]),
                "formula" => cell.formula = attribute(tag, name).map(|formula| as_typed(&formula)),
                _ => {}
            }
        }
        reading.merge(Area { first: at, last });
        cell.style.look.is_struck = look.is_struck;
        cell.displayed = self.content(at, look, reading)?;
        match cell.held {
            // A library may store only the value and its kind.
            Held::Number(number) if cell.displayed.is_empty() => {
                let displayed = match (attribute(tag, "value-type").as_deref(), attribute(tag, "currency")) {
                    (Some("percentage"), _) => format!("{}%", general(number * 100.0)),
                    (_, Some(currency)) => format!("{} {currency}", general(number)),
                    _ => String::new(),
                };
                cell.displayed.push(&displayed, cell.style.look);
            }
            _ if cell.displayed.is_empty() || (cell.displayed.is_blank() && cell.formula.is_none()) => {}
            _ if is_error => cell.held = Held::Error(cell.displayed.letters()),
            Held::Nothing => cell.held = Held::Text([Run::plain(cell.displayed.letters())]),
            _ if is_text => cell.held = Held::Text([Run::plain(cell.displayed.letters())]),
            _ => {}
        }
        Ok(cell)
    }

    /// The text of the cell that has just started. What else it holds follows the rows.
    fn content(&mut self, at: Address, look: Look, reading: &mut Reading) -> Result<Spans> {
        let (mut spans, mut is_first) = (Spans::default(), true);
        loop {
            self.buffer.clear();
            let (is_paragraph, markup) = match self.events.read_event_into(&mut self.buffer).map_err(damaged)? {
                Event::Start(tag) => (tag.local_name().into_inner() == "p", copy(&tag, &mut self.events)?),
                Event::End(_) => return Ok(spans),
                Event::Eof => return Err(Problem::Damaged),
                _ => continue,
            };
            if is_paragraph && !std::mem::take(&mut is_first) {
                spans.push("\n", look.level());
            }
            let inside = markup.strip_prefix("<p>").and_then(|rest| rest.strip_suffix("</p>"));
            if let Some(plain) = inside.filter(|inside| !inside.contains(['<', '&', '\n', '\r'])) {
                spans.push(plain, look);
                continue;
            }
            let document = xml::parse(&markup)?;
            match document.root_element() {
                node if is_paragraph => spans.append(self.rich.cell_paragraph(node, look)),
                node if name(node) == "annotation" => {
                    reading.attach(Some(Area::of(at)), vec![self.rich.comment(Some(at), node)?])
                }
                node => reading.attach(None, self.rich.of(node)?),
            }
        }
    }
}

impl Stored {
    fn write(&self, row: usize, reading: &mut Reading) -> Result<()> {
        let value = match &self.held {
            Held::Nothing => Value::Empty,
            Held::Number(number) => Value::Number(*number),
            Held::Truth(is_true) => Value::Truth(*is_true),
            Held::Moment(moment) => Value::Moment(moment),
            Held::Text(runs) => Value::Text(runs),
            Held::Error(error) => Value::Error(error),
        };
        let formula = self.formula.as_deref().map(Formula::of);
        let displayed = Some(&self.displayed).filter(|displayed| !displayed.is_empty());
        let cell = |column| Cell {
            at: Address { row, column },
            value,
            formula,
            style: &self.style,
            is_1904: false,
            displayed,
        };
        (self.column..self.column.saturating_add(self.repeats)).try_for_each(|column| reading.give(cell(column)))
    }
}

/// The markup of the element that has just started, with local names only.
fn copy(first: &BytesStart, events: &mut Reader<impl BufRead>) -> Result<String> {
    let (mut markup, mut buffer, mut depth) = (String::new(), Vec::new(), 1);
    push_start(first, &mut markup);
    while depth > 0 {
        buffer.clear();
        match events.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) => {
                depth += 1;
                push_start(&tag, &mut markup);
            }
            Event::End(tag) => {
                depth -= 1;
                markup.extend(["</", tag.local_name().into_inner(), ">"]);
            }
            Event::Text(text) => markup += &text,
            Event::CData(text) => markup += &escape(&*text),
            Event::GeneralRef(entity) => markup.extend(["&", &entity, ";"]),
            Event::Eof => return Err(Problem::Damaged),
            _ => {}
        }
        if markup.len() > PART_BYTES {
            return Err(Problem::Expands);
        }
    }
    Ok(markup)
}

fn push_start(tag: &BytesStart, markup: &mut String) {
    markup.extend(["<", tag.local_name().into_inner()]);
    let mut seen = std::collections::BTreeSet::new();
    for (name, value) in stream::attributes(tag).filter(|(name, _)| seen.insert(*name)) {
        markup.extend([" ", name, "=\"", &value.replace('"', "&quot;"), "\""]);
    }
    markup.push('>');
}

/// `of:=SUM([$Costs.A1:.B2];1)` as people type it: `SUM(Costs!A1:B2,1)`.
fn as_typed(stored: &str) -> String {
    let formula = stored.split_once('=').map_or(stored, |(_, formula)| formula);
    let (mut typed, mut quote, mut is_reference, mut last) = (String::new(), None, false, ' ');
    for character in formula.chars() {
        match character {
            _ if quote.is_some() => {
                typed.push(character);
                quote = quote.filter(|quote| *quote != character);
            }
            '"' | '\'' => {
                typed.push(character);
                quote = Some(character);
            }
            '[' | ']' => is_reference = character == '[',
            '.' | '$' if is_reference && matches!(last, '[' | ':') => {}
            '.' if is_reference => typed.push('!'),
            ';' => typed.push(','),
            '|' => typed.push(';'),
            _ => typed.push(character),
        }
        last = character;
    }
    typed.replace("COM.MICROSOFT.", "")
}

/// OpenDocument writes half past nine as `PT09H30M00S`.
fn iso_seconds(span: &str) -> Option<f64> {
    if let Some(span) = span.strip_prefix('-') {
        return iso_seconds(span.trim_start_matches('-')).map(|seconds| -seconds);
    }
    let (hours, rest) = span.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    [hours, minutes, seconds].into_iter().try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))
}
