//! History's second format, which is only read. These types are that format: fields and variants keep their order.

use std::{fs::File, io, sync::Arc};

use batas_boundary::disk::read_exact_at;
use serde::{Deserialize, de::DeserializeOwned};

use super::entries::OldEntry;
use crate::{
    history::{
        Header, Intent, Name, Phase, Script, Span, Spot, StoredAttributes, StoredKind, StoredLocation, StoredRules,
        Time, Undoing, damaged, read_record,
    },
    own_files::{is_damage, words},
    plan::{Content, Data, Plan, Revision, Step},
};

const MAGIC: u64 = u64::from_le_bytes(*b"batas-2\n");

#[derive(Deserialize)]
struct OldIntent {
    time: Time,
    tool: String,
    job: u64,
    client: String,
    connection: u64,
    undoing: Option<Undoing>,
    places: Vec<StoredLocation>,
    rules: StoredRules,
    in_place: bool,
    built: Vec<Spot>,
}

/// The stage's first format has these too.
#[derive(Deserialize)]
pub struct OldStep {
    from: Option<StoredLocation>,
    to: Option<StoredLocation>,
    is_move: bool,
    kind: StoredKind,
    link: Option<Name>,
    revisions: Vec<(Option<u64>, Option<OldContent>, Option<OldContent>)>,
    old_attributes: Option<StoredAttributes>,
    new_attributes: Option<StoredAttributes>,
    causes: Vec<u64>,
}

#[derive(Deserialize)]
struct OldContent {
    size: u64,
    hash: Option<u128>,
    kept: Kept,
}

#[derive(Deserialize)]
enum Kept {
    Nowhere,
    /// At this offset in the same file.
    Here(u64),
    AsCopyOf(StoredLocation),
}

pub fn read(file: &Arc<File>, _id: u64, is_pending: bool) -> io::Result<OldEntry> {
    let mut bytes = [0; 14 * 8];
    read_exact_at(file, 0, &mut bytes)?;
    let [MAGIC, last_undo, flags, phase, cap, spans @ ..] = words::<14>(&bytes) else { return Err(damaged()) };
    let [steps, script, intent] = std::array::from_fn(|index| spans.as_chunks().0[index]);
    let header = Header::starting([last_undo, flags, phase, cap])?;
    let OldIntent { time, tool, job, client, connection, undoing, places, rules, in_place, built } =
        decode(file, intent)?;
    let intent = Intent { time, job, undoing, places, rules, in_place, built, ..Intent::new(tool, client, connection) };
    let steps = unless_damaged(decode::<Vec<OldStep>>(file, steps))?;
    let steps = steps.and_then(|steps| steps.into_iter().map(|step| step.into_step(file)).collect::<Option<_>>());
    // The script of a change that was made may have been cut off.
    let script = if is_pending { unless_damaged(decode(file, script))? } else { None };
    let script = script.or_else(|| (!is_pending || header.phase == Phase::Made).then(Script::default));
    Ok(OldEntry { record: steps.map(|steps| Plan { steps }).zip(script), header, intent })
}

pub fn decode<T: DeserializeOwned>(file: &File, span: Span) -> io::Result<T> {
    postcard::from_bytes(&read_record(file, span)?).map_err(|_| damaged())
}

pub fn unless_damaged<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if is_damage(&cause) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl OldStep {
    /// `None` if it names no place, as no real step does. `file` is the one that it was stored in.
    pub fn into_step(self, file: &Arc<File>) -> Option<Step> {
        let content = |old: OldContent| {
            let data = match old.kept {
                Kept::Nowhere => Data::Missing,
                Kept::Here(at) => Data::Open(Arc::clone(file), at),
                Kept::AsCopyOf(StoredLocation(original)) => Data::CopyOf(original),
            };
            Content { size: old.size, hash: old.hash, data }
        };
        let revision =
            |(at, old, new): (_, Option<_>, Option<_>)| Revision { at, old: old.map(content), new: new.map(content) };
        let [from, to] = [self.from, self.to].map(|place| place.map(|place| place.0));
        let [old_attributes, new_attributes] =
            [self.old_attributes, self.new_attributes].map(|stored| stored.map(|stored| Box::new(stored.into())));
        from.as_ref().or(to.as_ref())?;
        let (link, revisions) =
            (self.link.as_ref().map(Name::path), self.revisions.into_iter().map(revision).collect());
        let (is_move, causes) = (self.is_move, self.causes);
        Some(Step {
            is_move,
            link,
            revisions,
            old_attributes,
            new_attributes,
            causes,
            ..Step::new(from, to, self.kind.into())
        })
    }
}
