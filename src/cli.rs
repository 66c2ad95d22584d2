//! The command line.

use clap::{Parser, Subcommand};

use crate::{
    commands::{explain, history, review, setup, stage},
    settings::Flags,
};

const EXAMPLES: &str = "\
Examples:
  batas --safe ~/project                     serve a folder, without its secrets
  batas --read-only-dir ~/docs ~/project     one folder to read, one to change
  batas setup claude-code --write ~/project  connect a client
  batas explain --safe ~/project --path .env see what the options permit
  batas check                                test the boundary against the disk
  batas undo                                 take back the newest change";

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
    /// Print a client's entry for batas, or write it into the client's config
    Setup(setup::SetupArgs),
    /// Show what a set of options permits, and which wall holds each rule
    Explain(explain::ExplainArgs),
    /// Test what batas, or any other filesystem server, really permits
    Check(batas_lab::CheckArgs),
    /// List the changes made, or show one
    History(history::HistoryArgs),
    /// Take a change back
    Undo(history::UndoArgs),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Stage(stage::Command),
    /// Make a token for a user of --http, and its hash for the config
    Token,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(hide = true)]
    Man,
}
