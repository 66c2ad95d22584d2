//! The review page's server. `interop/review` tries the page itself, in a browser.

mod chat;
mod door;
mod staged;
mod taking_back;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::support::Disk;

/// A running `batas review`, and what its page would know.
struct Review {
    child: Child,
    host: String,
    /// At first the link's.
    secret: String,
    listing: Value,
}

impl Review {
    fn start(disk: &Disk, select: &[&str]) -> Self {
        let mut command = disk.command(&[&["review", "--no-open"], select].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let link = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, secret) = link.strip_prefix("http://").unwrap().split_once("/#").unwrap();
        Self { child, host: host.to_owned(), secret: secret.to_owned(), listing: Value::Null }
    }

    fn open(disk: &Disk, select: &[&str]) -> Self {
        let mut review = Self::start(disk, select);
        review.secret = review.post("/enter", &json!({})).1["secret"].as_str().unwrap().to_owned();
        review.load();
        review
    }

    /// The headers that the page sends.
    fn headers(&self) -> [String; 3] {
        let (host, secret) = (&self.host, &self.secret);
        [format!("Host: {host}"), format!("Origin: http://{host}"), format!("Authorization: Bearer {secret}")]
    }

    /// The status, and the whole response.
    fn send(&self, request: &str, headers: &[String], body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let (headers, length) = (headers.join("\r\n"), body.len());
        let text =
            format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
        stream.write_all(text.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        let (status, response) = self.send(&format!("POST {path}"), &self.headers(), &body.to_string());
        (status, serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }

    fn ask(&self, request: Value) -> Value {
        self.post("/ask", &request).1
    }

    fn load(&mut self) {
        self.listing = self.ask(json!({"do": "files"}));
    }

    #[track_caller]
    fn key(&self, name: &str) -> &Value {
        let row = self.listing["files"].as_array().and_then(|rows| rows.iter().find(|row| row["name"] == name));
        &row.unwrap_or_else(|| panic!("no {name} in {}", self.listing))["key"]
    }

    fn detail(&self, name: &str) -> Value {
        self.ask(json!({"do": "file", "key": self.key(name), "lines": 100}))
    }

    /// The request to take back a file, or one hunk of it.
    fn order(&self, name: &str, hunk: Option<usize>) -> Value {
        let hunk = hunk.map(|index| self.detail(name)["hunks"][index]["id"].as_str().unwrap().to_owned());
        let files = [json!({"key": self.key(name), "hunk": hunk})];
        json!({"do": "takeBack", "revision": self.listing["revision"], "files": files, "anyway": false})
    }

    #[track_caller]
    fn take_back(&mut self, name: &str, hunk: Option<usize>) {
        let answer = self.ask(self.order(name, hunk));
        assert_eq!(answer["outcome"], "done", "{answer}");
        self.load();
    }
}

impl Drop for Review {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
