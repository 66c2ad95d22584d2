//! The reply limit, and the cursors that go past it.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::FileExt,
};

use serde_json::json;

use crate::support::{Disk, assert_has};

const DEFAULT_LIMIT: usize = 32 * 1024;

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("строка {number}\r\n")).collect()
}

#[test]
fn pages_end_at_line_ends_and_add_up() {
    let disk = Disk::new();
    let content = numbered_lines(10_000);
    let file = disk.write("project/a.txt", &content);
    let pages = disk.serve(&["project"]).pages("read_text_file", json!({"path": file}));
    assert!(pages.len() > 4 && pages.iter().all(|page| page.len() <= DEFAULT_LIMIT && page.ends_with('\n')));
    assert_eq!(pages.concat(), content);
}

#[test]
fn one_long_line_is_cut_between_characters_at_any_limit() {
    let disk = Disk::new();
    let content = "語😀a".repeat(500);
    let file = disk.write("project/a.txt", &content);
    for limit in [64, 301, 1000] {
        let mut server = disk.serve(&["--max-reply-bytes", &limit.to_string(), "project"]);
        for arguments in [json!({"path": file}), json!({"path": file, "head": 1}), json!({"path": file, "tail": 1})] {
            let pages = server.pages("read_text_file", arguments);
            assert!(pages.iter().all(|page| page.len() <= limit));
            assert_eq!(pages.concat(), content);
        }
    }
}

#[test]
fn both_ends_of_a_file_too_large_to_read_are_answered() {
    let disk = Disk::new();
    let path = disk.write("project/huge.log", numbered_lines(10_000));
    File::options().write(true).open(&path).unwrap().write_all_at(b"\nlast\n", 1 << 40).unwrap();
    let mut server = disk.serve(&["project"]);
    let first = server.read(&path);
    assert!(first.ok().len() + first.notice().len() <= DEFAULT_LIMIT);
    assert_eq!(*first.field("size"), (1_u64 << 40) + 6);
    assert_eq!(server.call("read_text_file", json!({"path": path, "head": 1})).ok(), "строка 1");
    assert_eq!(server.call("read_text_file", json!({"path": path, "tail": 1})).ok(), "last");
}

#[test]
fn a_cursor_works_in_another_server_and_after_an_append_but_not_after_a_replacement() {
    let disk = Disk::new();
    let content = numbered_lines(3000);
    let file = disk.write("project/a.txt", &content);
    let first = disk.serve(&["project"]).read(&file);
    let next = json!({"path": file, "cursor": first.field("nextCursor")});
    let mut server = disk.serve(&["project"]);
    assert_eq!([first.ok(), server.call("read_text_file", next.clone()).ok()].concat(), content);

    File::options().append(true).open(&file).unwrap().write_all(b"more\n").unwrap();
    let grown = server.call("read_text_file", next.clone());
    assert!(grown.ok().ends_with("more\n") && grown.notice().contains("has changed"));

    fs::rename(disk.write("project/b.txt", &content), &file).unwrap();
    assert_has(server.call("read_text_file", next).error(), &["replaced"]);
}

#[test]
fn a_cursor_grants_nothing_and_a_damaged_one_is_refused() {
    let disk = Disk::new();
    let file = disk.write("outside/a.txt", numbered_lines(3000));
    let cursor = disk.serve(&["outside"]).read(&file).field("nextCursor").as_str().unwrap().to_owned();
    disk.serve(&["project"]).call("read_text_file", json!({"path": file, "cursor": cursor})).denied();
    for damaged in [&cursor[1..], &cursor[..cursor.len() - 2], "page 2"] {
        let answer = disk.serve(&["outside"]).call("read_text_file", json!({"path": file, "cursor": damaged}));
        assert_has(answer.error(), &["cursor"]);
    }
}

#[test]
fn several_files_share_the_limit_and_each_cut_one_has_a_cursor() {
    let disk = Disk::new();
    let content = numbered_lines(5000);
    for (name, content) in [("a", content.as_str()), ("b", &content), ("short", "whole")] {
        disk.write(&format!("project/{name}"), content);
    }
    let mut server = disk.serve(&["project"]);
    let answer =
        server.call("read_multiple_files", json!({"paths": ["a", "absent", "short", "../outside/secret.txt", "b"]}));
    assert!((DEFAULT_LIMIT * 9 / 10..=DEFAULT_LIMIT).contains(&(answer.ok().len() + answer.notice().len())));
    let parts: Vec<_> = answer.ok().split("\n---\n").collect();
    assert!(parts[1].starts_with("absent: Error - ENOENT") && parts[3].contains("Error - Access denied"));
    assert_eq!(parts[2], "short:\nwhole\n");
    for (part, cut) in [parts[0], parts[4]].iter().zip(answer.field("cursors").as_array().unwrap()) {
        assert_has(answer.notice(), &[cut["cursor"].as_str().unwrap()]);
        let rest = server.pages("read_text_file", cut.clone()).concat();
        assert_eq!(format!("{}{rest}", &part["a:\n".len()..part.len() - 1]), content);
    }
}

#[test]
fn very_many_paths_or_a_very_long_one_get_a_bounded_reply() {
    let disk = Disk::new();
    disk.write("project/a", numbered_lines(100));
    for limit in [600, DEFAULT_LIMIT] {
        let mut server = disk.serve(&["--max-reply-bytes", &limit.to_string(), "project"]);
        for paths in [vec!["a".to_owned(); 20_000], vec![format!("{}a", "./".repeat(9000))], vec!["x".repeat(1 << 20)]]
        {
            let answer = server.call("read_multiple_files", json!({"paths": paths}));
            assert!(answer.ok().len() <= limit && answer.notice().len() <= limit);
        }
    }
}

#[test]
fn a_cut_page_says_which_lines_it_holds() {
    let disk = Disk::new();
    let file = disk.write("project/a.txt", numbered_lines(10_000));
    let mut server = disk.serve(&["project"]);
    for mut arguments in
        [json!({"path": file}), json!({"path": file, "startLine": 7}), json!({"path": file, "tail": 9000})]
    {
        for _ in 0..3 {
            let answer = server.call("read_text_file", arguments.clone());
            let numbers: Vec<_> = answer.ok().lines().map(|line| line.trim_start_matches("строка ")).collect();
            assert_has(answer.notice(), &[&format!("lines {}-{} of 10000.", numbers[0], numbers[numbers.len() - 1])]);
            arguments["cursor"] = answer.field("nextCursor").clone();
        }
    }
    let long = disk.write("project/b.txt", format!("{}\nend", "x".repeat(DEFAULT_LIMIT)));
    assert_has(server.read(&long).notice(), &["a part of line 1 of 2."]);
}
