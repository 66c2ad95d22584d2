//! Writing to a socket that the runtime watches only while it is full.
//!
//! A watched socket wakes the server whenever the client has read a reply, only to say that there is room. The client's
//! own read waits for that wake-up to be sent.

use std::{
    io::{self, ErrorKind, Write},
    mem,
    os::unix::net::UnixStream,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::io::AsyncWrite;

pub enum SocketWriter {
    /// It must be in non-blocking mode.
    Unwatched(UnixStream),
    Watched(tokio::net::UnixStream),
    /// The runtime could not take the socket, or give it back.
    Lost,
}

impl AsyncWrite for SocketWriter {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let mut watched = match mem::replace(&mut *self, Self::Lost) {
            Self::Unwatched(mut socket) => match socket.write(bytes) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => tokio::net::UnixStream::from_std(socket)?,
                outcome => {
                    *self = Self::Unwatched(socket);
                    return Poll::Ready(outcome);
                }
            },
            Self::Watched(socket) => socket,
            Self::Lost => return Poll::Ready(Err(ErrorKind::BrokenPipe.into())),
        };
        let outcome = Pin::new(&mut watched).poll_write(cx, bytes);
        *self = if outcome.is_ready() { Self::Unwatched(watched.into_std()?) } else { Self::Watched(watched) };
        outcome
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
