//! From the entries that the child found to members with names that are safe to use.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::names::Reading;
use super::{ArchiveOptions, WHAT};
use crate::limits::{ARCHIVE_MEMBERS, BATCH_BYTES, LISTING_BYTES, UNPACKED_BYTES};
use crate::{Error, Problem};

const MAX_NAMES: usize = 100;
const MAX_PATH_BYTES: usize = 4096;
/// The last second of the year 9999.
const LATEST: u64 = 253_402_300_799;

/// An entry as the archive has it. A reply to [`Job::List`](crate::wire::Job::List) is a [`Layout`],
/// and then these in the archive's order.
#[derive(Serialize, Deserialize)]
pub struct Entry<'a> {
    pub name: &'a [u8],
    /// The archive says that the name is in UTF-8.
    pub is_utf8: bool,
    /// A backslash in the name ends a folder's, since some programs for Windows write their own separator.
    pub is_in_zip: bool,
    /// `unzip` would keep such a backslash.
    pub is_from_unix: bool,
    pub stored: Stored,
    pub size: u64,
    pub mode: Option<u32>,
    /// Seconds since 1970.
    pub modified: u64,
    /// The time is what the clock on the wall showed, as if that were UTC.
    pub is_local_time: bool,
}

impl Entry<'_> {
    pub(super) fn is_file(&self) -> bool {
        matches!(self.stored, Stored::File | Stored::Encrypted | Stored::Unsupported) && !self.name.ends_with(b"\\")
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    Zip,
    PlainTar,
    CompressedTar,
    SingleFile,
    Mail,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stored {
    File,
    Encrypted,
    Unsupported,
    Folder,
    Link,
    Special,
    /// A record about the archive itself.
    Remark,
}

/// A range of the entry that has this index in the archive's order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub entry: usize,
    pub from: u64,
    pub length: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    File,
    /// A file that is encrypted, or compressed in a way that is not supported.
    Unreadable(Problem),
    Folder,
    /// Symbolic or hard.
    Link,
    /// A FIFO or a device.
    Special,
    /// Its name is absolute, has `..`, or leads through a link or a file. It is listed at the top,
    /// with `%2F` for each slash, and has no content.
    Escaping,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// One or more plain names.
    pub path: PathBuf,
    pub kind: MemberKind,
    pub size: u64,
    /// Permissions, with the set-id bits.
    pub mode: u32,
    pub modified: SystemTime,
    pub(super) entry: usize,
    /// Its first batch, and where it lies in that.
    pub(super) batch: usize,
    pub(super) offset: usize,
}

pub(crate) struct Listing {
    pub layout: Layout,
    pub has_backslashes_from_unix: bool,
    /// The encoding in which the files that were asked for were found, if none was named.
    pub found_in: Option<&'static str>,
    pub members: Vec<Member>,
    /// The pieces of each, in the archive's order.
    pub batches: Vec<Vec<Piece>>,
}

impl Listing {
    pub(super) fn decode(reply: &[u8], options: &ArchiveOptions) -> Result<Self, Error> {
        let unreadable = |problem| Error::Unreadable { what: WHAT, problem };
        let (layout, mut rest) = postcard::take_from_bytes(reply).map_err(|_| unreadable(Problem::Damaged))?;
        let mut entries = Vec::<Entry>::new();
        while !rest.is_empty() {
            if entries.len() == ARCHIVE_MEMBERS {
                return Err(unreadable(Problem::TooManyMembers));
            }
            let entry;
            (entry, rest) = postcard::take_from_bytes(rest).map_err(|_| unreadable(Problem::Damaged))?;
            entries.push(entry);
        }
        let reading = Reading::of(&entries, layout == Layout::Zip, &options.names)?;
        Self::of(layout, &entries, reading, &options.zone).map_err(unreadable)
    }

