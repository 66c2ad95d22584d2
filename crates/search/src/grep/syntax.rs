//! What can be told from a pattern's text, before the work of compiling it.

use std::{convert::Infallible, ops::Range};

use regex_syntax::ast::{
    self,
    AssertionKind::{EndLine, EndText, StartLine, StartText},
    Ast, ClassPerlKind, ClassSetBinaryOp, ClassSetItem, Flag, LiteralKind, RepetitionKind, RepetitionRange, Visitor,
};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{Error, Result, clip};

const MAX_BYTES: usize = 32 << 10;
/// To ignore case, the compiler goes through a class character by character, and there are a million.
const MAX_WIDE_CLASSES: usize = 200;
const NARROW_RANGE: u32 = 4096;

pub(super) struct Syntax {
    /// What to compile: a regex in which an accented letter also matches its other Unicode form.
    pub regex: String,
    /// How many places in the pattern a search may be at, at once. At least 1.
    pub weight: usize,
    pub is_ascii: bool,
    /// Whether it could match at or next to a character that it does not spell out, as `.`, `\w` and `\b` do.
    pub sees_any_character: bool,
    /// It has `(?-u)`, and so is meant for a file's own bytes.
    pub is_for_bytes: bool,
    pub has_carriage_return: bool,
}

impl Syntax {
    pub fn new(text: &str, options: Options) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::refused("The pattern is too large: the limit is 32 KiB."));
        }
        let regex = if options.is_literal { regex_syntax::escape(text) } else { text.to_owned() };
        // The matcher would put it in a group first, which makes `a)(b` valid.
        let tree = ast::parse::Parser::new().parse(&regex).map_err(|error| invalid(text, error.kind()))?;
        let Ok(parts) = ast::visit(&tree, Parts { ignores_case: options.ignores_case, ..Parts::default() });
        if parts.ignores_case && parts.wide_classes > MAX_WIDE_CLASSES {
            return Err(Error::refused(
                "The pattern is too large to ignore case in: the limit is 200 wide classes, such as [\\w-] or \\pL. \
                 Write a repeat as {n}.",
            ));
        }
        Ok(Self {
            regex: in_either_form(&regex, &parts.letters),
            weight: weight(&tree).max(1),
            is_ascii: text.is_ascii(),
            sees_any_character: (parts.sees_any_character || options.is_whole_word) && !parts.is_for_bytes,
            is_for_bytes: parts.is_for_bytes,
            has_carriage_return: parts.has_carriage_return,
        })
    }
}

pub(super) fn invalid(pattern: &str, cause: &dyn std::fmt::Display) -> Error {
    let pattern = clip(pattern, 100);
    Error::refused(format!("Invalid regex {pattern:?}: {cause}. To search for this very text, pass literal: true."))
}

/// The parser allows only 250 levels, so this cannot exhaust the stack.
fn weight(tree: &Ast) -> usize {
    let sum = |trees: &[Ast]| trees.iter().map(weight).fold(0, usize::saturating_add);
    match tree {
        Ast::Concat(concat) => sum(&concat.asts),
        Ast::Alternation(alternation) => sum(&alternation.asts),
        Ast::Group(group) => weight(&group.ast),
        Ast::Repetition(repetition) => {
            let copies = match repetition.op.kind {
                RepetitionKind::Range(
                    RepetitionRange::Exactly(n) | RepetitionRange::AtLeast(n) | RepetitionRange::Bounded(_, n),
                ) => n.max(1),
                _ => 1,
            };
            weight(&repetition.ast).saturating_mul(copies as usize)
        }
        _ => 1,
    }
}

/// macOS and some editors write `ü` as `u` and a mark. Each such letter becomes a choice of its forms.
fn in_either_form(regex: &str, letters: &[Range<usize>]) -> String {
    let (mut either, mut copied) = (String::new(), 0);
    for letter in letters {
        let written = &regex[letter.clone()];
        let (composed, decomposed): (String, String) = (written.nfc().collect(), written.nfd().collect());
        // A repeat after a mark is of the mark alone.
        let is_split = written.chars().nth(1).is_some() && regex[letter.end..].starts_with(['*', '+', '?', '{']);
        if composed != decomposed && !is_split {
            let mut forms = vec![regex_syntax::escape(&composed), regex_syntax::escape(&decomposed)];
            forms.extend((written != composed && written != decomposed).then(|| written.to_owned()));
            either += &format!("{}(?:{})", &regex[copied..letter.start], forms.join("|"));
            copied = letter.end;
        }
    }
    either + &regex[copied..]
}

