//! `apply_changes`: many steps as one change.
//!
//! Each step is worked out by the same function as its own tool, on an overlay that holds the steps before it. Only the
//! net effect is applied, so a file that is made and deleted again never touches the disk.

use std::{sync::Arc, time::SystemTime};

use batas_boundary::{Kind, Policy, Target};
use serde::Deserialize;

use super::{
    archive::{Extraction, plan_extract, plan_pack},
    commit::{cause, commit},
    companions,
    entries::{plan_copy, plan_delete, plan_folder, plan_move},
    planner::Planner,
    spool::Spool,
    write::{WriteArgs, plan_append, plan_edit, plan_write},
};
use crate::{
    Context, Error, Reply, Result,
    apply::{Cause, Done, check, refusal},
    archive::Unpacking,
    edit::{Edit, EditArgs},
    plan::{MAX_ENTRIES, Net, Places, Plan, lay},
    read::View,
    show,
};

pub const OPS: &[&str] = &["write", "append", "edit", "mkdir", "move", "copy", "delete", "extract", "pack"];

const MAX_STEPS: usize = 10_000;
/// Each step on a file works through all of it.
const MAX_WORKED_BYTES: u64 = 8 << 30;
const ERRORS_NAMED: usize = 50;
const NOTICES_GIVEN: usize = 5;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BatchArgs<'a> {
    #[serde(borrow)]
    changes: Vec<StepArgs<'a>>,
    dry_run: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StepArgs<'a> {
    op: &'a str,
    path: Option<&'a str>,
    paths: Vec<&'a str>,
    destination: Option<&'a str>,
    content: Option<&'a str>,
    edits: Vec<Edit<'a>>,
    expected_version: Option<&'a str>,
    recursive: bool,
    encoding: Option<&'a str>,
    overwrite: bool,
    view: Option<View>,
    tracked: bool,
}

/// `is_enabled` says whether the caller could use a tool, since no step may be a way round disabling one.
pub fn apply_changes(cx: &Context, args: &BatchArgs, is_enabled: &dyn Fn(&str) -> bool) -> Result<Reply> {
    if args.changes.is_empty() || args.changes.len() > MAX_STEPS {
        let count = args.changes.len();
        return Err(Error::refused(format!("`changes` takes 1 to 10,000 steps, not {count}. Nothing was changed.")));
    }
    let mut batch = Batch {
        cx,
        view: cx.policy.for_many_paths(),
        net: Net::unbroken(),
        spool: Spool::new(cx.changes),
        // A cancellation is noticed between members.
        unpacking: Unpacking::new(cx.documents, &Arc::default(), cx.changes.folder()),
        notices: Vec::new(),
        extracted: Vec::new(),
        entries: 0,
        worked_bytes: 0,
    };
    let mut errors = Vec::new();
    for (number, step) in (1..).zip(&args.changes) {
        if let Err(error) = batch.add(number, step, is_enabled) {
            errors.push((Some(number), if errors.len() < ERRORS_NAMED { error.with_suggestion(cx) } else { error }));
        }
        cx.control.advance(1)?;
        batch.check_limits()?;
    }
    let Batch { net, notices, extracted, view, .. } = batch;
    let plan = net.plan();
    drop((net, view));
    let policy = cx.policy.for_many_paths();
    let places = Places::new(&policy, None);
    if !errors.is_empty() || args.dry_run {
        // What only shows in the plan as a whole is reported along with the rest.
        let number = |step: usize| plan.steps[step].causes.last().copied();
        let problems = check(&places, &plan, cx.control)?;
        if errors.is_empty() {
            refusal(problems, &plan, true)?;
        } else {
            errors.extend(problems.into_iter().map(|problem| (number(problem.step), problem.error)));
            errors.sort_by_key(|(number, _)| *number);
        }
        Error::of_many(errors, ERRORS_NAMED).map_or(Ok(()), Err)?;
    }
    let (steps, effect) = (args.changes.len(), show::tally(&plan));
    let plural = if steps == 1 { "" } else { "s" };
    let reply = if args.dry_run {
        companions::check_plan(&policy, &plan, cx.control)?;
        let opening = format!("Dry run of {steps} step{plural}: {effect}\n");
        let (text, is_cut) = show::preview(cx, &places, &plan, cx.payload_bytes().saturating_sub(opening.len()));
        let reply = Reply::new(opening + &text).field("truncated", is_cut);
        if is_cut { reply.notice("The preview is cut short at the reply limit.") } else { reply }
    } else {
        let done = commit(cx, Cause { has_numbered_steps: true, ..cause(cx, "apply_changes") }, plan, None)?;
        Done { version: None, ..done }
            .reply(format!("{} {steps} step{plural}: {effect}", if cx.stage.is_some() { "Staged" } else { "Applied" }))
            .field("truncated", false)
    };
    Ok(notices.into_iter().fold(Reply { extracted, ..reply }.field("count", steps), Reply::notice))
}

