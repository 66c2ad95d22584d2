//! What lies on a sheet of an .xls file: comments, text boxes, pictures, form controls and links.
//!
//! An object comes as a run of records: its drawing, its `Obj`, and then its text if it has any.

use std::collections::HashMap;

use batas_documents::model::{Address, Block, Inline, Spans};

use super::records::*;
use crate::office::drawing;
use crate::office::sheets::attachments;
use crate::office::sheets::binary::Fields;
use crate::office::sheets::reading::Reading;

enum Kind {
    /// Said in another way, or not a thing of its own: a chart, a group, the arrow of a filter.
    Silent,
    Shape,
    Picture,
    Embedded,
    Tick(bool),
    Button,
    Control,
    Comment(usize),
}

struct Object {
    kind: Kind,
    drawn: Drawn,
    words: String,
}

#[derive(Default)]
struct Drawn {
    at: Option<Address>,
    described: String,
}

pub(super) struct Objects {
    strings: Strings,
    /// The drawing of the object that comes next.
    drawn: Drawn,
    all: Vec<Object>,
    /// Each comment's cell, object and author.
    notes: Vec<(Address, usize, String)>,
}

impl Objects {
    pub(super) fn new(strings: Strings) -> Self {
        Self { strings, drawn: Drawn::default(), all: Vec::new(), notes: Vec::new() }
    }

    pub(super) fn read(&mut self, record: &Record, reading: &mut Reading) {
        let fields = record.fields;
        let at = Address { row: fields.u16(0), column: fields.u16(2) };
        match (record.kind, self.strings) {
            (NOTE, Strings::Narrow) => {
                attachments::note(at, "", &self.strings.read(fields.from(6), fields.u16(4)), reading)
            }
            (NOTE, _) => self.notes.push((at, fields.u16(6), self.strings.read(fields.from(10), fields.u16(8)))),
            (MSO_DRAWING, _) => self.drawn.read(fields),
            (OBJ, strings) => {
                let kind = if matches!(strings, Strings::Narrow) { old_kind(fields) } else { kind(fields) };
                self.all.push(Object { kind, drawn: std::mem::take(&mut self.drawn), words: String::new() });
                // In a large drawing, the next object's part is stored as if it continued this record.
                record.continued.iter().for_each(|more| self.drawn.read(*more));
            }
            (TXO, _) if let Some(object) = self.all.last_mut() => {
                let mut left = fields.u16(10);
                for piece in &record.continued {
                    let words = self.strings.read(*piece, left);
                    left = left.saturating_sub(words.encode_utf16().count());
                    object.words += &words;
                }
            }
            _ => {}
        }
    }

    pub(super) fn finish(self, reading: &mut Reading) {
        let (mut comments, mut silent) = (HashMap::new(), 0);
        for Object { kind, drawn: Drawn { at, described }, words } in self.all {
            match kind {
                Kind::Silent => {}
                Kind::Comment(id) => drop(comments.insert(id, words)),
                Kind::Shape if words.trim().is_empty() && described.is_empty() => silent += 1,
                Kind::Shape if words.trim().is_empty() => reading.attach_one(Block::mark("Drawing", &described)),
                Kind::Shape => reading.attach_one(Block::of(&*words)),
                Kind::Picture => reading.attach_one(Block::mark("Picture", &described)),
                Kind::Embedded => reading.attach_one(Block::of(drawing::embedded("", &described))),
                Kind::Tick(is_ticked) => attachments::control_at(at, Spans::ticked(is_ticked, &words), reading),
                Kind::Button => attachments::control_at(at, Inline::mark("Button", &words).into(), reading),
                Kind::Control => {
                    attachments::control_at(at, Inline::mark("Form control, not shown", &words).into(), reading)
                }
            }
        }
        reading.attach(None, Vec::from_iter(drawing::silent_shapes(silent)));
        for (at, id, author) in self.notes {
            attachments::note(at, &author, comments.get(&id).map_or("", String::as_str), reading);
        }
    }
}

