//! Making everything new under temporary names, so that a full disk stops a change before anything has moved.

use std::{collections::HashMap, fs::File, path::Path};

use batas_boundary::{
    Access, Kind, Meta, Slot,
    disk::{self, Attributes, Flush},
};

use super::{
    Actor, Work, changed_meanwhile,
    discard::sweep,
    script::{NewNode, NewTree, Obstacles, rules_out_rename, slot_of, spot},
};
use crate::{
    Error, Result,
    history::{Call, Script},
    plan::{Content, Plan, Stamp, Step, Stream},
};

pub(super) const INEXACT: &str = "Some owners, modes or extended attributes could not be set as they were.";
const LINKS_REMARKED_ON: usize = 3;

#[derive(Default)]
pub struct Built {
    pub bytes: u64,
    pub notices: Vec<String>,
    pub has_work: bool,
    /// The file, if the plan writes only one. It stays locked, so the next change to it waits until this one is in
    /// history, and it is synced side by side with the entry.
    only: Option<(File, Slot)>,
    is_inexact: bool,
}

impl Built {
    pub fn sync(&mut self, flush: &mut Flush) -> Result<()> {
        if let Some((file, slot)) = &self.only {
            disk::sync(file).map_err(|cause| slot.fault(cause))?;
        }
        flush.finish().map_err(|cause| Error::refused(format!("The disk did not take the new content: {cause}")))
    }

    fn keep(&mut self, file: File, slot: Slot, is_only: bool, flush: &mut Flush) -> Result<()> {
        // A mount such as rclone's finishes a file, and sets its time, only once it is closed.
        if is_only && slot.is_on_plain_disk() {
            (self.only, self.has_work) = (Some((file, slot)), true);
            return Ok(());
        }
        Ok(flush.file(&file, &slot).map_err(|cause| slot.fault(cause))?)
    }
}

/// Fills in the hashes of the plan's new contents. A file that cannot be replaced is marked to be overwritten instead.
pub fn build(
    actor: Actor,
    work: &Work,
    plan: &mut Plan,
    script: &mut Script,
    trees: &[NewTree],
    obstacles: &Obstacles,
    flush: &mut Flush,
) -> Result<Built> {
    let (mut built, is_only) = (Built::default(), matches!(&plan.steps[..], [only] if !only.is_move));
    for tree in trees {
        build_tree(work, tree, plan, is_only && tree.nodes.len() == 1, &mut built, flush)?;
    }
    for call in &script.second {
        if let Call::SetAttributes { step, temporary } = call {
            find_default_attributes(work, &mut plan.steps[*step], *temporary)?;
        }
    }
    // Which content each file that is written in place gets, so that two names of one file write it once.
    let mut overwritten = HashMap::new();
    let mut calls = Vec::with_capacity(script.first.len());
    for call in script.first.drain(..) {
        let Call::Replace { step: index, temporary } = call else {
            calls.push(call);
            continue;
        };
        let step = &mut plan.steps[index];
        let slot = work.places.slot(step.place())?;
        let old = slot.open(Access::Read)?;
        let meta = Meta::of(&old).map_err(|cause| slot.fault(cause))?;
        let revision = &step.revisions[0];
        let is_empty = |side: &Option<Content>| side.as_ref().is_none_or(|content| content.size == 0);
        // Another name of the file may lie outside the allowed directories.
        let only_resizes =
            revision.at.is_some() && (is_empty(&revision.old) || is_empty(&revision.new)) && meta.links == 1;
        built.bytes += step.new_content().map_or(0, |new| new.size);
        if step.is_remade() {
            if let Some(cause) = obstacles.in_place.get(&index) {
                return Err(Error::refused(format!("A new file cannot take the place of the old one: {cause}")));
            }
            let file = replacement(work, step, &slot.temporary(temporary), &old, &meta, &mut built)?;
            built.keep(file, slot.temporary(temporary), is_only, flush)?;
            calls.push(call);
            continue;
        }
        if !actor.in_place && (!only_resizes || obstacles.sizes_stay) {
            let cause = match obstacles.in_place.get(&index) {
                Some(cause) => cause.clone(),
                None => match replacement(work, step, &slot.temporary(temporary), &old, &meta, &mut built) {
                    Ok(file) => {
                        built.keep(file, slot.temporary(temporary), is_only, flush)?;
                        if meta.links > 1 && built.notices.len() < LINKS_REMARKED_ON {
                            let shown = slot.shown();
                            built
                                .notices
                                .push(format!("{shown} was a hard link. Its other names keep the old content."));
                        }
                        calls.push(call);
                        continue;
                    }
                    Err(cause) if rules_out_rename(&cause) => cause.to_string(),
                    Err(other) => return Err(other),
                },
            };
            sweep(work, &spot(step.place(), Some(temporary)));
            check_in_place(actor, &meta, &cause)?;
        }
        let hash = step.new_content().and_then(|new| new.hash);
        if hash.is_none() || overwritten.insert((meta.device, meta.inode), hash) != Some(hash) {
            calls.push(Call::Overwrite { step: index });
        }
    }
    script.first = calls;
    built.notices.extend(built.is_inexact.then(|| INEXACT.to_owned()));
    Ok(built)
}

