//! From a pattern to the runs of bytes that a file must hold if it is to match.
//!
//! `dead(lock|line)s?` can match only four texts, so a file must hold all the runs of one of them. Where a part can
//! match too many texts to list, as `\w+` can, the parts on either side are required separately. Every step may ask for
//! less than the pattern does, and never for more.

use std::{collections::BTreeSet, io};

use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind},
};

use super::{filter::Gram, survey::ODD_LETTERS};

const MAX_TEXTS: usize = 16;
const MAX_TEXT_BYTES: usize = 64;
const MAX_CLASS_MEMBERS: usize = 4;
/// Each run costs one read for each group of filters. A pattern with many words is tried again with fewer runs of each.
const MAX_GRAMS: usize = 256;
const GRAMS_PER_TEXT: [usize; 2] = [24, 4];

pub struct Query(Need);

enum Need {
    Gram(Gram),
    /// Of nothing, it is met by every file.
    All(Vec<Need>),
    Any(Vec<Need>),
}

/// What is known of a part of the pattern.
enum Part {
    /// It matches no text but these, which have their ASCII letters in lower case.
    OneOf(Texts),
    Needs(Need),
}

type Texts = BTreeSet<Vec<u8>>;

impl Query {
    /// `None` if no filter could rule out a match.
    pub fn new(regex: &str, ignores_case: bool) -> Option<Self> {
        let tree = ParserBuilder::new().utf8(false).case_insensitive(ignores_case).build().parse(regex).ok()?;
        let need = |grams_per_text| {
            let analysis = Analysis { grams_per_text };
            analysis.need(analysis.part(&tree))
        };
        let need = GRAMS_PER_TEXT.into_iter().map(need).find(|need| need.grams() <= MAX_GRAMS)?;
        (!need.is_always_met()).then_some(Self(need))
    }

    /// Which of some files may match. `holds` says which of them may hold a run.
    pub(super) fn candidates(
        &self,
        files: usize,
        holds: &impl Fn(Gram) -> io::Result<Vec<bool>>,
    ) -> io::Result<Vec<bool>> {
        self.0.met_among(vec![true; files], holds)
    }
}

impl Need {
    const NOTHING: Self = Self::All(Vec::new());

    fn all(needs: impl IntoIterator<Item = Self>) -> Self {
        Self::All(needs.into_iter().filter(|need| !need.is_always_met()).collect())
    }

    fn any(needs: impl IntoIterator<Item = Self>) -> Self {
        let needs: Vec<_> = needs.into_iter().collect();
        if needs.iter().any(Self::is_always_met) { Self::NOTHING } else { Self::Any(needs) }
    }

    fn is_always_met(&self) -> bool {
        matches!(self, Self::All(needs) if needs.is_empty())
    }

    fn grams(&self) -> usize {
        match self {
            Self::Gram(_) => 1,
            Self::All(needs) | Self::Any(needs) => needs.iter().map(Self::grams).sum(),
        }
    }

    fn met_among(&self, mut files: Vec<bool>, holds: &impl Fn(Gram) -> io::Result<Vec<bool>>) -> io::Result<Vec<bool>> {
        match self {
            _ if !files.contains(&true) => Ok(files),
            Self::Gram(gram) => {
                files.iter_mut().zip(holds(*gram)?).for_each(|(file, holds)| *file &= holds);
                Ok(files)
            }
            Self::All(needs) => needs.iter().try_fold(files, |files, need| need.met_among(files, holds)),
            Self::Any(needs) => needs.iter().try_fold(vec![false; files.len()], |mut met, need| {
                met.iter_mut().zip(need.met_among(files.clone(), holds)?).for_each(|(met, more)| *met |= more);
                Ok(met)
            }),
        }
    }
}

struct Analysis {
    grams_per_text: usize,
}

