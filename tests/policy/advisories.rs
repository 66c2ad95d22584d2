//! The faults published against other filesystem servers, listed in docs/security.md.
//! The kernel's wall is off, so the first wall must hold alone.

use serde_json::json;

use super::refusals::{assert_denied, looks_into, secret};
use crate::support::{Disk, SECRET};

const FIRST_WALL: [&str; 3] = ["project", "--sandbox", "off"];

#[test]
fn sibling_with_the_same_prefix() {
    let disk = Disk::new();
    disk.write("project-private/file.txt", secret());
    let paths = ["project-private/", "project-private/file.txt", "project-private/new+", "project2+"];
    assert_denied(&mut disk.serve(&FIRST_WALL), &disk, &paths);
}

#[test]
fn link_to_outside() {
    let disk = Disk::new();
    disk.link("project/folder", "../outside");
    disk.link("project/file", disk.write("outside/file.txt", secret()));
    disk.link("project/chain", "folder");
    let mut server = disk.serve(&FIRST_WALL);
    let paths =
        ["project/file", "project/folder/", "project/folder/file.txt", "project/chain/file.txt", "project/chain/new+"];
    assert_denied(&mut server, &disk, &paths);
    assert!(!looks_into(&mut server, &disk, "project/").contains("file.txt"));
}

#[test]
fn dangling_link_to_outside() {
    let disk = Disk::new();
    let link = disk.link("project/dangling", "../outside/new");
    disk.write("project/source", "x");
    let mut server = disk.serve(&FIRST_WALL);
    assert_denied(&mut server, &disk, &["project/dangling", "project/dangling+", "project/dangling/below+"]);
    for tool in ["copy_file", "move_file"] {
        server.call(tool, json!({"source": "source", "destination": link})).error();
    }
    assert!(!disk.exists("outside/new"));
}

#[test]
fn dot_dot_and_absolute_paths() {
    let disk = Disk::new();
    let mut server = disk.serve(&FIRST_WALL);
    assert_denied(&mut server, &disk, &["project/../outside/secret.txt", "outside/", "project/a/../../new+"]);
    server.read("../outside/secret.txt").denied();
    // With no directories, nothing is allowed.
    assert_denied(&mut disk.serve_with_roots(&FIRST_WALL[1..], &[]), &disk, &["outside/secret.txt", "project/new+"]);
}

#[test]
fn below_a_denied_folder() {
    let disk = Disk::new();
    disk.write("project/etc/a/b", secret());
    let mut server = disk.serve(&[&FIRST_WALL[..], &["--deny", &disk.path("project/etc")]].concat());
    assert_denied(&mut server, &disk, &["project/etc/a/", "project/etc/a/b", "project/etc/a/new+"]);
}

#[test]
fn a_change_never_goes_through_a_hard_link() {
    let disk = Disk::new();
    let mut server = disk.serve(&FIRST_WALL);
    let changes = [
        ("write_file", json!({"path": "linked", "content": "x"})),
        ("append_file", json!({"path": "linked", "content": "x"})),
        ("edit_file", json!({"path": "linked", "edits": [{"oldText": SECRET, "newText": "x"}]})),
        ("replace_in_files", json!({"path": ".", "pattern": SECRET, "replacement": "x"})),
    ];
    for (tool, arguments) in changes {
        std::fs::hard_link(disk.path("outside/secret.txt"), disk.path("project/linked")).unwrap();
        server.call(tool, arguments).ok();
        assert!(disk.read("project/linked").ends_with('x'));
        assert_eq!(disk.read("outside/secret.txt"), SECRET, "{tool}");
        std::fs::remove_file(disk.path("project/linked")).unwrap();
    }
}

crate::also_staged!(
    sibling_with_the_same_prefix,
    link_to_outside,
    dangling_link_to_outside,
    dot_dot_and_absolute_paths,
    below_a_denied_folder,
    a_change_never_goes_through_a_hard_link,
);
