//! What one line or one POST holds: a message or a batch, sorted into what needs an answer and what does not.

use rmcp::{
    ErrorData,
    model::{ClientRequest, RequestMetaObject, ServerResult},
};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::{
    app,
    in_flight::{InFlight, Ticket},
    message::{self, Incoming, Invalid},
    tools,
};

const MAX_BATCH: usize = 100;

/// The rules in which stdio and HTTP differ.
pub trait Reception {
    fn allows_batch(&self) -> bool;
    fn in_flight(&self) -> &InFlight;
    /// Checks a request, and says what is to become of it.
    fn request(&mut self, id: &Value, method: String, params: Map<String, Value>) -> Result<Work, ErrorData>;
    /// Any notification but a cancellation.
    fn notification(&mut self, _method: &str) {}
    /// The client's answer to a request of the server's.
    fn answer(&mut self, _answer: Value) {}
}

pub enum Work {
    Run(Box<Request>),
    /// The outcome is known without running anything.
    Settled(Box<Result<ServerResult, ErrorData>>),
}

/// What answering takes, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Memory,
    Reads,
    Changes,
}

pub struct Request {
    pub body: ClientRequest,
    pub meta: RequestMetaObject,
    pub cancelled: CancellationToken,
    /// `None` if no notification can cancel it.
    pub ticket: Option<Ticket>,
}

impl Request {
    /// Cancelling `stop` cancels this request too.
    pub fn new(method: String, params: Map<String, Value>, stop: &CancellationToken) -> Result<Box<Self>, ErrorData> {
        let (body, meta) = message::typed_request(method, params)?;
        Ok(Box::new(Self { body, meta, cancelled: stop.child_token(), ticket: None }))
    }

    pub fn make_cancellable(&mut self, id: &Value, in_flight: &InFlight) {
        self.ticket = (self.access() != Access::Memory).then(|| in_flight.enter(id, self.cancelled.clone()));
    }

    pub fn access(&self) -> Access {
        let changes = |name: &str| name == app::PAGE_TOOL || tools::named(name).is_some_and(|tool| !tool.only_reads());
        match &self.body {
            ClientRequest::CallToolRequest(call) if changes(&call.params.name) => Access::Changes,
            ClientRequest::CallToolRequest(_) | ClientRequest::ReadResourceRequest(_) => Access::Reads,
            _ => Access::Memory,
        }
    }
}

pub struct Envelope {
    /// What needs an answer, each with the id to answer under.
    pub members: Vec<(Value, Work)>,
    pub is_batch: bool,
    /// Notifications included.
    pub messages: usize,
}

impl Envelope {
    /// Notifications and answers take effect here, and so never wait for a call.
    pub fn open(parsed: Result<Value, Invalid>, reception: &mut impl Reception) -> Self {
        let invalid = |reason| (vec![Incoming::Invalid(Invalid::request(reason))], false);
        let (messages, is_batch) = match parsed {
            Ok(Value::Array(_)) if !reception.allows_batch() => invalid("This protocol version has no batches"),
            Ok(Value::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
                (batch.into_iter().map(message::classify).collect(), true)
            }
            Ok(Value::Array(_)) => invalid("A batch holds 1 to 100 messages"),
            Ok(single) => (vec![message::classify(single)], false),
            Err(fault) => (vec![Incoming::Invalid(fault)], false),
        };
        let mut envelope = Self { members: Vec::new(), is_batch, messages: messages.len() };
        for message in messages {
            match message {
                Incoming::Request { id, method, params } => {
                    let work = reception.request(&id, method, params).unwrap_or_else(Work::failed);
                    envelope.members.push((id, work));
                }
                Incoming::Notification { method, params } if method == "notifications/cancelled" => {
                    params.get("requestId").into_iter().for_each(|id| reception.in_flight().cancel(id));
                }
                Incoming::Notification { method, .. } => reception.notification(&method),
                Incoming::Answer(answer) => reception.answer(answer),
                Incoming::Invalid(fault) => {
                    let (id, error) = fault.into_parts();
                    envelope.members.push((id, Work::failed(error)));
                }
            }
        }
        envelope
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.members.iter().filter_map(|(_, work)| if let Work::Run(request) = work { Some(&**request) } else { None })
    }

    pub fn access(&self) -> Access {
        self.requests().map(Request::access).max().unwrap_or(Access::Memory)
    }

    /// Has every request answered with `error`, and none run.
    pub fn refuse(&mut self, error: &ErrorData) {
        for (_, work) in self.members.iter_mut().filter(|(_, work)| matches!(work, Work::Run(_))) {
            *work = Work::failed(error.clone());
        }
    }
}

impl Work {
    fn failed(error: ErrorData) -> Self {
        Self::Settled(Box::new(Err(error)))
    }
}
