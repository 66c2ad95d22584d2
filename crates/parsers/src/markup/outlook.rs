//! A mail that Outlook saved as .msg: a compound file with a stream for each property, as [MS-OXMSG] lays it out.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use batas_documents::model::{Block, Division, one_line};
use batas_documents::render::Renderer;
use batas_documents::{Extract, Problem};
use cfb::CompoundFile;
use encoding_rs::{Encoding, UTF_8, UTF_16LE, WINDOWS_1252};
use jiff::Timestamp;

use super::attachments::Names;
use super::html::{self, Styles, Syntax};
use super::mail::{MAX_DEPTH, MEMBERS};
use crate::{Result, damaged};

const SUBJECT: u16 = 0x0037;
const SENT: u16 = 0x0039;
const SENDER_NAME: u16 = 0x0C1A;
const SENDER_ADDRESSES: [u16; 2] = [0x5D01, 0x0C1F];
const RECIPIENT_KIND: u16 = 0x0C15;
const BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const NAME: u16 = 0x3001;
const ADDRESSES: [u16; 2] = [0x39FE, 0x3003];
const DATA: u16 = 0x3701;
const FILE_NAMES: [u16; 3] = [0x3707, 0x3704, NAME];
const INTERNET_CODE_PAGE: u16 = 0x3FDE;
const CODE_PAGE: u16 = 0x3FFD;
/// From 1601 to 1970.
const EPOCH_SECONDS: i64 = 11_644_473_600;

struct File<'a> {
    streams: CompoundFile<Cursor<&'a [u8]>>,
    /// Of the strings that are not in UTF-16.
    encoding: &'static Encoding,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let mut text = Renderer::default();
    File::open(bytes)?.write(Path::new("/"), 0, &mut text)?;
    Ok(text.finish())
}

pub(super) fn attachments(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let all = File::open(bytes)?.attachments(Path::new("/"));
    Ok(all.into_iter().filter_map(|(_, name, data)| Some((name, data?))).collect())
}

