//! HTTP responses, and refusals that never reach a tool.

use std::{
    borrow::Cow,
    convert::Infallible,
    net::SocketAddr,
    num::NonZeroU32,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http_body_util::{Either, Full, combinators::UnsyncBoxBody};
use hyper::{
    StatusCode,
    body::Bytes,
    header::{CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER},
};
use rmcp::{ErrorData, model::ErrorCode};

use crate::mcp::message;

pub type Body = Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>;
pub type Response = hyper::Response<Body>;

const REFUSED: ErrorCode = ErrorCode(-32000);
const LOGGED_PER_SECOND: NonZeroU32 = NonZeroU32::new(20).unwrap();

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Either::Left(Full::default()));
    *response.status_mut() = status;
    response
}

pub fn json(status: StatusCode, json: impl Into<Bytes>) -> Response {
    with_body(status, "application/json", Either::Left(Full::new(json.into())))
}

pub fn with_body(status: StatusCode, kind: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Its reason goes to the log as well as to the client, so it repeats nothing from the request.
pub struct Refusal {
    pub status: StatusCode,
    reason: Cow<'static, str>,
    header: Option<Box<(HeaderName, HeaderValue)>>,
    pub user: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { status, reason: reason.into(), header: None, user: None }
    }

    /// Every limit here frees up within about a second.
    pub fn for_now(status: StatusCode, reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(status, reason).with_header(RETRY_AFTER, "1")
    }

    pub fn with_header(self, name: HeaderName, value: &str) -> Self {
        Self { header: value.parse().ok().map(|value| Box::new((name, value))), ..self }
    }

    /// Anyone can cause refusals, so only so many are logged, each with the count of those left out.
    pub fn log(&self, peer: SocketAddr) {
        static ALLOWANCE: LazyLock<DefaultDirectRateLimiter> =
            LazyLock::new(|| RateLimiter::direct(Quota::per_second(LOGGED_PER_SECOND)));
        static UNLOGGED: AtomicU64 = AtomicU64::new(0);
        if ALLOWANCE.check().is_err() {
            UNLOGGED.fetch_add(1, Ordering::Relaxed);
            return;
        }
        let unlogged = Some(UNLOGGED.swap(0, Ordering::Relaxed)).filter(|count| *count > 0);
        let (status, user) = (self.status.as_u16(), self.user.as_deref());
        tracing::warn!(event = "refused", status, user, %peer, unlogged, "{}", self.reason);
    }

    pub fn into_response(self) -> Response {
        let error = ErrorData::new(REFUSED, self.reason, None);
        let mut response = json(self.status, message::error_without_id(error));
        response.headers_mut().extend(self.header.map(|header| *header));
        response
    }
}
