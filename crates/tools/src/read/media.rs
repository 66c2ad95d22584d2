//! Files as bytes: `read_media_file`, and the contents of a resource.

use batas_boundary::{ReadFile, printable_path};
use batas_documents::{HEAD_BYTES, Input, Kind, Media, Packing, limits::ORIGINAL_BYTES, mime_type};

use super::{
    arguments::TextArgs,
    cannot_read,
    document::FileInput,
    name_of,
    text::{Excerpt, Room, excerpt},
};
use crate::{Attachment, Context, Form, Given, Reply, Result};

pub fn media(cx: &Context, path: &str, original: bool) -> Result<Reply> {
    let file = cx.policy.open_file(path)?;
    let input = FileInput(&file);
    // Few clients can do anything with a PDF's bytes.
    if cx.form == Form::Agent && !original {
        let head = input.bytes_at(0, HEAD_BYTES).map_err(|source| file.fault(source))?;
        if Kind::of(&head, name_of(&file)) == Some(Kind::Pdf) {
            let notice = "This is page 1. `page` shows another, and read_text_file gives the text.";
            return Ok(page_picture(cx, path, 1)?.notice(notice));
        }
    }
    reply(cx, &file, cx.documents.media(&input, name_of(&file), original, &|| cx.control.check().is_err()))
}

/// One page of a PDF or a TIFF, counted from 1.
pub fn page_picture(cx: &Context, path: &str, page: usize) -> Result<Reply> {
    let file = cx.policy.open_file(path)?;
    reply(cx, &file, cx.documents.page(&FileInput(&file), name_of(&file), page, &|| cx.control.check().is_err()))
}

fn reply(cx: &Context, file: &ReadFile, media: Result<Media, batas_documents::Error>) -> Result<Reply> {
    let (attachment, note) = match media.map_err(|cause| cannot_read(file, cause))? {
        Media::Image { mime, bytes, note } => (Attachment::Image { mime, bytes }, note),
        Media::Audio { mime, bytes } => (Attachment::Audio { mime, bytes }, None),
        Media::Other { mime, bytes } => {
            cx.policy.check_no_member_denied(&printable_path(file.shown()), Packing::is_archive_name)?;
            (Attachment::Other { mime, bytes, shown: cx.policy.in_full(file.shown()) }, None)
        }
        Media::Svg => return svg(cx, file),
    };
    Ok(Reply { attachment: Some(attachment), notices: note.into_iter().collect(), ..Reply::default() })
}

/// No model takes SVG as an image, but all read its source.
fn svg(cx: &Context, file: &ReadFile) -> Result<Reply> {
    let Excerpt { text, cursor, notices, given } = excerpt(cx, file, &TextArgs::default(), Room::WholeReply)?;
    let reply = Reply { given: given.into_iter().collect(), ..Reply::new(text) }
        .field("truncated", cursor.is_some())
        .notice(match cursor {
            Some(cursor) => {
                format!("An SVG image is returned as its text. Go on with read_text_file, cursor \"{cursor}\".")
            }
            None => "An SVG image is returned as its text.".to_owned(),
        });
    Ok(notices.into_iter().fold(reply, Reply::notice))
}

/// A file's exact bytes.
pub struct Whole {
    pub bytes: Vec<u8>,
    pub mime: Option<&'static str>,
    pub given: Option<Given>,
}

pub fn whole(cx: &Context, path: &str) -> Result<Whole> {
    let file = cx.policy.open_file(path)?;
    let too_large = || {
        let limit = ORIGINAL_BYTES >> 20;
        cannot_read(
            &file,
            format!("it is over the {limit} MiB limit for a resource. Use read_text_file to page through it."),
        )
    };
    if file.meta().size > ORIGINAL_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = FileInput(&file).bytes_at(0, ORIGINAL_BYTES + 1).map_err(|source| file.fault(source))?;
    if bytes.len() > ORIGINAL_BYTES {
        return Err(too_large());
    }
    cx.policy.check_no_member_denied(path, Packing::is_archive_name)?;
    let given = Given::of(cx.policy, &file, Some(0..bytes.len() as u64));
    Ok(Whole { mime: mime_type(&bytes, name_of(&file)), bytes, given })
}
