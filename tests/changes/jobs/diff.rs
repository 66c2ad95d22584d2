//! `batas diff`.

use std::process::Stdio;

use serde_json::json;

use super::{files, json, listed, numbered, ok, ok_in, refused, reverse_with_git, run_in};
use crate::support::{Disk, assert_has};

#[test]
fn the_diff_is_the_net_effect() {
    let disk = Disk::new();
    disk.write("project/edited", numbered(20));
    ["gone", "old/moved", "again"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), "text\n")));
    let mut server = disk.serve(&["project"]);
    server.edit("edited", "line 5;", "first").ok();
    server.edit("edited", "first", "second\nthird").ok();
    server.write("brief", "x").ok();
    server.delete("brief").ok();
    server.delete("gone").ok();
    server.delete("again").ok();
    server.write("again", "other\n").ok();
    server.transfer("move_file", "old", "new").ok();
    server.write("made", "a\nb").ok();

    let file = |path: &str, status: &str, from: Option<String>, added: u32, removed: u32| {
        let path = disk.path(&format!("project/{path}"));
        json!({"path": path, "status": status, "from": from, "added": added, "removed": removed, "conflict": false})
    };
    let expected = [
        file("again", "modified", None, 1, 1),
        file("edited", "modified", None, 2, 1),
        file("gone", "deleted", None, 0, 1),
        file("made", "added", None, 2, 0),
        file("new/moved", "renamed", Some(disk.path("project/old/moved")), 0, 0),
    ];
    assert_eq!(json(&disk, &["diff"]), json!({"format": 1, "files": expected}));
    let output = run_in(&disk, "project", &["diff"]);
    let (patch, notes) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_has(&patch, &["+++ b/edited\n@@ -2,7 +2,8 @@\n", "-line 5;\n+second\n+third\n", "rename from old/moved\n"]);
    assert!(notes.contains("through batas") && !patch.contains("through batas"));
    let stat = ok(&disk, &["diff", "--stat"]);
    assert_has(&stat, &["| 3 ++-\n", "old/moved => new/moved", "5 files changed, 5 insertions(+), 3 deletions(-)"]);
}

#[test]
fn git_reverses_swaps_odd_names_and_empty_files_and_passes_over_what_is_binary() {
    let disk = Disk::new();
    for name in ["a", "b", "c", "e", "f", "with space", "quo\"te\t\u{202e}é", "becomes-a-folder"] {
        disk.write(&format!("project/{name}"), format!("{name}\nend"));
    }
    disk.write("project/empty", "");
    disk.write("project/latin", b"caf\xe9\nold\n");
    disk.write("project/binary", b"\0\x01");
    disk.link("project/link", "a");
    let mut start = files(&disk, "project");
    let mut server = disk.serve(&["project"]);
    server.delete("f").ok();
    for (from, to) in [("a", "t"), ("b", "a"), ("t", "b"), ("c", "d"), ("e", "f"), ("with space", "two more spaces")] {
        server.transfer("move_file", from, to).ok();
    }
    for name in ["empty", "binary", "link", "becomes-a-folder"] {
        server.delete(name).ok();
    }
    server.call("create_directory", json!({"path": "becomes-a-folder"})).ok();
    for name in ["c", "link", "becomes-a-folder/x", "quo\"te\t\u{202e}é"] {
        server.write(name, "new\n").ok();
    }
    server.write("new and empty", "").ok();
    server.append("two more spaces", " and more").ok();
    server.edit("latin", "old", "new").ok();
    if reverse_with_git(&disk) {
        start.retain(|(name, _)| name != "binary");
        assert_eq!(files(&disk, "copy"), start);
    }
    assert_has(&ok(&disk, &["diff"]), &["Binary files a/binary and /dev/null differ"]);
}

