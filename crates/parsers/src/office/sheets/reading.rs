//! What every format's reader does alike: it keeps to the sheets and cells that are asked for, and hands them to a sink.

use batas_documents::model::{
    Address, Area, Block, Cell, Formula, Layout, MAX_COLUMNS, Sheet, SheetSink, Style, Value, are_blank,
};
use batas_documents::{Part, Problem};

use crate::Result;

/// A refusal names no more sheets than this.
const MAX_NAMED: usize = 50;

/// What is known of a workbook once it has been read.
#[derive(Default)]
pub(crate) struct Workbook {
    /// All of them, whichever were read.
    pub sheets: Vec<Sheet>,
    /// The sink had enough before the end.
    pub is_cut: bool,
    /// Why the part cannot be given, such as a sheet that does not exist.
    pub refusal: Option<String>,
}

pub(super) struct Reading<'a> {
    part: &'a Part,
    pub sink: &'a mut dyn SheetSink,
    pub is_1904: bool,
    /// The cells that are asked for.
    pub area: Area,
    pub has_formulas: bool,
    pub workbook: Workbook,
    last_margin: Option<Block>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(part: &'a Part, sink: &'a mut dyn SheetSink) -> Self {
        let workbook = Workbook::default();
        Self { part, sink, is_1904: false, area: Area::ALL, has_formulas: false, workbook, last_margin: None }
    }

    /// Calls `read` with the index of each sheet that is wanted.
    pub(super) fn each_sheet(
        &mut self,
        sheets: Vec<Sheet>,
        mut read: impl FnMut(usize, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let chosen = choose(&sheets, self.part);
        self.workbook.sheets = sheets;
        let (indexes, area) = match chosen {
            Ok(_) if self.part.outline_only => return Ok(()),
            Ok(chosen) => chosen,
            Err(refusal) => {
                self.workbook.refusal = Some(refusal);
                return Ok(());
            }
        };
        self.area = area;
        for index in indexes {
            if self.has_enough() {
                break;
            }
            self.last_margin = None;
            self.sink.start_sheet(index, &self.workbook.sheets[index], area)?;
            read(index, self)?;
            if !self.workbook.is_cut {
                self.sink.end_sheet()?;
            }
        }
        Ok(())
    }

    /// Reading must stop if this is true.
    pub(super) fn has_enough(&mut self) -> bool {
        self.workbook.is_cut |= self.sink.has_enough();
        self.workbook.is_cut
    }

    /// Whether nothing is wanted from this row on.
    pub(super) fn is_done_at(&mut self, row: usize) -> bool {
        row > self.area.last.row || self.has_enough()
    }

    pub(super) fn cell(&mut self, at: Address, value: Value, formula: Option<Formula>, style: &Style) -> Result<()> {
        self.give(Cell { at, value, formula, style, is_1904: self.is_1904, displayed: None })
    }

    pub(super) fn give(&mut self, mut cell: Cell) -> Result<()> {
        if cell.at.column >= MAX_COLUMNS {
            return Err(Problem::Damaged);
        }
        self.has_formulas |= cell.formula.is_some();
        match (cell.value, cell.formula) {
            _ if !self.area.contains(cell.at) => return Ok(()),
            (Value::Empty, None) if !self.part.shows_formats => return Ok(()),
            // Libraries write formulas without working them out.
            (Value::Empty, Some(_)) => cell.value = Value::NotCalculated,
            _ => {}
        }
        self.sink.cell(&cell)
    }

    pub(super) fn merge(&mut self, area: Area) {
        if area.first != area.last && area.overlaps(self.area) {
            self.sink.layout(Layout::Merged(area));
        }
    }

    /// What is about no cell is given only with the whole sheet.
    pub(super) fn attach(&mut self, about: Option<Area>, content: Vec<Block>) {
        if !are_blank(&content) && about.map_or(self.area == Area::ALL, |about| about.overlaps(self.area)) {
            self.sink.attachment(about.map(|about| about.first), content);
        }
    }

    /// A mark or the like that is about no cell.
    pub(super) fn attach_one(&mut self, block: Block) {
        self.attach(None, vec![block]);
    }

    pub(super) fn link(&mut self, cells: Area, address: &str) {
        self.attach(Some(cells), vec![Block::labelled(format!("Link in {cells}"), vec![Block::of(address)])]);
    }

    /// A header or footer for printing. `kind` says which.
    pub(super) fn margin(&mut self, kind: &str, words: &str) {
        let margin = Block::labelled(format!("Page {kind}"), vec![Block::of(words)]);
        let says_something = words.chars().any(char::is_alphanumeric) && !matches!(words, "Page" | "Page of");
        if says_something && self.last_margin.replace(margin.clone()).as_ref() != Some(&margin) {
            self.attach(None, vec![margin]);
        }
    }
}

/// The indexes of the sheets that are asked for and the cells to show of each, or why there are none.
fn choose(sheets: &[Sheet], part: &Part) -> std::result::Result<(Vec<usize>, Area), String> {
    if !part.pages.is_empty() {
        return Err("A workbook has no pages. Use sheet and range to read a part of it.".to_owned());
    }
    let (mut wanted, mut area) = (part.sheet.clone(), Area::ALL);
    if let Some(range) = &part.range {
        let (sheet, cells) =
            range.rsplit_once('!').map_or((None, range.as_str()), |(sheet, cells)| (Some(sheet), cells));
        wanted = wanted.or(sheet.map(|sheet| sheet.trim_matches('\'').replace("''", "'")));
        area = Area::parse(cells).ok_or("The range is not understood. Give one such as B2:F40, B2, B:D or 2:40.")?;
    }
    let index = match &wanted {
        None if part.range.is_none() => return Ok(((0..sheets.len()).collect(), area)),
        None => sheets.iter().position(|sheet| !sheet.is_hidden),
        Some(wanted) => sheets.iter().position(|sheet| sheet.name == *wanted).or_else(|| {
            sheets.iter().position(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase())
        }),
    };
    index.map(|index| (vec![index], area)).ok_or_else(|| {
        let names: Vec<_> = sheets.iter().take(MAX_NAMED).map(|sheet| format!("{:?}", sheet.name)).collect();
        let more = if sheets.len() > MAX_NAMED { " and more" } else { "" };
        format!("There is no sheet {:?}. The sheets are {}{more}.", wanted.unwrap_or_default(), names.join(", "))
    })
}
