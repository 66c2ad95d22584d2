//! A slip in the config never starts a server.

use std::process::Stdio;

use serde_json::json;

use super::{
    client::request,
    issuer::table,
    service::{ARGUMENTS, CONFIG, Service, eventually, hash, user, user_with},
};
use crate::support::{Disk, assert_has};

/// What a server that must not start says.
#[track_caller]
fn refusal(disk: &Disk, config: &str, arguments: &[&str]) -> String {
    disk.write(CONFIG, config);
    let log = std::fs::File::create(disk.path("log")).unwrap();
    let mut child = disk.command(arguments).stdin(Stdio::null()).stderr(log).spawn().unwrap();
    eventually(|| (child.try_wait().unwrap().is_some() || disk.read("log").contains("listening")).then_some(()));
    let _ = child.kill();
    assert_eq!(child.wait().unwrap().code(), Some(2), "{config}\n{}", disk.read("log"));
    disk.read("log")
}

#[test]
fn each_fault_is_named_with_its_line() {
    let disk = Disk::new();
    let (ana, oauth) = (user(&disk, "ana"), table(&disk, "https://127.0.0.1:1/jwks"));
    let with_token = |line: &str| format!("[users.ana]\n{line}\ndirs = '../project'");
    for (config, fault) in [
        (String::new(), "no anonymous access"),
        (format!("dirs = '/'\n{ana}"), "line 1: `dirs` belongs in the table of a user"),
        (format!("format = 2\n{ana}"), "line 1: this release reads"),
        (format!("disable-tool = 'write'\n{ana}"), "line 1: --disable-tool"),
        (format!("{ana}readonly = true"), "line 4: unknown key \"readonly\"; did you mean \"read-only\"?"),
        (format!("{ana}calls-inflight = 1"), "did you mean \"calls-in-flight\"?"),
        (format!("{ana}calls-in-flight = 0"), "line 4: `calls-in-flight` is a whole number"),
        (format!("{ana}read-only-dir = 'missing'"), "line 4: --read-only-dir"),
        (format!("{ana}audit = 'log'"), "line 4: `audit` is the same for all users"),
        (format!("{ana}notes = '/home/{{sub}}'"), "only in [oauth]"),
        (format!("{ana}{}", ana.replace("users.ana", "users.bob")), "line 5: this token is given twice"),
        (format!("{ana}[http]\nhosts = 'https://files.example'"), "line 5: a host is a name"),
        (format!("{ana}[http]\norigins = ['*']"), "line 5: an origin is"),
        (format!("{ana}[http]\nhost = 'a'"), "did you mean \"hosts\"?"),
        (ana.replace("users.ana", "user.ana"), "did you mean \"users\"?"),
        (ana.replace("users.ana", "users.'oauth:ana'"), "no colon"),
        (user_with("ana", &[]), "line 1: this table needs `dirs`"),
        (with_token(""), "needs `token-sha256`"),
        (with_token("token = 'secret-token'"), "line 2: `token` is for the user's client"),
        (with_token("token-sha256 = 'secret-token'"), "line 2: `token-sha256` is 64"),
        (with_token("token-sha256 = secret-token"), "line 2"),
        (with_token(&format!("token-sha256 = '{}'", hash(""))), "an empty token"),
        (oauth.replace("issuer", "isuer"), "needs `issuer`, not `isuer`"),
        (oauth.replace("https://files.example/mcp", "api-7"), "needs `resource`"),
        (table(&disk, "http://id.example/jwks"), "line 4: `jwks` is a file, an https:// URL"),
        (table(&disk, "missing.json"), "line 4: cannot read `jwks`"),
        (table(&disk, &disk.write("empty.json", r#"{"keys": []}"#)), "holds no RSA"),
        (format!("sandbox = 'strict'\n{oauth}"), "line 5: the strict sandbox opens no connections"),
        (format!("{oauth}deny = '/homes/{{sub}}/keys'"), "{sub} is not replaced"),
        (format!("{oauth}allow = '/homes/{{sub}}/.env'"), "{sub} is not replaced"),
    ] {
        let said = refusal(&disk, &config, &ARGUMENTS);
        assert_has(&said, &[fault]);
        assert!(!said.contains("secret-token"));
    }
    assert_has(&refusal(&disk, &ana, &[&ARGUMENTS[..], &["outside"]].concat()), &["named in the config"]);
    assert_has(&refusal(&disk, &ana, &["--http", "8080", "--config", CONFIG]), &["such as 127.0.0.1:8080"]);
    assert_has(&refusal(&disk, &ana, &["--http", "127.0.0.1:0", "project"]), &["--config"]);
}

#[test]
fn one_users_missing_folder_keeps_nobody_else_out() {
    let disk = Disk::new();
    let service = Service::start(&disk, &(user_with("ana", &["../late"]) + &user(&disk, "bob")));
    assert_eq!(["ana", "bob"].map(|name| service.user(name).ping().status), [403, 200]);
    disk.write("late/a.txt", "here");
    assert_eq!(service.user("ana").read("a.txt").ok(), "here");
}

#[test]
fn flags_apply_to_every_user() {
    let disk = Disk::new();
    disk.write(CONFIG, user(&disk, "ana"));
    let service = Service::spawn(disk.command(&[&ARGUMENTS[..], &["--state-dir", "kept", "--deny", "*.key"]].concat()));
    service.reload(&disk, &disk.read(CONFIG)).unwrap();
    service.user("ana").write("a.key", "x").denied();
    service.user("ana").write("a.txt", "x").ok();
    assert!(disk.exists("kept") && !disk.exists("state") && !disk.exists("users/ana/a.key"));
}

#[test]
fn the_stored_sample_of_format_1_still_serves() {
    let disk = Disk::new();
    for folder in ["ana", "bob", "handbook", "home"] {
        disk.mkdir(&format!("etc/{folder}"));
    }
    disk.write("etc/jwks.json", super::issuer::key_set(&[super::issuer::Key::new("k").public()]));
    let service = Service::start(&disk, include_str!("../samples/http-config-format-1.toml"));
    let at_home = service.anybody.with("Host", "mcp.example").with("Origin", "https://app.example");
    let (ana, bob) = (at_home.bearing("ana"), at_home.bearing("bob-new"));
    ana.write("a.txt", "x").ok();
    ana.write("handbook/a.txt", "x").denied();
    ana.write(".env", "x").denied();
    assert!(!bob.post(request("tools/list", json!({}))).answer().0.to_string().contains("\"write_file\""));
    assert_eq!(at_home.get("/.well-known/oauth-protected-resource").json()["resource"], "https://files.example/mcp");
    assert!(disk.exists("etc/ana/a.txt") && disk.exists("etc/state") && disk.exists("etc/audit.jsonl"));
}
