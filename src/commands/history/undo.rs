//! `batas undo`.

use std::{path::PathBuf, process::ExitCode};

use batas_changes::{
    commands::Outcome, commands::UndoOptions, show::ChangedFile, show::Diff, show::Selection, show::Status,
    show::short_path,
};
use clap::Args;

use super::{Select, Whose, diff::conflicts, old_versions};
use crate::failure::{Failure, print};

/// After an undo, no more files than these are listed. A dry run lists all.
const FILES_LISTED: usize = 20;

#[derive(Args)]
pub struct UndoArgs {
    /// The change to take back (default: the newest still standing)
    #[arg(conflicts_with_all = ["job", "since"])]
    id: Option<u64>,
    #[command(flatten)]
    select: Select,
    /// Say what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the files that are in conflict, and take back the rest
    #[arg(long)]
    skip_conflicts: bool,
    /// Overwrite later work that is in the way. It is saved first, so undoing the undo brings it back
    #[arg(long, conflicts_with = "to")]
    force: bool,
    /// Only write the old versions into this folder, where nothing is overwritten
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    #[command(flatten)]
    whose: Whose,
}

pub fn undo(args: &UndoArgs) -> Result<ExitCode, Failure> {
    let (recorder, selection) = (args.whose.up_to_date()?, Selection { id: args.id, ..args.select.selection() });
    if let Some(folder) = &args.to {
        return old_versions::write(
            &recorder.old_versions(&selection).map_err(Failure::runtime)?,
            folder,
            args.dry_run,
        );
    }
    let options = UndoOptions { dry_run: args.dry_run, skip_conflicts: args.skip_conflicts, force: args.force };
    let Outcome { what, detail, diff, id, notices } =
        recorder.undo_selection(&selection, options).map_err(Failure::runtime)?;
    let (mut files, skipped) = (actions(&diff), conflicts(&diff));
    let mut lines = diff.notes.clone();
    match id {
        Some(id) => {
            let part = if skipped.is_empty() { "" } else { ", apart from its conflicts" };
            lines.push(format!("Undid {what}{part}: {detail}"));
            // One change is described by its first line.
            if !selection.paths.is_empty() || (args.id.is_none() && !selection.is_everything()) {
                let more = files.len().saturating_sub(FILES_LISTED);
                lines.extend(files.drain(..files.len() - more));
                lines.extend((more > 0).then(|| format!("  and {more} more")));
            }
            lines.extend(skipped);
            lines.push(format!("Undo change {id} to make it again."));
        }
        None if files.is_empty() => {
            let part = if skipped.is_empty() { "" } else { ", apart from its conflicts" };
            lines.push(format!("Nothing is left to undo of {what}{part}."));
            lines.extend(skipped);
        }
        None => {
            let verb = if args.dry_run { "Would undo" } else { "Undid" };
            lines.push(format!("{verb} {what}: {detail}"));
            lines.extend(files.into_iter().chain(skipped));
        }
    }
    print(&lines.into_iter().chain(notices).map(|line| line + "\n").collect::<String>())
}

/// What the undo does to each file.
fn actions(diff: &Diff) -> Vec<String> {
    let base = diff.base();
    let action = |file: &ChangedFile| match (file.status(), &file.from) {
        (Status::Renamed, Some(from)) => {
            let [now, then] = [file.path(), from.path()].map(|path| short_path(&path, base.as_deref()));
            format!("  move     {now} -> {then}")
        }
        (Status::Added, _) => format!("  delete   {}", file.title(base.as_deref())),
        _ => format!("  restore  {}", file.title(base.as_deref())),
    };
    diff.files.iter().chain(&diff.folders).filter(|file| file.conflict.is_none()).map(action).collect()
}
