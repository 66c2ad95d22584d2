//! Making a script's calls, telling from the disk whether one was made, and reversing it.
//!
//! Reversing goes by what the disk shows, and never overwrites or removes anything but the change's own content. So it is safe
//! long after a kill, and safe to repeat after another.

use std::io::Write;

use batas_boundary::{
    Access, Kind, Meta, Slot,
    disk::{self, Attributes, Flush},
};

use super::{
    Locked, Work,
    build::{Built, INEXACT, fails_to_give, file_with, sibling},
    changed_meanwhile,
    discard::{bring_into_sight, remove, sweep},
    journal::Journal,
    script::{slot_of, spot},
    withdraw::Expected,
};
use crate::{
    Error, Result,
    history::{Call, Phase, Script, Spot, Time},
    plan::{Content, Plan, Step, has_attributes},
};

pub struct Runner<'a> {
    pub work: &'a Work<'a>,
    pub plan: &'a mut Plan,
    pub flush: Flush,
    pub notices: Vec<String>,
    /// Whether the plan was changed to say what really happened.
    pub is_plan_amended: bool,
}

pub struct Failure {
    /// How many calls were made before the one that failed.
    pub made: usize,
    pub cause: Error,
    /// Whether the call that failed left a file with neither its old nor its new content.
    pub is_torn: bool,
}

/// How a file stands to its step.
#[derive(PartialEq)]
enum Holds {
    Old,
    New,
    /// The start of an append.
    PartOfTail,
    Other(Option<u128>),
}

