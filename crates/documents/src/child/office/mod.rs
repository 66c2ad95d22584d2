//! Word, PowerPoint, Excel and OpenDocument files. The content decides which, not the name.

mod numbering;
mod opendocument;
mod package;
mod sheets;
mod slides;
mod styles;
mod word;
mod xml;

use std::io::Cursor;

use super::text::Text;
use super::{Result, damaged};
use crate::Problem;
use crate::kind::OLE_MAGIC;
use package::Package;

pub(super) fn read(bytes: &[u8], _: &crate::Part) -> Result<crate::Extract> {
    text(bytes).map(Text::into_extract)
}

fn text(bytes: &[u8]) -> Result<Text> {
    if bytes.starts_with(OLE_MAGIC) {
        return compound_file(bytes);
    }
    let mut package = Package::open(bytes)?;
    if let Some(manifest) = package.optional("META-INF/manifest.xml")? {
        return if manifest.contains(":encryption-data") {
            Err(Problem::Encrypted)
        } else if manifest_is_spreadsheet(&manifest)? {
            sheets::ods(bytes)
        } else {
            opendocument::text(&package.part("content.xml")?)
        };
    }
    let main = package.links("")?.of_type("officeDocument").next().ok_or(Problem::Damaged)?.to_owned();
    match main.split('/').next() {
        Some("xl") if main.ends_with(".bin") => sheets::xlsb(bytes),
        Some("xl") => sheets::xlsx(bytes),
        Some("ppt") => slides::text(&mut package, &main),
        _ => word::text(&mut package, &main),
    }
}

/// Goes by the root entry: a report may embed a spreadsheet.
fn manifest_is_spreadsheet(manifest: &str) -> Result<bool> {
    let manifest = xml::parse(manifest)?;
    let root = manifest.descendants().find(|entry| xml::attribute(*entry, "full-path") == Some("/"));
    Ok(root.and_then(|root| xml::attribute(root, "media-type")).is_some_and(|mime| mime.contains("spreadsheet")))
}

fn compound_file(bytes: &[u8]) -> Result<Text> {
    // The spreadsheet reader is more lenient than this one, so it gets what does not open too.
    let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged);
    let has = |stream: &str| file.as_ref().is_ok_and(|file| file.exists(stream));
    if has("EncryptedPackage") {
        Err(Problem::Encrypted)
    } else if has("WordDocument") || has("PowerPoint Document") {
        Err(Problem::OldFormat)
    } else {
        sheets::xls(bytes)
    }
}

/// Follows a link's text with its address, unless the text is the address.
fn push_address(line: &mut String, address: &str) {
    let shown = address.trim_start_matches("mailto:").trim_end_matches('/');
    if !line.trim_end_matches('/').ends_with(shown) {
        *line += &format!(" ({address})");
    }
}