impl Analysis {
    /// The parser allows only 250 levels, so this cannot exhaust the stack.
    fn part(&self, tree: &Hir) -> Part {
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) => Part::OneOf([Vec::new()].into()),
            HirKind::Literal(literal) => Part::OneOf([literal.0.to_ascii_lowercase()].into()),
            HirKind::Class(class) => members(class).map_or(Part::Needs(Need::NOTHING), Part::OneOf),
            HirKind::Capture(group) => self.part(&group.sub),
            HirKind::Repetition(repeat) => match (repeat.min, repeat.max, self.part(&repeat.sub)) {
                (0, Some(1), Part::OneOf(texts)) => Part::OneOf(texts.into_iter().chain([Vec::new()]).collect()),
                (0, ..) => Part::Needs(Need::NOTHING),
                (.., once) => Part::Needs(self.need(once)),
            },
            HirKind::Concat(trees) => self.sequence(trees),
            HirKind::Alternation(trees) => self.choice(trees),
        }
    }

    fn sequence(&self, trees: &[Hir]) -> Part {
        let empty = || Texts::from([Vec::new()]);
        let (mut needs, mut so_far) = (Vec::new(), empty());
        for tree in trees {
            let is_short = so_far.iter().all(|text| text.len() < MAX_TEXT_BYTES);
            match self.part(tree) {
                Part::OneOf(next) if is_short && so_far.len() * next.len() <= MAX_TEXTS => {
                    so_far = so_far.iter().flat_map(|start| next.iter().map(|end| [&**start, end].concat())).collect();
                }
                Part::OneOf(next) => needs.push(self.need(Part::OneOf(std::mem::replace(&mut so_far, next)))),
                Part::Needs(next) => {
                    needs.extend([self.need(Part::OneOf(std::mem::replace(&mut so_far, empty()))), next])
                }
            }
        }
        if needs.is_empty() {
            return Part::OneOf(so_far);
        }
        needs.push(self.need(Part::OneOf(so_far)));
        Part::Needs(Need::all(needs))
    }

    fn choice(&self, trees: &[Hir]) -> Part {
        let (mut texts, mut needs) = (Texts::new(), Vec::new());
        for tree in trees {
            match self.part(tree) {
                Part::OneOf(more) => texts.extend(more),
                Part::Needs(need) => needs.push(need),
            }
        }
        if needs.is_empty() {
            return Part::OneOf(texts);
        }
        needs.push(self.need(Part::OneOf(texts)));
        Part::Needs(Need::any(needs))
    }

    fn need(&self, part: Part) -> Need {
        match part {
            Part::OneOf(texts) => Need::any(texts.iter().map(|text| self.runs_of(text))),
            Part::Needs(need) => need,
        }
    }

    /// Runs with a line's end are left out, since a search may see LF where the file has CR or CR LF.
    fn runs_of(&self, text: &[u8]) -> Need {
        let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
        let grams: BTreeSet<_> = lines.flat_map(|line| line.array_windows().copied().map(Gram::of)).collect();
        // They are in the order of their hashes, so the first few come from all over the text.
        Need::all(grams.into_iter().take(self.grams_per_text).map(Need::Gram))
    }
}

