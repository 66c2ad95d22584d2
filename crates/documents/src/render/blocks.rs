//! The lines of blocks.

use std::ops::Range;

use super::inline::{inset, mark, reference};
use super::map::{Mapped, MappedCell, MappedParagraph, MappedRow};
use super::{Result, chart};
use crate::Problem;
use crate::limits::TEXT_BYTES;
use crate::model::{Block, Comment, Division, Marker, Note, Paragraph, Row, one_line};

/// What a line break within a table's cell reads as.
pub const CELL_BREAK: &str = "<br>";
const MAX_DEPTH: usize = 9;

/// Whole lines, bounded in size and free of control characters.
#[derive(Default)]
pub(super) struct Lines {
    pub body: Mapped,
    /// Empty lines count too.
    pub count: usize,
    pub maps: bool,
    /// Where the last division's line ends.
    division_end: usize,
    /// The lines of each header or footer that has a copy, and that copy.
    copies: Vec<(Range<usize>, Mapped)>,
}

impl Lines {
    pub(super) fn new(maps: bool) -> Self {
        Self { maps, ..Self::default() }
    }

    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        let line = match block {
            Block::Paragraph(paragraph) => self.paragraph(paragraph)?,
            Block::Heading { level, marker, content } => return self.heading(*level, marker.as_ref(), content),
            Block::Item { depth, marker, content } => self.item(*depth, marker.as_ref(), content)?,
            Block::Table(rows) => return rows.iter().try_for_each(|row| self.line(self.row(row)?)),
            Block::Quote(content) => {
                let quoted = self.trimmed(content)?.text;
                quoted.lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect::<String>().into()
            }
            Block::Gap => {
                self.gap();
                return Ok(());
            }
            Block::Division(division) => return self.division(division),
            Block::Group(content) => self.apart(content)?,
            Block::Labelled { label, content } => labelled(label, self.trimmed(content)?, ""),
            Block::SpeakerNotes(content) => labelled("Notes", self.trimmed(content)?, ""),
            Block::Note(Note { name, author, is_resolved, content }) => {
                let label = author.iter().fold(reference(name), |name, author| format!("{name}: {author}"));
                let mut lines = labelled(&label, self.trimmed(content)?, if *is_resolved { " [resolved]" } else { "" });
                lines.map.notes.extend(self.maps.then_some(0..lines.text.len()));
                lines
            }
            Block::Comment(comment) => self.trimmed(&comment.content)?.between(&comment_label(comment), ""),
            Block::Hidden { condition, content } => match (self.trimmed(content)?, condition) {
                (content, _) if content.text.is_empty() => content,
                (content, Some(condition)) => inset(&format!("hidden if {condition}"), content),
                (content, None) => inset("hidden", content),
            },
            Block::Repeated { content, copies } => return self.repeated(content, copies),
            Block::Chart(chart) => self.apart(&chart::blocks(chart))?,
            Block::Connector { ends: [from, to], heads } => {
                let sign = ['—', '→', '←', '↔'][2 * usize::from(heads[0]) + usize::from(heads[1])];
                let mut line = Mapped::from(mark("Connector", &one_line(&format!("{from} {sign} {to}"))));
                line.map.quotations.extend(self.maps.then_some(0..line.text.len()));
                line
            }
        };
        self.line(line)
    }

    /// One or more lines. Nothing but space is left out.
    pub(super) fn line(&mut self, mut line: Mapped) -> Result<()> {
        line.trim_end();
        drop_controls(&mut line);
        if line.text.is_empty() {
            return Ok(());
        }
        if self.body.text.len() + line.text.len() >= TEXT_BYTES {
            return Err(Problem::Expands);
        }
        self.count += 1 + memchr::memchr_iter(b'\n', line.text.as_bytes()).count();
        self.body.append(line);
        self.body.text.push('\n');
        Ok(())
    }

    /// One empty line, however often it is asked for.
    pub(super) fn gap(&mut self) {
        if !self.body.text.is_empty() && !self.body.text.ends_with("\n\n") {
            self.body.text.push('\n');
            self.count += 1;
        }
    }

    /// Some blocks by themselves, without the last line end.
    fn apart(&self, blocks: &[Block]) -> Result<Mapped> {
        let mut text = match blocks {
            [Block::Paragraph(only)] => self.paragraph(only)?,
            _ => {
                let mut lines = Self::new(self.maps);
                blocks.iter().try_for_each(|block| lines.block(block))?;
                lines.body
            }
        };
        text.trim_end();
        Ok(text)
    }

    /// As [`Self::apart`], and without the first line's indent.
    pub(super) fn trimmed(&self, blocks: &[Block]) -> Result<Mapped> {
        let mut text = self.apart(blocks)?;
        text.trim_start();
        Ok(text)
    }

    fn paragraph(&self, Paragraph { spans, element }: &Paragraph) -> Result<Mapped> {
        let mut line = self.spans(spans)?;
        drop_controls(&mut line);
        if let Some(element) = element.filter(|_| self.maps) {
            line.map.paragraphs = vec![MappedParagraph { range: 0..line.text.len(), lead: 0, element }];
            line.map.rows.clear();
        }
        Ok(line)
    }

    fn heading(&mut self, level: usize, marker: Option<&Marker>, content: &[Block]) -> Result<()> {
        let marker = marker.filter(|marker| marker.says_something());
        let mut title = if marker.is_some() { self.apart(content)? } else { self.trimmed(content)? };
        if title.text.is_empty() && marker.is_none() {
            return Ok(());
        }
        if self.body.text.len() != self.division_end {
            self.gap();
        }
        title.replace(|c| (c == '\n').then_some(" "));
        let number = marker.map(|marker| format!("{} ", spelled(marker).trim_start())).unwrap_or_default();
        self.line(with_lead(&format!("{} {number}", "#".repeat(level.clamp(1, MAX_DEPTH))), title))
    }

    fn item(&self, depth: usize, marker: Option<&Marker>, content: &[Block]) -> Result<Mapped> {
        let content = &content[content.iter().position(|block| !block.is_blank()).unwrap_or(content.len())..];
        // What follows an item's first paragraph lies under it.
        let (first, rest) = content.split_at(usize::from(matches!(content.first(), Some(Block::Paragraph(_)))));
        let (mut item, mut rest) = (self.apart(first)?, self.apart(rest)?);
        if !item.text.is_empty() && !rest.text.is_empty() {
            rest = rest.between("\n", "");
        }
        rest.replace(|c| (c == '\n').then_some("\n  "));
        item.append(rest);
        if item.text.is_empty() {
            return Ok(marker.filter(|marker| marker.says_something()).map(spelled).unwrap_or_default().into());
        }
        let marker = marker.map_or_else(|| " ".to_owned(), spelled);
        Ok(with_lead(&format!("{}{marker} ", "  ".repeat(depth.min(MAX_DEPTH))), item))
    }

    /// On one line, as in Markdown. A row with nothing in it is left out.
    fn row(&self, row: &Row) -> Result<Mapped> {
        let (mut line, mut cells, mut is_blank) = (Mapped::from("|".to_owned()), Vec::new(), true);
        for cell in &row.cells {
            let content = self.trimmed(&cell.content)?;
            is_blank &= content.text.is_empty();
            (0..cell.indent).for_each(|_| line.text.push_str("  "));
            let range = push_cell(&mut line, content);
            cells.extend(self.maps.then_some(MappedCell { range, element: cell.element }));
            if line.text.len() >= TEXT_BYTES {
                return Err(Problem::Expands);
            }
        }
        if self.maps {
            line.map.rows = vec![MappedRow { range: 0..line.text.len(), element: row.element, cells }];
        }
        Ok(if is_blank { Mapped::default() } else { line })
    }

    pub(super) fn make_room_for(&mut self, division: &Division) {
        if !matches!(division, Division::Output { .. }) {
            self.gap();
        }
    }

    fn division(&mut self, division: &Division) -> Result<()> {
        let title = match division {
            Division::Page(number) => format!("Page {number}"),
            Division::Slide { number, is_hidden } => hidden_if(*is_hidden, format!("Slide {number}")),
            Division::Section(number) => format!("Section {number}"),
            Division::Cell { number, kind, run: Some(run) } => format!("Cell {number}: {kind} [{run}]"),
            Division::Cell { number, kind, .. } if kind == "code" => format!("Cell {number}: {kind} [not run]"),
            Division::Cell { number, kind, .. } => format!("Cell {number}: {kind}"),
            Division::Output { title, .. } => (*title).to_owned(),
            Division::Titled(title) => title.clone(),
        };
        self.make_room_for(division);
        self.line(format!("--- {} ---", title.replace('\n', " ")).into())?;
        self.division_end = self.body.text.len();
        Ok(())
    }

    fn repeated(&mut self, content: &[Block], copies: &[Vec<Block>]) -> Result<()> {
        let start = self.body.text.len();
        self.line(self.trimmed(content)?)?;
        for copy in if self.maps { copies } else { &[] } {
            self.copies.push((start..self.body.text.len(), self.trimmed(copy)?));
        }
        Ok(())
    }

    pub(super) fn write_copies(&mut self) -> Result<()> {
        for (shown, copy) in std::mem::take(&mut self.copies) {
            self.division(&Division::Titled("Repeated".to_owned()))?;
            self.body.map.copies.push((shown, self.body.text.len()));
            self.line(copy)?;
        }
        Ok(())
    }
}

