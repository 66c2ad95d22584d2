//! Chooses the form in which a file goes to a model.

use std::ffi::OsStr;

use crate::extract::make_line;
use crate::launch::Launcher;
use crate::limits::{MEDIA_BYTES, ORIGINAL_BYTES};
use crate::mime::SVG;
use crate::wire::{Conversion, Job, PageReply};
use crate::{Error, HEAD_BYTES, Input, Kind, Problem, mime_type};

/// An image block of any other type fails the model's whole request.
const SHOWN: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const CONVERTED: [&str; 2] = ["image/bmp", "image/tiff"];

/// A file as a model can take it.
#[derive(Debug, PartialEq, Eq)]
pub enum Media {
    /// PNG, JPEG, GIF or WebP. The note says how it differs from the file.
    Image {
        mime: &'static str,
        bytes: Vec<u8>,
        note: Option<String>,
    },
    Audio {
        mime: &'static str,
        bytes: Vec<u8>,
    },
    /// To be read as text.
    Svg,
    Other {
        mime: &'static str,
        bytes: Vec<u8>,
    },
}

pub(crate) fn read(
    launcher: &Launcher,
    input: &dyn Input,
    name: &OsStr,
    original: bool,
    cancelled: &dyn Fn() -> bool,
) -> Result<Media, Error> {
    let mime = mime_type(&input.bytes_at(0, HEAD_BYTES)?, name).unwrap_or("application/octet-stream");
    if !original && mime.starts_with("image/") {
        if mime == SVG {
            return Ok(Media::Svg);
        }
        if !SHOWN.contains(&mime) && !CONVERTED.contains(&mime) {
            return Err(Error::ImageFormat { mime });
        }
        let what = "image";
        let reply = launcher.turn(cancelled)?.run(&Job::Image, input, what)?;
        if !reply.is_empty() {
            return converted(&reply, mime).ok_or(Error::Unreadable { what, problem: Problem::Damaged });
        }
    }
    let bytes = exact_bytes(input, mime, original)?;
    Ok(if SHOWN.contains(&mime) {
        Media::Image { mime, bytes, note: None }
    } else if mime.starts_with("audio/") {
        Media::Audio { mime, bytes }
    } else {
        Media::Other { mime, bytes }
    })
}

pub(crate) fn page(
    launcher: &Launcher,
    input: &dyn Input,
    name: &OsStr,
    page: usize,
    cancelled: &dyn Fn() -> bool,
) -> Result<Media, Error> {
    let head = input.bytes_at(0, HEAD_BYTES)?;
    let refusal = |sentence: &str| Err(Error::NoSuchPart(sentence.to_owned()));
    let (job, what) = match (Kind::of(&head, name), mime_type(&head, name)) {
        (Some(Kind::Pdf), _) => (Job::PdfPage(page), Kind::Pdf.label()),
        (Some(_), _) => {
            return refusal("Only a PDF's pages come as pictures. Export it as PDF, or use read_text_file.");
        }
        (None, Some("image/tiff")) => (Job::TiffPage(page), "image"),
        (None, _) if page == 1 => return read(launcher, input, name, false, cancelled),
        (None, _) => return refusal("Only a PDF or a TIFF has pages. Leave out `page`."),
    };
    let damaged = || Error::Unreadable { what, problem: Problem::Damaged };
    let reply = launcher.turn(cancelled)?.run(&job, input, what)?;
    let bytes = postcard::from_bytes::<PageReply>(&reply).map_err(|_| damaged())?.map_err(|mut refusal| {
        make_line(&mut refusal, 256);
        Error::NoSuchPart(refusal)
    })?;
    let mime = mime_type(&bytes, OsStr::new("")).filter(|mime| SHOWN.contains(mime)).ok_or_else(damaged)?;
    Ok(Media::Image { mime, bytes, note: None })
}

fn exact_bytes(input: &dyn Input, mime: &'static str, original: bool) -> Result<Vec<u8>, Error> {
    let limit = if original { ORIGINAL_BYTES } else { MEDIA_BYTES };
    let check = |size: u64| match size {
        _ if size > ORIGINAL_BYTES as u64 => Err(Error::TooLargeToReturn { size }),
        _ if size > limit as u64 => Err(Error::NeedsOriginal { mime, size }),
        _ => Ok(()),
    };
    check(input.size()?)?;
    let bytes = input.bytes_at(0, limit + 1)?;
    // It may have grown since.
    check(bytes.len() as u64)?;
    Ok(bytes)
}

fn converted(reply: &[u8], source: &str) -> Option<Media> {
    let (conversion, bytes) = Conversion::decode(reply)?;
    let mime = mime_type(bytes, OsStr::new("")).filter(|mime| SHOWN.contains(mime))?;
    Some(Media::Image { mime, bytes: bytes.to_vec(), note: Some(note(conversion, source, mime)) })
}

fn note(Conversion { from, to, turned, pages }: Conversion, source: &str, mime: &str) -> String {
    let format = |mime: &str| mime.trim_start_matches("image/").to_uppercase();
    let mut steps = Vec::new();
    if turned {
        steps.push("turned upright".to_owned());
    }
    if from != to {
        steps.push(format!("scaled from {}x{} to {}x{}", from.0, from.1, to.0, to.1));
    }
    if source != mime {
        steps.push(format!("converted from {} to {}", format(source), format(mime)));
    } else if from == to && !turned {
        steps.push("compressed".to_owned());
    }
    let frames = match source {
        "image/gif" | "image/webp" => " An animation shows its first frame only.".to_owned(),
        _ if pages > 1 => format!(" This is the first of {pages} pages; `page` shows another."),
        _ => String::new(),
    };
    format!("The image was {}.{frames} Pass original: true for the exact bytes.", steps.join(", "))
}
