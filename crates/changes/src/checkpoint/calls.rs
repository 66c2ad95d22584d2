//! Whose a difference is: the calls, runs and turns that are open in a directory.
//!
//! A difference is judged by what was open before the checkpoint that finds it. Where that is in doubt it is the
//! person's, since an undo of the job must never take their work.

use std::{
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    covered::{CALLS, Covered},
    real,
    tree::{Nanoseconds, nanoseconds},
};
use crate::{
    clip,
    history::{Intent, Name},
    own_files::{framed, unframed},
};

const MINUTE: Nanoseconds = 60_000_000_000;
/// What changes later than this after a call began is not that call's, unless it reports its end.
const LONGEST_SILENCE: Nanoseconds = 10 * MINUTE;
const TURN_PAUSE: Nanoseconds = 15 * MINUTE;
const FORGOTTEN_AFTER: Nanoseconds = 24 * 60 * MINUTE;
const MAX_CALLS: usize = 256;
const MAX_COMMAND_BYTES: usize = 16 << 10;
const MAX_NAME_BYTES: usize = 64;

/// Why a checkpoint is made.
#[derive(Clone, Debug)]
pub enum Moment {
    /// The person has asked for one.
    Asked,
    CallBegins(Call),
    CallEnds(Call),
    TurnBegins(Conversation),
    TurnEnds(Conversation),
}

#[derive(Clone, Debug)]
pub struct Conversation {
    pub client: String,
    pub id: String,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub conversation: Conversation,
    /// Without one, an end belongs to the open call with the same action.
    pub id: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// All that changes meanwhile is its own.
    Command(String),
    /// One of the client's own file tools. Only these paths are its own; relative ones start at the directory.
    Edit { tool: String, paths: Vec<PathBuf> },
    /// One of batas's tools, which records its own change.
    OwnTool,
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Reported(&'a Moment),
    RunBegins(u64, &'a str),
    RunEnds(u64),
    /// The person is about to look at history.
    Looking,
    /// batas is about to make a change.
    Changing,
    Purging,
}

/// This type and those in it are the stored format: fields and variants keep their order.
#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    /// The oldest first.
    calls: Vec<OpenCall>,
    /// Each open turn's connection and client, and the time of its last event.
    turns: Vec<(u64, String, Nanoseconds)>,
}

#[derive(Serialize, Deserialize)]
struct OpenCall {
    connection: u64,
    client: String,
    id: Option<String>,
    doing: Doing,
    began: Nanoseconds,
    /// It is taken to be over, and is only kept in case it reports its end after all.
    is_closed: bool,
    #[serde(skip)]
    is_running: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Doing {
    Run(String),
    Command(String),
    Edit(String, Vec<Name>),
    OwnTool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The open call with this index.
    Call(usize),
    /// A checkpoint that the person has asked for, with no call open.
    Checkpoint,
    Outside,
}

/// What a difference is recorded as.
pub struct Label {
    pub tool: &'static str,
    pub client: String,
    pub connection: u64,
    /// What tools are told of the command, and what the person is.
    pub program: String,
    pub command: String,
}

impl Calls {
    /// A file that is lost only makes what follows the person's.
    pub fn read(covered: &Covered) -> Self {
        let mut open: Self = covered.read(CALLS).ok().flatten().and_then(|bytes| unframed(&bytes)).unwrap_or_default();
        for call in open.calls.iter_mut().filter(|call| matches!(call.doing, Doing::Run(_))) {
            call.is_running = covered.is_running(call.connection);
        }
        open
    }

    pub fn has_open(&self) -> bool {
        self.open().any(|(_, call)| call.doing != Doing::OwnTool)
    }

    /// The index of the call whose end this is.
    pub fn ending(&self, event: Event, directory: &Path) -> Option<usize> {
        match event {
            Event::Reported(Moment::CallEnds(call)) => self.position(&OpenCall::of(call, directory)),
            Event::RunEnds(connection) => self.calls.iter().position(|call| call.connection == connection),
            _ => None,
        }
    }

    /// Whose it is that these paths changed at about this time.
    pub fn owner(&self, event: Event, ending: Option<usize>, paths: &[PathBuf], when: Nanoseconds) -> Owner {
        let in_time =
            |(_, call): &(usize, &OpenCall)| call.is_running || when.saturating_sub(call.began) <= LONGEST_SILENCE;
        let candidates =
            || ending.map(|index| (index, &self.calls[index])).into_iter().chain(self.open().filter(in_time));
        let is_named = |name: &Name| paths.iter().any(|path| path.starts_with(name.as_path()));
        let edit =
            candidates().find(|(_, call)| matches!(&call.doing, Doing::Edit(_, names) if names.iter().any(is_named)));
        let command = || candidates().find(|(_, call)| matches!(call.doing, Doing::Command(_) | Doing::Run(_)));
        match edit.or_else(command) {
            Some((index, _)) => Owner::Call(index),
            None if matches!(event, Event::Reported(Moment::Asked)) && !self.has_open() => Owner::Checkpoint,
            None => Owner::Outside,
        }
    }

