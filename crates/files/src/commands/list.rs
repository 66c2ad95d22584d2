//! Listing, showing and purging changes.

use batas_boundary::{Location, Policy};
use batas_documents::Parser;

use crate::{
    Control, Result,
    history::{Changes, Entry, unreadable},
    plan::Places,
    select::{Job, Selection, Summary, Viewer, jobs},
    show::{Diff, Page},
};

const MAX_DIFF_BYTES: usize = 4 << 20;

pub(super) fn diff_of(viewer: &Viewer, entry: &Entry, policy: &Policy, documents: &Parser) -> Result<String> {
    let (places, name) = (Places::new(policy, Some(viewer.history.shelf())), |at: &Location| viewer.show(at));
    let mut page = Page::new(&places, viewer.control, documents, &name, viewer.policy.is_some(), MAX_DIFF_BYTES);
    page.steps(&entry.plan().map_err(unreadable)?);
    let (text, is_cut) = page.finish();
    Ok(if is_cut { text + "The diff is cut short at 4 MiB.\n" } else { text })
}

/// For the person at the terminal.
impl Changes {
    /// Up to `most` changes, the newest first. Fails if a selection of less than all matches none.
    pub fn summaries(&self, selection: &Selection, most: usize) -> Result<Vec<Summary>> {
        self.view(|viewer| selection.each_entry(viewer)?.take(most).map(|entry| Ok(viewer.summary(&entry?))).collect())
    }

    /// Up to `most` jobs, by their newest change. Only selected changes are counted.
    pub fn jobs(&self, selection: &Selection, most: usize) -> Result<Vec<Job>> {
        self.view(|viewer| jobs(viewer, selection, most))
    }

    /// The diff holds the files' own text, control characters too.
    pub fn show(&self, id: u64, documents: &Parser) -> Result<(Summary, String)> {
        self.view(|viewer| {
            let entry = viewer.find(id)?;
            // What history holds can be shown even if its directory has gone.
            let policy = entry.intent.policy().or_else(|_| entry.intent.rules.policy([].iter()))?;
            Ok((viewer.summary(&entry), diff_of(viewer, &entry, &policy, documents)?))
        })
    }

    /// Fails if the selection matches no change.
    pub fn diff(&self, selection: &Selection) -> Result<Diff> {
        self.view(|viewer| selection.some_entries(viewer)?.diff(viewer))
    }

    /// The ids of the selected changes, of which there may be none.
    pub fn selected_ids(&self, selection: &Selection) -> Result<Vec<u64>> {
        self.view(|viewer| Ok(selection.entries(viewer)?.entries.iter().map(|entry| entry.id).collect()))
    }

    /// Removes these changes from history, or else all of it, and says how many there were.
    pub fn purge(&self, ids: Option<&[u64]>) -> Result<usize> {
        self.view(|viewer| {
            let unmigrated = if ids.is_none() { crate::migrate::purge(viewer.history) } else { Ok(0) };
            unmigrated.and_then(|count| Ok(count + viewer.history.purge(ids)?)).map_err(unreadable)
        })
    }

    pub(super) fn view<T>(&self, look: impl FnOnce(&Viewer) -> Result<T>) -> Result<T> {
        look(&Viewer::new(self, None, &Control::default())?)
    }
}
