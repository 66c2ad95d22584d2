//! A tree's file: frames, each with the facts and some folders, of which a later one replaces an earlier.
//!
//! It starts with the whole tree, in frames that several threads can decode. A checkpoint adds one with the folders
//! that have changed. One that a kill has torn is ignored, which only leaves the tree behind history.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use batas_boundary::disk::{sync_data, write_all_at};

use super::{
    covered::{Covered, TREE},
    scan::on_threads,
    tree::{Facts, Folder, Tree},
};
use crate::{
    history::Name,
    own_files::{bytes_of, framed, private_file, replace, unframed, words},
};

const FOLDERS_IN_A_FRAME: usize = 256;
/// The file begins with the length of its whole tree, and a frame with its own length and a checksum.
const START_BYTES: usize = 8;
const FRAME_START_BYTES: usize = 16;
/// It is written anew once this part of the whole tree has been added to it.
const PARTS_ADDED: u64 = 4;

/// A folder that has gone is `None`.
type Frame = (Facts, Vec<(Name, Option<Folder>)>);

impl Tree {
    /// `None` if there is none. A damaged one is an error of the kind that says so.
    pub fn read(covered: &Covered) -> io::Result<Option<Self>> {
        let Some(bytes) = covered.read(TREE)? else { return Ok(None) };
        let (mut frames, mut at, [whole]) = (Vec::new(), START_BYTES, words(&bytes));
        while let Some(rest) = bytes.get(at..).filter(|rest| rest.len() >= FRAME_START_BYTES) {
            at = at.saturating_add(FRAME_START_BYTES).saturating_add(words::<1>(rest)[0] as usize);
            frames.push((rest, at as u64));
        }
        let next = AtomicUsize::new(0);
        let decode = || {
            let turns = std::iter::from_fn(|| frames.get(next.fetch_add(1, Relaxed)));
            turns.map(|(bytes, end)| (*end, unframed::<Frame>(bytes))).collect::<Vec<_>>()
        };
        let mut decoded: Vec<_> = on_threads(whole as usize >> 20, decode).into_iter().flatten().collect();
        decoded.sort_unstable_by_key(|(end, _)| *end);
        let mut tree = Self::default();
        for (end, (facts, folders)) in decoded.into_iter().map_while(|(end, frame)| Some((end, frame?))) {
            (tree.facts, tree.file_bytes) = (facts, [end, whole]);
            for (path, folder) in folders {
                match folder {
                    Some(folder) => tree.folders.insert(path.path(), Arc::new(folder)),
                    None => tree.folders.remove(&*path.as_path()),
                };
            }
        }
        if whole == 0 || tree.file_bytes[0] < whole { Err(io::ErrorKind::InvalidData.into()) } else { Ok(Some(tree)) }
    }

    /// Adds what differs from `stored`, the tree that its file has. Gives how many bytes that file has gained.
    pub fn write(&self, covered: &Covered, stored: Option<&Self>) -> io::Result<u64> {
        let [length, whole] = stored.map_or([0; 2], |stored| stored.file_bytes);
        if let Some(stored) = stored {
            let is_new = |(path, own): &(_, _)| stored.folders.get(*path).is_none_or(|old| !Arc::ptr_eq(old, *own));
            let renewed = self.folders.iter().filter(is_new).map(|(path, folder)| (Name::of(path), Some(&**folder)));
            let gone = stored.folders.keys().filter(|path| !self.folders.contains_key(*path));
            let frame = framed(&(&self.facts, Vec::from_iter(renewed.chain(gone.map(|path| (Name::of(path), None))))));
            if length - whole + frame.len() as u64 <= whole / PARTS_ADDED {
                let file = private_file().open(covered.path(TREE))?;
                file.set_len(length).and_then(|()| write_all_at(&file, length, &frame))?;
                return sync_data(&file).map(|()| frame.len() as u64);
            }
        }
        let folders: Vec<_> = self.folders.iter().map(|(path, folder)| (Name::of(path), Some(&**folder))).collect();
        let mut bytes = vec![0; START_BYTES];
        for some in folders.chunks(FOLDERS_IN_A_FRAME).chain(folders.is_empty().then_some(&[][..])) {
            bytes.extend(framed(&(&self.facts, some)));
        }
        let start = bytes_of(&[bytes.len() as u64]);
        bytes[..START_BYTES].copy_from_slice(&start);
        replace(&covered.path(TREE), &bytes).map(|()| (bytes.len() as u64).saturating_sub(length))
    }
}
