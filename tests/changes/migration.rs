//! Taking in what earlier releases have left in the state folder.
//!
//! The sample was made in `/mnt` by the programs that wrote history's first format (changes 1 to 6) and its second (7 to
//! 13, with a deletion on the shelf). It has a stage of the first format, and a swap that was killed half-way. Beside
//! `state` and `project` it has the folder as it was at the `start` and before the swap (`settled`), and what the old
//! program printed.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::Value;

use super::rig::{count, portrait, walk};
use crate::support::{Disk, assert_has};

const CHANGES: u64 = 13;

fn sample() -> Option<Disk> {
    unpacked("state-formats-1-and-2")
}

/// `None` where a sample cannot be put at its own path.
fn unpacked(name: &str) -> Option<Disk> {
    let disk = Disk::new();
    disk.serve_with_mounts("", &["project", "--state-dir", "probe"])?;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/samples/{name}.tar.gz"));
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(path).unwrap()));
    // Or the entries would be past their age.
    archive.set_preserve_mtime(false);
    archive.unpack(&disk.top).unwrap();
    Some(disk)
}

/// The program as root in a namespace of its own, in which the top folder is `/mnt`.
fn in_place(disk: &Disk, prelude: &str, arguments: &[&str]) -> Command {
    let script = format!("mount --bind . /mnt; cd /mnt; {prelude}\nexec \"$@\"");
    let mut command = Command::new("unshare");
    command.args([
        if super::rig::is_root() { "-m" } else { "-rm" },
        "sh",
        "-ec",
        &script,
        "sh",
        env!("CARGO_BIN_EXE_batas"),
    ]);
    command
        .args(arguments)
        .current_dir(&disk.top)
        .stdin(Stdio::null())
        .env("XDG_STATE_HOME", "/mnt/state")
        .env("TZ", "UTC");
    command
}

