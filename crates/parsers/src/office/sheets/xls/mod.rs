//! Excel 97-2003 files.
//!
//! The spreadsheet library gives values and formulas, but not how they are shown. So the records
//! are walked again for formats, fonts, hidden cells and whatever lies on a sheet. A sheet has at
//! most 65,536 rows, and is read whole.

mod charts;
mod objects;
mod records;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Cursor, Read};

use batas_documents::Problem;
use batas_documents::model::{Address, Area, Block, Format, Layout, Look, Run, Sheet, Style, Value};
use calamine::{Data, Range, Reader, SheetType, SheetVisible, Xls, XlsError};

use super::attachments;
use super::binary::{self, Fields, Formulas};
use super::reading::Reading;
use crate::{Result, damaged};
use charts::Charts;
use objects::Objects;
use records::*;

/// The kind of a run of records that is a chart.
const CHART: usize = 0x20;

pub(in crate::office::sheets) fn read(bytes: &[u8], reading: &mut Reading) -> Result<()> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    let mut stream = Vec::new();
    let name = if file.exists("Workbook") { "Workbook" } else { "Book" };
    file.open_stream(name).and_then(|mut it| it.read_to_end(&mut stream)).map_err(damaged)?;
    let book = Book::new(Fields(&stream))?;

    let mut library = Xls::new(Cursor::new(bytes)).map_err(problem)?;
    reading.is_1904 = library.has_1904_epoch();
    let listed = library.sheets_metadata().to_vec();
    let (mut sheets, mut values) = (Vec::new(), Vec::new());
    for sheet in &listed {
        let is_grid = sheet.typ == SheetType::WorkSheet;
        let cells = if is_grid { library.worksheet_range(&sheet.name).map_err(problem)? } else { Range::empty() };
        let used = cells
            .start()
            .zip(cells.end())
            .map(|(first, last)| Area::new((first.0 as usize, last.0 as usize), (first.1 as usize, last.1 as usize)));
        sheets.push(Sheet { name: sheet.name.clone(), is_hidden: sheet.visible != SheetVisible::Visible, used });
        values.push(cells);
    }
    let referred = book.referred.iter().map(|sheet| values.get((*sheet)?)).collect();
    let charts = Charts { strings: book.strings, referred, is_1904: reading.is_1904 };
    reading.each_sheet(sheets, |index, reading| {
        let start = book.sheets.get(index).ok_or(Problem::Damaged)?;
        let layout = book.layout(Fields(&stream).from(*start), &charts, reading);
        let formulas = library.worksheet_formula(&listed[index].name).map_err(problem)?;
        let (top, left) = formulas.start().unwrap_or_default();
        let placed =
            |(row, column, text): (usize, usize, &String)| ((top + row as u32, left + column as u32), text.clone());
        book.cells(&layout, &values[index], &formulas.used_cells().map(placed).collect(), reading)
    })
}

fn problem(error: XlsError) -> Problem {
    match error {
        XlsError::Password => Problem::Encrypted,
        XlsError::CellLimitExceeded { .. } => Problem::TooManyCells,
        _ => Problem::Damaged,
    }
}

struct Book {
    strings: Strings,
    /// Where each sheet's records start.
    sheets: Vec<usize>,
    /// The sheet that each number in a formula stands for, if it is one of this workbook.
    referred: Vec<Option<usize>>,
    styles: Vec<Style>,
    looks: Vec<Look>,
    font_changes: Vec<Vec<(usize, usize)>>,
    /// It was saved by a program that works formulas out, and says so.
    is_calculated: bool,
}

/// What a sheet's records say about a cell, besides its value.
#[derive(Default)]
struct Stored {
    style: usize,
    shared_string: Option<usize>,
    has_formula: bool,
    is_stale: bool,
}

#[derive(Default)]
struct StoredCells {
    cells: BTreeMap<Address, Stored>,
    hidden_rows: HashSet<usize>,
}

impl Book {
    fn new(stream: Fields) -> Result<Self> {
        let strings = if stream.u16(4) == 0x500 { Strings::Narrow } else { Strings::Flagged };
        let mut book = Self {
            strings,
            sheets: Vec::new(),
            referred: Vec::new(),
            styles: Vec::new(),
            looks: Vec::new(),
            font_changes: Vec::new(),
            is_calculated: false,
        };
        let (mut formats, mut is_own_book) = (HashMap::new(), Vec::new());
        for record in records(stream).take_while(|record| record.kind != EOF) {
            let fields = record.fields;
            match record.kind {
                FILE_PASS => return Err(Problem::Encrypted),
                BOUND_SHEET => book.sheets.push(fields.u32(0)),
                FONT => {
                    book.looks.push(binary::look(
                        fields.u16(2),
                        fields.u16(8),
                        &strings.read(fields.from(15), fields.u8(14)),
                    ));
                    // No font has the number 4.
                    if book.looks.len() == 4 {
                        book.looks.push(Look::default());
                    }
                }
                FORMAT => drop(formats.insert(fields.u16(0), Format::new(&book.string(fields.from(2))))),
                XF => book.styles.push(Style::new(fields.u16(2), &formats, book.looks.get(fields.u16(0)))),
                RECALC_ID => book.is_calculated = true,
                SUP_BOOK => is_own_book.push(fields.u16(2) == 0x401),
                EXTERN_SHEET => {
                    let own = |entry: Fields| (is_own_book.get(entry.u16(0)) == Some(&true)).then(|| entry.u16(2));
                    book.referred = fields.from(2).0.chunks_exact(6).map(Fields).map(own).collect();
                }
                SST => book.font_changes = font_changes(&record),
                _ => {}
            }
        }
        Ok(book)
    }

