//! Signals, dropped connections, replicas and the strict sandbox.

use std::{fs::File, net::TcpStream};

use rustix::process::Signal;
use serde_json::json;

use super::{
    client::Pending,
    service::{ARGUMENTS, Service, eventually, hash, json_lines, user},
};
use crate::support::{Disk, assert_has};

/// Holds up every change to a file, as another replica would.
pub fn lock(disk: &Disk, relative: &str) -> File {
    let file = File::open(disk.path(relative)).unwrap();
    file.lock().unwrap();
    file
}

/// A server with a write to `a.txt` in flight, which waits for the lock.
fn with_a_held_write(disk: &Disk) -> (Service, Pending, File) {
    let service = Service::start(disk, &format!("audit = '../audit'\n{}", user(disk, "ana")));
    disk.write("users/ana/a.txt", "old");
    let lock = lock(disk, "users/ana/a.txt");
    let pending = service.user("ana").running("write_file", json!({"path": "a.txt", "content": "new"}));
    (service, pending, lock)
}

#[test]
fn sigterm_finishes_the_calls_in_flight() {
    let disk = Disk::new();
    let (mut service, mut pending, lock) = with_a_held_write(&disk);
    let _idle = TcpStream::connect(&service.anybody.address).unwrap();
    service.signal(Signal::TERM);
    eventually(|| service.events("stopping").pop());
    drop(lock);

    let reply = pending.reply();
    reply.answer().ok();
    assert_eq!(std::io::read_to_string(pending.0).unwrap().trim(), "", "the connection is closed");
    assert!(service.wait().success());
    assert_eq!(
        (disk.read("users/ana/a.txt").as_str(), &service.events("stopped")[0]["drained"]),
        ("new", &json!(true))
    );
}

#[test]
fn a_second_signal_cancels_them() {
    let disk = Disk::new();
    let (mut service, mut pending, _lock) = with_a_held_write(&disk);
    service.signal(Signal::TERM);
    eventually(|| service.events("stopping").pop());
    service.signal(Signal::INT);
    assert!(!pending.reply().answer().error().contains("lock"));
    service.wait();
    assert_eq!(disk.read("users/ana/a.txt"), "old");
}

#[test]
fn a_dropped_connection_cancels_its_call() {
    let disk = Disk::new();
    let (service, pending, lock) = with_a_held_write(&disk);
    drop(pending);
    // Unless it is cancelled, the call ends by itself in ten seconds; by then the lock is gone.
    let ended = || json_lines(&disk.read("audit")).into_iter().find(|line| line["tool"] == "write_file");
    let start = std::time::Instant::now();
    eventually(|| (ended().is_some() || start.elapsed().as_secs() >= 8).then_some(()));
    drop(lock);
    assert_eq!(eventually(ended)["outcome"], "error");
    service.user("ana").call("append_file", json!({"path": "a.txt", "content": "er"})).ok();
    assert_eq!(disk.read("users/ana/a.txt"), "older");
}

#[test]
fn sighup_puts_a_good_config_in_force_and_leaves_a_bad_one_out() {
    let disk = Disk::new();
    let (ana, bob) = (user(&disk, "ana"), user(&disk, "bob"));
    let service = Service::start(&disk, &ana);
    let statuses = || ["ana", "bob"].map(|name| service.user(name).ping().status);
    for (config, fault) in [
        (format!("{bob}readonly = true"), "line 4: unknown key"),
        (format!("{bob}[users"), "line 4"),
        (format!("audit = 'log'\n{bob}"), "takes a restart"),
    ] {
        assert_has(&service.reload(&disk, &config).unwrap_err(), &[fault]);
        assert_eq!(statuses(), [200, 401]);
    }
    service.reload(&disk, &format!("{bob}read-only = true")).unwrap();
    assert_eq!(statuses(), [401, 200]);
    service.user("bob").write("a.txt", "x").error();
    assert!(!disk.exists("users/bob/a.txt"));

    service
        .reload(&disk, &format!("[users.bob]\ntoken-sha256 = {:?}\ndirs = '../users/bob'", ["a", "b"].map(hash)))
        .unwrap();
    assert_eq!(
        (statuses(), ["a", "b"].map(|token| service.anybody.bearing(token).ping().status)),
        ([401; 2], [200; 2])
    );
    service.reload(&disk, "").unwrap();
    assert_eq!(service.anybody.bearing("a").ping().status, 401);
}

#[test]
fn any_replica_serves_any_cursor_or_undo() {
    let disk = Disk::new();
    let first = Service::start(&disk, &user(&disk, "ana"));
    let second = Service::spawn(disk.command(&ARGUMENTS));
    let content: String = (0..20_000).map(|line| format!("{line}\n")).collect();
    first.user("ana").write("a.txt", &content).ok();

    let (mut arguments, mut pages) = (json!({"path": "a.txt"}), Vec::new());
    for replica in [&first, &second].into_iter().cycle() {
        let page = replica.user("ana").call("read_text_file", arguments.clone());
        pages.push(page.ok().to_owned());
        arguments["cursor"] = page.field("nextCursor").clone();
        if arguments["cursor"].is_null() {
            break;
        }
    }
    assert!(pages.len() > 2 && pages.concat() == content);

    first.user("ana").call("delete_path", json!({"path": "a.txt"})).ok();
    drop(first);
    second.user("ana").call("undo_change", json!({})).ok();
    assert!(disk.read("users/ana/a.txt") == content);
}

#[cfg(target_os = "linux")]
#[test]
fn the_strict_sandbox_seals_every_thread_and_still_reloads() {
    use super::issuer::{Key, trusting};

    if batas_boundary::wall::landlock_abi().is_none() {
        return batas_testing::cannot_run("this kernel has no Landlock");
    }
    let (disk, key, new_key) = (Disk::new(), Key::new("old"), Key::new("new"));
    let base = format!("sandbox = 'strict'\n{}", trusting(&disk, &key));
    let service = Service::start(&disk, &(base.clone() + &user(&disk, "ana")));
    service.user("ana").write("a.txt", "x").ok();
    assert!(
        service
            .threads("batas")
            .iter()
            .all(|status| status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"))
    );

    disk.mkdir("homes/late");
    std::fs::remove_file(disk.path("etc/jwks.json")).unwrap();
    trusting(&disk, &new_key);
    let late = service.anybody.bearing(&new_key.token("late"));
    late.write("a.txt", "x").ok();
    late.call("undo_change", json!({})).ok();

    let beyond = service.reload(&disk, &(base.clone() + &user(&disk, "bob")));
    assert_has(&beyond.unwrap_err(), &["users/bob is outside the strict sandbox"]);
    service.reload(&disk, &(base + &super::service::user_with("bob", &["../users/ana"]))).unwrap();
    assert_eq!((service.user("ana").ping().status, service.user("bob").read("a.txt").ok()), (401, "x"));
}