#[derive(Default)]
struct Parts {
    ignores_case: bool,
    has_carriage_return: bool,
    sees_any_character: bool,
    is_for_bytes: bool,
    wide_classes: usize,
    /// For each `[` that is open, whether anything in it so far is wide.
    brackets: Vec<bool>,
    /// Each character that is written as itself outside a class, with the marks that follow it.
    letters: Vec<Range<usize>>,
}

impl Parts {
    fn set(&mut self, flags: &ast::Flags) {
        self.ignores_case |= flags.flag_state(Flag::CaseInsensitive) == Some(true);
        self.is_for_bytes |= flags.flag_state(Flag::Unicode) == Some(false);
    }

    fn widen(&mut self) {
        self.brackets.last_mut().into_iter().for_each(|is_wide| *is_wide = true);
    }

    fn close_bracket(&mut self, is_negated: bool) {
        let is_wide = self.brackets.pop() == Some(true);
        self.wide_classes += usize::from(is_wide);
        if is_wide || is_negated {
            self.widen();
        }
    }
}

impl Visitor for Parts {
    type Output = Self;
    type Err = Infallible;

    fn finish(self) -> Result<Self, Infallible> {
        Ok(self)
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Infallible> {
        self.sees_any_character |= match tree {
            Ast::Dot(_) | Ast::ClassUnicode(_) | Ast::ClassBracketed(_) => true,
            Ast::ClassPerl(class) => class.negated || class.kind == ClassPerlKind::Word,
            Ast::Assertion(assertion) => !matches!(assertion.kind, StartLine | EndLine | StartText | EndText),
            Ast::Literal(literal) => literal.c == char::REPLACEMENT_CHARACTER,
            _ => false,
        };
        match tree {
            Ast::Flags(set) => self.set(&set.flags),
            Ast::Group(group) => group.flags().into_iter().for_each(|flags| self.set(flags)),
            Ast::ClassUnicode(_) => self.wide_classes += 1,
            Ast::ClassBracketed(_) => self.brackets.push(false),
            Ast::Literal(literal) => {
                self.has_carriage_return |= literal.c == '\r';
                let place = literal.span.start.offset..literal.span.end.offset;
                match self.letters.last_mut() {
                    _ if literal.kind != LiteralKind::Verbatim => {}
                    Some(letter) if letter.end == place.start && is_combining_mark(literal.c) => letter.end = place.end,
                    _ => self.letters.push(place),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_post(&mut self, tree: &Ast) -> Result<(), Infallible> {
        if let Ast::ClassBracketed(_) = tree {
            self.close_bracket(false);
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        match item {
            ClassSetItem::Bracketed(_) => self.brackets.push(false),
            ClassSetItem::Range(range) if u32::from(range.end.c) - u32::from(range.start.c) < NARROW_RANGE => {}
            ClassSetItem::Ascii(class) if !class.negated => {}
            ClassSetItem::Empty(_) | ClassSetItem::Literal(_) | ClassSetItem::Union(_) => {}
            ClassSetItem::Unicode(_) => {
                self.wide_classes += 1;
                self.widen();
            }
            ClassSetItem::Range(_) | ClassSetItem::Ascii(_) | ClassSetItem::Perl(_) => self.widen(),
        }
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        if let ClassSetItem::Bracketed(class) = item {
            self.close_bracket(class.negated);
        }
        Ok(())
    }

    /// Each side of `&&`, `--` or `~~` is gone through too.
    fn visit_class_set_binary_op_post(&mut self, _: &ClassSetBinaryOp) -> Result<(), Infallible> {
        self.wide_classes += 2 * usize::from(self.brackets.last() == Some(&true));
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub is_literal: bool,
    pub ignores_case: bool,
    pub is_whole_word: bool,
    pub spans_lines: bool,
}
