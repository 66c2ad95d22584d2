//! What a file is to hold once a step's revisions are made to what it holds now. Content decides, not times, so that
//! undos can be chained.

use std::ffi::OsStr;

use batas_boundary::Target;

use crate::{
    Control, Result,
    diff::merge,
    plan::{Content, Data, MAX_EDIT_BYTES, Places, Revision, Stream, is_same},
};

/// The error says what is in the way, and reads well after the file's name.
pub type Fitted<T> = std::result::Result<T, String>;

pub struct Reviser<'a> {
    pub places: &'a Places<'a>,
    pub control: &'a Control,
    pub name: &'a OsStr,
}

impl Reviser<'_> {
    /// The one revision that does to `file` what `revisions` did; `None` if the file is already so.
    pub fn revise(&self, file: Option<&Target>, revisions: &[Revision]) -> Result<Fitted<Option<Revision>>> {
        let size = file.and_then(Target::meta).map_or(0, |meta| meta.size);
        let tails_from = revisions.iter().map(|revision| revision.at).min().flatten().filter(|at| *at <= size);
        // A small file is taken whole unless its end is just as expected, since lines may have been added above.
        let is_exact =
            |at: u64| matches!(revisions, [only] if only.old.as_ref().is_some_and(|old| old.size == size - at));
        let mut outcome = Err("has changed since".to_owned());
        if let Some(at) = tails_from.filter(|at| size > MAX_EDIT_BYTES || is_exact(*at)) {
            outcome = self.revise_from(file, revisions, at)?.map(|revision| Revision { at: Some(at), ..revision });
        }
        let could_match = |side: &Option<Content>| side.as_ref().is_some_and(|content| content.size == size);
        if outcome.is_err()
            && (size <= MAX_EDIT_BYTES || revisions.iter().any(|one| could_match(&one.old) || could_match(&one.new)))
        {
            outcome = self.revise_from(file, revisions, 0)?;
        }
        Ok(outcome.map(|revision| (!is_same(&revision.old, &revision.new)).then_some(revision)))
    }

    fn revise_from(&self, file: Option<&Target>, revisions: &[Revision], start: u64) -> Result<Fitted<Revision>> {
        let read = |file: &Target| -> Result<_> {
            let found = Stream::rest_of(file.open_file()?, start).digest(self.control)?;
            Ok(Content { data: Data::Disk(file.location()), ..found })
        };
        let old = file.map(read).transpose()?;
        let mut now = old.clone();
        let is_done = revisions.last().is_some_and(|last| last.at.unwrap_or(0) == start && is_same(&last.new, &old));
        // One with the same on both sides only carries a change of attributes.
        for revision in revisions.iter().filter(|revision| !is_done && !is_same(&revision.old, &revision.new)) {
            let offset = revision.at.unwrap_or(0).saturating_sub(start);
            if offset == 0 && is_same(&now, &revision.old) {
                now = revision.new.clone();
            } else if offset > 0 || !is_same(&now, &revision.new) {
                match self.combine(now.as_ref(), revision, offset)? {
                    Ok(bytes) => now = Some(Content::of(bytes)),
                    Err(reason) => return Ok(Err(reason)),
                }
            }
        }
        Ok(Ok(Revision::whole(old, now)))
    }

    /// For a file that something else has changed since the revision was made.
    fn combine(&self, now: Option<&Content>, revision: &Revision, offset: u64) -> Result<Fitted<Vec<u8>>> {
        let (Some(now), Some(old), Some(new)) = (now, &revision.old, &revision.new) else {
            return Ok(Err("has been edited since, and would be deleted".to_owned()));
        };
        if [now, old, new].iter().any(|content| content.size > MAX_EDIT_BYTES) {
            return Ok(Err("has changed since, and is too large to merge".to_owned()));
        }
        let is_lost = |side: &Content| match side.data {
            Data::CopyOf(_) => side.read(self.places, self.control).is_err(),
            Data::Missing => side.size > 0,
            _ => false,
        };
        if is_lost(old) || is_lost(new) {
            return Ok(Err("has changed since, and history lacks the text that a merge needs".to_owned()));
        }
        let read = |content: &Content| content.read(self.places, self.control);
        let (now, old, new) = (read(now)?, read(old)?, read(new)?);
        Ok(match revision.at {
            None => merge(&old, &now, &new, self.name),
            Some(_) => {
                replace_tail(now, offset as usize, &old, &new).ok_or_else(|| "has changed since, at its end".to_owned())
            }
        })
    }
}

/// History has only the tail of an append, so where that has moved it is looked for.
fn replace_tail(mut bytes: Vec<u8>, offset: usize, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let is_lines = old.ends_with(b"\n") || old.ends_with(b"\n\0");
    let at = match bytes.get(offset..) {
        Some(rest) if rest == new => return Some(bytes),
        Some(rest) if rest == old || (is_lines && rest.starts_with(old)) => offset,
        _ if old.is_empty() => return None,
        _ => {
            let mut found = memchr::memmem::find_iter(&bytes, old);
            let at = found.next().filter(|_| found.next().is_none())?;
            let starts_line = at == 0 || bytes[..at].ends_with(b"\n") || bytes[..at].ends_with(b"\n\0");
            ((is_lines && starts_line) || at + old.len() == bytes.len()).then_some(at)?
        }
    };
    bytes.splice(at..at + old.len(), new.iter().copied());
    Some(bytes)
}
