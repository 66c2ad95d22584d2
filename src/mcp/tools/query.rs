//! The tool that answers a question about tables.

use batas_tools::query;

use super::{NEXT_CURSOR, TRUNCATED, Tool};
use crate::mcp::schema::{Type, fields, optional};

pub const TOOLS: &[Tool] = &[Tool {
    about: "Run one SQLite SELECT on CSV, workbook, JSON Lines or SQLite files; without sql, describe them. Sheets also go by \
            name. Numbers are read as numbers, dates as ISO text; / never truncates. Separators, titles and totals are detected.",
    needs_tools: &["read_text_file"],
    arguments: fields::<query::QueryArgs>,
    results: &[optional("count", Type::Count(0), ""), TRUNCATED, NEXT_CURSOR],
    ..Tool::new("query_table", "Query Table", |call| {
        query::query_table(call.cx, &call.arguments()?, call.is_enabled("search_files"))
    })
}];
