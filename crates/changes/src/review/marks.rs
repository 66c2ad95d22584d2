//! What the person has seen and kept of one job, or of the stage.
//!
//! A row is seen only in the very state that it had when it was first listed, or opened. A mark that it is kept is by
//! its path, and so lasts when the file changes. Where a kept hunk can no longer be told, more is kept and never less.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use batas_documents::Parser;

use super::{
    divided::{Divided, SeparateHunk},
    listing::{Listing, fingerprint, state_of},
    messages::{Keeping, Row},
};
use crate::{Control, Result, show::ChangedFile};

pub struct Marks {
    seen: HashSet<String>,
    kept: HashMap<Identity, Kept>,
}

/// Where a file was before the changes or, if it is new, where it is.
type Identity = (bool, PathBuf);

enum Kept {
    File,
    /// With the key that the row had when these were last found in it.
    Hunks(String, Vec<SeparateHunk>),
}

fn identity(file: &ChangedFile) -> Identity {
    (file.from.is_some(), file.from.as_ref().unwrap_or(file.place()).path())
}

/// All that the person knows of a row. `ends` are its paths before and after.
fn sight(file: &ChangedFile, ends: [Option<PathBuf>; 2]) -> String {
    fingerprint(&(ends, state_of(file), file.old.mode, file.new.mode))
}

fn ends(file: &ChangedFile) -> [Option<PathBuf>; 2] {
    [&file.from, &file.to].map(|end| end.as_ref().map(|end| end.path()))
}

impl Marks {
    /// The first listing is what the person starts from.
    pub fn new(first: &Listing) -> Self {
        Self { seen: first.files().map(|file| sight(file, ends(file))).collect(), kept: HashMap::new() }
    }

    pub fn see(&mut self, listing: &Listing, index: usize) {
        self.seen.insert(sight(listing.file(index), ends(listing.file(index))));
    }

    pub fn is_seen(&self, listing: &Listing, index: usize) -> bool {
        self.seen.contains(&sight(listing.file(index), ends(listing.file(index))))
    }

    pub fn keeping(&self, listing: &Listing, index: usize) -> Option<Keeping> {
        let kept = self.kept.get(&identity(listing.file(index)))?;
        Some(if matches!(kept, Kept::File) { Keeping::All } else { Keeping::Some })
    }

    /// The ids of the hunks that are kept, of a file that is not kept as a whole.
    pub fn kept_hunks(&self, listing: &Listing, index: usize) -> HashSet<String> {
        match self.kept.get(&identity(listing.file(index))) {
            Some(Kept::Hunks(_, hunks)) => hunks.iter().map(|hunk| hunk.id.clone()).collect(),
            _ => HashSet::new(),
        }
    }

    pub fn keeps_hunk(&self, listing: &Listing, index: usize, id: &str) -> bool {
        self.kept.get(&identity(listing.file(index))).is_some_and(|kept| match kept {
            Kept::File => true,
            Kept::Hunks(_, hunks) => hunks.iter().any(|hunk| hunk.id == id),
        })
    }

    pub fn row(&self, listing: &Listing, index: usize) -> Row {
        Row { kept: self.keeping(listing, index), is_unseen: !self.is_seen(listing, index), ..listing.row(index) }
    }

    pub fn keep_file(&mut self, listing: &Listing, index: usize, is_kept: bool) {
        let identity = identity(listing.file(index));
        if is_kept {
            self.kept.insert(identity, Kept::File)
        } else {
            self.kept.remove(&identity)
        };
    }

    /// False if the file no longer has that hunk.
    pub fn keep_hunk(
        &mut self,
        listing: &Listing,
        index: usize,
        id: &str,
        is_kept: bool,
        documents: &Parser,
    ) -> Result<bool> {
        let divided = Divided::of(listing, listing.file(index), documents, &Control::default())?;
        let Some(Divided { mut hunks, .. }) = divided.filter(|divided| divided.has_hunk(id)) else { return Ok(false) };
        let count = hunks.len();
        hunks.retain(|hunk| if hunk.id == id { is_kept } else { self.keeps_hunk(listing, index, &hunk.id) });
        self.set_hunks(listing, index, hunks, count);
        Ok(true)
    }

    /// `kept` are some of the row's `count` hunks.
    fn set_hunks(&mut self, listing: &Listing, index: usize, kept: Vec<SeparateHunk>, count: usize) {
        if kept.is_empty() || kept.len() == count {
            return self.keep_file(listing, index, !kept.is_empty());
        }
        self.kept.insert(identity(listing.file(index)), Kept::Hunks(listing.key(index).to_owned(), kept));
    }

    /// The person has dealt with one hunk of a row, or else with its move or with all that they have not kept.
    pub fn settle_part(&mut self, listing: &Listing, index: usize, hunk: Option<&str>) {
        let file = listing.file(index);
        if let (Some(Kept::Hunks(_, hunks)), Some(id)) = (self.kept.get_mut(&identity(file)), hunk) {
            hunks.retain(|hunk| hunk.id != id);
        }
        // What is left without the move is nothing new.
        self.seen.extend(ends(file).map(|end| sight(file, [end.clone(), end])));
    }

    /// Finds the marks again in a new listing. Gives a sentence on each that could not be.
    pub fn follow(&mut self, listing: &Listing, documents: &Parser) -> Vec<String> {
        if self.kept.is_empty() {
            return Vec::new();
        }
        let (rows, mut sentences): (HashMap<_, _>, _) = (listing.files().map(identity).zip(0..).collect(), Vec::new());
        for (identity, kept) in std::mem::take(&mut self.kept) {
            let name = listing.shown(&identity.1);
            match (rows.get(&identity).copied(), kept) {
                (_, Kept::Hunks(_, hunks)) if hunks.is_empty() => {}
                (None, _) => {
                    sentences.push(format!("{name} is no longer among these changes, so its mark is dropped."))
                }
                (Some(index), Kept::Hunks(key, hunks)) if key != listing.key(index) => {
                    let divided =
                        Divided::of(listing, listing.file(index), documents, &Control::default()).ok().flatten();
                    match divided.and_then(|divided| Some((found_again(&hunks, &divided.hunks)?, divided.hunks.len())))
                    {
                        Some((found, count)) => self.set_hunks(listing, index, found, count),
                        None => {
                            sentences.push(format!(
                                "{name} has changed where you kept a hunk, so all of it is marked as kept."
                            ));
                            self.kept.insert(identity, Kept::File);
                        }
                    }
                }
                (Some(_), kept) => drop(self.kept.insert(identity, kept)),
            }
        }
        sentences.sort();
        sentences
    }
}

/// The hunks that hold what was kept, wherever its lines are now, and any that are just like those. `None` if some of
/// it is in none.
fn found_again(kept: &[SeparateHunk], hunks: &[SeparateHunk]) -> Option<Vec<SeparateHunk>> {
    let ids: HashSet<_> = kept.iter().map(|hunk| &hunk.id).collect();
    let same: Vec<_> = hunks.iter().filter(|hunk| ids.contains(&hunk.id)).cloned().collect();
    if same.len() == kept.len() {
        return Some(same);
    }
    let edits: HashSet<_> = kept.iter().flat_map(|hunk| &hunk.edits).collect();
    let alike = || hunks.iter().filter(|hunk| hunk.edits.iter().any(|edit| edits.contains(edit)));
    edits.is_subset(&alike().flat_map(|hunk| &hunk.edits).collect()).then(|| alike().cloned().collect())
}
