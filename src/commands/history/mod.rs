//! `batas history` and `batas undo`.

mod arguments;

use std::{
    fmt::Write,
    io::{self, IsTerminal},
    process::ExitCode,
};

use anstyle::{AnsiColor, Style};
pub use arguments::{Select, Whose, here, real_paths};
use batas_files::change::Summary;
use clap::Args;
use jiff::tz::TimeZone;

use crate::failure::{Failure, print};

const ROWS_ON_A_TERMINAL: usize = 40;
const BOLD: Style = Style::new().bold();

#[derive(Args)]
pub struct HistoryArgs {
    /// Show this change as a diff
    id: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Remove all of history, with the old contents that it holds
    #[arg(long, conflicts_with_all = ["id", "json"])]
    purge: bool,
    #[command(flatten)]
    whose: Whose,
}

#[derive(Args)]
pub struct UndoArgs {
    /// The change to take back (default: the newest still standing)
    id: Option<u64>,
    #[command(flatten)]
    whose: Whose,
}

pub fn show(args: &HistoryArgs) -> Result<ExitCode, Failure> {
    if let Some(id) = args.id {
        let (change, diff) = args.whose.existing()?.show(id).map_err(Failure::runtime)?;
        return if args.json { print_json(&Detail { change, diff }) } else { print(&detail(&change, &diff)) };
    }
    let (changes, folder) = args.whose.open()?;
    if args.purge {
        let count = changes.map_or(Ok(0), |changes| changes.purge()).map_err(Failure::runtime)?;
        return print(&format!("Removed {count} change{} from {folder}.\n", if count == 1 { "" } else { "s" }));
    }
    let rows = if io::stdout().is_terminal() && !args.json { ROWS_ON_A_TERMINAL } else { usize::MAX };
    let listed = changes.map(|changes| changes.summaries()?.take(rows.saturating_add(1)).collect());
    let listed: Vec<Summary> = listed.transpose().map_err(Failure::runtime)?.unwrap_or_default();
    match listed.split_at_checked(rows) {
        _ if args.json => print_json(&listed),
        _ if listed.is_empty() => print(&format!("No changes in {folder}.\n")),
        Some((shown, [_])) => print(&(table(shown) + "For older changes: batas history | less\n")),
        _ => print(&table(&listed)),
    }
}

pub fn undo(args: &UndoArgs) -> Result<ExitCode, Failure> {
    let reply = args.whose.existing()?.undo(args.id).map_err(Failure::runtime)?;
    print(&[reply.text].into_iter().chain(reply.notices).map(|line| line + "\n").collect::<String>())
}

#[derive(serde::Serialize)]
struct Detail {
    #[serde(flatten)]
    change: Summary,
    diff: String,
}

fn print_json(value: &impl serde::Serialize) -> Result<ExitCode, Failure> {
    // Printing drops a bare DEL as it does colours.
    print(&(serde_json::to_string_pretty(value).map_err(Failure::runtime)?.replace('\x7f', "\\u007f") + "\n"))
}

fn table(changes: &[Summary]) -> String {
    let id_width = changes[0].id.to_string().len().max(2);
    let width = changes.iter().map(|change| change.action().len()).max().unwrap_or(0).max(6);
    let mut text = format!("{BOLD}{:>id_width$}  {:19}  {:width$}  PATHS{BOLD:#}\n", "ID", "TIME", "CHANGE");
    let zone = TimeZone::system();
    for change in changes {
        let style = if change.undone_by.is_some() { Style::new().dimmed() } else { Style::new() };
        let (id, time, action) = (change.id, local_time(change, &zone), change.action());
        let rest = change.paths_in_short() + &change.remark();
        let _ = writeln!(text, "{style}{id:>id_width$}  {time}  {action:width$}  {rest}{style:#}");
    }
    text
}

fn detail(change: &Summary, diff: &str) -> String {
    let time = local_time(change, &TimeZone::system());
    let mut text = format!("{BOLD}Change {}: {}, {time}{}{BOLD:#}\n\n", change.id, change.action(), change.remark());
    for line in diff.split_terminator('\n') {
        let style = match line.as_bytes() {
            [b'-', b'-', b'-', b' ', b'/', ..] | [b'+', b'+', b'+', b' ', b'/', ..] => BOLD,
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(text, "{style}{}{style:#}", as_text(line));
    }
    text
}

/// What an agent wrote must not steer the terminal, or hide from the person who reviews it.
fn as_text(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for c in line.chars() {
        if (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

fn local_time(change: &Summary, zone: &TimeZone) -> String {
    zone.to_datetime(change.time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
