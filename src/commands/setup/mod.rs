//! `batas setup`: from the options given to a client's entry.

mod arguments;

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

use super::explain;
use crate::{
    failure::Failure,
    settings::{Flags, default_state_dir},
};

#[derive(Args)]
pub struct SetupArgs {
    client: Client,
    /// Merge the entry into the client's user-level config, keeping a backup
    #[arg(long)]
    write: bool,
    /// Keep the directories and options of the entry that is there, and add these
    #[arg(long)]
    add: bool,
    /// List every rule, and the wall that holds it
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: SetupArgs) -> Result<ExitCode, Failure> {
    let SetupArgs { client, write, add, verbose, flags } = args;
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
    let entry = Entry {
        program: program_as_started().map_err(Failure::runtime)?,
        args: arguments.concat(),
        permits: explain::summary(&settings, &policies, verbose)?,
    };
    batas_setup::run_with_notice(client, entry, write, removal.as_deref()).map_err(Failure::runtime)?;
    Ok(ExitCode::SUCCESS)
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
