//! Which row of a sheet became which, so that a row that is put in is not a change to every cell below it.

use std::{collections::HashMap, iter};

use batas_documents::StoredCell;

use crate::diff::{Difference, Slide, differences};

/// Its cells by column. It is empty on the side that lacks it.
pub type Row<'a> = &'a [StoredCell<'a>];

/// Each old row with the new one of its number or, if that leaves more cells to list, of its content.
pub fn pair<'a>(old: &'a [StoredCell<'a>], new: &'a [StoredCell<'a>]) -> Vec<[Row<'a>; 2]> {
    let [old, new] = [old, new].map(|cells| cells.chunk_by(|a, b| a.at.row == b.at.row).collect::<Vec<_>>());
    let by_number =
        zip_by(&old, &new, |row| row[0].at.row).map(|pair| pair.map(|row| row.copied().unwrap_or_default()));
    let by_number: Vec<_> = by_number.collect();
    // A formula's text and result change with the rows around it.
    let key = |cell: &StoredCell<'a>| if cell.formula.is_empty() { cell.value } else { "=" };
    let cost = |pairs: &[[Row<'a>; 2]]| {
        pairs.iter().flat_map(|[old, new]| cells(old, new)).filter(|[a, b]| a.map(key) != b.map(key)).count()
    };
    let least = cost(&by_number);
    if least < 2 {
        return by_number;
    }
    let line =
        |row: &Row<'a>| -> String { row.iter().map(|cell| format!("{}\0{}\0", cell.at.column, key(cell))).collect() };
    let [old_lines, new_lines] = [&old, &new].map(|rows| rows.iter().map(line).collect::<Vec<_>>());
    let [old_lines, new_lines] =
        [&old_lines, &new_lines].map(|lines| lines.iter().map(String::as_bytes).collect::<Vec<_>>());
    let (mut by_content, mut at) = (Vec::new(), [0, 0]);
    let end = Difference { old: old.len()..old.len(), new: new.len()..new.len() };
    for difference in differences(&old_lines, &new_lines, Slide::Down).into_iter().chain([end]) {
        by_content.extend(iter::zip(&old[at[0]..difference.old.start], &new[at[1]..]).map(|(old, new)| [*old, *new]));
        at = [difference.old.end, difference.new.end];
        let (old, new) = (&old[difference.old], &new[difference.new]);
        by_content.extend(
            (0..old.len().max(new.len())).map(|row| [old, new].map(|rows| rows.get(row).copied().unwrap_or_default())),
        );
    }
    if cost(&by_content) < least { by_content } else { by_number }
}

/// The cells of two rows, by column.
pub fn cells<'a>(old: Row<'a>, new: Row<'a>) -> impl Iterator<Item = [Option<&'a StoredCell<'a>>; 2]> {
    zip_by(old, new, |cell| cell.at.column)
}

/// Pairs the items of two lists that are sorted by `key`.
fn zip_by<'a, T>(old: &'a [T], new: &'a [T], key: fn(&T) -> usize) -> impl Iterator<Item = [Option<&'a T>; 2]> {
    let mut sides = [old, new].map(|items| items.iter().peekable());
    iter::from_fn(move || {
        let least = sides.iter_mut().filter_map(|side| side.peek().map(|item| key(item))).min()?;
        Some(sides.each_mut().map(|side| side.next_if(|item| key(item) == least)))
    })
}

fn numbers<'a>(pairs: &'a [[Row<'a>; 2]]) -> impl Iterator<Item = (usize, usize)> {
    pairs.iter().filter_map(|[old, new]| Some((old.first()?.at.row + 1, new.first()?.at.row + 1)))
}

/// A sentence for each run of rows that have moved together.
pub fn shifts(pairs: &[[Row; 2]]) -> impl Iterator<Item = String> {
    let all: Vec<_> = numbers(pairs).collect();
    let runs = all.chunk_by(|a, b| a.1.wrapping_sub(a.0) == b.1.wrapping_sub(b.0)).filter(|run| run[0].0 != run[0].1);
    let words = |run: &[(usize, usize)]| match run {
        [(old, new)] => format!("Row {old} is now row {new}"),
        _ => format!(
            "Rows {} to {} are now rows {} to {}",
            run[0].0,
            run[run.len() - 1].0,
            run[0].1,
            run[run.len() - 1].1
        ),
    };
    runs.map(words).collect::<Vec<_>>().into_iter()
}

/// The old and new numbers of the rows of each sheet in which any have moved.
pub struct Moves<'a>(HashMap<&'a str, HashMap<usize, usize>>);

impl<'a> Moves<'a> {
    pub fn of(sheets: impl Iterator<Item = (&'a str, &'a [[Row<'a>; 2]])>) -> Self {
        let moved = sheets.filter(|(_, pairs)| numbers(pairs).any(|(old, new)| old != new));
        Self(moved.map(|(name, pairs)| (name, numbers(pairs).collect())).collect())
    }

    /// Whether two formulas are the same, or differ only in naming rows where they have moved to.
    pub fn follows(&self, sheet: &str, old: &str, new: &str) -> bool {
        // One that names another sheet is left to be listed, as is one with text in it.
        let Some(rows) = self.0.get(sheet).filter(|_| old != new && !old.contains(['!', '"'])) else {
            return old == new;
        };
        let [old, new] = [old, new]
            .map(|text| text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect::<Vec<_>>());
        let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<usize>().ok();
        let is_moved = |at: usize| {
            let follows_column =
                at > 0 && old[at - 1].last().is_some_and(|last| last.is_ascii_uppercase() || *last == b'$');
            follows_column
                && number(old[at])
                    .and_then(|row| rows.get(&row).copied())
                    .is_some_and(|row| Some(row) == number(new[at]))
        };
        old.len() == new.len() && (0..old.len()).all(|at| old[at] == new[at] || is_moved(at))
    }
}
