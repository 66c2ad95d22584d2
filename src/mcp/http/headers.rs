//! The protocol's own headers. A proxy may route on them, so they must agree with the body.

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{HeaderMap, header::ACCEPT};
use rmcp::{
    ErrorData,
    model::{ProtocolVersion, RequestMetaObject},
};
use serde_json::{Map, Value};

use crate::mcp::message::UnknownId;

const VERSION: &str = "MCP-Protocol-Version";
const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    /// With a handshake, up to 2025-11-25.
    Handshake,
    /// From 2026-07-28: every request describes itself, and some errors have a status of their own.
    Stateless,
}

/// The era of a request whose headers are in order.
pub fn check(headers: &HeaderMap, method: &str, params: &Map<String, Value>) -> Result<Era, ErrorData> {
    let mismatch = |reason: &str| ErrorData::header_mismatch(reason.to_owned(), None);
    let in_header = single(headers, VERSION)?;
    let in_body = params.get("_meta").and_then(|meta| meta.get(META_VERSION)?.as_str());
    // The handshake is where a version is agreed, so it may name any.
    if method == "initialize" && (in_body.is_none() || params.contains_key("protocolVersion")) {
        return match single(headers, "Mcp-Method")? {
            None | Some("initialize") => Ok(Era::Handshake),
            Some(_) => Err(mismatch("The Mcp-Method header must be the body's method")),
        };
    }
    match (in_header, in_body) {
        (_, Some(_)) if in_header != in_body => {
            return Err(mismatch("The MCP-Protocol-Version header must be the version in _meta"));
        }
        (Some(version), _) if !ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version) => {
            let version = serde_json::from_value(version.into()).map_err(|_| mismatch("Invalid protocol version"))?;
            return Err(ErrorData::unsupported_protocol_version(version, ProtocolVersion::KNOWN_VERSIONS));
        }
        _ => {}
    }
    // Versions are dates, which sort as text.
    if in_header.is_none_or(|version| version < ProtocolVersion::V_2026_07_28.as_str()) {
        return Ok(if method == "server/discover" { Era::Stateless } else { Era::Handshake });
    }
    if single(headers, "Mcp-Method")? != Some(method) {
        return Err(mismatch("The Mcp-Method header must be the body's method"));
    }
    let name = match method {
        "tools/call" | "prompts/get" => params.get("name"),
        "resources/read" => params.get("uri"),
        _ => None,
    };
    match name.and_then(Value::as_str) {
        Some(name) if !single(headers, "Mcp-Name")?.is_some_and(|header| spells(header, name)) => {
            Err(mismatch("The Mcp-Name header must be the body's name or uri"))
        }
        _ => Ok(Era::Stateless),
    }
}

pub fn check_meta(era: Era, meta: &RequestMetaObject) -> Result<(), ErrorData> {
    if era == Era::Handshake {
        return Ok(());
    }
    match meta.missing_required_keys(&ProtocolVersion::V_2026_07_28).join(", ") {
        missing if missing.is_empty() => Ok(()),
        missing => Err(ErrorData::invalid_params(format!("The request's _meta needs {missing}"), None)),
    }
}

/// Batches ended with 2025-03-26, which is also the version of a request that names none.
pub fn allows_batch(headers: &HeaderMap) -> bool {
    headers
        .get_all(VERSION)
        .iter()
        .all(|version| version.as_bytes() <= ProtocolVersion::V_2025_03_26.as_str().as_bytes())
}

pub fn unknown_id(headers: &HeaderMap) -> UnknownId {
    single(headers, VERSION).ok().flatten().map_or(UnknownId::Null, UnknownId::in_version)
}

pub fn accepts_events(headers: &HeaderMap) -> bool {
    headers.get_all(ACCEPT).iter().any(|kinds| kinds.to_str().is_ok_and(|kinds| kinds.contains("text/event-stream")))
}

fn single<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, ErrorData> {
    let mut values = headers.get_all(name).iter();
    match (values.next().map(|value| value.to_str()), values.next()) {
        (None, _) => Ok(None),
        (Some(Ok(value)), None) => Ok(Some(value)),
        _ => Err(ErrorData::header_mismatch(format!("The {name} header must be given once, in ASCII"), None)),
    }
}

/// What is not plain ASCII travels as `=?base64?…?=`.
fn spells(header: &str, text: &str) -> bool {
    match header.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).is_ok_and(|decoded| decoded == text.as_bytes()),
        None => header == text,
    }
}
