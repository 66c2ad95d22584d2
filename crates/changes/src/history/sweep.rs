//! Taking out of the store what no entry and no other holder refers to.
//!
//! A sweep reads every entry, so eviction only notes that one is due. Each chunk is then counted as the newest entry's
//! that has it, since it stays until that one goes.

use std::{
    io,
    time::{Duration, SystemTime},
};

use super::{ENTRIES, History, PENDING, chunks_of, ledger::Ledger};
use crate::{own_files::is_damage, store::Sweep};

/// What has been evicted may stay on the disk for this long, unless it comes to this part of the cap.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
const PARTS_OF_CAP: u64 = 16;

impl History {
    /// Unless it `waits`, a change under way puts it off until the next one.
    pub fn sweep(&self, waits: bool) -> io::Result<()> {
        let sweep = self.store.sweep(waits)?;
        let mut ledger = Ledger::lock(self)?;
        let Some(mut sweep) = sweep else {
            ledger.totals.uncounted.swept = None;
            ledger.totals.uncounted.unswept_bytes += 1;
            return ledger.write();
        };
        // First, so that one which keeps failing is not tried with every change.
        ledger.totals.uncounted.swept = Some(SystemTime::now().into());
        ledger.totals.uncounted.unswept_bytes = 1;
        ledger.begin_change()?;
        self.keep_entries(ENTRIES, &mut sweep)?;
        self.keep_entries(PENDING, &mut sweep)?;
        ledger.recount()?;
        drop(ledger);
        self.holders.iter().try_for_each(|keep| keep(self, &mut sweep))?;
        sweep.finish()?;
        let mut ledger = Ledger::lock(self)?;
        ledger.totals.uncounted.unswept_bytes = ledger.totals.uncounted.unswept_bytes.saturating_sub(1);
        ledger.write()
    }

    /// For a holder that no longer refers to contents of this size.
    pub fn let_go_of(&self, bytes: u64) -> io::Result<()> {
        let mut ledger = Ledger::lock(self)?;
        ledger.totals.uncounted.unswept_bytes += bytes;
        ledger.write()?;
        self.sweep_if_due(ledger)
    }

    pub(super) fn sweep_if_due(&self, ledger: Ledger) -> io::Result<()> {
        let (bytes, swept) = (ledger.totals.uncounted.unswept_bytes, ledger.totals.uncounted.swept);
        drop(ledger);
        let is_recent = swept.is_some_and(|time| SystemTime::from(time).elapsed().is_ok_and(|age| age < LONGEST_WAIT));
        if bytes > self.cap / PARTS_OF_CAP || (bytes > 0 && !is_recent) { self.sweep(false) } else { Ok(()) }
    }

    fn keep_entries(&self, part: &str, sweep: &mut Sweep) -> io::Result<()> {
        for id in self.ids_in(part)?.into_iter().rev() {
            let mut keep = || {
                let Some(entry) = self.entry_in(part, id)? else { return Ok(()) };
                let bytes = sweep.keep(chunks_of(&entry.plan()?));
                if part == ENTRIES && bytes != entry.header.stored_bytes {
                    entry.set_stored_bytes(bytes)
                } else {
                    Ok(())
                }
            };
            match keep() {
                // Nothing can reach the contents of a damaged entry, and a pending one may just have been given up.
                Err(cause) if is_damage(&cause) || cause.kind() == io::ErrorKind::NotFound => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
