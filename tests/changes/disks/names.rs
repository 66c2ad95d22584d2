//! Disks that take another name for an entry than the one they list, and names that no caller may reach.

use serde_json::json;

use super::mounts::Kind;
use crate::{
    changes::rig::label,
    policy::refusals::{assert_denied, looks_into},
    support::{Disk, SECRET, assert_has},
};

fn names(disk: &Disk, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(disk.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_short_name_passes_no_rule() {
    let Some(disk) = Kind::Ntfs.mount() else { return };
    // A short name need not look like one.
    for (name, short) in [(".env", "ENV~1"), (".git", "GIT~1"), ("vault", "HARMLESS"), ("shared", "SHARED~1")] {
        assert!(label(&disk.path(&format!("project/{name}")), "system.ntfs_dos_name", short.as_bytes()));
    }
    assert_has(&disk.read("project/ENV~1"), &[SECRET]);
    disk.link("project/link", "ENV~1");
    let rules = ["--safe", "--deny", "vault", "--read-only-dir", "project/shared"];
    // Also where the volume is only mounted inside the allowed directory.
    for allowed in ["project", "."] {
        let mut server = disk.serve(&[&[allowed], &rules[..]].concat());
        let paths = ["ENV~1", "link", "HARMLESS/file.txt", "HARMLESS/", "GIT~1/hooks/pre-commit+", "SHARED~1/new+"];
        assert_denied(&mut server, &disk, &paths.map(|path| format!("project/{path}")).each_ref().map(String::as_str));
        for (tool, globs) in [("search_files", "pattern"), ("grep_files", "include")] {
            let mut arguments = json!({"path": disk.path("project"), "pattern": "needle"});
            arguments[globs] = "HARMLESS/*".into();
            let reply = server.call(tool, arguments);
            assert!(!reply.text().contains("file.txt"), "{reply:?}");
        }
    }
    let mut server = disk.serve_with_roots(&["project", "--roots", "confine", "--protect", ".git"], &["project/GIT~1"]);
    server.write("hooks/pre-commit", "text").denied();
    assert!(!disk.exists("project/.git/hooks/pre-commit"));
}

#[test]
fn where_case_is_ignored_a_name_is_kept_and_can_be_changed() {
    let Some(disk) = Kind::ExFat.mount() else { return };
    let mut server = disk.serve(&["project", "--safe"]);
    server.edit("readme.md", "head", "edited").ok();
    server.transfer("move_file", "A/THREE", "a/Three").ok();
    assert!(
        names(&disk, "project").contains(&"README.md".into()) && names(&disk, "project/a").contains(&"Three".into())
    );
    server.undo(None).ok();
    assert!(names(&disk, "project/a").contains(&"three".into()));

    let append = |path| json!({"op": "append", "path": path, "content": path});
    server.apply(json!([append("ONE"), append("One")])).ok();
    assert_eq!(disk.read("project/one"), "head mark0 one\nONEOne");
    assert_denied(&mut server, &disk, &["project/.ENV", "project/.bashrc.+", "project/.npmrc +"]);
}

#[test]
fn a_name_can_be_changed_to_one_that_looks_like_it() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for (old, new) in [("Shot 1\u{202f}PM.png", "Shot 1 PM.png"), ("Mu\u{308}ller", "M\u{fc}ller")] {
        disk.write(&format!("project/{old}"), "text");
        server.transfer("move_file", old, new).ok();
        assert_eq!(names(&disk, "project"), [new]);
        server.undo(None).ok();
        server.apply(json!([{"op": "move", "path": old, "destination": "in/"}, {"op": "delete", "path": format!("in/{new}")}])).ok();
        server.delete("in").ok();
    }
}

#[test]
fn no_caller_reaches_a_temporary_name() {
    let disk = Disk::new();
    let temporary = "project/.batas-0123456789abcdef.tmp";
    disk.write(&format!("{temporary}/file.txt"), format!("{SECRET} needle"));
    disk.link("project/link", disk.path(temporary));
    let mut server = disk.serve(&["project"]);
    let paths = [
        &format!("{temporary}/"),
        &format!("{temporary}/file.txt"),
        "project/link/file.txt",
        "project/.batas-00000000000000ff.tmp+",
    ];
    assert_denied(&mut server, &disk, &paths);
    assert!(!looks_into(&mut server, &disk, "project/").contains(".batas-"));
}

#[test]
fn in_place_two_names_of_one_file_are_replaced_once() {
    let disk = Disk::new();
    std::fs::hard_link(disk.write("project/a", "word"), disk.path("project/b")).unwrap();
    let mut server = disk.serve(&["project", "--in-place"]);
    server.replace("word", "word word").ok();
    assert_eq!([disk.read("project/a"), disk.read("project/b")], ["word word"; 2]);
    server.undo(None).ok();
    assert_eq!([disk.read("project/a"), disk.read("project/b")], ["word"; 2]);
}
