//! Turns a formula into one that the engine gets right, or says why there is none.
//!
//! Each rule here answers a way in which the engine was seen to differ from Excel. Where the difference depends on a
//! value, the formula is made to read its own cell on meeting such a value: a circle is the one error that `IFERROR`
//! and its like cannot hide.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use batas_documents::model::{Address, Area};

use super::formulas::Formula;
use super::{Doubt, Place};
use crate::office::sheets::xlsx::tags::spliced;
use crate::workbook::SHEET_ROWS;
use crate::workbook::book::Book;
use crate::workbook::formula::Form;
use crate::workbook::formula::functions::{Signature, Takes, is_among};
use crate::workbook::formula::reads::{Read, reads};
use crate::workbook::formula::spelled::Spelling;
use crate::workbook::formula::usage::{Call, Reading, Shape, Usage};

/// These have been compared with Excel's results or LibreOffice's.
const PROVED: &str = "ABS ACOS ANCHORARRAY AND ASIN ATAN AVERAGE AVERAGEIF AVERAGEIFS CEILING CHAR CHOOSE COLUMN \
    COLUMNS CONCAT CONCATENATE COS COUNT COUNTA COUNTBLANK COUNTIF COUNTIFS DATE DATEDIF DAY DAYS EDATE EOMONTH \
    EXACT EXP FALSE FILTER FIND FLOOR FV HLOOKUP HOUR HSTACK HYPERLINK IF IFERROR IFNA IFS INDEX INT IRR ISBLANK \
    ISERR ISERROR ISEVEN ISNA ISNUMBER ISODD ISTEXT LAMBDA LARGE LEFT LEN LET LN LOG10 LOOKUP LOWER MAP MATCH MAX \
    MAXIFS MEDIAN MID MIN MINIFS MINUTE MMULT MOD MONTH MROUND N NA NETWORKDAYS NOT NPV OR PERCENTILE PI PMT POWER \
    PRODUCT PROPER PV QUARTILE RANK REPLACE REPT RIGHT ROUND ROUNDDOWN ROUNDUP ROW ROWS SEARCH SEQUENCE SIGN SIN \
    SINGLE SMALL SORT SORTBY SQRT STDEV STDEV.S SUBSTITUTE SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT SWITCH TAKE TAN TEXT \
    TEXTAFTER TEXTBEFORE TEXTJOIN TIME TRANSPOSE TRIM TRUE TRUNC UNIQUE UPPER VALUE VLOOKUP VSTACK WEEKDAY WEEKNUM \
    WORKDAY XLOOKUP YEAR";
/// Their results do not follow from the values of cells.
const OUTSIDE: &str = "CELL FORMULATEXT INFO ISFORMULA NOW RAND RANDARRAY RANDBETWEEN SHEET SHEETS TODAY";
/// These take a computed array as they take a range. Others count its truth values, or see nothing in it.
const TAKING_ARRAYS: &str = "AND COLUMNS COUNTA DROP FILTER HSTACK INDEX LAMBDA LARGE LET LOOKUP MAP MATCH MAX MIN MMULT \
    OR ROWS SINGLE SMALL SORT SORTBY STDEV SUM SUMPRODUCT TAKE TRANSPOSE UNIQUE VSTACK";
/// The engine works these out for each of many values. For others, `MAP` does.
const REPEATING: &str = "ABS EXACT EXP FIND IF INT LEFT LEN LN LOWER MID POWER PROPER REPT RIGHT SEARCH SIGN SQRT \
    SUBSTITUTE TRIM UPPER";
/// In a plain formula these take one of many values even inside `SUMPRODUCT`.
const NEVER_REPEATED_IF_PLAIN: &str = "CHOOSE HLOOKUP IF IFERROR IFNA VLOOKUP";
const WITH_CRITERIA: &str = "AVERAGEIF AVERAGEIFS COUNTIF COUNTIFS MAXIFS MINIFS SUMIF SUMIFS";
/// Their first argument is a day. The engine lacks Excel's first 60, and the year 1904.
const OF_A_DAY: &str =
    "DATEDIF DAY EDATE EOMONTH ISOWEEKNUM MONTH NETWORKDAYS TEXT WEEKDAY WEEKNUM WORKDAY YEAR YEARFRAC";
