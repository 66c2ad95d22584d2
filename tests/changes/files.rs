//! Writing, appending and editing: what is kept, and what is refused.

use std::{
    fs::{self, File},
    os::unix::fs::{MetadataExt, chown},
    process::Command,
};

use serde_json::json;

use super::rig::{NOBODY, chmod, edit, is_root, label};
use crate::support::{Disk, SECRET, Server, assert_has};

fn inode(path: &str) -> u64 {
    fs::metadata(path).unwrap().ino()
}

/// Owner read and write, user 1234 read, nobody else, as Linux stores it.
fn access_list() -> Vec<u8> {
    let entries = [(1u16, 6u16, u32::MAX), (2, 4, 1234), (4, 0, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let entries =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    [2u32.to_le_bytes().to_vec(), entries.concat()].concat()
}

#[test]
fn mode_owner_and_extended_attributes_are_kept() {
    let disk = Disk::new();
    for (name, mode) in [("run", 0o755), ("private", 0o600), ("listed", 0o640), ("set-id", 0o2775)] {
        let path = disk.write(&format!("project/{name}"), "one\n");
        if is_root() {
            chown(&path, Some(1234), Some(4321)).unwrap();
        }
        chmod(&path, mode);
        label(&path, "user.origin", &[7; 600]);
    }
    label(&disk.path("project/listed"), "system.posix_acl_access", &access_list());
    // A replacement must not pick this up.
    label(&disk.path("project"), "system.posix_acl_default", &access_list());
    let before = disk.portrait();
    let mut server = disk.serve(&["project"]);
    for name in ["run", "private", "listed", "set-id"] {
        let first = inode(&disk.path(&format!("project/{name}")));
        server.write(name, "two\n").ok();
        assert_ne!(inode(&disk.path(&format!("project/{name}"))), first, "{name} was written in place");
        server.edit(name, "two", "one").ok();
    }
    assert_eq!(disk.portrait(), before);
}

#[test]
fn a_file_without_write_permission_is_refused() {
    let disk = Disk::new();
    chmod(disk.write("project/a", "old"), 0o444);
    for mut server in [disk.serve(&["project"]), Server::start(disk.unprivileged(&["project", "--state-dir", "own"]))] {
        for answer in [server.write("a", "new"), server.append("a", "new"), server.edit("a", "old", "new")] {
            assert_has(answer.error(), &["Permission denied"]);
        }
    }
    assert_eq!(disk.read("project/a"), "old");
}

#[test]
fn where_a_rename_cannot_serve_it_writes_in_place_only_with_history() {
    let disk = Disk::new();
    let mut names = vec!["closed/a"];
    let closed = disk.write("project/closed/a", "old");
    fs::hard_link(disk.write("project/closed/linked", "old"), disk.path("outside/linked")).unwrap();
    let [with, without] = [disk.unprivileged(&["project"]), disk.unprivileged(&["project", "--no-history"])];
    chmod(disk.path("project/closed"), 0o555);
    if is_root() {
        chmod(disk.write("project/roots", "old"), 0o666);
        names.push("roots");
    }
    let (before, first) = (disk.portrait(), inode(&closed));
    let [mut with, mut without] = [with, without].map(Server::start);
    assert_has(with.write("closed/linked", "new").error(), &["hard links", "--in-place"]);
    for name in names {
        assert_has(without.write(name, "new").error(), &["no history", "--in-place"]);
        assert_eq!(disk.portrait(), before);
        with.write(name, "a longer one").ok();
        assert_eq!(disk.read(&format!("project/{name}")), "a longer one");
        with.undo(None).ok();
    }
    assert_eq!((disk.portrait(), inode(&closed)), (before, first));
    assert_eq!(disk.read("outside/linked"), "old");
    chmod(disk.path("project/closed"), 0o755);
}

#[test]
fn a_bind_mounted_file_is_written_through() {
    let disk = Disk::new();
    disk.write("project/mounted", "");
    disk.write("host", "old");
    let Some((mut server, _)) = disk.serve_with_mounts("mount --bind host project/mounted", &["project"]) else {
        return;
    };
    let long = "x".repeat(300_000);
    server.write("mounted", &long).ok();
    assert_eq!(disk.read("host"), long);
    server.undo(None).ok();
    assert_eq!(disk.read("host"), "old");
    assert_eq!(disk.snapshot("project").len(), 2);
}

#[test]
fn a_hard_link_is_split_unless_in_place() {
    let disk = Disk::new();
    let link =
        |name: &str| fs::hard_link(disk.path("outside/secret.txt"), disk.top.join("project").join(name)).unwrap();
    ["a", "b", "c", "d"].into_iter().for_each(link);
    let mut server = disk.serve(&["project"]);
    for answer in [server.write("a", "new"), server.append("b", "!"), server.edit("c", "SECRET", "WORD")] {
        assert_has(answer.notice(), &["hard link"]);
    }
    assert_eq!(disk.read("outside/secret.txt"), SECRET);
    assert_eq!(disk.read("project/b"), format!("{SECRET}!"));

    disk.serve(&["project", "--in-place"]).write("d", "new").ok();
    assert_eq!(disk.read("outside/secret.txt"), "new");
    assert!(disk.run(&["undo"]).status.success());
    assert_eq!(disk.read("outside/secret.txt"), SECRET);
}

#[test]
fn expected_version_guards_the_users_own_change() {
    let disk = Disk::new();
    disk.write("project/a", "agent saw");
    let mut server = disk.serve(&["project"]);
    let seen = server.read("a").field("version").clone();
    fs::rename(disk.write("project/saved", "user made"), disk.path("project/a")).unwrap();
    let write = |path, version| json!({"path": path, "content": "new", "expectedVersion": version});
    assert_has(server.call("write_file", write("a", &seen)).error(), &["changed since"]);
    let mut stale_edit = edit("a", "user", "new");
    stale_edit["expectedVersion"] = seen.clone();
    assert_has(server.call("edit_file", stale_edit).error(), &["changed since"]);
    assert_has(server.call("write_file", write("gone", &seen)).error(), &["removed"]);
    assert_eq!((disk.read("project/a").as_str(), disk.exists("project/gone")), ("user made", false));

    server.read("a").ok();
    let written = server.write("a", "unguarded").field("version").clone();
    assert_eq!(*server.read("a").field("version"), written);
    server.call("write_file", write("a", &written)).ok();
    server.undo(None).ok();
    server.undo(None).ok();
    assert_eq!(disk.read("project/a"), "user made");
}

#[test]
fn a_byte_order_mark_and_its_encoding_are_kept() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let path = disk.write("project/a", encode("\u{feff}old"));
        server.write("a", "plain").ok();
        assert_eq!(fs::read(&path).unwrap(), encode("\u{feff}plain"));
        server.write("a", "\u{feff}é\r\n").ok();
        server.append("a", "\u{feff}🙂").ok();
        server.edit("a", "é\n", "è\nx\n").ok();
        assert_eq!(fs::read(&path).unwrap(), encode("\u{feff}è\r\nx\r\n🙂"));
    }
    disk.write("project/a", b"caf\xe9\n");
    assert_has(server.append("a", "thé").error(), &["not UTF-8"]);
}

