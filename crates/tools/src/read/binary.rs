//! What to say about a file that is read as text and is none.

use std::ffi::OsStr;

use batas_documents::{Packing, mime_type};

/// What the file is, and the way that helps. Base64 is no help with most of them.
pub(super) fn explain(head: &[u8], name: &OsStr) -> String {
    let mime = mime_type(head, name).unwrap_or_default();
    let (family, format) = mime.split_once('/').unwrap_or_default();
    match (family, format.trim_start_matches("x-").trim_start_matches("vnd.")) {
        ("image", _) => format!("it is an image ({mime}), not text. Use read_media_file to look at it."),
        ("audio", _) => format!("it is audio ({mime}), not text. Use read_media_file to listen to it."),
        ("video", _) => format!("it is a video ({mime}), which has no text to read."),
        (_, "sqlite3") => "it is an SQLite database, not text. Query it with an SQLite tool, \
                           or ask for its tables as CSV or as SQL (`sqlite3 FILE .dump`)."
            .to_owned(),
        _ if Packing::of(head, name).is_some_and(|packing| packing != Packing::Mail) => {
            "it is an archive, which reads as a folder. Use list_directory on it, and then read ARCHIVE/MEMBER. \
             A single compressed file is read if its name ends in .gz, .xz or .zst."
                .to_owned()
        }
        (_, "7z-compressed" | "rar" | "bzip2" | "lz4" | "lzip") => {
            format!(
                "it is an archive ({mime}), of a kind that is not read. Ask for it to be unpacked, or saved as zip."
            )
        }
        (_, "executable" | "mach-binary" | "microsoft.portable-executable" | "wasm" | "java") => {
            format!("it is a compiled program ({mime}), not text. Read its source instead.")
        }
        _ => {
            let format = if family == "application" && !format.ends_with("ml") && format != "json" {
                format!(" ({mime})")
            } else {
                String::new()
            };
            format!(
                "it holds binary data{format}. Pass `encoding` if it is UTF-16 text without a byte order mark. \
                 read_media_file gives its bytes, but only as base64."
            )
        }
    }
}
