//! The size of an image, and when it or a video was taken, from its header alone.

use std::io::{BufRead, Seek};

use batas_documents::{Photo, Taken};
use exif::{DateTime, Exif, In, Tag, Value};

pub(super) fn describe(input: &mut (impl BufRead + Seek)) -> Photo {
    let size = imagesize::reader_size(&mut *input).ok();
    // A HEIF image's size is given upright already, whatever its EXIF block says.
    let is_upright =
        input.rewind().is_ok() && matches!(imagesize::reader_type(&mut *input), Ok(imagesize::ImageType::Heif(_)));
    let exif = input.rewind().ok().and_then(|()| read_exif(input));
    let orientation = exif.as_ref().and_then(|exif| exif.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0));
    let is_sideways = !is_upright && matches!(orientation, Some(5..=8));
    let pixels = size.and_then(|size| Some((size.width.try_into().ok()?, size.height.try_into().ok()?)));
    Photo {
        pixels: pixels.map(|(width, height)| if is_sideways { (height, width) } else { (width, height) }),
        taken: exif.as_ref().and_then(taken).or_else(|| crate::video::taken(input)),
    }
}

/// Editors leave broken maker's notes behind, which should not cost the date.
fn read_exif(input: &mut (impl BufRead + Seek)) -> Option<Exif> {
    let read = exif::Reader::new().continue_on_error(true).read_from_container(input);
    read.or_else(|error| error.distill_partial_result(|_| {})).ok()
}

fn taken(exif: &Exif) -> Option<Taken> {
    let text = |tag| match &exif.get_field(tag, In::PRIMARY)?.value {
        Value::Ascii(texts) => texts.first(),
        _ => None,
    };
    let tags = [(Tag::DateTimeOriginal, Tag::OffsetTimeOriginal), (Tag::DateTimeDigitized, Tag::OffsetTimeDigitized)];
    tags.into_iter().find_map(|(time, offset)| {
        // A camera whose clock was never set writes zeros.
        let mut time = DateTime::from_ascii(text(time)?).ok().filter(|time| (1..=12).contains(&time.month))?;
        let offset = text(offset).and_then(|offset| time.parse_offset(offset).ok()).and(time.offset);
        Some(Taken { date: (time.year, time.month, time.day), time: (time.hour, time.minute, time.second), offset })
    })
}
