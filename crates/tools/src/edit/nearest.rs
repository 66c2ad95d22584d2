//! After a miss: the lines of the file that are most like the old text, found in a few passes.

use std::{borrow::Cow, collections::HashMap, fmt::Write};

use unicode_normalization::char::is_combining_mark;

use super::lines;

const LINES_COMPARED: usize = 200;
const LINES_SHOWN: usize = 30;
const LINE_BYTES_SHOWN: usize = 300;
/// Lines such as `}` are everywhere, and say little.
const LEAST_TELLING_BYTES: usize = 4;
const LEAST_LIKENESS: f32 = 0.3;

pub fn describe(text: &[u8], old: &[u8]) -> String {
    if let Some(message) = by_line_numbers(text, old).or_else(|| by_punctuation(text, old)) {
        return message;
    }
    let old: Vec<_> = lines::split(old).take(LINES_COMPARED).map(<[u8]>::trim_ascii).collect();
    let Some(first) = by_equal_lines(text, &old).or_else(|| by_likeness(text, &old)) else {
        return "No line of the file is like it. Read the file, and copy oldText from it.".to_owned();
    };
    let mut window = lines::split(text).skip(first).zip(&old).enumerate();
    let (differing, unseen) =
        window.find(|(_, (line, old))| line.trim_ascii() != **old).map_or((0, None), |(index, (line, old))| {
            (
                index,
                unseen_difference(line, old)
                    .or_else(|| other_punctuation(&shown_part(line.trim_ascii()), &shown_part(old))),
            )
        });
    let skipped = differing.saturating_sub(LINES_SHOWN / 2);
    let start = (first + skipped).saturating_sub(1);
    let unseen = unseen.map_or_else(String::new, |cause| format!(" ({cause})"));
    let mut message = format!("The nearest lines, which first differ at line {}{unseen}:", first + differing + 1);
    for (index, line) in lines::split(text).enumerate().skip(start).take((old.len() - skipped + 2).min(LINES_SHOWN)) {
        let line = lines::body(line);
        let shown = shown_part(line);
        let _ = write!(message, "\n{}: {shown}{}", index + 1, if line.len() > LINE_BYTES_SHOWN { "…" } else { "" });
    }
    message
}

/// An old text whose lines were copied with the numbers that a read, a search or a refusal puts before them.
fn by_line_numbers(text: &[u8], old: &[u8]) -> Option<String> {
    fn parted(line: &[u8]) -> Option<(u64, &[u8])> {
        let line = line.trim_ascii_start();
        let (digits, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let after_mark = ["\t", ":", "-", "|", "→"].iter().find_map(|mark| rest.strip_prefix(mark.as_bytes()));
        let body = after_mark.or(lines::is_blank(rest).then_some(rest))?;
        Some((str::from_utf8(digits).ok()?.parse().ok()?, body.trim_ascii()))
    }
    let given: Vec<_> = lines::split(old).take(LINES_COMPARED).collect();
    // A copy may start after the first line's number.
    let first = usize::from(given.len() > 1 && parted(given[0]).is_none());
    let numbered = given[first..].iter().map(|line| parted(line)).collect::<Option<Vec<_>>>()?;
    let (number, longest) = numbered.iter().max_by_key(|(_, body)| body.len()).filter(|(_, body)| !body.is_empty())?;
    let is_counted = numbered.array_windows().all(|[(a, _), (b, _)]| a.checked_add(1) == Some(*b));
    let is_bare_in_file = || lines::split(text).any(|line| line.trim_ascii_start().starts_with(longest));
    (is_counted && is_bare_in_file()).then(|| {
        format!(
            "It has line numbers in it, such as {number}, which are not part of the file. Leave them out of oldText \
             and newText."
        )
    })
}

/// The keyboard's character for one that a word processor puts in its place.
fn typed(c: char) -> char {
    match c {
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{2bc}' => '\'',
        '\u{201c}'..='\u{201f}' | '\u{2033}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        _ => c,
    }
}

/// Names the first difference between two texts, if it is one kind of quote or dash for another.
fn other_punctuation(text: &str, old: &str) -> Option<String> {
    let (ours, theirs) = text.chars().zip(old.chars()).find(|(a, b)| a != b).filter(|(a, b)| typed(*a) == typed(*b))?;
    let kind = match typed(ours) {
        '-' => "another dash",
        _ if ours.is_ascii() => "a straight quote",
        _ => "a curly quote",
    };
    Some(format!("it has {kind}, {ours} U+{:04X}, where oldText has {theirs}", u32::from(ours)))
}

/// The place that would match but for its quotes and dashes. It is often deep in a long line of prose.
fn by_punctuation(text: &[u8], old: &[u8]) -> Option<String> {
    if text.is_ascii() && old.is_ascii() {
        return None;
    }
    let (text, old) = (lines::with_lf(text), lines::with_lf(old));
    let (text, old) = (String::from_utf8_lossy(&text), String::from_utf8_lossy(&old));
    let [plain, wanted] = [&text, &old].map(|text| text.chars().map(typed).collect::<String>());
    let before = &plain[..plain.find(&wanted)?];
    let own: String = text.chars().skip(before.chars().count()).take(old.chars().count()).collect();
    let first = lines::count(before.as_bytes()) + 1;
    let mut message = format!("The file differs only in punctuation ({}). Copy this:", other_punctuation(&own, &old)?);
    for (number, line) in (first..).zip(own.lines()).take(LINES_SHOWN) {
        let cut = if line.len() > LINE_BYTES_SHOWN { "…" } else { "" };
        let _ = write!(message, "\n{number}: {}{cut}", &line[..line.floor_char_boundary(LINE_BYTES_SHOWN)]);
    }
    Some(message)
}

fn shown_part(line: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES_SHOWN)])
}

