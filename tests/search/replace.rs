use std::fs;

use serde_json::{Value, json};

use super::{after_shell, brief, project, search, serve, utf16};
use crate::{
    documents::make,
    support::{Disk, SECRET, assert_has},
};

fn replacing(pattern: &str, replacement: &str, mut more: Value) -> Value {
    more["replacement"] = replacement.into();
    search(pattern, more)
}

const USES: [(&str, usize); 5] = [("a.py", 30), ("b.py", 20), ("lib/c.py", 10), ("lib/d.py", 6), ("z.py", 1)];

fn source(function: &str, uses: usize) -> String {
    let pairs = format!("{function}({function})\n").repeat(uses / 2);
    format!("preload(); load_all()\n{pairs}{}", function.repeat(uses % 2))
}

fn project_with_67_uses() -> Disk {
    let disk = project(&[("other.py", "unload()")]);
    USES.iter().for_each(|(name, uses)| drop(disk.write(&format!("project/{name}"), source("load", *uses))));
    disk
}

#[test]
fn a_function_used_67_times_is_renamed_in_one_call_and_one_undo() {
    let disk = project_with_67_uses();
    let (before, mut server) = (disk.snapshot("project"), serve(&disk, &[]));
    let mut rename = |mut more: Value| {
        more["wholeWord"] = true.into();
        server.call("replace_in_files", replacing("load", "fetch", more))
    };
    let counts = "67 matches in 5 files a.py:30 b.py:20 lib/c.py:10 lib/d.py:6 z.py:1";
    assert!(brief(rename(json!({"dry_run": true})).ok()).starts_with(&format!("Dry run: would replace {counts} ")));
    assert_has(&brief(rename(json!({"expectedCount": 66})).error()), &["expectedCount is 66", counts]);
    assert_eq!(disk.snapshot("project"), before);

    let done = rename(json!({"expectedCount": 67}));
    assert_eq!(brief(done.ok()), format!("Replaced {counts}"));
    assert_eq!((done.field("count"), done.field("files")), (&json!(67), &json!(5)));
    for (name, uses) in USES {
        assert_eq!(disk.read(&format!("project/{name}")), source("fetch", uses));
    }
    assert_eq!(rename(json!({})).ok(), "Replaced 0 matches in 0 files");
    server.call("undo_change", json!({})).ok();
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn one_file_that_may_not_change_stops_them_all() {
    let disk = project_with_67_uses();
    let before = disk.snapshot("project");
    for options in [["--protect", "z.py"], ["--read-only-dir", "project/lib"]] {
        for dry_run in [true, false] {
            serve(&disk, &options)
                .call("replace_in_files", replacing("load", "x", json!({"dryRun": dry_run})))
                .denied();
        }
    }
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn a_write_that_fails_part_way_leaves_every_file_as_it_was() {
    let disk = project(&[("a", "x"), ("b", "x"), ("c", &"x".repeat(4000))]);
    let before = disk.snapshot("project");
    let mut server = after_shell(&disk, "ulimit -f 200", &[]);
    server.call("replace_in_files", replacing("x", &"y".repeat(100), json!({}))).error();
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn only_the_matched_bytes_change() {
    let disk = project(&[]);
    let mut server = serve(&disk, &[]);
    let wide = |text| utf16(text, u16::to_be_bytes);
    let cases: [(&[u8], &str, &str, &[u8]); _] = [
        (b"a=1\r\nb\n\x99 a=1\rc", "a=1", "a=2", b"a=2\r\nb\n\x99 a=2\rc"),
        (b"a \r\nb \r\n", r"\s+$", "", b"a\r\nb\r\n"),
        (b"a \rb \ra", r"^a\s*$", "c\nd", b"c\rd\rb \rc\rd"),
        ("Mu\u{308}ller Müller".as_bytes(), "Müller", "X", b"X X"),
        (b"a\r\na", "a", "a\nb", b"a\r\nb\r\na\r\nb"),
        (b"\xef\xbb\xbfa\n\nb\n", "^", "#", b"\xef\xbb\xbf#a\n#\n#b\n"),
        (b"f(a, b)", r"\((\w), (?<last>\w)\)", "(${last}_, $1) $$", b"f(b_, a) $"),
        ("é".as_bytes(), "x*", "-", "-é-".as_bytes()),
        (&wide("🙂 a\r\n"), "a", "é", &wide("🙂 é\r\n")),
    ];
    for (old, pattern, replacement, new) in cases {
        let path = disk.write("project/file", old);
        server.call("replace_in_files", replacing(pattern, replacement, json!({"path": "file"}))).ok();
        assert_eq!(fs::read(path).unwrap(), new, "{pattern}");
    }
    disk.write("project/file", "a.c abc");
    server.call("replace_in_files", replacing("a.c", "$$5 $& $1", json!({"literal": true}))).ok();
    assert_eq!(disk.read("project/file"), "$$5 $& $1 abc");
}

#[test]
fn a_replacement_that_would_lose_or_garble_text_is_refused() {
    let disk = project(&[("a", "price")]);
    disk.write("project/latin", b"price caf\xe9");
    disk.write("project/wide", [utf16("cost", u16::to_le_bytes), vec![0, 0xd8]].concat());
    let (before, mut server) = (disk.snapshot("project"), serve(&disk, &[]));
    for (pattern, replacement, cause) in [
        ("price", "$total", "\"total\""),
        ("(price)", "$1_new", "\"1_new\""),
        ("price", "$5", "\"5\""),
        ("price", "é", "project/latin is not UTF-8"),
        ("cost", "x", "project/wide is damaged"),
        ("", "x", "empty"),
    ] {
        assert_has(server.call("replace_in_files", replacing(pattern, replacement, json!({}))).error(), &[cause]);
    }
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn documents_binaries_links_and_ignored_or_denied_files_stay() {
    let disk = project(&[(".gitignore", "out"), ("out", SECRET), ("binary", "SECRET\0"), (".env", SECRET)]);
    disk.write("project/paper.pdf", make::pdf_of([SECRET]));
    disk.write("project/plain.pdf", "%PDF-1.4 SECRET");
    disk.link("project/link", "../outside/secret.txt");
    let before = (disk.snapshot("project"), disk.snapshot("outside"));
    let answer = serve(&disk, &["--safe"]).call("replace_in_files", replacing("SECRET", "x", json!({})));
    assert_eq!(answer.field("count"), 0);
    assert_has(answer.notice(), &["2 documents, 1 binary file, 1 link, 1 ignored entry"]);
    assert_eq!((disk.snapshot("project"), disk.snapshot("outside")), before);
}

#[test]
fn a_group_written_as_in_other_tools_is_refused_by_its_right_name() {
    let disk = project(&[("a", "load(x)")]);
    let mut server = serve(&disk, &[]);
    let mut replace =
        |pattern, replacement| server.call("replace_in_files", replacing(pattern, replacement, json!({})));
    for (replacement, right) in [(r"fetch(\1)", "$1"), (r"\g<1>", "$1"), (r"\g<it>", "$it"), ("[$&]", "${0}")] {
        assert_has(replace(r"load\((?<it>\w)\)", replacement).error(), &[right]);
    }
    assert_eq!(disk.read("project/a"), "load(x)");
    // Without such a group, or beside one written rightly, it is text.
    replace("load", r"C:\1").ok();
    replace(r"\((x)\)", r"\1 $1").ok();
    assert_eq!(disk.read("project/a"), r"C:\1\1 x");
}

#[test]
fn a_dry_run_shows_the_lines_before_and_after() {
    let disk = project(&[("a", "one\r\nload(x)\r\n"), ("b", &"load(y)\n".repeat(2000))]);
    let before = disk.snapshot("project");
    let call = replacing(r"load\((\w)\)", "fetch($1)\nlog()", json!({"dryRun": true}));
    let lines = "project/a\n2-load(x)\n2+fetch(x)\n2+log()\nproject/b\n1-load(y)\n";
    let answer = serve(&disk, &[]).call("replace_in_files", call);
    let (counts, preview) = answer.ok().split_once("\n\n").unwrap();
    assert_eq!(brief(counts), "Dry run: would replace 2001 matches in 2 files a:1 b:2000");
    assert!(preview.starts_with(lines), "{preview}");
    let left_out = 2001 - preview.matches("-load").count();
    assert!(preview.ends_with(&format!("and {left_out} more lines")));
    assert_eq!(disk.snapshot("project"), before);
}
