//! One paragraph's text, with the formatting that changes what it says, in the notation of office files.

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Look {
    pub script: Script,
    pub is_struck: bool,
    pub is_hidden: bool,
}

/// The notation is added only at the end, since a word may come in several pieces.
#[derive(Default)]
pub(super) struct Spans(Vec<(String, Look)>);

impl Spans {
    pub(super) fn push(&mut self, text: &str, look: Look) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, last_look)) if *last_look == look => last.push_str(text),
            _ => self.0.push((text.to_owned(), look)),
        }
    }

    /// Characters that stand for something else, such as a note or a picture.
    pub(super) fn mark(&mut self, mark: &str, look: Look) {
        self.push(mark, Look { script: Script::Level, ..look });
    }

    /// Follows a link's text with its address, unless the text is the address.
    pub(super) fn address(&mut self, address: &str, look: Look) {
        let shown = address.trim_start_matches("mailto:").trim_end_matches('/');
        if !self.last().trim_end_matches(['/', ' ']).ends_with(shown) {
            let space = if self.ends_in_space() { "" } else { " " };
            self.mark(&format!("{space}({address})"), look);
        }
    }

    /// Also when there is nothing yet.
    pub(super) fn ends_in_space(&self) -> bool {
        self.last().chars().next_back().is_none_or(|last| last == ' ' || last == '\n')
    }

    fn last(&self) -> &str {
        self.0.last().map_or("", |(text, _)| text)
    }

    /// Gives the paragraph, and starts a new one.
    pub(super) fn take(&mut self) -> String {
        let mut line = String::new();
        for passage in std::mem::take(&mut self.0).chunk_by(|a, b| a.1.is_hidden == b.1.is_hidden) {
            let mut text = String::new();
            for spans in passage.chunk_by(|a, b| a.1.is_struck == b.1.is_struck) {
                let ends = if spans[0].1.is_struck { "~~" } else { "" };
                text += &enclosed(&with_scripts(spans), ends, ends);
            }
            line += &if passage[0].1.is_hidden { enclosed(&text, "[hidden: ", "]") } else { text };
        }
        line
    }
}

fn with_scripts(spans: &[(String, Look)]) -> String {
    let mut line = String::new();
    for (index, (text, look)) in spans.iter().enumerate() {
        let core = text.trim();
        let is_ordinal = matches!(core, "st" | "nd" | "rd" | "th") && line.ends_with(|c: char| c.is_ascii_digit());
        let sign = match look.script {
            Script::Raised if !is_ordinal && !matches!(core, "®" | "™" | "©" | "°") => "^",
            Script::Lowered => "_",
            _ => "",
        };
        // Brackets are needed unless it is plain where the raised or lowered text ends.
        let next = spans.get(index + 1).filter(|_| text.ends_with(core)).and_then(|(next, _)| next.chars().next());
        let is_bare = if core.trim_start_matches(['-', '−']).bytes().all(|byte| byte.is_ascii_digit()) {
            !next.is_some_and(char::is_numeric)
        } else {
            core.chars().count() == 1 && !next.is_some_and(char::is_alphanumeric)
        };
        line += &if sign.is_empty() || is_bare {
            enclosed(text, sign, "")
        } else {
            enclosed(text, &format!("{sign}("), ")")
        };
    }
    line
}

/// Spaces at the ends stay outside, and nothing but spaces is not enclosed at all.
fn enclosed(text: &str, open: &str, close: &str) -> String {
    match text.trim() {
        "" => text.to_owned(),
        core => {
            let start = text.len() - text.trim_start().len();
            [&text[..start], open, core, close, &text[start + core.len()..]].concat()
        }
    }
}
