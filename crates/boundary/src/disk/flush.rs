//! Making many changes durable with few waits for the disk.

use std::{collections::HashMap, fs::File, io, path::PathBuf, sync::Arc};

use super::{Disk, sync};
use crate::{Meta, Slot, sys};

/// Past this many files or folders, one sync of the filesystem is cheaper than one for each.
const SYNCED_SINGLY: usize = 32;

/// Files and folders that have been changed. They are durable once [`Flush::finish`] has returned.
#[derive(Default)]
pub struct Flush {
    files: usize,
    folders: HashMap<PathBuf, Arc<File>>,
    /// A handle on each device that is to be synced whole.
    devices: HashMap<u64, File>,
    /// From a sync on the way. The name had changed by then, so it is only reported at the end.
    failure: Option<io::Error>,
}

impl Flush {
    /// A file or folder that was written through this handle, which was opened from `slot`.
    pub fn file(&mut self, file: &File, slot: &Slot) -> io::Result<()> {
        self.files += 1;
        if self.files > SYNCED_SINGLY && self.leaves_to_device(slot) { Ok(()) } else { sync(file) }
    }

    /// The folder in which a name has changed.
    pub fn name(&mut self, slot: &Slot) {
        // Windows syncs no folder, and would not rename one above it while its handle is kept here.
        if cfg!(windows) {
            return;
        }
        let folder = slot.route.real.parent().unwrap_or(&slot.route.real);
        if self.folders.contains_key(folder) || (self.folders.len() >= SYNCED_SINGLY && self.leaves_to_device(slot)) {
            return;
        }
        if self.folders.len() >= SYNCED_SINGLY {
            self.failure = self.sync_folders().err().or(self.failure.take());
        }
        self.folders.insert(folder.to_owned(), Arc::clone(&slot.parent));
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.files = 0;
        self.devices.drain().try_for_each(|(_, handle)| sys::sync_filesystem(&handle))?;
        self.sync_folders()?;
        self.failure.take().map_or(Ok(()), Err)
    }

    fn sync_folders(&mut self) -> io::Result<()> {
        self.folders.drain().try_for_each(|(_, folder)| sys::sync_dir(&folder))
    }

    fn leaves_to_device(&mut self, slot: &Slot) -> bool {
        let Ok(Meta { device, .. }) = Meta::of(&slot.parent) else { return false };
        if !self.devices.contains_key(&device) && Disk::of(&slot.parent).syncs_whole {
            self.devices.extend(sys::open_dir(&slot.parent, ".".as_ref()).map(|handle| (device, handle)));
        }
        self.devices.contains_key(&device)
    }
}
