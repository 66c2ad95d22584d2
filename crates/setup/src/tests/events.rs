//! The events of Claude Code, Codex and Gemini CLI are as those sent them. The others follow their documentation.

use serde_json::{Value, json};

use crate::{Action, Call, Client, Event, Moment};

fn read(client: Client, event: &Value) -> Option<Event> {
    Event::read(client, event.to_string().as_bytes(), &["write_file"]).unwrap()
}

fn action(tool: &str, input: Value) -> Option<Action> {
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let Moment::CallBegins(Call { action, .. }) = read(Client::Codex, &event)?.moment else { panic!("{event}") };
    Some(action)
}

#[test]
fn each_tool_is_a_command_an_edit_of_named_files_one_of_batass_or_nothing() {
    for tool in ["Bash", "Shell", "run_shell_command", "run_in_terminal"] {
        assert_eq!(action(tool, json!({"command": "rm a"})), Some(Action::Command("rm a".into())));
    }
    let patch = "*** Begin Patch\r\n*** Update File: a\r\n*** Move to: b c\r\n+*** Add File: text\r\n*** End Patch";
    for (tool, input, paths) in [
        ("Write", json!({"file_path": "/w/a", "content": patch}), &["/w/a"][..]),
        ("NotebookEdit", json!({"notebook_path": "a"}), &["a"]),
        ("write_file", json!({"file_path": "a"}), &["a"]),
        ("apply_patch", json!({"command": patch}), &["a", "b c"]),
        ("Edit", json!(patch), &["a", "b c"]),
        ("Edit", json!(r#"{"path": "a"}"#), &["a"]),
        ("editFiles", json!({"files": ["a", "b"]}), &["a", "b"]),
        ("multi_replace_string_in_file", json!({"replacements": [{"filePath": "a"}, {"filePath": "b"}]}), &["a", "b"]),
    ] {
        let paths = paths.iter().map(Into::into).collect();
        assert_eq!(action(tool, input), Some(Action::Edit { tool: tool.into(), paths }));
    }
    assert_eq!(action("Edit", json!({"elsewhere": "a"})), Some(Action::Command("Edit".into())));
    for tool in ["mcp__batas__write_file", "mcp_batas_write_file", "batas-write_file", "MCP:write_file"] {
        assert_eq!(action(tool, json!({})), Some(Action::OwnTool));
    }
    for tool in ["Read", "read_file", "mcp__batas__read_text_file", "mcp__other__write_file"] {
        assert_eq!(action(tool, json!({"path": "a"})), None);
    }
}

#[test]
fn another_client_that_runs_claude_codes_hooks_is_known_by_its_event() {
    let cursor =
        json!({"hook_event_name": "stop", "cursor_version": "3", "conversation_id": "c", "workspace_roots": ["/w"]});
    let vscode = json!({"hookEventName": "Stop", "timestamp": "now", "sessionId": "c", "cwd": "/w"});
    let claude = json!({"hook_event_name": "Stop", "session_id": "c", "cwd": "/w"});
    for (client, event) in [(Client::Cursor, cursor), (Client::Vscode, vscode), (Client::ClaudeCode, claude)] {
        let expected = Event { client, conversation: "c".into(), folders: vec!["/w".into()], moment: Moment::TurnEnds };
        assert_eq!(read(Client::ClaudeCode, &event), read(client, &event));
        assert_eq!(read(client, &event), Some(expected));
    }
}

#[test]
fn an_event_is_read_despite_a_mark_or_half_an_emoji() {
    let json = r#"{"hook_event_name": "AfterTool", "tool_name": "Bash", "tool_input": {"command": "\ud83d\ude00 \ud83d \\ud83d"}}"#;
    let event = Event::read(Client::Gemini, format!("\u{feff}{json}").as_bytes(), &[]).unwrap().unwrap();
    let action = Action::Command("😀 \u{fffd} \\ud83d".into());
    assert_eq!(event.moment, Moment::CallEnds(Call { id: None, action }));
    for bad in ["", "{", "[]", "\\", "\"\\é", "\"\\ud83d"] {
        assert!(Event::read(Client::Gemini, bad.as_bytes(), &[]).is_err(), "{bad}");
    }
}
