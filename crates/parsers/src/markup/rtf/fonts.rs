//! What a byte of text means depends on its font.

use batas_documents::model;
use encoding_rs::Encoding;

#[derive(Clone, Default)]
pub(super) struct Font {
    pub name: String,
    /// That of the document, if there is none.
    pub encoding: Option<&'static Encoding>,
}

impl Font {
    pub(super) fn set_charset(&mut self, charset: i32) {
        let page = match charset {
            77 => 10000,
            128 => 932,
            129 => 949,
            134 => 936,
            136 => 950,
            161 => 1253,
            162 => 1254,
            163 => 1258,
            177 => 1255,
            178 => 1256,
            186 => 1257,
            204 => 1251,
            222 => 874,
            238 => 1250,
            _ => return,
        };
        self.encoding = encoding_of(page);
    }

    /// Whether its bytes stand for pictures, not for letters.
    pub(super) fn is_pictorial(&self) -> bool {
        self.name.trim() == "Symbol" || self.name.contains("dings")
    }

    /// Its symbols, for a [`Look`](model::Look).
    pub(super) fn symbols(&self) -> model::Font {
        model::Font::named(self.name.trim())
    }
}

/// The private character that Office has for a pictorial font's byte.
pub(super) fn symbol(byte: u8) -> char {
    char::from_u32(0xF000 + u32::from(byte)).filter(|_| byte >= b' ').unwrap_or(char::from(byte))
}

pub(super) fn encoding_of(page: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(page.try_into().ok()?)
}
