//! Edits of the text that a document reads as. They match as in a text file, and become replacements for the parser.

use std::ops::Range;

use batas_documents::{Extract, NewComment, Place, Replacement};

use super::{Edit, EditArgs, Moved, apply_all, codec::Codec};
use crate::{Control, Result};

/// No edit's text holds it, since the reader drops it.
const BLANK: u8 = 1;

/// What all the edits do in turn, by the places in the text that they began with.
pub(crate) struct Meaning {
    pub replacements: Vec<Replacement>,
    pub comments: Vec<NewComment>,
    pub notices: Vec<String>,
}

pub(crate) fn meaning(text: &[u8], args: &EditArgs, control: &Control) -> Result<Meaning> {
    let mut trace = Trace::default();
    let (new, notices) = apply_all(text, args, &Codec::plain(), control, Some(&mut trace))?;
    let replacement =
        |Moved { old, new: now }| Replacement { old, new: String::from_utf8_lossy(&new[now]).into_owned() };
    Ok(Meaning {
        replacements: trace.changed.into_iter().map(replacement).collect(),
        comments: trace.comments,
        notices,
    })
}

/// Where the text differs after the edits so far.
#[derive(Default)]
pub(super) struct Trace {
    changed: Vec<Moved>,
    comments: Vec<NewComment>,
}

impl Trace {
    pub(super) fn add(&mut self, edit: &Edit, moves: &[Moved]) {
        for (text, Moved { old, .. }) in
            edit.comment().into_iter().flat_map(|text| moves.iter().map(move |it| (text, it)))
        {
            let on = self.at_first(old.start, false)..self.at_first(old.end, true);
            self.comments.push(NewComment { on, text: text.to_owned() });
        }
        if edit.old_text != edit.new_text {
            self.changed = composed(&self.changed, moves);
        }
    }

    /// Where a place was before any edit. One in new text stands for that edge of what it replaced.
    fn at_first(&self, at: usize, is_end: bool) -> usize {
        match self.changed[..self.changed.partition_point(|it| it.new.start + usize::from(is_end) <= at)].last() {
            Some(last) if at >= last.new.end => last.old.end + (at - last.new.end),
            Some(last) => {
                if is_end {
                    last.old.end
                } else {
                    last.old.start
                }
            }
            None => at,
        }
    }
}

/// A notebook's text with its outputs blanked out, since a cell often prints what its source holds.
pub(crate) fn without_outputs(notebook: &Extract) -> Vec<u8> {
    let mut text = notebook.text.clone().into_bytes();
    let ends = notebook.places.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    for ((start, _), end) in
        notebook.places.iter().zip(ends).filter(|((_, place), _)| matches!(place, Place::Output(_)))
    {
        // Its title stays.
        let printed = text.get_mut(*start..end).unwrap_or_default().iter_mut().skip_while(|byte| **byte != b'\n');
        printed.filter(|byte| **byte != b'\n').for_each(|byte| *byte = BLANK);
    }
    text
}

/// The changes that do `first` and `then` in one step. The new ranges of `first` and the old ones of `then` are in the
/// same text, and those that meet there become one change.
fn composed(first: &[Moved], then: &[Moved]) -> Vec<Moved> {
    let growth = |moved: &Moved| moved.new.len() as isize - moved.old.len() as isize;
    let (mut first, mut then) = (first.iter().peekable(), then.iter().peekable());
    let (mut changes, mut grown_first, mut grown_then) = (Vec::new(), 0_isize, 0_isize);
    while let Some(start) =
        [first.peek().map(|it| it.new.start), then.peek().map(|it| it.old.start)].into_iter().flatten().min()
    {
        let (old_start, new_start) = (start.wrapping_add_signed(-grown_first), start.wrapping_add_signed(grown_then));
        let mut end = start;
        loop {
            let met: &Range<usize> = if let Some(moved) = first.next_if(|it| it.new.start <= end) {
                grown_first += growth(moved);
                &moved.new
            } else if let Some(moved) = then.next_if(|it| it.old.start <= end) {
                grown_then += growth(moved);
                &moved.old
            } else {
                break;
            };
            end = end.max(met.end);
        }
        let (old, new) =
            (old_start..end.wrapping_add_signed(-grown_first), new_start..end.wrapping_add_signed(grown_then));
        changes.push(Moved { old, new });
    }
    changes
}
