//! `directory_tree`: as many levels as fit in one reply.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicUsize, Ordering},
};

use batas_boundary::{Kind, printable_path};
use serde::Deserialize;

use super::{
    outline::{Format, Node},
    say_if_empty,
};
use crate::{
    Context, Error, Form, Reply, Result,
    glob::Exclusions,
    key::Key,
    page::Page,
    schema::Declared,
    skipped::{Skip, Skipped},
    walk::{End, Entry, Event, Visitor, Walk},
};

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct TreeArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    /// Of names in a zip
    // It takes effect where the archive is opened, before the tool runs.
    pub encoding: Option<&'a str>,
    /// A name such as node_modules, at any depth, or a glob relative to path, such as **/*.log
    pub exclude_patterns: Vec<&'a str>,
    #[argument(kind = FROM_ONE)]
    pub depth: Option<usize>,
    /// text is a far shorter outline
    pub format: Option<Format>,
    /// Leave out .git and ignored files
    pub gitignore: Option<bool>,
    pub cursor: Option<&'a str>,
}

struct Levels {
    exclusions: Exclusions,
    /// Falls whenever the tree so far outgrows the reply, so that the walk does no more than will be shown.
    depth: AtomicUsize,
}

impl Levels {
    fn depth(&self) -> usize {
        self.depth.load(Ordering::Relaxed)
    }
}

impl Visitor for Levels {
    type Found = Kind;
    type Scratch = ();

    fn excludes(&self, entry: &Entry) -> bool {
        entry.depth > self.depth() || self.exclusions.cover(entry)
    }

    fn enters(&self, folder: &Entry) -> bool {
        folder.depth < self.depth()
    }

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<Kind>>> {
        Ok(Some(Event::Found(entry.kind)))
    }
}

struct Tree<'a> {
    levels: &'a Levels,
    format: Format,
    limit: usize,
    nodes: Vec<Node>,
    bytes: usize,
}

impl Tree<'_> {
    /// Breaks if even the first level has no room for the node.
    fn add(&mut self, node: Node) -> ControlFlow<()> {
        if node.depth > self.levels.depth() {
            return ControlFlow::Continue(());
        }
        self.bytes += self.format.most_bytes(&node, self.levels.depth());
        self.nodes.push(node);
        while self.bytes > self.limit {
            if self.levels.depth() == 1 {
                self.nodes.pop();
                return ControlFlow::Break(());
            }
            let deepest = self.nodes.iter().map(|node| node.depth + usize::from(node.is_folder)).max().unwrap_or(1);
            let depth = (deepest.min(self.levels.depth()) - 1).max(1);
            self.levels.depth.store(depth, Ordering::Relaxed);
            self.nodes.retain(|node| node.depth <= depth);
            self.bytes = self.nodes.iter().map(|node| self.format.most_bytes(node, depth)).sum();
        }
        ControlFlow::Continue(())
    }
}

pub fn tree(cx: &Context, args: &TreeArgs) -> Result<Reply> {
    let top = cx.policy.open_dir(args.path)?;
    let gitignore = args.gitignore.unwrap_or(cx.form == Form::Agent);
    let format = args.format.unwrap_or(if cx.form == Form::Agent { Format::Text } else { Format::Json });
    let walk = Walk { cx, top: &top, obeys_ignore_files: gitignore };
    let call = ("directory_tree", printable_path(top.shown()), &args.exclude_patterns, args.depth, gitignore);
    let mut page = Page::<Option<usize>>::open(cx, &call, args.cursor, |sought| walk.seek(sought))?;
    let (start, asked) = (page.start.key.clone(), args.depth.unwrap_or(usize::MAX));
    let depth = page.start.carried.unwrap_or(asked).min(asked).max(1);
    let levels = Levels { exclusions: Exclusions::new(&args.exclude_patterns)?, depth: depth.into() };
    let limit = cx.payload_bytes() - "[\n]".len();
    let mut tree = Tree { levels: &levels, format, limit, nodes: Vec::new(), bytes: 0 };
    // A page that starts inside a folder shows the way there again.
    let way = start.0.iter().filter(|&&byte| byte == 0).count();
    for (index, name) in start.names().take(way).enumerate() {
        let _ = tree.add(Node::new(format, name, index + 1, true));
    }
    let (mut skipped, mut next) = (Skipped::default(), None);
    let end = walk.run(&start, &levels, |key, event| match event {
        Event::Found(kind) => {
            let flow = tree.add(Node::new(format, key.name(), key.names().count(), kind == Kind::Directory));
            next = flow.is_break().then_some(key);
            flow
        }
        Event::Skipped(reason) => {
            let reason = if reason == Skip::Ignored { Skip::IgnoredMatch } else { reason };
            note_skipped(&mut tree, &mut skipped, reason, key);
            ControlFlow::Continue(())
        }
    })?;
    if next.is_some() && tree.nodes.is_empty() {
        return Err(Error::refused("The reply limit is too small for one entry of a tree. Use list_directory."));
    }
    let shown = Some(levels.depth()).filter(|shown| *shown < asked);
    if let Some(key) = if let End::OutOfTime(key) = end { Some(key) } else { next } {
        page.stop_at(key, shown);
    }
    // With exclusions or ignored entries, a tree can be empty though its folder is not.
    let mut is_empty = page.found_nothing() && tree.nodes.is_empty();
    if is_empty {
        top.list(|_, _| {
            is_empty = false;
            ControlFlow::Break(())
        })?;
    }
    let mut reply = page.finish_with(format.render(&tree.nodes, levels.depth()));
    if let Some(depth) = shown {
        let hint = if format == Format::Json { ", or use format \"text\", which holds more" } else { "" };
        let notice = format!("Shown to depth {depth}, since more does not fit. Ask for a subfolder{hint}.");
        reply = reply.field("truncated", true).field("depth", depth).notice(notice);
    }
    Ok(say_if_empty(skipped.tell(reply, false), is_empty))
}

fn note_skipped(tree: &mut Tree, skipped: &mut Skipped, reason: Skip, key: Key) {
    let depth = key.names().count();
    if matches!(reason, Skip::UnreadableFolder | Skip::TooDeep)
        && let Some(folder) = tree.nodes.last_mut().filter(|node| node.depth == depth)
    {
        folder.is_unread = true;
    }
    if depth <= tree.levels.depth() {
        skipped.add(reason, key);
    }
}
