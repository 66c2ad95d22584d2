//! The calls on a real folder. Under Wine that is a Unix folder behind Windows's rules for handles.

use std::{
    fs::{self, OpenOptions},
    io::{ErrorKind, Read, Write},
    os::windows::fs::OpenOptionsExt,
    thread,
    time::Duration,
};

use super::*;
use crate::{
    Access,
    disk::{Attributes, Hold, Lock, try_lock},
};

fn name(text: &str) -> &OsStr {
    OsStr::new(text)
}

fn folder() -> (tempfile::TempDir, File) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a"), "old").unwrap();
    fs::write(folder.path().join("b"), "new").unwrap();
    let root = open_root(&crate::real_directory(folder.path()).unwrap()).unwrap();
    (folder, root)
}

fn listed(dir: &File) -> Vec<(String, Kind)> {
    let mut all = Vec::new();
    let visit = |name: &OsStr, kind| {
        all.push((name.to_string_lossy().into_owned(), kind));
        ControlFlow::Continue(())
    };
    list(&open_dir(dir, name(".")).unwrap(), visit).unwrap();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
fn entries_are_made_listed_moved_and_removed_from_handles() {
    let (folder, root) = folder();
    create_dir(&root, name("sub"), 0).unwrap();
    let sub = pass(&root, name("SUB")).unwrap();
    create_file(&sub, name("é"), 0).unwrap().write_all(b"one").unwrap();
    open_file(&sub, name("é"), Access::Append).unwrap().write_all(b" two").unwrap();
    assert_eq!(create_file(&sub, name("é"), 0).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(rename_new(&sub, name("é"), &root, name("a")).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(pass(&root, name("a")).unwrap_err().kind(), ErrorKind::NotADirectory);
    assert_eq!(stat(&root, name("gone")).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(remove_dir(&root, name("sub")).is_err() && remove_file(&root, name("sub")).is_err());
    rename_new(&sub, name("é"), &root, name("c")).unwrap();
    assert_eq!(fs::read(folder.path().join("c")).unwrap(), b"one two");
    drop(sub);
    rename_new(&root, name("sub"), &root, name("d")).unwrap();
    rename_over(&root, name("b"), name("a")).unwrap();
    let expected = [("a", Kind::File), ("c", Kind::File), ("d", Kind::Directory)];
    assert_eq!(listed(&root), expected.map(|(name, kind)| (name.to_owned(), kind)));
    crate::disk::set_mode(&open_file(&root, name("c"), Access::Read).unwrap(), 0o444).unwrap();
    remove_file(&root, name("c")).unwrap();
    remove_dir(&root, name("d")).unwrap();
    assert_eq!(listed(&root).len(), 1);
    for odd in ["..", r"..\a", "a:stream", "x/../a"] {
        assert_eq!(stat(&root, name(odd)).unwrap_err().kind(), ErrorKind::InvalidFilename);
    }
}

#[test]
fn a_locked_file_is_read_and_replaced_but_not_locked_again() {
    let (folder, root) = folder();
    let open = |file| open_file(&root, name(file), Access::Read).unwrap();
    let file = open("a");
    assert_eq!((try_lock(&file), try_lock(&open("a"))), (Lock::Taken, Lock::Busy));
    open("a").read_exact(&mut [0; 3]).unwrap();
    let new = open_file(&root, name("b"), Access::Write).unwrap();
    carry_over(&file, &new).and_then(|()| Attributes::of(&file)?.give_to(&new)).unwrap();
    let hold = Hold::of(file);
    assert!(hold.is_some() && Hold::of(open("a")).is_none());
    rename_over(&root, name("b"), name("a")).unwrap();
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"new");
}

#[test]
fn a_target_that_is_open_elsewhere_is_replaced_once_it_is_closed() {
    let (folder, root) = folder();
    let held = OpenOptions::new().read(true).share_mode(0).open(folder.path().join("a")).unwrap();
    let refusal = open_file(&root, name("a"), Access::Read).unwrap_err();
    assert!(refusal.to_string().contains("another program has it open"), "{refusal}");
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(100));
        drop(held);
    });
    rename_over(&root, name("b"), name("a")).unwrap();
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"new");
}
