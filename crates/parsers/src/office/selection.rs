//! Reads as much of a text document or a presentation as is asked for.

use batas_documents::model::Block;
use batas_documents::render::Renderer;
use batas_documents::{Extract, Outline, Part};

use crate::Result;

fn refusal(sentence: impl Into<String>) -> Extract {
    Extract { refusal: Some(sentence.into()), ..Extract::default() }
}

/// A text document is always read whole: only a word processor knows where its pages end.
pub(super) fn whole_text(
    part: &Part,
    text: &mut Renderer,
    read: impl FnOnce(&mut Renderer) -> Result<()>,
) -> Result<Extract> {
    if !part.pages.is_empty() || part.sheet.is_some() || part.range.is_some() {
        Ok(refusal("A text document has no fixed pages and no sheets. Use startLine and head to read a part of it."))
    } else if part.outline_only {
        Ok(Extract::default())
    } else {
        read(text).map(|()| text.finish())
    }
}

/// The slides that are asked for, of `count`. `read` is given each one's number, from 1.
pub(super) fn each_slide(
    count: usize,
    part: &Part,
    text: &mut Renderer,
    mut read: impl FnMut(usize) -> Result<Vec<Block>>,
) -> Result<Extract> {
    let outline = Outline { pages: Some(count), ..Outline::default() };
    if part.sheet.is_some() || part.range.is_some() {
        return Ok(Extract { outline, ..refusal("A presentation has no sheets. Use pages to choose slides.") });
    }
    if let Some(missing) = part.pages.iter().map(|pages| *pages.start()).find(|first| *first > count) {
        return Ok(Extract { outline, ..refusal(format!("There is no slide {missing}: the last is {count}.")) });
    }
    let is_wanted = |number: &usize| part.pages.is_empty() || part.pages.iter().any(|pages| pages.contains(number));
    for number in (1..=count).filter(|number| !part.outline_only && is_wanted(number)) {
        if text.has_more_than(part.lines) {
            return Ok(Extract { outline, is_cut: true, ..text.finish() });
        }
        text.extend(&read(number)?)?;
    }
    Ok(Extract { outline, ..text.finish() })
}
