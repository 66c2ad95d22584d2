//! What history keeps when it is full, damaged, or given more than it can hold.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use serde_json::json;

use super::{
    limits::age,
    rig::{noise, walk},
};
use crate::support::{Disk, assert_has};

const CAPPED: &[&str] = &["project", "--history-bytes", "100000"];

/// Without the room that is only kept free.
pub fn stored_bytes(disk: &Disk) -> u64 {
    walk(&disk.top.join("state"))
        .iter()
        .filter(|path| path.is_file() && !path.ends_with("reserve"))
        .map(|path| path.metadata().unwrap().len())
        .sum()
}

#[test]
fn undos_never_evict_what_they_are_walking_back_to() {
    let disk = Disk::new();
    let text = |version: u64| format!("{version:02}").repeat(750);
    disk.write("project/a", text(0));
    let mut server = disk.serve(&["project", "--history-bytes", "90000"]);
    (1..=20).for_each(|version| age(&disk, server.write("a", &text(version)).id(), 30));
    (0..20).for_each(|_| assert!(!server.undo(None).is_error()));
    assert_eq!(disk.read("project/a"), text(0));
}

#[test]
fn a_change_that_is_refused_evicts_nothing() {
    let disk = Disk::new();
    for (name, bytes) in [("old", 20_000), ("young", 60_000), ("large", 60_000)] {
        disk.write(&format!("project/{name}"), noise(bytes as u64 + name.len() as u64, bytes));
    }
    let mut server = disk.serve(CAPPED);
    let old = server.delete("old").id();
    age(&disk, old, 30);
    server.delete("young").ok();
    assert_has(server.delete("large").error(), &["History is full"]);
    server.undo(old).ok();
    assert!(disk.exists("project/old"));
}

#[test]
fn a_smaller_cap_evicts_nothing_of_another_servers() {
    let disk = Disk::new();
    (1..)
        .zip(["a", "b", "c"])
        .for_each(|(seed, name)| drop(disk.write(&format!("project/{name}"), noise(seed, 80_000))));
    let (mut roomy, mut capped) = (disk.serve(&["project"]), disk.serve(CAPPED));
    let first = roomy.delete("a").id();
    age(&disk, first, 30);
    age(&disk, capped.delete("b").id(), 30);
    capped.delete("c").ok();
    assert_eq!(roomy.changes().lines().count(), 2);
    roomy.undo(first).ok();
    assert!(disk.exists("project/a"));
}

#[test]
fn a_truncated_or_misdated_entry_is_reported_and_the_rest_works() {
    let disk = Disk::new();
    (1..)
        .zip(["a", "b", "c"])
        .for_each(|(seed, name)| drop(disk.write(&format!("project/{name}"), noise(seed, 60_000))));
    let mut server = disk.serve(CAPPED);
    let entry = |id: u64| File::options().write(true).open(disk.history().join(format!("entries/{id}"))).unwrap();
    entry(server.write("misdated", "").id())
        .set_modified(SystemTime::now() + Duration::from_secs(365 * 86_400))
        .unwrap();
    for name in ["a", "b"] {
        age(&disk, server.delete(name).id(), 30);
    }
    let last = server.delete("c").id();
    for length in [20, 150] {
        let id = server.write(&format!("truncated-{length}"), "text").id();
        entry(id).set_len(length).unwrap();
        assert_has(server.call("list_changes", json!({})).notice(), &[&format!("Change {id} is damaged")]);
    }
    assert_has(&server.changes(), &["(dated in the future)", "delete_path"]);
    let listed = disk.run(&["history"]);
    assert!(listed.status.success() && String::from_utf8_lossy(&listed.stderr).contains("cannot be read"));
    server.undo(last).ok();
    assert!(disk.exists("project/c"));
}

