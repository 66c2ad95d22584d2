//! The routes, and the order of the checks on the way to a tool.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use hyper::{HeaderMap, Method, Request, StatusCode, body::Incoming, header, http::request::Parts};
use tokio::time::sleep;

use super::{
    Site, body,
    exchange::Exchange,
    hosts::allow_origin,
    response::{self, Refusal, Response},
    server::Server,
    subjects::METADATA,
    user::User,
};

const ENDPOINT: &str = "/mcp";
/// A client that ignores `Retry-After` would otherwise spend the server's time on refusals.
const PAUSE_BEFORE_429: Duration = Duration::from_millis(100);

pub async fn respond(server: &Server, request: Request<Incoming>, peer: SocketAddr) -> Response {
    let (request, body) = request.into_parts();
    // A load balancer asks by address, so this comes before the check of the host.
    if request.uri.path() == "/healthz" && matches!(request.method, Method::GET | Method::HEAD) {
        return match server.stopping.is_cancelled() {
            false => response::json(StatusCode::OK, r#"{"status":"ok"}"#),
            true => response::json(StatusCode::SERVICE_UNAVAILABLE, r#"{"status":"stopping"}"#),
        };
    }
    let site = server.site();
    let (origin, outcome) = match site.hosts.check(&request) {
        Ok(origin) => (origin, route(server, &site, request, body).await),
        Err(refusal) => (None, Err(refusal)),
    };
    let mut response = match outcome {
        Ok(response) => response,
        Err(refusal) => {
            // Clients probe for routes and methods as a matter of course.
            if !matches!(refusal.status, StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) {
                refusal.log(peer);
            }
            if refusal.status == StatusCode::TOO_MANY_REQUESTS {
                sleep(PAUSE_BEFORE_429).await;
            }
            refusal.into_response()
        }
    };
    if let Some(origin) = origin {
        allow_origin(origin, response.headers_mut());
    }
    response
}

async fn route(server: &Server, site: &Arc<Site>, request: Parts, body: Incoming) -> Result<Response, Refusal> {
    let not_found = || Refusal::new(StatusCode::NOT_FOUND, "There is nothing here. The MCP endpoint is /mcp.");
    match (&request.method, request.uri.path()) {
        (&Method::OPTIONS, _) => Ok(response::empty(StatusCode::NO_CONTENT)),
        (_, ENDPOINT) => {
            let user = site.identify(bearer(&request.headers)).await?;
            let outcome = call(server, site, &user, request, body).await;
            outcome.map_err(|mut refusal| {
                refusal.user = Some(user.name.clone());
                refusal
            })
        }
        (&Method::GET | &Method::HEAD, path) => {
            let (subjects, rest) = site.subjects.as_ref().zip(path.strip_prefix(METADATA)).ok_or_else(not_found)?;
            let is_ours = ["", ENDPOINT, subjects.verifier.provider.resource.path()].contains(&rest);
            is_ours.then(|| response::json(StatusCode::OK, subjects.metadata())).ok_or_else(not_found)
        }
        _ => Err(not_found()),
    }
}

async fn call(
    server: &Server,
    site: &Arc<Site>,
    user: &Arc<User>,
    request: Parts,
    body: Incoming,
) -> Result<Response, Refusal> {
    let mut admission = user.lasting.quota.admit()?;
    if request.method != Method::POST {
        let refusal =
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "This server keeps no sessions or streams. Use POST.");
        return Err(refusal.with_header(header::ALLOW, "POST"));
    }
    let kind = request.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "The Content-Type must be application/json."));
    }
    let workspace = user.workspace(&site.config, &site.process.shared).await?;
    let parsed = body::read(body, &mut admission, site.config.http.request_time).await?;
    Exchange::new(&server.calls, &request.headers, &user.lasting.in_flight).answer(parsed, workspace, admission).await
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let mut given = headers.get_all(header::AUTHORIZATION).iter();
    let (scheme, token) = given.next().filter(|_| given.next().is_none())?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
