//! Replacing every match in a file's bytes, and touching no others.

use std::{borrow::Cow, ops::Range};

use encoding_rs::UTF_8;
use memchr::{memchr, memchr_iter};
use regex_automata::util::interpolate;

use super::preview::Preview;
use crate::{
    Control, Error, Result, clip,
    edit::encode,
    lines::{self, body, swap},
    plan::MAX_EDIT_BYTES,
    search::{MatchingLine, Pattern, SelectionArgs, TooSlow},
    text::TextFormat,
};

pub(super) struct Substitution<'a> {
    pattern: &'a Pattern,
    control: &'a Control,
    encoding: Option<&'a str>,
    /// With `$` doubled if it is literal.
    template: String,
    /// The same, for a line that ends in CR LF.
    crlf_template: String,
    /// And for a file whose lines end in CR, which has LF in their place meanwhile.
    lf_template: String,
    uses_groups: bool,
}

pub(super) struct Substituted {
    pub bytes: Vec<u8>,
    pub count: u64,
}

impl<'a> Substitution<'a> {
    pub fn new(
        pattern: &'a Pattern,
        replacement: &str,
        selected: &'a SelectionArgs,
        control: &'a Control,
    ) -> Result<Self> {
        let (is_literal, encoding) = (selected.literal, selected.encoding());
        let template = if is_literal { replacement.replace('$', "$$") } else { replacement.to_owned() };
        let (mut highest, mut stranger) = (None, None);
        let index_of = |name: &str| {
            let index = pattern.group_named(name);
            stranger = stranger.take().or_else(|| index.is_none().then(|| name.to_owned()));
            index
        };
        interpolate::string(&template, |index, _| highest = highest.max(Some(index)), index_of, &mut String::new());
        // Such a group would expand to nothing, and text would silently be lost.
        let beyond = highest.filter(|index| *index >= pattern.group_count()).map(|index| index.to_string());
        if let Some(name) = stranger.or(beyond) {
            return Err(Error::refused(format!(
                "`replacement` refers to the group {:?}, which the pattern does not have. Write $$ for a dollar \
                 sign and ${{1}} for a group that a letter follows, or pass literal: true.",
                clip(&name, 40)
            )));
        }
        if !is_literal && highest.is_none() {
            refuse_foreign_groups(pattern, replacement)?;
        }
        let lf_template = template.replace("\r\n", "\n");
        let crlf_template = lf_template.replace('\n', "\r\n");
        Ok(Self { pattern, control, encoding, template, crlf_template, lf_template, uses_groups: highest.is_some() })
    }

