//! Where the new contents of a plan wait: in memory while they are small, and then in the state folder.

use std::{
    fs::File,
    sync::{Arc, Weak},
};

use batas_boundary::disk::write_all_at;

use crate::{
    Error, Result,
    history::Recorder,
    plan::{Content, Data},
};

const MEMORY_BYTES: usize = 32 << 20;
const MEMORY_BYTES_WITHOUT_A_FILE: usize = 256 << 20;

pub struct Spool<'a> {
    recorder: &'a Recorder,
    in_memory: Vec<Weak<Vec<u8>>>,
    memory_bytes: usize,
    file: Option<(Arc<File>, u64)>,
}

impl<'a> Spool<'a> {
    pub fn new(recorder: &'a Recorder) -> Self {
        Self { recorder, in_memory: Vec::new(), memory_bytes: 0, file: None }
    }

    pub fn keep(&mut self, content: &mut Content) -> Result<()> {
        let Data::Memory(bytes) = &content.data else { return Ok(()) };
        if self.memory_bytes + bytes.len() > MEMORY_BYTES && self.file.is_none() {
            // Later steps may have replaced what earlier ones wrote.
            self.in_memory.retain(|bytes| bytes.strong_count() > 0);
            self.memory_bytes = self.in_memory.iter().filter_map(Weak::upgrade).map(|bytes| bytes.len()).sum();
            if self.memory_bytes > MEMORY_BYTES / 2 {
                self.file = self.recorder.scratch_file().map(|file| (Arc::new(file), 0));
            }
        }
        let Some((file, length)) = &mut self.file else {
            self.in_memory.push(Arc::downgrade(bytes));
            self.memory_bytes += bytes.len();
            if self.memory_bytes > MEMORY_BYTES_WITHOUT_A_FILE {
                return Err(Error::refused(
                    "Without a state folder, one change can hold at most 256 MiB of new content. Nothing was changed. \
                     The user can give one with --state-dir.",
                ));
            }
            return Ok(());
        };
        write_all_at(file, *length, bytes).map_err(|cause| {
            Error::refused(format!("The state folder cannot hold the new content: {cause}. Nothing was changed."))
        })?;
        content.data = Data::Open(Arc::clone(file), *length);
        *length += content.size;
        Ok(())
    }
}