impl Runner<'_> {
    pub fn run(&mut self, script: &Script, journal: &mut Journal) -> Result<(), Failure> {
        let failure = |made, cause| Failure { made, cause, is_torn: false };
        if script.first.len() + script.second.len() > 1 && !journal.keeps_history {
            journal.sync_always().map_err(|cause| failure(0, cause))?;
        }
        for (made, call) in script.first.iter().chain(&script.second).enumerate() {
            if made > 0 && made == script.first.len() {
                // After a power cut, the mark must not be ahead of the first round, nor behind the second.
                let marked =
                    self.flush().and_then(|()| journal.enter(Phase::Second)).and_then(|()| journal.sync_always());
                marked.map_err(|cause| failure(made, cause))?;
            }
            let mut is_torn = false;
            self.make(call, &mut is_torn).map_err(|cause| Failure { made, cause, is_torn })?;
        }
        Ok(())
    }

    /// Makes the change durable, marks it as made, and removes what it has set aside.
    pub fn conclude(&mut self, script: &Script, journal: &mut Journal) -> Result<()> {
        let has_several_calls = script.first.len() + script.second.len() > 1;
        // Or a power cut could leave a folder its old name, with half of its contents.
        let needs_order = has_several_calls || script.discards.iter().any(|discard| discard.entries.len() > 1);
        let mut synced = if needs_order { self.flush() } else { Ok(()) };
        let marked = if self.is_plan_amended {
            journal.record(self.plan, script, Phase::Made)
        } else {
            journal.enter(Phase::Made)
        };
        synced = synced.and(marked).and(if has_several_calls { journal.sync_always() } else { Ok(()) });
        for discard in &script.discards {
            self.notices.extend(remove(self.work, discard, &mut self.flush));
        }
        synced.and(self.flush())
    }

    /// Reverses the first `made` calls, and says whether the disk is now as it was before them.
    pub fn reverse(&mut self, script: &Script, made: usize, journal: &mut Journal) -> bool {
        let (mut is_whole, expected) = (true, Expected::of(self.plan, script));
        for call in script.second[..made.saturating_sub(script.first.len())].iter().rev() {
            let taken_back = match call {
                Call::Rename { from, to, .. } if expected.is_new(from) => self.withdraw(from, to, &expected),
                _ => self.take_back(call),
            };
            is_whole &= taken_back.unwrap_or(false);
        }
        if made >= script.first.len() && !script.second.is_empty() {
            let _ = self.flush().and_then(|()| journal.enter(Phase::First)).and_then(|()| journal.sync_always());
        }
        for call in script.first[..made.min(script.first.len())].iter().rev() {
            is_whole &= self.take_back(call).unwrap_or(false);
        }
        let _ = self.flush();
        is_whole
    }

    /// Where later work hides the answer, it is yes: the entry may hold the only copy of something.
    pub fn was_made(&self, call: &Call) -> bool {
        let meta = |spot: &Spot| slot_of(self.work, spot).and_then(|slot| Ok(slot.meta()?)).ok().flatten();
        match call {
            Call::Rename { from, file, .. } => {
                meta(from).is_none_or(|found| file.is_some_and(|file| file != (found.size, Time::from(found.modified))))
            }
            Call::MakeFolder { place } => meta(&spot(&place.0, None)).is_some(),
            Call::RemoveFolder { place, .. } => meta(&spot(&place.0, None)).is_none(),
            Call::Replace { step, temporary } => self.plan.steps.get(*step).is_some_and(|step| {
                meta(&spot(step.place(), Some(*temporary))).is_none() && self.look(step).ok() != Some(Holds::Old)
            }),
            Call::Overwrite { step } => {
                self.plan.steps.get(*step).is_some_and(|step| self.look(step).ok() == Some(Holds::New))
            }
            Call::SetAttributes { step, .. } => self.plan.steps.get(*step).is_some_and(|step| {
                let present = self.folder_of(step).ok().and_then(|folder| Attributes::of(&folder).ok());
                present.zip(step.new_attributes.as_ref()).is_some_and(|(present, new)| has_attributes(&present, new))
            }),
        }
    }

    fn make(&mut self, call: &Call, is_torn: &mut bool) -> Result<()> {
        let work = self.work;
        work.control.advance(1)?;
        match call {
            Call::Replace { step, temporary } => {
                let step = &self.plan.steps[*step];
                work.with_file(step.place(), |locked| {
                    step.seen.map_or(Ok(()), |seen| locked.confirm(seen))?;
                    locked.slot.replace(*temporary)?;
                    self.flush.name(&locked.slot);
                    Ok(())
                })
            }
            Call::Overwrite { step } => {
                let place = self.plan.steps[*step].place().clone();
                work.with_file(&place, |locked| self.overwrite(*step, locked, is_torn))
            }
            Call::Rename { from, to, file } => {
                let (source, destination) = (slot_of(work, from)?, slot_of(work, to)?);
                // The lock keeps an edit from putting the file back under its old name. One that cannot be opened
                // can still be renamed.
                let is_held = work.held.is_some_and(|held| held.slot.location().path() == from.place.0.path());
                let locked = match (from.temporary.is_none() && !is_held).then(|| Locked::open(&source, work.control)) {
                    Some(Err(cause)) if super::io_kind(&cause) == Some(std::io::ErrorKind::PermissionDenied) => None,
                    other => other.transpose()?.flatten(),
                };
                if locked
                    .as_ref()
                    .zip(*file)
                    .is_some_and(|(now, then)| (now.meta.size, now.meta.modified.into()) != then)
                {
                    return Err(changed_meanwhile(&source.shown()));
                }
                self.rename(&source, &destination)
            }
            Call::MakeFolder { place } => {
                let slot = work.places.slot(&place.0)?;
                slot.create_dir(0o777)?;
                self.flush.name(&slot);
                Ok(())
            }
            Call::RemoveFolder { place, .. } => {
                let slot = work.places.slot(&place.0)?;
                slot.remove_dir()?;
                self.flush.name(&slot);
                Ok(())
            }
            Call::SetAttributes { step, .. } => {
                let step = &self.plan.steps[*step];
                let folder = self.folder_of(step)?;
                self.notices.extend(fails_to_give(step.new_attributes.as_deref(), &folder).then(|| INEXACT.to_owned()));
                // Not every system syncs folders.
                let _ = disk::sync(&folder);
                Ok(())
            }
        }
    }

    /// Takes back the rename that gave something new its name. What the person has since written there stays theirs.
    fn withdraw(&mut self, from: &Spot, to: &Spot, expected: &Expected) -> Result<bool> {
        let temporary = slot_of(self.work, from);
        let Some(named) = slot_of(self.work, to).ok().filter(|slot| matches!(slot.meta(), Ok(Some(_)))) else {
            return Ok(true);
        };
        // It never got its name, unless a rename is a new link and then a removal, and the kill came between the two.
        let waiting = temporary.as_ref().ok().and_then(|slot| slot.meta().ok()?);
        if waiting.as_ref().is_some_and(|meta| !is_second_name(meta, &named)) {
            return Ok(true);
        }
        let sorted = expected.sort(self.work, &named);
        match &sorted.others[..] {
            // In one step where that can be done. It is swept with the rest.
            [] if waiting.is_none() && temporary.is_ok_and(|temporary| self.rename(&named, &temporary).is_ok()) => {}
            [] => sorted.remove_own(),
            others => {
                sorted.remove_own();
                let kept =
                    |place| format!("{} was kept, since it is not as batas wrote it.", self.work.places.shown(place));
                self.notices.extend(others.iter().map(kept));
            }
        }
        self.flush.name(&named);
        Ok(!sorted.others.is_empty() || named.meta()?.is_none())
    }

    fn folder_of(&self, step: &Step) -> Result<std::fs::File> {
        Ok(self.work.places.slot(step.to.as_ref().unwrap_or(step.place()))?.open_dir_handle()?)
    }

    /// Says whether the call's effect is now gone. One that was never made has none.
    fn take_back(&mut self, call: &Call) -> Result<bool> {
        let work = self.work;
        work.control.advance(1)?;
        match call {
            Call::Rename { from, to, .. } => {
                let Some(current) = slot_of(work, to).ok().filter(|slot| matches!(slot.meta(), Ok(Some(_)))) else {
                    return Ok(to.temporary.is_some() || !self.was_made(call));
                };
                let former = slot_of(work, from);
                match (&former, former.as_ref().ok().and_then(|slot| slot.meta().ok()?)) {
                    (Ok(former), None) => self.rename(&current, former).map(|()| true),
                    // Where a rename is a new link and then a removal, the kill came between the two.
                    (Ok(_), Some(meta))
                        if is_second_name(&meta, &current) && to.temporary.or(from.temporary).is_some() =>
                    {
                        Ok(current.remove_file().is_ok())
                    }
                    _ if to.temporary.is_none() => Ok(former.is_ok()),
                    // On FAT an empty file claims the name first.
                    (Ok(_), Some(_))
                        if current.meta()?.is_some_and(|meta| meta.kind == Kind::File && meta.size == 0) =>
                    {
                        Ok(current.remove_file().is_ok())
                    }
                    _ => {
                        self.notices.push(bring_into_sight(work, &current, &from.place.0));
                        Ok(false)
                    }
                }
            }
            Call::MakeFolder { place } => Ok(!self.was_made(call) || work.places.slot(&place.0)?.remove_dir().is_ok()),
            Call::SetAttributes { step, .. } => {
                let Some(step) = self.plan.steps.get(*step).filter(|_| self.was_made(call)) else { return Ok(true) };
                Ok(!fails_to_give(step.old_attributes.as_deref(), &self.folder_of(step)?))
            }
            Call::RemoveFolder { place, attributes } => {
                let slot = work.places.slot(&place.0)?;
                if slot.meta()?.is_none() {
                    slot.create_dir(0o777)?;
                    let _ = attributes
                        .clone()
                        .map(Attributes::from)
                        .zip(slot.open_dir_handle().ok())
                        .map(|(a, f)| a.give_to(&f));
                }
                Ok(true)
            }
            Call::Replace { step, .. } | Call::Overwrite { step } if *step >= self.plan.steps.len() => Ok(false),
            Call::Replace { step, temporary } => {
                let (step, temporary) = (&self.plan.steps[*step], *temporary);
                let is_waiting = slot_of(work, &spot(step.place(), Some(temporary)))?.meta()?.is_some();
                work.with_lock(step.place(), |locked| {
                    match locked.map(|locked| holds(work, locked, step)).transpose()? {
                        Some(Holds::New) if !is_waiting => {
                            locked.map_or(Ok(()), |locked| put_back(work, locked, step, temporary)).map(|()| true)
                        }
                        found => Ok(is_waiting || found == Some(Holds::Old)),
                    }
                })
            }
            Call::Overwrite { step: index } => {
                let place = self.plan.steps[*index].place().clone();
                work.with_file(&place, |locked| self.take_back_overwrite(*index, locked))
            }
        }
    }

    fn overwrite(&mut self, index: usize, locked: &Locked, is_torn: &mut bool) -> Result<()> {
        let (work, step) = (self.work, &mut self.plan.steps[index]);
        step.seen.map_or(Ok(()), |seen| locked.confirm(seen))?;
        let revision = &mut step.revisions[0];
        let (Some(old), Some(new)) = (&revision.old, &revision.new) else { return Ok(()) };
        let fault = |cause| Error::from(locked.slot.fault(cause));
        let is_append = revision.at.is_some() && old.size == 0;
        let file = locked.open_again(if is_append { Access::Append } else { Access::Write })?;
        let outcome = if is_append {
            // A logger that takes no lock may have added lines meanwhile, and those must never be cut off.
            let end = Meta::of(&file).map_err(fault)?.size;
            self.is_plan_amended |= revision.at.replace(end) != Some(end);
            let written =
                new.stream(work.places)?.each_chunk(work.control, |_, chunk| (&file).write_all(chunk).map_err(fault));
            written.and_then(|_| disk::sync_data(&file).map_err(fault))
        } else {
            // Past a size limit the old bytes cannot be written again, but nor were they overwritten.
            let at = revision.at.unwrap_or(0);
            write_over(work, locked, &file, at, new).inspect_err(|_| drop(write_over(work, locked, &file, at, old)))
        };
        if outcome.is_err() {
            drop(file);
            let file = locked
                .hold
                .file()
                .map_or_else(|| locked.open_again(Access::Read), |file| file.try_clone().map_err(fault))?;
            let now = Locked {
                meta: Meta::of(&file).map_err(fault)?,
                slot: locked.slot.clone(),
                hold: disk::Hold::Open(file),
            };
            *is_torn = !self.take_back_overwrite(index, &now).unwrap_or(false);
        }
        outcome
    }

    fn take_back_overwrite(&mut self, index: usize, locked: &Locked) -> Result<bool> {
        let step = &mut self.plan.steps[index];
        let found = holds(self.work, locked, step)?;
        let revision = &mut step.revisions[0];
        let at = revision.at.unwrap_or(0);
        match (found, &revision.old, &mut revision.new) {
            (Holds::Old, ..) => Ok(true),
            (Holds::New | Holds::PartOfTail, Some(old), _) => {
                write_over(self.work, locked, &locked.open_again(Access::Write)?, at, old).map(|()| true)
            }
            // Torn, or changed by someone since: there is no telling. History gets what is there, so an undo can restore it.
            (Holds::Other(hash), _, Some(new)) if revision.at.is_none() => {
                *new = Content { size: locked.meta.size, hash, data: crate::plan::Data::Missing };
                Ok(false)
            }
            _ => Ok(false),
        }
    }

    fn look(&self, step: &Step) -> Result<Holds> {
        self.work.with_file(step.place(), |locked| holds(self.work, locked, step))
    }

    fn rename(&mut self, from: &Slot, to: &Slot) -> Result<()> {
        from.rename_to(to)?;
        self.flush.name(to);
        self.flush.name(from);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.flush.finish().map_err(|cause| Error::refused(cause.to_string()))
    }
}

