//! Making, copying, moving and deleting entries.

use std::{
    ffi::OsStr,
    fs::{self, File},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, lchown},
    },
    time::{Duration, SystemTime},
};

use serde_json::json;

use super::rig::{chmod, is_root, label, portrait};
use crate::support::{Disk, SECRET, Server, assert_has};

/// `project/tree`, with one of everything that history can hold.
pub fn varied_tree(disk: &Disk) {
    chmod(disk.write("project/tree/run.sh", "echo\n"), 0o755);
    chmod(disk.write("project/tree/sub/deep/frozen", b"\0\xff"), 0o400);
    label(&disk.write("project/tree/sub/empty", ""), "user.origin", b"file");
    label(&disk.mkdir("project/tree/vacant"), "user.origin", b"folder");
    chmod(disk.path("project/tree/vacant"), 0o500);
    // Not every filesystem takes this name.
    let _ = fs::write(disk.top.join("project/tree").join(OsStr::from_bytes(b"odd\xff\nname")), "odd");
    let links = [disk.link("project/tree/out", disk.path("outside")), disk.link("project/tree/broken", "nowhere")];
    if is_root() {
        for path in [&links[0], &disk.path("project/tree/sub"), &disk.path("project/tree/run.sh")] {
            lchown(path, Some(1234), Some(4321)).unwrap();
        }
    }
}

#[test]
fn a_deleted_tree_comes_back_exactly() {
    let disk = Disk::new();
    varied_tree(&disk);
    (0..40).for_each(|number| drop(disk.write(&format!("project/tree/many/{number}"), "text")));
    let then = SystemTime::UNIX_EPOCH + Duration::new(1_000_000_000, 123_456_000);
    let dated = ["project/tree/run.sh", "project/tree/sub"].map(|path| disk.path(path));
    dated.iter().for_each(|path| File::open(path).unwrap().set_modified(then).unwrap());
    let before = disk.portrait();
    let mut server = disk.serve(&["project"]);
    assert_has(server.call("delete_path", json!({"path": "tree"})).error(), &["recursive"]);
    server.delete("tree").ok();
    assert_eq!((disk.portrait().len(), disk.read("outside/secret.txt").as_str()), (1, SECRET));
    drop(server);

    assert_eq!(disk.serve(&["project"]).undo(1).notice(), "");
    assert_eq!(disk.portrait(), before);
    assert_eq!(dated.map(|path| fs::metadata(path).unwrap().modified().unwrap()), [then; 2]);
}

#[test]
fn a_link_is_moved_and_deleted_itself() {
    let disk = Disk::new();
    disk.write("project/target/file", "text");
    disk.link("project/link", "target");
    let mut server = disk.serve(&["project"]);
    server.transfer("move_file", "link", "moved").ok();
    assert!(disk.top.join("project/moved").is_symlink());
    server.delete("moved").ok();
    assert!(!disk.exists("project/moved") && disk.exists("project/target/file"));
}

#[test]
fn a_folder_that_could_be_deleted_only_in_part_is_refused() {
    let disk = Disk::new();
    disk.write("project/cache/a", "a");
    disk.write("project/cache/closed/b", "b");
    disk.write("project/secrets/.env", "KEY=1");
    let mut server = Server::start(disk.unprivileged(&["project", "--safe"]));
    chmod(disk.path("project/cache/closed"), 0o555);
    let before = disk.portrait();
    assert_has(server.delete("cache").error(), &["closed", "Permission denied"]);
    server.delete("secrets").denied();
    server.delete(".").denied();
    assert_eq!(disk.portrait(), before);
    chmod(disk.path("project/cache/closed"), 0o755);
}

#[test]
fn moves_and_copies_never_overwrite() {
    let disk = Disk::new();
    disk.write("project/a", "a");
    disk.write("project/b", "b");
    disk.mkdir("project/vacant");
    disk.link("project/dangling", "nowhere");
    let before = disk.portrait();
    let mut server = disk.serve(&["project"]);
    for tool in ["move_file", "copy_file"] {
        for taken in ["a", "b", "vacant", "dangling"] {
            assert_has(server.transfer(tool, "a", taken).error(), &["already exists"]);
        }
    }
    assert_eq!((disk.portrait(), server.changes().as_str()), (before, "No changes"));
}

#[test]
fn a_copy_keeps_mode_time_and_holes() {
    let disk = Disk::new();
    let path = disk.write("project/a", "start");
    File::options().write(true).open(&path).unwrap().set_len((4 << 20) + 1).unwrap();
    chmod(&path, 0o4750);
    disk.serve(&["project"]).transfer("copy_file", "a", "b").ok();
    let [a, b] = ["project/a", "project/b"].map(|path| fs::metadata(disk.path(path)).unwrap());
    assert_eq!((b.mode() & 0o7777, b.modified().unwrap()), (0o750, a.modified().unwrap()));
    assert!(disk.read("project/a") == disk.read("project/b") && b.blocks() < a.blocks() + 2048);
}

#[test]
fn nothing_is_made_through_a_link_that_leaves() {
    let disk = Disk::new();
    disk.link("project/link", disk.path("outside"));
    disk.serve(&["project"]).call("create_directory", json!({"path": "link/a/b"})).denied();
    assert!(!disk.exists("outside/a"));
}

#[test]
fn a_move_crosses_filesystems_and_mounts() {
    for mount in ["mount -t tmpfs none project/other", "mount --bind elsewhere project/other"] {
        let disk = Disk::new();
        varied_tree(&disk);
        disk.write("project/file", "text");
        ["project/other", "elsewhere"].into_iter().for_each(|folder| drop(disk.mkdir(folder)));
        let Some((mut server, top)) = disk.serve_with_mounts(mount, &["project"]) else { return };
        let before = portrait(top.join("project"));
        let contents = |folder: &str| portrait(top.join(folder)).into_keys().collect::<Vec<_>>();
        let names = contents("project/tree");
        server.transfer("move_file", "file", "other/file").ok();
        let moved = server.transfer("move_file", "tree", "other/tree");
        assert_eq!(contents("project/other/tree"), names, "{}", moved.ok());
        assert!(!disk.exists("project/tree") && !disk.exists("project/file"));
        server.undo(None).ok();
        server.undo(None).ok();
        // Older kernels have no extended attributes on tmpfs, and then the notice says so.
        if moved.notice().is_empty() {
            assert_eq!(portrait(top.join("project")), before);
        }
    }
}
