//! What the page shows of one file: its hunks, its pictures, and what else there is to say.

use base64::{Engine, prelude::BASE64_STANDARD};
use batas_boundary::Kind;
use batas_documents::{Parser, mime_type};

use super::{
    hunks::{Sides, have_like_lines},
    listing::Listing,
    messages::{Detail, Line, Picture, ShownHunk},
    words::marked,
};
use crate::{
    Control, clip,
    diff::{CellDiff, Compared, Hunk, Run, TextKind},
    lines,
    plan::{Data, MAX_EDIT_BYTES},
    show::{ChangedFile, Status},
    text::TextFormat,
};

const MAX_LINES: usize = 200_000;
/// A longer line counts as several.
const LINE_BYTES: usize = 200;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Most {
    pub lines: usize,
    pub picture_bytes: usize,
}

/// `None` if the file has changed since it was listed.
pub fn of(listing: &Listing, file: &ChangedFile, most: Most, documents: &Parser, control: &Control) -> Option<Detail> {
    let (diff, mut detail) = (&listing.diff, Detail::default());
    detail.notes.extend(file.modes().map(|[old, new]| format!("Its permissions go from {old:o} to {new:o}.")));
    if file.kind == Kind::Directory {
        detail.notes.push("A folder.".to_owned());
        return Some(detail);
    }
    if file.keeps_its_content() {
        let bytes = (file.new.size() <= most.picture_bytes as u64).then(|| diff.bytes(file, &file.new, control).ok());
        detail.pictures.extend(bytes.flatten().and_then(|bytes| picture("The picture", file, &bytes, most)));
        detail.notes.push("Its content is unchanged.".to_owned());
        return Some(detail);
    }
    let [old, new] = [&file.old, &file.new].map(|side| diff.bytes(file, side, control).ok());
    // The disk has the new side of a change in history, and the old side of a staged one.
    let is_on_disk = file.old.parts.iter().any(|part| matches!(part.data, Data::Disk(_)));
    let is_new_gone = new.is_none() && file.new.size() <= MAX_EDIT_BYTES;
    let is_old_gone = old.is_none() && file.old.size() <= MAX_EDIT_BYTES && is_on_disk;
    if (is_new_gone || is_old_gone) && file.conflict.is_none() && !file.is_secret {
        return None;
    }
    let pictures = [("Before", &old), ("After", &new)].into_iter();
    detail.pictures = pictures.filter_map(|(label, bytes)| picture(label, file, bytes.as_deref()?, most)).collect();
    match old.as_ref().zip(new.as_ref()) {
        Some((old, new)) => add_difference(&mut detail, file, [old, new], most, documents, control),
        None => no_lines(&mut detail, file, diff.compare(file, documents, control).err().unwrap_or_default()),
    }
    Some(detail)
}

/// `sides` are two contents that the file has had.
pub fn add_difference(
    detail: &mut Detail,
    file: &ChangedFile,
    sides: [&[u8]; 2],
    most: Most,
    documents: &Parser,
    control: &Control,
) {
    let room = most.lines.min(MAX_LINES);
    match file.compare(sides[0], sides[1], documents, control) {
        Err(why) => no_lines(detail, file, why),
        Ok(Compared::Cells(mut cells)) => {
            detail.notes.extend(cells.is_empty().then(|| CellDiff::NOTHING.to_owned()));
            for list in [&mut cells.edits, &mut cells.results, &mut cells.formats, &mut cells.others] {
                detail.is_cut |= list.len() > room;
                list.truncate(room);
            }
            detail.cells = Some(cells);
        }
        Ok(Compared::Lines { old, new, kind }) => {
            let texts = Sides::new(old, new);
            let hunks = texts.hunks();
            // To take back the only hunk of a file that has not moved is to take back the file.
            let has_parts = hunks.len() > 1 || file.status() == Status::Renamed;
            detail.is_divisible = has_parts && has_own_lines(file, kind) && have_like_lines(sides[0], sides[1]);
            detail.notes.extend(notes(file, kind, sides, hunks.is_empty()));
            let line_end: &[u8] = if texts.are_crlf() { b"\r\n" } else { b"\n" };
            let mut writer = Writer { line_end, room, is_cut: false };
            detail.hunks = hunks.into_iter().map_while(|(id, hunk)| writer.hunk(id, &hunk)).collect();
            detail.is_cut = writer.is_cut;
        }
    }
}

fn no_lines(detail: &mut Detail, file: &ChangedFile, why: &str) {
    let opening = if detail.pictures.is_empty() { format!("No lines are shown ({why}). ") } else { String::new() };
    detail.notes.push(format!("{opening}{}.", sizes(file)));
}

