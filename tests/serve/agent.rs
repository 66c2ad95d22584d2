//! What `--agent` changes in the handshake, the list of tools and the replies.

use serde_json::{Value, json};

use crate::support::{Disk, Server, assert_has};

fn instructions(disk: &Disk, arguments: &[&str]) -> Value {
    Server::spawn(disk.command(arguments)).initialize("2025-11-25", json!({}))["result"]["instructions"].take()
}

#[test]
fn the_handshake_names_the_directories_and_the_tools_that_are_offered() {
    let disk = Disk::new();
    assert_eq!(instructions(&disk, &["project"]), Value::Null);
    let told = instructions(&disk, &["--agent", "project"]);
    assert_has(told.as_str().unwrap(), &[&disk.path("project"), "grep_files", "replace_in_files"]);
    let discovered = Server::spawn(disk.command(&["--agent", "project"]))
        .request("server/discover", super::protocol::stateless(json!({})));
    assert_eq!(discovered["result"]["instructions"], told);

    let told =
        instructions(&disk, &["--agent", "--hide-paths", "--read-only", "--disable-tool", "grep_files", "project"]);
    let told = told.as_str().unwrap();
    assert_has(told, &["\nproject\n", "directory_tree"]);
    for absent in [disk.top.to_str().unwrap(), "grep_files", "replace_in_files"] {
        assert!(!told.contains(absent), "{told}");
    }
}

#[test]
fn read_file_is_not_listed_but_can_be_called() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    assert!(disk.serve(&["project"]).tool_names().contains(&"read_file".to_owned()));
    let mut server = disk.serve(&["--agent", "project"]);
    assert!(!server.tool_names().contains(&"read_file".to_owned()));
    assert_eq!(server.call("read_file", json!({"path": "a.txt"})).ok(), "text");
}

#[test]
fn a_plain_reply_has_the_id_that_takes_its_change_back() {
    let disk = Disk::new();
    let write = |server: &mut Server, path: &str| server.call("write_file", json!({"path": path, "content": "x"}));
    assert_eq!(write(&mut disk.serve(&["--plain", "project"]), "released").notice(), "");

    let mut server = disk.serve(&["--agent", "--plain", "project"]);
    let first = write(&mut server, "first");
    write(&mut server, "second").ok();
    let id = first.notice().strip_prefix("Change ").unwrap().split('.').next().unwrap();
    server.call("undo_change", json!({"id": id})).ok();
    assert!(!disk.exists("project/first") && disk.exists("project/second"));
}
