//! The tools that put text into one file: `write_file`, `append_file` and `edit_file`.

use std::ffi::OsStr;

use batas_boundary::{Meta, ReadFile, Target, printable_path};
use batas_documents::Kind;
use serde::Deserialize;

use super::{
    document::{DocumentCall, new_document},
    document_text::edit_text,
    entries::{check_not_folder_name, named, remark_on_parents},
    own_format::{Placing, Text, bytes_at, bytes_for, new_bytes},
    planner::{Planner, change},
};
use crate::{
    Context, Error, Reply, Result,
    apply::{Done, check_write_permission},
    caller::{Acquaintance, acquaintance, note_writing},
    edit::{EditArgs, Edited, Report},
    plan::{Content, MAX_EDIT_BYTES, Plan, Revision, Step, Stream},
    schema::Declared,
    text::HEAD_BYTES,
    version::version,
};

/// A write that loses fewer bytes than this is not remarked on, however small it leaves the file.
const LEAST_DROPPED_BYTES: u64 = 100;

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct WriteArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    #[argument(required)]
    pub content: &'a str,
    /// From a read: refuse if the file has changed since
    pub expected_version: Option<&'a str>,
    /// Such as windows-1251; default UTF-8
    pub encoding: Option<&'a str>,
    /// Even if it changed since, or was read only in part
    pub overwrite: bool,
}

impl WriteArgs<'_> {
    pub(super) fn encoding(&self) -> Option<&str> {
        self.encoding.filter(|label| !label.is_empty())
    }

    fn text(&self) -> Text<'_> {
        Text { content: self.content, encoding: self.encoding() }
    }
}

pub fn write_file(cx: &Context, args: &WriteArgs) -> Result<Reply> {
    let (done, ()) = change(cx, "write_file", |planner| Ok((plan_write(planner, args)?, ())))?;
    Ok(done.reply(format!("Successfully wrote to {}", named(cx, args.path))))
}

pub fn append_file(cx: &Context, args: &WriteArgs) -> Result<Reply> {
    let (mut done, ()) = change(cx, "append_file", |planner| Ok((plan_append(planner, args)?, ())))?;
    done.version = done.version.or_else(|| Some(version(&cx.policy.describe(args.path).ok()?.0)));
    Ok(done.reply(format!("Successfully appended to {}", named(cx, args.path))))
}

pub fn edit_file(cx: &Context, args: &EditArgs) -> Result<Reply> {
    revise_file(cx, "edit_file", &call_of(args), &|planner, file, report| edit_text(planner, file, args, report))
}

fn call_of<'a>(args: &EditArgs<'a>) -> DocumentCall<'a> {
    DocumentCall { path: args.path, expected_version: args.expected_version, dry_run: args.dry_run }
}

/// Works out what a file becomes, and the diff.
type Revise<'a> = &'a dyn Fn(&Planner, ReadFile, Report) -> Result<(Edited, String)>;

