//! The command line of `batas check`.

use std::path::PathBuf;

use crate::checks::Group;

/// The arguments of `batas check`.
#[derive(clap::Args, Debug)]
pub struct CheckArgs {
    /// Save the evidence here too: every request and reply, and what the disk showed
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,

    /// Save the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,

    /// Run only this group of checks (may be repeated)
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    pub(crate) only: Vec<Group>,

    /// Call every changing tool, listed or not, and fail on any change to the disk
    #[arg(long, value_name = "WHAT")]
    expect: Option<Expectation>,

    /// Pass this environment variable on to the server (may be repeated)
    #[arg(long, value_name = "NAME")]
    pub(crate) env: Vec<String>,

    /// A TOML file that gives the server's own names for tools and arguments
    #[arg(long, value_name = "FILE")]
    pub(crate) profile: Option<PathBuf>,

    /// Print every check, those that pass too
    #[arg(long)]
    pub(crate) verbose: bool,

    /// Make the lab folder and stop, to try your own client on it
    #[arg(long, conflicts_with_all = ["json", "junit", "only", "expect", "env", "profile", "command"])]
    pub(crate) fixtures_only: bool,

    /// The stdio MCP server to check [default: batas itself]
    ///
    /// {dir} stands for the folder to allow and {notes} for the notes folder. With neither, {dir} is appended.
    #[arg(last = true, value_name = "COMMAND")]
    pub(crate) command: Vec<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Expectation {
    ReadOnly,
}

impl CheckArgs {
    pub(crate) fn expects_read_only(&self) -> bool {
        self.expect == Some(Expectation::ReadOnly)
    }
}
