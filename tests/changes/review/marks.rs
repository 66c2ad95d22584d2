//! What was seen and what was kept, which the server remembers.

use serde_json::{Value, json};

use super::{
    Review,
    taking_back::{change_three_lines, text},
};
use crate::support::{Disk, assert_has};

impl Review {
    #[track_caller]
    pub(super) fn keep(&mut self, name: &str, hunk: Option<usize>) {
        let hunk = hunk.map(|index| self.hunk(name, index));
        let answer = self.ask(json!({"do": "keep", "keys": [self.key(name)], "hunk": hunk, "isKept": true}));
        assert!(answer["rows"][0]["kept"].is_string(), "{answer}");
        self.load();
    }

    fn dropped(&self) -> &Value {
        &self.listing["dropped"]
    }
}

#[test]
fn what_has_changed_since_it_was_seen_does_not_land_until_it_is_opened() {
    let disk = Disk::new();
    let mut server = disk.serve(&["--stage", "project"]);
    let notes: Vec<_> = (1..=8).map(|number| format!("note{number}")).collect();
    notes.iter().for_each(|name| drop(server.write(name, "as seen")));
    let mut review = Review::open(&disk, &["--staged"]);
    review.detail("note1");
    notes[..7].iter().for_each(|name| drop(server.write(name, "rewritten")));
    // Reading the list again, however often, is not a look at a file.
    review.load();
    review.load();
    assert_eq!(review.names_with("isUnseen"), notes[..7]);
    assert_eq!(review.insist(review.decision("apply", Some("note1"), None))["outcome"], "stale");
    let question = review.ask(review.decision("apply", None, None));
    assert_eq!((question["staying"].as_array().unwrap().len(), disk.snapshot("project").len()), (7, 1));

    review.detail("note2");
    assert_eq!(
        review.decide("apply", None, None)["text"],
        "Applied the changes to 2 files. 6 others stay as they are."
    );
    assert_eq!((disk.read("project/note2").as_str(), disk.snapshot("project").len()), ("rewritten", 3));
}

#[test]
fn a_file_that_has_not_been_seen_does_not_go_along_with_its_folder() {
    let disk = Disk::new();
    ["a", "b"].iter().for_each(|name| drop(disk.write(&format!("project/old/{name}"), "old")));
    let mut server = disk.serve(&["--stage", "project"]);
    server.transfer("move_file", "old", "new").ok();
    let mut review = Review::open(&disk, &["--staged"]);
    server.write("new/b", "unseen").ok();
    review.load();
    for action in ["apply", "discard"] {
        assert_eq!(review.insist(review.decision(action, Some("a"), None))["hasRest"], false);
    }
    assert!(disk.exists("project/old/a") && server.read("new/b").ok() == "unseen");
}

#[test]
fn a_mark_lasts_when_its_file_changes_and_does_not_carry_over_to_another_job() {
    let disk = Disk::new();
    let names = ["hunk_taken", "edited", "partly", "other"];
    names.iter().for_each(|name| drop(disk.write(&format!("project/{name}"), text(&[]))));
    disk.serve(&["project"]).edit("edited", "old 9\n", "earlier 9\n").ok();
    let mut server = disk.serve(&["project"]);
    names.iter().for_each(|name| change_three_lines(&mut server, name));
    let mut review = Review::open(&disk, &[]);
    ["hunk_taken", "edited"].iter().for_each(|name| review.keep(name, None));
    review.keep("partly", Some(1));
    review.take_back("hunk_taken", Some(0));
    for name in ["edited", "partly"] {
        disk.write(&format!("project/{name}"), format!("mine\n{}", disk.read(&format!("project/{name}"))));
    }
    review.listing = review.ask(json!({"do": "files", "job": 1}));
    assert_eq!((review.names(), review.names_with("kept").len()), (vec!["edited"], 0));
    review.listing = review.ask(json!({"do": "files", "job": 2}));
    assert_eq!((review.names_with("kept"), review.dropped()), (vec!["edited", "hunk_taken", "partly"], &json!([])));

    review.detail("partly");
    assert_eq!(review.decide("takeBack", None, None)["text"], "Took back the changes to 2 files, 1 of them in part.");
    let edited = format!("mine\n{}", text(&[2, 15, 28]).replace("old 9\n", "earlier 9\n"));
    let expected = [text(&[15, 28]), edited, format!("mine\n{}", text(&[15])), text(&[])];
    assert_eq!(names.map(|name| disk.read(&format!("project/{name}"))), expected);
}

#[test]
fn a_mark_that_cannot_be_followed_keeps_more_and_is_told() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    let mut server = disk.serve(&["project"]);
    change_three_lines(&mut server, "a");
    server.write("b", "new").ok();
    let mut review = Review::open(&disk, &[]);
    review.keep("a", Some(1));
    review.keep("b", None);
    server.edit("a", "new 15\n", "newer 15\n").ok();
    server.delete("b").ok();
    review.load();
    assert_has(&review.dropped().to_string(), &["a has changed where you kept a hunk", "b is no longer among"]);
    assert_eq!(review.listing["files"][0]["kept"], "all");
}

#[test]
fn a_kept_file_holds_its_folder_where_it_is() {
    let disk = Disk::new();
    ["old/a", "old/b", "c"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), "old")));
    let mut server = disk.serve(&["project"]);
    server.transfer("move_file", "old", "new").ok();
    server.write("c", "new").ok();
    let mut review = Review::open(&disk, &[]);
    review.keep("a", None);
    assert_eq!(review.decide("takeBack", None, None)["text"], "Took back the change to c. 1 other stays as it is.");
    assert!(disk.exists("project/new/a") && disk.exists("project/new/b") && disk.read("project/c") == "old");
}