/// Names a character that only one of two lines has, and that would not show in a reply.
fn unseen_difference(line: &[u8], old: &[u8]) -> Option<String> {
    let is_unseen = |c: &char| {
        !c.is_ascii()
            && (c.is_whitespace()
                || is_combining_mark(*c)
                || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}'))
    };
    let [line, old] = [line, old].map(shown_part);
    [("it", &line, &old), ("oldText", &old, &line)].into_iter().find_map(|(owner, text, other)| {
        let found = text.chars().filter(is_unseen).find(|c| !other.contains(*c))?;
        let kind = if is_combining_mark(found) { "a separate accent" } else { "an invisible character" };
        Some(format!("{owner} has {kind}, U+{:04X}", u32::from(found)))
    })
}

/// Each line of the file that the old text has too votes for where that would start.
fn by_equal_lines(text: &[u8], old: &[&[u8]]) -> Option<usize> {
    let telling = old.iter().enumerate().rev().filter(|(_, line)| line.len() >= LEAST_TELLING_BYTES);
    let positions: HashMap<&[u8], usize> = telling.map(|(index, line)| (*line, index)).collect();
    let (mut votes, mut best) = (vec![0; old.len()], (0, None));
    for (number, line) in lines::split(text).map(<[u8]>::trim_ascii).enumerate() {
        votes[number % old.len()] = 0;
        if let Some(start) = positions.get(line).and_then(|index| number.checked_sub(*index)) {
            votes[start % old.len()] += line.len();
            if votes[start % old.len()] > best.0 {
                best = (votes[start % old.len()], Some(start));
            }
        }
    }
    best.1
}

/// The line that shares the most pairs of letters with the longest old line.
fn by_likeness(text: &[u8], old: &[&[u8]]) -> Option<usize> {
    let (index, longest) = old.iter().enumerate().max_by_key(|(_, line)| line.len())?;
    let key = |[a, b]: &[u8; 2]| usize::from(u16::from_le_bytes([a.to_ascii_lowercase(), b.to_ascii_lowercase()]));
    // For each pair that is wanted, the last line that had it, so that it counts once in a line.
    let mut last_seen = vec![None; 1 << 16];
    longest.array_windows().for_each(|pair| last_seen[key(pair)] = Some(usize::MAX));
    let wanted = last_seen.iter().flatten().count();
    let mut best = (LEAST_LIKENESS, None);
    for (number, line) in lines::split(text).map(<[u8]>::trim_ascii).enumerate() {
        let mut is_new =
            |pair| last_seen[key(pair)].as_mut().is_some_and(|last| std::mem::replace(last, number) != number);
        let shared = line.array_windows().filter(|pair| is_new(pair)).count();
        let surplus = line.len().saturating_sub(longest.len());
        let likeness = shared as f32 / (wanted as f32 + (surplus as f32 / 4.0).min(wanted as f32));
        if likeness > best.0 {
            best = (likeness, Some(number.saturating_sub(index)));
        }
    }
    best.1
}
