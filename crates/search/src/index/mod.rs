//! `--index`: what lets a repeated search pass over a file for the price of one `stat`.
//!
//! The index never answers a search. The walk, the rules and the scan are those of a search without it, and all that
//! it can say is "this file, in exactly this state, cannot hold a match". A file is known by its [`State`], which any
//! write changes, so nothing has to be watched or invalidated: a changed file is simply one that the index does not know.
//!
//! A search notes the files that the index does not know (`lookup`). When it is over, one thread reads them (`builder`,
//! `survey`), makes a small `filter` of each, and writes these as a `segment`. A later search turns its pattern into a
//! `query` on the filters. Documents' `texts` are kept as they are extracted, and go with the next search that could have
//! met their document and does not.
//!
//! Stored files never change and carry checksums (`folder`), so readers take no lock, and any file may vanish at any
//! time. `tidy` removes what is out of date, and `room` keeps the total within bounds.

mod builder;
mod clock;
mod filter;
mod folder;
mod lookup;
mod paths;
mod query;
mod room;
mod segment;
mod state;
mod survey;
mod table;
mod texts;
mod tidy;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use batas_boundary::{Dir, Directory, Location, Policy};
use folder::Folder;
pub use lookup::Lookup;
pub use query::Query;
use state::State;
pub use survey::Content;
use table::Table;
use xxhash_rust::xxh3::xxh3_64;

/// Inside the user's part of the state folder, which is private and which sealed threads may write in. The number is the format's.
const FOLDER: &str = "index-1";

/// The indexes of one policy: one for each allowed directory.
pub struct Indexes(Vec<Arc<Index>>);

struct Index {
    /// The real path of the allowed directory.
    directory: PathBuf,
    /// Without any overlay, so that only what is on the disk and allowed is ever read into the index.
    policy: Policy,
    folder: Folder,
    table: Mutex<Arc<Table>>,
    room: room::Room,
    work: builder::Work,
    origins: texts::Origins,
}

impl Indexes {
    /// Reads and writes nothing yet. `own` is the user's part of the state folder.
    pub fn new(own: &Path, policy: &Policy) -> Self {
        let all = Self::folder_in(own);
        let index = |directory: Directory| Index {
            folder: Folder::new(&all, identity(policy, &directory.real)),
            directory: directory.real,
            policy: policy.clone(),
            table: Mutex::default(),
            room: room::Room::default(),
            work: builder::Work::default(),
            origins: texts::Origins::default(),
        };
        Self(policy.directories().into_iter().map(index).map(Arc::new).collect())
    }

    /// Where a user's indexes are, or would be.
    pub fn folder_in(own: &Path) -> PathBuf {
        own.join(FOLDER)
    }

    /// Removes all of a user's indexes, and says whether there were any. Running servers start them anew.
    pub fn purge(own: &Path) -> std::io::Result<bool> {
        folder::remove_all(&Self::folder_in(own))
    }

    /// For one search, which starts at `top`.
    pub fn lookup(&self, top: &Location, query: Option<Query>) -> Option<Lookup<'_>> {
        let index = self.0.iter().find(|index| index.directory == top.directory)?;
        Some(Lookup::new(index, &top.beneath, query))
    }
}

impl Drop for Indexes {
    /// The rules that these were built under no longer hold.
    fn drop(&mut self) {
        self.0.iter().for_each(|index| index.work.close());
    }
}

impl Index {
    /// What the folder holds now, whichever process wrote it.
    fn table(&self) -> Arc<Table> {
        let mut table = locked(&self.table);
        if let Some(newer) = table.refreshed(&self.folder) {
            *table = Arc::new(newer);
        }
        Arc::clone(&table)
    }

    fn open_directory(&self) -> Option<Dir> {
        let shown = self.policy.show(&Location::new(self.directory.clone(), PathBuf::new()))?;
        self.policy.open_dir(&shown).ok()
    }
}

/// Stands for all that decides which files of a directory can be read, and what is made of them.
fn identity(policy: &Policy, directory: &Path) -> u64 {
    // Two builds of one version may read a document differently, and are hardly ever of one size.
    #[expect(clippy::disallowed_methods, reason = "the program's own path")]
    static PROGRAM_BYTES: LazyLock<Option<u64>> =
        LazyLock::new(|| Some(std::env::current_exe().ok()?.metadata().ok()?.len()));
    #[cfg(unix)]
    let groups = (rustix::process::getegid(), rustix::process::getgroups().ok());
    #[cfg(not(unix))]
    let groups = ();
    // A glob may start at any allowed directory, so those around and inside this one are part of its rules.
    let mut nested = policy.directories();
    nested.retain(|other| other.real.starts_with(directory) || directory.starts_with(&other.real));
    let rules = policy.rules();
    let denials = (rules.deny, rules.safe, rules.allow, rules.private);
    let program = (env!("CARGO_PKG_VERSION"), *PROGRAM_BYTES);
    xxh3_64(format!("{:?}", (program, groups, directory, nested, denials)).as_bytes())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
