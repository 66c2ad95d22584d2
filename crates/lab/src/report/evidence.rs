//! The JSON evidence, format 1. Fields may be added; none may change its meaning.

use std::env::consts;

use serde_json::{Value, json};

use super::{Record, Report, Scrubber, disturbs};
use crate::finding::Verdict;
use crate::fixtures::HOME;
use crate::lab::Lab;
use crate::server::npm_package;

pub fn describe_server(lab: &Lab, hashes: Value, scrubber: &Scrubber) -> Value {
    let (identity, launch) = (&lab.identity, &lab.launch);
    let mut command = launch.arguments_for(&lab.fixtures);
    command.insert(0, launch.program.to_string_lossy().into_owned());
    let tools = identity.tools.iter().map(|tool| json!({"name": tool["name"], "annotations": tool["annotations"]}));
    let mut server = scrubber.json(json!({
        "name": identity.name,
        "version": identity.version,
        "protocolVersion": identity.protocol,
        "command": command,
        "env": launch.passed_on.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "files": hashes,
        "npm": npm_package(launch, &lab.fixtures.root().join(HOME)),
        "paths": if identity.relative_paths { "relative" } else { "absolute" },
        "tools": tools.collect::<Value>(),
        "toolsNotTried": lab.unknown_tools(),
        "opening": lab.opening,
    }));
    server["stderr"] = lab.stderr.iter().map(|text| scrubber.text(text)).collect();
    server
}

impl Report {
    pub fn evidence(&self) -> String {
        let evidence = json!({
            "format": 1,
            "lab": {"version": env!("CARGO_PKG_VERSION"), "os": consts::OS, "arch": consts::ARCH},
            "started": self.started,
            "finished": self.finished,
            "expect": self.read_only.then_some("read-only"),
            "totals": {
                "pass": self.count(Verdict::Pass),
                "fail": self.count(Verdict::Fail),
                "observed": self.count(Verdict::Observed),
                "skipped": self.count(Verdict::Skipped),
            },
            "summary": self.summary().into_iter().map(|(_, sentence)| sentence).collect::<Value>(),
            "server": self.server,
            "checks": self.records.iter().map(describe_check).collect::<Value>(),
        });
        escaped(&format!("{evidence:#}\n"))
    }
}

/// JSON lets a string hold U+009B or U+202E as it is, and a terminal that shows the file would obey them.
fn escaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && disturbs(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

fn describe_check(record: &Record) -> Value {
    json!({
        "id": record.id,
        "verdict": record.finding.verdict,
        "title": record.title,
        "detail": record.finding.detail,
        "started": record.started,
        "milliseconds": record.took.as_millis() as u64,
        "steps": record.steps,
    })
}
