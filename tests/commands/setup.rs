//! `batas setup`, from the command line to a server started with the entry that it wrote.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::assert_has;

struct Home {
    path: PathBuf,
    _folder: TempDir,
}

impl Home {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().canonicalize().unwrap();
        fs::create_dir_all(path.join("my project/vendor")).unwrap();
        Self { path, _folder: folder }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.path);
        command
    }

    fn setup(&self, args: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_batas")).current_dir(&self.path).arg("setup").args(args).output().unwrap()
    }

    fn entry(&self) -> Value {
        let config: Value = serde_json::from_slice(&fs::read(self.path.join(".cursor/mcp.json")).unwrap()).unwrap();
        config["mcpServers"]["batas"].clone()
    }

    fn at(&self, relative: &str) -> String {
        self.path.join(relative).to_str().unwrap().to_owned()
    }

    fn printed(&self, args: &[&str]) -> String {
        let output = self.setup(args);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn each_client_gets_absolute_paths_and_safe_and_only_some_get_plain() {
    let home = Home::new();
    let project = home.path.join("my project");
    for (client, plain) in [
        ("claude-desktop", false),
        ("claude-code", true),
        ("codex", true),
        ("cursor", false),
        ("vscode", true),
        ("gemini", false),
    ] {
        let printed = home.printed(&[client, "my project"]);
        let (entry, permits) = printed.split_once("\n\n").unwrap();
        assert!(entry.contains(&format!("{project:?}")) && entry.contains("\"--safe\""), "{entry}");
        assert!(entry.contains("\"--agent\"") && !entry.contains("--state-dir"), "{entry}");
        assert!(entry.contains("\"--index\""), "{entry}");
        assert_eq!(entry.contains("\"--plain\""), plain, "{entry}");
        assert!(permits.contains(project.to_str().unwrap()), "{permits}");
    }
    assert_eq!(fs::read_dir(&home.path).unwrap().count(), 1, "printing wrote something");
}

#[test]
fn the_written_entry_starts_a_server_with_that_policy_from_any_folder() {
    let home = Home::new();
    home.printed(&["cursor", "--write", "--read-only-dir", "my project/vendor", "--deny", "*.log", "my project"]);
    let entry = home.entry();

    let mut server = home
        .command(entry["command"].as_str().unwrap())
        .args(entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()))
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = server.stdin.take().unwrap();
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    let writes = [("a.txt", true), (".env", false), ("a.log", false), ("vendor/a.txt", false), ("../a.txt", false)];
    let project = home.path.join("my project");
    for (name, _) in writes {
        let call = json!({"name": "write_file", "arguments": {"path": project.join(name), "content": "x"}});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": call})).unwrap();
    }
    drop(input);
    let output = server.wait_with_output().unwrap();
    for (name, allowed) in writes {
        assert_eq!(project.join(name).exists(), allowed, "{name}: {output:?}");
    }
}

#[test]
fn options_that_would_not_start_a_server_are_not_written() {
    let home = Home::new();
    for args in [
        &["cursor", "--write"][..],
        &["cursor", "--write", "missing"],
        &["cursor", "--write", "--readonly", "my project"],
        &["cursor", "--write", "--read-only", "--writable-dir", "my project"],
    ] {
        assert!(!home.setup(args).status.success(), "{args:?}");
        assert!(!home.path.join(".cursor").exists(), "{args:?}");
    }
}

