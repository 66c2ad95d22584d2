//! The fields of a form, each as its label and its value or state.

use hayro_interpret::hayro_syntax::object::{Array, Dict, Object};

use super::objects::{chain, one_line, string, text, words};

const PASSWORD: u32 = 1 << 13;
const RADIO: u32 = 1 << 15;
const PUSH_BUTTON: u32 = 1 << 16;

/// The state of a field with no value.
pub(super) const EMPTY: &str = "empty";

/// A label and a state. `shown` gives the text that the field draws, which is all there is of a value in some files.
pub(super) fn describe(widget: &Dict, shown: impl FnOnce() -> String) -> Option<(String, String)> {
    let family: Vec<Dict> = chain(widget, "Parent").collect();
    let inherited = |key: &str| family.iter().find_map(|field| field.get::<Object>(key));
    let flags = family.iter().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0);
    let named = family.iter().find(|field| field.contains_key("T")).unwrap_or(widget);
    let mut label = words(widget, "TU").or_else(|| words(named, "TU")).or_else(|| name(&family));
    let options = inherited("Opt").and_then(Object::into_array).unwrap_or_default();
    let value = inherited("V");
    let state = match inherited("FT").as_ref().and_then(text).as_deref() {
        Some("Btn") if flags & PUSH_BUTTON != 0 => {
            return words(&widget.get("MK")?, "CA").map(|caption| ("Button".to_owned(), caption));
        }
        Some("Btn") => {
            let choice = own_state(widget);
            let current = string(widget, "AS").or_else(|| value.as_ref().and_then(text));
            let is_on = current.is_some_and(|state| state != "Off" && choice.as_ref().is_none_or(|own| *own == state));
            // The buttons of a group share a label, and differ in the choice that each stands for.
            if let Some(choice) = choice.filter(|_| flags & RADIO != 0 || !widget.contains_key("T")) {
                let listed = choice.parse().ok().and_then(|index| options.iter::<Object>().nth(index));
                let choice = one_line(&listed.as_ref().and_then(text).unwrap_or(choice));
                label = Some(label.map_or(choice.clone(), |label| format!("{label} ({choice})")));
            }
            if is_on { "checked" } else { "not checked" }.to_owned()
        }
        Some("Sig") => match value.and_then(Object::into_dict) {
            Some(signature) => {
                let by = words(&signature, "Name").map(|name| format!(" by {name}")).unwrap_or_default();
                format!("signed{by}, not verified. {}", shown()).trim_end_matches(['.', ' ']).to_owned()
            }
            None => "not signed".to_owned(),
        },
        Some("Tx") if flags & PASSWORD != 0 => "password, not shown".to_owned(),
        _ => {
            let values = match value {
                Some(Object::Array(values)) => values.iter::<Object>().collect(),
                value => Vec::from_iter(value),
            };
            let values: Vec<_> = values.iter().filter_map(text).map(|value| displayed(value, &options)).collect();
            let value = Some(one_line(&values.join(", "))).filter(|value| !value.is_empty()).unwrap_or_else(shown);
            if value.is_empty() { EMPTY.to_owned() } else { value }
        }
    };
    Some((label.as_deref().unwrap_or("Field").trim_end_matches(':').to_owned(), state))
}

/// The last part of a field's name. A part that is only a number needs the one before it.
fn name(family: &[Dict]) -> Option<String> {
    let mut parts = Vec::new();
    for part in family.iter().filter_map(|field| words(field, "T")) {
        parts.insert(0, part);
        if parts[0].contains(char::is_alphabetic) {
            break;
        }
    }
    (!parts.is_empty()).then(|| parts.join("."))
}

/// The name of the state in which this button is on.
fn own_state(widget: &Dict) -> Option<String> {
    let states = widget.get::<Dict>("AP")?.get::<Object>("N")?;
    let Object::Dict(states) = states else { return None };
    states.keys().filter(|state| state.as_str() != "Off").min().and_then(|state| text(&Object::Name(state)))
}

/// A list may store a code for each choice that it shows.
fn displayed(value: String, options: &Array) -> String {
    let shown = options.iter::<Object>().filter_map(Object::into_array).find_map(|pair| {
        let mut pair = pair.iter::<Object>().map(|member| text(&member));
        (pair.next()?? == value).then(|| pair.next()?)?
    });
    shown.unwrap_or(value)
}
