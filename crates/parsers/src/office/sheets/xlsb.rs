//! .xlsb files: the parts of an .xlsx file, as records in place of XML. Their names are those of [MS-XLSB].

use std::collections::HashMap;
use std::io::Cursor;

use batas_documents::Problem;
use batas_documents::model::{Address, Area, Format, Formula, Layout, Look, Run, Sheet, Style, Value};
use calamine::{Reader, Xlsb};

use super::binary::{self, Fields, Formulas};
use super::reading::Reading;
use super::xlsb_records::{area, record, records, string};
use super::{END_NOT_READ, LOOK_AHEAD_BYTES, attachments};
use crate::Result;
use crate::office::package::{Package, Source};
use crate::office::stream::Stream;

const ROW_HDR: usize = 0;
const CELL_BLANK: usize = 1;
const CELL_RK: usize = 2;
const CELL_ERROR: usize = 3;
const CELL_BOOL: usize = 4;
const CELL_REAL: usize = 5;
const CELL_ST: usize = 6;
const CELL_ISST: usize = 7;
const FMLA_STRING: usize = 8;
const FMLA_NUM: usize = 9;
const FMLA_BOOL: usize = 10;
const FMLA_ERROR: usize = 11;
/// The first seven kinds of cell again, without a column: each is the cell after the last.
const SHORT_BLANK: usize = 12;
const SHORT_ISST: usize = 18;
const SST_ITEM: usize = 19;
const FONT: usize = 43;
const FMT: usize = 44;
const XF: usize = 47;
const COL_INFO: usize = 60;
const CELL_RSTRING: usize = 62;
const BEGIN_SHEET_DATA: usize = 145;
const END_SHEET_DATA: usize = 146;
const WS_DIM: usize = 148;
const WB_PROP: usize = 153;
const BUNDLE_SH: usize = 156;
const CALC_PROP: usize = 157;
const MERGE_CELL: usize = 176;
const BEGIN_HEADER_FOOTER: usize = 479;
const HLINK: usize = 494;
const BEGIN_CELL_XFS: usize = 617;

pub(super) fn read(bytes: &[u8], package: &Package, main: &str, reading: &mut Reading) -> Result<()> {
    let source = package.source(main)?;
    let (mut sheets, mut parts, mut is_stale) = (Vec::new(), Vec::new(), false);
    records(package, main, |kind, fields| {
        match kind {
            WB_PROP => reading.is_1904 = fields.u8(0) & 1 != 0,
            CALC_PROP => is_stale = fields.u16(24) & 1 != 0,
            BUNDLE_SH => {
                let (id, rest) = string(fields.from(8));
                let part = source.target(&id);
                // The previews of Excel 2007 laid their records out in another way.
                if part.is_none() && !id.is_empty() {
                    return Err(Problem::Unsupported);
                }
                let used = part.and_then(|part| used_cells(package, part));
                sheets.push(Sheet { name: string(rest).0, is_hidden: fields.u32(0) != 0, used });
                parts.push((part, string(rest).0));
            }
            _ => {}
        }
        Ok(true)
    })?;
    let (styles, looks) = styles(package, source.targets("styles").next().unwrap_or("xl/styles.bin"))?;
    let mut for_strings = package.clone();
    let table = for_strings.stream(source.targets("sharedStrings").next().unwrap_or("xl/sharedStrings.bin"))?;
    let mut book = Book { bytes, library: None, styles, looks, table, strings: Vec::new(), is_stale };
    let people = attachments::people(&source)?;

    reading.each_sheet(sheets, |index, reading| {
        let (Some(part), name) = &parts[index] else { return Ok(()) };
        let links = package.source(part)?;
        let looks_ahead = package.clone().stream(part)?.ok_or(Problem::Damaged)?.size <= LOOK_AHEAD_BYTES;
        if looks_ahead && reading.sink.wants_attachments() {
            after_rows(&links, part, reading)?;
        }
        let is_at_end = book.rows(package, part, name, reading)?;
        if !looks_ahead && !is_at_end && reading.sink.wants_attachments() {
            reading.sink.remark(END_NOT_READ);
        }
        if reading.has_enough() || !reading.sink.wants_attachments() {
            return Ok(());
        }
        if !looks_ahead && is_at_end {
            after_rows(&links, part, reading)?;
        }
        attachments::read(&links, &people, &[], None, reading)
    })
}

struct Book<'a> {
    bytes: &'a [u8],
    /// Opened for the first formula that is to be shown.
    library: Option<Xlsb<Cursor<&'a [u8]>>>,
    styles: Vec<Style>,
    looks: Vec<Look>,
    /// The shared strings that are not yet read, and those that are.
    table: Option<Stream<'a>>,
    strings: Vec<Vec<Run>>,
    is_stale: bool,
}

