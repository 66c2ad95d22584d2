//! Whose a change is, by the calls that a client has reported.

use std::{fs, thread};

use batas_changes::{checkpoint::Action, checkpoint::Moment};
use serde_json::Value;

use super::{Agent, ok, recorded};
use crate::support::Disk;

/// Each job's client and number of changes, the oldest first.
fn jobs(disk: &Disk) -> Vec<String> {
    let mut jobs: Vec<Value> = serde_json::from_str(&ok(disk, &["history", "--jobs", "--json"])).unwrap();
    jobs.sort_by_key(|job| job["id"].as_u64());
    jobs.iter().map(|job| format!("{} {}", job["client"].as_str().unwrap(), job["changes"])).collect()
}

#[test]
fn each_call_is_a_change_and_of_an_edit_only_the_files_that_it_names() {
    let disk = Disk::new();
    let agent = Agent::new(&disk, "agent", "1");
    agent.shell("touch a", || disk.write("project/a", "a"));
    disk.write("project/between", "the person's");
    let edit = agent.begin(Action::Edit { tool: "Write".to_owned(), paths: vec!["new/named".into()] });
    ["new/named", "new/other"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), name)));
    agent.report(Moment::CallEnds(edit.clone()));
    agent.report(Moment::CallEnds(edit));
    assert_eq!(recorded(&disk), ["shell a", "outside between", "edit new", "outside new/other"]);
    assert_eq!(jobs(&disk), ["agent 2", "outside 1", "outside 1"]);
    ok(&disk, &["undo", "--job", "last", "--skip-conflicts"]);
    assert_eq!(
        ["a", "new/named", "between", "new/other"].map(|name| disk.exists(&format!("project/{name}"))),
        [false, false, true, true]
    );
}

#[test]
fn a_call_that_reports_no_end_is_closed_by_the_end_of_its_turn_or_by_a_diff() {
    let disk = Disk::new();
    let agent = Agent::new(&disk, "agent", "1");
    agent.begin(Action::Command("first".to_owned()));
    disk.write("project/a", "a");
    agent.report(Moment::TurnEnds(agent.conversation.clone()));
    disk.write("project/own", "own");
    let second = agent.begin(Action::Command("second".to_owned()));
    disk.write("project/b", "b");
    assert!(ok(&disk, &["diff"]).contains("+b"));
    // The command had only been slow.
    disk.write("project/c", "c");
    agent.report(Moment::CallEnds(second));
    assert_eq!(recorded(&disk), ["shell a", "outside own", "shell b", "shell c"]);
}

#[test]
fn a_tools_change_is_recorded_once_in_its_true_order_and_joins_its_own_clients_turn() {
    let disk = Disk::new();
    disk.write("project/a", "start\n");
    let (agent, mut server) = (Agent::new(&disk, "agent", "1"), disk.serve(&["project"]));
    agent.shell("work", || {
        disk.write("project/a", "shell\n");
        server.edit("a", "shell", "tool").ok();
        disk.write("project/a", "shell again\n");
    });
    assert_eq!(recorded(&disk), ["shell a", "edit_file a", "shell a"]);
    assert_eq!(jobs(&disk).len(), 1);

    // With two turns open, and neither its own client's, it joins none.
    Agent::new(&disk, "other", "2").shell("work", || disk.write("project/b", "b"));
    server.write("c", "c").ok();
    assert_eq!(jobs(&disk).len(), 3);
    ok(&disk, &["undo", "--job", "1"]);
    assert!(disk.read("project/a") == "start\n" && disk.exists("project/c"));
    assert_eq!(jobs(&disk).len(), 4, "the person's undo joins no job");
}

#[test]
fn checkpoints_and_tools_at_once_record_each_difference_once() {
    let disk = Disk::new();
    ok(&disk, &["checkpoint"]);
    thread::scope(|scope| {
        for name in ["a", "b"] {
            let agent = Agent::new(&disk, name, name);
            let make =
                move |turn| agent.shell("work", || fs::create_dir(agent.disk.path(&format!("project/{name}{turn}"))));
            scope.spawn(move || (0..6).for_each(make));
        }
        let mut server = disk.serve(&["project"]);
        (0..12).for_each(|turn| _ = server.write(&format!("tool{turn}"), "text").id());
    });
    ok(&disk, &["checkpoint"]);
    let listed = recorded(&disk);
    let mut paths = Vec::from_iter(listed.iter().flat_map(|line| line.split(' ').skip(1)));
    paths.sort_unstable();
    assert!(paths.len() == 24 && paths.windows(2).all(|pair| pair[0] != pair[1]), "{listed:?}");
}

#[test]
fn the_default_rules_do_not_hold_back_the_undo_of_what_a_tool_began_and_a_command_finished() {
    let disk = Disk::new();
    disk.mkdir("project/.vscode");
    let (start, mut server) = (disk.portrait(), disk.serve(&["project"]));
    Agent::new(&disk, "agent", "1").shell("mv", || {
        server.write("tasks.json", "{}").ok();
        fs::rename(disk.path("project/tasks.json"), disk.path("project/.vscode/tasks.json")).unwrap();
    });
    ok(&disk, &["undo", "--job", "last"]);
    assert_eq!(disk.portrait(), start);
}
