//! One flow of paragraphs and tables: the body, a footnote, a header or a text box.

use batas_documents::model::{Block, Paragraph, Row, Spans, TableCell, push_row};

/// In twips. Edges of cells that lie closer than this are those of one column.
const SAME_EDGE: u32 = 40;
/// A table with more has rows that were never meant to line up.
const MAX_COLUMNS: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub is_in_table: bool,
    pub heading_level: Option<usize>,
}

#[derive(Default)]
pub(super) struct Story {
    pub spans: Spans,
    blocks: Vec<Block>,
    /// The finished cells of the row, and the finished paragraphs of the next one.
    cells: Vec<TableCell>,
    cell: Vec<Block>,
    /// The finished cells of a row within that cell.
    inner_cells: Vec<TableCell>,
    /// The right edge of each cell in the row.
    pub edges: Vec<i32>,
    /// The table's finished rows, with their edges.
    rows: Vec<(Vec<TableCell>, Vec<i32>)>,
}

impl Story {
    pub(super) fn end_paragraph(&mut self, role: Role) {
        let paragraph = Paragraph { spans: std::mem::take(&mut self.spans), element: None };
        // Some writers mark only a cell's last paragraph as part of the table.
        if role.is_in_table || !self.cells.is_empty() {
            return self.cell.push(Block::Paragraph(paragraph));
        }
        self.end_table();
        self.blocks.append(&mut self.cell);
        self.blocks.push(Block::of_role(paragraph, role.heading_level, None));
    }

    pub(super) fn end_cell(&mut self) {
        self.end_inner_row();
        self.cell.push(Block::of(std::mem::take(&mut self.spans)));
        self.cells.push(TableCell::of(std::mem::take(&mut self.cell)));
    }

    pub(super) fn end_inner_cell(&mut self) {
        self.inner_cells.push(TableCell::of(vec![Block::of(std::mem::take(&mut self.spans))]));
    }

    pub(super) fn end_inner_row(&mut self) {
        if !self.inner_cells.is_empty() {
            push_row(&mut self.cell, Row { cells: std::mem::take(&mut self.inner_cells), element: None });
        }
    }

    pub(super) fn end_row(&mut self) {
        self.edges.truncate(MAX_COLUMNS);
        self.rows.push((std::mem::take(&mut self.cells), self.edges.clone()));
    }

    /// A merged cell is only a wide one, so the cells after it are put in their columns by their edges.
    fn end_table(&mut self) {
        let mut columns: Vec<i32> = self.rows.iter().flat_map(|(_, edges)| edges).copied().collect();
        columns.sort_unstable();
        columns.dedup_by(|later, earlier| later.abs_diff(*earlier) < SAME_EDGE);
        for (cells, edges) in std::mem::take(&mut self.rows) {
            let mut row = Vec::new();
            for (index, cell) in cells.into_iter().enumerate() {
                row.push(cell);
                if let Some(edge) = edges.get(index).filter(|_| columns.len() <= MAX_COLUMNS) {
                    row.resize(row.len().max(columns.partition_point(|column| column <= edge)), TableCell::default());
                }
            }
            push_row(&mut self.blocks, Row { cells: row, element: None });
        }
    }

    pub(super) fn finish(mut self) -> Vec<Block> {
        self.end_inner_row();
        self.end_row();
        self.end_table();
        self.blocks.append(&mut self.cell);
        self.blocks.push(Block::of(self.spans));
        self.blocks
    }
}
