//! What is remembered of a user's calls, though each comes on its own.

use serde_json::json;

use super::{
    client::request,
    service::{Service, user},
};
use crate::support::{Disk, assert_has};

#[test]
fn reads_are_remembered_for_each_user_and_conversation() {
    let disk = Disk::new();
    let service = Service::start(&disk, &user(&disk, "ana"));
    let ana = service.user("ana");
    disk.write("users/ana/a", "one\ntwo\n");
    ana.call("read_text_file", json!({"path": "a", "head": 1})).ok();
    assert_has(ana.write("a", "one\n").error(), &["only in part"]);
    let read = json!({"name": "read_text_file", "arguments": {"path": "a"}, "_meta": {"threadId": "other"}});
    ana.post(request("tools/call", read)).answer().ok();
    ana.write("a", "one\n").error();
    assert_eq!(disk.read("users/ana/a"), "one\ntwo\n");
}

#[test]
fn a_page_fits_a_client_that_named_itself_only_in_its_handshake() {
    let disk = Disk::new();
    let service = Service::start(&disk, &(user(&disk, "ana") + &user(&disk, "bob")));
    let client = json!({"name": "copilot-cli", "version": "1"});
    let handshake = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    service.user("ana").post(request("initialize", handshake));
    for (name, is_cut) in [("ana", true), ("bob", false)] {
        disk.write(&format!("users/{name}/a"), "word\n".repeat(5000));
        assert_eq!(service.user(name).read("a").field("truncated"), is_cut);
    }
}
