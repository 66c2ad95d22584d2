//! Which columns each heading on a line is over: by the rule under it, the line that it is stacked on, or its place.

use std::ops::Range;

use super::groups;
use super::line::{Heading, extent, own, stacked};
use crate::pdf::tables::columns::{Column, reached};

/// Returns the room of a heading that is over no column.
pub(super) fn place(line: &mut [Heading], lower: &[&Heading], columns: &[Column]) -> Option<(f64, f64)> {
    if let [only] = line
        && let Some(first) = first_under_title(only, columns)
    {
        (only.columns, only.is_sure) = (first..columns.len(), true);
        return None;
    }
    let has_labels = columns[0].has_labels();
    let own = |column: usize| own(lower, column);
    let over = |heading: &Heading| {
        let covers = |column: &usize| {
            let (from, to) = extent(columns, lower, *column);
            heading.to.min(to) - heading.from.max(from) > 0.25 * (to - from).min(heading.to - heading.from)
        };
        let first = (0..columns.len()).find(covers)?;
        let last = (0..columns.len()).rfind(covers)?;
        // A long label reaches under the headings of figures, and the labels' own heading may reach over figures.
        let is_at_margin = heading.from < columns[0].middle();
        let is_nearer_figures = columns.get(1).is_some_and(|next| next.from - heading.to < 2.0 * heading.size);
        match (first, last) {
            (0, _) if has_labels && is_at_margin => Some(0..1),
            (0, 0) if has_labels && is_nearer_figures => None,
            (0, 1..) if has_labels => Some(1..last + 1),
            _ => Some(first..last + 1),
        }
    };
    let overs: Vec<_> = line.iter().map(over).collect();
    let labels = overs.iter().take_while(|over| has_labels && **over == Some(0..1)).count();
    let (first, count) = (usize::from(has_labels), line.len() - labels);
    let is_beside = |(heading, column): (&Heading, usize)| {
        (column <= first || heading.middle() > columns[column - 1].middle())
            && columns.get(column + 1).is_none_or(|next| heading.middle() < next.middle())
    };
    let is_one_to_one = first + count == columns.len() && line[labels..].iter().zip(first..).all(is_beside);
    let mut is_settled = is_one_to_one;
    let mut free = 0;
    for index in 0..line.len() {
        let heading = &line[index];
        let limit =
            overs[index + 1..].iter().flatten().next().map_or(columns.len(), |next| next.start.max(next.end - 1));
        let ruled = under_rule(heading, line, columns, overs[index].as_ref(), &|column| own(column).is_some());
        is_settled |= ruled.is_some();
        let is_sure = ruled.is_some() || stacked(heading, lower).is_some();
        // The labels' heading may be centred in all the room that they have.
        let is_of_labels = has_labels
            && index == 0
            && columns
                .get(1)
                .is_some_and(|next| heading.middle() < columns[0].from + 0.65 * (next.from - columns[0].from));
        line[index].columns = match (ruled.or_else(|| stacked(heading, lower)), overs[index].clone()) {
            _ if index < labels => 0..1,
            _ if is_one_to_one => first + index - labels..first + index - labels + 1,
            (Some(range), _) => range,
            (None, Some(range)) => {
                let start = range.start.max(free).min(range.end - 1);
                let range = start..range.end.min(limit).max(start + 1);
                astride(heading, &range, free.max(first)..limit, columns, lower).unwrap_or(range)
            }
            (None, None) => {
                let right = columns.partition_point(|column| column.middle() < heading.middle());
                let left = right.checked_sub(1).filter(|left| *left >= free.max(first));
                let right = Some(right.max(first)).filter(|right| (free..limit).contains(right));
                let distance =
                    |column: &usize| (columns[*column].from - heading.to).max(heading.from - columns[*column].to);
                let is_near = |column: &usize| distance(column) < 8.0 * heading.size;
                let bare = [right, left].into_iter().flatten().filter(|column| own(*column).is_none()).filter(is_near);
                // Figures are flush right, and so the heading on their left is likelier theirs.
                let weighed = |column: &usize| distance(column) * if Some(*column) == right { 0.6 } else { 1.0 };
                match (bare.min_by(|a, b| weighed(a).total_cmp(&weighed(b))), left, right) {
                    (Some(column), ..) => column..column + 1,
                    (None, Some(left), Some(right)) if own(left).is_some() => left..right + 1,
                    _ if !reached(columns, heading.from, heading.to).is_empty() => {
                        reached(columns, heading.from, heading.to)
                    }
                    _ if is_of_labels => 0..1,
                    _ if has_labels && line.len() == 1 && heading.to < columns[first.min(columns.len() - 1)].from => {
                        0..1
                    }
                    _ => {
                        line[index..].iter_mut().for_each(|heading| heading.columns = 0..1);
                        return Some((line[index].from, line[index].to));
                    }
                }
            }
        };
        let Range { start, end } = line[index].columns;
        let middle = extent(columns, lower, start).0.midpoint(extent(columns, lower, end - 1).1);
        line[index].is_sure = is_sure || (line[index].middle() - middle).abs() < line[index].size;
        line[index].is_ambiguous = false;
        free = end;
    }
    if !is_settled {
        groups::widen(line, labels, lower, columns);
    }
    None
}

