//! Letters for Chinese, Japanese and Korean fonts that have no `ToUnicode` map.
//!
//! Such a font, usual in TeX's output, numbers its glyphs by one of Adobe's public collections.
//! The interpreter looks those up only for fonts that are not embedded.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use hayro_interpret::font::OutlineGlyph;
use hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::dict::keys::{
    BASE_FONT, CIDSYSTEMINFO, DESCENDANT_FONTS, ENCODING, ORDERING, REGISTRY, TO_UNICODE,
};
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name, Object};

pub(super) struct Collections<'a> {
    pdf: &'a Pdf,
    /// By name, which is all that a glyph tells of its font. Most files never need it.
    fonts: OnceCell<HashMap<String, Option<Font>>>,
}

struct Font {
    /// From a code in the page to a number in the collection.
    encoding: Rc<CMap>,
    /// From that number to letters.
    collection: Rc<CMap>,
}

impl<'a> Collections<'a> {
    pub(super) fn new(pdf: &'a Pdf) -> Self {
        Self { pdf, fonts: OnceCell::new() }
    }

    pub(super) fn letters(&self, glyph: &OutlineGlyph) -> Option<BfString> {
        let name = glyph.font_data()?.postscript_name?;
        let font = self.fonts.get_or_init(|| fonts(self.pdf)).get(&name)?.as_ref()?;
        let number = (1..=4).find_map(|bytes| font.encoding.lookup_cid_code(glyph.char_code(), bytes))?;
        font.collection.lookup_bf_string(number)
    }
}

fn fonts(pdf: &Pdf) -> HashMap<String, Option<Font>> {
    let mut maps = Maps::default();
    let mut fonts = HashMap::new();
    for dict in pdf.objects().into_iter().filter_map(Object::into_dict) {
        if dict.contains_key(DESCENDANT_FONTS)
            && !dict.contains_key(TO_UNICODE)
            && let Some(name) = dict.get::<Name>(BASE_FONT)
        {
            let font = maps.font(&dict);
            let name = without_subset_tag(name.as_str()).to_owned();
            // Two fonts of one name that count differently cannot be told apart, and no letter is
            // better than a wrong one.
            let agrees = |earlier: &Option<Font>| earlier.as_ref().zip(font.as_ref()).is_some_and(|(a, b)| a.is(b));
            let is_clear = fonts.get(&name).is_none_or(agrees);
            fonts.insert(name, font.filter(|_| is_clear));
        }
    }
    fonts
}

impl Font {
    fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.encoding, &other.encoding) && Rc::ptr_eq(&self.collection, &other.collection)
    }
}

/// Adobe's maps by name, each unpacked once.
#[derive(Default)]
struct Maps(HashMap<Vec<u8>, Option<Rc<CMap>>>);

impl Maps {
    fn font(&mut self, dict: &Dict) -> Option<Font> {
        let system = dict.get::<Array>(DESCENDANT_FONTS)?.iter::<Dict>().next()?.get::<Dict>(CIDSYSTEMINFO)?;
        let (registry, ordering) =
            system.get::<object::String>(REGISTRY).zip(system.get::<object::String>(ORDERING))?;
        let family = CidFamily::from_registry_ordering(registry.as_bytes(), ordering.as_bytes());
        let collection = self.get(family.ucs2_cmap()?.to_bytes())?;
        // A vertical encoding picks turned shapes of the same letters.
        let encoding = dict.get::<Name>(ENCODING)?;
        let horizontal = encoding.strip_suffix(b"V").map_or_else(|| encoding.to_vec(), |stem| [stem, b"H"].concat());
        Some(Font { encoding: self.get(&horizontal)?, collection })
    }

    fn get(&mut self, name: &[u8]) -> Option<Rc<CMap>> {
        let load = || match CMapName::from_bytes(name) {
            CMapName::IdentityH => Some(CMap::identity_h()),
            name => CMap::parse(load_embedded(name)?, load_embedded),
        };
        self.0.entry(name.to_vec()).or_insert_with(|| load().map(Rc::new)).clone()
    }
}

/// `ABCDEF+Name` is a part of the font `Name`.
fn without_subset_tag(name: &str) -> &str {
    name.split_once('+').filter(|(tag, _)| tag.len() == 6).map_or(name, |(_, rest)| rest)
}
