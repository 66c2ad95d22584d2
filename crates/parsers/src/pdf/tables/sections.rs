//! Groups of rows that only their fonts show. The text has no fonts, so a row says where the rows under a title end, and
//! another where the parts of a bold sum start.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::cell::Print;
use super::levels::Levels;
use super::{Cell, Table};
use crate::pdf::pieces::Pieces;
use crate::pdf::shapes::Bands;
use crate::pdf::spell::is_dash;

const PARTS: &str = "[Parts of the row above]";
const END: &str = "[End of the group]";
/// More than a page has rows of.
const MOST_PARTS: usize = 100;

/// Adds those rows.
pub(super) fn close(pieces: &Pieces, table: &mut Table, rules: &Bands<Rect>) {
    let rows = &table.rows;
    let levels = LazyCell::new(|| Levels::of(pieces, &table.pieces));
    let compare = |a: &Print, b: &Print| compare_fonts(pieces, &levels, a, b);
    let mut remarks: Vec<(usize, &str)> = ends(rows, rules, compare).into_iter().map(|index| (index, END)).collect();
    for parts in (0..rows.len()).filter_map(|index| parts_of(rows, index, compare)) {
        remarks.push((parts.start, PARTS));
        remarks.extend((parts.end < rows.len()).then_some((parts.end, END)));
    }
    remarks.sort_unstable();
    remarks.dedup();
    for (index, remark) in remarks.into_iter().rev() {
        table.rows.insert(index, Cell::remark(remark, table.rows[index].len()));
    }
}

/// The rows that come after a group, unless a total shows its end.
fn ends(rows: &[Vec<Cell>], rules: &Bands<Rect>, compare: impl Fn(&Print, &Print) -> Option<Ordering>) -> Vec<usize> {
    let figure =
        |index: usize| rows.get(index)?[1..].iter().rfind(|cell| cell.is_quantity()).map(|cell| cell.prints[0]);
    let is_under_line = |index: usize| {
        figure(index).is_some_and(|it| {
            let above = Rect::new(it.middle(), it.baseline - 1.3 * it.size, it.middle(), it.baseline);
            // A line under the labels too parts any two rows.
            let labels = rows[index][0].prints.first().map_or(f64::MIN, |label| label.from + label.size);
            rules.touching(above).any(|rule| rule.x0 > labels)
        })
    };
    let is_total = |index: usize| {
        let label = &rows[index][0];
        let is_summed = index > 0 && is_under_line(index) && !is_under_line(index - 1);
        is_summed || label.is_empty() || label.text.letters.to_lowercase().contains("total")
    };
    let is_title = |row: &[Cell]| row[1..].iter().all(Cell::is_empty);
    let end = |title: usize| {
        let own = rows[title][0].prints.first().filter(|_| is_title(&rows[title]))?;
        let is_member = |row: &&Vec<Cell>| {
            let differs = |label: &Print| is_flush(own, label) && compare(own, label).is_some_and(Ordering::is_ne);
            row[0].prints.first().is_some_and(differs)
        };
        let members: Vec<&Vec<Cell>> = rows[title + 1..].iter().take(MOST_PARTS).take_while(is_member).collect();
        let index = title + 1 + members.len();
        let label = rows.get(index)?[0].prints.first()?;
        // The last row is a sum too.
        let is_end = members.iter().filter(|row| !is_title(row)).count() > 1
            && index + 1 < rows.len()
            && figure(index).is_some()
            && is_flush(own, label)
            && compare(own, label) == Some(Ordering::Equal)
            && !is_sum(&rows[index], &members)
            && !is_total(index)
            && !is_total(index - 1);
        is_end.then_some(index)
    };
    (0..rows.len()).filter_map(end).collect()
}

fn is_flush(a: &Print, b: &Print) -> bool {
    (a.from - b.from).abs() < 0.3 * a.size
}

/// The rows in a lighter font under a row of figures, if those are their sum. They must not be counted twice.
fn parts_of(
    rows: &[Vec<Cell>],
    index: usize,
    compare: impl Fn(&Print, &Print) -> Option<Ordering>,
) -> Option<Range<usize>> {
    let own = rows[index][0].prints.first().filter(|it| it.content.letters > 1 && !it.content.is_value())?;
    let label = |row: &Vec<Cell>| row[0].prints.first().copied().filter(|label| is_flush(own, label));
    let under = &rows[index + 1..rows.len().min(index + 1 + MOST_PARTS)];
    if !rows[index].iter().any(Cell::is_quantity) || compare(own, &label(under.first()?)?) != Some(Ordering::Greater) {
        return None;
    }
    let is_part = |row: &&Vec<Cell>| {
        let is_figure = |cell: &Cell| cell.prints.iter().any(|it| it.content.is_figure());
        row[1..].iter().any(is_figure) && label(row).is_some_and(|it| compare(own, &it).is_none_or(Ordering::is_gt))
    };
    let parts: Vec<&Vec<Cell>> = under.iter().take_while(is_part).collect();
    (parts.len() > 1 && is_sum(&rows[index], &parts)).then(|| index + 1..index + 1 + parts.len())
}

/// Whether a row has the sum of `parts` in many columns, but for rounding. Others may hold rates and shares.
fn is_sum(row: &[Cell], parts: &[&Vec<Cell>]) -> bool {
    let amount = |cell: &Cell| {
        let text = cell.is_quantity().then(|| cell.text.level_letters())?;
        // A count may have its share after it.
        let text = text.split(" (").next().filter(|it| it.contains(|c: char| c.is_ascii_digit())).unwrap_or(&text);
        let digits = text.chars().filter(char::is_ascii_digit).collect::<String>().parse::<f64>().ok()?;
        Some(if text.contains(['(', '▲', '△']) || text.contains(is_dash) { -digits } else { digits })
    };
    let large = (1..row.len()).filter_map(|column| Some((column, amount(&row[column]).filter(|it| it.abs() > 20.0)?)));
    let adds_up = |(column, own): (usize, f64)| {
        (own - parts.iter().filter_map(|row| amount(&row[column])).sum::<f64>()).abs() <= 2.0
    };
    let sums = large.clone().filter(|it| adds_up(*it)).count();
    sums >= large.clone().count().clamp(1, 2) && 10 * sums >= 3 * large.count()
}

/// Fonts are told apart by the widths of their letters, since not every font has a name. A bolder one is wider. Nothing
/// if the lines have too few letters in common.
fn compare_fonts(pieces: &Pieces, levels: &Levels, a: &Print, b: &Print) -> Option<Ordering> {
    let widths = |line: &Print| -> BTreeMap<char, f64> {
        let glyphs = levels.under(line).flat_map(|(_, piece)| &pieces.glyphs[piece.glyphs.clone()]);
        let letters = glyphs.filter(|it| it.letter.is_alphabetic() && !it.is_tail);
        letters.map(|it| (it.letter, it.end.x - it.start.x)).collect()
    };
    let (own, other) = (widths(a), widths(b));
    let offs: Vec<f64> = own.iter().filter_map(|(letter, width)| Some(width - other.get(letter)?)).collect();
    let is_same = 3 * offs.iter().filter(|off| off.abs() > 0.003 * a.size).count() < offs.len();
    (offs.len() > 1).then(|| if is_same { Ordering::Equal } else { offs.iter().sum::<f64>().total_cmp(&0.0) })
}
