//! The flat JSON Schemas that every client accepts, built from a tool's declared arguments and results.

pub use batas_call::{
    schema::Declared, schema::Field, schema::Type, schema::fields, schema::optional, schema::required,
};
use serde_json::{Map, Value, json};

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
