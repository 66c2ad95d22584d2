//! What a client's Roots do in each mode.

use serde_json::{Value, json};

use super::protocol::stateless;
use crate::support::{Answer, Disk, Server, assert_has};

const FOLDERS: [&str; 4] = ["project", "project/sub", "other", "outside"];

fn disk() -> Disk {
    let disk = Disk::new();
    for folder in FOLDERS {
        disk.write(&format!("{folder}/a.txt"), "text");
    }
    disk
}

fn readable(disk: &Disk, server: &mut Server) -> Vec<&'static str> {
    FOLDERS.into_iter().filter(|folder| !server.read(&disk.path(&format!("{folder}/a.txt"))).is_error()).collect()
}

fn client_with_roots(disk: &Disk, arguments: &[&str], roots: Option<Value>) -> Server {
    let mut server = Server::spawn(disk.command(arguments));
    server.roots = roots;
    server.initialize("2025-11-25", json!({"roots": {"listChanged": true}}));
    server
}

const REPLACING: [&str; 3] = ["--roots", "replace", "project"];

#[test]
fn by_default_a_root_opens_nothing_and_the_refusal_says_how_it_could() {
    let disk = disk();
    let mut server = disk.serve_with_roots(&["project"], &["other"]);
    assert_eq!(readable(&disk, &mut server), ["project", "project/sub"]);
    assert_has(server.read(&disk.path("other/a.txt")).denied(), &["--roots replace"]);
    assert_eq!(server.roots_requests, 0);
    assert!(!disk.serve(&["project"]).read(&disk.path("other/a.txt")).denied().contains("Roots"));
}

#[test]
fn roots_replace_the_arguments_and_that_is_said_everywhere() {
    let disk = disk();
    let mut server = disk.serve_with_roots(&REPLACING, &["other"]);
    assert_eq!(readable(&disk, &mut server), ["other"]);
    assert_eq!(server.roots_requests, 1);

    let listed = server.call("list_allowed_directories", json!({}));
    assert_eq!(listed.ok(), format!("Allowed directories:\n{}", disk.path("other")));
    assert_has(listed.notice(), &["Roots replaced"]);
    assert_has(server.read(&disk.path("project/a.txt")).denied(), &["Roots displaced", &disk.path("other")]);
    assert!(!server.read(&disk.path("outside/a.txt")).denied().contains("Roots"));
    assert_has(&server.stderr(), &["warning", "Roots replaced"]);
}

#[test]
fn each_mode_gives_its_own_directories() {
    let disk = disk();
    std::fs::write(disk.path("batas.toml"), "dirs = ['project']").unwrap();
    let cases: [(&[&str], &[&str]); 11] = [
        (&["--roots", "replace", "project"], &["project/sub", "other"]),
        (&["--roots", "confine", "project"], &["project/sub"]),
        (&["--confine-roots", "project"], &["project/sub"]),
        (&["--config", "batas.toml"], &["project/sub"]),
        (&["--roots", "merge", "project"], &["project", "project/sub", "other"]),
        (&["--roots", "ignore", "project"], &["project", "project/sub"]),
        (&["--safe", "project"], &["project", "project/sub"]),
        (&["--no-safe", "project"], &["project", "project/sub"]),
        (&["--config", "batas.toml", "--safe"], &["project", "project/sub"]),
        (&["--config", "batas.toml", "--no-safe"], &["project/sub"]),
        (&[], &["project/sub", "other"]),
    ];
    for (arguments, expected) in cases {
        let mut server = disk.serve_with_roots(arguments, &["project/sub", "other"]);
        assert_eq!(readable(&disk, &mut server), expected, "{arguments:?}");
    }
}

#[test]
fn confined_roots_cannot_leave_by_a_parent_or_a_link() {
    let disk = disk();
    disk.link("project/out", "../outside");
    let mut server = disk.serve_with_roots(&["--confine-roots", "project"], &["", "project/out"]);
    assert_eq!(readable(&disk, &mut server), ["project", "project/sub"]);
    server.read(&disk.path("project/out/secret.txt")).denied();
}

#[test]
fn emptied_roots_revoke_access_at_once_and_new_ones_restore_it() {
    let disk = disk();
    let mut server = disk.serve_with_roots(&REPLACING, &["other"]);
    assert_eq!(readable(&disk, &mut server), ["other"]);
    server.change_roots(disk.roots(&[]));
    server.call("write_file", json!({"path": disk.path("other/new.txt"), "content": "x"})).denied();
    assert!(!disk.exists("other/new.txt"));
    assert!(readable(&disk, &mut server).is_empty());
    assert_eq!(server.call("list_allowed_directories", json!({})).ok(), "Allowed directories:\n");

    server.change_roots(disk.roots(&["project/sub"]));
    assert_eq!(readable(&disk, &mut server), ["project/sub"]);
}

#[test]
fn a_client_that_starts_with_no_roots_keeps_the_arguments() {
    let disk = disk();
    assert_eq!(readable(&disk, &mut disk.serve_with_roots(&REPLACING, &[])), ["project", "project/sub"]);
}

