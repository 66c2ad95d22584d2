//! Checkpoints keep to half of history's cap.

use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use super::ok;
use crate::{
    changes::{contents::is_stored, keeping::stored_bytes, rig::noise},
    support::{Disk, assert_has},
};

const CAP: [&str; 2] = ["--history-bytes", "1000000"];

fn checkpoint(disk: &Disk) -> String {
    let printed = ok(disk, &["checkpoint", CAP[0], CAP[1]]);
    assert!(stored_bytes(disk) <= 500_000, "{}", stored_bytes(disk));
    printed
}

#[test]
fn the_largest_files_find_no_room_and_their_loss_is_named() {
    let disk = Disk::new();
    for (seed, size) in [(1, 100_000), (2, 300_000), (3, 400_000)] {
        disk.write(&format!("project/{size}"), noise(seed, size));
    }
    assert_has(&checkpoint(&disk), &["2 files", "400000 (too large"]);
    ["100000", "400000"].iter().for_each(|name| fs::remove_file(disk.path(&format!("project/{name}"))).unwrap());
    checkpoint(&disk);
    assert_has(&ok(&disk, &["undo"]), &["400000 was deleted, and cannot be brought back"]);
    assert_eq!(fs::read(disk.path("project/100000")).unwrap(), noise(1, 100_000));
}

#[test]
fn a_file_that_keeps_changing_crowds_out_only_its_own_old_versions() {
    let disk = Disk::new();
    let quiet = noise(0, 200_000);
    disk.write("project/quiet", &quiet);
    for version in 1..=12 {
        disk.write("project/busy", noise(version, 60_000));
        checkpoint(&disk);
    }
    assert!(is_stored(&disk, &quiet) && !is_stored(&disk, &noise(2, 60_000)));
    assert_has(&ok(&disk, &["undo", "--since", "1h"]), &["busy was changed, and cannot be restored"]);
    ok(&disk, &["undo"]);
    assert_eq!(fs::read(disk.path("project/busy")).unwrap(), noise(11, 60_000));
}

#[test]
fn what_a_job_has_just_destroyed_goes_last_and_no_tool_is_refused_for_checkpoints() {
    let disk = Disk::new();
    disk.write("project/precious", noise(0, 300_000));
    checkpoint(&disk);
    fs::remove_file(disk.path("project/precious")).unwrap();
    (1..=4).for_each(|seed| drop(disk.write(&format!("project/junk-{seed}"), noise(seed, 100_000))));
    checkpoint(&disk);
    ok(&disk, &["undo", "--path", "precious"]);
    assert_eq!(fs::read(disk.path("project/precious")).unwrap(), noise(0, 300_000));

    disk.write("outside/large", noise(9, 950_000));
    disk.serve(&["outside", CAP[0], CAP[1]]).delete("large").ok();
}

#[test]
fn a_directory_that_is_unused_for_thirty_days_is_forgotten() {
    let disk = Disk::new();
    let content = noise(1, 5000);
    disk.write("project/a", &content);
    checkpoint(&disk);
    let folder = fs::read_dir(disk.history().join("checkpoints")).unwrap().next().unwrap().unwrap().path();
    File::open(folder.join("calls"))
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(31 * 86_400))
        .unwrap();
    ok(&disk, &["checkpoint", &disk.path("outside")]);
    assert!(!folder.exists() && !is_stored(&disk, &content));
}
