//! One flow of paragraphs and tables: the body, a footnote, a header or a text box.

use crate::Result;
use crate::markup::spans::Spans;
use crate::text::Text;

/// In twips. Edges of cells that lie closer than this are those of one column.
const SAME_EDGE: u32 = 40;
/// A table with more has rows that were never meant to line up.
const MAX_COLUMNS: usize = 64;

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
    /// The right edge of each cell in the row.
    pub edges: Vec<i32>,
    /// The table's finished rows, with their edges.
    rows: Vec<(Vec<String>, Vec<i32>)>,
}

impl Story {
    pub(super) fn end_paragraph(&mut self, paragraph: Paragraph) -> Result<()> {
        let line = self.spans.take();
        // Some writers mark only a cell's last paragraph as part of the table.
        if paragraph.is_in_table || !self.cells.is_empty() {
            self.cell.push(line);
            return Ok(());
        }
        self.end_table()?;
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

    pub(super) fn end_row(&mut self) {
        self.edges.truncate(MAX_COLUMNS);
        self.rows.push((std::mem::take(&mut self.cells), self.edges.clone()));
    }

    /// A merged cell is only a wide one, so the cells after it are put in their columns by their edges.
    fn end_table(&mut self) -> Result<()> {
        let mut columns: Vec<i32> = self.rows.iter().flat_map(|(_, edges)| edges).copied().collect();
        columns.sort_unstable();
        columns.dedup_by(|later, earlier| later.abs_diff(*earlier) < SAME_EDGE);
        for (cells, edges) in std::mem::take(&mut self.rows) {
            let mut row = Vec::new();
            for (index, cell) in cells.into_iter().enumerate() {
                row.push(cell);
                if let Some(edge) = edges.get(index).filter(|_| columns.len() <= MAX_COLUMNS) {
                    row.resize(row.len().max(columns.partition_point(|column| column <= edge)), String::new());
                }
            }
            self.text.row(&row)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Text> {
        self.end_row();
        self.end_table()?;
        self.cell.push(self.spans.take());
        self.text.line(&self.cell.join("\n"))?;
        Ok(self.text)
    }
}
