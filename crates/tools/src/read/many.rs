//! `read_multiple_files`: several files that share one reply limit.

use serde_json::json;

use super::{
    arguments::TextArgs,
    text::{Excerpt, Room, excerpt},
};
use crate::{Context, Error, Reply, Result, clip};

const SEPARATOR: &str = "\n---\n";
/// Less than this of a file is of no use, and an error needs about as much.
const SMALLEST_SHARE: usize = 256;
/// Room in the notice for a cursor, besides its file's path.
const CURSOR_BYTES: usize = 56;

struct Part {
    label: String,
    size: usize,
    body: Result<Excerpt>,
}

impl Part {
    fn render(&self) -> String {
        match &self.body {
            Ok(excerpt) => format!("{}:\n{}\n", self.label, excerpt.text),
            Err(error) => {
                format!("{}: Error - {}", self.label, clip(&error.to_string(), SMALLEST_SHARE + self.label.len()))
            }
        }
    }

    /// What a file adds to the payload besides its text.
    fn frame_bytes(&self) -> usize {
        self.label.len() + ":\n\n".len() + SEPARATOR.len()
    }

    fn cursor_bytes(&self) -> usize {
        self.label.len() + CURSOR_BYTES
    }

    fn cursor(&self) -> Option<&str> {
        self.body.as_ref().ok()?.cursor.as_deref()
    }

    fn notice_bytes(&self) -> usize {
        self.body.iter().flat_map(|excerpt| &excerpt.notices).map(|notice| self.label.len() + notice.len() + 3).sum()
    }

    /// What it takes of the reply now, counting its share of the notice.
    fn bytes(&self) -> usize {
        self.render().len() + SEPARATOR.len() + self.notice_bytes() + self.cursor().map_or(0, |_| self.cursor_bytes())
    }
}

pub fn many(cx: &Context, paths: &[&str]) -> Result<Reply> {
    if paths.is_empty() {
        return Err(Error::refused("`paths` is empty. Name at least one file."));
    }
    let read = |path: &str, limit: usize| -> (usize, Result<Excerpt>) {
        match cx.policy.open_file(path).and_then(|file| cx.policy.decompressed(file)) {
            Ok(file) => (file.meta().size as usize, excerpt(cx, &file, &TextArgs::default(), Room::Share(limit))),
            Err(error) => (0, Err(crate::with_suggestion(cx, Error::from(error)))),
        }
    };
    // Every file that there is room for gets a small start. That settles errors and short files.
    let (mut parts, mut room) = (Vec::new(), cx.payload_bytes());
    for path in paths {
        cx.control.advance(1)?;
        let (size, body) = read(path, SMALLEST_SHARE.min(cx.payload_bytes() / 4));
        let part = Part { label: cx.policy.echo(path).into_owned(), size, body };
        if !parts.is_empty() && (part.bytes() > room || cx.control.is_past_deadline()) {
            break;
        }
        room = room.saturating_sub(part.bytes());
        parts.push(part);
    }
    // The rest is shared evenly, smallest file first, so that what one leaves goes to the next.
    let mut unfinished: Vec<_> = parts.iter_mut().zip(paths).filter(|(part, _)| part.cursor().is_some()).collect();
    unfinished.sort_by_key(|(part, _)| part.size);
    let count = unfinished.len();
    for (done, (part, path)) in unfinished.into_iter().enumerate() {
        cx.control.advance(1)?;
        let held = part.bytes();
        let share = held + room / (count - done);
        part.body = read(path, share - part.frame_bytes() - part.cursor_bytes() - part.notice_bytes()).1;
        room = (room + held).saturating_sub(part.bytes());
    }
    Ok(reply(&parts, paths.len()))
}

fn reply(parts: &[Part], asked: usize) -> Reply {
    let cut: Vec<_> = parts.iter().filter_map(|part| Some((&part.label, part.cursor()?))).collect();
    let mut reply = Reply::new(parts.iter().map(Part::render).collect::<Vec<_>>().join(SEPARATOR))
        .field("truncated", !cut.is_empty() || parts.len() < asked);
    reply.given = parts.iter().filter_map(|part| part.body.as_ref().ok()?.given.clone()).collect();
    reply.partly_denied = parts.iter().any(|part| part.body.as_ref().is_err_and(Error::is_denial));
    if parts.len() < asked {
        reply = reply.notice(format!("Only the first {} of {asked} paths fit. Ask again for the rest.", parts.len()));
    }
    if !cut.is_empty() {
        let lines: String = cut.iter().map(|(path, cursor)| format!("\n{path}: cursor \"{cursor}\"")).collect();
        let cursors: Vec<_> = cut.iter().map(|(path, cursor)| json!({"path": path, "cursor": cursor})).collect();
        reply = reply.notice(format!("Cut short. Go on with read_text_file:{lines}")).field("cursors", cursors);
    }
    for part in parts {
        for notice in part.body.iter().flat_map(|excerpt| &excerpt.notices) {
            reply = reply.notice(format!("{}: {notice}", part.label));
        }
    }
    reply
}
