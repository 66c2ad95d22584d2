//! Jobs, times and paths.

use serde_json::{Value, json};

use super::{json, listed, ok, ok_in, refused};
use crate::support::{Disk, assert_has};

fn ids(list: &Value) -> Vec<u64> {
    list.as_array().unwrap().iter().map(|item| item["id"].as_u64().unwrap()).collect()
}

#[test]
fn each_connection_is_a_job_and_the_persons_undo_is_never_the_last() {
    let disk = Disk::new();
    let (mut a, mut b) = (disk.serve(&["project"]), disk.serve(&["project"]));
    a.write("a", "1").ok();
    b.write("b", "1").ok();
    a.transfer("move_file", "a", "moved").ok();
    a.write("other", "1").ok();
    let jobs = json(&disk, &["history", "--jobs"]);
    let (started, ended) = (&jobs[0]["started"], &jobs[0]["ended"]);
    assert_eq!(
        jobs[0],
        json!({"id": 1, "client": "test-client", "started": started, "ended": ended, "changes": 3, "files": 2})
    );
    assert_eq!((ids(&jobs), ids(&json(&disk, &["history", "--job", "1"]))), (vec![1, 2], vec![4, 3, 1]));
    ok(&disk, &["undo", "--job", "2"]);
    assert_eq!(listed(&disk, &[]), ["added moved", "added other"]);
    assert_has(&ok(&disk, &["history", "--jobs"]), &["batas undo", "(undone)"]);
}

#[test]
fn inside_a_project_only_its_changes_are_undone() {
    let disk = Disk::new();
    disk.mkdir("project/deep");
    disk.mkdir("second");
    let mut both = disk.serve(&["project", "second"]);
    for path in ["project/a", "second/a", "project/b"] {
        both.write(&disk.path(path), "text").ok();
    }
    disk.serve(&["second"]).write("newest", "text").ok();
    ok_in(&disk, "project/deep", &["undo"]);
    assert!(!disk.exists("project/b") && disk.exists("second/newest"));
    assert_has(&ok(&disk, &["undo", "--job", "last"]), &["--job 1 covers"]);
    assert!(!disk.exists("project/a") && disk.exists("second/a"));
    assert_has(&refused(&disk, &["undo"]), &["no change to undo"]);
    ok_in(&disk, "outside", &["undo"]);
    assert!(!disk.exists("second/newest"));
}

#[test]
fn a_path_is_followed_through_moves_and_a_reused_name_joins_nothing() {
    let disk = Disk::new();
    disk.write("project/first", "old\n");
    let mut server = disk.serve(&["project"]);
    server.write("first", "new\n").ok();
    server.transfer("move_file", "first", "temporary").ok();
    server.transfer("move_file", "temporary", "last").ok();
    server.write("temporary", "other\n").ok();
    server.transfer("move_file", "temporary", "unrelated").ok();
    for path in ["first", "last"] {
        assert_eq!(ids(&json(&disk, &["history", "--path", path])), [3, 2, 1]);
        assert_eq!(listed(&disk, &["--path", path]), ["renamed last"]);
    }
    assert_has(&refused(&disk, &["undo", "--path", "never"]), &["No change matches"]);
    disk.link("shortcut", "project");
    ok_in(&disk, "", &["undo", "--path", "shortcut/last"]);
    assert!(disk.read("project/first") == "old\n" && disk.exists("project/unrelated") && !disk.exists("project/last"));
}

#[test]
fn a_time_selects_for_an_undo_and_for_a_purge() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for text in ["one", "two", "three"] {
        server.write("a", text).ok();
    }
    let second = json(&disk, &["history"])[1]["time"].as_str().unwrap().to_owned();
    ok(&disk, &["undo", "--since", &second]);
    assert_eq!(disk.read("project/a"), "one");
    assert_has(&ok(&disk, &["undo", "--since", &second]), &["Nothing is left"]);
    assert_eq!(disk.run(&["undo", "--since", "soon"]).status.code(), Some(2));
    assert_has(&ok(&disk, &["history", "--purge", "--before", &second]), &["Removed 1 change "]);
    server.write("b", "text").ok();
    ok(&disk, &["history", "--purge", "--path", "a"]);
    assert_eq!(ids(&json(&disk, &["history"])), [5]);
}
