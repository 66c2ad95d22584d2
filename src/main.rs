//! The `batas` program: flags and config become settings, and settings a server or a report.

mod audit;
mod auth;
mod cli;
mod commands;
mod failure;
mod json_log;
mod logging;
mod mcp;
mod review_page;
mod safe_json;
mod settings;
mod stderr;
mod tool_names;
mod uri;
mod workspace;

use std::{env, process::ExitCode};

// Where `#[derive(Declared)]` looks for it.
use batas_call::schema;

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == batas_documents::CHILD_ARGUMENT) {
        return batas_parsers::run_child(arguments);
    }
    // By default a file-size limit kills the process. Handled, it is an error like a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());

    cli::Cli::read().and_then(cli::run).unwrap_or_else(failure::Failure::report)
}
