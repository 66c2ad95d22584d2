//! What happens to each line from the client. Nothing here waits for a call, so that
//! cancellations and answers about Roots always get through.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use rmcp::{
    ErrorData, ServerHandler,
    model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, InitializeRequestParams, ProtocolVersion},
};
use serde_json::{Map, Value};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    lines::Received,
    outbox::{Outbox, PeerLink},
    queue::{Queue, Room},
};
use crate::{
    failure::Failure,
    mcp::{
        dispatch::{self, Dispatcher, PeerService},
        envelope::{Access, Envelope, Reception, Request, Work},
        handler::Handler,
        in_flight::InFlight,
        message::{self, Invalid, Measured, UnknownId},
        order::Order,
        roots::{Roots, RoundTrip},
    },
    workspace::Workspace,
};

const MAX_UNREAD_ANSWERS: usize = 64;
/// Recovery starts a thread, which is not to delay the first reply.
const HANDSHAKE: Duration = Duration::from_millis(50);
const BUSY: ErrorCode = ErrorCode(-32000);

pub struct Connection {
    handler: Handler,
    rmcp: PeerService,
    answers: mpsc::Sender<ClientJsonRpcMessage>,
    outbox: Outbox,
    queue: Queue,
    order: Order,
    in_flight: InFlight,
    stop: CancellationToken,
    roots: Arc<Roots>,
    tasks: TaskTracker,
    /// Whether the client has settled on 2026-07-28 or later, where every request names its version.
    is_stateless: bool,
    unknown_id: UnknownId,
    /// The Roots that came with the line that is being received.
    named_roots: Option<Vec<String>>,
    /// Set once the server can be of no use to this client.
    failure: Option<Failure>,
}

impl Connection {
    pub fn new(workspace: Arc<Workspace>, outbox: Outbox) -> Self {
        let for_progress = outbox.clone();
        let handler = Handler {
            workspace: Arc::clone(&workspace),
            notify: Some(Arc::new(move |json| for_progress.send_if_room(json))),
            reviews: Some(Arc::default()),
        };
        let (answers, unread) = mpsc::channel(MAX_UNREAD_ANSWERS);
        let rmcp = dispatch::start_peer(PeerLink { outbox: outbox.clone(), answers: unread });
        let order = Order::default();
        let roots = Arc::new(Roots::new(Arc::clone(&workspace), rmcp.peer().clone(), order.clone()));
        tokio::spawn(sleep(HANDSHAKE).then(|()| workspace.recover()));
        Self {
            handler,
            rmcp,
            answers,
            outbox,
            queue: Queue::default(),
            order,
            in_flight: InFlight::default(),
            stop: CancellationToken::new(),
            roots,
            tasks: TaskTracker::new(),
            is_stateless: false,
            unknown_id: UnknownId::Null,
            named_roots: None,
            failure: None,
        }
    }

