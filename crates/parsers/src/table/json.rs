//! JSON Lines, or one array of objects. Each key is a column, and what is nested stays JSON.

use std::collections::HashMap;

use serde_json::{Deserializer, Value};

use super::field::{Field, Grid};
use crate::failure::{Outcome, refuse};

/// A double holds no longer whole number exactly.
const EXACT_BELOW: f64 = 1e15;

pub(super) fn is_json(text: &str) -> bool {
    let object = text.trim_start().strip_prefix('[').unwrap_or(text).trim_start();
    object.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(text: &str) -> Outcome<Grid> {
    let (mut rows, mut positions) = (vec![(0, Vec::new())], HashMap::new());
    for value in Deserializer::from_str(text).into_iter::<Value>() {
        let records = match value {
            Ok(Value::Array(records)) => records,
            Ok(record) => vec![record],
            Err(cause) => return refuse(format!("It is not valid JSON: {cause}.")),
        };
        for record in records {
            let Value::Object(record) = record else {
                return refuse(format!("Record {} is not an object.", rows.len()));
            };
            let mut fields = Vec::new();
            for (key, value) in record {
                let position = *positions.entry(key).or_insert_with_key(|key: &String| {
                    rows[0].1.push(Field::Text(key.clone().into()));
                    rows[0].1.len() - 1
                });
                if position > super::MAX_COLUMNS {
                    return refuse(format!("Its records have over the limit of {} keys.", super::MAX_COLUMNS));
                }
                fields.resize(fields.len().max(position + 1), Field::Empty);
                fields[position] = field(value);
            }
            rows.push((rows.len(), fields));
        }
    }
    Ok(rows)
}

fn field(value: Value) -> Field<'static> {
    match (value.as_f64(), value) {
        (_, Value::Null) => Field::Empty,
        (_, Value::String(text)) => Field::text(text.into()),
        (Some(number), _) if number.abs() < EXACT_BELOW => Field::Number(number, None),
        (Some(_), value) if value.is_f64() => Field::Unusable("a number with too many digits".into()),
        (_, value) => Field::Text(value.to_string().into()),
    }
}
