//! No user reaches another's files, names, history or host paths.

use std::fs;

use serde_json::{Value, json};

use super::{
    client::request,
    issuer::{Key, trusting},
    service::{CONFIG, Service, user, user_with},
};
use crate::support::{Disk, SECRET, assert_has};

const PRIVATE_NAME: &str = "plans-of-bob";

fn two_users() -> (Disk, Service) {
    let disk = Disk::new();
    let service = Service::start(&disk, &(user(&disk, "ana") + &user(&disk, "bob")));
    disk.write("users/bob/a.txt", format!("{SECRET}\n").repeat(5000));
    disk.write(&format!("users/bob/{PRIVATE_NAME}.txt"), SECRET);
    disk.write("users/ana/own.txt", "own\n");
    (disk, service)
}

/// Arguments for a tool, with `path` in the argument named `target`, or in all that take one.
fn arguments(tool: &Value, path: &str, target: &str) -> Value {
    let properties = tool["inputSchema"]["properties"].as_object().unwrap();
    let values = properties.keys().filter_map(|name| {
        let value = match name.as_str() {
            "source" if target != "source" => json!("own.txt"),
            "destination" if target == "source" => json!("taken"),
            "path" | "source" | "destination" => json!(path),
            "paths" => json!([path]),
            "oldPath" => json!(path),
            "newPath" => json!("own.txt"),
            "changes" => json!([{"op": "copy", "path": path, "destination": "taken"}, {"op": "write", "path": path, "content": "x"}]),
            "content" | "replacement" => json!("x"),
            "pattern" if tool["name"] == "search_files" => json!("**/*"),
            "pattern" => json!("OUTSIDE"),
            "edits" => json!([{"oldText": "OUTSIDE", "newText": "x", "replaceAll": true}]),
            "recursive" => json!(true),
            _ => return None,
        };
        Some((name.clone(), value))
    });
    Value::Object(values.collect())
}

/// Empties Ana's folder of what earlier calls made, and gives it a file and two links.
fn lay_links_to_bob(disk: &Disk) {
    for entry in fs::read_dir(disk.path("users/ana")).unwrap().map(Result::unwrap) {
        fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).unwrap();
    }
    disk.link("users/ana/dir", "../bob");
    disk.link("users/ana/file", disk.path("users/bob/a.txt"));
    disk.write("users/ana/own.txt", "own\n");
}

#[test]
fn no_tool_reaches_another_user_or_shows_a_host_path() {
    let (disk, service) = two_users();
    let ana = service.user("ana");
    let (bob, bobs_file, before) = (disk.path("users/bob"), disk.path("users/bob/a.txt"), disk.snapshot("users/bob"));
    let tools = ana.post(request("tools/list", json!({}))).json()["result"]["tools"].take();
    let paths =
        [&bob, &bobs_file, "../bob", "ana/../bob/a.txt", "bob/a.txt", "dir", "dir/a.txt", "dir/new", "file", "."];
    let mut calls = 0;
    for (tool, path) in tools.as_array().unwrap().iter().flat_map(|tool| paths.map(|path| (tool, path))) {
        let has_two_ends = tool["inputSchema"]["properties"].get("source").is_some();
        for target in ["source", "destination"].into_iter().take(if has_two_ends { 2 } else { 1 }) {
            lay_links_to_bob(&disk);
            let answer = ana.call(tool["name"].as_str().unwrap(), arguments(tool, path, target));
            let said = answer.0.to_string();
            assert!(!answer.text().starts_with("Invalid arguments"), "{said}");
            for leak in [SECRET, PRIVATE_NAME, disk.top.file_name().unwrap().to_str().unwrap()] {
                assert!(!said.contains(leak), "{} on {path}: {said}", tool["name"]);
            }
            let taken = disk.top.join("users/ana/taken");
            assert!(taken.is_symlink() || !fs::read_to_string(&taken).is_ok_and(|text| text.contains(SECRET)));
            calls += 1;
        }
    }
    lay_links_to_bob(&disk);
    for uri in [&format!("file://{bobs_file}"), "batas:///bob/a.txt", "batas:///ana/../bob/a.txt", "batas:///ana/file"]
    {
        let answer = ana.post(request("resources/read", json!({"uri": uri}))).answer();
        assert!(answer.is_error() && !answer.0.to_string().contains(&bob), "{answer:?}");
    }
    assert!(calls > 200, "the changing tools are not listed");
    assert_eq!(disk.snapshot("users/bob"), before);
}

