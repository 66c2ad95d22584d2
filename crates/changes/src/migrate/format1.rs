//! History's first format, which is only read. Its entries become plans, so that the rest of the code has one kind.
//!
//! These types are that format: fields and variants keep their order.

use std::{fs::File, io, sync::Arc};

use batas_boundary::{
    Kind, Location,
    disk::{Attributes, read_exact_at},
};
use serde::Deserialize;

use super::{
    entries::OldEntry,
    format2::{decode, unless_damaged},
};
use crate::{
    history::{Call, Discard, Header, Intent, Name, Phase, Script, Spot, StoredLocation, Time, Undoing, damaged},
    own_files::words,
    plan::{Content, Data, Plan, Revision, Step},
};

const MAGIC: u64 = u64::from_le_bytes(*b"batas-1\n");

#[derive(Deserialize)]
struct OldIntent {
    time: Time,
    tool: String,
    undoes: Option<u64>,
    /// Each place's temporary sibling is named by this plus the place's index.
    token: u64,
    places: Vec<StoredLocation>,
}

/// Unless it says otherwise, it is about the first place.
#[derive(Deserialize)]
enum Action {
    Nothing,
    Create(Vec<Node>),
    Delete(Vec<Node>),
    Replace(Vec<Replacement>),
    Append {
        at: u64,
        tail: OldContent,
    },
    Truncate {
        at: u64,
        tail: OldContent,
    },
    /// From the first place to the second. Between filesystems the entry was copied, then removed.
    Move {
        _inode: u64,
        copied: Option<Vec<Node>>,
    },
}

#[derive(Deserialize)]
struct Replacement {
    place: usize,
    old: OldContent,
    new: OldContent,
    in_place: bool,
}

#[derive(Clone, Copy, Deserialize)]
struct OldContent {
    size: u64,
    hash: u128,
    at: Option<u64>,
}

#[derive(Deserialize)]
struct Node {
    beneath: Name,
    shape: Shape,
    attributes: Option<OldAttributes>,
}

#[derive(Deserialize)]
enum Shape {
    File(OldContent),
    Directory,
    Link(Name),
}

#[derive(Deserialize)]
struct OldAttributes {
    _inode: u64,
    mode: u32,
    owner: (u32, u32),
    modified: Time,
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

pub fn read(file: &Arc<File>, id: u64, is_pending: bool) -> io::Result<OldEntry> {
    let mut bytes = [0; 9 * 8];
    read_exact_at(file, 0, &mut bytes)?;
    let [MAGIC, last_undo, flags, spans @ ..] = words::<9>(&bytes) else { return Err(damaged()) };
    let [action, intent] = std::array::from_fn(|index| spans.as_chunks().0[index]);
    let mut header = Header { last_undo, is_interrupted: flags & 1 != 0, ..Header::default() };
    let mut intent = decode::<OldIntent>(file, intent)?.into_intent(id);
    let action = unless_damaged(decode::<Action>(file, action))?;
    intent.in_place = action.as_ref().is_some_and(Action::was_in_place);
    let script = |action: &Action| if is_pending { action.script(&intent) } else { Some(Script::default()) };
    let record = action.and_then(|action| action.plan(&intent, file).zip(script(&action)));
    if let Some((_, script)) = &record {
        header.phase = if script.first.is_empty() { Phase::Second } else { Phase::First };
        // It used the same temporary names for what it set aside.
        intent.built.retain(|spot| script.discards.iter().all(|aside| aside.spot.temporary != spot.temporary));
    }
    Ok(OldEntry { header, intent, record })
}

impl OldIntent {
    /// Each change is a job of its own. `built` has every temporary name, whatever it was used for.
    fn into_intent(self, id: u64) -> Intent {
        let spot = |(index, place): (usize, &StoredLocation)| Spot {
            place: place.clone(),
            temporary: Some(self.token.wrapping_add(index as u64)),
        };
        Intent {
            built: self.places.iter().enumerate().map(spot).collect(),
            time: self.time,
            job: id,
            undoing: self.undoes.map(|id| Undoing { wholly: vec![id], ..Undoing::default() }),
            places: self.places,
            ..Intent::new(self.tool, String::new(), Intent::UNKNOWN)
        }
    }
}

impl Action {
    fn was_in_place(&self) -> bool {
        matches!(self, Self::Replace(steps) if steps.iter().all(|step| step.in_place))
    }

