//! The plain text that every format is turned into.

use super::Result;
use crate::limits::TEXT_BYTES;
use crate::{Extract, Problem};

/// Lines of text, bounded in size and free of control characters.
#[derive(Default)]
pub(super) struct Text(String);

impl Text {
    pub(super) fn line(&mut self, line: &str) -> Result<()> {
        let line = line.trim_end();
        if line.is_empty() {
            return Ok(());
        }
        if self.0.len() + line.len() >= TEXT_BYTES {
            return Err(Problem::Expands);
        }
        let kept = |c: char| !c.is_control() || c == '\t' || c == '\n';
        self.0.extend(line.split(|c| !kept(c)));
        self.0.push('\n');
        Ok(())
    }

    /// One empty line, however often it is asked for.
    pub(super) fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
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
        if !self.0.ends_with("---\n") {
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
        let mut text = Self::default();
        write(&mut text)?;
        Ok(text.0.trim().to_owned())
    }

    pub(super) fn into_extract(mut self) -> Extract {
        if self.0.ends_with("\n\n") {
            self.0.pop();
        }
        Extract { text: self.0, ..Extract::default() }
    }
}
