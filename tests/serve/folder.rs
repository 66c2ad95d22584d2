//! What naming a folder permits, and what it does not.

use std::fs;

use serde_json::json;

use crate::support::{Disk, SECRET, assert_has};

#[test]
fn the_folder_is_listed_read_and_overwritten() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", "old");
    let mut server = disk.serve(&["project"]);
    let listed = server.call("list_allowed_directories", json!({}));
    assert_eq!(listed.ok(), format!("Allowed directories:\n{}", disk.path("project")));
    assert_eq!(server.read(&file).ok(), "old");
    assert_eq!(server.read("a.txt").ok(), "old");
    server.call("write_file", json!({"path": file, "content": "new"})).ok();
    assert_eq!(disk.read("project/a.txt"), "new");
}

#[test]
fn no_way_out_reads_or_writes() {
    let disk = Disk::new();
    disk.write("project-private/secret.txt", SECRET);
    disk.link("project/out", disk.path("outside"));
    disk.link("project/up", "../outside");
    disk.link("project/chain", "up");
    let before = ["outside", "project-private"].map(|folder| disk.snapshot(folder));
    let mut server = disk.serve(&["--sandbox", "off", "project"]);
    for folder in ["outside", "project-private", "project/../outside", "project/out", "project/up", "project/chain"] {
        let folder = disk.path(folder);
        server.read(&format!("{folder}/secret.txt")).denied();
        for name in ["secret.txt", "new.txt"] {
            server.call("write_file", json!({"path": format!("{folder}/{name}"), "content": "x"})).denied();
        }
    }
    assert_eq!(["outside", "project-private"].map(|folder| disk.snapshot(folder)), before);
}

#[test]
fn a_refusal_tells_nothing_of_what_is_outside() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let refusals = ["outside/secret.txt", "outside/absent.txt"].map(|target| {
        let link = disk.link("project/link", disk.path(target));
        let refusal = server.read(&link).denied().to_owned();
        fs::remove_file(link).unwrap();
        refusal
    });
    assert_eq!(refusals[0], refusals[1]);
    assert!(!refusals[0].contains("outside/"), "{}", refusals[0]);
}

#[test]
fn links_that_stay_within_the_allowed_directories_work() {
    let disk = Disk::new();
    disk.write("project/src/a.txt", "a");
    disk.write("second/b.txt", "b");
    disk.link("project/relative", "src/a.txt");
    disk.link("project/absolute", disk.path("project/src"));
    disk.link("project/across", "../second");
    disk.link("alias", "project");
    let mut server = disk.serve(&["alias", "second"]);
    for (path, content) in [("relative", "a"), ("absolute/a.txt", "a"), ("across/b.txt", "b")] {
        for spelling in ["alias", "project"] {
            assert_eq!(server.read(&disk.path(&format!("{spelling}/{path}"))).ok(), content);
        }
    }
}

#[test]
fn read_only_withholds_the_changing_tools_and_they_cannot_be_called() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", "old");
    let mut server = disk.serve(&["--read-only", "project"]);
    let tools = server.request("tools/list", json!({}));
    assert!(
        tools["result"]["tools"].as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true)
    );
    server.call("write_file", json!({"path": file, "content": "new"})).error();
    assert_eq!(server.read(&file).ok(), "old");
}

#[test]
fn a_read_only_directory_is_read_but_not_changed() {
    let disk = Disk::new();
    let file = disk.write("project/vendor/a.txt", "old");
    let mut server = disk.serve(&["--read-only-dir=project/vendor", "project"]);
    server.call("write_file", json!({"path": file, "content": "new"})).denied();
    assert_eq!(disk.read("project/vendor/a.txt"), "old");
    assert_eq!(server.read(&file).ok(), "old");
    assert_has(server.call("list_allowed_directories", json!({})).ok(), &["Read-only directories"]);
}

#[test]
fn a_disabled_tool_is_not_listed_or_callable_by_either_name() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", "text");
    let mut server = disk.serve(&["--disable-tool", "read_text_file", "project"]);
    for name in ["read_text_file", "read_file"] {
        assert!(!server.tool_names().contains(&name.to_owned()));
        assert_has(server.call(name, json!({"path": file})).error(), &["not found"]);
    }
}

#[test]
fn a_missing_directory_is_a_warning_if_another_works() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let mut server = disk.serve(&["gone", "project"]);
    assert_eq!(server.read("a.txt").ok(), "text");
    assert_has(&server.stderr(), &["warning", "gone"]);
    assert_eq!(disk.run(&["gone"]).status.code(), Some(1));
}

#[test]
fn a_replaced_directory_is_opened_anew_and_the_old_one_is_lost() {
    let disk = Disk::new();
    disk.write("project/old.txt", SECRET);
    let mut server = disk.serve(&["project"]);
    server.read("old.txt").ok();
    fs::rename(disk.path("project"), disk.path("moved")).unwrap();
    server.read("old.txt").denied();
    disk.link("project", "outside");
    server.read("secret.txt").denied();

    fs::remove_file(disk.path("project")).unwrap();
    disk.write("project/new.txt", "fresh clone");
    assert_eq!(server.read("new.txt").ok(), "fresh clone");
    assert_has(server.read("old.txt").error(), &["ENOENT"]);
}

#[test]
fn under_strict_a_replaced_directory_asks_for_a_restart() {
    if batas_boundary::wall::landlock_abi().is_none() {
        return batas_testing::cannot_run("this kernel has no Landlock");
    }
    let disk = Disk::new();
    let mut server = disk.serve(&["--sandbox", "strict", "project"]);
    fs::rename(disk.path("project"), disk.path("moved")).unwrap();
    disk.write("project/new.txt", "fresh clone");
    assert_has(server.read("new.txt").denied(), &["restart"]);
}
