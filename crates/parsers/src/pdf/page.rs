//! One page, from its drawing to its text.

use batas_documents::Problem;
use batas_documents::model::{Block, Inline};
use batas_documents::render::line_of;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;

use super::canvas::{Canvas, Shared};
use super::figures::{self, LINE_HIGH};
use super::glyphs::{Glyph, Ink};
use super::shapes::Bands;
use super::{annotations, hyphens, layout, listings, overlay, shapes, spell};
use crate::Result;

const FALSE_DIGITS: &str = "The numbers on this page are uncertain: a font gives two different digits the same name.";
const FALSE_SIGNS: &str =
    "The numbers on this page are uncertain: a font seems to name signs such as ± or < as other characters.";
const FALSE_LETTERS: &str =
    "The words on this page are uncertain: a font names the strokes that stretch them as letters.";
const FALSE_VOWELS: &str =
    "The words on this page are uncertain: a font names the letters of an Indian script wrongly, or out of order.";

#[derive(Default)]
pub(super) struct Reading {
    pub blocks: Vec<Block>,
    /// How many glyphs have, and lack, a known letter. A field or a comment counts as known.
    pub known: usize,
    pub unknown: usize,
    /// There is more on the page than its text tells.
    pub needs_a_look: bool,
    pub has_guessed_letters: bool,
}

pub(super) fn read<'a>(page: &Page<'a>, shared: &Shared<'a>) -> Result<Reading> {
    let mut canvas = Canvas::of_page(page, shared).ok_or(Problem::Damaged)?;
    let (known, unknown) = count_letters(&canvas.glyphs);
    let hidden = spell::passage(&overlay::take_hidden(&mut canvas));
    canvas.ligatures.restore(&mut canvas.glyphs);
    canvas.turn_upright();
    overlay::drop_overprints(&mut canvas.glyphs);
    listings::close_up(&mut canvas.glyphs);
    shapes::join_fills(&mut canvas.shapes);
    hyphens::mark_kept(&mut canvas.glyphs);
    overlay::strike_out(&mut canvas);
    overlay::add_underscores(&mut canvas);
    overlay::flatten_fractions(&mut canvas);
    overlay::join_underlined_signs(&mut canvas);
    let mut figures = figures::find(page, &canvas);
    let annotations = annotations::read(page, &mut canvas, || Canvas::of_annotations(page, shared));
    // A field's own mark tells its state, whatever box is printed under it.
    let fields = Bands::new(canvas.bounds, annotations.inline.iter().map(|(rect, _)| (*rect, ())));
    figures.retain(|(rect, mark)| {
        rect.height() > LINE_HIGH || figures::is_picture(mark) || fields.at(rect.center()).next().is_none()
    });
    let has_figures = figures.iter().any(|(_, mark)| matches!(mark, Inline::Mark { .. }));
    let known = known + annotations.inline.len() + annotations.notes.len();
    let (small, large): (Vec<_>, Vec<_>) = figures.into_iter().partition(|(rect, _)| rect.height() <= LINE_HIGH);
    put_in_text(small.into_iter().chain(annotations.inline).collect(), &mut canvas);

    let doubts = [
        (canvas.has_false_digits, FALSE_DIGITS),
        (has_false_signs(&canvas.glyphs), FALSE_SIGNS),
        (has_false_letters(&canvas.glyphs), FALSE_LETTERS),
        (has_false_vowels(&canvas.glyphs), FALSE_VOWELS),
    ];
    let mut blocks: Vec<Block> = doubts.iter().filter(|it| it.0).map(|it| Block::mark(it.1, "")).collect();
    let is_doubtful = layout::write(&canvas, large, &mut blocks);
    blocks.push(Block::Gap);
    blocks.extend((!hidden.is_empty()).then(|| Block::mark("Hidden text, which the page does not show", &hidden)));
    blocks.extend(annotations.notes.into_iter().map(Block::of));
    let needs_a_look = is_doubtful || has_figures || doubts.iter().any(|it| it.0);
    Ok(Reading { blocks, known, unknown, needs_a_look, has_guessed_letters: canvas.has_guessed_letters })
}

