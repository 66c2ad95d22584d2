//! Protocol versions, and an answer to every request.

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server, assert_has};

pub fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test-client", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
    });
    params
}

fn write_request(id: u64, content: &[u8]) -> Vec<u8> {
    let start = r#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"write_file","arguments":{"path":"a.txt","content":""#;
    [start.as_bytes(), content, format!("\"}}}},\"id\":{id}}}").as_bytes()].concat()
}

#[test]
fn each_version_with_a_handshake_is_served() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"] {
        let mut server = Server::spawn(disk.command(&["project"]));
        let agreed = if version == "1999-01-01" { "2025-11-25" } else { version };
        assert_eq!(server.initialize(version, json!({}))["result"]["protocolVersion"], agreed);
        assert_eq!(server.read("a.txt").ok(), "text");
    }
}

#[test]
fn on_the_stateless_version_the_arguments_are_the_whole_allow_list() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let mut server = Server::spawn(disk.command(&["project", "--roots=replace"]));
    server.roots = Some(disk.roots(&["outside"]));
    assert_has(&server.request("server/discover", stateless(json!({}))).to_string(), &["2026-07-28"]);
    server.notify("notifications/roots/list_changed", json!({}));
    let mut read = |path: &str| {
        Answer(server.request("tools/call", stateless(json!({"name": "read_text_file", "arguments": {"path": path}}))))
    };
    assert_eq!(read("a.txt").ok(), "text");
    read(&disk.path("outside/secret.txt")).denied();
    assert_eq!(server.roots_requests, 0);
}

#[test]
fn a_client_may_shake_hands_after_discovery() {
    let disk = Disk::new();
    disk.write("other/a.txt", "text");
    let mut server = Server::spawn(disk.command(&["project", "--roots=replace"]));
    server.roots = Some(disk.roots(&["other"]));
    server.request("server/discover", stateless(json!({})));
    server.initialize("2025-11-25", json!({"roots": {}}));
    assert_eq!(server.read("a.txt").ok(), "text");
}

#[test]
fn every_bad_line_is_answered_and_the_server_goes_on() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    let nested = format!(r#"{{"id":"deep","params":{}"#, "[".repeat(100_000));
    let crowded = format!(r#"{{"id":"wide","params":[{}0]}}"#, "0,".repeat(600_000));
    for (line, id, code) in [
        ("hello", json!(null), -32700),
        (r#"{"jsonrpc":"2.0","id":"cut","method":"#, json!("cut"), -32700),
        (&nested, json!("deep"), -32700),
        (&crowded, json!("wide"), -32600),
        ("42", json!(null), -32600),
        ("[]", json!(null), -32600),
        (r#"{"jsonrpc":"2.0","id":"bare"}"#, json!("bare"), -32600),
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"frobnicate"}"#, json!(1.5), -32601),
        (r#"{"jsonrpc":"2.0","id":"p","method":"tools/call","params":[]}"#, json!("p"), -32602),
        (r#"{"jsonrpc":"2.0","id":"n","method":"tools/call","params":{"name":"nope"}}"#, json!("n"), -32602),
        (r#"{"jsonrpc":"2.0","id":"u","method":"resources/read","params":{}}"#, json!("u"), -32602),
    ] {
        server.send_line(line);
        assert_eq!(server.wait(id.clone())["error"]["code"], code, "{id}");
    }
    server.send_line("\r");
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
    assert!(server.unclaimed.is_empty());
}

#[test]
fn an_error_for_an_unknown_id_is_addressed_as_the_version_says() {
    let disk = Disk::new();
    for (version, id) in [("2025-06-18", Some(&Value::Null)), ("2025-11-25", None), ("2026-07-28", None)] {
        let mut server = Server::spawn(disk.command(&["project"]));
        match version {
            "2026-07-28" => server.request("server/discover", stateless(json!({}))),
            _ => server.initialize(version, json!({})),
        };
        for line in ["hello", r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#] {
            server.send_line(line);
            let reply = server.next_message().unwrap();
            assert_eq!((reply.get("id"), reply["error"].is_object()), (id, true), "{version}");
        }
    }
}

#[test]
fn text_that_is_not_valid_unicode_is_an_error_and_writes_nothing() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    for content in [&b"caf\xe9"[..], b"\\ud800"] {
        server.send_line(write_request(70, content));
        assert_eq!(server.wait(70)["error"]["code"], -32700);
    }
    assert!(!disk.exists("project/a.txt"));
}

#[test]
fn an_11_mb_write_is_done_and_a_line_over_32_mib_is_refused_by_its_id() {
    let disk = Disk::new();
    let mut server = disk.serve(&["project"]);
    server.send_line(write_request(70, &vec![b'a'; 11_000_000]));
    Answer(server.wait(70)).ok();
    server.send_line(write_request(71, &vec![b'b'; 35 << 20]));
    assert_has(Answer(server.wait(71)).error(), &["32 MiB"]);
    assert!(disk.read("project/a.txt") == "a".repeat(11_000_000));
    server.read("a.txt").ok();
}

#[test]
fn a_batch_is_answered_as_one_array() {
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let mut server = Server::spawn(disk.command(&["project"]));
    server.initialize("2025-03-26", json!({}));
    let read = json!({"name": "read_text_file", "arguments": {"path": "a.txt"}});
    let batch = json!([
        {"jsonrpc": "2.0", "id": "read", "method": "tools/call", "params": read},
        {"jsonrpc": "2.0", "method": "notifications/unheard-of"},
        {"jsonrpc": "2.0", "id": "ping", "method": "ping"},
    ]);
    server.send_line(batch.to_string());
    let replies = server.next_message().unwrap();
    let mut ids: Vec<_> = replies.as_array().unwrap().iter().map(|reply| reply["id"].as_str().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, ["ping", "read"]);
}

#[test]
fn sockets_and_files_serve_as_stdio_too() {
    use std::{
        fs::File,
        io::{self, Write},
        net::Shutdown,
        os::{fd::OwnedFd, unix::net::UnixStream},
    };

    let disk = Disk::new();
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let pong = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n";

    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(ping.as_bytes()).unwrap();
    ours.shutdown(Shutdown::Write).unwrap();
    let (input, output) = (OwnedFd::from(theirs.try_clone().unwrap()), OwnedFd::from(theirs));
    assert!(disk.command(&["project"]).stdin(input).stdout(output).output().unwrap().status.success());
    assert_eq!(io::read_to_string(ours).unwrap(), pong);

    let (input, output) = (File::open(disk.write("in", ping)).unwrap(), File::create(disk.path("out")).unwrap());
    assert!(disk.command(&["project"]).stdin(input).stdout(output).output().unwrap().status.success());
    assert_eq!(disk.read("out"), pong);
}
