//! The plain text that every format is turned into.

use batas_documents::limits::TEXT_BYTES;
use batas_documents::{Extract, Place, Problem};

use super::Result;

/// Lines of text, bounded in size and free of control characters.
#[derive(Default)]
pub(super) struct Text {
    body: String,
    lines: usize,
    places: Vec<(usize, Place)>,
    remarks: Vec<String>,
}

impl Text {
    /// How many lines have been written, empty ones included.
    pub(super) fn lines(&self) -> usize {
        self.lines
    }

    /// Says where the lines that follow come from.
    pub(super) fn place(&mut self, place: Place) {
        self.places.pop_if(|(start, _)| *start == self.body.len());
        self.places.push((self.body.len(), place));
    }

    /// A sentence on what the text leaves out. It is kept once, however often it is made.
    pub(super) fn remark(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.remarks.contains(&sentence) {
            self.remarks.push(sentence);
        }
    }

    pub(super) fn line(&mut self, line: &str) -> Result<()> {
        let line = line.trim_end();
        if line.is_empty() {
            return Ok(());
        }
        if self.body.len() + line.len() >= TEXT_BYTES {
            return Err(Problem::Expands);
        }
        let kept = |c: char| !c.is_control() || c == '\t' || c == '\n';
        self.body.extend(line.split(|c| !kept(c)));
        self.body.push('\n');
        self.lines += 1 + memchr::memchr_iter(b'\n', line.as_bytes()).count();
        Ok(())
    }

    /// One empty line, however often it is asked for.
    pub(super) fn gap(&mut self) {
        if !self.body.is_empty() && !self.body.ends_with("\n\n") {
            self.body.push('\n');
            self.lines += 1;
        }
    }

    /// The start of a page, slide or sheet.
    pub(super) fn mark(&mut self, name: &str) -> Result<()> {
        self.gap();
        self.line(&format!("--- {} ---", name.replace('\n', " ")))
    }

    pub(super) fn heading(&mut self, level: usize, title: &str) -> Result<()> {
        if title.trim().is_empty() {
            return Ok(());
        }
        if !self.body.ends_with("---\n") {
            self.gap();
        }
        self.line(&format!("{} {}", "#".repeat(level.clamp(1, 9)), title.trim().replace('\n', " ")))
    }

    pub(super) fn item(&mut self, depth: usize, marker: &str, item: &str) -> Result<()> {
        if item.trim().is_empty() {
            return Ok(());
        }
        self.line(&format!("{}{marker} {item}", "  ".repeat(depth.min(9))))
    }

    /// A table row on one line, as in Markdown. A row with nothing in it is left out.
    pub(super) fn row(&mut self, cells: &[String]) -> Result<()> {
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        if cells.iter().map(String::len).sum::<usize>() >= TEXT_BYTES {
            return Err(Problem::Expands);
        }
        let mut line = String::from("|");
        for cell in cells {
            line.push(' ');
            if cell.contains(['|', '\n']) {
                line += &cell.trim_end().replace('|', "\\|").replace('\n', "<br>");
            } else {
                line += cell;
            }
            line += " |";
        }
        self.line(&line)
    }

    /// What `write` produces, without the last line end: the content of a cell or a note.
    pub(super) fn nested(write: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        Self::nested_lines(write).map(|lines| lines.trim().to_owned())
    }

    /// As [`Self::nested`], but the first line keeps its indent.
    pub(super) fn nested_lines(write: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let mut text = Self::default();
        write(&mut text)?;
        text.body.truncate(text.body.trim_end().len());
        Ok(text.body)
    }

    pub(super) fn into_extract(mut self) -> Extract {
        if self.body.ends_with("\n\n") {
            self.body.pop();
        }
        self.places.retain(|(start, _)| *start < self.body.len());
        Extract { text: self.body, places: self.places, remarks: self.remarks, ..Extract::default() }
    }
}
