//! An entry while its change is under way. Its file stays locked, which tells others that its maker lives.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::SystemTime,
};

use batas_boundary::disk::{self, write_all_at};
use serde::{Serialize, Serializer};

use super::{
    Entry, History, KEEPS, PENDING,
    entry::{HEADER_BYTES, Header, Phase, Span, age, encode, read_plan, read_script},
    ledger::{Ledger, cost},
    record::{Intent, Script},
    room::KEPT_FOR,
    steps::StoredStep,
    unsaved,
};
use crate::{
    Control, Result,
    own_files::{is_damage, private_file, side_by_side},
    plan::{Content, Plan, Stream},
    store::Writer,
};

/// How much content an entry holds itself. So an edit of a small file writes and syncs one file of history's, not two.
const INLINE_BYTES: u64 = 32 << 10;

pub struct Pending<'a> {
    history: &'a History,
    pub id: u64,
    pub header: Header,
    path: PathBuf,
    file: File,
    length: u64,
    writer: Writer,
    inline_bytes: u64,
}

/// All that a killed process had written about its change.
pub struct Orphan<'a> {
    pub pending: Pending<'a>,
    pub intent: Intent,
    /// `None` if it never came as far as changing anything.
    pub record: Option<(Plan, Script)>,
}

impl<'a> Pending<'a> {
    pub(super) fn begin(ledger: &mut Ledger<'a>, cap: u64) -> io::Result<Self> {
        let (id, file) = ledger.begin()?;
        Ok(Self::new(ledger.history, id, Header { cap, ..Header::default() }, ledger.history.path(PENDING, id), file))
    }

    /// For a change from an older format, whose id has been set aside. Nothing sees it until [`Self::take_in`], and
    /// only one process at a time may make one.
    pub fn incoming(history: &'a History, id: u64, header: Header) -> io::Result<Self> {
        let path = history.folder().join("incoming");
        let file = private_file().create(true).truncate(true).open(&path)?;
        Ok(Self::new(history, id, Header { phase: Phase::Preparing, ..header }, path, file))
    }

    fn new(history: &'a History, id: u64, header: Header, path: PathBuf, file: File) -> Self {
        let writer = history.store.writer();
        Self { history, id, header, path, file, length: HEADER_BYTES, writer, inline_bytes: INLINE_BYTES }
    }

