//! What is stored: documents' text, damage, removal, and several processes at once.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{assert_same, build, grep, holds, indexes, let_files_settle, stored_files, wait_for_builder};
use crate::{
    changes::rig::walk,
    documents::make::{pdf, pdf_of},
    http::service::eventually,
    support::{Disk, Server, assert_has},
};

const INDEXED: [&str; 2] = ["--index", "project"];

fn project() -> Disk {
    let disk = Disk::new();
    for number in 0..60 {
        let word = if number % 7 == 0 { "needle" } else { "hay" };
        disk.write(&format!("project/file{number}"), format!("{word} in file {number}\n"));
    }
    disk.write("project/paper.pdf", pdf_of(["a title", "printed needle"]));
    disk.write("project/scan.pdf", pdf(&["0 0 9 9 re f"]));
    let_files_settle(&disk);
    disk
}

fn search(server: &mut Server) -> serde_json::Value {
    server.call("grep_files", grep("needle", json!({"documents": true}))).0["result"].take()
}

/// Whether a process has ever waited for a child: their page faults are then counted as its children's.
fn has_run_a_parser(server: &Server) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.child.id())).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').nth(8) != Some("0")
}

#[test]
fn documents_are_not_parsed_again_after_a_restart() {
    let disk = project();
    let mut first = disk.serve(&INDEXED);
    let expected = search(&mut first);
    assert_has(&expected.to_string(), &["printed needle", "[page 2]", "no readable text (scan.pdf)"]);
    eventually(|| has_run_a_parser(&first).then_some(()));
    let mut second = disk.serve(&INDEXED);
    assert_eq!(search(&mut second), expected);
    let by_name = second.call("grep_files", grep("needle", json!({"documents": true, "path": "paper.pdf"})));
    assert_has(by_name.ok(), &["printed needle"]);
    assert!(!has_run_a_parser(&second));
}

#[test]
fn a_file_that_has_only_just_changed_is_not_stored() {
    let disk = Disk::new();
    let_files_settle(&disk);
    disk.write("project/paper.pdf", pdf_of(["printed needle"]));
    let mut server = disk.serve(&INDEXED);
    assert_has(&search(&mut server).to_string(), &["printed needle"]);
    wait_for_builder(&server.child);
    assert!(!indexes(&disk).iter().any(|index| holds(index, "paper.pdf")));
}

#[test]
fn a_damaged_or_foreign_index_is_dropped_and_made_again() {
    let (disk, other) = (project(), project());
    let mut elsewhere = other.serve(&INDEXED);
    build(&other, &mut elsewhere, "");
    let foreign = fs::read(&stored_files(&indexes(&other)[0], "filters")[0]).unwrap();
    type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);
    let damages: [Damage; 6] = [
        &|bytes| bytes.truncate(bytes.len() / 2),
        &|bytes| bytes.clear(),
        &|bytes| bytes.extend([0; 8]),
        // In a segment these are filters, which would now rule out every file.
        &|bytes| {
            let length = bytes.len();
            bytes[length / 2..].fill(0)
        },
        &|bytes| {
            if let Some(at) = memchr::memmem::find(bytes, b"needle") {
                bytes[at] = b'w';
            }
        },
        &|bytes| bytes.clone_from(&foreign),
    ];
    let mut plain = disk.serve(&["project"]);
    let mut running = disk.serve(&INDEXED);
    for damage in damages {
        search(&mut running);
        build(&disk, &mut running, "");
        let index = &indexes(&disk)[0];
        let stored = [stored_files(index, "filters"), stored_files(index, "text")].concat();
        assert_eq!(stored.len(), 3);
        for path in stored {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        for server in [&mut disk.serve(&INDEXED), &mut running] {
            assert_has(&assert_same(&mut plain, server, grep("needle", json!({"documents": true}))), &["file56"]);
        }
    }
    build(&disk, &mut running, "");
}

#[test]
fn purging_or_deleting_it_is_safe_while_a_server_runs() {
    let disk = project();
    let mut server = disk.serve(&INDEXED);
    let expected = search(&mut server);
    build(&disk, &mut server, "");
    let all = indexes(&disk)[0].parent().unwrap().to_owned();
    assert!(walk(&all).iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));

    let explained = disk.run(&["explain", "--index", "--json", "project"]).stdout;
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&explained).unwrap()["index"], all.to_str().unwrap());
    let said = String::from_utf8(disk.run(&["history", "--purge"]).stdout).unwrap();
    assert_has(&said, &["Removed 0 changes and the search index"]);
    assert!(!all.exists());
    assert_eq!(search(&mut server), expected);
    build(&disk, &mut server, "");

    fs::remove_dir_all(&all).unwrap();
    assert_eq!(search(&mut server), expected);
    build(&disk, &mut server, "");

    fs::remove_dir_all(disk.path("state")).unwrap();
    assert_eq!(search(&mut server), expected);
}

