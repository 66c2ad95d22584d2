//! From `batas setup`, through the very lines that it gave a client's hooks, to an undo.

use std::{
    fs,
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::{Value, json};

use super::{explained, printed};
use crate::support::{Disk, assert_has};

/// A folder whose name a shell would trip over.
const PROJECT: &str = "it's (my) project; é";

/// A client, as far as its hooks can tell.
struct Agent {
    client: &'static str,
    file: &'static str,
    /// Before and after a tool, and at the end of a turn.
    events: [&'static str; 3],
    shell: &'static str,
    editor: fn(&str) -> (&'static str, Value),
}

const CLAUDE: Agent = Agent {
    client: "claude-code",
    file: ".claude/settings.json",
    events: ["PreToolUse", "PostToolUse", "Stop"],
    shell: "Bash",
    editor: |path| ("Write", json!({"file_path": path})),
};

const AGENTS: [Agent; 5] = [
    CLAUDE,
    Agent {
        client: "codex",
        file: ".codex/hooks.json",
        editor: |path| ("apply_patch", json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n")})),
        ..CLAUDE
    },
    Agent {
        client: "gemini",
        file: ".gemini/settings.json",
        events: ["BeforeTool", "AfterTool", "AfterAgent"],
        shell: "run_shell_command",
        editor: |path| ("write_file", json!({"file_path": path})),
    },
    Agent {
        client: "cursor",
        file: ".cursor/hooks.json",
        events: ["preToolUse", "postToolUse", "stop"],
        shell: "Shell",
        ..CLAUDE
    },
    Agent {
        client: "vscode",
        file: ".copilot/hooks/batas.json",
        shell: "run_in_terminal",
        editor: |path| ("create_file", json!({"filePath": path})),
        ..CLAUDE
    },
];

impl Agent {
    fn line(&self, disk: &Disk, event: &str) -> String {
        let file: Value = serde_json::from_str(&disk.read(&format!("home/{}", self.file))).unwrap();
        let entry = &file["hooks"][event][0];
        entry["command"].as_str().or(entry["hooks"][0]["command"].as_str()).unwrap().to_owned()
    }

    fn fire(&self, disk: &Disk, folder: &str, event: &str, (tool, input): (&str, Value)) {
        let mut json = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
        match self.client {
            "cursor" => (json["conversation_id"], json["workspace_roots"]) = ("c".into(), json!([disk.path(folder)])),
            _ => (json["session_id"], json["cwd"]) = ("c".into(), disk.path(folder).into()),
        }
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.line(disk, event)]).env_clear().env("HOME", disk.path("home"));
        let output = with_input(shell, json.to_string().as_bytes());
        assert!(output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    }

    fn call(&self, disk: &Disk, folder: &str, call: (&str, Value), work: impl FnOnce()) {
        self.fire(disk, folder, self.events[0], call.clone());
        work();
        self.fire(disk, folder, self.events[1], call);
    }

    fn run(&self, disk: &Disk, folder: &str, command: &str) {
        self.call(disk, folder, (self.shell, json!({"command": command})), || {
            assert!(
                Command::new("sh").args(["-c", command]).current_dir(disk.path(folder)).status().unwrap().success()
            );
        });
    }
}

fn with_input(mut command: Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

fn project() -> Disk {
    let disk = Disk::new();
    for (name, content) in [("a.txt", "one\n"), (".env", "KEY=1\n"), ("old/b.txt", "b\n"), ("own.log", "log\n")] {
        disk.write(&format!("{PROJECT}/{name}"), content);
    }
    disk
}

fn coverage(disk: &Disk) -> Value {
    explained(disk, &[PROJECT])["directories"][0]["coverage"].take()
}

#[test]
fn one_undo_takes_back_each_clients_edit_and_commands_and_keeps_the_persons() {
    for agent in AGENTS {
        let disk = project();
        let said = printed(&disk, &["setup", agent.client, "--write", PROJECT]);
        assert_has(&said, &["Added hooks", "a copy is kept: 4 files", "Kept a copy"]);
        disk.write(&format!("{PROJECT}/before.txt"), "the person's");
        let mut expected = disk.snapshot(PROJECT);

        agent.call(&disk, PROJECT, (agent.editor)("new/c.txt"), || {
            disk.write(&format!("{PROJECT}/new/c.txt"), "the agent's");
            disk.write(&format!("{PROJECT}/meanwhile.txt"), "the person's");
        });
        agent.run(&disk, PROJECT, "echo two > a.txt");
        agent.run(&disk, PROJECT, "rm -rf old .env");
        agent.fire(&disk, PROJECT, agent.events[2], ("", Value::Null));

        assert_has(&printed(&disk, &["history"]), &["rm -rf old .env", "outside"]);
        assert_has(&printed(&disk, &["history", "--jobs"]), &[agent.client]);
        printed(&disk, &["undo", "--job", "last"]);
        expected.insert(format!("{PROJECT}/meanwhile.txt").into(), "the person's".into());
        assert_eq!(disk.snapshot(PROJECT), expected, "{}", agent.client);
    }
}

#[test]
fn a_hook_works_in_or_above_its_directory_and_nowhere_else() {
    let disk = project();
    printed(&disk, &["setup", "claude-code", "--write", PROJECT]);
    let state = disk.snapshot("state");
    CLAUDE.run(&disk, "outside", "touch made");
    CLAUDE.call(&disk, PROJECT, ("Read", json!({"file_path": "a.txt"})), || {});
    assert!(disk.snapshot("state") == state);
    CLAUDE.run(&disk, "", "rm it*/a.txt");
    CLAUDE.run(&disk, &format!("{PROJECT}/old"), "rm b.txt");
    printed(&disk, &["undo", "--job", "last"]);
    assert!(disk.exists(&format!("{PROJECT}/a.txt")) && disk.exists(&format!("{PROJECT}/old/b.txt")));
}

#[test]
fn a_hook_exits_with_0_and_prints_nothing_whatever_goes_wrong() {
    let disk = project();
    disk.write("a file", "");
    let event = json!({"hook_event_name": "Stop", "session_id": "c", "cwd": disk.path("")}).to_string();
    for (arguments, input) in [
        (&["codex", PROJECT][..], &b""[..]),
        (&["codex", PROJECT], b"\xff{"),
        (&["codex", PROJECT], b"[1]"),
        (&["codex", "gone"], event.as_bytes()),
        (&["codex", PROJECT, "--state-dir", "a file/state"], event.as_bytes()),
        (&["codex", PROJECT, "--config", "gone.toml"], event.as_bytes()),
        (&["codex", PROJECT, "--from-a-later-release"], event.as_bytes()),
        (&["unknown", PROJECT], event.as_bytes()),
        (&["codex"], event.as_bytes()),
    ] {
        let output = with_input(disk.command(&[&["hook"], arguments].concat()), input);
        assert!(output.status.success() && output.stdout.is_empty() && !output.stderr.is_empty(), "{arguments:?}");
    }
}

#[test]
fn a_hook_that_cannot_have_its_turn_lets_the_agent_go_on_and_the_next_diff_says_so() {
    let disk = project();
    printed(&disk, &["setup", "claude-code", "--write", PROJECT]);
    CLAUDE.run(&disk, PROJECT, "echo two > a.txt");
    let is_lock = |path: &&std::path::PathBuf| path.ends_with("lock") && path.iter().any(|name| name == "checkpoints");
    let lock = fs::File::open(disk.top.join(disk.snapshot("state").keys().find(is_lock).unwrap())).unwrap();
    lock.lock().unwrap();
    let event = json!({"hook_event_name": "Stop", "session_id": "c", "cwd": disk.path(PROJECT)}).to_string();
    let output = with_input(disk.command(&["hook", "claude-code", PROJECT]), event.as_bytes());
    drop(lock);
    assert!(output.status.success() && output.stdout.is_empty());
    let diff = disk.run(&["diff"]);
    assert_has(&String::from_utf8_lossy(&[diff.stdout, diff.stderr].concat()), &["+two", "took too long"]);
}

#[test]
fn hooks_get_the_entrys_options_and_only_directories_that_can_be_changed() {
    let disk = project();
    disk.write("batas.toml", "deny = '.env'");
    let inner = format!("{PROJECT}/old");
    let options = ["--deny", "*.log", "--config", "batas.toml", "--history-bytes", "9000000", "--protect", "a.txt"];
    let directories = [&inner, PROJECT, "--read-only-dir", "outside"];
    let said = printed(&disk, &[&["setup", "claude-code", "--write"], &options[..], &directories].concat());
    assert_has(&said, &["a copy is kept: 2 files"]);
    let line = CLAUDE.line(&disk, "Stop");
    assert_has(&line, &["--deny", "--config", "--history-bytes 9000000", "--state-dir"]);
    assert!(["--protect", "outside", "/old"].iter().all(|word| !line.contains(word)), "{line}");
    CLAUDE.run(&disk, PROJECT, "rm a.txt");
    assert_has(&printed(&disk, &["diff"]), &["-one"]);
}

#[test]
fn no_hooks_are_added_where_they_are_unwanted_or_could_record_nothing() {
    for arguments in
        [&["cursor", "--no-hooks"][..], &["cursor", "--no-history"], &["cursor", "--read-only"], &["claude-desktop"]]
    {
        let disk = project();
        let said = printed(&disk, &[&["setup"], arguments, &["--write", PROJECT]].concat());
        assert!(!said.contains("Added hooks") && !disk.exists("home/.cursor/hooks.json"), "{said}");
        assert_eq!(coverage(&disk), json!({"hooks": [], "copy": null}));
    }
}

#[test]
fn explain_says_what_is_covered_and_remove_takes_the_copy_with_the_last_client() {
    let disk = project();
    let before = disk.snapshot("");
    assert_has(&printed(&disk, &["setup", "codex", PROJECT]), &["With --write", "4 files", "--no-hooks"]);
    assert_has(&printed(&disk, &["explain", PROJECT]), &["not covered"]);
    assert!(disk.snapshot("") == before);

    assert_has(&printed(&disk, &["setup", "codex", "--write", PROJECT]), &["trust"]);
    assert!(!printed(&disk, &["setup", "gemini", "--write", PROJECT]).contains("copy"));
    assert_eq!(
        (&coverage(&disk)["hooks"], &coverage(&disk)["copy"]["files"]),
        (&json!(["codex", "gemini"]), &json!(4))
    );
    assert_has(&printed(&disk, &["explain", &format!("{PROJECT}/old")]), &["  covered", "codex, gemini"]);

    assert!(!printed(&disk, &["setup", "codex", "--remove", "--write"]).contains("copy"));
    assert_has(&printed(&disk, &["setup", "gemini", "--remove"]), &["removes the copy", "Nothing was changed"]);
    assert_eq!(coverage(&disk)["hooks"], json!(["gemini"]));
    assert_eq!(disk.run(&["setup", "gemini", "--remove", "--write", PROJECT]).status.code(), Some(2));
    assert_has(&printed(&disk, &["setup", "gemini", "--remove", "--write"]), &["the entry", "the hooks", "the copy"]);
    assert_eq!(coverage(&disk), json!({"hooks": [], "copy": null}));
    assert!(!disk.read("home/.gemini/settings.json").contains("batas") && !disk.exists("home/.codex/hooks.json"));
    assert_has(&printed(&disk, &["setup", "gemini", "--remove", "--write"]), &["no entry or hooks"]);
}

#[test]
fn a_directory_that_leaves_the_entry_loses_its_copy() {
    let disk = project();
    printed(&disk, &["setup", "cursor", "--write", PROJECT]);
    assert!(!printed(&disk, &["setup", "cursor", "--write", "--add", "outside"]).contains("Removed"));
    assert_has(&printed(&disk, &["setup", "cursor", "--write", "outside"]), &["Removed the copy"]);
    assert_eq!(coverage(&disk), json!({"hooks": [], "copy": null}));
}
