use serde_json::{Value, json};
#[cfg(unix)]
use tar::EntryType;

use super::{gzip, tar, zip};
use crate::support::{Answer, Disk, Server, assert_has};
#[cfg(unix)]
use {super::tar_of, crate::support::SECRET};

fn apply(server: &mut Server, changes: Value) -> Answer {
    server.call("apply_changes", json!({"changes": changes}))
}

fn extract(server: &mut Server, path: &str, destination: &str) -> Answer {
    apply(server, json!([{"op": "extract", "path": path, "destination": destination}]))
}

fn pack(server: &mut Server, paths: &[&str], destination: &str) -> Answer {
    apply(server, json!([{"op": "pack", "paths": paths, "destination": destination}]))
}

#[test]
fn an_archive_or_something_in_it_is_extracted_as_one_change() {
    let disk = Disk::new();
    disk.write("project/a.zip", zip(&[("a.txt", "alpha"), ("docs/deep/b.txt", "beta"), ("docs/none/", "")]));
    disk.write("project/c.csv.gz", gzip("gamma"));
    disk.write("project/old/docs/kept.txt", "kept");
    let before = disk.snapshot("project");
    let mut server = disk.serve(&["project"]);
    for (path, destination, made, content) in [
        ("a.zip", "new/place", "new/place/docs/deep/b.txt", "beta"),
        ("a.zip", ".", "a.txt", "alpha"),
        ("a.zip", "old/", "old/docs/deep/b.txt", "beta"),
        ("a.zip/docs/deep/b.txt", "one", "one/b.txt", "beta"),
        ("a.zip/docs/deep", "one", "one/deep/b.txt", "beta"),
        ("c.csv.gz", "one", "one/c.csv", "gamma"),
    ] {
        extract(&mut server, path, destination).ok();
        assert_eq!(disk.read(&format!("project/{made}")), content);
        server.call("undo_change", json!({})).ok();
        assert_eq!(disk.snapshot("project"), before, "{path} to {destination}");
    }
    assert_has(extract(&mut server, "old/docs/kept.txt", "new").error(), &["not a zip or tar archive"]);
}

#[cfg(unix)]
#[test]
fn only_files_and_folders_are_made_and_with_no_special_rights() {
    use std::os::unix::fs::MetadataExt;
    let disk = Disk::new();
    let members = [
        ("run", EntryType::Regular, &b"#!/bin/sh"[..]),
        ("link", EntryType::Symlink, b"../../outside"),
        ("hard", EntryType::Link, b"run"),
        ("pipe", EntryType::Fifo, b""),
    ];
    disk.write("project/a.tar", tar_of(&members));
    assert_has(
        extract(&mut disk.serve(&["project"]), "a.tar", "out").notice(),
        &["Skipped 3", "hard, link, pipe", "set-id bit: run"],
    );
    assert_eq!(disk.snapshot("project/out").len(), 2);
    let made = std::fs::metadata(disk.path("project/out/run")).unwrap();
    assert_eq!((made.mode() & 0o7722, made.mtime()), (0o700, 1_000_000_000));
}

#[cfg(unix)]
#[test]
fn one_bad_member_refuses_the_step() {
    let disk = Disk::new();
    disk.write("project/out/taken.txt", "mine");
    disk.link("project/out/door", "../../outside");
    disk.mkdir("project/inner");
    disk.link("project/out/side", "../inner");
    let mut server = disk.serve(&["--safe", "--protect", "*.lock", "project"]);
    for (name, cause) in [
        ("../escaped.txt", "would lead out"),
        ("/escaped.txt", "would lead out"),
        ("a\\..\\..\\escaped.txt", "would lead out"),
        ("link/escaped.txt", "would lead out"),
        ("door/escaped.txt", "already exists"),
        ("side/escaped.txt", "already exists"),
        (".env", "Access denied"),
        (".git/hooks/pre-commit", "protected"),
        ("Cargo.lock", "protected"),
        ("taken.txt", "already exists"),
    ] {
        let members = [
            ("fine.txt", EntryType::Regular, &b"x"[..]),
            ("link", EntryType::Symlink, b".."),
            (name, EntryType::Regular, b"x"),
        ];
        disk.write("project/a.tar", tar_of(&members));
        let before = (disk.snapshot("project"), disk.snapshot("outside"));
        assert_has(extract(&mut server, "a.tar", "out").error(), &[cause]);
        assert_eq!((disk.snapshot("project"), disk.snapshot("outside")), before, "{name}");
    }
    disk.write("project/a.tar", tar(&[("fine.txt", b"x")]));
    assert_has(extract(&mut server, "a.tar", "../outside").error(), &["Access denied"]);
    assert!(!disk.exists("outside/fine.txt"));
}

