//! One TCP connection, with the limits on a slow client.

use std::{convert::Infallible, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use hyper::{
    header::{CONNECTION, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncWriteExt, copy, sink},
    net::TcpStream,
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutWriter;

use super::{routes, server::Server};

/// Also the limit on a request's headers.
const BUFFER_BYTES: usize = 64 * 1024;
/// While stopping, a request may be on its way over a connection that looks idle.
const IDLE_GRACE: Duration = Duration::from_secs(1);
const LINGER: Duration = Duration::from_secs(2);

pub async fn serve(mut stream: TcpStream, peer: SocketAddr, server: Arc<Server>) {
    let _ = stream.set_nodelay(true);
    converse(&mut stream, peer, &server).await;
    // Closing with a refused body unread would reset the connection before the client reads the refusal.
    if stream.shutdown().await.is_ok() {
        let _ = timeout(LINGER, copy(&mut stream, &mut sink())).await;
    }
}

async fn converse(stream: &mut TcpStream, peer: SocketAddr, server: &Arc<Server>) {
    let patience = server.site().config.http.request_time;
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(patience));
    // A token of its own, since every connection would contend for the one of the server.
    let stopping = &server.stopping.child_token();
    let service = service_fn(|request| async move {
        let mut response = routes::respond(server, request, peer).await;
        if stopping.is_cancelled() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok::<_, Infallible>(response)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .max_buf_size(BUFFER_BYTES)
            // Otherwise a reply may be copied, and would give up its turn before it is sent.
            .writev(true)
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
    );
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = async { stopping.cancelled().await; sleep(IDLE_GRACE).await } => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = connection.await;
}
