//! Just enough HTTP to send any bytes, in parts if need be.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use super::service::HANG;
use crate::support::Answer;

#[derive(Clone)]
pub struct Client {
    pub address: String,
    headers: Vec<(String, String)>,
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { address: address.to_owned(), headers: Vec::new() }
            .with("Host", address)
            .with("Content-Type", "application/json")
            .with("Accept", "application/json, text/event-stream")
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(other, _)| other != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    /// Sends a request's head and no more.
    pub fn begin(&self, method_and_path: &str) -> Pending {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(HANG)).unwrap();
        stream.set_nodelay(true).unwrap();
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut pending = Pending(BufReader::new(stream));
        pending.send(format!("{method_and_path} HTTP/1.1\r\n{headers}\r\n"));
        pending
    }

    pub fn get(&self, path: &str) -> Reply {
        self.begin(&format!("GET {path}")).reply()
    }

    pub fn send(&self, body: impl AsRef<[u8]>) -> Pending {
        let mut pending = self.with("Content-Length", &body.as_ref().len().to_string()).begin("POST /mcp");
        pending.send(body);
        pending
    }

    pub fn post(&self, body: impl AsRef<[u8]>) -> Reply {
        self.send(body).reply()
    }

    /// A request that the server has admitted, and whose body it is waiting for.
    pub fn admitted(&self, body_bytes: usize) -> Pending {
        let mut pending = self.announce(body_bytes);
        assert_eq!(pending.reply().status, 100);
        pending
    }

    /// A call that has begun to run and is waiting, as its first report of progress shows.
    pub fn running(&self, tool: &str, arguments: Value) -> Pending {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": "p"}});
        let mut pending = self.send(request("tools/call", params));
        pending.0.fill_buf().unwrap();
        pending
    }

    pub fn announce(&self, body_bytes: usize) -> Pending {
        self.with("Expect", "100-continue").with("Content-Length", &body_bytes.to_string()).begin("POST /mcp")
    }

    pub fn ping(&self) -> Reply {
        self.post(request("ping", json!({})))
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Answer {
        self.post(call(tool, arguments)).answer()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Answer {
        self.call("read_text_file", json!({"path": path}))
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: &str) -> Answer {
        self.call("write_file", json!({"path": path, "content": content}))
    }
}

pub fn request(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string()
}

pub fn call(tool: &str, arguments: Value) -> String {
    request("tools/call", json!({"name": tool, "arguments": arguments}))
}

pub struct Pending(pub BufReader<TcpStream>);

impl Pending {
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    pub fn reply(&mut self) -> Reply {
        let status = self.line().split(' ').nth(1).expect("the server closed without a reply").parse().unwrap();
        let headers = std::iter::from_fn(|| {
            self.line().split_once(": ").map(|(name, value)| (name.to_ascii_lowercase(), value.to_owned()))
        });
        let mut reply = Reply { status, headers: headers.collect(), body: String::new() };
        let mut length = reply.header("content-length").parse().unwrap_or(0);
        let is_chunked = reply.header("transfer-encoding") == "chunked";
        loop {
            if is_chunked {
                length = u64::from_str_radix(&self.line(), 16).unwrap();
            }
            (&mut self.0).take(length).read_to_string(&mut reply.body).unwrap();
            if !is_chunked || length == 0 {
                return reply;
            }
            self.line();
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn answer(&self) -> Answer {
        assert_eq!(self.status, 200, "{}", self.body);
        match self.events().last() {
            Some(last) => Answer(serde_json::from_str(last).unwrap()),
            None => Answer(self.json()),
        }
    }

    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.body.lines().filter_map(|line| line.strip_prefix("data: "))
    }
}
