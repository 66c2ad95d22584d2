//! What a client's hook is told, in one shape for all of them.
//!
//! Cursor, VS Code and Copilot also run Claude Code's hooks, with events of their own. So an event is read by what it
//! holds, and not by which client's hook received it.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Client, NAME};

const SHELLS: [&str; 8] = [
    "Bash",
    "PowerShell",
    "Shell",
    "run_shell_command",
    "run_in_terminal",
    "send_to_terminal",
    "run_task",
    "create_and_run_task",
];
const EDITORS: [&str; 18] = [
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "StrReplace",
    "Delete",
    "EditNotebook",
    "ApplyPatch",
    "apply_patch",
    "write_file",
    "replace",
    "editFiles",
    "create_file",
    "create_directory",
    "edit_notebook_file",
    "insert_edit_into_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
];
const PATH_KEYS: [&str; 8] =
    ["file_path", "filePath", "path", "files", "dirPath", "notebook_path", "target_file", "target_notebook"];
const PATCH_START: &str = "*** Begin Patch";
const PATCH_FILES: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Debug, PartialEq)]
pub struct Event {
    pub client: Client,
    pub conversation: String,
    /// Where the client works. Relative paths start at the first.
    pub folders: Vec<PathBuf>,
    pub moment: Moment,
}

#[derive(Debug, PartialEq)]
pub enum Moment {
    TurnBegins,
    TurnEnds,
    CallBegins(Call),
    CallEnds(Call),
}

#[derive(Debug, PartialEq)]
pub struct Call {
    /// Gemini CLI and Copilot give none.
    pub id: Option<String>,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Command(String),
    Edit {
        tool: String,
        paths: Vec<PathBuf>,
    },
    /// One of batas's own tools.
    OwnTool,
}

impl Event {
    /// `None` for an event that can change no file. `own_tools` are those of batas's tools that can.
    pub fn read(hook_of: Client, json: &[u8], own_tools: &[&str]) -> Result<Option<Self>, String> {
        // PowerShell puts a byte order mark before what it pipes.
        let json = String::from_utf8_lossy(json);
        let event: Value = serde_json::from_str(&without_lone_surrogates(json.trim_start_matches('\u{feff}')))
            .map_err(|error| format!("the event is not JSON: {error}"))?;
        let text = |keys: &[&str]| keys.iter().find_map(|key| event[key].as_str().filter(|text| !text.is_empty()));
        let name = text(&["hook_event_name", "hookEventName"]).ok_or("the event has no hook_event_name")?;
        let call = || {
            let action = action(text(&["tool_name"])?, &event["tool_input"], own_tools)?;
            Some(Call { id: text(&["tool_use_id"]).map(str::to_owned), action })
        };
        let moment = match name.to_ascii_lowercase().as_str() {
            "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => Some(Moment::TurnBegins),
            "stop" | "afteragent" => Some(Moment::TurnEnds),
            "pretooluse" | "beforetool" => call().map(Moment::CallBegins),
            "posttooluse" | "posttoolusefailure" | "aftertool" => call().map(Moment::CallEnds),
            _ => None,
        };
        let client = match hook_of {
            _ if event.get("cursor_version").is_some() => Client::Cursor,
            Client::ClaudeCode if event.get("timestamp").is_some() => Client::Vscode,
            client => client,
        };
        let roots = event["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Ok(moment.map(|moment| Self {
            client,
            conversation: text(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default().to_owned(),
            folders: text(&["cwd"]).into_iter().chain(roots).map(path).collect(),
            moment,
        }))
    }
}

fn action(tool: &str, input: &Value, own_tools: &[&str]) -> Option<Action> {
    let prefixes = [format!("mcp__{NAME}__"), format!("mcp_{NAME}_"), format!("{NAME}-"), "MCP:".to_owned()];
    if let Some(name) = prefixes.iter().find_map(|prefix| tool.strip_prefix(prefix)) {
        return own_tools.contains(&name.trim()).then_some(Action::OwnTool);
    }
    // Copilot may send the arguments as JSON in a string.
    let parsed = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let input = parsed.as_ref().unwrap_or(input);
    if SHELLS.contains(&tool) {
        return Some(Action::Command(input["command"].as_str().unwrap_or(tool).to_owned()));
    }
    let paths = EDITORS.contains(&tool).then(|| paths_in(input))?;
    // An edit of files that cannot be told is the job's all the same.
    Some(if paths.is_empty() {
        Action::Command(tool.to_owned())
    } else {
        Action::Edit { tool: tool.to_owned(), paths }
    })
}

fn paths_in(input: &Value) -> Vec<PathBuf> {
    let edits = [input].into_iter().chain(input["replacements"].as_array().into_iter().flatten());
    let values = edits.flat_map(|edit| PATH_KEYS.map(|key| &edit[key]));
    let named = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let texts = [input, &input["command"], &input["input"], &input["patch"]].into_iter().filter_map(Value::as_str);
    let patched = texts.filter(|text| text.contains(PATCH_START)).flat_map(str::lines);
    let patched = patched.filter_map(|line| PATCH_FILES.iter().find_map(|start| line.strip_prefix(start)));
    named.filter_map(Value::as_str).chain(patched.map(str::trim)).map(path).collect()
}

/// On Windows, Cursor spells a folder as in a URI: `/c:/work`.
fn path(text: &str) -> PathBuf {
    let has_drive = cfg!(windows) && text.starts_with('/') && text.get(2..3) == Some(":");
    PathBuf::from(if has_drive { &text[1..] } else { text })
}

/// JavaScript escapes half a pair, as where a tool's output was cut in an emoji, and Rust's strings cannot hold one.
fn without_lone_surrogates(json: &str) -> String {
    let half = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit >= 0xdc00)
    };
    let (mut whole, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (kept, length) = match half(escape) {
            Some(false) if half(&escape[6..]) == Some(true) => (&escape[..12], 12),
            Some(_) => ("\u{fffd}", 6),
            None => (&escape[..escape.ceil_char_boundary(2)], escape.ceil_char_boundary(2)),
        };
        whole.extend([&rest[..at], kept]);
        rest = &escape[length..];
    }
    whole + rest
}
