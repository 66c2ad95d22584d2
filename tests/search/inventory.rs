//! `find_files`.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use super::{project, random, serve};
use crate::support::{Disk, Server, assert_has};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn set_time(disk: &Disk, name: &str, time: SystemTime) {
    File::open(disk.path(&format!("project/{name}"))).unwrap().set_modified(time).unwrap();
}

fn at(text: &str) -> SystemTime {
    text.parse::<jiff::Timestamp>().unwrap().try_into().unwrap()
}

/// The first columns of each line, with `:` between them.
fn columns(server: &mut Server, arguments: Value, count: usize) -> String {
    let text = server.pages("find_files", arguments).concat().replace("project/", "");
    text.lines().map(|line| line.split('\t').take(count).collect::<Vec<_>>().join(":")).collect::<Vec<_>>().join(" ")
}

#[test]
fn files_are_chosen_by_name_size_and_age_and_sorted() {
    let disk = project(&[
        ("a.JPG", "12345"),
        ("b.txt", "1"),
        ("sub/c.jpg", "123"),
        ("sub/ÉTÉ.png", ""),
        (".gitignore", "b.*"),
    ]);
    disk.link("project/link.jpg", "../outside/secret.txt");
    let now = SystemTime::now();
    for (name, days) in [("a.JPG", 10), ("b.txt", 1), ("sub/c.jpg", 3), (".gitignore", 20)] {
        set_time(&disk, name, now - DAY * days);
    }
    set_time(&disk, "sub/ÉTÉ.png", at("2020-02-03T04:05:06.7Z"));
    let mut server = serve(&disk, &[]);
    assert!(!columns(&mut server, json!({}), 1).contains("b.txt"));
    for (mut arguments, expected) in [
        (json!({}), ".gitignore a.JPG b.txt sub/c.jpg sub/ÉTÉ.png"),
        (json!({"pattern": "*.jpg"}), "a.JPG sub/c.jpg"),
        (json!({"pattern": "été*"}), "sub/ÉTÉ.png"),
        (json!({"pattern": "SUB/*.{jpg,gif}"}), "sub/c.jpg"),
        (json!({"excludePatterns": ["sub", ".*"], "gitignore": true}), "a.JPG"),
        (json!({"minSize": 1, "maxSize": 3}), ".gitignore b.txt sub/c.jpg"),
        (json!({"modifiedAfter": "7d"}), "b.txt sub/c.jpg"),
        (json!({"modifiedBefore": "2d", "modifiedAfter": "2w"}), "a.JPG sub/c.jpg"),
        (json!({"modifiedBefore": "2021-01-01"}), "sub/ÉTÉ.png"),
        (json!({"sortBy": "size"}), "a.JPG .gitignore sub/c.jpg b.txt sub/ÉTÉ.png"),
        (json!({"sortBy": "modified", "limit": 3}), "b.txt sub/c.jpg a.JPG"),
        (json!({"path": "sub", "limit": 1}), "sub/c.jpg"),
    ] {
        arguments["gitignore"] = arguments["gitignore"].as_bool().unwrap_or(false).into();
        assert_eq!(columns(&mut server, arguments.clone(), 1), expected, "{arguments}");
    }
    assert_eq!(
        server.call("find_files", json!({"pattern": "*.png"})).ok(),
        "project/sub/ÉTÉ.png\t0\t2020-02-03T04:05:06Z"
    );
    for order in ["name", "size"] {
        let one = server.call("find_files", json!({"sortBy": order, "limit": 1, "gitignore": false}));
        assert_eq!(
            [one.field("count"), one.field("bytes"), one.field("truncated")],
            [&json!(5), &json!(12), &json!(false)]
        );
        assert_has(one.notice(), &["5 files, 12 bytes"]);
    }
    for (arguments, cause) in [
        (json!({"modifiedAfter": "last Tuesday"}), "3d"),
        (json!({"modifiedAfter": "1d", "modifiedBefore": "2d"}), "later than"),
        (json!({"minSize": 2, "maxSize": 1}), "larger than"),
        (json!({"type": "directory", "duplicates": true}), "diff_files"),
    ] {
        assert_has(server.call("find_files", arguments).error(), &[cause]);
    }
}