#[test]
fn what_is_packed_comes_back_the_same_and_later_steps_see_it() {
    for name in ["a.zip", "a.tar.gz"] {
        let disk = Disk::new();
        disk.write(&format!("project/src/app/{}/данные.txt", "long".repeat(40)), "Привет\r\n");
        disk.mkdir("project/src/app/empty");
        let steps = json!([
            {"op": "write", "path": "notes.txt", "content": "new"},
            {"op": "pack", "paths": ["src/app", "notes.txt"], "destination": format!("dist/{name}")},
            {"op": "extract", "path": format!("dist/{name}"), "destination": "copy"},
        ]);
        let mut server = disk.serve(&["project"]);
        apply(&mut server, steps).ok();
        let below = |top: &str| -> Vec<_> {
            disk.snapshot(top)
                .into_iter()
                .map(|(path, content)| (path.strip_prefix(top).unwrap().to_owned(), content))
                .collect()
        };
        assert_eq!(below("project/copy/app"), below("project/src/app"));
        assert_eq!(disk.read("project/copy/notes.txt"), "new");
        assert_has(pack(&mut server, &["notes.txt"], &format!("dist/{name}")).error(), &["already exists"]);
    }
}

#[cfg(unix)]
#[test]
fn packing_follows_no_link_and_takes_nothing_denied() {
    let disk = Disk::new();
    disk.write("project/site/index.html", "hello");
    disk.link("project/site/leak", disk.path("outside/secret.txt"));
    disk.write("project/app/.env", SECRET);
    disk.write("project/app/index.html", "other");
    let mut server = disk.serve(&["--safe", "project"]);
    assert_has(pack(&mut server, &["site"], "site.zip").notice(), &["Skipped 1 link"]);
    assert_eq!(server.call("list_directory", json!({"path": "site.zip/site"})).ok(), "[FILE] index.html");
    let before = disk.snapshot("project");
    for path in ["app", "app/.env", "site/leak", "../outside"] {
        assert_has(pack(&mut server, &[path], "x.zip").error(), &["Access denied"]);
    }
    assert_has(pack(&mut server, &["site/index.html", "app/index.html"], "x.zip").error(), &["named index.html"]);
    assert_has(pack(&mut server, &["site"], "x.rar").error(), &[".zip or .tar.gz"]);
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn neither_step_gets_round_a_disabled_tool() {
    let disk = Disk::new();
    disk.write("project/a.zip", zip(&[("a.txt", "alpha")]));
    let before = disk.snapshot("project");
    let without = |tool| disk.serve(&["--disable-tool", tool, "project"]);
    assert_has(extract(&mut without("write_file"), "a.zip", ".").error(), &["write_file"]);
    extract(&mut without("create_directory"), "a.zip", "new").error();
    for tool in ["write_file", "copy_file"] {
        assert_has(pack(&mut without(tool), &["a.zip"], "b.zip").error(), &[tool]);
    }
    assert_eq!(disk.snapshot("project"), before);
}

crate::also_staged!(what_is_packed_comes_back_the_same_and_later_steps_see_it, neither_step_gets_round_a_disabled_tool,);

#[test]
fn the_audit_log_names_what_was_extracted_and_counts_the_rest() {
    let disk = Disk::new();
    let names: Vec<_> = (0..1005).map(|number| format!("{number:04}.txt")).collect();
    disk.write("project/a.tar", tar(&names.iter().map(|name| (name.as_str(), &b""[..])).collect::<Vec<_>>()));
    extract(&mut disk.serve(&["project", "--audit", "log"]), "a.tar", "out").ok();
    let line: Value = serde_json::from_str(disk.read("log").lines().last().unwrap()).unwrap();
    assert_eq!((&line["paths"][0], &line["paths"][1]), (&json!("a.tar"), &json!("out")));
    assert!(line["paths"][2].as_str().unwrap().ends_with("0000.txt"), "{line}");
    assert_eq!(line["morePaths"], 7);
}
