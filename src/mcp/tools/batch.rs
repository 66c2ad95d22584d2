//! The tool that makes many changes as one.

use batas_files::change;

use super::{
    Effect, TRUNCATED, Tool,
    change::{CHANGE, EDITS, VIEWS},
};
use crate::mcp::schema::{Field, Type, optional, required};

const STEP: &[Field] = &[
    required("op", Type::Choice(change::OPS), ""),
    optional("path", Type::Path, ""),
    optional("paths", Type::List(&Type::Path), "Several, for move, copy, delete and pack"),
    optional(
        "destination",
        Type::Path,
        "The new path; end it with / for into that folder. For extract a folder; for pack a .zip or .tar.gz",
    ),
    optional("content", Type::Text, "For write and append"),
    optional("edits", EDITS, ""),
    optional("expectedVersion", Type::Text, ""),
    optional("recursive", Type::Flag, "To delete a folder that is not empty"),
    optional("encoding", Type::Text, ""),
    optional("overwrite", Type::Flag, ""),
    optional("view", VIEWS, ""),
    optional("tracked", Type::Flag, ""),
];

pub const TOOLS: &[Tool] = &[Tool {
    about: "Make many changes in one call: all of them or none, and one undo takes them back. Each step sees \
                those before it. Missing parents are made, folders can be copied, and nothing is overwritten \
                except by write, append and edit.",
    effect: Effect::Changes { idempotent: false, destructive: true },
    arguments: &[
        required("changes", Type::List(&Type::Object(STEP)), "Up to 10000 steps"),
        optional("dryRun", Type::Flag, "Only show the net effect"),
    ],
    results: &[CHANGE, optional("count", Type::Count(0), ""), TRUNCATED],
    ..Tool::new("apply_changes", "Apply Changes", |call| {
        change::apply_changes(call.cx, &call.arguments()?, &|tool| call.is_enabled(tool))
    })
}];