fn is_second_name(meta: &Meta, other: &Slot) -> bool {
    meta.kind == Kind::File
        && meta.links > 1
        && other.meta().ok().flatten().is_some_and(|other| other.is_same_file(meta))
}

fn holds(work: &Work, locked: &Locked, step: &Step) -> Result<Holds> {
    let at = step.revisions.first().and_then(|revision| revision.at);
    let found = locked.rest(at.unwrap_or(0))?.digest(work.control)?;
    let is = |content: Option<&Content>| content.is_some_and(|content| content.equals(&found));
    let starts = |tail: &Content| {
        let start = tail.stream(work.places).and_then(|tail| tail.first(found.size).digest(work.control));
        at.is_some() && start.is_ok_and(|start| start.equals(&found))
    };
    Ok(if locked.meta.size < at.unwrap_or(0) {
        Holds::Other(None)
    } else if is(step.old_content()) && !(is(step.new_content()) && has_other_mode(&locked.meta, step)) {
        Holds::Old
    } else if is(step.new_content()) {
        Holds::New
    } else if step.new_content().is_some_and(starts) {
        Holds::PartOfTail
    } else {
        Holds::Other(found.hash)
    })
}

/// Tells the two sides of a file that is made again with the same content.
fn has_other_mode(meta: &Meta, step: &Step) -> bool {
    step.old_attributes.as_ref().is_some_and(|old| old.mode != meta.mode)
}

