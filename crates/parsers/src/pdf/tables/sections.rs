//! The rows under a title are its group, until one is set as the title is: as far left, or in its font. The text has no
//! indents or fonts, so a row says where a group ends, and another where the parts of a sum start.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::cell::Print;
use super::levels::Levels;
use super::{Cell, Table};
use crate::pdf::pieces::{Pieces, share};
use crate::pdf::shapes::Bands;
use crate::pdf::spell::is_dash;

const PARTS: &str = "[Parts of the row above]";
const END: &str = "[End of the group]";
/// More than a page has rows of.
const MOST_PARTS: usize = 100;

struct Title<'a> {
    row: usize,
    print: &'a Print,
    /// Its last row so far.
    last: Option<&'a Print>,
    /// How many more rows show that it is no upper line of one long label.
    lacks: usize,
}

/// Adds those rows.
pub(super) fn close(pieces: &Pieces, table: &mut Table, rules: &Bands<Rect>) {
    let rows = &table.rows;
    if !are_flush_left(rows) {
        return;
    }
    let levels = LazyCell::new(|| Levels::of(pieces, &table.pieces));
    let compare = |a: &Print, b: &Print| compare_fonts(pieces, &levels, a, b);
    let ends = ends(rows, rules, |a, b| compare(a, b).is_some_and(Ordering::is_ne));
    let mut remarks: Vec<(usize, &str)> = ends.into_iter().map(|index| (index, END)).collect();
    let all: Vec<Range<usize>> = (0..rows.len())
        .filter_map(|index| parts_of(rows, index).or_else(|| parts_by_font(rows, index, compare)))
        .collect();
    // Those rows cannot show groups within groups.
    let depths = depths(rows);
    let is_deep = |parts: &Range<usize>| {
        let own = depths[parts.start - 1];
        depths[parts.clone()].iter().any(|depth| *depth > depths[parts.start])
            || depths.get(parts.end).is_some_and(|next| *next > own && depths[parts.start] > own)
    };
    if all.iter().any(is_deep) {
        return number_indents(&mut table.rows, &depths);
    }
    for parts in all {
        remarks.push((parts.start, PARTS));
        remarks.extend((parts.end < rows.len()).then_some((parts.end, END)));
    }
    remarks.sort_unstable();
    for (index, remark) in remarks.into_iter().rev() {
        table.rows.insert(index, Cell::remark(remark, table.rows[index].len()));
    }
}

/// Labels that are centred or flush right have no indents.
fn are_flush_left(rows: &[Vec<Cell>]) -> bool {
    let labels = || rows.iter().filter_map(|row| row[0].prints.first());
    let are_in_line = |place: fn(&Print) -> f64| {
        let is_shifted = |(a, b): &(&Print, &Print)| (a.from - b.from).abs() > 0.3 * a.size;
        let shifted = || labels().zip(labels().skip(1)).filter(is_shifted);
        let in_line = shifted().filter(|(a, b)| (place(a) - place(b)).abs() < 0.1 * a.size).count();
        in_line > 1 && 5 * in_line >= 2 * shifted().count()
    };
    !are_in_line(|it| it.to) && !are_in_line(Print::middle)
}

/// For each row, how many labels above it start further left, each than the next. A row with no label has none.
fn depths(rows: &[Vec<Cell>]) -> Vec<usize> {
    let mut open: Vec<f64> = Vec::new();
    let depth = |row: &Vec<Cell>| {
        let Some(label) = row[0].prints.first() else { return 0 };
        open.retain(|from| *from < label.from - 0.3 * label.size);
        open.push(label.from);
        open.len() - 1
    };
    rows.iter().map(depth).collect()
}

fn number_indents(rows: &mut [Vec<Cell>], depths: &[usize]) {
    for (row, depth) in rows.iter_mut().zip(depths).filter(|(_, depth)| **depth > 0) {
        let label = std::mem::replace(&mut row[0].text, format!("[Indent {depth}]").into());
        row[0].text.append_after(' ', &label);
    }
}

