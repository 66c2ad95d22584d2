//! The stored format.

use std::{fs, path::Path};

use crate::support::{Disk, assert_has};

/// The sample was made in `/tmp/sample`, and holds each kind of step and of undo. It is only read.
#[test]
fn the_stored_sample_of_format_1_opens() {
    let (disk, sample) = (Disk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/stage-format-1"));
    fs::create_dir_all(disk.history_of_format(2)).unwrap();
    fs::copy(sample, disk.history_of_format(2).join("stage")).unwrap();
    let mut server = disk.serve_staged(&[]);
    assert_eq!(server.write("new", "text").id(), 9);
    let discarded = disk.approve(&["discard", "--path", "/tmp/sample"]);
    assert_has(&discarded, &["2 files made, 1 folder made, 1 file changed, 1 folder moved, 1 file deleted"]);
    assert_eq!(server.read("new").ok(), "text");
}

#[test]
fn a_newer_format_is_left_alone() {
    let disk = Disk::new();
    disk.serve_staged(&[]).write("new", "text").ok();
    let log = disk.history().join("stage");
    let mut bytes = fs::read(&log).unwrap();
    bytes[8] = 3;
    fs::write(&log, &bytes).unwrap();
    assert_has(&disk.fail_to_approve(&["discard"]), &["newer release"]);
    assert_eq!(fs::read(&log).unwrap(), bytes);
}
