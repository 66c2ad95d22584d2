//! Documents among the server's other features: paging, the cache and the sandbox.

use serde_json::json;

use super::make::{docx, pdf_of};
use crate::support::{Disk, assert_has};

#[test]
fn pages_add_up_and_lines_can_be_picked() {
    let disk = Disk::new();
    let path = disk.write("project/a.pdf", pdf_of((1..=500).map(|page| format!("text {page}"))));
    let mut server = disk.serve(&["--max-reply-bytes", "2048", "project"]);
    let pages = server.pages("read_text_file", json!({"path": path}));
    let expected: Vec<_> = (1..=500).map(|page| format!("--- Page {page} ---\ntext {page}\n")).collect();
    assert!(pages.len() > 5);
    assert_eq!(pages.concat(), expected.join("\n"));
    assert_eq!(server.call("read_text_file", json!({"path": path, "tail": 1})).ok().trim_end(), "text 500");
}

/// The kernel adds a child's page faults to its parent's account when the child ends.
#[cfg(target_os = "linux")]
#[test]
fn a_document_is_parsed_once_until_it_changes() {
    let disk = Disk::new();
    let path = disk.write("project/a.pdf", pdf_of(["first"; 500]));
    let mut server = disk.serve(&["--max-reply-bytes", "2048", "project"]);
    let stat = format!("/proc/{}/stat", server.child.id());
    let children_faults = || std::fs::read_to_string(&stat).unwrap().split(' ').nth(10).unwrap().to_owned();

    server.read(&path).ok();
    let after_parsing = children_faults();
    assert!(server.pages("read_text_file", json!({"path": path})).len() > 5);
    assert_eq!(children_faults(), after_parsing);

    disk.write("project/a.pdf", pdf_of(["later"; 500]));
    assert_has(server.read(&path).ok(), &["later"]);
    assert_ne!(children_faults(), after_parsing);
}

#[cfg(unix)]
#[test]
fn cached_text_is_not_served_once_the_file_is_out_of_reach() {
    let disk = Disk::new();
    let path = disk.write("project/a.pdf", pdf_of([crate::support::SECRET]));
    disk.mkdir("other");
    let mut server = disk.serve_with_roots(&["project", "--roots", "replace"], &["project"]);
    server.read(&path).ok();
    server.change_roots(disk.roots(&["other"]));
    server.read(&path).denied();
    server.read(&disk.link("other/a.pdf", &path)).denied();
}

#[test]
fn a_damaged_file_costs_the_others_nothing() {
    let disk = Disk::new();
    let paths = [
        disk.write("project/broken.pdf", "%PDF-1.7\n"),
        disk.write("project/a.docx", docx("<p><t>Привет</t></p>")),
        disk.write("project/b.pdf", pdf_of(["hello"])),
    ];
    let answer = disk.serve(&["project"]).call("read_multiple_files", json!({"paths": paths}));
    assert_has(answer.ok(), &["is damaged", "a.docx:\nПривет\n", "b.pdf:\n--- Page 1 ---\nhello\n"]);
    assert_has(answer.notice(), &["a.docx: This text was extracted"]);
}

#[test]
fn more_documents_at_once_than_there_are_parsers_are_all_read() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let ask = |number: usize| {
        let path = disk.write(&format!("project/{number}.docx"), docx(&format!("<p><t>{number}</t></p>")));
        server.send_call("read_text_file", json!({"path": path}))
    };
    let calls: Vec<_> = (0..20).map(ask).collect();
    for (number, id) in calls.into_iter().enumerate() {
        assert_eq!(crate::support::Answer(server.wait(id)).ok(), format!("{number}\n"));
    }
}

#[test]
fn the_parser_starts_in_every_sandbox() {
    let disk = Disk::new();
    let path = disk.write("project/a.pdf", pdf_of(["sealed"]));
    for mode in ["off", "auto", "strict"] {
        if mode == "strict" && batas_boundary::wall::landlock_abi().is_none() {
            return batas_testing::cannot_run("this system has no Landlock");
        }
        assert_eq!(disk.serve(&["--sandbox", mode, "project"]).read(&path).ok(), "--- Page 1 ---\nsealed\n");
    }
}

