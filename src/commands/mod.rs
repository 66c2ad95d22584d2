//! What each command does.

pub mod checkpoint;
pub mod explain;
pub mod history;
mod http;
pub mod review;
mod serve;
pub mod setup;
pub mod stage;
mod token;

use std::process::ExitCode;

use clap::CommandFactory;

use crate::{
    cli::{Cli, Command},
    failure::{Failure, print},
    logging,
};

pub fn run(cli: Cli) -> Result<ExitCode, Failure> {
    if let Some(address) = &cli.http {
        return http::run(address, &cli.flags);
    }
    logging::start_plain();
    batas_files::signals::stop_only_between_changes().map_err(Failure::runtime)?;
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
