//! Word, PowerPoint, Excel and OpenDocument files. The content decides which, not the name.
//!
//! A model acts on what it reads, so whatever carries meaning is either shown or leaves a mark in
//! square brackets. The formats share the parts that decide how: `line` for raised, struck and
//! hidden text, `math` for equations, and `drawing` for pictures, charts and diagrams.

pub(super) mod container;
mod counting;
mod drawing;
mod line;
mod math;
mod opendocument;
pub(super) mod package;
pub(super) mod sheets;
mod slides;
pub(super) mod stream;
pub(super) mod trace;
mod word;
pub(super) mod xml;

use batas_documents::{Extract, Outline, Part, Place};

use super::Result;
use super::text::Text;
use container::Container;

pub(super) fn read(bytes: &[u8], part: &Part) -> Result<Extract> {
    read_container(&Container::open(bytes)?, part)
}

pub(super) fn read_container(file: &Container, part: &Part) -> Result<Extract> {
    match file {
        Container::Word(package, main) => flowing_text(part, || word::text(package, main)),
        Container::Slides(package, main) => slides::read(package, main, part),
        Container::OpenDocument(package) => opendocument::read(package, part),
        _ => sheets::text(file, part),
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
