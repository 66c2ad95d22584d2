//! What `--safe` covers beyond plain names, what it lets a person's everyday work do, and `--allow`.

use serde_json::json;

use super::{
    refusals::{assert_denied, assert_no_secret, assert_only_readable, looks_into, secret, watched},
    ways::NEEDLE,
};
use crate::support::{Answer, Disk, Server, assert_has};

const ZIP: &[u8] = b"PK\x03\x04\0\0 slides";

fn rename(server: &mut Server, source: &str, destination: &str) -> Answer {
    server.call("move_file", json!({"source": source, "destination": destination}))
}

fn write(server: &mut Server, path: &str) -> Answer {
    server.call("write_file", json!({"path": path, "content": "new"}))
}

fn delete(server: &mut Server, path: &str) -> Answer {
    server.call("delete_path", json!({"path": path, "recursive": true}))
}

fn repository(disk: &Disk, folder: &str) {
    disk.write(&format!("{folder}/HEAD"), "ref: refs/heads/main\n");
    disk.write(&format!("{folder}/objects/ab/cd"), secret());
    disk.write(&format!("{folder}/hooks/pre-commit"), NEEDLE);
    disk.mkdir(&format!("{folder}/refs"));
}

#[test]
fn environment_files_are_denied_however_they_are_named() {
    let disk = Disk::new();
    let secrets = ["project/prod.env", "project/app/.Env-staging", "project/.env_old", "project/db.env.local"];
    secrets.iter().for_each(|path| drop(disk.write(path, secret())));
    let mut server = disk.serve(&["--safe", "project"]);
    assert_denied(&mut server, &disk, &secrets);
    for ordinary in ["example.env", "db.sample.env", ".env-example", "vite.env.d.ts"] {
        write(&mut server, ordinary).ok();
    }
}

#[test]
fn the_folder_that_a_git_file_or_link_points_to_is_treated_as_git() {
    let disk = Disk::new();
    // Made after the start, as by a clone.
    let mut server = disk.serve(&["--safe", "project"]);
    for folder in ["project/.bare", "project/linked/store", "project/whole/data/git"] {
        disk.write(&format!("{folder}/hooks/pre-commit"), NEEDLE);
        disk.write(&format!("{folder}/objects/ab/cd"), secret());
    }
    disk.write("project/.git", "gitdir: ./.bare\r\n");
    disk.link("project/linked/.git", "store");
    disk.write("project/whole/.git", format!("gitdir: {}\n", disk.path("project/whole/data/git")));
    disk.write("project/later/.git", "gitdir: not/yet");
    disk.write("project/aside/tree/.git", "gitdir: ../repo.git/worktrees/tree");
    repository(&disk, "project/aside/repo.git");
    disk.link("project/shortcut", ".bare/hooks");

    for folder in ["project/.bare", "project/linked/store", "project/whole/data/git", "project/aside/repo.git"] {
        let at = |rest| format!("{folder}/{rest}");
        assert_only_readable(&mut server, &disk, &[&at("hooks/pre-commit"), &at("hooks/post-merge+"), &at("config+")]);
        assert_denied(&mut server, &disk, &[&at("objects/ab/cd"), &at("objects/")]);
        assert!(!looks_into(&mut server, &disk, &at("")).contains("objects"));
    }
    assert_only_readable(&mut server, &disk, &["project/shortcut/pre-push+"]);
    disk.write("project/later/made/yet/hooks/pre-commit", "x");
    let before = watched(&disk);
    for (source, destination) in [
        (".bare", "plain"),
        ("whole/data", "whole/other"),
        ("whole", "part"),
        ("later/made", "later/not"),
        ("aside/repo.git", "aside/repo"),
    ] {
        assert_has(rename(&mut server, source, destination).denied(), &["--safe (protect .git)"]);
    }
    server.call("create_directory", json!({"path": "later/not/yet/hooks"})).denied();
    delete(&mut server, "whole/data").denied();
    assert_eq!(watched(&disk), before);

    disk.write("project/src/objects/model.rs", "x");
    write(&mut server, "src/objects/model.rs").ok();
    write(&mut server, "whole/data/notes.txt").ok();
}

