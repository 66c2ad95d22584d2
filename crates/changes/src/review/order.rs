//! One decision, as the rows that it is about and those that it must leave alone.

use std::collections::HashSet;

use super::{
    decisions::WayBack,
    listing::Listing,
    marks::Marks,
    messages::{Action, Choice, Decision, Keeping, Outcome},
    steps::Steps,
    wording,
};

pub struct Order<'a> {
    pub listing: &'a Listing,
    pub action: Action,
    /// By their indexes in the listing.
    pub rows: Vec<(usize, Part)>,
    /// The rows that are kept, or have changed since they were seen. No step behind them may be made.
    pub held: Vec<usize>,
    /// A sentence on each row that was asked for and stays as it is.
    pub staying: Vec<String>,
    /// Whether it is about all that is listed.
    pub is_all: bool,
    is_one: bool,
    anyway: bool,
}

#[derive(PartialEq)]
pub enum Part {
    Whole,
    Hunk(String),
    /// All hunks but those with these ids.
    AllBut(HashSet<String>),
    /// All of it, in place of the later work that has this fingerprint.
    Overwriting(String),
}

/// The rows that a decision touches.
#[derive(Default)]
pub struct Effects {
    pub whole: Vec<usize>,
    pub in_part: Vec<usize>,
    /// Why it touches more than was asked, or less.
    pub cause: Vec<String>,
}

pub struct Done {
    pub action: Action,
    pub text: String,
    pub what: String,
    pub effects: Effects,
    pub hunk: Option<String>,
    pub way_back: Option<WayBack>,
    pub notices: Vec<String>,
}

/// The error is why nothing was changed.
pub type CarriedOut = Result<Done, Outcome>;

impl<'a> Order<'a> {
    pub fn new(listing: &'a Listing, marks: &Marks, decision: &Decision) -> Result<Self, Outcome> {
        let Decision { action, file, keys, anyway, .. } = decision;
        let is_held = |index: &usize| marks.keeping(listing, *index).is_some() || !marks.is_seen(listing, *index);
        let mut order = Self {
            listing,
            action: *action,
            rows: Vec::new(),
            held: (0..listing.len()).filter(is_held).collect(),
            staying: Vec::new(),
            is_all: file.is_none() && keys.is_none(),
            is_one: file.is_some(),
            anyway: *anyway,
        };
        let find = |key: &String| listing.index_of(key).ok_or_else(|| listing.stale([]));
        if let Some(Choice { key, hunk, later }) = file {
            let index = find(key)?;
            if !marks.is_seen(listing, index) {
                return Err(listing.stale([listing.file(index)]));
            }
            order.held.retain(|held| *held != index);
            let part = hunk.clone().map(Part::Hunk).or_else(|| later.clone().map(Part::Overwriting));
            order.add(index, part.unwrap_or(Part::Whole));
            return Ok(order);
        }
        let indexes: Vec<_> = match keys {
            Some(keys) => keys.iter().map(find).collect::<Result<_, _>>()?,
            None => (0..listing.len()).collect(),
        };
        for index in indexes {
            match marks.keeping(listing, index) {
                Some(Keeping::All) => {}
                _ if !marks.is_seen(listing, index) && listing.file(index).conflict.is_none() => {
                    order.leave(index, "has changed since you saw it. Open it first");
                }
                Some(Keeping::Some) => order.add(index, Part::AllBut(marks.kept_hunks(listing, index))),
                None if marks.is_seen(listing, index) => order.add(index, Part::Whole),
                None => order.leave(index, listing.file(index).conflict.as_deref().unwrap_or_default()),
            }
        }
        Ok(order)
    }

    fn add(&mut self, index: usize, part: Part) {
        let conflict = self.listing.file(index).conflict.as_deref();
        match conflict.filter(|_| self.action != Action::Discard && matches!(part, Part::Whole | Part::AllBut(_))) {
            Some(reason) => self.leave(index, reason),
            None => self.rows.push((index, part)),
        }
    }

    /// `reason` reads well after the row's path.
    pub fn leave(&mut self, index: usize, reason: &str) {
        self.staying.push(format!("{} {reason}.", self.name(index)));
    }

    pub fn name(&self, index: usize) -> String {
        self.listing.shown(&self.listing.file(index).path())
    }

