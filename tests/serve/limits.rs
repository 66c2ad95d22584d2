//! Each limit of the stdio connection at its edge, with the server's memory capped.
#![cfg(target_os = "linux")]

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
};

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use super::order::{cancel, endless_read};
use crate::support::{Answer, Disk, Server, assert_has};

const MIB: usize = 1 << 20;

/// Past the cap an allocation fails, which ends the process.
pub fn cap_memory(child: &Child, mebibytes: u64) {
    let cap = Some(mebibytes << 20);
    prlimit(Some(Pid::from_child(child)), Resource::Data, Rlimit { current: cap, maximum: cap }).unwrap();
}

fn capped(disk: &Disk, mebibytes: u64) -> Server {
    let server = disk.serve(&["--plain", "project"]);
    cap_memory(&server.child, mebibytes);
    server
}

/// A ping of exactly so many bytes.
pub fn ping_of_bytes(bytes: usize) -> String {
    let (start, end) = (r#"{"jsonrpc":"2.0","id":"edge","method":"ping","params":{"pad":""#, r#""}}"#);
    format!("{start}{}{end}", "x".repeat(bytes - start.len() - end.len()))
}

/// A ping of exactly so many JSON values: itself, its four members, the list and the list's items.
pub fn ping_of_values(values: usize) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":"edge","method":"ping","params":{{"pad":[{}0]}}}}"#, "0,".repeat(values - 7))
}

pub fn batch_of(count: usize, method: &str, params: &Value) -> String {
    (0..count)
        .map(|id| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        .collect::<Value>()
        .to_string()
}

#[test]
fn a_line_is_served_up_to_each_limit_and_refused_past_it() {
    let disk = Disk::new();
    let mut server = capped(&disk, 384);
    for (within, past, limit) in [
        (ping_of_bytes(32 * MIB), ping_of_bytes(32 * MIB + 1), "32 MiB"),
        (ping_of_values(500_000), ping_of_values(500_001), "500,000"),
    ] {
        server.send_line(within);
        assert_eq!(server.wait("edge")["result"], json!({}));
        server.send_line(past);
        assert_has(Answer(server.wait("edge")).error(), &[limit]);
    }
    server.send_line(batch_of(100, "ping", &json!({})));
    assert_eq!(server.next_message().unwrap().as_array().unwrap().len(), 100);
    server.send_line(batch_of(101, "ping", &json!({})));
    assert_has(Answer(server.next_message().unwrap()).error(), &["1 to 100"]);
}

#[test]
fn an_id_that_is_itself_over_the_limit_is_not_built() {
    let disk = Disk::new();
    let mut server = capped(&disk, 64);
    server.send_line(format!(r#"{{"id":[{}0]}}"#, "0,".repeat(2_000_000)));
    assert_has(Answer(server.next_message().unwrap()).error(), &["500,000"]);
}

#[test]
fn the_replies_to_a_batch_stop_at_32_mib() {
    let disk = Disk::new();
    disk.write("project/big.bin", vec![0; 6 * MIB]);
    let mut server = capped(&disk, 256);
    let read = json!({"name": "read_media_file", "arguments": {"path": "big.bin", "original": true}});
    server.send_line(batch_of(50, "tools/call", &read));
    let replies = server.next_message().expect("the server ran out of memory");
    let (run, refused): (Vec<_>, Vec<_>) =
        replies.as_array().unwrap().iter().partition(|it| it.get("result").is_some());
    assert_eq!((run.len(), refused.len()), (4, 46));
    assert_has(&refused[0].to_string(), &["not run"]);
}

#[test]
fn replies_that_are_not_read_take_little_memory() {
    let disk = Disk::new();
    let mut child = disk.command(&["project"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    cap_memory(&child, 96);
    let mut input = child.stdin.take().unwrap();
    for id in 0..20_000 {
        let request = format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/list\"}}\n");
        input.write_all(request.as_bytes()).expect("the server ran out of memory");
    }
    // Far more than a pipe holds, so some of these were made only now.
    for (id, line) in BufReader::new(child.stdout.take().unwrap()).lines().take(50).enumerate() {
        assert!(line.unwrap().starts_with(&format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"tools""#)));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn waiting_calls_are_told_busy_past_128_mib() {
    let disk = Disk::new();
    let mut server = capped(&disk, 320);
    let long = endless_read(&disk, &mut server);
    // Each of these takes 16 MiB or more once it is parsed.
    let arguments =
        format!(r#"{{"path":"a.txt","content":"x","pad":[{}0]}}"#, "0,".repeat(16 * MIB / size_of::<Value>()));
    for id in 100..108 {
        let params = format!(r#"{{"name":"write_file","arguments":{arguments}}}"#);
        server.send_line(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#));
    }
    assert_has(Answer(server.wait(107)).error(), &["busy"]);
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
    cancel(&mut server, long);
    assert_has(Answer(server.wait(106)).error(), &["unknown argument"]);
}

#[test]
fn only_the_first_256_roots_are_used() {
    let disk = Disk::new();
    let folders: Vec<_> = (0..257).map(|number| format!("roots/{number}")).collect();
    let files: Vec<_> = folders.iter().map(|folder| disk.write(&format!("{folder}/a.txt"), "text")).collect();
    let mut server = disk.serve_with_roots(&[], &folders.iter().map(String::as_str).collect::<Vec<_>>());
    cap_memory(&server.child, 96);
    server.read(&files[255]).ok();
    server.read(&files[256]).denied();
}
