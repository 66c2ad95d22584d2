//! What a photo or a document says about itself, for `get_file_info` and `find_files`.

use std::time::{Duration, Instant};

use batas_boundary::ReadFile;
use batas_documents::{HEAD_BYTES, Input, Kind, Part, mime_type};

use super::{
    document::{FileInput, document, page_word, sheet_list},
    name_of,
};
use crate::Context;

/// Details are extras, and nobody should wait for them as for a document's text.
const QUICK: Duration = Duration::from_secs(5);

/// Names with their values, each on one line: `pages`, `slides` or `sheets`, or `pixels` and `taken`.
/// There are none for another kind of file, or one that cannot be read quickly.
pub fn details(cx: &Context, file: &ReadFile) -> Vec<(&'static str, String)> {
    let input = FileInput(file);
    let Ok(head) = input.bytes_at(0, HEAD_BYTES) else { return Vec::new() };
    let deadline = Instant::now() + QUICK;
    let is_unwanted = || Instant::now() > deadline || cx.control.check().is_err();
    let mut details = Vec::new();
    if let Some(kind) = Kind::of(&head, name_of(file)).filter(|kind| kind.has_pages() || kind.has_sheets())
        && let Ok(extract) = document(cx, file, kind, &Part { outline_only: true, ..Part::default() }, &is_unwanted)
    {
        let outline = &extract.outline;
        details.extend(outline.pages.map(|count| (page_word(kind), count.to_string())));
        details.extend((!outline.sheets.is_empty()).then(|| ("sheets", sheet_list(outline))));
    } else if mime_type(&head, name_of(file)).is_some_and(|mime| mime.starts_with("image/") && !mime.ends_with("xml"))
        && let Ok(photo) = cx.documents.photo(&input, &is_unwanted)
    {
        details.extend(photo.pixels.map(|(width, height)| ("pixels", format!("{width}x{height}"))));
        details.extend(photo.taken.map(|taken| ("taken", taken.to_string())));
    }
    details
}
