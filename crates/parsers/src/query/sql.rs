//! The little that has to be known of a statement's text. SQLite alone parses it.

use std::borrow::Cow;

enum Token<'a> {
    /// A keyword or an identifier, without its quotes.
    Name(Cow<'a, str>),
    /// A string, which SQLite also takes for a table's name.
    Text(Cow<'a, str>),
    /// With its offset.
    Sign(char, usize),
}

pub(super) struct Sql<'a> {
    pub text: &'a str,
    tokens: Vec<Token<'a>>,
}

impl<'a> Sql<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut tokens, mut rest) = (Vec::new(), text);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii();
        while let Some(first) = rest.chars().next() {
            let after = |end: &str| rest[2..].split_once(end).map_or("", |(_, after)| after);
            rest = match first {
                '-' if rest.starts_with("--") => after("\n"),
                '/' if rest.starts_with("/*") => after("*/"),
                '\'' | '"' | '`' | '[' => {
                    let (content, after) = unquoted(&rest[1..], if first == '[' { ']' } else { first });
                    tokens.push(if first == '\'' { Token::Text(content) } else { Token::Name(content) });
                    after
                }
                _ if is_in_name(first) => {
                    let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
                    tokens.push(Token::Name(name.into()));
                    after
                }
                _ => {
                    tokens
                        .extend((!first.is_ascii_whitespace()).then_some(Token::Sign(first, text.len() - rest.len())));
                    &rest[1..]
                }
            };
        }
        Self { text, tokens }
    }

    pub fn mentions(&self, wanted: &str) -> bool {
        self.tokens
            .iter()
            .any(|token| matches!(token, Token::Name(name) | Token::Text(name) if name.eq_ignore_ascii_case(wanted)))
    }

    /// SQLite makes 7 / 2 come to 3, and so a share of two counts to 0.
    pub fn with_true_division(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for token in &self.tokens {
            if let Token::Sign('/', at) = token {
                text.extend([&self.text[copied..*at], " * 1.0 "]);
                copied = *at;
            }
        }
        text + &self.text[copied..]
    }

    /// The names that stand right beside an arithmetic sign, or are cast to a number or rounded.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        let sign = |at: Option<usize>| {
            if let Some(Token::Sign(sign, _)) = at.and_then(|at| self.tokens.get(at)) { *sign } else { ' ' }
        };
        let is_word = |at: Option<usize>, words: &[&str]| matches!(at.and_then(|at| self.tokens.get(at)), Some(Token::Name(name)) if words.iter().any(|it| it.eq_ignore_ascii_case(name)));
        self.tokens.iter().enumerate().filter_map(move |(at, token)| {
            let Token::Name(name) = token else { return None };
            // Past the table's name, in `a.amount`.
            let before = at.checked_sub(if sign(at.checked_sub(1)) == '.' { 3 } else { 1 });
            let (left, right) = (sign(before), sign(Some(at + 1)));
            let is_json_arrow = right == '-' && sign(Some(at + 2)) == '>';
            let is_beside_sign = "+-*/%".contains(left) || ("+-*/%".contains(right) && !is_json_arrow);
            let function = before.filter(|_| left == '(').and_then(|before| before.checked_sub(1));
            let is_cast = is_word(function, &["cast"])
                && is_word(Some(at + 1), &["as"])
                && !is_word(Some(at + 2), &["text", "blob", "varchar"]);
            let is_rounded = is_word(function, &["round", "abs"]) && matches!(right, ',' | ')');
            (!matches!(right, '(' | '.') && !is_json_arrow && (is_beside_sign || is_cast || is_rounded))
                .then_some(name.as_ref())
        })
    }
}

/// What comes before the closing quote, and what after. A quote that is written twice stands for itself.
fn unquoted(text: &str, quote: char) -> (Cow<'_, str>, &str) {
    let (mut content, mut rest) = (String::new(), text);
    while let Some((part, after)) = rest.split_once(quote) {
        content.push_str(part);
        match after.strip_prefix(quote).filter(|_| quote != ']') {
            Some(after) => {
                content.push(quote);
                rest = after;
            }
            None => return (content.into(), after),
        }
    }
    (text.into(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_division_is_rewritten() {
        let sql = Sql::new("SELECT a/b, 'x/''y', \"p/q\", [r/s] /* c/d */ FROM t -- e/f");
        assert_eq!(sql.with_true_division(), sql.text.replace("a/b", "a * 1.0 /b"));
        assert!(sql.mentions("P/Q") && !sql.mentions("c"));
    }

    #[test]
    fn operands_are_what_arithmetic_is_done_on() {
        let sql =
            Sql::new("SELECT a + t.b, c, CAST(d AS REAL), CAST(e AS TEXT), 2 * length(f), g->>'x', round(h) FROM t");
        assert_eq!(sql.operands().collect::<Vec<_>>(), ["a", "b", "d", "2", "h"]);
    }
}
