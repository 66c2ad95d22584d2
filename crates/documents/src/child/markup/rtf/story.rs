//! One flow of paragraphs and tables: the body, a footnote, a header or a text box.

use crate::child::Result;
use crate::child::markup::spans::Spans;
use crate::child::text::Text;

#[derive(Clone, Copy, Default)]
pub(super) struct Paragraph {
    pub is_in_table: bool,
    pub heading_level: Option<usize>,
}

#[derive(Default)]
pub(super) struct Story {
    pub spans: Spans,
    text: Text,
    /// The finished cells of the row, and the finished paragraphs of the next one.
    cells: Vec<String>,
    cell: Vec<String>,
}

impl Story {
    pub(super) fn end_paragraph(&mut self, paragraph: Paragraph) -> Result<()> {
        let line = self.spans.take();
        // Some writers mark only a cell's last paragraph as part of the table.
        if paragraph.is_in_table || !self.cells.is_empty() {
            self.cell.push(line);
            return Ok(());
        }
        self.text.line(&std::mem::take(&mut self.cell).join("\n"))?;
        match paragraph.heading_level {
            Some(level) => self.text.heading(level, &line),
            None => self.text.line(&line),
        }
    }

    pub(super) fn end_cell(&mut self) {
        self.cell.push(self.spans.take());
        self.cells.push(std::mem::take(&mut self.cell).join("\n").trim().to_owned());
    }

    pub(super) fn end_row(&mut self) -> Result<()> {
        self.text.row(&std::mem::take(&mut self.cells))
    }

    pub(super) fn finish(mut self) -> Result<Text> {
        self.end_row()?;
        self.cell.push(self.spans.take());
        self.text.line(&self.cell.join("\n"))?;
        Ok(self.text)
    }
}