#[test]
fn undoing_a_large_copy_keeps_no_second_one() {
    let disk = Disk::new();
    disk.write("project/large", super::rig::noise_text(1, 400_000));
    disk.write("project/small", "old");
    let mut server = disk.serve(CAPPED);
    server.transfer("copy_file", "large", "copy").ok();
    let undo = server.undo(None).id();
    assert!(!disk.exists("project/copy") && stored_bytes(&disk) < 20_000);
    server.write("small", "new").ok();
    server.undo(undo).ok();
    assert_eq!(disk.read("project/copy"), disk.read("project/large"));
}

#[test]
fn a_deletion_too_large_to_save_is_moved_into_the_state_folder() {
    let disk = Disk::new();
    disk.write("project/videos/in/film", "x".repeat(400_000));
    disk.write("project/videos/notes", "old");
    disk.write("project/small", "old");
    let (start, mut server) = (disk.portrait(), disk.serve(CAPPED));
    let first = server.write("videos/notes", "new").id();
    server.write("videos/in/made", "new").ok();
    let (before, deleted) = (disk.portrait(), server.delete("videos"));
    assert_has(deleted.notice(), &["No space is freed until 20", "--purge"]);
    assert!(!disk.exists("project/videos"));
    server.write("small", "new").ok();
    server.undo(None).ok();

    let undo = server.undo(deleted.id()).id();
    assert_eq!(disk.portrait(), before);
    server.undo(undo).ok();
    assert!(!disk.exists("project/videos"));
    server.call("undo_change", json!({"since": first})).ok();
    assert_eq!(disk.portrait(), start);

    age(&disk, server.delete("videos/in/film").id(), 30);
    assert!(stored_bytes(&disk) > 400_000);
    assert!(disk.run(&["history", "--purge"]).status.success() && stored_bytes(&disk) < 1000);
}

#[test]
fn a_large_deletion_is_undone_after_the_state_folder_has_moved() {
    let disk = Disk::new();
    disk.write("project/film", "x".repeat(400_000));
    let start = disk.snapshot("project");
    assert_has(disk.serve(CAPPED).delete("film").notice(), &["No space is freed"]);
    std::fs::rename(disk.path("state/batas"), disk.path("moved")).unwrap();
    let undone = disk.run(&["undo", "--state-dir", "moved"]);
    assert_eq!(disk.snapshot("project"), start, "{undone:?}");
}

#[test]
fn a_large_deletion_that_is_made_again_is_kept_from_then_on() {
    let disk = Disk::new();
    disk.write("project/film", "x".repeat(400_000));
    let mut server = disk.serve(CAPPED);
    let first = server.delete("film").id();
    let undo = server.undo(first).id();
    let again = server.undo(undo).id();
    age(&disk, first, 31 * 24);
    server.undo(again).ok();
    assert!(disk.exists("project/film") && !disk.history().join("entries/1").exists());
}

#[test]
fn what_comes_back_from_the_state_folder_is_judged_by_the_rules() {
    let disk = Disk::new();
    disk.write("project/videos/.env", "x".repeat(400_000));
    let id = disk.serve(&[CAPPED, &["--no-safe"]].concat()).delete("videos").id();
    disk.serve(&["project"]).undo(id).denied();
    assert!(!disk.exists("project/videos"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_with_an_entry_that_cannot_be_removed_stays_whole() {
    use std::{fs, process::Command};

    use super::rig::is_root;

    let disk = Disk::new();
    disk.write("project/folder/a", "a");
    let pinned = disk.write("project/folder/pinned", "b");
    let chattr = |flag: &str| {
        Command::new("chattr").args([flag, pinned.as_str()]).output().is_ok_and(|done| done.status.success())
    };
    if !is_root() || !chattr("+i") {
        return batas_testing::cannot_run("no file can be made immutable here");
    }
    let (before, answer) = (disk.portrait(), disk.serve(&["project"]).delete("folder"));
    let after = disk.portrait();
    chattr("-i");
    assert_has(answer.error(), &["pinned", "cannot be removed"]);
    assert_eq!(after, before);
    assert_eq!(fs::read_dir(disk.history().join("entries")).unwrap().count(), 0);
}
