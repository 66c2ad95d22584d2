//! Whether the text between two rules of a grid is one row, or several that no rules part.
//!
//! Kept as one row, the items of each cell are parted by line breaks, and a reader pairs them by their number. So the
//! text is parted only if the page pairs them otherwise, or has plainly set them as rows.

use super::cell::Print;
use super::rows::Entry;

/// The lines of one cell, in the items that they make.
pub(super) struct Stack {
    items: Vec<Vec<Print>>,
    /// Other text was drawn between two of its items.
    is_drawn_apart: bool,
    /// An empty line stands between two of its items.
    has_gap: bool,
}

impl Stack {
    /// `are_together` tells whether nothing else was drawn between two lines.
    pub(super) fn of(lines: &[Entry], width: f64, are_together: impl Fn(&Entry, &Entry) -> bool) -> Option<Self> {
        let mut new = Self { items: Vec::new(), is_drawn_apart: false, has_gap: false };
        let mut last: Option<(&Entry, Print)> = None;
        for (line, print) in lines.iter().filter(|it| !it.content.is_mark).filter_map(|it| Some((it, it.print?))) {
            let is_apart = last.is_some_and(|(above, _)| !are_together(above, line));
            let is_gap = last.is_some_and(|(_, above)| above.has_gap_to(&print));
            new.has_gap |= is_gap;
            let is_fresh = last.is_none_or(|(_, above)| {
                print.starts_item(&above, width) || is_gap || (is_apart && !print.content.goes_on())
            });
            new.is_drawn_apart |= is_apart && is_fresh;
            match new.items.last_mut().filter(|_| !is_fresh) {
                Some(item) => item.push(print),
                None => new.items.push(vec![print]),
            }
            last = Some((line, print));
        }
        last.map(|_| new)
    }

    fn is_list(&self) -> bool {
        self.items.len() > 1
    }

    fn has_figures(&self) -> bool {
        2 * self.items.iter().filter(|item| item[0].content.is_figure()).count() > self.items.len()
    }

    fn middle(&self) -> f64 {
        self.items[0][0].baseline.midpoint(self.items.iter().flatten().next_back().map_or(0.0, |last| last.baseline))
    }

    /// The item that is level with `print`. A figure may be level with any line of its label.
    fn level_with(&self, print: &Print) -> Option<usize> {
        let after = self.items.partition_point(|item| item[0].baseline < print.baseline + 0.3 * print.size);
        let lines = &self.items[after.checked_sub(1)?];
        let count = if print.content.is_figure() { lines.len() } else { 1 };
        lines[..count].iter().any(|line| line.is_level_with(print)).then(|| after - 1)
    }
}

/// `stacks` are the cells from left to right. The order of drawing tells only if it `follows_cells` elsewhere.
pub(super) fn are_rows(stacks: &[Stack], follows_cells: bool) -> bool {
    let Some((place, labels)) = stacks.iter().enumerate().find(|(_, stack)| stack.is_list()) else { return false };
    // Cells of different heights that share their middle are centred in one row.
    let is_centred = |cell: &Stack| (cell.middle() - labels.middle()).abs() < 0.2 * cell.items[0][0].size;
    let lines = |cell: &Stack| cell.items.iter().map(Vec::len).sum::<usize>();
    if !labels.items[1..].iter().any(|item| item[0].starts_afresh())
        && stacks.iter().all(is_centred)
        && stacks.iter().filter(|cell| cell.has_figures()).all(|cell| lines(cell) == 1)
        && stacks.iter().any(Stack::has_figures)
    {
        return false;
    }
    stacks.iter().enumerate().filter(|(other, _)| *other != place).any(|(_, cell)| {
        let levels: Vec<Option<usize>> = cell.items.iter().map(|item| labels.level_with(&item[0])).collect();
        let paired = levels.iter().flatten().filter(|item| **item > 0).count();
        let is_all_level = levels.iter().all(Option::is_some)
            && (cell.has_figures() || (cell.is_list() && (cell.has_gap || labels.has_gap)));
        let is_in_step = levels.iter().zip(0..).all(|(level, number)| level.is_none_or(|level| level == number));
        // A figure that has wrapped may have its neighbours level with its last line.
        let is_at_bottom = labels.has_figures() && levels == [Some(labels.items.len() - 1)];
        let is_drawn_in_rows = labels.is_drawn_apart && (cell.is_list() || cell.has_figures());
        let are_labelled_figures =
            cell.has_figures() && !labels.has_figures() && cell.items.len() == labels.items.len();
        paired > 0
            && ((is_drawn_in_rows && (follows_cells || (place == 0 && (paired > 2 || cell.has_figures()))))
                || (is_all_level && (are_labelled_figures || (!is_in_step && !is_centred(cell) && !is_at_bottom)))
                || (cell.has_figures() && paired > 2))
    })
}