    /// Leaves out the rows that cannot be dealt with unless a held one is too. `spread` marks the steps that cannot be
    /// made without the marked ones. Gives a mark for each step of the rows that are dealt with as a whole.
    pub fn mark_steps(&mut self, steps: &Steps, spread: impl FnOnce(&mut [bool])) -> Vec<bool> {
        let listing = self.listing;
        let mut blocked = steps.marks(self.held.iter().map(|index| listing.file(*index)));
        if !self.held.is_empty() {
            spread(&mut blocked);
        }
        let is_whole = |part: &Part| matches!(part, Part::Whole | Part::Overwriting(_));
        let is_blocked = |(index, part): &mut (usize, Part)| {
            is_whole(part) && steps.behind(listing.file(*index)).into_iter().any(|step| blocked[step])
        };
        for (index, _) in self.rows.extract_if(.., is_blocked).collect::<Vec<_>>() {
            self.leave(
                index,
                "can only go together with a file that you have kept, or that has changed since you saw it",
            );
        }
        steps.marks(self.rows.iter().filter(|(_, part)| is_whole(part)).map(|(index, _)| listing.file(*index)))
    }

    /// What the person must be asked first, if anything, or why there is nothing to do.
    pub fn question(&self, effects: &Effects) -> Option<Outcome> {
        let (asked, held): (HashSet<_>, HashSet<_>) =
            (self.rows.iter().map(|(index, _)| index).collect(), self.held.iter().collect());
        let touched =
            effects.whole.iter().map(|index| (index, true)).chain(effects.in_part.iter().map(|index| (index, false)));
        let unasked: Vec<_> = touched.filter(|(index, _)| !asked.contains(index)).collect();
        if unasked.iter().any(|(index, _)| held.contains(index)) {
            return Some(self.listing.stale([]));
        }
        let becomes =
            |(index, is_whole): &(&usize, bool)| wording::becomes(self.listing, **index, self.action, *is_whole);
        let (mut also, has_rest): (Vec<_>, _) = (unasked.iter().map(becomes).collect(), effects.count() > 0);
        let is_as_asked = self.staying.is_empty() && also.is_empty();
        let is_overwriting = matches!(self.rows[..], [(_, Part::Overwriting(_))]);
        let needs_no_question = is_as_asked && !is_overwriting && (self.is_one || self.action == Action::Apply);
        if has_rest && (needs_no_question || self.anyway) {
            return None;
        }
        if is_as_asked && !has_rest {
            return Some(self.listing.stale([]));
        }
        if self.is_one && !also.is_empty() {
            also.splice(..0, self.rows.iter().map(|(index, _)| becomes(&(index, true))));
        }
        let title = match has_rest {
            true => format!("{} {}?", self.action.verb(), self.what(effects)),
            false => format!("Nothing can be {}", self.action.participle()),
        };
        let mut cause = if also.is_empty() && self.staying.is_empty() { Vec::new() } else { effects.cause.clone() };
        cause.extend(
            is_overwriting
                .then(|| "What was written there since is overwritten. You can put it back afterwards.".to_owned()),
        );
        Some(Outcome::Question { title, cause, also, staying: self.staying.clone(), has_rest })
    }

    /// Such as "a hunk of a.txt" or "the changes to 3 files".
    fn what(&self, effects: &Effects) -> String {
        match (&effects.whole[..], &effects.in_part[..]) {
            ([index], []) => format!("the change to {}", self.name(*index)),
            ([], [index]) if self.is_one => format!("a hunk of {}", self.name(*index)),
            ([], [index]) => format!("part of the change to {}", self.name(*index)),
            _ => wording::several(self.listing, effects),
        }
    }

    pub fn done(self, effects: Effects, way_back: Option<WayBack>, notices: Vec<String>) -> Done {
        let what = self.what(&effects);
        let mut text = match (&effects.whole[..], &effects.in_part[..]) {
            ([index], []) => wording::became(self.listing, *index, self.action),
            _ => format!("{} {what}.", self.action.past()),
        };
        match self.staying.len() {
            0 => {}
            1 => text += " 1 other stays as it is.",
            count => text += &format!(" {} others stay as they are.", wording::number(count)),
        }
        let hunk = self.rows.into_iter().find_map(|(_, part)| if let Part::Hunk(id) = part { Some(id) } else { None });
        Done { action: self.action, text, what, effects, hunk, way_back, notices }
    }
}

impl Effects {
    pub fn count(&self) -> usize {
        self.whole.len() + self.in_part.len()
    }
}
