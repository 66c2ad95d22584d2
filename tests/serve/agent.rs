//! What a model is told in the handshake, the list of tools and the replies.

use serde_json::{Value, json};

use crate::support::{Disk, Server, assert_has};

fn instructions(disk: &Disk, arguments: &[&str]) -> Value {
    Server::spawn(disk.command(arguments)).initialize("2025-11-25", json!({}))["result"]["instructions"].take()
}

#[test]
fn the_handshake_names_the_directories_and_the_tools_that_are_offered() {
    let disk = Disk::new();
    let told = instructions(&disk, &["--agent", "project"]);
    assert_has(told.as_str().unwrap(), &[&disk.path("project"), "grep_files", "replace_in_files"]);
    assert_eq!(instructions(&disk, &["project"]), told);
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
fn a_tool_that_another_supersedes_is_not_listed_but_can_be_called() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let (all, mut server) = (disk.serve(&["project"]).tool_names(), disk.serve(&["--agent", "project"]));
    let listed = server.tool_names();
    let unlisted: Vec<_> = all.iter().filter(|name| !listed.contains(name)).collect();
    assert_eq!(unlisted, ["read_file", "list_directory_with_sizes", "search_files"]);
    assert_eq!(server.call("read_file", json!({"path": "a.txt"})).ok(), "text");
    assert_eq!(server.call("search_files", json!({"path": ".", "pattern": "*"})).ok(), "a.txt");
    let alone = disk.serve(&["--agent", "--disable-tool", "find_files", "project"]).tool_names();
    assert!(alone.contains(&"search_files".to_owned()));
}

#[test]
fn only_the_reference_servers_tools_have_two_forms() {
    let disk = Disk::new();
    for (path, content) in [(".git/HEAD", ""), (".gitignore", "*.log\n"), ("a.log", ""), ("crlf", "a\r\n")] {
        disk.write(&format!("project/{path}"), content);
    }
    let mut server = disk.serve(&["project"]);
    assert_eq!(server.call("find_files", json!({"pattern": "*.log"})).ok(), "No matches found");
    assert_has(server.call("search_files", json!({"path": ".", "pattern": "*.log"})).ok(), &["a.log"]);
    server.apply(json!([{"op": "append", "path": "crlf", "content": "b\n"}])).ok();
    assert_eq!(disk.read("project/crlf"), "a\r\nb\r\n");
    server.write("new/a", "").error();
    server.append("new/a", "").error();
    server.transfer("copy_file", "crlf", "other/a").error();
}

#[test]
fn a_plain_reply_has_the_id_that_takes_its_change_back() {
    let disk = Disk::new();
    let write = |server: &mut Server, path: &str| server.call("write_file", json!({"path": path, "content": "x"}));
    let mut server = disk.serve(&["--plain", "project"]);
    let first = write(&mut server, "first");
    write(&mut server, "second").ok();
    let id = first.whole_notice().strip_prefix("Change ").unwrap().split('.').next().unwrap();
    server.call("undo_change", json!({"id": id})).ok();
    assert!(!disk.exists("project/first") && disk.exists("project/second"));
}