    pub fn label(&self, owner: Owner) -> Label {
        let plain = |tool: &'static str, connection| Label {
            tool,
            client: tool.to_owned(),
            connection,
            program: String::new(),
            command: String::new(),
        };
        let call = match owner {
            Owner::Call(index) => &self.calls[index],
            Owner::Checkpoint => return plain("checkpoint", Intent::PERSON),
            Owner::Outside => return plain("outside", Intent::OUTSIDE),
        };
        let (tool, program, command) = match &call.doing {
            Doing::Run(command) => ("run", program_of(command), command.clone()),
            Doing::Command(command) => ("shell", program_of(command), command.clone()),
            Doing::Edit(tool, _) => ("edit", tool.clone(), tool.clone()),
            Doing::OwnTool => ("tool", String::new(), String::new()),
        };
        // An agent that was started by a run is a part of that.
        let job = self.open().map(|(_, run)| run).find(|run| run.is_running && tool != "run").unwrap_or(call);
        Label { tool, client: job.client.clone(), connection: job.connection, program, command }
    }

    /// The connection of the job that a change of this client's tools joins.
    pub fn job_for(&self, client: &str) -> Option<u64> {
        let now = nanoseconds(SystemTime::now());
        let mut jobs: Vec<_> =
            self.open().filter(|(_, it)| it.is_running).map(|(_, it)| (it.connection, &it.client)).collect();
        if jobs.is_empty() {
            let turns = self.turns.iter().rev().filter(|(.., last)| now.saturating_sub(*last) <= TURN_PAUSE);
            jobs.extend(turns.map(|(connection, client, _)| (*connection, client)));
        }
        if jobs.len() > 1 {
            jobs.retain(|(_, own)| family(own) == family(client));
        }
        // Of one client's conversations, it is the one that has announced a call of a tool.
        let is_calling =
            |connection| self.open().any(|(_, it)| it.connection == connection && it.doing == Doing::OwnTool);
        let calling = jobs.iter().find(|(connection, _)| is_calling(*connection));
        calling.or(jobs.first().filter(|_| jobs.len() == 1)).map(|(connection, _)| *connection)
    }

    /// Takes note of an event, once all that came before it is recorded.
    pub fn note(mut self, event: Event, ending: Option<usize>, covered: &Covered) -> io::Result<()> {
        let now = nanoseconds(SystemTime::now());
        let ended = ending.map(|index| self.calls.remove(index));
        match event {
            Event::Changing | Event::Purging => return Ok(()),
            Event::Looking | Event::Reported(Moment::Asked) => self.close(|_| true),
            Event::Reported(Moment::TurnBegins(talk) | Moment::TurnEnds(talk)) => {
                self.close(|own| own == talk.connection())
            }
            Event::Reported(Moment::CallBegins(call)) => {
                let call = OpenCall::of(call, &covered.directory);
                self.position(&call).into_iter().for_each(|twice| drop(self.calls.remove(twice)));
                self.calls.push(call);
            }
            Event::RunBegins(connection, command) => {
                let (client, doing) = (program_of(command), Doing::Run(clip(command, MAX_COMMAND_BYTES).to_owned()));
                self.calls.push(OpenCall {
                    connection,
                    client,
                    id: None,
                    doing,
                    began: now,
                    is_closed: false,
                    is_running: true,
                });
            }
            Event::Reported(Moment::CallEnds(_)) | Event::RunEnds(_) => {}
        }
        if let Event::Reported(moment) = event
            && let Some(talk) = moment.conversation()
        {
            self.turns.retain(|(own, _, last)| *own != talk.connection() && now.saturating_sub(*last) <= TURN_PAUSE);
            self.turns.extend((!matches!(moment, Moment::TurnEnds(_))).then(|| (talk.connection(), talk.name(), now)));
        }
        let excess = self.calls.len().saturating_sub(MAX_CALLS);
        let mut index = 0..;
        let is_over = |call: &mut OpenCall| {
            let is_old = index.next() < Some(excess) || now.saturating_sub(call.began) > FORGOTTEN_AFTER;
            !call.is_running && (is_old || (call.is_closed && matches!(call.doing, Doing::Run(_))))
        };
        for call in self.calls.extract_if(.., is_over).chain(ended).filter(|call| matches!(call.doing, Doing::Run(_))) {
            covered.forget_run(call.connection);
        }
        covered.write(CALLS, &framed(&self))
    }

