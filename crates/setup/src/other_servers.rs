//! Finds other servers through which a model could get round the boundary.

use std::path::Path;

use crate::disk::names_in;
use crate::format::Server;
use crate::{Client, NAME};

/// Parts of the names under which servers with general file access are published.
const MARKS: [&str; 6] =
    ["filesystem", "file-system", "file_system", "desktop-commander", "desktopcommander", "mcp-text-editor"];

pub(crate) fn warnings(client: Client, config: &Path, others: &[Server]) -> Vec<String> {
    let servers =
        others.iter().filter(|server| server.enabled && serves_files(server)).map(|server| match &server.project {
            Some(project) => format!("the server {:?} of project {project:?}", server.name),
            None => format!("the server {:?}", server.name),
        });
    let extensions = match client {
        Client::ClaudeDesktop => names_in(&config.with_file_name("Claude Extensions")),
        _ => Vec::new(),
    };
    let extensions =
        extensions.into_iter().filter(|name| is_marked(name)).map(|name| format!("the extension {name:?}"));
    servers
        .chain(extensions)
        .map(|other| {
            format!(
                "{client} also has {other}, which looks like a filesystem server. \
                 Through it a model can get round this boundary: remove it, or check what it allows."
            )
        })
        .collect()
}

fn serves_files(server: &Server) -> bool {
    let is_batas = |word: &String| {
        Path::new(word).file_stem().is_some_and(|stem| stem == NAME) || word.starts_with(&format!("{NAME}@"))
    };
    // Further on, a word such as `/src/batas` is more likely a folder than the program.
    let program = server.words.iter().take(1);
    let package = server.words.iter().filter(|w| !w.contains(['/', '\\']));
    is_marked(&server.name) || server.words.iter().any(|word| is_marked(word)) || program.chain(package).any(is_batas)
}

fn is_marked(text: &str) -> bool {
    let text = text.to_lowercase();
    MARKS.iter().any(|mark| text.contains(mark))
}
