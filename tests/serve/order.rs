//! The order of calls, cancelling, floods and stalls.

use std::{fs::File, os::unix::fs::FileExt, process::Command};

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server, assert_has};

/// Starts a read that goes on for as long as any test runs: it looks for a line's start in a terabyte of nothing.
pub fn endless_read(disk: &Disk, server: &mut Server) -> u64 {
    let path = disk.write("project/sparse", "text\n".repeat(5000));
    File::options().write(true).open(&path).unwrap().write_all_at(b"x", 1 << 40).unwrap();
    let call =
        json!({"name": "read_text_file", "arguments": {"path": path, "tail": 1}, "_meta": {"progressToken": "p"}});
    server.send("tools/call", call)
}

pub fn cancel(server: &mut Server, id: u64) {
    server.notify("notifications/cancelled", json!({"requestId": id}));
}

fn answered(server: &Server) -> Vec<&Value> {
    server.unclaimed.iter().filter_map(|message| message.get("id")).collect()
}

#[test]
fn a_read_sees_the_write_before_it_and_not_the_one_after() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let reads: Vec<_> = (0..100)
        .map(|round| {
            server.send_call("write_file", json!({"path": "a.txt", "content": round.to_string()}));
            server.send_call("read_text_file", json!({"path": "a.txt"}))
        })
        .collect();
    for (round, id) in reads.into_iter().enumerate() {
        assert_eq!(Answer(server.wait(id)).ok(), round.to_string());
    }
}

#[test]
fn the_end_of_input_finishes_what_was_accepted() {
    let disk = Disk::new();
    disk.write("project/log", "");
    let mut server = disk.serve(&["project"]);
    for number in 0..50 {
        server.send_call("append_file", json!({"path": "log", "content": format!("{number},")}));
    }
    assert!(server.finish().success());
    assert_eq!(answered(&server).len(), 50);
    assert_eq!(disk.read("project/log"), (0..50).map(|number| format!("{number},")).collect::<String>());
}

#[test]
fn a_long_read_reports_progress_lets_others_by_and_stops_when_cancelled() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let mut server = disk.serve(&["project"]);
    let long = endless_read(&disk, &mut server);
    let progress = server.next_message().unwrap();
    assert_eq!(
        (&progress["method"], &progress["params"]["progressToken"]),
        (&json!("notifications/progress"), &json!("p"))
    );
    assert_eq!(server.read("a.txt").ok(), "text");
    cancel(&mut server, long);
    assert!(server.finish().success());
    assert!(answered(&server).is_empty());
}

#[test]
fn a_cancelled_change_does_not_commit() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let long = endless_read(&disk, &mut server);
    let [dropped, kept] =
        ["dropped", "kept"].map(|path| server.send_call("write_file", json!({"path": path, "content": "x"})));
    cancel(&mut server, dropped);
    cancel(&mut server, long);
    Answer(server.wait(kept)).ok();
    assert!(disk.exists("project/kept") && !disk.exists("project/dropped"));
}

#[test]
fn a_flood_is_told_busy_and_everything_accepted_is_answered() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let long = endless_read(&disk, &mut server);
    server.send_call("create_directory", json!({"path": "holds back the rest"}));
    let last = (0..10_050).map(|_| server.send_call("list_allowed_directories", json!({}))).last().unwrap();
    assert_has(Answer(server.wait(last)).error(), &["busy"]);
    cancel(&mut server, long);
    assert!(server.finish().success());
    let done = server.unclaimed.iter().filter(|message| message.get("result").is_some()).count();
    assert_eq!((answered(&server).len(), done), (10_050, 9_999));
}

/// A FUSE mount whose daemon never answers, in a mount namespace of the server's own.
#[test]
fn a_call_on_a_stalled_mount_times_out_and_later_ones_are_answered() {
    let disk = Disk::new();
    disk.mkdir("project/nfs");
    let in_namespace = |then: &str| {
        let mount =
            "exec 9<>/dev/fuse && mount -ic -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 stalled project/nfs";
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", &format!("{mount} && {then}"), env!("CARGO_BIN_EXE_batas")]);
        command.current_dir(&disk.top);
        command
    };
    if !in_namespace("true").output().is_ok_and(|output| output.status.success()) {
        return batas_testing::cannot_run("mounting needs root and FUSE on Linux");
    }
    let mut server = Server::start(in_namespace("exec \"$0\" --state-dir state project"));
    let stalled = server.send_call("read_text_file", json!({"path": "nfs/a.txt"}));
    server.call("get_file_info", json!({"path": "."})).ok();
    assert!(server.unclaimed.is_empty());
    server.call("write_file", json!({"path": "after.txt", "content": "x"})).ok();
    assert_has(Answer(server.wait(stalled)).error(), &["Timed out", "stalled mount"]);
    assert!(server.finish().success());
}
