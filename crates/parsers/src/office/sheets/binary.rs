//! What the two binary formats of Excel share.

use std::collections::HashMap;

use batas_documents::model::{Address, Font, Formula, Look, Script};

/// The formulas of a sheet, which the spreadsheet library turns from tokens into text.
pub(super) type Formulas = HashMap<(u32, u32), String>;

pub(super) fn formula(formulas: &Formulas, at: Address) -> Formula<'_> {
    let known = formulas.get(&at.pair()).filter(|it| !it.is_empty() && !it.starts_with("Unrecognised formula"));
    known.map_or(Formula::Unknown, |text| Formula::of(text))
}

/// The fields of a record. One that lies past its end reads as zero, or as empty.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    fn array<const N: usize>(self, at: usize) -> [u8; N] {
        self.from(at).0.first_chunk().copied().unwrap_or([0; N])
    }

    pub(super) fn from(self, at: usize) -> Self {
        Self(self.0.get(at..).unwrap_or_default())
    }

    pub(super) fn take(self, length: usize) -> &'a [u8] {
        &self.0[..length.min(self.0.len())]
    }

    pub(super) fn u8(self, at: usize) -> usize {
        self.array::<1>(at)[0].into()
    }

    pub(super) fn u16(self, at: usize) -> usize {
        u16::from_le_bytes(self.array(at)).into()
    }

    pub(super) fn u32(self, at: usize) -> usize {
        u32::from_le_bytes(self.array(at)) as usize
    }

    pub(super) fn f64(self, at: usize) -> f64 {
        f64::from_le_bytes(self.array(at))
    }

    /// So many units of UTF-16.
    pub(super) fn wide(self, units: usize) -> String {
        encoding_rs::UTF_16LE.decode_without_bom_handling(self.take(units.saturating_mul(2))).0.into_owned()
    }
}

/// From the fields of a font's record.
pub(super) fn look(flags: usize, script: usize, name: &str) -> Look {
    let script = match script {
        1 => Script::Raised,
        2 => Script::Lowered,
        _ => Script::Level,
    };
    Look { script, is_struck: flags & 0x08 != 0, is_hidden: false, font: Font::named(name) }
}
