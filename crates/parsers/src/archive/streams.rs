//! What lies under gzip, xz or zstd.

use std::io::{self, BufRead, Read};

use batas_documents::Packing;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::channel::RemoteFile;

/// Each format lets streams follow one another, as `cat` and parallel compressors make them.
pub(super) fn decompressed(packing: Packing, file: RemoteFile) -> Box<dyn Read> {
    match packing {
        Packing::Gzip => Box::new(MultiGzDecoder::new(file)),
        Packing::Xz => Box::new(XzReader::new(file, true)),
        Packing::Zstd => Box::new(Zstd { file, frame: FrameDecoder::new(), is_in_frame: false }),
        Packing::Zip | Packing::Tar => Box::new(file),
    }
}

/// The library reads one frame, and leaves its checksum to the caller.
struct Zstd {
    file: RemoteFile,
    frame: FrameDecoder,
    is_in_frame: bool,
}

impl Read for Zstd {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.is_in_frame {
                if self.file.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                match self.frame.reset(&mut self.file) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length, ..
                    })) => {
                        io::copy(&mut self.file.by_ref().take(length.into()), &mut io::sink())?;
                    }
                    started => self.is_in_frame = started.map(|()| true).map_err(io::Error::other)?,
                }
            } else if self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.file, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(io::Error::other)?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(io::ErrorKind::InvalidData.into());
            } else {
                self.is_in_frame = false;
            }
        }
    }
}
