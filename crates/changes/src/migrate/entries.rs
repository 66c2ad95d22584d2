//! Taking in the entries of history's first two formats, with their contents and what they have on the shelf.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::{
    Location,
    disk::{self, Lock, read_exact_at},
};

use super::{
    ENTRIES, OLD_FORMATS, OldFolders, PENDING, format1, format2,
    ids::{Arrival, Ids},
};
use crate::{
    Control, Result,
    history::{APPLY, Call, Header, History, Intent, KEEPS, Pending, Phase, SHELF, Script, unreadable, unsaved},
    own_files::{if_present, is_damage, numbers_in, private_file, remove, sync_folder, words},
    plan::{Content, Data, Plan, Stream},
};

/// Old entries are removed after this many bytes of them have been taken in, so little more room than that is needed.
const BATCH_BYTES: u64 = 4 << 20;

/// What a reader of an old format makes of an entry. Its contents are ranges of its file.
pub struct OldEntry {
    pub header: Header,
    pub intent: Intent,
    /// `None` if its steps are damaged, or were never written.
    pub record: Option<(Plan, Script)>,
}

struct Found {
    id: u64,
    path: PathBuf,
    is_first_format: bool,
    is_pending: bool,
}

impl Found {
    /// `None` if it is damaged.
    fn read(&self) -> io::Result<(Arc<File>, Option<OldEntry>)> {
        let file = Arc::new(private_file().open(&self.path)?);
        let read = if self.is_first_format { format1::read } else { format2::read };
        match read(&file, self.id, self.is_pending) {
            Err(cause) if is_damage(&cause) => Ok((file, None)),
            entry => Ok((file, Some(entry?))),
        }
    }
}

/// `ledger` is the old one, and is locked. A pending apply is taken in only along with the stage.
pub fn take_in(history: &History, old: &OldFolders, ledger: Option<&File>, has_stage: bool) -> Result<()> {
    let (mut all, mut arrivals) = (Vec::new(), Vec::new());
    for found in find(old).map_err(unreadable)? {
        let intent = found.read().map_err(unreadable)?.1.map(|entry| entry.intent);
        if has_stage || !found.is_pending || intent.as_ref().is_none_or(|intent| intent.tool != APPLY) {
            let (time, job) = (intent.as_ref().map(|intent| intent.time), intent.map_or(found.id, |intent| intent.job));
            arrivals.push(Arrival { id: found.id, time, job });
            all.push(found);
        }
    }
    let mut start = [0; 16];
    let old_next =
        ledger.filter(|file| read_exact_at(file, 0, &mut start).is_ok()).map_or(1, |_| words::<2>(&start)[1]);
    // The old ledger is only a cache, and may hold anything.
    let old_next = old_next.min(all.last().map_or(0, |newest| newest.id).saturating_add(1 << 20));
    let mover = Mover { history, old, ids: Ids::choose(history, &arrivals, old_next).map_err(unsaved)? };
    let (mut batch, mut bytes) = (0, 0);
    for (index, found) in all.iter().enumerate() {
        bytes += mover.take_in(found)?;
        if bytes >= BATCH_BYTES || index + 1 == all.len() {
            mover.finish(&all[batch..=index]).map_err(unsaved)?;
            (batch, bytes) = (index + 1, 0);
        }
    }
    mover.clear_shelf().map_err(unsaved)
}

/// The oldest first. A pending one whose process lives is left to it.
fn find(old: &OldFolders) -> io::Result<Vec<Found>> {
    let mut all = Vec::new();
    for (folder, is_first_format) in old.0.iter().zip([true, false]) {
        for part in [ENTRIES, PENDING] {
            for id in numbers_in(&folder.join(part))? {
                let (path, is_pending) = (folder.join(part).join(id.to_string()), part == PENDING);
                let is_free = |file: File| disk::try_lock(&file) == Lock::Taken;
                if !is_pending || (if_present(private_file().open(&path))?.is_some_and(is_free) && path.exists()) {
                    all.push(Found { id, path, is_first_format, is_pending });
                }
            }
        }
    }
    all.sort_by_key(|found| found.id);
    Ok(all)
}

struct Mover<'a> {
    history: &'a History,
    old: &'a OldFolders,
    ids: Ids,
}

