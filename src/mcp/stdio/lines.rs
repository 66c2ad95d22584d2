//! Reading one message a line, in bounded memory.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

const MAX_LINE_BYTES: usize = 32 * 1024 * 1024;
/// How much of each end of an over-long line is kept, to find its id in.
const END_BYTES: usize = 1024;

pub enum Received {
    Whole(Vec<u8>),
    TooLong { head: Vec<u8>, tail: Vec<u8> },
}

/// `None` at the end of input. A last line needs no line end.
pub async fn next(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Received>> {
    let mut line = Vec::new();
    if input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
        return Ok(None);
    }
    if line.len() <= MAX_LINE_BYTES || line.ends_with(b"\n") {
        return Ok(Some(Received::Whole(line)));
    }
    let head = line[..END_BYTES].to_vec();
    loop {
        line.drain(..line.len().saturating_sub(END_BYTES));
        if line.ends_with(b"\n") || input.take(1 << 20).read_until(b'\n', &mut line).await? == 0 {
            return Ok(Some(Received::TooLong { head, tail: line }));
        }
    }
}
