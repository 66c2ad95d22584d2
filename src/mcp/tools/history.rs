//! The tools that look at history and take changes back.

use batas_call::Error;
use batas_tools::log;
use serde::Deserialize;

use super::{Effect, NEXT_CURSOR, Needs, TRUNCATED, Tool, change::CHANGE};
use crate::mcp::schema::{Declared, fields};

#[derive(Default, Deserialize, Declared)]
#[serde(default)]
struct ListArgs<'a> {
    /// Show this change's diff
    #[argument(kind = FROM_ONE)]
    id: Option<u64>,
    #[argument(kind = PATH)]
    path: Option<&'a str>,
    cursor: Option<&'a str>,
}

#[derive(Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
struct UndoArgs<'a> {
    /// Default: your newest change still standing
    #[argument(kind = FROM_ONE)]
    id: Option<u64>,
    /// Take back all your changes from this id on
    #[argument(kind = FROM_ONE)]
    since: Option<u64>,
    #[serde(borrow)]
    #[argument(kind = PATHS)]
    paths: Vec<&'a str>,
    dry_run: bool,
}

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "List the changes made through these tools, the newest first: id, time, tool and paths.",
        needs: Needs::History,
        arguments: fields::<ListArgs>,
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_changes", "List Changes", |call| {
            let ListArgs { id, path, cursor } = call.arguments()?;
            if id.is_some() && !call.is_enabled("read_text_file") {
                return Err(Error::Denied(
                    "A diff needs the tool read_text_file, which this server does not offer.".into(),
                ));
            }
            log::list_changes(call.cx, id, path, cursor)
        })
    },
    Tool {
        about: "Take a change back. Later edits to other lines stay; later work is never overwritten. An undo can be undone by its own id.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        needs: Needs::History,
        arguments: fields::<UndoArgs>,
        results: &[CHANGE],
        ..Tool::new("undo_change", "Undo Change", |call| {
            let UndoArgs { id, since, paths, dry_run } = call.arguments()?;
            log::undo_change(call.cx, id, since, &paths, dry_run, call.is_enabled("read_text_file"))
        })
    },
];