impl Mover<'_> {
    /// Gives the old entry's size.
    fn take_in(&self, found: &Found) -> Result<u64> {
        let (id, (file, entry)) = (self.ids.of(found.id), found.read().map_err(unreadable)?);
        let meta = file.metadata().map_err(unreadable)?;
        if self.history.has(id) {
            return Ok(meta.len());
        }
        let Some(OldEntry { header, mut intent, record }) = entry.filter(|it| found.is_pending || it.record.is_some())
        else {
            // A damaged entry is still reported, and still stops an undo that would pass over it.
            if !found.is_pending {
                self.history.take_in_damaged(&found.path, id).map_err(unsaved)?;
            }
            return Ok(0);
        };
        let phase = if found.is_pending { header.phase } else { Phase::Made };
        let header = Header { last_undo: self.ids.of(header.last_undo), ..header };
        let mut pending = Pending::incoming(self.history, id, header).map_err(unsaved)?;
        intent.job = self.ids.of(intent.job).min(id);
        let undone = intent.undoing.iter_mut().flat_map(|undoing| undoing.wholly.iter_mut().chain(&mut undoing.partly));
        undone.for_each(|id| *id = self.ids.of(*id));
        intent.built.iter_mut().for_each(|spot| self.reshelve(&mut spot.place.0));
        pending.describe(&intent)?;
        if let Some((mut plan, mut script)) = record {
            for step in &mut plan.steps {
                step.causes.iter_mut().for_each(|id| *id = self.ids.of(*id));
                step.from.iter_mut().chain(&mut step.to).for_each(|place| self.reshelve(place));
            }
            self.reshelve_in(&mut script);
            for content in plan.contents_mut().filter(|content| matches!(content.data, Data::Open(..))) {
                *content = match is_whole(content, meta.len())? {
                    true => pending.save(&Stream::own(content), &Control::default())?,
                    false => Content { data: Data::Missing, ..*content },
                };
            }
            pending.record(&plan, &script, phase)?;
        }
        pending.take_in(&intent, meta.modified().map_err(unreadable)?, found.is_pending).map(|()| meta.len())
    }

    /// Moves what entries that have been taken in keep on the shelf, and removes them.
    fn finish(&self, batch: &[Found]) -> io::Result<()> {
        let is_own = |name: &&String| owner(name).is_some_and(|id| batch.binary_search_by_key(&id, |it| it.id).is_ok());
        for name in self.shelved()?.iter().filter(is_own) {
            // A mark goes last, since it is what tells that the other is needed.
            for name in name.split_once(KEEPS).map(|(_, kept)| kept).into_iter().chain([name.as_str()]) {
                let (from, to) = (self.old.second(SHELF).join(name), self.history.shelf().join(self.shelf_name(name)));
                if_present(fs::rename(from, to))?;
            }
        }
        [ENTRIES, PENDING, SHELF].iter().try_for_each(|part| sync_folder(&self.history.folder().join(part)))?;
        batch.iter().try_for_each(|found| remove(&found.path))
    }

    /// What is left there belongs to no entry, unless an old server is in the middle of a change.
    fn clear_shelf(&self) -> io::Result<()> {
        if !numbers_in(&self.old.second(PENDING))?.is_empty() {
            return Ok(());
        }
        self.shelved()?.iter().try_for_each(|name| remove(&self.old.second(SHELF).join(name)))
    }

    fn shelved(&self) -> io::Result<Vec<String>> {
        let names = if_present(fs::read_dir(self.old.second(SHELF)))?.into_iter().flatten();
        names.map(|found| Ok(found?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn shelf_name(&self, name: &str) -> String {
        match (owner(name), name.split_once(KEEPS), name.split_once('-')) {
            (Some(id), Some((_, kept)), _) => format!("{}{KEEPS}{}", self.ids.of(id), self.shelf_name(kept)),
            (Some(id), None, Some((_, number))) => format!("{}-{number}", self.ids.of(id)),
            _ => name.to_owned(),
        }
    }

    fn reshelve(&self, place: &mut Location) {
        let format = place.directory.ancestors().nth(2);
        if place.directory.ends_with(SHELF) && format.is_some_and(|format| format.ends_with(OLD_FORMATS[1])) {
            let mut names = place.beneath.iter();
            let top = self.shelf_name(&names.next().unwrap_or_default().to_string_lossy());
            *place = Location::new(self.history.shelf().to_owned(), Path::new(&top).iter().chain(names).collect());
        }
    }

    fn reshelve_in(&self, script: &mut Script) {
        for call in script.first.iter_mut().chain(&mut script.second) {
            if let Call::Rename { from, to, .. } = call {
                [from, to].into_iter().for_each(|spot| self.reshelve(&mut spot.place.0));
            }
        }
        for discard in &mut script.discards {
            [&mut discard.spot.place, &mut discard.was].into_iter().for_each(|place| self.reshelve(&mut place.0));
        }
    }
}

/// The change that something on the shelf is named after.
fn owner(name: &str) -> Option<u64> {
    name.split_once('-')?.0.parse().ok()
}

/// Whether a range of an old file still has its hash. One that has not could never be restored, and is left behind.
pub fn is_whole(content: &Content, file_bytes: u64) -> Result<bool> {
    if matches!(content.data, Data::Open(_, at) if content.size > 0 && at.saturating_add(content.size) > file_bytes) {
        return Ok(false);
    }
    let found = Stream::own(content).expecting(None).digest(&Control::default())?;
    Ok(content.hash.is_none_or(|hash| found.hash == Some(hash)))
}