/// The defaults depend on the umask and on the folder above, so only a new folder can show them.
fn find_default_attributes(work: &Work, step: &mut Step, temporary: u64) -> Result<()> {
    if step.new_attributes.is_none() {
        let sample = work.places.slot(step.place())?.temporary(temporary);
        sample.create_dir(0o777)?;
        let found = Attributes::of(&sample.open_dir_handle()?).map_err(|cause| sample.fault(cause))?;
        step.new_attributes = Some(Box::new(found));
        sample.remove_dir()?;
    }
    Ok(())
}

/// Builds a step's new content, with the attributes of the file that it replaces unless it has its own.
fn replacement(
    work: &Work,
    step: &mut Step,
    temporary: &Slot,
    old: &File,
    meta: &Meta,
    built: &mut Built,
) -> Result<File> {
    let is_remade = step.is_remade();
    let (at, new) = (step.revisions[0].at.unwrap_or(0), step.revisions[0].new.as_mut());
    let new = new.ok_or_else(|| changed_meanwhile(&temporary.shown()))?;
    // An append was planned for whatever end the file has, but a copy of the file is only good while that stays.
    if step.seen.replace(Stamp::of(meta)).map_or(meta.size != at, |seen| seen != Stamp::of(meta)) {
        return Err(changed_meanwhile(&temporary.shown()));
    }
    let head = Some(Stream::range(old, temporary.shown(), 0, at));
    let (file, hash) = match is_remade {
        true => file_with(work, temporary, head, new, step.new_attributes.as_deref(), built)?,
        false => sibling(work, temporary, old, at, new, None)?,
    };
    new.hash = hash;
    Ok(file)
}

/// A file that holds `head` and then `content`, and has no other file's attributes. Also gives the hash of `content`.
pub(super) fn file_with(
    work: &Work,
    slot: &Slot,
    head: Option<Stream>,
    content: &Content,
    attributes: Option<&Attributes>,
    built: &mut Built,
) -> Result<(File, Option<u128>)> {
    let (file, (hash, is_inexact)) = new_file(slot, first_mode(attributes) & 0o666, |file| {
        Ok((fill(work, slot, file, head.as_ref(), content)?, fails_to_give(attributes, file)))
    })?;
    built.is_inexact |= is_inexact;
    Ok((file, hash))
}

fn fill(work: &Work, slot: &Slot, file: &File, head: Option<&Stream>, content: &Content) -> Result<Option<u128>> {
    let fault = |cause| Error::from(slot.fault(cause));
    let at = head.map_or(Ok(0), |head| head.write_to(file, 0, work.control, &fault).map(|written| written.size))?;
    Ok(content.stream(work.places)?.write_to(file, at, work.control, &fault)?.hash)
}

/// What has attributes to come is private until then.
fn first_mode(attributes: Option<&Attributes>) -> u32 {
    if attributes.is_some() { 0o700 } else { 0o777 }
}