#[test]
fn grep_looks_inside_documents_only_when_asked() {
    let disk = Disk::new();
    disk.write("project/a.docx", docx("<p><t>Итог</t></p><p><t>invoice 7</t></p>"));
    disk.write("project/b.pdf", pdf_of(["invoice 8"]));
    disk.write("project/broken.pdf", "%PDF-1.7\ninvoice");
    let mut server = disk.serve(&["project"]);
    let mut grep = |documents: bool| {
        server.call("grep_files", json!({"path": disk.path("project"), "pattern": "invoice", "documents": documents}))
    };
    let without = grep(false);
    assert!(!without.ok().contains(".pdf"));
    assert_has(without.notice(), &["3 documents"]);
    let with = grep(true);
    assert_has(with.ok(), &["a.docx\n2:invoice 7", "b.pdf\n[page 1]\n2:invoice 8"]);
    assert_has(with.notice(), &["1 "]);
}

#[test]
fn no_tool_replaces_a_document_with_text() {
    let disk = Disk::new();
    let paths = [disk.write("project/a.docx", docx("<p><t>word</t></p>")), disk.write("project/b", pdf_of(["word"]))];
    let before = disk.snapshot("project");
    let mut server = disk.serve(&["project"]);
    for path in &paths {
        for tool in ["write_file", "append_file"] {
            assert_has(server.call(tool, json!({"path": path, "content": "text"})).error(), &["would destroy"]);
        }
    }
    let edit = json!({"path": paths[1], "edits": [{"oldText": "word", "newText": "text"}]});
    assert_has(server.call("edit_file", edit).error(), &["would destroy"]);
    let everywhere = json!({"path": disk.path("project"), "pattern": "word", "replacement": "text"});
    assert_has(server.call("replace_in_files", everywhere).notice(), &["2 documents"]);
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn a_search_that_finds_nothing_else_goes_on_to_documents() {
    let disk = Disk::new();
    let many: String = (0..3000).map(|number| format!("<p><t>invoice {number}</t></p>")).collect();
    disk.write("project/a.docx", docx(&many));
    let mut server = disk.serve(&["project"]);
    let mut grep = |path: &str| server.pages("grep_files", json!({"path": path, "pattern": "invoice"}));
    let pages = grep(".");
    assert!(pages.len() > 1 && pages.concat().matches(":invoice ").count() == 3000);
    disk.write("project/b.txt", "invoice");
    assert!(!grep(".").concat().contains("a.docx"));
    assert_has(&grep("a.docx").concat(), &["1:invoice 0"]);
}

#[test]
fn a_phrase_is_found_where_the_page_wraps_it() {
    let disk = Disk::new();
    let lines = "(The notice) Tj (period is a long-) ' (term duty of the Anglo-) ' (French side) '";
    disk.write("project/a.pdf", super::make::pdf(&[&format!("BT /F 10 Tf 12 TL 50 700 Td {lines} ET")]));
    let mut server = disk.serve(&["project"]);
    let mut grep =
        |pattern: &str| server.call("grep_files", json!({"path": "a.pdf", "pattern": pattern})).ok().to_owned();
    assert_has(&grep("notice period"), &["[page 1]\n2:The notice\n3:period"]);
    for pattern in ["long-term duty", "Anglo-French side", r"notice\s+per\w+ is"] {
        assert_has(&grep(pattern), &["[page 1]"]);
    }
    for pattern in ["The notice[^x]period", r"The notice\Wperiod", "The notice.period"] {
        assert_eq!(grep(pattern), "No matches found");
    }
}

#[test]
fn a_phrase_is_found_across_wide_room_and_in_a_script_with_no_spaces() {
    let disk = Disk::new();
    let figures =
        "BT /F 10 Tf 50 700 Td (Sales) Tj 100 0 Td (12) Tj 30 0 Td (34) Tj ET 45 690 60 25 re 105 690 100 25 re S";
    let japanese = "BT /J 10 Tf 12 TL 50 500 Td <93FA967B> Tj <8CEA> ' ET";
    disk.write("project/a.pdf", super::make::pdf(&[figures, japanese]));
    let mut server = disk.serve(&["project"]);
    let mut grep = |pattern: &str| server.call("grep_files", json!({"path": ".", "pattern": pattern})).ok().to_owned();
    assert_has(&grep("Sales 12 34"), &["Sales  "]);
    assert_has(&grep("日本語"), &["[page 2]", "日本\n"]);
}

#[test]
fn a_phrase_is_found_across_the_lines_of_a_cell() {
    let disk = Disk::new();
    let cells = "BT /F 10 Tf 12 TL 55 700 Td (Role) Tj 100 0 Td (Chief) Tj (2nd floor) ' ET 50 670 100 45 re 150 670 200 45 re S";
    disk.write("project/a.pdf", super::make::pdf(&[cells]));
    let answer = disk.serve(&["project"]).call("grep_files", json!({"path": "a.pdf", "pattern": "Chief 2nd"}));
    assert_has(answer.ok(), &["| Role | Chief<br>2nd floor |"]);
}
