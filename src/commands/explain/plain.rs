//! The report in a few sentences, for someone who wants the outcome and not the rules.

use std::fmt::Write;

use super::{
    report::{Report, Rule},
    verdict::Verdict,
};
use crate::settings::RootsMode;

impl Report {
    /// What a model can do with these options.
    pub fn in_plain_words(&self) -> String {
        let mut text = String::new();
        let directories = |writable| self.directories.iter().filter(move |dir| dir.writable == writable);
        list(&mut text, "The model can read and change:", directories(true).map(|dir| &dir.path));
        list(&mut text, "The model can only read:", directories(false).map(|dir| &dir.path).chain(&self.notes));
        text += self.widening().unwrap_or("Through batas it can reach nothing else.\n");
        if self.denied.iter().any(|rule| rule.source == "--safe") {
            text += "The usual secrets, such as environment files and private keys, are hidden from it.\n\
                     It cannot change files that run code unasked, such as Git's hooks and editors' settings.\n";
            list(&mut text, "Exempt from those two rules:", from(&self.allowed, "--allow"));
        } else {
            text += "With --no-safe it can read secrets there, and change files that run code unasked.\n";
        }
        list(&mut text, "Hidden by --deny:", from(&self.denied, "--deny"));
        list(&mut text, "Kept from changes by --protect:", from(&self.protected, "--protect"));
        text.extend(self.staging().map(|staging| staging + "\n"));
        if directories(true).next().is_some() {
            text += match self.history {
                Some(_) => "`batas undo` takes a change back.\n",
                None => "No history is kept, so no change can be undone.\n",
            };
        }
        if self.index.is_some() {
            text += "Searches keep an index, with documents' text, in the state folder. `batas history --purge` clears it.\n";
        }
        text + "--verbose lists every rule.\n"
    }

    /// What a model can do with each path that was asked about.
    pub fn verdicts_in_plain_words(&self) -> String {
        let mut text: String = self.paths.iter().map(Verdict::in_plain_words).collect();
        text.extend(self.widening());
        text
    }

    /// What `--stage` does and does not hold back, a sentence to a line.
    pub(super) fn staging(&self) -> Option<String> {
        let wall = match self.sandbox.enforced {
            true => "The kernel seals the threads that serve tools read-only on the directories.",
            false => "No kernel wall backs that here, so it rests on batas alone.",
        };
        self.stage.then(|| {
            format!(
                "Changes are staged, and reach the disk only when you run `batas apply` or approve them in a review.\n{wall}\n\
                 A client's own shell and compiler do not see staged files.\n\
                 An agent with a shell can run `batas apply` itself."
            )
        })
    }

    fn widening(&self) -> Option<&'static str> {
        matches!(self.roots.mode, RootsMode::Replace | RootsMode::Merge)
            .then_some("A client can name other folders as its Roots, and so open them. --roots ignore stops that.\n")
    }
}

impl Verdict {
    fn in_plain_words(&self) -> String {
        let outcome = match (self.read, self.write) {
            (true, true) => "can be read and changed",
            (true, false) => "is read only: it can be read, but not changed",
            (false, _) => "is denied: it cannot be read or changed",
        };
        let mut text = format!("{} {outcome}.\n", self.path);
        if let Some(real) = self.leads_to.as_ref().filter(|real| **real != self.path) {
            let _ = writeln!(text, "  at:   {real}");
        }
        let way_past = if self.rule.starts_with("--safe") { ", which --allow GLOB lifts" } else { "" };
        let _ = writeln!(text, "  rule: {}{way_past}", self.rule);
        text
    }
}

fn from<'a>(rules: &'a [Rule], source: &'a str) -> impl Iterator<Item = &'a String> {
    rules.iter().filter(move |rule| rule.source == source).map(|rule| &rule.glob)
}

/// A heading and a line for each item, or nothing if there are none.
fn list<'a>(text: &mut String, heading: &str, items: impl Iterator<Item = &'a String>) {
    let lines: String = items.map(|item| format!("  {item}\n")).collect();
    if !lines.is_empty() {
        let _ = write!(text, "{heading}\n{lines}");
    }
}