/// Whether its lines are those of a file on the disk, and can be exchanged for old ones.
pub fn has_own_lines(file: &ChangedFile, kind: TextKind) -> bool {
    let is_whole = file.from.is_some() && file.to.is_some() && !file.new.is_only_the_end;
    is_whole && file.kind == Kind::File && kind != TextKind::Document
}

fn sizes(file: &ChangedFile) -> String {
    match file.status() {
        Status::Added => format!("It has {} bytes", file.new.size()),
        Status::Deleted => format!("It had {} bytes", file.old.size()),
        _ => format!("It went from {} to {} bytes", file.old.size(), file.new.size()),
    }
}

fn notes(file: &ChangedFile, kind: TextKind, sides: [&[u8]; 2], has_no_hunks: bool) -> Vec<String> {
    let (mut notes, has_both) = (Vec::new(), file.from.is_some() && file.to.is_some());
    let [old, new] = sides.map(|bytes| match TextFormat::of(bytes, None) {
        Ok(format) if format.mark > 0 => format!("{} with a byte order mark", format.encoding.name()),
        _ => "UTF-8".to_owned(),
    });
    if file.kind == Kind::Link {
        notes.push("A symbolic link. The text is where it leads.".to_owned());
    } else if kind == TextKind::Document {
        let rest = if has_no_hunks { ", which is the same" } else { "" };
        notes.push(format!("A document, compared by its text{rest}. Changes to its form or pictures do not show."));
    } else if has_both && old != new {
        notes.push(format!("The encoding changed from {old} to {new}."));
    } else if has_no_hunks {
        notes.push(if has_both { "Its lines are unchanged." } else { "An empty file." }.to_owned());
    }
    if file.new.is_only_the_end {
        notes.push("Only the end of the file is shown, and lines are counted from there.".to_owned());
    }
    notes
}

/// As a `data:` address, which the page gives to an `<img>`. There even an SVG runs and loads nothing.
fn picture(label: &'static str, file: &ChangedFile, bytes: &[u8], most: Most) -> Option<Picture> {
    let mime = mime_type(bytes, file.place().beneath.file_name()?).filter(|mime| mime.starts_with("image/"))?;
    let is_shown = file.kind == Kind::File && (1..=most.picture_bytes).contains(&bytes.len());
    is_shown.then(|| Picture { label, url: format!("data:{mime};base64,{}", BASE64_STANDARD.encode(bytes)) })
}

/// Writes hunks until there is no more room.
struct Writer {
    /// The file's usual line end. Any other is left in the text, to be seen.
    line_end: &'static [u8],
    room: usize,
    is_cut: bool,
}

impl Writer {
    fn hunk(&mut self, id: String, hunk: &Hunk) -> Option<ShownHunk> {
        let mut shown = Vec::new();
        for Run { lines: numbers, old, new, is_changed } in &hunk.runs {
            let (old_numbers, new_numbers) = (numbers.old.start + 1.., numbers.new.start + 1..);
            if !is_changed {
                let line = |((old, new), text)| Line {
                    sign: ' ',
                    old: Some(old),
                    new: Some(new),
                    parts: vec![text],
                    lacks_end: false,
                };
                shown.extend(old_numbers.zip(new_numbers).zip(self.texts(old)).map(line));
                continue;
            }
            let [old_parts, new_parts] = marked(&self.texts(old), &self.texts(new));
            for ((number, parts), line) in old_numbers.zip(old_parts).zip(lines::split(old)) {
                shown.push(Line { sign: '-', old: Some(number), new: None, parts, lacks_end: lacks_end(line) });
            }
            for ((number, parts), line) in new_numbers.zip(new_parts).zip(lines::split(new)) {
                shown.push(Line { sign: '+', old: None, new: Some(number), parts, lacks_end: lacks_end(line) });
            }
        }
        (!shown.is_empty()).then_some(ShownHunk { id, lines: shown, is_kept: false, is_in_conflict: false })
    }

    /// As many of the lines as there is room for.
    fn texts(&mut self, text: &[u8]) -> Vec<String> {
        let mut texts = Vec::new();
        for line in lines::split(text) {
            if self.room == 0 {
                self.is_cut = true;
                break;
            }
            let text = String::from_utf8_lossy(line.strip_suffix(self.line_end).unwrap_or(line));
            let shown = clip(&text, self.room * LINE_BYTES);
            self.is_cut |= shown.len() < text.len();
            self.room = self.room.saturating_sub(1 + shown.len() / LINE_BYTES);
            texts.push(shown.to_owned());
        }
        texts
    }
}

fn lacks_end(line: &[u8]) -> bool {
    !line.ends_with(b"\n") && !line.ends_with(b"\r")
}
