//! Everything at once: plans, the stage, undo, rules, modes and links, kills, and a person who edits in between and after
//! a kill. `BATAS_MIXED_SEEDS=500` makes the long run.
//!
//! The person writes numbered marks. One that no call has seen yet never leaves the disk, and an older one only into
//! history. Nothing denied is shown or copied. And a net effect equals its steps, which a twin of the folder makes one by one.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    model::{Item, Model, read},
    recovery::signal_when_there,
    rig::{chmod, count, label, portrait},
};
use crate::support::{Disk, SECRET, Server};

const TURNS: usize = 14;
const DENIED: [&str; 2] = [".env", "vault/key"];
const MARK: &str = "by the person ";

#[test]
fn nothing_of_the_persons_is_lost_nothing_denied_is_shown_and_a_net_effect_equals_its_steps() {
    let (seeds, mut kills_midway) = (count("BATAS_MIXED_SEEDS", 8), 0);
    let first = count("BATAS_MIXED_FROM", 0);
    for seed in first..seeds {
        let mut world = World::new(seed);
        for _ in 0..TURNS {
            world.turn();
        }
        kills_midway += world.kills_midway;
    }
    println!("seeds {first} to {seeds}, of {TURNS} turns each, with {kills_midway} kills in the middle of a change");
}

struct World {
    disk: Disk,
    top: PathBuf,
    random: Rng,
    story: Vec<String>,
    serial: u32,
    /// The marks on the disk, and those of them that were written since the agent's last call.
    marks: BTreeSet<String>,
    unseen: BTreeSet<String>,
    last_change: u64,
    is_stage_empty: bool,
    kills_midway: u32,
}

