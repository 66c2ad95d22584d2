//! Drives the built program as a client would, beside a temporary folder to look at.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some suites are for Linux alone"))]

mod staged;

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::OsStr,
    fs,
    io::{BufRead, BufReader, Write},
    path::{MAIN_SEPARATOR_STR, PathBuf},
    process::{Child, ChildStdin, Command, ExitStatus, Output, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
pub use staged::staged;
use tempfile::{NamedTempFile, TempDir};

/// Only there so that a hang fails the test. Nothing is timed.
const HANG: Duration = Duration::from_secs(90);

pub const SECRET: &str = "OUTSIDE-SECRET";

/// A temporary folder with `project/` to serve, `outside/secret.txt` beside it, and `state/` for history.
pub struct Disk {
    _folder: TempDir,
    pub top: PathBuf,
}

impl Disk {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let disk = Self { top: batas_boundary::real_directory(folder.path()).unwrap(), _folder: folder };
        disk.mkdir("project");
        disk.write("outside/secret.txt", SECRET);
        disk
    }

    /// The absolute path of something under the top, as text for a call.
    pub fn path(&self, relative: &str) -> String {
        self.top.join(relative.replace('/', MAIN_SEPARATOR_STR)).to_str().unwrap().to_owned()
    }

    pub fn mkdir(&self, relative: &str) -> String {
        fs::create_dir_all(self.top.join(relative)).unwrap();
        self.path(relative)
    }

    /// Writes a file and any missing parents, and gives its path.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.top.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.path(relative)
    }

    #[cfg(unix)]
    pub fn link(&self, relative: &str, target: impl AsRef<std::path::Path>) -> String {
        std::os::unix::fs::symlink(target, self.top.join(relative)).unwrap();
        self.path(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.top.join(relative)).unwrap()
    }

    pub fn exists(&self, relative: &str) -> bool {
        self.top.join(relative).symlink_metadata().is_ok()
    }

    /// Every entry under a folder with its content or target, for comparing before and after.
    pub fn snapshot(&self, relative: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut entries, mut pending) = (BTreeMap::new(), vec![self.top.join(relative)]);
        while let Some(path) = pending.pop() {
            let kind = path.symlink_metadata().unwrap().file_type();
            let content = if kind.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                b"<dir>".to_vec()
            } else if kind.is_file() {
                fs::read(&path).unwrap()
            } else {
                format!("<link to {:?}>", fs::read_link(&path).ok()).into_bytes()
            };
            entries.insert(path.strip_prefix(&self.top).unwrap().to_owned(), content);
        }
        entries
    }

    /// The program, working in the top folder, so that arguments can be relative, with its state kept there.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_batas"));
        command.args(arguments).current_dir(&self.top);
        command.env("XDG_STATE_HOME", self.top.join("state")).env("HOME", self.top.join("home"));
        command.env("BATAS_INDEX_CLOCK", self.top.join("index-clock"));
        command
    }

    /// Runs the program to its end with no input.
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).stdin(Stdio::null()).output().unwrap()
    }

    /// A server that has shaken hands with a client without Roots.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        let mut server = self.spawn(arguments);
        server.initialize("2025-06-18", json!({}));
        server
    }

    pub fn serve_with_roots(&self, arguments: &[&str], roots: &[&str]) -> Server {
        let mut server = self.spawn(arguments);
        server.roots = Some(self.roots(roots));
        server.initialize("2025-06-18", json!({"roots": {"listChanged": true}}));
        server
    }

    /// The answer to `roots/list` that names these folders under the top.
    pub fn roots(&self, folders: &[&str]) -> Value {
        json!({"roots": folders.iter().map(|folder| json!({"uri": format!("file://{}", self.path(folder))})).collect::<Vec<_>>()})
    }
}

pub struct Server {
    pub child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    stderr: NamedTempFile,
    last_id: u64,
    /// Messages that came while another was waited for.
    pub unclaimed: VecDeque<Value>,
    /// The result to answer `roots/list` with; `None` leaves it unanswered.
    pub roots: Option<Value>,
    pub roots_requests: usize,
    approver: Option<staged::Approver>,
}

impl Server {
    pub fn start(command: Command) -> Self {
        let mut server = Self::spawn(command);
        server.initialize("2025-06-18", json!({}));
        server
    }

