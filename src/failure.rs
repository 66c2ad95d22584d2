//! Why the program stops, and with which status.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    /// The flags or the config are wrong: status 2.
    pub fn usage(message: impl Display) -> Self {
        Self { message: message.to_string(), status: 2 }
    }

    /// What was asked for could not be done: status 1.
    pub fn runtime(message: impl Display) -> Self {
        Self { message: message.to_string(), status: 1 }
    }

    pub fn report(self) -> ExitCode {
        crate::stderr::write(format!("error: {}\n", self.message));
        ExitCode::from(self.status)
    }
}

/// Prints to stdout, in colour only on a terminal. A reader that has gone, as `head` does, is no failure.
pub fn print(text: &str) -> Result<ExitCode, Failure> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::runtime(error)),
        _ => Ok(ExitCode::SUCCESS),
    }
}
