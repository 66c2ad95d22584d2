//! Whether each cell is printed as one text, within its column.

use hayro_interpret::kurbo::Rect;

use super::{Audit, prints, stretch};
use crate::pdf::content::Content;
use crate::pdf::pieces::share;
use crate::pdf::spell::is_currency;
use crate::pdf::tables::cell::{Cell, Merged, Print, Stretch, is_shared};
use crate::pdf::tables::rules::NEAR;

impl Audit<'_> {
    pub(super) fn cells_differ(&self) -> bool {
        self.boxes_differ()
            || self.has_seam_in_cell()
            || self.has_cell_in_next_column()
            || self.has_two_texts_in_cell()
            || self.has_cells_overlap()
            || self.has_levels_in_cell()
            || (!self.is_ruled
                && (self.has_bracket_torn_off()
                    || self.has_label_in_figure()
                    || self.has_cell_in_labels()
                    || self.has_text_in_two_cells()
                    || self.has_cell_of_whole_row()))
    }

    /// What can be wrong even with a cell that lines close off.
    pub(super) fn boxes_differ(&self) -> bool {
        self.has_wall_in_cell()
            || self.has_border_in_cell()
            || self.has_line_aside()
            || self.has_text_over_text()
            || self.has_text_of_margin()
            || self.has_heading_in_row()
    }

    /// The last column has no heading and just one text, for many rows, as when a line of the page runs out of the table.
    fn has_text_of_margin(&self) -> bool {
        let last = || self.rows.iter().filter_map(|row| row.last());
        last().next().is_some_and(|heading| heading.is_empty() && heading.merged.is_none())
            && last().filter(|cell| !cell.prints.is_empty()).count() == 1
            && last().filter(|cell| cell.merged == Some(Merged::Above)).count() > 2
    }

    /// A larger text is printed over another, as a stamp or a watermark is.
    fn has_text_over_text(&self) -> bool {
        self.members.iter().map(|id| &self.pieces.all[*id]).filter(|it| it.is_upright && it.content.letters > 3).any(
            |own| {
                self.levels().near(own.baseline, own.size).any(|(_, other)| {
                    let shared = own.rect.intersect(other.rect);
                    other.size < 0.9 * own.size
                        && !other.content.is_mark
                        && shared.width() > 2.0 * own.size
                        && shared.height() > 0.3 * other.size
                })
            },
        )
    }

    /// A line of a cell stands far to the side of those above and below it, and so is another text.
    fn has_line_aside(&self) -> bool {
        let is_aside = |lines: &[Print]| {
            lines[1].from > lines[0].to.max(lines[2].to) + 4.0 * lines[1].size
                && lines[2].baseline - lines[0].baseline < 1.8 * lines[0].size
        };
        self.rows.iter().flatten().any(|cell| cell.prints.windows(3).any(is_aside))
    }

    /// Words that are flush with the first figures, and far from where the labels start, have been taken for a label.
    fn has_cell_in_labels(&self) -> bool {
        let labels = || self.rows.iter().flat_map(|row| &row[0].prints);
        let (Some((start, _)), Some(Some((from, to)))) = (stretch(labels()), self.figures.get(1)) else { return false };
        labels().any(|it| (it.to - to).abs() < 0.5 * it.size && it.from > start.midpoint(*from))
    }

    /// Among figures with no labels, as bits are, a text that is alone in its row is in the middle of the table,
    /// and not of the column that it is given.
    fn has_cell_of_whole_row(&self) -> bool {
        if self.figures[0].is_none() {
            return false;
        }
        let middle = |(from, to): Stretch| from.midpoint(to);
        let all = stretch(self.rows.iter().flat_map(|row| prints(row))).map_or(0.0, middle);
        self.body().iter().filter(|row| !is_shared(row) && row[0].is_empty()).any(|row| {
            let Some(column) = self.columns().find(|column| !row[*column].is_empty()) else { return false };
            let own = stretch(self.shared_rows().flat_map(|row| &row[column].prints));
            row[column].prints.iter().filter(|it| it.content.letters > 0).any(|it| {
                (it.middle() - all).abs() < 0.5 * it.size
                    && own.is_some_and(|own| !(own.0..own.1).contains(&it.middle()))
            })
        })
    }

    /// Two cells are no further apart than words, where the rest of their columns leave clear room.
    fn has_text_in_two_cells(&self) -> bool {
        self.columns().skip(2).any(|column| {
            let room = |row: &Vec<Cell>| {
                let (left, right) = row[column - 1].prints.last().zip(row[column].prints.first())?;
                (left.is_level_with(right) && !is_currency(right.content.first))
                    .then(|| (right.from - left.to) / right.size)
            };
            let rooms = || self.body().iter().filter_map(room);
            rooms().any(|room| room < 0.35) && share(rooms(), |room| room > 0.8) > 0.6
        })
    }

    /// A cell of figures ends in the opening bracket of the next.
    fn has_bracket_torn_off(&self) -> bool {
        self.body()
            .iter()
            .flatten()
            .flat_map(|cell| &cell.prints)
            .any(|it| it.content.last == '(' && it.content.letters == 0)
    }

    /// The first figure of a row starts with the end of its label.
    fn has_label_in_figure(&self) -> bool {
        let Some(column) = self.columns().skip(1).find(|column| self.figures[*column].is_some()) else { return false };
        let is_mixed = |cell: &Cell| {
            let line = cell.prints.chunk_by(Print::is_level_with).next().unwrap_or_default();
            line.iter().map(|it| it.content).reduce(Content::then).is_some_and(|it| {
                it.first.is_alphabetic() && it.letters > 4 && it.last.is_ascii_digit() && it.digits > 4 && !it.has_year
            })
        };
        self.body().iter().any(|row| !row[column - 1].is_empty() && is_mixed(&row[column]))
    }

    fn has_border_in_cell(&self) -> bool {
        // The heading of one column may have a rule of its own under its upper line.
        let is_own = |above: &Print, below: &Print| {
            let between = Rect::new(above.middle(), above.baseline, above.middle(), below.baseline);
            let covered =
                |rule: Rect| self.figures.iter().flatten().filter(|it| rule.x0 < it.1 && it.0 < rule.x1).count();
            !self.is_ruled && self.borders.touching(between).all(|rule| covered(rule) == 1)
        };
        let (head, body) = self.rows.split_at(self.head);
        has_lines_in_cell(body, |above, below| self.has_border_between(above, below))
            || has_lines_in_cell(head, |above, below| self.has_border_between(above, below) && !is_own(above, below))
    }

    /// Two lines of a cell are closer than lines of text can be, as the parts of a formula are.
    fn has_levels_in_cell(&self) -> bool {
        has_lines_in_cell(self.rows, |above, below| {
            let is_note = |it: &Print, other: &Print| it.size < 0.85 * other.size && it.content.letters == 0;
            (0.3..0.8).contains(&((below.baseline - above.baseline).abs() / above.size.max(below.size)))
                && !is_note(above, below)
        })
    }

    /// A line of one cell is printed over or under the next cell of its row.
    fn has_cells_overlap(&self) -> bool {
        self.shared_rows().any(|row| {
            let cells = || row.iter().filter_map(|cell| stretch(&cell.prints));
            cells().zip(cells().skip(1)).any(|(left, right)| left.1 > right.0 + NEAR)
        })
    }

    /// Whether `is_at` finds something within a line of a cell, given by its ends and its height.
    fn is_cut<'r>(rows: impl Iterator<Item = &'r Vec<Cell>>, is_at: impl Fn(&Print, Rect) -> bool) -> bool {
        rows.flatten().flat_map(|cell| cell.prints.chunk_by(Print::is_level_with)).any(|line| {
            let (first, (from, to)) = (&line[0], stretch(line).unwrap_or_default());
            let y = first.baseline - 0.3 * first.size;
            to - from > 2.0 * first.size && is_at(first, Rect::new(from + first.size, y, to - first.size, y))
        })
    }

    fn has_wall_in_cell(&self) -> bool {
        Self::is_cut(self.rows.iter(), |_, line| self.pieces.is_walled(line.x0, line.x1, line.y0))
    }

    /// Accounts shade a sign and its amount as two cells, so only words count.
    fn has_seam_in_cell(&self) -> bool {
        Self::is_cut(self.shared_rows(), |print, line| {
            print.content.letters > 2 && self.seams.touching(line).next().is_some()
        })
    }

    /// A cell has a wide gap, or one where another cell of its column has one. A label may be set off from its number.
    fn has_two_texts_in_cell(&self) -> bool {
        self.columns().any(|column| {
            let is_numbered = |(it, gap): &(&Print, Stretch)| {
                column == 0 && it.content.first.is_numeric() && gap.0 - it.from < 5.0 * it.size
            };
            let all = || self.shared_rows().flat_map(|row| row[column].gaps());
            let mut starts: Vec<f64> = all().filter(|it| !is_numbered(it)).map(|(_, gap)| gap.1).collect();
            starts.sort_by(f64::total_cmp);
            let is_wide = |(it, gap): (&Print, Stretch)| match is_numbered(&(it, gap)) {
                true => self.is_ruled && gap.1 - gap.0 > 2.0 * it.size,
                false => gap.1 - gap.0 > 0.8 * it.size,
            };
            starts.windows(2).any(|pair| pair[1] - pair[0] < 0.5) || all().any(is_wide)
        })
    }

    /// A cell reaches into a later column. Only a label may, and only into one that is often empty.
    fn has_cell_in_next_column(&self) -> bool {
        let rows = || self.body().iter().filter(|row| is_shared(&row[1..]));
        self.columns().skip(1).any(|column| {
            let Some((from, to)) = stretch(rows().flat_map(|row| &row[column].prints)) else { return false };
            let first = usize::from(share(rows(), |row| row[column].is_empty()) >= 0.25);
            let reaches = |it: &Print| it.to > from.midpoint(to).min(from + it.size);
            let is_numbered = |row: &[Cell]| row[0].prints.first().is_some_and(|it| it.content.first.is_numeric());
            let is_open = |row: &&Vec<Cell>| row[column].is_empty() && row[column].merged.is_none();
            let is_inside = |it: &Print| (it.from - from).abs() < 0.3 * it.size;
            rows()
                .filter(is_open)
                .any(|row| prints(&row[first..column]).any(reaches) || prints(&row[..first]).any(is_inside))
                || (self.is_of_words()
                    && self.shared_rows().filter(is_open).any(|row| {
                        prints(&row[usize::from(!is_numbered(row))..column])
                            .any(|it| it.content.words > 1 && reaches(it))
                    }))
        })
    }
}

fn has_lines_in_cell(rows: &[Vec<Cell>], test: impl Fn(&Print, &Print) -> bool) -> bool {
    rows.iter().flatten().any(|cell| cell.prints.windows(2).any(|pair| test(&pair[0], &pair[1])))
}