/// Empty cells at the end of a column make no difference to these, and the engine would go through a million.
const IGNORING_EMPTY: &str =
    "AVERAGE COUNT COUNTA LARGE MATCH MAX MEDIAN MIN RANK SMALL STDEV STDEV.S SUBTOTAL VLOOKUP";
/// The engine passes over text in quotes that is given to these.
const CONVERTING_TEXT: &str = "AND AVERAGE COUNT MAX MEDIAN MIN OR PRODUCT STDEV STDEV.S";
const MAX_BYTES: usize = 100_000;

/// What the copies of one formula have in common.
pub(super) struct Pattern {
    /// For the engine, as it reads in the cell `written_for`.
    pub text: String,
    pub written_for: Address,
    pub reads: Vec<Read>,
    pub functions: Vec<String>,
    /// Why it counts only if it reproduces a stored result.
    pub unproved: Option<Doubt>,
    /// It makes an array of a range, and so goes through empty cells too.
    pub has_arrays: bool,
    /// It goes through a range for each cell of another.
    pub is_quadratic: bool,
    /// How many cells below the last rows of their sheets the engine goes through.
    pub empty_cells: usize,
    pub adds: bool,
    pub sorts: bool,
}

impl Pattern {
    /// `rows` are how many of each sheet may hold something.
    pub(super) fn of(
        formula: &Formula,
        book: &Book,
        spills: &HashMap<Place, Area>,
        rows: &[usize],
    ) -> Result<Self, Doubt> {
        let (sheet, at, is_plain) = (formula.sheet, formula.fills.first, formula.form == Form::Plain);
        if formula.text.is_empty() {
            return Err("is a data table".into());
        }
        if book.rounds_as_shown {
            return Err("is in a workbook that rounds its numbers as they are shown".into());
        }
        let mut text = Spelling { book, sheet, at, spills }.of(&formula.text, 0)?;
        if is_plain {
            let spans = Usage::of(&text, Reading::Plain, book).intersected.into_iter();
            let ends = |Range { start, end }| [(start..start, "_xlfn.SINGLE(".to_owned()), (end..end, ")".to_owned())];
            text = spliced(&text, spans.flat_map(ends).collect());
        }
        let mut usage = Usage::of(&text, Reading::Array, book);
        if let Some(fault) = usage.fault {
            return Err(fault.into());
        }
        if usage.joins_references {
            return Err("makes a range of other ranges".into());
        }
        usage.calls.sort_by_key(|call| call.span.start);
        let functions: Vec<_> = usage.calls.iter().map(|call| call.name.clone()).collect();
        let uses = |names: &str| functions.iter().find(|name| is_among(name, names));
        if let Some(name) = uses(OUTSIDE) {
            return Err(format!("uses {name}, which depends on more than the cells").into());
        }
        if book.is_1904 && uses(OF_A_DAY).or(uses("DATE DATEVALUE")).is_some() {
            return Err("has dates that count from 1904".into());
        }
        // The names of months and days are in the language of whoever opens the file.
        let is_in_words = |call: &Call| {
            let format = call.arguments.last().map(|it| text[it.span.clone()].to_lowercase());
            call.name == "TEXT" && format.is_some_and(|it| it.contains("mmm") || it.contains("ddd"))
        };
        let unproved = usage.calls.iter().find(|it| !is_among(&it.name, PROVED) || is_in_words(it)).map(|it| &it.name);
        let takes_range = |call: &&Call| call.arguments.iter().filter(|it| it.shape != Shape::One).count() > 1;
        let translation = Translation {
            text: &text,
            calls: &usage.calls,
            book,
            sheet,
            at,
            is_plain,
            rows,
            empty_cells: Cell::new(0),
        };
        Ok(Self {
            text: translation.of(0..text.len())?,
            empty_cells: translation.empty_cells.get(),
            written_for: at,
            reads: reads(&text, Some(sheet), book),
            unproved: unproved
                .map(|name| format!("uses {name}, and has no earlier result to check batas against").into()),
            has_arrays: usage.needs_array || uses("SUMPRODUCT").is_some(),
            is_quadratic: usage.calls.iter().filter(takes_range).any(|it| it.name != "IF" && !repeated(it).is_empty()),
            adds: text.contains(['-', '+']) || uses("SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT").is_some(),
            sorts: uses("SORT SORTBY").is_some(),
            functions,
        })
    }
}

