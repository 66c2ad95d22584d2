//! `read_text_file`: a page of a text file, or of a document's text.

use std::io;

use batas_boundary::ReadFile;
use batas_documents::Part;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    arguments::{Span, TextArgs},
    cannot_read,
    lines::{Lines, Source},
    open::open,
    page::{Page, Position, page},
};
use crate::{
    Context, Error, Given, Reply, Result, cursor,
    version::{fingerprint, version},
};

const CALL: &str = "read_text_file";
/// How many bytes before a cursor must be unchanged for it to outlive a change to its file.
const ANCHOR_BYTES: u64 = 256;
/// Notices up to this length fit beside a full page, along with its cursor and its lines.
const FREE_NOTICE_BYTES: usize = 200;

#[derive(Serialize, Deserialize)]
struct Bookmark {
    position: Position,
    /// The number of the line at the position, and of the text's last, where they are known.
    line: Option<u64>,
    line_count: Option<u64>,
    /// Stands for the part of a document that the position lies in.
    part: u16,
    version: u32,
    anchor: u32,
}

/// A page, with what there is to say about it.
pub(super) struct Excerpt {
    pub text: String,
    pub cursor: Option<String>,
    pub notices: Vec<String>,
    pub given: Option<Given>,
}

/// How much of a reply a page may take.
#[derive(Clone, Copy)]
pub(super) enum Room {
    /// All of it. If the page is cut, it says which lines it holds.
    WholeReply,
    /// This many bytes, beside other files.
    Share(usize),
}

pub fn text(cx: &Context, args: &TextArgs) -> Result<Reply> {
    let file = cx.policy.open_file(args.path)?;
    let (size, version) = (file.meta().size, version(file.meta()));
    let file = cx.policy.decompressed(file)?;
    let Excerpt { text, cursor, notices, given } = excerpt(cx, &file, args, Room::WholeReply)?;
    let reply = notices.into_iter().fold(Reply::page(text, cursor), Reply::notice);
    Ok(Reply { given: given.into_iter().collect(), ..reply }.field("size", size).field("version", version))
}

pub(super) fn excerpt(cx: &Context, file: &ReadFile, args: &TextArgs, room: Room) -> Result<Excerpt> {
    let fault = |source| file.fault(source);
    let span = args.span()?;
    let given = args.cursor.filter(|cursor| !cursor.is_empty());
    let given: Option<Bookmark> = given.map(|cursor| cursor::decode(&CALL, cursor)).transpose()?;
    let mut opened = open(cx, file, args, last_line(span, given.as_ref()))?;
    let (mut notices, part) = (opened.notices, mark_of(opened.part.as_ref()));
    let mut lines = Lines { source: &mut *opened.source, layout: opened.layout, control: cx.control };
    let (position, mut first, mut line_count) = match given {
        Some(bookmark) => {
            opened.overview = None;
            let is_unchanged = check(&bookmark, lines.source, file, part, &mut notices)?;
            (bookmark.position, bookmark.line, bookmark.line_count.filter(|_| is_unchanged))
        }
        None => {
            notices.append(&mut opened.remarks);
            let (position, first) = start(&mut lines, span, args.line_numbers, &mut notices).map_err(fault)?;
            (position, first, None)
        }
    };
    let limit = match room {
        Room::Share(bytes) => bytes,
        Room::WholeReply => {
            let notice_bytes: usize = notices.iter().chain(&opened.overview).map(|notice| notice.len() + 1).sum();
            cx.payload_bytes() - notice_bytes.saturating_sub(FREE_NOTICE_BYTES).min(cx.payload_bytes() / 2)
        }
    };
    let (offset, is_some_lines) = (position.offset, position.lines_left.is_some());
    let page = page(lines.source, lines.layout, position, limit).map_err(fault)?;
    let bytes = if offset <= lines.layout.format.mark as u64 { 0 } else { offset }
        ..page.next.as_ref().map_or(page.end, |next| next.offset);
    let given = Given::of(cx.policy, file, (opened.part.is_none() && !page.lossy).then_some(bytes));
    let given = given.map(|given| given.in_encoding(lines.layout.format.encoding));
    if page.lossy {
        notices.push(format!(
            "Some bytes are not valid {} and show as U+FFFD. If the file is in another encoding, pass `encoding` (such as windows-1252).",
            lines.layout.format.encoding.name()
        ));
    }
    let is_part = opened.part.is_some_and(|part| is_some_lines || !part.pages.is_empty() || part.sheet.is_some());
    notices.extend(opened.overview.filter(|_| page.next.is_some() || is_part));
    let Some(next) = page.next.clone() else { return Ok(Excerpt { text: page.text, cursor: None, notices, given }) };
    if let Room::WholeReply = room {
        if first.is_none() {
            first = lines.quick_number_at(offset).map_err(fault)?;
        }
        if line_count.is_none() && !opened.is_cut {
            line_count = lines.quick_count().map_err(fault)?;
        }
        notices.extend(first.map(|first| lines_held(&page, first, line_count)));
    }
    let bookmark = Bookmark {
        anchor: anchor(lines.source, file, next.offset).map_err(fault)?,
        position: next,
        line: first.map(|first| first.saturating_add(page.lines)),
        line_count,
        part,
        version: fingerprint(file.meta()) as u32,
    };
    Ok(Excerpt { text: page.text, cursor: Some(cursor::encode(&CALL, &bookmark)), notices, given })
}

