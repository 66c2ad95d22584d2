//! `batas history`: changes and jobs as tables, and one change as a diff.
//!
//! A terminal gets times in words and paths from where the person stands. A pipe gets both in full.

use std::{
    fmt::Write,
    io::{self, IsTerminal},
    path::{MAIN_SEPARATOR, PathBuf},
    process::ExitCode,
};

use anstyle::{AnsiColor, Style};
use batas_boundary::printable_path;
use batas_call::clip;
use batas_changes::{select::Summary, show::Job, show::Look, show::Selection, show::as_text, show::short_path};
use jiff::{Timestamp, tz::TimeZone};

use super::{
    Whose, here,
    terminal::{ago, look, paged},
};
use crate::{
    failure::{Failure, print},
    safe_json,
};

const ROWS_ON_A_TERMINAL: usize = 1000;
const CLIENT_BYTES: usize = 40;
const BOLD: Style = Style::new().bold();

pub fn changes(whose: &Whose, selection: &Selection, json: bool) -> Result<ExitCode, Failure> {
    let table = Table::new(json);
    let (recorder, folder) = whose.open()?;
    let recorder = if selection.is_everything() { recorder } else { Some(whose.existing()?) };
    let listed = recorder.map(|recorder| recorder.summaries(selection, table.most.saturating_add(1)));
    match listed.transpose().map_err(Failure::runtime)?.unwrap_or_default() {
        listed if json => print_json(&listed),
        listed if listed.is_empty() => print(&format!("No changes in {folder}.\n")),
        listed => table.print(["ID", "TIME", "CHANGE", "PATHS"], listed.into_iter().map(|change| table.change(change))),
    }
}

pub fn jobs(whose: &Whose, selection: &Selection, json: bool) -> Result<ExitCode, Failure> {
    let table = Table::new(json);
    let (recorder, folder) = whose.open()?;
    let recorder = if selection.is_everything() { recorder } else { Some(whose.existing()?) };
    let jobs = recorder.map(|recorder| recorder.jobs(selection, table.most.saturating_add(1)));
    match jobs.transpose().map_err(Failure::runtime)?.unwrap_or_default() {
        jobs if json => print_json(&jobs),
        jobs if jobs.is_empty() => print(&format!("No jobs in {folder}.\n")),
        jobs => {
            let headings = ["JOB", "ENDED", "CLIENT", "CHANGES", "FILES", "DIRECTORY"];
            table.print(headings, jobs.iter().map(|job| table.job(job)))
        }
    }
}

pub fn one(whose: &Whose, id: u64, json: bool) -> Result<ExitCode, Failure> {
    #[derive(serde::Serialize)]
    struct Detail {
        #[serde(flatten)]
        change: Summary,
        diff: String,
    }
    let (change, diff) = whose.existing()?.show(id, &super::diff::documents()).map_err(Failure::runtime)?;
    if json {
        print_json(&Detail { change, diff })
    } else {
        paged(|out| out.write_all(detail(&change, &diff).as_bytes()))
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<ExitCode, Failure> {
    print(&(safe_json::escape(serde_json::to_string_pretty(value).map_err(Failure::runtime)?) + "\n"))
}

struct Table {
    is_for_terminal: bool,
    most: usize,
    /// What paths are relative to.
    base: Option<PathBuf>,
    zone: TimeZone,
    look: Look,
}

struct Row<const N: usize> {
    cells: [String; N],
    is_undone: bool,
}

impl Table {
    fn new(json: bool) -> Self {
        let is_for_terminal = io::stdout().is_terminal() && !json;
        let most = if is_for_terminal { ROWS_ON_A_TERMINAL } else { usize::MAX };
        Self { is_for_terminal, most, base: here().filter(|_| is_for_terminal), zone: TimeZone::system(), look: look() }
    }

    fn change(&self, mut change: Summary) -> Row<4> {
        if let Some(base) = &self.base {
            let start = format!("{}{MAIN_SEPARATOR}", printable_path(base));
            change.paths.iter_mut().for_each(|path| *path = path.strip_prefix(&start).unwrap_or(path).to_owned());
        }
        let paths = change.paths_in_short() + &change.remark();
        Row {
            cells: [change.id.to_string(), self.time(change.time), change.action(), paths],
            is_undone: change.undone_by.is_some(),
        }
    }

    fn job(&self, job: &Job) -> Row<6> {
        let client = match clip(&job.client, CLIENT_BYTES) {
            _ if job.is_own_undo => "batas undo".to_owned(),
            "" => "-".to_owned(),
            name => as_text(name),
        };
        let name = |path: &PathBuf| match self.base.as_deref() {
            Some(base) if base == path => ".".to_owned(),
            base => short_path(path, base),
        };
        let directories: Vec<_> = job.directories.iter().map(name).collect();
        let rest = directories.join(", ") + if job.is_undone { " (undone)" } else { "" };
        let cells =
            [job.id.to_string(), self.time(job.ended), client, job.changes.to_string(), job.files.to_string(), rest];
        Row { cells, is_undone: job.is_undone }
    }

    fn time(&self, time: Timestamp) -> String {
        if self.is_for_terminal { ago(time) } else { local_time(time, &self.zone) }
    }

    fn print<const N: usize>(
        &self,
        headings: [&str; N],
        mut rows: impl Iterator<Item = Row<N>>,
    ) -> Result<ExitCode, Failure> {
        let mut lines = vec![(BOLD, headings.map(str::to_owned))];
        let style = |row: &Row<N>| if row.is_undone { Style::new().dimmed() } else { Style::new() };
        lines.extend(rows.by_ref().take(self.most).map(|row| (style(&row), row.cells)));
        let width = |column: usize| lines.iter().map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        paged(|out| {
            for (style, cells) in &lines {
                let style = self.look.style(*style);
                write!(out, "{style}{:>1$}  ", cells[0], widths[0])?;
                (1..N - 1).try_for_each(|column| write!(out, "{:1$}  ", cells[column], widths[column]))?;
                writeln!(out, "{}{style:#}", cells[N - 1])?;
            }
            rows.next().map_or(Ok(()), |_| writeln!(out, "For older ones, add: | less"))
        })
    }
}

fn detail(change: &Summary, diff: &str) -> String {
    let (time, look) = (local_time(change.time, &TimeZone::system()), look());
    let bold = look.style(BOLD);
    let mut text = format!("{bold}Change {}: {}, {time}{}{bold:#}\n\n", change.id, change.action(), change.remark());
    if let Some(command) = &change.command {
        command.lines().for_each(|line| _ = writeln!(text, "$ {}", as_text(line)));
        text.push('\n');
    }
    for line in diff.split_terminator('\n') {
        let style = look.style(match line.as_bytes() {
            [b'-', b'-', b'-', b' ', b'/', ..] | [b'+', b'+', b'+', b' ', b'/', ..] => BOLD,
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        });
        let _ = writeln!(text, "{style}{}{style:#}", as_text(line));
    }
    text
}

fn local_time(time: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
