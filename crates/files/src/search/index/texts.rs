//! Documents' extracted text, one file for each, named by the document's state.

use std::sync::Arc;

use batas_documents::{Error, Extract, Problem};

use super::{
    Index, State,
    folder::{Folder, Name},
};

/// The parts of the stored file. Only tidying needs the path.
const PATH: usize = 0;
const EXTRACT: usize = 1;

/// `None` if the document has no text that can be read. That is kept too, since finding it out can take as long.
pub(super) fn kept_or(
    index: &Index,
    state: State,
    path: &[u8],
    extract: impl FnOnce() -> Result<Arc<Extract>, Error>,
) -> Option<Arc<Extract>> {
    let name = Name::Text(state.0);
    if let Some(kept) = index.folder.read(name, |stored| stored.decode::<Option<Extract>>(EXTRACT)) {
        return kept.map(Arc::new);
    }
    let text = match extract() {
        Ok(text) => Some(text),
        Err(Error::Unreadable { problem, .. }) if is_lasting(problem) => None,
        Err(_) => return None,
    };
    if let Ok(encoded) = postcard::to_allocvec(&text.as_deref())
        && index.room.claim(&index.folder, path.len() + encoded.len())
        && let Err(cause) = index.folder.write(name, [path, &encoded, &[]])
    {
        index.room.note_failure(&cause);
    }
    text
}

/// Whether another try would end the same way. A parser that was killed, for one, is reported as damage.
fn is_lasting(problem: Problem) -> bool {
    use Problem::{CopyProtected, Encrypted, Expands, NoText, OldFormat, TooManyCells, UnknownLetters, Unsupported};
    matches!(
        problem,
        Encrypted | NoText | UnknownLetters | OldFormat | Unsupported | Expands | TooManyCells | CopyProtected
    )
}

/// Removes each text for whose state and path `is_wanted` says no.
pub(super) fn retain(folder: &Folder, is_wanted: impl Fn(State, &[u8]) -> bool) {
    for name in folder.text_names() {
        if let Name::Text(state) = name
            && let Some(path) = folder.read(name, |stored| stored.bytes(PATH, 0..stored.length_of(PATH)))
            && !is_wanted(State(state), &path)
        {
            folder.remove(name);
        }
    }
}