fn kind(object: Fields) -> Kind {
    let parts =
        std::iter::successors(Some(object), |part| Some(part.from(4 + part.u16(2))).filter(|it| !it.0.is_empty()));
    let part = |wanted| parts.clone().find(|part| part.u16(0) == wanted);
    let is_excels_own = object.u16(8) & 0x100 != 0;
    match object.u16(4) {
        0x00 | 0x05 => Kind::Silent,
        0x14 if is_excels_own => Kind::Silent,
        0x07 => Kind::Button,
        0x08 if part(0x09).is_some() => Kind::Embedded,
        0x08 => Kind::Picture,
        // LibreOffice has the state only in the older of the two parts for it.
        0x0B | 0x0C => Kind::Tick(part(0x12).or(part(0x0A)).is_some_and(|state| state.u16(4) == 1)),
        0x0D | 0x10..=0x12 | 0x14 => Kind::Control,
        0x19 => Kind::Comment(object.u16(6)),
        _ => Kind::Shape,
    }
}

/// Excel 95 has the kind in the same place, but keeps an object's text in a form that is not read.
fn old_kind(object: Fields) -> Kind {
    match object.u16(4) {
        0x00 | 0x05 => Kind::Silent,
        0x08 => Kind::Picture,
        0x01..=0x04 | 0x09 => Kind::Shape,
        _ => Kind::Embedded,
    }
}

impl Drawn {
    /// Takes the anchor and the alternative text from a piece of the sheet's drawing, as [MS-ODRAW] lays it out.
    fn read(&mut self, mut rest: Fields) {
        const PROPERTIES: usize = 0xF00B;
        const ANCHOR: usize = 0xF010;
        const DESCRIPTION: usize = 0x381;
        const WORD_ART: usize = 0xC0;
        while rest.0.len() >= 8 {
            let (is_container, count, body) = (rest.u8(0) & 0x0F == 0x0F, rest.u16(0) >> 4, rest.from(8));
            match rest.u16(2) {
                ANCHOR => self.at = Some(Address { row: body.u16(6), column: body.u16(2) }),
                PROPERTIES => {
                    // Values of more than four bytes follow the table, in its order.
                    let mut long = body.from(count * 6);
                    for property in
                        body.take(count * 6).chunks_exact(6).map(Fields).filter(|it| it.u16(0) & 0x8000 != 0)
                    {
                        if matches!(property.u16(0) & 0x3FFF, DESCRIPTION | WORD_ART) {
                            self.described = long.wide(property.u32(2) / 2).replace('\0', "");
                        }
                        long = long.from(property.u32(2));
                    }
                }
                _ => {}
            }
            rest = if is_container { body } else { body.from(rest.u32(4)) };
        }
    }
}

/// From a hyperlink object of [MS-OSHARED], after its version.
pub(super) fn link_address(link: Fields) -> String {
    let (flags, mut rest) = (link.u32(0), link.from(4));
    let string = |rest: &mut Fields| {
        let text = rest.from(4).wide(rest.u32(0)).replace('\0', "");
        *rest = rest.from(4).from(rest.u32(0).saturating_mul(2));
        text
    };
    // The text that is displayed, and the name of a frame.
    for _ in [0x10, 0x80].into_iter().filter(|flag| flags & flag != 0) {
        string(&mut rest);
    }
    let mut address = String::new();
    if flags & 0x101 == 0x101 {
        address = string(&mut rest);
    } else if flags & 1 != 0 && rest.u32(0) == 0x79EA_C9E0 {
        address = rest.from(20).wide(rest.u32(16) / 2).split('\0').next().unwrap_or_default().to_owned();
        rest = rest.from(20).from(rest.u32(16));
    } else if flags & 1 != 0 {
        // A file: how many folders up, its name in bytes, and then perhaps its name in Unicode.
        let (up, length) = (rest.u16(16), rest.u32(18));
        let more = rest.from(22).from(length).from(24);
        let name = if more.u32(0) > 0 {
            more.from(10).wide(more.u32(4) / 2)
        } else {
            Strings::Narrow.read(rest.from(22), length)
        };
        address = "../".repeat(up.min(64)) + name.trim_end_matches('\0');
        rest = more.from(4).from(more.u32(0));
    }
    if flags & 0x08 != 0 { format!("{address}#{}", string(&mut rest)) } else { address }
}
