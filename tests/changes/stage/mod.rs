//! `--stage`, `batas apply` and `batas discard`.

mod approval;
mod durability;
mod format;
mod policy;
mod random;
mod tools;

use std::{path::Path, process::Output};

use serde_json::{Value, json};

use super::model::{Item, Items};
use crate::support::{Disk, Server};

impl Disk {
    fn serve_staged(&self, more: &[&str]) -> Server {
        self.serve(&[&["--stage", "project"], more].concat())
    }

    /// What a command prints, which must succeed.
    #[track_caller]
    fn approve(&self, arguments: &[&str]) -> String {
        succeeded(self.run(arguments))
    }

    /// The message of a command that must exit with status 1.
    #[track_caller]
    fn fail_to_approve(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn move_step(path: &str, destination: &str) -> Value {
    json!({"op": "move", "path": path, "destination": destination})
}

fn swap(a: &str, b: &str) -> Value {
    json!([move_step(a, "third"), move_step(b, a), move_step("third", b)])
}

/// A folder as the reading tools give it. The models' links are known by `expected`, since listings call them files.
fn view(server: &mut Server, top: &Path, expected: &Items) -> Items {
    let (mut items, mut folders) = (Items::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for line in server.pages("list_directory", json!({"path": folder})).join("\n").lines() {
            let (kind, name) = line.split_once(' ').unwrap();
            let path = folder.join(name);
            if expected.get(&path) == Some(&Item::Link) {
                items.insert(path, Item::Link);
            } else if kind == "[DIR]" {
                folders.push(path);
            } else {
                let text = server.pages("read_text_file", json!({"path": path})).concat();
                items.insert(path, Item::File(text));
            }
        }
        items.insert(folder, Item::Folder);
    }
    items
}
