//! What the page's requests do to the disk.

use serde_json::json;

use super::Review;
use crate::support::{Disk, assert_has};

/// Thirty lines, of which those named are changed.
pub fn text(changed: &[usize]) -> String {
    (1..=30).map(|line| format!("{} {line}\n", if changed.contains(&line) { "new" } else { "old" })).collect()
}

pub fn change_three_lines(server: &mut crate::support::Server, path: &str) {
    for line in [2, 15, 28] {
        server.edit(path, &format!("old {line}\n"), &format!("new {line}\n")).ok();
    }
}

#[test]
fn hunks_go_back_byte_for_byte_and_the_job_then_holds_the_rest() {
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let disk = Disk::new();
        let path = disk.write("project/a", form(&text(&[])));
        change_three_lines(&mut disk.serve(&["project"]), "a");
        disk.write("project/a", form(&(text(&[2, 15, 28]) + "mine\n")));
        let holds = |changed: &[usize]| assert_eq!(std::fs::read(&path).unwrap(), form(&(text(changed) + "mine\n")));
        let mut review = Review::open(&disk, &[]);
        review.take_back("a", Some(1));
        holds(&[2, 28]);

        let mut later = Review::open(&disk, &[]);
        let hunks = later.detail("a")["hunks"].clone();
        assert_eq!((hunks.as_array().unwrap().len(), &hunks[0]["lines"][2]["parts"]), (2, &json!(["", "new", " 2"])));
        later.take_back("a", Some(0));
        holds(&[28]);
        later.take_back("a", None);
        holds(&[]);
        assert_eq!(later.listing["files"], json!([]));
    }
}

#[test]
fn a_file_in_a_moved_folder_gives_up_a_hunk_alone_but_moves_back_only_with_the_others() {
    let disk = Disk::new();
    disk.write("project/old/a", text(&[]));
    disk.write("project/old/b", "b");
    let start = disk.snapshot("project");
    let mut server = disk.serve(&["project"]);
    change_three_lines(&mut server, "old/a");
    server.transfer("move_file", "old", "new").ok();
    let mut review = Review::open(&disk, &[]);
    review.take_back("a", Some(0));
    let mut order = review.order("a", None);
    assert_eq!(
        review.ask(order.clone())["also"],
        json!(["new/a moves back to old/a, and gets its old content.", "new/b moves back to old/b."])
    );
    assert_eq!(disk.read("project/new/a"), text(&[15, 28]));
    order["anyway"] = json!(true);
    review.ask(order);
    assert_eq!(disk.snapshot("project"), start);
}

#[test]
fn what_the_agent_did_after_the_page_loaded_is_not_taken_back_unseen() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    let mut server = disk.serve(&["project"]);
    change_three_lines(&mut server, "a");
    server.write("b", "b").ok();
    let mut review = Review::open(&disk, &[]);
    let orders = [review.order("a", None), review.order("a", Some(0))];
    server.edit("a", "old 8", "new 8").ok();
    server.write("c", "c").ok();
    disk.serve(&["project"]).write("of another job", "d").ok();
    for order in orders {
        let answer = review.ask(order);
        assert_eq!((disk.read("project/a"), &answer["outcome"]), (text(&[2, 8, 15, 28]), &json!("stale")));
    }
    assert_eq!(review.detail("a")["outcome"], "stale");
    review.take_back("b", None);
    assert!(!disk.exists("project/b") && disk.exists("project/c"));
    assert_eq!((&review.listing["job"], review.listing["files"].as_array().unwrap().len()), (&json!(1), 2));
}

#[test]
fn an_append_is_a_hunk_like_any_other() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    let mut server = disk.serve(&["project"]);
    server.edit("a", "old 2\n", "new 2\n").ok();
    server.append("a", "more\n").ok();
    let mut review = Review::open(&disk, &[]);
    review.take_back("a", Some(0));
    assert_eq!(disk.read("project/a"), text(&[]) + "more\n");
    review.take_back("a", None);
    assert_eq!(disk.read("project/a"), text(&[]));
}

#[test]
fn a_hunk_that_json_cannot_do_without_stays() {
    let disk = Disk::new();
    let numbers = "1,\n".repeat(10);
    disk.write("project/a.json", format!("[\n{numbers}1\n]\n"));
    let nested = format!("[[\n{numbers}1\n]]\n");
    disk.serve(&["project"]).write("a.json", &nested).ok();
    let review = Review::open(&disk, &[]);
    let answer = review.ask(review.order("a.json", Some(0)));
    assert_eq!(disk.read("project/a.json"), nested);
    assert_has(&answer.to_string(), &["valid JSON"]);
}

#[test]
fn a_path_narrows_the_list_a_long_diff_is_cut_and_only_own_changes_are_put_back() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    server.write("long", &"line\n".repeat(500)).ok();
    server.write("other", "other").ok();
    let review = Review::open(&disk, &["--path", &disk.path("project/long")]);
    assert_eq!(review.listing["files"].as_array().unwrap().len(), 1);
    let detail = review.detail("long");
    assert_eq!((detail["hunks"][0]["lines"].as_array().unwrap().len(), &detail["isCut"]), (100, &json!(true)));
    let answer = review.ask(json!({"do": "putBack", "deed": 2}));
    assert!(disk.exists("project/other") && answer["error"].is_string());
}

fn record(name: &str, is_enabled: bool) -> String {
    format!("- name: {name}\n  enabled: {is_enabled}\n")
}