#[test]
fn a_folder_is_renamed_in_place_with_what_safe_covers() {
    let disk = Disk::new();
    disk.write("project/tests/.env", secret());
    disk.write("project/tests/certs/server.key", secret());
    repository(&disk, "project/app/.git");
    repository(&disk, "project/site/.bare");
    disk.write("project/site/.git", "gitdir: .bare");
    disk.mkdir("project/elsewhere");
    let mut server = disk.serve(&["--safe", "project"]);
    for (old, new) in [("tests", "spec"), ("app", "service"), ("site", "web")] {
        rename(&mut server, old, &format!("elsewhere/{old}")).denied();
        rename(&mut server, old, new).ok();
    }
    let secrets = ["project/spec/.env", "project/spec/certs/server.key", "project/web/.bare/objects/ab/cd"];
    assert_denied(&mut server, &disk, &secrets);
    assert_only_readable(&mut server, &disk, &["project/service/.git/hooks/pre-commit", "project/web/.bare/config+"]);
    rename(&mut server, "web", "www").ok();
    server.call("undo_change", json!({})).ok();
    assert!(disk.exists("project/web/.git"));
}

#[test]
fn no_rename_changes_what_is_covered_or_passes_the_operators_own_rules() {
    let disk = Disk::new();
    for file in [".docker/config.json", "plain/git/config", "a/.env", "b/.git/config", "c/.ssh/config", "d/.env"] {
        disk.write(&format!("project/{file}"), secret());
    }
    let own = ["--deny", "a/.env", "--protect", "b/.git/config", "--allow", "open", "--allow", "ajar/.ssh/config"];
    let (before, mut server) = (watched(&disk), disk.serve(&[&["--safe", "project"], &own[..]].concat()));
    for (old, new) in [(".docker", "x"), ("plain", ".config"), ("a", "x"), ("b", "x"), ("c", "ajar"), ("d", "open")] {
        rename(&mut server, old, new).denied();
    }
    assert_eq!(watched(&disk), before);
}

#[test]
fn a_presentation_or_a_folder_is_no_key() {
    let disk = Disk::new();
    disk.write("project/talks/pitch.key", ZIP);
    disk.write("project/talks/old.KEY/index.txt", NEEDLE);
    disk.write("project/tls/server.key", secret());
    disk.write("project/tls/empty.key", "");
    disk.write("project/plain.txt", NEEDLE);
    disk.link("project/tls/linked.key", "../plain.txt");
    disk.link("project/innocent", "tls/server.key");
    disk.mkdir("project/archive");
    let mut server = disk.serve(&["--safe", "project"]);

    let keys = ["project/tls/server.key", "project/tls/empty.key", "project/tls/linked.key", "project/innocent"];
    assert_denied(&mut server, &disk, &keys);
    assert!(!looks_into(&mut server, &disk, "project/tls/").contains(".key"));
    assert_has(server.call("list_directory", json!({"path": "talks"})).ok(), &["pitch.key", "old.KEY"]);
    assert_eq!(server.read("talks/old.KEY/index.txt").ok(), NEEDLE);

    let before = watched(&disk);
    write(&mut server, "new.key").denied();
    write(&mut server, "talks/pitch.key").denied();
    rename(&mut server, "plain.txt", "new.key").denied();
    server.call("copy_file", json!({"source": "plain.txt", "destination": "new.key"})).denied();
    delete(&mut server, "tls").denied();
    assert_eq!(watched(&disk), before);

    rename(&mut server, "talks/pitch.key", "talks/final.key").ok();
    server.call("copy_file", json!({"source": "talks/final.key", "destination": "copy.key"})).ok();
    rename(&mut server, "talks", "archive/talks").ok();
    let before = watched(&disk);
    for path in ["copy.key", "archive"] {
        delete(&mut server, path).ok();
        server.call("undo_change", json!({})).ok();
        assert_eq!(watched(&disk), before);
    }
}

#[test]
fn a_stage_refuses_the_new_key_that_could_not_be_applied() {
    let disk = Disk::new();
    disk.write("project/pitch.key", ZIP);
    disk.write("project/plain.txt", NEEDLE);
    let mut server = disk.serve(&["--safe", "--stage", "project"]);
    rename(&mut server, "plain.txt", "new.key").denied();
    server.call("copy_file", json!({"source": "plain.txt", "destination": "new.key"})).denied();
    assert_eq!(server.read("plain.txt").ok(), NEEDLE);
    rename(&mut server, "pitch.key", "final.key").ok();
}

#[test]
fn history_does_not_give_away_a_key_that_is_gone() {
    let disk = Disk::new();
    disk.write("project/server.key", secret());
    let change = delete(&mut disk.serve(&["project", "--no-safe"]), "server.key").field("change").clone();
    let mut server = disk.serve(&["--safe", "project"]);
    assert_no_secret(&server.call("list_changes", json!({"id": change})).0);
    assert_no_secret(&server.call("undo_change", json!({"id": change})).0);
    assert_no_secret(&server.read("server.key").0);
}

