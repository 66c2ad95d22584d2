//! Writing an archive. Nothing is parsed here, so it runs in the server.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::SystemTime;

use flate2::write::GzEncoder;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use zip::ZipWriter;
use zip::write::FullFileOptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackFormat {
    Zip,
    TarGzip,
}

impl PackFormat {
    pub fn named(name: &OsStr) -> Option<Self> {
        let name = name.as_encoded_bytes().to_ascii_lowercase();
        let endings = [(".zip", Self::Zip), (".tar.gz", Self::TarGzip), (".tgz", Self::TarGzip)];
        endings.into_iter().find_map(|(ending, format)| name.ends_with(ending.as_bytes()).then_some(format))
    }
}

pub struct Packer<W: Write + Seek>(Writer<W>);

enum Writer<W: Write + Seek> {
    Zip(Box<ZipWriter<W>>, TimeZone),
    Tar(Box<tar::Builder<GzEncoder<W>>>),
}

impl<W: Write + Seek> Packer<W> {
    /// `zone` is the one in which a zip's times are written.
    pub fn new(format: PackFormat, zone: TimeZone, to: W) -> Self {
        Self(match format {
            PackFormat::Zip => Writer::Zip(Box::new(ZipWriter::new(to)), zone),
            PackFormat::TarGzip => Writer::Tar(Box::new(tar::Builder::new(GzEncoder::new(to, Default::default())))),
        })
    }

    /// `path` is made of plain names.
    pub fn add_folder(&mut self, path: &Path, mode: u32, modified: SystemTime) -> io::Result<()> {
        match &mut self.0 {
            Writer::Zip(zip, zone) => Ok(zip.add_directory(zip_name(path)?, zip_options(mode, modified, zone)?)?),
            Writer::Tar(tar) => {
                tar.append_data(&mut tar_header(tar::EntryType::Directory, 0, mode, modified), path, io::empty())
            }
        }
    }

    /// Fails unless `content` has `size` bytes.
    pub fn add_file(
        &mut self,
        path: &Path,
        mode: u32,
        modified: SystemTime,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let mut content = content.take(size);
        match &mut self.0 {
            Writer::Zip(zip, zone) => {
                // Data that does not compress grows a little.
                zip.start_file(
                    zip_name(path)?,
                    zip_options(mode, modified, zone)?.large_file(size > u64::from(u32::MAX) / 2),
                )?;
                io::copy(&mut content, zip)?;
            }
            Writer::Tar(tar) => {
                tar.append_data(&mut tar_header(tar::EntryType::Regular, size, mode, modified), path, &mut content)?;
            }
        }
        if content.limit() == 0 { Ok(()) } else { Err(io::Error::other("it became shorter while it was packed")) }
    }

    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Writer::Zip(zip, _) => Ok(zip.finish()?),
            Writer::Tar(tar) => tar.into_inner()?.finish(),
        }
    }
}

fn zip_name(path: &Path) -> io::Result<String> {
    // Readers take a backslash for the end of a folder's name.
    let names: Option<Vec<_>> = path.iter().map(|name| name.to_str().filter(|name| !name.contains('\\'))).collect();
    let refusal = "a zip cannot hold a name that has a backslash or is not UTF-8. Pack it as .tar.gz";
    names.map(|names| names.join("/")).ok_or_else(|| io::Error::other(refusal))
}

/// A zip's own time has no zone, and is the local one. The exact time goes beside it, as `zip` writes it.
fn zip_options(mode: u32, modified: SystemTime, zone: &TimeZone) -> io::Result<FullFileOptions<'static, 'static>> {
    let exact = Timestamp::try_from(modified).unwrap_or_default();
    let time = zone.to_datetime(exact);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    let time = zip::DateTime::from_date_and_time(time.year().unsigned_abs(), month, day, hour, minute, second);
    let mut options = FullFileOptions::default().unix_permissions(mode).last_modified_time(time.unwrap_or_default());
    if let Ok(seconds) = u32::try_from(exact.as_second()) {
        options.add_extra_field(u16::from_le_bytes(*b"UT"), [&[1][..], &seconds.to_le_bytes()].concat(), false)?;
    }
    Ok(options)
}

/// With no owner, which would mean nothing on another machine.
fn tar_header(kind: tar::EntryType, size: u64, mode: u32, modified: SystemTime) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode & 0o777);
    header.set_mtime(modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs());
    header.set_uid(0);
    header.set_gid(0);
    header
}
