//! stdin and stdout as async streams.
//!
//! tokio's own pair costs a thread switch for every read and write. So pipes, and the sockets that
//! Node clients pass, are polled directly. That takes the non-blocking mode, which belongs to the open
//! file and so to every program that shares it, such as the script that started batas. Linux can open a
//! pipe a second time, with a mode of its own. Anywhere else the mode is put back at the end.

pub use platform::open;
use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

#[cfg(not(unix))]
mod platform {
    use super::{Input, Output};

    pub struct Modes;

    pub fn open() -> (Input, Output, Modes) {
        (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()), Modes)
    }
}

#[cfg(unix)]
mod platform {
    use std::{
        io::{self, stdin, stdout},
        os::{
            fd::{AsFd, AsRawFd, BorrowedFd},
            unix::net,
        },
    };

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
    use tokio::net::{UnixStream, unix::pipe};

    use super::{super::socket_writer::SocketWriter, Input, Output};

    /// Gives stdin and stdout their first modes back when it is dropped.
    pub struct Modes {
        input: Option<OFlags>,
        output: Option<OFlags>,
    }

    impl Drop for Modes {
        fn drop(&mut self) {
            let _ = self.input.map(|flags| fcntl_setfl(stdin(), flags));
            let _ = self.output.map(|flags| fcntl_setfl(stdout(), flags));
        }
    }

    pub fn open() -> (Input, Output, Modes) {
        let modes = Modes { input: fcntl_getfl(stdin()).ok(), output: fcntl_getfl(stdout()).ok() };
        let options = pipe::OpenOptions::new();
        let input: Input = if let Ok(socket) = socket(stdin().as_fd()).and_then(UnixStream::from_std) {
            Box::new(socket)
        } else if let Ok(pipe) = second_way_to(stdin().as_fd()).and_then(|path| options.open_receiver(path)) {
            Box::new(pipe)
        } else if let Ok(pipe) = stdin().as_fd().try_clone_to_owned().and_then(pipe::Receiver::from_owned_fd) {
            Box::new(pipe)
        } else {
            Box::new(tokio::io::stdin())
        };
        let output: Output = if let Ok(socket) = socket(stdout().as_fd()) {
            Box::new(SocketWriter::Unwatched(socket))
        } else if let Ok(pipe) = second_way_to(stdout().as_fd()).and_then(|path| options.open_sender(path)) {
            Box::new(pipe)
        } else if let Ok(pipe) = stdout().as_fd().try_clone_to_owned().and_then(pipe::Sender::from_owned_fd) {
            Box::new(pipe)
        } else {
            Box::new(tokio::io::stdout())
        };
        (input, output, modes)
    }

    fn socket(fd: BorrowedFd) -> io::Result<net::UnixStream> {
        if FileType::from_raw_mode(fstat(fd)?.st_mode) != FileType::Socket {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let socket = net::UnixStream::from(fd.try_clone_to_owned()?);
        socket.set_nonblocking(true)?;
        Ok(socket)
    }

    /// Only for a pipe without a name: a named one that is opened after its writer has gone never reports its end.
    #[expect(clippy::disallowed_methods, reason = "the program's own streams")]
    fn second_way_to(fd: BorrowedFd) -> io::Result<String> {
        let path = format!("/proc/self/fd/{}", fd.as_raw_fd());
        let is_unnamed = cfg!(target_os = "linux") && std::fs::read_link(&path)?.to_string_lossy().starts_with("pipe:");
        if is_unnamed { Ok(path) } else { Err(io::ErrorKind::Unsupported.into()) }
    }
}
