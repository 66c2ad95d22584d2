//! The tools that put text into one file: `write_file` and `append_file`.

use batas_boundary::Target;
use serde::Deserialize;

use super::{
    document::new_document,
    entries::{check_not_folder_name, named, remark_on_parents},
    own_format::{Placing, Text, bytes_at, bytes_for, may_be_utf8, new_bytes},
    planner::{Planner, change},
    revise::{check_not_document, check_size, open_to_change},
};
use crate::{
    Context, Error, Reply, Result,
    caller::{Acquaintance, acquaintance, known_encoding, note_writing},
    plan::{Content, Plan, Revision, Step, Stream},
    schema::Declared,
    text::{HEAD_BYTES, TextFormat},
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
    /// From a read; refuses if changed since
    pub expected_version: Option<&'a str>,
    pub encoding: Option<&'a str>,
    /// Even if it changed since, or was read only in part
    pub overwrite: bool,
}

impl WriteArgs<'_> {
    fn encoding(&self) -> Option<&str> {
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

pub(super) fn plan_write(planner: &Planner, args: &WriteArgs) -> Result<Plan> {
    let target = planner.view.target(args.path)?;
    let Some(file) = open_to_change(planner, &target, args.expected_version)? else {
        return plan_new_file(planner, &target, args);
    };
    let shown = target.shown();
    check_not_document(&bytes_at(&file, 0, HEAD_BYTES as u64)?, target.name(), &shown)?;
    // The caller read the file before the call, perhaps under a name that an earlier step has changed.
    let as_read = planner.earlier.map_or(Some(target.location()), |earlier| earlier.first_location(&target.location()));
    let mut text = args.text();
    // A program that reads the file expects its encoding. But one that is UTF-8 was only misread.
    if let Some(encoding) = as_read.as_ref().and_then(|at| known_encoding(planner.cx, at))
        && text.encoding.is_none()
        && !may_be_utf8(&file)?
    {
        text.encoding = Some(encoding.name());
    }
    let document = document_bytes(planner, &target, args)?;
    let bytes = document.map_or_else(|| bytes_for(planner, &file, text, Placing::Instead), Ok)?;
    let known = as_read.as_ref().map_or(Ok(Acquaintance::Full), |at| acquaintance(planner.cx, at, &bytes))?;
    if let (Acquaintance::Misleading(problem), false) = (&known, args.overwrite) {
        return Err(Error::refused(format!(
            "{shown} {problem}. Nothing was written. overwrite: true replaces it anyway."
        )));
    }
    let content = Content::of(bytes);
    let encoding = TextFormat::of(&[], text.encoding)?.encoding;
    as_read.iter().for_each(|location| note_writing(planner.cx, location, &content, encoding));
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
    note_writing(planner.cx, &target.location(), &content, TextFormat::of(&[], args.encoding())?.encoding);
    remark_on_parents(planner, target);
    planner.with_parents(target, [Step::new_file(target.location(), content)])
}
