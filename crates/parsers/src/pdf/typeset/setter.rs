//! Follows the instructions that choose, place and show text.

use std::rc::Rc;

use hayro_interpret::hayro_syntax::content::Instruction;
use hayro_interpret::hayro_syntax::object::{Name, Object};
use hayro_interpret::hayro_syntax::page::Resources;
use hayro_interpret::kurbo::Affine;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fonts::{Font, Fonts};
use super::pen::{Pen, SetGlyph};

/// Far more than the standard allows, and little memory.
const MOST_SAVED: usize = 1024;

/// Who must read an instruction.
#[derive(PartialEq)]
pub(super) enum Reader {
    Setter,
    Interpreter,
}

pub(super) struct Setter<'p, 'a> {
    resources: &'p Resources<'a>,
    fonts: &'p Fonts<'a>,
    named_fonts: FxHashMap<Vec<u8>, Rc<Font<'a>>>,
    /// The names of graphics states that are known to choose no font.
    fontless_states: FxHashSet<Vec<u8>>,
    pen: Pen<'a>,
    saved: Vec<Pen<'a>>,
}

impl<'p, 'a> Setter<'p, 'a> {
    pub(super) fn new(resources: &'p Resources<'a>, fonts: &'p Fonts<'a>) -> Self {
        Self {
            resources,
            fonts,
            named_fonts: FxHashMap::default(),
            fontless_states: FxHashSet::default(),
            pen: Pen::default(),
            // The interpreter answers one `Q` too many with the state that the page began in.
            saved: vec![Pen::default()],
        }
    }

    pub(super) fn draws_twice(&self) -> bool {
        self.pen.draws_twice
    }

    /// Adds the glyphs that the instruction shows. Nothing if the page must be left to the interpreter.
    pub(super) fn follow(&mut self, instruction: &Instruction, glyphs: &mut Vec<SetGlyph<'a>>) -> Option<Reader> {
        let pen = &mut self.pen;
        let number = || numbers(instruction).map(|[number]| number as f32);
        match &**instruction.operator {
            b"BT" => pen.start_at(Affine::IDENTITY),
            b"ET" => {}
            b"Tm" => pen.start_at(Affine::new(numbers(instruction)?)),
            b"Td" => pen.start_line(numbers(instruction)?),
            b"TD" => {
                let [x, y] = numbers(instruction)?;
                pen.leading = -y as f32;
                pen.start_line([x, y]);
            }
            b"T*" => pen.next_line(),
            b"Tc" => pen.letter_spacing = number()?,
            b"Tw" => pen.word_spacing = number()?,
            b"Tz" => pen.aspect = number()? / 100.0,
            b"TL" => pen.leading = number()?,
            b"Ts" => pen.rise = number()?,
            b"Tf" => {
                let [Object::Name(name), Object::Number(size)] = operands(instruction)? else { return None };
                self.pen.font = Some(self.font(name)?);
                self.pen.size = size.as_f32();
            }
            operator @ (b"Tj" | b"'") => {
                let [Object::String(text)] = operands(instruction)? else { return None };
                if operator == b"'" {
                    pen.next_line();
                }
                pen.write(text, glyphs)?;
            }
            b"TJ" => {
                let [Object::Array(parts)] = operands(instruction)? else { return None };
                for part in parts.iter::<Object>() {
                    match part {
                        Object::String(text) => pen.write(&text, glyphs)?,
                        Object::Number(kerning) => pen.kern(kerning.as_f32())?,
                        _ => return None,
                    }
                }
            }
            _ => return self.watch(instruction).map(|()| Reader::Interpreter),
        }
        Some(Reader::Setter)
    }

    /// Of the interpreter's instructions, a few bear on the text.
    fn watch(&mut self, instruction: &Instruction) -> Option<()> {
        let name = || if let [Object::Name(name)] = operands(instruction)? { Some(name) } else { None };
        match &**instruction.operator {
            b"q" if self.saved.len() < MOST_SAVED => self.saved.push(self.pen.clone()),
            b"Q" => self.pen = self.saved.pop()?,
            b"Tr" => match numbers(instruction)? {
                [mode @ (0.0 | 1.0 | 2.0 | 3.0)] => self.pen.draws_twice = mode == 2.0,
                // The text is a clip.
                _ => return None,
            },
            b"Do" if &*self.resources.get_x_object(name()?)?.dict().get::<Name>("Subtype")? == b"Image" => {}
            b"gs" if self.is_fontless(name()?) => {}
            // The parser does not tell where an inline image, `BI`, ends. Hardly any writer uses `"`.
            b"q" | b"Do" | b"gs" | b"BI" | b"\"" => return None,
            _ => {}
        }
        Some(())
    }

    fn font(&mut self, name: &Name) -> Option<Rc<Font<'a>>> {
        if let Some(font) = self.named_fonts.get(&**name) {
            return Some(Rc::clone(font));
        }
        let font = self.fonts.get(&self.resources.get_font(name)?)?;
        self.named_fonts.insert(name.to_vec(), Rc::clone(&font));
        Some(font)
    }

    fn is_fontless(&mut self, name: &Name) -> bool {
        self.fontless_states.contains(&**name)
            || (self.resources.get_ext_g_state(name).is_none_or(|state| !state.contains_key("Font"))
                && self.fontless_states.insert(name.to_vec()))
    }
}

/// Nothing unless there are just so many.
fn operands<'b, 'a, const N: usize>(instruction: &Instruction<'b, 'a>) -> Option<[&'b Object<'a>; N]> {
    let mut given = instruction.operands();
    let mut operands = [given.next()?; N];
    for operand in &mut operands[1..] {
        *operand = given.next()?;
    }
    given.next().is_none().then_some(operands)
}

fn numbers<const N: usize>(instruction: &Instruction) -> Option<[f64; N]> {
    let mut numbers = [0.0; N];
    for (number, operand) in numbers.iter_mut().zip(operands::<N>(instruction)?) {
        let Object::Number(operand) = operand else { return None };
        *number = operand.as_f64();
    }
    Some(numbers)
}
