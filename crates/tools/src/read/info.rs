//! `get_file_info`.

use std::time::SystemTime;

use batas_boundary::{Kind, ReadFile};
use jiff::Timestamp;

use super::{
    details,
    lines::{Layout, Lines, Source},
    name_of,
};
use crate::{
    Context, Reply, Result,
    text::{HEAD_BYTES, TextFormat},
    version::version,
};

pub fn info(cx: &Context, path: &str) -> Result<Reply> {
    let (meta, created) = cx.policy.describe(path)?;
    let version = version(&meta);
    let mut text = format!(
        "size: {}\ncreated: {}\nmodified: {}\naccessed: {}\nisDirectory: {}\nisFile: {}\npermissions: {:03o}\nhardLinks: {}\nversion: {version}",
        meta.size,
        date(created.unwrap_or(SystemTime::UNIX_EPOCH)),
        date(meta.modified),
        date(meta.accessed),
        meta.kind == Kind::Directory,
        meta.kind == Kind::File,
        meta.mode & 0o777,
        meta.links,
    );
    // A file that may not be read still has all of the above.
    if meta.kind == Kind::File
        && let Ok(file) = cx.policy.open_file(path)
    {
        let lines = line_count(cx, &file).map(|count| ("lines", count.to_string()));
        for (name, value) in lines.into_iter().chain(details(cx.parsing(), &file)) {
            text += &format!("\n{name}: {value}");
        }
    }
    Ok(Reply::new(text).field("size", meta.size).field("version", version))
}

/// Nothing for a file that is not text, or is long.
fn line_count(cx: &Context, mut file: &ReadFile) -> Option<u64> {
    let head = file.bytes_at(0, HEAD_BYTES).ok()?;
    let format = TextFormat::of(&head, None).ok()?;
    if format.is_binary(&head) || batas_documents::Kind::of(&head, name_of(file)).is_some() {
        return None;
    }
    let layout = Layout::of(format, &head, &mut file).ok()?;
    Lines { source: &mut file, layout, control: cx.control }.quick_count().ok()?
}

/// As JavaScript prints a date, which programs written for the reference server parse.
fn date(time: SystemTime) -> String {
    match Timestamp::try_from(time) {
        Ok(time) => time.strftime("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)").to_string(),
        Err(_) => "Invalid Date".to_owned(),
    }
}
