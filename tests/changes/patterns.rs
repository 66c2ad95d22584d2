//! Steps that choose their files by a pattern.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server, assert_has};

/// 2021-12-31T20:00:00Z, which is in 2022 in the server's zone.
const NEW_YEARS_EVE: u32 = 1_640_980_800;

/// Each file holds its own name.
fn serve(flags: &[&str], files: &[&str]) -> (Disk, Server) {
    let disk = Disk::new();
    files.iter().for_each(|name| drop(disk.write(&format!("project/{name}"), name)));
    let mut command = disk.command(&[flags, &["--agent", "project"]].concat());
    command.env("TZ", "JST-9");
    let server = Server::start(command);
    (disk, server)
}

fn step(op: &str, pattern: &str, destination: &str, mut more: Value) -> Value {
    (more["op"], more["pattern"], more["destination"]) = (op.into(), pattern.into(), destination.into());
    more["path"] = more["path"].as_str().unwrap_or(".").into();
    more
}

fn run(server: &mut Server, op: &str, pattern: &str, destination: &str, more: Value) -> Answer {
    server.apply(json!([step(op, pattern, destination, more)]))
}

fn files(disk: &Disk) -> String {
    let files = disk.snapshot("project").into_iter().filter(|(_, content)| content != b"<dir>");
    files.map(|(path, _)| path.strip_prefix("project").unwrap().display().to_string()).collect::<Vec<_>>().join(" ")
}

fn photo(taken: &str) -> Vec<u8> {
    let exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x69\x87\x04\0\x01\0\0\0\x1a\0\0\0\0\0\0\0\
                 \x01\0\x03\x90\x02\0\x14\0\0\0\x2c\0\0\0\0\0\0\0";
    [b"\xff\xd8\xff\xe1\0\x48", &exif[..], taken.as_bytes(), b"\0\xff\xd9"].concat()
}

fn video(seconds_since_1904: u32, by_apple: &str) -> Vec<u8> {
    let boxed = |name: &[u8], content: &[u8]| [&(content.len() as u32 + 8).to_be_bytes(), name, content].concat();
    let key = [&b"\0\0\0\0\0\0\0\x01"[..], &boxed(b"mdta", b"com.apple.quicktime.creationdate")].concat();
    let value = boxed(b"\0\0\0\x01", &boxed(b"data", &[b"\0\0\0\x01\0\0\0\0", by_apple.as_bytes()].concat()));
    let meta = boxed(b"meta", &[boxed(b"keys", &key), boxed(b"ilst", &value)].concat());
    let header = boxed(b"mvhd", &[&[0; 4][..], &seconds_since_1904.to_be_bytes(), &[0; 92]].concat());
    [boxed(b"ftyp", b"qt  \0\0\0\0qt  "), boxed(b"mdat", &[0; 50_000]), boxed(b"moov", &[header, meta].concat())]
        .concat()
}

#[test]
fn photos_and_videos_are_sorted_by_when_they_were_taken() {
    for flags in [&[][..], &["--stage"]] {
        let (disk, mut server) = serve(flags, &["in/note.txt", "in/text.jpg"]);
        let in_utc = NEW_YEARS_EVE + 2_082_844_800;
        disk.write("project/in/a.JPG", photo("2024:02:29 23:05:09"));
        disk.write("project/in/deep/b.mov", video(in_utc, ""));
        disk.write("project/in/c.mov", video(in_utc, "2019-06-30T23:30:00-0700"));
        disk.write("project/in/unset.mov", video(0, ""));
        let before = disk.snapshot("project");
        assert_has(
            server.call("get_file_info", json!({"path": "in/c.mov"})).ok(),
            &["taken: 2019-06-30T23:30:00-07:00"],
        );
        let sort = json!([step("move", "*.{jpg,mov}", "by/{taken:%Y/%m}/{name}", json!({"path": "in"}))]);
        let dry = server.call("apply_changes", json!({"changes": sort, "dryRun": true}));
        assert_eq!(disk.snapshot("project"), before);
        for answer in [dry, server.apply(sort)] {
            assert_has(answer.ok(), &["3 files moved", "move in/a.JPG -> by/2024/02/a.JPG"]);
            assert_has(answer.notice(), &["2 files have no date taken", "in/text.jpg"]);
        }
        disk.run(&["apply"]);
        assert_eq!(
            files(&disk),
            "by/2019/06/c.mov by/2022/01/b.mov by/2024/02/a.JPG in/note.txt in/text.jpg in/unset.mov"
        );
        assert!(disk.run(&["undo"]).status.success());
        assert_eq!(disk.snapshot("project"), before);
    }
}

