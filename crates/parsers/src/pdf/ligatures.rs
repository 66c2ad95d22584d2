//! Some writers name only the last letter of a ligature, which makes "ile" of "file". Such an "i"
//! is as wide as the other letters of its font, which a real one is only in a typewriter font.

use super::glyphs::Glyph;

/// No font's usual letter is much narrower than this many font sizes.
const NARROWEST: f64 = 0.45;
/// A page has a few for each of its fonts.
const MOST: usize = 64;

/// Each by the letter that it is named as, and its width.
#[derive(Default)]
pub(super) struct Ligatures(Vec<(char, f64, &'static str)>);

impl Ligatures {
    /// `run` is in one font.
    pub(super) fn learn(&mut self, run: &[Glyph]) {
        if self.0.len() >= MOST || !singles(run).any(|glyph| whole(glyph, NARROWEST).is_some()) {
            return;
        }
        let mut widths: Vec<f64> = singles(run).filter(|glyph| "abdegnopu".contains(glyph.letter)).map(width).collect();
        widths.sort_by(f64::total_cmp);
        let Some(&usual) = widths.get(widths.len() / 2) else { return };
        // In a typewriter font, and in small capitals, these two are not narrow.
        if singles(run).any(|glyph| matches!(glyph.letter, 't' | 'r') && width(glyph) < 0.8 * usual) {
            for glyph in singles(run) {
                if let Some(letters) = whole(glyph, usual).filter(|_| self.letters(glyph).is_none()) {
                    self.0.push((glyph.letter, width(glyph), letters));
                }
            }
        }
    }

    pub(super) fn restore(&self, glyphs: &mut Vec<Glyph>) {
        if self.0.is_empty() {
            return;
        }
        for drawn in std::mem::take(glyphs).chunk_by(|_, next| next.is_tail) {
            match self.letters(&drawn[0]).filter(|_| drawn.len() == 1) {
                Some(letters) => glyphs.extend(drawn[0].spelling(letters)),
                None => glyphs.extend(drawn),
            }
        }
    }

    fn letters(&self, glyph: &Glyph) -> Option<&'static str> {
        let found =
            self.0.iter().find(|(letter, own, _)| *letter == glyph.letter && (own - width(glyph)).abs() < 0.001);
        found.map(|(.., letters)| *letters)
    }
}

/// A ligature that was named in full starts with a wide letter too, and is left out.
fn singles(run: &[Glyph]) -> impl Iterator<Item = &Glyph> {
    run.chunk_by(|_, next| next.is_tail).filter(|drawn| drawn.len() == 1).flatten()
}

fn width(glyph: &Glyph) -> f64 {
    (glyph.end - glyph.start).dot(glyph.direction) / glyph.size
}

fn whole(glyph: &Glyph, usual: f64) -> Option<&'static str> {
    match (glyph.letter, width(glyph) / usual) {
        ('i', 1.45..) => Some("ffi"),
        ('l', 1.45..) => Some("ffl"),
        ('i', 0.88..) => Some("fi"),
        ('l', 0.88..) => Some("fl"),
        ('f', 1.05..) => Some("ff"),
        ('h', 1.7..) => Some("Th"),
        _ => None,
    }
}
