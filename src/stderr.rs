//! Writing to stderr without depending on anyone to read it.
//!
//! A client may give the server a pipe for its messages and never read from it. Once a server is running,
//! a thread of its own therefore does the writing. Whoever logs still waits a moment for it, so that
//! a message is normally out before the reply that follows it, and none is pending at the exit.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::{
        Condvar, LazyLock, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

const PATIENCE: Duration = Duration::from_millis(500);
/// Past this, messages are left out until the reader has caught up.
const MAX_WAITING_BYTES: usize = 1 << 20;

static IS_SERVING: AtomicBool = AtomicBool::new(false);
static HAS_THREAD: LazyLock<bool> =
    LazyLock::new(|| thread::Builder::new().name("batas-log".to_owned()).spawn(write_for_ever).is_ok());
static WAITING: Mutex<Waiting> = Mutex::new(Waiting { messages: VecDeque::new(), bytes: 0, is_behind: false });
static CHANGED: Condvar = Condvar::new();

struct Waiting {
    messages: VecDeque<String>,
    /// With the message that is being written.
    bytes: usize,
    /// Whether the reader has run out of time, so that nobody waits for it until it has caught up.
    is_behind: bool,
}

/// From now on a full stderr holds nothing up. It must come after `--sandbox strict` has sealed the
/// process, which covers only later threads.
pub fn stop_depending_on_reader() {
    IS_SERVING.store(true, Ordering::Relaxed);
}

pub fn write(message: String) {
    if !(IS_SERVING.load(Ordering::Relaxed) && *HAS_THREAD) {
        let _ = io::stderr().write_all(message.as_bytes());
        return;
    }
    let mut waiting = waiting();
    if waiting.bytes >= MAX_WAITING_BYTES {
        return;
    }
    waiting.bytes += message.len();
    waiting.messages.push_back(message);
    CHANGED.notify_all();
    let (mut waiting, wait) = CHANGED
        .wait_timeout_while(waiting, PATIENCE, |waiting| waiting.bytes > 0 && !waiting.is_behind)
        .unwrap_or_else(PoisonError::into_inner);
    waiting.is_behind |= wait.timed_out();
}

fn write_for_ever() {
    loop {
        let next = CHANGED.wait_while(waiting(), |waiting| waiting.messages.is_empty());
        let message = next.unwrap_or_else(PoisonError::into_inner).messages.pop_front().unwrap_or_default();
        let _ = io::stderr().write_all(message.as_bytes());
        let mut waiting = waiting();
        waiting.bytes -= message.len();
        waiting.is_behind &= waiting.bytes > 0;
        CHANGED.notify_all();
    }
}

fn waiting() -> MutexGuard<'static, Waiting> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// [`write`] for the logging library, which hands over each message whole.
pub struct Writer;

impl Write for Writer {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        write(String::from_utf8_lossy(message).into_owned());
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
