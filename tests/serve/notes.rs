//! `--notes` and `note_read`.

use serde_json::json;

use crate::support::{Answer, Disk, SECRET, Server, assert_has};

fn disk() -> Disk {
    let disk = Disk::new();
    disk.write("notes/welcome.md", "Selamat datang");
    disk.write("notes/archive/2025.md", "old");
    disk.write("notes/notes/inner.md", "inner");
    disk.write("notes/big.md", format!("x{}", "ж".repeat(165_000)));
    disk.write("notes-private/keys.md", SECRET);
    disk.link("notes/alias.md", "welcome.md");
    disk.link("notes/out.md", disk.path("outside/secret.txt"));
    disk.link("notes/keys.md", "../notes-private/keys.md");
    disk
}

fn note(server: &mut Server, name: &str) -> Answer {
    server.call("note_read", json!({"name": name}))
}

#[test]
fn alone_it_is_the_only_tool_and_roots_are_ignored() {
    let disk = disk();
    let mut server = disk.serve_with_roots(&["--notes", "notes"], &["outside"]);
    assert_eq!(server.tool_names(), ["note_read"]);
    server.read(&disk.path("outside/secret.txt")).error();
    assert_eq!(server.roots_requests, 0);
}

#[test]
fn a_note_comes_with_its_name_and_size() {
    let disk = disk();
    let mut server = disk.serve(&["--notes", "notes"]);
    let greeting = "Selamat datang";
    for (name, text) in
        [("welcome.md", greeting), ("alias.md", greeting), ("archive/2025.md", "old"), ("notes/inner.md", "inner")]
    {
        let answer = note(&mut server, name);
        assert_eq!(answer.ok(), text);
        let fields = ["name", "size", "text", "truncated"].map(|field| answer.field(field).clone());
        assert_eq!(fields, [json!(name), json!(text.len()), json!(text), json!(false)]);
    }
}

#[test]
fn a_big_note_is_cut_between_characters_whatever_the_reply_limit() {
    let disk = disk();
    for limit in ["100", "1000000"] {
        let answer = note(&mut disk.serve(&["--notes", "notes", "--max-reply-bytes", limit]), "big.md");
        assert_eq!(answer.ok(), format!("x{}", "ж".repeat(32_767)));
        assert_eq!((answer.field("size"), answer.field("truncated")), (&json!(330_001), &json!(true)));
        assert_has(answer.notice(), &["330001", "truncated"]);
    }
}

#[test]
fn other_names_are_refused_without_a_host_path() {
    let disk = disk();
    let mut server = disk.serve(&["--notes", "notes"]);
    let (absolute, long) = (disk.path("notes/welcome.md"), "a".repeat(201));
    let names = ["", &long, &absolute, "archive\\2025.md", "archive/../welcome.md", "../notes-private/keys.md"];
    for name in names.into_iter().chain(["out.md", "keys.md", "archive", ".", "absent.md", "welcome.md/x", "a\0b"]) {
        let answer = note(&mut server, name);
        answer.error();
        let reply = answer.0.to_string();
        assert!(!reply.contains(disk.top.to_str().unwrap()) && !reply.contains(SECRET), "{reply}");
    }
}

#[test]
fn roots_never_move_the_notes_and_other_tools_cannot_reach_them() {
    let disk = disk();
    let mut server = disk.serve_with_roots(&["--notes", "notes", "--roots=replace", "project"], &["outside"]);
    note(&mut server, "welcome.md").ok();
    note(&mut server, "secret.txt").error();
    server.read(&disk.path("notes/welcome.md")).denied();
}
