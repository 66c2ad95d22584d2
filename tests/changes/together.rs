//! Many changes at once, from several processes and from other programs.

use std::{fs::File, thread, time::Duration};

use serde_json::{Value, json};

use super::rig::{edit, walk};
use crate::support::{Answer, Disk, Server, assert_has};

/// Sends every server all its calls before waiting for any.
fn at_once(
    servers: &mut [Server],
    each: usize,
    call: impl Fn(usize, usize) -> (&'static str, Value) + Sync,
) -> Vec<Answer> {
    let run = |index, server: &mut Server| {
        let ids: Vec<_> = (0..each)
            .map(|turn| call(index, turn))
            .map(|(tool, arguments)| server.send_call(tool, arguments))
            .collect();
        ids.into_iter().map(|id| Answer(server.wait(id))).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            servers.iter_mut().enumerate().map(|(index, server)| scope.spawn(move || run(index, server))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

fn four_servers(disk: &Disk) -> [Server; 4] {
    [(); 4].map(|()| disk.serve(&["project"]))
}

#[test]
fn a_thousand_edits_to_one_file_from_four_processes_all_land() {
    let disk = Disk::new();
    let lines = |word: &str| (0..1000).map(|number| format!("{word}{number};")).collect::<String>();
    disk.write("project/a", lines("o"));
    // They need nothing in common but the file.
    let flags: [&[&str]; 4] = [&[], &[], &["--state-dir", "elsewhere"], &["--no-history"]];
    let mut servers = flags.map(|flags| disk.serve(&[&["project"], flags].concat()));
    let change = |number| edit("a", &format!("o{number};"), &format!("n{number};"));
    for answer in at_once(&mut servers, 250, |server, turn| ("edit_file", change(turn * 4 + server))) {
        answer.ok();
    }
    assert_eq!(disk.read("project/a"), lines("n"));
    assert_eq!(disk.snapshot("project").len(), 2);
}

#[test]
fn appends_and_edits_from_four_processes_land_and_history_has_their_order() {
    let disk = Disk::new();
    disk.write("project/a", "head\n");
    let mut servers = four_servers(&disk);
    let answers = at_once(&mut servers, 15, |server, turn| match turn % 2 {
        0 => ("append_file", json!({"path": "a", "content": format!("{server} {turn}\n")})),
        _ => ("edit_file", edit("a", "head\n", &format!("head\n{server} {turn}\n"))),
    });
    assert!(answers.iter().all(|answer| answer.id() > 0) && disk.read("project/a").lines().count() == 61);
    let mut ids: Vec<_> = answers.iter().map(Answer::id).collect();
    ids.sort();
    for id in ids.into_iter().rev() {
        assert_eq!(servers[0].undo(id).notice(), "");
    }
    assert_eq!(disk.read("project/a"), "head\n");
}

#[test]
fn of_several_who_want_one_new_name_none_overwrites_another() {
    let disk = Disk::new();
    (0..80).for_each(|number| drop(disk.write(&format!("project/from/{number}"), number.to_string())));
    let mut servers = four_servers(&disk);
    let answers = at_once(&mut servers, 20, |server, turn| {
        let tool = if turn % 2 == 0 { "move_file" } else { "copy_file" };
        (tool, json!({"source": format!("from/{}", turn * 4 + server), "destination": format!("to-{turn}")}))
    });
    assert_eq!(answers.iter().filter(|answer| !answer.is_error()).count(), 20);
    assert_eq!(walk(&disk.top.join("project")).len(), 2 + 80 + 10);

    let appends = at_once(&mut servers, 20, |server, turn| match turn % 2 {
        0 => ("create_directory", json!({"path": format!("d{turn}/e/{server}")})),
        _ => ("append_file", json!({"path": format!("d{}/log", turn - 1), "content": "x"})),
    });
    assert!(appends.iter().all(|answer| answer.id() > 0));
    assert!((0..20).step_by(2).all(|turn| disk.read(&format!("project/d{turn}/log")) == "xxxx"));
}

#[test]
fn a_change_cancelled_while_it_waits_for_a_lock_never_commits() {
    let disk = Disk::new();
    let held = File::open(disk.write("project/a", "old")).unwrap();
    held.lock().unwrap();
    let mut server = disk.serve(&["project"]);
    let id = server.send_call("write_file", json!({"path": "a", "content": "new"}));
    thread::sleep(Duration::from_millis(100));
    server.notify("notifications/cancelled", json!({"requestId": id}));
    server.write("after", "").ok();
    held.unlock().unwrap();
    server.append("a", "!").ok();
    server.finish();
    assert_eq!(disk.read("project/a"), "old!");
}

#[test]
fn a_change_to_many_files_is_put_back_if_one_of_them_changes_under_it() {
    for flags in [&[][..], &["--no-history"], &["--state-dir", "outside/secret.txt/unusable"], &["--in-place"]] {
        let disk = Disk::new();
        ["a", "b", "c"].iter().for_each(|name| drop(disk.write(&format!("project/{name}"), "word")));
        let mut server = disk.serve(&[&["project"], flags].concat());
        // The call stops at the last file, with the others made ready.
        let held = File::open(disk.path("project/c")).unwrap();
        held.lock().unwrap();
        let id = server.send_call("replace_in_files", json!({"path": ".", "pattern": "word", "replacement": "term"}));
        let is_ready = || match flags {
            ["--in-place"] => walk(&disk.history().join("pending")).len() > 1,
            _ => disk.snapshot("project").len() == 7,
        };
        assert!((0..9000).any(|_| is_ready() || {
            thread::sleep(Duration::from_millis(1));
            false
        }));
        let second = File::open(disk.path("project/b")).unwrap();
        second.lock().unwrap();
        disk.write("project/b", "the user's word");
        drop((second, held));
        assert_has(Answer(server.wait(id)).error(), &["project/b", "changed by something else"]);
        assert_eq!(
            ["a", "b", "c"].map(|name| disk.read(&format!("project/{name}"))),
            ["word", "the user's word", "word"]
        );
        assert_eq!(disk.snapshot("project").len(), 4);
    }
}