#[test]
fn every_placeholder_is_filled_in() {
    let (disk, mut server) = serve(&[], &["in/a.txt", "in/d/e/b"]);
    let file = File::options().write(true).open(disk.path("project/in/a.txt")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(NEW_YEARS_EVE.into())).unwrap();
    run(&mut server, "copy", "*", "o/{dir}/{n:03}-{stem}{{{n}}}.{ext}", json!({"path": "in"})).ok();
    run(&mut server, "copy", "*", "p/{modified:%Y}/", json!({"path": "in", "modifiedBefore": "2023-01-01"})).ok();
    server.apply(json!([{"op": "copy", "path": "in/a.txt", "destination": "{name}"}])).ok();
    assert_eq!(files(&disk), "in/a.txt in/d/e/b o/001-a{1}.txt o/d/e/002-b{2} p/2022/a.txt {name}");
}

#[test]
fn no_file_takes_the_name_of_another_unless_that_is_given_up() {
    let (disk, mut server) =
        serve(&[], &["a/x.tar.gz", "b/x.tar.gz", "c/x.tar.gz", "o/x (2).tar.gz", "n/0.t", "n/1.t"]);
    let before = disk.snapshot("project");
    assert_has(run(&mut server, "move", "x.*", "o/", json!({})).error(), &["a/x.tar.gz and b/x.tar.gz", "numbered"]);
    assert_has(run(&mut server, "copy", "0.t", "n/1.t", json!({})).error(), &["n/1.t, which exists"]);
    assert_eq!(disk.snapshot("project"), before);
    assert_has(
        run(&mut server, "move", "*.gz", "o/", json!({"numbered": true})).notice(),
        &["1 file is already", "2 files get"],
    );
    run(&mut server, "move", "*.t", "n/{n}.{ext}", json!({})).ok();
    let held = ["o/x.tar.gz", "o/x (2).tar.gz", "o/x (3).tar.gz", "o/x (4).tar.gz", "n/1.t", "n/2.t"];
    let held = held.map(|name| disk.read(&format!("project/{name}")));
    assert_eq!(held, ["a/x.tar.gz", "o/x (2).tar.gz", "b/x.tar.gz", "c/x.tar.gz", "n/0.t", "n/1.t"]);
}

#[test]
fn what_is_ignored_denied_linked_or_one_thing_is_left() {
    let whole = ["A.app/a.tmp", "p.html", "p_files/a.tmp", "r/.git/a.tmp"];
    let (disk, mut server) = serve(
        &["--deny", "hush.tmp"],
        &[&whole[..], &["a.tmp", "hush.tmp", "keep/a.tmp", "out/a.tmp", "out/b.tmp"]].concat(),
    );
    disk.write("project/.gitignore", "out\n");
    disk.write("outside/a.tmp", "");
    disk.link("project/link", "../outside");
    let first = run(&mut server, "delete", "*.tmp", "", json!({"excludePatterns": ["keep"], "expectedCount": 1}));
    assert_has(first.notice(), &["hid 2 matching files", "gitignore: false", "2 folders that are one thing"]);
    assert_has(run(&mut server, "delete", "*.tmp", "", json!({"gitignore": false})).ok(), &["3 files deleted"]);
    assert_eq!(files(&disk), ".gitignore A.app/a.tmp hush.tmp link p.html p_files/a.tmp r/.git/a.tmp");
    assert!(disk.exists("outside/a.tmp"));
    run(&mut server, "delete", "*.tmp", "", json!({"path": "A.app", "expectedCount": 1})).ok();
}

