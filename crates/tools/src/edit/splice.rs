//! Putting an edit's new text in place of its matches, with the file's own line ends.

use std::ops::Range;

use memchr::memchr;

use super::{
    Moved,
    indent::{self, Reindenter},
    lines,
    matching::{Found, Looseness, MAX_SPANS},
};
use crate::plan::MAX_EDIT_BYTES;

/// A file at the limit may grow, and takes more bytes as UTF-8 than in some encodings.
const MAX_RESULT_BYTES: usize = 4 * MAX_EDIT_BYTES as usize;

/// `moved` is told of each match in turn.
pub fn splice(text: &[u8], found: &Found, moved: &mut dyn FnMut(Moved)) -> Result<Vec<u8>, String> {
    if found.count > MAX_SPANS {
        return Err(format!("Its oldText matches {} times, and the limit is {MAX_SPANS}.", found.count));
    }
    let (old, new): (Vec<_>, Vec<_>) = (lines::split(found.old).collect(), lines::split(found.new).collect());
    // An edit that differs only in its line ends is about those.
    let is_verbatim = found.old != found.new && lines::with_lf(found.old) == lines::with_lf(found.new);
    let origins = indent::origins(&old, &new);
    let (mut result, mut passed) = (Vec::with_capacity(text.len() + found.new.len()), 0);
    let mut endings = Endings::new(text);
    for span in &found.spans {
        let is_whole_lines = found.looseness == Looseness::Indentation;
        let missing = if is_whole_lines { &[] } else { missing_indent(text, passed, span, &old) };
        let removes_line = new.is_empty() && found.old.ends_with(b"\n");
        let old_start = span.start - if removes_line { missing.len() } else { 0 };
        result.extend_from_slice(&text[passed..old_start]);
        let new_start = result.len();
        passed = span.end;

        let matched: Vec<_> = lines::split(&text[span.clone()]).collect();
        let reindenter = is_whole_lines.then(|| Reindenter::new(&old, &matched, &new));
        let shift = if !missing.is_empty() && indent::lacks(missing, &new) { missing } else { &[] };
        for (index, (line, origin)) in new.iter().zip(&origins).enumerate() {
            let body = lines::body(line);
            // What the edit repeats unchanged keeps its bytes.
            let kept = matched.get(origin.line).filter(|_| origin.is_same && lines::body(old[origin.line]) == body);
            match (&reindenter, kept) {
                (Some(_), Some(kept)) => result.extend_from_slice(lines::body(kept)),
                (Some(reindenter), None) if !lines::is_blank(body) => {
                    result.extend(reindenter.indent_for(lines::indent(body), origin));
                    result.extend_from_slice(&body[lines::indent(body).len()..]);
                }
                _ if index == 0 || body.is_empty() => result.extend_from_slice(body),
                _ => result.extend(shift.iter().chain(body)),
            }
            let given = lines::ending(line);
            let own = matched.get(origin.line).map(|line| lines::ending(line)).filter(|own| !own.is_empty());
            let is_given = given.is_empty() || is_verbatim;
            result.extend_from_slice(if is_given {
                given
            } else {
                own.or_else(|| endings.near(span.end)).unwrap_or(given)
            });
        }
        // The match ended the file without the line end that the edit supposed.
        if is_whole_lines && found.old.ends_with(b"\n") && !text[..span.end].ends_with(b"\n") && !new.is_empty() {
            result.truncate(lines::body(&result).len());
        }
        moved(Moved { old: old_start..span.end, new: new_start.min(result.len())..result.len() });
        if result.len() > MAX_RESULT_BYTES {
            return Err("The result would be over 256 MiB.".to_owned());
        }
    }
    result.extend_from_slice(&text[passed..]);
    Ok(result)
}

/// The indentation before an exact match, if the match is all the rest of one line.
fn missing_indent<'a>(text: &'a [u8], passed: usize, span: &Range<usize>, old: &[&[u8]]) -> &'a [u8] {
    let [line] = old else { return &[] };
    let start = span.start - text[passed..span.start].iter().rev().take_while(|byte| lines::is_indent(byte)).count();
    let starts_line = start == 0 || text[start - 1] == b'\n';
    let ends_line = || {
        let next = text[span.end..].iter().find(|byte| !lines::is_indent(byte));
        line.ends_with(b"\n") || matches!(next, None | Some(b'\r' | b'\n'))
    };
    if starts_line && !lines::is_blank(line) && ends_line() { &text[start..span.start] } else { &[] }
}

/// The line end in use at rising offsets, without searching one long line again and again.
struct Endings<'a> {
    text: &'a [u8],
    valid_until: usize,
    ending: Option<&'a [u8]>,
}

impl<'a> Endings<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, valid_until: 0, ending: None }
    }

    fn near(&mut self, at: usize) -> Option<&'a [u8]> {
        if at >= self.valid_until {
            let next = memchr(b'\n', &self.text[at..]).map(|newline| at + newline + 1);
            let end = next.unwrap_or_else(|| lines::start_of(self.text, at));
            self.valid_until = next.unwrap_or(usize::MAX);
            self.ending = Some(lines::ending(&self.text[..end])).filter(|ending| !ending.is_empty());
        }
        self.ending
    }
}
