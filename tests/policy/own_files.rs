//! The server's config, audit file and history are denied even inside an allowed directory.

use serde_json::json;

use super::refusals::{assert_denied, looks_into, secret};
use crate::support::{Disk, SECRET};

#[test]
fn the_servers_own_files_are_out_of_reach() {
    let disk = Disk::new();
    let config = format!("# {SECRET} needle\ndirs = ['..']\naudit = '../logs/link'\nstate-dir = '../var/history'\n");
    disk.write("project/etc/batas.toml", config);
    disk.mkdir("project/logs");
    disk.link("project/logs/link", "audit.log");
    disk.write("project/old", secret());
    let mut server = disk.serve(&["--config", "project/etc/batas.toml"]);
    server.call("delete_path", json!({"path": "old"})).ok();
    assert!(disk.read("project/logs/audit.log").contains("delete_path"));

    let own = ["project/etc/batas.toml", "project/etc/BATAS.TOML+", "project/var/history/", "project/var/history/new+"];
    assert_denied(&mut server, &disk, &[&own[..], &["project/logs/audit.log"]].concat());
    let shown = looks_into(&mut server, &disk, "project/");
    assert!(!["batas.toml", "audit.log", "history"].iter().any(|name| shown.contains(name)), "{shown}");
    for folder in ["etc", "logs", "var", "logs/link"] {
        server.call("move_file", json!({"source": folder, "destination": "moved"})).denied();
        server.call("delete_path", json!({"path": folder, "recursive": true})).denied();
    }
    assert!(disk.read("project/logs/audit.log").lines().all(|line| line.starts_with('{')));
}

#[test]
fn the_default_history_is_denied_even_when_unused() {
    let disk = Disk::new();
    disk.write("state/batas/another-servers", secret());
    let mut server =
        disk.serve_with_roots(&["project", "--roots=replace", "--state-dir", "state/own"], &["", "state/batas"]);
    assert_denied(&mut server, &disk, &["state/batas/", "state/batas/another-servers", "state/own/"]);
    assert_eq!(disk.read("state/batas/another-servers"), secret());
}

crate::also_staged!(the_servers_own_files_are_out_of_reach, the_default_history_is_denied_even_when_unused,);
