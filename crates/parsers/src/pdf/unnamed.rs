//! Glyphs that a font leaves out of its map to letters.
//!
//! macOS numbers the glyphs of a font from 33 as it meets them, and maps only those that have a letter of their own. For
//! an exponent or a ligature, the interpreter would take that number for ASCII, and a small 2 could read as "$" or "0".

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use hayro_interpret::CacheKey;
use hayro_interpret::font::Glyph as Outline;
use hayro_interpret::hayro_cmap::{BfString, CMap, load_embedded};
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Stream};
use hayro_interpret::hayro_syntax::page::Page;

const FIRST_CODE: u32 = 33;

/// A glyph does not tell its font, so it is known by these.
pub(super) struct Unnamed {
    code: u32,
    width: f64,
    font: String,
}

#[derive(Default)]
pub(super) struct Maps(RefCell<HashMap<u128, Rc<[Unnamed]>>>);

impl Maps {
    /// For each font of the page that has any.
    pub(super) fn unnamed(&self, page: &Page) -> Vec<Rc<[Unnamed]>> {
        let (fonts, mut known) = (&page.resources().fonts, self.0.borrow_mut());
        let dicts = fonts.keys().filter_map(|key| fonts.get::<Dict>(key));
        let numbered = dicts.filter(|font| font.get("FirstChar") == Some(FIRST_CODE) && !font.contains_key("Encoding"));
        let of = |font: Dict| {
            Rc::clone(known.entry(font.cache_key()).or_insert_with(|| find(&font).unwrap_or_default().into()))
        };
        numbered.map(of).filter(|glyphs| !glyphs.is_empty()).collect()
    }
}

fn find(font: &Dict) -> Option<Vec<Unnamed>> {
    let map = CMap::parse(&font.get::<Stream>("ToUnicode")?.decoded().ok()?, load_embedded)?;
    let (name, widths) = (font.get::<Name>("BaseFont")?, font.get::<Array>("Widths")?);
    let glyphs = (FIRST_CODE..256).zip(widths.iter::<f64>()).filter(|(code, _)| map.lookup_bf_string(*code).is_none());
    Some(glyphs.map(|(code, width)| Unnamed { code, width, font: name.as_str().to_owned() }).collect())
}

impl Unnamed {
    pub(super) fn is(&self, outline: &Outline, width: f64) -> bool {
        let Outline::Outline(glyph) = outline else { return false };
        // Another part of the same font may have named a glyph of that code and width.
        let is_from_code = || {
            let letter = if let Some(BfString::Char(letter)) = glyph.as_unicode() { letter } else { return false };
            u32::from(letter) == self.code || matches!(self.code, 39 | 96 | 127..)
        };
        glyph.char_code() == self.code
            && (width - self.width).abs() < 1.0
            && is_from_code()
            && glyph.font_data().is_some_and(|font| font.postscript_name.is_none_or(|name| self.font.ends_with(&name)))
    }
}
