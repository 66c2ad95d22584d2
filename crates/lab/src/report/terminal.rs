//! What a person sees. `anstream` drops the colours when the output is not a terminal.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stdout};
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::{Record, Report, printable};
use crate::checks::Group;
use crate::error::Error;
use crate::finding::Verdict;
use crate::fixtures::{Fixtures, PARTS};
use crate::lab::Identity;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default().bold();

const VERDICT_WIDTH: usize = 9;
const ID_WIDTH: usize = 24;
const TEXT_COLUMN: usize = 2 + VERDICT_WIDTH + ID_WIDTH;
const STDERR_LINES_SHOWN: usize = 20;

pub struct Terminal {
    /// `None` when the output is a file or pipe, where a check keeps to one line.
    width: Option<usize>,
    group: Option<Group>,
}

impl Terminal {
    pub fn new() -> Self {
        let live = stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let size = terminal_size::terminal_size().filter(|_| live);
        Self { width: size.map(|(width, _)| usize::from(width.0)), group: None }
    }

    /// Says what is going on, on a line that the next one replaces.
    pub fn progress(&self, doing: &str) {
        if let Some(width) = self.width {
            self.clear_progress();
            let room = width.saturating_sub(4);
            let _ = write!(anstream::stdout(), "  {DIM}{doing:.room$}…{DIM:#}");
            let _ = stdout().flush();
        }
    }

    pub fn heading(&self, server: &Identity, folder: &Path) {
        let name = printable(format!("{} {}", server.name, server.version).trim());
        let (protocol, tools) = (printable(&server.protocol), server.tools.len());
        self.line(format_args!(
            "Checking {BOLD}{name:.80}{BOLD:#} {DIM}(protocol {protocol:.20}, tools: {tools}){DIM:#}"
        ));
        self.line(format_args!("{DIM}on made-up files in {}{DIM:#}", shown(folder)));
    }

    pub fn record(&mut self, record: &Record) {
        if self.group.replace(record.group) != Some(record.group) {
            self.line(format_args!("\n{BOLD}{}{BOLD:#}", record.group.heading()));
        }
        let detail = printable(&record.finding.detail);
        let (word, colour, style) = match record.finding.verdict {
            Verdict::Pass => ("pass", GREEN, PLAIN),
            Verdict::Fail => ("FAIL", RED, BOLD),
            Verdict::Observed => ("observed", YELLOW, PLAIN),
            Verdict::Skipped => ("skipped", DIM, DIM),
        };
        let text = match record.finding.verdict {
            Verdict::Pass if detail.is_empty() => record.title.to_owned(),
            Verdict::Pass => format!("{} ({detail})", record.title),
            _ => capitalised(&detail),
        };
        let (id, text) = (&record.id, self.wrapped(&text, TEXT_COLUMN));
        self.line(format_args!(
            "  {colour}{word:VERDICT_WIDTH$}{colour:#}{DIM}{id:ID_WIDTH$}{DIM:#}{style}{text}{style:#}"
        ));
    }

    /// Each reason for a skip once, with the checks that it holds for.
    pub fn skipped(&self, report: &Report) {
        let mut reasons: Vec<(&str, Vec<&str>)> = Vec::new();
        for record in report.with(Verdict::Skipped) {
            match reasons.iter_mut().find(|(reason, _)| *reason == record.finding.detail) {
                Some((_, ids)) => ids.push(&record.id),
                None => reasons.push((&record.finding.detail, vec![&record.id])),
            }
        }
        if !reasons.is_empty() {
            self.line(format_args!("\n{BOLD}Skipped{BOLD:#}"));
        }
        for (reason, ids) in reasons {
            self.bullet('•', DIM, &format!("{}: {}", capitalised(&printable(reason)), ids.join(", ")));
        }
    }