    fn of(layout: Layout, entries: &[Entry], reading: Reading, zone: &TimeZone) -> Result<Self, Problem> {
        let (mut placed, mut escaping) = (BTreeMap::new(), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            let name = reading.name(entry);
            let stored = if layout == Layout::Zip && name.ends_with(b"/") { Stored::Folder } else { entry.stored };
            match (plain_path(&name), Member::of(&Entry { stored, ..*entry }, index, zone)) {
                (_, None) => {}
                // The archive's own top, as in `./`.
                (Some(path), Some(member)) if path.as_os_str().is_empty() && member.kind == MemberKind::Folder => {}
                // Of two with one name the later counts, as when `tar` unpacks them.
                (Some(path), Some(member)) if !path.as_os_str().is_empty() => drop(placed.insert(path, member)),
                (_, Some(member)) => escaping.push((String::from_utf8_lossy(&name).into_owned(), member)),
            }
        }
        let mut members = arrange(placed, escaping)?;
        if layout == Layout::SingleFile && !matches!(members[..], [Member { kind: MemberKind::File, .. }]) {
            return Err(Problem::Damaged);
        }
        let batches = cut_into_batches(&mut members)?;
        let found_in = if let Reading::ForAsked(label, _) = reading { Some(label) } else { None };
        let has_backslashes_from_unix = entries.iter().any(|entry| entry.is_from_unix && entry.name.contains(&b'\\'));
        Ok(Self { layout, has_backslashes_from_unix, found_in, members, batches })
    }

    /// Roughly how many bytes it takes.
    pub(super) fn memory(&self) -> usize {
        let each = size_of::<Member>() + size_of::<Piece>();
        self.members.iter().map(|member| each + member.path.as_os_str().len()).sum()
    }
}

impl Member {
    /// Without its path, as yet.
    fn of(entry: &Entry, index: usize, zone: &TimeZone) -> Option<Self> {
        let kind = match entry.stored {
            Stored::File | Stored::Encrypted | Stored::Unsupported if entry.size == 0 => MemberKind::File,
            Stored::File if entry.size > UNPACKED_BYTES => MemberKind::Unreadable(Problem::UnpacksTooLarge),
            Stored::File => MemberKind::File,
            Stored::Encrypted => MemberKind::Unreadable(Problem::Encrypted),
            Stored::Unsupported => MemberKind::Unreadable(Problem::Unsupported),
            Stored::Folder => MemberKind::Folder,
            Stored::Link => MemberKind::Link,
            Stored::Special => MemberKind::Special,
            Stored::Remark => return None,
        };
        let has_content = matches!(kind, MemberKind::File | MemberKind::Unreadable(_));
        let usual_mode = if kind == MemberKind::Folder { 0o755 } else { 0o644 };
        let seconds = entry.modified.min(LATEST);
        let on_the_wall = Timestamp::from_second(seconds as i64).ok().filter(|_| entry.is_local_time);
        let local = on_the_wall.and_then(|time| zone.to_timestamp(Offset::UTC.to_datetime(time)).ok());
        Some(Self {
            path: PathBuf::new(),
            kind,
            // Small enough that the sizes of all members can be added up.
            size: if has_content { entry.size.min(1 << 44) } else { 0 },
            mode: entry.mode.map(|mode| mode & 0o6777).filter(|mode| *mode != 0).unwrap_or(usual_mode),
            modified: SystemTime::UNIX_EPOCH
                + Duration::from_secs(local.map_or(seconds, |time| time.as_second().max(0) as u64)),
            entry: index,
            batch: 0,
            offset: 0,
        })
    }
}

/// Nothing if the name could lead anywhere but below the archive, on any system.
fn plain_path(name: &[u8]) -> Option<PathBuf> {
    let is_absolute = matches!(name, [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..]);
    let climbs = name.split(|byte| matches!(byte, b'/' | b'\\')).any(|part| part == b"..");
    if is_absolute || climbs || name.contains(&0) || name.len() > MAX_PATH_BYTES {
        return None;
    }
    let names = name.split(|byte| *byte == b'/').filter(|part| !matches!(part, [] | [b'.']));
    let path: PathBuf = names.map(os_string).collect();
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    (is_plain && path.iter().count() <= MAX_NAMES).then_some(path)
}

