//! The tools that change files.

use batas_tools::change;
use serde::Deserialize;

use super::{Effect, Needs, PathArgs, TRUNCATED, Tool, VERSION, except};
use crate::mcp::schema::{Declared, Field, Type, fields, optional};

/// Its id in history.
pub const CHANGE: Field = optional("change", Type::Count(1), "");
const PARENTS: [&str; 2] = [" Missing parents are made.", " The parent directory must exist."];

#[derive(Deserialize, Declared)]
struct TransferArgs<'a> {
    #[argument(required, kind = PATH)]
    source: &'a str,
    /// The new path, with its name
    #[argument(required, kind = PATH)]
    destination: &'a str,
}

#[derive(Default, Deserialize, Declared)]
#[serde(default)]
struct DeleteArgs<'a> {
    #[argument(required, kind = PATH)]
    path: &'a str,
    recursive: bool,
}

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "Create a text file or replace all its content; edit_file changes a part. \
                A new .docx is made from Markdown, .xlsx from CSV.",
        about_parents: PARENTS,
        effect: Effect::Changes { idempotent: true, destructive: true },
        arguments: fields::<change::WriteArgs>,
        results: &[VERSION, CHANGE],
        ..Tool::new("write_file", "Write File", |call| change::write_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Add text to the end of a file, creating it if need be. No newline is added.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: false, destructive: false },
        arguments: || except(fields::<change::WriteArgs>(), &["expectedVersion", "overwrite"]),
        results: &[VERSION, CHANGE],
        ..Tool::new("append_file", "Append File", |call| change::append_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Replace pieces of a text, .docx or .pptx file as it was read, and get the diff. Edits apply in \
                order: all or none. Each oldText must match once: exactly, else ignoring line ends, else as whole \
                lines ignoring indentation. The file keeps its line ends and indentation.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: fields::<change::EditArgs>,
        results: &[VERSION, CHANGE, TRUNCATED],
        ..Tool::new("edit_file", "Edit File", |call| change::edit_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Create a directory and any missing parents. One that exists is left as it is.",
        effect: Effect::Changes { idempotent: true, destructive: false },
        arguments: fields::<PathArgs>,
        results: &[CHANGE],
        ..Tool::new("create_directory", "Create Directory", |call| {
            change::create_directory(call.cx, call.arguments::<PathArgs>()?.path)
        })
    },
    Tool {
        about: "Move or rename a file, directory or link. Never overwrites.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: fields::<TransferArgs>,
        results: &[CHANGE],
        ..Tool::new("move_file", "Move File", |call| {
            let TransferArgs { source, destination } = call.arguments()?;
            change::move_file(call.cx, source, destination)
        })
    },
    Tool {
        about: "Copy one file, with its permissions and modification time. Never overwrites.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: true, destructive: false },
        arguments: fields::<TransferArgs>,
        results: &[CHANGE],
        ..Tool::new("copy_file", "Copy File", |call| {
            let TransferArgs { source, destination } = call.arguments()?;
            change::copy_file(call.cx, source, destination)
        })
    },
    Tool {
        about: "Delete a file, link or directory. undo_change brings it back.",
        effect: Effect::Changes { idempotent: true, destructive: true },
        needs: Needs::History,
        arguments: fields::<DeleteArgs>,
        results: &[CHANGE],
        ..Tool::new("delete_path", "Delete Path", |call| {
            let DeleteArgs { path, recursive } = call.arguments()?;
            change::delete_path(call.cx, path, recursive)
        })
    },
];
