//! Tells a hyphen that belongs to its word from one that only breaks it at the end of a line.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::glyphs::Glyph;
use super::spell::{LINE_STEP, is_one_word};

/// Unicode's hyphen that does not break. It reads as an ordinary one.
pub(super) const KEPT: char = '\u{2011}';

/// English joins these to other words with a hyphen far more often than it breaks a word after them.
const FIRST_PARTS: [&str; 9] = ["long", "non", "one", "self", "short", "third", "two", "well", "write"];
/// The same, before these.
const LAST_PARTS: [&str; 8] = ["backed", "based", "looking", "owned", "party", "related", "term", "year"];

/// How many words show that a page's writer breaks words at all.
const FEWEST_BROKEN: usize = 3;

/// A hyphen stays in an address, after an abbreviation, in a word with another, and in one that the page also has with
/// it in the middle of a line, or has both parts of as words. Unless the writer breaks words, it also stays in a
/// word that has a line to itself, as in a heading, and before two letters.
pub(super) fn mark_kept(glyphs: &mut [Glyph]) {
    let spelled = |word: &[Glyph]| word.iter().flat_map(|glyph| glyph.letter.to_lowercase()).collect::<String>();
    let bare = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
    let words = LazyCell::new(|| {
        let mut counts: HashMap<String, usize> = HashMap::new();
        let whole = glyphs.chunk_by(is_one_word).filter(|word| word.len() > 3 && word[word.len() - 1].letter != '-');
        whole.for_each(|word| *counts.entry(bare(&spelled(word))).or_default() += 1);
        counts
    });
    let (mut kept, mut unlikely, mut broken) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, hyphen) in glyphs.iter().enumerate().filter(|(_, glyph)| glyph.letter == '-') {
        let next = (at + 1..glyphs.len()).find(|next| !glyphs[*next].letter.is_whitespace());
        let Some(next) = next.filter(|next| hyphen.step(&glyphs[*next]) >= LINE_STEP) else { continue };
        let first = glyphs[..=at].chunk_by(is_one_word).next_back().unwrap_or_default();
        let start = spelled(first);
        // A line of dashes is no word.
        if !start.contains(char::is_alphanumeric) {
            continue;
        }
        let end = spelled(glyphs[next..].chunk_by(is_one_word).next().unwrap_or_default());
        let whole = bare(&(start.clone() + &end));
        let is_address = whole.contains("://") || whole.starts_with("www.") || whole.contains('@');
        let is_compound = whole.matches('-').count() > 1
            || whole.contains(|c: char| c == '_' || c.is_ascii_digit())
            || end.ends_with('-')
            || whole.rsplit('-').next().is_some_and(|last| LAST_PARTS.contains(&last))
            || FIRST_PARTS.contains(&bare(&start).as_str());
        let is_abbreviation = start.len() > 2 && first.iter().all(|glyph| !glyph.letter.is_lowercase());
        let goes_on = glyphs[next].letter.is_lowercase();
        let (stem, rest) = whole.rsplit_once('-').unwrap_or_default();
        // The second part is on the page once in any case.
        let are_words = || {
            words.contains_key(stem)
                && words.get(rest).is_some_and(|count| *count > 1)
                && !words.contains_key(&whole.replace('-', ""))
        };
        if start.len() > 1
            && (is_address
                || (goes_on && (is_compound || is_abbreviation || are_words()))
                || words.contains_key(&whole))
        {
            kept.push(at);
        } else if start.len() > 1 && goes_on {
            let before = glyphs[..at + 1 - first.len()].iter().rfind(|glyph| !glyph.letter.is_whitespace());
            let is_alone = before.is_none_or(|it| it.step(&first[0]) >= LINE_STEP || it.gap(&first[0]) > 1.0);
            if (is_alone || rest.chars().count() < 3) && !words.contains_key(&whole.replace('-', "")) {
                unlikely.push(at);
            }
            broken.insert(whole);
        }
    }
    drop(words);
    kept.extend(unlikely.into_iter().filter(|_| broken.len() < FEWEST_BROKEN));
    kept.into_iter().for_each(|at| glyphs[at].letter = KEPT);
}
