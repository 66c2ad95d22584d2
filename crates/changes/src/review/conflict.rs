//! The other side of a conflict: what has been written since, and by which job.

use std::collections::HashSet;

use batas_boundary::{Location, Meta};
use batas_documents::Parser;

use super::{
    detail::{self, Most},
    divided::Divided,
    listing::{Listing, fingerprint},
    messages::{Detail, LaterWork},
};
use crate::{
    Control, Result,
    diff::merge,
    history::Intent,
    show::{ChangedFile, Status, Viewer},
};

/// Each hunk is tried in a merge of the whole file. Past this much, the page learns of a conflict only by asking.
const MAX_MERGED_BYTES: usize = 32 << 20;

/// The file that is on the disk where a row's change starts or ends.
pub struct Later {
    pub place: Location,
    /// As it was before the bytes were read, so that a write in between fails a step.
    pub meta: Meta,
    pub bytes: Vec<u8>,
}

impl Later {
    pub fn of(listing: &Listing, file: &ChangedFile, control: &Control) -> Option<Self> {
        let place = if listing.is_of_stage { file.from.as_ref().unwrap_or(file.place()) } else { file.place() };
        let (meta, bytes) = listing.diff.on_disk(file, place, control)?;
        Some(Self { place: place.clone(), meta, bytes })
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(&self.bytes)
    }
}

/// Adds the later work to a row's detail, and says of each hunk whether that is in its way.
pub fn explain(
    listing: &Listing,
    file: &ChangedFile,
    most: Most,
    detail: &mut Detail,
    documents: &Parser,
    control: &Control,
) {
    let expected = if listing.is_of_stage { &file.old } else { &file.new };
    let found = Later::of(listing, file, control).zip(listing.diff.bytes(file, expected, control).ok());
    // Otherwise something else is in the way, such as a lock or another file's conflict.
    let Some((later, expected)) = found.filter(|(later, expected)| later.bytes != *expected) else {
        detail.is_divisible = false;
        return;
    };
    let mut work = Detail::default();
    detail::add_difference(&mut work, file, [&expected, &later.bytes], most, documents, control);
    let can_overwrite = file.status() != Status::Renamed && !file.new.is_only_the_end;
    detail.later =
        Some(LaterWork { fingerprint: later.fingerprint(), can_overwrite, hunks: work.hunks, cells: work.cells });
    let divided = Divided::of(listing, file, documents, control).ok().flatten();
    let Some(divided) = divided.filter(|_| detail.hunks.len() * later.bytes.len() <= MAX_MERGED_BYTES) else { return };
    for hunk in &mut detail.hunks {
        let wanted = divided.without(|id| (id == hunk.id) != listing.is_of_stage);
        let name = later.place.beneath.file_name().unwrap_or_default();
        hunk.is_in_conflict = wanted.is_ok_and(|wanted| merge(&expected, &later.bytes, &wanted, name).is_err());
    }
}

/// The newest job that has changed a file after the last of `own` changes did.
pub fn job_in_the_way(viewer: &Viewer, own: &HashSet<u64>, file: &ChangedFile) -> Result<Option<u64>> {
    let (Some(oldest), path) = (own.iter().min(), file.path()) else { return Ok(None) };
    for entry in viewer.entries(u64::MAX)? {
        let entry = entry?;
        let touches = entry.intent.places.iter().any(|place| path.starts_with(place.0.path()));
        if entry.id <= *oldest || (touches && own.contains(&entry.id)) {
            break;
        }
        let is_own_undo = entry.intent.connection == Intent::PERSON && entry.intent.undoing.is_some();
        if touches && !is_own_undo && !entry.intent.is_outside() && viewer.log.undone_by(&entry).is_none() {
            return Ok(Some(entry.intent.job));
        }
    }
    Ok(None)
}
