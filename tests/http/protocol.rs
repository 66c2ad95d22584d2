//! Streamable HTTP in both eras, and what is not a proper request.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    client::{Client, call, request},
    service::{Service, user},
};
use crate::support::{Disk, assert_has};

fn one_user() -> (Disk, Service, Client) {
    let disk = Disk::new();
    let service = Service::start(&disk, &user(&disk, "ana"));
    disk.write("users/ana/a.txt", "hello");
    let ana = service.user("ana");
    (disk, service, ana)
}

fn stateless(method: &str, mut params: Value, version: &str) -> String {
    params["_meta"] =
        json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
    request(method, params)
}

#[test]
fn each_handshake_version_is_served_with_no_session() {
    let (disk, _service, ana) = one_user();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": version, "capabilities": {"roots": {}}, "clientInfo": client});
        let reply = ana.post(request("initialize", hello));
        assert_eq!((&reply.json()["result"]["protocolVersion"], reply.header("mcp-session-id")), (&json!(version), ""));
        let ana = ana.with("MCP-Protocol-Version", version);
        assert_eq!(ana.post(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#).status, 202);
        let answer = ana.read("a.txt");
        assert_eq!((answer.ok(), answer.0["result"].get("resultType")), ("hello", None));
    }
    assert_eq!(ana.with("MCP-Protocol-Version", "1999-01-01").ping().status, 400);

    let on_stdio = disk.serve(&["--hide-paths", "project"]).request("tools/list", json!({}));
    assert_eq!(ana.post(request("tools/list", json!({}))).json()["result"], on_stdio["result"]);
    for method in ["GET", "DELETE"] {
        let reply = ana.begin(&format!("{method} /mcp")).reply();
        assert_eq!((reply.status, reply.header("allow")), (405, "POST"));
    }
    assert_eq!(ana.get("/.well-known/oauth-protected-resource").status, 404);
}

#[test]
fn the_review_page_is_not_offered_even_to_a_client_that_could_show_it() {
    let (_disk, _service, ana) = one_user();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/ui": {}}},
    });
    let ana = ana.with("MCP-Protocol-Version", "2026-07-28");
    let listed =
        ana.with("Mcp-Method", "tools/list").post(request("tools/list", json!({"_meta": meta}))).json().to_string();
    assert!(listed.contains("undo_change") && !listed.contains("review_"), "{listed}");
    let ana = ana.with("Mcp-Method", "tools/call").with("Mcp-Name", "review_changes");
    let refusal = ana.post(request("tools/call", json!({"name": "review_changes", "_meta": meta}))).json();
    assert_has(&refusal.to_string(), &["not found"]);
}

#[test]
fn a_stateless_request_must_agree_with_its_headers() {
    let (disk, _service, ana) = one_user();
    let ana = ana.with("MCP-Protocol-Version", "2026-07-28");
    let params = json!({"name": "write_file", "arguments": {"path": "new.txt", "content": ""}});
    let write = stateless("tools/call", params.clone(), "2026-07-28");
    let proper = ana.with("Mcp-Method", "tools/call").with("Mcp-Name", "write_file");
    for (client, body, code) in [
        (ana.clone(), &write, -32020),
        (proper.with("Mcp-Name", "read_text_file"), &write, -32020),
        (proper.with("mcp-name", "read_text_file"), &write, -32020),
        (proper.with("Mcp-Method", "tools/list"), &write, -32020),
        (proper.with("MCP-Protocol-Version", "2025-11-25"), &write, -32020),
        (proper.clone(), &request("tools/call", params.clone()), -32602),
        (proper.with("MCP-Protocol-Version", "2099-01-01"), &stateless("tools/call", params, "2099-01-01"), -32022),
    ] {
        let reply = client.post(body);
        assert_eq!((reply.status, &reply.json()["id"], &reply.json()["error"]["code"]), (400, &json!(7), &json!(code)));
    }
    assert!(!disk.exists("users/ana/new.txt"));
    assert_eq!(proper.post(&write).json()["result"]["resultType"], "complete");

    disk.write("users/ana/é", "accent");
    let uri = "batas:///ana/é";
    let reader = ana
        .with("Mcp-Method", "resources/read")
        .with("Mcp-Name", &format!("=?base64?{}?=", BASE64_STANDARD.encode(uri)));
    assert_has(&reader.post(stateless("resources/read", json!({"uri": uri}), "2026-07-28")).body, &["accent"]);
    assert_eq!(ana.with("Mcp-Method", "no/such").post(stateless("no/such", json!({}), "2026-07-28")).status, 404);
}