/// Gives a replaced file its old content again, in one step.
fn put_back(work: &Work, locked: &Locked, step: &Step, temporary: u64) -> Result<()> {
    let old = step.old_content().ok_or_else(|| changed_meanwhile(&locked.slot.shown()))?;
    let seen = step.seen.map(|seen| Attributes {
        mode: seen.mode,
        owner: None,
        modified: Some(seen.modified),
        extended: None,
    });
    let (at, beside) = (step.revisions[0].at.unwrap_or(0), locked.slot.temporary(temporary));
    sweep(work, &spot(step.place(), Some(temporary)));
    let (file, _) = match step.old_attributes.as_deref() {
        None => sibling(work, &beside, &locked.open_again(Access::Read)?, at, old, seen.as_ref())?,
        given => file_with(work, &beside, Some(locked.rest(0)?.first(at)), old, given, &mut Built::default())?,
    };
    disk::sync(&file).map_err(|cause| locked.slot.fault(cause))?;
    locked.slot.replace(temporary)?;
    Ok(locked.slot.sync_parent()?)
}

fn write_over(work: &Work, locked: &Locked, file: &std::fs::File, at: u64, content: &Content) -> Result<()> {
    let fault = |cause| Error::from(locked.slot.fault(cause));
    content.stream(work.places)?.write_to(file, at, work.control, &fault)?;
    file.set_len(at + content.size).and_then(|()| disk::sync(file)).map_err(fault)
}