#[test]
fn a_bare_path_is_a_root_and_unusable_ones_are_skipped() {
    let disk = disk();
    let uris = ["file://", "", "https://example.org/", &disk.path("gone"), &disk.path("other")];
    let roots = json!({"roots": uris.map(|uri| json!({"uri": uri}))});
    assert_eq!(readable(&disk, &mut client_with_roots(&disk, &REPLACING, Some(roots))), ["other"]);
}

#[test]
fn a_client_that_fails_or_never_answers_changes_nothing() {
    let disk = disk();
    let mut failing = client_with_roots(&disk, &REPLACING, None);
    let question = failing.next_message().unwrap();
    failing
        .send_line(json!({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -1, "message": "no"}}).to_string());
    let mut rambling = client_with_roots(&disk, &REPLACING, Some(json!({"roots": "everything"})));
    let mut silent = client_with_roots(&disk, &REPLACING, None);
    for server in [&mut failing, &mut rambling, &mut silent] {
        assert_eq!(readable(&disk, server), ["project", "project/sub"]);
    }
}

#[test]
fn with_no_directories_and_no_roots_the_server_says_so_and_stops() {
    let mut server = Disk::new().serve(&[]);
    assert_eq!(server.finish().code(), Some(1));
    assert_has(&server.stderr(), &["no directories were given"]);
}

/// A call as a client of 2026-07-28 makes it: once, and again with its Roots when it is asked.
fn with_round_trip(server: &mut Server, method: &str, params: Value, roots: Value) -> Answer {
    let mut params = stateless(params);
    let asked = server.request(method, params.clone());
    assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
    let (key, question) = asked["result"]["inputRequests"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(question["method"], "roots/list");
    params["inputResponses"] = json!({key: roots});
    Answer(server.request(method, params))
}

fn write_to(disk: &Disk, folder: &str) -> Value {
    json!({"name": "write_file", "arguments": {"path": disk.path(&format!("{folder}/new.txt")), "content": "x"}})
}

#[test]
fn on_the_stateless_version_roots_confine_or_stand_in_for_directories() {
    let cases: [(&[&str], &[&str]); 2] =
        [(&["--roots", "confine", "project"], &["project/sub"]), (&[], &["project/sub", "other"])];
    for (arguments, expected) in cases {
        let disk = disk();
        let mut server = Server::spawn(disk.command(arguments));
        for folder in FOLDERS {
            with_round_trip(&mut server, "tools/call", write_to(&disk, folder), disk.roots(&["project/sub", "other"]));
        }
        let written: Vec<_> = FOLDERS.into_iter().filter(|folder| disk.exists(&format!("{folder}/new.txt"))).collect();
        assert_eq!(written, expected);
        assert_eq!(server.roots_requests, 0);
    }
}

#[test]
fn on_the_stateless_version_each_call_goes_by_its_own_roots() {
    let disk = disk();
    let mut server = Server::spawn(disk.command(&["--audit", "audit.jsonl"]));
    let resource = json!({"uri": format!("file://{}", disk.path("other/a.txt"))});
    for (roots, is_allowed) in
        [(&["other"][..], true), (&["other"], true), (&["project"], false), (&["other"], true), (&[], false)]
    {
        let answer = with_round_trip(&mut server, "resources/read", resource.clone(), disk.roots(roots));
        assert_eq!(!answer.is_error(), is_allowed, "{roots:?}");
    }
    assert_eq!(disk.read("audit.jsonl").matches(r#""event":"roots""#).count(), 4);
}

#[test]
fn on_the_stateless_version_nothing_is_done_without_a_proper_answer() {
    let disk = disk();
    let mut server = Server::spawn(disk.command(&["--roots", "confine", "project"]));
    let rambling = with_round_trip(&mut server, "tools/call", write_to(&disk, "project"), json!({"roots": "all"}));
    assert_eq!(rambling.0["error"]["code"], -32602);
    let mut evasive = write_to(&disk, "project");
    evasive["inputResponses"] = json!({"something else": disk.roots(&["project"])});
    assert_eq!(server.request("tools/call", stateless(evasive))["result"]["resultType"], "input_required");
    assert!(!disk.exists("project/new.txt"));

    let mut without_roots = stateless(write_to(&disk, "project"));
    without_roots["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    Answer(server.request("tools/call", without_roots)).ok();
    assert!(disk.exists("project/new.txt"));
}

#[test]
fn on_the_stateless_version_roots_that_were_not_asked_for_widen_nothing() {
    let disk = disk();
    for mode in ["replace", "merge", "ignore"] {
        let mut call = write_to(&disk, "other");
        call["inputResponses"] = json!({"roots": disk.roots(&["other"])});
        Answer(Server::spawn(disk.command(&["--roots", mode, "project"])).request("tools/call", stateless(call)))
            .denied();
    }
    assert!(!disk.exists("other/new.txt"));
}
