//! An EPUB book: its title and authors, then its web pages in reading order.

use std::io::{Cursor, Read};

use batas_documents::limits::PART_BYTES;
use batas_documents::model::{Block, Division};
use batas_documents::render::Renderer;
use batas_documents::{Extract, Part, Problem};
use percent_encoding::percent_decode_str;
use roxmltree::{Document, Node, ParsingOptions};
use zip::ZipArchive;
use zip::result::ZipError;

use super::html::{self, Styles, Syntax};
use crate::{Result, damaged};

pub(crate) fn read(bytes: &[u8], part: &Part) -> Result<Extract> {
    let mut book = Book(ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?);
    let container = book.file("META-INF/container.xml")?.ok_or(Problem::Damaged)?;
    let container = parse(&container)?;
    let path = named(&container, "rootfile").find_map(|file| file.attribute("full-path")).ok_or(Problem::Damaged)?;
    let package = book.file(path)?.ok_or(Problem::Damaged)?;
    let package = parse(&package)?;
    let location = |item: Node| resolve(path, item.attribute("href").unwrap_or_default());
    let encrypted = book.encrypted_files()?;

    let mut text = Renderer::default();
    for (label, name) in [("Title", "title"), ("Author", "creator")] {
        for value in named(&package, name).filter_map(|node| node.text()) {
            text.push(&Block::labelled(label, vec![Block::of(value)]))?;
        }
    }
    let mut styles = Styles::default();
    for sheet in named(&package, "item").filter(|item| item.attribute("media-type") == Some("text/css")) {
        styles.add_sheet(&book.file(&location(sheet))?.unwrap_or_default());
    }
    let items: std::collections::HashMap<_, _> =
        named(&package, "item").map(|item| (item.attribute("id"), item)).collect();
    for (entry, number) in named(&package, "itemref").zip(1..) {
        if text.has_more_than(part.lines) {
            return Ok(Extract { is_cut: true, ..text.finish() });
        }
        text.push(&Block::Division(Division::Section(number)))?;
        let item = items.get(&entry.attribute("idref"));
        let name = item.map(|item| location(*item)).unwrap_or_default();
        if encrypted.contains(&name) {
            return Err(Problem::CopyProtected);
        }
        let is_picture = item
            .and_then(|item| item.attribute("media-type"))
            .is_some_and(|mime| mime.starts_with("image/") && !mime.ends_with("xml"));
        match book.file(&name)? {
            _ if is_picture => text.push(&Block::mark("Picture", ""))?,
            Some(page) => text.extend(&html::blocks(&page, Syntax::Xhtml, &mut styles))?,
            None => text.push(&Block::mark("This section is missing from the file.", ""))?,
        }
    }
    Ok(text.finish())
}

struct Book<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl Book<'_> {
    fn file(&mut self, name: &str) -> Result<Option<String>> {
        let entry = match self.0.by_name(name) {
            Ok(entry) => entry,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => return Err(Problem::Encrypted),
            Err(_) => return Err(Problem::Damaged),
        };
        let mut bytes = Vec::new();
        if entry.take(PART_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(damaged)? > PART_BYTES {
            return Err(Problem::Expands);
        }
        Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    /// Many books without copy protection list their fonts here.
    fn encrypted_files(&mut self) -> Result<Vec<String>> {
        let Some(list) = self.file("META-INF/encryption.xml")? else { return Ok(Vec::new()) };
        Ok(named(&parse(&list)?, "CipherReference")
            .filter_map(|file| Some(resolve("", file.attribute("URI")?)))
            .collect())
    }
}

/// Older books declare a document type. The parser bounds what its entities can expand to.
fn parse(xml: &str) -> Result<Document<'_>> {
    Document::parse_with_options(xml.trim_start(), ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })
        .map_err(damaged)
}

fn named<'a, 'i>(document: &'a Document<'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    document.descendants().filter(move |node| node.tag_name().name() == name)
}

/// The name in the archive that a link in the file `from` leads to.
fn resolve(from: &str, link: &str) -> String {
    let link = percent_decode_str(link.split('#').next().unwrap_or_default()).decode_utf8_lossy();
    let mut names: Vec<_> = from.split('/').collect();
    names.pop();
    for name in link.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}
