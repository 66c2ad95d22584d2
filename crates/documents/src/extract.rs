//! An [`Extract`] on its way from the child, which is not trusted, and finding places in one.

use crate::limits::{MIB, TEXT_BYTES};
use crate::model::Address;
use crate::{Extract, Place};

/// All of an extract but its text.
const ABOUT_BYTES: usize = 16 * MIB;
const LENGTH_BYTES: usize = size_of::<u32>();
pub(crate) const MAX_REMARKS: usize = 8;
pub(crate) const SENTENCE_BYTES: usize = 1024;
const NAME_BYTES: usize = 256;

impl Extract {
    pub(crate) const MAX_ENCODED_BYTES: usize = TEXT_BYTES + ABOUT_BYTES + LENGTH_BYTES;

    /// Where a byte of the text comes from, as a person would cite it: `page 3`, `slide 2` or `Sheet1!C7`.
    pub fn locate(&self, offset: usize) -> Option<String> {
        let (start, place) = self.places[..self.places.partition_point(|(start, _)| *start <= offset)].last()?;
        let cite =
            |sheet: usize, cells: String| Some(format!("{}!{cells}", quoted_sheet(&self.outline.sheets.get(sheet)?.0)));
        match place {
            Place::Page(number) => Some(format!("page {number}")),
            Place::Slide(number) => Some(format!("slide {number}")),
            Place::Cell(number) | Place::Output(number) => Some(format!("cell {number}")),
            Place::Section(number) => Some(format!("section {number}")),
            Place::SheetCell { sheet, at } => cite(*sheet, at.to_string()),
            Place::Rows { sheet, first, widths } => {
                let (mut end, mut row, mut cells) = (*start, first.row, 0_usize);
                for width in widths {
                    end = end.saturating_add(*width as usize);
                    if offset < end {
                        break;
                    }
                    (row, cells) = if *width == 0 { (row.saturating_add(1), 0) } else { (row, cells + 1) };
                }
                match cells.checked_sub(1) {
                    Some(across) => {
                        cite(*sheet, Address { row, column: first.column.saturating_add(across) }.to_string())
                    }
                    None => cite(*sheet, format!("{0}:{0}", row.saturating_add(1))),
                }
            }
            Place::Unknown => None,
        }
    }

    /// The text, then the rest, then the length of the rest.
    pub fn encode(mut self) -> Option<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        let mut about = postcard::to_allocvec(&self).ok()?;
        // Text that cannot be cited is better than no text.
        while about.len() > ABOUT_BYTES && self.places.len() > 1 {
            self.places.truncate(self.places.len() / 2);
            self.places.last_mut()?.1 = Place::Unknown;
            about = postcard::to_allocvec(&self).ok()?;
        }
        bytes.extend(&about);
        bytes.extend(u32::try_from(about.len()).ok()?.to_le_bytes());
        Some(bytes)
    }

    /// Whatever the child sent, the result is within bounds, and its names and sentences are single lines.
    pub(crate) fn decode(mut bytes: Vec<u8>) -> Option<Self> {
        let (rest, length) = bytes.split_last_chunk::<LENGTH_BYTES>()?;
        let length = Some(u32::from_le_bytes(*length) as usize).filter(|length| *length <= ABOUT_BYTES)?;
        let text_bytes = rest.len().checked_sub(length).filter(|bytes| *bytes <= TEXT_BYTES)?;
        let mut extract: Self = postcard::from_bytes(&rest[text_bytes..]).ok()?;
        bytes.truncate(text_bytes);
        bytes.shrink_to_fit();
        extract.text = String::from_utf8(bytes).ok()?;
        if !extract.places.is_sorted_by_key(|(start, _)| *start) {
            return None;
        }
        extract.remarks.truncate(MAX_REMARKS);
        extract.remarks.iter_mut().chain(&mut extract.refusal).for_each(|text| make_line(text, SENTENCE_BYTES));
        for (name, cells) in &mut extract.outline.sheets {
            cells.iter_mut().chain([name]).for_each(|text| make_line(text, NAME_BYTES));
        }
        Some(extract)
    }

    /// Roughly how many bytes it takes.
    pub(crate) fn memory(&self) -> usize {
        let places = self.places.iter().map(|(_, place)| match place {
            Place::Rows { widths, .. } => size_of_val(&**widths),
            _ => 0,
        });
        let sheets = self.outline.sheets.iter().map(|(name, cells)| name.len() + cells.as_ref().map_or(0, String::len));
        let strings: usize = places.chain(sheets).chain(self.remarks.iter().map(String::len)).sum();
        self.text.len() + strings + size_of_val(&*self.places) + size_of_val(&*self.outline.sheets)
    }
}

/// Makes words of the child's fit for a message.
pub(crate) fn make_line(text: &mut String, limit: usize) {
    if text.len() > limit || text.contains(char::is_control) {
        let cut = if text.len() > limit { "…" } else { "" };
        *text = text[..text.floor_char_boundary(limit)].replace(char::is_control, " ") + cut;
    }
}

/// A sheet's name as a formula spells it.
pub fn quoted_sheet(sheet: &str) -> String {
    if sheet.chars().all(|c| c.is_alphanumeric() || c == '_') {
        sheet.to_owned()
    } else {
        format!("'{}'", sheet.replace('\'', "''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outline;

    #[test]
    fn what_a_child_sends_is_bounded_and_checked() {
        let sent = |extract: Extract| Extract::decode(extract.encode().unwrap());
        let remarks = vec![format!("a\n\u{1b}{}", "b".repeat(9000)); 99];
        let got = sent(Extract { text: "text\n".into(), remarks, ..Extract::default() }).unwrap();
        assert_eq!((got.text.as_str(), got.remarks.len()), ("text\n", MAX_REMARKS));
        assert_eq!(got.remarks[0], format!("a  {}…", "b".repeat(SENTENCE_BYTES - 3)));
        assert_eq!(
            sent(Extract { places: vec![(5, Place::Page(1)), (0, Place::Page(2))], ..Extract::default() }),
            None
        );
        assert_eq!(Extract::decode(vec![0xFF; 9]), None);
    }

    #[test]
    fn too_many_places_cost_the_later_ones_only() {
        let first = |row| Address { row, column: 0 };
        let rows = |row| {
            (row * 2, Place::Rows { sheet: 0, first: first(row), widths: [[1].as_slice(), &[u32::MAX; 999]].concat() })
        };
        let outline = Outline { pages: None, sheets: vec![("Q1's".into(), None)] };
        let extract =
            Extract { text: "x".repeat(8000), outline, places: (0..4000).map(rows).collect(), ..Extract::default() };
        let got = Extract::decode(extract.encode().unwrap()).unwrap();
        assert_eq!(got.locate(13).unwrap(), "'Q1''s'!A7");
        assert_eq!(got.locate(7999), None);
    }
}
