//! Cancelling by notification, as clients before 2026-07-28 do, and by hanging up.
#![cfg(target_os = "linux")]

use serde_json::json;

use super::{
    client::{Client, Pending, call, request},
    lifecycle::lock,
    service::{CONFIG, Service, eventually, user},
};
use crate::support::Disk;

/// Every request of the test client has the id 7.
fn cancel(client: &Client) {
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    assert_eq!(client.post(notification.to_string()).status, 202);
}

/// Sends an append to `a.txt`, and waits until the server has so many threads at work.
fn held_append(service: &Service, name: &str, threads: usize) -> Pending {
    let pending = service.user(name).send(call("append_file", json!({"path": "a.txt", "content": "x"})));
    eventually(|| (service.threads("batas-files").len() >= threads).then_some(()));
    pending
}

fn two_users(disk: &Disk) -> Service {
    disk.write("users/ana/a.txt", "");
    Service::start(disk, &(user(disk, "ana") + &user(disk, "bob")))
}

#[test]
fn a_notification_cancels_a_change_even_after_a_reload() {
    let disk = Disk::new();
    let service = two_users(&disk);
    let lock = lock(&disk, "users/ana/a.txt");
    let mut pending = held_append(&service, "ana", 1);
    service.reload(&disk, &disk.read(CONFIG)).unwrap();
    cancel(&service.user("ana"));
    let reply = pending.reply();
    assert_eq!((reply.status, reply.header("content-type"), reply.body.as_str()), (200, "text/event-stream", ""));
    drop(lock);
    service.user("ana").call("append_file", json!({"path": "a.txt", "content": "later"})).ok();
    assert_eq!(disk.read("users/ana/a.txt"), "later");
}

#[test]
fn a_notification_never_cancels_what_may_be_another_clients() {
    let disk = Disk::new();
    let service = two_users(&disk);
    let lock = lock(&disk, "users/ana/a.txt");
    let first = held_append(&service, "ana", 1);
    cancel(&service.user("bob"));
    let second = held_append(&service, "ana", 2);
    cancel(&service.user("ana"));
    drop(lock);
    for mut pending in [first, second] {
        pending.reply().answer().ok();
    }
    assert_eq!(disk.read("users/ana/a.txt"), "xx");
}

#[test]
fn a_stream_of_progress_ends_without_an_answer() {
    let disk = Disk::new();
    let service = two_users(&disk);
    let _lock = lock(&disk, "users/ana/a.txt");
    let arguments = json!({"path": "a.txt", "content": "new"});
    let params = json!({"name": "write_file", "arguments": arguments, "_meta": {"progressToken": "p"}});
    let mut pending = service.user("ana").send(request("tools/call", params));
    std::io::BufRead::fill_buf(&mut pending.0).unwrap();
    cancel(&service.user("ana"));
    let body = pending.reply().body;
    let mut messages = body.lines().filter(|line| line.starts_with("data:"));
    assert!(!body.is_empty() && messages.all(|line| line.contains("notifications/progress")), "{body}");
}
