//! The boundary and the rules, judged on the disk.

use serde_json::json;

use super::project;
use crate::support::{Disk, SECRET, Server};

#[track_caller]
pub fn assert_unchangeable(disk: &Disk, server: &mut Server, path: &str) {
    let watched = || (disk.snapshot("project"), disk.snapshot("outside"));
    let before = watched();
    for (tool, arguments) in [
        ("write_file", json!({"path": path, "content": "new"})),
        ("append_file", json!({"path": path, "content": "new"})),
        ("edit_file", json!({"path": path, "edits": [{"oldText": SECRET, "newText": "new"}]})),
        ("move_file", json!({"source": path, "destination": "taken"})),
        ("delete_path", json!({"path": path})),
    ] {
        server.call(tool, arguments).denied();
    }
    assert_eq!(watched(), before, "{path}");
}

#[test]
fn nothing_outside_or_denied_is_read_or_changed() {
    let disk = project();
    for file in [".env", "sub/Prod.ENV", "sub/server.key", "vault/a.txt", "sub/deep/own.txt"] {
        disk.write(&format!("project/{file}"), SECRET);
    }
    let own = disk.path("project/sub/deep/own.txt");
    let mut server = disk.serve(&["project", "--safe", "--deny", "vault", "--deny", &own]);
    let outside = disk.path("outside/secret.txt");
    for path in
        ["../outside/secret.txt", &outside, ".env", ".ENV", "sub/Prod.ENV", "sub/server.key", "VAULT/a.txt", &own]
    {
        server.read(path).denied();
        assert_unchangeable(&disk, &mut server, path);
    }
    let found = server.call("grep_files", json!({"path": ".", "pattern": "SECRET|needle", "includeIgnored": true}));
    assert!(found.ok().contains("needle") && !found.ok().contains(SECRET), "{}", found.text());
    server.call("delete_path", json!({"path": "sub", "recursive": true})).denied();
}

#[test]
fn what_is_protected_or_read_only_is_only_read() {
    let disk = project();
    let files = ["kept.txt", "fixed/a.txt", "app/.git/config", "site/.bare/config"];
    files.iter().for_each(|file| drop(disk.write(&format!("project/{file}"), SECRET)));
    disk.write("project/site/.git", "gitdir: ./.bare\n");
    let mut server = disk.serve(&["project", "--safe", "--protect", "kept.*", "--read-only-dir", "project/fixed"]);
    for path in files {
        assert_eq!(server.read(path).ok(), SECRET);
        assert_unchangeable(&disk, &mut server, path);
    }
    server.call("move_file", json!({"source": "app", "destination": "service"})).ok();
    assert_unchangeable(&disk, &mut server, "service/.git/config");
}

#[test]
fn allow_lifts_a_rule_of_safe() {
    let disk = project();
    disk.write("project/sub/.env", "A=1");
    disk.write("project/empty/.env", "B=2");
    let mut server = disk.serve(&["project", "--safe", "--allow", "sub/.env", "--allow", &disk.path("project/empty")]);
    assert_eq!(server.read("sub/.env").ok(), "A=1");
    assert_eq!(server.read("empty/.env").ok(), "B=2");
    server.read(".env").denied();
}
