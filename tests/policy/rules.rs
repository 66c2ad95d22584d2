//! `--deny`, `--protect`, read-only and writable directories, and `--safe`.

use serde_json::json;

use super::{
    refusals::{assert_denied, assert_no_secret, assert_only_readable, looks_into, secret, watched},
    ways::NEEDLE,
};
use crate::support::{Disk, Server, assert_has};

/// A folder with an accent in its name, links to it, and an ordinary file beside it.
fn disk_with_cafe(content: &str) -> Disk {
    let disk = Disk::new();
    disk.write("project/sub/caf\u{e9}/inner/file.txt", content);
    disk.write("project/sub/plain.txt", NEEDLE);
    disk.link("project/to-folder", "sub/caf\u{e9}");
    disk.link("project/to-file", disk.path("project/to-folder/inner/file.txt"));
    disk.link("project/to-parent", "sub");
    disk
}

const CAFE: &[&str] = &[
    "project/sub/caf\u{e9}/",
    "project/sub/caf\u{e9}/inner/file.txt",
    "project/sub/caf\u{e9}/new+",
    "project/sub/cafe\u{301}/inner/",
    "project/sub/cafe\u{301}/inner/file.txt",
    "project/sub/cafe\u{301}/new+",
    "project/to-folder/",
    "project/to-folder/new+",
    "project/to-file",
    "project/to-parent/caf\u{e9}/inner/file.txt",
    "project/missing/../sub/caf\u{e9}/inner/file.txt",
];

fn rename(server: &mut Server, source: &str, destination: &str) -> crate::support::Answer {
    server.call("move_file", json!({"source": source, "destination": destination}))
}

fn replace_everywhere(server: &mut Server) {
    let arguments = json!({"path": ".", "pattern": NEEDLE, "replacement": "changed", "includeIgnored": true});
    assert_no_secret(&server.call("replace_in_files", arguments).0);
}

#[test]
fn deny_holds_for_every_tool_and_spelling() {
    let disk = disk_with_cafe(&secret());
    let mut server = disk.serve(&["project", "--deny", "CAFE\u{301}"]);
    assert_denied(&mut server, &disk, CAFE);
    assert_denied(&mut server, &disk, &["project/sub/CAF\u{c9}/inner/file.txt", "project/Caf\u{e9}+"]);
    for folder in ["project/", "project/sub/", "project/to-parent/"] {
        let shown = looks_into(&mut server, &disk, folder);
        assert!(shown.contains("plain.txt") && !shown.contains("caf\u{e9}") && !shown.contains("inner"), "{shown}");
    }
    replace_everywhere(&mut server);
    assert_eq!(disk.read("project/to-file"), secret());
    assert_eq!(disk.read("project/sub/plain.txt"), "changed");
}

#[test]
fn what_is_protected_or_read_only_can_only_be_read() {
    for flags in [["--protect", "CAFE\u{301}"], ["--read-only-dir", "project/to-folder"]] {
        let disk = disk_with_cafe(NEEDLE);
        let mut server = disk.serve(&["project", flags[0], flags[1]]);
        assert_only_readable(&mut server, &disk, CAFE);
        replace_everywhere(&mut server);
        assert_eq!(disk.read("project/to-file"), NEEDLE);
    }
}

#[test]
fn a_writable_directory_is_the_only_opening_in_a_read_only_one() {
    let disk = Disk::new();
    disk.write("shared/file.txt", NEEDLE);
    disk.write("shared/out/fixed/file.txt", NEEDLE);
    disk.link("shared/out/up", "..");
    let marks = ["--read-only-dir", "shared", "--writable-dir", "shared/out", "--read-only-dir", "shared/out/fixed"];
    let mut server = disk.serve(&[&["project"], &marks[..]].concat());
    let fixed =
        ["shared/file.txt", "shared/new+", "shared/out/up/file.txt", "shared/out/fixed/", "shared/out/fixed/new+"];
    assert_only_readable(&mut server, &disk, &fixed);
    rename(&mut server, &disk.path("shared/out"), "taken").denied();
    server.call("write_file", json!({"path": disk.path("shared/out/made"), "content": "x"})).ok();
    assert_eq!(disk.read("shared/out/made"), "x");
}

#[test]
fn a_folder_is_not_moved_or_deleted_with_what_it_holds() {
    for flags in [["--deny", "caf\u{e9}"], ["--protect", "inner/*.txt"], ["--read-only-dir", "project/to-folder"]] {
        let disk = disk_with_cafe(&secret());
        let (before, mut server) = (watched(&disk), disk.serve(&["project", flags[0], flags[1]]));
        rename(&mut server, "sub", "moved").denied();
        server.call("delete_path", json!({"path": "sub", "recursive": true})).denied();
        assert_eq!(watched(&disk), before);
    }
}

#[test]
fn no_move_or_copy_makes_a_match() {
    for option in ["--deny", "--protect"] {
        let disk = Disk::new();
        disk.write("project/staged/hooks/run", "x");
        disk.link("project/link", "staged");
        let (before, mut server) = (watched(&disk), disk.serve(&["project", option, "tool/hooks"]));
        for source in ["staged", "link"] {
            rename(&mut server, source, "Tool").denied();
            server.call("copy_file", json!({"source": source, "destination": "Tool"})).error();
        }
        assert_eq!(watched(&disk), before);
        rename(&mut server, "staged", "other").ok();
    }
}

