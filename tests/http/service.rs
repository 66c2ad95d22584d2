//! A running `batas --http`.

use std::{
    fs,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::client::Client;
use crate::support::Disk;

/// Only there so that a hang fails the test. Nothing is timed.
pub const HANG: Duration = Duration::from_secs(90);
pub const CONFIG: &str = "etc/batas.toml";
pub const ARGUMENTS: [&str; 4] = ["--http", "127.0.0.1:0", "--config", CONFIG];

pub fn token_of(name: &str) -> String {
    format!("secret-token-of-{name}")
}

pub fn hash(token: &str) -> String {
    Sha256::digest(token).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The table of a user with `users/NAME`, which this makes.
pub fn user(disk: &Disk, name: &str) -> String {
    user_with(name, &[&disk.mkdir(&format!("users/{name}"))])
}

pub fn user_with(name: &str, dirs: &[&str]) -> String {
    format!("[users.{name}]\ntoken-sha256 = '{}'\ndirs = {dirs:?}\n", hash(&token_of(name)))
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < HANG, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

pub struct Service {
    pub child: Child,
    pub anybody: Client,
    log: NamedTempFile,
}

impl Service {
    pub fn start(disk: &Disk, config: &str) -> Self {
        disk.write(CONFIG, config);
        Self::spawn(disk.command(&ARGUMENTS))
    }

    pub fn spawn(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command.stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut service = Self { child, anybody: Client::new(""), log };
        let listening = eventually(|| service.events("listening").pop());
        service.anybody = Client::new(listening["address"].as_str().unwrap());
        service
    }

    pub fn user(&self, name: &str) -> Client {
        self.anybody.bearing(&token_of(name))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// Also asserts that every line of the log is JSON.
    pub fn events(&self, event: &str) -> Vec<Value> {
        json_lines(&self.log()).into_iter().filter(|line| line["event"] == event).collect()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Replaces the config as an editor does, and has it reloaded. The error is the logged one.
    pub fn reload(&self, disk: &Disk, config: &str) -> Result<(), String> {
        fs::rename(disk.write("etc/new.toml", config), disk.path(CONFIG)).unwrap();
        let (reloaded, failed) = (self.events("reloaded").len(), self.events("reload-failed").len());
        self.signal(Signal::HUP);
        eventually(|| match self.events("reload-failed").get(failed) {
            Some(failure) => Some(Err(failure["message"].as_str().unwrap().to_owned())),
            None => (self.events("reloaded").len() > reloaded).then_some(Ok(())),
        })
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap())
    }

    /// The `/proc` status of each thread whose name starts so.
    #[cfg(target_os = "linux")]
    pub fn threads(&self, name: &str) -> Vec<String> {
        let tasks = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let statuses = tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
        statuses.filter(|status| status.starts_with(&format!("Name:\t{name}"))).collect()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