/// Adds a cell and the bar after it, and returns where its content lies.
pub(super) fn push_cell(row: &mut Mapped, mut content: Mapped) -> Range<usize> {
    escape(&mut content);
    row.text.push(' ');
    let range = row.append(content);
    row.text.push_str(" |");
    range
}

/// Makes a text one line, with no bar that could end a cell.
pub(super) fn escape(content: &mut Mapped) {
    drop_controls(content);
    if memchr::memchr2(b'|', b'\n', content.text.as_bytes()).is_some() {
        content.trim_end();
        content.replace(|c| match c {
            '|' => Some("\\|"),
            '\n' => Some(CELL_BREAK),
            _ => None,
        });
    }
}

fn drop_controls(line: &mut Mapped) {
    // 0xC2 starts those past ASCII.
    let may_be = |byte: u8| (byte.is_ascii_control() && byte != b'\t' && byte != b'\n') | (byte == 0xC2);
    if line.text.bytes().fold(false, |any, byte| any | may_be(byte)) {
        line.replace(|c| (c.is_control() && c != '\t' && c != '\n').then_some(""));
    }
}

pub(super) fn hidden_if(is_hidden: bool, title: String) -> String {
    if is_hidden { title + " (hidden)" } else { title }
}

fn labelled(label: &str, content: Mapped, after: &str) -> Mapped {
    if content.text.is_empty() { content } else { content.between(&format!("{label}: "), after) }
}

fn with_lead(lead: &str, content: Mapped) -> Mapped {
    let mut line = content.between(lead, "");
    if let Some(first) = line.map.paragraphs.first_mut().filter(|first| first.lead == lead.len()) {
        first.lead = 0;
    }
    line
}

fn spelled(marker: &Marker) -> String {
    match marker {
        Marker::Bullet => "-".to_owned(),
        Marker::Sign(sign) => format!("- {sign}"),
        Marker::Number(number) => number.clone(),
    }
}

fn comment_label(Comment { on, author, is_reply, is_resolved, .. }: &Comment) -> String {
    let mut label = String::from(if *is_reply { "Reply" } else { "Comment" });
    label.extend(on.map(|cell| format!(" on {cell}")));
    label.extend((*is_resolved && !is_reply).then_some(" (resolved)"));
    label.extend(Some(author.trim()).filter(|author| !author.is_empty()).map(|author| format!(": {author}")));
    label + ": "
}
