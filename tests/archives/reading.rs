use serde_json::json;
use tar::EntryType;

use super::{gzip, tar, tar_header, tar_of, zip};
use crate::{
    documents::make::{docx, pdf_of},
    support::{Disk, SECRET, assert_has},
};

/// The line "one", as `xz` and `zstd` compress it.
const XZ: &str = "fd377a585a000004e6d6b4460200210116000000742fe5a30100036f6e650a00\
                  f55cbb561fc6fd8600011c046f2c9cc11fb6f37d010000000004595a";
const ZSTD: &str = "28b52ffd04582100006f6e650adf166809";

/// Replies use the system's own separator.
fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn every_reading_tool_takes_an_archive_for_a_folder() {
    let disk = Disk::new();
    let members = [("docs/b.txt", &b"beta\n"[..]), ("./a.txt", b"old"), ("a.txt", b"alpha\n"), ("empty", b"")];
    disk.write("project/x.tar", tar(&members));
    disk.write("project/x.tar.gz", gzip(tar(&members)));
    disk.write("project/x.zip", zip(&[("docs\\b.txt", "beta\n"), ("a.txt", "alpha\n"), ("empty", "")]));
    for (name, content) in [("docs/b.txt", "beta\n"), ("a.txt", "ALPHA\n"), ("empty", "")] {
        disk.write(&format!("project/plain/{name}"), content);
    }
    let mut server = disk.serve(&["project"]);
    for name in ["x.tar", "x.tar.gz", "x.zip"] {
        let (a, b) = (format!("{name}/a.txt"), format!("{name}/docs/b.txt"));
        let mut call = |tool, arguments| with_slashes(server.call(tool, arguments).ok());
        assert_eq!(call("list_directory", json!({"path": name})), "[FILE] a.txt\n[DIR] docs\n[FILE] empty");
        assert_eq!(call("read_text_file", json!({"path": b})), "beta\n");
        assert_eq!(call("read_text_file", json!({"path": format!("{name}/empty")})), "");
        assert_has(&call("read_multiple_files", json!({"paths": [a, b]})), &["alpha", "beta"]);
        assert_has(&call("get_file_info", json!({"path": a})), &["size: 6\n", "isFile: true", "lines: 1"]);
        assert_has(&call("get_file_info", json!({"path": name})), &["isFile: true"]);
        assert_has(&call("list_directory_with_sizes", json!({"path": name})), &["6 B"]);
        assert_has(&call("directory_tree", json!({"path": name})), &["b.txt"]);
        assert_has(&call("search_files", json!({"path": name, "pattern": "**/b.*"})), &[&b]);
        assert_has(&call("find_files", json!({"path": name, "minSize": 6})), &[&a]);
        assert_has(&call("grep_files", json!({"path": name, "pattern": "bet"})), &["docs/b.txt\n1:beta"]);
        assert_has(&call("diff_files", json!({"oldPath": name, "newPath": "plain"})), &["-alpha\n+ALPHA"]);
        assert_has(server.read(&format!("{name}/absent")).error(), &["ENOENT"]);
        assert_has(server.read(name).error(), &["an archive", "list_directory"]);
    }
    assert_has(server.call("get_file_info", json!({"path": "x.tar/a.txt"})).ok(), &["Sep 09 2001", "permissions: 777"]);
    assert_has(server.read("plain/a.txt/x").error(), &["ENOTDIR"]);
}

#[test]
fn documents_and_archives_in_an_archive_are_read_to_three_levels() {
    let disk = Disk::new();
    let mut bytes = tar(&[("a.pdf", &pdf_of(["deep"])), ("b.docx", &docx("<p><t>word</t></p>"))]);
    for _ in 0..2 {
        bytes = gzip(tar(&[("in.tgz", &bytes)]));
    }
    disk.write("project/three.tgz", &bytes);
    disk.write("project/four.tar", tar(&[("in.tgz", &bytes)]));
    let mut server = disk.serve(&["project"]);
    assert_eq!(server.read("three.tgz/in.tgz/in.tgz/a.pdf").ok(), "--- Page 1 ---\ndeep\n");
    assert_eq!(server.read("three.tgz/in.tgz/in.tgz/b.docx").ok(), "word\n");
    assert_has(server.read("three.tgz/in.tgz/in.tgz/b.docx/word/document.xml").error(), &["ENOTDIR"]);
    assert_has(server.read("four.tar/in.tgz/in.tgz/in.tgz/a.pdf").error(), &["more than 3 archives"]);
}