    /// The newest first.
    fn open(&self) -> impl Iterator<Item = (usize, &OpenCall)> {
        self.calls.iter().enumerate().rev().filter(|(_, call)| !call.is_closed)
    }

    fn close(&mut self, is_meant: impl Fn(u64) -> bool) {
        self.calls
            .iter_mut()
            .filter(|call| !call.is_running)
            .for_each(|call| call.is_closed |= is_meant(call.connection));
    }

    fn position(&self, call: &OpenCall) -> Option<usize> {
        let is_same = |own: &OpenCall| own.id == call.id && (call.id.is_some() || own.doing == call.doing);
        self.calls.iter().rposition(|own| own.connection == call.connection && is_same(own))
    }
}

impl OpenCall {
    fn of(Call { conversation, id, action }: &Call, directory: &Path) -> Self {
        let doing = match action {
            Action::Command(command) => Doing::Command(clip(command, MAX_COMMAND_BYTES).to_owned()),
            Action::Edit { tool, paths } => {
                let names = paths.iter().flat_map(|path| written_through(&directory.join(path)));
                Doing::Edit(clip(tool, MAX_NAME_BYTES).to_owned(), names.map(|path| Name::of(&path)).collect())
            }
            Action::OwnTool => Doing::OwnTool,
        };
        let (connection, client, began) =
            (conversation.connection(), conversation.name(), nanoseconds(SystemTime::now()));
        Self { connection, client, id: id.clone(), doing, began, is_closed: false, is_running: false }
    }
}

/// A path, and where it leads if it is a link.
#[expect(clippy::disallowed_methods, reason = "it is only compared with the paths that a scan has found")]
fn written_through(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
    [real(path)].into_iter().chain(target)
}

impl Moment {
    fn conversation(&self) -> Option<&Conversation> {
        match self {
            Self::Asked => None,
            Self::CallBegins(call) | Self::CallEnds(call) => Some(&call.conversation),
            Self::TurnBegins(conversation) | Self::TurnEnds(conversation) => Some(conversation),
        }
    }
}

impl Conversation {
    /// The client is no part of it, since one client may run another's hooks too.
    fn connection(&self) -> u64 {
        xxh3_64(format!("hook {}", self.id).as_bytes()) | 1 << 63
    }

    fn name(&self) -> String {
        clip(&self.client, MAX_NAME_BYTES).to_owned()
    }
}

/// What a client's names have in common: as `setup` knows it, as it calls itself, and as its program is called.
fn family(client: &str) -> String {
    let first = client.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
    if ["visual", "code", "copilot"].contains(&first.as_str()) { "vscode".to_owned() } else { first }
}

/// The name of the first program in a command line. All else in it may be a secret, so where that cannot be told for
/// certain it is empty.
fn program_of(command: &str) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "._+-/\\:~=,".contains(c));
    let mut words = command.split_whitespace().take_while(|word| is_plain(word) && !word.ends_with('\\'));
    let program = words.find(|word| !word.contains('=')).and_then(|word| word.rsplit(['/', '\\']).next());
    clip(program.unwrap_or_default(), MAX_NAME_BYTES).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_learn_only_the_name_of_a_commands_program() {
        for (command, program) in [
            ("  /usr/bin/sed -i s/a/b/ f", "sed"),
            ("KEY=abc curl -H token", "curl"),
            ("KEY='two words' curl", ""),
            ("KEY=two\\ words curl", ""),
            ("$(cat key) run", ""),
        ] {
            assert_eq!(program_of(command), program, "{command}");
        }
    }

    #[test]
    fn what_changes_long_after_a_call_that_reports_no_end_is_the_persons() {
        let conversation = Conversation { client: "agent".to_owned(), id: "1".to_owned() };
        let call = Call { conversation, id: None, action: Action::Command("make".to_owned()) };
        let calls = Calls { calls: vec![OpenCall::of(&call, Path::new("/"))], turns: Vec::new() };
        let after = |minutes: i64, ending| {
            calls.owner(Event::Reported(&Moment::Asked), ending, &[], calls.calls[0].began + minutes * MINUTE)
        };
        assert_eq!(
            [after(9, None), after(11, None), after(11, Some(0))],
            [Owner::Call(0), Owner::Outside, Owner::Call(0)]
        );
    }
}
