//! The MIME type of a file.

use std::ffi::OsStr;

use crate::kind::{HEAD_BYTES, Kind, extension};

pub(crate) const SVG: &str = "image/svg+xml";

/// The type of the file that starts with `head`. Binary formats go by their bytes; text formats,
/// which have no signature, go by their name.
pub fn mime_type(head: &[u8], name: &OsStr) -> Option<&'static str> {
    let head = &head[..head.len().min(HEAD_BYTES)];
    if let Some(kind) = Kind::of(head, name) {
        return Some(kind.mime());
    }
    // Some signatures are two letters, and a note that starts with "BMW" is not a bitmap.
    let signed = (!is_text(head)).then(|| by_signature(head)).flatten();
    signed.or_else(|| by_name(head, name))
}

fn is_text(head: &[u8]) -> bool {
    !head.iter().any(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31))
}

fn by_signature(head: &[u8]) -> Option<&'static str> {
    // UTF-16's byte order mark is also a valid start of an MPEG frame.
    if head.starts_with(b"\xFF\xFE") {
        return None;
    }
    let found = infer::get(head).filter(|found| found.matcher_type() != infer::MatcherType::Text)?;
    Some(match found.mime_type() {
        "audio/x-wav" => "audio/wav",
        "audio/x-flac" => "audio/flac",
        "audio/m4a" => "audio/mp4",
        "audio/opus" => "audio/ogg",
        "image/vnd.microsoft.icon" => "image/x-icon",
        other => other,
    })
}

fn by_name(head: &[u8], name: &OsStr) -> Option<&'static str> {
    Some(match extension(name).as_str() {
        "txt" => "text/plain",
        "md" => "text/markdown",
        "csv" => "text/csv",
        "html" | "htm" => "text/html",
        "css" => "text/css",
        "js" | "mjs" => "text/javascript",
        "ts" => "text/typescript",
        "json" => "application/json",
        "xml" => "application/xml",
        "yaml" | "yml" => "application/yaml",
        "svg" => SVG,
        // An MP3 file without a tag may start with padding.
        "mp3" if !is_text(head) => "audio/mpeg",
        _ if head.trim_ascii_start().starts_with(b"<svg") => SVG,
        _ => return None,
    })
}
