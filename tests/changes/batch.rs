//! `apply_changes`: many steps as one change.

use std::{fs, os::unix::fs::MetadataExt};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    model::{self, Model},
    rig::{chmod, count},
};
use crate::support::{Disk, SECRET, Server, assert_has};

fn relocate(path: &str, destination: &str) -> Value {
    json!({"op": "move", "path": path, "destination": destination})
}

fn write(path: &str, content: &str) -> Value {
    json!({"op": "write", "path": path, "content": content})
}

#[test]
fn any_steps_give_the_models_tree_and_one_undo_gives_the_start() {
    let disk = Disk::new();
    // Another filesystem where there is one, so that moves have to copy.
    let other = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let other = other.path().canonicalize().unwrap();
    let mut model = Model::seeded(&disk.top.join("project"), Some(&other));
    let mut server = disk.serve(&["project", other.to_str().unwrap()]);
    for seed in 0..count("BATAS_RUNS", 60) {
        let (mut random, start, portrait) = (Rng::with_seed(seed), model.items.clone(), disk.portrait());
        let length = random.usize(1..25);
        let steps = model.steps(&mut random, length);
        let story =
            format!("seed {seed}: {start:#?}\n{}", steps.iter().map(|step| format!("{step}\n")).collect::<String>());

        let (mut spoilt, at) = (steps.clone(), random.usize(..=steps.len()));
        spoilt.insert(at, model.bad_step(&mut random));
        assert_has(server.apply(spoilt.into()).error(), &[&format!("Step {}:", at + 1)]);
        assert!(!server.call("apply_changes", json!({"changes": steps, "dryRun": true})).is_error(), "{story}");
        assert!(disk.portrait() == portrait && model::read(&model.tops) == start, "{story}");

        let applied = server.apply(steps.into());
        assert!(!applied.is_error() && model::read(&model.tops) == model.items, "{applied:?} {story}");
        let Some(id) = applied.field("change").as_u64() else { continue };
        let undone = server.undo(id);
        assert!(disk.portrait() == portrait && model::read(&model.tops) == start, "{undone:?} {story}");
        let redone = server.undo(undone.id());
        assert!(model::read(&model.tops) == model.items, "{redone:?} {story}");
    }
}

#[test]
fn a_refusal_names_each_wrong_step() {
    let disk = Disk::new();
    disk.write("project/a", "a");
    disk.write("project/secrets/.env", SECRET);
    let mut server = disk.serve(&["project", "--deny", ".env"]);
    let before = disk.portrait();
    let refused = server.apply(json!([
        write("new", "text"),
        relocate("absent", "b"),
        relocate("new", "a"),
        {"op": "copy", "path": "secrets", "destination": "copy"},
        relocate("secrets", "open/secrets"),
        {"op": "write", "path": "a"},
        {"op": "delete", "path": "a", "destination": "b"},
        {"op": "move", "paths": ["a", "new"], "destination": "folder"},
    ]));
    let wrong = ["Step 2: ENOENT", "Step 3: Destination already", "Step 4: Access denied", "Step 5: Access denied"];
    assert_has(refused.denied(), &wrong);
    assert_has(refused.denied(), &["Step 6: `write` needs `content`", "Step 7: `delete` takes no", "Step 8: Several"]);
    assert!(!refused.denied().contains("Step 1"));
    assert_eq!((disk.portrait(), server.changes().as_str()), (before, "No changes"));
}

#[test]
fn a_dry_run_shows_the_net_effect() {
    let disk = Disk::new();
    disk.write("project/a", "one\n");
    disk.write("project/old/b", "b");
    let steps = json!([
        write("passing", "text"),
        {"op": "delete", "paths": ["passing", "old"], "recursive": true},
        {"op": "edit", "path": "a", "edits": [{"oldText": "one", "newText": "two"}]},
        {"op": "append", "path": "a", "content": "three\n"},
        relocate("a", "2025/"),
    ]);
    let (before, mut server) = (disk.portrait(), disk.serve(&["project", "--hide-paths"]));
    let preview = server.call("apply_changes", json!({"changes": steps, "dryRun": true}));
    let list = "make project/2025/\nmove project/a -> project/2025/a\ndelete project/old/\n";
    assert_has(preview.ok(), &[list, "-one\n+two\n+three\n"]);
    assert!(!preview.ok().contains("passing") && disk.portrait() == before);
    let done = server.apply(steps);
    assert_eq!((done.field("count"), server.changes().lines().count()), (&json!(5), 1));
    assert_eq!(disk.read("project/2025/a"), "two\nthree\n");
}

