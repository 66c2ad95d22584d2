//! Static tokens, hosts and origins.

use serde_json::json;

use super::{
    client::{call, request},
    service::{Service, hash, json_lines, token_of, user},
};
use crate::support::{Disk, assert_has};

#[test]
fn a_pair_from_batas_token_lets_its_bearer_in() {
    let disk = Disk::new();
    let pair = || String::from_utf8(disk.run(&["token"]).stdout).unwrap();
    let printed = pair();
    assert_ne!(printed, pair());
    let (token_line, hash_line) = printed.split_once('\n').unwrap();
    let token = token_line.split('"').nth(1).unwrap();
    assert_eq!(hash_line, format!("token-sha256 = \"{}\"\n", hash(token)));

    let service = Service::start(&disk, &format!("[users.ana]\n{hash_line}dirs = '../project'"));
    service.anybody.bearing(token).write("a.txt", "mine").ok();
    assert_eq!(disk.read("project/a.txt"), "mine");
}

#[test]
fn without_a_known_token_nothing_is_done_and_no_token_is_logged() {
    let disk = Disk::new();
    let service = Service::start(&disk, &format!("audit = '../audit'\n{}", user(&disk, "ana")));
    let (token, anybody) = (token_of("ana"), &service.anybody);
    let write = call("write_file", json!({"path": "a.txt", "content": ""}));
    for client in [
        anybody.clone(),
        anybody.bearing(""),
        anybody.bearing(&format!("{token}x")),
        anybody.bearing(&hash(&token)),
        anybody.with("Authorization", &token),
        anybody.with("Authorization", &format!("Basic {token}")),
        anybody.bearing(&token).with("authorization", "Bearer other"),
    ] {
        let reply = client.post(&write);
        assert_eq!(reply.status, 401);
        assert!(reply.header("www-authenticate").starts_with("Bearer "));
    }
    assert_eq!(anybody.begin(&format!("POST /mcp?access_token={token}")).reply().status, 401);
    assert!(!disk.exists("users/ana/a.txt"));

    anybody.with("Authorization", &format!("bearer {token}")).post(&write).answer().ok();
    assert_eq!(service.events("refused").len(), 8);
    assert!(!(service.log() + &disk.read("audit")).contains("secret-token"));
}

#[test]
fn the_audit_log_names_the_user_and_never_another_users_client() {
    let disk = Disk::new();
    let service = Service::start(&disk, &format!("audit = '../audit'\n{}{}", user(&disk, "ana"), user(&disk, "bob")));
    let client = json!({"name": "client-of-ana", "version": "1"});
    let handshake = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    service.user("ana").post(request("initialize", handshake)).answer().ok();
    service.user("bob").read("../ana/a.txt").denied();

    let lines = json_lines(&disk.read("audit"));
    assert_eq!(lines.iter().filter(|line| line["event"] == "start").count(), 2);
    let last = lines.last().unwrap();
    assert_eq!((&last["user"], &last["outcome"], &last["client"]), (&json!("bob"), &json!("denied"), &json!(null)));
}

#[test]
fn only_the_servers_own_hosts_and_origins_are_served() {
    let disk = Disk::new();
    let http = "[http]\nhosts = ['files.example', 'other.example:8443']\norigins = 'https://App.example:443'\n";
    let service = Service::start(&disk, &format!("{http}{}", user(&disk, "ana")));
    let ana = service.user("ana");
    for (name, value, status) in [
        ("Host", "localhost:1", 200),
        ("Host", "FILES.example", 200),
        ("Host", "other.example:8443", 200),
        ("Host", "other.example", 403),
        ("Host", "files.example.evil.example", 403),
        ("Origin", "https://app.example", 200),
        ("Origin", &format!("http://{}", ana.address), 200),
        ("Origin", "https://app.example:444", 403),
        ("Origin", "http://app.example", 403),
        ("Origin", "http://localhost:1", 403),
        ("Origin", "null", 403),
    ] {
        let reply = ana.with(name, value).post(call("write_file", json!({"path": status.to_string(), "content": ""})));
        assert_eq!(reply.status, status, "{name}: {value}");
    }
    assert!(disk.exists("users/ana/200") && !disk.exists("users/ana/403"));
    assert_eq!(service.anybody.with("Host", "10.0.0.1").get("/healthz").status, 200);

    let page = service.anybody.with("Origin", "https://app.example");
    let preflight = page.begin("OPTIONS /mcp").reply();
    assert_eq!((preflight.status, preflight.header("access-control-allow-origin")), (204, "https://app.example"));
    assert_has(preflight.header("access-control-allow-headers"), &["authorization", "mcp-protocol-version"]);
    assert_has(page.ping().header("access-control-expose-headers"), &["www-authenticate"]);
}
