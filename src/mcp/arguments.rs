//! Arguments as models really send them, brought into the form that a tool declares.

use batas_call::clip;
use serde_json::{Map, Value};

use super::{
    hints,
    schema::{Field, Type},
};

/// A parsed value takes far more memory than its text, so their number has a limit of its own.
pub const MAX_VALUES: usize = 500_000;
const MAX_UNKNOWN_NAMED: usize = 5;

/// What to do with an argument that the tool does not have.
#[derive(Clone, Copy, PartialEq)]
pub enum Unknown {
    Refuse,
    Ignore,
}

#[derive(Debug)]
pub struct Arguments {
    /// An object with declared names and types only, and no `null`.
    pub values: Value,
    pub notice: Option<String>,
}

pub fn normalise(fields: &[Field], given: Map<String, Value>, unknown: Unknown) -> Result<Arguments, String> {
    let (mut values, mut unknown_names) = (Map::new(), Vec::new());
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some(field) = field_named(fields, &name) else {
            unknown_names.push(name);
            continue;
        };
        if value == "" && is_absent_if_empty(field, unknown) {
            continue;
        }
        // One page, or a sheet named after a year, is naturally sent as a number.
        let value = match value {
            Value::Number(number) if matches!(field.name, "pages" | "sheet") => number.to_string().into(),
            // So is a cell's value, or as a truth.
            Value::Number(_) | Value::Bool(_) if field.name == "value" => value.to_string().into(),
            other => other,
        };
        let value = coerce(field.kind, value, unknown).map_err(|problem| format!("`{}`: {problem}", field.name))?;
        if values.get(field.name).is_some_and(|earlier| *earlier != value) {
            return Err(format!("`{}` is given twice, with different values", field.name));
        }
        values.insert(field.name.to_owned(), value);
    }
    let unknown_names = (!unknown_names.is_empty()).then(|| described(&unknown_names, fields));
    if let Some(names) = unknown_names.as_ref().filter(|_| unknown == Unknown::Refuse) {
        let known: Vec<_> = fields.iter().map(|field| field.name).collect();
        return Err(format!("unknown argument {names}. The arguments are: {}", known.join(", ")));
    }
    if let Some(missing) = fields.iter().find(|field| field.is_required && !values.contains_key(field.name)) {
        let cause = unknown_names.map_or_else(String::new, |names| format!(", and there is no argument {names}"));
        return Err(format!("`{}` is required{cause}", missing.name));
    }
    let notice = unknown_names.map(|names| format!("Ignored the unknown argument {names}."));
    Ok(Arguments { values: values.into(), notice })
}

/// Some models fill in every argument, with `""` where they have nothing to say. A change takes few
/// arguments that way: an empty `content` is meant, and leaving out `dryRun` or `id` has consequences.
fn is_absent_if_empty(field: &Field, unknown: Unknown) -> bool {
    let only_reads = unknown == Unknown::Ignore;
    !field.is_required && (only_reads || matches!(field.kind, Type::Choice(_)) || field.name == "encoding")
}

/// Visits each path among a call's arguments, at any depth and in any form that [`normalise`] takes,
/// even if other arguments are wrong.
pub fn visit_paths(fields: &[Field], given: &Map<String, Value>, visit: &mut impl FnMut(&str)) {
    for field in fields {
        for (_, value) in given.iter().filter(|(name, _)| is_named(field, name)) {
            visit_paths_in(field.kind, value, visit);
        }
    }
}

fn visit_paths_in(kind: Type, value: &Value, visit: &mut impl FnMut(&str)) {
    match (kind, value) {
        (Type::Path | Type::ShortPath(_), Value::String(path)) => visit(path),
        (Type::Object(fields), Value::Object(given)) => visit_paths(fields, given, visit),
        (Type::List(item), Value::Array(items)) => items.iter().for_each(|value| visit_paths_in(*item, value, visit)),
        (Type::List(item), Value::String(text)) if !text.is_empty() => match list_in(text) {
            Some(items) => items.iter().for_each(|value| visit_paths_in(*item, value, visit)),
            None => visit_paths_in(*item, value, visit),
        },
        _ => {}
    }
}

/// Roughly how many values a JSON text holds, without parsing it.
pub fn count_values(json: &[u8]) -> usize {
    let is_escaped = |at: usize| json[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', json).filter(|at| !is_escaped(*at));
    let (mut count, mut outside) = (1, Some(0));
    while let Some(start) = outside {
        let end = quotes.next().unwrap_or(json.len());
        count += json[start..end].iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        outside = quotes.next().map(|closing| closing + 1);
    }
    count
}

fn field_named<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    fields.iter().find(|field| is_named(field, name))
}

