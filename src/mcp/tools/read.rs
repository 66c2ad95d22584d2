//! The tools that read files, and say where they may.

use batas_files::{Error, Reply, Result, read};

use super::{CURSOR, Call, ENCODING, NEXT_CURSOR, Needs, PATH, Payload, TRUNCATED, Tool, VERSION};
use crate::mcp::schema::{Field, Type, optional, required};

const SIZE: Field = optional("size", Type::Count(0), "");

const TEXT_ARGUMENTS: [Field; 14] = [
    PATH,
    optional("head", Type::Count(0), "Only this many lines"),
    optional("tail", Type::Count(0), "Only the last N lines"),
    optional("startLine", Type::Count(1), "First line, from 1"),
    optional("endLine", Type::Count(1), ""),
    optional("offset", Type::Count(0), "As startLine"),
    optional("limit", Type::Count(0), "As head"),
    optional("lineNumbers", Type::Flag, ""),
    ENCODING,
    optional("pages", Type::Text, "Of a PDF or slides: 3-5,9"),
    optional("sheet", Type::Text, "Shows cell addresses and formulas"),
    optional("range", Type::Text, "Cells: B2:F40"),
    optional("view", Type::Choice(&["raw", "text"]), "For notebooks, mail and RTF"),
    CURSOR,
];

/// The old name takes the same arguments, but need not lengthen the list by explaining them again.
const fn unexplained<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
    let mut index = 0;
    while index < N {
        fields[index].about = "";
        index += 1;
    }
    fields
}

const READ_TEXT: Tool = Tool {
    about: "Read a text file, or the text of a PDF, Word, PowerPoint, spreadsheet or EPUB file. Long results come in pages. \
            Any path is absolute, or relative to the first allowed directory, and may lead into an archive: a.zip/x.txt.",
    arguments: &TEXT_ARGUMENTS,
    results: &[SIZE, VERSION, TRUNCATED, NEXT_CURSOR],
    ..Tool::new("read_text_file", "Read Text File", |call| read::text(call.cx, &call.arguments()?))
};

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "read_file",
        title: "Read File (Deprecated)",
        about: "Deprecated: use read_text_file.",
        arguments: &unexplained(TEXT_ARGUMENTS),
        ..READ_TEXT
    },
    READ_TEXT,
    Tool {
        about: "Read an image, audio or other binary file as base64. A large image is scaled down.",
        arguments: &[
            PATH,
            optional("original", Type::Flag, "The exact bytes, not scaled"),
            optional("page", Type::Count(1), "Of a PDF or TIFF, as a picture"),
        ],
        payload: Payload::Blocks,
        ..Tool::new("read_media_file", "Read Media File", media)
    },
    Tool {
        about: "Read several text files at once. They share one reply limit; one that fails does not stop the others.",
        arguments: &[required("paths", Type::List(&Type::Path), "")],
        results: &[
            TRUNCATED,
            optional(
                "cursors",
                Type::List(&Type::Object(&[optional("path", Type::Text, ""), optional("cursor", Type::Text, "")])),
                "",
            ),
        ],
        ..Tool::new("read_multiple_files", "Read Multiple Files", |call| {
            read::many(call.cx, &call.argument::<Vec<_>>("paths")?)
        })
    },
    Tool {
        about: "Size, times, type, permissions, hard links and version of a file or directory; also lines, pages, sheets, \
                or pixels and date taken.",
        arguments: &[PATH],
        results: &[SIZE, VERSION],
        ..Tool::new("get_file_info", "Get File Info", |call| read::info(call.cx, call.argument("path")?))
    },
    Tool {
        about: "List the directories that the other tools can reach. Start here if you do not know a path.",
        ..Tool::new("list_allowed_directories", "List Allowed Directories", allowed_directories)
    },
    Tool {
        about: "Read one note by name, up to 64 KiB of it.",
        needs: Needs::Notes,
        arguments: &[required(
            "name",
            Type::ShortPath(200),
            "Relative to the notes folder, such as archive/2025.md: 1 to 200 characters, no backslash or .. part",
        )],
        payload: Payload::Note,
        results: &[optional("name", Type::Text, ""), SIZE, optional("text", Type::Text, ""), TRUNCATED],
        ..Tool::new("note_read", "Read Note", |call| {
            let notes = call.scope.notes.as_ref().ok_or_else(|| Error::refused("This server has no notes."))?;
            read::note(notes, call.argument("name")?)
        })
    },
];

fn media(call: &Call) -> Result<Reply> {
    let (path, original) = (call.argument("path")?, call.argument::<Option<bool>>("original")?.unwrap_or(false));
    match call.argument("page")? {
        Some(_) if original => {
            Err(Error::refused("`page` gives a picture, and `original` the file's bytes. Give only one."))
        }
        Some(page) => read::page_picture(call.cx, path, page),
        None => read::media(call.cx, path, original),
    }
}

fn allowed_directories(call: &Call) -> Result<Reply> {
    let policy = call.cx.policy;
    let directories = policy.shown_directories();
    if directories.is_empty() && call.scope.roots_remark.is_none() {
        // Every path is refused now, and the refusal says why.
        policy.locate(".")?;
    }
    let mut text = format!("Allowed directories:\n{}", directories.join("\n"));
    let (read_only, writable) = policy.shown_marks();
    let mut reply = Reply::default();
    reply.notices.extend(call.scope.roots_remark.clone());
    if !read_only.is_empty() {
        text += "\n\nRead-only directories (writes refused, whatever the allowed directories in force):\n  ";
        text += &read_only.join("\n  ");
        if !writable.is_empty() {
            reply = reply.notice(format!("Writable even inside a read-only directory: {}", writable.join(", ")));
        }
    }
    Ok(Reply { text, ..reply })
}
