//! Which part of a document is asked for, and what reading it gives.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::model::Address;

/// The default is the whole document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    /// Pages or slides, counted from 1. Empty means all of them.
    pub pages: Vec<RangeInclusive<usize>>,
    /// A sheet's name, as the caller gave it.
    pub sheet: Option<String>,
    /// Cells such as `B2:F40`, as the caller gave them.
    pub range: Option<String>,
    /// Word's tracked changes are shown, each with its author, instead of being taken as accepted.
    pub shows_changes: bool,
    /// A sheet's cells are shown with their fills, fonts and number formats, also those that hold nothing.
    pub shows_formats: bool,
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
    /// What that cell of a notebook printed.
    Output(usize),
    /// One of the web pages that a book is made of.
    Section(usize),
    /// Lines about one cell. `sheet` is an index in [`Outline::sheets`].
    SheetCell {
        sheet: usize,
        at: Address,
    },
    /// Rows that follow each other, and whose cells start in the column of `first`.
    Rows {
        sheet: usize,
        first: Address,
        /// For each row, the bytes of text that its number and each of its cells take, and then a zero.
        widths: Vec<u32>,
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