/// The rows that come after a group, unless a total shows its end.
fn ends(rows: &[Vec<Cell>], rules: &Bands<Rect>, differ: impl Fn(&Print, &Print) -> bool) -> Vec<usize> {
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
    let edge = rows.iter().flat_map(|row| &row[0].prints).map(|label| label.to).fold(f64::MIN, f64::max);
    let (mut titles, mut ends) = (Vec::<Title>::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let Some(label) = row[0].prints.first() else { continue };
        let is_title = row[1..].iter().all(Cell::is_empty);
        let is_member = |title: &Title| {
            let is_flush = (title.print.from - label.from).abs() < 0.3 * label.size;
            let is_outdented = title.last.is_some_and(|last| last.from > label.from + 0.3 * label.size);
            if is_flush { !is_outdented && differ(title.print, label) } else { title.print.from < label.from }
        };
        let open = titles.iter().take_while(|title| is_member(title)).count();
        let left = titles.drain(open..).find(|title| title.lacks == 0).map(|title| title.row);
        if is_title {
            let next = rows.get(index + 1).and_then(|next| next[0].prints.first());
            let is_indented = |it: &&Print| it.from > label.from + 0.3 * label.size;
            let is_whole = next
                .filter(is_indented)
                .is_some_and(|it| label.content.last == ':' || it.starts_item(label, edge - label.from));
            titles.push(Title { row: index, print: label, last: None, lacks: if is_whole { 1 } else { 2 } });
        } else if figure(index).is_some() && !label.content.goes_on() {
            let is_sure = rows[..index]
                .iter()
                .rev()
                .find_map(|row| row[0].prints.first())
                // A dash before each row of a group shows its end.
                .filter(|above| !is_dash(above.content.first))
                .is_some_and(|above| above.from > label.from + 0.3 * label.size || differ(above, label));
            for title in &mut titles {
                (title.last, title.lacks) = (Some(label), title.lacks.saturating_sub(1));
            }
            // The last row is a sum too.
            let is_end = left.is_some_and(|title| !is_sum(row, &Vec::from_iter(&rows[title + 1..index])))
                && is_sure
                && index + 1 < rows.len()
                && !is_total(index)
                && !is_total(index - 1);
            ends.extend(is_end.then_some(index));
        }
    }
    ends
}

/// The rows that are indented under a row of figures, if those are their sum. They must not be counted twice.
fn parts_of(rows: &[Vec<Cell>], index: usize) -> Option<Range<usize>> {
    let start = |row: &Vec<Cell>| row[0].prints.first().map(|label| (label.from, 0.3 * label.size));
    let (own, near) = start(&rows[index])
        .filter(|_| rows[index][0].prints.iter().any(|it| !it.content.is_value() && it.content.letters > 1))?;
    let count = rows[index + 1..].iter().map_while(start).take_while(|(from, _)| *from > own + near).count();
    let under = &rows[index + 1..=index + count];
    let (first, _) = start(under.first()?)?;
    let is_part = |row: &Vec<Cell>| start(row).is_some_and(|it| it.0 < first + near);
    let parts: Vec<&Vec<Cell>> = under.iter().filter(|row| is_part(row)).collect();
    if parts.len() < 2 || !is_sum(&rows[index], &parts) {
        return None;
    }
    // What is indented under the last part may be a total of something else.
    let last = index + 1 + under.iter().rposition(is_part)?;
    Some(index + 1..parts_of(rows, last).map_or(last + 1, |inner| inner.end))
}

/// The same for rows that are not indented, but are in a lighter font than the row above them.
fn parts_by_font(
    rows: &[Vec<Cell>],
    index: usize,
    compare: impl Fn(&Print, &Print) -> Option<Ordering>,
) -> Option<Range<usize>> {
    let own = rows[index][0].prints.first().filter(|it| it.content.letters > 1 && !it.content.is_value())?;
    let order = |row: &Vec<Cell>| row[0].prints.first().and_then(|label| compare(own, label));
    let under = &rows[index + 1..rows.len().min(index + 1 + MOST_PARTS)];
    if !rows[index].iter().any(Cell::is_quantity) || order(under.first()?) != Some(Ordering::Greater) {
        return None;
    }
    let is_part = |row: &&Vec<Cell>| {
        !row[0].is_empty() && !row[1..].iter().all(Cell::is_empty) && order(row).is_none_or(Ordering::is_gt)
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
    share(large, adds_up) >= 0.3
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