    /// `shown` names the file in a refusal. `proceed` is asked between pieces of the work.
    pub fn apply(
        &self,
        old: &[u8],
        shown: &str,
        mut preview: Option<&mut Preview>,
        proceed: &dyn Fn() -> Result<()>,
    ) -> Result<Substituted> {
        let refuse = |cause: &str| Error::refused(format!("Nothing was changed: {shown} {cause}"));
        let too_slow = |TooSlow| match self.control.check() {
            Ok(()) => refuse("has a line too long for this pattern. Exclude it, or simplify the pattern."),
            Err(abandoned) => abandoned,
        };
        let check_size = |new: &Substituted| match new.bytes.len() as u64 {
            ..=MAX_EDIT_BYTES => Ok(()),
            _ => Err(refuse("would grow past 64 MiB.")),
        };
        let format = TextFormat::of(old, self.encoding)?;
        let ((mark, stored), label) = (old.split_at(format.mark), format.encoding.name());
        let mut text = match format.encoding {
            encoding if encoding == UTF_8 => Cow::Borrowed(stored),
            // Its other letters would be misread, and the new ones written in a second encoding.
            encoding if encoding.is_ascii_compatible() && !stored.is_ascii() && str::from_utf8(stored).is_ok() => {
                return Err(refuse(&format!(
                    "is UTF-8, not {label}. Replace in it with no `encoding`, and exclude it here."
                )));
            }
            encoding => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(stored);
                let text = text.filter(|text| encode(text, encoding).is_ok_and(|again| again == stored));
                Cow::Owned(
                    text.ok_or_else(|| refuse(&format!("is damaged {label}, or in another encoding. Exclude it.")))?
                        .into_owned()
                        .into_bytes(),
                )
            }
        };
        let has_cr_lines = memchr(b'\n', &text).is_none() && memchr(b'\r', &text).is_some();
        if has_cr_lines {
            swap(text.to_mut(), b'\r', b'\n');
        }
        let is_utf8 = str::from_utf8(&text).is_ok();
        let unknown =
            (1..).zip(lines::split(&text)).take_while(|_| !is_utf8).filter(|(_, line)| str::from_utf8(line).is_err());
        for (number, line) in unknown {
            proceed()?;
            if self.pattern.touches_unknown_bytes(body(line), self.control).map_err(too_slow)? {
                return Err(refuse(&format!(
                    "is not UTF-8, and what matches in line {number} depends on its encoding. Pass `encoding`, such as windows-1252, or exclude it."
                )));
            }
        }
        let mut new =
            Substituted { bytes: if format.encoding == UTF_8 { mark.to_vec() } else { Vec::new() }, count: 0 };
        let (mut done, mut counted, mut number) = (0, 0, 1);
        for mut rest in self.pattern.pieces(&text) {
            proceed()?;
            done += rest.len();
            while let Some(MatchingLine { line, found }) = self.pattern.first_line(rest).map_err(too_slow)? {
                new.bytes.extend_from_slice(&rest[..line.start]);
                let (start, new_start) = (done - rest.len() + line.start, new.bytes.len());
                let template =
                    if has_cr_lines { &self.lf_template } else { self.template_after(&text[..start + line.len()]) };
                let (line, mut copied) = (&rest[line], 0);
                for found in self.pattern.matches(body(line), found.start, self.control) {
                    let found = found.map_err(too_slow)?;
                    new.bytes.extend_from_slice(&line[copied..found.start]);
                    (copied, new.count) = (found.end, new.count + 1);
                    self.expand(body(line), found, template, &mut new.bytes).map_err(too_slow)?;
                    check_size(&new)?;
                    proceed()?;
                }
                new.bytes.extend_from_slice(&line[copied..]);
                if let Some(preview) = &mut preview {
                    number += memchr_iter(b'\n', &text[std::mem::replace(&mut counted, start)..start]).count();
                    preview.add(shown, number, body(line), body(&new.bytes[new_start..]), found.start);
                }
                rest = &text[start + line.len()..done];
            }
            new.bytes.extend_from_slice(rest);
        }
        if has_cr_lines {
            swap(&mut new.bytes, b'\n', b'\r');
        }
        if new.count > 0 && !self.template.is_ascii() && !is_utf8 {
            return Err(refuse(
                "is not UTF-8, and `replacement` is not ASCII. Pass `encoding`, such as windows-1252, or exclude it.",
            ));
        }
        if format.encoding != UTF_8 {
            let text = str::from_utf8(&new.bytes).map_err(|_| refuse("would be left with part of a character."))?;
            new.bytes = encode(text, format.encoding)?.into_owned();
            new.bytes.splice(..0, mark.iter().copied());
        }
        check_size(&new)?;
        Ok(new)
    }

    /// A new line ends as the nearest one does.
    fn template_after(&self, text: &[u8]) -> &str {
        let is_crlf = memchr::memrchr(b'\n', text).is_some_and(|newline| text[..newline].ends_with(b"\r"));
        if is_crlf { &self.crlf_template } else { &self.template }
    }

    fn expand(&self, text: &[u8], found: Range<usize>, template: &str, to: &mut Vec<u8>) -> Result<(), TooSlow> {
        let groups = self.uses_groups.then(|| self.pattern.groups(text, found)).transpose()?;
        let append = |index, to: &mut Vec<u8>| {
            // A template can repeat a long group often enough to fill any memory.
            let group = groups.as_ref().and_then(|groups| groups.get(index));
            to.extend(group.filter(|_| to.len() as u64 <= MAX_EDIT_BYTES).map_or(&[][..], |group| &text[group]));
        };
        interpolate::bytes(template.as_bytes(), append, |name| self.pattern.group_named(name), to);
        Ok(())
    }
}

/// Other tools write a group as `\1`, `\g<1>` or `$&`. Here that would be written into every file as it is.
fn refuse_foreign_groups(pattern: &Pattern, replacement: &str) -> Result<()> {
    let is_group = |name: &str| match name.parse::<usize>() {
        Ok(index) => index < pattern.group_count(),
        Err(_) => pattern.group_named(name).is_some(),
    };
    let reference = replacement.split('\\').skip(1).find_map(|rest| {
        let (written, group) = match rest.split_once('>') {
            Some((start, _)) if start.starts_with("g<") || start.starts_with("k<") => {
                (&rest[..=start.len()], &start[2..])
            }
            _ => rest.get(..1).filter(|digit| ("1"..="9").contains(digit)).map(|digit| (digit, digit))?,
        };
        is_group(group).then_some((written, group))
    });
    if let Some((written, group)) = reference {
        return Err(Error::refused(format!(
            "Nothing was changed: `replacement` has \\{written}, which would be written as it is. For the group, write \
             ${group}, or ${{{group}}} before a letter. If you mean that very text, write the pattern's groups as (?:…)."
        )));
    }
    if replacement.replace("$$", "").contains("$&") {
        return Err(Error::refused(
            "Nothing was changed: `replacement` has $&. Write ${0} for the whole match, or $$& for that very text.",
        ));
    }
    Ok(())
}