#[test]
fn a_wrong_step_changes_nothing_and_names_its_cause() {
    let (disk, mut server) = serve(&["--protect", "b.txt"], &["a.txt", "b.txt", "s.db", "s.db-wal"]);
    let before = disk.snapshot("");
    for (pattern, destination, more, cause) in [
        ("a.txt", "o/", json!({"expectedCount": 2}), "expectedCount is 2, but 1 file matches"),
        ("a.txt", "o/{year}/", json!({}), "{year} is no placeholder"),
        ("a.txt", "o/{name", json!({}), "is no placeholder"),
        ("a.txt", "o/{modified:YYYY}/", json!({}), "no format for a time"),
        ("a.txt", "o/{modified:%Y}", json!({}), "end it with /"),
        ("a.txt", "{dir}/../outside/{name}", json!({}), "further down"),
        ("a.txt", "../outside/{name}", json!({}), "Access denied"),
        ("a.txt", "{dir}/.git/hooks/{name}", json!({}), "Access denied"),
        ("*.txt", "o/", json!({}), "Access denied"),
        ("*.db", "o/", json!({}), "s.db-wal"),
        ("", "o/", json!({"numbered": true}), "takes no `numbered`"),
    ] {
        assert_has(run(&mut server, "move", pattern, destination, more).error(), &[cause]);
    }
    assert_has(run(&mut server, "move", "jpg", "o/", json!({})).notice(), &["No file matches", "*jpg*"]);
    let mut limited = disk.serve(&["--disable-tool", "search_files", "project"]);
    assert_has(run(&mut limited, "delete", "a.txt", "", json!({})).denied(), &["search_files"]);
    let apart_from_state = |mut all: std::collections::BTreeMap<std::path::PathBuf, _>| {
        all.retain(|path, _| !path.starts_with("state"));
        all
    };
    assert_eq!(apart_from_state(disk.snapshot("")), apart_from_state(before));
}

#[test]
fn a_pattern_sees_earlier_steps_and_a_long_result_is_told_by_folder() {
    let names: Vec<_> = (0..60).map(|number| format!("in/{}/{}/{number}.t", number % 2, number % 20)).collect();
    let (disk, mut server) = serve(&["--audit", "audit"], &names.iter().map(String::as_str).collect::<Vec<_>>());
    let steps = json!([
        {"op": "write", "path": "in/new.t", "content": "fresh\n"},
        {"op": "delete", "path": "in/1/1/1.t"},
        step("move", "*.t", "out/{dir}/", json!({"path": "in", "expectedCount": 60})),
    ]);
    let dry = server.call("apply_changes", json!({"changes": steps, "dryRun": true}));
    assert_has(dry.ok(), &["+fresh"]);
    for answer in [dry, server.apply(steps)] {
        assert_has(
            answer.ok(),
            &["move 30 files to 10 folders in out/0/, such as in/0/0/0.t -> ", "delete in/1/1/1.t"],
        );
        assert!(answer.ok().lines().count() < 12, "{}", answer.ok());
    }
    assert_eq!(disk.read("project/out/new.t") + &disk.read("project/out/1/19/59.t"), "fresh\nin/1/19/59.t");
    assert_has(&disk.read("audit"), &["in/1/19/59.t"]);
}

#[test]
fn duplicates_are_found_across_folders_and_no_file_is_its_own() {
    let (disk, mut server) = serve(&["--max-reply-bytes", "100"], &["a/in/one", "b/other"]);
    ["a/x", "b/y", "c/z"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), "same")));
    let mut names = |arguments| {
        let text = server.pages("find_files", arguments).concat();
        text.lines().map(|line| line.split('\t').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(json!({"paths": ["a/in", "a", "b", "./b", "a/in"], "duplicates": true})), "a/x b/y");
    assert_eq!(names(json!({"path": "c", "paths": ["a", "b"]})), "c/z a/in/one a/x b/other b/y");
}

#[test]
fn many_edit_steps_on_a_file_that_one_made_huge_are_refused_at_once() {
    let (disk, mut server) = serve(&[], &[]);
    disk.write("project/a", format!("{}end", "x".repeat(1000)));
    let edit = |edit| json!({"op": "edit", "path": "a", "edits": [edit]});
    let grow = edit(json!({"oldText": "x", "newText": "y".repeat(10_000), "replaceAll": true}));
    let steps: Vec<_> =
        [grow].into_iter().chain(vec![edit(json!({"oldText": "absent", "newText": ""})); 1000]).collect();
    assert_has(server.apply(steps.into()).error(), &["more than 8 GiB", "several calls"]);
    assert_eq!(disk.read("project/a").len(), 1003);
}