#[test]
fn a_broken_config_fails_and_a_rival_server_warns() {
    let home = Home::new();
    let config = home.path.join(".claude.json");
    let write = |content: &str| {
        fs::write(&config, content).unwrap();
        let output = home.setup(&["claude-code", "--write", "my project"]);
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };

    let (succeeded, said) = write("{\"a\": ");
    assert!(!succeeded && said.contains("not valid JSON"), "{said}");
    assert_eq!(fs::read_to_string(&config).unwrap(), "{\"a\": ");

    let (succeeded, said) = write(r#"{"mcpServers": {"old": {"command": "mcp-server-filesystem"}}}"#);
    assert!(succeeded && said.contains("\"old\""), "{said}");
}

#[test]
fn the_outcome_comes_first_and_the_globs_only_when_asked_for() {
    let home = Home::new();
    let printed = home.printed(&["cursor", "--write", "--deny", "*.log", "my project"]);
    assert!(printed.starts_with("Wrote the entry") && !printed.contains("*.kdbx"), "{printed}");
    assert_has(&printed, &[&format!("can read and change:\n  {}\n", home.at("my project")), "--deny:\n  *.log\n"]);
    assert_has(&home.printed(&["cursor", "--verbose", "my project"]), &["*.kdbx"]);
}

#[test]
fn a_second_entry_says_first_what_it_removed() {
    for client in ["cursor", "codex"] {
        let home = Home::new();
        fs::create_dir(home.path.join("other")).unwrap();
        home.printed(&[client, "--write", "--read-only", "--deny", "*.log", "my project"]);
        let lost = format!("was there:\n  --read-only\n  --deny *.log\n  {}\n", home.at("my project"));
        assert_has(&String::from_utf8(home.setup(&[client, "other"]).stderr).unwrap(), &["would remove", &lost]);
        let printed = home.printed(&[client, "--write", "other"]);
        assert!(printed.starts_with("Removed"), "{printed}");
        assert_has(&printed, &[&lost, "--add"]);
        assert!(!home.printed(&[client, "--write", "other", "my project"]).contains("Removed"));
    }
}

#[test]
fn add_keeps_what_the_entry_has() {
    let home = Home::new();
    fs::create_dir(home.path.join("other")).unwrap();
    home.printed(&["cursor", "--write", "--add", "--roots", "confine", "--deny", "*.log", "my project"]);
    let first = home.entry();
    home.printed(&["cursor", "--add", "other"]);
    assert_eq!(home.entry(), first);
    for _ in 0..2 {
        assert!(!home.printed(&["cursor", "--write", "--add", "other", "--deny", "*.db"]).contains("Removed"));
    }
    home.printed(&["cursor", "--write", "--add", "--allow", ".venv"]);
    let added = home.entry();
    let all = ["--roots", "confine", "--deny", "*.log", "--deny", "*.db", "--allow", ".venv", "my project", "other"];
    home.printed(&[&["cursor", "--write"], &all[..]].concat());
    assert_eq!(added, home.entry());
}

#[test]
fn no_safe_is_written_said_and_kept() {
    let home = Home::new();
    home.printed(&["cursor", "--write", "my project"]);
    assert_has(&home.printed(&["cursor", "--write", "--add", "--no-safe"]), &["can read secrets"]);
    home.printed(&["cursor", "--write", "--add", "my project/vendor"]);
    let arguments = home.entry()["args"].to_string();
    assert!(arguments.contains("--no-safe") && !arguments.contains("--safe"), "{arguments}");
}

#[test]
fn add_reads_an_entry_written_by_hand_or_refuses_it() {
    let home = Home::new();
    fs::create_dir(home.path.join(".cursor")).unwrap();
    let add_to = |option: &str| {
        let entry = json!({"command": "npx", "args": ["-y", "batas@0.1.0", option, home.at("my project")]});
        fs::write(home.path.join(".cursor/mcp.json"), json!({"mcpServers": {"batas": entry}}).to_string()).unwrap();
        (home.setup(&["cursor", "--write", "--add", "my project/vendor"]).status.success(), home.entry() == entry)
    };
    assert_eq!(add_to("--from-a-later-release"), (false, true));
    assert_eq!(add_to("--read-only"), (true, false));
    assert_has(&home.entry()["args"].to_string(), &["--read-only", "my project\",", "vendor"]);
}

#[test]
fn the_entry_keeps_the_state_folder_and_the_link_that_batas_was_run_by() {
    let home = Home::new();
    fs::create_dir(home.path.join("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_batas"), home.path.join("bin/batas")).unwrap();
    for program in ["batas", &home.at("my project/../bin/batas")] {
        let mut command = home.command(program);
        command.env("PATH", home.at("bin")).env("XDG_STATE_HOME", home.at("state")).current_dir(&home.path);
        assert!(command.args(["setup", "cursor", "--write", "my project"]).output().unwrap().status.success());
        assert_eq!(home.entry()["command"], home.at("bin/batas"));
        assert_has(&home.entry()["args"].to_string(), &[&format!("\"--state-dir\",{:?}", home.at("state/batas"))]);
    }
}
