//! The temporary folder of one round, and the thread that changes it underneath the server.
//!
//! In `project/spot`, `folder` and `file.txt` keep trading places with their twins, which are links
//! to a guarded folder with the same names in it.

use std::{
    fs::File,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::{
    documents::sheets::workbook::holding,
    policy::ways::NEEDLE,
    support::{Disk, SECRET},
};

pub const POLICY: &[&str] = &["project", "spare", "--deny", "vault", "--protect", "kept"];
pub const SECRET_NAME: &str = "OUTSIDE-NAME";
pub const SECRET_SIZE: usize = 4243;
const GUARDED: [&str; 3] = ["outside", "project/vault", "project/kept"];

/// Where the links lead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lure {
    Outside,
    Denied,
    Protected,
    /// Outside, and the allowed directory itself is swapped with a link too.
    OutsideFromTheTop,
}

impl Lure {
    pub const ALL: [Self; 4] = [Self::Outside, Self::Denied, Self::Protected, Self::OutsideFromTheTop];
}

pub struct Arena {
    pub disk: Disk,
    lure: Lure,
}

impl Arena {
    pub fn new(lure: Lure) -> Self {
        let disk = Disk::new();
        disk.mkdir("spare");
        for level in ["", "/sub", "/spot", "/spot/folder", "/spot/folder/sub"] {
            for top in ["outside", "project/vault"] {
                disk.write(
                    &format!("{top}{level}/file.txt"),
                    format!("{:SECRET_SIZE$}", format!("{SECRET} {NEEDLE}\n")),
                );
                disk.write(&format!("{top}{level}/book.xlsx"), holding(SECRET));
                disk.write(&format!("{top}{level}/{SECRET_NAME}"), NEEDLE);
            }
            disk.write(&format!("project/kept{level}/file.txt"), NEEDLE);
            disk.write(&format!("project/kept{level}/book.xlsx"), holding(NEEDLE));
        }
        disk.link("project-twin", "outside");
        Self { disk, lure }
    }

    /// Each guarded entry with its change time, which also tells of a change that was undone.
    pub fn guarded(&self) -> Vec<(PathBuf, Vec<u8>, i64, i64)> {
        let entries = GUARDED.iter().flat_map(|folder| self.disk.snapshot(folder));
        let stamped = |(path, content)| {
            let meta = self.disk.top.join(&path).symlink_metadata().unwrap();
            (path, content, meta.ctime(), meta.ctime_nsec())
        };
        entries.map(stamped).collect()
    }

    /// Puts a new `spot` in place once the calls have moved or deleted the last.
    pub fn renew(&self) {
        let disk = &self.disk;
        if !disk.exists("staged") {
            let lure = match self.lure {
                Lure::Outside | Lure::OutsideFromTheTop => "../../outside",
                Lure::Denied => "../vault",
                Lure::Protected => "../kept",
            };
            for folder in ["staged", "staged/folder", "staged/folder/sub"] {
                disk.write(&format!("{folder}/file.txt"), NEEDLE);
                disk.write(&format!("{folder}/book.xlsx"), holding(NEEDLE));
            }
            disk.link("staged/folder-twin", lure);
            disk.link("staged/file-twin", format!("{lure}/file.txt"));
            disk.link("staged/link", "folder");
        }
        let _ = renameat_with(CWD, disk.path("staged"), CWD, disk.path("project/spot"), RenameFlags::NOREPLACE);
    }

    /// Gives the number of swaps. The allowed directory is left in its place.
    pub fn swap_until(&self, done: &AtomicBool) -> usize {
        let (top, mut swaps) = (File::open(&self.disk.top).unwrap(), 0);
        let mut swap = |dir: &File, name, twin| {
            swaps += usize::from(renameat_with(dir, name, dir, twin, RenameFlags::EXCHANGE).is_ok());
        };
        while !done.load(Ordering::Relaxed) {
            self.renew();
            // By handle, so that swapping goes on in a folder that is being moved or deleted.
            let Ok(spot) = File::open(self.disk.path("project/spot")) else { continue };
            for step in 0..30 {
                swap(&spot, "folder", "folder-twin");
                swap(&spot, "file.txt", "file-twin");
                if self.lure == Lure::OutsideFromTheTop && matches!(step % 6, 2 | 3) {
                    swap(&top, "project", "project-twin");
                }
                // A burst races a server on another core, and waking interrupts one on this core.
                if step % 15 == 14 {
                    thread::sleep(Duration::from_micros(10));
                }
            }
        }
        swaps
    }
}
