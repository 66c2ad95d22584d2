//! Which words differ between some lines and those that took their place.

use crate::diff::{Slide, differences};

/// Comparing words takes time by the square of their number.
const MAX_BYTES: usize = 8 * 1024;

/// Each line of each side in parts, of which every second one is changed. Nothing is marked if most of it would be.
pub fn marked(old: &[String], new: &[String]) -> [Vec<Vec<String>>; 2] {
    let plain = || [old, new].map(|lines| lines.iter().map(|line| vec![line.clone()]).collect());
    let size = |lines: &[String]| lines.iter().map(|line| line.len() + 1).sum::<usize>();
    if old.is_empty() || new.is_empty() || size(old) + size(new) > MAX_BYTES {
        return plain();
    }
    let (old_words, new_words) = (words(old), words(new));
    let (mut old_marks, mut new_marks) = (vec![false; old_words.len()], vec![false; new_words.len()]);
    for difference in differences(&old_words, &new_words, Slide::Down) {
        old_marks[difference.old].fill(true);
        new_marks[difference.new].fill(true);
    }
    let unchanged = old_words.iter().zip(&old_marks).filter(|(_, is_marked)| !**is_marked);
    let shared: usize = unchanged.map(|(word, _)| word.trim_ascii().len()).sum();
    if shared * 4 < size(old).min(size(new)) && old_words.len().min(new_words.len()) > 8 {
        return plain();
    }
    [parts(&old_words, &old_marks), parts(&new_words, &new_marks)]
}

/// Runs of letters and digits, and every other character by itself. An empty word ends each line.
fn words(lines: &[String]) -> Vec<&[u8]> {
    // Chinese and Japanese have no spaces, so a run would be a whole sentence.
    let joins = |c: char| c == '_' || (c.is_alphanumeric() && !matches!(c, '\u{3040}'..='\u{9fff}'));
    let mut words = Vec::new();
    for line in lines {
        let mut rest = line.as_str();
        while let Some(first) = rest.chars().next() {
            let length = if joins(first) { rest.find(|c| !joins(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
            words.push(&rest.as_bytes()[..length]);
            rest = &rest[length..];
        }
        words.push(&[]);
    }
    words
}

fn parts(words: &[&[u8]], marks: &[bool]) -> Vec<Vec<String>> {
    let (mut lines, mut line) = (Vec::new(), vec![String::new()]);
    for (index, word) in words.iter().enumerate() {
        if word.is_empty() {
            lines.push(std::mem::replace(&mut line, vec![String::new()]));
            continue;
        }
        let is_in_mark = line.len() % 2 == 0;
        // A space between two changed words would cut one phrase into pieces.
        let is_marked = marks[index] || (is_in_mark && *word == b" " && marks[index + 1]);
        if is_marked != is_in_mark {
            line.push(String::new());
        }
        line.last_mut().expect("a line has a part").push_str(&String::from_utf8_lossy(word));
    }
    lines
}
