//! Text whose letters are all of one width, as a program's output is. Its spaces can be counted, so it is given exactly
//! as it was typed wherever they carry meaning: in columns, and in the indents of code.

use super::glyphs::Glyph;
use super::pieces::{Pieces, Row, share};
use super::spell;
use super::words::Words;

/// Tiny text on a huge page must not make endless lines.
const MOST_SPACES: f64 = 200.0;

fn glyphs<'a>(pieces: &Pieces<'a>, row: &Row) -> impl Iterator<Item = &'a Glyph> {
    row.pieces().flat_map(|id| &pieces.glyphs[pieces.all[id].glyphs.clone()])
}

pub(super) fn is_code(pieces: &Pieces, row: &Row) -> bool {
    glyphs(pieces, row).any(|glyph| matches!(glyph.letter, '=' | '<' | '{' | '|' | ';'))
        || row.phrases.iter().any(|phrase| phrase.content.first == '#' || phrase.content.last == ',')
}

pub(super) fn is_typewritten<'a>(pieces: &Pieces, rows: impl IntoIterator<Item = &'a Row>) -> bool {
    pitch(rows.into_iter().flat_map(|row| glyphs(pieces, row))).is_some()
}

/// The width of a letter, if nearly all have the same.
fn pitch<'a>(glyphs: impl Iterator<Item = &'a Glyph>) -> Option<f64> {
    let width = |glyph: &Glyph| glyph.end.x - glyph.start.x;
    let mut letters = glyphs.filter(|glyph| glyph.letter.is_ascii_alphabetic());
    let first = letters.next()?;
    (share(letters, |it| (width(it) / it.size - width(first) / first.size).abs() < 0.005) > 0.8).then(|| width(first))
}

/// `lines` are the pieces of each line of a paragraph.
pub(super) fn is_typed<'a>(pieces: &Pieces, lines: impl Iterator<Item = &'a [usize]> + Clone) -> bool {
    let all = || lines.clone().flatten().map(|id| &pieces.all[*id]);
    let glyphs = || all().flat_map(|piece| &pieces.glyphs[piece.glyphs.clone()]);
    // Most text is ruled out by its first words.
    pitch(glyphs().filter(|glyph| glyph.letter.is_ascii_alphabetic()).take(12)).is_some()
        && pitch(glyphs()).is_some_and(|pitch| pitch > 0.0)
        && all().all(|piece| piece.is_upright)
}

/// Nothing for prose, whose spaces mean nothing.
pub(super) fn lines<'a>(pieces: &Pieces, lines: impl Iterator<Item = &'a [usize]>, margin: f64) -> Option<Vec<Words>> {
    let rows: Vec<Row> = lines.flat_map(|line| pieces.rows(line)).collect();
    let pitch = pitch(rows.iter().flat_map(|row| glyphs(pieces, row)))?;
    let has_columns = |row: &&Row| row.phrases.windows(2).any(|pair| pair[1].rect.x0 - pair[0].rect.x1 > 2.5 * pitch);
    let is_statement = |row: &Row| glyphs(pieces, row).any(|it| matches!(it.letter, '=' | '{' | '}' | '<' | '_' | '('));
    let line = |row: &Row| {
        let mut line = Words::default();
        for phrase in &row.phrases {
            let taken = line.letters.chars().count() as f64;
            let spaces = (((phrase.rect.x0 - margin) / pitch).round() - taken).clamp(taken.min(1.0), MOST_SPACES);
            line.append(&" ".repeat(spaces as usize).into());
            line.append(&spell::line(&pieces.line(&phrase.pieces)));
        }
        line
    };
    (rows.iter().filter(has_columns).count() > 1 || share(&rows, is_statement) > 0.4)
        .then(|| rows.iter().map(line).collect())
}