/// `None` if there are too many.
fn members(class: &Class) -> Option<Texts> {
    // Enough to tell, even if both cases of each letter and the odd letters come first.
    let most = 2 * (MAX_CLASS_MEMBERS + 1) + ODD_LETTERS.len();
    let listed: Vec<Vec<u8>> = match class {
        Class::Unicode(class) => class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .take(most)
            .map(|c| c.to_string().into())
            .collect(),
        Class::Bytes(class) => {
            class.iter().flat_map(|range| range.start()..=range.end()).take(most).map(|byte| vec![byte]).collect()
        }
    };
    let is_odd = |text: &Vec<u8>| ODD_LETTERS.iter().any(|letter| letter.as_bytes() == text);
    let texts: Texts = listed.into_iter().filter(|text| !is_odd(text)).map(|text| text.to_ascii_lowercase()).collect();
    (texts.len() <= MAX_CLASS_MEMBERS).then_some(texts)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};
    use regex_automata::{meta::Regex, util::syntax};

    use super::{super::filter::Filter, *};

    fn may_match(regex: &str, ignores_case: bool, text: &str) -> bool {
        let mut filter = Filter::for_file_of(1 << 16);
        filter.add(text.as_bytes());
        let filter = filter.finish();
        let holds = |gram: Gram| {
            let (byte, bit) = gram.place(filter.len());
            Ok(vec![filter[byte] & bit != 0])
        };
        Query::new(regex, ignores_case).is_none_or(|query| query.candidates(1, &holds).unwrap()[0])
    }

    #[test]
    fn a_file_without_the_literal_parts_is_ruled_out() {
        let many_words = (0..50).map(|number| format!("{number}_long_enough_word")).collect::<Vec<_>>().join("|");
        for (regex, near_miss, hit) in [
            ("mutex_lock", "mutex lock", "a mutex_lock()"),
            (r"[A-Z]+_SUSPEND_[A-Z]+\(", "PM_RESUME_X(", "PM_SUSPEND_X("),
            ("(?i)deadlock|livelock", "dead lock, live lock", "LiveLock"),
            ("(?i)skskskskskskskskx", "sksksksk", "SKSKSKSKSKSKSKSKX"),
            ("(?i)привет", "пока", "ПРИВЕТ"),
            (r"\bcolou?r\b", "colon", "color"),
            (r"first\s+second", "first third", "first  second"),
            ("(abcd)+|wxyz.*", "abc xyz", "wxyz"),
            (&many_words, "short words", "37_long_enough_word"),
        ] {
            assert!(!may_match(regex, false, near_miss), "{regex}");
            assert!(may_match(regex, false, hit), "{regex}");
        }
    }

    #[test]
    fn a_pattern_without_a_sure_run_of_four_bytes_has_no_query() {
        for regex in ["", "abc", r"\b[0-9a-f]{40}\b", "long_word|ab", "(long_word)?", "(long_word)*", r"ab\ncd"] {
            assert!(Query::new(regex, false).is_none(), "{regex}");
        }
    }

    /// A pattern with a text that it is likely to match.
    fn pattern_and_text() -> impl Strategy<Value = (String, String)> {
        let leaves = [
            ("abca", "abca"),
            ("sk", "sk"),
            ("Bc", "Bc"),
            ("(?i:bcks)", "BcKS"),
            ("(?i:éя)", "ÉЯ"),
            ("[ab]", "b"),
            ("[a-dA-D]", "D"),
            ("[a-eA-Ez]", "z"),
            ("(?-u:[xy])", "y"),
            (".", "é"),
            (r"\w", "q"),
            (r"\n", "\n"),
            (r"\B", ""),
        ];
        let leaf = select(leaves.to_vec()).prop_map(|(regex, text)| (regex.to_owned(), text.to_owned()));
        leaf.prop_recursive(4, 40, 6, |inner| {
            let repeats = select(vec![("?", 0), ("?", 1), ("*", 0), ("*", 2), ("+", 2), ("{2}", 2), ("{0,2}", 2)]);
            prop_oneof![
                3 => prop::collection::vec(inner.clone(), 2..7).prop_map(|parts| parts.into_iter().collect()),
                1 => (inner.clone(), inner.clone(), any::<bool>())
                    .prop_map(|(a, b, first)| (format!("({}|{})", a.0, b.0), if first { a.1 } else { b.1 })),
                1 => (inner, repeats).prop_map(|(part, (sign, count))| (format!("({}){sign}", part.0), part.1.repeat(count))),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_that_matches_is_never_ruled_out((regex, text) in pattern_and_text(), ignores_case: bool) {
            let text = if ignores_case { text.to_uppercase() } else { text };
            let syntax = syntax::Config::new().utf8(false).case_insensitive(ignores_case);
            let is_match = Regex::builder().syntax(syntax).build(&regex).unwrap().is_match(&text);
            prop_assert!(!is_match || may_match(&regex, ignores_case, &text));
        }
    }
}
