//! Word's fields and content controls: links, and both generations of forms.

use batas_documents::model::{Font, Look};
use roxmltree::Node;

use crate::office::line::Line;
use crate::office::trace::untagged;
use crate::office::xml::{attribute, characters, children, find, name, numeric_setting, setting, switch};
use crate::office::{mark, tick};

/// An instruction, such as `HYPERLINK "…"`, and mostly a result that is stored as ordinary runs.
#[derive(Default)]
pub(super) struct Field {
    pub instruction: String,
    pub has_result: bool,
    /// It lies within another field's instruction.
    is_inner: bool,
    /// The state of a check box or a list, which no run holds.
    state: Option<String>,
}

impl Field {
    pub(super) fn begin(node: Node, outer: Option<&Self>) -> Self {
        let state = find(node, &["ffData"]).and_then(|data| {
            if let Some(check_box) = find(data, &["checkBox"]) {
                let is_ticked = switch(check_box, &["checked"]).or_else(|| switch(check_box, &["default"]));
                return Some(tick(is_ticked == Some(true)).to_owned());
            }
            let list = find(data, &["ddList"])?;
            let chosen = numeric_setting(list, &["result"]).or_else(|| numeric_setting(list, &["default"]));
            attribute(children(list, "listEntry").nth(chosen.unwrap_or(0))?, "val").map(str::to_owned)
        });
        Self { is_inner: outer.is_some_and(|outer| outer.is_inner || !outer.has_result), state, ..Self::default() }
    }

    pub(super) fn simple(node: Node) -> Self {
        let instruction = attribute(node, "instr").unwrap_or_default().to_owned();
        Self { instruction, has_result: node.first_element_child().is_some(), ..Self::default() }
    }

    pub(super) fn is_inner_result(&self) -> bool {
        self.is_inner
    }

    /// Adds what the result does not say.
    pub(super) fn end(self, look: Look, line: &mut Line) {
        let words = words(&self.instruction);
        let option = |wanted| words.iter().skip_while(|word| **word != wanted).nth(1).copied();
        let Some((kind, arguments)) = words.split_first().filter(|_| !self.is_inner) else { return };
        match (kind.to_ascii_uppercase().as_str(), arguments) {
            _ if let Some(state) = &self.state => line.mark(state, look),
            ("HYPERLINK", [address, ..]) if !address.starts_with('\\') || address.starts_with("\\\\") => {
                let address = address.replace("\\\\", "\\");
                line.address(&option("\\l").map_or_else(|| address.clone(), |anchor| format!("{address}#{anchor}")));
            }
            _ if self.has_result => {}
            ("SYMBOL", [code, ..]) => {
                let code = code.strip_prefix("0x").map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16));
                let stored = code.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                line.push(&stored.to_string(), Look { font: option("\\f").map_or(look.font, Font::named), ..look });
            }
            ("MACROBUTTON" | "GOTOBUTTON", [_, shown @ ..]) => line.mark(&shown.join(" "), look),
            // These put nothing on the page, or only its number.
            ("XE" | "TC" | "TA" | "RD" | "SET" | "ASK" | "ADVANCE" | "PRIVATE" | "ADDIN" | "NEXT", _) => {}
            ("SEQ", _) if arguments.contains(&"\\h") => {}
            ("PAGE" | "NUMPAGES" | "FORMTEXT" | "HYPERLINK", _) => {}
            _ => line.mark(&mark("Field", &self.instruction), look),
        }
    }
}

/// Splits at spaces, except between quotes.
fn words(instruction: &str) -> Vec<&str> {
    let pieces = instruction.split('"').enumerate();
    pieces
        .flat_map(|(index, piece)| if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() })
        .collect()
}

/// A content control that says more than its runs do.
pub(super) struct Control<'a> {
    title: Option<&'a str>,
    is_ticked: Option<bool>,
    /// Its runs are only a prompt, such as "Click here to enter a date".
    is_unfilled: bool,
}

impl<'a> Control<'a> {
    pub(super) fn of(node: Node<'a, '_>) -> Option<Self> {
        let settings = find(node, &["sdtPr"]).filter(|_| name(node) == "sdt")?;
        let holds_blocks = find(node, &["sdtContent"]).is_some_and(|inside| {
            inside.children().any(|child| matches!(name(child), "tbl" | "tr")) || children(inside, "p").nth(1).is_some()
        });
        // Templates wrap headings and whole passages in controls too, whose titles are no labels.
        let is_heading = find(node, &["sdtContent", "p", "pPr", "pStyle"]).and_then(|style| attribute(style, "val"));
        let is_heading = is_heading.is_some_and(|style| style.starts_with("Heading") || style == "Title");
        let control = Self {
            title: setting(settings, &["alias"]).filter(|title| !title.is_empty() && !holds_blocks && !is_heading),
            is_ticked: find(settings, &["checkbox"]).map(|check_box| switch(check_box, &["checked"]) == Some(true)),
            is_unfilled: switch(settings, &["showingPlcHdr"]) == Some(true),
        };
        (control.title.is_some() || control.is_ticked.is_some() || control.is_unfilled).then_some(control)
    }

    /// The control's value, with its title unless the text around it has that already.
    pub(super) fn around(&self, value: &str, node: Node) -> String {
        let row = node.ancestors().find(|above| name(*above) == "tr");
        let around = row.or_else(|| node.ancestors().find(|above| name(*above) == "p")).unwrap_or(node);
        let title = self.title.filter(|title| !characters(around).to_lowercase().contains(&title.to_lowercase()));
        let plain = untagged(value);
        let value = match self.is_ticked {
            Some(is_ticked) if plain.trim().chars().count() <= 1 || plain == "[symbol]" => tick(is_ticked).to_owned(),
            _ if self.is_unfilled || value.trim().is_empty() => mark("not filled in", value),
            _ => value.to_owned(),
        };
        title.map_or_else(|| value.clone(), |title| format!("[{title}: {value}]"))
    }
}
