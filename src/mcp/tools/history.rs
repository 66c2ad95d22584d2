//! The tools that look at history and take changes back.

use batas_files::{Error, change};

use super::{CURSOR, Effect, NEXT_CURSOR, Needs, TRUNCATED, Tool, change::CHANGE};
use crate::mcp::schema::{Type, optional};

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "List the changes made through these tools, the newest first: id, time, tool and paths.",
        needs: Needs::History,
        arguments: &[optional("id", Type::Count(1), "Show this change's diff"), CURSOR],
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_changes", "List Changes", |call| {
            let (id, cursor) = (call.argument::<Option<u64>>("id")?, call.argument("cursor")?);
            if id.is_some() && !call.is_enabled("read_text_file") {
                return Err(Error::Denied(
                    "A diff needs the tool read_text_file, which this server does not offer.".into(),
                ));
            }
            change::list_changes(call.cx, id, cursor)
        })
    },
    Tool {
        about: "Take a change back. Later edits to other lines stay; later work is never overwritten. An undo can be undone by its own id.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        needs: Needs::History,
        arguments: &[
            optional("id", Type::Count(1), "Default: your newest change still standing"),
            optional("since", Type::Count(1), "Take back all your changes from this id on"),
        ],
        results: &[CHANGE],
        ..Tool::new("undo_change", "Undo Change", |call| {
            change::undo_change(call.cx, call.argument("id")?, call.argument("since")?)
        })
    },
];
