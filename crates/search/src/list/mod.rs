//! `list_directory`, and the listings with sizes and as a tree.

mod collate;
mod outline;
mod sizes;
mod tree;

use std::ops::ControlFlow;

use batas_boundary::{Kind, printable, printable_path};
use serde::Deserialize;
pub use sizes::{SizesArgs, sizes};
pub use tree::{TreeArgs, tree};

use super::{
    page::Page,
    walk::{End, Entry, Event, Visitor, Walk},
};
use crate::{Context, Reply, Result, schema::Declared};

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default)]
pub struct ListArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    /// Of names in a zip
    // It takes effect where the archive is opened, before the tool runs.
    pub encoding: Option<&'a str>,
    pub cursor: Option<&'a str>,
}

struct OneLevel;

impl Visitor for OneLevel {
    type Found = Kind;
    type Scratch = ();

    fn enters(&self, _: &Entry) -> bool {
        false
    }

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<Kind>>> {
        Ok(Some(Event::Found(entry.kind)))
    }
}

pub fn list(cx: &Context, args: &ListArgs) -> Result<Reply> {
    let top = cx.policy.open_dir(args.path)?;
    let walk = Walk { cx, top: &top, obeys_ignore_files: false };
    let call = ("list_directory", printable_path(top.shown()));
    let mut page = Page::open(cx, &call, args.cursor, |sought| walk.seek(sought))?;
    let end = walk.run(&page.start.key.clone(), &OneLevel, |key, event| match event {
        Event::Found(kind) => page.push(&key, &[label(kind), " ", &printable(key.name())].concat(), ()),
        Event::Skipped(_) => ControlFlow::Continue(()),
    })?;
    if let End::OutOfTime(key) = end {
        page.stop_at(key, ());
    }
    let is_empty = page.found_nothing();
    Ok(say_if_empty(page.finish(), is_empty))
}

/// To a model, a reply with nothing in it looks like a call that went wrong.
fn say_if_empty(reply: Reply, is_empty: bool) -> Reply {
    if is_empty { reply.notice("The folder is empty.") } else { reply }
}

/// A link is a `[FILE]` wherever it leads.
fn label(kind: Kind) -> &'static str {
    if kind == Kind::Directory { "[DIR]" } else { "[FILE]" }
}
