//! Reading and parsing a request's body, in bounded memory and time.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::{
    StatusCode,
    body::{Body, Incoming},
};
use rmcp::ErrorData;
use serde_json::Value;
use tokio::{
    task::block_in_place,
    time::{Instant, timeout_at},
};

use super::{quota::Admission, response::Refusal};
use crate::mcp::message::{Invalid, Measured};

const MAX_BYTES: usize = 32 << 20;
/// A request up to this size waits for no memory, so that large ones never hold up ordinary calls.
const SMALL_BYTES: usize = 64 << 10;
/// A body may take as long as it likes, so long as it keeps up this pace.
const LEAST_BYTES_PER_SECOND: usize = 64 << 10;
/// What is set aside beyond a body's length, which covers the parsed values of nearly any request.
const VALUES_BYTES: usize = 64 << 10;

pub type Parsed = Result<Value, Invalid>;

pub async fn read(body: Incoming, admission: &mut Admission, patience: Duration) -> Result<Parsed, Refusal> {
    let (bytes, reserved) = receive(body, admission, patience).await?;
    let is_large = bytes.len() > SMALL_BYTES;
    let text = match aside_if(is_large, || Measured::new(&bytes)) {
        Ok(text) => text,
        Err(fault) => return Ok(Err(fault)),
    };
    if text.weight() > reserved + VALUES_BYTES {
        // With no wait: two requests that each hold memory could wait for each other's.
        admission.reserve(text.weight(), Duration::ZERO).await?;
    }
    let empty = || Invalid::new(Value::Null, ErrorData::parse_error("Parse error: the body is empty", None));
    Ok(aside_if(is_large, || text.parse()).and_then(|parsed| parsed.map(|(json, _)| json).ok_or_else(empty)))
}

/// The body, and how much memory it may take.
async fn receive(
    mut body: Incoming,
    admission: &mut Admission,
    patience: Duration,
) -> Result<(Vec<u8>, usize), Refusal> {
    let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let (mut bytes, mut reserved, mut start) = (Vec::new(), SMALL_BYTES, Instant::now());
    let mut data = hyper::body::Bytes::new();
    loop {
        let known = declared.unwrap_or(bytes.len() + data.len());
        if known > MAX_BYTES {
            let reason = "The request is over the limit of 32 MiB. Write a large file in parts, with append_file.";
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
        if known > reserved {
            reserved = declared.unwrap_or(MAX_BYTES);
            admission.reserve(reserved, patience).await?;
            bytes.reserve_exact(known);
            start = Instant::now();
        }
        bytes.extend_from_slice(&data);
        let earned = Duration::from_secs((bytes.len() / LEAST_BYTES_PER_SECOND) as u64);
        match timeout_at((start + earned).min(Instant::now()) + patience, body.frame()).await {
            Ok(Some(Ok(frame))) => data = frame.into_data().unwrap_or_default(),
            Ok(None) => return Ok((bytes, reserved)),
            Ok(Some(Err(_))) => return Err(Refusal::new(StatusCode::BAD_REQUEST, "The request's body was cut short.")),
            Err(_) => return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "The request's body came too slowly.")),
        }
    }
}

/// Hands this thread's other connections to another while long work runs.
fn aside_if<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    if is_long { block_in_place(work) } else { work() }
}
