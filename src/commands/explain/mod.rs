//! `batas explain`: what a set of options permits. It asks the server's own policy, and changes nothing.

mod coverage;
mod plain;
mod report;
mod text;
mod verdict;

use std::process::ExitCode;

use clap::Args;
use report::Report;

use crate::{
    failure::{Failure, print},
    settings::{Flags, Policies, Settings},
};

#[derive(Args)]
pub struct ExplainArgs {
    /// Give the verdict on this path, and the rule behind it
    #[arg(long = "path", value_name = "P")]
    paths: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// With --path, list every rule as well
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: &ExplainArgs) -> Result<ExitCode, Failure> {
    let (settings, policies) = args.flags.load()?;
    let report = Report::new(&settings, &policies, &args.paths)?;
    print(&match (args.json, args.paths.is_empty()) {
        (true, _) => format!("{:#}\n", serde_json::json!(report)),
        (false, true) => report.to_string(),
        (false, false) if args.verbose => format!("{}\n{report}", report.verdicts_in_plain_words()),
        (false, false) => report.verdicts_in_plain_words(),
    })
}

/// What the options permit, as text without colour: a few sentences, or with `verbose` the whole report.
pub fn summary(settings: &Settings, policies: &Policies, verbose: bool) -> Result<String, Failure> {
    let report = Report::new(settings, policies, &[])?;
    Ok(if verbose { anstream::adapter::strip_str(&report.to_string()).to_string() } else { report.in_plain_words() })
}
