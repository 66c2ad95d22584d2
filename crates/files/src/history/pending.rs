//! An entry while its change is under way. Its file stays locked, which tells others that its maker lives.

use std::{
    fs::{self, File},
    io,
    sync::Arc,
};

use batas_boundary::disk::{self, write_all_at};
use serde::{Serialize, Serializer};

use super::{
    Entry, Format, PENDING, Store,
    entry::{HEADER_BYTES, Header, Phase, age, encode, is_damage},
    ledger::Ledger,
    record::{Intent, Script},
    room::KEPT_FOR,
    steps::StoredStep,
    store::KEEPS,
    unsaved,
};
use crate::{
    Control, Result,
    plan::{Content, Data, Plan, Stream},
};

pub struct Pending<'a> {
    store: &'a Store,
    format: Format,
    pub id: u64,
    pub header: Header,
    file: Arc<File>,
    length: u64,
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
        let header = Header { cap, ..Header::default() };
        Ok(Self { store: ledger.store, format: Format::Two, id, header, file: Arc::new(file), length: HEADER_BYTES })
    }

    pub(super) fn adopt(store: &'a Store, format: Format, entry: Entry, file: File) -> io::Result<Orphan<'a>> {
        let record = entry.plan_in(&file).and_then(|plan| Ok((plan, entry.script_in(&file)?)));
        let Entry { id, mut header, mut intent, .. } = entry;
        let record = match record {
            // The script of a change that was made is cut off at the very end.
            Err(cause) if is_damage(&cause) && header.phase == Phase::Made => Some(Default::default()),
            Err(cause) if is_damage(&cause) => None,
            other => Some(other?),
        };
        if let Some((_, script)) = record.as_ref().filter(|_| format == Format::One) {
            header.phase = if script.first.is_empty() { Phase::Second } else { Phase::First };
            // The first format used the same temporary names for what it set aside.
            intent.built.retain(|spot| script.discards.iter().all(|aside| aside.spot.temporary != spot.temporary));
        }
        let record = record.filter(|_| header.phase != Phase::Preparing);
        let pending = Self { store, format, id, header, length: file.metadata()?.len(), file: Arc::new(file) };
        Ok(Orphan { pending, intent, record })
    }

    pub fn describe(&mut self, intent: &Intent) -> Result<()> {
        self.header.intent = self.add(intent).map_err(unsaved)?;
        self.header.write(&self.file, self.format).map_err(unsaved)
    }

    pub fn save(&mut self, stream: &Stream, control: &Control) -> Result<Content> {
        let content = stream.write_to(&self.file, self.length, control, &unsaved)?;
        let data = Data::Open(Arc::clone(&self.file), self.length);
        self.length += content.size;
        Ok(Content { data, ..content })
    }

    /// Writes the steps and the script, and enters `phase`. What was recorded before stays in force until then.
    pub fn record(&mut self, plan: &Plan, script: &Script, phase: Phase) -> Result<()> {
        if self.format == Format::Two {
            let path = self.store.path(self.format, PENDING, self.id);
            let is_here = |data: &Data| match data {
                Data::Open(file, _) => Arc::ptr_eq(file, &self.file),
                Data::Stored(stored, _) => **stored == *path,
                _ => false,
            };
            let (bytes, steps) = encode(&Steps(plan, &is_here), self.length);
            write_all_at(&self.file, self.length, &bytes).map_err(unsaved)?;
            self.length += bytes.len() as u64;
            let script = self.add(script).map_err(unsaved)?;
            if self.header.phase != Phase::Preparing {
                self.sync()?;
            }
            (self.header.steps, self.header.script) = (steps, script);
        }
        self.enter(phase)
    }

    /// Keeps something on the shelf for as long as this entry is kept. It may be named after an older one, whose
    /// deletion this one makes again.
    pub fn keep_on_shelf(&mut self, name: &std::ffi::OsStr) -> Result<()> {
        self.header.shelves = true;
        let mark = self.store.shelf().join(format!("{}{KEEPS}{}", self.id, name.display()));
        super::private_file().create(true).open(mark).map(drop).map_err(unsaved)
    }

    pub fn enter(&mut self, phase: Phase) -> Result<()> {
        self.header.phase = phase;
        self.header.write(&self.file, self.format).map_err(unsaved)
    }

    /// Linux's filesystems make a new file's name durable with it.
    pub fn sync(&self) -> Result<()> {
        disk::sync_data(&self.file).map_err(unsaved)
    }

    /// Makes it an entry, and evicts what has to go for it. If this fails, the next recovery tries again.
    pub fn finish(mut self, intent: &Intent) -> io::Result<u64> {
        if let Some(undoing) = intent.undoing.as_ref().filter(|_| !self.header.is_interrupted) {
            self.store.mark_undone(&undoing.wholly, self.id)?;
        }
        if intent.tool == super::APPLY && !self.header.is_interrupted {
            // While this entry is pending, recovery can still do it. So the stage is never applied twice.
            self.store.advance_stage()?;
        }
        let [script_at, script_bytes, _] = self.header.script;
        if self.header.phase == Phase::Made && script_bytes > 1024 && self.file.set_len(script_at).is_ok() {
            self.length = script_at;
        }
        let mut ledger = Ledger::lock(self.store)?;
        ledger.admit(self.format, self.id, self.length, self.header.cap, intent)?;
        if intent.undoing.is_none()
            && let Err(cause) = ledger.evict(true)
        {
            tracing::warn!("old changes cannot be removed from history: {cause}");
        }
        Ok(self.id)
    }

    /// Whether it is older than any entry is kept.
    pub fn is_expired(&self) -> bool {
        self.file.metadata().and_then(|found| found.modified()).is_ok_and(|dated| age(dated) > Some(KEPT_FOR))
    }

    pub fn discard(self) {
        let _ = fs::remove_file(self.store.path(self.format, PENDING, self.id));
    }

    fn add(&mut self, record: &impl Serialize) -> io::Result<[u64; 3]> {
        let (bytes, span) = encode(record, self.length);
        write_all_at(&self.file, self.length, &bytes)?;
        self.length += bytes.len() as u64;
        Ok(span)
    }
}

/// Stores a plan one step at a time, so that a large one is not held twice.
struct Steps<'a>(&'a Plan, &'a dyn Fn(&Data) -> bool);

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.steps.iter().map(|step| StoredStep::of(step, self.1)))
    }
}
