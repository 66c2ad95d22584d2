//! Cancelling by notification, as clients before 2026-07-28 do, and by hanging up.
#![cfg(target_os = "linux")]

use serde_json::json;

use super::{
    client::{Client, Pending},
    lifecycle::lock,
    service::{CONFIG, Service, user},
};
use crate::support::Disk;

/// Every request of the test client has the id 7.
fn cancel(client: &Client) {
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    assert_eq!(client.post(notification.to_string()).status, 202);
}

fn held_append(service: &Service) -> Pending {
    service.user("ana").running("append_file", json!({"path": "a.txt", "content": "x"}))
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
    let mut pending = held_append(&service);
    service.reload(&disk, &disk.read(CONFIG)).unwrap();
    cancel(&service.user("ana"));
    let reply = pending.reply();
    assert_eq!((reply.status, reply.header("content-type")), (200, "text/event-stream"));
    assert!(reply.events().all(|event| event.contains("notifications/progress")), "{reply:?}");
    drop(lock);
    service.user("ana").call("append_file", json!({"path": "a.txt", "content": "later"})).ok();
    assert_eq!(disk.read("users/ana/a.txt"), "later");
}

#[test]
fn a_notification_never_cancels_what_may_be_another_clients() {
    let disk = Disk::new();
    let service = two_users(&disk);
    let lock = lock(&disk, "users/ana/a.txt");
    let first = held_append(&service);
    cancel(&service.user("bob"));
    let second = held_append(&service);
    cancel(&service.user("ana"));
    drop(lock);
    for mut pending in [first, second] {
        pending.reply().answer().ok();
    }
    assert_eq!(disk.read("users/ana/a.txt"), "xx");
}
