//! The text of cells, which mostly lies in one table for the whole workbook.

use batas_documents::Problem;
use batas_documents::model::{Font, Look, Run, Script};
use memchr::memmem::Finder;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::office::stream::{self, Stream, attribute};
use crate::office::xml::is_false;
use crate::{Result, damaged};

/// The table is read only as far as cells refer to it, and an entry is parsed only when it is used.
pub(crate) struct Strings<'a> {
    stream: Option<Stream<'a>>,
    end_tag: Finder<'static>,
    /// The markup of the entries so far, and where each of them ends.
    markup: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Strings<'a> {
    pub(crate) fn new(mut stream: Option<Stream<'a>>) -> Result<Self> {
        let prefix = stream.as_mut().map(Stream::start_xml).transpose()?.unwrap_or_default();
        let end_tag = Finder::new(&format!("</{prefix}si>")).into_owned();
        Ok(Self { stream, end_tag, markup: Vec::new(), ends: Vec::new() })
    }

    pub(super) fn get(&mut self, index: usize) -> Result<Vec<Run>> {
        while self.ends.len() <= index {
            self.read_piece()?;
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        runs(&mut stream::events(&self.markup[start..self.ends[index]]))
    }

    fn read_piece(&mut self) -> Result<()> {
        let piece = self.stream.as_mut().ok_or(Problem::Damaged)?.piece(&self.end_tag)?;
        if piece.is_empty() {
            return Err(Problem::Damaged);
        }
        let start = self.markup.len();
        self.markup.extend(piece);
        // Nearly every piece is one entry. But an empty one may have no end tag, as in `<si/>`.
        if !piece.windows(2).any(|pair| pair == b"/>" || pair == b"i ") && piece.ends_with(b"si>") {
            self.ends.push(self.markup.len());
            return Ok(());
        }
        let mut events = stream::events(piece);
        loop {
            match events.read_event().map_err(damaged)? {
                Event::End(tag) if tag.local_name().into_inner() == "si" => {
                    self.ends.push(start + events.buffer_position() as usize);
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

/// The text up to the end of an entry of the table, or of a cell's own `is`.
pub(super) fn runs(events: &mut Reader<&[u8]>) -> Result<Vec<Run>> {
    let (mut runs, mut look, mut is_reading_aid) = (Vec::new(), None::<Look>, false);
    loop {
        let tag = match events.read_event().map_err(damaged)? {
            Event::Start(tag) => tag,
            Event::End(tag) if matches!(tag.local_name().into_inner(), "si" | "is") => return Ok(runs),
            Event::Eof => return Ok(runs),
            _ => continue,
        };
        let value = || attribute(&tag, "val");
        match (tag.local_name().into_inner(), &mut look) {
            ("r", _) => look = None,
            ("rPr", _) => look = Some(Look::default()),
            // How Japanese text is pronounced. It follows the text.
            ("rPh", _) => is_reading_aid = true,
            ("strike", Some(look)) => look.is_struck = !is_false(value().as_deref()),
            ("vertAlign", Some(look)) => look.script = Script::named(&value().unwrap_or_default()),
            ("rFont", Some(look)) => look.font = Font::named(&value().unwrap_or_default()),
            ("t", _) if !is_reading_aid => runs.push(Run { text: unescaped(stream::characters(events)?), look }),
            _ => {}
        }
    }
}

/// Excel writes a character that XML cannot hold as `_x000D_`.
pub(crate) fn unescaped(stored: String) -> String {
    if !stored.contains("_x") {
        return stored;
    }
    let (mut text, mut rest) = (String::new(), stored.as_str());
    while let Some((before, after)) = rest.split_once("_x") {
        let code = after.get(..5).and_then(|code| u32::from_str_radix(code.strip_suffix('_')?, 16).ok());
        text += before;
        rest = match code.and_then(char::from_u32) {
            Some(character) => {
                text.push(character);
                &after[5..]
            }
            None => {
                text += "_x";
                after
            }
        };
    }
    text + rest
}
