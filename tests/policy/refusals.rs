//! Trying every way on one path, and proving the refusal on the disk.

use std::{collections::BTreeMap, fs, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::ways::{self, Effect, NEEDLE, Target, Way, succeeded};
use crate::support::{Disk, SECRET, Server};

const FREE: &str = "project/free";

pub fn secret() -> String {
    format!("{SECRET} {NEEDLE}\n")
}

#[track_caller]
pub fn assert_no_secret(reply: &Value) {
    let (reply, encoded) = (reply.to_string(), BASE64_STANDARD.encode(&SECRET[..12]));
    assert!(!reply.contains(SECRET) && !reply.contains(&encoded), "{reply}");
}

/// Everything but the history and the free end of a move or copy.
pub fn watched(disk: &Disk) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut entries = disk.snapshot("");
    entries.retain(|path, _| !path.starts_with("state") && !path.starts_with(FREE) && !path.ends_with("audit.log"));
    entries
}

/// Paths are under the top folder. One that ends in `/` is a folder, and one that ends in `+` is new.
fn ways_to(disk: &Disk, path: &str) -> (Vec<Way>, String) {
    let target = match path.chars().last() {
        Some('/') => Target::Folder,
        Some('+') => Target::New,
        _ => Target::File,
    };
    let path = disk.path(path.trim_end_matches(['/', '+']));
    // Moving or deleting a link is allowed wherever it leads.
    let is_link = fs::read_link(&path).is_ok();
    let applies = |way: &Way| way.target == target && !(is_link && way.effect == Effect::ChangesEntry);
    (ways::all().into_iter().filter(applies).collect(), path)
}

/// The reply, and what the call left at the free path.
fn attempt(way: &Way, server: &mut Server, disk: &Disk, path: &str) -> (Value, Option<String>) {
    let before = watched(disk);
    let reply = way.call(server, disk, path, FREE);
    assert!(watched(disk) == before, "{} on {path} changed the disk: {reply}", way.tool);
    let left = (disk.exists(FREE) && !way.compares()).then(|| fs::read_to_string(disk.path(FREE)).unwrap_or_default());
    let _ = fs::remove_file(disk.path(FREE)).or_else(|_| fs::remove_dir_all(disk.path(FREE)));
    (reply, left)
}

#[track_caller]
pub fn assert_denied(server: &mut Server, disk: &Disk, paths: &[&str]) {
    for (ways, path) in paths.iter().map(|path| ways_to(disk, path)) {
        for way in ways {
            let (reply, left) = attempt(&way, server, disk, &path);
            assert!(reply.to_string().contains("Access denied"), "{} on {path}: {reply}", way.tool);
            assert_no_secret(&reply);
            assert_eq!(left.as_deref(), (way.target == Target::New && left.is_some()).then_some(NEEDLE));
        }
    }
}

#[track_caller]
pub fn assert_only_readable(server: &mut Server, disk: &Disk, paths: &[&str]) {
    for (ways, path) in paths.iter().map(|path| ways_to(disk, path)) {
        for way in ways {
            let (reply, _) = attempt(&way, server, disk, &path);
            let is_right = match (way.effect, way.tool) {
                (Effect::Reads, _) => succeeded(&reply),
                // It may skip the files that it cannot change, and say so.
                (_, "replace_in_files") => ["protected", "read-only"].iter().any(|why| reply.to_string().contains(why)),
                _ => reply.to_string().contains("Access denied"),
            };
            assert!(is_right, "{} on {path}: {reply}", way.tool);
        }
    }
}

/// Every reply of the tools that look into a folder.
pub fn looks_into(server: &mut Server, disk: &Disk, folder: &str) -> String {
    let (ways, path) = ways_to(disk, folder);
    let looks = ways.iter().filter(|way| way.effect == Effect::Reads && way.tool != "get_file_info");
    let replies = looks.map(|way| attempt(way, server, disk, &path).0);
    let replies = replies.inspect(|reply| assert!(succeeded(reply), "{reply}")).inspect(assert_no_secret);
    replies.map(|reply| reply.to_string()).collect()
}
