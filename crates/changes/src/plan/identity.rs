//! What an entry has apart from its content: what tells it from another of the same name, and its attributes.

use batas_boundary::{Access, Kind, Target, disk::Attributes};
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;

/// A number that a rename leaves as it is. A disk gives a deleted entry's number to the next new one, so a time goes
/// into it too: for a folder that of its making, since its other times change with its contents.
pub fn identity(target: &Target) -> Option<u64> {
    let meta = target.meta()?;
    let (size, time) = match meta.kind {
        Kind::Directory => (0, target.created()),
        _ => (meta.size, Some(meta.modified)),
    };
    let time = time.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    Some(xxh3_64([meta.lasting_inode(), size, time.as_nanos() as u64].map(u64::to_le_bytes).as_flattened()))
}

/// All of them, or the basic ones of what has no handle: a link, or what is seen through an overlay.
pub fn attributes_of(target: &Target) -> Result<Attributes> {
    let meta = target.existing()?;
    let Ok(slot) = target.slot() else { return Ok(Attributes::basic(meta)) };
    let handle = match meta.kind {
        Kind::File => slot.open(Access::Read)?,
        Kind::Directory => slot.open_dir_handle()?,
        Kind::Link | Kind::Special => return Ok(Attributes::basic(meta)),
    };
    Ok(Attributes::of(&handle).map_err(|cause| slot.fault(cause))?)
}

/// Whether giving `wanted` to what has `present` would change nothing but its time.
pub fn has_attributes(present: &Attributes, wanted: &Attributes) -> bool {
    let extended = |attributes: &Attributes| attributes.extended.clone().map(std::collections::BTreeSet::from_iter);
    present.mode == wanted.mode
        && present.owner.zip(wanted.owner).is_none_or(|(a, b)| a == b)
        && extended(present).zip(extended(wanted)).is_none_or(|(a, b)| a == b)
}
