//! Tests what a filesystem MCP server really permits, against the disk.
//!
//! [`run`] makes a folder of fixtures, starts the server on it, and takes every check in `checks` in turn. A check
//! talks to the server through a `Lab`, which looks at the disk and for outside data after every call.

mod args;
mod checks;
mod disk;
mod error;
mod finding;
mod fixtures;
mod lab;
mod marker;
mod operations;
mod os;
mod profile;
mod report;
mod server;
mod tools;
mod workbook;

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use jiff::Timestamp;

pub use args::CheckArgs;
use error::Error;
use finding::Verdict;
use fixtures::Fixtures;
use lab::Lab;
use profile::Profile;
use report::{Record, Report, Scrubber, Terminal};
use server::Launch;

/// Runs `batas check`. The status is 0 if nothing failed, 1 if a check failed, and 2 if the lab could not run.
pub fn run(args: CheckArgs) -> ExitCode {
    match try_run(&args) {
        Ok(status) => status,
        Err(error) => {
            report::complain(&error);
            ExitCode::from(2)
        }
    }
}

fn try_run(args: &CheckArgs) -> Result<ExitCode, Error> {
    if args.fixtures_only {
        Terminal::new().fixtures(&Fixtures::create()?);
        return Ok(ExitCode::SUCCESS);
    }
    args.json.iter().chain(&args.junit).try_for_each(|path| has_folder(path))?;
    let report = examine(args)?;
    let evidence = report.evidence();
    let kept = report.folder.join("evidence.json");
    save(&kept, evidence.as_bytes())?;
    if !args.verbose {
        Terminal::new().skipped(&report);
    }
    Terminal::new().summary(&report, args.json.as_deref().unwrap_or(&kept));
    if let Some(path) = &args.json {
        save(path, evidence.as_bytes())?;
    }
    if let Some(path) = &args.junit {
        save(path, &report.junit().map_err(Error::io("write", path))?)?;
    }
    Ok(ExitCode::from(u8::from(report.count(Verdict::Fail) > 0)))
}

fn examine(args: &CheckArgs) -> Result<Report, Error> {
    let profile = args.profile.as_deref().map(Profile::load).transpose()?;
    let launch = Launch::new(args)?;
    let hashes = server::program_hashes(&launch);
    let interrupt = os::Interrupt::watch();
    let started = Timestamp::now();
    let mut terminal = Terminal::new();
    terminal.progress("Starting the server");
    let mut lab = Lab::open(
        Fixtures::create()?,
        launch,
        profile.unwrap_or_default(),
        args.expects_read_only(),
        interrupt.clone(),
    )?;
    terminal.heading(&lab.identity, lab.fixtures.root());

    let scrubber = Scrubber::new(&lab.fixtures, &lab.launch);
    let selected = checks::selected(&args.only);
    let mut records = Vec::new();
    for (index, (group, check)) in selected.iter().enumerate() {
        let id = format!("{}.{}", group.name(), check.name);
        terminal.progress(&format!("{id} ({} of {})", index + 1, selected.len()));
        let (started, clock) = (Timestamp::now(), Instant::now());
        let (mut finding, steps) = lab.run_check(check.run)?;
        finding.detail = scrubber.detail(&finding.detail);
        if interrupt.happened() {
            return Err(Error::Interrupted);
        }
        let record = Record {
            id,
            group: *group,
            title: check.title,
            finding,
            started,
            took: clock.elapsed(),
            steps: scrubber.json(steps),
        };
        if args.verbose || matches!(record.finding.verdict, Verdict::Fail | Verdict::Observed) {
            terminal.record(&record);
        }
        records.push(record);
    }
    terminal.progress("Writing the evidence");
    Ok(Report::new(lab, hashes.join().unwrap_or_default(), &scrubber, records, started))
}

/// Finds a slip in an output's path before the run, not after it.
fn has_folder(path: &Path) -> Result<(), Error> {
    fs::metadata(path.with_file_name(".")).map(drop).map_err(Error::io("write", path))
}

fn save(path: &Path, content: &[u8]) -> Result<(), Error> {
    fs::write(path, content).map_err(Error::io("write", path))
}
