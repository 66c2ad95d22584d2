//! Large inputs: time should grow with the work, and memory not at all.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    Setup,
    client::{Server, Streams, text},
    figures::{heading, median, mib, ratio, row, time},
};

const LINE_BYTES: usize = 100;
const LINES_IN_A_GB: usize = 10_000_000;
/// One line in so many is an error.
const LINES_PER_ERROR: usize = 10;
const ENTRIES_PER_FOLDER: usize = 100;

pub fn big_file(setup: &Setup) {
    heading("A 1 GB file", &["Call", "Time", "Peak memory"]);
    let folder = log(setup, LINES_IN_A_GB);
    let last = format!("{:010}", LINES_IN_A_GB - 1);
    let calls = [
        ("First page", "read_text_file", json!({"path": "big.log"}), "0000000000"),
        ("`tail: 100`", "read_text_file", json!({"path": "big.log", "tail": 100}), &last),
        ("`startLine` at its end", "read_text_file", json!({"path": "big.log", "startLine": LINES_IN_A_GB}), &last),
        ("`grep_files` for its last line", "grep_files", json!({"path": "big.log", "pattern": last}), &last),
    ];
    for (label, tool, arguments, expected) in calls {
        let mut server = Server::start(setup.batas(&folder, &[]), Streams::Pipes);
        let call = |_| {
            let (result, took) = server.call(tool, &arguments);
            assert!(text(&result).contains(expected), "{label} gave the wrong lines");
            took
        };
        row(label, [time(median((0..3).map(call).collect())), mib(server.peak_mib())]);
    }

    let mut server = Server::start(setup.batas(&folder, &[]), Streams::Pipes);
    let (search, began) = server.send_call("grep_files", &json!({"path": ".", "pattern": r"\b[a-z]{30}\b"}));
    let (mut waits, mut ended) = (Vec::new(), None);
    while ended.is_none() {
        std::thread::sleep(Duration::from_millis(5));
        let (_, sent) = server.send_call("read_text_file", &json!({"path": "big.log", "head": 40}));
        match server.receive() {
            (reply, received) if reply["id"] == search => ended = Some(received),
            (_, received) => waits.push(received - sent),
        }
    }
    let (count, search) = (waits.len(), time(ended.unwrap() - began));
    println!("\nDuring a {search} search of it, {count} small reads were answered, in {} each.", time(median(waits)));
}

/// How many lines the whole result has, for an input of a given size.
type Lines = fn(usize) -> usize;
type Input = fn(&Setup, usize) -> PathBuf;

pub fn ten_times(setup: &Setup) {
    let columns =
        ["Paged to its end", "A tenth", "Full size", "Growth", "Peak memory", "In one reply", "Paged ÷ one reply"];
    heading("Ten times the size", &columns);
    let (million, all) = (1_000_000, json!({"path": "."}));
    let find = |pattern: &str| json!({"path": ".", "pattern": pattern});
    let by_size = json!({"path": ".", "sortBy": "size"});
    let cases: [(&str, &str, Value, Input, usize, Lines); _] = [
        ("List a folder of a million", "list_directory", all.clone(), flat, million, |size| size),
        ("The same with sizes", "list_directory_with_sizes", all, flat, million, |size| size + 3),
        ("The same by size", "list_directory_with_sizes", by_size, flat, million, |size| size + 3),
        ("Find one in a tree of a million", "search_files", find("**/entry-0000007.txt"), nested, million, |_| 1),
        ("Find all of them", "search_files", find("**/*.txt"), nested, million, |size| size),
        ("Grep all of them", "grep_files", find("absent"), nested, million, |_| 1),
        ("Read 1 GB", "read_text_file", json!({"path": "big.log"}), log, LINES_IN_A_GB, |size| size),
        ("Grep a million lines from it", "grep_files", find("ERROR"), log, LINES_IN_A_GB, |size| {
            size / LINES_PER_ERROR + 1
        }),
    ];
    for (label, tool, arguments, input, size, expected) in cases {
        let run = |size: usize, options: &[&str]| {
            let mut server = Server::start(setup.batas(&input(setup, size), options), Streams::Pipes);
            let mut lines = 0;
            let took = server.page_through(tool, &arguments, |page| lines += page.lines().count());
            assert_eq!(lines, expected(size), "{label}");
            (took, server.peak_mib())
        };
        // The faster of two, since the first may find the disk's cache cold.
        let warm = |size: usize| std::cmp::min_by_key(run(size, &[]), run(size, &[]), |(took, _)| *took);
        let ((tenth, _), (full, peak)) = (warm(size / 10), warm(size));
        // A reply of a gigabyte would measure the machine's memory, not the server.
        let whole = (tool != "read_text_file").then(|| run(size, &["--max-reply-bytes", "1000000000"]).0);
        let (whole, cost) = whole.map(|whole| (time(whole), ratio(full, whole))).unwrap_or_default();
        row(label, [time(tenth), time(full), format!("{:.1}×", full.div_duration_f64(tenth)), mib(peak), whole, cost]);
    }
}

/// A folder that is filled once and kept.
pub fn made(setup: &Setup, name: String, fill: impl FnOnce(&Path)) -> PathBuf {
    let (folder, unfinished) = (setup.work.join(name), setup.work.join("unfinished"));
    if !folder.exists() {
        let _ = fs::remove_dir_all(&unfinished);
        fs::create_dir(&unfinished).unwrap();
        fill(&unfinished);
        fs::rename(unfinished, &folder).unwrap();
    }
    folder
}

fn log(setup: &Setup, lines: usize) -> PathBuf {
    made(setup, format!("log-{lines}"), |folder| {
        let mut file = BufWriter::new(File::create(folder.join("big.log")).unwrap());
        let words = "request served from the cache ".repeat(3);
        for line in 0..lines {
            let level = if line % LINES_PER_ERROR == 0 { "ERROR" } else { "DEBUG" };
            writeln!(file, "{line:010} {level} {}", &words[..LINE_BYTES - 18]).unwrap();
        }
        file.flush().unwrap();
    })
}

fn flat(setup: &Setup, entries: usize) -> PathBuf {
    made(setup, format!("flat-{entries}"), |folder| (0..entries).for_each(|entry| touch(folder, entry)))
}

fn nested(setup: &Setup, entries: usize) -> PathBuf {
    made(setup, format!("nested-{entries}"), |top| {
        for number in 0..entries / ENTRIES_PER_FOLDER {
            let folder = top.join(format!("{}/{number}", number / ENTRIES_PER_FOLDER));
            fs::create_dir_all(&folder).unwrap();
            (0..ENTRIES_PER_FOLDER).for_each(|entry| touch(&folder, number * ENTRIES_PER_FOLDER + entry));
        }
    })
}

fn touch(folder: &Path, entry: usize) {
    File::create(folder.join(format!("entry-{entry:07}.txt"))).unwrap();
}
