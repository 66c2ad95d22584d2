//! The tools that search and replace inside files.

use batas_search::{self as search};
use batas_tools::replace;

use super::{Effect, NEXT_CURSOR, TRUNCATED, Tool, change::CHANGE, except};
use crate::mcp::schema::{Field, Type, fields, optional};

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "Search the contents of a file, or of all files under a directory. Gives each file's path, then line:text.",
        arguments: || [fields::<search::SelectionArgs>(), fields::<search::GrepArgs>()].concat(),
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("grep_files", "Search File Contents", |call| {
            search::grep(&call.cx.search(), &call.arguments()?, &call.arguments()?)
        })
    },
    Tool {
        about: "Replace every match in the files that grep_files would search, as one change. Gives the count for each file.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: replace_arguments,
        results: &[optional("count", Type::Count(0), ""), optional("files", Type::Count(0), ""), TRUNCATED, CHANGE],
        ..Tool::new("replace_in_files", "Replace in Files", |call| {
            replace::replace(call.cx, &call.arguments()?, &call.arguments()?)
        })
    },
];

/// A change names its folder, where a search may leave that out.
fn replace_arguments() -> Vec<Field> {
    let selection = except(fields::<search::SelectionArgs>(), &["multiline", "archives"]).into_iter();
    let selection = selection.map(|field| Field { is_required: field.is_required || field.name == "path", ..field });
    selection.chain(fields::<replace::ReplaceArgs>()).collect()
}
