//! Both sides of a conflict, and the ways forward.

use serde_json::{Value, json};

use super::{
    Review,
    taking_back::{change_three_lines, text},
};
use crate::support::Disk;

fn with_mine(changed: &[usize]) -> String {
    text(changed).replace("new 15\n", "old 15\n").replace("old 15\n", "mine 15\n")
}

fn in_conflict(detail: &Value) -> Vec<&Value> {
    detail["hunks"].as_array().unwrap().iter().map(|hunk| &hunk["isInConflict"]).collect()
}

fn overwriting(review: &Review, action: &str, name: &str) -> Value {
    let mut request = review.decision(action, Some(name), None);
    request["file"]["later"] = review.detail(name)["later"]["fingerprint"].clone();
    request
}

#[test]
fn a_conflict_shows_the_later_line_and_its_job_and_the_other_hunks_can_be_taken_back() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    change_three_lines(&mut disk.serve(&["project"]), "a");
    disk.serve(&["project"]).edit("a", "new 15", "mine 15").ok();
    let mut review = Review::open(&disk, &["--job", "1"]);
    let detail = review.detail("a");
    assert!(detail["later"]["hunks"].to_string().contains("mine") && detail["jobInTheWay"] == 4, "{detail}");
    assert_eq!(in_conflict(&detail), [false, true, false]);
    assert_eq!(review.insist(review.order("a", Some(1)))["hasRest"], false);
    review.take_back("a", Some(0));
    assert_eq!(disk.read("project/a"), with_mine(&[28]));
    assert_eq!(in_conflict(&review.detail("a")), [true, false]);

    let outdated = overwriting(&review, "takeBack", "a");
    disk.write("project/a", with_mine(&[28]) + "unseen\n");
    assert_eq!(review.insist(outdated)["outcome"], "stale");
    let request = overwriting(&review, "takeBack", "a");
    assert_eq!(review.ask(request.clone())["outcome"], "question");
    let done = review.insist(request);
    assert_eq!((disk.read("project/a"), review.names().len()), (text(&[]), 0), "{done}");
    review.put_back(&done);
    assert_eq!(disk.read("project/a"), with_mine(&[28]) + "unseen\n");
}

#[test]
fn a_kept_hunk_in_a_file_that_comes_into_conflict_does_not_hold_up_the_others() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    let mut server = disk.serve(&["project"]);
    change_three_lines(&mut server, "a");
    server.write("b", "new").ok();
    let mut review = Review::open(&disk, &[]);
    review.keep("a", Some(0));
    disk.write("project/a", with_mine(&[2, 28]));
    review.load();
    let question = review.ask(review.decision("takeBack", None, None));
    assert!(
        question["staying"][0].as_str().unwrap().starts_with("a has changed since in the same lines"),
        "{question}"
    );
    review.decide("takeBack", None, None);
    assert!(disk.read("project/a") == with_mine(&[2, 28]) && !disk.exists("project/b"));
}

#[test]
fn a_staged_conflict_is_settled_by_hunks_or_by_overwriting() {
    let disk = Disk::new();
    disk.write("project/a", text(&[]));
    let mut server = disk.serve(&["--stage", "project"]);
    change_three_lines(&mut server, "a");
    server.write("taken", "agent").ok();
    disk.write("project/a", with_mine(&[]));
    disk.write("project/taken", "mine");
    let mut review = Review::open(&disk, &["--staged"]);
    assert_eq!(in_conflict(&review.detail("a")), [false, true, false]);
    review.decide("apply", Some("a"), Some(0));
    review.decide("discard", Some("a"), Some(0));
    review.decide("apply", Some("a"), None);
    assert_eq!(disk.read("project/a"), with_mine(&[2, 28]));

    let discarded = review.decide("discard", Some("taken"), None);
    assert_eq!(review.put_back(&discarded)["outcome"], "done");
    assert_eq!(review.names_with("conflict"), ["taken"]);
    let applied = review.insist(overwriting(&review, "apply", "taken"));
    assert_eq!((disk.read("project/taken").as_str(), &review.listing["files"]), ("agent", &json!([])), "{applied}");
    review.put_back(&applied);
    assert_eq!(disk.read("project/taken"), "mine");
}
