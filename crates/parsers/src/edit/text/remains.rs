//! Finds where a file still holds words that an edit took out of its text, so that nobody sends it on in the belief
//! that a name is gone.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::Node;

use super::plan::quoted;
use crate::edit::Outcome;
use crate::edit::parts::reachable;
use crate::office::package::{Package, links_part};
use crate::office::xml::{self, attribute, name};

/// Each is looked for in the whole file.
const MAX_SOUGHT: usize = 50;
const MAX_NAMED: usize = 3;
const LEAST_LETTERS: usize = 3;

pub(super) fn remark(package: &Package, text: &str, mut removed: Vec<String>) -> Outcome<Option<String>> {
    removed.sort();
    removed.dedup();
    let is_telling = |words: &&str| words.chars().filter(|c| c.is_alphanumeric()).count() >= LEAST_LETTERS;
    let sought = removed.iter().map(|words| words.trim()).filter(is_telling).filter(|words| !has_words(text, words));
    let sought: Vec<_> = sought.take(MAX_SOUGHT).collect();
    if sought.is_empty() {
        return Ok(None);
    }
    let mut found: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for part in reachable(package)? {
        for part in
            [links_part(&part), part].into_iter().filter(|part| part.ends_with(".xml") || part.ends_with(".rels"))
        {
            let Some(markup) = package.optional(&part)? else { continue };
            let Ok(document) = xml::parse(&markup) else { continue };
            for (place, held) in unshown(&part, document.root_element()) {
                for words in sought.iter().filter(|words| has_words(&held, words)) {
                    found.entry(words).or_default().insert(place);
                }
            }
        }
    }
    let sentence = |(words, places): (&str, BTreeSet<&str>)| {
        format!(
            "{} is gone from the text, but the file still has it in {}.",
            quoted(words),
            Vec::from_iter(places).join(" and ")
        )
    };
    let sentences: Vec<_> = found.into_iter().take(MAX_NAMED).map(sentence).collect();
    Ok((!sentences.is_empty()).then(|| sentences.join(" ") + " Only Office can take it out there."))
}

/// Not as a part of longer words.
fn has_words(text: &str, words: &str) -> bool {
    let joins = |own: Option<char>, other: Option<char>| {
        [own, other].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2E80}'))
    };
    text.match_indices(words).any(|(at, _)| {
        !joins(words.chars().next(), text[..at].chars().next_back())
            && !joins(words.chars().next_back(), text[at + words.len()..].chars().next())
    })
}

/// All that people typed in a part, by the kind of place that holds it.
fn unshown(part: &str, root: Node) -> BTreeMap<&'static str, String> {
    let is_data = part.starts_with("docprops/") || part.starts_with("customxml/");
    let own = match part {
        _ if part.starts_with("docprops/") => "its properties, such as the title",
        _ if part.starts_with("customxml/") => "the data of its forms",
        _ if part.contains("/charts/") || part.contains("/diagrams/") => "a chart or diagram",
        _ => "text that is not shown",
    };
    let mut held: BTreeMap<_, String> = BTreeMap::new();
    for node in root.descendants().filter(Node::is_element) {
        let text = node.text().unwrap_or_default();
        let is_moved = || node.ancestors().any(|above| name(above) == "moveFrom");
        match name(node) {
            // Runs may part a word.
            "delText" => *held.entry("a tracked deletion").or_default() += text,
            "t" => *held.entry(if is_moved() { "a tracked deletion" } else { own }).or_default() += text,
            "p" => held.values_mut().for_each(|all| all.push('\n')),
            "r" if !node.parent().is_some_and(|it| matches!(name(it), "del" | "moveFrom")) => {
                held.entry("a tracked deletion").or_default().push('\n');
            }
            "instrText" => *held.entry("a field").or_default() += text,
            kind if is_data || kind == "v" => held.entry(own).or_default().extend([text, "\n"]),
            _ => {}
        }
        let address = attribute(node, "Target").filter(|_| attribute(node, "TargetMode") == Some("External"));
        for (place, value) in [("an author's name", attribute(node, "author")), ("a link's address", address)] {
            value.into_iter().for_each(|value| held.entry(place).or_default().extend([value, "\n"]));
        }
    }
    held
}