#[test]
fn a_document_is_compared_by_its_text() {
    let disk = Disk::new();
    let pdf = |word: &str| {
        let stream = format!("BT /F 12 Tf 72 700 Td ({word}) Tj ET");
        let objects = [
            "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
            "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>"
                .to_owned(),
            format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()),
            "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
        ];
        let (mut text, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
        for (index, object) in objects.iter().enumerate() {
            table += &format!("{:010} 00000 n \n", text.len());
            text += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
        }
        format!("{text}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", text.len())
    };
    disk.write("project/report.pdf", pdf("Monday"));
    disk.write("project/draft.pdf", pdf("Friday"));
    let mut server = disk.serve(&["project"]);
    server.delete("report.pdf").ok();
    server.transfer("copy_file", "draft.pdf", "report.pdf").ok();
    server.write("note", "text\n").ok();
    assert_has(&ok(&disk, &["diff"]), &["\n-Monday\n+Friday\n"]);
    assert!(!reverse_with_git(&disk) || !disk.exists("copy/note"));
}

#[test]
fn a_deletion_too_large_to_save_is_shown_as_a_deletion() {
    let disk = Disk::new();
    disk.write("project/big/data", numbered(40_000));
    let start = disk.portrait();
    disk.serve(&["project", "--history-bytes", "100000"]).delete("big").ok();
    assert_eq!(listed(&disk, &[]), ["deleted big/data"]);
    assert_eq!(json(&disk, &["diff"])["files"][0]["removed"], 40_000);
    ok(&disk, &["undo", "--job", "last"]);
    assert_eq!(disk.portrait(), start);
}

#[test]
fn what_is_in_conflict_or_has_gone_is_shown_as_it_was_recorded() {
    let disk = Disk::new();
    disk.write("project/a", "one\n");
    disk.serve(&["project"]).write("a", "two\n").ok();
    disk.write("project/a", "three\n");
    assert_eq!(json(&disk, &["diff"])["files"][0]["conflict"], true);
    assert_has(&ok(&disk, &["diff"]), &["-one\n+two\n"]);
    std::fs::remove_dir_all(disk.path("project")).unwrap();
    assert_has(&ok_in(&disk, "", &["diff"]), &["-one\n+two\n"]);
    assert_eq!(disk.run(&["undo", "--job", "last"]).status.code(), Some(1));
    ok_in(&disk, "", &["undo", "--job", "last", "--to", "saved"]);
    assert!(disk.read("saved/a") == "one\n" && !disk.exists("project"));
}

#[test]
fn names_and_contents_stay_text() {
    let disk = Disk::new();
    disk.serve(&["project"]).write("na\x1b[2Kme\u{9b}\u{202e}\u{200b}", "a\x1b[2K\rb\u{9b}\u{202e}\n").ok();
    assert!(std::fs::exists(super::json(&disk, &["diff"])["files"][0]["path"].as_str().unwrap()).unwrap());
    let commands: [&[&str]; 6] = [
        &["diff"],
        &["diff", "--stat"],
        &["diff", "--json"],
        &["history", "--json"],
        &["history", "--json", "1"],
        &["undo", "--job", "last"],
    ];
    for arguments in commands {
        let output = disk.command(arguments).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            text.contains("2Kme") && !text.contains("\x1b[2K") && !text.contains(['\r', '\u{9b}', '\u{202e}']),
            "{text}"
        );
    }
    assert_has(&refused(&disk, &["diff", "--job", "7"]), &["no job 7"]);
}

#[test]
fn a_command_runs_although_a_folder_has_its_name_and_a_slip_gets_a_suggestion() {
    let disk = Disk::new();
    disk.mkdir("diff");
    disk.serve(&["./diff"]).write("new", "text\n").ok();
    let piped = disk.command(&["diff"]).stdin(Stdio::piped()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&piped.stdout), &["+text"]);
    let slip = disk.run(&["histroy", "--jobs"]);
    assert_eq!(slip.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&slip.stderr), &["`batas history`"]);
}
