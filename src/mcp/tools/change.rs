//! The tools that change files.

use batas_files::change;

use super::{ENCODING, Effect, Needs, PATH, TRUNCATED, Tool, VERSION};
use crate::mcp::schema::{Field, Type, optional, required};

/// Its id in history.
pub const CHANGE: Field = optional("change", Type::Count(1), "");
const CONTENT: Field = required("content", Type::Text, "");
const EXPECTED_VERSION: Field =
    optional("expectedVersion", Type::Text, "From a read: refuse if the file has changed since");
const OVERWRITE: Field = optional("overwrite", Type::Flag, "Even if it changed since, or was read only in part");
const PARENTS: [&str; 2] = [" Missing parents are made.", " The parent directory must exist."];
const SOURCE_AND_DESTINATION: &[Field] =
    &[required("source", Type::Path, ""), required("destination", Type::Path, "The new path, with its name")];
pub const VIEWS: Type = Type::Choice(&["raw", "text"]);
pub const EDITS: Type = Type::List(&Type::Object(&[
    required("oldText", Type::Text, ""),
    required("newText", Type::Text, ""),
    optional("replaceAll", Type::Flag, ""),
]));

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "Create a text file or replace all its content; edit_file changes a part. \
                A new .docx is made from Markdown, .xlsx from CSV.",
        about_parents: PARENTS,
        effect: Effect::Changes { idempotent: true, destructive: true },
        arguments: &[PATH, CONTENT, ENCODING, EXPECTED_VERSION, OVERWRITE],
        results: &[VERSION, CHANGE],
        ..Tool::new("write_file", "Write File", |call| change::write_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Add text to the end of a file, creating it if need be. No newline is added.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: false, destructive: false },
        arguments: &[PATH, CONTENT, ENCODING],
        results: &[VERSION, CHANGE],
        ..Tool::new("append_file", "Append File", |call| change::append_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Replace pieces of a text, .docx or .pptx file as it was read, and get the diff. Edits apply in \
                order: all or none. Each oldText must match once: exactly, else ignoring line ends, else as whole \
                lines ignoring indentation. The file keeps its line ends and indentation.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: &[
            PATH,
            required("edits", EDITS, ""),
            optional("dryRun", Type::Flag, "Only show the diff"),
            ENCODING,
            EXPECTED_VERSION,
            optional("view", VIEWS, "For notebooks"),
            optional("tracked", Type::Flag, "As Word's tracked changes"),
        ],
        results: &[VERSION, CHANGE, TRUNCATED],
        ..Tool::new("edit_file", "Edit File", |call| change::edit_file(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Create a directory and any missing parents. One that exists is left as it is.",
        effect: Effect::Changes { idempotent: true, destructive: false },
        arguments: &[PATH],
        results: &[CHANGE],
        ..Tool::new("create_directory", "Create Directory", |call| {
            change::create_directory(call.cx, call.argument("path")?)
        })
    },
    Tool {
        about: "Move or rename a file, directory or link. Never overwrites.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: SOURCE_AND_DESTINATION,
        results: &[CHANGE],
        ..Tool::new("move_file", "Move File", |call| {
            change::move_file(call.cx, call.argument("source")?, call.argument("destination")?)
        })
    },
    Tool {
        about: "Copy one file, with its permissions and modification time. Never overwrites.",
        about_parents: [PARENTS[0], ""],
        effect: Effect::Changes { idempotent: true, destructive: false },
        arguments: SOURCE_AND_DESTINATION,
        results: &[CHANGE],
        ..Tool::new("copy_file", "Copy File", |call| {
            change::copy_file(call.cx, call.argument("source")?, call.argument("destination")?)
        })
    },
    Tool {
        about: "Delete a file, link or directory. undo_change brings it back.",
        effect: Effect::Changes { idempotent: true, destructive: true },
        needs: Needs::History,
        arguments: &[PATH, optional("recursive", Type::Flag, "Needed for a directory that is not empty")],
        results: &[CHANGE],
        ..Tool::new("delete_path", "Delete Path", |call| {
            let recursive = call.argument::<Option<bool>>("recursive")?.unwrap_or(false);
            change::delete_path(call.cx, call.argument("path")?, recursive)
        })
    },
];
