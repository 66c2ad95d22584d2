//! JSON-RPC messages in and out, including those that cannot be parsed.

use std::fmt;

use rmcp::{
    ErrorData,
    model::{CallToolRequest, CallToolRequestParams, ClientRequest, ProtocolVersion, RequestMetaObject, ServerResult},
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Map, Value, json};

use super::arguments::{MAX_VALUES, count_values};

/// How an error is addressed when its request's id could not be read.
#[derive(Clone, Copy, PartialEq)]
pub enum UnknownId {
    /// `"id": null`, as JSON-RPC has it.
    Null,
    /// With no id, as MCP has it from 2025-11-25 on.
    Absent,
}

impl UnknownId {
    pub fn in_version(version: &str) -> Self {
        // Versions are dates, which sort as text.
        if version >= ProtocolVersion::V_2025_11_25.as_str() { Self::Absent } else { Self::Null }
    }
}

/// What is wrong with a message, and the id to say so under.
pub struct Invalid(Box<(Value, ErrorData)>);

impl Invalid {
    pub fn new(id: Value, error: ErrorData) -> Self {
        Self(Box::new((id, error)))
    }

    /// For what has no id to answer under.
    pub fn request(reason: &'static str) -> Self {
        Self::new(Value::Null, ErrorData::invalid_request(reason, None))
    }

    pub fn into_parts(self) -> (Value, ErrorData) {
        *self.0
    }

    /// The memory that it takes, as far as the client decides that.
    pub fn weight(&self) -> usize {
        self.0.0.as_str().map_or(0, str::len)
    }
}

/// A message or batch that has been measured, and not yet parsed.
pub struct Measured<'a> {
    json: &'a [u8],
    values: usize,
}

impl<'a> Measured<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Invalid> {
        // PowerShell starts what it pipes with a byte order mark.
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        let values = count_values(json);
        if values > MAX_VALUES {
            let error = ErrorData::invalid_request("The message is over the limit of 500,000 JSON values", None);
            return Err(Invalid::new(salvage_id(json, json), error));
        }
        Ok(Self { json, values })
    }

    /// The memory that it takes once parsed.
    pub fn weight(&self) -> usize {
        self.json.len() + self.values * size_of::<Value>()
    }

    /// The JSON and its weight; `None` if it is blank.
    pub fn parse(&self) -> Result<Option<(Value, usize)>, Invalid> {
        if self.json.is_empty() {
            return Ok(None);
        }
        let parsed = serde_json::from_slice(self.json).map_err(|error| {
            Invalid::new(
                salvage_id(self.json, self.json),
                ErrorData::parse_error(format!("Parse error: {error}"), None),
            )
        })?;
        Ok(Some((parsed, self.weight())))
    }
}

pub enum Incoming {
    Request {
        id: Value,
        method: String,
        params: Map<String, Value>,
    },
    Notification {
        method: String,
        params: Map<String, Value>,
    },
    /// The client's answer to a request of the server's.
    Answer(Value),
    Invalid(Invalid),
}

pub fn classify(message: Value) -> Incoming {
    let invalid = |id: Option<Value>, reason: &'static str| {
        Incoming::Invalid(Invalid::new(id.filter(is_id).unwrap_or_default(), ErrorData::invalid_request(reason, None)))
    };
    let Value::Object(mut message) = message else {
        return invalid(None, "A message is a JSON object");
    };
    if !message.contains_key("method") && (message.contains_key("result") || message.contains_key("error")) {
        return Incoming::Answer(message.into());
    }
    let id = message.remove("id");
    let Some(Value::String(method)) = message.remove("method") else {
        return invalid(id, "A request needs a method, as a string");
    };
    if message.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
        return invalid(id, "A request needs \"jsonrpc\": \"2.0\"");
    }
    match (id, message.remove("params").unwrap_or_default()) {
        (None, params) => Incoming::Notification { method, params: object(params).unwrap_or_default() },
        (Some(id), _) if !is_id(&id) => invalid(None, "A request's id is a string or a number"),
        (Some(id), params) => match object(params) {
            Some(params) => Incoming::Request { id, method, params },
            None => Incoming::Invalid(Invalid::new(id, ErrorData::invalid_params("params must be an object", None))),
        },
    }
}

fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_number()
}

