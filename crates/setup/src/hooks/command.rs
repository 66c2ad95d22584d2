//! A hook is a line for a shell, where an entry is a list of words.

use std::path::Path;

use crate::format::Launch;
use crate::host::Platform;
use crate::{Client, NAME};

const SUBCOMMAND: &str = "hook";
/// Copilot refuses a tool whose hook fails, as it would once batas is uninstalled.
const POSIX_END: &str = " || true";
const POWERSHELL_END: &str = "; exit 0";

pub(crate) struct HookCommand {
    client: Client,
    is_powershell: bool,
    /// The program that is being set up, which may have any name.
    program: Option<String>,
}

impl HookCommand {
    pub fn new(client: Client, platform: Platform, program: Option<&str>) -> Self {
        // Claude Code brings Git's bash along.
        let is_powershell = platform == Platform::Windows && client != Client::ClaudeCode;
        Self { client, is_powershell, program: program.map(str::to_owned) }
    }

    pub fn line(&self, launch: &Launch) -> String {
        let start = [launch.command.as_str(), SUBCOMMAND, &self.client.name()].map(str::to_owned);
        let words = start.iter().chain(&launch.args);
        if self.is_powershell {
            // PowerShell takes the curly quotes for straight ones.
            let quoted = |word: &String| {
                let doubled = word.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(is_quote(c))));
                format!("'{}'", doubled.collect::<String>())
            };
            return format!("& {}{POWERSHELL_END}", words.map(quoted).collect::<Vec<_>>().join(" "));
        }
        shlex::try_join(words.map(String::as_str)).expect("no path or argument holds a NUL") + POSIX_END
    }

    /// The options and directories in a line, if it is batas's hook for this client.
    pub fn arguments_in(&self, line: &str) -> Option<Vec<String>> {
        let words = match line.strip_prefix("& ") {
            Some(line) => shlex::split(&line.trim_end_matches(POWERSHELL_END).replace("''", r"'\''"))?,
            None => shlex::split(line.trim_end_matches(POSIX_END))?,
        };
        let [program, subcommand, client, arguments @ ..] = &words[..] else { return None };
        let file = program.rsplit('\\').next().and_then(|name| Path::new(name).file_name()?.to_str());
        let is_batas = file.is_some_and(|name| name.starts_with(NAME)) || Some(program) == self.program.as_ref();
        (is_batas && subcommand == SUBCOMMAND && *client == self.client.name()).then(|| arguments.to_vec())
    }
}

fn is_quote(character: char) -> bool {
    matches!(character, '\'' | '\u{2018}'..='\u{201b}')
}
