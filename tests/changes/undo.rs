//! `undo_change` and `list_changes`.

use std::{fs, os::unix::fs::MetadataExt};

use serde_json::json;

use super::{
    entries::varied_tree,
    model::Model,
    rig::{chmod, count, walk},
};
use crate::support::{Disk, assert_has};

#[test]
fn any_run_of_changes_undone_restores_the_tree_and_redone_restores_the_result() {
    for seed in 0..count("BATAS_RUNS", 12) {
        let (disk, mut random) = (Disk::new(), fastrand::Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        varied_tree(&disk);
        for (path, mode) in walk(&disk.top.join("project/a")).iter().zip([0o750, 0o700, 0o770].into_iter().cycle()) {
            if !path.is_symlink() {
                chmod(path, mode);
            }
        }
        let mut server = disk.serve(if seed % 4 == 3 { &["project", "--in-place"] } else { &["project"] });
        let mut portraits = vec![disk.portrait()];
        for _ in 0..15 {
            let (tool, arguments) = model.change(&mut random, 2000);
            server.call(tool, arguments).id();
            portraits.push(disk.portrait());
        }
        server.finish();
        let mut server = disk.serve(&["project"]);
        let mut undos = Vec::new();
        for expected in portraits.iter().rev().skip(1) {
            undos.push(server.undo_newest().id());
            assert_eq!(disk.portrait(), *expected, "seed {seed}");
        }
        assert_has(server.undo(None).error(), &["no change to undo"]);
        for (undo, expected) in undos.into_iter().rev().zip(&portraits[1..]) {
            server.undo(undo).ok();
            assert_eq!(disk.portrait(), *expected, "seed {seed}");
        }
    }
}

#[test]
fn an_undo_never_overwrites_later_work() {
    let disk = Disk::new();
    ["written", "appended", "moved", "deleted"]
        .iter()
        .for_each(|name| drop(disk.write(&format!("project/{name}"), "old")));
    ["one", "two"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), "word")));
    let mut server = disk.serve(&["project"]);
    let changes = [
        (server.write("written", "new").id(), "written"),
        (server.write("created", "new").id(), "created"),
        (server.append("appended", "new").id(), "appended"),
        (server.transfer("move_file", "moved", "there").id(), "moved"),
        (server.delete("deleted").id(), "deleted"),
        (server.call("create_directory", json!({"path": "d/e"})).id(), "d/e/file"),
        (server.replace("word", "new").id(), "two"),
    ];
    for (id, path) in changes {
        // Of the size that the change left, so that only the content can tell.
        disk.write(&format!("project/{path}"), if path == "appended" { "oldown" } else { "own" });
        let before = disk.portrait();
        assert_has(server.undo(id).error(), &["later work"]);
        assert_eq!(disk.portrait(), before);
    }
}

#[test]
fn an_undo_can_be_undone_and_then_the_change_stands_again() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    server.write("a", "one").ok();
    let change = server.write("a", "two").id();
    let undo = server.undo(None).id();
    assert_has(&server.changes(), &["undo of 2", "(undone by 3)"]);
    assert_has(server.undo(change).error(), &["already undone", "change 3"]);
    server.undo(undo).ok();
    assert_eq!(disk.read("project/a"), "two");
    assert_has(server.undo(None).ok(), &["Undid change 2"]);
    assert_eq!(disk.read("project/a"), "one");
    assert_has(server.undo(99).error(), &["no change 99"]);
}

#[test]
fn a_change_that_the_user_took_back_does_not_block_those_before_it() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    server.write("a", "one").ok();
    server.write("a", "two").ok();
    disk.write("project/a", "one");
    assert_has(server.undo(None).notice(), &["already"]);
    server.undo(None).ok();
    assert!(!disk.exists("project/a"));
}

#[test]
fn history_is_seen_and_undone_only_within_the_policy_in_force() {
    let disk = Disk::new();
    disk.mkdir("second");
    disk.write("project/keys/.env", "KEY=1");
    let mut server = disk.serve(&["project", "second", "--no-safe"]);
    let open = server.write("open", "text").id();
    let secret = server.write(".env", "text").id();
    let across = server.transfer("move_file", "open", &disk.path("second/open")).id();
    let folder = server.delete("keys").id();
    let before = disk.portrait();

    let mut narrow = disk.serve(&["project", "--safe"]);
    let listed = narrow.changes();
    assert!(listed.lines().count() == 2 && !listed.contains("second") && !listed.contains(".env"), "{listed}");
    for hidden in [secret, across] {
        assert_has(narrow.undo(hidden).error(), &["no change"]);
    }
    narrow.undo(folder).denied();
    disk.serve(&["project", "--read-only-dir", "second"]).undo(across).denied();
    disk.serve(&["project", "--protect", "open"]).undo(open).denied();
    assert_eq!(disk.portrait(), before);
}

#[test]
fn an_undo_follows_no_link() {
    let disk = Disk::new();
    disk.write("project/d/secret.txt", "old");
    let mut server = disk.serve(&["project"]);
    server.delete("d/secret.txt").ok();
    fs::remove_dir(disk.path("project/d")).unwrap();
    disk.link("project/d", disk.mkdir("project/elsewhere"));
    assert_has(server.undo(None).error(), &["link"]);
    assert_eq!(disk.run(&["undo"]).status.code(), Some(1));

    fs::rename(disk.path("project"), disk.path("aside")).unwrap();
    disk.mkdir("outside/d");
    disk.link("project", "outside");
    assert_eq!(disk.run(&["undo"]).status.code(), Some(1));
    assert!(!disk.exists("aside/elsewhere/secret.txt") && !disk.exists("outside/d/secret.txt"));
}

#[test]
fn the_list_comes_in_pages() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project", "--max-reply-bytes", "600"]);
    (0..20).for_each(|number| assert!(!server.write(&format!("file-{number}"), "").is_error()));
    let pages = server.pages("list_changes", json!({}));
    let ids =
        pages.iter().flat_map(|page| page.lines()).map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap());
    assert!(pages.len() > 1 && ids.eq((1..=20).rev()), "{pages:?}");
}

#[test]
fn history_is_private_and_the_audit_log_names_its_ids() {
    let disk = Disk::new();
    let mut server = disk.serve(&[".", "--audit", "audit.jsonl"]);
    let id = server.write("project/a", "four").id();
    assert_has(&disk.read("audit.jsonl"), &["\"bytes\":4", &format!("\"change\":{id}")]);
    server.read(disk.history().join("entries/1").to_str().unwrap()).denied();
    server.delete("state").denied();
    for path in walk(&disk.top.join("state/batas")) {
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn without_history_changes_work_and_deleting_is_withheld() {
    let disk = Disk::new();
    disk.write("blocked", "a file, not a folder");
    for flags in [&["--no-history"][..], &["--state-dir", "blocked/state"]] {
        disk.write("project/a", "first secret");
        disk.write("project/b", "first secret");
        let mut server = disk.serve(&[&["project"], flags].concat());
        assert!(server.write("a", "first word").field("change").is_null());
        server.replace("first", "second").ok();
        assert_eq!([disk.read("project/a"), disk.read("project/b")], ["second word", "second secret"]);
        assert!(
            !server.tool_names().iter().any(|name| ["delete_path", "undo_change", "list_changes"].contains(&&**name))
        );
        assert_eq!(server.stderr().contains("cannot be undone"), flags.len() == 2);
    }
    assert!(!disk.snapshot("state").values().any(|content| content.windows(6).any(|word| word == b"secret")));
}
