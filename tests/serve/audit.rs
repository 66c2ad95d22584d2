//! The audit log.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::Disk;

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The sample is a log of format 1. Today's lines have the same fields and are appended after it.
#[test]
fn calls_refusals_and_moves_of_the_boundary_are_written_as_in_the_stored_sample() {
    let sample = include_str!("../samples/audit-format-1.jsonl");
    let disk = Disk::new();
    disk.mkdir("other");
    disk.write("audit.jsonl", sample);
    let mut server = disk.serve_with_roots(&["--audit", "audit.jsonl", "--roots=replace", "project"], &["other"]);
    server.call("write_file", json!({"path": "a.txt", "content": "PRIVATE"})).ok();
    server.read("a.txt").ok();
    server.read("../outside/secret.txt").denied();
    server.read("line\nbreak").error();

    let log = disk.read("audit.jsonl").replace(disk.top.to_str().unwrap(), "/srv");
    let mut written = lines(log.strip_prefix(sample).unwrap());
    for (line, stored) in written.iter_mut().zip(lines(sample)) {
        line["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        line["time"] = stored["time"].clone();
    }
    assert_eq!(written, lines(sample));
}

#[test]
fn calls_that_never_run_and_resources_are_written_too() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", "text");
    let mut server = disk.serve(&["--audit", "audit.jsonl", "--read-only", "project"]);
    server.call("write_file", json!({"path": "a.txt", "content": "x"}));
    server.call("read_text_file", json!({"path": "a.txt", "head": "many"}));
    server.call("read_multiple_files", json!({"paths": ["a.txt", "../outside/secret.txt"]}));
    server.request("resources/read", json!({"uri": format!("file://{file}")}));
    let brief = |line: &Value| json!([line["tool"], line["paths"][0], line["outcome"]]);
    let expected = json!([
        ["write_file", "a.txt", "denied"],
        ["read_text_file", "a.txt", "error"],
        ["read_multiple_files", "a.txt", "denied"],
        ["resources/read", file, "ok"],
    ]);
    assert_eq!(lines(&disk.read("audit.jsonl"))[1..].iter().map(brief).collect::<Value>(), expected);
    assert_eq!(fs::metadata(disk.path("audit.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn paths_beyond_the_first_thousand_are_counted() {
    let disk = Disk::new();
    let mut server = disk.serve(&["--audit", "audit.jsonl", "project"]);
    for (count, more) in [(1000, Value::Null), (1001, json!(1))] {
        server.call("read_multiple_files", json!({"paths": vec!["a.txt"; count]}));
        let line = lines(&disk.read("audit.jsonl")).pop().unwrap();
        assert_eq!((line["paths"].as_array().unwrap().len(), &line["morePaths"]), (1000, &more));
    }
}

#[test]
fn what_a_terminal_would_obey_is_escaped() {
    let disk = Disk::new();
    let name = "a\u{9b}2J\u{202e}txt.exe";
    disk.serve(&["--audit", "audit.jsonl", "project"]).read(name).error();
    let log = disk.read("audit.jsonl");
    assert!(!log.contains(['\u{9b}', '\u{202e}']), "{log:?}");
    assert_eq!(lines(&log)[1]["paths"][0], name);
}

#[test]
fn the_log_is_out_of_reach_inside_an_allowed_directory() {
    let disk = Disk::new();
    let mut server = disk.serve(&["--audit", "project/audit.jsonl", "project"]);
    server.read("audit.jsonl").denied();
    server.call("write_file", json!({"path": "audit.jsonl", "content": ""})).denied();
    assert_eq!(lines(&disk.read("project/audit.jsonl")).len(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn calls_are_refused_while_the_log_cannot_be_written() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let disk = Disk::new();
    disk.write("project/a.txt", "PRIVATE");
    disk.write("audit.jsonl", "{}\n".repeat(400_000));
    let mut server = disk.serve(&["--audit", "audit.jsonl", "project"]);
    let pid = Pid::from_child(&server.child);
    let limit_files_to = |current| prlimit(Some(pid), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();

    limit_files_to(Some(1_000_000));
    crate::support::assert_has(server.read("a.txt").error(), &["audit log cannot be written", "withheld"]);
    crate::support::assert_has(
        server.call("write_file", json!({"path": "b.txt", "content": "x"})).error(),
        &["calls are refused"],
    );
    assert!(!disk.exists("project/b.txt"));

    limit_files_to(None);
    server.read("a.txt").ok();
    let log = lines(&disk.read("audit.jsonl")[3 * 400_000..]);
    assert_eq!(json!([log[1]["tool"], log[2]["event"], log[2]["refused"]]), json!(["read_text_file", "resumed", 1]));
    assert_eq!(log.len(), 4);
}

#[test]
fn a_log_that_cannot_be_opened_stops_the_start() {
    assert_eq!(Disk::new().run(&["--audit", "absent/audit.jsonl", "project"]).status.code(), Some(2));
}
