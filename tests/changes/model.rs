//! Random changes that must succeed, beside a model of what they do.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use serde_json::{Value, json};

use super::rig::{edit, walk};

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    File(String),
    Folder,
    Link,
}

pub type Items = BTreeMap<PathBuf, Item>;

#[derive(Clone)]
pub struct Model {
    pub items: Items,
    pub tops: Vec<PathBuf>,
    serial: u32,
}

impl Model {
    /// Makes a few files in `top`. Entries are also moved to and from `other`.
    pub fn seeded(top: &Path, other: Option<&Path>) -> Self {
        fs::create_dir_all(top.join("a/b")).unwrap();
        for name in ["one", "two", "a/three", "a/b/four"] {
            fs::write(top.join(name), format!("head mark0\r\n{name}\n")).unwrap();
        }
        symlink("three", top.join("a/link")).unwrap();
        Self::of([top].into_iter().chain(other).map(Path::to_owned).collect())
    }

    pub fn of(tops: Vec<PathBuf>) -> Self {
        Self { items: read(&tops), tops, serial: 0 }
    }

    /// Changes the model, and gives the call that does the same.
    pub fn change(&mut self, random: &mut Rng, most_bytes: usize) -> (&'static str, Value) {
        loop {
            self.serial += 1;
            if let Some(call) = self.attempt(random, most_bytes) {
                return call;
            }
        }
    }

    fn attempt(&mut self, random: &mut Rng, most_bytes: usize) -> Option<(&'static str, Value)> {
        let serial = self.serial;
        let mut pick = |wanted: &dyn Fn(&PathBuf, &Item) -> bool| {
            random
                .choice(self.items.iter().filter(|(path, item)| wanted(path, item)).collect::<Vec<_>>())
                .map(|found| found.0.clone())
        };
        let fresh = pick(&|_, item| *item == Item::Folder)?.join(format!("n{serial}"));
        let file = pick(&|_, item| matches!(item, Item::File(_)));
        let entry = pick(&|path, _| !self.tops.contains(path));
        let filler =
            format!("line {serial} é\n").repeat(if random.u8(..3) == 0 { random.usize(1..most_bytes / 12) } else { 2 });
        let text = format!("head mark0\n{filler}");
        Some(match random.u8(..9) {
            kind @ (0 | 1) => {
                let path = if kind == 0 { fresh } else { file? };
                self.items.insert(path.clone(), Item::File(text.clone()));
                ("write_file", json!({"path": path, "content": text}))
            }
            2 => {
                self.text(file.as_ref()?).push_str(&filler);
                ("append_file", json!({"path": file, "content": filler}))
            }
            3 => {
                self.text(file.as_ref()?).insert_str(0, &format!("{serial} "));
                let rest = self.text(file.as_ref()?).split_once(' ')?.1.split_once("head")?.0.to_owned() + "head";
                ("edit_file", edit(file?.to_str()?, &rest, &format!("{serial} {rest}")))
            }
            4 => {
                self.items.extend([(fresh.clone(), Item::Folder), (fresh.join("inner"), Item::Folder)]);
                ("create_directory", json!({"path": fresh.join("inner")}))
            }
            5 => {
                self.items.insert(fresh.clone(), self.items[file.as_ref()?].clone());
                ("copy_file", json!({"source": file, "destination": fresh}))
            }
            6 => {
                let entry = entry.filter(|entry| !fresh.starts_with(entry))?;
                for (path, item) in self.take(&entry) {
                    self.items.insert(fresh.iter().chain(path.strip_prefix(&entry).ok()?).collect(), item);
                }
                ("move_file", json!({"source": entry, "destination": fresh}))
            }
            7 => {
                self.take(entry.as_ref()?);
                ("delete_path", json!({"path": entry, "recursive": true}))
            }
            _ => {
                let top = self.tops.iter().find(|top| file.as_ref().is_some_and(|file| file.starts_with(top)))?;
                let marked = format!("mark{serial}-");
                for (_, item) in self.items.iter_mut().filter(|(path, _)| path.starts_with(top)) {
                    if let Item::File(text) = item {
                        *text = text.replace("mark", &marked);
                    }
                }
                ("replace_in_files", json!({"path": top, "pattern": "mark", "replacement": marked}))
            }
        })
    }

    pub fn text(&mut self, file: &Path) -> &mut String {
        let Some(Item::File(text)) = self.items.get_mut(file) else { panic!("{file:?} is not a file") };
        text
    }

    pub fn take(&mut self, entry: &Path) -> Items {
        self.items.extract_if(.., |path, _| path.starts_with(entry)).collect()
    }
}

pub fn read(tops: &[PathBuf]) -> Items {
    let item = |path: &Path| match path.symlink_metadata().unwrap() {
        meta if meta.is_file() => Item::File(String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()),
        meta if meta.is_dir() => Item::Folder,
        _ => Item::Link,
    };
    tops.iter().flat_map(|top| walk(top)).map(|path| (path.clone(), item(&path))).collect()
}