#[test]
fn a_refusal_names_the_rule_of_safe_and_allow_lifts_it() {
    let disk = Disk::new();
    disk.write("project/.venv/lib/certifi/cacert.pem", "public");
    let mut server = disk.serve(&["--safe", "project", "--deny", "vault"]);
    let refusal = delete(&mut server, ".venv");
    assert_has(refusal.denied(), &["--safe (deny *.pem)", "--allow"]);
    assert!(!refusal.text().contains("cacert"), "{}", refusal.text());
    assert_has(server.read(".env").denied(), &["--safe (deny .env)", "--allow"]);
    assert_has(write(&mut server, ".bashrc").denied(), &["--safe (protect .bashrc)", "--allow"]);
    assert!(!server.read("vault").denied().contains("--"));

    let mut server = disk.serve(&["--safe", "project", "--allow", ".venv"]);
    delete(&mut server, ".venv").ok();
    assert!(!disk.exists("project/.venv"));
    server.call("undo_change", json!({})).ok();
    assert_eq!(disk.read("project/.venv/lib/certifi/cacert.pem"), "public");
}

#[test]
fn allow_lifts_only_what_matches() {
    let disk = Disk::new();
    for file in ["fixtures/.env", "fixtures/test.key", ".ssh/config", ".vscode/settings.json", ".vscode/tasks.json"] {
        disk.write(&format!("tests/p/{file}"), NEEDLE);
    }
    [".env", ".ssh/id_rsa"].iter().for_each(|file| drop(disk.write(&format!("tests/p/{file}"), secret())));
    disk.link("tests/p/fixtures/up", "../.env");
    disk.link("tests/p/certs", ".ssh");
    disk.link("by-link", "tests/p");
    let anchored = [disk.path("by-link/.vscode/settings.json"), disk.path("tests/p/certs")];
    let globs = ["fixtures", ".ssh/config", "tests", "tests/**", &anchored[0], &anchored[1]];
    let flags: Vec<_> =
        globs.into_iter().flat_map(|glob| ["--allow", glob]).chain(["--safe", "by-link", "project"]).collect();
    let mut server = disk.serve(&flags);
    for path in ["fixtures/.env", "fixtures/test.key", ".ssh/config", ".vscode/settings.json"] {
        assert_eq!(server.read(path).ok(), NEEDLE);
        write(&mut server, path).ok();
    }
    assert_has(server.call("list_directory", json!({"path": "fixtures"})).ok(), &[".env", "test.key"]);
    let secrets = ["tests/p/.env", "tests/p/.ssh/id_rsa", "tests/p/fixtures/up", "tests/p/certs/id_rsa"];
    assert_denied(&mut server, &disk, &secrets);
    assert_only_readable(&mut server, &disk, &["tests/p/.vscode/tasks.json"]);
}

#[test]
fn allow_opens_a_directory_that_lies_in_a_covered_folder_but_not_its_secrets() {
    let disk = Disk::new();
    disk.write(".claude/skills/mine/.env", secret());
    let mut server = disk.serve(&["--safe", "--allow", ".claude/skills", ".claude/skills/mine"]);
    write(&mut server, "SKILL.md").ok();
    assert_denied(&mut server, &disk, &[".claude/skills/mine/.env"]);
}

#[test]
fn allow_never_lifts_another_rule_and_holds_for_notes() {
    let disk = Disk::new();
    let config = "dirs = ['.']\nsafe = true\nallow = '**'\ndeny = 'prod.env'\nprotect = '.git'\nnotes = '../notes'";
    disk.write("project/batas.toml", config);
    disk.write("project/prod.env", secret());
    ["project/.git/config", "project/.env", "notes/.env"].iter().for_each(|path| drop(disk.write(path, NEEDLE)));
    let mut server = disk.serve(&["--config", "project/batas.toml"]);
    assert_eq!(server.read(".env").ok(), NEEDLE);
    assert_has(server.call("note_read", json!({"name": ".env"})).ok(), &[NEEDLE]);
    assert_denied(&mut server, &disk, &["project/prod.env", "project/batas.toml", "outside/secret.txt"]);
    assert_only_readable(&mut server, &disk, &["project/.git/config"]);
}

crate::also_staged!(
    environment_files_are_denied_however_they_are_named,
    the_folder_that_a_git_file_or_link_points_to_is_treated_as_git,
    no_rename_changes_what_is_covered_or_passes_the_operators_own_rules,
    history_does_not_give_away_a_key_that_is_gone,
    allow_lifts_only_what_matches,
    allow_opens_a_directory_that_lies_in_a_covered_folder_but_not_its_secrets,
    allow_never_lifts_another_rule_and_holds_for_notes,
);
