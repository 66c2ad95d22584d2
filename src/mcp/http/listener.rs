//! The server's life: accepting connections, reloading, and stopping.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    task::spawn_blocking,
    time::{interval, sleep, timeout},
};
use tokio_util::task::TaskTracker;

use super::{
    Site, connection,
    server::Server,
    signals::{Reloads, Stops},
};
use crate::{failure::Failure, settings::Flags};

const MAX_CONNECTIONS: usize = 10_000;
const UPKEEP: Duration = Duration::from_secs(300);
/// How long calls in flight get to finish, and then to notice that they are cancelled.
const DRAIN: Duration = Duration::from_secs(30);
const LAST_WAIT: Duration = Duration::from_secs(2);

/// Serves until it is told to stop, and then finishes the calls in flight.
pub async fn serve(listener: std::net::TcpListener, site: Site, flags: &Flags) -> io::Result<()> {
    let (mut stops, reloads) = (Stops::listen()?, Reloads::listen()?);
    let address = listener.local_addr()?;
    listener.set_nonblocking(true)?;
    // The standard library's backlog of 128 drops connections when hundreds arrive together.
    #[cfg(unix)]
    let _ = rustix::net::listen(&listener, 4096);
    let listener = TcpListener::from_std(listener)?;
    let server = Arc::new(Server::new(site));
    tokio::spawn(reload_when_asked(Arc::clone(&server), reloads, flags.clone()));
    tokio::spawn(keep_up(Arc::clone(&server)));
    if !address.ip().is_loopback() {
        tracing::warn!(event = "no-tls", "batas speaks plain HTTP: only a proxy that adds TLS should reach {address}");
    }
    let users = server.site().config.users.len();
    tracing::info!(event = "listening", %address, users, "serving http://{address}/mcp");

    let connections = TaskTracker::new();
    tokio::select! {
        () = accept(&listener, &server, &connections) => {}
        () = stops.next() => {}
    }
    server.stopping.cancel();
    close(listener, &server, &connections);
    tracing::info!(event = "stopping", calls = server.calls.tasks.len(), "finishing the calls in flight");
    connections.close();
    server.calls.tasks.close();
    let mut finished = pin!(async {
        connections.wait().await;
        server.calls.tasks.wait().await;
    });
    let in_time = tokio::select! {
        outcome = timeout(DRAIN, &mut finished) => outcome.is_ok(),
        () = stops.next() => false,
    };
    if !in_time {
        server.calls.abort.cancel();
        let _ = timeout(LAST_WAIT, finished).await;
    }
    tracing::info!(event = "stopped", drained = in_time, "stopped");
    Ok(())
}

async fn accept(listener: &TcpListener, server: &Arc<Server>, connections: &TaskTracker) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let serving = connection::serve(stream, peer, Arc::clone(server));
                connections.spawn(async move {
                    serving.await;
                    drop(place);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::error!(event = "accept-failed", "cannot accept a connection: {error}");
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// Serves what the kernel has already accepted, which closing would otherwise reset.
fn close(listener: TcpListener, server: &Arc<Server>, connections: &TaskTracker) {
    let Ok(listener) = listener.into_std() else { return };
    let next = || -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = listener.accept()?;
        stream.set_nonblocking(true)?;
        Ok((TcpStream::from_std(stream)?, peer))
    };
    for (stream, peer) in std::iter::from_fn(|| next().ok()).take(MAX_CONNECTIONS) {
        connections.spawn(connection::serve(stream, peer, Arc::clone(server)));
    }
}

async fn reload_when_asked(server: Arc<Server>, mut reloads: Reloads, flags: Flags) {
    loop {
        reloads.next().await;
        let (old, flags) = (server.site(), flags.clone());
        match spawn_blocking(move || old.reloaded(&flags)).await.unwrap_or_else(|error| Err(Failure::runtime(error))) {
            Ok(site) => {
                let site = Arc::new(site);
                server.set_site(Arc::clone(&site));
                tracing::info!(event = "reloaded", users = site.config.users.len(), "the new config is in force");
                tokio::spawn(async move { site.keep_up().await });
            }
            Err(failure) => tracing::error!(event = "reload-failed", "the old config stays in force: {failure}"),
        }
    }
}

async fn keep_up(server: Arc<Server>) {
    let mut ticks = interval(UPKEEP);
    loop {
        ticks.tick().await;
        server.site().keep_up().await;
    }
}