#[cfg(unix)]
fn os_string(name: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(name.to_vec())
}

#[cfg(not(unix))]
fn os_string(name: &[u8]) -> OsString {
    String::from_utf8_lossy(name).into_owned().into()
}

/// Adds the folders that are only implied, and gives a harmless name to each member that has none.
fn arrange(placed: BTreeMap<PathBuf, Member>, mut escaping: Vec<(String, Member)>) -> Result<Vec<Member>, Problem> {
    let (mut tree, mut path_bytes) = (BTreeMap::<PathBuf, Member>::new(), 0);
    for (path, member) in placed {
        let parents = || path.ancestors().skip(1).take_while(|parent| !parent.as_os_str().is_empty());
        let missing: Vec<&Path> = parents().take_while(|parent| !tree.contains_key(*parent)).collect();
        if parents().nth(missing.len()).is_some_and(|parent| tree[parent].kind != MemberKind::Folder) {
            escaping.push((path.to_string_lossy().replace(MAIN_SEPARATOR, "/"), member));
            continue;
        }
        for folder in missing {
            path_bytes += folder.as_os_str().len();
            tree.insert(folder.to_owned(), Member { kind: MemberKind::Folder, size: 0, mode: 0o755, ..member.clone() });
        }
        tree.insert(path, member);
        if tree.len() + escaping.len() > ARCHIVE_MEMBERS || path_bytes > LISTING_BYTES {
            return Err(Problem::TooManyMembers);
        }
    }
    for (name, member) in escaping {
        let name = name[..name.floor_char_boundary(200)].replace('/', "%2F").replace('\\', "%5C").replace(':', "%3A");
        let mut name = name.replace('\0', "%00");
        while matches!(&*name, "" | "." | "..") || tree.contains_key(Path::new(&name)) {
            name += &format!("%{}", member.entry);
        }
        tree.insert(name.into(), Member { kind: MemberKind::Escaping, size: 0, ..member });
    }
    Ok(tree.into_iter().map(|(path, member)| Member { path, ..member }).collect())
}

/// Small members share a batch with their neighbours by name. A large one has a batch for each piece.
fn cut_into_batches(members: &mut [Member]) -> Result<Vec<Vec<Piece>>, Problem> {
    let (mut batches, mut shared, mut room) = (Vec::<Vec<Piece>>::new(), 0, 0);
    let mut files: Vec<_> = members.iter_mut().filter(|it| it.kind == MemberKind::File && it.size > 0).collect();
    for member in &mut files {
        let (entry, size, most) = (member.entry, member.size, BATCH_BYTES as u64);
        if size > most {
            member.batch = batches.len();
            let pieces =
                (0..size).step_by(BATCH_BYTES).map(|from| Piece { entry, from, length: most.min(size - from) });
            batches.extend(pieces.map(|piece| vec![piece]));
        } else {
            if size > room {
                (shared, room) = (batches.len(), most);
                batches.push(Vec::new());
            }
            (member.batch, room) = (shared, room - size);
        }
        if batches.len() > ARCHIVE_MEMBERS {
            return Err(Problem::UnpacksTooLarge);
        }
    }
    // The child sends a batch in the archive's order, with one byte after each piece.
    files.sort_unstable_by_key(|member| member.entry);
    let mut filled = vec![0; batches.len()];
    for member in files.into_iter().filter(|member| member.size <= BATCH_BYTES as u64) {
        member.offset = filled[member.batch];
        filled[member.batch] += member.size as usize + 1;
        batches[member.batch].push(Piece { entry: member.entry, from: 0, length: member.size });
    }
    Ok(batches)
}
