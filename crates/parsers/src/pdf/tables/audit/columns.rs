//! Whether each column is printed as one column of a table.

use hayro_interpret::kurbo::Rect;

use super::{Audit, Stretch, has_figures, prints, stretch};
use crate::pdf::pieces::{extent, share};
use crate::pdf::tables::cell::{Cell, Print, is_shared};

impl<'a> Audit<'a> {
    pub(super) fn columns_differ(&self) -> bool {
        self.columns_cross()
            || self.has_axis()
            || (!self.is_ruled
                && (self.has_ragged_column()
                    || self.has_columns_in_one()
                    || self.has_label_among_figures()
                    || self.has_column_beside_rules()
                    || self.has_foreign_column()
                    || self.has_column_in_cells()
                    || self.has_column_of_one_word()
                    || self.is_scattered()))
    }

    /// Each cell of a column starts with a number, and goes on with words just where a word of the heading starts.
    fn has_column_in_cells(&self) -> bool {
        let starts =
            |line: &Print| -> Vec<f64> { self.words(line).into_iter().skip(1).map(|(start, _)| start).collect() };
        self.columns().skip(1).any(|column| {
            let lines = || self.body().iter().filter_map(|row| row[column].prints.first());
            let heading = self.rows[..self.head].last().and_then(|row| row[column].prints.last());
            lines().count() > 2
                && lines().all(|it| it.content.first.is_ascii_digit() && it.content.letters > 3)
                && heading.is_some_and(|heading| {
                    starts(heading).iter().any(|x| lines().all(|it| starts(it).iter().any(|own| (own - x).abs() < 0.3)))
                })
        })
    }

    /// Among words, a column has text in just one row, as the words of a justified line make.
    fn has_column_of_one_word(&self) -> bool {
        let count = |column: usize| self.rows.iter().filter(|row| !row[column].is_empty()).count();
        let (first, last) = (1, self.columns().end - 1);
        self.is_of_words() && self.rows.len() > 3 && (first..last).any(|column| count(column) == 1)
    }

