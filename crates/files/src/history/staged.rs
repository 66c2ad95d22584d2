//! What history does for the stage, whose files lie in its folder. Eviction and purging never touch them.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use super::{Demand, Entry, Format, PENDING, Store, entry::is_damage, if_present, ledger::Ledger, private_file};

/// In place of a tool's name, for the change that applies the stage.
pub const APPLY: &str = "apply";

impl Store {
    pub fn stage_path(&self) -> PathBuf {
        self.folder(Format::Two).join("stage")
    }

    /// Where the log is written that is to take the place of the one in use.
    pub fn next_stage_path(&self) -> PathBuf {
        self.folder(Format::Two).join("stage-next")
    }

    /// Not locked yet.
    pub fn stage_lock(&self) -> io::Result<File> {
        private_file().create(true).open(self.folder(Format::Two).join("stage-lock"))
    }

    pub fn has_next_stage(&self) -> bool {
        self.next_stage_path().exists()
    }

    /// Puts the next log in place, unless that has been done.
    pub fn advance_stage(&self) -> io::Result<()> {
        let advance = || if_present(fs::rename(self.next_stage_path(), self.stage_path()));
        match advance() {
            // Some disks of Windows let a file that servers hold open be renamed, but not be replaced.
            Err(cause) if cfg!(windows) && cause.kind() == io::ErrorKind::PermissionDenied => {
                let aside = self.stage_path().with_extension(format!("{:x}", super::random()));
                fs::rename(self.stage_path(), &aside)?;
                advance()?;
                let _ = fs::remove_file(aside);
            }
            outcome => drop(outcome?),
        }
        self.sync_stage_folder()
    }

    pub fn drop_next_stage(&self) -> io::Result<()> {
        if_present(fs::remove_file(self.next_stage_path())).map(drop)
    }

    /// Windows cannot open a folder to sync it.
    pub fn sync_stage_folder(&self) -> io::Result<()> {
        if cfg!(unix) { batas_boundary::disk::sync(&File::open(self.folder(Format::Two))?) } else { Ok(()) }
    }

    /// Whether a change that applies the stage has begun, and has neither joined history nor been reversed.
    pub fn is_apply_pending(&self) -> io::Result<bool> {
        for id in self.ids_in(Format::Two, PENDING)? {
            let path = self.path(Format::Two, PENDING, id);
            let Some(file) = if_present(File::open(&path))? else { continue };
            match Entry::read(id, Format::Two, path.into(), &file) {
                Ok(entry) if entry.intent.tool == APPLY => return Ok(true),
                Err(cause) if !is_damage(&cause) => return Err(cause),
                _ => {}
            }
        }
        Ok(false)
    }

    /// Whether a stage of this size fits under the cap beside the entries that have to stay. Asking removes nothing.
    pub fn has_room(&self, bytes: u64, is_undo: bool) -> io::Result<bool> {
        Ok(Ledger::lock(self)?.grant(Demand { needed: bytes, wanted: 0, destroys: true, is_undo })?.is_ok())
    }

    /// Evicts as a server with this cap would after a change of its own.
    pub fn make_room(&self, cap: u64) -> io::Result<()> {
        Ledger::lock(&Self::open(self.folders().clone(), cap)?)?.evict(true)
    }

    /// Marks a connection as open for as long as the file that this gives is.
    pub fn mark_open(&self, connection: u64) -> io::Result<Option<File>> {
        if connection == super::Intent::OVER_HTTP {
            return Ok(None);
        }
        self.hold_connection(&Ledger::lock(self)?, connection).map(Some)
    }
}
