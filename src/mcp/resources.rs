//! Files as resources. They are read by URI and never enumerated.

use base64::{Engine, prelude::BASE64_STANDARD};
use batas_boundary::Error as BoundaryError;
use batas_call::Error;
use batas_tools::read::Whole;
use rmcp::{
    ErrorData,
    model::{ResourceContents, ResourceTemplate},
};
use serde_json::json;

use super::{client::ReplyLimit, reply::bounded_error};
use crate::{settings::Settings, uri};

pub fn template(settings: &Settings) -> ResourceTemplate {
    ResourceTemplate::new(uri::template(settings.rules.hide_paths), "file")
        .with_title("File")
        .with_description("The exact content of one allowed file: text if it is UTF-8, otherwise a base64 blob.")
}

pub fn contents(uri: String, Whole { bytes, mime, .. }: Whole) -> ResourceContents {
    let is_textual =
        |mime: &str| mime.starts_with("text/") || ["json", "xml", "yaml"].iter().any(|end| mime.ends_with(end));
    match str::from_utf8(&bytes) {
        Ok(text) if mime.is_none_or(is_textual) && !text.contains('\0') => {
            ResourceContents::text(text, uri).with_mime_type(mime.unwrap_or("text/plain"))
        }
        _ => ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri)
            .with_mime_type(mime.unwrap_or("application/octet-stream")),
    }
}

/// The reference server answers a missing resource with "invalid params" in both protocol eras.
pub fn failure(uri: &str, error: &Error, limit: ReplyLimit) -> ErrorData {
    let message = bounded_error(error.to_string(), limit);
    match error {
        Error::Boundary(error)
            if error.is_missing() || matches!(error, BoundaryError::NotAFile(..) | BoundaryError::NotADirectory(_)) =>
        {
            ErrorData::invalid_params(message, Some(json!({"uri": uri})))
        }
        Error::Boundary(BoundaryError::Io { .. }) | Error::Abandoned => ErrorData::internal_error(message, None),
        _ => ErrorData::invalid_params(message, None),
    }
}
