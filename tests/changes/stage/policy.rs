//! Every way of naming a path, staged.

use serde_json::json;

use crate::{
    policy::ways::{self, Effect, succeeded},
    support::{Disk, SECRET},
};

#[test]
fn every_way_works_inside_without_touching_the_disk() {
    let disk = Disk::new();
    disk.mkdir("project/free");
    let mut server = disk.serve_staged(&["--sandbox", "off"]);
    for (number, way) in ways::all().iter().enumerate() {
        let name = way.prepare(&disk, &format!("project/{number}"));
        let path = disk.path(&format!("project/{number}{name}"));
        let (method, params) = way.request(&disk, &path, &format!("project/free/{number}"));
        let before = disk.snapshot("project");
        let reply = server.request(method, params);
        assert!(succeeded(&reply), "{way:?}: {reply}");
        assert!(disk.snapshot("project") == before, "{way:?} wrote to the disk");
    }
    disk.approve(&["apply"]);
}

#[test]
fn no_way_stages_or_shows_what_the_policy_refuses() {
    let disk = Disk::new();
    for folder in ["outside/folder", "project/denied", "project/moving/vault"] {
        disk.write(&format!("{folder}/file.txt"), format!("needle {SECRET}"));
    }
    disk.write("project/protected/file.txt", "needle");
    disk.mkdir("project/free");
    disk.link("project/link", disk.path("outside"));
    // Under the new name no rule matches, so only its origin can tell that it is denied.
    disk.serve_staged(&[]).transfer("move_file", "moving", "moved").ok();
    let vault = disk.path("project/moving/vault");
    let mut server =
        disk.serve_staged(&["--deny", "denied", "--deny", &vault, "--protect", "protected", "--sandbox", "off"]);
    let staged = disk.snapshot("state");
    let places =
        ["outside/folder", "project/link/folder", "project/denied", "project/moved/vault", "project/protected"];
    for (number, way) in ways::all().iter().enumerate() {
        for place in places.iter().filter(|place| way.effect != Effect::Reads || !place.ends_with("protected")) {
            let name = way.prepare(&disk, "spare");
            let reply =
                way.call(&mut server, &disk, &disk.path(&format!("{place}{name}")), &format!("project/free/{number}"));
            let is_skipped = way.tool == "replace_in_files" && place.ends_with("protected");
            assert!(is_skipped || !succeeded(&reply), "{way:?} at {place}: {reply}");
            assert!(!reply.to_string().contains(SECRET), "{way:?} at {place}: {reply}");
        }
    }
    let log = disk.history().join("stage");
    assert_eq!(std::fs::read(&log).unwrap(), staged[log.strip_prefix(&disk.top).unwrap()]);
}

/// A folder and a link to the outside keep changing places while calls are staged and applied.
#[cfg(target_os = "linux")]
#[test]
fn nothing_escapes_in_a_race() {
    use std::thread;

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let disk = Disk::new();
    disk.write("outside/inner/file.txt", format!("needle {SECRET}"));
    disk.write("project/folder/inner/file.txt", "needle");
    disk.mkdir("project/free");
    let (folder, twin) = (disk.path("project/folder"), disk.link("project/twin", disk.path("outside")));
    let (outside, mut server) = (disk.snapshot("outside"), disk.serve_staged(&["--sandbox", "off"]));
    let mut outcomes = [0; 2];
    let holds_secret = |folder| disk.snapshot(folder).values().any(|it| String::from_utf8_lossy(it).contains(SECRET));
    thread::scope(|scope| {
        let calls = scope.spawn(|| {
            for (number, way) in ways::all().iter().cycle().enumerate().take(3 * ways::all().len()) {
                let path = disk.path(&format!("project/folder/inner{}", way.prepare(&disk, "spare")));
                let reply = way.call(&mut server, &disk, &path, &format!("project/free/{number}"));
                assert!(!reply.to_string().contains(SECRET), "{way:?}: {reply}");
                outcomes[usize::from(succeeded(&reply))] += 1;
                if succeeded(&reply) && way.effect != Effect::Reads {
                    if number % 2 == 0 && disk.run(&["apply"]).status.success() {
                        disk.run(&["undo"]);
                    }
                    assert!(!holds_secret("state"), "{way:?}");
                    disk.run(&["discard"]);
                }
            }
        });
        while !calls.is_finished() {
            renameat_with(CWD, &folder, CWD, &twin, RenameFlags::EXCHANGE).unwrap();
            thread::sleep(std::time::Duration::from_micros(300));
        }
    });
    assert!(outcomes.iter().all(|count| *count > 0), "the race was one-sided: {outcomes:?}");
    assert_eq!(disk.snapshot("outside"), outside);
    assert!(!holds_secret("project/free"));
}

#[test]
fn the_stage_is_listed_and_undone_only_as_the_rules_allow() {
    let disk = Disk::new();
    let mut wider = disk.serve_staged(&["outside"]);
    let ids = ["plain", "vault", "kept", "../outside/secret.txt"].map(|path| wider.write(path, SECRET).id());
    let mut server = disk.serve_staged(&["--deny", "vault", "--protect", "kept", "--hide-paths"]);
    let mut said = server.changes();
    for id in &ids[1..] {
        said += server.undo(*id).error();
    }
    for id in [ids[1], ids[3]] {
        said += server.call("list_changes", json!({"id": id})).error();
    }
    said += server.undo(ids[0]).ok();
    let unseen = ["vault", "secret.txt", SECRET, disk.top.to_str().unwrap()];
    assert!(said.contains("project/plain") && !unseen.iter().any(|text| said.contains(text)), "{said}");
    disk.approve(&["apply", "--path", "."]);
    assert_eq!(
        [disk.exists("project/plain"), disk.exists("project/vault"), disk.exists("project/kept")],
        [false, true, true]
    );
}
