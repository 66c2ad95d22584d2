//! The audit log: one JSON line for each call and for each move of the boundary.

use std::{
    collections::VecDeque,
    fs::{File, OpenOptions},
    io::{self, Write},
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use batas_boundary::{Policy, printable_path};
use jiff::Timestamp;
use serde::Serialize;

use crate::{failure::Failure, safe_json};

const FORMAT: u32 = 1;
const MAX_PATHS: usize = 1000;
const MAX_PATH_BYTES: usize = 4096;

/// The paths of one call: the first of them, and a count of the rest.
#[derive(Default, Serialize)]
pub struct Paths {
    paths: Vec<String>,
    #[serde(rename = "morePaths", skip_serializing_if = "Option::is_none")]
    more: Option<u64>,
}

impl Paths {
    pub fn add(&mut self, path: &str) {
        if self.paths.len() < MAX_PATHS {
            self.paths.push(path[..path.floor_char_boundary(MAX_PATH_BYTES)].to_owned());
        } else {
            *self.more.get_or_insert(0) += 1;
        }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Denied,
    Error,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Entry<'a> {
    Call {
        client: Option<&'a str>,
        tool: &'a str,
        #[serde(flatten)]
        paths: &'a Paths,
        outcome: Outcome,
        bytes: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        change: Option<u64>,
    },
    Boundary {
        event: &'static str,
        directories: Vec<String>,
    },
    /// Stands for the calls that were refused while the log could not be written.
    Resumed {
        event: &'static str,
        refused: u64,
    },
}

impl Entry<'_> {
    pub fn boundary(event: &'static str, policy: &Policy) -> Self {
        Self::Boundary {
            event,
            directories: policy.directories().iter().map(|dir| printable_path(&dir.real)).collect(),
        }
    }
}

pub struct Audit(Mutex<Log<File>>);

impl Audit {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.append(true).create(true).open(path) {
            Ok(file) => Ok(Self(Mutex::new(Log::new(file)))),
            Err(error) => Err(Failure::usage(format!("cannot open the audit log {}: {error}", printable_path(path)))),
        }
    }

    /// A line that cannot be written is kept, and written first once the log works again.
    pub fn record(&self, user: Option<&str>, entry: &Entry) -> io::Result<()> {
        self.log().record(user, entry).inspect_err(|error| tracing::error!("cannot write the audit log: {error}"))
    }

    /// Fails, so that a call is refused, while earlier lines still cannot be written.
    pub fn admit(&self) -> io::Result<()> {
        self.log().admit()
    }

    fn log(&self) -> MutexGuard<'_, Log<File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Log<W> {
    file: W,
    unwritten: VecDeque<Vec<u8>>,
    /// Whether the file ends in part of a line.
    is_torn: bool,
    refused: u64,
}

impl<W: Write> Log<W> {
    fn new(file: W) -> Self {
        Self { file, unwritten: VecDeque::new(), is_torn: false, refused: 0 }
    }

    fn record(&mut self, user: Option<&str>, entry: &Entry) -> io::Result<()> {
        #[derive(Serialize)]
        struct Stamped<'a> {
            format: u32,
            time: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            user: Option<&'a str>,
            #[serde(flatten)]
            entry: &'a Entry<'a>,
        }
        let stamped = Stamped { format: FORMAT, time: format!("{:.3}", Timestamp::now()), user, entry };
        let mut line = safe_json::escape(serde_json::to_string(&stamped)?).into_bytes();
        line.push(b'\n');
        self.unwritten.push_back(line);
        self.catch_up()
    }

    fn admit(&mut self) -> io::Result<()> {
        self.catch_up().inspect_err(|_| self.refused += 1)?;
        match std::mem::take(&mut self.refused) {
            0 => Ok(()),
            refused => self.record(None, &Entry::Resumed { event: "resumed", refused }),
        }
    }

    /// Each line is one append, so that several processes can share the file.
    fn catch_up(&mut self) -> io::Result<()> {
        while let Some(line) = self.unwritten.front() {
            if self.is_torn {
                self.file.write_all(b"\n")?;
                self.is_torn = false;
            }
            if self.file.write(line)? < line.len() {
                self.is_torn = true;
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.unwritten.pop_front();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    struct Disk {
        content: Vec<u8>,
        capacity: usize,
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            match bytes.len().min(self.capacity - self.content.len()) {
                0 => Err(io::ErrorKind::StorageFull.into()),
                fits => self.content.write(&bytes[..fits]),
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_torn_line_is_written_whole_once_there_is_room_again() {
        let mut log = Log::new(Disk { content: Vec::new(), capacity: 20 });
        let call = Entry::Call {
            client: None,
            tool: "write_file",
            paths: &Paths::default(),
            outcome: Outcome::Ok,
            bytes: 1,
            change: None,
        };
        assert!(log.record(None, &call).is_err());
        assert!(log.admit().is_err() && log.admit().is_err());

        log.file.capacity = 1000;
        log.admit().unwrap();
        let content = String::from_utf8(log.file.content).unwrap();
        let whole: Vec<Value> = content.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(whole[0]["tool"], "write_file");
        assert_eq!((&whole[1]["event"], &whole[1]["refused"]), (&"resumed".into(), &2.into()));
    }
}
