//! The streams that the server is given: whatever they are, and however they are used by others.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

use rustix::fs::{OFlags, fcntl_getfl};
use serde_json::json;

use crate::support::Disk;

const PING: &[u8] = b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n";

fn blocks(fd: &OwnedFd) -> bool {
    !fcntl_getfl(fd).unwrap().contains(OFlags::NONBLOCK)
}

/// The end to read from, and the end to write to.
fn channel(is_socket: bool) -> (OwnedFd, OwnedFd) {
    if is_socket {
        UnixStream::pair().map(|(from, to)| (from.into(), to.into())).unwrap()
    } else {
        io::pipe().map(|(from, to)| (from.into(), to.into())).unwrap()
    }
}

#[test]
fn pipes_and_sockets_are_left_as_they_were_found() {
    let disk = Disk::new();
    for is_socket in [false, true] {
        let ((its_input, requests), (replies, its_output)) = (channel(is_socket), channel(is_socket));
        let (input, output) = (its_input.try_clone().unwrap(), its_output.try_clone().unwrap());
        let mut child = disk.command(&["project"]).stdin(input).stdout(output).stderr(Stdio::null()).spawn().unwrap();
        let (mut requests, mut replies) = (std::fs::File::from(requests), BufReader::new(std::fs::File::from(replies)));
        requests.write_all(PING).unwrap();
        replies.read_line(&mut String::new()).unwrap();
        // What is never changed needs no putting back, which a killed server could not do.
        let is_unchanged = blocks(&its_input) && blocks(&its_output);
        drop(requests);
        assert!(child.wait().unwrap().success());
        assert!(is_unchanged || is_socket || !cfg!(target_os = "linux"));
        assert!(blocks(&its_input) && blocks(&its_output), "socket: {is_socket}");
    }
}

#[test]
fn a_client_that_never_reads_stderr_is_still_served() {
    let disk = Disk::new();
    let mut command = disk.command(&["--roots", "confine", "project"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut requests, replies) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    // Each Root that cannot be used is a warning. Together they are over a mebibyte.
    let unusable: Vec<_> = (0..3000).map(|number| format!("gone/{number:0>200}/{number:0>200}")).collect();
    let calls: Vec<_> = unusable
        .chunks(250)
        .map(|roots| {
            let roots = disk.roots(&roots.iter().map(String::as_str).collect::<Vec<_>>());
            let call = json!({"name": "list_allowed_directories", "inputResponses": {"roots": roots}});
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": super::protocol::stateless(call)})
        })
        .collect();
    let (done, answered) = mpsc::channel();
    thread::spawn(move || calls.iter().try_for_each(|call| writeln!(requests, "{call}")));
    thread::spawn(move || done.send(replies.lines().count()));
    // Only there so that a hang fails the test.
    let answered = answered.recv_timeout(Duration::from_secs(90));
    let _ = child.kill();
    child.wait().unwrap();
    assert_eq!(answered, Ok(12));
}

#[test]
fn replies_that_fill_the_stream_many_times_over_arrive_whole() {
    let disk = Disk::new();
    let content = "a line of the file\n".repeat(1500);
    disk.write("project/file", &content);
    let params = json!({"name": "read_text_file", "arguments": {"path": "file"}});
    for is_socket in [false, true] {
        let ((input, requests), (replies, output)) = (channel(is_socket), channel(is_socket));
        let mut child = disk.command(&["project"]).stdin(input).stdout(output).stderr(Stdio::null()).spawn().unwrap();
        let mut requests = std::fs::File::from(requests);
        for id in 0..60 {
            let params = super::protocol::stateless(params.clone());
            writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
                .unwrap();
        }
        drop(requests);
        let mut count = 0;
        for line in BufReader::new(std::fs::File::from(replies)).lines() {
            // A slow reader, so that the server keeps finding the stream full.
            thread::sleep(Duration::from_millis(10));
            let reply: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
            assert!(reply["result"]["content"][0]["text"] == content, "{reply}");
            count += 1;
        }
        assert!(child.wait().unwrap().success());
        assert_eq!(count, 60, "socket: {is_socket}");
    }
}