#[track_caller]
fn ok(disk: &Disk, arguments: &[&str]) -> String {
    let output = in_place(disk, "", arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn listed(disk: &Disk) -> Vec<Value> {
    serde_json::from_str(&ok(disk, &["history", "--json"])).unwrap()
}

fn old_folder(disk: &Disk, format: u32) -> std::path::PathBuf {
    disk.top.join(format!("state/batas/history-{format}/uid-0"))
}

#[track_caller]
fn assert_opens_whole(disk: &Disk) {
    let fields =
        |change: &Value| ["id", "time", "tool", "paths", "undoes", "undoneBy"].map(|name| change[name].clone());
    let old: Vec<Value> = serde_json::from_str(&disk.read("listed.json")).unwrap();
    assert_eq!(Vec::from_iter(listed(disk).iter().map(fields)), Vec::from_iter(old.iter().map(fields)));
    assert_eq!(disk.portrait(), portrait(disk.top.join("settled")), "the swap is reversed");
    let left = [1, 2].map(|format| walk(&old_folder(disk, format))).concat();
    assert!(left.iter().all(|path| path.is_dir() || path.metadata().unwrap().len() < 200), "{left:?}");

    let new = (0..900).map(|line| format!("new {line}\n")).collect::<String>() + "end\n";
    assert_has(&ok(disk, &["apply"]), &["Applied as change 15"]);
    assert_eq!([disk.read("project/notes"), disk.read("project/new")], ["ONE\nTWO\nTHREE\n", &new]);
    assert!(!disk.exists("project/kept") && !disk.exists("project/gone"));
    ok(disk, &["undo", "--since", "2000-01-01"]);
    assert_eq!(disk.portrait(), portrait(disk.top.join("start")));
}

#[test]
fn what_the_old_programs_left_is_listed_shown_applied_and_undone() {
    let Some(disk) = sample() else { return };
    let changed_lines =
        |text: &str| Vec::from_iter(text.lines().filter(|line| line.starts_with(['+', '-'])).map(str::to_owned));
    let shown: String = (1..=CHANGES).map(|id| ok(&disk, &["history", &id.to_string()])).collect();
    assert_eq!(changed_lines(&shown), changed_lines(&disk.read("shown.txt")));
    assert_eq!(changed_lines(&ok(&disk, &["diff", "--staged"])), changed_lines(&disk.read("staged.patch")));
    assert_opens_whole(&disk);
}

#[test]
fn a_migration_that_is_killed_at_any_moment_goes_on_at_the_next_opening() {
    let (mut pace, mut midway, kills) = (Duration::ZERO, 0, count("BATAS_KILLS", 6));
    for seed in 0..=kills {
        let Some(disk) = sample() else { return };
        let mut opening = in_place(&disk, "", &["history"]).stdout(Stdio::null()).spawn().unwrap();
        while !disk.exists("state/batas/history-3") && opening.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
        if seed == 0 {
            let started = Instant::now();
            opening.wait().unwrap();
            pace = started.elapsed();
            continue;
        }
        thread::sleep(pace.mul_f64(Rng::with_seed(seed).f64()));
        opening.kill().and_then(|()| opening.wait()).unwrap();
        midway += usize::from(old_folder(&disk, 2).join("pending/14").exists());
        assert_opens_whole(&disk);
    }
    println!("{kills} kills: {midway} before the last old file had gone");
}

#[test]
fn a_migration_that_finds_no_room_loses_nothing_and_lets_no_undo_guess() {
    let Some(disk) = sample() else { return };
    let prelude = "mkdir -p state/batas/history-3; mount -t tmpfs -o size=32k none state/batas/history-3";
    let output = in_place(&disk, prelude, &["undo"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["cannot be taken in yet", "No space left", "by its id"]);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(fs::read_dir(old_folder(&disk, 1).join("entries")).unwrap().count(), 6);
    assert_eq!(fs::read_dir(old_folder(&disk, 2).join("entries")).unwrap().count(), 7);
}

#[test]
fn what_an_old_server_adds_later_is_taken_in_under_new_ids() {
    let Some(disk) = sample() else { return };
    // As if that server had not yet made its changes from the edit that it undoes on, nor staged any.
    let late = ["entries/10", "entries/11", "entries/12", "entries/13", "pending/14", "shelf", "stage"];
    let aside = |index: usize| disk.top.join(format!("late-{index}"));
    let own = |index: usize| old_folder(&disk, 2).join(late[index]);
    (0..late.len()).for_each(|index| fs::rename(own(index), aside(index)).unwrap());
    fs::remove_file(old_folder(&disk, 1).join("ledger")).unwrap();
    for flags in [&["project"][..], &["project", "--stage"]] {
        let mut command = in_place(&disk, "", flags);
        command.stdin(Stdio::piped());
        let id = crate::support::Server::start(command).write(&format!("made-{}", flags.len()), "text").id();
        assert_eq!(id, if flags.len() == 1 { 10 } else { 1 });
    }
    (0..late.len()).for_each(|index| fs::rename(aside(index), own(index)).unwrap());

    let listed = listed(&disk);
    let undone =
        |change: &Value| (change["id"].as_u64().unwrap(), change["undoes"].as_u64(), change["undoneBy"].as_u64());
    let newest = [(14, None, None), (13, Some(12), None), (12, Some(11), Some(13)), (11, None, None), (10, None, None)];
    assert_eq!(Vec::from_iter(listed[..5].iter().map(undone)), newest);
    ok(&disk, &["apply"]);
    assert!(disk.exists("project/made-2") && disk.exists("project/new") && !disk.exists("project/gone"));
    ok(&disk, &["undo", "--since", "2000-01-01"]);
    assert_eq!(disk.portrait(), portrait(disk.top.join("start")));
}

/// It was made in `/mnt` too, and has changes of tools and of a run, a deletion on the shelf, a stage and a tree.
#[test]
fn the_stored_sample_of_format_3_opens() {
    let Some(disk) = unpacked("state-format-3") else { return };
    assert_eq!(listed(&disk), serde_json::from_str::<Vec<Value>>(&disk.read("listed.json")).unwrap());
    assert_has(&ok(&disk, &["apply"]), &["1 file made"]);
    assert_eq!(disk.read("project/staged").lines().count(), 2001);
    // Only the tree has a copy of this one.
    ok(&disk, &["run", "--dir", "project", "--", "rm", "project/untouched"]);
    ok(&disk, &["undo", "--since", "2000-01-01"]);
    assert_eq!(disk.portrait(), portrait(disk.top.join("start")));
}
