//! A pattern for text that was wrapped: a space also matches several, or the end of a line, in a cell too. A hyphen may
//! have been taken for one that only broke a word, and Chinese and Japanese wrap anywhere. Nothing else in the pattern
//! comes to cross lines.

use std::{convert::Infallible, ops::Range};

use regex_syntax::ast::{self, AssertionKind, Ast, ClassPerlKind, Visitor};

/// `None` if the pattern has no place to wrap, or speaks of the text's own ends.
pub(super) fn regex(regex: &str, spans_lines: bool) -> Option<String> {
    let tree = ast::parse::Parser::new().parse(regex).ok()?;
    let Ok(found) =
        ast::visit(&tree, Places { regex, spans_lines, changes: Vec::new(), has_wrap: false, has_ends: false });
    let (mut new, mut copied) = (String::new(), 0);
    for (old, instead) in &found.changes {
        new.extend([&regex[copied..old.start], instead]);
        copied = old.end;
    }
    (found.has_wrap && !found.has_ends).then(|| new + &regex[copied..])
}

/// Kana and ideographs.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
}

struct Places<'a> {
    regex: &'a str,
    spans_lines: bool,
    changes: Vec<(Range<usize>, String)>,
    has_wrap: bool,
    has_ends: bool,
}

impl Visitor for Places<'_> {
    type Output = Self;
    type Err = Infallible;

    fn finish(self) -> Result<Self, Infallible> {
        Ok(self)
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Infallible> {
        let place = tree.span().start.offset..tree.span().end.offset;
        let (before, own, after) = (&self.regex[..place.start], &self.regex[place.clone()], &self.regex[place.end..]);
        let is_in_word = before.ends_with(char::is_alphabetic) && after.starts_with(char::is_lowercase);
        let (instead, is_wrap) = match tree {
            Ast::Literal(literal) if literal.c == ' ' => (r"(?:(?:[\x20\t]|\n+|<br>)\x20*)".to_owned(), true),
            Ast::Literal(literal) if is_unspaced(literal.c) && before.ends_with(is_unspaced) => {
                (format!(r"(?:(?:\n|<br>)?{own})"), true)
            }
            Ast::Literal(literal) if literal.c == '-' => {
                (format!(r"(?:\-\n?){}", if is_in_word { "?" } else { "" }), true)
            }
            Ast::ClassPerl(class) if class.kind == ClassPerlKind::Space && !class.negated => (own.to_owned(), true),
            Ast::ClassPerl(_) | Ast::ClassUnicode(_) | Ast::ClassBracketed(_) if !self.spans_lines => {
                (format!(r"[{own}&&[^\n]]"), false)
            }
            Ast::Assertion(end) if matches!(end.kind, AssertionKind::StartText | AssertionKind::EndText) => {
                self.has_ends |= !self.spans_lines;
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.has_wrap |= is_wrap;
        self.changes.push((place, instead));
        Ok(())
    }
}
