//! Changes to the sources of a notebook's cells. Each is spliced into the JSON, so every other byte stays.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use batas_documents::{Edited, Place, Problem, Replacement};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::replacements::whole_lines;
use super::{Outcome, differing, refuse};
use crate::damaged;
use crate::markup::notebook::{joined, read, shown_source};

const USE_RAW: &str = "view: \"raw\" edits the notebook's JSON.";

/// Lines of a cell's source, and those that take their place.
type Hunk<'a> = (Range<usize>, Vec<&'a str>);

pub(super) fn edit(bytes: &[u8], replacements: &[Replacement]) -> Outcome<Edited> {
    let (Ok(json), before) = (str::from_utf8(bytes), read(bytes)?) else {
        return refuse(format!("It is not valid UTF-8. {USE_RAW}"));
    };
    let mut notebook = parsed(json)?;
    let (Some(cells), Some(list)) = (notebook["cells"].as_array_mut(), member(json, json.find('{'), "cells")) else {
        return refuse(format!("It is in a format from before version 4. {USE_RAW}"));
    };
    let starts: Vec<_> =
        before.places.iter().filter(|(_, place)| matches!(place, Place::Cell(_))).map(|(start, _)| *start).collect();
    let replacements = whole_lines(&before.text, replacements)?;
    let stored = values(json, list.start).ok_or(Problem::Damaged)?;
    let (mut new, mut passed, mut remarks) = (String::new(), 0, Vec::new());
    for (index, hunks) in hunks(&before.text, &starts, cells, &replacements)? {
        let source = respliced(&cells[index], &hunks)?;
        let place = member(json, Some(stored[index].start), "source").ok_or(Problem::Damaged)?;
        let written = written_like(json, place.clone(), &source, indent_at(json, list.start));
        if source != joined(&cells[index]["source"]) {
            new.extend([&json[passed..place.start], &written]);
            passed = place.end;
            if cells[index]["outputs"].as_array().is_some_and(|outputs| !outputs.is_empty()) {
                remarks = vec!["A changed cell keeps its old output until it is run again.".to_owned()];
            }
            let lines = source.split_inclusive('\n');
            let is_list = cells[index]["source"].is_array();
            cells[index]["source"] = if is_list { lines.collect() } else { source.into() };
        }
    }
    new += &json[passed..];
    if parsed(&new).ok().as_ref() != Some(&notebook) {
        return refuse(format!("The result did not read back as it should. {USE_RAW}"));
    }
    let after = read(new.as_bytes())?.text;
    Ok(Edited { bytes: (new != json).then(|| new.into_bytes()), before: before.text, after, remarks })
}

fn parsed(json: &str) -> Outcome<Value> {
    Ok(serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(damaged)?)
}

/// The changed lines, by the index of their cell. `starts` are those of the cells in the text.
fn hunks<'a>(
    text: &str,
    starts: &[usize],
    cells: &[Value],
    replacements: &'a [Replacement],
) -> Outcome<BTreeMap<usize, Vec<Hunk<'a>>>> {
    let line_starts: Vec<_> = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let line_at = |at: usize| line_starts.partition_point(|start| *start < at);
    // A source follows its cell's title. If there is no output, the empty line after it can be written on too.
    let source_lines = |(index, cell): (usize, &Value)| {
        let first = line_at(starts[index]) + 1;
        let (end, next) = (first + shown_source(cell).trim_end().lines().count(), starts.get(index + 1));
        first..next.map(|next| line_at(*next)).filter(|next| *next == end + 1).unwrap_or(end)
    };
    let sources: Vec<_> = cells.iter().enumerate().map(source_lines).collect();
    let mut hunks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Replacement { old, new } in replacements {
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (text[old.clone()].lines().collect(), new.lines().collect());
        for (from, to) in differing(&old_lines, &new_lines) {
            let lines = line_at(old.start) + from.start..line_at(old.start) + from.end;
            let index = sources.partition_point(|source| source.start <= lines.start).saturating_sub(1);
            let source = sources.get(index).filter(|source| source.start <= lines.start && lines.end <= source.end);
            let is_title = |line: &&str| line.starts_with("--- Cell ") && line.ends_with(" ---");
            let Some(source) = source.filter(|_| !new_lines[to.clone()].iter().any(is_title)) else {
                return refuse(format!(
                    "The edit at line {} is not within one cell's source. This view changes no outputs, and adds or \
                     removes no cells. {USE_RAW}",
                    lines.start + 1
                ));
            };
            let own = lines.start - source.start..lines.end - source.start;
            hunks.entry(index).or_default().push((own, new_lines[to].to_vec()));
        }
    }
    Ok(hunks)
}

