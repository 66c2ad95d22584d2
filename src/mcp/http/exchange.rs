//! Answering the message, or the batch, in one POST.

use std::{io, sync::Arc};

use futures_util::FutureExt;
use hyper::{HeaderMap, StatusCode, body::Bytes};
use rmcp::{
    ErrorData, RoleServer,
    model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::{Map, Value};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    body::Parsed,
    headers::{self, Era},
    progress,
    quota::Admission,
    response::{self, Refusal, Response},
};
use crate::{
    mcp::{
        dispatch::{self, Dispatcher, PeerService},
        envelope::{Access, Envelope, Reception, Request, Work},
        handler::Handler,
        in_flight::InFlight,
        message,
        order::Turn,
    },
    workspace::Workspace,
};

/// The calls of all users.
pub struct Calls {
    pub tasks: TaskTracker,
    pub abort: CancellationToken,
    /// Stands for every client. No handshake is noted in it, so it holds nothing of any.
    anybody: PeerService,
}

impl Calls {
    pub fn new() -> Self {
        Self { tasks: TaskTracker::new(), abort: CancellationToken::new(), anybody: dispatch::start_peer(NoLink) }
    }
}

/// One POST of one user.
pub struct Exchange<'a> {
    calls: &'a Calls,
    headers: &'a HeaderMap,
    in_flight: &'a InFlight,
    /// Cancelled when the connection closes, or the server gives up waiting.
    stop: CancellationToken,
    era: Era,
}

/// A reply counts against its user until it has been sent, so that unread ones cannot pile up.
struct Unsent {
    json: Vec<u8>,
    _admission: Admission,
    _turn: Option<Turn>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

impl<'a> Exchange<'a> {
    pub fn new(calls: &'a Calls, headers: &'a HeaderMap, in_flight: &'a InFlight) -> Self {
        Self { calls, headers, in_flight, stop: calls.abort.child_token(), era: Era::Handshake }
    }

    pub async fn answer(
        mut self,
        parsed: Parsed,
        workspace: Arc<Workspace>,
        admission: Admission,
    ) -> Result<Response, Refusal> {
        let envelope = Envelope::open(parsed, &mut self);
        admission.count_requests(envelope.messages - 1)?;
        if envelope.members.is_empty() {
            return Ok(response::empty(StatusCode::ACCEPTED));
        }
        let takes_events = || headers::accepts_events(self.headers);
        let wants_progress = envelope.requests().any(|request| request.meta.get_progress_token().is_some());
        let (notify, notifications) = (wants_progress && takes_events()).then(progress::channel).unzip();
        let dispatcher = Dispatcher {
            handler: Handler { workspace, notify, reviews: None },
            peer: self.calls.anybody.peer().clone(),
            stop: self.stop.clone(),
            unknown_id: headers::unknown_id(self.headers),
        };
        let mut answering = Box::pin(self.until_dropped(run(dispatcher, envelope, admission, self.era)));
        let (status, json) = match notifications {
            None => answering.await,
            Some(mut notifications) => tokio::select! {
                answer = &mut answering => answer,
                Some(first) = notifications.recv() => {
                    return Ok(progress::events(first, notifications, answering.map(|(_, json)| json)));
                }
            },
        };
        Ok(match json.is_empty() {
            false => response::json(status, json),
            true if takes_events() => progress::no_events(),
            true => response::empty(StatusCode::ACCEPTED),
        })
    }

    /// A closed connection drops this future. That cancels `work`, which goes on as a task of its own
    /// until it has abandoned its change and written its audit line.
    fn until_dropped<F>(&self, work: F) -> impl Future<Output = F::Output> + use<F>
    where
        F: Future<Output = (StatusCode, Bytes)> + Send + 'static,
    {
        let (guard, task) = (self.stop.clone().drop_guard(), self.calls.tasks.spawn(work));
        async move {
            let answer = task.await;
            guard.disarm();
            answer.unwrap_or_else(|_| {
                let error = ErrorData::internal_error("Internal error", None);
                (StatusCode::INTERNAL_SERVER_ERROR, message::error_without_id(error).into())
            })
        }
    }
}

impl Reception for Exchange<'_> {
    fn allows_batch(&self) -> bool {
        headers::allows_batch(self.headers)
    }

    fn in_flight(&self) -> &InFlight {
        self.in_flight
    }

    fn request(&mut self, id: &Value, method: String, params: Map<String, Value>) -> Result<Work, ErrorData> {
        self.era = headers::check(self.headers, &method, &params)?;
        let mut request = Request::new(method, params, &self.stop)?;
        headers::check_meta(self.era, &request.meta)?;
        // From 2026-07-28 on, only closing the connection cancels a request.
        if self.era == Era::Handshake {
            request.make_cancellable(id, self.in_flight);
        }
        Ok(Work::Run(request))
    }
}

async fn run(dispatcher: Dispatcher, envelope: Envelope, admission: Admission, era: Era) -> (StatusCode, Bytes) {
    let is_malformed = !envelope.is_batch && envelope.requests().next().is_none();
    let (answer, turn) = match envelope.access() {
        Access::Memory => (dispatcher.answer(envelope).await, None),
        _ => dispatcher.answer_in_turn(envelope, admission.turn()).await,
    };
    let status = match (era, answer.error) {
        _ if is_malformed => StatusCode::BAD_REQUEST,
        (Era::Stateless, Some(ErrorCode::METHOD_NOT_FOUND)) => StatusCode::NOT_FOUND,
        (Era::Stateless, Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY)) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    };
    (status, Bytes::from_owner(Unsent { json: answer.json, _admission: admission, _turn: turn }))
}

/// Over HTTP the server asks nothing of a client.
struct NoLink;

impl Transport<RoleServer> for NoLink {
    type Error = io::Error;

    fn send(&mut self, _: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        std::future::pending().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