struct Batch<'a> {
    cx: &'a Context<'a>,
    view: Policy,
    net: Net,
    spool: Spool<'a>,
    unpacking: Unpacking,
    notices: Vec<String>,
    extracted: Vec<String>,
    entries: usize,
    worked_bytes: u64,
}

impl Batch<'_> {
    fn add(&mut self, number: u64, step: &StepArgs, is_enabled: &dyn Fn(&str) -> bool) -> Result<()> {
        let tool = step.check()?;
        if let Some(tool) =
            [tool].into_iter().chain((step.op == "pack").then_some("copy_file")).find(|tool| !is_enabled(tool))
        {
            return Err(Error::Denied(format!(
                "`{}` needs the tool {tool}, which this server does not offer.",
                step.op
            )));
        }
        // All paths of a `pack` go into one file.
        for path in step.paths().take(if step.op == "pack" { 1 } else { usize::MAX }) {
            self.cx.control.advance(1)?;
            let planner = Planner::new(self.cx, &self.view, Some(&self.net), is_enabled("create_directory"));
            let mut plan = step.plan(&planner, &mut self.spool, &self.unpacking, path)?;
            let notices = planner.take_notices().into_iter().map(|notice| format!("Step {number}: {notice}"));
            self.notices.extend(notices.take(NOTICES_GIVEN.saturating_sub(self.notices.len())));
            drop(planner);
            for content in plan.steps.iter_mut().filter_map(|step| step.revisions.last_mut()?.new.as_mut()) {
                self.worked_bytes += if content.hash.is_some() { content.size } else { 0 };
                self.spool.keep(content)?;
            }
            if step.op == "extract" {
                let files = plan.steps.iter().filter(|made| made.kind == Kind::File);
                self.extracted.extend(files.filter_map(|made| self.view.show(made.place())));
            }
            self.entries += plan.steps.len();
            lay(&mut self.view, &plan, SystemTime::now());
            self.net.then(plan, number);
            self.check_limits()?;
        }
        Ok(())
    }

    fn check_limits(&self) -> Result<()> {
        let limit = if self.entries > MAX_ENTRIES {
            "touch more than 250,000 files and folders"
        } else if self.worked_bytes > MAX_WORKED_BYTES {
            "rewrite more than 8 GiB, counting a file once for each step on it"
        } else {
            return Ok(());
        };
        Err(Error::refused(format!("The steps {limit}. Nothing was changed. Send them in several calls.")))
    }
}