/// A font of mathematical signs often names them after the keys that type them. Such a "7" or "," before a digit is far
/// wider than that digit, though not square as in Chinese.
fn has_false_signs(glyphs: &[Glyph]) -> bool {
    let width = |glyph: &Glyph| glyph.start.distance(glyph.end) / glyph.size;
    glyphs.windows(2).any(|pair| {
        let (sign, digit) = (&pair[0], &pair[1]);
        digit.letter.is_ascii_digit()
            && matches!(sign.letter, '0'..='9' | ',' | '.' | ';' | ':' | '!' | '(' | ')' | '"')
            && matches!(sign.ink, Ink::Colour(_))
            && width(sign) > 0.75
            && (width(sign) - 1.0).abs() > 0.01
            && sign.size == digit.size
            && (0.45..0.6).contains(&width(digit))
            && sign.gap(digit).abs() < 0.5
    })
}

/// Those that are known, and those that are not.
fn count_letters(glyphs: &[Glyph]) -> (usize, usize) {
    let (mut known, mut unknown) = (0, 0);
    for glyph in glyphs {
        match glyph.letter {
            // With no branch between letters and spaces, whose turns a processor cannot guess.
            ' '..='~' => known += usize::from(glyph.letter != ' '),
            '\u{FFFD}' | '\u{E000}'..='\u{F8FF}' => unknown += 1,
            letter => known += usize::from(!letter.is_whitespace()),
        }
    }
    (known, unknown)
}

/// No word in Arabic script has a letter four times in a row.
fn has_false_letters(glyphs: &[Glyph]) -> bool {
    let is_letter = |letter: char| ('\u{621}'..='\u{64A}').contains(&letter) && letter != '\u{640}';
    glyphs
        .windows(4)
        .any(|run| is_letter(run[0].letter) && run.iter().all(|it| it.letter == run[0].letter && !it.is_tail))
}

/// In the scripts of India, the sign of a vowel follows a consonant. It starts no word.
fn has_false_vowels(glyphs: &[Glyph]) -> bool {
    // Each script has a block of 128 codes, with its consonants and signs at the same places.
    let place = |glyph: &Glyph| ('\u{900}'..'\u{D80}').contains(&glyph.letter).then_some(glyph.letter as u32 % 128);
    let is_sign = |glyph: &Glyph| matches!(place(glyph), Some(0x3E..=0x4C));
    let is_false = |pair: &&[Glyph]| is_sign(&pair[1]) && !matches!(place(&pair[0]), Some(0x15..=0x3C | 0x58..=0x5F));
    glyphs.windows(2).filter(is_false).nth(1).is_some()
}

/// Adds marks as glyphs, each on the baseline of the text that is nearest beside it.
fn put_in_text(mut marks: Vec<(Rect, Inline)>, canvas: &mut Canvas) {
    if marks.is_empty() {
        return;
    }
    let upright = canvas.glyphs.iter().filter(|glyph| glyph.is_upright() && !glyph.letter.is_whitespace());
    let letters =
        Bands::new(canvas.bounds, upright.map(|glyph| (Rect::from_center_size(glyph.centre(), (0.0, 0.0)), *glyph)));
    marks.sort_by(|(a, _), (b, _)| a.y0.total_cmp(&b.y0));
    for (rect, mark) in marks {
        // A tall field is labelled at its top.
        let line = Rect { y1: rect.y1.min(rect.y0 + LINE_HIGH), ..rect };
        let distance = |glyph: &Glyph| {
            (line.x0 - glyph.end.x).max(glyph.start.x - line.x1).max(0.0)
                + 4.0 * (glyph.centre().y - line.center().y).abs()
        };
        let beside = letters.touching(line.inflate(canvas.bounds.width(), 1.0));
        let glyph = match beside.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            Some(nearest) => Glyph::mark(rect, nearest.start.y, nearest.size),
            None => Glyph::mark(rect, line.center().y + 3.0, 10.0),
        };
        canvas.glyphs.extend(glyph.spelling(&line_of(&mark.into())));
    }
}