#[test]
fn a_moved_folder_keeps_the_rules_of_its_old_name() {
    let disk = Disk::new();
    disk.write("project/config/keys", SECRET);
    let mut server = disk.serve(&["project", "--deny", "config/keys"]);
    let before = disk.portrait();
    for taken in ["free/keys", "free"] {
        let copy = json!({"op": "copy", "path": taken, "destination": "loot"});
        server.apply(json!([relocate("config", "free"), copy, relocate("free", "config")])).denied();
    }
    // A miss shows the nearest lines, so it would give the content away without any change.
    let miss = json!({"op": "edit", "path": "free/keys", "edits": [{"oldText": "OUTSIDE-SECRE?", "newText": ""}]});
    server.apply(json!([relocate("config", "free"), miss])).denied();
    let preview = json!([relocate("config", "free"), {"op": "append", "path": "free/keys", "content": "!"}]);
    server.call("apply_changes", json!({"changes": preview, "dryRun": true})).denied();
    assert_eq!(disk.portrait(), before);
}

#[test]
fn nothing_becomes_protected_by_a_copy_or_a_move_of_its_folder() {
    let disk = Disk::new();
    disk.write("project/plain/hooks/run", "text");
    let mut server = disk.serve(&["project", "--protect", "repo/hooks"]);
    let before = disk.portrait();
    server.apply(json!([{"op": "copy", "path": "plain", "destination": "repo"}])).denied();
    server.apply(json!([relocate("plain", "repo")])).denied();
    server.apply(json!([write("new/hooks/run", "text"), relocate("new", "repo")])).denied();
    assert_eq!(disk.portrait(), before);
}

#[test]
fn a_copied_folder_keeps_modes_and_follows_no_link() {
    let disk = Disk::new();
    chmod(disk.write("project/tree/run", "echo"), 0o4755);
    disk.link("project/tree/out", disk.path("outside"));
    disk.serve(&["project"]).apply(json!([{"op": "copy", "path": "tree", "destination": "backup/"}])).ok();
    assert_eq!(fs::metadata(disk.path("project/backup/tree/run")).unwrap().mode() & 0o7777, 0o755);
    assert!(disk.top.join("project/backup/tree/out").is_symlink());
}

#[test]
fn no_step_gets_round_a_disabled_tool() {
    let disk = Disk::new();
    disk.write("project/a", "text");
    let before = disk.portrait();
    for (tool, step) in [
        ("write_file", write("a", "new")),
        ("append_file", json!({"op": "append", "path": "a", "content": "new"})),
        ("edit_file", json!({"op": "edit", "path": "a", "edits": [{"oldText": "text", "newText": "new"}]})),
        ("create_directory", json!({"op": "mkdir", "path": "b"})),
        ("create_directory", write("b/c", "new")),
        ("move_file", relocate("a", "b")),
        ("copy_file", json!({"op": "copy", "path": "a", "destination": "b"})),
        ("delete_path", json!({"op": "delete", "path": "a"})),
    ] {
        disk.serve(&["project", "--disable-tool", tool]).apply(json!([step])).error();
    }
    disk.serve(&["project", "--no-history"]).apply(json!([{"op": "delete", "path": "a"}])).error();
    assert_eq!(disk.portrait(), before);
}

#[test]
fn expected_version_is_that_of_the_read_before_the_call() {
    let disk = Disk::new();
    disk.write("project/a", "one two");
    let mut server = disk.serve(&["project"]);
    let version = server.read("a").field("version").clone();
    let edit = |path, old| json!({"op": "edit", "path": path, "edits": [{"oldText": old, "newText": "x"}], "expectedVersion": version});
    server.apply(json!([edit("a", "one"), relocate("a", "b"), edit("b", "two")])).ok();
    assert_has(server.apply(json!([edit("b", "x x")])).error(), &["changed since"]);
    assert_eq!(disk.read("project/b"), "x x");
}

#[test]
fn a_call_that_the_system_refuses_at_the_end_is_reversed() {
    let disk = Disk::new();
    for name in ["a", "b", "gone/file", "text", "z/closed/keep"] {
        disk.write(&format!("project/{name}"), name);
    }
    let mut server = Server::start(disk.unprivileged(&["project"]));
    chmod(disk.path("project/z/closed"), 0o555);
    let before = disk.portrait();
    let refused = server.apply(json!([
        write("text", "new"),
        write("new/file", "new"),
        {"op": "delete", "path": "gone", "recursive": true},
        relocate("a", "c"),
        relocate("b", "a"),
        relocate("c", "z/closed/"),
    ]));
    assert_has(refused.error(), &["Permission denied"]);
    assert_eq!((disk.portrait(), server.changes().as_str()), (before, "No changes"));
    chmod(disk.path("project/z/closed"), 0o755);
}

#[test]
fn limits_are_refused_by_name() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let many = vec![json!({"op": "mkdir", "path": "a"}); 10_001];
    assert_has(server.apply(many.clone().into()).error(), &["10,000"]);
    assert_has(server.call("create_directory", json!({"path": "d/".repeat(2000)})).error(), &["512 levels"]);
    assert_eq!(disk.snapshot("project").len(), 1);
    server.apply(many[1..].into()).ok();
    server.call("create_directory", json!({"path": "d/".repeat(512)})).ok();
    server.undo(None).ok();
    assert_eq!(disk.snapshot("project").len(), 2);
}
