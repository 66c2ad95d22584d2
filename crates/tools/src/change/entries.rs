//! The tools that make, move, copy and delete entries.

use std::{borrow::Cow, ops::ControlFlow};

use batas_boundary::{Kind, Location, Target, disk::Attributes};

use super::planner::{Planner, change, folders_and};
use crate::{
    Context, Error, Form, Reply, Result,
    apply::Done,
    near::near_paths,
    plan::{Plan, Step, carried, identity, survey},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Move,
    Copy,
}

pub fn create_directory(cx: &Context, path: &str) -> Result<Reply> {
    let (done, ()) = change(cx, "create_directory", |planner| Ok((plan_folder(planner, path)?, ())))?;
    Ok(done.reply(format!("Successfully created directory {}", named(cx, path))))
}

pub fn move_file(cx: &Context, source: &str, destination: &str) -> Result<Reply> {
    let (done, ()) = change(cx, "move_file", |planner| {
        let from = planner.view.entry_target(source)?;
        let to = planner.view.destination(destination, &from)?;
        if from.meta().is_some_and(|meta| meta.kind == Kind::File) {
            check_not_folder_name(destination, &to)?;
        }
        Ok((plan_move(planner, &from, &to)?, ()))
    })?;
    Ok(done.reply(format!("Successfully moved {} to {}", named(cx, source), named(cx, destination))))
}

pub fn copy_file(cx: &Context, source: &str, destination: &str) -> Result<Reply> {
    let (done, ()) = change(cx, "copy_file", |planner| {
        let (to, from) = (planner.view.entry_target(destination)?, planner.view.original(source)?);
        if from.existing()?.kind == Kind::Directory {
            let shown = from.shown();
            return Err(Error::refused(format!(
                "Cannot copy a directory: {shown}. The copy step of apply_changes can."
            )));
        }
        check_not_folder_name(destination, &to)?;
        Ok((plan_copy(planner, &from, &to)?, ()))
    })?;
    Ok(Done { version: None, ..done }.reply(format!(
        "Successfully copied {} to {}",
        named(cx, source),
        named(cx, destination)
    )))
}

pub fn delete_path(cx: &Context, path: &str, recursive: bool) -> Result<Reply> {
    cx.recorder.history()?;
    let (done, ()) = change(cx, "delete_path", |planner| {
        Ok((plan_delete(planner, &planner.view.entry_target(path)?, recursive)?, ()))
    })?;
    Ok(done.reply(format!("Successfully deleted {}", named(cx, path))))
}

pub(super) fn plan_folder(planner: &Planner, path: &str) -> Result<Plan> {
    match planner.view.folder_target(path)? {
        Some(target) => folders_and(target.missing_parents(), [Step::new_folder(target.location())]),
        None => Ok(Plan::default()),
    }
}

pub(super) fn plan_move(planner: &Planner, from: &Target, to: &Target) -> Result<Plan> {
    from.check_parent()?;
    let step =
        Step { identity: identity(from), ..Step::relocate(from.location(), to.location(), from.existing()?.kind) };
    check_destination("move", from, to)?;
    remark_on_parents(planner, to);
    planner.with_parents(to, [step])
}

pub(super) fn plan_copy(planner: &Planner, from: &Target, to: &Target) -> Result<Plan> {
    from.existing()?;
    check_destination("copy", from, to)?;
    remark_on_parents(planner, to);
    let (top, destination) = (from.location().path(), to.location());
    let copy = |original: Step| {
        let place: Location = carried(&original.place().path(), &top, &destination);
        // A folder stays open to its owner, who could otherwise not even delete the copy.
        let opened = if original.kind == Kind::Directory { 0o700 } else { 0 };
        let attributes = original.old_attributes.as_ref().map(|old| Attributes {
            mode: old.mode & 0o777 | opened,
            owner: None,
            modified: old.modified,
            extended: None,
        });
        let sources = original.old_content().map(|_| original.place().clone()).into_iter().collect();
        Step { to: Some(place), new_attributes: attributes.map(Box::new), sources, ..original.inverse() }
    };
    planner.with_parents(to, survey(&planner.places(), from, planner.cx.control, &|_| true)?.into_iter().map(copy))
}

pub(super) fn plan_delete(planner: &Planner, target: &Target, recursive: bool) -> Result<Plan> {
    target.check_parent()?;
    match target.existing()?.kind {
        Kind::Directory if !recursive && !is_empty(target)? => {
            let shown = target.shown();
            return Err(Error::refused(format!("{shown} is not empty. Pass recursive: true to delete all in it.")));
        }
        Kind::Directory => planner.view.check_contents_of(target, None, &|| planner.cx.control.advance(1).is_ok())?,
        Kind::File => drop(planner.open(target)?),
        Kind::Link | Kind::Special => {}
    }
    let steps = survey(&planner.places(), target, planner.cx.control, &|_| true)?;
    if !recursive && steps.len() > 1 {
        return Err(crate::apply::changed_meanwhile(&target.shown()));
    }
    Ok(Plan { steps })
}

/// A caller's path for the reply. The reference server gives it back as it was sent.
pub(super) fn named<'a>(cx: &Context, path: &'a str) -> Cow<'a, str> {
    match cx.form {
        Form::Agent => cx.policy.echo(path),
        Form::Reference => path.into(),
    }
}

/// Keeps a new file from getting the name that was meant for its folder.
pub(super) fn check_not_folder_name(path: &str, target: &Target) -> Result<()> {
    if target.meta().is_none() && path.ends_with(std::path::is_separator) {
        let shown = target.shown();
        return Err(Error::refused(format!("{shown}/ names a folder. Nothing was changed. Add the file's own name.")));
    }
    Ok(())
}

/// Where parents are made unasked, a misspelt folder would go unnoticed. Many steps in one call are not worth a listing each.
pub(super) fn remark_on_parents(planner: &Planner, target: &Target) {
    if !planner.makes_parents || planner.earlier.is_some() {
        return;
    }
    let Some(new) = target.missing_parents().first().and_then(|folder| planner.view.show(folder)) else { return };
    let digits = |path: &str| path.matches(|c: char| c.is_ascii_digit()).collect::<String>();
    // A folder for another year or version is no typo.
    let is_rival = |path: &String| digits(path) == digits(&new) && planner.view.open_dir(path).is_ok();
    if let Some(rival) = near_paths(planner.cx, &new).into_iter().find(is_rival) {
        planner.notice(format!("The folder {new} is new. Did you mean {rival}?"));
    }
}

fn is_empty(folder: &Target) -> Result<bool> {
    let mut is_empty = true;
    folder.open_dir()?.list(|_, _| {
        is_empty = false;
        ControlFlow::Break(())
    })?;
    Ok(is_empty)
}

fn check_destination(verb: &str, from: &Target, to: &Target) -> Result<()> {
    if to.meta().is_some() {
        return Err(batas_boundary::Error::Exists(to.shown()).into());
    }
    if to.location().path().starts_with(from.location().path()) {
        return Err(Error::refused(format!("Cannot {verb} {} into itself.", from.shown())));
    }
    Ok(to.check_arrival(from)?)
}
