//! Finds tags and attributes by their places in markup, so that one can be changed and every other byte kept.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::escape;

/// A start, end or empty tag, with its angle brackets.
#[derive(Clone, Copy)]
pub(crate) struct Tag<'a> {
    pub text: &'a str,
    /// Where it starts in the markup in which it was found.
    pub start: usize,
}

/// The tags of some markup, without its comments and declarations.
pub(crate) fn tags(markup: &str) -> impl Iterator<Item = Tag<'_>> {
    let (bytes, mut at) = (markup.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr(b'<', &bytes[at..])?;
            let rest = &markup[start..];
            let closer = match bytes.get(start + 1)? {
                b'?' => "?>",
                b'!' if rest.starts_with("<![") => "]]>",
                b'!' => "-->",
                _ => {
                    at = start + tag_length(rest.as_bytes())?;
                    return Some(Tag { text: &markup[start..at], start });
                }
            };
            at = start + rest.find(closer)? + closer.len();
        }
    })
}

/// The tags that start elements of one local name.
pub(crate) fn named<'a>(markup: &'a str, name: &'a str) -> impl Iterator<Item = Tag<'a>> {
    tags(markup).filter(move |tag| !tag.is_end() && tag.name() == name)
}

/// An attribute's value may hold a `>`.
fn tag_length(bytes: &[u8]) -> Option<usize> {
    let mut quote = None;
    for (index, byte) in bytes.iter().enumerate() {
        match (quote, byte) {
            (None, b'>') => return Some(index + 1),
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    None
}

struct Attribute<'a> {
    name: &'a str,
    /// With the space before it.
    whole: Range<usize>,
    value: Range<usize>,
}

impl<'a> Tag<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, start: 0 }
    }

    pub(crate) fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn span(self) -> Range<usize> {
        self.start..self.end()
    }

    pub(crate) fn is_end(self) -> bool {
        self.text.starts_with("</")
    }

    pub(crate) fn is_empty(self) -> bool {
        self.text.ends_with("/>")
    }

    /// With its prefix, if it has one.
    pub(crate) fn full_name(self) -> &'a str {
        let rest = &self.text[1 + usize::from(self.is_end())..];
        let ends_name = |byte: u8| byte.is_ascii_whitespace() || byte == b'/' || byte == b'>';
        &rest[..rest.bytes().position(ends_name).unwrap_or(rest.len())]
    }

    pub(crate) fn name(self) -> &'a str {
        let full = self.full_name();
        &full[full.bytes().position(|byte| byte == b':').map_or(0, |colon| colon + 1)..]
    }

    /// Such as `x:`. Mostly there is none.
    pub(crate) fn prefix(self) -> &'a str {
        let full = self.full_name();
        &full[..full.len() - self.name().len()]
    }

    fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        let (bytes, mut at) = (self.text.as_bytes(), 1 + self.full_name().len());
        std::iter::from_fn(move || {
            let open = at + bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'\''))?;
            let close = open + 1 + bytes[open + 1..].iter().position(|byte| *byte == bytes[open])?;
            let name = self.text[at..open].trim_ascii().strip_suffix('=')?.trim_ascii_end();
            let start = std::mem::replace(&mut at, close + 1);
            Some(Attribute { name, whole: start..at, value: open + 1..close })
        })
    }

    /// The value as it is written, still escaped.
    pub(crate) fn get(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|found| found.name == name).map(|found| &self.text[found.value])
    }

    pub(crate) fn number(self, name: &str) -> Option<usize> {
        self.get(name)?.parse().ok()
    }

    /// The tag with an attribute set. The value must need no escaping.
    pub(crate) fn with(self, name: &str, value: impl std::fmt::Display) -> String {
        let mut text = self.text.to_owned();
        match self.attributes().find(|found| found.name == name) {
            Some(found) => text.replace_range(found.value, &value.to_string()),
            None => text.insert_str(text.len() - 1 - usize::from(self.is_empty()), &format!(" {name}=\"{value}\"")),
        }
        text
    }

    pub(crate) fn without(self, names: &[&str]) -> String {
        let unwanted = self.attributes().filter(|found| names.contains(&found.name));
        spliced(self.text, unwanted.map(|found| (found.whole, String::new())).collect())
    }

    /// As the start of an element that has content.
    pub(crate) fn opened(self) -> String {
        self.text.strip_suffix("/>").map_or_else(|| self.text.to_owned(), |open| format!("{open}>"))
    }
}

/// The markup with some stretches replaced. They must not overlap.
pub(crate) fn spliced(markup: &str, mut changes: Vec<(Range<usize>, String)>) -> String {
    changes.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut at) = (String::with_capacity(markup.len()), 0);
    for (span, new) in changes {
        result += &markup[at..span.start];
        result += &new;
        at = span.end;
    }
    result + &markup[at..]
}

/// The characters that an element's content stands for.
pub(crate) fn characters(content: &str) -> Cow<'_, str> {
    match content.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        Some(plain) => plain.into(),
        None => escape::unescape(content).unwrap_or(content.into()),
    }
}
