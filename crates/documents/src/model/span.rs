//! What is in a paragraph.

use std::ops::Range;

use super::{Block, Font, Math, are_blank};

/// An element of a file's markup, as its reader numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    pub part: u32,
    pub node: u32,
}

/// Where characters are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub element: Element,
    /// Of the element's text. With none, the characters stand for the element itself, such as a tab.
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

impl Script {
    /// From a distance above the baseline. Less than `least` only adjusts the look.
    pub fn of_height(height: f64, least: f64) -> Self {
        match height {
            _ if height >= least => Self::Raised,
            _ if height <= -least => Self::Lowered,
            _ => Self::Level,
        }
    }

    /// From the word that Word and Excel use.
    pub fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Raised,
            "subscript" => Self::Lowered,
            _ => Self::Level,
        }
    }
}

/// The formatting that changes what a text says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    pub script: Script,
    pub is_struck: bool,
    pub is_hidden: bool,
    pub font: Font,
}

impl Look {
    /// For what is not a letter, and so is never raised or drawn as a symbol.
    pub fn level(self) -> Self {
        Self { script: Script::Level, font: Font::Letters, ..self }
    }
}

/// What a note and the reference to it are both called.
#[derive(Clone, Debug, PartialEq)]
pub enum NoteName {
    Footnote(String),
    Endnote(String),
    Comment(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Inline {
    /// Characters as the file holds them. A line feed is a line break.
    Text(String, Option<Origin>),
    /// Stands for something that is not text, such as a "Picture". What it is `about` may be empty.
    Mark {
        kind: String,
        about: String,
    },
    /// Text that is set apart from that around it, such as the value of a form's field under its title.
    Inset {
        kind: String,
        content: Vec<Block>,
    },
    /// A check box, and whether it is ticked.
    Tick(bool),
    /// With its element, if an editor may remove it.
    Reference(NoteName, Option<Element>),
    Equation(Math),
    /// Where the text before it links to.
    Address(String),
}

impl Inline {
    pub fn mark(kind: impl Into<String>, about: &str) -> Self {
        Self::Mark { kind: kind.into(), about: one_line(about) }
    }

    pub fn inset(kind: impl Into<String>, content: Vec<Block>) -> Self {
        Self::Inset { kind: kind.into(), content }
    }

    /// A form's field that shows only its prompt.
    pub fn unfilled(prompt: Vec<Block>) -> Self {
        Self::inset("not filled in", if are_blank(&prompt) { Vec::new() } else { prompt })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub content: Inline,
    pub look: Look,
}

impl Span {
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Inline::Text(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text().is_some_and(|text| text.chars().all(|c| c.is_whitespace() || c.is_control()))
    }
}

/// A word may come in any number of pieces. The renderer joins those that look alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans(Vec<Span>);

impl Spans {
    /// A check box and its label.
    pub fn ticked(is_ticked: bool, label: &str) -> Self {
        let mut spans = Self::from(Inline::Tick(is_ticked));
        spans.push(format!(" {}", one_line(label)).trim_end(), Look::default());
        spans
    }

    pub fn push(&mut self, text: &str, look: Look) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Span { content: Inline::Text(last, None), look: own }) if *own == look => last.push_str(text),
            _ => self.0.push(Span { content: Inline::Text(text.to_owned(), None), look }),
        }
    }

    /// As [`Self::push`], for characters that an editor may want to find again.
    pub fn push_stored(&mut self, text: &str, look: Look, origin: Option<Origin>) {
        match origin {
            Some(_) if !text.is_empty() => self.0.push(Span { content: Inline::Text(text.to_owned(), origin), look }),
            _ => self.push(text, look),
        }
    }

    /// Something that is not a letter.
    pub fn add(&mut self, content: Inline, look: Look) {
        self.0.push(Span { content, look: look.level() });
    }

    pub fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    /// Follows a link's text with its address, unless the text is the address.
    pub fn link(&mut self, address: &str) {
        let bare = address.trim_start_matches("mailto:").trim_end_matches('/');
        let backwards = self.0.iter().rev().map_while(Span::text).flat_map(|text| text.chars().rev());
        let ending = backwards.skip_while(|c| matches!(c, '/' | ' ')).take(bare.chars().count());
        if !ending.eq(bare.chars().rev()) {
            self.add(Inline::Address(address.to_owned()), self.0.last().map(|last| last.look).unwrap_or_default());
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Span> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_blank(&self) -> bool {
        self.0.iter().all(Span::is_blank)
    }

    /// Also when there is nothing yet.
    pub fn ends_in_space(&self) -> bool {
        self.0.last().is_none_or(|last| last.text().is_some_and(|text| text.ends_with([' ', '\n'])))
    }

    /// The stored characters alone.
    pub fn letters(&self) -> String {
        self.0.iter().filter_map(Span::text).collect()
    }
}

impl From<&str> for Spans {
    fn from(text: &str) -> Self {
        let mut spans = Self::default();
        spans.push(text, Look::default());
        spans
    }
}

impl From<Inline> for Spans {
    fn from(content: Inline) -> Self {
        Self(vec![Span { content, look: Look::default() }])
    }
}

/// With one space between its words.
pub fn one_line(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}