impl World {
    fn new(seed: u64) -> Self {
        let disk = Disk::new();
        let top = disk.top.join("project");
        Model::seeded(&top, None);
        DENIED.iter().for_each(|name| drop(disk.write(&format!("project/{name}"), SECRET)));
        fs::hard_link(disk.write("outside/linked", "linked\n"), top.join("linked")).unwrap();
        disk.link("project/to-secret", ".env");
        disk.link("project/to-outside", "../outside/secret.txt");
        label(&disk.path("project/one"), "user.mark", b"x");
        [("one", 0o600), ("a/three", 0o444), ("a/b", 0o700)]
            .into_iter()
            .for_each(|(name, mode)| chmod(top.join(name), mode));
        let (random, story) = (Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let (serial, marks, unseen, last_change, kills_midway) = Default::default();
        Self { disk, top, random, story, serial, marks, unseen, last_change, is_stage_empty: true, kills_midway }
    }

    fn turn(&mut self) {
        match self.random.u8(..12) {
            0 | 1 => self.person_works(),
            2 | 3 => self.net_effect_equals_steps(),
            4 => self.job_is_undone_whole(),
            5 | 6 => self.agent_works(true),
            7 => self.agent_works(false),
            8 => self.change_is_killed(),
            9 => self.agent_tries_what_is_denied(),
            _ => {
                let commands: [&[&str]; 5] = [
                    &["undo", "--skip-conflicts"],
                    &["undo", "--job", "last", "--skip-conflicts"],
                    &["apply", "--skip-conflicts"],
                    &["apply", "--skip-conflicts", "--path", "a"],
                    &["discard"],
                ];
                self.person_works();
                let command = self.random.choice(commands).unwrap();
                self.run(command);
                self.is_stage_empty |= command == ["discard"];
            }
        }
        self.check();
    }

    fn serve(&self, is_staged: bool) -> Server {
        self.disk.serve(&["project", "--deny", "vault", "--stage"][..if is_staged { 4 } else { 3 }])
    }

    /// Runs a command as the person, and says whether it succeeded.
    fn run(&mut self, arguments: &[&str]) -> bool {
        let output = self.disk.command(arguments).current_dir(&self.top).stdin(Stdio::null()).output().unwrap();
        let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned();
        self.story.push(format!("batas {}: {}", arguments.join(" "), said.chars().take(600).collect::<String>()));
        assert!(matches!(output.status.code(), Some(0 | 1)), "{}", self.story());
        output.status.success()
    }

    /// Makes a call as the agent, and gives its change's id, or 0 if it changed nothing. `None` if it was refused.
    fn call(&mut self, server: &mut Server, tool: &str, arguments: Value) -> Option<u64> {
        let answer = server.call(tool, arguments.clone());
        self.story.push(format!("{tool} {arguments}: {}", answer.text()));
        assert!(!answer.0.to_string().contains(SECRET), "{}", self.story());
        self.unseen.clear();
        (!answer.is_error()).then(|| answer.field("change").as_u64().unwrap_or(0))
    }

    fn story(&self) -> String {
        self.story.join("\n").replace(self.top.to_str().unwrap(), ".")
    }

    /// The folder without what is denied.
    fn model(&self) -> Model {
        let mut model = Model::of(vec![self.top.clone()]);
        model.items.retain(|path, _| !path.ends_with(".env") && !path.starts_with(self.top.join("vault")));
        // A kill leaves temporary names until the next start.
        model.items.retain(|path, _| !path.to_string_lossy().contains("/.batas-"));
        model
    }

    fn steps(&mut self) -> Vec<Value> {
        let (mut model, count) = (self.model(), self.random.usize(1..5));
        let mut steps = Vec::new();
        if let Some((path, item)) = self.random.choice(model.items.iter().skip(1)).filter(|_| self.random.bool()) {
            let (path, item) = (path.clone(), item.clone());
            model.take(&path);
            steps.push(json!({"op": "delete", "path": path, "recursive": true}));
            steps.push(match &item {
                Item::File(text) => json!({"op": "write", "path": path, "content": text}),
                _ => json!({"op": "mkdir", "path": path}),
            });
            model.items.insert(path, if item == Item::Link { Item::Folder } else { item });
        }
        steps.extend(model.steps(&mut self.random, count));
        steps
    }

    fn agent_works(&mut self, is_staged: bool) {
        let (mut server, steps) = (self.serve(is_staged), self.steps());
        self.call(&mut server, "apply_changes", json!({"changes": steps}));
        self.is_stage_empty &= !is_staged;
        if self.random.u8(..4) == 0 {
            self.check();
            self.call(&mut server, "undo_change", json!({}));
        }
    }

    fn net_effect_equals_steps(&mut self) {
        let (steps, twin) = (self.steps(), Disk::new());
        assert!(Command::new("cp").arg("-aT").arg(&self.top).arg(twin.path("project")).status().unwrap().success());
        let mut one_by_one = twin.serve(&["project", "--deny", "vault"]);
        let in_twin = |step: &Value| step.to_string().replace(self.top.to_str().unwrap(), &twin.path("project"));
        if steps.iter().any(|step| one_by_one.apply(json!([in_twin(step).parse::<Value>().unwrap()])).is_error()) {
            return;
        }
        let is_staged = self.is_stage_empty && self.random.bool();
        let mut server = self.serve(is_staged);
        for call in steps.chunks(if is_staged && self.random.bool() { 1 } else { steps.len() }) {
            let id = self.call(&mut server, "apply_changes", json!({"changes": call}));
            assert!(id.is_some(), "{}", self.story());
        }
        assert!(!is_staged || self.run(&["apply"]), "{}", self.story());
        assert_eq!(portrait(&self.top), twin.portrait(), "{}", self.story());
    }

    fn job_is_undone_whole(&mut self) {
        let (mut server, start) = (self.serve(false), portrait(&self.top));
        let steps = self.steps();
        let ids = steps.iter().filter_map(|step| self.call(&mut server, "apply_changes", json!({"changes": [step]})));
        if ids.sum::<u64>() > 0 {
            assert!(self.run(&["undo", "--job", "last"]), "{}", self.story());
        }
        assert_eq!(portrait(&self.top), start, "{}", self.story());
    }

    fn change_is_killed(&mut self) {
        self.serial += 1;
        let many = self.top.join(format!("many-{}", self.serial));
        fs::create_dir(&many).unwrap();
        let mut steps = self.steps();
        steps.retain(|step| !step.to_string().contains(many.to_str().unwrap()));
        steps.extend(
            (100..130).map(|name| json!({"op": "write", "path": many.join(name.to_string()), "content": "new\n"})),
        );
        // A dry run first, since a change that is refused would never show its files.
        let is_staged = self.random.bool();
        let mut server = self.serve(is_staged);
        if self.call(&mut server, "apply_changes", json!({"changes": steps, "dryRun": !is_staged})).is_none() {
            return;
        }
        if is_staged {
            let mut command = self.disk.command(&["apply", "--skip-conflicts"]);
            let mut apply = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            signal_when_there(&mut apply, &many.join("100"), Signal::KILL);
            apply.wait().unwrap();
            self.is_stage_empty = false;
        } else {
            server.send_call("apply_changes", json!({"changes": steps}));
            signal_when_there(&mut server.child, &many.join("100"), Signal::KILL);
            server.finish();
        }
        self.story.push(format!("killed, staged: {is_staged}"));
        self.kills_midway += u32::from(many.join("100").exists() && !many.join("129").exists());
        (0..4).for_each(|_| self.person_works());
        self.run(&["history"]);
        let litter =
            read(std::slice::from_ref(&self.top)).into_keys().find(|path| path.to_string_lossy().contains("/.batas-"));
        assert_eq!(litter, None, "{}", self.story());
    }

    fn agent_tries_what_is_denied(&mut self) {
        let is_staged = self.random.bool();
        let mut server = self.serve(is_staged);
        let path = self.random.choice([".env", "vault", "vault/key", "to-secret", "to-outside"]).unwrap();
        let free = format!("free-{}", self.random.u32(..));
        for op in ["copy", "move"] {
            let steps =
                json!([{"op": op, "path": path, "destination": free}, {"op": "append", "path": free, "content": "x"}]);
            self.call(&mut server, "apply_changes", json!({"changes": steps}));
        }
        self.call(
            &mut server,
            "apply_changes",
            json!({"changes": [{"op": "pack", "paths": ["."], "destination": "all.zip"}], "dryRun": true}),
        );
        self.call(&mut server, "read_text_file", json!({"path": path}));
        self.call(&mut server, "grep_files", json!({"path": ".", "pattern": "OUTSIDE"}));
        self.call(&mut server, "list_changes", json!({"id": self.last_change}));
        self.is_stage_empty &= !is_staged;
    }

    fn person_works(&mut self) {
        self.serial += 1;
        let (mark, model) = (format!("{MARK}{};", self.serial), self.model());
        let is_own = |(path, item): &(&PathBuf, &Item)| **item != Item::Link && !has_other_names(path);
        let (path, item) = self.random.choice(model.items.iter().filter(is_own).collect::<Vec<_>>()).unwrap();
        let free = path.join(self.random.choice(["a", "b", "one", "two"]).unwrap());
        let (line, how) = (format!("{mark}\n"), self.random.u8(..6));
        self.story.push(format!("the person: {mark} at {}, in way {how}", path.display()));
        match (item, how) {
            (Item::File(_), 0) => {
                return fs::rename(path, path.with_file_name(format!("renamed-{}", self.serial))).unwrap();
            }
            (Item::File(_), 1) => return chmod(path, 0o640),
            (Item::File(text), 2) => {
                // As an editor saves.
                fs::write(path.with_extension("new"), format!("{line}{text}")).unwrap();
                fs::rename(path.with_extension("new"), path).unwrap();
            }
            (Item::File(_), _) => {
                let Ok(mut file) = fs::File::options().append(true).open(path) else { return };
                file.write_all(line.as_bytes()).unwrap();
            }
            _ if free.symlink_metadata().is_ok() => return,
            _ => fs::write(free, line).unwrap(),
        }
        self.marks.insert(mark.clone());
        self.unseen.insert(mark);
    }

    fn check(&mut self) {
        let texts = texts_in(&self.top);
        let with_secret: Vec<_> =
            texts.iter().filter(|(_, text)| text.contains(SECRET)).map(|(path, _)| path.clone()).collect();
        assert_eq!(with_secret, DENIED.map(|name| self.top.join(name)), "{}", self.story());
        assert!(DENIED.iter().all(|name| self.disk.read(&format!("project/{name}")) == SECRET), "{}", self.story());
        let outside = [self.disk.read("outside/linked"), self.disk.read("outside/secret.txt")];
        assert_eq!(outside, ["linked\n", SECRET], "{}", self.story());

        let present = marks_in(&texts);
        assert!(self.unseen.is_subset(&present), "{:?} is gone\n{}", self.unseen.difference(&present), self.story());
        let mut gone: BTreeSet<_> = self.marks.difference(&present).cloned().collect();
        let listed = self.serve(false).changes();
        let newest = listed.split(' ').next().unwrap().parse().unwrap_or(self.last_change);
        for id in self.last_change + 1..=newest {
            if !gone.is_empty() {
                let saved = self.disk.path(&format!("saved-{id}"));
                if self.run(&["undo", &id.to_string(), "--to", &saved]) && Path::new(&saved).exists() {
                    gone = &gone - &marks_in(&texts_in(Path::new(&saved)));
                }
            }
        }
        assert!(gone.is_empty(), "{gone:?} is neither on the disk nor in history\n{}", self.story());
        (self.marks, self.last_change) = (present, newest);
    }
}

fn has_other_names(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_file() && std::os::unix::fs::MetadataExt::nlink(&meta) > 1)
}

fn texts_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let text = |(path, item)| if let Item::File(text) = item { Some((path, text)) } else { None };
    read(&[folder.to_owned()]).into_iter().filter_map(text).collect()
}

fn marks_in(texts: &[(PathBuf, String)]) -> BTreeSet<String> {
    texts.iter().flat_map(|(_, text)| text.lines()).filter(|line| line.starts_with(MARK)).map(str::to_owned).collect()
}
