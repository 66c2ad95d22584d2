//! Replacing every match in a file's bytes, and touching no others.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use grep_matcher::{Captures, Matcher};
use regex_automata::util::interpolate;

use crate::{
    Control, Error, Result,
    change::MAX_EDIT_BYTES,
    clip,
    edit::encode,
    search::{Pattern, without_end},
    text::TextFormat,
};

const MATCHES_PER_REPORT: u64 = 4096;

pub(super) struct Substitution<'a> {
    pattern: &'a Pattern,
    /// With `$` doubled if it is literal.
    template: String,
    /// The same, for a line that ends in CR LF.
    crlf_template: String,
    uses_groups: bool,
}

pub(super) struct Substituted {
    pub bytes: Vec<u8>,
    pub count: u64,
}

impl<'a> Substitution<'a> {
    pub fn new(pattern: &'a Pattern, replacement: &str, is_literal: bool) -> Result<Self> {
        let template = if is_literal { replacement.replace('$', "$$") } else { replacement.to_owned() };
        let (mut highest, mut stranger) = (None, None);
        let index_of = |name: &str| {
            let index = pattern.0.capture_index(name);
            stranger = stranger.take().or_else(|| index.is_none().then(|| name.to_owned()));
            index
        };
        interpolate::string(&template, |index, _| highest = highest.max(Some(index)), index_of, &mut String::new());
        // Such a group would expand to nothing, and text would silently be lost.
        let beyond = highest.filter(|index| *index >= pattern.0.capture_count()).map(|index| index.to_string());
        if let Some(name) = stranger.or(beyond) {
            return Err(Error::refused(format!(
                "`replacement` refers to the group {:?}, which the pattern does not have. Write $$ for a dollar \
                 sign and ${{1}} for a group that a letter follows, or pass literal: true.",
                clip(&name, 40)
            )));
        }
        let crlf_template = template.replace("\r\n", "\n").replace('\n', "\r\n");
        Ok(Self { pattern, template, crlf_template, uses_groups: highest.is_some() })
    }

    /// `shown` names the file in a refusal.
    pub fn apply(&self, old: &[u8], shown: &str, control: &Control) -> Result<Substituted> {
        let refuse = |cause: &str| Error::refused(format!("Nothing was changed: {shown} {cause}"));
        let format = TextFormat::of(old, None)?;
        let (mark, body) = old.split_at(format.mark);
        let text = match format.encoding {
            encoding if encoding == UTF_8 => Cow::Borrowed(body),
            encoding => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(body);
                Cow::Owned(text.ok_or_else(|| refuse("is damaged UTF-16. Exclude it."))?.into_owned().into_bytes())
            }
        };
        let mut new =
            Substituted { bytes: if format.encoding == UTF_8 { mark.to_vec() } else { Vec::new() }, count: 0 };
        let mut rest = &*text;
        while let Some((line, _)) = self.pattern.first_line(rest) {
            new.bytes.extend_from_slice(&rest[..line.start]);
            let template = self.template_after(&text[..text.len() - rest.len() + line.end]);
            self.line(&rest[line.clone()], template, &mut new, control)?;
            if new.bytes.len() as u64 > MAX_EDIT_BYTES {
                return Err(refuse("would grow past 64 MiB."));
            }
            rest = &rest[line.end..];
        }
        new.bytes.extend_from_slice(rest);
        if new.count > 0 && !self.template.is_ascii() && str::from_utf8(&text).is_err() {
            return Err(refuse(
                "is not UTF-8, and `replacement` is not ASCII. Exclude it, and use edit_file with `encoding`.",
            ));
        }
        if format.encoding != UTF_8 {
            let text = str::from_utf8(&new.bytes).map_err(|_| refuse("would be left with part of a character."))?;
            new.bytes = encode(text, format.encoding)?.into_owned();
            new.bytes.splice(..0, mark.iter().copied());
        }
        Ok(new)
    }

    /// A new line ends as the nearest one does.
    fn template_after(&self, text: &[u8]) -> &str {
        let is_crlf = memchr::memrchr(b'\n', text).is_some_and(|newline| text[..newline].ends_with(b"\r"));
        if is_crlf { &self.crlf_template } else { &self.template }
    }

    fn line(&self, line: &[u8], template: &str, new: &mut Substituted, control: &Control) -> Result<()> {
        let (text, matcher) = (without_end(line), &self.pattern.0);
        let Ok(mut groups) = matcher.new_captures() else { return Ok(()) };
        let (mut copied, mut outcome) = (0, Ok(()));
        let _ = matcher.find_iter(text, |found| {
            let splits_character = found.is_empty() && text.get(found.start()).is_some_and(|byte| byte & 0xc0 == 0x80);
            if splits_character {
                return true;
            }
            if self.uses_groups {
                let _ = matcher.captures_at(text, found.start(), &mut groups);
            }
            new.bytes.extend_from_slice(&text[copied..found.start()]);
            let append = |index, to: &mut Vec<u8>| to.extend(groups.get(index).map_or(&[][..], |group| &text[group]));
            interpolate::bytes(template.as_bytes(), append, |name| matcher.capture_index(name), &mut new.bytes);
            (copied, new.count) = (found.end(), new.count + 1);
            if new.count.is_multiple_of(MATCHES_PER_REPORT) {
                outcome = control.advance(1);
            }
            outcome.is_ok() && new.bytes.len() as u64 <= MAX_EDIT_BYTES
        });
        new.bytes.extend_from_slice(&line[copied..]);
        outcome
    }
}
