//! The tool that makes many changes as one.

use batas_tools::change;

use super::{Effect, TRUNCATED, Tool, change::CHANGE};
use crate::mcp::schema::{Type, fields, optional};

pub const TOOLS: &[Tool] = &[Tool {
    about: "Make many changes in one call: all of them or none, and one undo takes them back. Each step sees \
                those before it. Missing parents are made, folders can be copied, and nothing is overwritten \
                except by write, append and edit.",
    effect: Effect::Changes { idempotent: false, destructive: true },
    arguments: fields::<change::BatchArgs>,
    results: &[CHANGE, optional("count", Type::Count(0), ""), TRUNCATED],
    ..Tool::new("apply_changes", "Apply Changes", |call| {
        change::apply_changes(call.cx, &call.arguments()?, &|tool| call.is_enabled(tool))
    })
}];
