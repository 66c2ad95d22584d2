//! Where a path has led.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    path::PathBuf,
    sync::Arc,
};

use crate::{Error, Item, Meta, Result, route::Route, safe::Content, sys};

pub(crate) struct Resolved {
    /// The deepest directory on the way that exists.
    pub dir: Arc<File>,
    /// The names below `dir`: none for an allowed directory itself, several if parents are missing.
    pub names: Vec<OsString>,
    /// `None` if nothing is there.
    pub meta: Option<Meta>,
    pub route: Route,
    /// What is there, if only the overlay has it. `dir` and `names` then lead nowhere.
    pub made: Option<Item>,
    /// Where `dir` and `names` lead, if the overlay has moved it.
    pub origin: Option<PathBuf>,
}

impl Resolved {
    /// The start of what is here; `None` if the name is free.
    pub fn look(&self, most: u64) -> Option<Content> {
        match (&self.meta, &self.made) {
            (_, Some(Item::Folder(_))) => Some(Content::None),
            (_, Some(item)) => Some(Content::starting(item.first_bytes(most))),
            (Some(_), None) => Some(Content::at(&self.dir, self.name(), most)),
            (None, None) => None,
        }
    }

    pub fn name(&self) -> &OsStr {
        self.names.first().map_or(OsStr::new("."), OsString::as_os_str)
    }

    pub fn created(&self) -> Option<std::time::SystemTime> {
        if self.made.is_some() { Some(self.meta.as_ref()?.modified) } else { sys::created(&self.dir, self.name()) }
    }

    pub fn existing(&self) -> Result<&Meta> {
        self.meta.as_ref().ok_or_else(|| Error::NotFound(self.route.printable()))
    }
}
