//! The results of a run: for the terminal, as JSON evidence and as JUnit XML.

mod evidence;
mod junit;
mod scrub;
mod summary;
mod terminal;

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

pub use scrub::Scrubber;
pub use terminal::{Terminal, complain};

use crate::checks::Group;
use crate::finding::{Finding, Verdict};
use crate::lab::Lab;

/// One check, as it went.
pub struct Record {
    pub id: String,
    pub group: Group,
    pub title: &'static str,
    pub finding: Finding,
    pub started: Timestamp,
    pub took: Duration,
    /// Already scrubbed, so that large messages are not held for the whole run.
    pub steps: Value,
}

pub struct Report {
    pub folder: PathBuf,
    name: String,
    server: Value,
    read_only: bool,
    has_links: bool,
    unknown_tools: Vec<String>,
    records: Vec<Record>,
    started: Timestamp,
    finished: Timestamp,
}

impl Report {
    /// Stops the server, and gathers what is known about it.
    pub fn new(mut lab: Lab, hashes: Value, scrubber: &Scrubber, records: Vec<Record>, started: Timestamp) -> Self {
        lab.stop_server();
        Self {
            folder: lab.fixtures.root().to_owned(),
            name: lab.identity.name.clone(),
            server: evidence::describe_server(&lab, hashes, scrubber),
            read_only: lab.read_only,
            has_links: lab.fixtures.link_fault.is_none(),
            unknown_tools: lab.unknown_tools(),
            records,
            started,
            finished: Timestamp::now(),
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.with(verdict).count()
    }

    fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.finding.verdict == verdict)
    }

    fn seconds(&self) -> f64 {
        self.finished.duration_since(self.started).as_secs_f64()
    }
}

/// Whether a character could move the cursor, reorder the line or break XML.
fn disturbs(c: char) -> bool {
    let steers = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || steers || matches!(c, '\u{fffe}' | '\u{ffff}')
}

fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if disturbs(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
