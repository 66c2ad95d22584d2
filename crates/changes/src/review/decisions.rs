//! All that the person has decided in one review. The page only draws it.

use std::collections::{BTreeMap, HashMap};

use batas_documents::Parser;
use serde_json::{Value, json};

use super::{
    marks::Marks,
    messages::{Action, Outcome, Row},
    order::Done,
    subject::Shown,
};
use crate::{Result, stage::Discarded};

/// For each thing that can become of a path.
const PATHS_TOLD: usize = 40;

#[derive(Default)]
pub struct Decisions {
    /// The job that is on the page.
    pub picked: u64,
    pub shown: Option<Shown>,
    /// By job, so that none carries over to another.
    marks: HashMap<u64, Marks>,
    /// The oldest first. Each one's index is its id.
    deeds: Vec<Deed>,
    pub has_emptied_the_stage: bool,
}

/// Something that was taken back, applied or discarded.
struct Deed {
    action: Action,
    text: String,
    /// Such as "the changes to 3 files".
    what: String,
    /// As shown, each with whether all of its change was dealt with.
    paths: Vec<(String, bool)>,
    way_back: Option<WayBack>,
    is_reversed: bool,
}

pub enum WayBack {
    Undo(u64),
    Stage(Box<Discarded>),
}

impl Decisions {
    /// Gives a sentence on each mark that could not be followed into the new listing.
    pub fn show(&mut self, picked: u64, shown: Shown, documents: &Parser) -> Vec<String> {
        let dropped =
            self.marks.entry(picked).or_insert_with(|| Marks::new(&shown.listing)).follow(&shown.listing, documents);
        self.has_emptied_the_stage |= shown.listing.is_of_stage && shown.listing.len() == 0;
        (self.picked, self.shown) = (picked, Some(shown));
        dropped
    }

    pub fn on_the_page(&mut self) -> Option<(&Shown, &mut Marks)> {
        self.shown.as_ref().zip(self.marks.get_mut(&self.picked))
    }

    /// By folder.
    pub fn rows(&self) -> Vec<Row> {
        let Some((shown, marks)) = self.shown.as_ref().zip(self.marks.get(&self.picked)) else { return Vec::new() };
        let mut rows: Vec<_> = (0..shown.listing.len()).map(|index| marks.row(&shown.listing, index)).collect();
        rows.sort_by(|a, b| (&a.folder, &a.name).cmp(&(&b.folder, &b.name)));
        rows
    }

    /// Those that stand, the newest first.
    pub fn deeds(&self) -> Vec<Value> {
        let standing = self.deeds.iter().enumerate().rev().filter(|(_, deed)| !deed.is_reversed);
        let describe = |(id, deed): (usize, &Deed)| json!({"id": id, "action": deed.action, "text": deed.text, "hasWayBack": deed.way_back.is_some()});
        standing.map(describe).collect()
    }

    /// Gives the rows as they are marked afterwards; `None` if one is not on the page.
    pub fn keep(
        &mut self,
        keys: &[String],
        hunk: Option<&str>,
        is_kept: bool,
        documents: &Parser,
    ) -> Result<Option<Vec<Row>>> {
        let Some((Shown { listing, .. }, marks)) = self.on_the_page() else { return Ok(None) };
        let Some(indexes) = keys.iter().map(|key| listing.index_of(key)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        for index in &indexes {
            match hunk {
                None => marks.keep_file(listing, *index, is_kept),
                Some(hunk) if marks.keep_hunk(listing, *index, hunk, is_kept, documents)? => {}
                Some(_) => return Ok(None),
            }
        }
        Ok(Some(indexes.into_iter().map(|index| marks.row(listing, index)).collect()))
    }

    pub fn record(&mut self, done: Done) -> Outcome {
        let Done { action, text, what, effects, hunk, way_back, notices } = done;
        let shown = self.shown.take().expect("it was done to what is shown");
        let (listing, marks) = (&shown.listing, self.marks.get_mut(&self.picked).expect("what is shown has marks"));
        effects.whole.iter().for_each(|index| marks.keep_file(listing, *index, false));
        effects.in_part.iter().for_each(|index| marks.settle_part(listing, *index, hunk.as_deref()));
        let path = |index: &usize| listing.shown(&listing.file(*index).path());
        let paths = effects.whole.iter().map(|index| (path(index), true));
        let paths = paths.chain(effects.in_part.iter().map(|index| (path(index), false))).collect();
        self.add(Deed { action, text, what, paths, way_back, is_reversed: false }, notices)
    }

    fn add(&mut self, deed: Deed, notices: Vec<String>) -> Outcome {
        let change = if let Some(WayBack::Undo(change)) = deed.way_back { Some(change) } else { None };
        let (text, id) = (deed.text.clone(), self.deeds.len());
        self.deeds.push(deed);
        Outcome::Done { text, deed: Some(id), change, notices, for_the_model: self.for_the_model() }
    }

    pub fn way_back(&self, deed: usize) -> Option<&WayBack> {
        self.deeds.get(deed).filter(|deed| !deed.is_reversed)?.way_back.as_ref()
    }

    /// `change` is the one that reversed it, if that was made in history.
    pub fn record_reversal(&mut self, deed: usize, change: Option<u64>) -> Outcome {
        self.shown = None;
        let deed = &mut self.deeds[deed];
        (deed.is_reversed, deed.way_back) = (true, None);
        let (what, paths) = (deed.what.clone(), deed.paths.clone());
        let text = match deed.action {
            Action::TakeBack => format!("Brought back {what}."),
            Action::Discard => format!("Staged {what} again."),
            Action::Apply => {
                let text = format!("Took back {what} from the disk. It is no longer staged.");
                let way_back = change.map(WayBack::Undo);
                return self.add(
                    Deed { action: Action::TakeBack, text, what, paths, way_back, is_reversed: false },
                    Vec::new(),
                );
            }
        };
        self.has_emptied_the_stage &= change.is_some();
        Outcome::Done { text, deed: None, change, notices: Vec::new(), for_the_model: self.for_the_model() }
    }

    /// Which paths went which way.
    fn for_the_model(&self) -> String {
        let mut lists = BTreeMap::<(Action, bool), Vec<&str>>::new();
        for deed in self.deeds.iter().filter(|deed| !deed.is_reversed) {
            deed.paths
                .iter()
                .for_each(|(path, is_whole)| lists.entry((deed.action, !is_whole)).or_default().push(path));
        }
        let sentence = |((action, is_part), mut paths): ((Action, bool), Vec<&str>)| {
            paths.dedup();
            let more = paths.len().saturating_sub(PATHS_TOLD);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let part = if is_part { " part of" } else { "" };
            format!(
                "{}{part} the changes to: {}{more}.",
                action.past(),
                paths[..paths.len().min(PATHS_TOLD)].join(", ")
            )
        };
        match lists.into_iter().map(sentence).collect::<Vec<_>>() {
            sentences if sentences.is_empty() => {
                "In the review, the user has left all changes as they were.".to_owned()
            }
            sentences => format!("What the user did in the review. {}", sentences.join(" ")),
        }
    }
}
