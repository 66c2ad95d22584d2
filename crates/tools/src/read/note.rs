//! `note_read`: one note by name, from a folder whose place is never shown.

use batas_boundary::{Error as BoundaryError, Policy, windows};

use super::lines::Source;
use crate::{Error, Reply, Result, text::TextFormat};

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_NOTE_BYTES: usize = 64 * 1024;

/// `notes` is a policy over the notes folder alone, with hidden paths.
pub fn note(notes: &Policy, name: &str) -> Result<Reply> {
    check_name(name)?;
    // `./` keeps a name that starts like the folder's own from being taken for the folder.
    let file = notes.open_file(&format!("./{name}")).map_err(|error| explain(name, error))?;
    // UTF-16 halves as it is decoded, and the last character may be cut off.
    let bytes = (&file).bytes_at(0, 2 * MAX_NOTE_BYTES + 16).map_err(|source| explain(name, file.fault(source)))?;
    let format = TextFormat::of(&bytes, None)?;
    if format.is_binary(&bytes) {
        return Err(Error::refused(format!("The note {name:?} holds binary data, not text.")));
    }
    let (whole, lossy) = format.encoding.decode_without_bom_handling(&bytes[format.mark..]);
    let text = &whole[..whole.floor_char_boundary(MAX_NOTE_BYTES)];
    let (size, truncated) = (file.meta().size, text.len() < whole.len());
    let mut reply =
        Reply::new(text).field("name", name).field("size", size).field("text", text).field("truncated", truncated);
    if truncated {
        reply = reply.notice(format!("Cut short at 64 KiB (truncated: true). The whole note's size is {size} bytes."));
    }
    if lossy && text.contains(char::REPLACEMENT_CHARACTER) {
        reply = reply.notice(format!("Some bytes are not valid {} and show as U+FFFD.", format.encoding.name()));
    }
    Ok(reply)
}

/// A refused name may be a host path, so none is repeated.
fn check_name(name: &str) -> Result<()> {
    if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
        return Err(Error::refused("A note's name is 1 to 200 characters long."));
    }
    let is_absolute = name.starts_with('/') || windows::starts_with_drive(name);
    if is_absolute || name.contains('\\') || name.split('/').any(|part| part == "..") {
        return Err(denied("a note's name is relative, with no backslash and no `..` part, such as archive/2025.md"));
    }
    Ok(())
}

fn explain(name: &str, error: BoundaryError) -> Error {
    match error {
        BoundaryError::Denied(_) => denied("that name leads out of the notes, or is denied. Ask for another note."),
        BoundaryError::NotAFile(_, kind) => Error::refused(format!("Not a regular file: {name:?} is a {kind}.")),
        BoundaryError::Io { source, .. } => Error::refused(format!("Cannot read the note {name:?}: {source}")),
        error if error.is_missing() => Error::refused(format!("There is no note named {name:?}.")),
        other => other.into(),
    }
}

fn denied(reason: &'static str) -> Error {
    BoundaryError::Denied(batas_boundary::Denial::Spelling(reason)).into()
}
