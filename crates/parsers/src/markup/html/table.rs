//! Tables of data, a row to a line. Mail uses most of its tables only to lay itself out.

use batas_documents::model::{Block, Row, TableCell};

use crate::tree::Element;

/// The standard's own limit on a cell's span.
const MAX_SPAN: usize = 1000;

fn is_cell(element: &Element) -> bool {
    matches!(element.name.as_str(), "td" | "th")
}

/// The rows, if the table has nothing in it but rows of cells, some side by side.
pub(super) fn data_rows(table: &Element) -> Option<Vec<&Element>> {
    if table.find("table").is_some() || table.attribute("role") == Some("presentation") {
        return None;
    }
    let mut rows = Vec::new();
    for child in table.elements() {
        match child.name.as_str() {
            "caption" | "colgroup" | "col" => {}
            "thead" | "tbody" | "tfoot" => rows.extend(child.elements()),
            _ => rows.push(child),
        }
    }
    let is_regular = rows.iter().all(|row| row.name == "tr" && row.elements().all(is_cell));
    (is_regular && rows.iter().any(|row| row.elements().count() > 1)).then_some(rows)
}

/// Keeps each cell in its column, past the cells that reach down from rows above.
#[derive(Default)]
pub(super) struct Columns {
    /// For each column, how many more rows a cell from above covers.
    covered: Vec<usize>,
}

impl Columns {
    pub(super) fn row(&mut self, row: &Element, mut content: impl FnMut(&Element) -> Vec<Block>) -> Row {
        let mut cells = Vec::new();
        for cell in row.elements() {
            while self.covered.get(cells.len()).is_some_and(|rows| *rows > 0) {
                cells.push(TableCell::default());
            }
            let span = |name| cell.number(name).unwrap_or(1).clamp(1, MAX_SPAN);
            let columns = cells.len()..cells.len() + span("colspan");
            cells.push(TableCell::of(content(cell)));
            cells.resize(columns.end, TableCell::default());
            self.covered.resize(self.covered.len().max(columns.end), 0);
            self.covered[columns].fill(span("rowspan"));
        }
        self.covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        Row { cells, element: None }
    }
}
