//! Tables as people really save them.
//!
//! A value is either read in the one way that the file allows, or the caller is told: what is left out or assumed goes
//! into a remark, and a column that could be read in two ways is refused. A plausible wrong total is the worst outcome.
//!
//! `cells` gives any format as rows of fields. `heading` finds where the table starts, and `body` which rows below are
//! data. `column` works out how each column is written, from what `number` and `date` make of its values. Separated
//! text is parsed again for each pass, so that it is held only once.

mod body;
mod cells;
mod column;
pub(crate) mod csv;
mod date;
mod field;
mod heading;
mod json;
pub(crate) mod number;
mod sheet;
mod totals;

use batas_documents::query::{DecimalMark, Hints};
pub(crate) use cells::Cells;
pub(crate) use column::{Column, ColumnKind, Typed};
use field::Field;
pub(crate) use sheet::{read_sheet, sheets};

use crate::failure::{Outcome, listed, refuse};
use body::Body;
use column::Profile;
use heading::Heading;

/// The most that SQLite allows, less one for the file's name.
const MAX_COLUMNS: usize = 1999;

/// One file's or sheet's share of a table.
pub(crate) struct Piece<'a> {
    name: String,
    cells: Cells<'a>,
    heading: Heading,
    /// For each of the table's columns, where it is in this piece.
    positions: Vec<usize>,
    body: Body,
}

pub(crate) struct Table<'a> {
    pieces: Vec<Piece<'a>>,
    hints: &'a Hints,
    pub headings: Vec<String>,
}

impl<'a> Table<'a> {
    /// Reads no further than the headings. All pieces must have the same ones, in any order.
    pub fn open(pieces: Vec<(String, Cells<'a>)>, hints: &'a Hints) -> Outcome<Self> {
        let mut table = Self { pieces: Vec::new(), hints, headings: Vec::new() };
        for (name, cells) in pieces {
            let heading = heading::find(&cells, hints.heading_row).map_err(|failure| failure.about(&name))?;
            let names = || heading.columns.iter().map(|(_, name)| name);
            if heading.columns.len() > MAX_COLUMNS {
                return refuse(format!(
                    "{name} has over the limit of {MAX_COLUMNS} columns. Choose some with `range`."
                ));
            }
            if table.pieces.is_empty() {
                table.headings = names().cloned().collect();
            }
            let position = |wanted: &String| {
                heading
                    .columns
                    .iter()
                    .find(|(_, name)| name.eq_ignore_ascii_case(wanted))
                    .map(|(position, _)| *position)
            };
            let positions: Vec<_> = table.headings.iter().filter_map(position).collect();
            if positions.len() != table.headings.len() || positions.len() != heading.columns.len() {
                let (own, first) = (listed(names().cloned()), listed(table.headings.iter().cloned()));
                let other = &table.pieces[0].name;
                return refuse(format!(
                    "{name} has the columns {own}, but {other} has {first}. Name each in `tables`."
                ));
            }
            table.pieces.push(Piece { name, cells, heading, positions, body: Body::default() });
        }
        Ok(table)
    }

    /// Sorts out the rows, and works out how the columns with these indexes are written.
    pub fn survey(&mut self, wanted: &[usize], remarks: &mut Vec<String>) -> Outcome<Vec<Column>> {
        let currency = self.headings.iter().position(|name| number::names_currencies(name));
        let looked_at: Vec<_> = wanted.iter().copied().chain(currency.filter(|it| !wanted.contains(it))).collect();
        let mut profiles = vec![Vec::new(); looked_at.len()];
        let mut marks = Vec::new();
        for piece in &mut self.pieces {
            let positions: Vec<_> = looked_at.iter().map(|column| piece.positions[*column]).collect();
            let mut own = vec![Profile::default(); positions.len()];
            let look = |row: usize, fields: &[Field]| {
                own.iter_mut().zip(&positions).for_each(|(profile, at)| profile.add(row, Field::at(fields, *at)));
            };
            piece.body =
                Body::survey(&piece.cells, &piece.heading, look).map_err(|failure| failure.about(&piece.name))?;
            profiles.iter_mut().zip(own).for_each(|(all, own)| all.push(own));
            marks.push(piece.usual_decimal_mark());
        }
        let names: Vec<_> = self.pieces.iter().map(|piece| piece.name.as_str()).collect();
        let column = |(index, profiles): (&usize, &Vec<Profile>)| {
            Column::of(&self.headings[*index], *index, profiles, &names, &marks, self.hints)
        };
        let columns: Vec<_> = wanted.iter().zip(&profiles).map(column).collect();
        if let Some(profiles) = profiles.get(wanted.len())
            && columns.iter().any(|column| column.kind == ColumnKind::Number)
        {
            remarks.extend(column::remark_on_currency_column(&self.headings[looked_at[wanted.len()]], profiles));
        }
        remarks.extend(columns.iter().flat_map(|column| column.warnings.clone()));
        remarks.extend(self.by_piece(|piece| piece.body.remarks.clone()));
        remarks.extend(self.by_piece(|piece| [piece.cells.remarks(), piece.heading.remarks.clone()].concat()));
        let mut assumed: Vec<_> = columns.iter().flat_map(|column| column.assumptions.clone()).collect();
        assumed.sort();
        assumed.dedup();
        remarks.extend(assumed);
        Ok(columns)
    }

    pub fn row_count(&self) -> usize {
        self.pieces.iter().map(|piece| piece.body.rows).sum()
    }

    /// Gives each row's values in the surveyed columns, with the name of its piece, until `take` returns false.
    pub fn each_row(&self, columns: &[Column], mut take: impl FnMut(&str, &[Typed]) -> Outcome<bool>) -> Outcome<()> {
        let mut goes_on = true;
        for (index, piece) in self.pieces.iter().enumerate() {
            piece.body.each_row(&piece.cells, &piece.heading, |fields| {
                let value = |column: &Column| column.read(index, Field::at(fields, piece.positions[column.index]));
                goes_on = goes_on && take(&piece.name, &columns.iter().map(value).collect::<Vec<_>>())?;
                Ok(goes_on)
            })?;
        }
        Ok(())
    }

    /// What holds for every piece is said once.
    fn by_piece(&self, remarks: impl Fn(&Piece) -> Vec<String>) -> Vec<String> {
        let all: Vec<_> = self.pieces.iter().map(remarks).collect();
        let (mut common, mut particular) = (Vec::new(), Vec::new());
        for (index, (piece, own)) in self.pieces.iter().zip(&all).enumerate() {
            for remark in own {
                match all.iter().all(|other| other.contains(remark)) {
                    true => common.extend((index == 0).then(|| remark.clone())),
                    false => particular.push(format!("{}: {remark}", piece.name)),
                }
            }
        }
        [common, particular].concat()
    }
}

impl Piece<'_> {
    /// What the piece as a whole suggests, for a column whose own values leave it open.
    fn usual_decimal_mark(&self) -> Option<DecimalMark> {
        let mut profile = Profile::default();
        self.heading.sample.iter().for_each(|text| profile.add(0, &Field::Text(text.into())));
        profile.decimal_mark().or(self.cells.suggests_decimal_point().then_some(DecimalMark::Point))
    }
}

/// A value as a remark quotes it.
fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(40)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}
