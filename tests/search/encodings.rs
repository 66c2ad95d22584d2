//! Files that are not UTF-8.

use std::fs;

use serde_json::{Value, json};

use super::{project, serve};
use crate::support::assert_has;

/// In Windows-1252.
const STATEMENT: &[u8] = b"TX8 M\xfcller Miete\r\nTX8 Maier Miete\r\nTX9 K\xf6nig Strom\r\n";

fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[test]
fn grep_matches_what_a_read_shows_on_every_page() {
    let disk = project(&[]);
    disk.write("project/a.csv", STATEMENT.repeat(40));
    let mut server = serve(&disk, &["--max-reply-bytes", "600"]);
    for pattern in ["TX8.*Miete", r"TX8 \S+ Miete", "TX8 [^ ]+ Miete", "M(\u{fffd}ll|ai)er"] {
        for more in [json!({}), json!({"multiline": true})] {
            let arguments = with(json!({"path": "a.csv", "pattern": pattern}), more);
            let lines = server.pages("grep_files", arguments.clone()).join("\n");
            let numbers: Vec<_> =
                lines.lines().filter_map(|line| line.split_once(":TX8")?.0.parse::<usize>().ok()).collect();
            assert_eq!(numbers, (1..=120).filter(|number| number % 3 != 0).collect::<Vec<_>>(), "{arguments}");
        }
    }
    let unsure = server.call("grep_files", json!({"pattern": r"TX9 \w+ Strom"}));
    assert_has(unsure.notice(), &["a.csv", "`encoding`"]);
    assert!(!server.call("grep_files", json!({"pattern": r"Ma\w+"})).notice().contains("`encoding`"));
}

#[test]
fn replace_refuses_what_depends_on_the_encoding_and_does_it_when_that_is_named() {
    let disk = project(&[]);
    let path = disk.write("project/a.csv", STATEMENT);
    let mut server = serve(&disk, &[]);
    let mut replace = |pattern: &str, replacement: &str, more: Value| {
        server
            .call("replace_in_files", with(json!({"path": ".", "pattern": pattern, "replacement": replacement}), more))
    };
    for pattern in ["TX8.*Miete", r"TX9 \w+ Strom", r"\bM\b", r"[a-z]+ Miete", "ller"] {
        assert_has(replace(pattern, "x", json!({})).error(), &["a.csv", "`encoding`"]);
        assert_eq!(fs::read(&path).unwrap(), STATEMENT);
    }
    assert_eq!(replace(r"TX(\d)", "T$1", json!({})).field("count"), 3);
    let western = json!({"encoding": "windows-1252"});
    assert_eq!(replace(r"T8 (\w+) Miete", "$1 für", western.clone()).field("count"), 2);
    assert_eq!(fs::read(&path).unwrap(), b"M\xfcller f\xfcr\r\nMaier f\xfcr\r\nT9 K\xf6nig Strom\r\n");

    disk.write("project/b.csv", "Maier, Köln\n");
    assert_has(replace("Maier", "Jäger", western).error(), &["b.csv is UTF-8"]);
    assert_eq!(disk.read("project/b.csv"), "Maier, Köln\n");
}

#[test]
fn the_second_byte_of_a_japanese_letter_is_not_replaced() {
    let disk = project(&[]);
    // 表, whose second byte is a backslash.
    let path = disk.write("project/a.txt", b"\x95\\ and \\\n");
    let arguments = json!({"path": ".", "pattern": "\\", "literal": true, "replacement": "/"});
    let mut server = serve(&disk, &[]);
    assert_has(server.call("replace_in_files", arguments.clone()).error(), &["`encoding`"]);
    server.call("replace_in_files", with(arguments, json!({"encoding": "shift_jis"}))).ok();
    assert_eq!(fs::read(path).unwrap(), b"\x95\\ and /\n");
}