/// A heading on a rule that runs over all the columns is of them all, or of all the figures, if it is in their middle.
fn first_under_title(heading: &Heading, columns: &[Column]) -> Option<usize> {
    let rule =
        heading.rule.filter(|rule| columns.iter().all(|column| (rule.x0..rule.x1).contains(&column.middle())))?;
    let is_in_middle = |from: f64, reach: f64| (heading.middle() - from.midpoint(rule.x1)).abs() < reach * heading.size;
    match columns {
        _ if is_in_middle(rule.x0, 0.5) => Some(0),
        [labels, first, _, ..] if labels.has_labels() && is_in_middle(first.from, 2.0) => Some(1),
        _ => None,
    }
}

/// A short heading that is centred on two columns may reach over only one of them. Both are among those that are `open`.
fn astride(
    heading: &Heading,
    over: &Range<usize>,
    open: Range<usize>,
    columns: &[Column],
    lower: &[&Heading],
) -> Option<Range<usize>> {
    let off = |range: &Range<usize>| {
        (extent(columns, lower, range.start).0.midpoint(extent(columns, lower, range.end - 1).1) - heading.middle())
            .abs()
    };
    [over.start.saturating_sub(1)..over.end, over.start..over.end + 1].into_iter().find(|pair| {
        pair.len() == 2
            && pair.clone().all(|column| open.contains(&column) && own(lower, column).is_some())
            && off(pair) < 0.5 * off(over)
    })
}

/// The columns of the rule under a heading, if it is that heading's alone.
fn under_rule(
    heading: &Heading,
    line: &[Heading],
    columns: &[Column],
    over: Option<&Range<usize>>,
    is_headed: &dyn Fn(usize) -> bool,
) -> Option<Range<usize>> {
    let rule = heading.rule?;
    let is_on_rule = |x: f64| rule.x0 < x && x < rule.x1;
    let first = columns.iter().position(|column| is_on_rule(column.middle()))?;
    let range = first..columns.iter().rposition(|column| is_on_rule(column.middle()))? + 1;
    let is_alone = line.iter().filter(|other| is_on_rule(other.middle())).count() == 1;
    let is_centred = (heading.middle() - rule.center().x).abs() < 1.5 * heading.size;
    let is_group = is_centred || range.clone().all(is_headed) || over.is_some_and(|over| over.len() > 1);
    let is_under_labels = first == 0 && columns[0].has_labels();
    (is_alone && !is_under_labels && (range.len() == 1 || is_group)).then_some(range)
}
