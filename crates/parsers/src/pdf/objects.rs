//! Reading the strings, arrays and trees that a PDF is built of.

use std::borrow::Cow;

use hayro_interpret::hayro_syntax::object::{Array, Dict, MaybeRef, Object, Stream};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::xref::XRef;

/// Links between objects may form a circle, so no walk goes further than this.
pub(super) const DEEPEST: usize = 32;
/// PDF's own encoding from code 0x80 on, as far as it differs from Latin-1.
const HIGH_LETTERS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";

pub(super) fn catalog(xref: &XRef) -> Dict<'_> {
    xref.get(xref.root_id()).unwrap_or_default()
}

pub(super) fn string(dict: &Dict, key: &str) -> Option<String> {
    text(&dict.get::<Object>(key)?)
}

/// The words of an entry on one line, if it has any.
pub(super) fn words(dict: &Dict, key: &str) -> Option<String> {
    Some(one_line(&string(dict, key)?)).filter(|words| !words.is_empty())
}

pub(super) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn text(object: &Object) -> Option<String> {
    match object {
        Object::String(string) => Some(decode(string.as_bytes())),
        Object::Name(name) => Some(str::from_utf8(name).map_or_else(|_| decode(name), str::to_owned)),
        Object::Stream(stream) => Some(decode(&stream.decoded_data().ok()?)),
        Object::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let high = |byte: u8| HIGH_LETTERS.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|byte| high(*byte).unwrap_or(char::from(*byte))).collect()
}

/// An array's members. Unlike the library's own walk, this goes on after one that is missing.
pub(super) fn members<'a>(array: &Array<'a>, xref: &'a XRef) -> impl Iterator<Item = Option<Object<'a>>> + use<'a> {
    array.raw_iter().map(|member| match member {
        MaybeRef::Ref(link) => xref.get(link.into()),
        MaybeRef::NotRef(object) => Some(object),
    })
}

/// A page's instructions, or nothing if they are damaged. The library's own way keeps them until the file is closed.
pub(super) fn content<'a>(page: &Page<'a>) -> Option<Cow<'a, [u8]>> {
    if !page.raw().contains_key("Contents") {
        return Some(Cow::default());
    }
    if let Some(stream) = page.raw().get::<Stream>("Contents") {
        return stream.decoded_data().ok();
    }
    let parts = members(&page.raw().get("Contents")?, page.xref());
    let parts: Vec<_> = parts.filter_map(|part| part?.into_stream()?.decoded_data().ok()).collect();
    Some(parts.join(&b' ').into())
}

/// The dictionaries in the array under `key`.
pub(super) fn dicts<'a>(dict: &Dict<'a>, key: &str, xref: &'a XRef) -> impl Iterator<Item = Dict<'a>> + use<'a> {
    members(&dict.get(key).unwrap_or_default(), xref).filter_map(|member| member?.into_dict())
}

/// `dict`, then what its entry `key` leads to, and so on.
pub(super) fn chain<'a>(dict: &Dict<'a>, key: &'static str) -> impl Iterator<Item = Dict<'a>> + use<'a> {
    std::iter::successors(Some(dict.clone()), move |dict| dict.get(key)).take(DEEPEST)
}

/// The name of the file that an entry stands for.
pub(super) fn file_name(file: &Object) -> Option<String> {
    match file {
        Object::Dict(dict) => ["UF", "F", "Unix", "DOS"].into_iter().find_map(|key| words(dict, key)),
        other => text(other).map(|name| one_line(&name)),
    }
}
