//! `batas review --staged`.

use std::{fs, thread};

use fastrand::Rng;
use serde_json::json;

use super::{
    Review,
    taking_back::{change_three_lines, text},
};
use crate::{
    changes::{
        model::{self, Model},
        rig::count,
    },
    support::{Disk, assert_has},
};

const STAGED: &[&str] = &["--stage", "project"];

#[test]
fn hunks_are_applied_and_discarded_byte_for_byte_around_the_persons_edit() {
    let encodings: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let disk = Disk::new();
        let path = disk.write("project/a.txt", encode(text(&[])));
        let mut server = disk.serve(STAGED);
        change_three_lines(&mut server, "a.txt");
        let with_mine = |changed: &[usize]| encode(text(changed) + "mine\n");
        disk.write("project/a.txt", with_mine(&[]));
        let mut review = Review::open(&disk, &["--staged"]);

        review.decide("apply", Some("a.txt"), Some(1));
        assert_eq!(fs::read(&path).unwrap(), with_mine(&[15]));
        review.decide("discard", Some("a.txt"), Some(0));
        assert_eq!(fs::read(&path).unwrap(), with_mine(&[15]));
        assert_eq!(
            server.read("a.txt").ok().replace('\r', "").trim_start_matches('\u{feff}'),
            text(&[15, 28]) + "mine\n"
        );
        review.decide("apply", None, None);
        assert_eq!(fs::read(&path).unwrap(), with_mine(&[15, 28]));
        assert_eq!(server.changes(), "No changes");
        assert!(disk.run(&["undo", "--since", "1h"]).status.success());
        assert_eq!(fs::read(&path).unwrap(), with_mine(&[]));
    }
}

#[test]
fn a_hunk_leaves_a_move_staged_and_a_folders_move_needs_its_other_files() {
    let disk = Disk::new();
    disk.write("project/old/a.txt", text(&[]));
    disk.write("project/old/b.txt", "b");
    let mut server = disk.serve(STAGED);
    server.transfer("move_file", "old", "new").ok();
    change_three_lines(&mut server, "new/a.txt");
    let mut review = Review::open(&disk, &["--staged", "--path", "project/new"]);
    review.decide("apply", Some("a.txt"), Some(0));
    review.decide("discard", Some("a.txt"), Some(0));
    review.decide("apply", Some("a.txt"), Some(0));
    assert_eq!(disk.read("project/old/a.txt"), text(&[2, 28]));
    assert_eq!(server.read("new/a.txt").ok(), text(&[2, 28]));

    let request = review.decision("apply", Some("a.txt"), None);
    assert_eq!(
        review.ask(request.clone())["also"],
        json!(["old/a.txt moves to new/a.txt.", "old/b.txt moves to new/b.txt."])
    );
    assert!(!disk.exists("project/new"));
    review.insist(request);
    assert_eq!(disk.read("project/new/a.txt"), text(&[2, 28]));
    assert_eq!(server.changes(), "No changes");
}

#[test]
fn a_folder_goes_with_its_last_file() {
    let disk = Disk::new();
    disk.write("project/gone/old.txt", "old");
    let mut server = disk.serve(STAGED);
    server.apply(json!([{"op": "write", "path": "made/new.txt", "content": "new"}])).ok();
    server.delete("gone").ok();
    let mut review = Review::open(&disk, &["--staged"]);
    review.decide("discard", Some("new.txt"), None);
    review.decide("apply", Some("old.txt"), None);
    assert_eq!((disk.snapshot("project").len(), server.changes().as_str()), (1, "No changes"));
    assert_eq!(disk.run(&["review", "--staged", "--no-open"]).status.code(), Some(1));
}

#[test]
fn only_the_revision_that_was_shown_is_acted_on() {
    let disk = Disk::new();
    disk.write("project/a.txt", text(&[]));
    let mut server = disk.serve(STAGED);
    change_three_lines(&mut server, "a.txt");
    let mut review = Review::open(&disk, &["--staged"]);
    for (number, (name, hunk)) in
        [(None, None), (Some("a.txt"), None), (Some("a.txt"), Some(0))].into_iter().enumerate()
    {
        for action in ["apply", "discard"] {
            for is_by_the_agent in [true, false] {
                review.detail("a.txt");
                let request = review.decision(action, name, hunk);
                if is_by_the_agent {
                    server.write("late.txt", &format!("{action} {number}")).ok();
                } else {
                    disk.write("project/a.txt", disk.read("project/a.txt") + "mine\n");
                }
                let before = (disk.snapshot("project"), server.changes());
                let paths = json!([if is_by_the_agent { "late.txt" } else { "a.txt" }]);
                assert_eq!(review.insist(request.clone()), json!({"outcome": "stale", "paths": paths}));
                // The page has the new listing now, and the old request is still no good.
                assert_eq!(review.insist(request)["outcome"], "stale");
                assert_eq!((disk.snapshot("project"), server.changes()), before);
            }
        }
    }
}