#[test]
fn a_date_is_in_the_zone_of_the_server_though_its_threads_cannot_read_the_zone() {
    let disk = project(&[("early", ""), ("late", "")]);
    set_time(&disk, "early", at("2020-06-30T14:59:00Z"));
    set_time(&disk, "late", at("2020-06-30T15:01:00Z"));
    // A zone file of one fixed offset, nine hours ahead.
    let counts = [0u32, 0, 0, 0, 1, 4].map(u32::to_be_bytes).concat();
    let zone = disk.write("zone", [&b"TZif"[..], &[0; 16], &counts, &32_400u32.to_be_bytes(), b"\0\0JST\0"].concat());
    let mut command = disk.command(&["--hide-paths", "project"]);
    command.env("TZ", zone);
    assert_eq!(columns(&mut Server::start(command), json!({"modifiedAfter": "2020-07-01"}), 1), "late");
}

#[test]
fn a_folder_is_as_large_as_all_in_it_but_what_is_denied() {
    let files = [("a/x", "1"), ("a/out/y", "22"), ("a/b/c/z", "4444"), ("a/b/key.pem", "88888888"), ("a-b/w", "333")];
    let disk = project(&[&files[..], &[(".gitignore", "out")]].concat());
    disk.mkdir("project/empty");
    disk.link("project/a/link", "../a-b");
    let mut server = serve(&disk, &["--safe"]);
    for (mut arguments, expected) in [
        (json!({"gitignore": false}), "a:7 a/b:4 a/b/c:4 a/out:2 a-b:3 empty:0"),
        (json!({"sortBy": "size", "minSize": 3}), "a:7 a/b:4 a/b/c:4 a-b:3"),
        (json!({"gitignore": true, "excludePatterns": ["b"]}), "a:7 a-b:3 empty:0"),
        (json!({"pattern": "./*", "maxSize": 3}), "a-b:3 empty:0"),
        (json!({"pattern": "C"}), "a/b/c:4"),
    ] {
        arguments["type"] = "directory".into();
        assert_eq!(columns(&mut server, arguments.clone(), 2), expected, "{arguments}");
    }
    let all = server.call("find_files", json!({"type": "directory", "gitignore": true}));
    assert_eq!([all.field("count"), all.field("bytes")], [5, 10]);
    assert_has(all.notice(), &["hid entries such as a/out"]);
}

#[test]
fn duplicates_are_the_groups_that_comparing_every_pair_gives() {
    let (disk, mut pick) = (project(&[("empty", ""), ("empty too", "")]), random(11));
    let mut by_content = BTreeMap::<_, Vec<_>>::new();
    for number in 100..300 {
        // Few sizes, and differences on either side of the ends of the blocks that are compared.
        let mut content = vec![b'x'; [1, 4096, 4097, 300_000][pick(4)]];
        for _ in 0..pick(3) {
            let at = [0, 4095, 4096, 8192, 200_000, 299_999][pick(6)].min(content.len() - 1);
            content[at] = b"yz"[pick(2)];
        }
        let name = format!("{}/{number}", number / 50);
        disk.write(&format!("project/{name}"), &content);
        by_content.entry(content).or_default().push(name);
    }
    disk.write("project/y", "linked");
    fs::hard_link(disk.path("project/y"), disk.path("project/z")).unwrap();
    by_content.insert(b"linked".to_vec(), vec!["y".into(), "z".into()]);
    let mut groups: Vec<_> = by_content.into_iter().filter(|(_, names)| names.len() > 1).collect();
    groups.sort_by_key(|(content, names)| (usize::MAX - content.len(), names[0].clone()));
    let expected: Vec<_> = groups.iter().map(|(_, names)| names.join(" ")).collect();

    let mut server = serve(&disk, &["--max-reply-bytes", "3000"]);
    assert_eq!(columns(&mut server, json!({"duplicates": true}), 1), expected.join("  "));
    assert_eq!(columns(&mut server, json!({"duplicates": true, "limit": 2}), 1), expected[..2].join("  "));
    let first = server.call("find_files", json!({"duplicates": true}));
    assert_eq!(first.field("bytes"), groups.iter().map(|(content, names)| content.len() * names.len()).sum::<usize>());
    let extra: usize = groups.iter().map(|(content, names)| content.len() * (names.len() - 1)).sum();
    assert_has(first.notice(), &[&format!("extra copies are {extra}.")]);
    assert_eq!(columns(&mut server, json!({"duplicates": true, "minSize": 0, "maxSize": 0}), 1), "empty empty too");
}

