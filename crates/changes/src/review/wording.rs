//! What the page says will happen to a file, or has happened.

use batas_boundary::Kind;

use super::{
    listing::{Listing, is_rewritten},
    messages::Action,
    order::Effects,
};
use crate::{plan::Step, show::Status};

impl Action {
    pub fn verb(self) -> &'static str {
        self.forms()[0]
    }

    pub fn past(self) -> &'static str {
        self.forms()[1]
    }

    pub fn participle(self) -> &'static str {
        self.forms()[2]
    }

    fn forms(self) -> [&'static str; 3] {
        match self {
            Self::TakeBack => ["Take back", "Took back", "taken back"],
            Self::Apply => ["Apply", "Applied", "applied"],
            Self::Discard => ["Discard", "Discarded", "discarded"],
        }
    }
}

/// Such as "3,000".
pub fn number(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", number(count / 1000), count % 1000) }
}

/// Such as "the changes to 3 files and 1 folder, 1 of them in part".
pub fn several(listing: &Listing, effects: &Effects) -> String {
    let rows = || effects.whole.iter().chain(&effects.in_part);
    let folders = rows().filter(|index| listing.file(**index).kind == Kind::Directory).count();
    let counts = [(effects.count() - folders, "file"), (folders, "folder")].into_iter().filter(|(count, _)| *count > 0);
    let counts = counts.map(|(count, noun)| format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" }));
    let part = match effects.in_part.len() {
        0 => String::new(),
        count => format!(", {} of them in part", number(count)),
    };
    format!("the changes to {}{part}", counts.collect::<Vec<_>>().join(" and "))
}

fn names(listing: &Listing, index: usize) -> (String, String) {
    let file = listing.file(index);
    (listing.shown(&file.from.as_ref().unwrap_or(file.place()).path()), listing.shown(&file.path()))
}

/// Of a row that is dealt with in part, only the move is.
pub fn becomes(listing: &Listing, index: usize, action: Action, is_whole: bool) -> String {
    let (file, (old, new)) = (listing.file(index), names(listing, index));
    let is_edited = is_rewritten(file);
    match (action, file.status()) {
        (Action::TakeBack, Status::Added) => format!("{new} is deleted."),
        (Action::TakeBack, Status::Deleted) => format!("{new} is restored."),
        (Action::TakeBack, Status::Modified) => format!("{new} gets its old content."),
        (Action::TakeBack, _) if !is_whole => format!("{new} moves back to {old}, and keeps its new content."),
        (Action::TakeBack, _) if is_edited => format!("{new} moves back to {old}, and gets its old content."),
        (Action::TakeBack, _) => format!("{new} moves back to {old}."),
        (Action::Apply, Status::Added) => format!("{new} is made."),
        (Action::Apply, Status::Deleted) if !is_whole => {
            format!("{new} moves with its folder, and its deletion stays staged.")
        }
        (Action::Apply, Status::Deleted) => format!("{new} is deleted."),
        (Action::Apply, Status::Modified) => format!("{new} gets its new content."),
        (Action::Apply, _) if !is_whole => format!("{old} moves to {new}, and its edit stays staged."),
        (Action::Apply, _) if is_edited => format!("{old} moves to {new}, and gets its new content."),
        (Action::Apply, _) => format!("{old} moves to {new}."),
        (Action::Discard, Status::Added) => format!("{new}, which is new, is not made."),
        (Action::Discard, Status::Deleted) => format!("{new} is not deleted."),
        (Action::Discard, Status::Modified) => format!("{new} keeps its content."),
        (Action::Discard, _) if !is_whole => format!("{old} is not moved, and its edit stays staged."),
        (Action::Discard, _) if is_edited => format!("{old} is neither moved nor edited."),
        (Action::Discard, _) => format!("{old} is not moved."),
    }
}

/// Of one row that was dealt with as a whole.
pub fn became(listing: &Listing, index: usize, action: Action) -> String {
    let (file, (old, new)) = (listing.file(index), names(listing, index));
    match (action, file.status()) {
        (_, _) if is_rewritten(file) => format!("{} the change to {new}.", action.past()),
        (Action::TakeBack, Status::Added) | (Action::Apply, Status::Deleted) => format!("Deleted {new}."),
        (Action::TakeBack, Status::Deleted) => format!("Restored {new}."),
        (Action::TakeBack, _) => format!("Moved {new} back to {old}."),
        (Action::Apply, Status::Added) => format!("Made {new}."),
        (Action::Apply, _) => format!("Moved {old} to {new}."),
        (Action::Discard, Status::Added) => format!("Discarded the new {new}."),
        (Action::Discard, Status::Deleted) => format!("{new} will not be deleted."),
        (Action::Discard, _) => format!("{old} will not be moved."),
    }
}

/// Why rows go together, if the move of a folder is among the `steps` that are made.
pub fn moved_folders<'a>(listing: &Listing, steps: impl Iterator<Item = &'a Step>) -> Vec<String> {
    let moves = steps.filter(|step| step.is_move && step.kind == Kind::Directory);
    let sentence = |step: &Step| {
        let [from, to] = [step.place(), step.to.as_ref()?].map(|place| listing.shown(&place.path()));
        Some(format!("The folder {from} moves to {to} as a whole, so the files in it go together."))
    };
    moves.filter_map(sentence).take(3).collect()
}