impl Book<'_> {
    /// Returns whether it read to the last row.
    fn rows(&mut self, package: &Package, part: &str, name: &str, reading: &mut Reading) -> Result<bool> {
        let (mut next, mut formulas, general) = (Address::default(), None, Style::default());
        records(package, part, |kind, fields| {
            let (kind, column, fields) = match kind {
                ROW_HDR => {
                    next = Address { row: fields.u32(0), column: 0 };
                    if fields.u8(11) & 0x10 != 0 {
                        reading.sink.layout(Layout::HiddenRow(next.row));
                    }
                    return Ok(!reading.is_done_at(next.row));
                }
                COL_INFO if fields.u16(16) & 1 != 0 => {
                    reading.sink.layout(Layout::HiddenColumns(fields.u32(0)..=fields.u32(4)));
                    return Ok(true);
                }
                CELL_BLANK..=FMLA_ERROR | CELL_RSTRING => (kind, fields.u32(0), fields.from(4)),
                SHORT_BLANK..=SHORT_ISST => (kind - SHORT_BLANK + CELL_BLANK, next.column, fields),
                _ => return Ok(kind != END_SHEET_DATA),
            };
            let at = Address { column, ..next };
            next.column = column.saturating_add(1);
            if !reading.area.contains(at) {
                return Ok(true);
            }
            let (style, stored) = (fields.u32(0) & 0xFF_FFFF, fields.from(4));
            let has_formula = (FMLA_STRING..=FMLA_ERROR).contains(&kind);
            if has_formula && formulas.is_none() && reading.sink.wants_formulas() {
                formulas = Some(self.formulas(name).unwrap_or_default());
            }
            let runs;
            let value = match kind {
                _ if has_formula && self.is_stale => Value::NotCalculated,
                CELL_RK => Value::Number(packed_number(stored.u32(0) as u32)),
                CELL_REAL | FMLA_NUM => Value::Number(stored.f64(0)),
                CELL_BOOL | FMLA_BOOL => Value::Truth(stored.u8(0) != 0),
                CELL_ERROR | FMLA_ERROR => Value::Error(error(stored.u8(0))),
                CELL_ST | FMLA_STRING | CELL_RSTRING => {
                    runs = if kind == CELL_RSTRING {
                        rich(stored, &self.looks)
                    } else {
                        vec![Run::plain(string(stored).0)]
                    };
                    Value::Text(&runs)
                }
                CELL_ISST => {
                    self.read_strings_to(stored.u32(0))?;
                    Value::Text(&self.strings[stored.u32(0)])
                }
                _ => Value::Empty,
            };
            let formula =
                has_formula.then(|| formulas.as_ref().map_or(Formula::Unknown, |all| binary::formula(all, at)));
            reading.cell(at, value, formula, self.styles.get(style).unwrap_or(&general))?;
            Ok(true)
        })?;
        Ok(!reading.is_done_at(next.row))
    }

    fn read_strings_to(&mut self, index: usize) -> Result<()> {
        while self.strings.len() <= index {
            let (kind, fields) = record(self.table.as_mut().ok_or(Problem::Damaged)?)?.ok_or(Problem::Damaged)?;
            if kind == SST_ITEM {
                self.strings.push(rich(fields, &self.looks));
            }
        }
        Ok(())
    }

    fn formulas(&mut self, sheet: &str) -> Option<Formulas> {
        if self.library.is_none() {
            self.library = Xlsb::new(Cursor::new(self.bytes)).ok();
        }
        let cells = self.library.as_mut()?.worksheet_cells_reader(sheet).ok()?.formulas().ok()?;
        Some(cells.iter().map(|cell| (cell.get_position(), cell.get_value().clone())).collect())
    }
}

fn used_cells(package: &Package, part: &str) -> Option<Area> {
    let mut used = None;
    let look = |kind, fields: Fields| {
        used = (kind == WS_DIM).then(|| area(fields));
        Ok(kind != WS_DIM && kind != BEGIN_SHEET_DATA)
    };
    records(package, part, look).ok()?;
    used.filter(|area| area.first != area.last)
}

fn after_rows(links: &Source, part: &str, reading: &mut Reading) -> Result<()> {
    records(&links.package, part, |kind, fields| {
        match kind {
            MERGE_CELL => reading.merge(area(fields)),
            HLINK => {
                let (id, rest) = string(fields.from(16));
                let within = Some(string(rest).0).filter(|place| !place.is_empty()).map(|place| format!("#{place}"));
                reading.link(
                    area(fields),
                    &format!("{}{}", links.target(&id).unwrap_or_default(), within.unwrap_or_default()),
                );
            }
            BEGIN_HEADER_FOOTER => {
                let mut rest = fields.from(2);
                for kind in ["header", "footer"].repeat(3) {
                    let coded;
                    (coded, rest) = string(rest);
                    reading.margin(kind, &attachments::margin_words(&coded));
                }
            }
            _ => {}
        }
        Ok(true)
    })
}

fn styles(package: &Package, part: &str) -> Result<(Vec<Style>, Vec<Look>)> {
    let (mut styles, mut looks, mut formats, mut is_for_cells) = (Vec::new(), Vec::new(), HashMap::new(), false);
    records(package, part, |kind, fields| {
        match kind {
            FMT => drop(formats.insert(fields.u16(0), Format::new(&string(fields.from(2)).0))),
            FONT => looks.push(binary::look(fields.u16(2), fields.u16(6), &string(fields.from(21)).0)),
            BEGIN_CELL_XFS => is_for_cells = true,
            XF if is_for_cells => styles.push(Style::new(fields.u16(2), &formats, looks.get(fields.u16(4)))),
            _ => {}
        }
        Ok(true)
    })?;
    Ok((styles, looks))
}

fn rich(fields: Fields, looks: &[Look]) -> Vec<Run> {
    let (text, rest) = string(fields.from(1));
    let count = if fields.u8(0) & 1 != 0 { rest.u32(0) } else { 0 };
    let changes = rest.from(4).0.chunks_exact(4).take(count).map(Fields);
    Run::split(&text, changes.map(|change| (change.u16(0), looks.get(change.u16(2)).copied().unwrap_or_default())))
}

/// Thirty bits of an integer or of a float, which may stand for a hundred times the number.
fn packed_number(bits: u32) -> f64 {
    let number = if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits(u64::from(bits & !3) << 32) };
    if bits & 1 != 0 { number / 100.0 } else { number }
}

fn error(code: usize) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        0x2A => "#N/A",
        0x2B => "#GETTING_DATA",
        _ => "#VALUE!",
    }
}
