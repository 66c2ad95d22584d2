//! One user cannot starve the rest.

use std::io::Read;

use serde_json::json;

use super::{
    client::{call, request},
    service::{Service, eventually, user},
};
use crate::support::Disk;

const MIB: usize = 1 << 20;

fn with_bob(disk: &Disk, top: &str, for_ana: &str) -> Service {
    Service::start(disk, &format!("{top}\n{}{for_ana}\n{}", user(disk, "ana"), user(disk, "bob")))
}

#[test]
fn past_the_rate_a_user_is_told_to_wait_and_nobody_else_is() {
    let disk = Disk::new();
    let service = with_bob(&disk, "", "requests-per-second = 1");
    let ana = service.user("ana");
    let write = |name: usize| call("write_file", json!({"path": name.to_string(), "content": ""}));
    let mut replies = (0..100).map(|name| (name, ana.post(write(name))));
    let (name, refusal) = replies.find(|(_, reply)| reply.status != 200).unwrap();
    assert_eq!((refusal.status, refusal.header("retry-after")), (429, "1"));
    assert!(!disk.exists(&format!("users/ana/{name}")));
    assert_eq!(service.events("refused")[0]["user"], "ana");
    assert_eq!(service.user("bob").ping().status, 200);

    eventually(|| (ana.ping().status == 200).then_some(()));
    assert_eq!(ana.post(format!("[{}]", [200, 201, 202].map(write).join(","))).status, 429);
}

#[test]
fn calls_in_flight_are_capped_by_default_and_across_a_reload() {
    let disk = Disk::new();
    let service = with_bob(&disk, "[http]\nrequest-seconds = 600", "");
    let (ana, ping) = (service.user("ana"), request("ping", json!({})));
    let mut held: Vec<_> = (0..128).map(|_| ana.admitted(ping.len())).collect();
    service.reload(&disk, &disk.read(super::service::CONFIG)).unwrap();
    assert_eq!((ana.ping().status, service.user("bob").ping().status), (429, 200));

    held[0].send(&ping);
    held[0].reply().answer().ok();
    eventually(|| (ana.ping().status == 200).then_some(()));
}

#[test]
fn an_oversized_request_is_refused() {
    let disk = Disk::new();
    let service = with_bob(&disk, "", "");
    let ana = service.user("ana");
    assert_eq!(ana.announce(32 * MIB + 1).reply().status, 413);
    // A client that sends without waiting still gets to read the refusal.
    assert_eq!(ana.post(vec![b' '; 33 * MIB]).status, 413);

    let mut endless = ana.with("Transfer-Encoding", "chunked").begin("POST /mcp");
    (0..33).for_each(|_| endless.send(format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB))));
    assert_eq!(endless.reply().status, 413);
    assert_eq!(ana.with("Padding", &"x".repeat(200_000)).get("/healthz").status, 431);
}

#[test]
fn a_slow_client_loses_its_place() {
    let disk = Disk::new();
    let service = with_bob(&disk, "[http]\nrequest-seconds = 2", "calls-in-flight = 1");
    let ana = service.user("ana");
    let mut silent = std::net::TcpStream::connect(&ana.address).unwrap();
    silent.set_read_timeout(Some(super::service::HANG)).unwrap();
    let mut slow = ana.admitted(100);
    slow.send("{");
    assert_eq!(slow.reply().status, 408);
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);

    // The reply is far larger than the kernel's buffers, and is never read.
    disk.write("users/ana/big.bin", vec![0; 6 * MIB]);
    let mut unread = ana.send(call("read_media_file", json!({"path": "big.bin", "original": true})));
    std::io::BufRead::fill_buf(&mut unread.0).unwrap();
    eventually(|| (ana.ping().status == 200).then_some(()));
    let mut received = Vec::new();
    unread.0.read_to_end(&mut received).unwrap();
    assert!(received.starts_with(b"HTTP/1.1 200") && !received.ends_with(b"}"));
}

#[test]
fn large_requests_wait_for_memory_and_small_ones_do_not() {
    let disk = Disk::new();
    let service = with_bob(&disk, "[http]\nrequest-seconds = 600", "");
    let ana = service.user("ana");
    let mut held: Vec<_> = (0..3).map(|_| ana.admitted(32 * MIB)).collect();
    let mut waiting = ana.announce(MIB);
    let _of_bob = service.user("bob").admitted(32 * MIB);
    assert_eq!(ana.ping().status, 200);
    // Short as text, but not once it is parsed.
    assert_eq!(ana.post(request("ping", json!({"many": vec![0; 30_000]}))).status, 429);

    waiting.0.get_ref().set_nonblocking(true).unwrap();
    assert!(waiting.0.get_ref().peek(&mut [0]).is_err(), "the body was asked for");
    waiting.0.get_ref().set_nonblocking(false).unwrap();
    held.pop();
    assert_eq!(waiting.reply().status, 100);
}

#[cfg(target_os = "linux")]
#[test]
fn a_user_has_few_threads_and_none_when_idle() {
    let disk = Disk::new();
    let service = with_bob(&disk, "", "");
    let threads = || service.threads("batas-files").len();
    assert_eq!(threads(), 0);
    disk.write("users/ana/a.txt", "");
    let lock = super::lifecycle::lock(&disk, "users/ana/a.txt");
    let append = call("append_file", json!({"path": "a.txt", "content": "x"}));
    let running = (0..8).map(|_| service.user("ana").running("append_file", json!({"path": "a.txt", "content": "x"})));
    let waiting: Vec<_> = running.chain((8..40).map(|_| service.user("ana").send(&append))).collect();
    service.user("bob").write("b.txt", "x").ok();
    assert_eq!(threads(), 9);

    drop(lock);
    waiting.into_iter().for_each(|mut pending| assert!(!pending.reply().answer().is_error()));
    assert_eq!(disk.read("users/ana/a.txt").len(), 40);
    eventually(|| (threads() == 0).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_request_is_served_up_to_each_limit_and_refused_past_it() {
    use crate::serve::limits::{batch_of, cap_memory, ping_of_bytes, ping_of_values};

    let disk = Disk::new();
    let service = with_bob(&disk, "plain = true\n[http]\nrequest-seconds = 600", "");
    cap_memory(&service.child, 512);
    let ana = service.user("ana");
    let pings = |count| batch_of(count, "ping", &json!({}));
    let statuses = [ping_of_bytes(32 * MIB), ping_of_values(500_000), pings(100), ping_of_values(500_001), pings(101)]
        .map(|body| ana.post(body).status);
    assert_eq!(statuses, [200, 200, 200, 400, 400]);
    let with_headers_of = |bytes| ana.with("Padding", &"x".repeat(bytes)).ping().status;
    assert_eq!([63 << 10, 129 << 10].map(with_headers_of), [200, 431]);

    disk.write("users/ana/big.bin", vec![0; 6 * MIB]);
    let read = json!({"name": "read_media_file", "arguments": {"path": "big.bin", "original": true}});
    assert_eq!(ana.post(batch_of(50, "tools/call", &read)).body.matches("this was not run").count(), 46);
}
