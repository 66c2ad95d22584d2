//! What a byte of text means depends on its font.

use encoding_rs::Encoding;

/// What the Symbol font draws for the bytes from 0x20 to 0x7E, and from 0xA1 to 0xE5.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";
const UNKNOWN: &str = "[symbol]";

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

    /// What a pictorial font draws for a byte.
    pub(super) fn draws(&self, byte: u8) -> String {
        let drawn = match (self.name.trim(), byte) {
            (_, b' ' | b'\t') => Some(char::from(byte)),
            ("Symbol", 0x20..=0x7E) => SYMBOL_LOW.chars().nth(usize::from(byte - 0x20)),
            ("Symbol", 0xA1..) => SYMBOL_HIGH.chars().nth(usize::from(byte - 0xA1)),
            ("Symbol", _) => None,
            ("Wingdings", b'o' | b'q' | 0xA8) => Some('☐'),
            ("Wingdings", 0xFE) => Some('☑'),
            ("Wingdings", b'x' | 0xFD) => Some('☒'),
            ("Wingdings", 0xFC) => Some('✓'),
            ("Wingdings", 0xFB) => Some('✗'),
            ("Wingdings", 0xE0 | 0xE8) => Some('→'),
            ("Wingdings", b'l' | b'n' | b'v' | 0x9F | 0xA7 | 0xD8) => Some('•'),
            _ => None,
        };
        drawn.map_or_else(|| UNKNOWN.to_owned(), String::from)
    }
}

pub(super) fn encoding_of(page: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(page.try_into().ok()?)
}