#[test]
#[cfg(target_os = "linux")]
fn a_search_for_duplicates_reads_only_what_it_must() {
    let disk = project(&[]);
    for (name, size, first) in [("alone", 3 << 20, 0), ("a", 2 << 20, 1), ("b", 2 << 20, 2), ("c", 2 << 20, 3)] {
        disk.write(&format!("project/{name}"), vec![first; size]);
    }
    let mut server = serve(&disk, &[]);
    let io = format!("/proc/{}/io", server.child.id());
    let bytes_read = || fs::read_to_string(&io).ok()?.lines().next()?.strip_prefix("rchar: ")?.parse::<u64>().ok();
    let Some(before) = bytes_read() else { return batas_testing::cannot_run("the kernel does not count reads") };
    assert_eq!(server.call("find_files", json!({"duplicates": true})).ok(), "No duplicates found");
    assert!(bytes_read().unwrap() - before < 64 << 10);
}

#[test]
fn the_largest_few_of_many_are_found_and_every_page_has_the_totals() {
    let (disk, mut pick) = (project(&[]), random(3));
    let mut sizes: Vec<_> = (0..1500).map(|_| pick(100_000)).collect();
    for (number, size) in sizes.iter().enumerate() {
        File::create(disk.path(&format!("project/{number}"))).unwrap().set_len(*size as u64).unwrap();
    }
    let mut server = serve(&disk, &[]);
    for order in ["name", "size"] {
        let first = server.call("find_files", json!({"sortBy": order}));
        let second = server.call("find_files", json!({"sortBy": order, "cursor": first.field("nextCursor")}));
        for page in [first, second] {
            assert_eq!([page.field("count"), page.field("bytes")], [1500, sizes.iter().sum::<usize>()]);
        }
    }
    sizes.sort();
    let largest = server.call("find_files", json!({"sortBy": "size", "limit": 5}));
    let listed = largest.ok().lines().map(|line| line.split('\t').nth(1).unwrap().parse::<usize>().unwrap());
    assert!(listed.eq(sizes.into_iter().rev().take(5)));
}

#[test]
fn the_new_tools_are_no_way_round_a_disabled_one() {
    let disk = project(&[("a", "")]);
    for (disabled, gone) in [("search_files", "find_files"), ("read_text_file", "diff_files")] {
        assert!(!serve(&disk, &["--disable-tool", disabled]).tool_names().contains(&gone.to_owned()));
    }
    let details = serve(&disk, &["--disable-tool", "get_file_info"]).call("find_files", json!({"details": true}));
    assert_has(details.error(), &["disabled"]);
}

#[test]
fn details_are_a_fourth_column_where_there_are_any() {
    let disk = project(&[("b.txt", "text")]);
    disk.write("project/a.pdf", crate::documents::make::pdf_of(["one", "two"]));
    let found = serve(&disk, &[]).call("find_files", json!({"details": true}));
    assert!(found.ok().lines().map(|line| line.split('\t').nth(3)).eq([Some("pages: 2"), None]), "{}", found.ok());
}
