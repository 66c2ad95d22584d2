//! The text of a PDF, page by page.

mod collections;
mod glyphs;
mod layout;

use std::panic::{self, AssertUnwindSafe};

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{Context, InterpreterCache, InterpreterSettings, TransformExt, interpret_page};

use super::Result;
use super::text::Text;
use crate::Problem;
use collections::Collections;
use glyphs::Collector;

pub(super) fn read(bytes: Vec<u8>, _: &crate::Part) -> Result<crate::Extract> {
    text(bytes).map(Text::into_extract)
}

fn text(bytes: Vec<u8>) -> Result<Text> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected | DecryptionError::UnsupportedAlgorithm) => {
            Problem::Encrypted
        }
        _ => Problem::Damaged,
    })?;
    let cache = InterpreterCache::new();
    let collections = Collections::new(&pdf);
    let mut text = Text::default();
    let (mut known, mut unknown) = (0, 0);
    let mut damaged = pdf.pages().is_empty();
    for (index, page) in pdf.pages().iter().enumerate() {
        text.mark(&format!("Page {}", index + 1))?;
        let Some(drawn) = draw(page, &cache, &collections) else {
            damaged = true;
            text.line("[This page is damaged.]")?;
            continue;
        };
        known += drawn.known;
        unknown += drawn.unknown;
        if drawn.known + drawn.unknown == 0 && drawn.has_image {
            text.line("[This page is an image with no text.]")?;
        }
        layout::write(&drawn.glyphs, &mut text)?;
    }
    match known {
        _ if unknown > 9 * known => Err(Problem::UnknownLetters),
        0 if damaged => Err(Problem::Damaged),
        0 => Err(Problem::NoText),
        _ => Ok(text),
    }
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