/// A cell's new source. It keeps its line ends, and the white space at its end, which the text does not show.
fn respliced(cell: &Value, hunks: &[Hunk]) -> Outcome<String> {
    let (source, shown) = (joined(&cell["source"]), shown_source(cell));
    let (body, line_end) = (source.trim_end(), if source.contains("\r\n") { "\r\n" } else { "\n" });
    let padded = if body.is_empty() { line_end.to_owned() } else { [body, line_end, line_end].concat() };
    let (lines, shown): (Vec<_>, Vec<_>) = (padded.split_inclusive('\n').collect(), shown.lines().collect());
    let (mut new, mut passed) = (String::new(), 0);
    for (old, words) in hunks {
        let is_hidden = |line: usize| {
            let own = lines[line].trim_end();
            own != shown.get(line).map_or("", |shown| shown.trim_end())
                || own.contains(|c: char| c.is_control() && c != '\t')
        };
        if old.clone().any(is_hidden) {
            return refuse(format!("A changed line holds a pasted picture or a control character. {USE_RAW}"));
        }
        new.extend(lines[passed..old.start].iter().copied());
        new.extend(words.iter().flat_map(|line| [line, line_end]));
        passed = old.end;
    }
    new.extend(lines[passed..].iter().copied());
    Ok(new.trim_end().to_owned() + &source[body.len()..])
}

/// A source as JSON, laid out like the value at `place`. `step` is one level of the file's indentation.
fn written_like(json: &str, place: Range<usize>, source: &str, step: Option<&str>) -> String {
    let quoted = |text: &str| Value::from(text).to_string();
    let Some(old) = values(json, place.start) else { return quoted(source) };
    // A line that stays keeps its own way of escaping.
    let decoded = |line: &Range<usize>| Some((serde_json::from_str(&json[line.clone()]).ok()?, &json[line.clone()]));
    let kept: HashMap<String, &str> = old.iter().filter_map(decoded).collect();
    let written = |line| kept.get(line).map_or_else(|| quoted(line), |own| (*own).to_owned());
    let lines: Vec<_> = source.split_inclusive('\n').map(written).collect();
    let line_end = if json.contains("\r\n") { "\r\n" } else { "\n" };
    let (open, close) = match (old.first().zip(old.last()), indent_at(json, place.start).zip(step)) {
        _ if lines.is_empty() => return "[]".to_owned(),
        (Some((first, last)), _) => {
            (json[place.start + 1..first.start].to_owned(), json[last.end..place.end - 1].to_owned())
        }
        (None, Some((indent, step))) => (format!("{line_end}{indent}{step}"), format!("{line_end}{indent}")),
        (None, None) => Default::default(),
    };
    let comma = old.get(1).map_or_else(|| format!(",{open}"), |second| json[old[0].end..second.start].to_owned());
    format!("[{open}{}{close}]", lines.join(&comma))
}

/// The indentation of the key before the value at `at`, if that key starts a line.
fn indent_at(json: &str, at: usize) -> Option<&str> {
    let before_key = json[..at].rsplitn(3, '"').nth(2)?;
    let rest = before_key.trim_end_matches([' ', '\t']);
    rest.ends_with('\n').then(|| &before_key[rest.len()..])
}

/// Where the items of the array at `at` lie. For an object, its keys and values in turn. The JSON is known to be valid.
fn values(json: &str, at: usize) -> Option<Vec<Range<usize>>> {
    let (mut rest, mut values) = (json[at..].strip_prefix(['[', '{'])?, Vec::new());
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        if rest.starts_with([']', '}']) {
            return Some(values);
        }
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        stream.next()?.ok()?;
        let start = json.len() - rest.len();
        values.push(start..start + stream.byte_offset());
        rest = &rest[stream.byte_offset()..];
    }
}

/// The value of a key in the object at `at`. Of two keys of one name, the last counts.
fn member(json: &str, at: Option<usize>, key: &str) -> Option<Range<usize>> {
    let is_wanted =
        |pair: &&[Range<usize>]| serde_json::from_str::<String>(&json[pair[0].clone()]).is_ok_and(|it| it == key);
    Some(values(json, at?)?.chunks_exact(2).rfind(is_wanted)?[1].clone())
}
