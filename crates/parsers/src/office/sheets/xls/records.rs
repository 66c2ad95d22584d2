//! The records of an .xls file, and the strings in them. Their names are those of [MS-XLS].

use crate::office::sheets::binary::Fields;

pub(super) const FORMULA: usize = 0x06;
pub(super) const EOF: usize = 0x0A;
pub(super) const HEADER: usize = 0x14;
pub(super) const FOOTER: usize = 0x15;
pub(super) const EXTERN_SHEET: usize = 0x17;
pub(super) const NOTE: usize = 0x1C;
pub(super) const FILE_PASS: usize = 0x2F;
pub(super) const FONT: usize = 0x31;
const CONTINUE: usize = 0x3C;
pub(super) const OBJ: usize = 0x5D;
pub(super) const UNCALCED: usize = 0x5E;
pub(super) const COL_INFO: usize = 0x7D;
pub(super) const BOUND_SHEET: usize = 0x85;
pub(super) const MUL_RK: usize = 0xBD;
pub(super) const RSTRING: usize = 0xD6;
pub(super) const XF: usize = 0xE0;
pub(super) const MERGE_CELLS: usize = 0xE5;
pub(super) const MSO_DRAWING: usize = 0xEC;
pub(super) const SST: usize = 0xFC;
pub(super) const LABEL_SST: usize = 0xFD;
pub(super) const SUP_BOOK: usize = 0x1AE;
pub(super) const TXO: usize = 0x1B6;
pub(super) const HLINK: usize = 0x1B8;
pub(super) const RECALC_ID: usize = 0x1C1;
pub(super) const NUMBER: usize = 0x203;
pub(super) const LABEL: usize = 0x204;
pub(super) const BOOL_ERR: usize = 0x205;
pub(super) const ROW: usize = 0x208;
pub(super) const RK: usize = 0x27E;
pub(super) const FORMAT: usize = 0x41E;
pub(super) const BOF: usize = 0x809;

pub(super) struct Record<'a> {
    pub kind: usize,
    pub fields: Fields<'a>,
    /// What did not fit into the record.
    pub continued: Vec<Fields<'a>>,
}

pub(super) fn records(mut rest: Fields<'_>) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let mut take_if = |is_wanted: fn(usize) -> bool| {
            let (kind, length) = (rest.u16(0), rest.u16(2));
            (rest.0.len() >= 4 && is_wanted(kind)).then(|| {
                let fields = Fields(rest.from(4).take(length));
                rest = rest.from(4 + length);
                (kind, fields)
            })
        };
        let (kind, fields) = take_if(|_| true)?;
        let continued = std::iter::from_fn(|| take_if(|kind| kind == CONTINUE)).map(|(_, fields)| fields).collect();
        Some(Record { kind, fields, continued })
    })
}

/// How a file stores its strings.
#[derive(Clone, Copy)]
pub(super) enum Strings {
    /// Excel 95 and before: a byte for each character.
    Narrow,
    /// A byte that says whether the characters have one byte or two, and then those.
    Flagged,
}

impl Strings {
    pub(super) fn read(self, fields: Fields, length: usize) -> String {
        match self {
            Self::Narrow => encoding_rs::WINDOWS_1252.decode_without_bom_handling(fields.take(length)).0.into_owned(),
            Self::Flagged if fields.u8(0) & 1 != 0 => fields.from(1).wide(length),
            Self::Flagged => encoding_rs::mem::decode_latin1(fields.from(1).take(length)).into_owned(),
        }
    }
}

/// For each shared string, where its font changes and to which.
pub(super) fn font_changes(table: &Record) -> Vec<Vec<(usize, usize)>> {
    let mut pieces = table.continued.iter().copied();
    let (mut rest, mut all) = (table.fields.from(8), Vec::new());
    while let Some(entry) = if rest.0.is_empty() { pieces.next() } else { Some(rest) } {
        let (mut length, mut flags) = (entry.u16(0), entry.u8(2));
        rest = entry.from(3);
        let (mut changes, mut extra) = (0, 0);
        if flags & 8 != 0 {
            (changes, rest) = (rest.u16(0), rest.from(2));
        }
        if flags & 4 != 0 {
            (extra, rest) = (rest.u32(0), rest.from(4));
        }
        // Characters that go on in the next piece say anew how wide they are.
        loop {
            let width = 1 + (flags & 1);
            let here = length.min(rest.0.len() / width);
            (length, rest) = (length - here, rest.from(here * width));
            let Some(next) = (length > 0).then(|| pieces.next()).flatten() else { break };
            (flags, rest) = (next.u8(0), next.from(1));
        }
        let (mut tail, wanted) = (Vec::new(), extra.saturating_add(changes * 4));
        loop {
            let here = rest.take(wanted - tail.len());
            tail.extend(here);
            rest = rest.from(here.len());
            let Some(next) = (tail.len() < wanted).then(|| pieces.next()).flatten() else { break };
            rest = next;
        }
        all.push(tail.chunks_exact(4).take(changes).map(|it| (Fields(it).u16(0), Fields(it).u16(2))).collect());
    }
    all
}