    /// An outer column was drawn apart from the others, and its lines are not level with theirs.
    fn has_foreign_column(&self) -> bool {
        [0, self.columns().end - 1].into_iter().any(|column| {
            let others = |row: &'a Vec<Cell>| prints(&row[..column]).chain(prints(&row[column + 1..]));
            let is_level = |row: &'a Vec<Cell>| {
                others(row).any(|a| row[column].prints.iter().any(|b| (a.baseline - b.baseline).abs() < 0.1 * a.size))
            };
            let filled = || self.rows.iter().filter(|row| !row[column].prints.is_empty());
            filled().count() > 2 && share(filled(), is_level) < 0.6 && {
                let own = extent(self.rows.iter().flat_map(|row| &row[column].prints).map(|it| self.drawn(it)));
                self.rows.iter().flat_map(others).all(|it| !(own.0..own.1).contains(&self.drawn(it).0))
            }
        })
    }

    /// The figures of a column, or its cells that start with figures, line up on neither side nor in their middle.
    fn has_ragged_column(&self) -> bool {
        self.columns().skip(1).any(|column| {
            let lines = || self.body().iter().filter(|row| is_shared(row)).filter_map(|row| row[column].prints.first());
            let are_figures = share(lines(), |it| it.content.is_figure()) > 0.6;
            let is_counted =
                |it: &&Print| if are_figures { it.content.is_quantity() } else { !it.content.is_placeholder() };
            let lines: Vec<&Print> = lines().filter(is_counted).collect();
            let lines_up = |place: fn(&Print) -> f64| {
                let mut places: Vec<f64> = lines.iter().map(|it| place(it)).collect();
                places.sort_by(f64::total_cmp);
                let reach = |it: &Print| if it.content.is_quantity() { 1.3 } else { 0.3 } * it.size;
                share(&lines, |it| (place(it) - places[places.len() / 2]).abs() < reach(it)) > 0.85
            };
            lines.len() > 2
                && (are_figures
                    || lines.iter().filter(|it| it.content.first.is_numeric() && it.content.letters > 6).count() > 1)
                && ![|it: &Print| it.from, |it: &Print| it.to, Print::middle].into_iter().any(lines_up)
        })
    }

    /// The figures of two columns are printed under one another.
    fn columns_cross(&self) -> bool {
        let stretches: Vec<&Stretch> = self.figures.iter().flatten().collect();
        stretches.windows(2).any(|pair| pair[0].1 > pair[1].0.midpoint(pair[1].1).min(pair[1].0 + 10.0))
    }

    /// The figures of one column are printed in two, with clear room between them.
    fn has_columns_in_one(&self) -> bool {
        self.columns().skip(1).any(|column| {
            let cells = self.body().iter().map(|row| &row[column]).filter(|cell| cell.is_quantity());
            let mut figures: Vec<&Print> = cells.flat_map(|cell| &cell.prints).collect();
            figures.sort_by(|a, b| a.from.total_cmp(&b.from));
            let mut end = figures.first().map_or(0.0, |first| first.to);
            figures.iter().any(|print| {
                let is_apart = print.from - end > print.size;
                end = end.max(print.to);
                is_apart
            })
        })
    }

    /// A row's label is in a column of figures, as when a second table has been fitted into the columns of the first.
    fn has_label_among_figures(&self) -> bool {
        self.body().iter().filter(|row| has_figures(row)).any(|row| {
            let first = row.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
            first > 0 && row[first].is_words() && self.figures[first].is_some()
        })
    }

    /// The last column is words that the table's rules stop short of, as a menu in the margin is.
    fn has_column_beside_rules(&self) -> bool {
        let last = || self.rows.iter().filter_map(|row| row.last()).filter(|cell| !cell.is_empty());
        let (Some(words), Some(all)) =
            (stretch(last().flat_map(|cell| &cell.prints)), self.figures.iter().flatten().next_back())
        else {
            return false;
        };
        let levels = || self.rows.iter().flat_map(|row| prints(row)).map(|print| print.baseline);
        let (top, bottom) = (levels().fold(f64::INFINITY, f64::min), levels().fold(f64::MIN, f64::max));
        let rules = || self.rules.touching(Rect::new(all.0, top, all.1, bottom));
        share(last(), Cell::is_words) > 0.8 && rules().count() > 2 && rules().all(|rule| rule.x1 < words.0)
    }

    /// A column counts down in even steps beside cells that are mostly empty, as the scale of a chart does.
    pub(super) fn has_axis(&self) -> bool {
        let is_scale = |column: usize| {
            let number = |cell: &Cell| cell.text.letters.replace([',', '%', '$'], "").parse::<f64>().ok();
            let cells = self.rows.iter().map(|row| &row[column]).filter(|cell| cell.is_quantity());
            let numbers: Vec<f64> = cells.filter_map(number).collect();
            let is_even = |three: &[f64]| {
                let step = three[0] - three[1];
                step > 0.0 && (three[1] - three[2] - step).abs() < 0.01 * step
            };
            numbers.len() > 2 && numbers.windows(3).all(is_even)
        };
        share(self.rows.iter().flatten(), Cell::is_empty) > 0.4 && self.columns().any(is_scale)
    }

    /// Most figures have no label and few neighbours, as those of a chart have.
    fn is_scattered(&self) -> bool {
        let rows = || self.body().iter().filter(|row| row.iter().any(Cell::is_quantity));
        let is_bare = |row: &Vec<Cell>| {
            row[0].is_empty() && !row.iter().any(Cell::is_words) && share(&row[1..], Cell::is_empty) >= 0.3
        };
        // The later lines of a tall cell have no label either, but are all in one column.
        let mut starts = rows().filter(|row| is_bare(row)).map(|row| row.iter().position(|cell| !cell.is_empty()));
        share(rows(), is_bare) >= 0.5 && starts.next().is_some_and(|first| starts.any(|start| start != first))
    }
}
