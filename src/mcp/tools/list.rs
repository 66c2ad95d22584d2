//! The tools that list and compare folders.

use batas_call::Error;
use batas_search::{self as search};
use batas_tools::compare;

use super::{NEXT_CURSOR, TRUNCATED, Tool};
use crate::mcp::schema::{Type, fields, optional};

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "List a directory's entries, each marked [FILE] or [DIR].",
        arguments: fields::<search::ListArgs>,
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_directory", "List Directory", |call| search::list(&call.cx.search(), &call.arguments()?))
    },
    Tool {
        about: "List a directory's entries with their sizes, and the totals.",
        arguments: fields::<search::SizesArgs>,
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_directory_with_sizes", "List Directory with Sizes", |call| {
            search::sizes(&call.cx.search(), &call.arguments()?)
        })
    },
    Tool {
        about: "Show a directory and its subdirectories, as deep as fits in a reply.",
        arguments: fields::<search::TreeArgs>,
        results: &[TRUNCATED, NEXT_CURSOR, optional("depth", Type::Count(1), "")],
        ..Tool::new("directory_tree", "Directory Tree", |call| search::tree(&call.cx.search(), &call.arguments()?))
    },
    Tool {
        about: "Find files and directories by name. For their contents, use grep_files.",
        arguments: fields::<search::SearchFilesArgs>,
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("search_files", "Search Files", |call| search::search_files(&call.cx.search(), &call.arguments()?))
    },
    Tool {
        about: "Find files at any depth by name, size or age, folders with their total sizes, or duplicates. Gives path, bytes and time modified.",
        arguments: fields::<search::FindFilesArgs>,
        results: &[
            optional("count", Type::Count(0), ""),
            optional("bytes", Type::Count(0), ""),
            TRUNCATED,
            NEXT_CURSOR,
        ],
        needs_tools: &["search_files"],
        ..Tool::new("find_files", "Find Files", |call| {
            let args: search::FindFilesArgs = call.arguments()?;
            if args.details && !call.is_enabled("get_file_info") {
                return Err(Error::refused("`details` needs get_file_info, which is disabled."));
            }
            search::find_files(&call.cx.search(), &args)
        })
    },
    Tool {
        about: "Diff two files, two documents by their text, or two folders.",
        arguments: fields::<compare::DiffArgs>,
        results: &[TRUNCATED, NEXT_CURSOR],
        needs_tools: &["read_text_file"],
        ..Tool::new("diff_files", "Compare Files", |call| compare::diff(call.cx, &call.arguments()?))
    },
];