#[test]
fn a_conflict_is_shown_and_stays_staged() {
    let disk = Disk::new();
    let mut server = disk.serve(STAGED);
    server.write("a.txt", "agent").ok();
    server.write("b.txt", "agent").ok();
    disk.write("project/a.txt", "mine");
    let mut review = Review::open(&disk, &["--staged"]);
    assert_has(review.listing["files"][0]["conflict"].as_str().unwrap(), &["taken by something else"]);
    assert_eq!(review.insist(review.decision("apply", Some("a.txt"), None))["hasRest"], false);
    let request = review.decision("apply", None, None);
    assert_eq!(review.ask(request.clone())["outcome"], "question");
    assert!(!disk.exists("project/b.txt"));
    assert_eq!(review.insist(request)["text"], "Made b.txt. 1 other stays as it is.");
    assert_eq!([disk.read("project/a.txt"), disk.read("project/b.txt")], ["mine", "agent"]);
    assert_eq!(server.read("a.txt").ok(), "agent");
    review.decide("discard", Some("a.txt"), None);
    assert_eq!(server.read("a.txt").ok(), "mine");
}

#[test]
fn what_is_not_shown_is_not_discarded() {
    let disk = Disk::new();
    disk.write("project/a.txt", "old");
    let mut server = disk.serve(STAGED);
    server.call("create_directory", json!({"path": "made"})).ok();
    server.write("made/shown.txt", "1").ok();
    server.write("made/unseen.txt", "2").ok();
    let mut review = Review::open(&disk, &["--staged", "--path", "project/made/shown.txt"]);
    review.decide("discard", None, None);
    assert_eq!(server.read("made/unseen.txt").ok(), "2");
    server.read("made/shown.txt").error();
}

#[test]
fn row_by_row_in_any_order_ends_at_the_model_or_at_the_start() {
    for seed in 0..count("BATAS_STAGE_SEEDS", 12) {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        let mut model = Model::seeded(&disk.top.join("project"), None);
        let (start, mut server) = (model.items.clone(), disk.serve(STAGED));
        server.apply(json!(model.steps(&mut random, 8))).ok();
        let (action, mut review) = (["apply", "discard"][seed as usize % 2], Review::open(&disk, &["--staged"]));
        while let Some(row) = random.choice(review.listing["files"].as_array().unwrap()).cloned() {
            for row in review.listing["files"].as_array().unwrap().iter().filter(|row| row["isUnseen"] == true) {
                review.ask(json!({"do": "file", "key": row["key"], "lines": 1}));
            }
            let mut request = review.decision(action, None, None);
            request["file"] = json!({"key": row["key"]});
            let before = review.listing["revision"].clone();
            assert_eq!(review.insist(request)["outcome"], "done", "seed {seed}: {row}");
            assert_ne!(review.listing["revision"], before, "seed {seed}: {row}");
        }
        assert!(disk.run(&["apply"]).status.success());
        assert_eq!(model::read(&model.tops), if action == "apply" { model.items } else { start }, "seed {seed}");
    }
}

