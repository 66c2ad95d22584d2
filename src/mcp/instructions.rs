//! What the handshake tells a model, so that its first call need not be a question.

use super::tools;
use crate::{settings::RootsMode, workspace::Workspace};

const MAX_DIRECTORIES: usize = 20;

/// The tools that save the most calls. Each is named only if it is offered.
const WAYS_IN: &[(&str, &str)] = &[
    ("directory_tree", "outlines a whole folder"),
    ("find_files", "finds files by name, size or date"),
    ("grep_files", "searches contents"),
    ("read_multiple_files", "reads several files"),
    ("query_table", "totals or joins tables with SQL"),
    ("replace_in_files", "changes text in many files"),
    ("apply_changes", "makes many changes as one"),
];

pub fn of(workspace: &Workspace) -> Option<String> {
    let settings = &workspace.settings;
    if settings.is_notes_only() {
        return None;
    }
    let directories = workspace.scope().policy.shown_directories();
    let mut lines = Vec::new();
    if !directories.is_empty() {
        lines.push("Allowed directories (relative paths start at the first):".to_owned());
        lines.extend(directories.iter().take(MAX_DIRECTORIES).cloned());
    }
    if directories.len() > MAX_DIRECTORIES {
        lines.push(format!("and {} more.", directories.len() - MAX_DIRECTORIES));
    }
    if directories.is_empty() {
        lines.push("The allowed directories are the client's Roots.".to_owned());
    } else if settings.roots != RootsMode::Ignore {
        lines.push("The client's Roots may change these.".to_owned());
    }
    let is_offered =
        |name: &str| tools::named(name).is_some_and(|tool| tool.is_offered(settings, workspace.has_history()));
    let ways: Vec<_> =
        WAYS_IN.iter().filter(|(name, _)| is_offered(name)).map(|(name, way)| format!("{name} {way}")).collect();
    if !ways.is_empty() {
        lines.push(format!("In one call: {}.", ways.join("; ")));
    }
    Some(lines.join("\n"))
}
