//! One search's use of an index: asking about the files that it knows, and noting those that it does not.

use std::{
    ffi::OsStr,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
    time::SystemTime,
};

use batas_boundary::{Meta, ReadFile};
use batas_documents::{Error, Extract};

use super::{
    Index, Query, State, Table, builder, clock, locked, paths::Paths, state::has_settled, survey::MAX_FILE_BYTES,
    table::Known, texts,
};
use crate::key::os_str;

pub struct Lookup<'a> {
    index: &'a Arc<Index>,
    table: Arc<Table>,
    /// The way from the allowed directory to where the search starts, with `/` between names.
    top: Vec<u8>,
    query: Option<Query>,
    /// For each of the table's groups, once a file of it has been met.
    candidates: Vec<OnceLock<Option<Vec<bool>>>>,
    began: SystemTime,
    /// The devices met so far, each with whether its change times can be relied on.
    devices: Mutex<Vec<(u64, bool)>>,
    unknown: Mutex<Paths>,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(index: &'a Arc<Index>, top: &Path, query: Option<Query>) -> Self {
        let table = index.table();
        index.work.begin_search();
        Self {
            index,
            top: top.iter().map(OsStr::as_encoded_bytes).collect::<Vec<_>>().join(&b'/'),
            query,
            candidates: vec![OnceLock::new(); table.groups.len()],
            table,
            began: clock::now(),
            devices: Mutex::default(),
            unknown: Mutex::default(),
        }
    }

    /// Whether asking about a file is worth a `stat`.
    pub fn can_rule_out(&self) -> bool {
        self.query.is_some() && self.table.len() > 0
    }

    pub fn get(&self, meta: &Meta, name: &OsStr) -> Option<Known> {
        self.table.get(State::of(meta, name)).filter(|_| !meta.is_offline)
    }

    /// Whether a file's filter proves that its bytes hold no match.
    pub fn rules_out(&self, file: Known) -> bool {
        let candidates = self.candidates[file.group as usize].get_or_init(|| {
            let (segment, group) = &self.table.groups[file.group as usize];
            segment.candidates(&self.index.folder, *group, self.query.as_ref()?)
        });
        candidates.as_ref().is_some_and(|candidates| !candidates[file.column as usize])
    }

    /// Has a file that the search had to open indexed afterwards, unless it is already. `relative` is from the top.
    pub fn note(&self, file: &ReadFile, relative: &[u8]) {
        if file.meta().size <= MAX_FILE_BYTES
            && self.state_of(file).is_some_and(|state| self.table.get(state).is_none())
        {
            locked(&self.unknown).push(self.path_of(relative));
        }
    }

    /// A document's text as it was kept, or else from `extract`. `None` if it has none that can be read.
    pub fn text(
        &self,
        file: &ReadFile,
        relative: &[u8],
        extract: impl FnOnce() -> Result<Arc<Extract>, Error>,
    ) -> Option<Arc<Extract>> {
        match self.state_of(file) {
            Some(state) => texts::kept_or(self.index, state, &self.path_of(relative).concat(), extract),
            None => extract().ok(),
        }
    }

    /// `None` if the file could change and keep its state.
    fn state_of(&self, file: &ReadFile) -> Option<State> {
        let meta = file.meta();
        (has_settled(meta, self.began) && self.is_on_trusted_disk(file))
            .then(|| State::of(meta, file.shown().file_name().unwrap_or_default()))
    }

    fn is_on_trusted_disk(&self, file: &ReadFile) -> bool {
        let device = file.meta().device;
        let known = locked(&self.devices).iter().find(|(met, _)| *met == device).copied();
        known.map(|(_, is_trusted)| is_trusted).unwrap_or_else(|| {
            let is_trusted = file.has_reliable_change_time();
            locked(&self.devices).push((device, is_trusted));
            is_trusted
        })
    }

    /// From the allowed directory, in pieces.
    fn path_of<'p>(&'p self, relative: &'p [u8]) -> [&'p [u8]; 3] {
        [&self.top, if self.top.is_empty() || relative.is_empty() { b"" } else { b"/" }, relative]
    }
}

impl Drop for Lookup<'_> {
    fn drop(&mut self) {
        texts::forget_gone(self.index, Path::new(os_str(&self.top)));
        self.index.work.end_search();
        builder::start(self.index, std::mem::take(&mut locked(&self.unknown)));
    }
}