#[test]
fn two_servers_and_a_review_share_one_stage() {
    const LINES: usize = 15;
    let disk = Disk::new();
    disk.write("project/shared", "");
    disk.serve(STAGED).append("shared", "first\n").ok();
    let mut review = Review::open(&disk, &["--staged"]);
    let mut apply_what_is_shown = || {
        review.load();
        let (rows, before) = (review.listing["files"].as_array().unwrap().len(), disk.read("project/shared"));
        let hunks = if rows == 0 { return } else { review.detail("shared")["hunks"].clone() };
        let added = hunks[0]["lines"].as_array().unwrap().iter().filter(|line| line["sign"] == "+");
        let shown: String = added.map(|line| format!("{}\n", line["parts"][0].as_str().unwrap())).collect();
        let is_done = review.ask(review.decision("apply", None, None))["outcome"] == "done";
        assert_eq!(disk.read("project/shared"), if is_done { before + &shown } else { before });
    };
    thread::scope(|scope| {
        let writers = ["a", "b"].map(|name| {
            let mut server = disk.serve(STAGED);
            scope.spawn(move || {
                for line in 0..LINES {
                    server.append("shared", &format!("{name}{line}\n")).ok();
                }
            })
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            apply_what_is_shown();
        }
    });
    apply_what_is_shown();
    let text = disk.read("project/shared");
    for name in ["a", "b"] {
        let own: Vec<_> = text.lines().filter_map(|line| line.strip_prefix(name)?.parse::<usize>().ok()).collect();
        assert_eq!(own, Vec::from_iter(0..LINES));
    }
}

#[test]
fn in_a_renamed_folder_a_discard_says_what_becomes_of_each_file_and_can_be_put_back() {
    let disk = Disk::new();
    disk.write("project/old/edited.txt", text(&[]));
    disk.write("project/old/plain.txt", "plain");
    let mut server = disk.serve(STAGED);
    server.transfer("move_file", "old", "new").ok();
    change_three_lines(&mut server, "new/edited.txt");
    let large = crate::changes::rig::noise_text(1, 100_000);
    server.write("new/made.txt", &large).ok();
    let mut review = Review::open(&disk, &["--staged"]);
    let request = review.decision("discard", Some("plain.txt"), None);
    let question = review.ask(request.clone());
    assert_has(question["cause"][0].as_str().unwrap(), &["The folder old moves to new as a whole"]);
    let effects = [
        "old/plain.txt is not moved.",
        "new/made.txt, which is new, is not made.",
        "old/edited.txt is not moved, and its edit stays staged.",
    ];
    assert_eq!(question["also"], json!(effects));
    let folder = review.insist(request);
    assert_eq!(folder["text"], "Discarded the changes to 3 files, 1 of them in part.");
    assert_eq!((review.names(), review.names_with("isUnseen").len()), (vec!["edited.txt"], 0));
    let hunk = review.decide("discard", Some("edited.txt"), Some(0));
    assert_eq!(server.read("old/edited.txt").ok(), text(&[15, 28]));

    for done in [hunk, folder] {
        assert_eq!(review.put_back(&done)["outcome"], "done", "{done}");
    }
    assert_eq!(review.listing["deeds"], json!([]));
    assert!(disk.run(&["apply"]).status.success());
    assert_eq!([disk.read("project/new/edited.txt"), disk.read("project/new/made.txt")], [text(&[2, 15, 28]), large]);
}

#[test]
fn an_apply_is_taken_back_on_the_page_and_the_model_learns_which_paths_went_which_way() {
    let disk = Disk::new();
    let mut server = disk.serve(STAGED);
    ["good.txt", "bad.txt", "later.txt"].iter().for_each(|name| drop(server.write(name, "staged")));
    let mut review = Review::open(&disk, &["--staged"]);
    let applied = review.decide("apply", Some("good.txt"), None);
    let told = review.decide("discard", Some("bad.txt"), None)["forTheModel"].to_string();
    assert_has(&told, &["Applied the changes to: good.txt.", "Discarded the changes to: bad.txt."]);
    assert!(disk.run(&["discard", "--path", "project/later.txt"]).status.success());
    let listed = server.call("list_changes", json!({}));
    let said = |verb: &str, name: &str| listed.notice().lines().any(|line| line.contains(verb) && line.contains(name));
    assert!(
        said("applied", "good.txt") && said("discarded", "bad.txt") && said("discarded", "later.txt"),
        "{}",
        listed.notice()
    );
    assert!(!server.call("list_changes", json!({"path": "good.txt"})).notice().contains("bad.txt"));
    assert!(
        !disk
            .serve(&["--stage", "--deny", "bad.txt", "project"])
            .call("list_changes", json!({}))
            .notice()
            .contains("bad.txt")
    );

    review.put_back(&applied);
    assert!(!disk.exists("project/good.txt"));
    assert_has(server.call("list_changes", json!({})).notice(), &["good.txt, and then took that back"]);
    assert!(disk.run(&["history", "--purge"]).status.success());
    assert_eq!(server.call("list_changes", json!({})).notice(), "Nothing is staged.");
}
