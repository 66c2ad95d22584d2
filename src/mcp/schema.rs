//! A tool's arguments and results, declared once. The flat JSON Schemas that every client accepts
//! are built from these declarations, and arguments are checked against them.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    /// Text that the audit log records.
    Path,
    /// A path of 1 to this many characters.
    ShortPath(usize),
    Flag,
    /// A whole number, with its least value.
    Count(u64),
    Choice(&'static [&'static str]),
    List(&'static Type),
    Object(&'static [Field]),
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    pub is_required: bool,
    /// For the model. Empty where the name says it all.
    pub about: &'static str,
}

pub const fn required(name: &'static str, kind: Type, about: &'static str) -> Field {
    Field { name, kind, is_required: true, about }
}

pub const fn optional(name: &'static str, kind: Type, about: &'static str) -> Field {
    Field { name, kind, is_required: false, about }
}

pub fn object<'a>(fields: impl Iterator<Item = &'a Field> + Clone) -> Map<String, Value> {
    let properties: Map<_, _> = fields.clone().map(|field| (field.name.to_owned(), property(field))).collect();
    let required: Vec<_> = fields.filter(|field| field.is_required).map(|field| field.name).collect();
    let mut schema =
        Map::from_iter([("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]);
    if !required.is_empty() {
        schema.insert("required".to_owned(), required.into());
    }
    schema
}

fn property(field: &Field) -> Value {
    let mut schema = of(field.kind);
    if !field.about.is_empty() {
        schema["description"] = field.about.into();
    }
    schema
}

fn of(kind: Type) -> Value {
    match kind {
        Type::Text | Type::Path => json!({"type": "string"}),
        Type::ShortPath(most) => json!({"type": "string", "minLength": 1, "maxLength": most}),
        Type::Flag => json!({"type": "boolean"}),
        Type::Count(_) => json!({"type": "integer"}),
        Type::Choice(choices) => json!({"type": "string", "enum": choices}),
        Type::List(item) => json!({"type": "array", "items": of(*item)}),
        Type::Object(fields) => object(fields.iter()).into(),
    }
}
