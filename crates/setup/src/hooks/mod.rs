//! The hooks through which a client tells batas that its own shell or file tools are about to run, and have run.

mod command;
mod event;

use std::path::PathBuf;

pub(crate) use command::HookCommand;
pub use event::{Action, Call, Event, Moment};

use crate::Client;
use crate::format::{Dialect, Hook, HookFile, Layout};
use crate::host::Host;

/// How long a client waits for a hook. A hook gives up well before.
const TIMEOUT_SECONDS: u32 = 30;

/// What `batas hook` is to be started with.
#[derive(Debug, Clone)]
pub struct Hooks {
    /// Its options and directories, with every path absolute.
    pub args: Vec<String>,
    /// Those of batas's own tools that change files.
    pub own_tools: Vec<&'static str>,
    /// What they cover, for a person to read.
    pub covers: String,
}

/// One client's way with hooks.
pub(crate) struct Support {
    pub file: HookFile,
    /// The events before and after a tool, which take a matcher.
    around_tools: &'static [&'static str],
    around_turns: [&'static str; 2],
    /// A regex for its tools that change files, and what it puts before the name of one of batas's. `None` if it has no
    /// matchers, so that the hook must choose.
    tools: Option<(&'static str, &'static str)>,
    timeout: u32,
    /// What the person must still do before they run.
    pub next_step: &'static str,
}

impl Client {
    /// Whether the client has a shell and file tools of its own, and hooks around them.
    pub fn has_hooks(self) -> bool {
        self.hook_support().is_some()
    }

    pub(crate) fn hooks_path(self, host: &Host) -> Option<PathBuf> {
        Some(match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => host.folder_or("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
            Self::Codex => host.folder_or("CODEX_HOME", ".codex").join("hooks.json"),
            Self::Cursor => host.home.join(".cursor").join("hooks.json"),
            Self::Vscode => host.home.join(".copilot").join("hooks").join("batas.json"),
            Self::Gemini => self.config_path(host),
        })
    }

    pub(crate) fn hook_support(self) -> Option<Support> {
        let file = |layout, dialect| HookFile { layout, dialect };
        let usual = Support {
            file: file(Layout::Groups, Dialect::Strict),
            around_tools: &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
            around_turns: ["UserPromptSubmit", "Stop"],
            tools: None,
            timeout: TIMEOUT_SECONDS,
            next_step: "",
        };
        Some(match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => Support {
                tools: Some(("Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit", "mcp__batas__")),
                next_step: "Claude Code runs them in a folder that you have told it to trust; `/hooks` there lists them.",
                ..usual
            },
            Self::Codex => Support {
                around_tools: &["PreToolUse", "PostToolUse"],
                tools: Some(("Bash|apply_patch", "mcp__batas__")),
                next_step: "Codex skips them until you trust them: start it, type `/hooks`, and trust those of batas.",
                ..usual
            },
            Self::Cursor => Support {
                file: file(Layout::Flat, Dialect::Comments),
                around_tools: &["preToolUse", "postToolUse", "postToolUseFailure"],
                around_turns: ["beforeSubmitPrompt", "stop"],
                tools: Some(("Shell|Write|Edit|StrReplace|Delete|EditNotebook|ApplyPatch", "MCP: ?")),
                next_step: "Cursor loads them by itself, and lists them in its settings under Hooks.",
                ..usual
            },
            Self::Vscode => Support {
                file: file(Layout::Flat, Dialect::Strict),
                next_step: "VS Code and Copilot CLI load them by themselves, unless your organisation has turned hooks off.",
                ..usual
            },
            Self::Gemini => Support {
                file: file(Layout::Groups, Dialect::Comments),
                around_tools: &["BeforeTool", "AfterTool"],
                around_turns: ["BeforeAgent", "AfterAgent"],
                tools: Some(("run_shell_command|write_file|replace", "mcp_batas_")),
                timeout: TIMEOUT_SECONDS * 1000,
                next_step: "Gemini CLI runs them in a folder that you have told it to trust; `/hooks panel` lists them.",
            },
        })
    }
}

impl Support {
    /// Reads start no hook, so they cost what they did.
    pub fn hooks(&self, own_tools: &[&str]) -> Vec<Hook> {
        let matcher = self.tools.map(|(theirs, ours)| format!("^({theirs}|{ours}({}))$", own_tools.join("|")));
        let hook = |event, matcher| Hook { event, matcher, timeout: self.timeout };
        let around_tools = self.around_tools.iter().map(|event| hook(*event, matcher.clone()));
        around_tools.chain(self.around_turns.map(|event| hook(event, None))).collect()
    }
}
