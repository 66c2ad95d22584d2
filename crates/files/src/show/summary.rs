//! Changes as a list, and one change as a diff, for the model and for the person at the terminal.

use batas_boundary::{Policy, printable_path};
use batas_documents::Parser;
use jiff::Timestamp;
use serde::Serialize;

use super::{Viewer, text::Page};
use crate::{
    Context, Control, Reply, Result, cursor,
    history::{Changes, Entry, unreadable},
    plan::Places,
};

const CALL: &str = "list_changes";
const PAGE_CHANGES: usize = 50;
const PATHS_NAMED: usize = 3;
const MAX_DIFF_BYTES: usize = 4 << 20;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: u64,
    pub time: Timestamp,
    pub tool: String,
    pub paths: Vec<String>,
    /// The newest of the changes that it takes back.
    pub undoes: Option<u64>,
    pub undone_by: Option<u64>,
    pub interrupted: bool,
    #[serde(skip)]
    pub undoes_count: usize,
    #[serde(skip)]
    pub is_partial_undo: bool,
    #[serde(skip)]
    pub is_dated_in_the_future: bool,
}

impl Summary {
    /// The tool and its paths, on one line.
    pub fn what(&self) -> String {
        format!("{} {}", self.action(), self.paths_in_short())
    }

    pub fn action(&self) -> String {
        let part = if self.is_partial_undo { "part of " } else { "" };
        match self.undoes {
            None => self.tool.clone(),
            Some(id) if self.undoes_count <= 1 => format!("undo of {part}{id}"),
            Some(_) => format!("undo of {part}{} changes", self.undoes_count),
        }
    }

    pub fn paths_in_short(&self) -> String {
        let named = &self.paths[..self.paths.len().min(PATHS_NAMED)];
        let named = named.join(if self.tool == "move_file" && self.paths.len() == 2 { " -> " } else { ", " });
        match self.paths.len().saturating_sub(PATHS_NAMED) {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }

    /// Empty for a whole change that stands.
    pub fn remark(&self) -> String {
        match self.undone_by {
            Some(id) => format!(" (undone by {id})"),
            None if self.interrupted => " (interrupted part-way)".to_owned(),
            None if self.is_dated_in_the_future => " (dated in the future)".to_owned(),
            None => String::new(),
        }
    }
}

/// With an `id`, that change's diff.
pub fn list_changes(cx: &Context, id: Option<u64>, cursor: Option<&str>) -> Result<Reply> {
    let viewer = Viewer::new(cx.changes, Some(cx.policy), cx.control)?;
    let cursor = cursor.filter(|cursor| !cursor.is_empty());
    if let Some(id) = id {
        let entry = viewer.find(id)?;
        let diff = diff(&viewer, &entry, cx.policy, cx.documents)?;
        let text = format!("{}\n{diff}", line(&viewer.summary(&entry)));
        let start = cursor.map(|cursor| cursor::decode(&(CALL, id), cursor)).transpose()?.unwrap_or(0);
        let rest = text.get(start..).unwrap_or_default();
        let page = crate::clip(rest, cx.payload_bytes());
        let next = (page.len() < rest.len()).then(|| cursor::encode(&(CALL, id), &(start + page.len())));
        return Ok(Reply::page(page.to_owned(), next));
    }
    let newest = cursor.map(|cursor| cursor::decode(&CALL, cursor)).transpose()?.unwrap_or(u64::MAX);
    let (mut lines, mut bytes, mut next) = (Vec::new(), 0, None);
    let ids = viewer.store.ids().map_err(unreadable)?;
    for id in (ids.start..ids.end.min(newest.saturating_add(1))).rev() {
        if cx.control.is_past_deadline() {
            next = Some(id);
            break;
        }
        let Some(entry) = viewer.entry(id)? else { continue };
        let line = line(&viewer.summary(&entry));
        bytes += line.len() + 1;
        if lines.len() == PAGE_CHANGES || (bytes > cx.payload_bytes() && !lines.is_empty()) {
            next = Some(id);
            break;
        }
        lines.push(line);
    }
    let text = if lines.is_empty() && next.is_none() { "No changes".to_owned() } else { lines.join("\n") };
    let mut reply = Reply::page(text, next.map(|id| cursor::encode(&CALL, &id)));
    let damaged = viewer.damaged.take();
    reply
        .notices
        .extend(damaged.iter().take(PATHS_NAMED).map(|id| format!("Change {id} is damaged, and is left out.")));
    Ok(reply)
}

fn line(change: &Summary) -> String {
    format!("{} {:.0} {}{}", change.id, change.time, change.what(), change.remark())
}

fn diff(viewer: &Viewer, entry: &Entry, policy: &Policy, documents: &Parser) -> Result<String> {
    let places = Places::new(policy, Some(viewer.store.shelf()));
    let name = |location: &batas_boundary::Location| match viewer.policy {
        Some(policy) => policy.show(location),
        None => Some(printable_path(&location.path())),
    };
    let mut page = Page::new(&places, viewer.control, documents, &name, viewer.policy.is_some(), MAX_DIFF_BYTES);
    page.steps(&entry.plan().map_err(unreadable)?);
    let (text, is_cut) = page.finish();
    Ok(if is_cut { text + "The diff is cut short at 4 MiB.\n" } else { text })
}

impl Changes {
    /// For the person at the terminal: every change, the newest first.
    pub fn summaries(&self) -> Result<impl Iterator<Item = Result<Summary>>> {
        crate::apply::recover(self, None);
        let (store, control) = (self.history()?, Control::default());
        let listed = move |id| {
            let viewer = Viewer { changes: self, store, policy: None, control: &control, damaged: Default::default() };
            viewer.entry(id).map(|entry| entry.map(|entry| viewer.summary(&entry))).transpose()
        };
        Ok(store.ids().map_err(unreadable)?.rev().filter_map(listed))
    }

    /// The diff holds the files' own text, control characters too.
    pub fn show(&self, id: u64, documents: &Parser) -> Result<(Summary, String)> {
        let control = Control::default();
        let viewer = Viewer::new(self, None, &control)?;
        let entry = viewer.find(id)?;
        // What history holds can be shown even if its directory has gone.
        let policy = entry.intent.policy().or_else(|_| entry.intent.rules.policy([].iter()))?;
        Ok((viewer.summary(&entry), diff(&viewer, &entry, &policy, documents)?))
    }

    /// Removes all of history, and says how many changes it held.
    pub fn purge(&self) -> Result<usize> {
        Viewer::new(self, None, &Control::default())?.store.purge(None).map_err(unreadable)
    }
}
