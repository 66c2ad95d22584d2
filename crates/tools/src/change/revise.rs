//! What the tools that change an existing file share: opening it as the caller last saw it, and replying with the diff.

use std::{ffi::OsStr, path::Path};

use batas_boundary::{Meta, ReadFile, Target, printable_path};
use batas_documents::{Kind, Packing};

use super::planner::{Planner, change};
use crate::{
    Context, Error, Reply, Result,
    apply::{Done, check_write_permission},
    edit::{Edited, Report},
    plan::{Content, MAX_EDIT_BYTES, Plan, Step, Stream},
    version::version,
};

/// What every tool that edits a file is told.
pub(super) struct EditCall<'a> {
    pub path: &'a str,
    pub expected_version: Option<&'a str>,
    pub dry_run: bool,
}

/// Works out what a file becomes, and the diff.
type Revise<'a> = &'a dyn Fn(&Planner, ReadFile, Report) -> Result<(Edited, String)>;

/// A tool that changes one existing file, and replies with the diff.
pub(super) fn revise_file(cx: &Context, tool: &str, args: &EditCall, revise: Revise) -> Result<Reply> {
    let (mut done, outcome) = if args.dry_run {
        // A preview changes nothing, so it needs only the right to read.
        let planner = Planner::new(cx, cx.policy, None, false);
        let file = cx.policy.open_file(args.path)?;
        check_version(&planner, args.expected_version, None, Some(file.meta()), &printable_path(file.shown()))?;
        (Done::default(), edited(&planner, file, revise, cx.payload_bytes())?)
    } else {
        change(cx, tool, |planner| plan_revision(planner, args, revise, cx.payload_bytes()))?
    };
    done.version.get_or_insert(outcome.old_version);
    let mut reply = done.reply(outcome.diff);
    if outcome.edited.is_diff_cut {
        reply = reply.field("truncated", true).notice("The diff is cut short at the reply limit; the edits are not.");
    }
    Ok(outcome.edited.notices.into_iter().fold(reply, Reply::notice))
}

pub(super) struct EditOutcome {
    pub edited: Edited,
    diff: String,
    old_version: String,
}

pub(super) fn plan_revision(
    planner: &Planner,
    args: &EditCall,
    revise: Revise,
    diff_bytes: usize,
) -> Result<(Plan, EditOutcome)> {
    let target = planner.view.target(args.path)?;
    target.check_parent()?;
    let file = open_to_change(planner, &target, args.expected_version.filter(|_| target.meta().is_some()))?;
    let file = file.ok_or_else(|| batas_boundary::Error::NotFound(target.shown()))?;
    let meta = file.meta().clone();
    let mut outcome = edited(planner, file, revise, diff_bytes).map_err(|error| match error {
        Error::Refused(message) if planner.earlier.is_some() && target.is_unwritten() => {
            Error::Refused(format!("{message}\nThat is the file as the earlier steps leave it, not as it is on disk."))
        }
        other => other,
    })?;
    let step = outcome.edited.bytes.take().map(|bytes| Step::rewrite(target.location(), &meta, Content::of(bytes)));
    Ok((Plan { steps: step.into_iter().collect() }, outcome))
}

fn edited(planner: &Planner, file: ReadFile, revise: Revise, diff_bytes: usize) -> Result<EditOutcome> {
    let (shown, old_version) = (printable_path(file.shown()), version(file.meta()));
    let report = Report { shown: &shown, diff_bytes, form: planner.cx.form };
    let (edited, diff) = revise(planner, file, report)?;
    Ok(EditOutcome { edited, diff, old_version })
}

/// All of a file that is to be changed as text.
pub(super) fn read_to_edit(cx: &Context, file: ReadFile) -> Result<Vec<u8>> {
    let path = file.shown().to_owned();
    check_size(&printable_path(&path), file.meta().size)?;
    let bytes = Stream::rest_of(file, 0).to_vec(cx.control)?;
    check_not_document(&bytes, path.file_name().unwrap_or_default(), &printable_path(&path))?;
    Ok(bytes)
}

pub(super) fn open_to_change(
    planner: &Planner,
    target: &Target,
    expected_version: Option<&str>,
) -> Result<Option<ReadFile>> {
    let file = planner.open(target)?;
    if file.is_some() {
        check_write_permission(target)?;
    }
    check_version(planner, expected_version, Some(target), file.as_ref().map(ReadFile::meta), &target.shown())?;
    Ok(file)
}

fn check_version(
    planner: &Planner,
    expected: Option<&str>,
    target: Option<&Target>,
    found: Option<&Meta>,
    shown: &str,
) -> Result<()> {
    let Some(expected) = expected.filter(|expected| !expected.is_empty()) else { return Ok(()) };
    // The caller read the file before the call, so what its own earlier steps did to it does not count.
    let before_the_call = || {
        let first = planner.earlier?.first_location(&target?.location())?;
        planner.cx.policy.original_at(&first).ok()?.meta().map(version)
    };
    if found.is_some_and(|meta| version(meta) == expected || before_the_call().as_deref() == Some(expected)) {
        return Ok(());
    }
    Err(Error::refused(format!(
        "{shown} has {} since expectedVersion was read. Nothing was written. Read it again, and work from what it holds now.",
        if found.is_some() { "changed" } else { "been removed" }
    )))
}

pub(super) fn check_size(shown: &str, size: u64) -> Result<()> {
    if size > MAX_EDIT_BYTES {
        return Err(Error::refused(format!("{shown} has {size} bytes. Files over 64 MiB cannot be edited.")));
    }
    Ok(())
}

/// `Kind::of` is the readers' rule too, and itself decides how much of the start counts.
pub(super) fn check_not_document(start: &[u8], name: &OsStr, shown: &str) -> Result<()> {
    // Under a name such as `output`, text is as good as what the file holds now. A mail has members, but is text.
    if Packing::of(start, name).is_some_and(|packing| !matches!(packing, Packing::Mail))
        && Path::new(name).extension().is_some()
    {
        return Err(Error::refused(format!(
            "Refused: text written to {shown} would destroy the archive. The extract and pack steps of apply_changes \
             take files out of one, and make a new one."
        )));
    }
    Kind::of(start, name).map_or(Ok(()), |kind| {
        let other = if matches!(kind, Kind::Docx | Kind::Pptx) { ", or change its text with edit_file" } else { "" };
        Err(Error::refused(format!(
            "Refused: text written to {shown} would destroy the {}. Write the text to a new file instead{other}.",
            kind.label()
        )))
    })
}
