//! The tools that list and compare folders.

use batas_files::{Error, compare, search};

use super::{CURSOR, NEXT_CURSOR, PATH, TRUNCATED, Tool};
use crate::mcp::schema::{Field, Type, optional, required};

const EXCLUDE: Field = optional(
    "excludePatterns",
    Type::List(&Type::Text),
    "A name such as node_modules, at any depth, or a glob relative to path, such as **/*.log",
);
const GITIGNORE: Field = optional("gitignore", Type::Flag, "Leave out .git and ignored files");

const NAME_ENCODING: Field = optional("encoding", Type::Text, "Of names in a zip");

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "List a directory's entries, each marked [FILE] or [DIR].",
        arguments: &[PATH, NAME_ENCODING, CURSOR],
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_directory", "List Directory", |call| search::list(call.cx, &call.arguments()?))
    },
    Tool {
        about: "List a directory's entries with their sizes, and the totals.",
        arguments: &[PATH, optional("sortBy", Type::Choice(&["name", "size"]), ""), CURSOR],
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("list_directory_with_sizes", "List Directory with Sizes", |call| {
            search::sizes(call.cx, &call.arguments()?)
        })
    },
    Tool {
        about: "Show a directory and its subdirectories, as deep as fits in a reply.",
        arguments: &[
            PATH,
            NAME_ENCODING,
            EXCLUDE,
            optional("depth", Type::Count(1), "Levels to show"),
            optional("format", Type::Choice(&["json", "text"]), "text is a far shorter outline"),
            GITIGNORE,
            CURSOR,
        ],
        results: &[TRUNCATED, NEXT_CURSOR, optional("depth", Type::Count(1), "")],
        ..Tool::new("directory_tree", "Directory Tree", |call| search::tree(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Find files and directories by name. For their contents, use grep_files.",
        arguments: &[
            PATH,
            required("pattern", Type::Text, "Glob relative to path: *.ts is directly in it, **/*.ts at any depth"),
            EXCLUDE,
            GITIGNORE,
            CURSOR,
        ],
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("search_files", "Search Files", |call| search::search_files(call.cx, &call.arguments()?))
    },
    Tool {
        about: "Find files at any depth by name, size or age, folders with their total sizes, or duplicates. Gives path, bytes and time modified.",
        arguments: &[
            optional("path", Type::Path, ""),
            optional(
                "pattern",
                Type::Text,
                "Glob such as *.{jpg,png} or src/**, in any case; ./* for the top level only",
            ),
            optional("type", Type::Choice(&["file", "directory"]), ""),
            optional("minSize", Type::Count(0), "Bytes"),
            optional("maxSize", Type::Count(0), ""),
            optional("modifiedAfter", Type::Text, "2h, 7d or a date"),
            optional("modifiedBefore", Type::Text, ""),
            optional("sortBy", Type::Choice(&["name", "size", "modified"]), "Largest or newest first"),
            optional("limit", Type::Count(1), ""),
            optional("duplicates", Type::Flag, "Groups of equal content"),
            optional("details", Type::Flag, "Pages, pixels, date taken"),
            GITIGNORE,
            optional("excludePatterns", Type::List(&Type::Text), ""),
            CURSOR,
        ],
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
            search::find_files(call.cx, &args)
        })
    },
    Tool {
        about: "Diff two files, two documents by their text, or two folders.",
        arguments: &[
            required("oldPath", Type::Path, ""),
            required("newPath", Type::Path, ""),
            optional("context", Type::Count(0), "Lines; default 3"),
            optional("excludePatterns", Type::List(&Type::Text), ""),
            CURSOR,
        ],
        results: &[TRUNCATED, NEXT_CURSOR],
        needs_tools: &["read_text_file"],
        ..Tool::new("diff_files", "Compare Files", |call| compare::diff(call.cx, &call.arguments()?))
    },
];
