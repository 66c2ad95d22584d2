//! A plan's steps as they are stored. Fields and variants keep their order.

use std::{path::Path, sync::Arc};

use batas_boundary::Kind;
use serde::{Deserialize, Serialize};

use super::record::{Name, Place, StoredAttributes};
use crate::plan::{Content, Data, Revision, Step};

#[derive(Serialize, Deserialize)]
pub struct StoredStep {
    from: Option<Place>,
    to: Option<Place>,
    is_move: bool,
    kind: StoredKind,
    link: Option<Name>,
    revisions: Vec<(Option<u64>, Option<StoredContent>, Option<StoredContent>)>,
    old_attributes: Option<StoredAttributes>,
    new_attributes: Option<StoredAttributes>,
    causes: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
enum StoredKind {
    File,
    Folder,
    Link,
    Other,
}

#[derive(Serialize, Deserialize)]
struct StoredContent {
    size: u64,
    hash: Option<u128>,
    kept: Kept,
}

#[derive(Serialize, Deserialize)]
enum Kept {
    Nowhere,
    /// At this offset in the same file.
    Here(u64),
    AsCopyOf(Place),
}

impl StoredStep {
    /// `is_here` tells the file that the step is stored in from others.
    pub fn of(step: &Step, is_here: impl Fn(&Data) -> bool) -> Self {
        let content = |content: &Option<Content>| {
            let Content { size, hash, data } = content.as_ref()?;
            let kept = match data {
                Data::Open(_, at) | Data::Stored(_, at) if is_here(data) => Kept::Here(*at),
                Data::CopyOf(original) => Kept::AsCopyOf(Place(original.clone())),
                _ => Kept::Nowhere,
            };
            Some(StoredContent { size: *size, hash: *hash, kept })
        };
        Self {
            from: step.from.clone().map(Place),
            to: step.to.clone().map(Place),
            is_move: step.is_move,
            kind: match step.kind {
                Kind::File => StoredKind::File,
                Kind::Directory => StoredKind::Folder,
                Kind::Link => StoredKind::Link,
                Kind::Special => StoredKind::Other,
            },
            link: step.link.as_deref().map(Name::of),
            revisions: step.revisions.iter().map(|one| (one.at, content(&one.old), content(&one.new))).collect(),
            old_attributes: step.old_attributes.clone().map(|attributes| (*attributes).into()),
            new_attributes: step.new_attributes.clone().map(|attributes| (*attributes).into()),
            causes: step.causes.clone(),
        }
    }

    /// `None` if it names no place, as no real step does. `file` is the one that it was stored in.
    pub fn into_step(self, file: &Arc<Path>) -> Option<Step> {
        let content = |content: Option<StoredContent>| {
            let StoredContent { size, hash, kept } = content?;
            let data = match kept {
                Kept::Nowhere => Data::Missing,
                Kept::Here(at) => Data::Stored(Arc::clone(file), at),
                Kept::AsCopyOf(Place(original)) => Data::CopyOf(original),
            };
            Some(Content { size, hash, data })
        };
        let revision = |(at, old, new)| Revision { at, old: content(old), new: content(new) };
        self.from.as_ref().or(self.to.as_ref())?;
        Some(Step {
            from: self.from.map(|place| place.0),
            to: self.to.map(|place| place.0),
            is_move: self.is_move,
            kind: match self.kind {
                StoredKind::File => Kind::File,
                StoredKind::Folder => Kind::Directory,
                StoredKind::Link => Kind::Link,
                StoredKind::Other => Kind::Special,
            },
            link: self.link.as_ref().map(Name::path),
            revisions: self.revisions.into_iter().map(revision).collect(),
            old_attributes: self.old_attributes.map(|attributes| Box::new(attributes.into())),
            new_attributes: self.new_attributes.map(|attributes| Box::new(attributes.into())),
            seen: None,
            identity: None,
            sources: Vec::new(),
            causes: self.causes,
        })
    }
}
