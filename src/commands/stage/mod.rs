//! `batas apply`, `batas discard` and `batas diff --staged`.

mod question;

use std::{path::PathBuf, process::ExitCode};

use batas_call::Control;
use batas_changes::{
    history::Recorder, stage::Action, stage::Applied, stage::Chosen, stage::NO_REVISION, stage::StagedPaths,
};
use clap::Args;
use serde_json::{Value, json};

use super::history::{self, Whose, here, real_paths};
use crate::{
    failure::{Failure, print},
    safe_json, stderr,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put what --stage holds back on the disk, as one change
    Apply(ApplyArgs),
    /// Drop what --stage holds back
    Discard(Part),
}

#[derive(Args)]
pub struct ApplyArgs {
    /// Only if the stage is still at this revision, from `batas diff --staged --json`
    #[arg(long, value_name = "R")]
    revision: Option<String>,
    /// Apply all that is not in conflict, and leave the rest staged
    #[arg(long)]
    skip_conflicts: bool,
    #[command(flatten)]
    part: Part,
}

#[derive(Args)]
pub struct Part {
    /// Only this file, or what is in this folder (repeatable)
    #[arg(long = "path", value_name = "P")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    whose: Whose,
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    let (part, action, revision) = match &command {
        Command::Apply(args) => (&args.part, Action::Apply, args.revision.clone()),
        Command::Discard(part) => (part, Action::Discard, None),
    };
    let (recorder, folder) = part.whose.open()?;
    let nothing = || print(&format!("Nothing is staged for this in {folder}.\n"));
    let Some(recorder) = recorder else {
        return if revision.is_some() {
            Err(Failure::runtime(format!("there is no stage in {folder}")))
        } else {
            nothing()
        };
    };
    let scope =
        StagedPaths { paths: part.paths.iter().flat_map(|path| real_paths(path)).collect(), working_dir: here() };
    let mut chosen = choose(&recorder, &scope, action, revision.as_deref())?;
    if chosen.is_empty() {
        // Changes that cancel out still take up room.
        chosen.discard().map_err(Failure::runtime)?;
        return nothing();
    }
    if question::can_be_asked() {
        let (summary, shown) = (question::summary(&chosen, action), chosen.revision());
        // The agent may go on working meanwhile.
        drop(chosen);
        question::ask(&summary)?;
        chosen = choose(&recorder, &scope, action, Some(&shown))?;
    }
    match command {
        Command::Apply(args) => print(&report(&chosen.apply(args.skip_conflicts).map_err(Failure::runtime)?)),
        Command::Discard(_) => {
            let tally = chosen.tally();
            chosen.discard().map_err(Failure::runtime)?;
            print(&format!("Discarded: {tally}.\n"))
        }
    }
}

/// `batas diff --staged`.
pub fn diff(whose: &Whose, paths: Vec<PathBuf>, stat: bool, json: bool) -> Result<ExitCode, Failure> {
    let (recorder, folder) = whose.open()?;
    let nothing = format!("Nothing is staged for this in {folder}.");
    let Some(recorder) = recorder else {
        stderr::write(nothing + "\n");
        return if json { print_listed(json!({"format": 1, "files": []}), NO_REVISION) } else { Ok(ExitCode::SUCCESS) };
    };
    let chosen = choose(&recorder, &StagedPaths { paths, working_dir: here() }, Action::Apply, None)?;
    let (mut diff, revision) = (chosen.diff().map_err(Failure::runtime)?, chosen.revision());
    diff.notes.extend(chosen.is_empty().then_some(nothing));
    // A pager must not keep the agent waiting.
    drop(chosen);
    if !json {
        return history::diff::show(diff, stat, false);
    }
    diff.count_lines(&history::diff::documents(), &Control::default()).map_err(Failure::runtime)?;
    stderr::write(diff.notes.iter().map(|note| format!("{note}\n")).collect::<String>());
    print_listed(diff.json(), &revision)
}

fn print_listed(mut listed: Value, revision: &str) -> Result<ExitCode, Failure> {
    listed["revision"] = revision.into();
    print(&safe_json::escape(format!("{listed:#}\n")))
}

fn choose<'a>(
    recorder: &'a Recorder,
    scope: &StagedPaths,
    action: Action,
    revision: Option<&str>,
) -> Result<Chosen<'a>, Failure> {
    let chosen = recorder.staged(scope, action).map_err(Failure::runtime)?;
    revision.map_or(Ok(()), |revision| chosen.expect_revision(revision)).map_err(Failure::runtime)?;
    Ok(chosen)
}

fn report(Applied { id, tally, skipped, notices }: &Applied) -> String {
    let mut lines = vec![match id {
        Some(id) => format!("Applied as change {id}: {tally}.\nTo take it back: batas undo {id}"),
        None if !notices.is_empty() => format!("Applied: {tally}."),
        None if skipped.is_empty() => "The folder already had all of it.".to_owned(),
        None => "Nothing was applied.".to_owned(),
    }];
    lines.extend(notices.iter().cloned());
    lines.extend((!skipped.is_empty()).then(|| "These are in conflict, and stay staged:".to_owned()));
    lines.extend(skipped.iter().map(|sentence| format!("  {sentence}")));
    lines.join("\n") + "\n"
}
