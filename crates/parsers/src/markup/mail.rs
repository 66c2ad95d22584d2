//! A mail as its reader sees it: who and when, the names of its attachments, and its body.

use batas_documents::model::{Block, Division};
use batas_documents::render::Renderer;
use batas_documents::{Extract, Problem};
use mail_parser::{Addr, Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use memchr::memmem;

use super::attachments;
use super::html::{self, Styles, Syntax};
use crate::Result;

/// How deep a mail that is attached to a mail is still shown.
pub(super) const MAX_DEPTH: usize = 8;
/// For a mail, and for one within it.
pub(super) const MEMBERS: [&str; 2] = [
    "Attachments are named here. Each reads as a file in the mail, by a path such as offer.eml/prices.xlsx.",
    "An attached mail has attachments of its own.",
];

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let mut text = Renderer::default();
    parsed(bytes, |message, is_unclosed| write(message, is_unclosed, 0, &mut text))?;
    Ok(text.finish())
}

/// `read` is also told whether the mail lacks the line that ends its last part.
pub(super) fn parsed<T>(bytes: &[u8], read: impl FnOnce(&Message, bool) -> Result<T>) -> Result<T> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    // Old Macs end lines with a bare carriage return, which the parser does not know.
    let mended: Option<Vec<u8>> =
        (!bytes.contains(&b'\n')).then(|| bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect());
    let bytes = mended.as_deref().unwrap_or(bytes);
    let message = MessageParser::default().parse(bytes).ok_or(Problem::Damaged)?;
    // Without that line, the parser leaves the last part undecoded.
    let boundaries = message.parts.iter().rev().filter_map(|part| part.content_type()?.attribute("boundary"));
    let endings = boundaries.take(MAX_DEPTH).map(|boundary| format!("\r\n--{boundary}--"));
    let missing: String = endings.filter(|ending| memmem::rfind(bytes, &ending.as_bytes()[1..]).is_none()).collect();
    if missing.is_empty() {
        return read(&message, false);
    }
    let closed = [bytes, missing.as_bytes(), b"\r\n"].concat();
    read(&MessageParser::default().parse(&closed).ok_or(Problem::Damaged)?, true)
}

fn write(message: &Message, is_unclosed: bool, depth: usize, text: &mut Renderer) -> Result<()> {
    write_headers(message, text)?;
    let loose_texts = message.attachments().filter(|part| attachments::is_loose_text(part));
    let is_body = |part: &MessagePart| message.html_bodies().any(|body| std::ptr::eq(body, part));
    for (name, part) in attachments::of(message) {
        text.push(&Block::labelled("Attachment", vec![Block::of(&*describe(&name, message, part))]))?;
        text.remark(MEMBERS[usize::from(depth > 0)]);
    }
    text.push(&Block::Gap)?;
    let is_sealed = |kind, format| message.root_part().is_content_type(kind, format);
    if is_sealed("multipart", "encrypted")
        || is_sealed("application", "pkcs7-mime")
        || is_sealed("application", "x-pkcs7-mime")
    {
        text.push(&Block::mark("The body is encrypted, or sealed in its signature, and is not shown.", ""))?;
    }
    // Where there is both, mail programs show the page. The plain text is often a stub, and has no tables.
    for part in message.html_bodies().chain(loose_texts.filter(|part| !is_body(part))) {
        match &part.body {
            PartType::Html(page) => text.extend(&html::blocks(page, Syntax::Html, &mut Styles::default()))?,
            PartType::Text(body) => text.push(&Block::of(&**body))?,
            _ => text.push(&Block::mark(describe(part.attachment_name().unwrap_or("no name"), message, part), ""))?,
        }
        if part.text_contents().is_some_and(|body| body.contains(char::REPLACEMENT_CHARACTER)) {
            text.remark("Some bytes are not valid in the mail's character set, and show as U+FFFD.");
        }
    }
    if is_unclosed || message.parts.iter().any(|part| part.is_encoding_problem) {
        text.push(&Block::mark("A part of this mail is damaged or cut short, and may be shown wrongly.", ""))?;
    }
    for attached in message.attachments().filter_map(MessagePart::message).filter(|_| depth < MAX_DEPTH) {
        text.push(&Block::Division(Division::Titled("Attached mail".to_owned())))?;
        write(attached, false, depth + 1, text)?;
        text.push(&Block::Division(Division::Titled("End of the attached mail".to_owned())))?;
    }
    Ok(())
}

fn write_headers(message: &Message, text: &mut Renderer) -> Result<()> {
    let date = message.date().filter(|date| date.is_valid()).map(|date| date.to_rfc3339());
    for (name, value) in [
        ("From", people(message.from())),
        ("Reply-To", people(message.reply_to())),
        ("To", people(message.all_to())),
        ("Cc", people(message.all_cc())),
        ("Bcc", people(message.all_bcc())),
        ("Date", date.unwrap_or_else(|| message.header_raw("Date").unwrap_or_default().to_owned())),
        ("Subject", message.subject().unwrap_or_default().to_owned()),
    ] {
        text.push(&Block::labelled(name, vec![Block::of(&*one_line(&value))]))?;
    }
    Ok(())
}

fn people<'a>(headers: impl IntoIterator<Item = &'a Address<'a>>) -> String {
    let person = |person: &Addr| match (person.name(), person.address()) {
        (Some(name), Some(address)) if name.contains([',', '<']) => format!("\"{name}\" <{address}>"),
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    headers.into_iter().flat_map(Address::iter).map(person).collect::<Vec<_>>().join(", ")
}

/// Such as `report.pdf (application/pdf, 48213 bytes)`.
fn describe(name: &str, message: &Message, part: &MessagePart) -> String {
    let mime = part.content_type().map(|mime| format!("{}/{}, ", mime.ctype(), mime.subtype().unwrap_or_default()));
    one_line(&format!("{name} ({}{} bytes)", mime.unwrap_or_default(), attachments::content(message, part).len()))
}

/// An encoded header can hold a line break, and would then pass for two.
fn one_line(text: &str) -> String {
    text.trim().replace(['\r', '\n'], " ")
}
