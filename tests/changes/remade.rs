//! A net effect equals its steps made one by one, also where an entry is deleted and made again, and where the steps of
//! an undo or an apply meet the person's own.

use std::{fs, os::unix::fs::MetadataExt};

use serde_json::{Value, json};

use super::rig::{chmod, label};
use crate::support::{Disk, assert_has};

fn private_things() -> Disk {
    let disk = Disk::new();
    for (name, mode) in [("private", 0o600), ("same", 0o600), ("read-only", 0o444), ("folder/inner", 0o640)] {
        let path = disk.write(&format!("project/{name}"), "old\n");
        label(&path, "user.mark", b"x");
        chmod(path, mode);
    }
    label(&disk.path("project/folder"), "user.mark", b"x");
    chmod(disk.path("project/folder"), 0o700);
    disk
}

fn delete_and_make_again() -> Vec<Value> {
    let delete = |path| json!({"op": "delete", "path": path, "recursive": true});
    let write = |path, content| json!({"op": "write", "path": path, "content": content});
    let again = [
        write("private", "new\n"),
        write("same", "old\n"),
        write("read-only", "new\n"),
        write("folder/inner", "old\n"),
    ];
    ["private", "same", "read-only", "folder"].map(delete).into_iter().chain(again).collect()
}

#[track_caller]
fn run(disk: &Disk, arguments: &[&str]) -> (Option<i32>, String) {
    let output = disk.run(arguments);
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn what_is_deleted_and_made_again_is_new_and_one_undo_gives_back_its_modes_and_attributes() {
    let (disk, steps) = (private_things(), delete_and_make_again());
    let (start, mut server) = (disk.portrait(), disk.serve(&["project"]));
    for step in &steps {
        server.apply(json!([step])).ok();
    }
    let end = disk.portrait();
    assert_eq!(run(&disk, &["undo", "--job", "last"]).0, Some(0));
    assert_eq!(disk.portrait(), start);

    for (is_staged, calls) in [(false, steps.len()), (true, steps.len()), (true, 1)] {
        let disk = private_things();
        let mut server = disk.serve(if is_staged { &["--stage", "project"] } else { &["project"] });
        for call in steps.chunks(calls) {
            server.apply(json!(call)).ok();
        }
        assert!(!is_staged || run(&disk, &["apply"]).0 == Some(0));
        assert_eq!(disk.portrait(), end, "staged: {is_staged}, {calls} steps a call");
        assert_eq!(run(&disk, &["undo"]).0, Some(0));
        assert_eq!(disk.portrait(), start, "staged: {is_staged}, {calls} steps a call");
    }
}

#[test]
fn a_name_that_is_deleted_and_written_is_never_written_through_a_hard_link() {
    let write = json!({"op": "write", "path": "file", "content": "new"});
    for again in [write, json!({"op": "copy", "path": "other", "destination": "file"})] {
        let disk = Disk::new();
        disk.write("project/other", "new");
        fs::hard_link(disk.write("outside/file", "old"), disk.path("project/file")).unwrap();
        disk.serve(&["--in-place", "project"]).apply(json!([{"op": "delete", "path": "file"}, again])).ok();
        assert_eq!([disk.read("outside/file"), disk.read("project/file")], ["old", "new"]);
        assert_eq!(fs::metadata(disk.path("outside/file")).unwrap().nlink(), 1);
    }
}

#[test]
fn another_entry_under_the_old_name_does_not_pass_for_a_move_taken_back() {
    for inside in ["", "/file"] {
        let disk = Disk::new();
        disk.write(&format!("project/a{inside}"), "moved");
        disk.serve(&["project"]).transfer("move_file", "a", "b").ok();
        fs::rename(disk.path("project/b"), disk.path("project/c")).unwrap();
        disk.write(&format!("project/a{inside}"), "other");
        let (status, text) = run(&disk, &["undo"]);
        assert_eq!(status, Some(1), "{text}");
        assert_has(&text, &["moved or deleted since"]);

        fs::rename(disk.path("project/a"), disk.path("project/d")).unwrap();
        fs::rename(disk.path("project/c"), disk.path("project/a")).unwrap();
        assert_has(&run(&disk, &["undo"]).1, &["already"]);
    }
}

#[test]
fn an_original_stays_while_what_was_made_from_it_is_in_conflict() {
    let (copy, delete) =
        (json!({"op": "copy", "path": "a", "destination": "b.zip"}), json!({"op": "delete", "path": "a"}));
    let pack = json!({"op": "pack", "paths": ["a"], "destination": "b.zip"});
    let rewrite = |path| json!({"op": "write", "path": path, "content": "rewritten", "overwrite": true});
    let by_way_of = [
        json!({"op": "copy", "path": "a", "destination": "c"}),
        json!({"op": "append", "path": "c", "content": "more"}),
        json!({"op": "copy", "path": "c", "destination": "b.zip"}),
        json!({"op": "delete", "path": "c"}),
        delete.clone(),
    ];
    for steps in [vec![copy.clone(), delete.clone()], vec![pack, delete], vec![copy, rewrite("a")], by_way_of.into()] {
        for calls in [1, steps.len()] {
            let disk = Disk::new();
            disk.write("project/a", "original");
            let mut server = disk.serve(&["--stage", "project"]);
            for call in steps.chunks(calls).chain([&[rewrite("unrelated")][..]]) {
                server.apply(json!(call)).ok();
            }
            disk.write("project/b.zip", "the person's");
            let (_, text) = run(&disk, &["apply", "--skip-conflicts"]);
            assert_eq!([disk.read("project/a"), disk.read("project/unrelated")], ["original", "rewritten"], "{text}");
            fs::remove_file(disk.path("project/b.zip")).unwrap();
            assert_eq!(run(&disk, &["apply"]).0, Some(0));
            assert!(disk.exists("project/b.zip") && fs::read(disk.path("project/a")).ok() != Some("original".into()));
        }
    }
}

#[test]
fn an_undo_leaves_a_copy_whose_original_cannot_come_back() {
    let disk = Disk::new();
    disk.write("project/a", "original");
    let mut server = disk.serve(&["project"]);
    server.transfer("copy_file", "a", "b").ok();
    server.delete("a").ok();
    disk.write("project/a", "the person's");
    run(&disk, &["undo", "--job", "last", "--skip-conflicts"]);
    assert_eq!([disk.read("project/a"), disk.read("project/b")], ["the person's", "original"]);
}

#[test]
fn what_was_made_again_can_be_undone_around_the_persons_edits() {
    let delete = json!({"op": "delete", "path": "a"});
    let same = json!({"op": "write", "path": "a", "content": "one\ntwo\nthree\n"});
    for (is_staged, again) in [(true, same), (false, json!({"op": "copy", "path": "b", "destination": "a"}))] {
        let disk = Disk::new();
        disk.write("project/a", "one\ntwo\nthree\n");
        disk.write("project/b", "ONE\ntwo\nthree\n");
        let mut server = disk.serve(if is_staged { &["--stage", "project"] } else { &["project"] });
        server.apply(json!([delete, again, {"op": "mkdir", "path": "new"}])).ok();
        assert!(!is_staged || run(&disk, &["apply"]).0 == Some(0));
        disk.write("project/a", disk.read("project/a") + "mine\n");
        disk.write("project/b", "other");
        let (status, text) = run(&disk, &["undo"]);
        assert_eq!((status, disk.read("project/a").as_str()), (Some(0), "one\ntwo\nthree\nmine\n"), "{text}");
    }
}
