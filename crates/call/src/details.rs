//! What a photo, a video or a document says about itself, for `get_file_info` and `find_files`.

use std::time::{Duration, Instant};

use batas_boundary::ReadFile;
use batas_documents::{Error as DocumentError, HEAD_BYTES, Input, Kind, Part, Photo, Taken, mime_type};
use jiff::{ZonedDateTime, civil::DateTime, tz::Offset};

use crate::{
    Error, Result,
    document::{FileInput, Parsing, document, name_of, page_word, sheet_list},
    when,
};

/// Details are extras, and nobody should wait for them as for a document's text.
const QUICK: Duration = Duration::from_secs(5);

/// Names with their values, each on one line: `pages`, `slides` or `sheets`, or `pixels` and `taken`.
/// There are none for another kind of file, or one that cannot be read quickly.
pub fn details(parsing: Parsing, file: &ReadFile) -> Vec<(&'static str, String)> {
    let input = FileInput(file);
    let Ok(head) = input.bytes_at(0, HEAD_BYTES) else { return Vec::new() };
    let deadline = Instant::now() + QUICK;
    let is_unwanted = || Instant::now() > deadline || parsing.control.check().is_err();
    let mut details = Vec::new();
    if let Some(kind) = Kind::of(&head, name_of(file)).filter(|kind| kind.has_pages() || kind.has_sheets())
        && let Ok(extract) =
            document(parsing, file, kind, &Part { outline_only: true, ..Part::default() }, &is_unwanted)
    {
        let outline = &extract.outline;
        details.extend(outline.pages.map(|count| (page_word(kind), count.to_string())));
        details.extend((!outline.sheets.is_empty()).then(|| ("sheets", sheet_list(outline))));
    } else if mime_type(&head, name_of(file)).is_some_and(is_from_camera)
        && let Ok([photo]) = parsing.parser.photos(&[&input], &is_unwanted).as_deref()
    {
        details.extend(photo.pixels.map(|(width, height)| ("pixels", format!("{width}x{height}"))));
        details.extend(photo.taken.map(|taken| ("taken", taken.to_string())));
    }
    details
}

/// When each photo or video was taken, by the clock of that place. Most videos only give UTC, and then the server's zone
/// is the best guess. A failure that is not a file's own is an error, or the file would pass for one without a date.
pub fn taken(parsing: Parsing, files: &[Option<ReadFile>]) -> Result<Vec<Option<ZonedDateTime>>> {
    let mut media = Vec::new();
    for (index, file) in files.iter().enumerate().filter_map(|(index, file)| Some((index, file.as_ref()?))) {
        let head = FileInput(file).bytes_at(0, HEAD_BYTES).map_err(|cause| file.fault(cause))?;
        let mime = mime_type(&head, name_of(file)).filter(|mime| is_from_camera(mime));
        media.extend(mime.map(|mime| (index, FileInput(file), mime.starts_with("video/"))));
    }
    let mut dates = vec![None; files.len()];
    let inputs: Vec<_> = media.iter().map(|(_, input, _)| input as &dyn Input).collect();
    for ((index, _, is_video), photo) in media.iter().zip(photos(parsing, &inputs)?) {
        let is_in_utc = *is_video && photo.taken.is_some_and(|taken| taken.offset == Some(0));
        let local = |time: ZonedDateTime| time.timestamp().to_zoned_datetime(when::local_zone());
        dates[*index] = photo.taken.and_then(zoned).map(|time| if is_in_utc { local(time) } else { time });
    }
    Ok(dates)
}

/// A file that stops the parser is found by halving, and costs only its own date.
fn photos(parsing: Parsing, inputs: &[&dyn Input]) -> Result<Vec<Photo>> {
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    match parsing.parser.photos(inputs, &|| parsing.control.advance(1).is_err()) {
        Ok(photos) => Ok(photos),
        Err(DocumentError::Unreadable { .. }) if inputs.len() == 1 => Ok(vec![Photo::default()]),
        Err(DocumentError::Unreadable { .. }) => {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            Ok([photos(parsing, first)?, photos(parsing, second)?].concat())
        }
        Err(DocumentError::Cancelled) => Err(Error::Abandoned),
        Err(cause) => Err(Error::refused(format!("Cannot read when the photos were taken: {cause}"))),
    }
}

fn zoned(Taken { date: (year, month, day), time: (hour, minute, second), offset }: Taken) -> Option<ZonedDateTime> {
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(u8::cast_signed);
    let clock = DateTime::new(year.cast_signed(), month, day, hour, minute, second, 0).ok()?;
    clock.to_zoned_datetime(Offset::from_seconds(i32::from(offset.unwrap_or(0)) * 60).ok()?.to_time_zone()).ok()
}

fn is_from_camera(mime: &str) -> bool {
    mime.starts_with("video/") || (mime.starts_with("image/") && !mime.ends_with("xml"))
}
