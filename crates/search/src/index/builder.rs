//! The thread that adds files to an index.
//!
//! It is started from a call's thread, and so is under the same seal. It stands back while a search runs, nothing ever
//! waits for it, and it ends when its work is done. Work that it cannot do now is dropped: the next search notes the
//! same files again.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use batas_boundary::Dir;

use super::{
    Index, State, clock,
    folder::{Folder, Name},
    locked,
    paths::Paths,
    segment::{Batch, FULL_BYTES},
    state::has_settled,
    survey::{MAX_FILE_BYTES, survey},
    table::MAX_FILES,
    tidy,
};
use crate::{blocks::Blocks, key::os_str, open_content};

/// For the whole process, however many users it serves.
const MAX_BUILDERS: usize = 2;
const TIDY_EVERY: Duration = Duration::from_secs(10 * 60);
const PAUSE: Duration = Duration::from_millis(5);
/// After so many pauses it takes a turn, or searches that overlap without end would never get their index.
const MAX_PAUSES: usize = 400;
const TURN: Duration = Duration::from_millis(200);

static BUILDERS: AtomicUsize = AtomicUsize::new(0);

/// What searches and the builder of one index tell each other.
#[derive(Default)]
pub(super) struct Work {
    queue: Mutex<Queue>,
    searches: AtomicUsize,
    is_closed: AtomicBool,
    turn_ends: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Queue {
    paths: Paths,
    has_builder: bool,
    last_tidied: Option<Instant>,
}

impl Work {
    pub fn begin_search(&self) {
        self.searches.fetch_add(1, Relaxed);
    }

    pub fn end_search(&self) {
        self.searches.fetch_sub(1, Relaxed);
    }

    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    /// Waits while a search runs, and says whether the work is still wanted.
    pub fn give_way(&self) -> bool {
        let is_searching = || self.searches.load(Relaxed) > 0;
        if is_searching() && locked(&self.turn_ends).is_none_or(|end| end < Instant::now()) {
            let pauses = (0..MAX_PAUSES).take_while(|_| is_searching()).map(|_| thread::sleep(PAUSE)).count();
            *locked(&self.turn_ends) = (pauses == MAX_PAUSES).then(|| Instant::now() + TURN);
        }
        !self.is_closed.load(Relaxed)
    }

    /// The paths that wait, and whether it is time to tidy. `None` tells the builder to end.
    fn take(&self, folder: &Folder) -> Option<(Paths, bool)> {
        let mut queue = locked(&self.queue);
        let (paths, is_due) = (std::mem::take(&mut queue.paths), queue.is_tidying_due());
        if is_due {
            queue.last_tidied = Some(Instant::now());
        }
        queue.has_builder = is_due || !paths.0.is_empty();
        clock::signal(folder, queue.has_builder);
        queue.has_builder.then_some((paths, is_due))
    }
}

impl Queue {
    fn is_tidying_due(&self) -> bool {
        self.last_tidied.is_none_or(|time| time.elapsed() > TIDY_EVERY)
    }
}

/// Has these files indexed in the background.
pub(super) fn start(index: &Arc<Index>, paths: Paths) {
    let mut queue = locked(&index.work.queue);
    paths.iter().for_each(|path| queue.paths.push([path]));
    if queue.has_builder || (queue.paths.0.is_empty() && !queue.is_tidying_due()) {
        return;
    }
    let (folder, index) = (&index.folder, Arc::clone(index));
    let spawn = |permit: Permit| {
        thread::Builder::new().name("batas-index".into()).spawn(move || {
            let _permit = permit;
            while let Some((paths, is_tidying_due)) = index.work.take(&index.folder) {
                if let Err(cause) = run(&index, &paths, is_tidying_due) {
                    index.room.note_failure(&cause);
                }
            }
        })
    };
    queue.has_builder = Permit::take().is_some_and(|permit| spawn(permit).is_ok());
    if !queue.has_builder {
        queue.paths = Paths::default();
    }
    clock::signal(folder, queue.has_builder);
}

fn run(index: &Index, paths: &Paths, is_tidying_due: bool) -> io::Result<()> {
    let has_nothing_to_do = paths.0.is_empty() && !index.folder.exists();
    let Some(top) = index.open_directory().filter(|_| !has_nothing_to_do && index.work.give_way()) else {
        return Ok(());
    };
    let Some(_lock) = index.folder.lock()? else { return Ok(()) };
    // After many changes, as on a switch of branches, much of what is stored is of no more use.
    // A full index meets many unknown files in every search, and that says nothing of changes.
    let known = index.table().len();
    let has_room = known < MAX_FILES && !index.room.is_exhausted();
    if is_tidying_due || (has_room && paths.iter().count() > known / 4) {
        add(index, &top, &tidy::drop_outdated(index, &top))?;
    }
    add(index, &top, paths)?;
    add(index, &top, &tidy::drop_small_segments(index))
}

/// Every file is opened anew through the policy, and is stored under the state that it has then.
fn add(index: &Index, top: &Dir, paths: &Paths) -> io::Result<()> {
    let (table, mut added) = (index.table(), HashSet::new());
    let (mut batch, mut blocks) = (Batch::default(), Blocks::default());
    let write = |batch: Batch| match batch.bytes() {
        bytes if bytes > 0 && index.work.give_way() && index.room.claim(&index.folder, bytes) => {
            batch.write(&index.folder, Name::Segment(RandomState::new().hash_one(SystemTime::now())))
        }
        _ => Ok(()),
    };
    for path in paths.iter().take_while(|_| index.work.give_way() && !index.room.is_exhausted()) {
        if table.len() + added.len() >= MAX_FILES {
            break;
        }
        let path_beneath = Path::new(os_str(path));
        let Ok(Some(file)) = open_content(top, path_beneath) else { continue };
        let (meta, state) = (file.meta(), State::of(file.meta(), path_beneath.file_name().unwrap_or_default()));
        let is_indexable = meta.size <= MAX_FILE_BYTES && has_settled(meta, clock::now());
        if is_indexable
            && table.get(state).is_none()
            && file.has_reliable_change_time()
            && added.insert(state)
            && let Some((content, filter)) = survey(&file, &mut blocks, || index.work.give_way())
        {
            batch.add(path, state, content, &filter);
        }
        if batch.bytes() >= FULL_BYTES {
            write(std::mem::take(&mut batch))?;
        }
    }
    write(batch)
}

struct Permit;

impl Permit {
    fn take() -> Option<Self> {
        BUILDERS.fetch_update(Relaxed, Relaxed, |count| (count < MAX_BUILDERS).then_some(count + 1)).ok().map(|_| Self)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        BUILDERS.fetch_sub(1, Relaxed);
    }
}
