//! Removing what lies under a temporary name.

use std::{ops::ControlFlow, path::PathBuf};

use batas_boundary::{
    Kind, Location, Meta, Slot,
    disk::{Flush, set_mode},
};

use super::{Work, script::slot_of};
use crate::{
    Result,
    history::{Discard, Spot, Time},
};

/// Removes what a change has set aside, as far as that is still what history saved. Anything else gets a name again,
/// and the remark on that is returned.
pub fn remove(work: &Work, discard: &Discard, flush: &mut Flush) -> Option<String> {
    let top = slot_of(work, &discard.spot).ok()?;
    for (beneath, file) in discard.entries.iter().rev() {
        let _ = work.control.advance(1);
        let _ = below(&top, beneath.path()).and_then(|slot| match slot.meta()? {
            Some(meta) if meta.kind == Kind::Directory => Ok(slot.remove_dir()?),
            Some(meta) if is_as_saved(&meta, *file, beneath.path().as_os_str().is_empty()) => Ok(slot.remove_file()?),
            _ => Ok(()),
        });
    }
    flush.name(&top);
    top.meta().ok()??;
    Some(bring_into_sight(work, &top, &discard.was.0))
}

/// Gives what lies under a temporary name, where no caller could reach it, its old name or one like that.
pub fn bring_into_sight(work: &Work, temporary: &Slot, was: &Location) -> String {
    let beside = temporary.location();
    let name = was.beneath.file_name().unwrap_or_default().to_string_lossy();
    let others =
        (1..100).map(|number| beside.with_beneath(beside.beneath.with_file_name(format!("{name}.kept-{number}"))));
    let is_renamed = |to: &Location| work.places.slot(to).is_ok_and(|to| temporary.rename_to(&to).is_ok());
    let place = match [was.clone()].into_iter().chain(others).find(is_renamed) {
        Some(place) => work.places.shown(&place),
        None => format!("{}, beside {}", temporary.name().display(), temporary.shown()),
    };
    format!(
        "Some of {} changed meanwhile, or could not be removed or put back. It is at {place}.",
        work.places.shown(was)
    )
}

/// Removes something that batas built, however far it got.
pub fn sweep(work: &Work, spot: &Spot) {
    let Ok(top) = slot_of(work, spot) else { return };
    let (mut pending, mut folders) = (vec![PathBuf::new()], Vec::new());
    while let Some(beneath) = pending.pop() {
        let _ = work.control.advance(1);
        let _ = below(&top, beneath.clone()).and_then(|slot| match slot.meta()? {
            Some(meta) if meta.kind == Kind::Directory => {
                let _ = slot.open_dir_handle().map(|folder| set_mode(&folder, 0o700));
                folders.push(beneath.clone());
                Ok(slot.open_dir()?.list(|name, _| {
                    pending.push(beneath.join(name));
                    ControlFlow::Continue(())
                })?)
            }
            Some(_) => Ok(slot.remove_file()?),
            None => Ok(()),
        });
    }
    for beneath in folders.into_iter().rev() {
        let _ = below(&top, beneath).map(|slot| slot.remove_dir());
    }
}

pub fn below(top: &Slot, beneath: PathBuf) -> Result<Slot> {
    Ok(if beneath.as_os_str().is_empty() { top.clone() } else { top.below(&beneath)? })
}

/// A file that was renamed itself has just been compared under its lock, and on some disks a rename changes its time.
fn is_as_saved(meta: &Meta, file: Option<(u64, Time)>, was_renamed: bool) -> bool {
    match file {
        Some((size, modified)) => meta.size == size && (was_renamed || Time::from(meta.modified) == modified),
        None => meta.kind == Kind::Link,
    }
}
