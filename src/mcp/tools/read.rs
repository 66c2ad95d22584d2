//! The tools that read files, and say where they may.

use batas_call::{Error, Reply, Result};
use batas_tools::read;
use serde::Deserialize;

use super::{Call, NEXT_CURSOR, Needs, PathArgs, Payload, TRUNCATED, Tool, VERSION};
use crate::mcp::schema::{Declared, Field, Type, fields, optional};

const SIZE: Field = optional("size", Type::Count(0), "");

#[derive(Default, Deserialize, Declared)]
#[serde(default)]
struct MediaArgs<'a> {
    #[argument(required, kind = PATH)]
    path: &'a str,
    /// The exact bytes, not scaled
    original: bool,
    /// Of a PDF or TIFF, as a picture
    #[argument(kind = FROM_ONE)]
    page: Option<usize>,
}

#[derive(Deserialize, Declared)]
struct ManyArgs<'a> {
    #[argument(required, kind = PATHS)]
    #[serde(borrow)]
    paths: Vec<&'a str>,
}

#[derive(Deserialize, Declared)]
struct NoteArgs<'a> {
    /// Relative to the notes folder, such as archive/2025.md: 1 to 200 characters, no backslash or .. part
    #[argument(required, kind = Type::ShortPath(200))]
    name: &'a str,
}

const READ_TEXT: Tool = Tool {
    about: "Read a text file, or the text of a PDF, Word, PowerPoint, spreadsheet or EPUB file. Long results come in pages. \
            Any path is absolute, or relative to the first allowed directory, and may lead into an archive: a.zip/x.txt.",
    arguments: fields::<read::TextArgs>,
    results: &[SIZE, VERSION, TRUNCATED, NEXT_CURSOR],
    ..Tool::new("read_text_file", "Read Text File", |call| read::text(call.cx, &call.arguments()?))
};

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "read_file",
        title: "Read File (Deprecated)",
        about: "Deprecated: use read_text_file.",
        // The old name need not lengthen the list by explaining them again.
        arguments: || fields::<read::TextArgs>().into_iter().map(|field| Field { about: "", ..field }).collect(),
        ..READ_TEXT
    },
    READ_TEXT,
    Tool {
        about: "Read an image, audio or other binary file as base64. A large image is scaled down.",
        arguments: fields::<MediaArgs>,
        payload: Payload::Blocks,
        ..Tool::new("read_media_file", "Read Media File", media)
    },
    Tool {
        about: "Read several text files at once. They share one reply limit; one that fails does not stop the others.",
        arguments: fields::<ManyArgs>,
        results: &[
            TRUNCATED,
            optional(
                "cursors",
                Type::List(&Type::Object(&[optional("path", Type::Text, ""), optional("cursor", Type::Text, "")])),
                "",
            ),
        ],
        ..Tool::new("read_multiple_files", "Read Multiple Files", |call| {
            read::many(call.cx, &call.arguments::<ManyArgs>()?.paths)
        })
    },
    Tool {
        about: "Size, times, type, permissions, hard links and version of a file or directory; also lines, pages, sheets, \
                or pixels and date taken.",
        arguments: fields::<PathArgs>,
        results: &[SIZE, VERSION],
        ..Tool::new("get_file_info", "Get File Info", |call| read::info(call.cx, call.arguments::<PathArgs>()?.path))
    },
    Tool {
        about: "List the directories that the other tools can reach. Start here if you do not know a path.",
        ..Tool::new("list_allowed_directories", "List Allowed Directories", allowed_directories)
    },
    Tool {
        about: "Read one note by name, up to 64 KiB of it.",
        needs: Needs::Notes,
        arguments: fields::<NoteArgs>,
        payload: Payload::Note,
        results: &[optional("name", Type::Text, ""), SIZE, optional("text", Type::Text, ""), TRUNCATED],
        ..Tool::new("note_read", "Read Note", |call| {
            let notes = call.scope.notes.as_ref().ok_or_else(|| Error::refused("This server has no notes."))?;
            read::note(notes, call.arguments::<NoteArgs>()?.name)
        })
    },
];

fn media(call: &Call) -> Result<Reply> {
    let MediaArgs { path, original, page } = call.arguments()?;
    match page {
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
