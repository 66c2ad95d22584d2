//! The stored format, and damage to it.

use std::{fs, path::Path};

use super::rig::walk;
use crate::support::{Disk, assert_has};

/// Each sample was made in `/tmp/sample`, and holds one entry of each kind. It is only read.
fn assert_sample_opens(format: u32, count: u64) {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/samples/history-format-{format}"));
    let disk = Disk::new();
    for path in walk(&sample).iter().filter(|path| path.is_file()) {
        let copy = disk.history_of_format(format).join(path.strip_prefix(&sample).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::write(copy, fs::read(path)?)).unwrap();
    }
    let shown = |id: u64| disk.command(&["history", &id.to_string()]).env("TZ", "UTC").output().unwrap().stdout;
    let shown = String::from_utf8((1..=count).flat_map(shown).collect()).unwrap();
    assert_eq!(shown, fs::read_to_string(sample.join("shown.txt")).unwrap());
    assert_eq!(disk.serve(&["project"]).write("a", "text").id(), count + 1);
}

#[test]
fn the_stored_sample_of_format_1_opens() {
    assert_sample_opens(1, 9);
}

#[test]
fn the_stored_sample_of_format_2_opens() {
    assert_sample_opens(2, 8);
}

#[test]
fn a_lost_or_stale_ledger_is_counted_anew() {
    let disk = Disk::new();
    let (mut server, ledger) = (disk.serve(&["project"]), disk.history().join("ledger"));
    server.write("a", "1").ok();
    let stale = fs::read(&ledger).unwrap();
    server.write("a", "2").ok();
    for (id, content) in [(3, stale), (4, Vec::new()), (5, vec![7; 40])] {
        fs::write(&ledger, content).unwrap();
        assert_eq!(server.write("a", &id.to_string()).id(), id);
    }
    (0..5).for_each(|_| assert!(!server.undo(None).is_error()));
    assert!(!disk.exists("project/a"));
}

#[test]
fn a_damaged_entry_is_never_restored_and_hides_no_other() {
    let disk = Disk::new();
    disk.write("project/a", "the old content");
    let mut server = disk.serve(&["project"]);
    server.write("a", "new").ok();
    server.write("b", "new").ok();
    let path = disk.history().join("entries/1");
    let mut bytes = fs::read(&path).unwrap();
    let at = bytes.windows(11).position(|word| word == b"old content").unwrap();
    bytes[at] = b'O';
    fs::write(path, bytes).unwrap();
    fs::write(disk.history().join("entries/2"), "junk").unwrap();
    assert_eq!(server.changes().lines().count(), 1);
    assert_has(server.undo(1).error(), &["cannot be read"]);
    assert_eq!((disk.read("project/a").as_str(), disk.snapshot("project").len()), ("new", 3));
}

#[test]
fn a_damaged_chunk_is_never_restored() {
    let disk = Disk::new();
    disk.write("project/a", super::rig::noise(1, 100_000));
    let mut server = disk.serve(&["project"]);
    server.delete("a").ok();
    let pack =
        walk(&disk.history().join("contents")).into_iter().max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let mut bytes = fs::read(&pack).unwrap();
    bytes[5000] ^= 1;
    fs::write(pack, bytes).unwrap();
    assert_has(server.undo(None).error(), &["damaged"]);
    assert_eq!(disk.snapshot("project").len(), 1);
}

#[test]
fn an_undo_that_names_no_change_does_not_pass_over_a_damaged_one() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    ["a", "b"].iter().for_each(|name| _ = server.write(name, "text").id());
    fs::write(disk.history().join("entries/2"), "junk").unwrap();
    assert_has(server.undo(None).error(), &["Change 2 is damaged"]);
    assert_has(server.call("undo_change", serde_json::json!({"since": 1})).error(), &["Change 2 is damaged"]);
    for command in [&["undo"][..], &["undo", "--job", "last"]] {
        assert_has(&String::from_utf8_lossy(&disk.run(command).stderr), &["Change 2 is damaged"]);
    }
    assert!(disk.exists("project/a"));
    server.undo(1).ok();
    assert!(!disk.exists("project/a"));
}