#[test]
fn an_edit_that_could_land_on_another_record_is_a_conflict_for_apply_undo_and_the_page() {
    let records = |names: &str, disabled: &str| -> String {
        names.split(' ').map(|name| record(name, name != disabled)).collect()
    };
    let (all, agents, persons) = (records("a b c d e", ""), records("a b d e", "a"), records("a b c d e", "c"));
    let disk = Disk::new();
    disk.write("project/a.yml", &all);
    disk.serve(&["--stage", "project"]).write("a.yml", &agents).ok();
    disk.write("project/a.yml", &persons);
    assert_eq!(disk.command(&["apply"]).output().unwrap().status.code(), Some(1));
    assert_eq!(disk.read("project/a.yml"), persons);

    let disk = Disk::new();
    disk.write("project/a.yml", &agents);
    let mut server = disk.serve(&["project"]);
    server.write("a.yml", &all).ok();
    disk.write("project/a.yml", &persons);
    assert!(server.undo(None).error().contains("a.yml"));
    let review = Review::open(&disk, &[]);
    assert_eq!(review.ask(review.order("a.yml", None))["outcome"], "question");
    assert_eq!(disk.read("project/a.yml"), persons);
}

#[test]
fn two_long_records_that_changed_places_are_one_hunk() {
    let long = |name: &str| format!("[{name}]\n") + &(0..9).map(|n| format!("key{n} = on\n")).collect::<String>();
    let disk = Disk::new();
    disk.write("project/a.ini", long("a") + &long("b"));
    disk.serve(&["project"]).write("a.ini", &(long("b") + &long("a"))).ok();
    // Taking back half of it would leave two records of one name.
    assert_eq!(Review::open(&disk, &[]).detail("a.ini")["hunks"].as_array().unwrap().len(), 1);
}

#[test]
fn a_file_that_only_moved_takes_its_folder_back_and_leaves_the_others_edits() {
    let disk = Disk::new();
    disk.write("project/old/a", "a");
    disk.write("project/old/b", "b");
    let mut server = disk.serve(&["project"]);
    server.write("old/a", "edited").ok();
    server.transfer("move_file", "old", "new").ok();
    let mut review = Review::open(&disk, &[]);
    assert_eq!(review.insist(review.order("b", None))["text"], "Took back the changes to 2 files, 1 of them in part.");
    assert_eq!(disk.read("project/old/a") + &disk.read("project/old/b"), "editedb");
}

#[test]
fn what_cannot_be_put_back_stays_listed_and_is_the_one_that_comes_back_later() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    ["a", "b"].iter().for_each(|name| drop(server.write(name, "agent")));
    let mut review = Review::open(&disk, &[]);
    let [_, second] = ["a", "b"].map(|name| review.take_back(name, None));
    assert_eq!(second["text"], "Deleted b.");
    let in_the_way = disk.write("project/b", "mine");
    assert_has(review.put_back(&second)["error"].as_str().unwrap(), &["b is taken"]);
    assert_eq!(review.listing["deeds"].as_array().unwrap().len(), 2);
    std::fs::remove_file(in_the_way).unwrap();
    assert_eq!(review.put_back(&second)["text"], "Brought back the change to b.");
    assert!(disk.read("project/b") == "agent" && !disk.exists("project/a"));
    assert!(review.put_back(&second)["error"].is_string());
}

#[test]
fn a_workbook_is_shown_by_cell_and_a_moved_picture_has_its_preview() {
    let disk = Disk::new();
    disk.write("project/a.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    disk.serve(&["project"]).write("rates.xlsx", "Bank,Jul\nNorth,0.0349\n").ok();
    let mut server = disk.serve(&["project"]);
    server.call("edit_sheet", json!({"path": "rates.xlsx", "cells": [{"cell": "B2", "value": "0.0251"}]})).ok();
    server.transfer("move_file", "a.svg", "b.svg").ok();
    let review = Review::open(&disk, &[]);
    let cell = &review.detail("rates.xlsx")["cells"]["edits"][0];
    assert_eq!([&cell["heading"], &cell["label"], &cell["old"], &cell["new"]], ["Jul", "North", "0.0349", "0.0251"]);
    assert_has(review.detail("b.svg")["pictures"][0]["url"].as_str().unwrap(), &["data:image/svg"]);
}

#[test]
fn a_change_of_permissions_alone_is_listed_and_taken_back() {
    use std::os::unix::fs::PermissionsExt;
    let disk = Disk::new();
    ["run.sh", "private"]
        .iter()
        .for_each(|name| crate::changes::rig::chmod(disk.write(&format!("project/{name}"), "x"), 0o644));
    let script = "chmod 755 project/run.sh; chmod 600 project/private";
    assert!(disk.run(&["run", "--dir", "project", "--", "sh", "-c", script]).status.success());
    let patch = String::from_utf8(disk.run(&["diff"]).stdout).unwrap();
    assert_has(&patch, &["old mode 100644\nnew mode 100755", "b/private go from 644 to 600"]);
    let mut review = Review::open(&disk, &[]);
    assert_eq!(review.detail("run.sh")["notes"][0], "Its permissions go from 644 to 755.");
    review.decide("takeBack", None, None);
    for name in ["run.sh", "private"] {
        assert_eq!(
            std::fs::metadata(disk.path(&format!("project/{name}"))).unwrap().permissions().mode() & 0o777,
            0o644
        );
    }
}
