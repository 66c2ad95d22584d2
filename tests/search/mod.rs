//! Listings, searches and replacements, through the built program.

#![cfg(unix)]

mod agent;
mod causes;
mod compare;
mod deadline;
mod encodings;
mod find;
mod grep;
mod inventory;
mod limits;
mod list;
mod replace;
mod walk;

use std::process::Command;

use crate::support::{Disk, Server};
use serde_json::{Value, json};

/// A disk whose project holds these files.
fn project(files: &[(&str, &str)]) -> Disk {
    let disk = Disk::new();
    for (name, content) in files {
        disk.write(&format!("project/{name}"), content);
    }
    disk
}

/// Hides host paths, so that every path in a reply starts with `project`.
fn serve(disk: &Disk, options: &[&str]) -> Server {
    disk.serve(&[options, &["--hide-paths", "project"]].concat())
}

/// A search of the whole project.
fn search(pattern: &str, mut more: Value) -> Value {
    more["pattern"] = pattern.into();
    more.as_object_mut().unwrap().entry("path").or_insert(json!("."));
    more
}

/// The lines of a payload, on one line and without `project/`.
fn brief(payload: &str) -> String {
    payload.replace("project/", "").replace('\n', " ")
}

/// The program, started by a shell that first runs `setup`.
fn after_shell(disk: &Disk, setup: &str, options: &[&str]) -> Server {
    let program = disk.command(&[options, &["--hide-paths", "project"]].concat());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup} && exec \"$@\""), "sh"]).arg(program.get_program()).args(program.get_args());
    shell.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(&disk.top);
    Server::start(shell)
}

fn make_fifo(path: &str) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

/// A seeded source of numbers below a bound.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

/// Folders and files with short, long and accented names, and lines of which some hold `needle`.
fn mixed_project(seed: u64) -> Disk {
    let (disk, mut pick) = (Disk::new(), random(seed));
    let folders = ["a", "a.b", "a-b", "é", "a folder with a name longer than any cursor spells out"];
    let lines = ["hay", "", "a needle", "🙂 needle é", "hay", "straw\r", "hay", &"long ".repeat(130), "hay"];
    for number in 0..40 {
        let path: String = (0..pick(4)).map(|_| format!("{}/", folders[pick(folders.len())])).collect();
        let text = (0..pick(25)).map(|_| lines[pick(lines.len())]).collect::<Vec<_>>().join("\n");
        let bytes = if number % 5 == 0 { utf16(&text, u16::to_le_bytes) } else { text.into_bytes() };
        disk.write(&format!("project/{path}{}{number}", ["a", "B", "日本"][pick(3)]), bytes);
    }
    for number in 0..8 {
        disk.write(&format!("project/{}/copy{number}", folders[number % 5]), "copy".repeat(1 + number % 3));
    }
    disk
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

/// A call of each kind that gives its result in pages of lines.
fn paged_calls() -> Vec<(&'static str, Value)> {
    vec![
        ("list_directory", json!({"path": "."})),
        ("list_directory_with_sizes", json!({"path": "."})),
        ("list_directory_with_sizes", json!({"path": ".", "sortBy": "size"})),
        ("search_files", search("**", json!({}))),
        ("grep_files", search("needle", json!({}))),
        ("grep_files", search("needle", json!({"context": 2}))),
        ("grep_files", search("needle", json!({"output": "files"}))),
        ("grep_files", search("needle", json!({"output": "count"}))),
        ("grep_files", search("n.e|le", json!({"output": "matches"}))),
        ("grep_files", search(r"needle.*\n.*", json!({"multiline": true, "context": 1}))),
        ("grep_files", search("needle", json!({"encoding": "windows-1252", "context": 1}))),
        ("find_files", json!({"path": "."})),
        ("find_files", json!({"path": ".", "sortBy": "size", "limit": 30})),
        ("find_files", json!({"path": ".", "type": "directory"})),
        ("find_files", json!({"path": ".", "duplicates": true, "minSize": 0})),
    ]
}
