//! Documents' extracted text, one file for each, named by the document's state.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use batas_documents::{Error, Extract, Problem};

use super::{
    Index, State,
    folder::{Folder, Name, Stored},
    locked,
};
use crate::key::os_str;

/// The parts of the stored file. The path is from the allowed directory, whose real path comes last.
const PATH: usize = 0;
const EXTRACT: usize = 1;
const DIRECTORY: usize = 2;

/// Where the document of each stored text is, by the text's index and name, so that each is read only once.
#[derive(Default)]
pub(super) struct Origins(Mutex<HashMap<(u64, Name), PathBuf>>);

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
        && let Err(cause) = index.folder.write(name, [path, &encoded, index.directory.as_os_str().as_encoded_bytes()])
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

/// Removes the texts of documents at or beneath `top` that have changed or gone, or that the rules now deny. It does so
/// in all of the user's indexes, since one that is no longer used would keep them until it expires.
pub(super) fn forget_gone(index: &Index, top: &Path) {
    let (mut origins, mut kept) = (locked(&index.origins.0), HashMap::new());
    let (top, mut directory) = (index.directory.join(top), None);
    for folder in index.folder.with_siblings() {
        for name in folder.text_names() {
            let known = origins.remove(&(folder.identity(), name));
            let Some(origin) = known.or_else(|| origin_of(&folder, name)) else { continue };
            let mut is_gone = |beneath: &Path| {
                let Some(directory) = directory.get_or_insert_with(|| index.open_directory()) else { return false };
                let state = |meta| Name::Text(State::of(&meta, beneath.file_name().unwrap_or_default()).0);
                directory.meta_of(beneath).map(state).ok() != Some(name)
            };
            // With no directory it is from a release whose texts are of no use to this one.
            let beneath = origin.strip_prefix(&index.directory).ok().filter(|_| origin.starts_with(&top));
            if origin.is_relative() || beneath.is_some_and(&mut is_gone) {
                folder.remove(name);
            } else {
                kept.insert((folder.identity(), name), origin);
            }
        }
    }
    *origins = kept;
}

fn origin_of(folder: &Folder, name: Name) -> Option<PathBuf> {
    let part = |stored: &Stored, part| stored.bytes(part, 0..stored.length_of(part));
    folder.read(name, |stored| Ok(Path::new(os_str(&part(stored, DIRECTORY)?)).join(os_str(&part(stored, PATH)?))))
}
