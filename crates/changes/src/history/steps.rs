//! A plan's steps as they are stored. Fields and variants keep their order.

use std::sync::Arc;

use batas_boundary::Kind;
use serde::{Deserialize, Serialize};

use super::record::{Name, StoredAttributes, StoredLocation};
use crate::{
    plan::{Content, Data, Plan, Revision, Step},
    store::{Chunk, Store},
};

#[derive(Serialize, Deserialize)]
pub struct StoredStep {
    from: Option<StoredLocation>,
    to: Option<StoredLocation>,
    is_move: bool,
    kind: StoredKind,
    link: Option<Name>,
    revisions: Vec<(Option<u64>, Option<StoredContent>, Option<StoredContent>)>,
    old_attributes: Option<StoredAttributes>,
    new_attributes: Option<StoredAttributes>,
    identity: Option<u64>,
    sources: Vec<StoredLocation>,
    causes: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum StoredKind {
    File,
    Folder,
    Link,
    Other,
}

impl From<StoredKind> for Kind {
    fn from(stored: StoredKind) -> Self {
        match stored {
            StoredKind::File => Self::File,
            StoredKind::Folder => Self::Directory,
            StoredKind::Link => Self::Link,
            StoredKind::Other => Self::Special,
        }
    }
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
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    Packed(Vec<Chunk>),
    AsCopyOf(StoredLocation),
}

impl StoredStep {
    pub fn of(step: &Step) -> Self {
        let content = |content: &Option<Content>| {
            let Content { size, hash, data } = content.as_ref()?;
            let kept = match data {
                Data::Inline(bytes) => Kept::Inline(bytes.to_vec()),
                Data::Packed(packed) => Kept::Packed(packed.chunks().to_vec()),
                Data::CopyOf(original) => Kept::AsCopyOf(StoredLocation(original.clone())),
                _ => Kept::Nowhere,
            };
            Some(StoredContent { size: *size, hash: *hash, kept })
        };
        Self {
            from: step.from.clone().map(StoredLocation),
            to: step.to.clone().map(StoredLocation),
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
            identity: step.identity,
            sources: step.sources.iter().cloned().map(StoredLocation).collect(),
            causes: step.causes.clone(),
        }
    }

    /// `None` if it names no place, as no real step does.
    pub fn into_step(self, store: &Store) -> Option<Step> {
        let content = |content: Option<StoredContent>| {
            let StoredContent { size, hash, kept } = content?;
            let data = match kept {
                Kept::Nowhere => Data::Missing,
                Kept::Inline(bytes) => Data::Inline(Arc::new(bytes)),
                Kept::Packed(chunks) => Data::Packed(Arc::new(store.content(chunks))),
                Kept::AsCopyOf(StoredLocation(original)) => Data::CopyOf(original),
            };
            Some(Content { size, hash, data })
        };
        let revision = |(at, old, new)| Revision { at, old: content(old), new: content(new) };
        self.from.as_ref().or(self.to.as_ref())?;
        Some(Step {
            from: self.from.map(|place| place.0),
            to: self.to.map(|place| place.0),
            is_move: self.is_move,
            kind: self.kind.into(),
            link: self.link.as_ref().map(Name::path),
            revisions: self.revisions.into_iter().map(revision).collect(),
            old_attributes: self.old_attributes.map(|attributes| Box::new(attributes.into())),
            new_attributes: self.new_attributes.map(|attributes| Box::new(attributes.into())),
            seen: None,
            identity: self.identity,
            sources: self.sources.into_iter().map(|place| place.0).collect(),
            causes: self.causes,
        })
    }
}

/// All that a plan has in the store.
pub fn chunks_of(plan: &Plan) -> impl Iterator<Item = &Chunk> {
    plan.contents().flat_map(|content| if let Data::Packed(packed) = &content.data { packed.chunks() } else { &[] })
}
