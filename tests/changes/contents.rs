//! The store of contents, as its room on the disk shows it.

use std::fs;

use serde_json::json;

use super::{
    keeping::stored_bytes,
    limits::age,
    rig::{noise, noise_text, walk},
};
use crate::support::{Disk, assert_has};

/// Noise cannot be compressed, so it lies in the state folder as it is.
pub fn is_stored(disk: &Disk, content: &[u8]) -> bool {
    let has_it = |bytes: Vec<u8>| memchr::memmem::find(&bytes, &content[1000..1032]).is_some();
    walk(&disk.top.join("state")).iter().filter_map(|path| fs::read(path).ok()).any(has_it)
}

#[test]
fn twenty_edits_of_a_large_file_keep_it_about_once() {
    let disk = Disk::new();
    let lines: String = (0..20).map(|part| format!("<{part}>\n{}\n", noise_text(part, 50_000))).collect();
    disk.write("project/large", &lines);
    let mut server = disk.serve(&["project"]);
    (0..20).for_each(|part| _ = server.edit("large", &format!("<{part}>\n"), &format!("<{part}> edited\n")).id());
    assert!(stored_bytes(&disk) < 4_000_000, "{}", stored_bytes(&disk));
    (0..20).for_each(|_| _ = server.undo(None).id());
    assert!(disk.read("project/large") == lines && stored_bytes(&disk) < 4_200_000);
}

#[test]
fn a_purge_removes_what_only_its_changes_had_and_leaves_what_others_share() {
    let disk = Disk::new();
    let [shared, own, staged] = [1, 2, 3].map(|seed| noise(seed, 100_000));
    for (name, content) in
        [("d/shared", &shared), ("d/own", &own), ("d/staged", &staged), ("twin", &shared), ("third", &staged)]
    {
        disk.write(&format!("project/{name}"), content);
    }
    let mut server = disk.serve(&["project"]);
    server.delete("d").ok();
    let twin = server.delete("twin").id();
    disk.serve(&["project", "--stage"]).transfer("copy_file", "third", "copy").ok();
    assert!(stored_bytes(&disk) < 330_000 && is_stored(&disk, &own));

    assert!(disk.run(&["history", "--purge", "--path", "project/d"]).status.success());
    assert!(!is_stored(&disk, &own) && stored_bytes(&disk) < 230_000);
    server.undo(twin).ok();
    assert_eq!(fs::read(disk.path("project/twin")).unwrap(), shared);
    assert!(disk.run(&["history", "--purge"]).status.success() && !is_stored(&disk, &shared));
    fs::remove_file(disk.path("project/third")).unwrap();
    assert!(disk.run(&["apply"]).status.success());
    assert_eq!(fs::read(disk.path("project/copy")).unwrap(), staged);
}

#[test]
fn what_an_evicted_change_shared_stays_and_counts_for_the_change_that_has_it() {
    let disk = Disk::new();
    let [shared, own] = [1, 2].map(|seed| noise(seed, 100_000));
    for (name, content) in [("d/shared", &shared), ("d/own", &own), ("twin", &shared), ("large", &noise(3, 250_000))] {
        disk.write(&format!("project/{name}"), content);
    }
    let mut server = disk.serve(&["project", "--history-bytes", "330000"]);
    let first = server.delete("d").id();
    let twin = server.delete("twin").id();
    age(&disk, first, 31 * 24);
    assert_eq!(server.changes().lines().count(), 1);
    assert!(!is_stored(&disk, &own));
    assert_has(server.delete("large").error(), &["History is full"]);
    server.undo(twin).ok();
    assert_eq!(fs::read(disk.path("project/twin")).unwrap(), shared);
}

#[test]
fn staged_appends_keep_only_their_tails_and_are_read_undone_and_applied_whole() {
    let disk = Disk::new();
    let mut text = noise_text(0, 100_000) + "\n";
    disk.write("project/log", format!("top\n\n\n\n{text}"));
    let mut server = disk.serve(&["project", "--stage"]);
    let mut ids = Vec::new();
    for line in 1..=40 {
        ids.push(server.append("log", &format!("line {line}\n")).id());
        text += &if [7, 39, 40].contains(&line) { String::new() } else { format!("line {line}\n") };
    }
    assert!(stored_bytes(&disk) < 220_000, "{}", stored_bytes(&disk));
    [None, None, Some(ids[6])].into_iter().for_each(|id| _ = server.undo(id).id());
    server.append("log", "last\n").ok();
    server.append("log", "of all\n").ok();
    text += "last\nof all\n";
    let tail = disk.serve(&["project", "--stage"]).call("read_text_file", json!({"path": "log", "tail": 3}));
    assert_eq!(tail.ok().trim_end(), "line 38\nlast\nof all");
    disk.write("project/log", disk.read("project/log").replacen("top", "the person's", 1));
    assert!(disk.run(&["apply"]).status.success());
    assert!(disk.read("project/log") == format!("the person's\n\n\n\n{text}"));
}

/// The project and the state folder share a small disk, and the person fills what is left of it.
fn on_a_full_disk(flags: &[&str], work: impl FnOnce(&mut crate::support::Server), command: &[&str]) -> Option<u64> {
    let disk = Disk::new();
    let prelude = "mkdir small; mount -t tmpfs -o size=4m none small; mkdir -p small/project/d; cd small
        for n in $(seq 20); do head -c 60000 /dev/urandom > project/d/$n; done";
    let (mut server, top) = disk.serve_with_mounts(prelude, &[&["project", "--state-dir", "state"], flags].concat())?;
    work(&mut server);
    assert!(fs::write(top.join("small/filler"), vec![1; 4 << 20]).is_err());
    let mut inside = std::process::Command::new("nsenter");
    inside.args(["-t", &server.child.id().to_string(), "-m", "-w"]);
    inside.args((!super::rig::is_root()).then_some(["-U", "--preserve-credentials"]).into_iter().flatten());
    let output = inside.arg(env!("CARGO_BIN_EXE_batas")).args(command).args(["--state-dir", "state"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let found = rustix::fs::statvfs(top.join("small")).unwrap();
    Some(found.f_bavail * found.f_frsize)
}

#[test]
fn on_a_full_disk_a_discard_an_undo_and_a_purge_each_free_the_room() {
    let copy = |server: &mut crate::support::Server| {
        server.write("other", "text").ok();
        server.apply(json!([{"op": "copy", "path": "d", "destination": "copy"}])).ok();
    };
    for (flags, command) in
        [(&["--stage"][..], &["discard"][..]), (&["--stage"], &["discard", "--path", "project/copy"]), (&[], &["undo"])]
    {
        let Some(free) = on_a_full_disk(flags, copy, command) else { return };
        assert!(free > 1_200_000, "{command:?}: {free}");
    }
    let delete = |server: &mut crate::support::Server| _ = server.delete("d").id();
    assert!(on_a_full_disk(&[], delete, &["history", "--purge"]).is_none_or(|free| free > 1_200_000));
}
