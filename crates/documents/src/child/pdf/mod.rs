//! The text of a PDF, page by page.

mod collections;
mod glyphs;
mod layout;
mod render;

use std::panic::{self, AssertUnwindSafe};

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{Context, InterpreterCache, InterpreterSettings, TransformExt, interpret_page};

use super::Result;
use super::text::Text;
use crate::{Extract, Outline, Part, Place, Problem};
use collections::Collections;
use glyphs::Collector;

const LOOK: &str = "Pictures are only marked. To look at a page, call read_media_file with page.";

pub(super) fn read(bytes: Vec<u8>, part: &Part) -> Result<Extract> {
    let pdf = open(bytes)?;
    let count = pdf.pages().len();
    let outline = Outline { pages: Some(count), ..Outline::default() };
    // A range may run past the end, as `head` may, but it must start within the file.
    let refusal = part.pages.iter().find_map(|range| missing(*range.start(), count));
    if part.outline_only || refusal.is_some() {
        return Ok(Extract { outline, refusal, ..Extract::default() });
    }
    let is_wanted = |number: &usize| part.pages.is_empty() || part.pages.iter().any(|range| range.contains(number));
    let cache = InterpreterCache::new();
    let collections = Collections::new(&pdf);
    let mut text = Text::default();
    let (mut known, mut unknown) = (0, 0);
    let (mut damaged, mut is_cut) = (false, false);
    for number in (1..=count).filter(is_wanted) {
        // Only the whole file can show that it has no text, so reading goes on until there is some.
        if known > 0 && unknown <= 9 * known && part.lines.is_some_and(|lines| text.lines() > lines) {
            is_cut = true;
            break;
        }
        text.gap();
        text.place(Place::Page(number));
        text.mark(&format!("Page {number}"))?;
        let Some(drawn) = draw(&pdf.pages()[number - 1], &cache, &collections) else {
            damaged = true;
            text.line("[This page is damaged.]")?;
            continue;
        };
        known += drawn.known;
        unknown += drawn.unknown;
        if drawn.known + drawn.unknown == 0 && drawn.has_image {
            text.line("[This page is an image with no text.]")?;
            text.remark(LOOK);
        }
        layout::write(&drawn.glyphs, &mut text)?;
    }
    match known {
        _ if unknown > 9 * known => Err(Problem::UnknownLetters),
        0 if damaged => Err(Problem::Damaged),
        0 if part.pages.is_empty() => Err(Problem::NoText),
        _ => Ok(Extract { outline, is_cut, ..text.into_extract() }),
    }
}

/// One page, counted from 1, as a PNG or JPEG file; or why there is no such page.
#[allow(dead_code)]
pub(super) fn picture(bytes: Vec<u8>, page: usize) -> Result<std::result::Result<Vec<u8>, String>> {
    let pdf = open(bytes)?;
    match missing(page, pdf.pages().len()) {
        Some(refusal) => Ok(Err(refusal)),
        None => render::render(&pdf.pages()[page - 1]).map(Ok),
    }
}

fn open(bytes: Vec<u8>) -> Result<Pdf> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected | DecryptionError::UnsupportedAlgorithm) => {
            Problem::Encrypted
        }
        _ => Problem::Damaged,
    })?;
    if pdf.pages().is_empty() { Err(Problem::Damaged) } else { Ok(pdf) }
}

/// The refusal for a page that the file does not have.
fn missing(page: usize, count: usize) -> Option<String> {
    let pages = if count == 1 { "page" } else { "pages" };
    (!(1..=count).contains(&page)).then(|| format!("This PDF has {count} {pages}, so there is no page {page}."))
}

/// Nothing if the page is damaged, which should not cost the reader the others.
fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, collections: &'a Collections<'a>) -> Option<Collector<'a>> {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let mut collector = Collector::new(collections);
    panic::catch_unwind(AssertUnwindSafe(|| {
        let transform = page.initial_transform(false).to_kurbo();
        let mut context = Context::new(transform, bounds, cache, page.xref(), InterpreterSettings::default());
        interpret_page(page, &mut context, &mut collector);
    }))
    .ok()?;
    let lost = page.raw().contains_key(b"Contents".as_slice()) && page.page_stream().is_none();
    (!lost).then_some(collector)
}
