//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};

use super::{
    report::{Kernel, Report, Rule, Wall},
    verdict::Verdict,
};
use crate::settings::{RootsMode, Sandbox};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 16;

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const PLAIN: Style = Style::new();
const OPEN: Style = AnsiColor::Yellow.on_default();
const READ_ONLY: Style = AnsiColor::Green.on_default();
const REFUSED: Style = AnsiColor::Red.on_default();

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_directories(out)?;
        heading(out, "Can a client change these directories?")?;
        self.write_roots(out)?;
        if !self.directories.is_empty() {
            heading(out, "Can what a shell changes there be undone?")?;
        }
        for directory in &self.directories {
            let (style, label) =
                if directory.coverage.is_covered() { (READ_ONLY, "covered") } else { (OPEN, "not covered") };
            row(out, style, label, &directory.path)?;
            prose(out, PLAIN, "", &directory.coverage.in_words())?;
        }
        heading(out, &format!("Denied: cannot be read, listed or changed{}", held_by(Wall::Handles)))?;
        rules(out, &self.denied, None)?;
        rules(out, &self.not_denied, Some("but not"))?;
        if !self.protected.is_empty() {
            heading(out, &format!("Protected: can be read, not changed or created{}", held_by(Wall::Handles)))?;
            rules(out, &self.protected, None)?;
        }
        if !self.allowed.is_empty() {
            heading(out, "Exempt from the rules of --safe")?;
            rules(out, &self.allowed, None)?;
        }
        heading(out, "Walls on this machine")?;
        prose(out, PLAIN, "handles", "Every path is resolved beneath an allowed directory's open handle.")?;
        self.sandbox.write(out)?;
        heading(out, "Also")?;
        self.write_the_rest(out)?;
        if !self.paths.is_empty() {
            heading(out, "Paths")?;
        }
        self.paths.iter().try_for_each(|verdict| verdict.write(out))
    }
}

impl Report {
    fn write_directories(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{HEADING}Directories{HEADING:#}")?;
        for directory in &self.directories {
            let (style, label) = access(true, directory.writable);
            let text = leading_to(&directory.path, &directory.real_path) + &held_by(directory.wall);
            row(out, style, label, &text)?;
        }
        let outer_wall = held_by(self.sandbox.around_directories());
        if let Some(notes) = &self.notes {
            row(out, READ_ONLY, "note_read only", &format!("{notes}{outer_wall}"))?;
        }
        let rest = if self.directories.is_empty() && self.notes.is_none() { "everything" } else { "everything else" };
        row(out, REFUSED, "denied", &format!("{rest}{outer_wall}"))
    }

    fn write_roots(&self, out: &mut Formatter) -> fmt::Result {
        let widens = "to any folder that your user can open. The other rules still hold.";
        let (style, answer, how) = match self.roots.mode {
            RootsMode::Ignore => (READ_ONLY, "no", "Its Roots are ignored.".to_owned()),
            RootsMode::Confine => (READ_ONLY, "only narrow", "Its Roots are confined to them.".to_owned()),
            RootsMode::Merge => (OPEN, "yes", format!("Its Roots can widen access {widens}")),
            RootsMode::Replace if self.directories.is_empty() => {
                (OPEN, "yes", format!("Its Roots give access {widens}"))
            }
            RootsMode::Replace => {
                let how = format!("Its Roots replace them, and can move access {widens} --roots ignore stops that.");
                (OPEN, "yes", how)
            }
        };
        prose(out, style, answer, &how)
    }

    fn write_the_rest(&self, out: &mut Formatter) -> fmt::Result {
        let tools = match self.withheld_tools.as_slice() {
            [] => format!("all {}", self.tools.len()),
            withheld if withheld.len() > self.tools.len() => format!("only {}", self.tools.join(", ")),
            withheld => format!("{}, without {}", self.tools.len(), withheld.join(", ")),
        };
        prose(out, PLAIN, "tools", &tools)?;
        row(out, PLAIN, "host paths", if self.hide_paths { "hidden from replies" } else { "shown in replies" })?;
        row(out, PLAIN, "history", self.history.as_deref().unwrap_or("none, so no change can be undone"))?;
        self.staging().map_or(Ok(()), |staging| prose(out, READ_ONLY, "changes", &staging))?;
        row(out, PLAIN, "search index", self.index.as_deref().unwrap_or("none"))?;
        row(out, PLAIN, "audit log", self.audit.as_deref().unwrap_or("none"))
    }
}

impl Kernel {
    fn write(&self, out: &mut Formatter) -> fmt::Result {
        let landlock = format!("Landlock (rights of ABI {})", self.landlock_abi.unwrap_or_default());
        let (style, text) = match (self.mode, &self.problem) {
            (Sandbox::Off, _) => (OPEN, "None: --sandbox off.".to_owned()),
            (Sandbox::Auto, Some(problem)) => (OPEN, format!("None: {problem}.")),
            (Sandbox::Strict, Some(problem)) => (REFUSED, format!("The server will not start: {problem}.")),
            (Sandbox::Auto, None) => (PLAIN, format!("{landlock} seals the threads that do file work.")),
            (Sandbox::Strict, None) => {
                (PLAIN, format!("{landlock} and seccomp seal the whole process: no new sockets, no other programs."))
            }
        };
        prose(out, style, "kernel", &text)
    }
}

impl Verdict {
    fn write(&self, out: &mut Formatter) -> fmt::Result {
        let (style, label) = access(self.read, self.write);
        row(out, style, label, &leading_to(&self.path, self.leads_to.as_ref().unwrap_or(&self.path)))?;
        row(out, PLAIN, "", &format!("rule: {}{}", self.rule, self.wall.map(held_by).unwrap_or_default()))
    }
}

fn access(read: bool, write: bool) -> (Style, &'static str) {
    match (read, write) {
        (true, true) => (OPEN, "read and write"),
        (true, false) => (READ_ONLY, "read only"),
        (false, _) => (REFUSED, "denied"),
    }
}

fn leading_to(path: &str, real: &str) -> String {
    if path == real { path.to_owned() } else { format!("{path} -> {real}") }
}

fn held_by(wall: Wall) -> String {
    let walls = if wall == Wall::Kernel { "handles and kernel" } else { "handles" };
    format!("  {FAINT}[{walls}]{FAINT:#}")
}

fn heading(out: &mut Formatter, text: &str) -> fmt::Result {
    writeln!(out, "\n{HEADING}{text}{HEADING:#}")
}

fn rules(out: &mut Formatter, rules: &[Rule], label: Option<&str>) -> fmt::Result {
    rules.chunk_by(|a, b| a.source == b.source).try_for_each(|group| {
        let globs: Vec<_> = group.iter().map(|rule| rule.glob.as_str()).collect();
        match group[0].source {
            "--safe" => prose(out, PLAIN, label.unwrap_or("--safe"), &globs.join("  ")),
            // The operator's own may hold spaces, so each has a line.
            source => globs.iter().try_for_each(|glob| row(out, PLAIN, source, glob)),
        }
    })
}

fn row(out: &mut Formatter, style: Style, label: &str, text: &str) -> fmt::Result {
    writeln!(out, "  {style}{label:LABEL_WIDTH$}{style:#}{text}")
}

fn prose(out: &mut Formatter, style: Style, label: &str, text: &str) -> fmt::Result {
    let options = Options::new(WIDTH - LABEL_WIDTH - 2).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    textwrap::wrap(text, options).iter().zip(labels).try_for_each(|(line, label)| row(out, style, label, line))
}