#[test]
fn a_document_is_never_replaced_with_text() {
    let disk = Disk::new();
    disk.write("project/report.docx", b"PK\x03\x04 word/document.xml old");
    disk.write("project/scan", "%PDF-1.7\n1 0 obj old");
    let before = disk.portrait();
    let mut server = disk.serve(&["project"]);
    for name in ["report.docx", "scan"] {
        for answer in [server.write(name, "text"), server.append(name, "text")] {
            assert_has(answer.error(), &["would destroy"]);
        }
    }
    assert_has(server.edit("scan", "old", "new").error(), &["would destroy"]);
    assert_has(server.edit("report.docx", "old", "new").error(), &["is damaged"]);
    assert_eq!(disk.portrait(), before);
}

#[test]
fn edits_apply_in_order_and_all_or_none() {
    let disk = Disk::new();
    disk.write("project/a", "one two\n");
    let mut server = disk.serve(&["project"]);
    let edits = |last| json!([{"oldText": "one", "newText": "three"}, {"oldText": last, "newText": "four"}]);
    assert_has(server.call("edit_file", json!({"path": "a", "edits": edits("absent")})).error(), &["Edit 2 of 2"]);
    let preview = server.call("edit_file", json!({"path": "a", "edits": edits("three two"), "dry_run": true}));
    server.edit("a", "one", "one").ok();
    assert_eq!((disk.read("project/a").as_str(), server.changes().as_str()), ("one two\n", "No changes"));
    let done = server.call("edit_file", json!({"path": "a", "edits": edits("three two")}));
    assert_has(done.ok(), &["-one two\n+four\n"]);
    assert_eq!((done.ok(), disk.read("project/a").as_str()), (preview.ok(), "four\n"));
}

