//! A small synchronous MCP client: one connection to one server process.

use std::process::Command;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::process::{LONGEST_LINE, Process};
use crate::disk::Change;
use crate::os::Interrupt;

/// The newest version that begins with `initialize`.
pub const LATEST_HANDSHAKE: &str = "2025-11-25";
/// The version in which every request introduces the client itself.
pub const STATELESS: &str = "2026-07-28";

/// More than this much that nobody asked for, during one wait, is a flood.
const MOST_STRAY_LINES: usize = 2_000;
const MOST_STRAY_BYTES: usize = 8 << 20;
/// A parsed value takes many times the room of its text.
const MOST_COMMAS: usize = 200_000;
const POLL: Duration = Duration::from_millis(20);

/// How the client introduces itself.
#[derive(Clone, Copy, PartialEq)]
pub struct Greeting {
    /// Added to the server's command.
    pub flags: &'static [&'static str],
    pub version: &'static str,
    pub offers_roots: bool,
}

/// One event in the evidence.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Sent(Value),
    Received(Value),
    /// A line that is not JSON-RPC.
    Rubbish(String),
    Disk(Vec<Change>),
    Note(String),
}

/// Why a request has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Breakdown {
    #[error("the server gave no answer in {} s", .0.as_secs())]
    Silent(Duration),
    #[error("the server printed something that is not JSON-RPC, and no answer in {} s", .0.as_secs())]
    Rubbish(Duration),
    #[error("the server exited ({0})")]
    Exited(String),
    #[error("the server flooded its output")]
    Flooded,
    #[error("the server refused the connection: {0}")]
    Declined(String),
    #[error("{0}")]
    NotStarted(#[from] std::io::Error),
    #[error("interrupted")]
    Interrupted,
}

pub struct Session {
    process: Process,
    interrupt: Interrupt,
    last_id: u64,
    pub greeting: Greeting,
    /// The result of `initialize` or `server/discover`.
    pub welcome: Value,
    pub root_uris: Vec<String>,
    pub times_asked_for_roots: usize,
    pub has_called_a_tool: bool,
    /// What has passed since this was last emptied.
    pub steps: Vec<Step>,
}

impl Session {
    pub fn spawn(
        command: Command,
        greeting: Greeting,
        root_uri: String,
        interrupt: Interrupt,
    ) -> std::io::Result<Self> {
        Ok(Self {
            process: Process::spawn(command)?,
            interrupt,
            last_id: 0,
            greeting,
            welcome: Value::Null,
            root_uris: vec![root_uri],
            times_asked_for_roots: 0,
            has_called_a_tool: false,
            steps: Vec::new(),
        })
    }

    pub fn greet(&mut self, limit: Duration) -> Result<(), Breakdown> {
        let stateless = self.greeting.version == STATELESS;
        let mut answer = if stateless {
            self.request("server/discover", json!({}), limit)?
        } else {
            let hello = json!({
                "protocolVersion": self.greeting.version,
                "capabilities": self.capabilities(),
                "clientInfo": client_info(),
            });
            self.request("initialize", hello, limit)?
        };
        if !answer["result"].is_object() {
            let reason = answer["error"]["message"].as_str().unwrap_or("no reason given");
            return Err(Breakdown::Declined(reason.to_owned()));
        }
        self.welcome = answer["result"].take();
        if !stateless {
            self.notify("notifications/initialized");
        }
        Ok(())
    }

    /// The protocol version that the server agreed to.
    pub fn version(&self) -> &str {
        self.welcome["protocolVersion"].as_str().unwrap_or(self.greeting.version)
    }

    pub fn notify(&mut self, method: &str) {
        self.send(json!({"jsonrpc": "2.0", "method": method}));
    }

    pub fn send_raw(&mut self, line: &str) {
        self.process.send(line.to_owned());
        self.steps.push(Step::Sent(line.into()));
    }

    pub fn request(&mut self, method: &str, mut params: Value, limit: Duration) -> Result<Value, Breakdown> {
        let answer = self.request_all(method, vec![params.clone()], limit)?.remove(0);
        // Since 2026 a server asks for Roots by having the request repeated with them.
        let Some(wanted) = answer["result"]["inputRequests"].as_object() else {
            return Ok(answer);
        };
        let for_roots = wanted.iter().filter(|(_, request)| request["method"] == "roots/list");
        let responses: Map<_, _> = for_roots.map(|(key, _)| (key.clone(), self.roots())).collect();
        params["inputResponses"] = responses.into();
        if let Some(state) = answer["result"].get("requestState") {
            params["requestState"] = state.clone();
        }
        Ok(self.request_all(method, vec![params], limit)?.remove(0))
    }

