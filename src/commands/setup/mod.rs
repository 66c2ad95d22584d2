//! `batas setup`: from the options given to a client's entry and hooks.

mod arguments;
mod copies;

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::ExitCode,
};

use arguments::Argument;
use batas_boundary::{Directory, absolute, printable, printable_path};
use batas_setup::{Client, Entry};
use clap::Args;

use super::{explain, hook::HookArgs};
use crate::{
    failure::{Failure, print},
    settings::{Flags, default_state_dir},
};

#[derive(Args)]
pub struct SetupArgs {
    client: Client,
    /// Merge the entry and the hooks into the client's user-level config, keeping a backup
    #[arg(long)]
    write: bool,
    /// Keep the directories and options of the entry that is there, and add these
    #[arg(long)]
    add: bool,
    /// Add no hooks, so that what the client's own shell and file tools change is not recorded
    #[arg(long)]
    no_hooks: bool,
    /// Take out the entry, the hooks and the copy that they keep
    #[arg(long, conflicts_with_all = ["add", "no_hooks", "verbose", "config", "Options"])]
    remove: bool,
    /// List every rule, and the wall that holds it
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: SetupArgs) -> Result<ExitCode, Failure> {
    let SetupArgs { client, write, add, no_hooks, remove, verbose, flags } = args;
    let (program, old_hooks) = (program_as_started().map_err(Failure::runtime)?, HookArgs::installed_in(client));
    if remove {
        return take_out(client, &program, old_hooks.as_ref(), write);
    }
    let mut flags =
        Flags { config: flags.config.as_deref().map(absolute), options: flags.options.relative_to(Path::new("")) };
    // A server only warns of a missing directory, in a log that nobody may ever read.
    for path in &flags.options.dirs {
        Directory::resolve(path)
            .map_err(|error| Failure::usage(format!("cannot use the directory {}: {error}", printable_path(path))))?;
    }
    // Without `--add`, a config that cannot be read is reported when the entry is merged into it.
    let old = batas_setup::current_entry(client).or_else(|error| if add { Err(error) } else { Ok(None) });
    let old = old.map_err(Failure::runtime)?;
    if let Some(words) = old.as_ref().filter(|_| add) {
        let unknown = || format!("cannot add to an entry whose arguments batas does not know: {}", shown(words));
        let old = arguments::read(words).ok_or_else(|| Failure::runtime(unknown()))?;
        flags = Flags { config: flags.config.or(old.config), options: old.options.overlaid(flags.options) };
    }
    // Spelled out, so that the entry stays safe whatever a config file comes to say.
    flags.options.safe = (!flags.options.no_safe).then_some(true);
    flags.options.agent = true;
    flags.options.index = true;
    flags.options.plain |= client.needs_plain();
    let (settings, policies) = flags.load()?;
    if !settings.has_directories && settings.notes.is_none() {
        return Err(Failure::usage("name at least one directory, as in: batas setup claude-code ~/project"));
    }
    // A client may not pass the variable on, and `batas undo` would then look in another place than the server wrote.
    let is_moved = env::var_os("XDG_STATE_HOME").is_some_and(|dir| Path::new(&dir).is_absolute());
    if is_moved && flags.options.state_dir.is_none() && settings.changes.state_dir == default_state_dir() {
        flags.options.state_dir = default_state_dir();
    }
    let arguments = arguments::spell(&flags)?;
    let removal = match &old {
        Some(words) => removal(words, &arguments, write, add)?,
        None => None,
    };
    let wants_hooks =
        client.has_hooks() && !no_hooks && settings.changes.keep_history && settings.changes.state_dir.is_some();
    let covered = if wants_hooks { copies::to_cover(&settings, &policies.files) } else { Vec::new() };
    let entry = Entry {
        program,
        args: arguments.concat(),
        permits: explain::summary(&settings, &policies, verbose)?,
        hooks: copies::hooks(&covered, &arguments)?,
    };
    batas_setup::run(client, entry, write, removal.as_deref()).map_err(Failure::runtime)?;
    if write {
        for line in old_hooks.map_or(Ok(Vec::new()), |old| copies::forget(client, &old, true))? {
            print(&format!("\n{line}\n"))?;
        }
        copies::make(&covered, &settings)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn take_out(client: Client, program: &Path, hooks: Option<&HookArgs>, write: bool) -> Result<ExitCode, Failure> {
    let lines = batas_setup::remove(client, program, write).map_err(Failure::runtime)?;
    if lines.is_empty() {
        return print(&format!("{client} has no entry or hooks of batas's.\n"));
    }
    print(&(lines.join("\n") + "\n"))?;
    let mut lines = hooks.map_or(Ok(Vec::new()), |hooks| copies::forget(client, hooks, write))?;
    lines.push(if write { format!("Restart {client}.\n") } else { "Nothing was changed.\n".to_owned() });
    print(&lines.join("\n"))
}

/// Names what the old entry has and the new one lacks, since losing a `--deny` widens access.
fn removal(old: &[String], new: &[Argument], write: bool, add: bool) -> Result<Option<String>, Failure> {
    let old = match arguments::read(old) {
        Some(flags) => arguments::spell(&flags)?,
        None => vec![old.to_vec()],
    };
    let lost: String = old.iter().filter(|old| !new.contains(old)).map(|old| format!("\n  {}", shown(old))).collect();
    let verb = if write { "Removed" } else { "This would remove" };
    let advice = match (add, write) {
        (true, _) => "",
        (false, true) => "\nTo have these too, give them to `batas setup` with --add, which keeps what is there.",
        (false, false) => "\nUse --add to keep them.",
    };
    Ok((!lost.is_empty()).then(|| format!("{verb} from the entry that was there:{lost}{advice}")))
}

fn shown(words: &[String]) -> String {
    words.iter().map(|word| printable(OsStr::new(word))).collect::<Vec<_>>().join(" ")
}

/// The path that this program was started by. A package manager's link outlasts the version that it leads to.
fn program_as_started() -> std::io::Result<PathBuf> {
    let real = env::current_exe()?;
    let name = PathBuf::from(env::args_os().next().unwrap_or_default());
    let candidates: Vec<_> = match name.components().count() {
        1 => env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(&name)).collect(),
        _ => vec![name],
    };
    // Whoever starts a program chooses that name, so it counts only if it leads here.
    let here = real.canonicalize()?;
    let leads_here = |path: &PathBuf| path.canonicalize().is_ok_and(|found| found == here);
    Ok(candidates.iter().map(|path| absolute(path)).find(leads_here).unwrap_or(real))
}