fn takes(call: &Call, argument: usize) -> Takes {
    Signature::of(&call.name).map_or(Takes::Range, |signature| signature.takes(argument))
}

/// The arguments that have many values where one is wanted.
fn repeated(call: &Call) -> Vec<usize> {
    (0..call.arguments.len())
        .filter(|it| takes(call, *it) == Takes::Value && call.arguments[*it].shape != Shape::One)
        .collect()
}

struct Translation<'a> {
    text: &'a str,
    /// In the order of their starts.
    calls: &'a [Call],
    book: &'a Book<'a>,
    sheet: usize,
    at: Address,
    is_plain: bool,
    rows: &'a [usize],
    empty_cells: Cell<usize>,
}

impl Translation<'_> {
    fn of(&self, span: Range<usize>) -> Result<String, Doubt> {
        let (mut text, mut next) = (String::new(), span.start);
        for call in &self.calls[self.calls.partition_point(|call| call.span.start < span.start)..] {
            if call.span.start >= next && call.span.end <= span.end {
                text += &self.text[next..call.span.start];
                text += &self.call(call)?;
                next = call.span.end;
            }
        }
        if text.len() > MAX_BYTES { Err("is too long".into()) } else { Ok(text + &self.text[next..span.end]) }
    }

    fn call(&self, call: &Call) -> Result<String, Doubt> {
        let name = call.name.as_str();
        if !super::engine::knows(name) {
            return Err(format!(
                "uses {}, which batas does not calculate",
                if name.is_empty() { "LAMBDA" } else { name }
            )
            .into());
        }
        let mut arguments = call.arguments.iter().map(|it| self.of(it.span.clone())).collect::<Result<Vec<_>, _>>()?;
        for (index, argument) in arguments.iter_mut().enumerate() {
            self.fit_argument(name, takes(call, index), call.arguments[index].shape, argument)?;
        }
        let over_arrays = || Err(format!("uses {name} on an array, which batas does not calculate").into());
        let each = format!("each_{}", call.span.start);
        let is_computed = |index: usize| call.arguments[index].shape == Shape::Values;
        if (0..arguments.len()).any(|it| matches!(takes(call, it), Takes::Range | Takes::Array) && is_computed(it))
            && !is_among(name, TAKING_ARRAYS)
        {
            let count = |array| format!("SUM(MAP({array},LAMBDA({each},IF(ISNUMBER({each}),1,0))))");
            return match (name, &arguments[..]) {
                ("COUNT", [array]) => Ok(count(array)),
                ("AVERAGE", [array]) => Ok(format!("(SUM({array})/{})", count(array))),
                _ => over_arrays(),
            };
        }
        match repeated(call)[..] {
            [] => self.for_one(call, arguments),
            _ if is_among(name, "INDEX INDIRECT OFFSET")
                || (self.is_plain && is_among(name, NEVER_REPEATED_IF_PLAIN)) =>
            {
                over_arrays()
            }
            _ if is_among(name, REPEATING) => self.for_one(call, arguments),
            [0, ..] if is_among(name, "CHOOSE IFERROR IFNA") => self.for_one(call, arguments),
            [index] if !is_among(name, "IFERROR IFNA") => {
                let array = std::mem::replace(&mut arguments[index], each.clone());
                Ok(format!("MAP({array},LAMBDA({each},{}))", self.for_one(call, arguments)?))
            }
            _ => over_arrays(),
        }
    }

    /// Of an argument that is one constant or one reference.
    fn fit_argument(&self, name: &str, takes: Takes, shape: Shape, argument: &mut String) -> Result<(), Doubt> {
        let is_truth = matches!(argument.to_uppercase().as_str(), "TRUE" | "FALSE") && name != "AND" && name != "OR";
        let is_text =
            argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).is_some_and(|it| !it.contains('"'));
        if ((is_text || is_truth) && is_among(name, CONVERTING_TEXT)) || (name == "SUMPRODUCT" && shape == Shape::One) {
            return Err(format!("uses {name} on one value, which batas does not calculate").into());
        }
        let (prefix, cells) = argument.split_at(argument.rfind('!').map_or(0, |sign| sign + 1));
        let (Some((first, last)), Some(area)) = (cells.split_once(':'), Area::parse(cells)) else { return Ok(()) };
        let [Read::Cells(sheets, _)] = &reads(argument, Some(self.sheet), self.book)[..] else { return Ok(()) };
        let (rows, is_whole) = (self.rows[*sheets.start()], area.last.row == Area::ALL.last.row);
        if takes == Takes::Value && shape == Shape::One {
            *argument = format!("_xlfn.SINGLE({argument})");
        } else if is_whole && takes == Takes::Range && is_among(name, IGNORING_EMPTY) {
            *argument = format!("{prefix}{first}$1:{last}${rows}");
            // What spills onto a sheet may reach its end.
            self.count_empty(if rows == SHEET_ROWS { rows } else { 0 });
        } else if !is_among(name, "COLUMN COLUMNS INDEX ROW ROWS SINGLE")
            && !(is_whole && (is_among(name, WITH_CRITERIA) || is_among(name, "SUM XLOOKUP")))
        {
            let columns = if name == "VLOOKUP" { 1 } else { area.last.column - area.first.column + 1 };
            let last = area
                .last
                .row
                .min(SHEET_ROWS)
                .saturating_sub(if rows == SHEET_ROWS { 0 } else { rows }.max(area.first.row));
            self.count_empty(last.saturating_mul(columns));
        }
        Ok(())
    }

    fn count_empty(&self, cells: usize) {
        self.empty_cells.set(self.empty_cells.get().saturating_add(cells));
    }

    /// The value, unless `is_misread` is true of it, in which it is called `value_`.
    fn unless(&self, value: &str, is_misread: &str) -> String {
        format!("LET(value_,{value},IF(IFERROR({is_misread},FALSE),{},value_))", self.at)
    }

    fn for_one(&self, call: &Call, mut arguments: Vec<String>) -> Result<String, Doubt> {
        let name = call.name.as_str();
        let refuse = |how: &str| Err(format!("uses {name} {how}, which batas does not calculate").into());
        let is_off = |index: usize| {
            arguments
                .get(index)
                .is_some_and(|it| matches!(it.trim().to_uppercase().as_str(), "" | "0" | "FALSE" | "FALSE()"))
        };
        let shape = |index: usize| call.arguments[index].shape;
        // A search for the nearest value goes wrong among text and empty cells.
        let has_gaps = |line: &str| format!("COUNT({line})<>ROWS({line})*COLUMNS({line})");
        match name {
            "VLOOKUP" | "HLOOKUP" | "MATCH" | "LOOKUP" | "XLOOKUP" | "XMATCH" if shape(1) == Shape::One => {
                return refuse("on one cell");
            }
            "VLOOKUP" | "HLOOKUP" => {
                let (key, table, index, is_down) = (&arguments[0], &arguments[1], &arguments[2], name == "VLOOKUP");
                let line = format!("INDEX({table},{})", if is_down { "0,1" } else { "1,0" });
                if !matches!(shape(1), Shape::Cells { is_tall, is_wide } if if is_down { is_tall } else { is_wide }) {
                    return refuse("on one line");
                }
                // The engine's own takes an empty cell for 0 and for "".
                if is_off(3) {
                    let (found, index) = (format!("MATCH({key},{line},0)"), self.unless(index, "value_<1"));
                    let (row, column) = if is_down { (found, index) } else { (index, found) };
                    return Ok(format!("INDEX({table},{row},{column})"));
                }
                let flag = arguments.get(3).map_or("TRUE", String::as_str);
                arguments[0] = self.unless(key, &format!("OR({},NOT({flag}))", has_gaps(&line)));
            }
            "MATCH" if is_off(2) => {}
            "MATCH" | "LOOKUP" if arguments[1].starts_with('{') || arguments[1].starts_with("1/") => {}
            "MATCH" | "LOOKUP" if shape(1) == Shape::Values => return refuse("on an array"),
            "MATCH" | "LOOKUP" => arguments[0] = self.unless(&arguments[0], &has_gaps(&arguments[1])),
            "XLOOKUP" if shape(2) == (Shape::Cells { is_tall: true, is_wide: true }) => {
                return refuse("for a whole row");
            }
            "XLOOKUP" | "XMATCH" => {
                let is_exact = (if name == "XLOOKUP" { 4 } else { 2 }..arguments.len()).next().is_none_or(is_off);
                let like_empty = "AND(NOT(ISBLANK(value_)),OR(value_=0,value_=\"\"))";
                arguments[0] =
                    self.unless(&arguments[0], &if is_exact { like_empty.into() } else { has_gaps(&arguments[1]) });
            }
            _ if is_among(name, WITH_CRITERIA) => {
                let (ranges, criteria): (Vec<_>, Vec<_>) =
                    (0..arguments.len()).partition(|it| takes(call, *it) != Takes::Value);
                let size = |index: &usize| {
                    let Area { first, last } = Area::parse(arguments[*index].rsplit('!').next()?)?;
                    Some((last.row - first.row, last.column - first.column))
                };
                let sizes: Vec<_> = ranges.iter().filter_map(size).collect();
                if ranges.iter().any(|it| shape(*it) == Shape::One) || sizes.windows(2).any(|pair| pair[0] != pair[1]) {
                    return refuse("on one cell or on ranges of different sizes");
                }
                // To the engine, only text differs from a text.
                for index in criteria {
                    let range = &arguments[index - 1];
                    let is_mixed = format!("COUNTIF({range},\"*\")<ROWS({range})*COLUMNS({range})");
                    let excludes_text = "AND(LEFT(value_,2)=\"<>\",LEN(value_)>2,ISERROR(VALUE(MID(value_,3,99))))";
                    let is_plain_text = arguments[index].starts_with('"') && !arguments[index].starts_with("\"<");
                    if !is_plain_text {
                        arguments[index] =
                            self.unless(&arguments[index], &format!("IF({excludes_text},{is_mixed},FALSE)"));
                    }
                }
            }
            "DATE" => {
                arguments[0] = self.unless(&arguments[0], "OR(value_<1,value_=1900)");
                return Ok(self.unless(&format!("DATE({})", arguments.join(",")), "value_<61"));
            }
            // It rounds halves to even.
            "TEXT" if !is_date_format(&arguments[1]) => return refuse("with this format"),
            _ if is_among(name, OF_A_DAY) => {
                let day = self.unless("day_", "IF(ISTEXT(value_),value_<>\"\",value_<61)");
                let given = std::mem::replace(&mut arguments[0], day);
                let mut result = format!("{name}({})", arguments.join(","));
                if let Some((_, of_empty)) = [("YEAR", 1900), ("MONTH", 1), ("DAY", 0)].iter().find(|it| it.0 == name) {
                    result = format!("IF(day_=0,{of_empty},{result})");
                }
                return Ok(format!("LET(day_,{given},{result})"));
            }
            _ => {}
        }
        let prefix = if is_among(name, "ANCHORARRAY SINGLE") { "_xlfn." } else { "" };
        Ok(format!("{prefix}{name}({})", arguments.join(",")))
    }
}

fn is_date_format(argument: &str) -> bool {
    let code = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    code.is_some_and(|code| code.chars().all(|c| "ymdYMD-/, ".contains(c)))
}
