//! Tables whose colours say what their words do not, such as traffic lights, or a plan's bars made of filled cells.

use std::collections::HashMap;

pub(in crate::office) struct Cell {
    pub words: String,
    /// In any form that is the same for the same colour.
    pub fill: String,
    pub ink: String,
}

/// `rows` are without the cells that merged ones cover.
pub(in crate::office) fn is_in(rows: impl Iterator<Item = Vec<Cell>>) -> bool {
    let mut inks = HashMap::new();
    for row in rows {
        // Stripes tell rows apart, and the first column often has a colour of its own.
        let mut fills = row.iter().skip(1).filter(|cell| cell.words.trim().is_empty()).map(|cell| &cell.fill);
        if fills.next().is_some_and(|first| fills.any(|fill| fill != first)) {
            return true;
        }
        for cell in row.into_iter().filter(|cell| is_dot(cell.words.trim())) {
            if *inks.entry(cell.words.trim().to_owned()).or_insert_with(|| cell.ink.clone()) != cell.ink {
                return true;
            }
        }
    }
    false
}

/// One of Unicode's geometric shapes, or a letter of a symbol font. A tick or a dash means the same in any colour.
fn is_dot(words: &str) -> bool {
    let mut letters = words.chars();
    matches!((letters.next(), letters.next()), (Some('■'..='◿' | '•' | '⬤' | '\u{F000}'..='\u{F0FF}'), None))
}
