//! A cell as every format's reader gives it, and its text in each view.

use std::collections::HashMap;

use super::format::Format;
use crate::office::line::{Line, Look};

#[derive(Default)]
pub(super) struct Style {
    pub format: Format,
    pub look: Look,
}

impl Style {
    /// `formats` are the workbook's own, by their ids.
    pub(super) fn new(format: usize, formats: &HashMap<usize, Format>, look: Option<&Look>) -> Self {
        let format = formats.get(&format).cloned().unwrap_or_else(|| Format::built_in(format));
        Self { format, look: look.copied().unwrap_or_default() }
    }
}

/// A stretch of a cell's text. Without a look of its own it has the cell's.
pub(super) struct Run {
    pub text: String,
    pub look: Option<Look>,
}

impl Run {
    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), look: None }
    }

    /// Splits text where its look changes. The binary formats count those places in UTF-16 units.
    pub(super) fn split(text: &str, changes: impl Iterator<Item = (usize, Look)>) -> Vec<Self> {
        let mut changes = changes.peekable();
        if changes.peek().is_none() {
            return vec![Self::plain(text)];
        }
        let (mut runs, mut run, mut units) = (Vec::new(), Self::plain(""), 0);
        for character in text.chars() {
            while let Some((_, look)) = changes.next_if(|(start, _)| *start <= units) {
                runs.push(std::mem::replace(&mut run, Self { text: String::new(), look: Some(look) }));
            }
            run.text.push(character);
            units += character.len_utf16();
        }
        runs.push(run);
        runs
    }
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// With a formula, this means that it was never worked out, or is known to be stale.
    Missing,
    Number(f64),
    Text(&'a [Run]),
    /// A truth value, an error or a mark, which no format changes.
    Word(&'a str),
    /// OpenDocument stores what is displayed beside the value.
    Displayed {
        plain: &'a str,
        shown: &'a str,
        is_number: bool,
    },
}

impl Value<'_> {
    pub(super) fn truth(is_true: bool) -> Self {
        Self::Word(if is_true { "TRUE" } else { "FALSE" })
    }
}

pub(super) struct Cell<'a> {
    pub value: Value<'a>,
    pub style: &'a Style,
    /// Without its `=`.
    pub formula: Option<&'a str>,
}

impl Cell<'_> {
    pub(super) fn plain(&self, is_1904: bool) -> String {
        match self.value {
            // Libraries write formulas without working them out.
            Value::Missing => self.formula.map(|formula| format!("={formula}")).unwrap_or_default(),
            Value::Number(number) => self.struck(self.style.format.plain(number, is_1904)),
            Value::Text(runs) => self.words(runs),
            Value::Word(plain) | Value::Displayed { plain, .. } => self.struck(plain.to_owned()),
        }
    }

    pub(super) fn displayed(&self, is_1904: bool) -> String {
        let shown = match self.value {
            Value::Missing if self.formula.is_some() => "[not calculated]".to_owned(),
            Value::Number(number) => self.struck(self.style.format.show(number, is_1904)),
            Value::Text(runs) => {
                let words = self.words(runs);
                self.style.format.show_text(&words).filter(|_| !words.is_empty()).unwrap_or(words)
            }
            Value::Displayed { shown, .. } => self.struck(shown.to_owned()),
            _ => self.plain(is_1904),
        };
        let shown = match shown.is_empty().then(|| self.plain(is_1904)) {
            Some(plain) if !plain.is_empty() => format!("[hidden: {plain}]"),
            _ => shown,
        };
        match self.formula {
            Some(formula) if shown.is_empty() => format!("{{={formula}}}"),
            Some(formula) => format!("{shown} {{={formula}}}"),
            None => shown,
        }
    }

    /// Whether the plain view says something else than the sheet does, as `1` for `100%`. Commas
    /// between thousands, zeros after the point, and the order of a date's parts say nothing.
    pub(super) fn loses_meaning(&self, is_1904: bool) -> bool {
        let format = &self.style.format;
        let differs = |plain: &str, shown: &str| {
            let shown = shown.replace(',', "");
            plain != if shown.contains('.') { shown.trim_end_matches('0').trim_end_matches('.') } else { &shown }
        };
        match self.value {
            Value::Number(_) if format.is_general() || format.is_date() => false,
            Value::Number(number) => differs(&format.plain(number, is_1904), &format.show(number, is_1904)),
            Value::Text(_) => format.show_text("x").is_some_and(|shown| shown.trim() != "x"),
            Value::Displayed { plain, shown, is_number } => is_number && differs(plain, shown),
            _ => false,
        }
    }

    fn struck(&self, text: String) -> String {
        if self.style.look.is_struck && !text.is_empty() { format!("~~{text}~~") } else { text }
    }

    fn words(&self, runs: &[Run]) -> String {
        let mut line = Line::default();
        runs.iter().for_each(|run| line.push(&run.text, run.look.unwrap_or(self.style.look)));
        line.finish()
    }
}
