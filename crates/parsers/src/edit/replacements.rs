//! The caller's replacements, in the form in which the editors compare lines.

use batas_documents::{Problem, Replacement};

use super::Outcome;

/// The same replacements, each widened to whole lines. Those that then meet become one.
pub(super) fn whole_lines(text: &str, replacements: &[Replacement]) -> Outcome<Vec<Replacement>> {
    let between = |start: usize, end: usize| text.get(start..end).ok_or(Problem::Damaged);
    let (mut widened, mut rest, mut passed) = (Vec::new(), replacements.iter().peekable(), 0);
    while let Some(first) = rest.peek() {
        let start = between(passed, first.old.start)?.rfind('\n').map_or(passed, |end| passed + end + 1);
        let (mut new, mut end) = (String::new(), start);
        passed = start;
        while let Some(next) = rest.next_if(|next| next.old.start <= end || !has_line_between(text, end, next)) {
            new += between(passed, next.old.start)?;
            new += &next.new;
            passed = next.old.end;
            let is_whole = between(0, passed)?.ends_with('\n') && (new.is_empty() || new.ends_with('\n'));
            if is_whole {
                end = passed;
            } else if end <= passed {
                end = text[passed..].find('\n').map_or(text.len(), |at| passed + at + 1);
            }
        }
        new += between(passed, end)?;
        passed = end;
        widened.push(Replacement { old: start..end, new });
    }
    Ok(widened)
}

fn has_line_between(text: &str, start: usize, next: &Replacement) -> bool {
    text.get(start..next.old.start).is_some_and(|between| between.contains('\n'))
}

/// The text that is meant.
pub(super) fn applied(text: &str, replacements: &[Replacement]) -> Outcome<String> {
    let (mut new, mut passed) = (String::new(), 0);
    for replacement in replacements {
        new.extend([text.get(passed..replacement.old.start).ok_or(Problem::Damaged)?, &replacement.new]);
        passed = replacement.old.end;
    }
    Ok(new + text.get(passed..).ok_or(Problem::Damaged)?)
}