#[test]
fn nothing_is_stored_without_the_option_and_the_config_has_it_too() {
    let disk = project();
    let mut server = disk.serve(&["project"]);
    search(&mut server);
    wait_for_builder(&server.child);
    assert_eq!(indexes(&disk).len(), 0);
    let config = disk.write("batas.toml", "dirs = ['project']\nindex = true\nno-history = true\n");
    build(&disk, &mut disk.serve(&["--config", &config]), "");
}

#[test]
fn what_has_gone_from_the_folder_goes_from_the_index() {
    let disk = project();
    let mut server = disk.serve(&INDEXED);
    search(&mut server);
    build(&disk, &mut server, "");
    let index = indexes(&disk).remove(0);
    assert!(holds(&index, "printed needle") && holds(&index, "file59"));
    fs::remove_file(disk.path("project/paper.pdf")).unwrap();
    (30..60).for_each(|number| fs::remove_file(disk.path(&format!("project/file{number}"))).unwrap());
    // A server tidies in its first search, unless another is at work on the index just then.
    drop(server);
    let mut server = disk.serve(&INDEXED);
    search(&mut server);
    eventually(|| (!holds(&index, "printed needle") && !holds(&index, "file59")).then_some(()));
    build(&disk, &mut server, "");
}

#[test]
fn many_small_additions_are_joined() {
    let disk = project();
    let mut server = disk.serve(&INDEXED);
    for number in 0..30 {
        server.call("grep_files", grep("needle", json!({"include": [format!("file{number}")]}))).ok();
        wait_for_builder(&server.child);
    }
    build(&disk, &mut server, "");
    assert!(stored_files(&indexes(&disk)[0], "filters").len() <= 8);
}

#[test]
fn several_processes_share_one_index_and_survive_each_others_kills() {
    let disk = project();
    let expected = search(&mut disk.serve(&["project"]));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..4 {
                    let mut server = disk.serve(&INDEXED);
                    (0..3).for_each(|_| assert_eq!(search(&mut server), expected));
                }
            });
        }
        (0..3).for_each(|_| assert!(disk.run(&["history", "--purge"]).status.success()));
    });
    build(&disk, &mut disk.serve(&INDEXED), "");
    assert_eq!(indexes(&disk).len(), 1);
}

#[test]
fn the_last_of_a_disk_is_left_free_and_the_log_says_so() {
    let disk = project();
    let prelude = "mkdir -p state; mount -t tmpfs -o size=64m none state";
    let Some((mut server, top)) = disk.serve_with_mounts(prelude, &INDEXED) else { return };
    let expected = search(&mut disk.serve(&["project"]));
    assert_eq!(search(&mut server), expected);
    wait_for_builder(&server.child);
    assert_eq!(search(&mut server), expected);
    let state = top.join("state");
    assert_eq!([stored_files(&state, "filters"), stored_files(&state, "text")].concat(), [] as [std::path::PathBuf; 0]);
    eventually(|| server.stderr().contains("the search index cannot grow").then_some(()));
}

#[test]
fn a_documents_text_goes_with_the_next_search_once_it_is_deleted_changed_or_denied() {
    let disk = Disk::new();
    for name in ["deleted", "changed", "denied", "kept"] {
        disk.write(&format!("project/docs/{name}.pdf"), pdf_of([format!("needle {name}")]));
    }
    let_files_settle(&disk);
    let mut server = disk.serve(&INDEXED);
    search(&mut server);
    wait_for_builder(&server.child);
    let stored = || {
        let is_stored = |name: &&str| indexes(&disk).iter().any(|index| holds(index, &format!("needle {name}")));
        ["deleted", "changed", "denied", "kept"].into_iter().filter(is_stored).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(stored(), "deleted changed denied kept");
    fs::remove_file(disk.path("project/docs/deleted.pdf")).unwrap();
    disk.write("project/docs/changed.pdf", pdf_of(["other words"]));
    server.call("grep_files", grep("anything", json!({"path": "docs"}))).ok();
    assert_eq!(stored(), "denied kept");
    // Other rules have another index, and the first must not keep what they deny.
    search(&mut disk.serve(&["--index", "--deny", "denied.pdf", "project"]));
    assert_eq!(stored(), "kept");
}