    /// A string that starts with its length.
    fn string(&self, fields: Fields) -> String {
        match self.strings {
            Strings::Narrow => self.strings.read(fields.from(1), fields.u8(0)),
            Strings::Flagged => self.strings.read(fields.from(2), fields.u16(0)),
        }
    }

    fn layout(&self, sheet: Fields, charts: &Charts, reading: &mut Reading) -> StoredCells {
        let (mut layout, mut objects) = (StoredCells::default(), Objects::new(self.strings));
        let (mut records, mut is_stale) = (records(sheet), false);
        if sheet.u16(6) == CHART {
            reading.attach_one(Block::Chart(Box::new(charts.read(&mut records))));
            return layout;
        }
        records.next();
        while let Some(record) = records.next().filter(|record| record.kind != EOF) {
            let fields = record.fields;
            let at = Address { row: fields.u16(0), column: fields.u16(2) };
            match record.kind {
                NUMBER | RK | LABEL | RSTRING | BOOL_ERR | LABEL_SST | FORMULA => {
                    let shared_string = (record.kind == LABEL_SST).then(|| fields.u32(6));
                    let has_formula = record.kind == FORMULA;
                    let is_stale = has_formula && (is_stale || !self.is_calculated && has_stand_in(fields));
                    layout.cells.insert(at, Stored { style: fields.u16(4), shared_string, has_formula, is_stale });
                }
                MUL_RK => {
                    for (column, cell) in (at.column..).zip(fields.from(4).0.chunks_exact(6)) {
                        layout.cells.insert(
                            Address { column, ..at },
                            Stored { style: Fields(cell).u16(0), ..Stored::default() },
                        );
                    }
                }
                ROW if fields.u8(12) & 0x20 != 0 => drop(layout.hidden_rows.insert(at.row)),
                COL_INFO if fields.u16(8) & 1 != 0 => {
                    reading.sink.layout(Layout::HiddenColumns(fields.u16(0)..=fields.u16(2)))
                }
                MERGE_CELLS => fields.from(2).0.chunks_exact(8).for_each(|cells| reading.merge(area(Fields(cells)))),
                UNCALCED => is_stale = true,
                HEADER => reading.margin("header", &attachments::margin_words(&self.string(fields))),
                FOOTER => reading.margin("footer", &attachments::margin_words(&self.string(fields))),
                HLINK => reading.link(area(fields), &objects::link_address(fields.from(28))),
                BOF => reading.attach_one(Block::Chart(Box::new(charts.read(&mut records)))),
                _ => objects.read(&record, reading),
            }
        }
        objects.finish(reading);
        layout
    }

    fn cells(
        &self,
        layout: &StoredCells,
        values: &Range<Data>,
        formulas: &Formulas,
        reading: &mut Reading,
    ) -> Result<()> {
        let general = Style::default();
        for (at, stored) in &layout.cells {
            if reading.is_done_at(at.row) {
                break;
            }
            if layout.hidden_rows.contains(&at.row) {
                reading.sink.layout(Layout::HiddenRow(at.row));
            }
            let (runs, word);
            let value = match values.get_value(at.pair()).unwrap_or(&Data::Empty) {
                _ if stored.is_stale => Value::NotCalculated,
                Data::Empty => Value::Empty,
                Data::Int(number) => Value::Number(*number as f64),
                Data::Float(number) => Value::Number(*number),
                Data::DateTime(moment) => Value::Number(moment.as_f64()),
                Data::Bool(truth) => Value::Truth(*truth),
                Data::String(text) => {
                    let changes =
                        stored.shared_string.and_then(|index| self.font_changes.get(index)).into_iter().flatten();
                    runs = Run::split(
                        text,
                        changes.map(|(at, font)| (*at, self.looks.get(*font).copied().unwrap_or_default())),
                    );
                    Value::Text(&runs)
                }
                Data::DateTimeIso(moment) | Data::DurationIso(moment) => Value::Moment(moment),
                Data::Error(error) => {
                    word = error.to_string();
                    Value::Error(&word)
                }
            };
            let formula = stored.has_formula.then(|| binary::formula(formulas, *at));
            reading.cell(*at, value, formula, self.styles.get(stored.style).unwrap_or(&general))?;
        }
        Ok(())
    }
}

/// Libraries store an empty text for a formula's result, or a zero that they ask to have worked out.
fn has_stand_in(formula: Fields) -> bool {
    let is_empty_text = formula.u8(6) == 3 && formula.u16(12) == 0xFFFF;
    is_empty_text || (formula.f64(6) == 0.0 && formula.u16(14) & 0x02 != 0)
}

fn area(fields: Fields) -> Area {
    Area::new((fields.u16(0), fields.u16(2)), (fields.u16(4), fields.u16(6)))
}
