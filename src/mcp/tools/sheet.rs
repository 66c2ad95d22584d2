//! The tool that changes a workbook.

use batas_tools::change;

use super::{Effect, TRUNCATED, Tool, VERSION, change::CHANGE};
use crate::mcp::schema::fields;

pub const TOOLS: &[Tool] = &[Tool {
    about: "Edit or make an .xlsx or .xlsm file, and get the new results of its formulas. All else stays.",
    effect: Effect::Changes { idempotent: false, destructive: true },
    needs_tools: &["edit_file"],
    arguments: fields::<change::SheetArgs>,
    results: &[VERSION, CHANGE, TRUNCATED],
    ..Tool::new("edit_sheet", "Edit Sheet", |call| change::edit_sheet(call.cx, &call.arguments()?))
}];
