//! The tools that search and replace inside files.

use batas_files::{replace, search};

use super::{CURSOR, ENCODING, Effect, NEXT_CURSOR, PATH, TRUNCATED, Tool, change::CHANGE};
use crate::mcp::schema::{Field, Type, optional, required};

const LITERAL: Field = optional("literal", Type::Flag, "Plain text, not a regex");
const IGNORE_CASE: Field = optional("ignoreCase", Type::Flag, "");
const WHOLE_WORD: Field = optional("wholeWord", Type::Flag, "");
const INCLUDE: Field = optional("include", Type::List(&Type::Text), "Globs such as *.rs or src/**");
const EXCLUDE: Field = optional("excludePatterns", Type::List(&Type::Text), "");
const INCLUDE_IGNORED: Field = optional("includeIgnored", Type::Flag, "Also .git and ignored files");
const PATTERN: Field = required("pattern", Type::Text, "Regex in ripgrep's syntax");

pub const TOOLS: &[Tool] = &[
    Tool {
        about: "Search the contents of a file, or of all files under a directory. Gives each file's path, then line:text.",
        arguments: &[
            optional("path", Type::Path, ""),
            PATTERN,
            LITERAL,
            IGNORE_CASE,
            WHOLE_WORD,
            INCLUDE,
            EXCLUDE,
            INCLUDE_IGNORED,
            optional("context", Type::Count(0), "Lines before and after"),
            optional("output", Type::Choice(&["lines", "files", "count", "matches"]), "matches: only the matched text"),
            optional("documents", Type::Flag, "Also PDF, office files and mail"),
            optional("archives", Type::Flag, "Also in zip, tar and .gz files"),
            optional("multiline", Type::Flag, "A match may span lines"),
            ENCODING,
            CURSOR,
        ],
        results: &[TRUNCATED, NEXT_CURSOR],
        ..Tool::new("grep_files", "Search File Contents", |call| {
            search::grep(call.cx, &call.arguments()?, &call.arguments()?)
        })
    },
    Tool {
        about: "Replace every match in the files that grep_files would search, as one change. Gives the count for each file.",
        effect: Effect::Changes { idempotent: false, destructive: true },
        arguments: &[
            PATH,
            PATTERN,
            required("replacement", Type::Text, "Unless literal, ${1} is a group and $$ is $"),
            LITERAL,
            IGNORE_CASE,
            WHOLE_WORD,
            INCLUDE,
            EXCLUDE,
            INCLUDE_IGNORED,
            optional("encoding", Type::Text, ""),
            optional("expectedCount", Type::Count(0), "Refuse unless there are this many matches"),
            optional("dryRun", Type::Flag, "Only count, and show changed lines"),
        ],
        results: &[optional("count", Type::Count(0), ""), optional("files", Type::Count(0), ""), TRUNCATED, CHANGE],
        ..Tool::new("replace_in_files", "Replace in Files", |call| {
            replace::replace(call.cx, &call.arguments()?, &call.arguments()?)
        })
    },
];
