//! Tells a hyphen that belongs to its word from one that only breaks it at the end of a line.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::glyphs::Glyph;
use super::spell::{LINE_STEP, WORD_GAP};

/// Unicode's hyphen that does not break. It reads as an ordinary one.
pub(super) const KEPT: char = '\u{2011}';

/// A hyphen stays in an address, and in a word that the page also has with one in the middle of a line.
pub(super) fn mark_kept(glyphs: &mut [Glyph]) {
    let is_joined = |a: &Glyph, b: &Glyph| {
        !a.letter.is_whitespace() && !b.letter.is_whitespace() && a.gap(b).abs() <= WORD_GAP && a.step(b) < LINE_STEP
    };
    let spelled = |word: &[Glyph]| word.iter().flat_map(|glyph| glyph.letter.to_lowercase()).collect::<String>();
    let bare = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
    let compounds = LazyCell::new(|| {
        let hyphenated = glyphs.chunk_by(is_joined).filter(|word| word.iter().any(|glyph| glyph.letter == '-'));
        hyphenated.map(|word| bare(&spelled(word))).collect::<HashSet<_>>()
    });
    let mut kept = Vec::new();
    for (at, hyphen) in glyphs.iter().enumerate().filter(|(_, glyph)| glyph.letter == '-') {
        let next = (at + 1..glyphs.len()).find(|next| !glyphs[*next].letter.is_whitespace());
        let Some(next) = next.filter(|next| hyphen.step(&glyphs[*next]) >= LINE_STEP) else { continue };
        let start = spelled(glyphs[..=at].chunk_by(is_joined).next_back().unwrap_or_default());
        let whole = bare(&(start.clone() + &spelled(glyphs[next..].chunk_by(is_joined).next().unwrap_or_default())));
        let is_address = whole.contains("://") || whole.starts_with("www.") || whole.contains('@');
        if start.len() > 1 && (is_address || compounds.contains(&whole)) {
            kept.push(at);
        }
    }
    drop(compounds);
    kept.into_iter().for_each(|at| glyphs[at].letter = KEPT);
}