/// By its own name, or by that in snake_case.
fn is_named(field: &Field, name: &str) -> bool {
    let in_snake_case = |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]);
    field.name == name || field.name.chars().flat_map(in_snake_case).eq(name.chars())
}

/// An array that was sent as a string.
fn list_in(text: &str) -> Option<Vec<Value>> {
    (count_values(text.as_bytes()) <= MAX_VALUES).then(|| serde_json::from_str(text).ok()).flatten()
}

fn coerce(kind: Type, value: Value, unknown: Unknown) -> Result<Value, String> {
    match (kind, value) {
        (Type::Text | Type::Path | Type::ShortPath(_), text @ Value::String(_)) => Ok(text),
        (Type::Choice(choices), Value::String(text)) if choices.contains(&text.as_str()) => Ok(text.into()),
        (Type::Flag, flag @ Value::Bool(_)) => Ok(flag),
        (Type::Flag, Value::String(text)) => {
            text.trim().to_ascii_lowercase().parse::<bool>().map(Value::from).map_err(|_| expected(kind))
        }
        (Type::Count(least), value) => {
            whole(&value).filter(|count| *count >= least).map(Value::from).ok_or_else(|| expected(kind))
        }
        (Type::List(item), Value::Array(items)) => {
            let coerced = |(index, value)| {
                coerce(*item, value, unknown).map_err(|problem| format!("item {}: {problem}", index + 1))
            };
            items.into_iter().enumerate().map(coerced).collect()
        }
        (Type::List(_), Value::String(text)) if text.trim_start().starts_with('[') => {
            coerce(kind, Value::Array(list_in(&text).ok_or_else(|| expected(kind))?), unknown)
        }
        (Type::List(Type::Text | Type::Path), Value::String(text)) => {
            Ok(Some(text).into_iter().filter(|text| !text.is_empty()).collect())
        }
        (Type::Object(fields), Value::Object(given)) => Ok(normalise(fields, given, unknown)?.values),
        _ => Err(expected(kind)),
    }
}

fn whole(value: &Value) -> Option<u64> {
    let from_float = |number: f64| (number >= 0.0 && number.fract() == 0.0).then_some(number as u64);
    match value {
        Value::String(text) => text.trim().parse().ok().and_then(from_float),
        other => other.as_u64().or_else(|| other.as_f64().and_then(from_float)),
    }
}

fn expected(kind: Type) -> String {
    match kind {
        Type::Text | Type::Path | Type::ShortPath(_) => "expected a string".to_owned(),
        Type::Flag => "expected true or false".to_owned(),
        Type::Count(least) => format!("expected a whole number, {least} or more"),
        Type::Choice(choices) => format!("expected one of {}", choices.join(", ")),
        Type::List(_) => "expected an array".to_owned(),
        Type::Object(_) => "expected an object".to_owned(),
    }
}

/// The first unknown names, each with the argument that was probably meant.
fn described(names: &[String], fields: &[Field]) -> String {
    let describe = |name: &String| {
        let name = clip(name, 40);
        hints::meant_by(name, fields).map_or_else(|| format!("{name:?}"), |ours| format!("{name:?} (use `{ours}`)"))
    };
    let shown: Vec<_> = names.iter().take(MAX_UNKNOWN_NAMED).map(describe).collect();
    let more = if names.len() > shown.len() { " and others" } else { "" };
    format!("{}{more}", shown.join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::mcp::schema::optional;

    #[test]
    fn paths_are_found_at_any_depth_and_in_every_form() {
        const STEP: &[Field] = &[
            optional("oldPath", Type::Path, ""),
            optional("paths", Type::List(&Type::Path), ""),
            optional("content", Type::Text, ""),
        ];
        let fields = [optional("steps", Type::List(&Type::Object(STEP)), "")];
        let steps = json!([
            {"oldPath": "a", "content": "no path"},
            7,
            {"old_path": "b", "paths": ["c", 1, "d"]},
            {"paths": "e"},
            {"paths": "[\"f\"]", "unknown": "no path"},
        ]);
        for steps in [steps.to_string().into(), steps] {
            let mut found = String::new();
            visit_paths(&fields, json!({"steps": steps}).as_object().unwrap(), &mut |path| found += path);
            assert_eq!(found, "abcdef");
        }
    }

    #[test]
    fn values_are_counted_outside_strings_only() {
        for (json, count) in [(r#"["a,[{", 1]"#, 3), (r#"["\",,", 1]"#, 3), (r#"["\\", [1, 2]]"#, 5), (r#"[",,"#, 2)] {
            assert_eq!(count_values(json.as_bytes()), count, "{json}");
        }
    }
}
