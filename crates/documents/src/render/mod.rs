//! The one way from the [`model`](crate::model) to text, and the [`Map`] back.
//!
//! The text of a read that stops early is the start of the text of a whole one, so that a cursor made for one is good
//! for the other. That holds since a block's text depends on no later block, and nothing depends on how many lines are
//! wanted. The text has no control characters but tabs and line feeds, and is never over its limit.

mod blocks;
mod chart;
mod grid;
mod inline;
mod map;
mod math;
#[cfg(test)]
mod tests;

pub use blocks::CELL_BREAK;
pub use grid::{Grid, shown};
pub use map::{Map, MappedCell, MappedParagraph, MappedRow, Shows, Stretch};

use crate::model::{Block, Division, Spans};
use crate::{Extract, Place, Problem};
use blocks::Lines;

type Result<T> = std::result::Result<T, Problem>;

/// Takes a document's blocks in order.
#[derive(Default)]
pub struct Renderer {
    lines: Lines,
    places: Vec<(usize, Place)>,
    remarks: Vec<String>,
}

impl Renderer {
    /// One that also makes a [`Map`], for an editor.
    pub fn mapping() -> Self {
        Self { lines: Lines::new(true), ..Self::default() }
    }

    pub fn push(&mut self, block: &Block) -> Result<()> {
        if let Block::Division(division) = block {
            self.lines.make_room_for(division);
            match *division {
                Division::Page(number) => self.place(Place::Page(number)),
                Division::Slide { number, .. } => self.place(Place::Slide(number)),
                Division::Section(number) => self.place(Place::Section(number)),
                Division::Cell { number, .. } => self.place(Place::Cell(number)),
                Division::Output { cell, .. } => self.place(Place::Output(cell)),
                Division::Titled(_) => self.place(Place::Unknown),
            }
        }
        self.lines.block(block)
    }

    pub fn extend(&mut self, blocks: &[Block]) -> Result<()> {
        blocks.iter().try_for_each(|block| self.push(block))
    }

    /// Whether there are more lines than [`Part::lines`](crate::Part::lines) asks for, so that reading may stop.
    pub fn has_more_than(&self, wanted: Option<usize>) -> bool {
        wanted.is_some_and(|wanted| self.lines.count > wanted)
    }

    /// A sentence on what the text leaves out. It is kept once, however often it is made.
    pub fn remark(&mut self, sentence: &str) {
        if !self.remarks.iter().any(|made| made == sentence) {
            self.remarks.push(sentence.to_owned());
        }
    }

    pub fn finish(&mut self) -> Extract {
        let mut text = std::mem::take(&mut self.lines.body.text);
        if text.ends_with("\n\n") {
            text.pop();
        }
        let (mut places, remarks) = (std::mem::take(&mut self.places), std::mem::take(&mut self.remarks));
        places.retain(|(start, _)| *start < text.len());
        Extract { text, places, remarks, ..Extract::default() }
    }

    /// The map of the text that [`Self::finish`] gave, and that text with the copies of its headers and footers after it.
    pub fn into_map(mut self, text: String) -> Result<(String, Map)> {
        self.lines.body.text = text;
        self.lines.write_copies()?;
        Ok((self.lines.body.text, self.lines.body.map))
    }

    /// Says where the lines that follow come from.
    fn place(&mut self, place: Place) {
        let start = self.lines.body.text.len();
        self.places.pop_if(|(other, _)| *other == start);
        if place != Place::Unknown || !self.places.is_empty() {
            self.places.push((start, place));
        }
    }
}

/// What some spans read as.
pub fn line_of(spans: &Spans) -> String {
    // Only the blocks in an inset can be too large, and then the document is refused when they are pushed.
    Lines::default().spans(spans).map(|line| line.text).unwrap_or_default()
}

/// What some blocks read as by themselves, without space around it.
pub fn text_of(blocks: &[Block]) -> Result<String> {
    Ok(Lines::default().trimmed(blocks)?.text)
}
