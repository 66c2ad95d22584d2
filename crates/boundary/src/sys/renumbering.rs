//! Waiting until a mount has caught up with the rename of a folder.
//!
//! Just after such a rename, rclone still takes the subfolders for those under the old name, so a file in one is seen
//! but cannot be removed. A moment later it tells the kernel to look them all up anew. That shows, since it makes its
//! file numbers from names: the folder then has another.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crate::Meta;

const LONGEST_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_micros(200);

/// The last device that was waited for in vain. Other mounts make up their numbers too, and keep them.
static KEEPS_NUMBERS: AtomicU64 = AtomicU64::new(0);

/// `before` is the folder under its old name, and `look` gives it under the new one.
pub fn wait_for(before: &Meta, look: impl Fn() -> Option<Meta>) {
    if before.lasting_inode() != 0 || KEEPS_NUMBERS.load(Relaxed) == before.device {
        return;
    }
    let start = Instant::now();
    while look().is_some_and(|now| now.is_same_file(before)) {
        if start.elapsed() > LONGEST_WAIT {
            return KEEPS_NUMBERS.store(before.device, Relaxed);
        }
        thread::sleep(PAUSE);
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, time::SystemTime};

    use super::*;
    use crate::Kind;

    const MADE_UP: u64 = 1 << 60;

    /// How often a folder is looked at that gets another number at the given look.
    fn looks(device: u64, inode: u64, renumbered_at: usize) -> usize {
        let folder = |inode| Meta { device, inode, ..Meta::unwritten(Kind::Directory, 0, 0, SystemTime::now(), 0) };
        let count = Cell::new(0);
        wait_for(&folder(inode), || {
            count.set(count.get() + 1);
            Some(folder(inode + u64::from(count.get() >= renumbered_at)))
        });
        count.get()
    }

    #[test]
    fn only_a_made_up_number_is_waited_for_and_only_once_in_vain() {
        assert_eq!(looks(1, 12, 3), 0);
        assert_eq!(looks(1, MADE_UP, 3), 3);
        assert!(looks(2, MADE_UP, usize::MAX) > 0);
        assert_eq!(looks(2, MADE_UP, usize::MAX), 0);
        assert_eq!(looks(1, MADE_UP, 3), 3);
    }
}
