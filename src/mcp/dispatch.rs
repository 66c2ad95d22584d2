//! Answering an envelope, in the same way on stdio and over HTTP.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler, Service,
    model::{ErrorCode, RequestId, ServerResult},
    service::{RequestContext, RunningService, serve_directly},
    transport::Transport,
};
use tokio_util::sync::CancellationToken;

use super::{
    envelope::{Envelope, Request, Work},
    handler::Handler,
    message::{self, UnknownId},
};

const MAX_BATCH_REPLY_BYTES: usize = 32 << 20;

pub struct Dispatcher {
    pub handler: Handler,
    pub peer: Peer<RoleServer>,
    /// Cancels every request, as when the server stops. Unlike those that their client cancels, they are still answered.
    pub stop: CancellationToken,
    pub unknown_id: UnknownId,
}

pub struct Answer {
    /// Empty if the client has cancelled all that it asked for.
    pub json: Vec<u8>,
    /// The error of a request that is not in a batch.
    pub error: Option<ErrorCode>,
}

impl Dispatcher {
    /// Answers once `turn` has come, and gives the turn back to be held until the answer has been sent.
    pub async fn answer_in_turn<T>(self, envelope: Envelope, turn: impl Future<Output = T>) -> (Answer, Option<T>) {
        let tokens: Vec<_> = envelope.requests().map(|request| request.cancelled.clone()).collect();
        let all_cancelled = async {
            for token in &tokens {
                token.cancelled().await;
            }
        };
        // A call cancelled while it waits still reaches the handler, which logs it and runs nothing.
        let turn = tokio::select! {
            biased;
            turn = turn => Some(turn),
            () = all_cancelled => None,
        };
        (self.answer(envelope).await, turn)
    }

    /// The members of a batch run one after another, so that the size of its reply can be bounded.
    pub async fn answer(self, envelope: Envelope) -> Answer {
        let (mut json, mut error) = (Vec::new(), None);
        for (id, work) in envelope.members {
            let outcome = match work {
                Work::Settled(outcome) => *outcome,
                Work::Run(_) if json.len() >= MAX_BATCH_REPLY_BYTES => Err(ErrorData::invalid_request(
                    "The batch's replies are over 32 MiB, so this was not run. Send it again.",
                    None,
                )),
                Work::Run(request) => match Box::pin(self.run(*request)).await {
                    Some(outcome) => outcome,
                    None => continue,
                },
            };
            if envelope.is_batch {
                json.push(if json.is_empty() { b'[' } else { b',' });
            } else {
                error = outcome.as_ref().err().map(|error| error.code);
            }
            message::write_response(&mut json, &id, self.unknown_id, &outcome);
        }
        if envelope.is_batch && !json.is_empty() {
            json.push(b']');
        }
        Answer { json, error }
    }

    /// `None` if the client has cancelled the request, and so wants no response.
    async fn run(&self, request: Request) -> Option<Result<ServerResult, ErrorData>> {
        let Request { body, meta, cancelled, ticket } = request;
        // The reply is addressed here, under the client's own id, which may be of a kind that rmcp's cannot hold.
        let mut context = RequestContext::new(RequestId::Number(0), self.peer.clone());
        (context.meta, context.ct) = (meta, cancelled.clone());
        let outcome = AssertUnwindSafe(self.handler.handle_request(body, context)).catch_unwind().await;
        drop(ticket);
        let is_wanted = !cancelled.is_cancelled() || self.stop.is_cancelled();
        is_wanted.then(|| outcome.unwrap_or_else(|_| Err(ErrorData::internal_error("Internal error", None))))
    }
}

/// rmcp's view of a client, which every request needs. It lasts until it is dropped.
pub type PeerService = RunningService<RoleServer, NoRequests>;

/// `link` carries only the server's own requests and the answers to them.
pub fn start_peer(link: impl Transport<RoleServer> + 'static) -> PeerService {
    serve_directly(NoRequests, link, None)
}

pub struct NoRequests;

impl ServerHandler for NoRequests {}