/// `null` counts as an empty object.
fn object(value: Value) -> Option<Map<String, Value>> {
    match value {
        Value::Object(map) => Some(map),
        other => other.is_null().then(Map::new),
    }
}

pub fn typed_request(
    method: String,
    mut params: Map<String, Value>,
) -> Result<(ClientRequest, RequestMetaObject), ErrorData> {
    let invalid = |reason: &'static str| ErrorData::invalid_params(reason, None);
    let meta = params.remove("_meta").map_or_else(|| Some(Map::new()), object);
    let meta = RequestMetaObject::from(meta.ok_or_else(|| invalid("_meta must be an object"))?);
    // Built by hand, since rmcp would copy the arguments once for every kind of request that it tries.
    if method == "tools/call" {
        let Some(Value::String(name)) = params.remove("name") else {
            return Err(invalid("tools/call needs a name, as a string"));
        };
        let arguments = object(params.remove("arguments").unwrap_or_default());
        let params = CallToolRequestParams::new(name)
            .with_arguments(arguments.ok_or_else(|| invalid("arguments must be an object"))?);
        return Ok((CallToolRequest::new(params).into(), meta));
    }
    let request = serde_json::from_value(json!({"method": method, "params": params}));
    Ok((request.map_err(|_| invalid("Invalid parameters"))?, meta))
}

/// Appends the response to `json`. An `id` of `null` is one that could not be read.
pub fn write_response(
    json: &mut Vec<u8>,
    id: &Value,
    unknown_id: UnknownId,
    outcome: &Result<ServerResult, ErrorData>,
) {
    #[derive(Serialize)]
    struct OnTheWire<'a> {
        jsonrpc: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<&'a ServerResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a ErrorData>,
    }
    let id = Some(id).filter(|id| !id.is_null() || unknown_id == UnknownId::Null);
    let (result, error) = (outcome.as_ref().ok(), outcome.as_ref().err());
    json.reserve(result.map_or(0, likely_bytes));
    serde_json::to_writer(json, &OnTheWire { jsonrpc: "2.0", id, result, error }).expect("a response is plain JSON");
}

/// Enough for most replies, which saves growing and copying their buffer several times.
fn likely_bytes(result: &ServerResult) -> usize {
    let ServerResult::CallToolResult(result) = result else { return 0 };
    let text: usize = result.content.iter().filter_map(|block| block.as_text()).map(|block| block.text.len()).sum();
    let copies = if result.structured_content.is_some() { 2 } else { 1 };
    512 + copies * (text + text / 8)
}

/// For a fault that belongs to no request in particular.
pub fn error_without_id(error: ErrorData) -> Vec<u8> {
    let mut json = Vec::new();
    write_response(&mut json, &Value::Null, UnknownId::Absent, &Err(error));
    json
}

/// The id of a line that cannot be parsed, so that the client need not wait for ever. `null` if
/// it is neither before the fault nor among the last members.
pub fn salvage_id(head: &[u8], tail: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct LastId {
        id: Id,
    }

    struct FirstId<'a>(&'a mut Option<Value>);

    impl<'de> Visitor<'de> for FirstId<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(key) = members.next_key::<String>()? {
                if key == "id" {
                    *self.0 = Some(members.next_value::<Id>()?.0);
                    break;
                }
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(head).deserialize_map(FirstId(&mut id));
    let from_tail = || {
        let last_members = &tail[memchr::memmem::rfind(tail, b"\"id\"")?..];
        serde_json::from_slice::<LastId>(&[b"{", last_members].concat()).ok().map(|last| last.id.0)
    };
    id.or_else(from_tail).unwrap_or_default()
}

/// A string or a number. Anything else is refused before it is built, since this reads text that is over the limits.
struct Id(Value);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar;

        impl Visitor<'_> for Scalar {
            type Value = Value;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string or a number")
            }

            fn visit_str<E>(self, id: &str) -> Result<Value, E> {
                Ok(id.into())
            }

            fn visit_u64<E>(self, id: u64) -> Result<Value, E> {
                Ok(id.into())
            }

            fn visit_i64<E>(self, id: i64) -> Result<Value, E> {
                Ok(id.into())
            }

            fn visit_f64<E>(self, id: f64) -> Result<Value, E> {
                Ok(id.into())
            }
        }

        deserializer.deserialize_any(Scalar).map(Self)
    }
}