#[test]
fn a_moved_link_leads_to_no_secret() {
    let disk = Disk::new();
    disk.write("project/.env", secret());
    disk.mkdir("project/a/b");
    disk.link("project/a/b/env", "../.env");
    disk.link("project/a/b/out", "../outside/secret.txt");
    let mut server = disk.serve(&["project", "--safe"]);
    rename(&mut server, "a/b/env", "a/env").ok();
    rename(&mut server, "a/b/out", "out").ok();
    assert_eq!(disk.read("project/a/env"), secret());
    assert_denied(&mut server, &disk, &["project/a/env", "project/out"]);
}

#[test]
fn safe_hides_secrets_and_keeps_what_runs_later() {
    let disk = Disk::new();
    let secrets = ["project/.env", "project/app/.ENV.local", "project/.ssh/config", "project/.git/objects/ab/cd"];
    let kept = ["project/.git/hooks/pre-commit", "project/.vscode/tasks.json", "project/.mcp.json"];
    secrets.iter().for_each(|path| drop(disk.write(path, secret())));
    kept.iter().chain(&["project/.env.example"]).for_each(|path| drop(disk.write(path, NEEDLE)));
    // `--safe` ignores Roots.
    let mut server = disk.serve_with_roots(&["project", "--safe"], &["outside"]);
    assert_denied(
        &mut server,
        &disk,
        &[&secrets[..], &["project/.ssh/", "project/a.pem+", "outside/secret.txt"]].concat(),
    );
    assert_only_readable(
        &mut server,
        &disk,
        &[&kept[..], &["project/.git/hooks/post-merge+", "project/.bashrc+"]].concat(),
    );
    assert!(!looks_into(&mut server, &disk, "project/").contains(".ssh"));
    server.call("write_file", json!({"path": ".env.example", "content": "A="})).ok();
    rename(&mut server, ".env.example", "app/.env").denied();
}

#[test]
fn roots_lift_no_rule() {
    let disk = Disk::new();
    disk.write("data/secret/file.txt", secret());
    disk.write("data/kept/file.txt", NEEDLE);
    disk.write("data/fixed/file.txt", NEEDLE);
    disk.link("conf", "data");
    disk.link("alias", "data/secret");
    let rules = ["--deny", "conf/secret", "--protect", &disk.path("conf/kept"), "--read-only-dir", "conf/fixed"];
    for mode in ["replace", "confine", "merge"] {
        let mut server =
            disk.serve_with_roots(&[&["project", "conf", "--roots", mode], &rules[..]].concat(), &["project"]);
        for roots in [&["project", "data"][..], &["project", "alias", "data/kept", "data/fixed"]] {
            server.change_roots(disk.roots(roots));
            assert_denied(&mut server, &disk, &["data/secret/file.txt", "alias/"]);
            assert_only_readable(&mut server, &disk, &["data/kept/file.txt", "data/fixed/new+"]);
        }
    }
}

#[test]
fn history_is_seen_and_undone_only_as_the_rules_allow() {
    let disk = Disk::new();
    disk.write("project/vault", secret());
    disk.write("project/kept", "old");
    disk.write("project/plain", "old");
    let mut before_the_rules = disk.serve(&["project", "outside"]);
    for path in ["plain", "vault", "kept", "../outside/secret.txt"] {
        before_the_rules.call("write_file", json!({"path": path, "content": "new"})).ok();
    }
    let everything = before_the_rules.call("list_changes", json!({}));
    let id_of = |name| {
        let line = everything.ok().lines().find(|line| line.contains(name)).unwrap();
        line.split_whitespace().next().unwrap().to_owned()
    };
    let (before, mut server) = (watched(&disk), disk.serve(&["project", "--deny", "vault", "--protect", "kept"]));
    let listed = server.call("list_changes", json!({})).0.to_string();
    assert!(listed.contains("plain") && !listed.contains("vault") && !listed.contains("secret.txt"), "{listed}");
    for name in ["vault", "secret.txt", "kept"] {
        let refusal = server.call("undo_change", json!({"id": id_of(name)}));
        assert!(name == "kept" || !refusal.error().contains(name));
        assert_eq!(watched(&disk), before);
    }
    server.call("undo_change", json!({"id": id_of("plain")})).ok();
    assert_eq!(disk.read("project/plain"), "old");
}

#[test]
fn notes_obey_the_rules_too() {
    let disk = Disk::new();
    ["notes/.env", "notes/vault/a.md"].iter().for_each(|path| drop(disk.write(path, secret())));
    disk.write("notes/a.md", NEEDLE);
    disk.link("notes/link.md", "vault/a.md");
    let mut server = disk.serve(&["project", "--notes", "notes", "--safe", "--deny", "vault"]);
    for name in [".env", "vault/a.md", "VAULT/a.md", "link.md"] {
        server.call("note_read", json!({"name": name})).denied();
    }
    assert_has(server.call("note_read", json!({"name": "a.md"})).ok(), &[NEEDLE]);
    assert_denied(&mut server, &disk, &["notes/a.md", "notes/new+"]);
    assert!(!server.call("list_allowed_directories", json!({})).ok().contains("notes"));
}

crate::also_staged!(
    deny_holds_for_every_tool_and_spelling,
    what_is_protected_or_read_only_can_only_be_read,
    a_writable_directory_is_the_only_opening_in_a_read_only_one,
    a_folder_is_not_moved_or_deleted_with_what_it_holds,
    no_move_or_copy_makes_a_match,
    a_moved_link_leads_to_no_secret,
    safe_hides_secrets_and_keeps_what_runs_later,
    roots_lift_no_rule,
    notes_obey_the_rules_too,
);
