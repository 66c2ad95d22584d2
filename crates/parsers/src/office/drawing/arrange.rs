//! Finds the table in text boxes that were lined up by hand.
//!
//! A file keeps shapes in the order in which they were made, which mostly is the order to read
//! them in. But someone who makes all the labels first and the values afterwards leaves nothing in
//! that order to pair them. So boxes of one line that form rows and columns are written as rows.

use batas_documents::model::{Block, Row, TableCell, push_row};

#[derive(Clone, Copy)]
pub(in crate::office) struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub(in crate::office) struct Item {
    pub content: Vec<Block>,
    /// Given for a text box that may be a cell.
    pub rectangle: Option<Rectangle>,
}

/// An item's index, and where it lies.
type Placed = (usize, Rectangle);

pub(in crate::office) fn blocks(mut items: Vec<Item>) -> Vec<Block> {
    let boxes = items.iter().enumerate().filter(|(_, item)| is_one_line(&item.content));
    let boxes = boxes.filter_map(|(index, item)| Some((index, item.rectangle?))).collect();
    let mut rows = bands(boxes, |it| (it.top, it.height));
    rows.retain(|row| row.len() > 1);
    let mut column_of = vec![None; items.len()];
    let columns = bands(rows.concat(), |it| (it.left, it.width));
    // Without two full columns, the boxes only happen to lie side by side.
    if rows.len() > 1 && columns.iter().filter(|column| column.len() > 1).count() > 1 {
        for (column, boxes) in columns.iter().enumerate() {
            boxes.iter().for_each(|(index, _)| column_of[*index] = Some(column));
        }
    }
    let mut blocks = Vec::new();
    let mut take = |index: usize| std::mem::take(&mut items[index].content);
    for (index, column) in column_of.iter().enumerate() {
        if column.is_none() {
            blocks.push(Block::Group(take(index)));
            continue;
        }
        for row in rows.drain(..) {
            let mut cells = vec![TableCell::default(); columns.len()];
            row.iter().for_each(|(index, _)| cells[column_of[*index].unwrap_or_default()].content.extend(take(*index)));
            push_row(&mut blocks, Row { cells, element: None });
        }
    }
    blocks
}

fn is_one_line(blocks: &[Block]) -> bool {
    let mut shown = blocks.iter().filter(|block| !block.is_blank());
    match (shown.next(), shown.next()) {
        (Some(Block::Paragraph(only)), None) => !only.spans.letters().trim_end().contains('\n'),
        (Some(Block::Group(content) | Block::Item { content, .. } | Block::Hidden { content, .. }), None) => {
            is_one_line(content)
        }
        _ => false,
    }
}

/// Groups the boxes whose middles lie within each other along one axis. `span` gives a start and a length.
fn bands(mut boxes: Vec<Placed>, span: impl Fn(&Rectangle) -> (f64, f64)) -> Vec<Vec<Placed>> {
    let middle = |placed: &Placed| span(&placed.1).0 + span(&placed.1).1 / 2.0;
    boxes.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    let is_level = |a: &Placed, b: &Placed| {
        let least = span(&a.1).1.min(span(&b.1).1);
        middle(b) - middle(a) < least / 2.0 || (span(&a.1).0 - span(&b.1).0).abs() < least / 10.0
    };
    boxes.chunk_by(is_level).map(<[_]>::to_vec).collect()
}
