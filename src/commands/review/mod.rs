//! `batas review`: a page on which to keep or take back a job, or to apply or discard the stage.

mod access;
mod server;

use std::{
    net::{Ipv4Addr, TcpListener},
    process::ExitCode,
};

use access::Access;
use batas_changes::{review::Review, show::Selection, stage::StagedPaths};

use super::history::{Select, Whose, diff::documents};
use crate::{
    failure::{Failure, print},
    stderr,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Look at a job or the stage in the browser, and decide on its hunks and files
    Review(ReviewArgs),
}

#[derive(clap::Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    select: Select,
    /// Review what --stage holds back, in place of history
    #[arg(long, conflicts_with_all = ["job", "since"])]
    staged: bool,
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    whose: Whose,
}

pub fn run(Command::Review(args): Command) -> Result<ExitCode, Failure> {
    let review = if args.staged {
        let Selection { paths, here, .. } = args.select.selection();
        let (recorder, folder) = args.whose.open()?;
        let recorder = recorder.ok_or_else(|| Failure::runtime(format!("Nothing is staged in {folder}.")))?;
        Review::of_stage(recorder, &StagedPaths { paths, working_dir: here }, documents())
    } else {
        Review::of_history(args.whose.up_to_date()?, args.select.or_last_job(), documents())
    };
    let review = review.map_err(Failure::runtime)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .map_err(|cause| Failure::runtime(format!("cannot listen on 127.0.0.1: {cause}")))?;
    let (access, link) = Access::new(listener.local_addr().map_err(Failure::runtime)?).map_err(Failure::runtime)?;
    print(&format!("{link}\n"))?;
    stderr::write("The link works once. The review ends when you finish it or close its tab.\n".to_owned());
    if !args.no_open && open::that_detached(&link).is_err() {
        stderr::write("No browser could be started. Open the link in one.\n".to_owned());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::runtime)?;
    runtime.block_on(server::serve(listener, access, review)).map_err(Failure::runtime)?;
    Ok(ExitCode::SUCCESS)
}
