//! What lies under gzip, xz or zstd.

use std::io::{self, BufRead, Read};

use batas_documents::Packing;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::channel::RemoteFile;

/// Each format lets streams follow one another, as `cat` and parallel compressors make them. Zeros may
/// follow a stream, as where a `tar` that writes to a pipe fills its last block.
pub(super) fn decompressed(packing: Packing, file: RemoteFile) -> Box<dyn Read> {
    match packing {
        Packing::Gzip => Box::new(Gzip(Some(GzDecoder::new(file)))),
        Packing::Xz => Box::new(XzReader::new(file, true)),
        Packing::Zstd => Box::new(Zstd { file, frame: FrameDecoder::new(), is_in_frame: false }),
        Packing::Zip | Packing::Tar | Packing::Mail => Box::new(file),
    }
}

fn has_another_stream(file: &mut RemoteFile) -> io::Result<bool> {
    loop {
        let bytes = file.fill_buf()?;
        match bytes.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => file.consume(zeros),
        }
    }
}

/// The stream that is being read, until the last is over.
struct Gzip(Option<GzDecoder<RemoteFile>>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            match stream.read(buffer)? {
                0 if has_another_stream(stream.get_mut())? => {
                    self.0 = self.0.take().map(|it| GzDecoder::new(it.into_inner()))
                }
                0 => self.0 = None,
                count => return Ok(count),
            }
        }
        Ok(0)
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
                if !has_another_stream(&mut self.file)? {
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
