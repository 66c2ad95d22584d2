//! The tools that put text into one file: `write_file`, `append_file` and `edit_file`.

use std::ffi::OsStr;

use batas_boundary::{Meta, ReadFile, Target, printable_path};
use batas_documents::Kind;
use serde::Deserialize;

use super::planner::{Planner, change};
use crate::{
    Context, Error, Reply, Result,
    apply::{Done, check_write_permission},
    edit::{self, EditArgs, Edited},
    plan::{Content, MAX_EDIT_BYTES, Plan, Revision, Step, Stream},
    text::{HEAD_BYTES, TextFormat},
    version::version,
};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WriteArgs<'a> {
    pub path: &'a str,
    pub content: &'a str,
    pub expected_version: Option<&'a str>,
}

pub fn write_file(cx: &Context, args: &WriteArgs) -> Result<Reply> {
    let (done, ()) = change(cx, "write_file", |planner| Ok((plan_write(planner, args)?, ())))?;
    Ok(done.reply(format!("Successfully wrote to {}", args.path)))
}

pub fn append_file(cx: &Context, args: &WriteArgs) -> Result<Reply> {
    let (mut done, ()) = change(cx, "append_file", |planner| Ok((plan_append(planner, args)?, ())))?;
    done.version = done.version.or_else(|| Some(version(&cx.policy.describe(args.path).ok()?.0)));
    Ok(done.reply(format!("Successfully appended to {}", args.path)))
}

pub fn edit_file(cx: &Context, args: &EditArgs) -> Result<Reply> {
    let (mut done, outcome) = if args.dry_run {
        // A preview changes nothing, so it needs only the right to read.
        let planner = Planner::new(cx, cx.policy, None, false);
        let file = cx.policy.open_file(args.path)?;
        check_version(&planner, args.expected_version, None, Some(file.meta()), &printable_path(file.shown()))?;
        (Done::default(), edited(&planner, file, args, cx.payload_bytes())?)
    } else {
        change(cx, "edit_file", |planner| plan_edit(planner, args, cx.payload_bytes()))?
    };
    done.version.get_or_insert(outcome.old_version);
    let mut reply = done.reply(outcome.diff);
    if outcome.edited.is_diff_cut {
        reply = reply.field("truncated", true).notice("The diff is cut short at the reply limit; the edits are not.");
    }
    Ok(outcome.edited.notices.into_iter().fold(reply, Reply::notice))
}

pub(super) fn plan_write(planner: &Planner, args: &WriteArgs) -> Result<Plan> {
    let target = planner.view.target(args.path)?;
    let Some(file) = open_to_change(planner, &target, args.expected_version)? else {
        return plan_new_file(planner, &target, args.content);
    };
    let (mark, text) = encoded_like(planner, &file, args.content)?;
    let bytes = if mark.is_empty() { text } else { [mark, text].concat() };
    Ok(Plan::of(Step::rewrite(target.location(), file.meta(), Content::of(bytes))))
}

pub(super) fn plan_append(planner: &Planner, args: &WriteArgs) -> Result<Plan> {
    let target = planner.view.target(args.path)?;
    let Some(file) = open_to_change(planner, &target, None)? else {
        return plan_new_file(planner, &target, args.content);
    };
    let (meta, (_, tail)) = (file.meta().clone(), encoded_like(planner, &file, args.content)?);
    if tail.is_empty() {
        return Ok(Plan::default());
    }
    if planner.is_direct() {
        return Ok(Plan::of(Step::revise(target.location(), Revision::append(meta.size, Content::of(tail)))));
    }
    // Later steps may read the file, so it has to be whole in the overlay.
    check_size(&target.shown(), meta.size)?;
    let mut bytes = Stream::rest_of(file, 0).to_vec(planner.cx.control)?;
    bytes.extend(tail);
    Ok(Plan::of(Step::rewrite(target.location(), &meta, Content::of(bytes))))
}

pub(super) struct EditOutcome {
    pub edited: Edited,
    diff: String,
    old_version: String,
}

/// The diff is given in at most `diff_bytes`.
pub(super) fn plan_edit(planner: &Planner, args: &EditArgs, diff_bytes: usize) -> Result<(Plan, EditOutcome)> {
    let target = planner.view.target(args.path)?;
    target.check_parent()?;
    let file = open_to_change(planner, &target, args.expected_version.filter(|_| target.meta().is_some()))?;
    let file = file.ok_or_else(|| batas_boundary::Error::NotFound(target.shown()))?;
    let meta = file.meta().clone();
    let mut outcome = edited(planner, file, args, diff_bytes)?;
    let step = outcome.edited.bytes.take().map(|bytes| Step::rewrite(target.location(), &meta, Content::of(bytes)));
    Ok((Plan { steps: step.into_iter().collect() }, outcome))
}

fn edited(planner: &Planner, file: ReadFile, args: &EditArgs, diff_bytes: usize) -> Result<EditOutcome> {
    let (shown, old_version) = (printable_path(file.shown()), version(file.meta()));
    let old = read_to_edit(planner.cx, file)?;
    let (edited, diff) = edit::edit(old, args, &shown, diff_bytes, planner.cx.control)?;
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

fn open_to_change(planner: &Planner, target: &Target, expected_version: Option<&str>) -> Result<Option<ReadFile>> {
    let file = planner.open(target)?;
    if file.is_some() {
        check_write_permission(target)?;
    }
    check_version(planner, expected_version, Some(target), file.as_ref().map(ReadFile::meta), &target.shown())?;
    Ok(file)
}

fn plan_new_file(planner: &Planner, target: &Target, text: &str) -> Result<Plan> {
    if batas_documents::is_document_name(target.name()) && Kind::of(text.as_bytes(), target.name()).is_none() {
        planner.notice("The file holds plain text, so programs for documents of this name may not open it.");
    }
    planner.with_parents(target, [Step::new_file(target.location(), Content::of(text.into()))])
}

/// A file's byte order mark, and the text as that mark declares it.
fn encoded_like(planner: &Planner, file: &ReadFile, text: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut head = vec![0; file.meta().size.min(HEAD_BYTES as u64) as usize];
    file.read_exact_at(0, &mut head).map_err(|cause| file.fault(cause))?;
    check_not_document(&head, file.shown().file_name().unwrap_or_default(), &printable_path(file.shown()))?;
    let format = TextFormat::of(&head, None)?;
    if format.mark > 0 && !format.is_binary(&head) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        return Ok((head[..format.mark].to_vec(), edit::encode(text, format.encoding)?.into_owned()));
    }
    if !text.is_ascii() && str::from_utf8(&head).is_err_and(|error| error.error_len().is_some()) {
        planner
            .notice("The file was not UTF-8, but this text was written as UTF-8. edit_file can keep its `encoding`.");
    }
    Ok((Vec::new(), text.into()))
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

fn check_size(shown: &str, size: u64) -> Result<()> {
    if size > MAX_EDIT_BYTES {
        return Err(Error::refused(format!("{shown} has {size} bytes. Files over 64 MiB cannot be edited.")));
    }
    Ok(())
}

fn check_not_document(start: &[u8], name: &OsStr, shown: &str) -> Result<()> {
    Kind::of(&start[..start.len().min(HEAD_BYTES)], name).map_or(Ok(()), |kind| {
        Err(Error::refused(format!(
            "Refused: text written to {shown} would destroy the {}. Write the text to a new file instead.",
            kind.label()
        )))
    })
}
