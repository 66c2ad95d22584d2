//! The review page's server. `interop/review` tries the page itself, in a browser.

mod access;
mod chat;
mod conflicts;
mod marks;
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

    /// The request to act on all, a file, or one hunk of it.
    fn decision(&self, action: &str, name: Option<&str>, hunk: Option<usize>) -> Value {
        let file = name.map(|name| json!({"key": self.key(name), "hunk": hunk.map(|index| self.hunk(name, index))}));
        json!({"do": "decide", "action": action, "revision": self.listing["revision"], "file": file, "anyway": false})
    }

    fn hunk(&self, name: &str, index: usize) -> Value {
        self.detail(name)["hunks"][index]["id"].as_str().unwrap().into()
    }

    fn order(&self, name: &str, hunk: Option<usize>) -> Value {
        self.decision("takeBack", Some(name), hunk)
    }

    /// Answers any question with yes.
    fn insist(&mut self, mut request: Value) -> Value {
        request["anyway"] = true.into();
        let answer = self.ask(request);
        self.load();
        answer
    }

    /// Opens a file first, and again afterwards, as the page does. One file must need no question.
    #[track_caller]
    fn decide(&mut self, action: &str, name: Option<&str>, hunk: Option<usize>) -> Value {
        name.inspect(|name| drop(self.detail(name)));
        let mut request = self.decision(action, name, hunk);
        request["anyway"] = name.is_none().into();
        let answer = self.ask(request);
        assert_eq!(answer["outcome"], "done", "{answer}");
        self.load();
        name.filter(|name| self.names().contains(name)).inspect(|name| drop(self.detail(name)));
        answer
    }

    #[track_caller]
    fn take_back(&mut self, name: &str, hunk: Option<usize>) -> Value {
        self.decide("takeBack", Some(name), hunk)
    }

    fn put_back(&mut self, done: &Value) -> Value {
        let answer = self.ask(json!({"do": "putBack", "deed": done["deed"]}));
        self.load();
        answer
    }

    fn names(&self) -> Vec<&str> {
        self.listing["files"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
    }

    /// Those of the rows that have this field.
    fn names_with(&self, field: &str) -> Vec<&str> {
        let rows = self.listing["files"].as_array().unwrap().iter().filter(|row| !row[field].is_null());
        rows.map(|row| row["name"].as_str().unwrap()).collect()
    }
}

impl Drop for Review {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
