//! Why a file could not be read. No message holds a path, and only two hold words of the child's.

use std::io;

use crate::limits::{
    ARCHIVE_MEMBERS, CHILD_MEMORY_BYTES, CHILD_TIME, FILE_BYTES, LISTING_BYTES, MEDIA_BYTES, MIB, ORIGINAL_BYTES,
    PART_BYTES, TEXT_BYTES, UNPACKED_BYTES,
};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `what` is a [`Kind`](crate::Kind)'s label, or "image".
    #[error("This {what} {problem}")]
    Unreadable { what: &'static str, problem: Problem },
    #[error(
        "This file ({mime}) has {size} bytes, over the {} KiB that a reply holds by default. \
         Pass original: true for its exact bytes, or use read_text_file if it is text or a document.{}",
        MEDIA_BYTES / 1024,
        if *mime == "application/pdf" { " With `page`, a page comes as a picture." } else { "" }
    )]
    NeedsOriginal { mime: &'static str, size: u64 },
    #[error(
        "This file has {size} bytes, and exact bytes are returned only up to {} MiB. \
         Read an image without original, and text or a document with read_text_file.",
        ORIGINAL_BYTES / MIB
    )]
    TooLargeToReturn { size: u64 },
    #[error(
        "This image is {mime}, which cannot be shown or converted. Export it as JPEG or PNG, \
         or pass original: true for its exact bytes."
    )]
    ImageFormat { mime: &'static str },
    /// Such as a page past the end. The words are the child's, made into one short line.
    #[error("{0}")]
    NoSuchPart(String),
    /// Why an edit cannot be made, likewise in the child's words.
    #[error("{0}")]
    Refused(String),
    #[error(
        "This archive has names that are not {0}. Pass `encoding` for the system that made it: cp437 or cp850 \
         (Windows in America or Western Europe), cp852, cp866, shift_jis, gbk, big5 or euc-kr."
    )]
    NameEncoding(String),
    #[error("Other documents are keeping the parser busy. Try again.")]
    Busy,
    #[error("The call was cancelled.")]
    Cancelled,
    #[error(
        "The document parser could not be started: {0}. If the program was updated or moved, \
         restart the server."
    )]
    Start(#[source] io::Error),
    #[error("The file could not be read: {0}")]
    Io(#[from] io::Error),
}

/// What stopped the parser. Each message continues "This PDF …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("is encrypted. Open it with its password and save a copy without one.")]
    Encrypted,
    #[error("is damaged or incomplete. Get a fresh copy, or open it and save it again.")]
    Damaged,
    #[error(
        "has no text: its pages are scanned images or drawings. Look at them with read_media_file and `page`, or run it through OCR."
    )]
    NoText,
    #[error(
        "uses fonts that do not say which letters they draw. Look at its pages with read_media_file and `page`, or run it through OCR."
    )]
    UnknownLetters,
    #[error("is in the 97-2003 format, which is not read. Save it as .docx, .pptx or PDF.")]
    OldFormat,
    #[error("uses a variant of its format that is not supported. Export it again in another format.")]
    Unsupported,
    #[error("is over the limit of {} MiB. Split it or save a smaller copy.", FILE_BYTES / MIB)]
    TooLarge,
    #[error(
        "expands past the limit of {} MiB of text or {} MiB of markup. Split it into smaller files.",
        TEXT_BYTES / MIB,
        PART_BYTES / MIB
    )]
    Expands,
    #[error("has a sheet that spans too many cells, counting the empty ones. Save it as .xlsx.")]
    TooManyCells,
    #[error(
        "expands past the parser's memory limit of {} MiB. Split it or save a smaller copy.",
        CHILD_MEMORY_BYTES / MIB
    )]
    OutOfMemory,
    #[error(
        "took over the limit of {} s to parse. Split it, or try again when the machine is less busy.",
        CHILD_TIME.as_secs()
    )]
    TooSlow,
    #[error("was not opened, since this system refused to confine the parser. It needs seccomp on Linux.")]
    Unconfined,
    #[error("is copy-protected (DRM), and opens only in its seller's reader.")]
    CopyProtected,
    #[error(
        "holds over the limit of {ARCHIVE_MEMBERS} members, or {} MiB of names. Unpack it with another program.",
        LISTING_BYTES / MIB
    )]
    TooManyMembers,
    #[error("unpacks to over the limit of {} GiB. Unpack it with another program.", UNPACKED_BYTES >> 30)]
    UnpacksTooLarge,
}
