//! What differs from one client to the next.

use std::fmt;
use std::path::PathBuf;

use crate::Error;
use crate::disk::names_in;
use crate::format::{Dialect, Format, Json, Launch};
use crate::host::{Host, Platform};

/// An MCP client that `batas setup` can configure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    Vscode,
    Gemini,
}

impl Client {
    /// As it is typed on the command line.
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// Whether the client shows the model `structuredContent` in place of the text, so that its
    /// entry should have `--plain`.
    pub fn needs_plain(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::Vscode)
    }

    pub(crate) fn config_path(self, host: &Host) -> PathBuf {
        match self {
            Self::ClaudeDesktop => claude_desktop_config(host),
            Self::ClaudeCode => claude_code_config(host),
            Self::Codex => host.folder_or("CODEX_HOME", ".codex").join("config.toml"),
            Self::Cursor => host.home.join(".cursor").join("mcp.json"),
            Self::Vscode => vscode_data(host).join("User").join("mcp.json"),
            Self::Gemini => host.folder_or("GEMINI_CLI_HOME", "").join(".gemini").join("settings.json"),
        }
    }

    pub(crate) fn format(self) -> Format {
        let (section, typed, dialect) = match self {
            Self::Codex => return Format::Toml,
            Self::ClaudeDesktop => ("mcpServers", false, Dialect::Strict),
            Self::ClaudeCode => ("mcpServers", true, Dialect::Strict),
            Self::Cursor => ("mcpServers", true, Dialect::Jsonc),
            Self::Vscode => ("servers", true, Dialect::Jsonc),
            Self::Gemini => ("mcpServers", false, Dialect::Comments),
        };
        Format::Json(Json { section, typed, dialect })
    }

    pub(crate) fn launch(self, program: PathBuf, args: Vec<String>) -> Result<Launch, Error> {
        let command = program.into_os_string().into_string().map_err(|it| Error::ProgramNotUnicode(it.into()))?;
        let variable = args.iter().chain([&command]).find(|word| self.expands(word)).cloned();
        match variable {
            Some(text) => Err(Error::Variable { client: self.to_string(), text }),
            None => Ok(Launch { command, args }),
        }
    }

    /// Whether the client would take part of `text` for a variable. None has a way to escape one.
    fn expands(self, text: &str) -> bool {
        let mut after_dollars = text.split('$').skip(1);
        match self {
            Self::ClaudeDesktop | Self::Codex => false,
            Self::ClaudeCode | Self::Cursor | Self::Vscode => text.contains("${"),
            Self::Gemini => {
                after_dollars.any(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '{'))
            }
        }
    }

    pub(crate) fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Quit Claude Desktop and start it again.",
            Self::ClaudeCode => "Restart Claude Code; in a trusted folder, `claude mcp list` tests the connection.",
            Self::Codex => "Restart Codex; `codex mcp list` shows the entry.",
            Self::Cursor => "Restart Cursor.",
            Self::Vscode => "In VS Code, run \"MCP: List Servers\" and start batas.",
            Self::Gemini => "Restart Gemini CLI; in a trusted folder, `gemini mcp list` tests the connection.",
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Gemini => "Gemini CLI",
        })
    }
}

/// Installed as an MSIX package, Claude Desktop sees a private copy of `%APPDATA%` laid over the
/// real one. A file in that copy hides the file that the documentation names.
fn claude_desktop_config(host: &Host) -> PathBuf {
    let config_in = |settings: PathBuf| settings.join("Claude").join("claude_desktop_config.json");
    let documented = config_in(host.app_settings());
    if host.platform != Platform::Windows {
        return documented;
    }
    let packages = host.local_data().join("Packages");
    names_in(&packages)
        .into_iter()
        .filter(|name| name.starts_with("Claude_"))
        .map(|name| config_in(packages.join(name).join("LocalCache").join("Roaming")))
        .find(|private| private.exists() || !documented.exists())
        .unwrap_or(documented)
}

/// Claude Code still prefers the file of its early releases where one exists.
fn claude_code_config(host: &Host) -> PathBuf {
    let early = host.folder_or("CLAUDE_CONFIG_DIR", ".claude").join(".config.json");
    if early.exists() { early } else { host.folder_or("CLAUDE_CONFIG_DIR", "").join(".claude.json") }
}

fn vscode_data(host: &Host) -> PathBuf {
    match host.folder("VSCODE_PORTABLE") {
        Some(portable) => portable.join("user-data"),
        None => host.folder("VSCODE_APPDATA").unwrap_or_else(|| host.app_settings()).join("Code"),
    }
}