#[test]
fn a_single_compressed_file_reads_as_its_text() {
    let disk = Disk::new();
    let mut server = disk.serve(&["--safe", "project"]);
    for (name, once) in [("a.gz", gzip("one\n")), ("a.xz", from_hex(XZ)), ("a.zst", from_hex(ZSTD))] {
        let path = disk.write(&format!("project/{name}"), once.repeat(2));
        let answer = server.read(&path);
        assert_eq!((answer.ok(), answer.field("size")), ("one\none\n", &json!(2 * once.len())), "{name}");
        assert_has(answer.notice(), &["decompressed"]);
        assert_has(server.call("grep_files", json!({"path": path, "pattern": "one"})).ok(), &["2:one"]);
        assert_has(server.call("list_directory", json!({"path": path})).error(), &["ENOTDIR"]);

        let at = memchr::memmem::find(&once, b"one").unwrap();
        let altered = [&once[..at], b"two", &once[at + 3..]].concat();
        for broken in [&once[..once.len() - 2], &altered] {
            assert_has(server.read(&disk.write(&format!("project/b{name}"), broken)).error(), &["is damaged"]);
        }
    }
    assert_eq!(server.read(&disk.write("project/plain.gz", "text")).ok(), "text");
    assert_has(server.read(&disk.write("project/a.pdf.gz", gzip(pdf_of(["page"])))).ok(), &["--- Page 1 ---\npage"]);
    server.read(&disk.write("project/.netrc.gz", gzip(SECRET))).denied();
}

#[test]
fn rules_hold_for_the_names_of_members() {
    let disk = Disk::new();
    disk.write("project/a.zip", zip(&[("app/.env", SECRET), ("private/x", SECRET), ("app/main.py", "print()")]));
    disk.write("project/denied.zip", zip(&[("x", SECRET)]));
    disk.write("outside/a.zip", zip(&[("x", SECRET)]));
    let mut server = disk.serve(&["--safe", "--deny", "private", "--deny", "denied.zip", "project"]);
    for path in ["a.zip/app/.env", "a.zip/private/x", "a.zip/app/../app/.env", "denied.zip/x", "../outside/a.zip/x"] {
        server.read(path).denied();
    }
    let tree = server.call("directory_tree", json!({"path": "a.zip"})).ok().to_owned();
    assert!(tree.contains("main.py") && !tree.contains(".env") && !tree.contains("private"), "{tree}");
    for path in ["a.zip", "."] {
        let found = server.call("grep_files", json!({"path": path, "pattern": "SECRET|print", "archives": true}));
        assert!(found.ok().contains("print()") && !found.0.to_string().contains(SECRET), "{found:?}");
    }
    let hidden = disk
        .serve(&["--hide-paths", "project"])
        .call("search_files", json!({"path": "project/a.zip", "pattern": "**/*.py"}));
    assert_eq!(with_slashes(hidden.ok()), "project/a.zip/app/main.py");
}

#[test]
fn links_special_members_and_escaping_names_are_never_files() {
    let disk = Disk::new();
    disk.write("project/real.txt", SECRET);
    disk.write(
        "project/a.tar",
        tar_of(&[
            ("link", EntryType::Symlink, b"../real.txt"),
            ("hard", EntryType::Link, b"../real.txt"),
            ("link/below", EntryType::Regular, SECRET.as_bytes()),
            ("pipe", EntryType::Fifo, b""),
            ("../up", EntryType::Regular, SECRET.as_bytes()),
            ("/root", EntryType::Regular, SECRET.as_bytes()),
        ]),
    );
    let mut server = disk.serve(&["project"]);
    assert_has(server.call("list_directory", json!({"path": "a.tar"})).ok(), &["..%2Fup", "%2Froot", "link%2Fbelow"]);
    for (name, cause) in
        [("link", "is a link"), ("hard", "is a link"), ("pipe", "special file"), ("link/below", "ENOTDIR")]
    {
        assert_has(server.read(&format!("a.tar/{name}")).error(), &[cause]);
    }
    assert_has(server.read("a.tar/..%2Fup").denied(), &["would lead out"]);
    let found = server.call("grep_files", json!({"path": "a.tar", "pattern": "SECRET"}));
    assert!(!found.ok().contains(SECRET));
    assert_has(found.notice(), &["2 links", "4 special files"]);
}