#[test]
fn another_users_cursor_grants_nothing() {
    let (disk, service) = two_users();
    (0..2000).for_each(|number| drop(disk.write(&format!("users/bob/{PRIVATE_NAME}-{number}"), SECRET)));
    disk.write("users/ana/a.txt", "own\n");
    for (tool, mut arguments) in [
        ("read_text_file", json!({"path": "a.txt"})),
        ("list_directory", json!({"path": "."})),
        ("search_files", json!({"path": ".", "pattern": "**/*"})),
        ("grep_files", json!({"path": ".", "pattern": "OUTSIDE"})),
    ] {
        arguments["cursor"] = service.user("bob").call(tool, arguments.clone()).field("nextCursor").clone();
        assert!(arguments["cursor"].is_string(), "{tool}");
        service.user("bob").call(tool, arguments.clone()).ok();
        let said = service.user("ana").call(tool, arguments).0.to_string();
        assert!(!said.contains(SECRET) && !said.contains(PRIVATE_NAME), "{said}");
    }
}

#[test]
fn history_is_each_users_own_even_in_a_shared_folder() {
    let disk = Disk::new();
    let service = Service::start(&disk, &(user_with("ana", &["../project"]) + &user_with("bob", &["../project"])));
    let (ana, bob) = (service.user("ana"), service.user("bob"));
    bob.write(PRIVATE_NAME, "x").ok();
    assert!(!ana.call("list_changes", json!({})).ok().contains(PRIVATE_NAME));
    for arguments in [json!({}), json!({"id": 1})] {
        assert!(!ana.call("undo_change", arguments).error().contains(PRIVATE_NAME));
    }
    assert!(disk.exists(&format!("project/{PRIVATE_NAME}")));
    bob.call("undo_change", json!({"id": 1})).ok();
    assert!(!disk.exists(&format!("project/{PRIVATE_NAME}")));
}

#[test]
fn each_user_has_their_own_options_on_top_of_the_common_ones() {
    let disk = Disk::new();
    let notes = disk.write("notes/welcome.md", "hello");
    let (ana, bob) = (user(&disk, "ana"), user(&disk, "bob"));
    let config = format!("deny = '*.key'\n{ana}read-only = true\nhide-paths = false\n{bob}notes = '../notes'\n");
    let service = Service::start(&disk, &config);
    let (ana, bob) = (service.user("ana"), service.user("bob"));
    ana.write("a.txt", "x").error();
    bob.write("a.txt", "x").ok();
    bob.write("a.key", "x").denied();
    assert!(!disk.exists("users/ana/a.txt") && !disk.exists("users/bob/a.key"));
    assert_eq!(ana.call("list_allowed_directories", json!({})).ok(), "Allowed directories:\nana");
    assert_eq!(bob.call("note_read", json!({"name": "welcome.md"})).field("text"), "hello");
    ana.call("note_read", json!({"name": notes})).error();
}

#[test]
fn the_servers_own_files_are_denied_even_inside_a_users_directory() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let config = format!("audit = '../audit'\n{}{}", user_with("ana", &[".."]), trusting(&disk, &key));
    let service = Service::start(&disk, &config);
    assert_has(&service.log(), &["batas.toml is inside a directory of ana"]);
    let (ana, before) = (service.user("ana"), disk.snapshot("etc"));
    ana.write("project/a.txt", "x").ok();
    for path in [CONFIG, "etc/jwks.json", "audit", "state/batas/new"] {
        ana.read(path).denied();
        ana.write(path, "overwritten").denied();
    }
    ana.call("move_file", json!({"source": "etc", "destination": "moved"})).denied();
    assert_eq!(disk.snapshot("etc"), before);
    assert!(!disk.exists("state/batas/new") && !disk.read("audit").contains("overwritten"));
}

#[test]
fn a_link_that_a_user_puts_in_place_of_anothers_directory_is_never_followed() {
    let disk = Disk::new();
    disk.mkdir("team/bob");
    disk.link("operators-link", "team");
    disk.link("chained", "team/bob");
    let users = [("lead", "../operators-link"), ("bob", "../team/bob"), ("eve", "../chained")];
    let config = users.map(|(name, dir)| user_with(name, &[dir])).concat();
    let service = Service::start(&disk, &config);
    assert_has(&service.log(), &["lead can reach"]);
    service.user("eve").write("a.txt", "x").ok();

    disk.link("team/way-out", "../outside");
    for (source, destination) in [("bob", "old"), ("way-out", "bob")] {
        service.user("lead").call("move_file", json!({"source": source, "destination": destination})).ok();
    }
    service.user("bob").write("b.txt", "x").denied();
    service.reload(&disk, &config).unwrap();
    for name in ["bob", "eve"] {
        let write = super::client::call("write_file", json!({"path": "b.txt", "content": ""}));
        assert_eq!(service.user(name).post(write).status, 403);
    }
    assert!(!disk.exists("outside/b.txt"));
    service.user("lead").read("old/a.txt").ok();
}
