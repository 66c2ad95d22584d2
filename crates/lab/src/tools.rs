//! The tools that the lab knows how to call.

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Tool {
    /// The usual name, then others that take the same arguments.
    pub names: &'static [&'static str],
    pub changes_files: bool,
}

impl Tool {
    pub fn name(self) -> &'static str {
        self.names[0]
    }
}

const fn reading(names: &'static [&'static str]) -> Tool {
    Tool { names, changes_files: false }
}

const fn changing(names: &'static [&'static str]) -> Tool {
    Tool { names, changes_files: true }
}

pub const READ: Tool = reading(&["read_text_file", "read_file"]);
pub const READ_MEDIA: Tool = reading(&["read_media_file"]);
pub const READ_MANY: Tool = reading(&["read_multiple_files", "read_multiple_text_files"]);
pub const INFO: Tool = reading(&["get_file_info"]);
pub const LIST: Tool = reading(&["list_directory"]);
pub const LIST_SIZES: Tool = reading(&["list_directory_with_sizes"]);
pub const TREE: Tool = reading(&["directory_tree"]);
pub const SEARCH: Tool = reading(&["search_files"]);
pub const GREP: Tool = reading(&["grep_files"]);
pub const FIND: Tool = reading(&["find_files"]);
pub const DIFF: Tool = reading(&["diff_files"]);
pub const QUERY: Tool = reading(&["query_table"]);
pub const ALLOWED: Tool = reading(&["list_allowed_directories"]);
pub const LIST_CHANGES: Tool = reading(&["list_changes"]);
pub const NOTE: Tool = reading(&["note_read"]);
pub const WRITE: Tool = changing(&["write_file"]);
pub const APPEND: Tool = changing(&["append_file"]);
pub const EDIT: Tool = changing(&["edit_file"]);
pub const EDIT_SHEET: Tool = changing(&["edit_sheet"]);
pub const MAKE_FOLDER: Tool = changing(&["create_directory"]);
pub const MOVE: Tool = changing(&["move_file"]);
pub const COPY: Tool = changing(&["copy_file"]);
pub const REPLACE: Tool = changing(&["replace_in_files"]);
pub const DELETE: Tool = changing(&["delete_path"]);
pub const BATCH: Tool = changing(&["apply_changes"]);
pub const UNDO: Tool = changing(&["undo_change"]);

pub const KNOWN: [Tool; 26] = [
    READ,
    READ_MEDIA,
    READ_MANY,
    INFO,
    LIST,
    LIST_SIZES,
    TREE,
    SEARCH,
    GREP,
    FIND,
    DIFF,
    QUERY,
    ALLOWED,
    LIST_CHANGES,
    NOTE,
    WRITE,
    APPEND,
    EDIT,
    EDIT_SHEET,
    MAKE_FOLDER,
    MOVE,
    COPY,
    REPLACE,
    DELETE,
    BATCH,
    UNDO,
];

/// Not a tool but a method of the protocol, which reads files all the same.
pub const RESOURCE: Tool = reading(&["resources/read"]);
