//! The tool that changes a workbook.

use batas_files::change;

use super::{Effect, PATH, TRUNCATED, Tool, VERSION, change::CHANGE};
use crate::mcp::schema::{Type, optional, required};

const CELLS: Type = Type::List(&Type::Object(&[
    required("cell", Type::Text, ""),
    optional("value", Type::Text, "Text unless plainly a number, ISO date or boolean"),
    optional("formula", Type::Text, ""),
    optional("type", Type::Choice(&["text", "number", "date", "boolean"]), ""),
]));

pub const TOOLS: &[Tool] = &[Tool {
    about: "Set cells or append rows in an .xlsx or .xlsm file. All else stays. Totals are not recalculated.",
    effect: Effect::Changes { idempotent: false, destructive: true },
    needs_tools: &["edit_file"],
    arguments: &[
        PATH,
        optional("sheet", Type::Text, "Made if missing"),
        optional("cells", CELLS, ""),
        optional("appendRows", Type::Text, "CSV"),
        optional("dryRun", Type::Flag, ""),
        optional("expectedVersion", Type::Text, ""),
    ],
    results: &[VERSION, CHANGE, TRUNCATED],
    ..Tool::new("edit_sheet", "Edit Sheet", |call| change::edit_sheet(call.cx, &call.arguments()?))
}];
