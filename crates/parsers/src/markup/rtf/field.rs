//! Fields. Most hold their last result as ordinary text; these are the ones that say more.

use batas_documents::model::{Inline, Look, Spans};

use super::fonts::{Font, symbol};

/// As a check box's or a list's state: nobody has changed it from its default.
const UNTOUCHED: i32 = 25;

#[derive(Default)]
pub(super) struct Field {
    pub instruction: String,
    pub has_result: bool,
    pub state: Option<i32>,
    pub default_state: i32,
    pub choices: Vec<String>,
}

impl Field {
    pub(super) fn finish(&self, spans: &mut Spans, look: Look) {
        let mut words = self.instruction.split_whitespace();
        let (name, first) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let quoted = self.instruction.split('"').nth(1);
        let state = self.state.filter(|state| *state != UNTOUCHED).unwrap_or(self.default_state);
        match name.to_ascii_uppercase().as_str() {
            // With `\l` first, it leads to a bookmark in the same file.
            "HYPERLINK" if first != "\\l" => spans.link(quoted.unwrap_or(first)),
            _ if self.has_result => {}
            "SYMBOL" => {
                let font = Font { name: quoted.unwrap_or_default().to_owned(), encoding: None };
                match first.parse::<u32>() {
                    Ok(code) if font.is_pictorial() => {
                        spans.push(&symbol(code as u8).to_string(), Look { font: font.symbols(), ..look })
                    }
                    code => spans.push(&code.ok().and_then(char::from_u32).unwrap_or('\u{fffd}').to_string(), look),
                }
            }
            "FORMCHECKBOX" => spans.add(Inline::Tick(state == 1), look),
            "FORMDROPDOWN" => spans.push(self.choices.get(state as usize).map_or("", String::as_str), look),
            "EQ" => spans.add(Inline::mark("Equation", &self.instruction.trim()[name.len()..]), look),
            _ => {}
        }
    }
}
