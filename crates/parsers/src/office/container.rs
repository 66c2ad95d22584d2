//! Tells what an office file is. Its content decides, not its name.

use std::io::Cursor;

use batas_documents::{OLE_MAGIC, Problem};

use super::package::Package;
use super::xml;
use crate::{Result, damaged};

/// An opened file. A name is that of its main part.
pub(crate) enum Container<'a> {
    Word(Package<'a>, String),
    Slides(Package<'a>, String),
    /// A text or a presentation.
    OpenDocument(Package<'a>),
    Xlsx(Package<'a>, String),
    Xlsb(&'a [u8], Package<'a>, String),
    Xls(&'a [u8]),
    Ods(Package<'a>),
}

impl<'a> Container<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(OLE_MAGIC) {
            return Self::compound(bytes);
        }
        let package = Package::open(bytes)?;
        match package.optional("META-INF/manifest.xml")? {
            Some(manifest) if manifest.contains(":encryption-data") => return Err(Problem::Encrypted),
            Some(manifest) if manifest_is_spreadsheet(&manifest)? => return Ok(Self::Ods(package)),
            Some(_) => return Ok(Self::OpenDocument(package)),
            None => {}
        }
        // Some exporters leave out the package's own links, and spreadsheet programs forgive that.
        let main = package.source("")?.targets("officeDocument").next().unwrap_or("xl/workbook.xml").to_owned();
        Ok(match main.to_ascii_lowercase().split('/').next() {
            Some("xl") if main.ends_with(".bin") => Self::Xlsb(bytes, package, main),
            Some("xl" | "workbook.xml") => Self::Xlsx(package, main),
            Some("ppt") => Self::Slides(package, main),
            _ => Self::Word(package, main),
        })
    }

    fn compound(bytes: &'a [u8]) -> Result<Self> {
        let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
        if file.exists("EncryptedPackage") {
            Err(Problem::Encrypted)
        } else if file.exists("WordDocument") || file.exists("PowerPoint Document") {
            Err(Problem::OldFormat)
        } else {
            Ok(Self::Xls(bytes))
        }
    }
}

/// Goes by the root entry: a report may embed a spreadsheet.
fn manifest_is_spreadsheet(manifest: &str) -> Result<bool> {
    let manifest = xml::parse_with_doctype(manifest)?;
    let root = manifest.descendants().find(|entry| xml::attribute(*entry, "full-path") == Some("/"));
    Ok(root.and_then(|root| xml::attribute(root, "media-type")).is_some_and(|mime| mime.contains("spreadsheet")))
}
