//! Word, PowerPoint, Excel and OpenDocument files. The content decides which, not the name.
//!
//! A model acts on what it reads, so whatever carries meaning is either shown or leaves a mark in
//! square brackets. The formats share the parts that decide how: `line` for raised, struck and
//! hidden text, `math` for equations, and `drawing` for pictures, charts and diagrams.

mod counting;
mod drawing;
mod line;
mod math;
mod opendocument;
pub(super) mod package;
pub(super) mod sheets;
mod slides;
pub(super) mod stream;
mod symbols;
pub(super) mod trace;
mod word;
pub(super) mod xml;

use std::io::Cursor;

use batas_documents::OLE_MAGIC;
use batas_documents::{Extract, Outline, Part, Place, Problem};

use super::text::Text;
use super::{Result, damaged};
use package::Package;

pub(super) fn read(bytes: &[u8], part: &Part) -> Result<Extract> {
    if bytes.starts_with(OLE_MAGIC) {
        return compound_file(bytes, part);
    }
    let package = Package::open(bytes)?;
    if let Some(manifest) = package.optional("META-INF/manifest.xml")? {
        return if manifest.contains(":encryption-data") {
            Err(Problem::Encrypted)
        } else if manifest_is_spreadsheet(&manifest)? {
            sheets::read(part, |view| sheets::ods::read(&package, view))
        } else {
            opendocument::read(&package, part)
        };
    }
    read_package(bytes, package, part)
}

/// A package that is not OpenDocument.
pub(super) fn read_package(bytes: &[u8], package: Package, part: &Part) -> Result<Extract> {
    let root = package.source("")?;
    // Some exporters leave out the package's own links, and spreadsheet programs forgive that.
    let main = root.targets("officeDocument").next().unwrap_or("xl/workbook.xml");
    match main.to_ascii_lowercase().split('/').next() {
        Some("xl") if main.ends_with(".bin") => {
            sheets::read(part, |view| sheets::xlsb::read(bytes, &package, main, view))
        }
        Some("xl" | "workbook.xml") => sheets::read(part, |view| sheets::xlsx::read(&package, main, view)),
        Some("ppt") => slides::read(&package, main, part),
        _ => flowing_text(part, || word::text(&package, main)),
    }
}

/// Goes by the root entry: a report may embed a spreadsheet.
fn manifest_is_spreadsheet(manifest: &str) -> Result<bool> {
    let manifest = xml::parse_with_doctype(manifest)?;
    let root = manifest.descendants().find(|entry| xml::attribute(*entry, "full-path") == Some("/"));
    Ok(root.and_then(|root| xml::attribute(root, "media-type")).is_some_and(|mime| mime.contains("spreadsheet")))
}

fn compound_file(bytes: &[u8], part: &Part) -> Result<Extract> {
    let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    if file.exists("EncryptedPackage") {
        Err(Problem::Encrypted)
    } else if file.exists("WordDocument") || file.exists("PowerPoint Document") {
        Err(Problem::OldFormat)
    } else {
        sheets::read(part, |view| sheets::xls::read(bytes, view))
    }
}

fn refusal(sentence: impl Into<String>) -> Extract {
    Extract { refusal: Some(sentence.into()), ..Extract::default() }
}

/// A text document, which is always read whole: only a word processor knows where its pages end.
fn flowing_text(part: &Part, read: impl FnOnce() -> Result<Text>) -> Result<Extract> {
    if !part.pages.is_empty() || part.sheet.is_some() || part.range.is_some() {
        Ok(refusal("A text document has no fixed pages and no sheets. Use startLine and head to read a part of it."))
    } else if part.outline_only {
        Ok(Extract::default())
    } else {
        read().map(Text::into_extract)
    }
}

/// The slides that are asked for, of `count`. `write` is given each one's number, from 1.
fn each_slide(count: usize, part: &Part, mut write: impl FnMut(usize, &mut Text) -> Result<()>) -> Result<Extract> {
    let outline = Outline { pages: Some(count), ..Outline::default() };
    if part.sheet.is_some() || part.range.is_some() {
        return Ok(Extract { outline, ..refusal("A presentation has no sheets. Use pages to choose slides.") });
    }
    if let Some(missing) = part.pages.iter().map(|pages| *pages.start()).find(|first| *first > count) {
        return Ok(Extract { outline, ..refusal(format!("There is no slide {missing}: the last is {count}.")) });
    }
    let is_wanted = |number: &usize| part.pages.is_empty() || part.pages.iter().any(|pages| pages.contains(number));
    let (mut text, mut is_cut) = (Text::default(), false);
    for number in (1..=count).filter(|number| !part.outline_only && is_wanted(number)) {
        is_cut = part.lines.is_some_and(|lines| text.lines() > lines);
        if is_cut {
            break;
        }
        text.gap();
        text.place(Place::Slide(number));
        write(number, &mut text)?;
    }
    Ok(Extract { outline, is_cut, ..text.into_extract() })
}

fn slide_mark(number: usize, is_hidden: bool, text: &mut Text) -> Result<()> {
    text.mark(&format!("Slide {number}{}", if is_hidden { " (hidden)" } else { "" }))
}

/// Stands for something that is not text: `[Picture: A red barn]`, or `[Picture]`.
fn mark(kind: &str, description: &str) -> String {
    match one_line(description) {
        description if description.is_empty() => format!("[{kind}]"),
        description => format!("[{kind}: {description}]"),
    }
}

fn one_line(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A comment on a slide or a cell. `lead` is such as "Comment on B2".
fn comment(lead: &str, author: &str, words: &str) -> String {
    match author.trim() {
        "" => format!("{lead}: {}", words.trim()),
        // Excel starts a note with its author's name.
        author => format!("{lead}: {author}: {}", words.strip_prefix(&format!("{author}:")).unwrap_or(words).trim()),
    }
}

/// A list's item. One with no text still shows its number, as in the first column of many tables.
fn item(depth: usize, marker: &str, line: &str, text: &mut Text) -> Result<()> {
    if line.trim().is_empty() && marker != "-" { text.line(marker) } else { text.item(depth, marker, line) }
}

fn tick(is_ticked: bool) -> &'static str {
    if is_ticked { "☒" } else { "☐" }
}

/// Counts the tracked changes of a document, which reads as if all were accepted.
#[derive(Default)]
struct Tracked {
    insertions: usize,
    deletions: usize,
}

impl Tracked {
    fn remark(&self, text: &mut Text) {
        let Self { insertions, deletions } = self;
        if insertions + deletions > 0 {
            text.remark(format!(
                "This document has tracked changes that are not yet accepted (insertions: {insertions}, deletions: \
                 {deletions}). It reads as if they were, so deleted text is not shown."
            ));
        }
    }
}
