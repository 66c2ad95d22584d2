//! Word's fields and content controls: links, and both generations of forms.

use batas_documents::model::{Block, Font, Inline, Look, Spans, are_blank};
use roxmltree::Node;

use crate::office::xml::{attribute, characters, children, find, name, numeric_setting, setting, switch};

/// An instruction, such as `HYPERLINK "…"`, and mostly a result that is stored as ordinary runs.
#[derive(Default)]
pub(super) struct Field {
    pub instruction: String,
    pub has_result: bool,
    /// It lies within another field's instruction.
    is_inner: bool,
    /// The state of a check box or a list, which no run holds.
    state: Option<Inline>,
}

impl Field {
    pub(super) fn begin(node: Node, outer: Option<&Self>) -> Self {
        let state = find(node, &["ffData"]).and_then(|data| {
            if let Some(check_box) = find(data, &["checkBox"]) {
                let is_ticked = switch(check_box, &["checked"]).or_else(|| switch(check_box, &["default"]));
                return Some(Inline::Tick(is_ticked == Some(true)));
            }
            let list = find(data, &["ddList"])?;
            let chosen = numeric_setting(list, &["result"]).or_else(|| numeric_setting(list, &["default"]));
            attribute(children(list, "listEntry").nth(chosen.unwrap_or(0))?, "val")
                .map(|entry| Inline::Text(entry.to_owned(), None))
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
    pub(super) fn end(self, look: Look, spans: &mut Spans) {
        let words = words(&self.instruction);
        let option = |wanted| words.iter().skip_while(|word| **word != wanted).nth(1).copied();
        let Some((kind, arguments)) = words.split_first().filter(|_| !self.is_inner) else { return };
        match (kind.to_ascii_uppercase().as_str(), arguments) {
            _ if let Some(state) = &self.state => spans.add(state.clone(), look),
            ("HYPERLINK", [address, ..]) if !address.starts_with('\\') || address.starts_with("\\\\") => {
                let address = address.replace("\\\\", "\\");
                spans.link(&option("\\l").map_or_else(|| address.clone(), |anchor| format!("{address}#{anchor}")));
            }
            _ if self.has_result => {}
            ("SYMBOL", [code, ..]) => {
                let code = code.strip_prefix("0x").map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16));
                let stored = code.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                spans.push(&stored.to_string(), Look { font: option("\\f").map_or(look.font, Font::named), ..look });
            }
            ("MACROBUTTON" | "GOTOBUTTON", [_, shown @ ..]) => spans.push(&shown.join(" "), look.level()),
            // These put nothing on the page, or only its number.
            ("XE" | "TC" | "TA" | "RD" | "SET" | "ASK" | "ADVANCE" | "PRIVATE" | "ADDIN" | "NEXT", _) => {}
            ("SEQ", _) if arguments.contains(&"\\h") => {}
            ("PAGE" | "NUMPAGES" | "FORMTEXT" | "HYPERLINK", _) => {}
            _ => spans.add(Inline::mark("Field", &self.instruction), look),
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
    pub(super) fn around(&self, value: Vec<Block>, node: Node, look: Look) -> Vec<Block> {
        let row = node.ancestors().find(|above| name(*above) == "tr");
        let around = row.or_else(|| node.ancestors().find(|above| name(*above) == "p")).unwrap_or(node);
        let title = self.title.filter(|title| !characters(around).to_lowercase().contains(&title.to_lowercase()));
        let alone = |content| {
            let mut spans = Spans::default();
            spans.add(content, look);
            vec![Block::of(spans)]
        };
        let is_one_sign =
            |block: &Block| matches!(block, Block::Paragraph(it) if it.spans.letters().trim().chars().count() <= 1);
        let value = match self.is_ticked {
            Some(is_ticked) if value.len() <= 1 && value.iter().all(is_one_sign) => alone(Inline::Tick(is_ticked)),
            _ if self.is_unfilled || are_blank(&value) => alone(Inline::unfilled(value)),
            _ => value,
        };
        match title {
            Some(title) => alone(Inline::inset(title, value)),
            None => value,
        }
    }
}