    /// Starts the program and says nothing to it yet.
    pub fn spawn(mut command: Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self {
            stdin: child.stdin.take(),
            child,
            lines,
            stderr,
            last_id: 0,
            unclaimed: VecDeque::new(),
            roots: None,
            roots_requests: 0,
            approver: None,
        }
    }

    pub fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let client = json!({"name": "test-client", "version": "1"});
        let reply = self.request(
            "initialize",
            json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": client}),
        );
        self.notify("notifications/initialized", json!({}));
        reply
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let _ = self.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_line(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The next message from the server; `None` once it has closed its output.
    pub fn next_message(&mut self) -> Option<Value> {
        let line = match self.lines.recv_timeout(HANG) {
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("the server hangs; stderr: {}", self.stderr()),
            other => other.ok()?,
        };
        let message: Value = serde_json::from_str(&line).ok()?;
        if message["method"] == "roots/list" {
            self.roots_requests += 1;
            if let Some(roots) = self.roots.clone() {
                self.send_line(json!({"jsonrpc": "2.0", "id": message["id"], "result": roots}).to_string());
            }
        }
        Some(message)
    }

    /// The whole response with this id.
    pub fn wait(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        let is_wanted = |message: &Value| message.get("id") == Some(&id) && message.get("method").is_none();
        if let Some(at) = self.unclaimed.iter().position(is_wanted) {
            return self.unclaimed.remove(at).unwrap();
        }
        loop {
            match self.next_message() {
                Some(message) if is_wanted(&message) => return message,
                Some(message) => self.unclaimed.push_back(message),
                None => panic!("the server stopped before answering {id}; stderr: {}", self.stderr()),
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.wait(id);
        self.approver.iter_mut().for_each(staged::Approver::apply);
        reply
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        Answer(self.request("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    pub fn read(&mut self, path: &str) -> Answer {
        self.call("read_text_file", json!({"path": path}))
    }

    /// The payload of every page of a call.
    pub fn pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut pages = Vec::new();
        loop {
            let answer = self.call(tool, arguments.clone());
            pages.push(answer.ok().to_owned());
            assert_eq!(*answer.field("truncated") == true, answer.field("nextCursor").is_string());
            let Some(cursor) = answer.field("nextCursor").as_str() else { return pages };
            assert!(answer.notice().contains(cursor));
            arguments["cursor"] = cursor.into();
        }
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        let reply = self.request("tools/list", json!({}));
        reply["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn change_roots(&mut self, roots: Value) {
        self.roots = Some(roots);
        self.notify("notifications/roots/list_changed", json!({}));
    }

    /// Ends the input, takes what is still sent into `unclaimed`, and waits for the exit.
    pub fn finish(&mut self) -> ExitStatus {
        (self.stdin, self.roots) = (None, None);
        while let Some(message) = self.next_message() {
            self.unclaimed.push_back(message);
        }
        self.child.wait().unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.stderr.path()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The whole response to a tool call.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    pub fn is_error(&self) -> bool {
        self.0["result"]["isError"] == true || self.0.get("error").is_some()
    }

    /// The first text block, or a protocol error's message.
    pub fn text(&self) -> &str {
        self.0["result"]["content"][0]["text"].as_str().or(self.0["error"]["message"].as_str()).unwrap_or_default()
    }

    /// The payload of a call that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(!self.is_error(), "the call failed: {}", self.text());
        self.text()
    }

    /// The message of a call that must have failed.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert!(self.is_error(), "the call succeeded: {}", self.text());
        self.text()
    }

    /// The message of a call that the policy must have refused.
    #[track_caller]
    pub fn denied(&self) -> &str {
        assert!(self.error().starts_with("Access denied"), "not a denial: {}", self.text());
        assert!(!self.0.to_string().contains(SECRET));
        self.text()
    }

    /// Without the id that the notice of every change starts with.
    pub fn notice(&self) -> &str {
        let notice = self.whole_notice();
        let (first, rest) = notice.split_once('\n').unwrap_or((notice, ""));
        let id = first.strip_prefix("Change ").and_then(|id| id.strip_suffix('.'));
        if id.is_some_and(|id| id.parse::<u64>().is_ok()) { rest } else { notice }
    }

    pub fn whole_notice(&self) -> &str {
        self.0["result"]["content"][1]["text"].as_str().unwrap_or_default()
    }

    pub fn field(&self, name: &str) -> &Value {
        &self.0["result"]["structuredContent"][name]
    }
}

/// Asserts that a text holds each of some parts, and shows it if not.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