    pub(super) fn adopt(history: &'a History, entry: Entry, file: File) -> io::Result<Orphan<'a>> {
        let (path, Entry { id, header, intent, .. }) = (history.path(PENDING, entry.id), entry);
        let plan = read_plan(&file, &path, &header, &history.store);
        let record = match plan.and_then(|plan| Ok((plan, read_script(&file, &header)?))) {
            // The script of a change that was made is cut off at the very end.
            Err(cause) if is_damage(&cause) && header.phase == Phase::Made => Some(Default::default()),
            Err(cause) if is_damage(&cause) => None,
            other => Some(other?),
        };
        let (record, length) = (record.filter(|_| header.phase != Phase::Preparing), file.metadata()?.len());
        Ok(Orphan { pending: Self { length, ..Self::new(history, id, header, path, file) }, intent, record })
    }

    pub fn describe(&mut self, intent: &Intent) -> Result<()> {
        self.header.intent = self.add(intent).map_err(unsaved)?;
        self.header.write(&self.file).map_err(unsaved)
    }

    pub fn save(&mut self, stream: &Stream, control: &Control) -> Result<Content> {
        stream.save(&mut self.writer, &mut self.inline_bytes, control, &unsaved)
    }

    /// Writes the steps and the script, and enters `phase`. What was recorded before stays in force until then.
    pub fn record(&mut self, plan: &Plan, script: &Script, phase: Phase) -> Result<()> {
        self.writer.flush().map_err(unsaved)?;
        let steps = self.add(&Steps(plan)).map_err(unsaved)?;
        let script = self.add(script).map_err(unsaved)?;
        if self.header.phase != Phase::Preparing {
            self.sync()?;
        }
        self.header.stored_bytes += cost(std::mem::take(&mut self.writer.stored_bytes));
        (self.header.steps, self.header.script) = (steps, script);
        self.enter(phase)
    }

    /// Keeps something on the shelf for as long as this entry is kept. It may be named after an older one, whose
    /// deletion this one makes again.
    pub fn keep_on_shelf(&mut self, name: &std::ffi::OsStr) -> Result<()> {
        self.header.shelves = true;
        let mark = self.history.shelf().join(format!("{}{KEEPS}{}", self.id, name.display()));
        private_file().create(true).open(mark).map(drop).map_err(unsaved)
    }

    pub fn enter(&mut self, phase: Phase) -> Result<()> {
        self.header.phase = phase;
        self.header.write(&self.file).map_err(unsaved)
    }

    /// Linux's filesystems make a new file's name durable with it.
    pub fn sync(&self) -> Result<()> {
        let pack = self.writer.take_unsynced();
        let sync_pack = || pack.as_ref().map_or(Ok(()), disk::sync_data);
        side_by_side(pack.is_some(), sync_pack, || disk::sync_data(&self.file)).map_err(unsaved)
    }

    /// Makes it an entry, and evicts what has to go for it. If this fails, the next recovery tries again.
    pub fn finish(mut self, intent: &Intent) -> io::Result<u64> {
        self.writer.publish();
        if let Some(undoing) = intent.undoing.as_ref().filter(|_| !self.header.is_interrupted) {
            self.history.mark_undone(&undoing.wholly, self.id)?;
        }
        if intent.tool == super::APPLY && !self.header.is_interrupted {
            // While this entry is pending, recovery can still do it. So the stage is never applied twice.
            self.history.advance_stage()?;
        }
        let [script_at, script_bytes, _] = self.header.script;
        if self.header.phase == Phase::Made && script_bytes > 1024 && self.file.set_len(script_at).is_ok() {
            self.length = script_at;
        }
        let mut ledger = self.admit(intent)?;
        if intent.undoing.is_none()
            && let Err(cause) = ledger.evict(true).and_then(|()| self.history.sweep_if_due(ledger))
        {
            tracing::warn!("old changes cannot be removed from history: {cause}");
        }
        Ok(self.id)
    }

    /// Puts what [`Self::incoming`] began where it was in its own format. It ages from `dated`.
    pub fn take_in(mut self, intent: &Intent, dated: SystemTime, is_pending: bool) -> Result<()> {
        self.file.set_modified(dated).map_err(unsaved)?;
        self.sync()?;
        // A sweep is kept off until the entry is where that looks.
        let _lock = self.writer.publish();
        if is_pending {
            let _ledger = Ledger::lock(self.history).map_err(unsaved)?;
            return fs::rename(&self.path, self.history.path(PENDING, self.id)).map_err(unsaved);
        }
        self.admit(intent).map(drop).map_err(unsaved)
    }

    /// Whether it is older than any entry is kept.
    pub fn is_expired(&self) -> bool {
        self.file.metadata().and_then(|found| found.modified()).is_ok_and(|dated| age(dated) > Some(KEPT_FOR))
    }

    /// What it takes, with its share of the store.
    pub(super) fn bytes(&self) -> u64 {
        cost(self.length) + self.header.stored_bytes
    }

    pub fn discard(self) {
        let _ = fs::remove_file(&self.path);
    }

    fn admit(&self, intent: &Intent) -> io::Result<Ledger<'a>> {
        let mut ledger = Ledger::lock(self.history)?;
        ledger.admit(&self.path, self.id, self.bytes(), self.header.cap, intent)?;
        Ok(ledger)
    }

    fn add(&mut self, record: &impl Serialize) -> io::Result<Span> {
        let (bytes, span) = encode(record, self.length)?;
        write_all_at(&self.file, self.length, &bytes)?;
        self.length += bytes.len() as u64;
        Ok(span)
    }
}

/// Stores a plan one step at a time, so that a large one is not held twice.
pub(super) struct Steps<'a>(pub &'a Plan);

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.steps.iter().map(StoredStep::of))
    }
}