    /// Fails only if the server can be of no use to this client.
    pub async fn receive(&mut self, line: Received) -> Result<(), Failure> {
        let Some((parsed, bytes)) = parse(line) else { return Ok(()) };
        let mut envelope = Envelope::open(parsed, self);
        let named_roots = self.named_roots.take();
        if envelope.access() != Access::Memory {
            if let Some(room) = self.queue.accept(envelope.members.len(), bytes) {
                self.run_in_order(envelope, named_roots, room);
                return self.failure.take().map_or(Ok(()), Err);
            }
            let reason = "The server is busy: too many requests are waiting. Send this one again later.";
            envelope.refuse(&ErrorData::new(BUSY, reason, None));
        }
        if !envelope.members.is_empty() {
            let messages = envelope.members.len();
            self.outbox.send_later(self.dispatcher().answer(envelope).map(|answer| answer.json), messages, bytes).await;
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn cancel_all(&self) {
        self.stop.cancel();
    }

    /// Waits for everything accepted. No answer about Roots can come any more, so none is waited for.
    pub async fn finish(self) {
        drop(self.answers);
        self.tasks.close();
        self.tasks.wait().await;
        self.handler.workspace.recover().await;
        let _ = self.rmcp.cancel().await;
    }

    fn run_in_order(&self, envelope: Envelope, named_roots: Option<Vec<String>>, room: Room) {
        let room = Arc::new(room);
        // A task of its own, since later calls with the same Roots rely on it even if this one is cancelled.
        if let Some(update) = named_roots.and_then(|uris| self.roots.update_to(uris)) {
            let room = Arc::clone(&room);
            self.tasks.spawn(update.map(|()| drop(room)));
        }
        // A batch goes alone, so that only one reply of its size is ever held.
        let turn = if envelope.is_batch || envelope.access() == Access::Changes {
            self.order.alone().left_future()
        } else {
            self.order.beside_others().right_future()
        };
        let (dispatcher, outbox) = (self.dispatcher(), self.outbox.clone());
        self.tasks.spawn(async move {
            let (answer, turn) = dispatcher.answer_in_turn(envelope, turn).await;
            drop(room);
            if !answer.json.is_empty() {
                outbox.send_in_turn(answer.json, turn);
            }
        });
    }

    fn dispatcher(&self) -> Dispatcher {
        Dispatcher {
            handler: self.handler.clone(),
            peer: self.rmcp.peer().clone(),
            stop: self.stop.clone(),
            unknown_id: self.unknown_id,
        }
    }

    fn check_era(&mut self, request: &Request) -> Result<(), ErrorData> {
        match (&request.body, request.meta.protocol_version()) {
            (ClientRequest::InitializeRequest(handshake), _) => self.shake_hands(&handshake.params)?,
            (ClientRequest::DiscoverRequest(_), _) => {}
            (_, Some(version)) => {
                self.is_stateless |= version == ProtocolVersion::V_2026_07_28 && self.rmcp.peer().peer_info().is_none();
            }
            (_, None) if self.is_stateless => {
                return Err(ErrorData::invalid_params(
                    "On this connection a request names its protocol version in _meta",
                    None,
                ));
            }
            (_, None) => {}
        }
        if let Some(version) = request.meta.protocol_version().filter(|_| self.rmcp.peer().peer_info().is_none()) {
            self.unknown_id = UnknownId::in_version(version.as_str());
        }
        Ok(())
    }

    /// Takes effect before the next line is looked at, whenever the reply is written.
    fn shake_hands(&mut self, client: &InitializeRequestParams) -> Result<(), ErrorData> {
        let mut client = client.clone();
        client.protocol_version = self.handler.negotiate_initialize(&client)?.protocol_version;
        (self.is_stateless, self.unknown_id) = (false, UnknownId::in_version(client.protocol_version.as_str()));
        self.rmcp.peer().set_peer_info(client);
        Ok(())
    }
}

impl Reception for Connection {
    fn allows_batch(&self) -> bool {
        true
    }

    fn in_flight(&self) -> &InFlight {
        &self.in_flight
    }

    fn request(&mut self, id: &Value, method: String, mut params: Map<String, Value>) -> Result<Work, ErrorData> {
        let input_responses = params.remove("inputResponses");
        let mut request = Request::new(method, params, &self.stop)?;
        self.check_era(&request)?;
        if request.access() != Access::Memory {
            match self.roots.round_trip(&request.meta, input_responses)? {
                RoundTrip::NotNeeded => {}
                RoundTrip::Ask(question) => return Ok(Work::Settled(Box::new(Ok(*question)))),
                RoundTrip::Named(uris) => self.named_roots = Some(uris),
            }
        }
        request.make_cancellable(id, &self.in_flight);
        Ok(Work::Run(request))
    }

    fn notification(&mut self, method: &str) {
        if !matches!(method, "notifications/initialized" | "notifications/roots/list_changed") {
            return;
        }
        let settings = &self.handler.workspace.settings;
        let has_nothing = !settings.has_directories && settings.notes.is_none();
        if has_nothing && self.rmcp.peer().peer_info().is_some() && !self.roots.apply_here() {
            self.failure = Some(Failure::runtime(
                "no directories were given, and the client has no Roots. Start batas with the directories that it may use.",
            ));
        } else if let Some(update) = self.roots.update() {
            self.tasks.spawn(update);
        }
    }

    fn answer(&mut self, answer: Value) {
        if let Ok(answer) = serde_json::from_value(answer) {
            let _ = self.answers.try_send(answer);
        }
    }
}

/// A line's JSON or its fault, and the memory that either takes; `None` for a blank line.
fn parse(line: Received) -> Option<(Result<Value, Invalid>, usize)> {
    let fault = match line {
        Received::Whole(line) => match Measured::new(&line).and_then(|measured| measured.parse()) {
            Ok(parsed) => return parsed.map(|(json, bytes)| (Ok(json), bytes)),
            Err(fault) => fault,
        },
        Received::TooLong { head, tail } => {
            let reason = "The message is over the limit of 32 MiB. Write a large file in parts, with append_file.";
            Invalid::new(message::salvage_id(&head, &tail), ErrorData::invalid_request(reason, None))
        }
    };
    let bytes = fault.weight();
    Some((Err(fault), bytes))
}