/// A copy is given only a mode and a time, and some disks have neither. That is not worth a remark.
pub(super) fn fails_to_give(attributes: Option<&Attributes>, file: &File) -> bool {
    attributes.is_some_and(|given| given.give_to(file).is_err() && given.owner.is_some())
}

/// A file to take the place of `old`: its first `at` bytes, then `content`. Also gives the hash of `content`.
pub(super) fn sibling(
    work: &Work,
    temporary: &Slot,
    old: &File,
    at: u64,
    content: &Content,
    given: Option<&Attributes>,
) -> Result<(File, Option<u128>)> {
    let fault = |cause| Error::from(temporary.fault(cause));
    let own = Attributes::of(old).map_err(fault)?.for_new_content();
    let attributes = match given {
        Some(given) => Attributes { mode: given.mode, modified: given.modified, ..own },
        None => own,
    };
    new_file(temporary, 0o600, |file| {
        let hash = fill(work, temporary, file, Some(&Stream::range(old, temporary.shown(), 0, at)), content)?;
        disk::carry_over(old, file).and_then(|()| attributes.give_to(file)).map_err(fault)?;
        Ok(hash)
    })
}

/// Where the system can, the file has no name until it is whole.
fn new_file<T>(slot: &Slot, mode: u32, fill: impl Fn(&File) -> Result<T>) -> Result<(File, T)> {
    let fill = |file: File| {
        let _ = disk::try_lock(&file);
        fill(&file).map(|result| (file, result))
    };
    match slot.create_unnamed(mode).map(fill).transpose()? {
        Some(unnamed) if slot.link_unnamed(&unnamed.0).is_ok() => Ok(unnamed),
        _ => fill(slot.create_file(mode)?),
    }
}

fn build_tree(
    work: &Work,
    tree: &NewTree,
    plan: &mut Plan,
    is_only: bool,
    built: &mut Built,
    flush: &mut Flush,
) -> Result<()> {
    let top = slot_of(work, &tree.spot)?;
    let slot_of =
        |node: &NewNode| if node.beneath.as_os_str().is_empty() { Ok(top.clone()) } else { top.below(&node.beneath) };
    for node in &tree.nodes {
        work.control.advance(1)?;
        let slot = slot_of(node)?;
        match (node.kind, &node.content) {
            (Kind::Directory, _) => slot.create_dir(first_mode(node.attributes.as_deref()))?,
            (_, Some(content)) => {
                let (file, hash) = file_with(work, &slot, None, content, node.attributes.as_deref(), built)?;
                let planned = plan.steps.get_mut(node.step).and_then(|step| step.revisions.last_mut()?.new.as_mut());
                planned.into_iter().for_each(|planned| planned.hash = hash);
                built.bytes += content.size;
                built.keep(file, slot, is_only, flush)?;
            }
            (_, None) => {
                let owner = node.attributes.as_ref().and_then(|given| given.owner);
                slot.create_link(node.link.as_deref().unwrap_or(Path::new("")), owner)?;
            }
        }
    }
    // Last and from the inside out, since a folder's mode may close it, and filling it changes its time.
    for node in tree.nodes.iter().rev().filter(|node| node.kind == Kind::Directory) {
        work.control.advance(1)?;
        let slot = slot_of(node)?;
        let folder = slot.open_dir_handle()?;
        built.is_inexact |= fails_to_give(node.attributes.as_deref(), &folder);
        // Not every system syncs folders.
        let _ = flush.file(&folder, &slot);
    }
    Ok(())
}

fn check_in_place(actor: Actor, meta: &Meta, cause: &str) -> Result<()> {
    let risk = if meta.links > 1 {
        "would change its other hard links too"
    } else if !actor.recorder.has_history() {
        "could lose it, since no history is kept"
    } else {
        return Ok(());
    };
    Err(Error::refused(format!(
        "The file cannot be replaced in one step with its owner and attributes ({cause}), and writing into it {risk}. \
         Nothing was changed. The user can allow that with --in-place."
    )))
}
