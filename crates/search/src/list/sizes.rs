//! `list_directory_with_sizes`.

use std::{ffi::OsStr, ops::ControlFlow, path::Path};

use batas_boundary::{Dir, Kind, printable, printable_path};
use serde::{Deserialize, Serialize};

use super::{collate, label, say_if_empty};
use crate::{
    Context, Error, Reply, Result,
    cache::Order,
    counted,
    key::{Key, os_str},
    listing::Listing,
    page::{Page, Sought},
    schema::Declared,
    size_behind_link,
};

const NAME_COLUMNS: usize = 30;
const RANK_BYTES: usize = size_of::<u64>();
/// After every entry's record.
const TOTALS_KEY: [u8; RANK_BYTES] = [u8::MAX; RANK_BYTES];

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct SizesArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    #[argument(kind = Type::Choice(&["name", "size"]))]
    pub sort_by: Option<&'a str>,
    pub cursor: Option<&'a str>,
}

/// Of the entries so far. The cursor carries them, so that a page looks at its own entries alone.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Totals {
    files: u64,
    folders: u64,
    bytes: u64,
    unknown: u64,
}

struct Sorted<'a> {
    cx: &'a Context<'a>,
    dir: &'a Dir,
    by_size: bool,
}

pub fn sizes(cx: &Context, args: &SizesArgs) -> Result<Reply> {
    let dir = cx.policy.open_dir(args.path)?;
    let sorted = Sorted { cx, dir: &dir, by_size: args.sort_by == Some("size") };
    let call = ("list_directory_with_sizes", printable_path(dir.shown()), sorted.by_size);
    let mut page = Page::<Totals>::open(cx, &call, args.cursor, |sought| sorted.seek(sought))?;
    let (start, mut totals) = (page.start.key.clone(), page.start.carried);
    let flow = sorted.each(&start, |record, kind| {
        cx.control.advance(1)?;
        let key = Key(record.to_vec());
        if cx.control.is_past_deadline() && totals.entries() > page.start.carried.entries() {
            page.stop_at(key, totals);
            return Ok(ControlFlow::Break(()));
        }
        let name = sorted.name_in(record);
        let size = (kind != Kind::Directory).then(|| sorted.size_of(name, kind));
        let flow = page.push(&key, &line(name, kind, size), totals);
        totals.add(size);
        Ok(flow)
    })?;
    if flow.is_continue() && page.push(&Key(TOTALS_KEY.to_vec()), &totals.lines(), totals).is_continue() {
        cx.cache.release(&dir);
    }
    let is_last = !page.has_next();
    let mut reply = say_if_empty(page.finish(), is_last && totals.entries() == 0);
    if is_last && totals.folders > 0 {
        reply =
            reply.notice("The size leaves out what is in the folders. find_files with type \"directory\" has theirs.");
    }
    Ok(reply)
}

impl Sorted<'_> {
    fn each(
        &self,
        start: &Key,
        mut visit: impl FnMut(&[u8], Kind) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut next = Some(start.0.clone());
        while let Some(from) = next {
            let read = || Listing::read(self.dir, &from, self.cx.control, |name, kind, to| self.record(name, kind, to));
            let listing = self.cx.cache.listing(
                self.dir,
                if self.by_size { Order::Size } else { Order::Dictionary },
                &from,
                read,
            )?;
            for (record, kind) in (listing.seek(&from)..listing.len()).map(|index| listing.get(index)) {
                if visit(record, kind)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            next = listing.rest.clone();
        }
        Ok(ControlFlow::Continue(()))
    }

    fn seek(&self, sought: &Sought) -> Result<Option<Key>> {
        let mut found = None;
        let _ = self.each(&sought.start, |record, _| {
            found = sought.is(record).then(|| Key(record.to_vec()));
            Ok(if found.is_some() || sought.is_behind(record) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
        Ok(found)
    }

    fn record(&self, name: &OsStr, kind: Kind, record: &mut Vec<u8>) -> Result<()> {
        if self.by_size {
            if self.cx.control.is_past_deadline() {
                return Err(Error::refused("This folder is too slow to sort by size in time. Use sortBy \"name\"."));
            }
            self.cx.control.advance(1)?;
            let largest_first = |size: u64| (u64::MAX - 2).saturating_sub(size);
            record.extend(self.size_of(name, kind).map_or(u64::MAX - 1, largest_first).to_be_bytes());
        } else {
            collate::append_key(&name.to_string_lossy(), record);
            record.push(0);
        }
        record.extend(name.as_encoded_bytes());
        Ok(())
    }

    fn name_in<'r>(&self, record: &'r [u8]) -> &'r OsStr {
        os_str(&record[if self.by_size { RANK_BYTES } else { memchr::memchr(0, record).map_or(0, |end| end + 1) }..])
    }

    fn size_of(&self, name: &OsStr, kind: Kind) -> Option<u64> {
        match kind {
            Kind::Link => {
                size_behind_link(self.cx, &Key(name.as_encoded_bytes().to_vec()).path_under(self.dir.shown())).ok()
            }
            _ => self.dir.meta_of(Path::new(name)).ok().map(|meta| meta.size),
        }
    }
}

/// `size` is `None` for a folder, and `Some(None)` if it is unknown.
fn line(name: &OsStr, kind: Kind, size: Option<Option<u64>>) -> String {
    let name = printable(name);
    let padding = NAME_COLUMNS.saturating_sub(name.encode_utf16().count());
    let size = size.map(|size| format!("{:>10}", size.map_or_else(|| "unknown".to_owned(), in_units)));
    format!("{} {name}{:padding$} {}", label(kind), "", size.unwrap_or_default())
}

impl Totals {
    fn entries(&self) -> u64 {
        self.files.saturating_add(self.folders)
    }

    fn add(&mut self, size: Option<Option<u64>>) {
        let count = if size.is_some() { &mut self.files } else { &mut self.folders };
        *count = count.saturating_add(1);
        self.bytes = self.bytes.saturating_add(size.flatten().unwrap_or(0));
        self.unknown = self.unknown.saturating_add(u64::from(size == Some(None)));
    }

    fn lines(&self) -> String {
        let Self { files, folders, bytes, unknown } = *self;
        let mut text = format!("\nTotal: {files} files, {folders} directories\nCombined size: {}", in_units(bytes));
        if unknown > 0 {
            text += &format!(" (excludes {} of unknown size)", counted(unknown, "file", "files"));
        }
        text
    }
}

fn in_units(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    if power == 0 {
        return format!("{bytes} B");
    }
    // In whole numbers, since `{:.2}` rounds a half to even and JavaScript rounds it up.
    let unit = 1u128 << (10 * power);
    let hundredths = (u128::from(bytes) * 100 + unit / 2) / unit;
    format!("{}.{:02} {}", hundredths / 100, hundredths % 100, ["KB", "MB", "GB", "TB"][power as usize - 1])
}