#[test]
fn a_malformed_body_gets_an_answer() {
    let (disk, _service, ana) = one_user();
    let not_utf8 = call("write_file", json!({"path": "bad", "content": "@"}))
        .bytes()
        .map(|byte| if byte == b'@' { 0xff } else { byte })
        .collect();
    let bodies: [(Vec<u8>, Value, i32); 8] = [
        (Vec::new(), json!(null), -32700),
        (br#"{"id":"x","method":"#.into(), json!("x"), -32700),
        (not_utf8, json!(7), -32700),
        ("[".repeat(10_000).into(), json!(null), -32700),
        (b"[]".into(), json!(null), -32600),
        (b"42".into(), json!(null), -32600),
        (request("tools/call", json!({"name": 1})).into(), json!(7), -32602),
        (request("ping", json!({"many": vec![0; 500_001]})).into(), json!(7), -32600),
    ];
    for (body, id, code) in bodies {
        let reply = ana.post(body);
        assert_eq!((reply.status, &reply.json()["id"], &reply.json()["error"]["code"]), (400, &id, &json!(code)));
    }
    assert!(!disk.exists("users/ana/bad"));
    assert_eq!(ana.with("Content-Type", "text/plain").ping().status, 415);
    assert_eq!(ana.with("Content-Type", "application/json; charset=utf-8").with("Accept", "*/*").ping().status, 200);
}

#[test]
fn a_batch_runs_in_order_where_the_version_has_batches() {
    let (_disk, _service, ana) = one_user();
    let write = call("write_file", json!({"path": "a.txt", "content": "new"}));
    let read = call("read_text_file", json!({"path": "a.txt"}));
    let batch = format!(r#"[{write}, {{"jsonrpc":"2.0","method":"notifications/initialized"}}, 1, {read}]"#);
    assert_eq!(ana.with("MCP-Protocol-Version", "2025-06-18").post(&batch).status, 400);
    let replies = ana.post(&batch).json();
    assert_eq!(replies.as_array().unwrap().len(), 3);
    assert_eq!(
        (&replies[1]["error"]["code"], &replies[2]["result"]["content"][0]["text"]),
        (&json!(-32600), &json!("new"))
    );
}

#[test]
fn an_11_mb_write_is_done_whether_or_not_its_length_is_declared() {
    let (disk, _service, ana) = one_user();
    let content = "0123456789\n".repeat(1_000_000);
    let body = call("write_file", json!({"path": "big", "content": content}));
    ana.post(&body).answer().ok();
    assert!(disk.read("users/ana/big") == content);

    let mut pending = ana.with("Transfer-Encoding", "chunked").begin("POST /mcp");
    for chunk in body.replacen("big", "chunked", 1).as_bytes().chunks(50_000).chain([&b""[..]]) {
        pending.send([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    pending.reply().answer().ok();
    assert!(disk.read("users/ana/chunked") == content);
}

#[test]
fn progress_comes_as_events_before_the_answer() {
    let (disk, _service, ana) = one_user();
    let lock = super::lifecycle::lock(&disk, "users/ana/a.txt");
    let arguments = json!({"path": "a.txt", "content": "new"});
    let mut pending = ana.send(request(
        "tools/call",
        json!({"name": "write_file", "arguments": arguments, "_meta": {"progressToken": "p"}}),
    ));
    std::io::BufRead::fill_buf(&mut pending.0).unwrap();
    drop(lock);

    let reply = pending.reply();
    assert_eq!(reply.header("content-type"), "text/event-stream");
    let data = reply.body.lines().filter_map(|line| line.strip_prefix("data: "));
    let messages: Vec<Value> = data.map(|json| serde_json::from_str(json).unwrap()).collect();
    assert_eq!(messages[0]["params"]["progressToken"], "p");
    assert!(messages.last().unwrap()["result"].is_object());
    assert_eq!(disk.read("users/ana/a.txt"), "new");
}

#[test]
fn an_error_for_an_unknown_id_is_addressed_as_the_version_says() {
    let (_disk, service, ana) = one_user();
    for (version, id) in [("2025-06-18", Some(&Value::Null)), ("2025-11-25", None), ("2026-07-28", None)] {
        assert_eq!(ana.with("MCP-Protocol-Version", version).post("hello").json().get("id"), id, "{version}");
    }
    assert_eq!(service.anybody.ping().json().get("id"), None);
}
