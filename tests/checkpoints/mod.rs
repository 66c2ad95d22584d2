//! Checkpoints: what another program changes is recorded and undone like a tool's change.

#[cfg(unix)]
mod calls;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod covered;
pub mod random;
#[cfg(unix)]
mod room;

use std::process::{Output, Stdio};

use batas_call::Control;
use batas_changes::{
    checkpoint::Action, checkpoint::Call, checkpoint::Checkpoints, checkpoint::Conversation, checkpoint::Moment,
    history::Options, history::Recorder,
};

use crate::support::Disk;

/// Runs the program as a person who stands in the project, or above it once that has gone.
fn batas(disk: &Disk, arguments: &[&str]) -> Output {
    let here = disk.top.join(if disk.exists("project") { "project" } else { "" });
    disk.command(arguments).current_dir(here).stdin(Stdio::null()).output().unwrap()
}

/// All that a command prints, which must succeed.
#[track_caller]
fn ok(disk: &Disk, arguments: &[&str]) -> String {
    let output = batas(disk, arguments);
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{arguments:?}: {text}");
    text
}

#[cfg(unix)]
#[track_caller]
fn run(disk: &Disk, script: &str) -> String {
    ok(disk, &["run", "--", "sh", "-ec", script])
}

/// Each change's tool and client's command, and its paths from the project. The oldest comes first.
#[cfg(unix)]
fn recorded(disk: &Disk) -> Vec<String> {
    let changes: Vec<serde_json::Value> = serde_json::from_str(&ok(disk, &["history", "--json"])).unwrap();
    let line = |change: &serde_json::Value| {
        let mut paths = Vec::from_iter(change["paths"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()));
        paths.sort_unstable();
        format!("{} {}", change["tool"].as_str().unwrap(), paths.join(" ").replace(&disk.path("project/"), ""))
    };
    changes.iter().rev().map(line).collect()
}

/// A conversation whose client reports its calls, as its hooks would.
struct Agent<'a> {
    disk: &'a Disk,
    checkpoints: Checkpoints,
    conversation: Conversation,
}

impl<'a> Agent<'a> {
    fn new(disk: &'a Disk, client: &str, id: &str) -> Self {
        let state_dir = Some(disk.top.join("state").join("batas"));
        let options = Options { state_dir, keep_history: true, history_bytes: 2 << 30, in_place: false, user: None };
        let checkpoints = Checkpoints::new(Recorder::open(&options), Vec::new(), &[]).unwrap();
        Self { disk, checkpoints, conversation: Conversation { client: client.to_owned(), id: id.to_owned() } }
    }

    fn report(&self, moment: Moment) {
        self.checkpoints.record(&self.disk.top.join("project"), &moment, &Control::default()).unwrap();
    }

    fn begin(&self, action: Action) -> Call {
        let call = Call { conversation: self.conversation.clone(), id: None, action };
        self.report(Moment::CallBegins(call.clone()));
        call
    }

    fn shell<T>(&self, command: &str, work: impl FnOnce() -> T) {
        let call = self.begin(Action::Command(command.to_owned()));
        work();
        self.report(Moment::CallEnds(call));
    }
}
