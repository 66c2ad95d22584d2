//! What a plan moves, copies and deletes, in a few lines: each one if they are few, and else by folder with an example.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use batas_boundary::{Kind, Location};

use crate::{
    counted,
    plan::{Data, Places, Plan, Step, parent},
};

const MOST_LISTED: usize = 20;
const MOST_FOLDERS: usize = 12;

struct Item<'a> {
    verb: &'static str,
    from: &'a Location,
    to: Option<&'a Location>,
    kind: Kind,
}

/// Whether a step's diff has something to show.
pub fn writes_text(step: &Step) -> bool {
    step.is_rewrite() || step.new_content().is_some_and(|new| !matches!(new.data, Data::Disk(_)))
}

pub fn is_long(plan: &Plan) -> bool {
    items(plan).len() > MOST_LISTED
}

fn items(plan: &Plan) -> Vec<Item<'_>> {
    let tops: HashSet<_> = plan.tops().into_iter().map(Location::path).collect();
    let mut items = Vec::new();
    for step in &plan.steps {
        let (verb, from) = match (&step.from, step.new_content().map(|new| &new.data)) {
            (Some(from), _) if step.is_move => ("move", from),
            (Some(from), _) if step.to.is_none() && tops.contains(&from.path()) => ("delete", from),
            (None, Some(Data::Disk(original))) => ("copy", original),
            _ => continue,
        };
        items.push(Item { verb, from, to: step.to.as_ref(), kind: step.kind });
    }
    items
}

pub fn lines(places: &Places, plan: &Plan) -> Vec<String> {
    let items = items(plan);
    if items.len() <= MOST_LISTED {
        return items.iter().map(|item| format!("{} {}", item.verb, item.shown(places))).collect();
    }
    // Folders give way to those above them until few enough are left.
    let mut depth = items.iter().map(|item| item.folder().iter().count()).max().unwrap_or(0);
    let groups = loop {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for item in &items {
            let folder: PathBuf = item.folder().iter().take(depth).collect();
            groups.entry((item.verb, &item.place().directory, folder)).or_default().push(item);
        }
        if groups.len() <= MOST_FOLDERS || depth == 0 {
            break groups;
        }
        depth -= 1;
    };
    groups.into_iter().map(|((.., folder), items)| line(places, folder, &items)).collect()
}

fn line(places: &Places, folder: PathBuf, items: &[&Item]) -> String {
    let first = items[0];
    if items.len() == 1 {
        return format!("{} {}", first.verb, first.shown(places));
    }
    let folders = items.iter().filter(|item| item.kind == Kind::Directory).count() as u64;
    let counts = [(items.len() as u64 - folders, "file", "files"), (folders, "folder", "folders")];
    let counts: Vec<_> = counts.into_iter().filter(|it| it.0 > 0).map(|it| counted(it.0, it.1, it.2)).collect();
    let spread = items.iter().map(|item| item.folder()).collect::<HashSet<_>>().len();
    let (folder, spread) =
        if spread > 1 { (folder, format!("{spread} folders in ")) } else { (first.folder().into(), String::new()) };
    format!(
        "{} {} {} {spread}{}/, such as {}",
        first.verb,
        counts.join(" and "),
        if first.to.is_some() { "to" } else { "from" },
        places.shown(&first.place().with_beneath(folder)),
        first.shown(places),
    )
}

impl Item<'_> {
    fn place(&self) -> &Location {
        self.to.unwrap_or(self.from)
    }

    fn folder(&self) -> &Path {
        parent(&self.place().beneath)
    }

    fn shown(&self, places: &Places) -> String {
        let shown = |location| places.shown(location) + if self.kind == Kind::Directory { "/" } else { "" };
        self.to.map_or_else(|| shown(self.from), |to| format!("{} -> {}", shown(self.from), shown(to)))
    }
}
