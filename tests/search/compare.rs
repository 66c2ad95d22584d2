//! `diff_files`.

use std::process::Command;

use serde_json::{Value, json};

use super::{project, random, serve, utf16};
use crate::{documents::make, support::assert_has};

fn old_and_new(mut more: Value) -> Value {
    (more["oldPath"], more["newPath"]) = ("old".into(), "new".into());
    more
}

#[test]
fn the_pages_of_a_diff_are_a_patch_that_git_applies() {
    let (disk, mut pick) = (project(&[]), random(5));
    let mut server = serve(&disk, &["--max-reply-bytes", "400"]);
    for round in 0..24 {
        let old: Vec<_> = (0..pick(120)).map(|_| format!("line {}\n", pick(12))).collect();
        let changed = old.iter().map(|line| match pick(12) {
            0 => String::new(),
            1 => format!("{line}added é\n"),
            2 => "line 3\n".to_owned(),
            _ => line.clone(),
        });
        let new = changed.collect::<String>() + ["end\n", "no end"][round % 2];
        disk.write("project/old", old.concat());
        disk.write("project/new", &new);
        let patch = server.pages("diff_files", old_and_new(json!({"context": round % 4}))).concat();
        disk.write("patch", format!("--- project/old\n+++ project/old\n{patch}\n"));
        let git = Command::new("git").args(["apply", "-p0", "--unidiff-zero", "patch"]).current_dir(&disk.top).output();
        assert_eq!(disk.read("project/old"), new, "{git:?}\n{patch}");
    }
}

#[test]
fn a_difference_that_a_diff_would_not_show_is_put_in_words() {
    let disk = project(&[]);
    let mut server = serve(&disk, &[]);
    let long = |middle: &str| format!("{}{middle}{}\n", "é".repeat(9000), "z".repeat(9000)).into_bytes();
    let cases: [(&[u8], &[u8], &str); _] = [
        (b"same", b"same", "No differences"),
        (b"a\nb\n", b"a\r\nb\r\n", "from LF to CR LF. Nothing else differs."),
        (b"a\rb\r", b"a\nc\n", "from CR to LF. Besides that:\n@@ -1,2 +1,2 @@\n a\n-b\n+c"),
        (b"a\n", &utf16("a\n", u16::to_le_bytes), "The text is the same"),
        (b"a\0", b"b\0c", "Binary files differ (2 and 3 bytes)"),
        (&long("old"), &long("new"), "ééoldzz"),
        (&make::pdf_of(["rent", "pay 900"]), &make::pdf_of(["rent", "pay 950"]), "-pay 900\n+pay 950"),
    ];
    for (old, new, expected) in cases {
        disk.write("project/old", old);
        disk.write("project/new", new);
        assert_has(server.call("diff_files", old_and_new(json!({}))).ok(), &[expected]);
    }
    assert_has(server.call("diff_files", json!({"oldPath": "old", "newPath": "."})).error(), &["two of a kind"]);
}

#[test]
fn two_folders_give_a_list_and_then_the_diffs() {
    let long = "a folder with a name longer than any cursor spells out";
    let disk = project(&[
        ("old/same", "1\n"),
        ("new/same", "1\n"),
        (&format!("old/{long}/edited"), "1\n"),
        (&format!("new/{long}/edited"), "2\n"),
        ("old/gone/file", ""),
        ("old/turned", ""),
        ("new/turned/file", ""),
        ("old/.git/HEAD", "1"),
        ("new/.git/HEAD", "2"),
        ("old/hush.pem", "1"),
        ("new/hush.pem", "2"),
        ("old/half", "hush"),
        ("new/half", ""),
        ("new/x.log", ""),
    ]);
    (0..21).for_each(|number| drop(disk.write(&format!("project/new/vendor/{number}"), "")));
    let expected = format!(
        "M {long}/edited\nD gone/\nD gone/file\nD turned\nA half\nA turned/\nA turned/file\nA vendor/ (over 20 entries)\n\n\
         M {long}/edited\n@@ -1,1 +1,1 @@\n-1\n+2"
    );
    for limit in ["64", "200", "30000"] {
        let (mut arguments, mut text) = (old_and_new(json!({"excludePatterns": ["*.log"]})), String::new());
        let mut replicas =
            [(); 2].map(|()| serve(&disk, &["--safe", "--deny", "old/half", "--max-reply-bytes", limit]));
        for turn in 0.. {
            let page = replicas[turn % 2].call("diff_files", arguments.clone());
            text += page.ok();
            let Some(cursor) = page.field("nextCursor").as_str() else { break };
            arguments["cursor"] = cursor.into();
        }
        assert_eq!(text, expected, "{limit}");
    }
    assert_eq!(
        serve(&disk, &[]).call("diff_files", json!({"oldPath": "new", "newPath": "new"})).ok(),
        "No differences"
    );
}

#[test]
fn a_diff_starts_over_if_a_file_changes_between_pages() {
    let disk = project(&[("old", &"a\n".repeat(900)), ("new", "b\n")]);
    let mut server = serve(&disk, &["--max-reply-bytes", "1500"]);
    let first = server.call("diff_files", old_and_new(json!({})));
    disk.write("project/new", "c\n");
    let second = server.call("diff_files", old_and_new(json!({"cursor": first.field("nextCursor")})));
    assert!(second.ok().starts_with("@@ -1,"));
    assert_has(second.notice(), &["starts over"]);
}
