//! One page of an ordered result, and the cursor to the next.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use super::key::Key;
use crate::{Context, Reply, Result, cursor};

/// How much of a key a cursor spells out. A longer key is found again from there by its hash.
const SPELLED_BYTES: usize = 36;

type Hash = [u8; 6];

/// Where a page starts. `T` is whatever a tool carries from page to page.
#[derive(Clone, Default)]
pub struct PageStart<T> {
    pub key: Key,
    /// How much of the line there was already given, if it was longer than a page.
    pub cut: usize,
    pub carried: T,
}

#[derive(Serialize, Deserialize)]
struct Bookmark<T> {
    spelled: Vec<u8>,
    hash: Option<Hash>,
    cut: usize,
    carried: T,
}

/// A key of which only the start and the hash are known.
pub struct Sought {
    pub start: Key,
    hash: Hash,
}

impl Sought {
    pub fn is(&self, key: &[u8]) -> bool {
        key.starts_with(&self.start.0) && hash(key) == self.hash
    }

    pub fn is_behind(&self, key: &[u8]) -> bool {
        *key > *self.start.0 && !key.starts_with(&self.start.0)
    }
}

fn hash(key: &[u8]) -> Hash {
    let [hash @ .., _, _] = xxh3_64(key).to_le_bytes();
    hash
}

pub(super) fn fingerprint_of_call(call: &impl Serialize) -> u64 {
    xxh3_64(&postcard::to_allocvec(call).expect("arguments are plain data"))
}

pub struct Page<'a, T> {
    cx: &'a Context<'a>,
    /// Ties cursors to the tool and its arguments.
    call: u64,
    pub start: PageStart<T>,
    pub is_first: bool,
    has_lost_place: bool,
    text: String,
    next: Option<PageStart<T>>,
}

impl<'a, T: Default + Serialize + DeserializeOwned> Page<'a, T> {
    /// `seek` looks on the disk for a key that the cursor had no room for.
    pub fn open(
        cx: &'a Context<'a>,
        call: &impl Serialize,
        cursor: Option<&str>,
        seek: impl FnOnce(&Sought) -> Result<Option<Key>>,
    ) -> Result<Self> {
        Self::open_carrying(cx, call, cursor, |sought, _| seek(sought))
    }

    /// The same, where the way to look depends on what the cursor carries.
    pub fn open_carrying(
        cx: &'a Context<'a>,
        call: &impl Serialize,
        cursor: Option<&str>,
        seek: impl FnOnce(&Sought, &T) -> Result<Option<Key>>,
    ) -> Result<Self> {
        let call = fingerprint_of_call(call);
        let (start, text) = (PageStart::default(), String::new());
        let mut page = Self { cx, call, start, is_first: true, has_lost_place: false, text, next: None };
        if let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) {
            let Bookmark { spelled, hash, cut, carried } = cursor::decode(&call, cursor)?;
            page.is_first = false;
            page.start = PageStart { key: Key(spelled), cut, carried };
            if let Some(hash) = hash {
                let sought = Sought { start: page.start.key.clone(), hash };
                match cx
                    .cache
                    .key(|key| sought.is(&key.0))
                    .map_or_else(|| seek(&sought, &page.start.carried), |key| Ok(Some(key)))?
                {
                    Some(key) => page.start.key = key,
                    None => (page.has_lost_place, page.start.cut) = (true, 0),
                }
            }
        }
        Ok(page)
    }

    /// Adds whole lines. If there is no room, the next page will start with them, given `carried`.
    pub fn push(&mut self, key: &Key, lines: &str, carried: T) -> ControlFlow<()> {
        self.add(key, lines, carried, false)
    }

    /// The same for lines that need not stay together: the page is filled with as many as fit.
    pub fn push_some(&mut self, key: &Key, lines: &str, carried: T) -> ControlFlow<()> {
        self.add(key, lines, carried, true)
    }

    fn add(&mut self, key: &Key, lines: &str, carried: T, may_part: bool) -> ControlFlow<()> {
        let (limit, is_first_line) = (self.cx.payload_bytes(), self.text.is_empty());
        let given = if is_first_line && *key == self.start.key { lines.floor_char_boundary(self.start.cut) } else { 0 };
        let lines = &lines[given..];
        if self.text.len() + lines.len() < limit {
            self.text.push_str(lines);
            self.text.push('\n');
            return ControlFlow::Continue(());
        }
        let (mut cut, fitting) = (0, crate::clip(lines, limit.saturating_sub(self.text.len() + 1)));
        if is_first_line || (may_part && fitting.ends_with('\n')) {
            self.text.push_str(fitting);
            cut = given + fitting.len();
        }
        self.next = Some(PageStart { key: key.clone(), cut, carried });
        ControlFlow::Break(())
    }

    /// Ends the page early, as when time has run out.
    pub fn stop_at(&mut self, key: Key, carried: T) {
        self.next = Some(PageStart { key, cut: 0, carried });
    }

    pub fn has_next(&self) -> bool {
        self.next.is_some()
    }

    /// Adds to the cursor what became known only after the page was full.
    pub fn amend_next(&mut self, amend: impl FnOnce(&mut T)) {
        if let Some(next) = &mut self.next {
            amend(&mut next.carried);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether the whole result, not only this page, is empty.
    pub fn found_nothing(&self) -> bool {
        self.is_first && self.is_empty() && self.next.is_none()
    }

    pub fn finish(mut self) -> Reply {
        if self.next.is_none() {
            self.text.pop();
        }
        let text = std::mem::take(&mut self.text);
        self.finish_with(text)
    }

    /// For a payload that is not made of lines.
    pub fn finish_with(self, text: String) -> Reply {
        let cursor = self.next.map(|PageStart { key, cut, carried }| {
            let spelled = key.0[..key.0.len().min(SPELLED_BYTES)].to_vec();
            let hash = (spelled.len() < key.0.len()).then(|| hash(&key.0));
            if hash.is_some() {
                self.cx.cache.keep_key(key);
            }
            cursor::encode(&self.call, &Bookmark { spelled, hash, cut, carried })
        });
        let mut reply = Reply::page(text, cursor);
        if self.has_lost_place {
            reply = reply.notice("The entry at the cursor is gone, so this page may repeat some earlier ones.");
        }
        reply
    }
}
