//! Whether a new text for a file was made from an earlier read, and so takes back an edit made since.
//!
//! It does if it brings back a passage that the edit took out, or if the edit only added lines and it has the old text
//! without them. A text that changes the edited place again, or replaces everything, takes nothing back. No diff is
//! made, so the time is linear and the answer does not depend on how repeated lines are aligned.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

/// How many words, gaps and signs make a passage. The longer kind tells repeated records apart.
const PASSAGE_LENGTHS: [usize; 2] = [8, 32];
const SHORTEST_PASSAGE: usize = 3;
/// An edit is certainly kept if this much around it is.
const SURROUNDINGS: usize = 16;
/// Stands for the start and the end of a text, so that what is added there breaks a passage too.
const EDGE: u64 = 0;

/// The line near which an edit is taken back: of `new`, or of `edited` where lines are left out.
pub(super) fn taken_back(as_read: &[u8], edited: &[u8], new: &[u8]) -> Option<usize> {
    // Line ends are converted by a write, and NULs are the other half of UTF-16.
    let plain = |text: &[u8]| text.iter().copied().filter(|byte| !matches!(byte, b'\r' | 0)).collect::<Vec<_>>();
    let texts = [as_read, edited, new].map(plain);
    let texts = texts.each_ref().map(Vec::as_slice);
    let tokens = texts.map(tokens);
    let tokens = tokens.each_ref().map(Vec::as_slice);
    if keeps_every_edit(tokens) { None } else { by_lines(texts).or_else(|| by_passages(tokens)) }
}

/// Then whatever looks like the old text is new, such as one more record of the same kind.
fn keeps_every_edit([as_read, edited, new]: [&[u64]; 3]) -> bool {
    let [in_read, in_new] = [as_read, new].map(|tokens| tokens.windows(SURROUNDINGS).collect::<HashSet<_>>());
    // A new text may go on where the edited one ends, unless the edit is there.
    let is_end_edited = !as_read.ends_with(&edited[edited.len().saturating_sub(SHORTEST_PASSAGE)..]);
    let body = if is_end_edited { edited } else { &edited[..edited.len() - 1] };
    let made = || body.windows(SURROUNDINGS).filter(|passage| !in_read.contains(passage));
    made().next().is_some() && made().all(|passage| in_new.contains(passage))
}

fn by_lines([as_read, edited, new]: [&[u8]; 3]) -> Option<usize> {
    fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
        text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).zip(1..).filter(|(line, _)| !line.is_empty())
    }
    let [in_read, in_edited, in_new] =
        [as_read, edited, new].map(|text| lines(text).map(|(line, _)| line).collect::<HashSet<_>>());
    if !in_read.is_subset(&in_edited) {
        let is_back = |(line, _): &(&[u8], usize)| in_read.contains(line) && !in_edited.contains(line);
        return lines(new).find(is_back).map(|(_, number)| number);
    }
    let added = || lines(edited).filter(|(line, _)| !in_read.contains(line));
    let keeps_old_text = 2 * in_read.intersection(&in_new).count() > in_read.len();
    let (_, first) = added().next()?;
    (keeps_old_text && added().all(|(line, _)| !in_new.contains(line))).then_some(first)
}

fn by_passages([as_read, edited, new]: [&[u64]; 3]) -> Option<usize> {
    let start = PASSAGE_LENGTHS.into_iter().find_map(|length| {
        let length = length.min(as_read.len() / 2).max(SHORTEST_PASSAGE);
        let mut gone: HashSet<_> = as_read.windows(length).collect();
        for passage in edited.windows(length) {
            gone.remove(passage);
        }
        Some(new.windows(length).position(|passage| gone.contains(passage))? + length - 1)
    })?;
    let line_feed = xxh3_64(b"\n");
    Some(1 + new[..start].iter().filter(|token| **token == line_feed).count())
}

fn tokens(text: &[u8]) -> Vec<u64> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t');
    let pieces = text.chunk_by(|a, b| (is_letter(a) && is_letter(b)) || (is_gap(a) && is_gap(b)));
    [EDGE].into_iter().chain(pieces.map(xxh3_64)).chain([EDGE]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROSE: &str = "The rent is 900 a month, and is due on the first day. Pets are not allowed in the flat.\n";
    const RECORDS: &str = "- name: a\n  size: 1\n  enabled: true\n- name: b\n  size: 1\n  enabled: true\n";

    fn judge(as_read: &str, edited: &str, new: &str) -> Option<usize> {
        taken_back(as_read.as_bytes(), edited.as_bytes(), new.as_bytes())
    }

    #[test]
    fn a_text_made_from_the_read_takes_back_every_kind_of_edit() {
        for (as_read, edited, new) in [
            ("a\nb\nc\n", "a\nB\nc\n", "A\nb\nC\n"),
            ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n"),
            ("a\nb\nc\n", "a\nnew\nb\nc\n", "a\nb\nC\n"),
            ("a\nb\nc\n", "b\na\nc\n", "a\nb\nc\nd\n"),
            ("a\r\nb\r\n", "a\r\nB\r\n", "a\nb\n"),
            ("log\n", "log\ntheirs\n", "log\nmine\n"),
            ("if a:\nb\n", "if a:\n  b\n", "if a:\nb\nc\n"),
            (PROSE, &PROSE.replace("900", "950"), &PROSE.replace("not ", "")),
            (RECORDS, &RECORDS.replacen("true", "false", 1), &format!("# All\n{RECORDS}")),
            (&format!("{PROSE}Keys\n"), &PROSE.replace("900", "950"), &(PROSE.replace("900", "950") + "Keys\n")),
        ] {
            assert!(judge(as_read, edited, new).is_some(), "{as_read:?}, {edited:?}, {new:?}");
        }
        assert_eq!(judge("a\nb\nc\n", "a\nb\nC\n", "x\na\nb\nc\n"), Some(4));
    }

    #[test]
    fn a_text_that_keeps_an_edit_or_goes_on_from_it_takes_nothing_back() {
        let disabled = RECORDS.replacen("true", "false", 1);
        for (as_read, edited, new) in [
            ("a\nb\nc\n", "a\nB\nc\n", "A\nB\nc\nd\n"),
            ("a\nb\nc\n", "a\nB\nc\n", "a\nbee\nc\n"),
            ("a\nb\nc\n", "a\nb\nc\n", "a\nb\n"),
            ("one\n", "two\nmore\n", "four\n"),
            ("", "x\n", "y\n"),
            (PROSE, &format!("{PROSE}Keys\n"), &format!("{PROSE}Keys\nThere are two.\n")),
            (PROSE, &PROSE.replace("900", "950"), &PROSE.replace("900", "990")),
            (RECORDS, &disabled, &format!("{disabled}- name: c\n  size: 1\n  enabled: true\n")),
        ] {
            assert_eq!(judge(as_read, edited, new), None, "{as_read:?}, {edited:?}, {new:?}");
        }
    }
}