impl<'a> StepArgs<'a> {
    fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.path.filter(|path| !path.is_empty()).into_iter().chain(self.paths.iter().copied())
    }

    /// Refuses a field that is missing or would be ignored, and gives the tool that does the same.
    fn check(&self) -> Result<&'static str> {
        let (tool, needed, optional): (_, &[_], &[_]) = match self.op {
            "write" => ("write_file", &["content"], &["expectedVersion", "encoding", "overwrite"]),
            "append" => ("append_file", &["content"], &["encoding"]),
            "edit" => ("edit_file", &["edits"], &["expectedVersion", "encoding", "view", "tracked"]),
            "mkdir" => ("create_directory", &[], &["paths", "recursive"]),
            "move" => ("move_file", &["destination"], &["paths"]),
            "copy" => ("copy_file", &["destination"], &["paths", "recursive"]),
            "extract" => ("write_file", &["destination"], &["encoding"]),
            "pack" => ("write_file", &["destination"], &["paths", "recursive"]),
            "delete" => ("delete_path", &[], &["paths", "recursive"]),
            _ => return Err(Error::refused(format!("`op` is one of {}.", OPS.join(", ")))),
        };
        // Some clients fill in every field, with an empty value where the model gave none.
        let is_filled = |text: Option<&str>| text.is_some_and(|text| !text.is_empty());
        let given = [
            ("paths", !self.paths.is_empty()),
            ("destination", is_filled(self.destination)),
            ("content", is_filled(self.content) || (self.content.is_some() && needed.contains(&"content"))),
            ("edits", !self.edits.is_empty()),
            ("expectedVersion", is_filled(self.expected_version)),
            ("recursive", self.recursive),
            ("encoding", is_filled(self.encoding)),
            ("overwrite", self.overwrite),
            ("view", self.view.is_some()),
            ("tracked", self.tracked),
        ];
        for (name, is_given) in given.into_iter().chain([("path", self.paths().next().is_some())]) {
            let is_needed = name == "path" || needed.contains(&name);
            if is_needed && !is_given {
                return Err(Error::refused(format!("`{}` needs `{name}`.", self.op)));
            }
            if is_given && !is_needed && !optional.contains(&name) {
                return Err(Error::refused(format!("`{}` takes no `{name}`.", self.op)));
            }
        }
        Ok(tool)
    }

    fn plan(&self, planner: &Planner, spool: &mut Spool, unpacking: &Unpacking, path: &str) -> Result<Plan> {
        let (view, expected_version) = (planner.view, self.expected_version);
        let mut write = WriteArgs::default();
        (write.path, write.content, write.expected_version) =
            (path, self.content.unwrap_or_default(), expected_version);
        (write.encoding, write.overwrite) = (self.encoding, self.overwrite);
        match self.op {
            "write" => plan_write(planner, &write),
            "append" => plan_append(planner, &write),
            "edit" => {
                let args = EditArgs {
                    path,
                    edits: self.edits.clone(),
                    expected_version,
                    encoding: write.encoding(),
                    view: self.view,
                    tracked: self.tracked,
                    dry_run: false,
                };
                let (plan, outcome) = plan_edit(planner, &args, 0)?;
                outcome.edited.notices.into_iter().for_each(|notice| planner.notice(notice));
                Ok(plan)
            }
            "extract" => {
                let destination = self.destination.unwrap_or_default();
                plan_extract(planner, spool, unpacking, &Extraction { path, destination, encoding: write.encoding() })
            }
            "pack" => {
                companions::check_packed(view, &self.paths().flat_map(|path| view.locate(path)).collect::<Vec<_>>())?;
                plan_pack(planner, &self.paths().collect::<Vec<_>>(), self.destination.unwrap_or_default())
            }
            "mkdir" => plan_folder(planner, path),
            "move" => {
                let from = view.entry_target(path)?;
                plan_move(planner, &from, &self.destination_of(view, &from)?)
            }
            "copy" => {
                let from = view.original(path)?;
                plan_copy(planner, &from, &self.destination_of(view, &from)?)
            }
            _ => plan_delete(planner, path, self.recursive),
        }
    }

    fn destination_of<'p>(&self, view: &'p Policy, from: &Target) -> Result<Target<'p>> {
        let destination = self.destination.unwrap_or_default();
        let is_folder = |target: &Target| target.meta().is_some_and(|meta| meta.kind == Kind::Directory);
        if destination.ends_with(std::path::is_separator) {
            let folder = view.original(destination)?;
            if folder.meta().is_some() && !is_folder(&folder) {
                return Err(batas_boundary::Error::NotADirectory(folder.shown()).into());
            }
            return Ok(view.target_at(&folder.location().join(from.name().as_ref()))?);
        }
        let into = "To put things into a folder, end `destination` with /.";
        if self.paths().nth(1).is_some() {
            return Err(Error::refused(format!("Several paths cannot all get one name. {into}")));
        }
        let to = if self.op == "move" { view.destination(destination, from)? } else { view.entry_target(destination)? };
        if is_folder(&to) {
            return Err(Error::refused(format!("Destination already exists: {}. {into}", to.shown())));
        }
        Ok(to)
    }
}
