//! Calls whose time has run out before they start. These skip the program, which always allows 15 s.

use std::{sync::Arc, time::Instant};

use batas_boundary::{Policy, Rules};
use batas_call::{Control, Error, Reply, Result};
use batas_changes::{history::Options, history::Recorder};
use batas_documents::Parser;
use batas_search::{self as search, Cache};
use batas_tools::{Context, compare};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{mixed_project, paged_calls, project, search};
use crate::support::{Disk, assert_has};

fn call(disk: &Disk, control: &Arc<Control>, tool: &str, arguments: &Value) -> Result<Reply> {
    fn typed<'a, T: Deserialize<'a>>(arguments: &'a Value) -> T {
        T::deserialize(arguments).unwrap()
    }
    let (policy, _) = Policy::new(&Rules { dirs: vec![disk.top.join("project")], ..Rules::default() }).unwrap();
    let options = Options { state_dir: None, keep_history: false, history_bytes: 0, in_place: false, user: None };
    let (recorder, documents, cache) = (&Recorder::open(&options), &Parser::new("unused".into()), &Cache::default());
    let caller = &batas_tools::Caller::default();
    let cx = &Context {
        policy: &policy,
        control,
        reply_bytes: 1 << 20,
        form: batas_call::Form::Reference,
        makes_parents: false,
        caller,
        recorder,
        stage: None,
        documents,
        cache,
    };
    match tool {
        "list_directory" => search::list(&cx.search(), &typed(arguments)),
        "list_directory_with_sizes" => search::sizes(&cx.search(), &typed(arguments)),
        "directory_tree" => search::tree(&cx.search(), &typed(arguments)),
        "search_files" => search::search_files(&cx.search(), &typed(arguments)),
        "find_files" => search::find_files(&cx.search(), &typed(arguments)),
        "diff_files" => compare::diff(cx, &typed(arguments)),
        "grep_files" => search::grep(&cx.search(), &typed(arguments), &typed(arguments)),
        _ => batas_tools::replace::replace(cx, &typed(arguments), &typed(arguments)),
    }
}

fn late() -> Arc<Control> {
    Arc::new(Control::with_deadline(Instant::now()))
}

fn late_pages(disk: &Disk, tool: &str, mut arguments: Value) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let reply = call(disk, &late(), tool, &arguments).unwrap();
        pages.push(reply.text);
        let Some(cursor) = reply.fields.get("nextCursor") else { return pages };
        assert_ne!(arguments["cursor"], *cursor, "{tool} makes no progress");
        arguments["cursor"] = cursor.clone();
    }
}

#[test]
fn every_late_page_gets_further_and_the_pages_add_up() {
    let disk = mixed_project(4);
    (0..150).for_each(|number| drop(disk.write(&format!("project/many{number}"), "")));
    disk.write("project/big", format!("{}a needle\nafter\n", "some hay\n".repeat(7281)).repeat(5));
    let needs_it_all =
        |arguments: &Value| ["sortBy", "type", "duplicates"].iter().any(|key| arguments.get(key).is_some());
    let mut calls = paged_calls();
    calls.retain(|(_, arguments)| !needs_it_all(arguments));
    for (name, text) in
        [("old/a", "1"), ("old/b/c", "2"), ("old/d", ""), ("new/a", "3"), ("new/b/c", "4"), ("new/e", "")]
    {
        disk.write(&format!("project/{name}"), text);
    }
    calls.push(("diff_files", json!({"oldPath": "old", "newPath": "new"})));
    for (tool, arguments) in calls {
        let whole = call(&disk, &Arc::default(), tool, &arguments).unwrap().text;
        let pages = late_pages(&disk, tool, arguments.clone());
        assert!(pages.len() > 1, "{tool}");
        assert_eq!(pages.concat().trim_end_matches('\n'), whole, "{tool} {arguments}");
    }
    assert!(late_pages(&disk, "grep_files", search("absent", json!({"path": "big"}))).len() >= 5);
}

#[test]
fn a_late_tree_goes_on_from_where_it_stopped() {
    let disk = project(&[("a/b/c", ""), ("a/d", ""), ("e", "")]);
    let pages = late_pages(&disk, "directory_tree", json!({"path": ".", "format": "text"}));
    assert_eq!(pages, ["a/", "a/\n  b/", "a/\n  b/\n    c\n  d\ne"]);
}

#[test]
fn what_cannot_be_given_in_part_is_refused_when_late() {
    let disk = project(&[("a", "old"), ("b/c", "old")]);
    let before = disk.snapshot("project");
    let by_size = call(&disk, &late(), "list_directory_with_sizes", &json!({"path": ".", "sortBy": "size"}));
    assert_has(&by_size.unwrap_err().to_string(), &["sortBy \"name\""]);
    let largest = call(&disk, &late(), "find_files", &json!({"sortBy": "size"}));
    assert_has(&largest.unwrap_err().to_string(), &["in time", "`path`"]);
    let replaced = call(&disk, &late(), "replace_in_files", &search("old", json!({"replacement": "new"})));
    assert_has(&replaced.unwrap_err().to_string(), &["did not finish in time"]);
    assert_eq!(disk.snapshot("project"), before);
}

#[test]
fn a_cancelled_walk_stops_at_its_first_folder() {
    let disk = mixed_project(5);
    let entries = std::fs::read_dir(disk.path("project")).unwrap().count() as u64;
    for (tool, arguments) in paged_calls() {
        let control = Arc::new(Control::default());
        control.abandon();
        assert!(matches!(call(&disk, &control, tool, &arguments), Err(Error::Abandoned)), "{tool}");
        // Setting a walk up counts as a step or two.
        assert!(control.progress() <= entries + 2, "{tool} {arguments}: {} of {entries}", control.progress());
    }
}

#[test]
fn a_late_search_for_duplicates_gives_one_size_at_a_time() {
    let disk = project(&[("a", "1"), ("b", "1"), ("c", "22"), ("d", "22"), ("e", "333"), ("f", "444")]);
    let whole = call(&disk, &Arc::default(), "find_files", &json!({"duplicates": true})).unwrap().text;
    let pages = late_pages(&disk, "find_files", json!({"duplicates": true}));
    assert_eq!((pages.len(), pages.concat()), (3, whole));
}

/// The work stops at its next look at the control, so progress counts how often it looks.
#[test]
fn a_slow_pattern_looks_up_often_and_stops_when_the_caller_has_gone() {
    let disk = project(&[("lines", &format!("{}\n", "a".repeat(999)).repeat(60)), ("line", &"A".repeat(400_000))]);
    let control = Arc::new(Control::default());
    call(&disk, &control, "grep_files", &search("(?:b{100}){90}", json!({"path": "lines"}))).unwrap();
    assert!(control.progress() >= 50, "{}", control.progress());

    let quadratic = json!({"path": "line", "output": "matches", "replacement": "x"});
    for tool in ["grep_files", "replace_in_files"] {
        let control = Arc::new(Control::default());
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| call(&disk, &control, tool, &search(".*[^A-Z]|[A-Z]", quadratic.clone())));
            while control.progress() < 3 && !running.is_finished() {
                std::thread::yield_now();
            }
            control.abandon();
            running.join().unwrap()
        });
        assert!(matches!(outcome, Err(Error::Abandoned)), "{tool}: {outcome:?}");
    }
}
