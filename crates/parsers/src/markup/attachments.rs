//! What is attached to a mail, as files with names of their own.

use std::borrow::Cow;
use std::collections::HashSet;

use batas_documents::OLE_MAGIC;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Encoding, Message, MessagePart, MimeHeaders};

use super::{mail, outlook};
use crate::Result;

/// Leaves room for a number in a name of 255 bytes.
const MAX_NAME_BYTES: usize = 240;

/// Each one's name and bytes.
pub(crate) fn files(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    if bytes.starts_with(OLE_MAGIC) {
        return outlook::attachments(bytes);
    }
    mail::parsed(bytes, |message, _| {
        Ok(of(message).map(|(name, part)| (name, content(message, part).into_owned())).collect())
    })
}

/// The parser takes a body that is cut short for an attachment.
pub(super) fn is_loose_text(part: &MessagePart) -> bool {
    part.is_text() && part.attachment_name().is_none()
}

pub(super) fn of<'m>(message: &'m Message) -> impl Iterator<Item = (String, &'m MessagePart<'m>)> {
    let mut names = Names::default();
    message.attachments().filter(|part| !is_loose_text(part)).map(move |part| {
        let by_subject = || Some(format!("{}.eml", part.message()?.subject().unwrap_or("mail")));
        (names.unique(&part.attachment_name().map(str::to_owned).or_else(by_subject).unwrap_or_default()), part)
    })
}

/// The parser gives text in UTF-8, whatever it was sent in. A file keeps its own bytes.
pub(super) fn content<'m>(message: &'m Message, part: &'m MessagePart) -> Cow<'m, [u8]> {
    let sent = message.raw_message.get(part.offset_body as usize..part.offset_end as usize).filter(|_| part.is_text());
    let own = sent.and_then(|sent| match part.encoding {
        Encoding::None => Some(sent.into()),
        Encoding::QuotedPrintable => quoted_printable_decode(sent).map(Cow::from),
        Encoding::Base64 => base64_decode(sent).map(Cow::from),
    });
    own.unwrap_or_else(|| part.contents().into())
}

#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// One plain name, which no earlier attachment has.
    pub(super) fn unique(&mut self, given: &str) -> String {
        let plain = given.trim().replace(|c: char| c.is_control() || c == '/' || c == '\\', "_");
        let plain = &plain[plain.ceil_char_boundary(plain.len().saturating_sub(MAX_NAME_BYTES))..];
        let plain = if plain.trim_matches('.').is_empty() { "attachment" } else { plain };
        let (stem, extension) = plain.split_at(plain.rfind('.').unwrap_or(plain.len()));
        // Past the first few, the count so far is free at once.
        let numbered = (2..10).chain(self.0.len().max(10)..).map(|number| format!("{stem} ({number}){extension}"));
        std::iter::once(plain.to_owned()).chain(numbered).find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}
