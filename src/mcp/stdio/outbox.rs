//! Everything that goes to stdout, one whole line at a time.
//!
//! A client may send much before it reads anything, and what waits for it must stay small. The reply to
//! a call keeps that call's turn until it is written, so only a few can wait. Any other reply, such as
//! the list of tools, is not made until it can be written, and meanwhile costs only its request.

use std::{io, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::AsyncWriteExt,
    sync::{
        OwnedSemaphorePermit, Semaphore,
        mpsc::{self, Receiver, UnboundedSender},
    },
};

use super::streams::Output;
use crate::mcp::order::Turn;

/// Only a client that sends this much and reads no reply makes the reader wait.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// About what a waiting message takes besides its content.
const MESSAGE_BYTES: usize = 1024;

struct Outgoing {
    json: BoxFuture<'static, Vec<u8>>,
    /// A turn, or a share of the waiting bytes. Held until the line is written.
    _room: Option<OwnedSemaphorePermit>,
}

#[derive(Clone)]
pub struct Outbox {
    sender: UnboundedSender<Outgoing>,
    bytes: Arc<Semaphore>,
}

impl Outbox {
    /// The future writes until every `Outbox` is dropped, or the client stops listening.
    pub fn new(mut output: Output) -> (Self, impl Future<Output = io::Result<()>>) {
        let (sender, mut waiting) = mpsc::unbounded_channel();
        let writing = async move {
            while let Some(Outgoing { json, _room }) = waiting.recv().await {
                let mut line = json.await;
                if !line.is_empty() {
                    line.push(b'\n');
                    output.write_all(&line).await?;
                    output.flush().await?;
                }
            }
            Ok(())
        };
        (Self { sender, bytes: Arc::new(Semaphore::new(MAX_WAITING_BYTES)) }, writing)
    }

    pub fn send_in_turn(&self, json: Vec<u8>, turn: Option<Turn>) {
        self.push(std::future::ready(json), turn);
    }

    /// `json` is awaited just before it is written, so it must wait for nothing. Until then it holds
    /// `bytes` of `messages` requests.
    pub async fn send_later(
        &self,
        json: impl Future<Output = Vec<u8>> + Send + 'static,
        messages: usize,
        bytes: usize,
    ) {
        let room = Arc::clone(&self.bytes).acquire_many_owned(share(messages, bytes)).await;
        self.push(json, room.ok());
    }

    /// For what may be left out, such as progress.
    pub fn send_if_room(&self, json: Vec<u8>) {
        if let Ok(room) = Arc::clone(&self.bytes).try_acquire_many_owned(share(1, json.len())) {
            self.push(std::future::ready(json), Some(room));
        }
    }

    fn push(&self, json: impl Future<Output = Vec<u8>> + Send + 'static, room: Option<OwnedSemaphorePermit>) {
        let _ = self.sender.send(Outgoing { json: json.boxed(), _room: room });
    }
}

fn share(messages: usize, bytes: usize) -> u32 {
    (messages * MESSAGE_BYTES + bytes).min(MAX_WAITING_BYTES) as u32
}

/// The transport of rmcp's peer, which carries the server's own requests out, and the client's answers back.
pub struct PeerLink {
    pub outbox: Outbox,
    pub answers: Receiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for PeerLink {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outbox = self.outbox.clone();
        async move {
            let json = serde_json::to_vec(&message)?;
            let bytes = json.len();
            outbox.send_later(std::future::ready(json), 1, bytes).await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.answers.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
