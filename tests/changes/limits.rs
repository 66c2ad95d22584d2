//! Full disks, a file-size limit, and history's own bounds.

use std::{
    fs::{self, File},
    path::Path,
    time::{Duration, SystemTime},
};

use super::rig::{noise, noise_text, portrait, walk};
use crate::support::{Answer, Disk, Server, assert_has};

const MAKE_FILES: &str = "echo old > project/small; echo old > project/twin; { echo older; head -c 222000 /dev/urandom | base64; } > project/large";

fn growing_changes(server: &mut Server) -> Vec<Answer> {
    let big = "x".repeat(400_000);
    vec![
        server.write("small", &big),
        server.write("new", &big),
        server.append("small", &big),
        server.edit("small", "old", &big),
        server.transfer("copy_file", "large", "copy"),
        server.replace(r"\bold\b", &big[..250_000]),
    ]
}

#[track_caller]
fn assert_refused_cleanly(top: &Path, words: &[&str], changes: impl FnOnce() -> Vec<Answer>) {
    let before = portrait(top.join("project"));
    changes().iter().for_each(|answer| assert_has(answer.error(), words));
    assert!(portrait(top.join("project")) == before, "{:?}", walk(&top.join("project")));
    let stored = walk(&top.join("state")).into_iter().filter(|path| {
        path.is_file() && path.metadata().unwrap().len() > 0 && !path.ends_with("ledger") && !path.ends_with("reserve")
    });
    assert_eq!(stored.count(), 0);
}

#[test]
fn a_full_disk_under_the_folder_leaves_the_old_content_and_no_litter() {
    for flags in [&["project"][..], &["project", "--in-place"], &["project", "--in-place", "--no-history"]] {
        let disk = Disk::new();
        let prelude = format!("mount -t tmpfs -o size=576k none project; {MAKE_FILES}");
        let Some((mut server, top)) = disk.serve_with_mounts(&prelude, flags) else { return };
        assert_refused_cleanly(&top, &["No space left"], || growing_changes(&mut server));
        server.write("small", "fits").ok();
    }
}

#[test]
fn a_move_that_does_not_fit_leaves_its_source() {
    let disk = Disk::new();
    disk.write("project/tree/a", "small");
    disk.write("project/tree/b", "x".repeat(300_000));
    let prelude = "mkdir project/tiny; mount -t tmpfs -o size=64k none project/tiny";
    let Some((mut server, top)) = disk.serve_with_mounts(prelude, &["project"]) else { return };
    assert_refused_cleanly(&top, &["No space left"], || vec![server.transfer("move_file", "tree", "tiny/tree")]);
}

#[test]
fn a_full_disk_under_history_refuses_the_change() {
    let disk = Disk::new();
    let prelude = format!("mkdir state; mount -t tmpfs -o size=128k none state; {MAKE_FILES}");
    let Some((mut server, top)) = disk.serve_with_mounts(&prelude, &["project"]) else { return };
    assert_refused_cleanly(&top, &["History cannot save", "No space left"], || {
        vec![server.write("large", "new"), server.delete("large"), server.replace("old", "new")]
    });
    server.write("small", "fits").ok();
    server.undo(None).ok();
    assert_eq!(disk.read("project/small"), "old\n");
}

#[test]
fn a_file_size_limit_leaves_the_old_content_and_no_litter() {
    for flags in [&["project"][..], &["project", "--no-history"]] {
        let disk = Disk::new();
        // 100 or 200 KiB, by the shell's unit.
        let mut server = disk.serve_after(&["sh"], &format!("{MAKE_FILES}; ulimit -f 200"), flags);
        assert_refused_cleanly(&disk.top, &["File too large"], || growing_changes(&mut server));
        if flags.len() == 1 {
            let words = ["History cannot save", "File too large"];
            assert_refused_cleanly(&disk.top, &words, || vec![server.write("large", "new"), server.delete("large")]);
        }
        server.write("small", "fits").ok();
    }
}

pub fn age(disk: &Disk, id: u64, hours: u64) {
    let entry = File::open(disk.history().join(format!("entries/{id}"))).unwrap();
    entry.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
}

#[test]
fn junk_cannot_flush_the_only_copy_out_of_a_full_history() {
    let disk = Disk::new();
    disk.write("project/precious", "only copy");
    disk.write("project/junk", noise_text(9, 30_000));
    // With a second name it cannot be moved into the state folder instead.
    fs::hard_link(disk.write("project/huge", "h".repeat(200_000)), disk.path("outside/huge")).unwrap();
    let mut server = disk.serve(&["project", "--history-bytes", "100000"]);
    assert_has(server.delete("huge").error(), &["cannot hold", "--history-bytes"]);
    let deleted = server.delete("precious").id();
    let refusal = (0..9).map(|turn| server.write("junk", &noise_text(turn, 30_000))).find(Answer::is_error);
    assert_has(refusal.unwrap().error(), &["History is full", "--purge"]);

    // What destroys nothing still works, and so does an undo.
    server.write("new", &noise_text(10, 30_000)).id();
    server.append("junk", &noise_text(11, 30_000)).id();
    server.undo(None).ok();
    server.undo(deleted).ok();
    assert_eq!(disk.read("project/precious"), "only copy");
    assert!(disk.exists("project/huge"));

    // Even that has its bound.
    let refusal = (0..9).map(|turn| server.append("junk", &noise_text(turn + 20, 300_000))).find(Answer::is_error);
    assert_has(refusal.unwrap().error(), &["History is full"]);
}

#[test]
fn entries_over_a_day_old_make_room_and_all_go_after_thirty_days() {
    let disk = Disk::new();
    (1..=4).for_each(|name| drop(disk.write(&format!("project/{name}"), noise(name, 30_000))));
    let mut server = disk.serve(&["project", "--history-bytes", "100000"]);
    let ids = ["1", "2", "3"].map(|name| server.delete(name).id());
    age(&disk, ids[0], 23);
    assert_has(server.delete("4").error(), &["History is full"]);
    ids.iter().for_each(|id| age(&disk, *id, 25));
    server.delete("4").ok();
    let listed = server.changes();
    assert!(listed.lines().count() == 3 && !listed.contains("project/1"), "{listed}");

    age(&disk, ids[1], 31 * 24);
    age(&disk, ids[2], 29 * 24);
    disk.serve(&["project"]).read("absent").error();
    assert_eq!(fs::read_dir(disk.history().join("entries")).unwrap().count(), 2);
}