/// A tool that changes one existing file, and replies with the diff.
pub(super) fn revise_file(cx: &Context, tool: &str, args: &DocumentCall, revise: Revise) -> Result<Reply> {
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

pub(super) fn plan_write(planner: &Planner, args: &WriteArgs) -> Result<Plan> {
    let target = planner.view.target(args.path)?;
    let Some(file) = open_to_change(planner, &target, args.expected_version)? else {
        return plan_new_file(planner, &target, args);
    };
    let shown = target.shown();
    check_not_document(&bytes_at(&file, 0, HEAD_BYTES as u64)?, target.name(), &shown)?;
    let document = document_bytes(planner, &target, args)?;
    let bytes = document.map_or_else(|| bytes_for(planner, &file, args.text(), Placing::Instead), Ok)?;
    // The caller read the file before the call, perhaps under a name that an earlier step has changed.
    let as_read = planner.earlier.map_or(Some(target.location()), |earlier| earlier.first_location(&target.location()));
    let known = as_read.as_ref().map_or(Ok(Acquaintance::Full), |at| acquaintance(planner.cx, at, &bytes))?;
    if let (Acquaintance::Misleading(problem), false) = (&known, args.overwrite) {
        return Err(Error::refused(format!(
            "{shown} {problem}. Nothing was written. overwrite: true replaces it anyway."
        )));
    }
    let content = Content::of(bytes);
    as_read.iter().for_each(|location| note_writing(planner.cx, location, &content));
    remark_on_loss(planner, &shown, file.meta().size, content.size, &known);
    Ok(Plan::of(Step::rewrite(target.location(), file.meta(), content)))
}

fn remark_on_loss(planner: &Planner, shown: &str, old: u64, new: u64, known: &Acquaintance) {
    let unread = if matches!(known, Acquaintance::NeverRead) { ", which existed and was never read" } else { "" };
    let what = if new < old.div_ceil(2) && old - new >= LEAST_DROPPED_BYTES {
        "drops most of"
    } else if old > 0 && !unread.is_empty() {
        "replaced all of"
    } else {
        return;
    };
    let way_back = match planner.cx.recorder.has_history() {
        true => "If that was not meant, undo_change brings it back",
        false => "This server keeps no history to bring it back from",
    };
    planner.notice(format!("This write {what} {shown}{unread}: {old} bytes become {new}. {way_back}."));
}

pub(super) fn plan_append(planner: &Planner, args: &WriteArgs) -> Result<Plan> {
    let target = planner.view.target(args.path)?;
    let Some(file) = open_to_change(planner, &target, None)? else { return plan_new_file(planner, &target, args) };
    let meta = file.meta().clone();
    // As when a file manager has only made a document's name.
    if meta.size == 0
        && let Some(document) = document_bytes(planner, &target, args)?
    {
        return Ok(Plan::of(Step::rewrite(target.location(), &meta, Content::of(document))));
    }
    check_not_document(&bytes_at(&file, 0, HEAD_BYTES as u64)?, target.name(), &target.shown())?;
    let tail = bytes_for(planner, &file, args.text(), Placing::AtEnd)?;
    if tail.is_empty() {
        return Ok(Plan::default());
    }
    if planner.earlier.is_none() {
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
    plan_revision(planner, &call_of(args), &|planner, file, report| edit_text(planner, file, args, report), diff_bytes)
}

fn plan_revision(
    planner: &Planner,
    args: &DocumentCall,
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

fn open_to_change(planner: &Planner, target: &Target, expected_version: Option<&str>) -> Result<Option<ReadFile>> {
    let file = planner.open(target)?;
    if file.is_some() {
        check_write_permission(target)?;
    }
    check_version(planner, expected_version, Some(target), file.as_ref().map(ReadFile::meta), &target.shown())?;
    Ok(file)
}

/// The document that the content makes, if the name is that of one.
fn document_bytes(planner: &Planner, target: &Target, args: &WriteArgs) -> Result<Option<Vec<u8>>> {
    let Some((bytes, remarks)) = new_document(planner.cx, target.name(), &target.shown(), args.content)? else {
        return Ok(None);
    };
    remarks.into_iter().for_each(|remark| planner.notice(remark));
    Ok(Some(bytes))
}

fn plan_new_file(planner: &Planner, target: &Target, args: &WriteArgs) -> Result<Plan> {
    check_not_folder_name(args.path, target)?;
    let bytes = document_bytes(planner, target, args)?.map_or_else(|| new_bytes(args.text()), Ok)?;
    let content = Content::of(bytes);
    note_writing(planner.cx, &target.location(), &content);
    remark_on_parents(planner, target);
    planner.with_parents(target, [Step::new_file(target.location(), content)])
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
    Kind::of(start, name).map_or(Ok(()), |kind| {
        let other = if matches!(kind, Kind::Docx | Kind::Pptx) { ", or change its text with edit_file" } else { "" };
        Err(Error::refused(format!(
            "Refused: text written to {shown} would destroy the {}. Write the text to a new file instead{other}.",
            kind.label()
        )))
    })
}
