//! Sets a page's text, and leaves the rest of its drawing to the interpreter.
//!
//! The interpreter asks a font about every glyph anew, and copies its paints for every string, which together take
//! longer than all else that it does. So the text is taken out of the page's instructions and placed here. Where it
//! stood, the interpreter is given one glyph to draw, a cue. That tells the text's colour, clip and turn among the
//! shapes, and never comes if the text is on a hidden layer.

mod fonts;
mod pen;
mod setter;

use std::io::Write;
use std::ops::Range;

use hayro_interpret::font::GlyphRun;
use hayro_interpret::hayro_syntax::content::UntypedIter;
use hayro_interpret::hayro_syntax::object::{Dict, FromBytes};
use hayro_interpret::hayro_syntax::page::Resources;

use super::glyphs::USUAL_GLYPHS;
pub(super) use fonts::Fonts;
use pen::SetGlyph;
use setter::{Reader, Setter};

const CUE_FONTS: &[u8] = b"<</Cue <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>";
const CHOOSE_CUE_FONT: &[u8] = b"/Cue 1 Tf ";

pub(super) struct Typeset<'a> {
    /// The page's instructions, with cues in place of its text.
    pub drawing: Vec<u8>,
    /// What those instructions refer to.
    pub resources: Resources<'a>,
    glyphs: Vec<SetGlyph<'a>>,
    /// The glyphs of each instruction that shows text.
    runs: Vec<Range<usize>>,
    /// The first run of each cue.
    cues: Vec<usize>,
}

impl<'a> Typeset<'a> {
    /// Nothing for a page that the interpreter must read whole: one with a form, which shares the page's font and
    /// spacing; with an inline image; with text that is vertical, a clip or in a Type 3 font; or with a fault.
    pub(super) fn of(content: &[u8], resources: &Resources<'a>, fonts: &Fonts<'a>) -> Option<Self> {
        let mut set = Self {
            drawing: CHOOSE_CUE_FONT.to_vec(),
            resources: Resources { fonts: Dict::from_bytes(CUE_FONTS)?, ..resources.clone() },
            glyphs: Vec::with_capacity(content.len().min(USUAL_GLYPHS)),
            runs: Vec::new(),
            cues: Vec::new(),
        };
        let mut setter = Setter::new(resources, fonts);
        let mut instructions = UntypedIter::new(content);
        let (mut end, mut needs_cue) = (0, true);
        while let Some(instruction) = instructions.next() {
            let (start, first) = (end, set.glyphs.len());
            end = content.element_offset(instruction.operator.last()?)? + 1;
            if setter.follow(&instruction, &mut set.glyphs)? == Reader::Interpreter {
                set.drawing.extend(&content[start..end]);
                needs_cue = true;
            } else if set.glyphs.len() > first {
                if std::mem::take(&mut needs_cue) || setter.draws_twice() {
                    // A cue's number is its distance from the left.
                    write!(set.drawing, " 1 0 0 1 {} 0 Tm (x) Tj", set.cues.len()).ok()?;
                    set.cues.push(set.runs.len());
                }
                set.runs.push(first..set.glyphs.len());
            }
        }
        Some(set)
    }

    /// The runs of glyphs that a cue stands for.
    pub(super) fn runs(&self, cue: &GlyphRun) -> impl Iterator<Item = &[SetGlyph<'a>]> {
        let number = cue.glyphs()[0].transform().translation().x as usize;
        let end = self.cues.get(number + 1).copied().unwrap_or(self.runs.len());
        self.runs[self.cues[number]..end].iter().map(|run| &self.glyphs[run.clone()])
    }
}