#[test]
fn nothing_in_an_archive_can_be_changed() {
    let disk = Disk::new();
    disk.write("project/a.zip", zip(&[("a.txt", "old")]));
    disk.write("project/b.gz", gzip("old"));
    let before = disk.snapshot("project");
    let mut server = disk.serve(&["project"]);
    for (tool, arguments) in [
        ("write_file", json!({"path": "a.zip/a.txt", "content": "new"})),
        ("write_file", json!({"path": "a.zip/b.txt", "content": "new"})),
        ("edit_file", json!({"path": "a.zip/a.txt", "edits": [{"oldText": "old", "newText": "new"}]})),
        ("create_directory", json!({"path": "a.zip/new"})),
        ("delete_path", json!({"path": "a.zip/a.txt"})),
        ("move_file", json!({"source": "a.zip/a.txt", "destination": "a.txt"})),
    ] {
        server.call(tool, arguments).error();
    }
    for path in ["a.zip", "b.gz"] {
        server.call("replace_in_files", json!({"path": path, "pattern": "old", "replacement": "new"}));
    }
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn a_walk_enters_archives_only_when_asked_and_pages_through_them() {
    let disk = Disk::new();
    let names: Vec<_> = (0..300).map(|number| format!("d/{number:03}.txt")).collect();
    disk.write("project/sub/a.zip", zip(&names.iter().rev().map(|name| (&**name, "needle")).collect::<Vec<_>>()));
    disk.write("project/z.log.gz", gzip("needle"));
    disk.write("project/broken.zip", "PK\x03\x04");
    let mut server = disk.serve(&["--max-reply-bytes", "2048", "project"]);
    assert!(!server.call("grep_files", json!({"pattern": "needle"})).ok().contains("a.zip"));
    let pages = server.pages("grep_files", json!({"pattern": "needle", "archives": true, "output": "files"}));
    let mut expected: Vec<_> = names.iter().map(|name| disk.path(&format!("project/sub/a.zip/{name}"))).collect();
    expected.push(disk.path("project/z.log.gz"));
    assert!(pages.len() > 3);
    assert_eq!(pages.iter().flat_map(|page| page.lines()).collect::<Vec<_>>(), expected);
    let some = server.call("grep_files", json!({"pattern": "needle", "archives": true, "include": ["007.*"]}));
    assert_has(&with_slashes(some.ok()), &["a.zip/d/007.txt\n1:needle"]);
    assert_has(some.notice(), &["broken.zip"]);
}

/// The kernel adds a child's page faults to its parent's account when the child ends.
#[cfg(target_os = "linux")]
#[test]
fn one_process_unpacks_all_small_members_until_the_archive_changes() {
    let disk = Disk::new();
    disk.write("project/a.tgz", gzip(tar(&[("z", b"first"), ("a", b"first"), ("m/n", b"first")])));
    let mut server = disk.serve(&["project"]);
    let stat = format!("/proc/{}/stat", server.child.id());
    let children_faults = || std::fs::read_to_string(&stat).unwrap().split(' ').nth(10).unwrap().to_owned();
    assert_eq!(server.read("a.tgz/a").ok(), "first");
    let after_one = children_faults();
    assert_has(server.call("grep_files", json!({"path": "a.tgz", "pattern": "first"})).ok(), &["m/n", "/z"]);
    assert_eq!(children_faults(), after_one);
    disk.write("project/a.tgz", gzip(tar(&[("a", b"later")])));
    assert_eq!(server.read("a.tgz/a").ok(), "later");
}

#[test]
fn a_member_that_is_larger_than_a_batch_is_read_across_the_seam() {
    let disk = Disk::new();
    let log = format!("start\n{}\nacross the seam\nend\n", "x".repeat((32 << 20) - 12));
    disk.write("project/a.tar", tar(&[("a", b"before"), ("big.log", log.as_bytes()), ("c", b"after")]));
    let mut server = disk.serve(&["project"]);
    assert_eq!(server.call("read_text_file", json!({"path": "a.tar/big.log", "tail": 2})).ok(), "across the seam\nend");
    assert_eq!((server.read("a.tar/a").ok(), server.read("a.tar/c").ok()), ("before", "after"));
}

#[test]
fn a_damaged_or_encrypted_member_costs_the_others_nothing() {
    use std::io::Write;
    let mut archive = ::zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for name in ["locked", "altered", "sound"] {
        archive
            .start_file(
                name,
                ::zip::write::SimpleFileOptions::default().compression_method(::zip::CompressionMethod::Stored),
            )
            .unwrap();
        archive.write_all(format!("text of {name}").as_bytes()).unwrap();
    }
    let mut bytes = archive.finish().unwrap().into_inner();
    let (content, directory) =
        (memchr::memmem::find(&bytes, b"text of altered"), memchr::memmem::find(&bytes, b"PK\x01\x02"));
    bytes[content.unwrap()] = b'n';
    bytes[directory.unwrap() + 8] |= 1;
    let disk = Disk::new();
    disk.write("project/a.zip", bytes);
    let mut server = disk.serve(&["project"]);
    assert_has(server.read("a.zip/locked").error(), &["is encrypted"]);
    assert_has(server.read("a.zip/altered").error(), &["is damaged"]);
    assert_eq!(server.read("a.zip/sound").ok(), "text of sound");
}

#[test]
fn an_archive_past_a_limit_is_refused_before_it_is_unpacked() {
    let disk = Disk::new();
    disk.write("project/big.tgz", gzip(tar_header("zeros", EntryType::Regular, (2 << 30) + 1).as_bytes()));
    // Each name implies 45 folders.
    let names: Vec<_> = (0..2300).map(|number| format!("{number}/{}", "d/".repeat(44))).collect();
    disk.write("project/many.zip", zip(&names.iter().map(|name| (&**name, "")).collect::<Vec<_>>()));
    let mut server = disk.serve(&["project"]);
    assert_has(server.call("list_directory", json!({"path": "big.tgz"})).error(), &["limit of 2 GiB"]);
    assert_has(server.call("list_directory", json!({"path": "many.zip"})).error(), &["limit of 100000 members"]);
}
