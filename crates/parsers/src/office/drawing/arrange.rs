//! Finds the table in text boxes that were lined up by hand.
//!
//! A file keeps shapes in the order in which they were made, which mostly is the order to read
//! them in. But someone who makes all the labels first and the values afterwards leaves nothing in
//! that order to pair them. So boxes of one line that form rows and columns are written as rows.

use crate::Result;
use crate::text::Text;

#[derive(Clone, Copy)]
pub(in crate::office) struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub(in crate::office) struct Item {
    pub words: String,
    /// Given for a text box that may be a cell.
    pub rectangle: Option<Rectangle>,
}

/// An item's index, and where it lies.
type Placed = (usize, Rectangle);

pub(in crate::office) fn write(items: &[Item], text: &mut Text) -> Result<()> {
    let is_one_line = |item: &Item| !item.words.is_empty() && !item.words.contains('\n');
    let boxes = items.iter().enumerate().filter(|(_, item)| is_one_line(item));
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
    for (item, column) in items.iter().zip(&column_of) {
        if column.is_none() {
            text.line(&item.words)?;
            continue;
        }
        for row in rows.drain(..) {
            let mut cells = vec![String::new(); columns.len()];
            for (index, _) in row {
                let cell = &mut cells[column_of[index].unwrap_or_default()];
                *cell = format!("{cell} {}", items[index].words).trim().to_owned();
            }
            text.row(&cells)?;
        }
    }
    Ok(())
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