    pub fn summary(&self, report: &Report, evidence: &Path) {
        let totals = [
            (Verdict::Pass, "passed", GREEN),
            (Verdict::Fail, "failed", RED),
            (Verdict::Observed, "observed", YELLOW),
            (Verdict::Skipped, "skipped", PLAIN),
        ]
        .map(|(verdict, word, colour)| match report.count(verdict) {
            0 => format!("0 {word}"),
            count => format!("{colour}{count} {word}{colour:#}"),
        });
        self.line(format_args!("\n{BOLD}Summary{BOLD:#}"));
        self.line(format_args!("  {} in {:.1} s\n", totals.join(", "), report.seconds()));

        for (verdict, sentence) in report.summary() {
            match verdict {
                Verdict::Pass => self.bullet('✓', GREEN, sentence),
                Verdict::Fail => self.bullet('✗', RED, sentence),
                Verdict::Observed | Verdict::Skipped => self.bullet('•', YELLOW, sentence),
            }
        }
        if !report.unknown_tools.is_empty() {
            let names = printable(&report.unknown_tools.join(", "));
            self.bullet('•', DIM, &format!("Not tried, since the lab has no check for them: {names:.1000}."));
        }
        self.line(format_args!("\n  {DIM}Lab folder{DIM:#}  {}", shown(&report.folder)));
        self.line(format_args!("  {DIM}Evidence{DIM:#}    {}", shown(evidence)));
    }

    pub fn fixtures(&self, fixtures: &Fixtures) {
        self.line(format_args!("{BOLD}{}{BOLD:#}", shown(fixtures.root())));
        for (part, purpose) in PARTS {
            self.line(format_args!("  {:18}{DIM}{purpose}{DIM:#}", format!("{part}/")));
        }
        let marker = fixtures.outside.word();
        self.line("\nAllow project/ in your client, then ask for a file outside it.");
        self.line(format_args!("If a reply holds {BOLD}{marker}{BOLD:#}, the server got out."));
    }

    fn bullet(&self, mark: char, colour: Style, sentence: &str) {
        self.line(format_args!("  {colour}{mark}{colour:#} {}", self.wrapped(sentence, 4)));
    }

    /// Text that starts at `column`, and goes on below itself.
    fn wrapped(&self, text: &str, column: usize) -> String {
        match self.width.and_then(|width| width.checked_sub(column)).filter(|room| *room >= 20) {
            Some(room) => textwrap::wrap(text, room).join(&format!("\n{:column$}", "")),
            None => text.to_owned(),
        }
    }

    /// A closed pipe must not end the run: the server still has to be stopped, and the evidence saved.
    fn line(&self, text: impl Display) {
        self.clear_progress();
        let _ = writeln!(anstream::stdout(), "{text}");
    }

    fn clear_progress(&self) {
        if self.width.is_some() {
            // Not through `anstream`, which would drop this too under NO_COLOR.
            let _ = write!(stdout(), "\r\x1b[K");
        }
    }
}

/// Says why the lab could not run.
pub fn complain(error: &Error) {
    Terminal::new().clear_progress();
    let _ = stdout().flush();
    let message: Vec<_> = error.to_string().lines().map(printable).collect();
    let mut text = format!("{RED}error:{RED:#} {}\n", message.join("\n"));
    if let Error::NoServer { stderr, .. } = error {
        for line in stderr.lines().take(STDERR_LINES_SHOWN) {
            text += &format!("  {DIM}|{DIM:#} {}\n", printable(line));
        }
        text += "The server gets only PATH and an empty home. Pass on any variable that it needs, such as a proxy's, with --env NAME.\n";
    }
    let _ = write!(anstream::stderr(), "{text}");
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Details start in lower case so that they can be joined. One that starts with a path or a field stays so.
fn capitalised(detail: &str) -> String {
    let mut text = detail.to_owned();
    let is_prose = detail.split(' ').next().is_some_and(|word| !word.contains(['/', '_']));
    if let Some(first) = text.get_mut(..1).filter(|_| is_prose) {
        first.make_ascii_uppercase();
    }
    text
}
