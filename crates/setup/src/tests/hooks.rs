use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Home, create};
use crate::hooks::HookCommand;
use crate::host::Platform;
use crate::{Client, Hooks, take_out};

const WITH_HOOKS: [Client; 5] = [Client::ClaudeCode, Client::Codex, Client::Cursor, Client::Vscode, Client::Gemini];

impl Home {
    fn hooking(client: Client, folder: &str) -> Self {
        let mut home = Self::new(client);
        home.cover(folder);
        home
    }

    fn cover(&mut self, folder: &str) {
        self.entry.hooks =
            Some(Hooks { args: vec![folder.into()], own_tools: vec!["edit_file"], covers: folder.into() });
    }

    fn hooks_file(&self) -> PathBuf {
        self.client.hooks_path(&self.host).unwrap()
    }

    fn hooks_text(&self) -> String {
        fs::read_to_string(self.hooks_file()).unwrap()
    }

    fn hooks(&self) -> Value {
        serde_json::from_str(&self.hooks_text()).unwrap()
    }

    fn remove(&self, write: bool) -> String {
        take_out(&self.host, self.client, Path::new("/bin/batas"), write).unwrap().join("\n")
    }
}

#[test]
fn each_client_gets_its_own_shape_of_hooks() {
    let line = |client| format!("/bin/batas hook {client} /work || true");
    for (client, file, event, expected) in [
        (
            Client::ClaudeCode,
            ".claude/settings.json",
            "PostToolUseFailure",
            json!({
                "matcher": "^(Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|mcp__batas__(edit_file))$",
                "hooks": [{"type": "command", "command": line("claude-code"), "timeout": 30}],
            }),
        ),
        (
            Client::Codex,
            ".codex/hooks.json",
            "Stop",
            json!({"hooks": [{"type": "command", "command": line("codex"), "timeout": 30}]}),
        ),
        (
            Client::Gemini,
            ".gemini/settings.json",
            "AfterAgent",
            json!({"hooks": [{"type": "command", "command": line("gemini"), "timeout": 30_000}]}),
        ),
        (
            Client::Cursor,
            ".cursor/hooks.json",
            "stop",
            json!({"type": "command", "command": line("cursor"), "timeout": 30}),
        ),
        (
            Client::Vscode,
            ".copilot/hooks/batas.json",
            "PreToolUse",
            json!({"type": "command", "command": line("vscode"), "timeout": 30}),
        ),
    ] {
        let home = Home::hooking(client, "/work");
        assert!(home.run(false).unwrap().printed.contains("--no-hooks") && !home.hooks_file().exists());
        assert!(home.write().printed.contains("Added hooks"));
        assert_eq!(home.hooks_file(), home.host.home.join(file));
        assert_eq!(home.hooks()["hooks"][event], json!([expected]));
        assert_eq!(home.hooks()["version"] == 1, matches!(client, Client::Cursor | Client::Vscode));
        assert!(home.text().contains("--safe"));

        let written = home.hooks_text();
        assert!(home.write().printed.contains("already has the hooks") && home.hooks_text() == written);
    }
}

#[test]
fn the_persons_own_hooks_stay_where_they_are_and_a_removal_gives_the_file_back() {
    let old = "{\r\n\t// mine\r\n\t\"hooks\": {\r\n\t\t\"AfterTool\": [\r\n\t\t\t{\"hooks\": [{\"command\": \"other hook gemini\"}]}\r\n\t\t],\r\n\t\t\"Notification\": []\r\n\t},\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}\r\n\t}\r\n}\r\n";
    let mut home = Home::hooking(Client::Gemini, "/work");
    create(&home.config(), old);
    home.write();
    assert_eq!(home.neighbours(), ["settings.json", "settings.json.batas-1.bak"]);
    let first = home.text();
    home.cover("/other");
    home.write();
    assert_eq!(home.text(), first.replace("gemini /work", "gemini /other"));

    let written = home.text();
    assert!(home.remove(false).starts_with("With --write") && home.text() == written);
    assert!(home.remove(true).contains("Removed the hooks"));
    assert_eq!(home.text(), old);
    assert_eq!(home.remove(true), "");
}

#[test]
fn a_hook_that_shares_a_group_leaves_its_neighbours_alone() {
    let home = Home::hooking(Client::Codex, "/work");
    let group = |commands: &[&str]| json!([{"matcher": "Bash", "hooks": commands.iter().map(|it| json!({"command": it})).collect::<Value>()}]);
    create(
        &home.hooks_file(),
        json!({"hooks": {"PreToolUse": group(&["/old/batas hook codex /a", "lint"])}}).to_string(),
    );
    home.write();
    assert_eq!(home.hooks()["hooks"]["PreToolUse"], group(&["/bin/batas hook codex /work || true", "lint"]));
    home.remove(true);
    assert_eq!(home.hooks(), json!({"hooks": {"PreToolUse": group(&["lint"])}}));
}

#[test]
fn a_removal_leaves_no_trace_of_batas_in_use() {
    for client in WITH_HOOKS {
        let home = Home::hooking(client, "/work");
        home.write();
        home.remove(true);
        assert!(!home.text().contains("batas"), "{}", home.text());
        assert!(client == Client::Gemini || !home.hooks_file().exists(), "{client}");
    }
    let old = "model = \"a\"\n\n# the end\n";
    let home = Home::with_config(Client::Codex, old);
    home.write();
    home.remove(true);
    assert_eq!(home.text(), old);
    let remote = Home::with_config(Client::Cursor, r#"{"mcpServers": {"batas": {"url": "https://a.example"}}}"#);
    assert_eq!(remote.remove(true), "");
}

#[test]
fn setting_up_without_hooks_takes_the_old_ones_out() {
    let mut home = Home::hooking(Client::ClaudeCode, "/work");
    create(&home.hooks_file(), r#"{"model": "a"}"#);
    home.write();
    home.entry.hooks = None;
    assert!(home.write().printed.contains("Removed the hooks"));
    assert_eq!(home.hooks(), json!({"model": "a"}));
}

#[test]
fn a_hooks_file_that_is_refused_leaves_the_entry_unwritten_too() {
    for broken in ["{", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#] {
        let mut home = Home::hooking(Client::ClaudeCode, "/work");
        create(&home.hooks_file(), broken);
        assert!(home.refusal().contains("--no-hooks") && !home.config().exists(), "{broken}");
        home.entry.hooks = None;
        home.write();
        assert_eq!(home.hooks_text(), broken);
    }
}

#[test]
fn a_setting_that_turns_hooks_off_is_named() {
    for (client, settings, named) in [
        (Client::ClaudeCode, r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (Client::Gemini, r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        (Client::Codex, "{ /* mine */ }", "mend this"),
    ] {
        let home = Home::hooking(client, "/work");
        create(&home.hooks_file(), settings);
        assert!(home.write().warnings.concat().contains(named), "{client}");
    }
}

#[test]
fn a_folders_name_stays_one_word_in_each_shell() {
    let folder = r#"C:\it's a "b" `c` $(d); é"#;
    for platform in [Platform::Xdg, Platform::Windows] {
        let mut home = Home::hooking(Client::Codex, folder);
        home.host.platform = platform;
        home.write();
        let line = home.hooks()["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
        assert_eq!(HookCommand::new(Client::Codex, platform, None).arguments_in(&line).unwrap(), [folder]);
        assert_eq!(line.starts_with(r#"& '/bin/batas' 'hook' 'codex' 'C:\it''s a"#), platform == Platform::Windows);
    }
}