#[test]
fn a_long_diff_is_cut_and_the_edit_is_whole() {
    let disk = Disk::new();
    disk.write("project/a", "old line\n".repeat(5000));
    let mut server = disk.serve(&["project", "--max-reply-bytes", "2000"]);
    let edits = json!([{"oldText": "old", "newText": "new", "replaceAll": true}]);
    let answer = server.call("edit_file", json!({"path": "a", "edits": edits}));
    assert!(answer.ok().len() + answer.notice().len() <= 2000 && answer.ok().ends_with("```\n\n"));
    assert_has(answer.notice(), &["cut short", "5000 occurrences"]);
    assert_eq!(disk.read("project/a"), "new line\n".repeat(5000));
}

#[test]
fn a_huge_file_is_not_edited_but_an_append_costs_only_its_own_size() {
    let disk = Disk::new();
    let path = disk.write("project/log", "text\n".repeat(4000));
    File::options().write(true).open(&path).unwrap().set_len(1 << 30).unwrap();
    let mut server = disk.serve(&["project", "--history-bytes", "100000"]);
    assert_has(server.edit("log", "text", "more").error(), &["64 MiB"]);
    server.append("log", "more\n").ok();
    assert_eq!(fs::metadata(&path).unwrap().len(), (1 << 30) + 5);
    server.undo(None).ok();
    assert_eq!(fs::metadata(&path).unwrap().len(), 1 << 30);
}

#[test]
fn a_fifo_is_refused_at_once() {
    let disk = Disk::new();
    assert!(Command::new("mkfifo").arg(disk.mkdir("project/d") + "/pipe").status().unwrap().success());
    let before = disk.portrait();
    let mut server = disk.serve(&["project"]);
    let copy = server.transfer("copy_file", "d/pipe", "copy");
    for answer in [server.write("d/pipe", "x"), server.append("d/pipe", "x"), copy, server.delete("d")] {
        assert_has(answer.error(), &["special file"]);
    }
    assert_eq!(disk.portrait(), before);
}

#[test]
fn a_new_file_belongs_to_whoever_runs_the_server() {
    let disk = Disk::new();
    let mut server = Server::start(disk.unprivileged(&["project"]));
    server.write("new", "text").ok();
    let (made, own) = (fs::metadata(disk.path("project/new")).unwrap(), fs::metadata(disk.write("own", "")).unwrap());
    assert_eq!((made.mode(), made.uid()), (own.mode(), if is_root() { NOBODY } else { own.uid() }));
}

#[test]
fn hidden_paths_stay_hidden() {
    let disk = Disk::new();
    disk.write("project/d/a", "one\n");
    let mut server = disk.serve(&["project", "--hide-paths", "--history-bytes", "50000"]);
    disk.write("project/big", "x".repeat(60_000));
    let answers = [
        server.edit("d/a", "one", "two"),
        server.edit("d/a", "one", "two"),
        server.transfer("copy_file", "d", "e"),
        server.transfer("move_file", "d", "d/e"),
        server.transfer("move_file", "d", "e"),
        server.undo(1),
        server.delete("big"),
        server.undo(None),
        server.call("list_changes", json!({})),
    ];
    assert_has(answers[8].ok(), &["project/d -> project/e"]);
    for answer in answers {
        assert!(!answer.0.to_string().contains(disk.top.to_str().unwrap()), "{answer:?}");
    }
}
