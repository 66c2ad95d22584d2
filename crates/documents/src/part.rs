//! Which part of a document is asked for, and what reading it gives.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// The default is the whole document, in its plain view.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    /// Pages or slides, counted from 1. Empty means all of them.
    pub pages: Vec<RangeInclusive<usize>>,
    /// A sheet's name, as the caller gave it.
    pub sheet: Option<String>,
    /// Cells such as `B2:F40`, as the caller gave them.
    pub range: Option<String>,
    /// Sheets are shown with column letters, row numbers and formulas.
    pub grid: bool,
    /// Reading may stop once the text has more lines than this.
    pub lines: Option<usize>,
    /// Only the [`Outline`] is wanted.
    pub outline_only: bool,
}

/// What a document holds, as far as that is quick to tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// How many pages or slides it has.
    pub pages: Option<usize>,
    /// Each sheet's name, with the cells that it uses (such as `A1:F40`) if that is known.
    pub sheets: Vec<(String, Option<String>)>,
}

/// Where in its document some lines of the text come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Page(usize),
    Slide(usize),
    /// Of a notebook.
    Cell(usize),
    /// One of the web pages that a book is made of.
    Section(usize),
    /// One row for each line, from `row` on, whose first cell is in `column`. Both count from 1.
    Rows {
        sheet: String,
        row: usize,
        column: usize,
    },
    Unknown,
}

/// What was read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extract {
    pub text: String,
    pub outline: Outline,
    /// Each holds from that byte of the text up to the next one.
    pub places: Vec<(usize, Place)>,
    /// Sentences on what the text leaves out, for the reply's notice.
    pub remarks: Vec<String>,
    /// Reading stopped early, as [`Part::lines`] allows.
    pub is_cut: bool,
    /// Why the part cannot be given, such as a sheet that does not exist. There is then no text.
    pub refusal: Option<String>,
}
