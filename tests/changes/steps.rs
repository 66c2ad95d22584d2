//! Random steps for `apply_changes`, beside a model of what they do. There are few names, so the steps keep meeting:
//! swaps, moves within moved folders, and files that give way to folders all come up by themselves.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use super::model::{Item, Items, Model};

const NAMES: [&str; 4] = ["a", "b", "one", "two"];

impl Model {
    /// Changes the model, and gives the steps that do the same.
    pub fn steps(&mut self, random: &mut Rng, count: usize) -> Vec<Value> {
        let mut steps = Vec::new();
        while steps.len() < count {
            steps.extend(self.attempt_steps(random).unwrap_or_default());
        }
        steps
    }

    /// A step that has to be refused, whatever the tree holds.
    pub fn bad_step(&self, random: &mut Rng) -> Value {
        let (top, absent) = (&self.tops[0], self.tops[0].join("absent"));
        let steps = [
            json!({"op": "delete", "path": absent}),
            json!({"op": "move", "path": absent, "destination": top.join("free")}),
            json!({"op": "edit", "path": absent, "edits": [{"oldText": "a", "newText": "b"}]}),
            json!({"op": "write", "path": top.join("../outside/new"), "content": "text"}),
            json!({"op": "write", "path": absent}),
        ];
        random.choice(steps).unwrap()
    }

    fn attempt_steps(&mut self, random: &mut Rng) -> Option<Vec<Value>> {
        let (entry, other) = (self.pick(random, |_| true), self.pick(random, |_| true));
        let (file, free) = (self.pick(random, |item| matches!(item, Item::File(_))), self.free_path(random));
        let text = format!("text {}\n", random.u32(..));
        let step = match random.u8(..10) {
            0 => self.write(&free?, text),
            1 => self.write(&file?, text),
            2 => {
                self.text(file.as_ref()?).push_str(&text);
                json!({"op": "append", "path": file, "content": text})
            }
            3 => {
                self.put(free.as_ref()?, Items::from([(PathBuf::new(), Item::Folder)]));
                json!({"op": "mkdir", "path": free})
            }
            4 | 5 => {
                let (entry, free) = entry.zip(free).filter(|(entry, free)| !free.starts_with(entry))?;
                self.relocate(&entry, &free)
            }
            6 => {
                // A link that is named itself would be followed.
                let entry = entry.filter(|entry| self.items[entry] != Item::Link && self.items.len() < 60);
                let (entry, free) = entry.zip(free).filter(|(entry, free)| !free.starts_with(entry))?;
                let copy = self.clone().lift(&entry);
                self.put(&free, copy);
                json!({"op": "copy", "path": entry, "destination": free})
            }
            7 => self.delete(&entry?),
            8 => {
                let (a, b) = entry.zip(other).filter(|(a, b)| !a.starts_with(b) && !b.starts_with(a))?;
                let third = self.tops[0].join("third");
                return Some(vec![self.relocate(&a, &third), self.relocate(&b, &a), self.relocate(&third, &b)]);
            }
            _ => return Some(vec![self.delete(file.as_ref()?), self.write(&file?.join("a"), text)]),
        };
        Some(vec![step])
    }

    fn pick(&self, random: &mut Rng, is_wanted: impl Fn(&Item) -> bool) -> Option<PathBuf> {
        let wanted = self.items.iter().filter(|(path, item)| is_wanted(item) && !self.tops.contains(path));
        random.choice(wanted.map(|(path, _)| path.clone()).collect::<Vec<_>>())
    }

    /// A path that nothing has, whose parent may be missing too.
    fn free_path(&self, random: &mut Rng) -> Option<PathBuf> {
        let folders: Vec<_> = self.items.iter().filter(|(_, item)| **item == Item::Folder).collect();
        let path = random.choice(folders)?.0.join(random.choice(NAMES)?);
        let is_free = !self.items.contains_key(&path);
        is_free.then(|| if random.u8(..4) == 0 { path.join("b") } else { path })
    }

    fn write(&mut self, path: &Path, text: String) -> Value {
        self.put(path, Items::from([(PathBuf::new(), Item::File(text.clone()))]));
        json!({"op": "write", "path": path, "content": text})
    }

    fn relocate(&mut self, from: &Path, to: &Path) -> Value {
        let items = self.lift(from);
        self.put(to, items);
        json!({"op": "move", "path": from, "destination": to})
    }

    fn delete(&mut self, path: &Path) -> Value {
        self.lift(path);
        json!({"op": "delete", "path": path, "recursive": true})
    }

    /// Takes an entry out, with its paths made relative to it.
    fn lift(&mut self, entry: &Path) -> Items {
        self.take(entry).into_iter().map(|(path, item)| (path.strip_prefix(entry).unwrap().to_owned(), item)).collect()
    }

    fn put(&mut self, at: &Path, items: Items) {
        self.items.entry(at.parent().unwrap().to_owned()).or_insert(Item::Folder);
        self.items.extend(items.into_iter().map(|(path, item)| (at.iter().chain(&path).collect(), item)));
    }
}
