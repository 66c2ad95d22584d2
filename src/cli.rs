//! The command line, and which command it runs.

use std::{env, ffi::OsString, io, path::Path, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    commands::{checkpoint, explain, history, hook, http, review, serve, setup, stage, token},
    failure::{Failure, print},
    logging,
    settings::Flags,
};

const EXAMPLES: &str = "\
Examples:
  batas ~/project                            serve a folder, without its secrets
  batas --read-only-dir ~/docs ~/project     one folder to read, one to change
  batas setup claude-code --write ~/project  connect a client
  batas explain ~/project --path .env        see what the options permit
  batas check                                test the boundary against the disk
  batas run -- make install                  record what any command changes
  batas diff                                 see what the last job changed
  batas undo --job last                      take that job back";

/// A filesystem server for the Model Context Protocol that keeps to its boundary.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Serve the config's users over HTTP on this address, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDR", requires = "config")]
    pub http: Option<String>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Connect a client: print its entry and hooks, or write them into its config
    Setup(setup::SetupArgs),
    /// Show what a set of options permits, and which wall holds each rule
    Explain(explain::ExplainArgs),
    /// Test what batas, or any other filesystem server, really permits
    Check(batas_lab::CheckArgs),
    /// Record what has changed in a directory since the last checkpoint, whatever changed it
    Checkpoint(checkpoint::CheckpointArgs),
    /// Run a command between two checkpoints, so that all it changes can be undone
    Run(checkpoint::RunArgs),
    /// List the changes or jobs made, or show one change
    History(history::HistoryArgs),
    /// Show the net effect of a job, a time or a path (default: the last job)
    Diff(history::diff::DiffArgs),
    /// Take back a change, a job, a time or a path, and keep later edits
    Undo(history::UndoArgs),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Stage(stage::Command),
    /// What a client's hooks call, with the event on stdin; `setup` installs them
    Hook(hook::HookArgs),
    /// Make a token for a user of --http, and its hash for the config
    Token,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(hide = true)]
    Man,
}

impl Cli {
    /// A first word that is no command is a directory, so a slip in a command needs a hint of its own.
    pub fn read() -> Result<Self, Failure> {
        let arguments: Vec<OsString> = env::args_os().collect();
        let first = arguments.get(1).and_then(|first| first.to_str()).unwrap_or_default();
        let parsed = Self::try_parse_from(&arguments);
        if let Some(meant) = command_like(first) {
            let tip = format!(
                "`{}` is neither a command nor a directory. Did you mean `batas {meant}`?",
                first.escape_debug()
            );
            if parsed.is_err() || io::IsTerminal::is_terminal(&io::stdin()) {
                return Err(Failure::usage(tip));
            }
            // A client may name a directory that is yet to be made, beside others.
            crate::stderr::write(tip + "\n");
        }
        Ok(parsed.unwrap_or_else(|error| {
            if first == "hook" {
                // To a client, the usual status 2 means that its tool is refused.
                let _ = error.print();
                std::process::exit(0);
            }
            error.exit()
        }))
    }
}

/// The command that a word is a slip for, unless something has that name.
fn command_like(word: &str) -> Option<String> {
    if !word.starts_with(|c: char| c.is_ascii_alphabetic()) || Path::new(word).symlink_metadata().is_ok() {
        return None;
    }
    let program = Cli::command();
    if program.find_subcommand(word).is_some() {
        return None;
    }
    let names = program.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
    let distances = names.map(|name| (strsim::damerau_levenshtein(&word.to_lowercase(), name), name));
    distances.filter(|(distance, name)| *distance <= name.len() / 3).min().map(|(_, name)| name.to_owned())
}

pub fn run(cli: Cli) -> Result<ExitCode, Failure> {
    if let Some(address) = &cli.http {
        return http::run(address, &cli.flags);
    }
    logging::start_plain();
    batas_call::signals::stop_only_between_changes().map_err(Failure::runtime)?;
    let mut generated = Vec::new();
    match cli.command {
        None => return serve::run(&cli.flags),
        Some(Command::Checkpoint(args)) => return checkpoint::checkpoint(&args),
        Some(Command::Run(args)) => return checkpoint::run(&args),
        Some(Command::History(args)) => return history::show(&args),
        Some(Command::Diff(args)) => return history::diff::run(&args),
        Some(Command::Undo(args)) => return history::undo(&args),
        Some(Command::Review(command)) => return review::run(command),
        Some(Command::Stage(command)) => return stage::run(command),
        Some(Command::Hook(args)) => return Ok(hook::run(&args)),
        Some(Command::Token) => return token::run(),
        Some(Command::Check(args)) => return Ok(batas_lab::run(args)),
        Some(Command::Explain(args)) => return explain::run(&args),
        Some(Command::Setup(args)) => return setup::run(args),
        Some(Command::Completions { shell }) => {
            clap_complete::generate(shell, &mut Cli::command(), "batas", &mut generated)
        }
        Some(Command::Man) => clap_mangen::Man::new(Cli::command()).render(&mut generated).map_err(Failure::runtime)?,
    }
    print(&String::from_utf8_lossy(&generated))
}
