//! Removing what an index no longer needs.
//!
//! A segment is never rewritten. It is removed, and those of its files that are still wanted are indexed again.

use std::path::Path;

use batas_boundary::Dir;

use super::{Index, State, paths::Paths, segment::FULL_BYTES, texts};
use crate::key::os_str;

/// Each search after an edit adds a small segment. Past this many, the smallest are joined.
const MAX_SMALL_SEGMENTS: usize = 8;
const SMALL_SEGMENTS_KEPT: usize = 2;

/// Removes the texts of files that have changed or gone, and the segments in which a quarter of the files have.
/// Gives the files to index again.
pub(super) fn drop_outdated(index: &Index, top: &Dir) -> Paths {
    let is_current = |state: State, path: &[u8]| {
        let path = Path::new(os_str(path));
        // Once the work is no longer wanted, nothing more is looked at or removed.
        !index.work.give_way()
            || top.meta_of(path).is_ok_and(|meta| State::of(&meta, path.file_name().unwrap_or_default()) == state)
    };
    index.folder.remove_litter();
    texts::forget_gone(index, Path::new(""));
    let mut again = Paths::default();
    for segment in &index.table().segments {
        let Some(mut files) = segment.files(&index.folder) else { continue };
        let count = files.len();
        files.retain(|(state, path)| is_current(*state, path));
        if files.len() * 4 <= count * 3 {
            index.folder.remove(segment.name);
            files.iter().for_each(|(_, path)| again.push([path]));
        }
    }
    index.room.review(&index.folder);
    again
}

/// Removes small segments if there are many. Gives the files to index again.
pub(super) fn drop_small_segments(index: &Index) -> Paths {
    let (table, mut again) = (index.table(), Paths::default());
    let mut small: Vec<_> = table.segments.iter().filter(|segment| segment.file_bytes < FULL_BYTES / 4).collect();
    if small.len() > MAX_SMALL_SEGMENTS && !index.room.is_exhausted() {
        small.sort_by_key(|segment| segment.file_bytes);
        for segment in &small[..small.len() - SMALL_SEGMENTS_KEPT] {
            segment.files(&index.folder).iter().flatten().for_each(|(_, path)| again.push([path]));
            index.folder.remove(segment.name);
        }
    }
    again
}
