//! Where the bytes of a document come from.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// Bytes that can be read from any offset: a file, a range of one, or memory. The child never
/// holds them as a file. It asks for ranges, and gets them through a pipe.
pub trait Input {
    fn size(&self) -> io::Result<u64>;

    /// Up to `length` bytes from `offset`; fewer only at the end.
    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>>;

    /// Tells these bytes from those of any other input, and from their own earlier states.
    fn identity(&self) -> io::Result<String>;
}

impl Input for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (self, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self) -> io::Result<String> {
        let metadata = self.metadata()?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let inode = metadata.created().ok();
        Ok(format!("{inode:?} {:?}", metadata.modified().ok()))
    }
}
