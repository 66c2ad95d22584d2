//! A chart as a mark and a table.

use std::collections::BTreeSet;
use std::iter::once;

use crate::model::{Block, Chart, push_row};

/// Beyond this a chart is a curve, and its numbers would bury the document.
const MAX_POINTS: usize = 1000;

pub(super) fn blocks(chart: &Chart) -> Vec<Block> {
    let mut kinds = chart.kinds.clone();
    kinds.dedup();
    let kind = if kinds.is_empty() { "Chart".to_owned() } else { format!("Chart ({})", kinds.join(", ")) };
    let axes: Vec<_> = chart.axes.iter().map(String::as_str).filter(|axis| !axis.is_empty()).collect();
    let mut blocks = vec![Block::mark(kind, &chart.title), Block::labelled("Axes", vec![Block::of(&*axes.join("; "))])];
    let (kept, missing): (Vec<_>, Vec<_>) = chart.series.iter().partition(|series| !series.values.is_empty());
    for group in kept.chunk_by(|a, b| a.categories == b.categories) {
        push_row(&mut blocks, once("").chain(group.iter().map(|series| &*series.name)).collect());
        let positions: BTreeSet<_> = group.iter().flat_map(|series| series.values.keys()).collect();
        for position in positions.iter().take(MAX_POINTS) {
            let category = match &group[0].categories {
                categories if categories.is_empty() => position.saturating_add(1).to_string(),
                categories => categories.get(position).cloned().unwrap_or_default(),
            };
            let values = group.iter().map(|series| series.values.get(position).map_or("", String::as_str));
            push_row(&mut blocks, once(&*category).chain(values).collect());
        }
        if positions.len() > MAX_POINTS {
            blocks.push(Block::mark(format!("{} more points, not shown", positions.len() - MAX_POINTS), ""));
        }
    }
    blocks
        .extend(missing.iter().map(|it| Block::mark("Series, values not shown", &format!("{} {}", it.name, it.cells))));
    blocks
}
