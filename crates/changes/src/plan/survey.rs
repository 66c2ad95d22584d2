//! An entry and all that is below it, as the steps that would delete it. No link is followed, and no content is read.

use std::{ops::ControlFlow, path::Path};

use batas_boundary::{Kind, Target, disk::Attributes};

use super::{Content, Places, Revision, Stamp, Step};
use crate::{Control, Error, Result};

/// A plan is held in memory.
pub const MAX_ENTRIES: usize = 250_000;
const MAX_PATH_BYTES: usize = 64 << 20;
/// Each entry is judged at every level above it, so the work grows with the cube of the depth.
pub const MAX_DEPTH: usize = 512;

/// Each folder comes before what it holds. What `includes` turns down is left out, with all that is in it.
pub fn survey(places: &Places, top: &Target, control: &Control, includes: &dyn Fn(&Path) -> bool) -> Result<Vec<Step>> {
    let (mut steps, mut pending, mut path_bytes) = (Vec::new(), vec![(top.location(), 0)], 0);
    let too_large = |limit: &str| {
        Error::refused(format!("{} holds more than one call can take ({limit}). Handle it in parts.", top.shown()))
    };
    while let Some((location, depth)) = pending.pop() {
        control.advance(1)?;
        let found = places.original(&location)?;
        let meta = found.existing()?;
        let mut step = Step::new(Some(location), None, meta.kind);
        step.old_attributes = Some(Box::new(Attributes::basic(meta)));
        match meta.kind {
            Kind::Special => return Err(Error::special(&found.shown())),
            Kind::Link => step.link = Some(found.read_link()?),
            Kind::File => {
                step.seen = Some(Stamp::of(meta));
                step.revisions = vec![Revision::whole(Some(Content::on_disk(step.place().clone(), meta.size)), None)];
            }
            Kind::Directory if depth == MAX_DEPTH => return Err(too_large("512 levels")),
            Kind::Directory => {
                let (first, mut fits) = (pending.len(), true);
                found.open_dir()?.list_whole(|name, _| {
                    let below = step.place().join(name.as_ref());
                    path_bytes += below.beneath.as_os_str().len();
                    pending.extend(includes(&below.path()).then_some((below, depth + 1)));
                    fits = steps.len() + pending.len() < MAX_ENTRIES && path_bytes < MAX_PATH_BYTES;
                    if fits { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                })?;
                if !fits {
                    return Err(too_large("250000 entries, or 64 MiB of paths"));
                }
                pending[first..].sort_unstable_by(|(a, _), (b, _)| b.beneath.as_os_str().cmp(a.beneath.as_os_str()));
            }
        }
        steps.push(step);
    }
    Ok(steps)
}
