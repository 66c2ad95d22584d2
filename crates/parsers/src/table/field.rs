//! One value of a table, as its file has it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    Empty,
    /// It has no space at either end, and may spell a number or a date.
    Text(Cow<'a, str>),
    /// One that is stored as a number, with the currency that it is shown in.
    Number(f64, Option<char>),
    /// An error, or a formula with no result.
    Unusable(Cow<'a, str>),
}

impl<'a> Field<'a> {
    #[inline]
    pub fn text(text: Cow<'a, str>) -> Self {
        let text = match text {
            Cow::Borrowed(text) => Cow::Borrowed(bare(text)),
            Cow::Owned(text) => Cow::Owned(bare(&text).to_owned()),
        };
        // East Asian keyboards type digits as wide as their own characters.
        if text.as_bytes().first() == Some(&0xEF) {
            let narrow: String = text.nfkc().collect();
            if super::number::read(&narrow).is_some() || super::date::read(&narrow).is_some() {
                return Self::Text(narrow.into());
            }
        }
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }

    pub fn at(fields: &[Self], position: usize) -> &Self {
        fields.get(position).unwrap_or(&Self::Empty)
    }

    pub fn is_filled(&self) -> bool {
        !matches!(self, Self::Empty)
    }

    pub fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) | Self::Unusable(text) => text.as_ref().into(),
            Self::Number(number, _) => batas_documents::model::general(*number).into(),
        }
    }
}

/// Without padding, and without what exporters add to keep a spreadsheet from taking it for a number or a formula.
fn bare(text: &str) -> &str {
    let is_tight = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    let text = if is_tight(text.as_bytes().first()) && is_tight(text.as_bytes().last()) { text } else { text.trim() };
    match text.as_bytes() {
        [b'=', b'"', .., b'"'] => &text[2..text.len() - 1],
        [b'\'', b'=' | b'+' | b'-' | b'@' | b'0'..=b'9', .., last] if *last != b'\'' => &text[1..],
        _ => text,
    }
}

/// Each row has its number, which counts from 1.
pub(crate) type Grid = Vec<(usize, Vec<Field<'static>>)>;