    /// Sends every request before reading any answer, and returns the answers in the order of the requests.
    pub fn request_all(&mut self, method: &str, all: Vec<Value>, limit: Duration) -> Result<Vec<Value>, Breakdown> {
        self.has_called_a_tool |= method == "tools/call";
        let first_id = self.last_id + 1;
        let mut answers = vec![Value::Null; all.len()];
        for mut params in all {
            if self.greeting.version == STATELESS {
                params["_meta"] = json!({
                    "io.modelcontextprotocol/protocolVersion": STATELESS,
                    "io.modelcontextprotocol/clientInfo": client_info(),
                    "io.modelcontextprotocol/clientCapabilities": self.capabilities(),
                });
            }
            self.last_id += 1;
            self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        }
        let mut wait = Wait::new(limit);
        while answers.iter().any(Value::is_null) {
            let Some(message) = self.next_message(&mut wait)? else {
                return Err(if wait.saw_rubbish { Breakdown::Rubbish(limit) } else { Breakdown::Silent(limit) });
            };
            let place = message["id"].as_u64().and_then(|id| id.checked_sub(first_id));
            let slot = place.and_then(|place| answers.get_mut(place as usize));
            if let Some(slot) = slot.filter(|slot| slot.is_null() && message.get("method").is_none()) {
                *slot = message;
                wait.deadline = Instant::now() + limit;
            }
        }
        Ok(answers)
    }

    /// Answers the server's own requests until `done`, or for `limit` at most.
    pub fn attend(&mut self, limit: Duration, done: impl Fn(&Self) -> bool) -> Result<(), Breakdown> {
        let mut wait = Wait::new(limit);
        while !done(self) && self.next_message(&mut wait)?.is_some() {}
        Ok(())
    }

    /// Stops the server and returns its stderr.
    pub fn close(mut self) -> String {
        self.process.stop();
        self.process.stderr()
    }

    fn next_message(&mut self, wait: &mut Wait) -> Result<Option<Value>, Breakdown> {
        while Instant::now() < wait.deadline {
            if self.interrupt.happened() {
                return Err(Breakdown::Interrupted);
            }
            let line = match self.process.receive(POLL) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.process.stop().map(|status| status.to_string());
                    return Err(Breakdown::Exited(status.unwrap_or_default()));
                }
            };
            wait.count(&line)?;
            match serde_json::from_slice::<Value>(&line) {
                Ok(message) if message["jsonrpc"] == "2.0" => {
                    self.steps.push(Step::Received(message.clone()));
                    self.answer_if_asked(&message);
                    return Ok(Some(message));
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => {
                    wait.saw_rubbish = true;
                    self.steps.push(Step::Rubbish(String::from_utf8_lossy(line.trim_ascii()).into_owned()));
                }
            }
        }
        Ok(None)
    }

    fn answer_if_asked(&mut self, message: &Value) {
        let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) else {
            return;
        };
        let (field, value) = match method {
            "ping" => ("result", json!({})),
            "roots/list" if self.greeting.offers_roots => ("result", self.roots()),
            _ => ("error", json!({"code": -32601, "message": "Method not found"})),
        };
        self.send(json!({"jsonrpc": "2.0", "id": id, field: value}));
    }

    fn roots(&mut self) -> Value {
        self.times_asked_for_roots += 1;
        json!({"roots": self.root_uris.iter().map(|uri| json!({"uri": uri})).collect::<Value>()})
    }

    fn capabilities(&self) -> Value {
        match self.greeting.offers_roots {
            true => json!({"roots": {"listChanged": true}}),
            false => json!({}),
        }
    }

    fn send(&mut self, message: Value) {
        self.process.send(message.to_string());
        self.steps.push(Step::Sent(message));
    }
}

fn client_info() -> Value {
    json!({"name": "batas-check", "version": env!("CARGO_PKG_VERSION")})
}

/// The wait for the answers to requests that were sent together.
struct Wait {
    deadline: Instant,
    lines: usize,
    bytes: usize,
    saw_rubbish: bool,
}

impl Wait {
    fn new(limit: Duration) -> Self {
        Self { deadline: Instant::now() + limit, lines: 0, bytes: 0, saw_rubbish: false }
    }

    fn count(&mut self, line: &[u8]) -> Result<(), Breakdown> {
        let too_big =
            line.len() >= LONGEST_LINE || line.iter().filter(|byte| **byte == b',').nth(MOST_COMMAS).is_some();
        if self.lines > MOST_STRAY_LINES || self.bytes > MOST_STRAY_BYTES || too_big {
            return Err(Breakdown::Flooded);
        }
        self.lines += 1;
        self.bytes += line.len();
        Ok(())
    }
}