impl<'a> File<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut file =
            Self { streams: CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?, encoding: WINDOWS_1252 };
        if !file.streams.exists("__properties_version1.0") {
            return Err(Problem::Unsupported);
        }
        // A mail that was sent in UTF-8 is mostly not stored so.
        let is_narrow = |encoding: &&'static Encoding| **encoding != *UTF_8 && encoding.is_ascii_compatible();
        let named = [CODE_PAGE, INTERNET_CODE_PAGE]
            .into_iter()
            .find_map(|id| file.encoding(Path::new("/"), id).filter(is_narrow));
        Ok(Self { encoding: named.unwrap_or(WINDOWS_1252), ..file })
    }

    fn stream(&mut self, path: PathBuf) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.streams.open_stream(path).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn property(&mut self, owner: &Path, id: u16, kind: &str) -> Option<Vec<u8>> {
        self.stream(owner.join(format!("__substg1.0_{id:04X}{kind}")))
    }

    /// The first of these that it has.
    fn string(&mut self, owner: &Path, ids: &[u16]) -> String {
        let own = ids.iter().find_map(|id| {
            let wide = self.property(owner, *id, "001F").map(|bytes| (bytes, UTF_16LE));
            // Whatever the mail says, hardly anything else is valid UTF-8.
            let narrow = |bytes: Vec<u8>, named| {
                let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { named };
                (bytes, encoding)
            };
            let (bytes, encoding) = wide.or_else(|| Some(narrow(self.property(owner, *id, "001E")?, self.encoding)))?;
            Some(encoding.decode_without_bom_handling(&bytes).0.trim_end_matches('\0').to_owned())
                .filter(|it| !it.is_empty())
        });
        own.unwrap_or_default()
    }

    /// Numbers lie together in entries of 16 bytes, after a header whose length depends on the owner.
    fn number(&mut self, owner: &Path, id: u16) -> Option<u64> {
        let table = self.stream(owner.join("__properties_version1.0"))?;
        let entry = table.as_rchunks::<16>().1.iter().find(|entry| entry[2..4] == id.to_le_bytes())?;
        Some(u64::from_le_bytes(*entry.last_chunk()?))
    }

    fn encoding(&mut self, owner: &Path, id: u16) -> Option<&'static Encoding> {
        codepage::to_encoding_no_replacement(self.number(owner, id)? as u16)
    }

    fn storages(&self, owner: &Path, start: &str) -> Vec<PathBuf> {
        let all = self.streams.read_storage(owner).into_iter().flatten();
        all.filter(|entry| entry.name().starts_with(start)).map(|entry| entry.path().to_owned()).collect()
    }

    fn person(&mut self, owner: &Path, name: u16, addresses: &[u16]) -> String {
        match (self.string(owner, &[name]), self.string(owner, addresses)) {
            (name, address) if name.is_empty() => address,
            // Exchange has addresses of its own, which say nothing to a person.
            (name, address) if name == address || address.is_empty() || address.starts_with('/') => name,
            (name, address) => format!("{name} <{address}>"),
        }
    }

    /// Each one's storage, name and bytes. An attached mail has a storage in place of bytes.
    fn attachments(&mut self, mail: &Path) -> Vec<(PathBuf, String, Option<Vec<u8>>)> {
        let (mut names, storages) = (Names::default(), self.storages(mail, "__attach_version1.0_"));
        let one =
            |it: PathBuf| (it.clone(), names.unique(&self.string(&it, &FILE_NAMES)), self.property(&it, DATA, "0102"));
        storages.into_iter().map(one).collect()
    }

    fn write(&mut self, mail: &Path, depth: usize, text: &mut Renderer) -> Result<()> {
        let mut recipients = [Vec::new(), Vec::new(), Vec::new()];
        for recipient in self.storages(mail, "__recip_version1.0_") {
            let kind = self.number(&recipient, RECIPIENT_KIND).map_or(1, |kind| kind & 3).max(1);
            recipients[kind as usize - 1].push(self.person(&recipient, NAME, &ADDRESSES));
        }
        let [to, copies, blind] = recipients.map(|people| people.join(", "));
        let sent = self
            .number(mail, SENT)
            .and_then(|ticks| Timestamp::from_second((ticks / 10_000_000) as i64 - EPOCH_SECONDS).ok());
        let (from, date) =
            (self.person(mail, SENDER_NAME, &SENDER_ADDRESSES), sent.map(|time| time.to_string()).unwrap_or_default());
        let mut headers = vec![
            ("From", from),
            ("To", to),
            ("Cc", copies),
            ("Bcc", blind),
            ("Date", date),
            ("Subject", self.string(mail, &[SUBJECT])),
        ];
        let attachments = self.attachments(mail);
        for (_, name, data) in &attachments {
            headers.push((
                "Attachment",
                data.as_ref().map_or_else(|| name.clone(), |data| format!("{name} ({} bytes)", data.len())),
            ));
            if data.is_some() {
                text.remark(MEMBERS[usize::from(depth > 0)]);
            }
        }
        headers
            .iter()
            .try_for_each(|(name, value)| text.push(&Block::labelled(*name, vec![Block::of(&*one_line(value))])))?;
        text.push(&Block::Gap)?;
        let body = self.body(mail);
        text.extend(&body)?;
        for (storage, ..) in attachments {
            let attached = storage.join(format!("__substg1.0_{DATA:04X}000D"));
            if depth < MAX_DEPTH && self.streams.exists(attached.join("__properties_version1.0")) {
                text.push(&Block::Division(Division::Titled("Attached mail".to_owned())))?;
                self.write(&attached, depth + 1, text)?;
                text.push(&Block::Division(Division::Titled("End of the attached mail".to_owned())))?;
            }
        }
        Ok(())
    }

    fn body(&mut self, mail: &Path) -> Vec<Block> {
        let page = match self.property(mail, HTML_BODY, "0102") {
            Some(bytes) => html::decoded(&bytes, self.encoding(mail, INTERNET_CODE_PAGE)).into_owned(),
            None => self.string(mail, &[HTML_BODY]),
        };
        match self.string(mail, &[BODY]) {
            _ if !page.is_empty() => html::blocks(&page, Syntax::Html, &mut Styles::default()),
            plain if plain.is_empty() && self.property(mail, RTF_BODY, "0102").is_some() => {
                vec![Block::mark("The body is only in Outlook's compressed format, and is not shown.", "")]
            }
            plain => vec![Block::of(&*plain)],
        }
    }
}
