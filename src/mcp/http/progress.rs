//! What the server says before a call's answer, as a stream of events.

use std::{convert::Infallible, future::ready, sync::Arc};

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::{
    StatusCode,
    body::{Bytes, Frame},
    header::HeaderValue,
};
use tokio::sync::mpsc::{self, Receiver};

use super::response::{self, Response};
use crate::mcp::handler::Notify;

/// Progress that a slow client has not read is dropped, rather than kept or waited for.
const MAX_UNSENT: usize = 4;
const EVENTS: &str = "text/event-stream";

/// A way to notify a client, and the notifications sent that way.
pub fn channel() -> (Notify, Receiver<Bytes>) {
    let (sender, receiver) = mpsc::channel(MAX_UNSENT);
    (Arc::new(move |json| drop(sender.try_send(Bytes::from(json)))), receiver)
}

/// `first`, further notifications as they come, and the answer if there is one. Dropping the body drops `answer`.
pub fn events(
    first: Bytes,
    mut notifications: Receiver<Bytes>,
    answer: impl Future<Output = Bytes> + Send + 'static,
) -> Response {
    let later = stream::poll_fn(move |cx| notifications.poll_recv(cx));
    let messages =
        stream::iter([first]).chain(later).chain(stream::once(answer)).filter(|json| ready(!json.is_empty()));
    let parts =
        messages.flat_map(|json| stream::iter([Bytes::from("event: message\ndata: "), json, Bytes::from("\n\n")]));
    let body = StreamBody::new(parts.map(|part| Ok::<_, Infallible>(Frame::data(part)))).boxed_unsync();
    let mut response = response::with_body(StatusCode::OK, EVENTS, Either::Right(body));
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// A stream that ends at once, which is how a cancelled request is left without a response.
pub fn no_events() -> Response {
    response::with_body(StatusCode::OK, EVENTS, Either::Left(Full::default()))
}
