//! The review's HTTP server: the page, and the page's requests.
//!
//! An open tab always has a request to `/stay` waiting. The server ends when the page says so, or when the last such
//! request has been dropped for longer than a reload takes.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use batas_changes::review::Review;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Method, Request, StatusCode,
    body::{Bytes, Incoming},
    header::{self, HeaderName, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::access::Access;
use crate::review_page::Page;

/// Enough to name a million files.
const MAX_REQUEST_BYTES: usize = 64 << 20;
const TIME_TO_RELOAD: Duration = Duration::from_secs(5);
/// Less than any browser waits for an answer.
const STAY: Duration = Duration::from_secs(120);
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

type Response = hyper::Response<Full<Bytes>>;

struct Server {
    review: Review,
    access: Access,
    page: Page,
    /// How many tabs are open.
    tabs: watch::Sender<usize>,
    finished: CancellationToken,
}

pub async fn serve(listener: std::net::TcpListener, access: Access, review: Review) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let (tabs, finished) = (watch::Sender::new(0), CancellationToken::new());
    let server = Arc::new(Server { review, access, page: Page::for_a_browser(), tabs, finished });
    let connections = TaskTracker::new();
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(connections.spawn(converse(stream, Arc::clone(&server)))),
                // Such as too many open files, which passes.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = server.finished.cancelled() => {}
        () = last_tab_closed(server.tabs.subscribe()) => server.finished.cancel(),
    }
    connections.close();
    let _ = timeout(TIME_TO_CLOSE, connections.wait()).await;
    Ok(())
}

async fn last_tab_closed(mut tabs: watch::Receiver<usize>) {
    let _ = tabs.changed().await;
    loop {
        let _ = tabs.wait_for(|count| *count == 0).await;
        if timeout(TIME_TO_RELOAD, tabs.changed()).await.is_err() {
            return;
        }
    }
}

async fn converse(stream: TcpStream, server: Arc<Server>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| {
        let server = Arc::clone(&server);
        async move { Ok::<_, Infallible>(respond(server, request).await) }
    });
    let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service);
    let mut connection = std::pin::pin!(connection);
    tokio::select! {
        _ = &mut connection => return,
        () = server.finished.cancelled() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

async fn respond(server: Arc<Server>, request: Request<Incoming>) -> Response {
    let (request, body) = request.into_parts();
    let (access, headers) = (&server.access, &request.headers);
    if !access.is_own_host(headers) {
        return refusal(StatusCode::FORBIDDEN, "The Host header is not this server's address.");
    }
    match (&request.method, request.uri.path()) {
        (&Method::GET, "/") => {
            let mut response = response("text/html; charset=utf-8", server.page.html.clone());
            let policy = HeaderValue::from_str(&server.page.policy).expect("the policy is ASCII");
            response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
            return response;
        }
        (&Method::POST, "/enter" | "/stay" | "/ask") => {}
        _ => return refusal(StatusCode::NOT_FOUND, "There is no such page."),
    }
    if !access.is_own_origin(headers) {
        return refusal(StatusCode::FORBIDDEN, "The Origin header is not the review page's.");
    }
    if request.uri.path() == "/enter" {
        return match access.enter(headers) {
            Some(secret) => answer(&json!({"secret": secret})),
            None => refusal(StatusCode::UNAUTHORIZED, "This link is wrong, or has been used. Run batas review again."),
        };
    }
    if !access.has_secret(headers) {
        return refusal(StatusCode::UNAUTHORIZED, "Open the whole link that batas review printed. It works once.");
    }
    let Ok(body) = Limited::new(body, MAX_REQUEST_BYTES).collect().await else {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, "The request is over 64 MiB, or was cut short.");
    };
    if request.uri.path() == "/stay" {
        let _tab = OpenTab::new(&server.tabs);
        sleep(STAY).await;
        return answer(&json!({}));
    }
    let Ok(request) = serde_json::from_slice(&body.to_bytes()) else {
        return refusal(StatusCode::BAD_REQUEST, "The request is not JSON.");
    };
    let work = move || {
        let response = answer(&server.review.answer(request));
        if server.review.is_finished() {
            server.finished.cancel();
        }
        response
    };
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR, "batas failed. Its terminal says how."))
}

/// Counts a tab until its request is answered or dropped.
struct OpenTab<'a>(&'a watch::Sender<usize>);

impl<'a> OpenTab<'a> {
    fn new(tabs: &'a watch::Sender<usize>) -> Self {
        tabs.send_modify(|count| *count += 1);
        Self(tabs)
    }
}

impl Drop for OpenTab<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

fn answer(value: &Value) -> Response {
    response("application/json", value.to_string())
}

fn refusal(status: StatusCode, reason: &str) -> Response {
    let mut response = answer(&json!({"error": reason}));
    *response.status_mut() = status;
    response
}

fn response(content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(Full::from(body));
    for (name, value) in [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
