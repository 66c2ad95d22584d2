//! Between paths and the URIs of Roots and resources.

use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

/// The scheme of resources while host paths are hidden.
const HIDDEN: &str = "batas:///";

/// What RFC 3986 does not allow in a path.
#[rustfmt::skip]
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?').add(b'[')
    .add(b'\\').add(b']').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

pub fn template(hide_paths: bool) -> &'static str {
    if hide_paths { "batas:///{+path}" } else { "file://{+path}" }
}

/// The URI of a path as the caller may see it, which is relative when host paths are hidden.
pub fn of_shown(path: &Path) -> String {
    let mut bytes = path.as_os_str().as_encoded_bytes().to_vec();
    if cfg!(windows) {
        bytes.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    }
    let start = match bytes.as_slice() {
        _ if path.is_relative() => HIDDEN,
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", percent_encode(&bytes, ESCAPED))
}

/// The path of a resource. No error repeats the URI.
pub fn resource_path(uri: &str, hide_paths: bool) -> Result<String, &'static str> {
    match uri.strip_prefix(HIDDEN) {
        Some(path) if hide_paths => decode(path),
        _ if hide_paths && strip_file_scheme(uri).is_none() => Err("a resource's URI starts with batas:///"),
        _ => file_path(strip_file_scheme(uri).ok_or("a resource's URI starts with file://")?),
    }
}

/// The path of a Root, which some clients send bare.
pub fn root_path(uri: &str) -> Result<String, &'static str> {
    match strip_file_scheme(uri) {
        Some(rest) => file_path(rest),
        None if uri.contains("://") => Err("it is not a file:// URI"),
        None => Ok(uri.to_owned()),
    }
}

fn strip_file_scheme(uri: &str) -> Option<&str> {
    uri.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file:")).map(|(_, rest)| rest)
}

fn file_path(after_scheme: &str) -> Result<String, &'static str> {
    file_path_on(after_scheme, cfg!(windows))
}

fn file_path_on(after_scheme: &str, is_windows: bool) -> Result<String, &'static str> {
    // Many clients put `file://` before a path as it is, so that the drive stands where a host would.
    if is_windows {
        let path = decode(after_scheme.strip_prefix("//").unwrap_or(after_scheme))?;
        if path.len() > "C:".len() && batas_boundary::windows::starts_with_drive(&path) {
            return Ok(path);
        }
    }
    let (host, path) = match after_scheme.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", after_scheme),
    };
    // Taking a bare `file://` for the top directory would turn a client's slip into full access.
    if !path.starts_with('/') {
        return Err("its path is not absolute");
    }
    let path = decode(path)?;
    match (host.is_empty() || host.eq_ignore_ascii_case("localhost"), is_windows) {
        (true, true) if batas_boundary::windows::starts_with_drive(&path[1..]) => Ok(path[1..].to_owned()),
        (true, _) => Ok(path),
        (false, true) => Ok(format!("//{host}{path}")),
        (false, false) => Err("it names another host"),
    }
}

/// `?` and `#` count as part of the path: cutting there would name another, often wider, directory.
fn decode(path: &str) -> Result<String, &'static str> {
    if path.contains("%2f") || path.contains("%2F") {
        return Err("it holds an encoded slash");
    }
    percent_decode_str(path).decode_utf8().map(String::from).map_err(|_| "its path is not UTF-8")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_survive_the_round_trip() {
        for path in ["/a b/ü#1?.txt", "/100%/x", "project/c#/a b"] {
            let is_hidden = !path.starts_with('/');
            assert_eq!(resource_path(&of_shown(Path::new(path)), is_hidden).as_deref(), Ok(path));
        }
    }

    #[test]
    fn on_windows_a_drive_is_never_taken_for_a_host() {
        for (uri, path) in [
            ("//C:/x", "C:/x"),
            ("//c%3A/a%20b", "c:/a b"),
            (r"//C:\x\y", r"C:\x\y"),
            ("C:/x", "C:/x"),
            ("///C:/x", "C:/x"),
            ("//localhost/C:/x", "C:/x"),
            ("//server/share/x", "//server/share/x"),
        ] {
            assert_eq!(file_path_on(uri, true).as_deref(), Ok(path));
        }
        assert!(file_path_on("//C:", true).is_err() && file_path_on("//C:/x", false).is_err());
    }

    #[test]
    fn a_root_is_never_read_as_wider_than_it_is_written() {
        for (uri, path) in
            [("FILE://localhost/a%20b", "/a b"), ("file:/a", "/a"), ("/a%20b", "/a%20b"), ("file:///c#/x", "/c#/x")]
        {
            assert_eq!(root_path(uri).as_deref(), Ok(path));
        }
        for uri in ["file://", "file:", "file://host/a", "https://example.org/a", "file:///a%2F..", "file:///%ff"] {
            assert!(root_path(uri).is_err(), "{uri}");
        }
    }
}