    /// `None` if it names a place that the intent lacks. `file` is the entry.
    fn plan(&self, intent: &Intent, file: &Arc<File>) -> Option<Plan> {
        let place = |index: usize| intent.places.get(index).map(|place| place.0.clone());
        let content = |old: &OldContent| {
            let data = old.at.map_or(Data::Missing, |at| Data::Open(Arc::clone(file), at));
            Content { size: old.size, hash: Some(old.hash), data }
        };
        let creation =
            |top: Location, tree: &[Node]| Plan { steps: tree.iter().map(|node| node.step(&top, content)).collect() };
        Some(match self {
            Self::Nothing => Plan::default(),
            Self::Create(tree) => creation(place(0)?, tree),
            Self::Delete(tree) => creation(place(0)?, tree).inverse(),
            Self::Replace(steps) => {
                let revision = |step: &Replacement| Revision::whole(Some(content(&step.old)), Some(content(&step.new)));
                let steps = steps.iter().map(|step| Some(Step::revise(place(step.place)?, revision(step))));
                Plan { steps: steps.collect::<Option<_>>()? }
            }
            Self::Append { at, tail } => Plan::of(Step::revise(place(0)?, Revision::append(*at, content(tail)))),
            Self::Truncate { at, tail } => {
                Plan::of(Step::revise(place(0)?, Revision::append(*at, content(tail)))).inverse()
            }
            Self::Move { .. } => Plan::of(Step::relocate(place(0)?, place(1)?, Kind::Special)),
        })
    }

    /// The calls that the first format's program made for it, for settling a change that it was killed in.
    fn script(&self, intent: &Intent) -> Option<Script> {
        let temporary = |index: usize| intent.built.get(index).cloned();
        let named = |index: usize| temporary(index).map(|spot| Spot { temporary: None, ..spot });
        let mut script = Script::default();
        let mut discard = |tree: &[Node]| {
            let entries: Vec<_> = tree.iter().map(|node| (node.beneath.clone(), node.size_and_time())).collect();
            let rename = Call::Rename { from: named(0)?, to: temporary(0)?, file: entries.first()?.1 };
            script.discards.push(Discard { spot: temporary(0)?, was: named(0)?.place, entries });
            Some(rename)
        };
        let (first, second) = match self {
            Self::Nothing => (vec![], vec![]),
            Self::Create(_) => (vec![], vec![Call::Rename { from: temporary(0)?, to: named(0)?, file: None }]),
            Self::Delete(tree) => (vec![discard(tree)?], vec![]),
            Self::Replace(steps) => {
                let call = |(step, replacement): (usize, &Replacement)| match replacement.in_place {
                    true => Some(Call::Overwrite { step }),
                    false => Some(Call::Replace { step, temporary: temporary(replacement.place)?.temporary? }),
                };
                (steps.iter().enumerate().map(call).collect::<Option<_>>()?, vec![])
            }
            Self::Append { .. } | Self::Truncate { .. } => (vec![Call::Overwrite { step: 0 }], vec![]),
            Self::Move { copied: None, .. } => {
                (vec![], vec![Call::Rename { from: named(0)?, to: named(1)?, file: None }])
            }
            // The original went last, so the move was made only if that has gone.
            Self::Move { copied: Some(tree), .. } => (vec![discard(tree)?], vec![]),
        };
        Some(Script { first, second, ..script })
    }
}

impl Node {
    fn step(&self, top: &Location, content: impl Fn(&OldContent) -> Content) -> Step {
        let at = top.join(&self.beneath.path());
        let step = match &self.shape {
            Shape::File(file) => Step::new_file(at, content(file)),
            Shape::Directory => Step::new_folder(at),
            Shape::Link(target) => Step { link: Some(target.path()), ..Step::new(None, Some(at), Kind::Link) },
        };
        let attributes = self.attributes.as_ref().map(|old| Attributes {
            mode: old.mode,
            owner: Some(old.owner),
            modified: Some(old.modified.into()),
            extended: Some(old.extended.clone()),
        });
        Step { new_attributes: attributes.map(Box::new), ..step }
    }

    fn size_and_time(&self) -> Option<(u64, Time)> {
        let Shape::File(content) = &self.shape else { return None };
        Some((content.size, self.attributes.as_ref()?.modified))
    }
}
