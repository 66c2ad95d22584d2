//! Under random changes, by batas and by another program, a server with an index answers as one without.

use std::{collections::BTreeMap, fs, path::PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{assert_same, grep, holds, indexes, let_files_settle, opened_during, wait_for_builder};
use crate::{
    changes::rig::{count, walk},
    documents::make::pdf_of,
    support::{Disk, SECRET, Server},
};

/// All of one length, so that one can take another's place without a change of size.
const WORDS: [&str; 8] = ["almond", "Banana", "cherry", "damson", "endive", "fennel", "garlic", "hummus"];
const FOLDERS: [&str; 4] = ["a", "a/deep", "b", "c"];
const NAMES: [&str; 7] = ["one", "two", "three", "four.key", "five", "six", "paper.pdf"];
/// Each set of rules, with what it keeps out of its index.
const RULES: [(&[&str], &[&str]); 3] = [
    (&["--no-safe", "--deny", "vault"], &["vault/", SECRET]),
    (&["--no-safe"], &[]),
    (&["--safe", "--deny", "vault", "--deny", "*.key"], &["vault/", SECRET, ".key", ".env"]),
];

struct World {
    disk: Disk,
    random: Rng,
}

impl World {
    fn word(&mut self) -> &'static str {
        self.random.choice(WORDS).unwrap()
    }

    fn path(&mut self) -> String {
        format!("{}/{}", self.random.choice(FOLDERS).unwrap(), self.random.choice(NAMES).unwrap())
    }

    fn text(&mut self) -> String {
        (0..self.random.usize(1..3)).map(|_| format!("{} {}\n", self.word(), self.word())).collect()
    }

    fn write(&mut self) {
        let (path, text) = (self.path(), self.text());
        let content = match self.random.usize(..8) {
            _ if path.ends_with(".pdf") => pdf_of(text.lines()),
            0 => [b"\0", text.as_bytes()].concat(),
            _ => text.into_bytes(),
        };
        self.disk.write(&format!("project/{path}"), content);
    }

    fn existing_file(&mut self) -> PathBuf {
        let mut files = walk(&self.disk.top.join("project"));
        files.retain(|path| path.is_file() && NAMES.iter().any(|name| path.ends_with(name)));
        files.sort();
        self.random.choice(files).unwrap()
    }

    /// Gives a file other words in place, with its size and its modification time as they were.
    fn rewrite_unseen(&mut self) {
        let path = self.existing_file();
        let (mut bytes, modified) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        for at in 0..bytes.len() {
            if let Some(old) = WORDS.iter().find(|word| bytes[at..].starts_with(word.as_bytes())) {
                bytes[at..at + old.len()].copy_from_slice(self.word().as_bytes());
            }
        }
        fs::write(&path, bytes).unwrap();
        fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    }

    fn change_from_outside(&mut self, kind: usize) {
        match kind {
            0 | 1 => self.rewrite_unseen(),
            2 => fs::rename(self.existing_file(), self.existing_file()).unwrap(),
            3 => fs::remove_file(self.existing_file()).unwrap(),
            4 => {
                let [b, c, aside] = ["project/b", "project/c", "aside"].map(|folder| self.disk.mkdir(folder));
                [(&b, &aside), (&c, &b), (&aside, &c)].into_iter().for_each(|(from, to)| fs::rename(from, to).unwrap());
            }
            _ => self.write(),
        }
    }

    /// Many of these are refused, which changes nothing.
    fn change_through(&mut self, server: &mut Server) {
        let (path, other, text) = (self.path(), self.path(), self.text());
        match self.random.usize(..7) {
            0 => server.write(&path, &text),
            1 => server.append(&path, &text),
            2 => server.transfer("move_file", &path, &other),
            3 => server.transfer("move_file", self.random.choice(FOLDERS).unwrap(), "moved"),
            4 => server.delete(&path),
            5 => server.replace(self.word(), self.word()),
            _ => server.undo(None),
        };
    }

    fn search(&mut self) -> Value {
        let (a, b) = (self.word(), self.word());
        let mut arguments = match self.random.usize(..6) {
            0 => grep(&format!("{a} {b}"), json!({"literal": true})),
            1 => grep(&format!("{a} {b}|{b} {a}"), json!({"context": 1})),
            2 => grep(&a.to_uppercase(), json!({"ignoreCase": true, "wholeWord": true})),
            3 => grep(&format!(r"{a}\s+{b}"), json!({"multiline": true})),
            4 => grep(&format!("^{a}.*"), json!({"include": ["t*", "*.pdf"]})),
            _ => grep(a, json!({})),
        };
        arguments["output"] = self.random.choice(["lines", "lines", "files", "count", "matches"]).into();
        arguments["documents"] = self.random.bool().into();
        arguments
    }

    fn compare(&mut self, plain: &mut Server, indexed: &mut Server) {
        for word in WORDS {
            assert_same(plain, indexed, grep(word, json!({"documents": true})));
        }
        for _ in 0..8 {
            assert_same(plain, indexed, self.search());
        }
    }
}

fn stay_equal(seed: u64, options: &[&str]) {
    let mut world = World { disk: Disk::new(), random: Rng::with_seed(seed) };
    (0..40).for_each(|_| world.write());
    world.disk.write("project/vault/notes", format!("{SECRET} almond\n"));
    world.disk.write("project/vault/deed.pdf", pdf_of([format!("{SECRET} almond")]));
    world.disk.write("project/.env", "almond\n");
    world.disk.write("project/untouched", "none of the words\n");
    let mut rules_by_index = BTreeMap::new();
    for round in 0..count("BATAS_INDEX_ROUNDS", 6) as usize {
        let (rules, denied) = RULES[round % RULES.len()];
        let arguments = [options, rules, &["--max-reply-bytes", "900", "project"]].concat();
        let mut plain = world.disk.serve(&arguments);
        let mut indexed = world.disk.serve(&[&["--index"], &arguments[..]].concat());
        // The index of these rules, if there is one, is from before the changes of the last rounds.
        let_files_settle(&world.disk);
        world.compare(&mut plain, &mut indexed);
        let is_in_use = (0..100).any(|_| {
            wait_for_builder(&indexed.child);
            let search = || drop(indexed.call("grep_files", grep("almond", json!({"ignoreCase": true}))));
            !opened_during(&world.disk.path("project"), search).contains("untouched")
        });
        assert!(is_in_use, "the index spares nothing");

        (0..7).for_each(|kind| world.change_from_outside(kind));
        world.compare(&mut plain, &mut indexed);
        (0..6).for_each(|_| world.change_through(&mut indexed));
        world.compare(&mut plain, &mut indexed);

        for index in indexes(&world.disk) {
            let denied = *rules_by_index.entry(index.clone()).or_insert(denied);
            denied.iter().for_each(|words| assert!(!holds(&index, words), "{words} is in an index that denies it"));
            // A search under rules that deny a document removes its text from every index.
            assert!(!denied.is_empty() || (holds(&index, "vault/notes") && (round > 0 || holds(&index, SECRET))));
        }
    }
    assert_eq!(rules_by_index.len(), RULES.len());
}

#[test]
fn indexed_and_plain_results_stay_equal() {
    stay_equal(count("BATAS_INDEX_SEED", 1), &[]);
}

#[test]
fn indexed_and_plain_results_stay_equal_under_a_stage() {
    stay_equal(count("BATAS_INDEX_SEED", 2), &["--stage", "--agent"]);
}
