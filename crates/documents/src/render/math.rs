//! Equations on one line, as a person would type them: `(1/2)x^2`, `√(b^2−4ac)`, `∑_(i=1)^n i`.
//!
//! Each part becomes a [`Term`], which knows enough of its own shape to get brackets wherever the line would be read
//! another way.

use super::inline::mark;
use crate::model::Math;

#[derive(Clone, Copy, Default, PartialEq)]
enum Shape {
    #[default]
    Closed,
    Fraction,
    /// It ends in a raised or lowered part, which a letter or digit after it would seem to join.
    Scripted,
    /// A name of several letters, which stays apart from letters on both sides.
    Word,
}

#[derive(Default)]
struct Term {
    text: String,
    shape: Shape,
}

impl Term {
    fn closed(text: impl Into<String>) -> Self {
        Self { text: text.into(), shape: Shape::Closed }
    }

    fn row(terms: impl Iterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.filter(|term| !term.text.is_empty()).collect();
        if terms.len() == 1 {
            return terms.remove(0);
        }
        let mut row = Self::default();
        for term in terms {
            let follows_letter = term.shape == Shape::Word && row.text.ends_with(char::is_alphabetic);
            if (follows_letter || row.shape == Shape::Scripted) && term.text.starts_with(char::is_alphanumeric) {
                row.text.push(' ');
            }
            row.text += &if term.shape == Shape::Fraction { term.unit() } else { term.text };
            row.shape =
                if matches!(term.shape, Shape::Scripted | Shape::Word) { Shape::Scripted } else { Shape::Closed };
        }
        row
    }

    /// In brackets, unless it is one number, one sign, or in brackets already.
    fn unit(&self) -> String {
        let text = self.text.trim();
        let is_number = text.chars().all(|c| c.is_ascii_digit() || c == '.');
        if is_number || text.chars().count() == 1 || is_bracketed(text) { text.to_owned() } else { format!("({text})") }
    }

    fn fraction(above: Self, below: Self) -> Self {
        Self { text: format!("{}/{}", above.unit(), below.unit()), shape: Shape::Fraction }
    }

    fn scripts(base: Self, lower: Self, upper: Self) -> Self {
        let is_name = matches!(base.text.trim(), "lim" | "log" | "ln" | "sin" | "cos" | "tan" | "max" | "min");
        let mut text = if is_name { base.text } else { base.unit() };
        for (sign, script) in [('_', lower), ('^', upper)] {
            if !script.text.trim().is_empty() {
                text += &format!("{sign}{}", script.unit());
            }
        }
        Self { text, shape: Shape::Scripted }
    }

    fn root(degree: Self, of: Self) -> Self {
        match degree.text.trim() {
            "" => Self::closed(format!("√({})", of.text)),
            degree => Self::closed(format!("root({degree}, {})", of.text)),
        }
    }

    fn call(function: &str, argument: Self) -> Self {
        Self::closed(format!("{function}({})", argument.text))
    }

    fn over(base: Self, above: Self) -> Self {
        let function = match above.text.trim() {
            "\u{302}" | "^" | "ˆ" => "hat",
            "\u{303}" | "~" | "˜" => "tilde",
            "\u{304}" | "\u{305}" | "¯" | "‾" | "ˉ" => "bar",
            "\u{307}" | "˙" => "dot",
            "\u{308}" | "¨" => "ddot",
            "\u{20D7}" | "→" => "vec",
            // It combines with the character before it.
            sign if sign.starts_with(|c| matches!(c, '\u{300}'..='\u{36F}' | '\u{20D0}'..='\u{20FF}')) => {
                return Self::closed(base.unit() + sign);
            }
            _ => return Self::scripts(base, Self::default(), above),
        };
        Self::call(function, base)
    }
}

fn is_bracketed(text: &str) -> bool {
    let mut depth = 0;
    let closes_first = text.char_indices().find(|(_, c)| {
        depth += i32::from(*c == '(') - i32::from(*c == ')');
        depth == 0
    });
    text.starts_with('(') && closes_first.is_some_and(|(at, _)| at + 1 == text.len())
}

fn joined(items: &[Math], separator: &str) -> String {
    items.iter().map(spelled).collect::<Vec<_>>().join(separator)
}

pub(super) fn spelled(math: &Math) -> String {
    term(math).text
}

fn term(math: &Math) -> Term {
    match math {
        Math::Text(text) => Term::closed(text),
        Math::Word(word) => Term { text: word.clone(), shape: Shape::Word },
        Math::Row(items) => Term::row(items.iter().map(term)),
        Math::Fraction(parts) => Term::fraction(term(&parts[0]), term(&parts[1])),
        Math::Stack(parts) => Term::closed(format!("{} atop {}", term(&parts[0]).unit(), term(&parts[1]).unit())),
        Math::Scripts(parts) => Term::scripts(term(&parts[0]), term(&parts[1]), term(&parts[2])),
        Math::Root(parts) => Term::root(term(&parts[0]), term(&parts[1])),
        Math::Function(parts) => match (spelled(&parts[0]), term(&parts[1])) {
            (name, argument) if is_bracketed(&argument.text) => Term::closed(name + &argument.text),
            (name, argument) => Term::call(&name, argument),
        },
        Math::Operator(parts) => Term::closed(format!("{} {}", spelled(&parts[0]), term(&parts[1]).unit())),
        Math::Over(parts) => Term::over(term(&parts[0]), term(&parts[1])),
        Math::Underlined(base) => Term::call("underbar", term(base)),
        Math::Spanned(sign, base) => Term::closed(format!("{sign}{}", term(base).unit())),
        Math::Struck(base) => Term::closed(format!("~~{}~~", spelled(base))),
        Math::Fenced { open, separator, close, items } => {
            Term::closed(format!("{open}{}{close}", joined(items, separator)))
        }
        Math::Matrix(rows) => {
            Term::closed(format!("[{}]", rows.iter().map(|row| joined(row, ", ")).collect::<Vec<_>>().join("; ")))
        }
        Math::System(equations) => Term::closed(joined(equations, "; ").replace('&', "")),
        Math::Lines(equations) => Term::closed(joined(equations, "\n")),
        Math::Loose(parts) => Term::closed(mark("Formula, layout not shown", &joined(parts, " "))),
    }
}