/// The last line that this call, or the one that gave the bookmark, asks for.
fn last_line(span: Span, bookmark: Option<&Bookmark>) -> Option<u64> {
    let (first, count) = match (bookmark, span) {
        (Some(bookmark), _) => (bookmark.line?, bookmark.position.lines_left?),
        (None, Span::From { first, count }) => (first, count?),
        (None, Span::Last(_)) => return None,
    };
    first.saturating_sub(1).checked_add(count)
}

fn mark_of(part: Option<&Part>) -> u16 {
    part.map_or(0, |part| xxh3_64_with_seed(format!("{part:?}").as_bytes(), 0) as u16)
}

/// Where the span starts, and the number of that line if it had to be found.
fn start(
    lines: &mut Lines,
    span: Span,
    is_numbered: bool,
    notices: &mut Vec<String>,
) -> io::Result<(Position, Option<u64>)> {
    let (offset, first, count) = match span {
        Span::Last(count) => {
            let offset = lines.start_of_last(count)?;
            let first = if is_numbered { Some(lines.skip(u64::MAX, offset)?.1 + 1) } else { None };
            (offset, first, Some(count))
        }
        Span::From { first, mut count } => {
            let (offset, passed) = lines.skip(first - 1, u64::MAX)?;
            if first > 1 {
                let line_count = passed + lines.source.bytes_at(offset, 1)?.len() as u64;
                if line_count < first {
                    notices.push(format!("startLine is past the end: the file has {line_count} lines."));
                    count = Some(0);
                }
            }
            (offset, Some(first), count)
        }
    };
    Ok((Position { line: first.filter(|_| is_numbered), lines_left: count, ..Position::at(offset) }, first))
}

fn lines_held(page: &Page, first: u64, line_count: Option<u64>) -> String {
    let of = line_count.map(|count| format!(" of {count}")).unwrap_or_default();
    match page.lines {
        0 => format!("This page holds a part of line {first}{of}."),
        1 => format!("This page holds line {first}{of}."),
        count => format!("This page holds lines {first}-{}{of}.", first.saturating_add(count - 1)),
    }
}

/// Refuses a bookmark that does not fit this text. Gives whether the file is as it was.
fn check(
    bookmark: &Bookmark,
    source: &mut dyn Source,
    file: &ReadFile,
    part: u16,
    notices: &mut Vec<String>,
) -> Result<bool> {
    if bookmark.version == fingerprint(file.meta()) as u32 {
        if bookmark.part != part {
            return Err(Error::refused(
                "Invalid cursor: it was given for another part or view of this file. Repeat the earlier \
                 call with the same arguments, or start again without a cursor.",
            ));
        }
        return Ok(true);
    }
    // A log that only grew can be read on. Anything else would splice two contents together.
    if bookmark.part != part || anchor(source, file, bookmark.position.offset).ok() != Some(bookmark.anchor) {
        let cause = "the file was replaced or rewritten since this cursor was given, or the cursor is \
                     another file's. Start again without a cursor.";
        return Err(cannot_read(file, cause));
    }
    notices.push("The file has changed since the previous page.".to_owned());
    Ok(false)
}

fn anchor(source: &mut dyn Source, file: &ReadFile, offset: u64) -> io::Result<u32> {
    let length = offset.min(ANCHOR_BYTES);
    Ok(xxh3_64_with_seed(&source.bytes_at(offset - length, length as usize)?, file.meta().lasting_inode()) as u32)
}
