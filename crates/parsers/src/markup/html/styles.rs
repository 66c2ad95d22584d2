//! The little of CSS that changes what a text says: striking out, raising, lowering and hiding.

use std::collections::HashMap;

use batas_documents::model::{Look, Script};

use crate::tree::Element;

/// What style sheets declare for each class.
#[derive(Default)]
pub(in crate::markup) struct Styles(HashMap<String, Look>);

impl Styles {
    /// Takes the rules whose selector is a class alone, or an element and a class. Hiding is left
    /// out, since sheets hide things for one size of screen or for print.
    pub(in crate::markup) fn add_sheet(&mut self, sheet: &str) {
        for (selectors, declarations) in sheet.split('}').filter_map(|rule| rule.rsplit_once('{')) {
            let look = Look { is_hidden: false, ..declared(declarations, Look::default()) };
            if look == Look::default() {
                continue;
            }
            // What comes before is a comment, an import, or the start of a group of rules.
            let selectors = selectors.rsplit(['{', '/', ';']).next().unwrap_or_default();
            let simple = selectors.split(',').map(str::trim).filter(|selector| !selector.contains([' ', ':', '>']));
            self.0.extend(simple.filter_map(|selector| Some((selector.split_once('.')?.1.to_owned(), look))));
        }
    }

    pub(super) fn look(&self, element: &Element, mut look: Look) -> Look {
        match element.name.as_str() {
            "s" | "strike" | "del" => look.is_struck = true,
            "sup" => look.script = Script::Raised,
            "sub" => look.script = Script::Lowered,
            _ => {}
        }
        let classes = element.attribute("class").unwrap_or_default().split_whitespace();
        for class in classes.filter_map(|class| self.0.get(class)) {
            look.is_struck |= class.is_struck;
            if class.script != Script::Level {
                look.script = class.script;
            }
        }
        look.is_hidden |= element.attribute("hidden").is_some();
        declared(element.attribute("style").unwrap_or_default(), look)
    }
}

/// For a distance from the baseline that is about as large as a superscript's.
fn script_at(distance: &str, upwards: f32) -> Option<Script> {
    let units = [("em", 1.0), ("ex", 0.5), ("%", 0.01), ("pt", 1.0 / 12.0)];
    let ems =
        units.into_iter().find_map(|(unit, ems)| Some(distance.strip_suffix(unit)?.parse::<f32>().ok()? * ems))?;
    (0.15..0.8).contains(&ems.abs()).then_some(if ems * upwards > 0.0 { Script::Raised } else { Script::Lowered })
}

fn declared(declarations: &str, mut look: Look) -> Look {
    let declarations = declarations.to_ascii_lowercase();
    let is_shifted = declarations.replace(' ', "").contains("position:relative");
    for (property, value) in declarations.split(';').filter_map(|each| each.split_once(':')) {
        match (property.trim(), value.trim().trim_end_matches("!important").trim_end()) {
            ("text-decoration" | "text-decoration-line", lines) => look.is_struck |= lines.contains("line-through"),
            ("vertical-align" | "font-variant-position", "super") => look.script = Script::Raised,
            ("vertical-align" | "font-variant-position", "sub") => look.script = Script::Lowered,
            ("vertical-align", height) => look.script = script_at(height, 1.0).unwrap_or(look.script),
            // As LibreOffice and Word raise text.
            ("top", depth) if is_shifted => look.script = script_at(depth, -1.0).unwrap_or(look.script),
            ("bottom", height) if is_shifted => look.script = script_at(height, 1.0).unwrap_or(look.script),
            ("display", "none") | ("visibility", "hidden") => look.is_hidden = true,
            _ => {}
        }
    }
    look
}
